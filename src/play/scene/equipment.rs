//! What an entity holds and wears: which attachable draws each item, and how it follows its holder.

use foldhash::HashMap;

use super::actor::{Actor, Attached, Equipped, Fit, Sight};
use super::condition::{Condition, Subject};
use super::population::{Population, report};
use super::slot::ItemSlot;
use super::wardrobe::{Attachables, Sources, Wardrobe};
use crate::base::error::Error;
use crate::pack::Problem;
use crate::play::runtime::Budget;
use crate::play::skeleton::affine::apply;
use crate::play::vector::Vec3;
use crate::play::{Herd, Limits, Look};

/// For each item that one type's entities have had, the attachables that may draw it on them.
pub(super) struct Candidates {
    lists: Vec<Vec<Candidate>>,
    by_item: HashMap<Box<str>, usize>,
    /// The wardrobe's kinds whose names the type answers, and those which have too many.
    is_admitted: HashMap<usize, bool>,
    /// What one item's conditions may do in a step.
    budget: Budget,
}

impl Candidates {
    pub fn new(limits: &Limits) -> Self {
        Self {
            lists: Vec::new(),
            by_item: HashMap::default(),
            is_admitted: HashMap::default(),
            budget: Budget::new("entity_work", limits.entity_work),
        }
    }
}

struct Candidate {
    /// Among the wardrobe's.
    kind: usize,
    condition: Condition,
}

impl Population {
    /// Puts an item in a slot, or empties the slot if `item` is empty. The item is named in full.
    pub fn equip(
        &mut self,
        row: usize,
        slot: ItemSlot,
        item: &str,
        wardrobe: &mut Wardrobe,
        sources: Sources,
        problems: &mut Vec<Problem>,
    ) -> Result<(), Error> {
        if self.actors[row].equipped(slot).map_or("", |it| &it.item) == item {
            return Ok(());
        }
        let description = self.herd.description();
        let candidates =
            match description.enable_attachables && (slot.is_hand() || !description.hide_armor) {
                true => self.find_candidates(item, wardrobe, sources, problems)?,
                false => None,
            };
        let actor = &mut self.actors[row];
        let index = actor.equipment.partition_point(|it| it.slot < slot);
        if actor.equipped(slot).is_some()
            && let Some(old) = actor.equipment.remove(index).attached
        {
            wardrobe.detach(old);
        }
        actor.is_stale = true;
        if !item.is_empty() {
            actor.equipment.insert(
                index,
                Equipped {
                    slot,
                    item: item.into(),
                    candidates,
                    attached: None,
                },
            );
            self.refresh(row, problems);
            self.choose(row, index, wardrobe, problems);
        }
        Ok(())
    }

    /// Compiles all that may draw an item on this type, and has what that reads of a holder answered.
    fn find_candidates(
        &mut self,
        item: &str,
        wardrobe: &mut Wardrobe,
        Sources { library, particles }: Sources,
        problems: &mut Vec<Problem>,
    ) -> Result<Option<usize>, Error> {
        if let Some(&known) = self.candidates.by_item.get(item) {
            return Ok(Some(known));
        }
        let mut list = Vec::new();
        for claim in wardrobe.claims(item, library).to_vec() {
            let kind =
                wardrobe.kind(&claim.attachable, Sources { library, particles }, problems)?;
            if !self.admit(kind, &wardrobe.kinds[kind].herd, library.limits(), problems) {
                continue;
            }
            let condition = Condition::new(
                &claim.condition,
                library,
                |name| self.want(&Herd::as_holder_has_it(name)),
                problems,
            );
            list.extend(condition.map(|condition| Candidate { kind, condition }));
        }
        if list.is_empty() {
            return Ok(None);
        }
        let Candidates { lists, by_item, .. } = &mut self.candidates;
        by_item.insert(item.into(), lists.len());
        lists.push(list);
        self.has_attachables = true;
        Ok(Some(lists.len() - 1))
    }

    /// Has what an attachable reads of a holder answered, or reports that there is no room for it.
    fn admit(
        &mut self,
        kind: usize,
        items: &Herd,
        limits: &Limits,
        problems: &mut Vec<Problem>,
    ) -> bool {
        if let Some(&known) = self.candidates.is_admitted.get(&kind) {
            return known;
        }
        let names = items.names_of_holder(&self.herd);
        let outcome = limits
            .check_guest_names(names.len())
            .and_then(|()| names.iter().try_for_each(|name| self.want(name).map(drop)));
        let is_admitted = outcome.is_ok();
        report(outcome, items, problems);
        self.candidates.is_admitted.insert(kind, is_admitted);
        is_admitted
    }

