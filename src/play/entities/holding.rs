//! What passes between an attachable and its holder.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::input::split_arrow;
use super::matrix::{placement, product};
use super::stages::Part;
use super::store::TILE;
use super::{Entity, Herd};
use crate::api::program::Program;
use crate::base::error::{Error, ErrorKind};
use crate::ir::options::Backend;
use crate::pack::{Molang, Place};
use crate::play::Caller;
use crate::play::build::BuildContext;
use crate::runtime::context::Context;
use crate::state::Slot;
use crate::value::Value;
use crate::value::cell::Cell;

/// An attachable remembers how it meets this many herds.
const LINKS: usize = 64;

/// `query.item_slot_to_bone_name`
pub(in crate::play) fn bone_of_item_slot(arguments: &[Value]) -> Value {
    static HANDS: LazyLock<[Value; 2]> =
        LazyLock::new(|| ["rightitem", "leftitem"].map(Value::from));
    match arguments.first().map(|slot| (slot.text(), slot)) {
        Some((Some("off_hand"), _)) => HANDS[1].clone(),
        Some((Some("main_hand") | None, _)) | None => HANDS[0].clone(),
        Some((_, other)) => other.clone(),
    }
}

/// `parent_setup`. Its variables are the holder's, so it has an engine of its own.
pub(super) struct Setup {
    program: Program<Caller>,
    context: Context,
    /// Each name that it uses, and whether it assigns it.
    names: Vec<(Slot, String, bool)>,
    /// Until it has been reported.
    place: Option<Place>,
}

impl Setup {
    pub fn new(script: &Molang, cx: &BuildContext) -> Option<Self> {
        let (engine, options) = (cx.library.engine(), script.options());
        let program = engine.compile_with(script.text(), &options.backend(Backend::Interpreter));
        let report = |error: Error| cx.report(script.problem(error.diagnostic()));
        let program = program.map_err(report).ok()?;
        let (reads, writes) = (program.info().reads(), program.info().writes());
        let mut slots: Vec<Slot> = reads.iter().chain(&writes).copied().collect();
        slots.sort_unstable();
        slots.dedup();
        let named = |slot| Some((slot, engine.name(slot)?, writes.contains(&slot)));
        Some(Self {
            names: slots.into_iter().filter_map(named).collect(),
            context: engine.context(),
            program,
            place: Some(script.place()),
        })
    }
}

/// The names of an attachable type, resolved in one herd of holders.
pub(super) struct Link {
    /// The holder's engine, and how many columns it had.
    key: (u64, usize),
    /// The attachable's slot and the holder's, and whether what the holder has not set is taken too.
    copies: Vec<(u32, u32, bool)>,
    /// The slot, locator and axis of each `query.get_root_locator_offset`.
    offsets: Vec<(u32, String, usize)>,
    /// For each name of the setup, its slot in the attachable if it is a `context.`, else in the holder.
    setup: Vec<Source>,
    /// The lower-case text of each cell that has named a bone.
    bones: HashMap<Cell, String>,
}

