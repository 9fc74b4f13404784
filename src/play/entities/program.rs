//! An entity type once it is compiled: what a frame runs, and where its results are.

use std::ops::Range;

use foldhash::HashMap;

use super::event::Notice;
use super::geometry::Geometry;
use super::holding::Setup;
use crate::api::engine::Engine;
use crate::pack::Place;
use crate::play::Caller;
use crate::value::cell::Cell;

pub(super) struct Program {
    pub id: String,
    pub engine: Engine<Caller>,
    pub stages: Vec<Stage>,
    pub steps: Vec<Step>,
    pub clock: Clock,
    /// Whether any expression draws random numbers.
    pub draws: bool,
    pub machines: Vec<Machine>,
    pub timelines: Vec<Timeline>,
    pub actions: Vec<Action>,
    pub figures: Vec<Figure>,
    /// The figures whose matrices some stage makes.
    pub skeletons: Vec<usize>,
    /// The index of the figure whose bind pose `this` includes.
    pub figure: Outlet,
    /// For each joint: its position, rotation and scale.
    pub pose: Vec<[Outlet; 9]>,
    pub scale: [Outlet; 3],
    pub drawings: Vec<Drawing>,
    /// The path or name that each resource and string of the type's stands for.
    pub texts: HashMap<Cell, String>,
    /// The slots that only the host can give a value.
    pub inputs: Vec<u32>,
    pub public: Vec<String>,
    pub attachment: Option<Attachment>,
}

/// A value that is the same for all entities, or else has a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlet {
    Constant(Cell),
    Column(u32),
}

impl Outlet {
    pub fn number(number: f32) -> Self {
        Self::Constant(Cell::from(number))
    }

    pub fn slot(self) -> Option<u32> {
        match self {
            Self::Constant(_) => None,
            Self::Column(slot) => Some(slot),
        }
    }
}

/// The slots that time and chance come from.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub delta_time: u32,
    pub life_time: u32,
    /// Two whole numbers, and a third that changes before anything runs again.
    pub random: [u32; 3],
}

/// One function, which runs as a batch.
pub(super) struct Stage {
    /// The scratch that it writes.
    pub scratch: Vec<u32>,
    /// The figure whose matrices are its outputs.
    pub matrices: Option<usize>,
    /// Whether its work has no bound but the step's budget.
    pub is_metered: bool,
    /// What to blame if it runs out of work.
    pub place: Place,
}

/// A part of the frame. A gate is a column, and stands for the rows in which it is above 0.
pub(super) enum Step {
    Run(usize),
    /// Steps that would change nothing outside the gate, and so are skipped while it is empty.
    When {
        gate: u32,
        steps: Vec<Step>,
    },
    /// Plays a controller's states, and ahead of them those that are fading out.
    Fade(Box<Fade>),
    /// Runs what the machine's state does on entry.
    Enter {
        gate: u32,
        machine: usize,
    },
    Leave {
        gate: u32,
        machine: usize,
    },
    /// Runs what a clip's time has just passed.
    Pass {
        gate: u32,
        timeline: usize,
    },
    /// Assigns what the entities' attachables have asked for.
    Dress,
}

pub(super) struct Fade {
    pub gate: u32,
    /// The column that tells `states` to play the state that was left.
    pub is_old: u32,
    pub states: Vec<Step>,
    /// To pose the two states apart: stages for before the old, between the two, and after the new.
    pub apart: Option<[usize; 3]>,
}

/// A controller, in one of the places that play it. Its states count from 1.
pub(super) struct Machine {
    pub name: String,
    /// 0 until it starts.
    pub state: Outlet,
    /// The state that is fading out, or 0.
    pub left: Option<u32>,
    pub states: Vec<StateCues>,
    /// The machine and the index of the state that it is nested in.
    pub parent: Option<(usize, usize)>,
    /// Two columns that are equal if it has run since that state was entered.
    pub visit: Option<[u32; 2]>,
}

pub(super) struct StateCues {
    pub name: String,
    /// Among the program's actions.
    pub on_entry: Range<usize>,
    pub on_exit: Range<usize>,
    pub nested: Vec<usize>,
}

pub(super) struct Timeline {
    /// Of each action from `first` on.
    pub times: Vec<f32>,
    pub first: usize,
    /// The columns that say how the clip's time went: from where, round how often, and to where.
    pub journey: [u32; 3],
    pub place: Place,
}

pub(super) enum Action {
    Run(usize),
    Notify(Notice),
}

/// A geometry, as the type plays it.
pub(super) struct Figure {
    pub geometry: Geometry,
    pub joints: Vec<usize>,
    /// The first figure with the same bones, whose matrices serve this one too.
    pub skeleton: usize,
}

/// What one render controller gives.
pub(super) struct Drawing {
    pub id: String,
    /// The figure's index plus 1, or 0 if nothing is drawn.
    pub figure: Outlet,
    pub textures: Vec<Outlet>,
    /// For each figure that it may draw, each bone's material and whether it is visible.
    pub parts: HashMap<usize, Vec<[Outlet; 2]>>,
    pub numbers: Vec<Outlet>,
    pub ignores_lighting: bool,
}

/// How an attachable follows its holder.
pub(super) struct Attachment {
    pub anchors: Vec<Anchor>,
    /// The stage that evaluates the bindings.
    pub bind: usize,
    pub setup: Option<Setup>,
}

/// Where one joint hangs from its holder.
pub(super) struct Anchor {
    /// The name of the holder's bone.
    pub bone: Outlet,
    /// The column that says whether the holder has that bone.
    pub is_held: u32,
    /// The columns of the bone's matrix, with its pivot as the origin.
    pub matrix: [[u32; 4]; 3],
}
