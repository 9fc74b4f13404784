//! Plays particle effects.
