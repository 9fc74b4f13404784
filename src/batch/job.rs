//! One vectorised run, and its sharing out among threads.

use super::columns::Borrowed;
use super::vectorised::{BLOCK, Vectorised};
use super::worker::{Shift, Worker};
use crate::value::cell::Cell;

/// One run. The columns are those that the plan was made for, and the listed rows are increasing
/// and within them.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub plan: &'a Vectorised,
    pub cells: &'a [Cell],
    pub columns: Borrowed<'a>,
    pub list: Option<&'a [u32]>,
}

impl Job<'_> {
    /// `workers` were made for the plan, and there is at least one.
    #[inline]
    pub fn run(self, workers: &mut Vec<Worker>, is_parallel: bool) {
        let count: usize = self.list.map_or(self.columns.rows(), <[u32]>::len);
        if !(is_parallel && count > BLOCK && self.share_out(workers, count)) {
            Shift::begin(self, &mut workers[0]).work(0..count);
        }
    }

    /// Runs the job on rayon's threads, if it is large enough to gain by that.
    #[cfg(feature = "parallel")]
    fn share_out(self, workers: &mut Vec<Worker>, count: usize) -> bool {
        use std::sync::atomic::{AtomicUsize, Ordering};

        /// Nanoseconds of work that are worth waking a thread for.
        const SHARE: f32 = 100_000.0;

        let shares: usize = (self.plan.cost.of_rows(count) / SHARE) as usize;
        if shares < 2 || rayon::current_num_threads() < 2 {
            return false;
        }
        let threads: usize = shares.min(rayon::current_num_threads());
        workers.resize_with(workers.len().max(threads), || Worker::new(self.plan));
        // Threads take small pieces as they go, so that a slow one holds nobody up.
        let piece: usize = (count / shares / 4 + 1).next_multiple_of(BLOCK);
        let next: AtomicUsize = AtomicUsize::new(0);
        let take_pieces = |worker: &mut Worker| {
            let mut shift: Shift = Shift::begin(self, worker);
            let starts = std::iter::repeat_with(|| next.fetch_add(piece, Ordering::Relaxed));
            starts
                .take_while(|&start| start < count)
                .for_each(|start| shift.work(start..count.min(start + piece)));
        };
        // This thread works too, rather than sleep while two others are woken in turn.
        let (own, others): (&mut [Worker], &mut [Worker]) = workers[..threads].split_at_mut(1);
        rayon::in_place_scope(|scope| {
            others
                .iter_mut()
                .for_each(|worker| scope.spawn(|_| take_pieces(worker)));
            take_pieces(&mut own[0]);
        });
        true
    }

    #[cfg(not(feature = "parallel"))]
    fn share_out(self, _: &mut Vec<Worker>, _: usize) -> bool {
        false
    }
}
