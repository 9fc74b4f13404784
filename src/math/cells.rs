//! Operations on plain cells, which lean on the encoding in [`Cell`].

use super::lanes::Lanes;
use crate::value::cell::Cell;

#[inline(always)]
fn is<L: Lanes>(x: L, cell: Cell) -> L {
    x.same_bits(x.splat(cell.float()))
}

#[inline(always)]
fn is_text<L: Lanes>(x: L) -> L {
    x.greater_bits(x.splat(f32::INFINITY))
}

/// The empty string, an unset cell, and the other constants at the top of the range.
#[inline(always)]
fn is_blank<L: Lanes>(x: L) -> L {
    is(
        x.and(x.splat(Cell::EMPTY_STRING.float())),
        Cell::EMPTY_STRING,
    )
}

/// A cheaper `sanitise` for cells, which are never infinite.
#[inline(always)]
pub(super) fn number<L: Lanes>(x: L) -> L {
    x.equal(x).and(x)
}

/// Goes by the bits: a CPU that flushes denormals would take a count of draws for a zero.
#[inline(always)]
pub(crate) fn without_negative_zero<L: Lanes>(x: L) -> L {
    x.same_bits(x.splat(-0.0)).not().and(x)
}

/// Positive numbers and strings with text are the positive integers.
#[inline(always)]
pub(super) fn truthy<L: Lanes>(x: L) -> L {
    x.greater_bits(x.splat(0.0)).or(x.less(x.splat(0.0)))
}

#[inline(always)]
pub(super) fn present<L: Lanes>(x: L) -> L {
    is(x, Cell::UNSET).not()
}

/// Strings and resources are NaNs, so they equal only their own bits.
#[inline(always)]
pub(super) fn equal<L: Lanes>(a: L, b: L) -> L {
    let as_numbers = is_blank(a).not().and(a).equal(is_blank(b).not().and(b));
    a.same_bits(b).or(as_numbers)
}

/// Two strings or two resources by identity, and any other pair as numbers.
#[inline(always)]
pub(super) fn loosely_equal<L: Lanes>(a: L, b: L) -> L {
    let strings = is_string(a).and(is_string(b));
    let same_kind = strings.or(is_resource(a).and(is_resource(b)));
    same_kind.select(a.same_bits(b), number(a).equal(number(b)))
}

#[inline(always)]
fn is_string<L: Lanes>(x: L) -> L {
    is_text(x).or(is(x, Cell::EMPTY_STRING))
}

#[inline(always)]
fn is_resource<L: Lanes>(x: L) -> L {
    x.equal(x).or(is_text(x)).or(is_blank(x)).not()
}
