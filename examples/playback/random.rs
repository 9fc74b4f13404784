//! The host's own random numbers, the same on every run.

#[derive(Default)]
pub struct Random(u64);

impl Random {
    /// From 0 up to 1: the top bits of Knuth's linear congruential generator.
    pub fn unit(&mut self) -> f32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    /// From -1 up to 1.
    pub fn signed(&mut self) -> f32 {
        self.unit() * 2.0 - 1.0
    }
}
