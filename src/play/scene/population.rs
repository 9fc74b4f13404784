//! All of a scene's entities of one type.

use std::sync::Arc;

use super::actor::{Actor, HeldItems, Sight};
use super::answers::Answers;
use super::clock::Elapsed;
use super::condition::{Condition, Subject};
use super::defaults::Defaults;
use super::equipment::Candidates;
use super::facts::in_full;
use super::measures::Moment;
use super::motion::offset;
use super::offscreen::Offscreen;
use super::server_scale;
use super::view::View;
use super::wardrobe::Wardrobe;
use crate::base::error::Error;
use crate::pack::assets::Term;
use crate::pack::{Problem, Problems};
use crate::play::vector::Vec3;
use crate::play::{Herd, Input, Library, Look, Particles};

/// The clip by which Mojang's thrown items face the camera.
const BILLBOARD: &str = "animation.actor.billboard";

pub(super) struct Population {
    /// Its identifier in lower case, with a namespace.
    pub id: Arc<str>,
    pub herd: Herd,
    /// By the herd's rows.
    pub actors: Vec<Actor>,
    pub answers: Answers,
    pub candidates: Candidates,
    /// Whether it starts effects, which the particles must then follow.
    pub starts_effects: bool,
    /// Whether any of its entities has ever had an item that an attachable may draw.
    pub has_attachables: bool,
    /// Whether the last step had it. It needs one more once it is empty, which ends its effects.
    pub is_active: bool,
    /// Whether it is one of Mojang's sprites. The game does not turn those, so their files face the camera
    /// from a yaw of 0.
    pub faces_camera: bool,
    keys: Keys,
    /// The herd's [revision](Herd::revision) when its inputs were last looked at.
    revision: Option<usize>,
    /// Of one of Mojang's types: `q.is_baby`, and the server's scale for an adult and for a baby.
    server_scale: Option<(Input, [f32; 2])>,
}

/// The description's Molang that its herd does not run.
#[derive(Default)]
struct Keys {
    offscreen: Offscreen,
    hide_held_items: Option<Condition>,
    held_item_scale: Option<Condition>,
}

