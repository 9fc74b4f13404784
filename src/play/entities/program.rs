//! An entity type once it is compiled: what a frame runs, and where its results are.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;

use super::event::EventDefinition;
use super::rig::{Joints, Rig, RigValue};
use super::store::{ColumnId, Operand};
use crate::api::engine::Engine;
use crate::pack::Place;
use crate::pack::assets::{Loaded, Name, RenderController};
use crate::play::build::Clock;
use crate::play::library::CodePermit;
use crate::play::runtime::{Caller, Pass};
use crate::play::skeleton::blending::PoseChannel;
use crate::play::skeleton::tables::ClipTables;
use crate::play::skeleton::{Geometry, PoseColumns};

/// Straight-line code runs on many entities at once, so this many of its instructions count as one
/// unit of an entity's work.
pub(super) const STRAIGHT_LINE_SHARE: usize = 4;

/// What all the code of one type agrees on. It only grows, as more code is compiled.
#[derive(Default)]
pub(super) struct Layout {
    pub joints: Joints,
    /// Those of the channels that the type's own code changes.
    pub pose_columns: PoseColumns,
    /// Each with the index of its column.
    pub rig_values: Vec<(u32, RigValue)>,
    pub events: Vec<EventDefinition>,
    /// The pack's names that any code uses, and those of them that it assigns other than a default.
    pub used: HashSet<u32>,
    pub assigned: HashSet<u32>,
    /// The variables to which `initialize` gives a constant.
    pub defaulted: HashSet<u32>,
    /// The pack's names whose columns code is bound to.
    pub bound: HashSet<u32>,
}

impl Layout {
    /// The column of a channel of the pose, if the type's own code changes it.
    #[inline]
    pub fn column(&self, channel: PoseChannel) -> Option<ColumnId> {
        self.pose_columns.get(channel).map(ColumnId::Own)
    }
}

/// Code that was compiled together: a type's own, a clip that the server plays, or a stop expression.
pub(super) struct Unit {
    pub code: Code,
    pub stages: Vec<Stage>,
    pub _permit: Option<CodePermit>,
}

#[derive(Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    /// The steps of each clip that several places call.
    pub routines: Vec<Vec<Step>>,
    pub actions: Vec<Action>,
    pub machines: Vec<Machine>,
    /// The most straight-line work that it can do for one entity in one step.
    pub work: usize,
    /// Whether any expression draws random numbers.
    pub draws: bool,
    /// Whether it has events or loops, which each entity pays for as they come.
    pub has_scripts: bool,
    /// If it samples any table: whether one of those has scales.
    pub samples: Option<bool>,
    /// Whether any state fades by the shortest path.
    pub fades_apart: bool,
}

/// A pass over the entities' table and the scratch.
pub(super) struct Stage {
    pub pass: Pass<2>,
    pub work: usize,
    /// Whether it may loop, call the host or go row by row. Only the rows in the gate around it run
    /// it then, each within its own budget.
    pub is_metered: bool,
    /// How many columns it is bound to.
    pub columns: usize,
    /// Those of them in the table that may have a box, and those of these that it assigns.
    pub boxable: Box<[u32]>,
    pub assigned: Box<[u32]>,
    /// What to blame if an entity cannot pay.
    pub place: Place,
    /// The scratch that it writes without reading. That is 0 in the rows that do not run.
    pub outputs: Box<[ColumnId]>,
}

/// A part of the frame. A *gate* is a column of numbers that are never negative. It is open for
/// the rows in which it is above 0, and what it guards changes nothing in the other rows.
pub(super) enum Step {
    /// Runs the stage with this index.
    Run(usize),
    When(Gated),
    Call(Box<Call>),
    Sample(Box<Sample>),
    /// Moves what has been sampled into the pose's columns, where `this` finds it.
    Gather {
        weight: Operand,
        channels: Box<[(PoseChannel, u32)]>,
    },
    /// Puts joints back at rest: what has been sampled and, for the server's clips, the columns too.
    Reset {
        weight: Operand,
        joints: Box<[u32]>,
        clears_columns: bool,
    },
    Fade(Box<Fade>),
    /// Runs what the machine's state does on entry.
    Enter {
        gate: ColumnId,
        machine: usize,
    },
    /// The same on exit. Where the gate is [`SKIPS_EXIT`], only the state's particles are stopped.
    Leave {
        gate: ColumnId,
        machine: usize,
    },
    Timeline(Box<Timeline>),
    /// Plays what the server has started on one of the type's own controllers.
    Serve {
        weight: Operand,
        machine: usize,
    },
    /// Assigns again what the entities' attachables have assigned.
    RepeatSetup,
    /// Brings the [rig's values](RigValue) up to date with the geometry that has been chosen.
    BindRig,
}

