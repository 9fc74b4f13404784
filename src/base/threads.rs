//! Work on other threads, which must give what the caller's own would.
#![allow(unsafe_code)]

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use std::arch::asm;

/// How many threads rayon has for us: 1 if it cannot start any.
#[cfg(feature = "parallel")]
pub(crate) fn available() -> usize {
    use std::error::Error;
    use std::sync::OnceLock;

    static HAS_POOL: OnceLock<bool> = OnceLock::new();
    // Left to itself, rayon would make this same pool, but panic if it could not. Only a failure
    // to start a thread has a source: the other error is that the host has made the pool already.
    let start = || {
        rayon::ThreadPoolBuilder::new()
            .build_global()
            .err()
            .is_none_or(|error| error.source().is_none())
    };
    match rayon::current_thread_index().is_some() || *HAS_POOL.get_or_init(start) {
        true => rayon::current_num_threads(),
        false => 1,
    }
}

/// What `work` makes of each item, on all cores if there are enough items.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() >= 8 && available() > 1 {
        use rayon::prelude::*;

        let mode = FloatMode::current();
        return items
            .par_iter()
            .map(|item| mode.during(|| work(item)))
            .collect();
    }
    items.iter().map(work).collect()
}

/// How a thread rounds, and whether it flushes denormals. A new thread inherits this from whichever
/// one starts it, so a pool's may differ from that of the thread that it works for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FloatMode(u64);

impl FloatMode {
    /// Runs `work` in this mode, and then puts the thread's own back.
    #[inline]
    pub fn during<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(FloatMode);

        impl Drop for Restore {
            fn drop(&mut self) {
                self.0.set();
            }
        }

        let own = Self::current();
        let _restore = (own != self).then(|| {
            self.set();
            Restore(own)
        });
        work()
    }
}

#[cfg(target_arch = "x86_64")]
impl FloatMode {
    pub fn current() -> Self {
        /// The exception flags, which share a register with the mode and are no part of it.
        const FLAGS: u32 = 0x3F;
        let mut register = 0_u32;
        // SAFETY: it writes those four bytes.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack)) };
        Self((register & !FLAGS).into())
    }

    fn set(self) {
        let register = self.0 as u32;
        // SAFETY: the mode is one that the host runs our code in, on another thread.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const register, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
impl FloatMode {
    pub fn current() -> Self {
        let register: u64;
        // SAFETY: it only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) register, options(nostack)) };
        Self(register)
    }

    fn set(self) {
        // SAFETY: the mode is one that the host runs our code in, on another thread.
        unsafe { asm!("msr fpcr, {}", in(reg) self.0, options(nostack)) };
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
impl FloatMode {
    pub fn current() -> Self {
        Self(0)
    }

    fn set(self) {}
}
