//! What passes between an attachable and its holder.

use super::Herd;
use super::input::{Input, Inputs};
use super::setup::Source;
use crate::base::error::{Error, ErrorKind};
use crate::play::entities::handle::Entity;
use crate::play::input_name::{InputName, split_arrow};
use crate::value::Value;
use crate::value::cell::{Cell, Content};

/// An attachable remembers how it meets this many herds.
const LINKS: usize = 64;

/// The names of an attachable type, resolved in one herd of holders.
pub(super) struct Link {
    /// The holder's engine, and how many columns it had.
    key: (u64, usize),
    transfers: Vec<Transfer>,
    offsets: Vec<RootOffset>,
    /// Nothing if the holder has no room for what the script assigns.
    pub setup: Option<Vec<Source>>,
}

/// One of the holder's values that an attachable reads, by its slot in each.
#[derive(Clone, Copy)]
struct Transfer {
    own: u32,
    theirs: u32,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    PlainQuery,
    /// Through `context.owning_entity->`.
    Arrow,
    /// The holder's `variable.is_first_person`, as a `context.`. Only a scene passes that on.
    FirstPerson,
}

/// A `query.get_root_locator_offset`.
struct RootOffset {
    slot: u32,
    locator: String,
    axis: usize,
}

/// The holder's name that one of an attachable's inputs stands for.
fn holders_name(input: &InputName) -> Option<(&str, Reading)> {
    match (split_arrow(input.text()), input.name()) {
        (Some(("context.owning_entity", name)), _) => Some((name, Reading::Arrow)),
        (Some(_), _) | (_, "query.get_root_locator_offset") => None,
        (_, "context.is_first_person") => Some(("variable.is_first_person", Reading::FirstPerson)),
        (_, name) => name
            .starts_with("query.")
            .then(|| (input.text(), Reading::PlainQuery)),
    }
}

impl Herd {
    /// Gives an attachable what it needs of its holder. Call it in each frame, after the holder's
    /// step and before this herd's.
    ///
    /// It takes the queries that the holder has been given, its public variables, and the bones that
    /// it hangs from, so its matrices come out in the holder's space. Its `parent_setup` assigns the
    /// holder's variables, now and again after the holder's next `pre_animation`. The host sets
    /// `context.item_slot` and `context.is_first_person` as any other input.
    ///
    /// # Errors
    ///
    /// If this is no herd of attachables, or either entity is not in its herd.
    pub fn hold(&mut self, item: Entity, holders: &mut Herd, holder: Entity) -> Result<(), Error> {
        let (row, theirs) = (self.row(item)?, holders.row(holder)?);
        if !self.definition.entity.is_attachable {
            return Err(Error::new(
                ErrorKind::Usage,
                "only an attachable can be held",
            ));
        }
        let outcome = self.take_values(row, holders, theirs, None);
        self.set_up(row, holders, theirs)?;
        self.hang(row, holders, theirs)?;
        outcome
    }

    /// Has this attachable take a name from its holders, though its own code does not read it. The name is
    /// given in full. It must not have been held yet.
    pub(in crate::play) fn borrow(&mut self, name: &str) -> Result<(), Error> {
        self.add_guest(name)?;
        let Inputs {
            names, borrowed, ..
        } = &mut self.inputs;
        if names.binary_search_by(|it| it.text().cmp(name)).is_err() {
            borrowed.insert(name.to_owned(), InputName::of(name));
        }
        Ok(())
    }

    /// The holder's own name for what an item's Molang calls this.
    pub(in crate::play) fn as_holder_has_it(name: &str) -> String {
        holders_name(&InputName::of(name))
            .map_or(name, |it| it.0)
            .to_owned()
    }

    /// The names that this attachable and its `parent_setup` read of a holder.
    pub(in crate::play) fn names_of_holder(&self, holders: &Herd) -> Vec<String> {
        let shared = self.inputs.all().filter_map(holders_name);
        let shared = shared
            .filter(|&(name, reading)| reading == Reading::FirstPerson || holders.shows(name));
        let of_setup = self.setup.iter().flat_map(|it| it.names());
        let of_setup = of_setup.filter(|it| it.is_read && it.name.starts_with("query."));
        shared
            .map(|(name, _)| name.to_owned())
            .chain(of_setup.map(|it| it.name.clone()))
            .collect()
    }

    /// The inputs of this attachable that no holder answers.
    pub(in crate::play) fn unheld_inputs(&self) -> impl Iterator<Item = &InputName> {
        let is_offset = |it: &InputName| it.name() == "query.get_root_locator_offset";
        self.inputs
            .all()
            .filter(move |it| holders_name(it).is_none() && !is_offset(it))
    }