pub(super) const SKIPS_EXIT: f32 = 2.0;

pub(super) struct Gated {
    pub gate: ColumnId,
    pub steps: Vec<Step>,
    /// Of the steps, without what further gates among them guard.
    pub work: usize,
    /// What to blame if an entity cannot pay for it.
    pub place: Place,
}

/// A routine works on columns of its own, which a call fills and then empties.
pub(super) struct Call {
    pub routine: usize,
    pub weight: Operand,
    /// Each argument, and its parameter.
    pub arguments: Vec<(Operand, ColumnId)>,
    /// Each parameter that is copied back, and where to.
    pub results: Vec<(ColumnId, ColumnId)>,
}

/// A clip's tables, with where each of their channels is blended to.
pub(super) struct Keyframes {
    pub tables: Arc<ClipTables>,
    pub move_targets: Box<[u32]>,
    pub scale_targets: Box<[u32]>,
}

pub(super) struct Sample {
    pub keyframes: Arc<Keyframes>,
    pub weight: Operand,
    pub time: Operand,
    /// What an entity whose weight is above 0 pays, if the steps around it have not paid.
    pub price: Option<(usize, Place)>,
}

/// Plays a controller's states, and ahead of them the states that are fading out.
pub(super) struct Fade {
    /// Its gate is the share of the state that was left.
    pub states: Gated,
    /// The column that tells `states` to play the state that was left.
    pub is_old: ColumnId,
    pub shortest_path: Option<ShortestPath>,
}

/// For the rows in its gate, the two states are posed apart and then mixed.
pub(super) struct ShortestPath {
    pub gate: ColumnId,
    /// Each channel that the states' code changes, its column, and one to keep a second value in.
    pub channels: Vec<(PoseChannel, ColumnId, ColumnId)>,
}

/// What an expression's place among the animations gives it: `anim_time`, `state_time`, and
/// whether all of its state's clips have finished and whether any has.
pub(super) type Arguments<T = Operand> = [T; 4];

pub(super) struct Timeline {
    pub gate: ColumnId,
    /// How the clip's time went in this step: from where, round how often, and to where.
    pub from: ColumnId,
    pub laps: ColumnId,
    pub to: ColumnId,
    /// Of each action from `first_action` on.
    pub times: Arc<[f32]>,
    pub first_action: usize,
    /// How many of them lie before the time that a loop goes back to.
    pub unlooped: usize,
    pub arguments: Arguments,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// A pass that reads the [`Parameters`].
    Script(usize),
    /// An index among the layout's events.
    Fire(u32),
}

/// The columns through which event scripts, routines and stop expressions get their arguments.
#[derive(Clone, Copy)]
pub(super) struct Parameters<T = ColumnId> {
    pub arguments: Arguments<T>,
    /// Above 0 in the one row that an event's script is for.
    pub script_gate: T,
    /// A routine's weight, or a stop expression's result.
    pub weight: T,
}

/// A part of a routine's clock, which each place or entity that plays it keeps for itself.
pub(super) struct ClockValue {
    pub name: &'static str,
    pub initial: f32,
    /// Where the routine has it.
    pub column: ColumnId,
}

/// A clip that the server can play on any one entity. Its code is a routine.
pub(super) struct ServedClip {
    pub id: Name,
    pub unit: Unit,
    pub clock: Vec<ClockValue>,
    /// The index there of the value that is above 0 once it has played through.
    pub played: Option<usize>,
    /// Parameters that are always 1.
    pub constants: [ColumnId; 2],
    /// Each channel that its code changes, and the scratch in which it does.
    pub channels: Vec<(PoseChannel, ColumnId)>,
}

/// A controller, in one of the places that play it. Its states count from 1.
pub(super) struct Machine {
    /// Its short name, and its identifier in lower case.
    pub name: Arc<str>,
    pub id: Arc<str>,
    pub place: Place,
    /// What sets the sources of its events apart from those of the controller's other places.
    pub key: u32,
    pub states: Arc<[StateActions]>,
    pub initial: usize,
    /// 0 until it starts.
    pub state: Operand,
    /// The state that is fading out, or 0.
    pub left: Option<ColumnId>,
    /// How many of its state's actions have run, if any of its states starts particles.
    pub started: Option<ColumnId>,
    /// The machine and the index of the state that it is nested in.
    pub parent: Option<(usize, usize)>,
    /// Those of the machines in its states that start particles, or have ones in them that do.
    pub nested: Vec<usize>,
    /// Two columns that are equal if it has run since that state was entered.
    pub visit: Option<[ColumnId; 2]>,
    pub arguments: Arguments,
    pub hook: Option<Hook>,
}

