//! Curves through stops, as composed code: gradients, cross-fades and a pack's own curves.

use std::array;

use crate::ir::compose::{Composer, Number};
use crate::math::Op;

/// Up to this many stops, comparing with each is quicker than a search.
const FEW_STOPS: usize = 8;

/// How many of the sorted stops are at most `x`.
pub fn count_up_to<'c>(c: &'c Composer, stops: &[f32], x: Number<'c>) -> Number<'c> {
    let none = c.constant(0.0);
    if stops.len() <= FEW_STOPS {
        let counted = stops.iter().zip(1_u8..);
        return counted.fold(none, |so_far, (&stop, count)| {
            x.ge(stop).select(f32::from(count), so_far)
        });
    }
    // A look-up past the end gives the last stop, so the count overshoots only if all are passed.
    let strides = (0..=stops.len().ilog2()).rev();
    let count = strides.fold(none, |count, power| {
        let stride = (1_u32 << power) as f32;
        let is_passed = x.ge(c.lookup(stops, count + (stride - 1.0)));
        is_passed.select(count + stride, count)
    });
    count.min(stops.len() as f32)
}

/// The index of the last of the sorted stops that is not above `x`, or else 0, and the fraction of
/// the way from there to the next.
pub fn locate<'c>(c: &'c Composer, stops: &[f32], x: Number<'c>) -> (Number<'c>, Number<'c>) {
    let index = count_up_to(c, stops.get(1..).unwrap_or_default(), x);
    let (start, end) = (c.lookup(stops, index), c.lookup(stops, index + 1.0));
    (index, ((x - start) / (end - start)).clamp(0.0, 1.0))
}

/// The row at an index, which is clamped. A part that is constant in all rows comes from a table.
pub fn pick<'c, const N: usize>(
    c: &'c Composer,
    rows: &[[Number<'c>; N]],
    index: Number<'c>,
) -> [Number<'c>; N] {
    array::from_fn(|part| {
        let parts = || rows.iter().map(|row| row[part]);
        match parts().map(Number::known).collect::<Option<Vec<f32>>>() {
            Some(table) => c.lookup(&table, index),
            None => parts()
                .zip(0..)
                .fold(rows[0][part], |picked, (value, row)| {
                    index.ge(row as f32).select(value, picked)
                }),
        }
    })
}

/// Goes straight from each stop's values to the next one's, and holds beyond the ends. There must
/// be a stop.
pub fn ramp<'c, const N: usize>(
    c: &'c Composer,
    stops: &[(f32, [Number<'c>; N])],
    x: Number<'c>,
) -> [Number<'c>; N] {
    if stops.len() > FEW_STOPS {
        let (keys, values): (Vec<f32>, Vec<[Number; N]>) = stops.iter().copied().unzip();
        let (index, fraction) = locate(c, &keys, x);
        let (from, to) = (pick(c, &values, index), pick(c, &values[1..], index));
        return array::from_fn(|part| from[part].lerp(to[part], fraction));
    }
    let add = |sum: [Number<'c>; N], [(start, from), (end, to)]: &[(f32, [Number<'c>; N]); 2]| {
        let fraction = match end > start {
            true => ((x - *start) * (end - start).recip()).clamp(0.0, 1.0),
            false => x.ge(*end).number(),
        };
        array::from_fn(|part| sum[part] + (to[part] - from[part]) * fraction)
    };
    stops.array_windows().fold(stops[0].1, add)
}

/// A uniform Catmull-Rom curve from 0 to 1, through all but the first and the last of at least four
/// values.
pub fn catmull_rom<'c>(c: &'c Composer, values: &[Number<'c>], t: Number<'c>) -> Number<'c> {
    let span = |&[before, from, to, after]: &[Number<'c>; 4]| {
        let (leaving, arriving) = ((to - before) / 6.0, (after - from) / 6.0);
        bezier([from, from + leaving, to - arriving, to])
    };
    let spans: Vec<[Number; 4]> = values.array_windows().map(span).collect();
    let position = t * spans.len() as f32;
    let index = position.map(Op::Floor).min(spans.len() as f32 - 1.0);
    cubic(pick(c, &spans, index), position - index)
}

/// A Bézier curve's coefficients, from the highest power down.
pub fn bezier([a, b, c, d]: [Number; 4]) -> [Number; 4] {
    [
        d - a + (b - c) * 3.0,
        (a - b + (c - b)) * 3.0,
        (b - a) * 3.0,
        a,
    ]
}

pub fn cubic<'c>([a, b, c, d]: [Number<'c>; 4], t: Number<'c>) -> Number<'c> {
    ((a * t + b) * t + c) * t + d
}
