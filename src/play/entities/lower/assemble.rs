//! Giving each function its columns, once all are known.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Lowering;
use super::staging::Draft;
use crate::base::error::Error;
use crate::batch::SheetColumn;
use crate::ir::{self, Function};
use crate::play::entities::holding::Setup;
use crate::play::entities::program::{Attachment, Drawing, Outlet, Program, Stage};
use crate::play::entities::store::{Column, Home};
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

/// The slots that a function uses, and whether it may change each. A struct stands for its members.
fn usage(function: &Function, tree: &Tree) -> BTreeMap<u32, bool> {
    let reads = function.reads().map(|slot| (slot, false));
    let mut pending: Vec<(u32, bool)> = reads
        .chain(function.assigns().map(|it| (it, true)))
        .collect();
    pending.sort_unstable();
    pending.dedup();
    let mut used = BTreeMap::new();
    while let Some((slot, is_written)) = pending.pop() {
        match tree.members(slot).len() {
            0 => *used.entry(slot).or_insert(false) |= is_written,
            _ => pending.extend(tree.members(slot).map(|(_, member)| (member, is_written))),
        }
    }
    used
}

impl Lowering<'_> {
    /// The program, but for its figures.
    pub(super) fn assemble(
        mut self,
        id: &str,
        scale: [Outlet; 3],
        drawings: Vec<Drawing>,
        mut attachment: Option<Attachment>,
    ) -> Result<Program, Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (model, engine) = (self.model, &self.shop.engine);
        let drafts = std::mem::take(&mut self.drafts);
        let usages: Vec<_> = (drafts.iter())
            .map(|draft| usage(&draft.function, &engine.registry.names().tree))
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
        let stages = stages
            .map(|(draft, used)| self.stage(draft, used))
            .collect();
        if let (Some(attachment), Some(script)) = (&mut attachment, &model.parent_setup) {
            attachment.setup = Setup::new(script, self.shop);
        }
        let text = |(name, text): &(String, String)| {
            Ok((engine.cell(Value::resource(name))?, text.clone()))
        };
        Ok(Program {
            id: id.to_owned(),
            engine: engine.clone(),
            layout: self.layout,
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
        })
    }

    /// Gives a column to each slot that needs one, and lists those that only the host sets.
    fn house(&mut self, usages: &[BTreeMap<u32, bool>]) -> Vec<u32> {
        let names = self.shop.engine.registry.names();
        let written = usages
            .iter()
            .flatten()
            .filter(|&(_, &is_written)| is_written);
        let written: HashSet<u32> = written.map(|(&slot, _)| slot).collect();
        let mut users: HashMap<u32, usize> = self.exported.iter().map(|&slot| (slot, 1)).collect();
        let mut inputs = Vec::new();
        for &slot in usages.iter().flat_map(BTreeMap::keys) {
            let count = users.entry(slot).or_insert(0);
            *count += 1;
            if names.tree.name(slot).starts_with('<') {
                // What stays within one function needs no column.
                if *count > 1 {
                    self.layout.add_scratch(slot);
                }
            } else if slot != self.clock.delta_time && *count == 1 {
                self.layout.add(Column {
                    slot,
                    initial: Cell::UNSET,
                    is_state: true,
                });
                let is_ours = written.contains(&slot) || self.skeletal.contains_key(&slot);
                inputs.extend((!is_ours).then_some(slot));
            }
        }
        inputs
    }

    fn stage(&self, draft: Draft, used: &BTreeMap<u32, bool>) -> Stage {
        let (mut columns, names) = ([Vec::new(), Vec::new()], self.shop.engine.registry.names());
        for (&slot, &writable) in used {
            // A column that is known to hold numbers is cheaper to read and to write.
            let (part, index, numbers) = match self.layout.home(slot) {
                Some(Home::Own(index)) => {
                    let is_ours = names.tree.name(slot).starts_with('<');
                    (
                        0,
                        index,
                        is_ours && self.layout.columns[index].initial != Cell::UNSET,
                    )
                }
                Some(Home::Scratch(index)) => (1, index, true),
                None => continue,
            };
            let (index, kind) = (index as u32, ir::Column { numbers, writable });
            columns[part].push(SheetColumn { slot, index, kind });
        }
        drop(names);
        (columns.iter_mut()).for_each(|part| part.sort_unstable_by_key(|it| it.index));
        Stage {
            group: self.shop.compile(draft.function),
            columns,
            reads_delta_time: used.contains_key(&self.clock.delta_time),
            matrices: draft.matrices,
            is_metered: draft.suspect.is_some(),
            place: (draft.suspect).unwrap_or_else(|| self.model.place.clone()),
        }
    }
}