pub(super) struct StateActions {
    pub name: Arc<str>,
    /// Among the code's actions.
    pub on_entry: Range<usize>,
    pub on_exit: Range<usize>,
}

/// How the server takes a machine over.
#[derive(Clone, Copy)]
pub(super) struct Hook {
    /// What multiplies the weight of its own states.
    pub share: ColumnId,
    /// The state to start in, in place of the initial one, or 0.
    pub next: ColumnId,
}

/// A type's geometries.
pub(super) struct Rigs {
    pub list: Vec<Rig>,
    /// The index of the one that a skin stands in for.
    pub default: usize,
    /// The index of the one that answers queries, if that is not the entity's own.
    pub queryable: Option<usize>,
    /// For each, the index of the first with the same bones, whose matrices serve both.
    pub skeletons: Vec<usize>,
    /// One more than the highest joint of any of them.
    pub joint_count: usize,
}

impl Rigs {
    /// Whether the default is the only rig that uses a skeleton's matrices.
    pub fn serves_only_default(&self, skeleton: usize) -> bool {
        let mut users = self
            .skeletons
            .iter()
            .enumerate()
            .filter(|&(_, &it)| it == skeleton);
        users.all(|(rig, _)| rig == self.default)
    }
}

/// The slots that every type has, and all its code shares.
#[derive(Clone, Copy)]
pub(super) struct CommonSlots {
    pub delta_time: u32,
    /// A loop reads a column sooner than a value that has to be spread over its lanes first.
    pub delta_time_column: ColumnId,
    pub life_time: Clock,
    /// The two halves of an entity's seed.
    pub seed: [u32; 2],
    /// A count that changes before any expression that draws random numbers runs again.
    pub tick: u32,
    pub parameters: Parameters<u32>,
    pub parameter_columns: Parameters,
}

/// All of a compiled type but its code.
pub(super) struct Program {
    pub engine: Engine<Caller>,
    pub common: CommonSlots,
    pub layout: Layout,
    pub rigs: Rigs,
    pub outputs: Outputs,
}

/// Where a frame leaves what the host draws.
pub(super) struct Outputs {
    /// The index of the entity's own rig.
    pub rig: Operand,
    pub scale: [Operand; 3],
    pub drawings: Vec<Drawing>,
    /// The index of each rig whose matrices are made, and whether an entity needs them.
    pub skeletons: Vec<(usize, Operand)>,
    /// Of an attachable: each joint that has a `binding`, and the name that it gives.
    pub bindings: Vec<(u32, Operand)>,
}

/// What one render controller gives.
pub(super) struct Drawing {
    pub controller: Arc<Loaded<RenderController>>,
    /// The rig's index plus 1, or 0 if nothing is drawn.
    pub rig: Operand,
    pub textures: Vec<Operand>,
    /// For each of the controller's rules, unless that is faulty.
    pub materials: Vec<Option<Operand>>,
    pub visibility: Vec<Option<Operand>>,
    /// For each rig that it may draw, in the order of their indices.
    pub parts: Vec<(usize, Vec<Part>)>,
    /// Its four colours, its UV offset and scale, and its light.
    pub numbers: Vec<Operand>,
}

/// What the last rules that match a bone give it.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub material: Option<Operand>,
    pub is_visible: Option<Operand>,
}

impl Drawing {
    /// Those of the rig with an index, if it may draw that.
    #[inline]
    pub fn parts(&self, rig: usize) -> Option<&[Part]> {
        // It may draw either one rig or all.
        let (index, parts) = self.parts.get(rig).or(self.parts.first())?;
        (*index == rig).then_some(parts)
    }

    /// One for each bone.
    pub fn parts_of(&self, geometry: &Geometry) -> Vec<Part> {
        let RenderController {
            materials,
            part_visibility,
            ..
        } = &self.controller.asset;
        let part = |bone: &str| {
            let [material, is_visible] = [
                (materials, &self.materials),
                (part_visibility, &self.visibility),
            ]
            .map(|(rules, values)| {
                let mut rules = rules.iter().zip(values).rev();
                rules.find_map(|(rule, value)| value.filter(|_| rule.matches(bone)))
            });
            Part {
                material,
                is_visible,
            }
        };
        geometry
            .asset
            .bones
            .iter()
            .map(|bone| part(&bone.name.lower))
            .collect()
    }
}
