//! Compiling an effect, and the scripts that other files run on its new emitters.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use foldhash::HashMap;

use super::effect::Effect;
use super::emitters::{Emitters, Lists, Stale};
use super::lower::{Functions, Layout};
use super::pass::{EffectPass, OwnedTable, RandomStream};
use super::pool::Pool;
use super::rules::{Phase, Query, Rules};
use super::scan::Scan;
use super::slots::Slots;
use crate::base::error::Error;
use crate::ir::compose::Composer;
use crate::pack::assets::{self, Loaded};
use crate::pack::{Molang, Problem};
use crate::play::Library;
use crate::play::build::{BuildContext, SlotUse, members};
use crate::play::runtime::{Column, Table};
use crate::state::Tree;

impl Effect {
    /// `index` is its place in the scene. Its passes have no code yet.
    pub fn compile(
        cx: &BuildContext,
        asset: &Arc<Loaded<assets::Effect>>,
        index: usize,
    ) -> Result<Self, Error> {
        let mut rules = Rules::new(asset, Slots::new(cx)?);
        let functions = Functions::lower(cx, &rules)?;
        let Layout {
            emitters,
            mut particles,
            mut variables,
        } = Layout::of(&functions, &rules, cx)?;
        let mut scans = [None, None, None];
        for (phase, function) in Phase::ALL.into_iter().zip(functions.particle.scripted()) {
            let sharing = &mut variables.sharing[phase as usize];
            scans[phase as usize] = Scan::new(cx, &function.general, sharing, &mut particles)?;
        }
        let (mut count, tile) = (0, Slots::tile(rules.slots.outputs));
        let mut pass = |function, table, runs_often| {
            count += 1;
            let random = RandomStream::new(rules.id(), count);
            EffectPass::new(cx, function, [table, &tile], random, runs_often)
                .watching(&variables.watched)
        };
        let of_emitters = functions
            .emitter
            .map(|it, often| pass(it.into(), &emitters, often));
        let of_particles = functions
            .particle
            .map(|it, often| pass(it, &particles, often));
        rules.queries = queries(&variables.inputs, &cx.engine.registry.names().tree);
        rules.variables = variables;
        let mut effect = Self {
            emitters: Emitters {
                effect: index as u32,
                table: OwnedTable::new(emitters),
                records: Vec::new(),
                travels: Vec::new(),
                passes: of_emitters,
                stale: Stale::new(&rules.variables.watched),
                lists: Lists::default(),
            },
            pool: Pool::new(particles, of_particles, scans, &rules),
            has_moved: false,
            has_removals: false,
            rules,
            workspace: cx.workspace(),
            engine: cx.engine.clone(),
            temporaries: cx.temporaries.clone(),
            _permit: cx.permit.clone(),
            adopted: HashMap::default(),
        };
        let slots = Vec::from_iter(effect.emitters.table.columns().iter().map(|it| it.slot));
        slots.into_iter().for_each(|slot| effect.note_column(slot));
        Ok(effect)
    }

    /// Compiles another file's script for this effect's new emitters, unless it has done so before.
    /// Gives its index among their scripts, if it compiles.
    pub fn adopt(
        &mut self,
        library: &Library,
        script: &Molang,
        problems: &mut Vec<Problem>,
    ) -> Option<u32> {
        let key = (script.text().to_owned(), script.engine_version());
        if let Some(&(_, index)) = self.adopted.get(&key) {
            return index;
        }
        let mut cx = BuildContext::with_engine(library, self.engine.clone());
        self.temporaries
            .extend(BuildContext::inherited_temporaries(library, [script]));
        cx.temporaries = mem::take(&mut self.temporaries);
        let index = cx.expression(script).map(|expression| {
            let composer = Composer::default();
            composer.evaluate(&expression);
            let mut function = composer.finish(&cx.engine.registry.limits);
            function.drop_unused_reads();
            // What starts the effect hands the script its inputs in columns.
            let inputs = SlotUse::of(&function, &cx.engine.registry.names().tree).inputs;
            for slot in inputs {
                if self.emitters.table.index(slot).is_none() && !self.rules.slots.holds(slot) {
                    self.emitters.table.add(Column::cells(slot));
                    self.note_column(slot);
                }
            }
            let (table, random) = (&self.emitters.table, RandomStream::new(script.text(), 0));
            let pass = EffectPass::new(
                &cx,
                function.into(),
                [table, &Table::default()],
                random,
                false,
            );
            self.emitters
                .passes
                .scripts
                .push(pass.watching(&self.rules.variables.watched));
            self.emitters.passes.scripts.len() as u32 - 1
        });
        problems.extend(cx.take_problems());
        self.temporaries = cx.temporaries;
        self.adopted.insert(key, (script.clone(), index));
        index
    }

    /// Has each loop clear a column of the emitters, if it is for one of the pack's variables.
    fn note_column(&mut self, slot: u32) {
        let tree = &self.engine.registry.names().tree;
        if !self.rules.slots.holds(slot) && tree.name(tree.root(slot)).starts_with("variable.") {
            self.rules.pack_variables.insert(slot);
        }
    }
}

/// The queries among an effect's inputs, but for the two that are 0 in the game even on an entity.
fn queries(inputs: &[u32], tree: &Tree) -> Vec<Query> {
    let roots: BTreeSet<u32> = inputs.iter().map(|&slot| tree.root(slot)).collect();
    let is_taken = |name: &str| {
        name.starts_with("query.") && !matches!(name, "query.life_time" | "query.delta_time")
    };
    let roots = roots.into_iter().filter(|&root| is_taken(tree.name(root)));
    Vec::from_iter(roots.map(|root| Query {
        name: tree.name(root).into(),
        slots: [root].into_iter().chain(members(tree, root)).collect(),
    }))
}
