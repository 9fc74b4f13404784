//! `molang play --entity`
