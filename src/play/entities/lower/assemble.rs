//! Giving each function its columns, once all are known.

use foldhash::{HashMap, HashSet};

use super::Lowering;
use super::staging::Draft;
use crate::base::error::Error;
use crate::play::build::SlotUse;
use crate::play::entities::holding::Setup;
use crate::play::entities::program::{Attachment, Drawing, Outlet, Program, Stage};
use crate::play::entities::store::Store;
use crate::play::runtime::{Column, Pass};
use crate::value::Value;

impl Lowering<'_> {
    /// The program, but for its figures.
    pub(super) fn assemble(
        mut self,
        id: &str,
        scale: [Outlet; 3],
        drawings: Vec<Drawing>,
        mut attachment: Option<Attachment>,
    ) -> Result<(Program, Store, Vec<Pass<2>>), Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (model, engine) = (self.model, &self.cx.engine);
        let drafts = std::mem::take(&mut self.drafts);
        let usages: Vec<_> = (drafts.iter())
            .map(|draft| SlotUse::of(&draft.function, &engine.registry.names().tree))
            .collect();
        let mut inputs = self.house(&usages);
        // The slots that stand in for the host's closures need no value.
        let bound: HashSet<&u32> = drafts
            .iter()
            .flat_map(|it| &it.function.stand_ins)
            .collect();
        inputs.retain(|slot| !bound.contains(slot));
        let skeletons = drafts.iter().filter_map(|draft| draft.matrices).collect();
        let stages = drafts.into_iter().zip(&usages);
        let (stages, mut passes): (_, Vec<_>) =
            stages.map(|(draft, used)| self.stage(draft, used)).unzip();
        Pass::prepare(&mut passes)?;
        if let (Some(attachment), Some(script)) = (&mut attachment, &model.parent_setup) {
            attachment.setup = Setup::new(script, self.cx);
        }
        let text = |(name, text): &(String, String)| {
            Ok((engine.cell(Value::resource(name))?, text.clone()))
        };
        let program = Program {
            id: id.to_owned(),
            engine: engine.clone(),
            stages,
            steps: self.steps,
            clock: self.clock,
            machines: self.machines,
            timelines: self.timelines,
            actions: self.actions,
            figures: Vec::new(),
            skeletons,
            draws: self.streams > 0,
            figure: self.figure,
            pose: self.pose,
            scale,
            drawings,
            texts: (model.resources.iter().map(text)).collect::<Result<_, Error>>()?,
            inputs,
            public: model.public.clone(),
            attachment,
        };
        Ok((program, self.store, passes))
    }

    /// Gives a column to each slot that needs one, and lists those that only the host sets.
    fn house(&mut self, usages: &[SlotUse]) -> Vec<u32> {
        let names = self.cx.engine.registry.names();
        let written: HashSet<u32> = usages.iter().flat_map(|it| &it.assigned).copied().collect();
        let mut users: HashMap<u32, usize> = self.exported.iter().map(|&slot| (slot, 1)).collect();
        let mut inputs = Vec::new();
        let all = usages.iter().flat_map(SlotUse::all);
        for (slot, _) in all.filter(|&(slot, _)| names.tree.members(slot).len() == 0) {
            let count = users.entry(slot).or_insert(0);
            *count += 1;
            if names.tree.name(slot).starts_with('<') {
                // What stays within one function needs no column.
                if *count > 1 && self.store.table.index(slot).is_none() {
                    self.store.scratch.add(Column::numbers(slot, 0.0));
                }
            } else if slot != self.clock.delta_time && *count == 1 {
                self.store.ensure(slot);
                let is_ours = written.contains(&slot) || self.skeletal.contains_key(&slot);
                inputs.extend((!is_ours).then_some(slot));
            }
        }
        inputs
    }

    fn stage(&self, draft: Draft, used: &SlotUse) -> (Stage, Pass<2>) {
        let Store { table, scratch, .. } = &self.store;
        let assigned = used.assigned.iter().copied();
        let stage = Stage {
            scratch: assigned
                .filter(|&slot| scratch.index(slot).is_some())
                .collect(),
            matrices: draft.matrices,
            is_metered: draft.suspect.is_some(),
            place: (draft.suspect).unwrap_or_else(|| self.model.place.clone()),
        };
        (stage, self.cx.pass(draft.function, used, [table, scratch]))
    }
}
