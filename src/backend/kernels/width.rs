//! Compiling a kernel for each vector width, and choosing one at run time.
#![allow(unsafe_code)]

use std::ops::Range;

use super::Kernel;
#[cfg(feature = "play")]
use crate::backend::simd::{self, Routine};
use crate::math::Scalar;

/// A set of instructions that this CPU has. Only [`Width::widest`] makes one.
#[derive(Clone, Copy)]
pub(crate) struct Width(Level);

#[derive(Clone, Copy)]
enum Level {
    /// What every CPU of the target has: NEON on Arm, SSE2 on x86-64.
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Sse41,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Width {
    pub fn widest(max_bits: u32) -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let levels: [(Level, bool); 3] = [
                (
                    Level::Avx512,
                    has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw"),
                ),
                (Level::Avx2, has!("avx2") && has!("fma")),
                (Level::Sse41, has!("sse4.1")),
            ];
            if let Some((level, _)) = levels
                .into_iter()
                .find(|&(level, present)| present && Self(level).bits() <= max_bits)
            {
                return Self(level);
            }
        }
        _ = max_bits;
        Self(Level::Baseline)
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline if cfg!(target_arch = "x86_64") => "SSE2",
            Level::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Level::Baseline => "the baseline",
            #[cfg(target_arch = "x86_64")]
            Level::Sse41 => "SSE4.1",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => "AVX-512",
        }
    }

    pub fn bits(self) -> u32 {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => 512,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => 256,
            _ => 128,
        }
    }
}

pub(crate) type Code = unsafe fn(&Kernel, *const *mut f32, Range<usize>);

/// A kernel's loop. It is always inlined, so that it gets the instructions of each width.
pub(super) trait Body {
    /// # Safety
    ///
    /// As for [`Kernel::run`].
    unsafe fn run<S: Scalar>(kernel: &Kernel, entries: *const *mut f32, rows: Range<usize>);
}

/// Makes `$name`: the kernel loop, with more instructions to be compiled to.
macro_rules! with_features {
    ($($name:ident = $features:literal on $scalar:ty;)*) => {
        $(
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = $features)]
            unsafe fn $name<B: Body>(kernel: &Kernel, entries: *const *mut f32, rows: Range<usize>) {
                // SAFETY: the contract is the same.
                unsafe { B::run::<$scalar>(kernel, entries, rows) }
            }
        )*
    };
}

with_features! {
    sse41 = "sse4.1" on f32;
    avx2 = "avx2,fma" on crate::math::Fused;
    avx512 = "avx512f,avx512dq,avx512vl,avx512bw" on crate::math::Fused;
}

impl Width {
    pub(super) fn code<B: Body>(self) -> Code {
        match self.0 {
            Level::Baseline => B::run::<f32>,
            #[cfg(target_arch = "x86_64")]
            Level::Sse41 => sse41::<B>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => avx2::<B>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => avx512::<B>,
        }
    }
}

#[cfg(feature = "play")]
impl Width {
    /// Runs a routine on this width's registers.
    #[inline]
    pub fn run<R: Routine>(self, routine: R) -> R::Output {
        match self.0 {
            // SAFETY: the CPU has this level's instructions.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { simd::x86::with_avx2(routine) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { simd::x86::with_avx512(routine) },
            _ => routine.run(simd::Quad::new([0.0; 4])),
        }
    }
}
