//! The two ways to name a value in a context.

use crate::state::Slot;

/// A [`Slot`], or a name as Molang writes it, in any case and with either alias.
pub trait Key: sealed::Key {}

impl Key for Slot {}
impl Key for &str {}
impl Key for &String {}

/// What a key is.
pub enum Spelling<'a> {
    Slot(Slot),
    Name(&'a str),
}

mod sealed {
    use super::{Slot, Spelling};

    pub trait Key {
        fn spelling(&self) -> Spelling<'_>;
    }

    impl Key for Slot {
        fn spelling(&self) -> Spelling<'_> {
            Spelling::Slot(*self)
        }
    }

    impl Key for &str {
        fn spelling(&self) -> Spelling<'_> {
            Spelling::Name(self)
        }
    }

    impl Key for &String {
        fn spelling(&self) -> Spelling<'_> {
            Spelling::Name(self)
        }
    }
}
