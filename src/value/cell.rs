//! The 32 bits that hold a value in a context, a register or a column.

use std::fmt;

/// A number as the host sees it: NaN, infinity and -0 are 0.
#[inline]
pub(super) fn settled(number: f32) -> f32 {
    if number.is_finite() {
        number + 0.0
    } else {
        0.0
    }
}

/// A number, a string, a resource or nothing, in 32 bits: the element of a batch's column when
/// `f32` will not do.
///
/// A string or resource cell means something only to the engine that made it, and to those that
/// [share its strings](crate::EngineBuilder::share_strings). Among them, cells are equal when their
/// values are. See [`Engine::cell`](crate::Engine::cell) and [`Engine::value`](crate::Engine::value).
//
// Numbers are always finite, so the NaN patterns are free. Only quiet ones are used, since some
// CPUs alter a signalling NaN in passing.
//
//   7FC0_0000 + id   a string that is not empty: the only NaNs that are positive, and true
//   FFC0_0000 + id   a resource
//   FFFF_FFF0 ..     the constants below
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
#[doc(alias("NaN-boxing", "tagged value"))]
pub struct Cell(u32);

const STRING: u32 = 0x7FC0_0000;
const RESOURCE: u32 = 0xFFC0_0000;

impl Cell {
    /// No value: it reads as 0, and `??` passes over it.
    pub const UNSET: Self = Self::from_bits(0xFFFF_FFF1);

    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const EMPTY_STRING: Self = Self::from_bits(0xFFFF_FFF0);
    /// Not a value: specialised code gives it when the evaluation needs the generic code.
    pub(crate) const RETRY: Self = Self::from_bits(0xFFFF_FFF2);
    /// A struct, whose members are in the slots below this one.
    pub(crate) const STRUCT: Self = Self::from_bits(0xFFFF_FFFD);
    /// A value too large for a cell, kept beside it.
    pub(crate) const BOXED: Self = Self::from_bits(0xFFFF_FFFE);
    /// Booleans are masks. They live in registers only.
    pub(crate) const TRUE: Self = Self::from_bits(u32::MAX);
    pub(crate) const FALSE: Self = Self::ZERO;

    /// How many texts a cell can tell apart.
    pub(crate) const TEXT_IDS: usize = (Self::EMPTY_STRING.bits() - RESOURCE) as usize;

    /// The cell as a number, which is 0 for anything else.
    #[inline]
    pub fn number(self) -> f32 {
        settled(self.float())
    }

    /// Whether it holds as a condition: a number other than 0, or a string with text.
    #[inline]
    pub fn is_true(self) -> bool {
        // Positive numbers and such strings are the positive integers.
        self.bits().cast_signed() > 0 || self.float() < 0.0
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        self.0
    }

    /// Takes the bits of a lane as they are.
    #[inline]
    pub(crate) const fn from_float(lane: f32) -> Self {
        Self(lane.to_bits())
    }

    /// The cell's bits as a lane: NaN unless it is a number.
    #[inline]
    pub(crate) const fn float(self) -> f32 {
        f32::from_bits(self.0)
    }

    pub(crate) fn string(id: u32) -> Self {
        Self::from_bits(STRING + id)
    }

    pub(crate) fn resource(id: u32) -> Self {
        Self::from_bits(RESOURCE + id)
    }

    /// Whether the cell is the whole value. Structs and boxed values are not plain.
    #[inline]
    pub(crate) fn is_plain(self) -> bool {
        self.bits() < Self::STRUCT.bits()
    }

    /// Whether it is set and plain, so that overwriting it changes no struct, above or below.
    #[inline]
    pub(crate) fn is_replaceable(self) -> bool {
        self.bits() < Self::UNSET.bits()
    }

    /// The cell as the host may have it: plain, and not -0.
    #[inline]
    pub(crate) fn canonical(self) -> Self {
        if self.is_plain() && self.float() != 0.0 {
            self
        } else {
            Self::ZERO
        }
    }

    pub(crate) fn content(self) -> Content {
        match self.bits() {
            _ if self.float().is_finite() => Content::Number(self.number()),
            _ if self == Self::EMPTY_STRING => Content::EmptyString,
            bits if bits > Self::EMPTY_STRING.bits() => Content::Nothing,
            bits if bits >= RESOURCE => Content::Resource(bits - RESOURCE),
            bits => Content::String(bits.wrapping_sub(STRING)),
        }
    }
}

/// What a cell holds by itself.
#[derive(Debug)]
pub(crate) enum Content {
    Number(f32),
    EmptyString,
    String(u32),
    Resource(u32),
    Nothing,
}

impl From<f32> for Cell {
    /// NaN and infinity become 0.
    #[inline]
    fn from(number: f32) -> Self {
        Self::from_float(settled(number))
    }
}

impl Default for Cell {
    fn default() -> Self {
        Self::UNSET
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.content().fmt(f)
    }
}