    /// Gives the item with this index among an entity's the first attachable whose condition is true.
    #[inline]
    fn choose(
        &mut self,
        row: usize,
        index: usize,
        wardrobe: &mut Wardrobe,
        problems: &mut Vec<Problem>,
    ) {
        let actor = &self.actors[row];
        let Equipped {
            slot,
            candidates: Some(list),
            attached: old,
            ..
        } = actor.equipment[index]
        else {
            return;
        };
        let subject = Subject {
            herd: &self.herd,
            row,
            seed: actor.seed,
            slot: Some(slot),
        };
        let (mut candidates, mut budget) = (
            self.candidates.lists[list].iter_mut(),
            self.candidates.budget,
        );
        let kind = candidates.find_map(|it| {
            it.condition
                .holds(&mut budget, subject, problems)
                .then_some(it.kind)
        });
        if kind != old.map(|it| it.kind) {
            let new =
                kind.map(|kind| wardrobe.attach(kind, self.herd.entities()[row], slot, actor.seed));
            if let Some(new) = new {
                let introduced = wardrobe.introduce(new, old);
                report(introduced, &wardrobe.kinds[new.kind].herd, problems);
            }
            old.into_iter().for_each(|old| wardrobe.detach(old));
            self.actors[row].equipment[index].attached = new;
            self.actors[row].is_stale = true;
            self.refresh(row, problems);
        }
    }

    /// What comes before the holders' step: each item chooses its attachable, whose `parent_setup` runs.
    pub fn set_up_items(&mut self, wardrobe: &mut Wardrobe, problems: &mut Vec<Problem>) {
        for row in 0..self.actors.len() {
            for index in 0..self.actors[row].equipment.len() {
                self.choose(row, index, wardrobe, problems);
                if let Some(Attached { kind, entity }) = self.actors[row].equipment[index].attached
                {
                    let items = &mut wardrobe.kinds[kind].herd;
                    let outcome = items
                        .row(entity)
                        .and_then(|own| items.set_up(own, &mut self.herd, row));
                    report(outcome, items, problems);
                }
            }
        }
    }

    /// What comes after it: each attachable takes its holder's values and bones.
    pub fn hang_items(&mut self, wardrobe: &mut Wardrobe, problems: &mut Vec<Problem>) {
        for (row, actor) in self.actors.iter().enumerate() {
            for Attached { kind, entity } in actor.equipment.iter().filter_map(|it| it.attached) {
                let Attachables { herd, items, .. } = &mut wardrobe.kinds[kind];
                let outcome = herd.row(entity).and_then(|own| {
                    items[own].has_stepped = true;
                    herd.hide(own, actor.sight == Sight::Hidden);
                    if actor.sight != Sight::Hidden {
                        herd.hang(own, &mut self.herd, row)?;
                    }
                    herd.take_values(own, &mut self.herd, row, Some(items[own].given.inputs()))
                });
                report(outcome, herd, problems);
            }
        }
    }
}

/// How an attachable with a scale of its own lies on its holder. One in a hand grows about that hand.
pub(super) fn fit(holder: &Actor, look: Look, slot: ItemSlot, own_scale: [f32; 3]) -> Fit {
    let times = |a: Vec3, b: Vec3| a.zip(b, |a, b| a * b);
    let own = Vec3(own_scale)
        * if slot.is_hand() {
            holder.held_items.scale
        } else {
            1.0
        };
    let hand = || {
        let geometries = look.draws().map(|it| (it.geometry(), it.matrices()));
        look.geometry()
            .map(|it| (it, look.matrices()))
            .into_iter()
            .chain(geometries)
            .find_map(|(geometry, matrices)| {
                let bone = geometry.bone(slot.bone()?)?;
                Some(Vec3(apply(
                    matrices.get(bone)?,
                    geometry.bones()[bone].pivot(),
                )))
            })
    };
    let centre = if own.0 == [1.0; 3] { None } else { hand() }.unwrap_or_default();
    let of_holder = Vec3(look.scale());
    Fit {
        scale: times(of_holder, own),
        shift: times(of_holder, centre - times(centre, own)),
    }
}