impl Population {
    pub fn new(
        herd: Herd,
        library: &Library,
        particles: &mut Particles,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Error> {
        let (id, of_properties): (Arc<str>, _) = (in_full(herd.id()).into(), Problems::default());
        let defaults = Defaults::new(
            &herd.id().to_ascii_lowercase().into(),
            library.stack(),
            &of_properties,
        );
        problems.extend(of_properties.take());
        let mut new = Self {
            id,
            herd,
            actors: Vec::new(),
            answers: Answers::new(library, defaults),
            candidates: Candidates::new(library.limits()),
            starts_effects: false,
            has_attachables: false,
            is_active: false,
            faces_camera: false,
            keys: Keys::default(),
            revision: None,
            server_scale: None,
        };
        if let Some(scales) = server_scale::of_type(new.herd.id()) {
            new.server_scale = Some((new.herd.input("query.is_baby")?, scales));
            new.faces_camera = new
                .herd
                .description()
                .animations
                .list
                .iter()
                .any(|it| &*it.target.lower == BILLBOARD);
        }
        let description = new.herd.description().clone();
        let mut key = |term: &Option<Term>| {
            Condition::new(term.as_ref()?, library, |name| new.want(name), problems)
        };
        let keys = Keys {
            offscreen: Offscreen::new(&description, &mut key),
            hide_held_items: key(&description.scripts.hide_held_items),
            held_item_scale: key(&description.held_item_scale),
        };
        new.keys = keys;
        new.catch_up(particles)?;
        Ok(new)
    }

    /// Has a name answered from now on, if the scene can.
    pub fn want(&mut self, name: &str) -> Result<Input, Error> {
        self.herd.add_guest(name)?;
        self.answers.want(name, &mut self.herd, &mut self.actors)
    }

    /// Takes in the code that the herd has gained, such as a server's clip.
    pub fn catch_up(&mut self, particles: &mut Particles) -> Result<(), Error> {
        if self.revision != Some(self.herd.revision()) {
            self.starts_effects = self.herd.starts_effects();
            self.keys.offscreen.has_effects_on_locators = self.herd.has_effects_on_locators();
            for name in self.herd.inputs().to_vec() {
                self.want(name.text())?;
            }
            for name in particles.queries_of(&self.herd) {
                self.want(&name)?;
            }
            self.revision = Some(self.herd.revision());
        }
        Ok(())
    }

    /// Moves its entities on, and answers their inputs.
    #[inline]
    pub fn advance(&mut self, elapsed: &Elapsed, moment: &Moment, problems: &mut Vec<Problem>) {
        for row in 0..self.actors.len() {
            self.actors[row].advance(elapsed);
            self.refresh(row, problems);
        }
        self.answers.measure(&mut self.herd, &self.actors, moment);
    }

    /// Brings an entity's facts and its scale up to date, if anything has changed.
    #[inline]
    pub fn refresh(&mut self, row: usize, problems: &mut Vec<Problem>) {
        if std::mem::take(&mut self.actors[row].is_stale) {
            let stated = self
                .answers
                .state_facts(&mut self.herd, row, &self.actors[row]);
            report(stated, &self.herd, problems);
            self.rescale(row);
        }
    }

    pub fn rescale(&mut self, row: usize) {
        let usual = self.server_scale.map_or(1.0, |(is_baby, scales)| {
            scales[usize::from(self.herd.read(row, is_baby).is_true())]
        });
        let actor = &mut self.actors[row];
        actor.scale = actor.own_scale.unwrap_or(usual);
    }

    /// Finds who is in view, and spares the others their bones as their files allow.
    #[inline]
    pub fn cull(&mut self, view: &View, wardrobe: &mut Wardrobe, problems: &mut Vec<Problem>) {
        for (row, actor) in self.actors.iter_mut().enumerate() {
            let subject = Subject {
                herd: &self.herd,
                row,
                seed: actor.seed,
                slot: None,
            };
            // Only a step says which geometry a new entity has, and how large it is.
            let sight =
                if actor.sight == Sight::New || is_in_view(actor, self.herd.look_at(row), view) {
                    Sight::Seen
                } else if self.keys.offscreen.needs_bones(subject, problems)
                    || wardrobe.needs_bones(actor, problems)
                {
                    Sight::Posed
                } else {
                    Sight::Hidden
                };
            if std::mem::replace(&mut actor.sight, sight) != sight {
                self.herd.hide(row, sight == Sight::Hidden);
            }
        }
    }

    /// Evaluates the keys about held items, which may read what the step has assigned.
    #[inline]
    pub fn judge_held_items(&mut self, problems: &mut Vec<Problem>) {
        let Keys {
            hide_held_items,
            held_item_scale,
            ..
        } = &mut self.keys;
        if hide_held_items.is_none() && held_item_scale.is_none() {
            return;
        }
        for (row, actor) in self.actors.iter_mut().enumerate() {
            let subject = Subject {
                herd: &self.herd,
                row,
                seed: actor.seed,
                slot: None,
            };
            actor.held_items = HeldItems {
                scale: held_item_scale
                    .as_mut()
                    .map_or(1.0, |it| it.of(subject, problems).number()),
                are_hidden: hide_held_items
                    .as_mut()
                    .is_some_and(|it| it.of(subject, problems).is_true()),
            };
        }
    }
}

/// A geometry that does not say how large it is may always be seen.
#[inline]
fn is_in_view(actor: &Actor, look: Look, view: &View) -> bool {
    let position = offset(view.position, actor.travel.now.position);
    if view.sees(position, 0.0) {
        return true;
    }
    let Some(bounds) = look.geometry().and_then(|it| it.visible_bounds()) else {
        return true;
    };
    // A sphere about its feet holds its box however it is turned, even once it has fallen.
    let corner =
        Vec3([bounds.width, bounds.height, bounds.width]) * 0.5 + Vec3(bounds.offset.map(f32::abs));
    let scale = look
        .scale()
        .into_iter()
        .fold(1.0, |most, it| it.abs().max(most));
    view.sees(position, corner.length() * scale * actor.scale.abs())
}

/// Blames a herd's file for a limit that a step has met. A list that is not taken does not grow for ever.
#[inline]
pub(super) fn report(outcome: Result<(), Error>, herd: &Herd, problems: &mut Vec<Problem>) {
    if let Err(error) = outcome {
        let problem = herd
            .description()
            .id
            .place
            .problem(error.diagnostic().clone());
        if problems
            .iter()
            .all(|it| it.to_string() != problem.to_string())
        {
            problems.push(problem);
        }
    }
}
