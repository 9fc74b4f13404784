//! Gives each particle the values that the one before it hands on, ahead of a vectorised pass.
//!
//! The slice that computes them is unrolled for a number of particles, and runs with an emitter in
//! each lane. So a run takes many emitters many particles further.

use std::mem;
use std::ops::Range;

use super::emitters::Emitters;
use super::memo::Memo;
use super::order::{Group, Groups};
use super::pass::{EffectPass, OwnedTable, RandomStream};
use super::rules::Sharing;
use super::turn::Turn;
use crate::base::error::Error;
use crate::ir::compose::{Composer, Recurrence, StepSlots};
use crate::ir::{self, Function, Trust};
use crate::play::build::{BuildContext, SlotUse};
use crate::play::runtime::{Column, Table, fill_holes};

/// The most particles that one run takes each emitter through, for short sequences and for long.
const STEPS: [usize; 2] = [12, 128];
/// A slice is unrolled to about this many instructions and columns, at most.
const UNROLLED_SIZE: usize = 1024;
/// How many emitters run together: few enough that their columns stay in the cache. Each has a
/// bit in a `u64`.
const LANES_AT_ONCE: usize = 64;

pub(super) struct Scan {
    /// The particles' columns for what is carried, and for what the slice needs of each.
    carried: Vec<u32>,
    inputs: Vec<u32>,
    /// What is carried, and then the invariants.
    names: Vec<u32>,
    /// Computes those inputs.
    prefix: Option<EffectPass>,
    /// A row for each emitter at hand. Its columns are the carried values and the invariants, and
    /// then `steps` for each input and for each carried value.
    lanes: OwnedTable,
    /// For each lane, the part of its group that is still to do.
    spans: Vec<Range<usize>>,
    /// Of a slice that has no inputs.
    pub memo: Memo,
    /// Scratch for the groups at hand that it does not cover.
    unknown: Vec<Group>,
    steps: usize,
    /// The unrolled slices with their counts of steps, from the shortest.
    unrolled: Vec<(usize, EffectPass)>,
}

impl Scan {
    /// Splits a pass, and corrects `sharing` by what that shows: perhaps less is carried than it
    /// seemed, or it cannot be split and must be sequential.
    pub fn new(
        cx: &BuildContext,
        function: &Function,
        sharing: &mut Sharing,
        particles: &mut Table,
    ) -> Result<Option<Self>, Error> {
        if sharing.carried.is_empty() || sharing.is_sequential {
            return Ok(None);
        }
        let Some(recurrence) = find(cx, function, sharing, particles) else {
            sharing.is_sequential = true;
            return Ok(None);
        };
        sharing.carried.clone_from(&recurrence.carried);
        let (carried, inputs) = (recurrence.carried.len(), recurrence.input_count());
        if carried == 0 {
            return Ok(None);
        }
        let names = |kind: &str, count: usize| -> Result<Vec<u32>, Error> {
            (0..count)
                .map(|it| cx.slot(&format!("<{kind} {it}>")))
                .collect()
        };
        let (c, limits) = (Composer::default(), &cx.engine.registry.limits);
        let bind = |table: &Table| {
            EffectPass::new(
                cx,
                c.finish(limits).into(),
                [table, &Table::default()],
                RandomStream::new("", 0),
                true,
            )
        };
        let input_slots = names("scan input", inputs)?;
        for &slot in &input_slots {
            particles.add(Column {
                lasts: false,
                ..Column::cells(slot)
            });
        }
        let prefix = (inputs > 0).then(|| {
            recurrence.compose_inputs(&c, &input_slots);
            bind(particles)
        });

        let most = (UNROLLED_SIZE / (recurrence.size() + inputs + carried)).max(1);
        let mut counts = STEPS.map(|steps| steps.min(most)).to_vec();
        counts.dedup();
        let (steps, fixed) = (
            counts[counts.len() - 1],
            carried + recurrence.invariants.len(),
        );
        let slots = names("lane", fixed + (inputs + carried) * steps)?;
        let of_steps: Vec<&[u32]> = slots[fixed..].chunks(steps).collect();
        let step_slots = StepSlots {
            state: &slots[..carried],
            invariants: &slots[carried..fixed],
            inputs: of_steps[..inputs].to_vec(),
            outputs: of_steps[inputs..].to_vec(),
        };
        // Each is of the kind of the particles' column that it stands for.
        let stepped = input_slots.iter().chain(&recurrence.carried);
        let originals = recurrence.carried.iter().chain(&recurrence.invariants);
        let originals = originals.chain(stepped.flat_map(|it| std::iter::repeat_n(it, steps)));
        let columns = slots
            .iter()
            .zip(originals)
            .enumerate()
            .map(|(index, (&slot, &original))| Column {
                is_numbers: particles
                    .index(original)
                    .is_some_and(|it| particles.columns()[it].is_numbers),
                lasts: index < fixed,
                trust: Trust::Private,
                ..Column::cells(slot)
            });
        let lanes = OwnedTable::new(Table::new(columns));
        let unrolled = counts.into_iter().map(|steps| {
            recurrence.compose_steps(&c, steps, &step_slots);
            (steps, bind(&lanes))
        });
        Ok(Some(Self {
            unrolled: unrolled.collect(),
            names: [&recurrence.carried[..], &recurrence.invariants].concat(),
            carried: recurrence.carried,
            inputs: input_slots,
            spans: Vec::new(),
            memo: Memo::default(),
            unknown: Vec::new(),
            prefix,
            lanes,
            steps,
        }))
    }

