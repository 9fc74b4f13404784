//! Playing particle effects.
