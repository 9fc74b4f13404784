//! From a model to a program: the whole frame as a few functions over columns.
//!
//! Weights, clocks and transitions are cheap, and go into as few functions as can be. Posing is
//! not, and most clips are at rest at any time, so a large one gets a function of its own behind a
//! gate. Values pass from one function to the next in slots that no source can name.

mod answers;
mod assemble;
mod clock;
mod controller;
mod curves;
mod easing;
mod fade;
mod habits;
mod keyframes;
mod pose;
mod render;
mod skeleton;
mod staging;
mod tree;

use foldhash::HashMap;

use super::model::Model;
use super::model::source::Traits;
use super::program::{Action, Clock, Machine, Outlet, Program, Step, Timeline};
use super::store::Store;
use crate::base::error::Error;
use crate::ir::compose::Composer;
use crate::pack::Place;
use crate::play::build::BuildContext;
use crate::play::runtime::{Column, Pass};
use crate::value::cell::Cell;
use answers::Scope;
use staging::{Draft, Job};

/// The inputs that Mojang's pack cannot do without, and what they are until the host sets them.
const DEFAULTS: [(&str, f32); 4] = [
    ("variable.gliding_speed_value", 1.0),
    ("query.is_alive", 1.0),
    ("query.is_on_ground", 1.0),
    ("query.model_scale", 0.0625),
];

/// The column that says whether `initialize` has yet to run.
pub(super) const INITIALIZE: &str = "<initialize>";

struct Lowering<'a> {
    cx: &'a BuildContext<'a>,
    model: &'a Model,
    /// Holds the function at hand.
    c: &'a Composer,
    store: Store,
    clock: Clock,
    /// The first time that the engine had no room for one of the player's own names.
    failure: Option<Error>,
    unnamed: usize,

    drafts: Vec<Draft>,
    steps: Vec<Step>,
    /// The gate of the steps at hand.
    gate: Option<u32>,
    /// Posing that waits, so that the cheap work around it stays in one function.
    waiting: Vec<Job<'a>>,
    waiting_traits: Traits,
    /// The slots that steps read, and not only functions.
    exported: Vec<u32>,
    /// The expression that may make the function at hand slow.
    suspect: Option<Place>,
    /// Counts towards the limits.
    instructions: usize,
    entries: usize,
    is_full: bool,
    /// How many expressions have been given random numbers.
    streams: u32,

    /// What the queries about the skeleton give, for each shape.
    skeletal: HashMap<u32, Vec<f32>>,
    figure: Outlet,
    pose: Vec<[Outlet; 9]>,
    /// For each joint, whether it turns relative to the entity.
    detached: Vec<Outlet>,
    /// The slots of the pose that clips have changed, in order, each with its place among the nine.
    posed: Vec<(u32, usize)>,
    machines: Vec<Machine>,
    timelines: Vec<Timeline>,
    actions: Vec<Action>,
}

/// Fails only if the type has more names than an engine may.
pub(super) fn lower(
    id: &str,
    model: Model,
    cx: &BuildContext,
) -> Result<(Program, Store, Vec<Pass<2>>), Error> {
    let composer = Composer::default();
    let mut lowering = Lowering::new(&model, cx, &composer)?;
    lowering.ask_skeleton();
    let anchors = lowering.anchors();
    let scale = lowering.scripts();

    // Drawing needs nothing from the pose, while `this` needs the geometry that is drawn.
    let animate: Traits = model.animate.iter().map(|entry| entry.traits()).sum();
    let can_draw_first = !animate.assigns && !lowering.drawing_traits().assigns;
    let draw = |lowering: &mut Lowering| {
        let drawings = lowering.drawings();
        (lowering.skeletons(&drawings), drawings)
    };
    let drawn = can_draw_first.then(|| draw(&mut lowering));
    if !can_draw_first {
        lowering.foresee_figure();
    }
    lowering.clear_pose();
    lowering.entries(&model.animate, &Scope::default());
    lowering.flush();
    let (skeletons, drawings) = drawn.unwrap_or_else(|| draw(&mut lowering));
    lowering.all_matrices(&skeletons, anchors.as_ref());
    lowering.cut();

    let mut program = lowering.assemble(id, scale, drawings, anchors)?;
    program.0.figures = skeleton::figures(model, &skeletons);
    Ok(program)
}

