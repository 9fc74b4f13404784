//! One loop for each operation, compiled for each vector width and chosen at run time.
#![allow(unsafe_code)]

use super::schedule::{Input, RunStep};
use crate::math::{Definition, Lanes, Op, Type, Visitor, without_negative_zero};

/// Steps work in whole chunks of this many rows: one vector at the widest.
pub(crate) const LANES: usize = 16;

pub(super) type Chunk = [f32; LANES];

/// A set of instructions that this CPU has. Only [`Width::widest`] makes one.
#[derive(Clone, Copy)]
pub(super) struct Width(Level);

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
                (Level::Avx2, has!("avx2")),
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

type Code = unsafe fn(&Kernel, *const *mut f32, usize);

/// One operation, with the table entries of its operands and its result.
pub(super) struct Kernel {
    code: Code,
    operands: [u32; 3],
    /// All ones for an operand that advances with the rows, and 0 for a uniform's one chunk.
    masks: [usize; 3],
    to: u32,
}

impl Kernel {
    pub fn new(step: &RunStep, width: Width) -> Self {
        let inputs: [(u32, usize); 3] = step.inputs.map(|input| match input {
            Input::Rows(entry) => (entry, usize::MAX),
            Input::Uniform(entry) => (entry, 0),
            Input::Step(_) | Input::Constant(_) => {
                unreachable!("a kernel's operands are in memory")
            }
        });
        Self {
            code: step.op.visit(width),
            operands: inputs.map(|(entry, _)| entry),
            masks: inputs.map(|(_, mask)| mask),
            to: step.to.expect("a kernel's result is in memory"),
        }
    }

    /// Copies entry `from` over entry `to` where entry `mask` is set, and keeps every other bit.
    pub fn blend([mask, from, to]: [usize; 3], width: Width) -> Self {
        struct Blend;

        impl Definition for Blend {
            const RESULT: Type = Type::Bits;

            #[inline(always)]
            fn lane([mask, new, old]: [f32; 3]) -> f32 {
                mask.select(new, old)
            }
        }

        Self {
            code: width.visit::<Blend>(),
            operands: [mask, from, to].map(|entry| entry as u32),
            masks: [usize::MAX; 3],
            to: to as u32,
        }
    }

    /// # Safety
    ///
    /// `rows` is a multiple of [`LANES`]. The kernel's entries of `table` point at that many
    /// `f32`s, or at one chunk for a uniform, and nothing else is using those of its result.
    #[inline]
    pub unsafe fn run(&self, table: *const *mut f32, rows: usize) {
        // SAFETY: the CPU has the code's instructions, since it took a `Width` to get the code.
        unsafe { (self.code)(self, table, rows) }
    }
}

/// Makes `$name`: the kernel loop, with more instructions to be compiled to.
macro_rules! with_features {
    ($($name:ident = $features:literal;)*) => {
        $(
            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = $features)]
            unsafe fn $name<D: Definition>(kernel: &Kernel, table: *const *mut f32, rows: usize) {
                // SAFETY: the contract is the same.
                unsafe { each_chunk::<D>(kernel, table, rows) }
            }
        )*
    };
}

with_features! {
    sse41 = "sse4.1";
    avx2 = "avx2";
    avx512 = "avx512f,avx512dq,avx512vl,avx512bw";
}

impl Visitor for Width {
    type Output = Code;

    fn visit<D: Definition>(self) -> Code {
        match self.0 {
            Level::Baseline => each_chunk::<D>,
            #[cfg(target_arch = "x86_64")]
            Level::Sse41 => sse41::<D>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => avx2::<D>,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => avx512::<D>,
        }
    }
}

/// # Safety
///
/// As for [`Kernel::run`].
#[inline(always)]
unsafe fn each_chunk<D: Definition>(kernel: &Kernel, table: *const *mut f32, rows: usize) {
    // SAFETY: the entries are in the table and the chunks in bounds, as the caller promises. A
    // result may overwrite an operand, but only once that chunk has been read.
    unsafe {
        let [a, b, c]: [u32; 3] = kernel.operands;
        let [a, b, c, to]: [*mut f32; 4] = [
            *table.add(a as usize),
            *table.add(b as usize),
            *table.add(c as usize),
            *table.add(kernel.to as usize),
        ];
        let [a_mask, b_mask, c_mask]: [usize; 3] = kernel.masks;
        let mut row: usize = 0;
        while row < rows {
            let operands: [Chunk; 3] = [
                a.add(row & a_mask).cast::<Chunk>().read(),
                b.add(row & b_mask).cast::<Chunk>().read(),
                c.add(row & c_mask).cast::<Chunk>().read(),
            ];
            to.add(row).cast::<Chunk>().write(chunk::<D>(&operands));
            row += LANES;
            // Or LLVM may vectorise across chunks instead of within them, with gathers.
            std::hint::black_box(());
        }
    }
}

#[inline(always)]
fn chunk<D: Definition>([a, b, c]: &[Chunk; 3]) -> Chunk {
    let mut results: Chunk = [0.0; LANES];
    let mut declined: bool = false;
    for lane in 0..LANES {
        let result: f32 = D::lane([a[lane], b[lane], c[lane]]);
        declined |= !result.is_finite();
        // Any result may go straight to the host, and dropping a zero's sign here is next to free.
        results[lane] = match D::RESULT {
            Type::Number => result + 0.0,
            Type::Any => without_negative_zero(result),
            _ => result,
        };
    }
    match D::IN_FULL {
        Some(op) if declined => in_full(op, [*a, *b, *c]),
        _ => results,
    }
}

#[cold]
#[inline(never)]
fn in_full(op: Op, [a, b, c]: [Chunk; 3]) -> Chunk {
    std::array::from_fn(|lane| op.apply([a[lane], b[lane], c[lane]]) + 0.0)
}
