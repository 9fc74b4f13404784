//! What passes between an attachable and its holder.

use super::Herd;
use super::setup::Source;
use crate::base::error::{Error, ErrorKind};
use crate::play::entities::handle::Entity;
use crate::play::input_name::split_arrow;
use crate::value::Value;
use crate::value::cell::{Cell, Content};

/// An attachable remembers how it meets this many herds.
const LINKS: usize = 64;

/// The names of an attachable type, resolved in one herd of holders.
pub(super) struct Link {
    /// The holder's engine, and how many columns it had.
    key: (u64, usize),
    /// The attachable's slot and the holder's, and whether what the holder has not set is taken too.
    copies: Vec<(u32, u32, bool)>,
    /// The slot, locator and axis of each `query.get_root_locator_offset`.
    offsets: Vec<(u32, String, usize)>,
    setup: Vec<Source>,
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
        let rows @ [row, theirs] = [self.row(item)?, holders.row(holder)?];
        if !self.definition.entity.is_attachable {
            return Err(Error::new(
                ErrorKind::Usage,
                "only an attachable can be held",
            ));
        }
        let link = match self.links.iter().rposition(|it| it.key == holders.key()) {
            Some(known) => self.links.remove(known),
            None => self.link(holders)?,
        };
        let outcome = self.take_from(holders, &link, rows);
        self.set_up(holders, &link.setup, rows);
        self.state
            .bodies
            .held(row)
            .take(holders.look_at(theirs).geometries());
        if self.links.len() == LINKS {
            self.links.remove(0);
        }
        self.links.push(link);
        outcome
    }

    fn key(&self) -> (u64, usize) {
        (
            self.program.engine.registry.stamp,
            self.state.store.table.columns().len(),
        )
    }

    fn link(&self, holders: &mut Herd) -> Result<Link, Error> {
        let setup = self.setup_sources(holders)?;
        let (mut copies, mut offsets) = (Vec::new(), Vec::new());
        for input in &self.inputs.names {
            let own = self.program.engine.registry.input_slot(input.text())?;
            let (name, is_asked) = match split_arrow(input.text()) {
                Some(("context.owning_entity", name)) => (name, true),
                _ => (input.text(), false),
            };
            if let ("query.get_root_locator_offset", [Value::String(locator), axis]) =
                (input.name(), input.arguments())
            {
                offsets.push((own, locator.to_ascii_lowercase(), axis.number() as usize));
            } else if let Some(theirs) = holders.known_slot(name)?
                && (name.starts_with("query.") || (is_asked && holders.is_public(theirs)))
            {
                copies.push((own, theirs, is_asked));
            }
        }
        Ok(Link {
            key: holders.key(),
            copies,
            offsets,
            setup,
        })
    }

    fn is_public(&self, slot: u32) -> bool {
        let root = self.program.engine.registry.names().tree.root(slot);
        let mut public = self.definition.entity.scripts.public_variables.iter();
        public.any(|name| {
            self.known_slot(&name.written)
                .is_ok_and(|it| it == Some(root))
        })
    }

    fn take_from(
        &mut self,
        holders: &Herd,
        link: &Link,
        [row, theirs]: [usize; 2],
    ) -> Result<(), Error> {
        for &(own, slot, is_asked) in &link.copies {
            let cell = holders.state.store.table.get(slot, theirs);
            let cell = match cell.content() {
                Content::Nothing if !is_asked => continue,
                Content::Number(_) => cell,
                _ => self.cell(&holders.program.engine.value(cell))?,
            };
            self.state.store.table.set(own, row, cell);
        }
        for (slot, name, axis) in &link.offsets {
            let locator = holders
                .look_at(theirs)
                .rigs()
                .find_map(|(rig, _)| rig.locator(name));
            let offset = locator.and_then(|it| it.offset.get(*axis).copied());
            self.state
                .store
                .table
                .set(*slot, row, Cell::from(offset.unwrap_or(0.0)));
        }
        Ok(())
    }
}
