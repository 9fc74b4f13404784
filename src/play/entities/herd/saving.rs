//! An entity as records, and a herd carried over to other packs.
//!
//! Everything is kept by its name, so that it survives changes to the pack and to the compiler.

use foldhash::HashMap;

use super::Herd;
use super::format::{self, Record};
use super::served_records::{is_served, read_layers};
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problems;
use crate::play::entities::event::{EntityEventKind, EventDefinition, Fired};
use crate::play::entities::handle::Entity;
use crate::play::entities::lower::INITIALIZE;
use crate::play::entities::program::Machine;
use crate::play::entities::skin::Skin;
use crate::play::entities::store::ColumnId;
use crate::play::library::Library;
use crate::value::Value;
use crate::value::cell::Cell;

/// A particle effect that one of an entity's states has started: its source and its definition.
type Running = (u32, u32);

impl Herd {
    /// An entity's inputs, variables, states, times, random position and the animations that the
    /// server has started, in a format that later releases will read. A skin is not among them.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd.
    pub fn save(&self, entity: Entity) -> Result<Vec<u8>, Error> {
        Ok(format::write(self.id(), &self.records(self.row(entity)?)))
    }

    /// Makes an entity the one that was saved, which it shows from the next step on. That step's
    /// events stop and start the particles of the states that have changed. If the pack has changed
    /// since, a controller whose state is gone starts afresh, and a clip that is gone plays nothing.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd, or the bytes are damaged, of a later format or of another
    /// type. The entity is as it was then.
    pub fn restore(&mut self, entity: Entity, bytes: &[u8]) -> Result<(), Error> {
        let (row, (id, records)) = (
            self.row(entity)?,
            format::read(bytes, self.program.engine.registry.limits.struct_depth)?,
        );
        if !id.eq_ignore_ascii_case(self.id()) {
            let message = format!(
                "the saved entity is a {}, not a {}",
                quoted(id),
                quoted(self.id())
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let before = self.running(row);
        self.with_room(|herd| herd.apply(row, &records, &mut HashMap::default()))?;
        self.change_particles(row, &before);
        Ok(())
    }

    /// Plays the same type from other packs, or from the same ones read again. Entities keep all
    /// that [`save`](Self::save) does, their skins and their handles. `initialize` runs again, for the
    /// variables that are not set yet.
    ///
    /// # Errors
    ///
    /// As for [`Library::herd`]. Nothing changes then.
    pub fn reload(&mut self, library: &Library) -> Result<(), Error> {
        let mut new = match &self.definition.model {
            Some(model) => library.model(&reread(model, library))?,
            None if self.definition.entity.is_attachable => library.attachable(self.id())?,
            None => library.herd(self.id())?,
        };
        new.inputs.succeed(&self.inputs);
        for &(slot, _) in &self.inputs.handles {
            new.input(&self.full_name(slot))?;
        }
        (new.state.handles, new.liveness) = (self.state.handles.clone(), self.liveness.clone());
        self.entities().iter().for_each(|_| new.add_row());
        let mut carried = HashMap::default();
        let mut carry = |new: &mut Herd, old: u32| {
            let definition: &EventDefinition = &self.program.layout.events[old as usize];
            *carried.entry(old).or_insert_with(|| {
                new.program.layout.events.push(definition.clone());
                new.program.layout.events.len() as u32 - 1
            })
        };
        for &fired in &self.pending {
            let definition = carry(&mut new, fired.definition);
            new.pending.push(Fired {
                definition,
                ..fired
            });
        }
        let mut slots = HashMap::default();
        for row in 0..self.entities().len() {
            if let Some(worn) = self
                .state
                .bodies
                .worn(row)
                .filter(|_| !new.program.rigs.list.is_empty())
            {
                new.wear(row, Some(&reread(&worn.skin, library)))?;
            }
            let mut records = self.records(row);
            records.retain(|(name, _)| name != INITIALIZE);
            new.with_room(|herd| herd.apply(row, &records, &mut slots))?;
            let before = self
                .running(row)
                .into_iter()
                .map(|(source, old)| (source, carry(&mut new, old)));
            let before: Vec<Running> = before.collect();
            new.change_particles(row, &before);
        }
        *self = new;
        Ok(())
    }

    fn running(&self, row: usize) -> Vec<Running> {
        let (code, store, definitions) = (
            &self.unit.code,
            &self.state.store,
            &self.program.layout.events,
        );
        let mut running = Vec::new();
        for machine in &code.machines {
            if let (Some(started), Some((_, state))) =
                (machine.started, machine.last_state(store, row))
            {
                let particles = code.particles(
                    state,
                    store.get(started, row).number() as usize,
                    definitions,
                );
                running
                    .extend(particles.map(|it| (machine.key ^ definitions[it as usize].key, it)));
            }
        }
        running
    }

    /// Stops what ran before and does not belong to the entity's states now, and starts what does.
    fn change_particles(&mut self, row: usize, before: &[Running]) {
        let (code, store) = (&self.unit.code, &mut self.state.store);
        for machine in &code.machines {
            if let Some(started) = machine.started {
                let count = code
                    .playing(machine, store, row)
                    .map_or(0, |state| state.on_entry.len());
                store.set(
                    started,
                    row,
                    count.min(self.definition.library.limits().entity_events) as f32,
                );
            }
        }
        let (now, entity) = (self.running(row), self.entities()[row]);
        for (kind, list, other) in [
            (EntityEventKind::StopParticle, before, &now[..]),
            (EntityEventKind::Particle, &now, before),
        ] {
            let sources: foldhash::HashSet<u32> = other.iter().map(|&(source, _)| source).collect();
            let changed = list.iter().filter(|(source, _)| !sources.contains(source));
            self.pending
                .extend(changed.map(|&(source, definition)| Fired {
                    entity,
                    kind,
                    source,
                    definition,
                }));
        }
    }

    /// The columns that hold the number of a state, each with its machine.
    fn state_columns(&self) -> HashMap<ColumnId, &Machine> {
        let columns = self.unit.code.machines.iter().flat_map(|machine| {
            let requested = machine.hook.map(|hook| hook.next);
            [machine.state.column(), machine.left, requested]
                .into_iter()
                .flatten()
                .map(move |it| (it, machine))
        });
        columns.collect()
    }

    fn records(&self, row: usize) -> Vec<Record> {
        let (machines, store, mut records) = (self.state_columns(), &self.state.store, Vec::new());
        for (index, column) in store.table.columns().iter().enumerate() {
            let cell = store.table.at(index)[row];
            let state = |machine: &&Machine| {
                let state = machine
                    .states
                    .get((cell.number() as usize).checked_sub(1)?)?;
                Some(Value::from(&*state.name))
            };
            if store.is_saved(index) && cell != column.initial {
                let value = machines.get(&ColumnId::Own(index as u32)).and_then(state);
                let value = value.unwrap_or_else(|| self.program.engine.value(cell));
                records.push((self.full_name(column.slot), value));
            }
        }
        self.write_layers(row, &mut records);
        records
    }

    /// `columns` remembers the names that have been resolved.
    fn apply(
        &mut self,
        row: usize,
        records: &[Record],
        columns: &mut HashMap<String, u32>,
    ) -> Result<(), Error> {
        // These come first, since they may add code that has the other records' names.
        let layers = read_layers(records, self)?;
        let mut cells = Vec::new();
        for (name, value) in records.iter().filter(|(name, _)| !is_served(name)) {
            let column = match columns.get(name) {
                Some(&known) => known,
                None => match self.saved_column(name)? {
                    Some(column) => *columns.entry(name.clone()).or_insert(column),
                    None => continue,
                },
            };
            cells.push((column, self.cell(value)?, value));
        }
        let machines = self.state_columns();
        for (column, cell, value) in &mut cells {
            if let Some(machine) = machines.get(&ColumnId::Own(*column)) {
                let index = machine
                    .states
                    .iter()
                    .position(|it| Some(&*it.name) == value.text());
                *cell = Cell::from(index.map_or(0, |index| index + 1) as f32);
            } else if self.state.store.table.columns()[*column as usize].is_numbers {
                *cell = Cell::from(cell.number());
            }
        }
        self.state.store.table.reset(row);
        for (column, cell, _) in cells {
            self.state.store.set(ColumnId::Own(column), row, cell);
        }
        self.set_layers(row, layers);
        self.state
            .bodies
            .bind(&self.program, &mut self.state.store, row);
        Ok(())
    }

    /// The player's own names are dropped if the type no longer has them, and the pack's are kept.
    fn saved_column(&mut self, name: &str) -> Result<Option<u32>, Error> {
        self.reopen_to_setup(name)?;
        let (registry, store) = (&self.program.engine.registry, &mut self.state.store);
        if !name.starts_with('<') && !name.starts_with("temp.") {
            return Ok(Some(store.add_variable(registry.input_slot(name)?)));
        }
        let tree = &registry.names().tree;
        let slot = match name.split_once('.') {
            Some(("temp", path)) => {
                let mut segments = path.split('.');
                let root = tree.find(
                    None,
                    &format!("temp.{}", segments.next().unwrap_or_default()),
                );
                segments.fold(root, |parent, member| tree.find(Some(parent?), member))
            }
            _ => tree.find(None, name),
        };
        let index = slot.and_then(|slot| store.table.index(slot));
        Ok(index
            .filter(|&index| store.is_saved(index))
            .map(|index| index as u32))
    }
}

/// A skin with the geometry that other packs have for it, if it came from packs and they have one.
fn reread(skin: &Skin, library: &Library) -> Skin {
    let found = skin
        .is_of_packs
        .then(|| library.geometry(&skin.geometry.asset.id.lower, &Problems::default()));
    found
        .flatten()
        .map_or_else(|| skin.clone(), |geometry| skin.with_geometry(geometry))
}
