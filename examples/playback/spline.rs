//! Interpolation, for curves, gradients and keyframes.

pub fn lerp(from: f32, to: f32, fraction: f32) -> f32 {
    from + (to - from) * fraction
}

/// The uniform Catmull-Rom spline from `b` to `c`.
pub fn catmull_rom([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    let cubic: f32 = 3.0 * (b - c) + d - a;
    let quadratic: f32 = 2.0 * a - 5.0 * b + 4.0 * c - d;
    b + 0.5 * t * (c - a + t * (quadratic + t * cubic))
}

/// Where a time falls among sorted times.
pub struct Span {
    pub from: usize,
    /// The same as `from` before the first time, and from the last time on.
    pub to: usize,
    pub fraction: f32,
}

impl Span {
    /// `times` must not be empty.
    pub fn find(times: &[f32], time: f32) -> Self {
        let passed: usize = times.partition_point(|&start| start <= time);
        let (from, to): (usize, usize) = (passed.saturating_sub(1), passed.min(times.len() - 1));
        let fraction: f32 = match from == to {
            true => 0.0,
            false => (time - times[from]) / (times[to] - times[from]),
        };
        Self { from, to, fraction }
    }
}
