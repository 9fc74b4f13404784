//! One compiled effect, with all its emitters and particles, and the order of its step.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use foldhash::HashMap;

use super::contact::Surroundings;
use super::emitters::{Emitters, Lists, OnEntity, Record, Stale, State};
use super::event::Emitter;
use super::layer::FIELDS;
use super::lower::{Functions, Layout};
use super::pass::{EffectPass, OwnedTable, RandomStream};
use super::phase::Population;
use super::placement::Placement;
use super::pool::Pool;
use super::rules::{Cap, Phase, Query, Rules};
use super::scan::Scan;
use super::slots::Slots;
use super::turn::{Shared, Turn};
use super::{lifecycle, update};
use crate::api::engine::Engine;
use crate::base::dialect::EngineVersion;
use crate::base::error::Error;
use crate::ir::compose::Composer;
use crate::pack::assets::{self, Loaded};
use crate::pack::{Molang, Problem};
use crate::play::build::{BuildContext, SlotUse, members};
use crate::play::library::CodePermit;
use crate::play::runtime::{Column, Table, Workspace};
use crate::play::{Caller, Library};
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

pub(super) struct Effect {
    pub emitters: Emitters,
    pub pool: Pool,
    /// Whether the host has moved or removed an emitter, and the particles are yet to follow.
    pub has_moved: bool,
    pub has_removals: bool,
    pub rules: Rules,
    workspace: Workspace,
    _permit: Option<CodePermit>,
    pub engine: Engine<Caller>,
    /// The temporaries that outlast their expression here.
    pub temporaries: BTreeSet<String>,
    /// Other files' scripts for its new emitters, with their indices among its own.
    pub adopted: HashMap<(String, EngineVersion), (Molang, Option<u32>)>,
}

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

    /// Its emitters, its particles, and what they work with.
    #[inline]
    pub fn population<'a>(&'a mut self, shared: &'a mut Shared) -> Population<'a> {
        let (rules, workspace, seconds) = (&self.rules, &mut self.workspace, shared.seconds);
        workspace.is_parallel = shared.is_parallel;
        let mut turn = Turn {
            rules,
            workspace,
            shared,
        };
        turn.set_uniform(rules.slots.step, seconds);
        Population {
            emitters: &mut self.emitters,
            pool: &mut self.pool,
            turn,
        }
    }

    /// The 32-bit values of this many of its emitters and particles.
    #[inline]
    pub fn values(&self, emitters: usize, particles: usize) -> usize {
        let emitter = self.emitters.table.columns().len() + size_of::<Record>() / 4;
        let particle = self.pool.table.columns().len() + FIELDS;
        emitters
            .saturating_mul(emitter)
            .saturating_add(particles.saturating_mul(particle))
    }

    /// Adds an emitter, and gives it with its row.
    #[inline]
    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        shared: &mut Shared,
    ) -> (Emitter, usize) {
        let row = self.emitters.records.len();
        (
            self.emitters.add(placement, state, &self.rules, shared),
            row,
        )
    }

    /// Adds an emitter, which gives one particle and goes with it if the effect is manual.
    #[inline]
    pub fn emit(&mut self, placement: Placement, shared: &mut Shared) -> (Emitter, usize) {
        if !self.rules.is_manual {
            return self.add(placement, State::Emitting, shared);
        }
        let (emitter, row) = self.add(placement, State::OnRequest, shared);
        self.emitters.request(row, 1, None);
        (emitter, row)
    }

    pub fn place(&mut self, row: usize, placement: Placement) {
        let old = mem::replace(&mut self.emitters.records[row].placement, placement);
        self.has_moved |= self.rules.asset.emitter.local_space.position && old != placement;
    }

    pub fn remove(&mut self, row: usize) {
        self.has_removals = true;
        self.emitters.end(row, State::Removed, &self.rules);
    }

    /// Stops an emitter whose entity has no more use for it. Its particles in local space vanish.
    pub fn dismiss(&mut self, row: usize) {
        self.emitters.stop(row);
        let was_dismissed = mem::replace(&mut self.emitters.records[row].is_dismissed, true);
        self.has_removals |= !was_dismissed && self.rules.asset.emitter.local_space.position;
    }

    /// The cells that a value gives to a slot and to its members. A struct's own cell has a box with
    /// the members that have no slot.
    pub fn cells(
        &self,
        slot: u32,
        value: &Value,
    ) -> Result<impl Iterator<Item = (u32, Cell)> + use<>, Error> {
        let (registry, mut cells, mut own) = (&self.engine.registry, Vec::new(), None);
        let (tree, mut parts, mut first) =
            (&registry.names().tree, Vec::new(), Some((slot, value)));
        while let Some((slot, value)) = first.take().or_else(|| parts.pop()) {
            parts.extend(
                tree.members(slot)
                    .map(|(name, member)| (member, value.member(name))),
            );
            let cell = match value {
                Value::Struct(_) if self.emitters.table.index(slot).is_none() => Cell::UNSET,
                Value::Struct(members) => {
                    let rest = members
                        .iter()
                        .filter(|(name, _)| tree.find(Some(slot), name).is_none());
                    let rest = Vec::from_iter(rest.map(|(name, part)| (name, part.clone())));
                    if rest.is_empty() {
                        Cell::UNSET
                    } else {
                        registry.hold(&Value::structure(rest))?
                    }
                }
                other => registry.hold(other)?,
            };
            // A value without members takes no allocation.
            match own {
                None => own = Some((slot, cell)),
                Some(_) => cells.push((slot, cell)),
            }
        }
        Ok(own.into_iter().chain(cells))
    }

    /// Frees the strings and the boxes that nothing has any longer, once there are enough of them.
    #[inline]
    pub fn collect_if_due(&self, shared: &Shared) {
        let (texts, tables) = (
            &self.engine.registry.texts,
            [&self.emitters.table, &self.pool.table],
        );
        let cells = || {
            tables
                .iter()
                .map(|table| table.len() * table.columns().len())
                .sum()
        };
        if texts.is_collection_due(cells) && shared.handed.is_empty() {
            let extras = self
                .emitters
                .records
                .iter()
                .filter_map(|record| record.extras.as_deref());
            let kept = extras.flat_map(|extras| {
                let inputs = extras
                    .entity
                    .iter()
                    .flat_map(|entity| &entity.script_inputs);
                extras
                    .given
                    .values()
                    .copied()
                    .chain(inputs.map(|&(_, cell)| cell))
            });
            texts.collect(
                tables
                    .into_iter()
                    .flat_map(|table| table.values())
                    .chain(kept),
                self.emitters.table.len(),
            );
        }
    }

    /// Gives an emitter's variable or input a value from the host, which outlasts its loops.
    pub fn give(&mut self, row: usize, slot: u32, value: &Value) -> Result<(), Error> {
        for (slot, cell) in self.cells(slot, value)? {
            self.set(row, slot, cell);
            let record = &mut self.emitters.records[row];
            if self.rules.is_looping && record.loops && self.rules.pack_variables.contains(&slot) {
                record
                    .extras
                    .get_or_insert_default()
                    .given
                    .insert(slot, cell);
            }
        }
        Ok(())
    }

    pub fn set(&mut self, row: usize, slot: u32, cell: Cell) {
        if self.emitters.records[row].particles > 0 && self.emitters.table.get(slot, row) != cell {
            self.emitters.stale.mark(&[slot]);
        }
        self.emitters.table.admit(slot, row, cell);
    }

    /// Gives an emitter the scale and the queries of an entity.
    pub fn read_entity(&mut self, row: usize, entity: &OnEntity) {
        self.set(row, self.rules.slots.entity_scale, entity.scale.into());
        for index in 0..self.rules.queries.len() {
            let Query { name, slots } = &self.rules.queries[index];
            if let Ok(at) = entity.queries.binary_search_by(|it| it.0.cmp(name)) {
                let cells = self
                    .cells(slots[0], &entity.queries[at].1)
                    .into_iter()
                    .flatten();
                cells.for_each(|(slot, cell)| self.set(row, slot, cell));
            }
        }
    }

    /// Applies to the particles what the host has done to their emitters.
    pub fn catch_up(&mut self, shared: &mut Shared) -> Result<(), Error> {
        let (has_removals, has_moved) = (
            mem::take(&mut self.has_removals),
            mem::take(&mut self.has_moved),
        );
        let Population {
            emitters,
            pool,
            mut turn,
        } = self.population(shared);
        if has_removals {
            pool.drop_removed(emitters, &turn);
        }
        if has_moved {
            pool.carry(emitters, &mut turn)?;
        }
        Ok(())
    }

    /// Begins new emitters, cuts each request to what its emitter may still give, and gives their sum.
    pub fn grant_requests(&mut self, shared: &mut Shared) -> Result<usize, Error> {
        let Population {
            emitters, mut turn, ..
        } = self.population(shared);
        if emitters.lists.begun < emitters.records.len() {
            lifecycle::begin(emitters, &mut turn)?;
        }
        let mut sum = 0_usize;
        for request in &mut emitters.lists.requests {
            let row = turn.shared.row(request.owner);
            if let Some(cap) = &mut emitters.passes.cap {
                cap.run(&mut emitters.table, row..row + 1, &mut turn)?;
            }
            let record = &mut emitters.records[row];
            let most = match Cap::of(&turn.rules.asset.emitter.rate) {
                _ if record.loses_particles(turn.rules) => 0,
                Cap::Fixed(most) => most,
                Cap::Computed(_) => {
                    emitters.table.number(turn.rules.slots.max_particles, row) as u32
                }
            };
            request.count = request.count.min(most.saturating_sub(record.particles));
            record.particles += request.count;
            sum = sum.saturating_add(request.count as usize);
        }
        emitters.lists.requests.retain(|request| request.count > 0);
        Ok(sum)
    }

    /// Spawns the `count` particles that were granted. Those that come `after_update` are drawn at
    /// age 0.
    pub fn spawn(
        &mut self,
        count: usize,
        after_update: bool,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let all = &mut self.population(shared);
        if count > 0 {
            let born = update::spawn(all, count)?;
            if after_update {
                update::settle(all, born)?;
                all.pool.first_new = all.pool.table.len();
            }
        }
        lifecycle::run_endings(all.emitters, &mut all.turn)
    }

    /// Plays a step, but for the births that follow from it.
    pub fn update(&mut self, world: &mut Surroundings, shared: &mut Shared) -> Result<(), Error> {
        self.collect_if_due(shared);
        let all = &mut self.population(shared);
        lifecycle::update(all.emitters, &mut all.turn)?;
        update::update(all, 0..all.pool.table.len(), Some(world))?;
        lifecycle::advance(all.emitters, &mut all.turn)
    }

    /// Drops all its emitters and particles.
    pub fn clear(&mut self, shared: &mut Shared) {
        self.emitters.clear(shared);
        self.pool.clear();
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
