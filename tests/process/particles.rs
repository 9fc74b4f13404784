//! What playing particle effects allocates.
