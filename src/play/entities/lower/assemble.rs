//! Giving each function its columns, once all are known, and generating its code.

use foldhash::HashSet;

use super::builder::Builder;
use super::schedule::Draft;
use crate::base::error::Error;
use crate::pack::Place;
use crate::play::build::SlotUse;
use crate::play::entities::program::{Code, Metered, Stage, Unit};
use crate::play::entities::store::{ColumnId, Store};
use crate::play::runtime::Pass;

/// The code has neither routines nor machines yet. `place` stands for all of it.
///
/// Fails only if the type has more names than an engine may.
pub(super) fn assemble(mut b: Builder, place: &Place, runs_often: bool) -> Result<Unit, Error> {
    b.schedule.cut();
    b.columns.finish()?;
    let drafts = std::mem::take(&mut b.schedule.drafts);
    let names = b.cx.engine.registry.names();
    let uses = Vec::from_iter(
        drafts
            .iter()
            .map(|it| SlotUse::of(&it.function, &names.tree)),
    );
    drop(names);
    add_columns(&mut b, &drafts, &uses);

    let Store { table, scratch, .. } = &*b.columns.store;
    let (mut stages, mut irregulars) = (Vec::new(), Vec::new());
    for (draft, slots) in drafts.into_iter().zip(&uses) {
        let (work, compiled) = (
            draft.function.worst_case as usize,
            b.cx.compiled(draft.function, runs_often),
        );
        stages.push(Stage {
            work,
            pass: Pass::new(compiled, slots.all(), [table, scratch], 0),
            metered: None,
        });
        irregulars.push(draft.irregular);
    }
    Pass::prepare(stages.iter_mut().map(|stage| &mut stage.pass))?;
    for ((stage, irregular), slots) in stages.iter_mut().zip(irregulars).zip(&uses) {
        let written = slots.surely_assigned.difference(&slots.inputs);
        let outputs =
            written.filter_map(|&slot| Some(ColumnId::Scratch(scratch.index(slot)? as u32)));
        let place = irregular.or_else(|| (!stage.pass.can_vectorise()).then(|| place.clone()));
        stage.metered = place.map(|place| {
            Box::new(Metered {
                place,
                outputs: outputs.collect(),
            })
        });
    }
    let code = Code {
        steps: b.schedule.block.steps,
        routines: Vec::new(),
        machines: Vec::new(),
        work: b.schedule.block.work.most,
        draws: b.draws,
        has_scripts: !b.actions.is_empty() || stages.iter().any(|it| it.metered.is_some()),
        samples: None,
        fades_apart: false,
        actions: b.actions,
    };
    Ok(Unit { code, stages })
}

/// Gives a column to each slot that needs one, and notes what is done with the pack's names.
fn add_columns(b: &mut Builder, drafts: &[Draft], uses: &[SlotUse]) {
    let (names, store) = (b.cx.engine.registry.names(), &mut *b.columns.store);
    let mut seen = HashSet::default();
    for (draft, slots) in drafts.iter().zip(uses) {
        // The slots that stand in for the host's closures need no value.
        b.layout.assigned.extend(&draft.function.stand_ins);
        for (slot, is_assigned) in slots.all() {
            if names.tree.name(slot).starts_with('<') {
                // What stays within one function needs no column.
                if !seen.insert(slot) {
                    store.column_of(slot);
                }
            } else if slot != b.common.delta_time && names.tree.members(slot).len() == 0 {
                let index = store.add_variable(slot) as usize;
                // A query about the geometry is not saved, and is no input.
                if store.is_saved(index) && draft.defaults.binary_search(&slot).is_err() {
                    b.layout.used.insert(slot);
                    b.layout.assigned.extend(is_assigned.then_some(slot));
                }
            }
        }
    }
}
