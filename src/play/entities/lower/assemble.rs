//! Giving each function its columns, once all are known, and generating its code.

use foldhash::HashSet;

use super::builder::Builder;
use super::schedule::Draft;
use crate::base::error::Error;
use crate::ir::{self, Function};
use crate::pack::Place;
use crate::play::build::{BuildContext, SlotUse};
use crate::play::entities::program::{Code, Stage, Unit};
use crate::play::entities::store::{ColumnId, Store};
use crate::play::runtime::Pass;
use crate::state::Tree;

/// The code has neither routines nor machines yet. `place` stands for all of it.
///
/// Fails only if the type has more names than an engine may.
pub(super) fn assemble(mut b: Builder, place: &Place, runs_often: bool) -> Result<Unit, Error> {
    b.schedule.cut();
    b.columns.finish()?;
    let drafts = std::mem::take(&mut b.schedule.drafts);
    drafts
        .iter()
        .try_for_each(|draft| complete_copies(&draft.function, b.cx))?;
    let names = b.cx.engine.registry.names();
    let mut uses = Vec::from_iter(
        drafts
            .iter()
            .map(|it| SlotUse::of(&it.function, &names.tree)),
    );
    add_columns(&mut b, &drafts, &uses, &names.tree);
    for slots in &mut uses {
        slots.add_ancestors(&names.tree, |slot| b.layout.bound.contains(&slot));
    }
    drop(names);

    let Store { table, scratch, .. } = &*b.columns.store;
    let stage = |(draft, slots): (Draft, &SlotUse)| {
        let written = slots.surely_assigned.difference(&slots.inputs);
        let outputs =
            written.filter_map(|&slot| Some(ColumnId::Scratch(scratch.index(slot)? as u32)));
        let work = draft.function.worst_case as usize;
        // A struct has a column only for code that takes it whole.
        let is_bound =
            |&(slot, _): &(u32, bool)| b.layout.bound.contains(&slot) || is_leaf(slot, b.cx);
        let boxable = |(slot, _): (u32, bool)| {
            let index = table
                .index(slot)
                .filter(|&it| !table.columns()[it].is_numbers)?;
            Some(index as u32)
        };
        Stage {
            boxable: slots.all().filter(is_bound).filter_map(boxable).collect(),
            assigned: slots
                .all()
                .filter(|it| it.1 && is_bound(it))
                .filter_map(boxable)
                .collect(),
            pass: Pass::new(
                b.cx.compiled(draft.function, runs_often),
                slots.all().filter(is_bound),
                [table, scratch],
            ),
            work,
            columns: slots.all().count(),
            is_metered: draft.irregular.is_some(),
            place: draft.irregular.unwrap_or_else(|| place.clone()),
            outputs: outputs.collect(),
        }
    };
    let mut stages: Vec<Stage> = drafts.into_iter().zip(&uses).map(stage).collect();
    Pass::prepare(stages.iter_mut().map(|stage| &mut stage.pass))?;
    for stage in &mut stages {
        b.columns.store.assigned.extend(&stage.assigned);
        stage.is_metered |= !stage.pass.can_vectorise();
    }
    let code = Code {
        steps: b.schedule.block.steps,
        routines: Vec::new(),
        machines: Vec::new(),
        work: b.schedule.block.work.most,
        draws: b.draws,
        has_scripts: !b.actions.is_empty() || stages.iter().any(|it| it.is_metered),
        samples: None,
        fades_apart: false,
        actions: b.actions,
    };
    Ok(Unit {
        code,
        stages,
        _permit: b.cx.permit.clone().filter(|_| runs_often),
    })
}

fn is_leaf(slot: u32, cx: &BuildContext) -> bool {
    cx.engine.registry.names().tree.members(slot).len() == 0
}

/// The queries about bones are the only values that are known to be structs, with known members.
fn is_known_struct(slot: u32, tree: &Tree) -> bool {
    tree.name(tree.root(slot)).starts_with("query.bone_") && tree.members(slot).len() > 0
}

/// Gives a variable that such a struct is copied to all its members, so that each has a column.
fn complete_copies(function: &Function, cx: &BuildContext) -> Result<(), Error> {
    let registry = &cx.engine.registry;
    let copies = function.copies().into_iter();
    let mut pairs = Vec::from_iter(copies.filter_map(|copy| Some((copy.from, copy.to.slot()?))));
    pairs.retain(|&(from, _)| is_known_struct(from, &registry.names().tree));
    while let Some((from, to)) = pairs.pop() {
        let members = Vec::from_iter(
            registry
                .names()
                .tree
                .members(from)
                .map(|(name, it)| (name.clone(), it)),
        );
        for (name, member) in members {
            pairs.push((member, registry.add_name(Some(to), &name)?));
        }
    }
    Ok(())
}

/// The names with members that a function reads or assigns whole, and that may then be anything.
fn taken_whole(function: &Function, tree: &Tree) -> HashSet<u32> {
    let copies = function
        .copies()
        .into_iter()
        .filter(|copy| is_known_struct(copy.from, tree));
    let of_known: HashSet<usize> = copies.map(|copy| copy.store()).collect();
    let slot = |(index, inst): (usize, &ir::Inst)| match *inst {
        ir::Inst::Store(place, _) if !of_known.contains(&index) => place.slot(),
        ir::Inst::Load(place) | ir::Inst::ReadNumber(place) => place.slot(),
        _ => None,
    };
    let slots = function.insts.iter().enumerate().filter_map(slot);
    slots
        .filter(|&slot| tree.members(slot).len() > 0 && !is_known_struct(slot, tree))
        .collect()
}

/// Gives a column to each slot that needs one, and notes what is done with the pack's names.
fn add_columns(b: &mut Builder, drafts: &[Draft], uses: &[SlotUse], tree: &Tree) {
    let (store, mut seen) = (&mut *b.columns.store, HashSet::default());
    for (draft, slots) in drafts.iter().zip(uses) {
        // The slots that stand in for the host's closures need no value.
        b.layout.assigned.extend(&draft.function.stand_ins);
        b.layout.defaulted.extend(&draft.defaults);
        let wholes = taken_whole(&draft.function, tree);
        for (slot, is_assigned) in slots.all() {
            if tree.name(slot).starts_with('<') {
                // What stays within one function needs no column.
                if !seen.insert(slot) {
                    store.column_of(slot);
                }
            } else if tree.members(slot).len() > 0 {
                if tree
                    .ancestors(slot)
                    .chain([slot])
                    .any(|it| wholes.contains(&it))
                {
                    store.add_variable(slot);
                    b.layout.bound.insert(slot);
                }
            } else if slot != b.common.delta_time {
                let index = store.add_variable(slot) as usize;
                b.layout.bound.insert(slot);
                // A query about the geometry is not saved, and is no input.
                if store.is_saved(index) && draft.defaults.binary_search(&slot).is_err() {
                    b.layout.used.insert(slot);
                    b.layout.assigned.extend(is_assigned.then_some(slot));
                }
            }
        }
    }
}
