//! Finding a number's place among constant ones.

use crate::ir::compose::{Composer, Number};
use crate::play::build::curve::count_up_to;

/// The span that `x` is in, from 0 for before the first stop, and how far along it that is. The
/// fraction is 0 beyond either end.
pub(super) fn locate<'c>(
    c: &'c Composer,
    stops: &[f32],
    x: Number<'c>,
) -> (Number<'c>, Number<'c>) {
    let span = count_up_to(c, stops, x);
    let starts: Vec<f32> = stops.iter().take(1).chain(stops).copied().collect();
    let inner = stops.windows(2).map(|pair| pair[1] - pair[0]);
    let widths: Vec<f32> = [0.0].into_iter().chain(inner).chain([0.0]).collect();
    // Dividing by 0 gives 0.
    (
        span,
        (x - c.lookup(&starts, span)) / c.lookup(&widths, span),
    )
}

/// Straight lines through sorted points, of which there is at least one, and level beyond them.
pub(super) fn piecewise<'c>(c: &'c Composer, points: &[(f32, f32)], x: Number<'c>) -> Number<'c> {
    if let [(x0, y0), (x1, y1)] = *points
        && x0 < x1
    {
        return c
            .constant(y0)
            .lerp(y1, ((x - x0) / (x1 - x0)).clamp(0.0, 1.0));
    }
    let (stops, ends): (Vec<f32>, Vec<f32>) = points.iter().copied().unzip();
    let starts: Vec<f32> = ends.iter().take(1).chain(&ends).copied().collect();
    let (span, fraction) = locate(c, &stops, x);
    (c.lookup(&starts, span)).lerp(c.lookup(&ends, span), fraction)
}