    pub fn passes(&mut self) -> impl Iterator<Item = &mut EffectPass> {
        self.unrolled
            .iter_mut()
            .map(|it| &mut it.1)
            .chain(&mut self.prefix)
    }

    /// Fills the carried columns for the rows that `groups` were made for. `random` is the stream of
    /// the pass that is to follow.
    pub fn run(
        &mut self,
        (particles, rows): (&mut OwnedTable, Range<usize>),
        groups: &Groups,
        emitters: &Emitters,
        mut random: RandomStream,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        turn.spend(rows.len() * (self.carried.len() + self.inputs.len()))?;
        let is_whole = rows.len() == particles.len();
        if let Some(prefix) = &mut self.prefix {
            random.advance(turn);
            prefix.run(particles, rows, turn)?;
        }
        let mut unknown = mem::take(&mut self.unknown);
        for tile in groups.list.chunks(LANES_AT_ONCE) {
            let known = self.memo.covers(tile, &self.names, &emitters.table);
            self.memo
                .replay(tile, known, groups, &self.carried, particles);
            if known.count_ones() as usize == tile.len() {
                continue;
            }
            let others = tile.iter().enumerate().filter(|it| known >> it.0 & 1 == 0);
            unknown.clear();
            unknown.extend(others.map(|it| it.1.clone()));
            self.load(&unknown, emitters);
            while !self.spans.is_empty() {
                self.advance(particles, &groups.rows, turn)?;
            }
            // The few that are born in a step are not worth remembering in place of all the others.
            if self.inputs.is_empty()
                && is_whole
                && 2 * unknown.len() > tile.len()
                && let Some(longest) = unknown.iter().max_by_key(|it| it.span.len())
            {
                let start = self
                    .names
                    .iter()
                    .map(|&it| emitters.table.get(it, longest.emitter as usize));
                self.memo.learn(
                    start,
                    &groups.rows[longest.span.clone()],
                    &self.carried,
                    particles,
                );
            }
        }
        self.unknown = unknown;
        Ok(())
    }

    /// Gives each group a lane, with its emitter's values.
    fn load(&mut self, list: &[Group], emitters: &Emitters) {
        self.lanes.truncate(0);
        self.lanes.table.extend(list.len());
        self.lanes.owners.extend(list.iter().map(|it| it.owner));
        self.spans.clear();
        self.spans.extend(list.iter().map(|it| it.span.clone()));
        for (index, &slot) in self.names.iter().enumerate() {
            let (cells, kind) = (emitters.table.column(slot), self.lanes.columns()[index]);
            for (lane, group) in self.lanes.at_mut(index).iter_mut().zip(list) {
                *lane = kind.admit(cells[group.emitter as usize]);
            }
        }
    }

    /// Takes each lane some particles further, and drops those that have come to their end.
    fn advance(
        &mut self,
        particles: &mut Table,
        order: &[u32],
        turn: &mut Turn,
    ) -> Result<(), Error> {
        let mean = self.spans.iter().map(Range::len).sum::<usize>() / self.spans.len();
        let choice = usize::from(mean > 2 * self.unrolled[0].0).min(self.unrolled.len() - 1);
        let (steps, pass) = &mut self.unrolled[choice];
        let rows = |span: &Range<usize>| &order[span.start..span.end.min(span.start + *steps)];
        let first = self.names.len();
        let mut columns = (first..).step_by(self.steps);
        for (&slot, column) in self.inputs.iter().zip(&mut columns) {
            let cells = particles.column(slot);
            for (lane, span) in self.spans.iter().enumerate() {
                for (input, &row) in self.lanes.row_mut(lane, column).zip(rows(span)) {
                    *input = cells[row as usize];
                }
            }
        }
        pass.run(&mut self.lanes, 0..self.spans.len(), turn)?;
        for (&slot, column) in self.carried.iter().zip(columns) {
            let cells = particles.column_mut(slot);
            for (lane, span) in self.spans.iter().enumerate() {
                for (output, &row) in self.lanes.row_mut(lane, column).zip(rows(span)) {
                    cells[row as usize] = *output;
                }
            }
        }
        let (mut finished, mut count) = ([0; LANES_AT_ONCE], 0);
        for (span, lane) in self.spans.iter_mut().zip(0..) {
            span.start += *steps;
            finished[count] = lane;
            count += usize::from(span.start >= span.end);
        }
        let left = self.spans.len() - count;
        if left > 0 {
            self.lanes.remove(&finished[..count]);
            fill_holes(&mut self.spans, &finished[..count]);
        }
        self.spans.truncate(left);
        Ok(())
    }
}

fn find(
    cx: &BuildContext,
    function: &Function,
    sharing: &Sharing,
    particles: &Table,
) -> Option<Recurrence> {
    let registry = &cx.engine.registry;
    let slots = SlotUse::of(function, &registry.names().tree);
    let columns = slots.all().filter_map(|(slot, writable)| {
        let numbers = particles.columns()[particles.index(slot)?].is_numbers;
        let trust = Trust::None;
        Some((
            slot,
            ir::Column {
                numbers,
                writable,
                trust,
            },
        ))
    });
    let assigned = sharing.carried.iter().copied().collect();
    let is_invariant = |slot| sharing.reads.binary_search(&slot).is_ok();
    Recurrence::find(
        function,
        registry,
        &columns.collect(),
        &assigned,
        is_invariant,
    )
}
