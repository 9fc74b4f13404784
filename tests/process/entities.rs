//! What playing entities allocates.
