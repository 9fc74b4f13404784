//! A run of a vectorised plan.
//!
//! A [`job`] shares the rows out among threads. Each thread has a [`worker`]'s memory, and an
//! [`executor`] cuts its rows into blocks. A block goes through each [`stage`] in turn, some of which
//! are [`calls`] to the host.

mod caller;
mod calls;
mod executor;
mod job;
mod stage;
mod transpose;
mod worker;

pub(super) use caller::{CallBuffers, Caller};
#[cfg(feature = "play")]
pub(super) use job::shares;
pub(super) use job::{Job, Sharing};
#[cfg(feature = "play")]
pub(super) use worker::LoopMemory;
pub(super) use worker::Worker;