enum Source {
    Own(u32),
    /// With the column in which an assignment waits.
    Holder(u32, Option<u32>),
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
        let rows = [self.row(item)?, holders.row(holder)?];
        if self.program.attachment.is_none() {
            return Err(Error::new(
                ErrorKind::Usage,
                "only an attachable can be held",
            ));
        }
        let mut link = match self.links.iter().position(|it| it.key == holders.key()) {
            Some(known) => self.links.swap_remove(known),
            None => self.link(holders)?,
        };
        let outcome = self.take_from(holders, &link, rows);
        self.set_up(item, holders, &link, rows);
        self.hang(holders, &mut link, rows);
        self.links.truncate(LINKS - 1);
        self.links.push(link);
        outcome
    }

    fn key(&self) -> (u64, usize) {
        let columns = self.store.table.columns().len();
        (self.program.engine.registry.stamp, columns)
    }

    fn link(&mut self, holders: &mut Herd) -> Result<Link, Error> {
        let mut setup = Vec::new();
        let script = (self.program.attachment.as_ref()).and_then(|it| it.setup.as_ref());
        for (_, name, is_assigned) in script.iter().flat_map(|it| &it.names) {
            let own = &self.program.engine.registry;
            setup.push(match name.starts_with("context.") {
                true => Source::Own(own.input_slot(name)?),
                false => holders.open_to_orders(name, *is_assigned)?,
            });
        }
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
            bones: HashMap::default(),
        })
    }

    fn open_to_orders(&mut self, name: &str, is_assigned: bool) -> Result<Source, Error> {
        let registry = &self.program.engine.registry;
        let slot = registry.input_slot(name)?;
        if !is_assigned {
            return Ok(Source::Holder(slot, None));
        }
        let order = registry.add_name(None, &format!("<order: {name}>"))?;
        if self.store.table.index(order).is_none() {
            self.orders.push([order, slot]);
        }
        self.store.ensure(slot);
        self.store.ensure(order);
        Ok(Source::Holder(slot, Some(order)))
    }

    fn is_public(&self, slot: u32) -> bool {
        let names = self.program.engine.registry.names();
        let root = names.tree.ancestors(slot).last().unwrap_or(slot);
        drop(names);
        let mut public = self.program.public.iter();
        public.any(|name| self.known_slot(name).is_ok_and(|it| it == Some(root)))
    }

    fn take_from(
        &mut self,
        holders: &Herd,
        link: &Link,
        [row, theirs]: [usize; 2],
    ) -> Result<(), Error> {
        for &(own, slot, is_asked) in &link.copies {
            let cell = holders.store.get(slot, theirs);
            if cell != Cell::UNSET || is_asked {
                let cell = self.cell(&holders.program.engine.value(cell))?;
                self.store.set(own, row, cell);
            }
        }
        let geometry = holders
            .look(holders.entities()[theirs])
            .and_then(|it| it.geometry());
        for (slot, locator, axis) in &link.offsets {
            let offset = geometry.and_then(|it| it.locator(locator)?.offset.get(*axis));
            (self.store).set(*slot, row, Cell::from(offset.copied().unwrap_or(0.0)));
        }
        Ok(())
    }

    fn set_up(&mut self, item: Entity, holders: &mut Herd, link: &Link, [row, theirs]: [usize; 2]) {
        let (engine, clock) = (&self.program.engine, self.program.clock);
        let Some(setup) = (self.program.attachment.as_mut()).and_then(|it| it.setup.as_mut())
        else {
            return;
        };
        let words = clock.random.into_iter().chain([clock.life_time]);
        let words = words.map(|slot| u64::from(self.store.get(slot, row).bits()));
        (setup.context).seed(words.fold(0, |seed, word| seed.rotate_left(21) ^ word));
        let mut outcome = Ok(());
        for (&(slot, ..), source) in setup.names.iter().zip(&link.setup) {
            let value = match *source {
                Source::Own(slot) => engine.value(self.store.get(slot, row)),
                Source::Holder(slot, _) => {
                    (holders.program.engine).value(holders.store.get(slot, theirs))
                }
            };
            outcome = outcome.and(setup.context.set_value(slot, value));
        }
        (setup.program).eval_with(&mut setup.context, &mut Caller(item.id()));
        for (&(own, ..), source) in setup.names.iter().zip(&link.setup) {
            if let Source::Holder(slot, Some(order)) = *source {
                let cell = (setup.context.value(own)).and_then(|value| holders.cell(&value));
                let assign = |cell| {
                    [slot, order]
                        .into_iter()
                        .for_each(|it| holders.store.set(it, theirs, cell))
                };
                outcome = outcome.and(cell.map(assign));
            }
        }
        if let Some(error) = setup.context.take_error().or(outcome.err())
            && let Some(place) = setup.place.take()
        {
            (self.stages.problems).push(place.problem(error.diagnostic().clone()));
        }
    }

    fn hang(&mut self, holders: &Herd, link: &mut Link, [row, theirs]: [usize; 2]) {
        let (Some(attachment), Some(look)) = (
            &self.program.attachment,
            holders.look(holders.entities()[theirs]),
        ) else {
            return;
        };
        if (attachment.anchors.iter()).any(|anchor| anchor.bone.slot().is_some()) {
            let part = Part {
                tile: row / TILE,
                only: Some(&[(row % TILE) as u32]),
                entities: &self.handles.entities,
            };
            (self.stages).run(&self.program, attachment.bind, &mut self.store, part);
        }
        for anchor in &attachment.anchors {
            let cell = self.store.read(anchor.bone, row);
            let text = || (self.program.engine.value(cell).text()).map(str::to_ascii_lowercase);
            // Numbers are no names, and there is no end to them.
            let key = if cell.float().is_nan() {
                cell
            } else {
                Cell::UNSET
            };
            let name = link
                .bones
                .entry(key)
                .or_insert_with(|| text().unwrap_or_default());
            let placed = look.geometry().and_then(|geometry| {
                let bone = geometry.bone(name)?;
                let pivot = placement([0.0; 3], geometry.bones()[bone].pivot());
                Some(product(look.matrices().get(bone)?, &pivot))
            });
            (self.store).set(anchor.is_held, row, Cell::from(f32::from(placed.is_some())));
            let elements = placed.iter().flatten().flatten();
            for (&slot, &element) in anchor.matrix.as_flattened().iter().zip(elements) {
                self.store.set(slot, row, Cell::from(element));
            }
        }
    }
}
