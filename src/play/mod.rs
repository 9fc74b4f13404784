//! Playing a pack's entities and particle effects.