impl<'a> Lowering<'a> {
    fn new(model: &'a Model, cx: &'a BuildContext<'a>, c: &'a Composer) -> Result<Self, Error> {
        let [high, low, tick] =
            ["<random: high>", "<random: low>", "<random: tick>"].map(|it| cx.slot(it));
        let clock = Clock {
            delta_time: cx.slot("query.delta_time")?,
            life_time: cx.slot("query.life_time")?,
            random: [high?, low?, tick?],
        };
        let mut store = Store::default();
        let zeroed = clock.random.into_iter().chain([clock.life_time]);
        let known =
            |&(name, value)| Some((cx.engine.registry.names().tree.find(None, name)?, value));
        for (slot, value) in zeroed
            .map(|slot| (slot, 0.0))
            .chain(DEFAULTS.iter().filter_map(known))
        {
            let is_numbers = clock.random.contains(&slot);
            store.add_saved(Column {
                is_numbers,
                ..Column::numbers(slot, value)
            });
        }
        Ok(Self {
            cx,
            model,
            c,
            store,
            clock,
            failure: None,
            unnamed: 0,
            drafts: Vec::new(),
            steps: Vec::new(),
            gate: None,
            waiting: Vec::new(),
            waiting_traits: Traits::default(),
            exported: Vec::new(),
            suspect: None,
            instructions: 0,
            entries: 0,
            is_full: false,
            streams: 0,
            skeletal: HashMap::default(),
            figure: Outlet::number(model.default_shape() as f32),
            pose: Vec::new(),
            detached: Vec::new(),
            posed: Vec::new(),
            machines: Vec::new(),
            timelines: Vec::new(),
            actions: Vec::new(),
        })
    }

    /// Lowers all that comes before `animate`, and gives the entity's scale.
    fn scripts(&mut self) -> [Outlet; 3] {
        let (c, model, scope) = (self.c, self.model, Scope::default());
        self.initialize();

        // What each sum loses is carried into the next, or an old entity's age would drift.
        let (age, lost) = (self.clock.life_time, self.state("life_time", "lost"));
        let owed = c.get(self.clock.delta_time) + c.get(lost);
        let (before, after) = (c.get(age), c.get(age) + owed);
        c.set(lost, owed - (after - before));
        c.set(age, after);

        self.in_order(Traits::of(&model.pre_animation), |this| {
            (model.pre_animation.iter()).for_each(|script| this.perform(script, &scope));
        });
        if model.takes_attachables {
            self.step(Step::Dress);
        }
        self.in_order(Traits::of(model.scales.iter().flatten()), |this| {
            let [all, axes @ ..] = model.scales.each_ref().map(|scale| match scale {
                Some(scale) => this.evaluate(scale, &scope).number(),
                None => c.constant(1.0),
            });
            let uniform = this.result(all.any(), Cell::from(1.0));
            axes.map(|axis| match axis.known() {
                Some(1.0) => uniform,
                _ => this.result((all * axis).any(), Cell::from(1.0)),
            })
        })
    }

    /// The script waits for the first step, so that it sees the queries. A variable that the host
    /// has set by then stays as it is, just as if the script had run before.
    fn initialize(&mut self) {
        let (c, Some(script)) = (self.c, &self.model.initialize) else {
            return;
        };
        let is_new = self.saved_as(INITIALIZE, Cell::from(1.0));
        let mut assigned: Vec<u32> = script.expression.assigns().collect();
        assigned.sort_unstable();
        assigned.dedup();
        assigned.retain(|&slot| self.cx.engine.registry.names().tree.members(slot).len() == 0);
        self.gated(Outlet::Column(is_new), script.traits, |this| {
            c.when(c.get(is_new).gt(0.0), || {
                let before: Vec<_> = assigned.iter().map(|&slot| c.get_any(slot)).collect();
                this.perform(script, &Scope::default());
                for (&slot, before) in assigned.iter().zip(before) {
                    let column = this
                        .store
                        .table
                        .index(slot)
                        .map(|at| this.store.table.columns()[at]);
                    let initial = column.map_or(Cell::UNSET, |column| column.initial);
                    c.when(!before.is(initial), || c.set_any(slot, before));
                }
                c.set(is_new, 0.0);
            });
        });
    }
}
