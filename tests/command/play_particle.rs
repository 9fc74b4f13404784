//! `molang play --particle`
