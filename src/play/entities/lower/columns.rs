//! The player's own slots, and their columns.
//!
//! Their names are in angle brackets, so no source can spell one. Those that are saved are named
//! after their place in the tree of animations, which is part of the format of a saved entity.

use foldhash::HashSet;

use crate::base::error::Error;
use crate::play::build::{BuildContext, Clock};
use crate::play::entities::program::{CommonSlots, Parameters};
use crate::play::entities::store::{ColumnId, Operand, Store};
use crate::play::runtime::Column;
use crate::state::reserved;
use crate::value::cell::Cell;

/// The inputs that Mojang's pack cannot do without, and what they are until the host sets them.
pub(super) const DEFAULTS: [(&str, f32); 4] = [
    ("variable.gliding_speed_value", 1.0),
    ("query.is_alive", 1.0),
    ("query.is_on_ground", 1.0),
    ("query.model_scale", 0.0625),
];

/// A value that outlasts the function in which it was worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    Constant(Cell),
    Slot(u32),
}

impl Stored {
    pub const ZERO: Self = Self::Constant(Cell::ZERO);
    pub const ONE: Self = Self::Constant(Cell::from_float(1.0));

    pub fn number(number: f32) -> Self {
        Self::Constant(Cell::from(number))
    }

    pub fn slot(self) -> Option<u32> {
        match self {
            Self::Constant(_) => None,
            Self::Slot(slot) => Some(slot),
        }
    }
}

impl CommonSlots {
    /// Adds the columns that have not been added before.
    pub fn new(cx: &BuildContext, store: &mut Store) -> Result<Self, Error> {
        let mut columns = Columns::new(cx, store, "");
        let [high, low, tick] = ["high", "low", "tick"].map(|it| columns.state("random", it));
        let time = columns.slot("query.life_time");
        // The host may set it to anything.
        columns.store.add(
            Column {
                is_numbers: false,
                ..Column::numbers(time, 0.0)
            },
            true,
        );
        let life_time = Clock {
            time,
            remainder: columns.state("life_time", "lost"),
            second_remainder: Some(columns.state("life_time", "lost again")),
        };
        let delta_time = columns.slot("query.delta_time");
        let mut parameter = |name: &str| columns.slot(&format!("<parameter: {name}>"));
        let parameters = Parameters {
            arguments: ["anim time", "state time", "all finished", "any finished"]
                .map(&mut parameter),
            script_gate: parameter("script gate"),
            weight: parameter("weight"),
        };
        let parameter_columns = Parameters {
            arguments: parameters.arguments.map(|slot| columns.column(slot)),
            script_gate: columns.column(parameters.script_gate),
            weight: columns.column(parameters.weight),
        };
        let delta_time_column = columns.column(delta_time);
        columns.finish()?;
        Ok(Self {
            delta_time,
            delta_time_column,
            life_time,
            seed: [high, low],
            tick,
            parameters,
            parameter_columns,
        })
    }
}

pub(super) struct Columns<'a> {
    cx: &'a BuildContext<'a>,
    pub store: &'a mut Store,
    /// What sets this code's scratch apart from that of code which may be running around it.
    prefix: &'static str,
    scratch_count: usize,
    output_count: usize,
    /// The slots of the entity's columns that this code has asked for. The table may have others.
    kept: HashSet<u32>,
    /// The first time that the engine had no room for a name.
    failure: Option<Error>,
}

impl<'a> Columns<'a> {
    pub fn new(cx: &'a BuildContext<'a>, store: &'a mut Store, prefix: &'static str) -> Self {
        Self {
            cx,
            store,
            prefix,
            scratch_count: 0,
            output_count: 0,
            kept: HashSet::default(),
            failure: None,
        }
    }

    /// Fails if any slot that it gave out is not what was asked for.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub fn slot(&mut self, name: &str) -> u32 {
        self.member(None, name)
    }

    pub fn member(&mut self, parent: Option<u32>, name: &str) -> u32 {
        let slot = self.cx.engine.registry.add_name(parent, name);
        slot.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            reserved::THIS
        })
    }

    /// A slot that is written before it is read, in every frame. It gets a column only if a step or
    /// a second function uses it.
    pub fn scratch(&mut self) -> u32 {
        self.scratch_count += 1;
        self.slot(&format!("<{}{}>", self.prefix, self.scratch_count))
    }

    /// A slot that the host reads after the frame.
    pub fn output(&mut self, initial: Cell) -> u32 {
        self.output_count += 1;
        self.own(&format!("<output {}>", self.output_count), initial, false)
    }

    /// A number that lasts from frame to frame, and is saved. It starts as 0.
    pub fn state(&mut self, path: &str, what: &str) -> u32 {
        self.own(&format!("<{path}: {what}>"), Cell::ZERO, true)
    }

    /// A column that each entity has for itself. It holds numbers, unless it starts unset.
    pub fn own(&mut self, name: &str, initial: Cell, is_saved: bool) -> u32 {
        let slot = self.slot(name);
        let column = Column {
            initial,
            is_numbers: initial != Cell::UNSET,
            ..Column::cells(slot)
        };
        self.store.add(column, is_saved);
        self.note_kept(slot);
        slot
    }

    /// Counts a column of the table as this code's.
    pub fn note_kept(&mut self, slot: u32) {
        self.kept.insert(slot);
    }

    /// How many values this code has each entity keep, besides the pack's names.
    pub fn count(&self) -> usize {
        self.kept.len()
    }

    /// The column of a slot that a step uses.
    pub fn column(&mut self, slot: u32) -> ColumnId {
        self.store.column_of(slot)
    }

    pub fn operand(&mut self, value: Stored) -> Operand {
        match value {
            Stored::Constant(cell) => Operand::Constant(cell),
            Stored::Slot(slot) => Operand::Column(self.column(slot)),
        }
    }

    /// Gives their first values to the inputs that have [defaults](DEFAULTS) and are named so far.
    pub fn add_defaults(&mut self) {
        for (name, value) in DEFAULTS {
            let slot = self.cx.engine.registry.names().tree.find(None, name);
            if let Some(index) = slot.map(|slot| self.store.add_variable(slot) as usize)
                && self.store.table.columns()[index].initial == Cell::UNSET
            {
                self.store.table.set_initial(index, Cell::from(value));
            }
        }
    }
}
