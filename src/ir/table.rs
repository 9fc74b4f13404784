//! Constant numbers that a function picks from by position: keyframes, curves and gradients.

use std::sync::Arc;

use crate::value::cell::Cell;

/// From one to 2^24 finite numbers, so that an `f32` can name each.
#[derive(Clone, Debug)]
pub(crate) struct Table(Arc<[f32]>);

impl Table {
    /// NaN and infinity become 0, an empty table holds one 0, and a longer one is cut short.
    #[cfg_attr(
        not(feature = "play"),
        allow(dead_code, reason = "only the players make tables")
    )]
    pub fn new(entries: impl IntoIterator<Item = f32>) -> Self {
        let entries = entries.into_iter().take(1 << f32::MANTISSA_DIGITS);
        let mut entries: Vec<f32> = entries.map(|entry| Cell::from(entry).float()).collect();
        entries.resize(entries.len().max(1), 0.0);
        Self(entries.into())
    }

    #[cfg(feature = "jit")]
    pub fn entries(&self) -> &[f32] {
        &self.0
    }

    /// The entry at a position that is truncated, and held within the table.
    #[inline]
    pub fn at(&self, position: f32) -> f32 {
        self.0[(position as usize).min(self.0.len() - 1)]
    }
}
