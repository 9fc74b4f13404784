//! What comes before `animate`: an attachable's bindings, `initialize`, `pre_animation` and the scale.

use foldhash::HashSet;

use super::builder::Builder;
use super::columns::Stored;
use super::schedule::Work;
use super::scope::Scope;
use crate::pack::assets::geometry::Bone;
use crate::pack::assets::{Entity, Loaded};
use crate::play::entities::model::{Formula, Summary};
use crate::play::entities::program::{Rigs, Step};
use crate::play::entities::store::Operand;
use crate::value::cell::Cell;

/// The name of the slot that says whether `initialize` has yet to run.
pub(in crate::play::entities) const INITIALIZE: &str = "<initialize>";

pub(super) struct Scripts {
    /// Each joint of an attachable that has a `binding`, with the first of those.
    bindings: Vec<(u32, Formula)>,
    initialize: Option<Formula>,
    pre_animation: Option<Formula>,
    /// The scale of all axes, and then that of each.
    scales: [Option<Formula>; 4],
    takes_attachables: bool,
}

impl Scripts {
    pub fn link(b: &Builder, entity: &Loaded<Entity>, rigs: &Rigs) -> Self {
        let (resolver, scripts, mut seen) = (b.resolver, &entity.scripts, HashSet::default());
        let bones = rigs.list.iter().flat_map(|rig| &rig.geometry.asset.bones);
        let binding = |bone: &Bone| {
            let (formula, joint) = (
                resolver.optional(&bone.binding)?,
                b.layout.joints.find(&bone.name.lower)?,
            );
            (entity.is_attachable && seen.insert(joint)).then_some((joint, formula))
        };
        let [x, y, z] = &scripts.axis_scales;
        Self {
            bindings: bones.filter_map(binding).collect(),
            initialize: scripts
                .initialize
                .as_ref()
                .and_then(|it| resolver.molang(it)),
            pre_animation: scripts
                .pre_animation
                .as_ref()
                .and_then(|it| resolver.molang(it)),
            scales: [&scripts.scale, x, y, z].map(|scale| resolver.optional(scale)),
            takes_attachables: entity.enable_attachables,
        }
    }

    /// The name of the holder's bone for each joint that has a `binding`.
    pub fn bindings(&self, b: &mut Builder) -> Vec<(u32, Operand)> {
        let summary = Summary::of(self.bindings.iter().map(|(_, formula)| formula));
        b.isolated(summary, |b| {
            let affordable = Vec::from_iter(self.bindings.iter().filter(|(_, it)| fits(b, it)));
            let bind = |(joint, formula): &(u32, Formula)| {
                let name = b.evaluate(formula, &Scope::default());
                let stored = b.result(name, Cell::UNSET);
                (*joint, b.columns.operand(stored))
            };
            affordable.into_iter().map(bind).collect()
        })
    }

    /// Gives the entity's scale.
    pub fn lower(&self, b: &mut Builder) -> [Operand; 3] {
        let (c, scope) = (b.c, Scope::default());
        self.initialize(b);
        b.common.life_time.tick(c, c.get(b.common.delta_time));
        if let Some(script) = self.pre_animation.as_ref().filter(|it| fits(b, it)) {
            b.isolated(script.summary(), |b| b.evaluate(script, &scope));
        }
        if self.takes_attachables {
            b.schedule.step(Step::RepeatSetup, Work::of(4));
        }
        b.isolated(Summary::of(self.scales.iter().flatten()), |b| {
            let [all, axes @ ..] = self.scales.each_ref().map(|scale| match scale {
                Some(scale) if fits(b, scale) => b.evaluate(scale, &scope).number(),
                _ => c.constant(1.0),
            });
            let uniform = b.result(all.any(), Cell::from(1.0));
            axes.map(|axis| {
                let scale = match axis.known() {
                    Some(1.0) => uniform,
                    _ => b.result((all * axis).any(), Cell::from(1.0)),
                };
                b.columns.operand(scale)
            })
        })
    }

    /// The script waits for the first step, so that it sees the queries. A variable that the host
    /// has set by then stays as it is, just as if the script had run before.
    fn initialize(&self, b: &mut Builder) {
        let (c, Some(script @ Formula::Molang(resolved, place))) = (b.c, &self.initialize) else {
            return;
        };
        let is_new = b.columns.own(INITIALIZE, Cell::from(1.0), true);
        let mut assigned: Vec<u32> = resolved.expression.assigns().collect();
        assigned.sort_unstable();
        assigned.dedup();
        assigned.retain(|&slot| b.cx.engine.registry.names().tree.members(slot).len() == 0);
        b.gated(
            Stored::Slot(is_new),
            Summary::sized(usize::MAX),
            place,
            |b| {
                if !fits(b, script) {
                    return;
                }
                c.when(c.get(is_new).gt(0.0), || {
                    let before: Vec<_> = assigned.iter().map(|&slot| c.get_any(slot)).collect();
                    b.evaluate(script, &Scope::default());
                    for (&slot, before) in assigned.iter().zip(before) {
                        let table = &b.columns.store.table;
                        let initial = table
                            .index(slot)
                            .map_or(Cell::UNSET, |it| table.columns()[it].initial);
                        c.when(!before.is(initial), || c.set_any(slot, before));
                    }
                    c.set(is_new, 0.0);
                });
                b.schedule.cut();
                if let Some(draft) = b.schedule.drafts.last_mut() {
                    draft.defaults = resolved.expression.assigned_constants();
                }
            },
        );
    }
}

fn fits(b: &mut Builder, formula: &Formula) -> bool {
    match formula {
        Formula::Constant(_) => true,
        Formula::Molang(_, place) => b.has_room(formula.summary(), place),
    }
}