    /// Whether `->` may read a name, given in full: any query, or a variable that is listed as public.
    pub(in crate::play) fn shows(&self, name: &str) -> bool {
        let path = |name: &str| self.program.engine.registry.parse_input(name).ok();
        let list = || {
            let listed = self.definition.entity.scripts.public_variables.iter();
            let whole = listed
                .filter_map(|it| path(&it.written))
                .filter(|it| it.members().is_empty());
            whole.map(|it| it.root().to_owned()).collect()
        };
        name.starts_with("query.")
            || path(name)
                .is_some_and(|it| self.public_variables.get_or_init(list).contains(it.root()))
    }

    /// Copies what an item reads of its holder. A scene says which inputs are `kept` from that. Without
    /// one, the host may have set any, so a plain query stays as it is where the holder has no value.
    pub(in crate::play) fn take_values(
        &mut self,
        row: usize,
        holders: &mut Herd,
        theirs: usize,
        kept: Option<&[Input]>,
    ) -> Result<(), Error> {
        let link = self.link(holders)?;
        for index in 0..self.links[link].transfers.len() {
            let Transfer {
                own,
                theirs: slot,
                reading,
            } = self.links[link].transfers[index];
            let cell = holders.state.store.table.get(slot, theirs);
            let is_kept = match (kept, reading) {
                (Some(kept), _) => kept
                    .iter()
                    .any(|&input| self.input_slot(input) == Some(own)),
                (None, Reading::PlainQuery) => cell == Cell::UNSET,
                (None, Reading::Arrow) => false,
                (None, Reading::FirstPerson) => true,
            };
            let table = &self.state.store.table;
            let Some(column) = table.index(own).filter(|_| !is_kept) else {
                continue;
            };
            let cell = match cell.content() {
                Content::Number(number) => Cell::from(number),
                _ if cell == Cell::UNSET => table.columns()[column].initial,
                _ => self.cell(&holders.program.engine.value(cell))?,
            };
            self.state.store.table.at_mut(column)[row] = cell;
        }
        Ok(())
    }

    /// Gives an item the holder's bones and locators, as the holder's last step left them.
    pub(in crate::play) fn hang(
        &mut self,
        row: usize,
        holders: &mut Herd,
        theirs: usize,
    ) -> Result<(), Error> {
        let link = self.link(holders)?;
        let (link, look) = (&self.links[link], holders.look_at(theirs));
        let has_changed = self
            .state
            .bodies
            .held(row)
            .take(link.key.0, look.geometries());
        let table = &mut self.state.store.table;
        for RootOffset {
            slot,
            locator,
            axis,
        } in &link.offsets
        {
            if has_changed || table.get(*slot, row) == Cell::UNSET {
                let locator = look.rigs().find_map(|(rig, _)| rig.locator(locator));
                let offset = locator.and_then(|it| it.offset.get(*axis).copied());
                table.set(*slot, row, offset.unwrap_or(0.0));
            }
        }
        Ok(())
    }

    fn key(&self) -> (u64, usize) {
        (
            self.program.engine.registry.stamp,
            self.state.store.table.columns().len(),
        )
    }

    /// The index of the link to a herd of holders.
    #[inline]
    pub(super) fn link(&mut self, holders: &mut Herd) -> Result<usize, Error> {
        let key = holders.key();
        match self.links.iter().position(|it| it.key == key) {
            Some(known) => Ok(known),
            None => self.add_link(holders),
        }
    }

    #[cold]
    fn add_link(&mut self, holders: &mut Herd) -> Result<usize, Error> {
        let setup = self.link_setup(holders);
        let (mut transfers, mut offsets) = (Vec::new(), Vec::new());
        for input in self.inputs.all() {
            let own = self.program.engine.registry.input_slot(input.text())?;
            if let ("query.get_root_locator_offset", [Value::String(locator), axis]) =
                (input.name(), input.arguments())
            {
                offsets.push(RootOffset {
                    slot: own,
                    locator: locator.to_ascii_lowercase(),
                    axis: axis.number() as usize,
                });
            } else if let Some((name, reading)) = holders_name(input)
                && let Some(theirs) = holders.known_slot(name)?
                && (reading == Reading::FirstPerson || holders.shows(name))
            {
                transfers.push(Transfer {
                    own,
                    theirs,
                    reading,
                });
            }
        }
        let key = holders.key();
        self.links.retain(|it| it.key.0 != key.0);
        if self.links.len() == LINKS {
            self.links.remove(0);
        }
        self.links.push(Link {
            key,
            transfers,
            offsets,
            setup,
        });
        Ok(self.links.len() - 1)
    }
}
