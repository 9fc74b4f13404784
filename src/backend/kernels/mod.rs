//! One loop for each operation, compiled for each vector width and chosen at run time.
#![allow(unsafe_code)]

mod width;

use std::marker::PhantomData;
use std::ops::Range;

use crate::ir::Table;
use crate::math::{Definition, Op, Scalar, Type, Unfused, Visitor, without_negative_zero};
use crate::vector::{Place, Schedule, Step, Work};
use width::{Body, Code};

pub(crate) use width::Width;

/// Steps work in whole chunks of this many rows: one vector at the widest.
pub(crate) const LANES: usize = 16;

pub(crate) type Chunk = [f32; LANES];

/// One step, with the entries of its operands and its result.
pub(crate) struct Kernel {
    code: Code,
    operands: [u32; 3],
    /// All ones for an operand that advances with the rows, and 0 for a uniform's one chunk.
    masks: [usize; 3],
    to: u32,
    table: Option<Table>,
}

impl Kernel {
    /// Gives none for a call to the host.
    pub fn new(schedule: &Schedule, step: &Step, width: Width) -> Option<Self> {
        let (code, table): (Code, _) = match step.work {
            Work::Apply(op) => (op.visit(width), None),
            Work::Lookup(table) => (look_up, Some(schedule.tables[table as usize].clone())),
            Work::Call(_) => return None,
        };
        let places = [0, 1, 2].map(|index| *step.operands.get(index).unwrap_or(&step.operands[0]));
        Some(Self {
            code,
            operands: places.map(|place| schedule.entry(place) as u32),
            masks: places.map(|place| {
                if matches!(place, Place::Uniform(_)) {
                    0
                } else {
                    usize::MAX
                }
            }),
            to: schedule.entry(step.to) as u32,
            table,
        })
    }

    /// # Safety
    ///
    /// The count of `rows` is a multiple of [`LANES`]. The kernel's `entries` have those rows, or
    /// one chunk for a uniform, and nothing else is using those of its result.
    #[inline]
    pub unsafe fn run(&self, entries: *const *mut f32, rows: Range<usize>) {
        // SAFETY: the CPU has the code's instructions, since it took a `Width` to get the code.
        unsafe { (self.code)(self, entries, rows) }
    }
}

/// # Safety
///
/// As for [`Kernel::run`].
unsafe fn look_up(kernel: &Kernel, entries: *const *mut f32, rows: Range<usize>) {
    let Some(table) = &kernel.table else { return };
    // SAFETY: the entries are in the list and the rows in bounds, as the caller promises.
    unsafe {
        let [from, to] = [kernel.operands[0], kernel.to].map(|entry| *entries.add(entry as usize));
        rows.for_each(|row| {
            to.add(row)
                .write(table.at(from.add(row & kernel.masks[0]).read()))
        });
    }
}

impl Visitor for Width {
    type Output = Code;

    fn visit<D: Definition>(self) -> Code {
        self.code::<EachChunk<D>>()
    }
}

struct EachChunk<D>(PhantomData<D>);

impl<D: Definition> Body for EachChunk<D> {
    #[inline(always)]
    unsafe fn run<S: Scalar>(kernel: &Kernel, entries: *const *mut f32, rows: Range<usize>) {
        // SAFETY: the contract is the same.
        unsafe { each_chunk::<D, S>(kernel, entries, rows) }
    }
}

/// # Safety
///
/// As for [`Kernel::run`].
#[inline(always)]
unsafe fn each_chunk<D: Definition, S: Scalar>(
    kernel: &Kernel,
    entries: *const *mut f32,
    rows: Range<usize>,
) {
    // SAFETY: the entries are in the list and the chunks in bounds, as the caller promises. A
    // result may overwrite an operand, but only once that chunk has been read.
    unsafe {
        let [a, b, c]: [u32; 3] = kernel.operands;
        let [a, b, c, to]: [*mut f32; 4] = [
            *entries.add(a as usize),
            *entries.add(b as usize),
            *entries.add(c as usize),
            *entries.add(kernel.to as usize),
        ];
        let [a_mask, b_mask, c_mask]: [usize; 3] = kernel.masks;
        let mut row = rows.start;
        while row < rows.end {
            let operands: [Chunk; 3] = [
                a.add(row & a_mask).cast::<Chunk>().read(),
                b.add(row & b_mask).cast::<Chunk>().read(),
                c.add(row & c_mask).cast::<Chunk>().read(),
            ];
            to.add(row).cast::<Chunk>().write(chunk::<D, S>(&operands));
            row += LANES;
            // Or LLVM may vectorise across chunks instead of within them, with gathers.
            std::hint::black_box(());
        }
    }
}

#[inline(always)]
fn chunk<D: Definition, S: Scalar>([a, b, c]: &[Chunk; 3]) -> Chunk {
    let mut results: Chunk = [0.0; LANES];
    let mut declined = false;
    let unfused = match S::HAS_FMA {
        true => None,
        false => D::costly_on_lanes([Unfused(*a), Unfused(*b), Unfused(*c)]),
    };
    for lane in 0..LANES {
        let result = match &unfused {
            Some(results) => results.0[lane],
            None => D::lane::<S>([a[lane], b[lane], c[lane]]),
        };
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
