//! Playing entities.
