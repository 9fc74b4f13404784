//! Cross-fading from the state that a controller has left.
//!
//! The old state must be applied first, whichever it is. So the states' functions run twice while
//! any entity fades: once for the states that were left, and once for those that were entered.

use super::Lowering;
use super::controller::{Instance, VISITS, numbered};
use super::curves::piecewise;
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::play::entities::model::clip::Property;
use crate::play::entities::program::{Fade, Outlet, Step};

#[derive(Clone, Copy)]
pub(super) struct Fading {
    /// The number of the state that is fading out, or 0.
    pub left: u32,
    /// The seconds since it was left.
    since: u32,
    /// Its weight in this frame, which is 0 for an entity that does not fade or does not play.
    share: u32,
}

impl<'a> Lowering<'a> {
    pub(super) fn fading(&mut self, path: &str) -> Fading {
        Fading {
            left: self.state(path, "left"),
            since: self.state(path, "since"),
            share: self.scratch(),
        }
    }

    /// Comes just before the switch to `next`.
    pub(super) fn update_fading(
        &mut self,
        instance: &Instance<'a>,
        slots: Fading,
        next: Number<'a>,
    ) {
        let c = self.c;
        c.set(slots.share, 0.0);
        c.when(self.get(instance.scope.weight).gt(0.0), || {
            // A state cannot fade into itself, since its clips have one time each.
            let (state, switches) = (c.get(instance.state), next.gt(0.0));
            let left = switches.select(next.eq(state).select(0.0, state), c.get(slots.left));
            let since = switches.select(0.0, c.get(slots.since)) + c.get(self.clock.delta_time);
            let (mut share, mut lasts) = (c.constant(0.0), c.constant_truth(false));
            for (number, state) in numbered(&instance.controller.states) {
                if let Some(&(end, _)) = state.fade.last() {
                    let fades = left.eq(number) & since.lt(end);
                    share = fades.select(piecewise(c, &state.fade, since), share);
                    lasts = lasts | fades;
                }
            }
            c.set(slots.left, lasts.select(left, 0.0));
            c.set(slots.since, lasts.select(since, 0.0));
            c.set(slots.share, share.clamp(0.0, 1.0));
        });
    }

    pub(super) fn fade(&mut self, instance: &Instance<'a>, slots: Fading) {
        let (c, is_old, first_posed) = (self.c, self.scratch(), self.posed.len());
        self.exported.extend([is_old, slots.share]);
        let states = self.steps_of(|this| {
            let (is_old, share) = (c.get(is_old).gt(0.0), c.get(slots.share));
            let old_share = this.is_apart(instance, slots).select(1.0, share);
            let new_share = this.is_apart(instance, slots).select(1.0, 1.0 - share);
            let weight = this.get(instance.scope.weight) * is_old.select(old_share, new_share);
            let mut instance = instance.clone();
            if let Some(visits) = instance.scope.visits {
                let visit = c.get(visits);
                let earlier = visit.gt(1.0).select(visit - 1.0, VISITS);
                instance.scope.visit = this.carry(is_old.select(earlier, visit));
            }
            let current = is_old.select(c.get(slots.left), c.get(instance.state));
            this.play_states(&instance, current, weight);
        });
        let may_be_apart = (instance.controller.states.iter()).any(|it| it.takes_shortest_path);
        let apart = may_be_apart.then(|| self.pose_apart(instance, slots, first_posed));
        self.step(Step::Fade(Box::new(Fade {
            gate: slots.share,
            is_old,
            states,
            apart,
        })));
    }

    fn is_apart(&self, instance: &Instance<'a>, slots: Fading) -> Truth<'a> {
        let states = instance.controller.states.iter();
        let table = states.map(|state| f32::from(state.takes_shortest_path));
        let table: Vec<f32> = [0.0].into_iter().chain(table).collect();
        let is_short = self.c.lookup(&table, self.c.get(slots.left)).gt(0.0);
        is_short & self.c.get(slots.share).gt(0.0)
    }

    /// The stages that keep the pose so far, swap it with the old state's, and mix the two states'.
    fn pose_apart(&mut self, instance: &Instance<'a>, slots: Fading, first: usize) -> [usize; 3] {
        let c = self.c;
        let mut posed = self.posed[first..].to_vec();
        posed.sort_unstable();
        posed.dedup();
        let spares: Vec<(u32, u32, usize)> = (posed.into_iter())
            .map(|(slot, channel)| (slot, self.scratch(), channel))
            .collect();
        let keep = self.aside(|_| (spares.iter()).for_each(|it| c.set(it.1, c.get(it.0))));
        let swap = self.aside(|this| {
            let is_apart = this.is_apart(instance, slots);
            for &(slot, spare, _) in &spares {
                let (old, base) = (c.get(slot), c.get(spare));
                c.set(slot, is_apart.select(base, old));
                c.set(spare, old);
            }
        });
        let mix = self.aside(|this| {
            let is_apart = this.is_apart(instance, slots);
            let progress = 1.0 - this.get(Outlet::Column(slots.share));
            for &(slot, spare, channel) in &spares {
                let (old, new) = (c.get(spare), c.get(slot));
                let mut way = new - old;
                if Property::ALL[channel / 3] == Property::Rotation {
                    way = way - (way / 360.0 + 0.5).map(Op::Floor) * 360.0;
                }
                c.set(slot, is_apart.select(old + way * progress, new));
            }
        });
        [keep, swap, mix]
    }
}
