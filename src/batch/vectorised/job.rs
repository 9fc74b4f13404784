//! One vectorised run, and its sharing out among threads.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::caller::Calling;
use super::executor::Executor;
use super::worker::Worker;
use crate::base::threads::FloatMode;
use crate::batch::columns::Borrowed;
use crate::compile::Vectorised;
use crate::value::cell::Cell;

/// Rows times their plan's weight that are worth waking a thread for: about 50 microseconds.
const SHARE: usize = 1 << 21;

/// How many threads this many rows have enough work for.
#[inline]
pub(in crate::batch) fn shares(plan: &Vectorised, rows: usize) -> usize {
    rows.saturating_mul(plan.weight) / SHARE
}

/// Has a function called on several threads, and waits for them.
type Share<'a> = &'a mut dyn FnMut(&(dyn Fn() + Sync));

/// Whose threads may help.
pub(in crate::batch) enum Sharing<'a> {
    None,
    /// Rayon's, given the `parallel` feature.
    Pool,
    Host(Share<'a>),
    /// None, since the plan calls closures.
    Calling(&'a mut dyn Calling),
}

/// One run.
#[derive(Clone, Copy)]
pub(in crate::batch) struct Job<'a> {
    pub plan: &'a Vectorised,
    pub cells: &'a [Cell],
    pub columns: Borrowed<'a>,
    pub list: Option<&'a [u32]>,
}

impl Job<'_> {
    #[inline]
    pub fn count(self) -> usize {
        self.list.map_or(self.columns.rows(), <[u32]>::len)
    }

    /// How many threads it has enough work for.
    #[inline]
    pub fn shares(self) -> usize {
        shares(self.plan, self.count())
    }

    /// Gives whether a generated loop took any rows.
    ///
    /// # Safety
    ///
    /// The plan was made for the columns, and the `workers` for the plan. The listed rows are
    /// increasing, and within the columns.
    #[inline]
    pub unsafe fn run(self, workers: &mut Vec<Worker>, sharing: Sharing) -> bool {
        let shares = self.shares();
        match sharing {
            #[cfg(feature = "parallel")]
            Sharing::Pool if shares > 1 && crate::base::threads::available() > 1 => {
                let mut share = |work: &(dyn Fn() + Sync)| {
                    // This thread works too, rather than sleep while two others are woken in turn.
                    rayon::in_place_scope(|scope| {
                        (1..shares.min(rayon::current_num_threads()))
                            .for_each(|_| scope.spawn(|_| work()));
                        work();
                    });
                };
                // SAFETY: the contract is the same.
                unsafe { self.share_out(workers, shares, &mut share) }
            }
            // SAFETY: as above.
            Sharing::Host(share) if shares > 0 => unsafe { self.share_out(workers, shares, share) },
            sharing => {
                // A panic in the host's `share` may have lost them all.
                if workers.is_empty() {
                    workers.push(Worker::new(self.plan));
                }
                let mut executor = Executor::begin(self, &mut workers[0]);
                if let Sharing::Calling(caller) = sharing {
                    executor.caller = Some(caller);
                }
                // SAFETY: as the caller promises, and this thread takes every row.
                unsafe { executor.rows(0..self.count()) };
                executor.has_looped
            }
        }
    }

    /// The same on this thread, for a plan that calls no closures.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    #[inline(always)]
    pub unsafe fn run_alone(self, worker: &mut Worker) -> bool {
        let mut executor = Executor::begin(self, worker);
        // SAFETY: as the caller promises, and this thread takes every row.
        unsafe { executor.rows(0..self.count()) };
        executor.has_looped
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run).
    #[inline(never)]
    unsafe fn share_out(self, workers: &mut Vec<Worker>, shares: usize, share: Share) -> bool {
        // Threads take small pieces as they go, so that a slow one holds nobody up.
        let (count, mode) = (self.count(), FloatMode::current());
        let piece = (count / shares / 2 + 1).next_multiple_of(Vectorised::LARGEST_BLOCK);
        let (next, has_looped, idle) = (
            AtomicUsize::new(0),
            AtomicBool::new(false),
            Mutex::new(workers),
        );
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let take = |start: usize| (start < count).then(|| start.saturating_add(piece));
        let take = || {
            next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take)
                .ok()
        };
        let work = || {
            let Some(first) = take() else { return };
            let worker = idle().pop();
            let mut worker = worker.unwrap_or_else(|| Worker::new(self.plan));
            mode.during(|| {
                let mut executor = Executor::begin(self, &mut worker);
                for start in std::iter::once(first).chain(std::iter::from_fn(take)) {
                    // SAFETY: as the caller promises, and each piece goes to one thread.
                    unsafe { executor.rows(start..count.min(start.saturating_add(piece))) };
                }
                has_looped.fetch_or(executor.has_looped, Ordering::Relaxed);
            });
            idle().push(worker);
        };
        share(&work);
        work();
        has_looped.into_inner()
    }
}
