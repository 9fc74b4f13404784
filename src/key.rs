//! The two ways to name a value in a context.

use crate::state::Slot;

/// A [`Slot`], or a name as Molang writes it, in any case and with either alias.
pub trait Key: sealed::Key {}

impl Key for Slot {}
impl Key for &str {}
impl Key for &String {}

mod sealed {
    use super::Slot;

    pub trait Key {
        /// The slot, or else the name.
        fn slot(&self) -> Result<Slot, &str>;
    }

    impl Key for Slot {
        fn slot(&self) -> Result<Slot, &str> {
            Ok(*self)
        }
    }

    impl Key for &str {
        fn slot(&self) -> Result<Slot, &str> {
            Err(self)
        }
    }

    impl Key for &String {
        fn slot(&self) -> Result<Slot, &str> {
            Err(self)
        }
    }
}
