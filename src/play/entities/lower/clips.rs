//! Which of a type's clips are compiled in line, and the routines of the others.

use std::rc::Rc;

use foldhash::HashMap;

use super::builder::Builder;
use super::clip::Routine;
use super::events;
use super::pose::Pose;
use super::scope::Scope;
use crate::play::entities::model::{Clip, Entry, Node};
use crate::play::entities::program::Step;

/// A clip is copied into each place that plays it only if all the further copies come to no more
/// than this many instructions. That saves the calls, and lets the optimiser see its neighbours.
const COPIES: usize = 256;

/// Each map is by the address of the clip.
#[derive(Default)]
pub(super) struct Clips {
    places: HashMap<*const Clip, usize>,
    first_actions: HashMap<*const Clip, usize>,
    indices: HashMap<*const Clip, usize>,
    routines: Vec<Routine>,
    calls: usize,
}

impl Clips {
    /// Counts the places of each clip, among the first `most` entries of the tree.
    pub fn new(animate: &[Entry], most: usize) -> Self {
        let (mut clips, mut lists) = (Self::default(), vec![animate.iter()]);
        let mut left = most;
        while let Some(list) = lists.last_mut().filter(|_| left > 0) {
            let Some(entry) = list.next() else {
                lists.pop();
                continue;
            };
            left -= 1;
            match &entry.node {
                Node::Clip(clip) => *clips.places.entry(Rc::as_ptr(clip)).or_default() += 1,
                Node::Controller(it) => {
                    lists.extend(it.states.iter().rev().map(|it| it.entries.iter()))
                }
            }
        }
        clips
    }

    pub fn is_routine(&self, clip: &Clip) -> bool {
        let places = self.places.get(&std::ptr::from_ref(clip));
        let size = (clip.timing + clip.posing).size;
        places.is_none_or(|places| (places - 1).saturating_mul(size) > COPIES)
    }

    /// The first action of a clip that is compiled in line. Its events are compiled only once.
    pub fn first_action(&mut self, b: &mut Builder, clip: &Clip) -> usize {
        *self
            .first_actions
            .entry(clip)
            .or_insert_with(|| events::actions(b, &clip.events).start)
    }

    /// Lowers a call of a clip's routine, which is compiled if this is the first.
    pub fn call<'a>(
        &mut self,
        b: &mut Builder<'a>,
        pose: &mut Pose<'a>,
        clip: &Clip,
        scope: &Scope,
    ) {
        let index = *self.indices.entry(clip).or_insert_with(|| {
            self.routines.push(Routine::new(b, pose, clip));
            self.routines.len() - 1
        });
        self.calls += 1;
        self.routines[index].call(b, index, clip, scope, self.calls as f32);
        pose.changed.extend(&self.routines[index].changed);
        b.schedule.charge(self.routines[index].changed.len() / 16);
    }

    /// How many instructions a further place would add.
    pub fn size_of_call(&self, clip: &Clip) -> usize {
        match self.indices.contains_key(&std::ptr::from_ref(clip)) {
            true => 0,
            false => (clip.timing + clip.posing).size,
        }
    }

    pub fn into_routines(self) -> Vec<Vec<Step>> {
        self.routines
            .into_iter()
            .map(|routine| routine.steps)
            .collect()
    }
}
