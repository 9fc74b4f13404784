//! A place in the tree of animations, and what it gives the expressions there.

use std::rc::Rc;

use foldhash::HashMap;

use super::columns::Stored;
use crate::ir::compose::Number;
use crate::play::entities::model::{Entry, State};
use crate::play::entities::program::Arguments;

#[derive(Clone)]
pub(super) struct Scope {
    /// The short names that lead here.
    pub path: Rc<str>,
    /// The product of the weights on the way, which is never negative.
    pub weight: Stored,
    /// A number that changes each time that the nearest state is entered. It is never 0.
    pub visit: Stored,
    /// The machine and the index of that state.
    pub parent: Option<(usize, usize)>,
    /// The slot that counts that machine's visits.
    pub visits: Option<u32>,
    pub anim_time: Option<u32>,
    pub state_time: Option<u32>,
    /// Whether all of the state's clips have played through, and whether any has.
    pub finished: Option<[u32; 2]>,
    /// Whether the state's clips must note that they have.
    pub counts_finishes: bool,
    /// In a routine, a number that gives each place that calls it other random numbers.
    pub salt: Option<u32>,
    /// Whether most entities probably play this.
    pub is_hot: bool,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            path: "animate".into(),
            weight: Stored::ONE,
            visit: Stored::ONE,
            parent: None,
            visits: None,
            anim_time: None,
            state_time: None,
            finished: None,
            counts_finishes: false,
            salt: None,
            is_hot: true,
        }
    }
}

impl Scope {
    /// The scope of code that gets these values through parameters.
    pub fn of_parameters([anim_time, state_time, all, any]: Arguments<u32>) -> Self {
        Self {
            anim_time: Some(anim_time),
            state_time: Some(state_time),
            finished: Some([all, any]),
            ..Self::default()
        }
    }

    /// Outside a clip, `anim_time` is the state's time.
    pub fn arguments(&self) -> Arguments<Stored> {
        let [all, any] = [0, 1].map(|which| self.finished.map(|both| both[which]));
        let slots = [
            self.anim_time.or(self.state_time),
            self.state_time,
            all,
            any,
        ];
        slots.map(|slot| slot.map_or(Stored::ZERO, Stored::Slot))
    }

    /// The path of one of the states of the controller that is played here.
    pub fn state_path(&self, state: &State) -> Rc<str> {
        format!("{}/{:?}", self.path, shortened(&state.name.written)).into()
    }
}

/// What one expression reads besides.
#[derive(Clone, Copy, Default)]
pub(super) struct Locals<'a> {
    pub this: Option<Number<'a>>,
    pub lerp_time: Option<Number<'a>>,
    /// In place of the scope's.
    pub anim_time: Option<Number<'a>>,
}

/// A name as it stands in a path, which repeats it for all that is below.
fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(100)]
}

/// Each entry with its path, which stays the same when a pack gains other entries.
pub(super) fn paths<'e>(
    entries: &'e [Entry],
    parent: &str,
) -> impl Iterator<Item = (&'e Entry, Rc<str>)> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    entries.iter().map(move |entry| {
        let name = shortened(&entry.name.written);
        let count = counts.entry(name).or_default();
        *count += 1;
        (entry, format!("{parent}/{name:?}{count}").into())
    })
}
