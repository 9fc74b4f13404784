//! What the player must know of an effect beside its stages.

use std::sync::Arc;

use super::emitter::LocalSpace;
use super::events::{Child, EventReader, Node, Timeline, Trigger};
use super::source::{Field, Source};
use crate::pack::{Definition, Place};
use crate::play::particles::slots::Slots;

/// The least speed at which a collision fires an event, in blocks a second.
const LEAST_EVENT_SPEED: f32 = 2.0;

pub struct Rules {
    pub id: Arc<str>,
    pub place: Place,
    pub slots: Slots,
    pub texture: String,
    pub material: String,
    pub is_lit: bool,

    pub is_manual: bool,
    /// Whether it emits a burst for each loop, and has no cap.
    pub is_instant: bool,
    /// Whether its loops have a length.
    pub is_timed: bool,
    /// Whether nothing is left for it to do after its burst.
    pub ends_with_burst: bool,
    pub local_space: LocalSpace,
    /// Whether a particle's place or look may be wrong until its first update.
    pub needs_settling: bool,
    pub collision: Option<Collision>,
    /// Blocks, and whether a particle expires in them or outside them.
    pub block_tests: Vec<(Vec<String>, bool)>,

    pub events: Vec<Node>,
    pub children: Vec<Child>,
    pub emitter: Life,
    pub particle: Life,
    pub distances: Timeline,
    pub repeating_distances: Timeline,
}

/// The events in the life of an emitter or a particle.
pub struct Life {
    pub creation: Trigger,
    pub expiration: Trigger,
    pub timeline: Timeline,
}

pub struct Collision {
    pub radius: f32,
    pub restitution: f32,
    pub drag: f32,
    pub expires: bool,
    /// Each with the least speed that fires it.
    pub events: Vec<(f32, Trigger)>,
}

impl Rules {
    /// Also gives the events' expressions.
    pub(super) fn read<'a>(
        source: &'a Source<'a>,
        definition: Definition,
        slots: Slots,
    ) -> (Self, Vec<Field<'a>>) {
        let reader = EventReader::new(source);
        let drawing = (source.effect.get("description")).get("basic_render_parameters");
        let text = |key| source.name(drawing.get(key)).unwrap_or_default().to_owned();
        let triggers = source.component("emitter_lifetime_events");
        let emitter = Life::read(&reader, triggers);
        let distances = reader.timeline(triggers.get("travel_distance_events"));
        let repeating = |entry: Field<'a>| {
            let distance = source.plain(entry.get("distance"))?;
            Some((distance, reader.trigger(entry.get("effects"))))
        };
        let repeating_distances = triggers.get("looping_travel_distance_events").each();
        let repeating_distances: Timeline = repeating_distances.filter_map(repeating).collect();
        let waits = [&emitter.timeline, &distances, &repeating_distances];
        let waits = waits.iter().any(|timeline| !timeline.is_empty());
        let block_test = |(name, expires_inside)| {
            let blocks = source.component(name).each();
            let blocks = blocks.filter_map(|block| source.name(block).map(str::to_owned));
            Some((blocks.collect::<Vec<_>>(), expires_inside)).filter(|test| !test.0.is_empty())
        };
        let block_tests = [
            ("particle_expire_if_in_blocks", true),
            ("particle_expire_if_not_in_blocks", false),
        ];
        let (rate, lifetime) = (source.rate().0, source.lifetime().0);
        let rules = Self {
            id: definition.id.into(),
            place: definition.json.key_place(),
            slots,
            texture: text("texture"),
            material: text("material"),
            is_lit: source.component("particle_appearance_lighting").exists(),
            is_manual: rate == "manual",
            is_instant: rate == "instant",
            is_timed: lifetime != "expression",
            ends_with_burst: rate == "instant" && lifetime == "once" && !waits,
            local_space: source.local_space(),
            needs_settling: source.particle_script("per_update_expression").exists()
                || source.component("particle_motion_parametric").exists(),
            collision: Collision::read(source, &reader),
            block_tests: block_tests.into_iter().filter_map(block_test).collect(),
            emitter,
            particle: Life::read(&reader, source.component("particle_lifetime_events")),
            distances,
            repeating_distances,
            events: reader.events,
            children: reader.children,
        };
        (rules, reader.scripts)
    }

    /// Whether anything depends on how its emitters move.
    pub fn minds_travel(&self) -> bool {
        let has_events = !self.distances.is_empty() || !self.repeating_distances.is_empty();
        has_events || self.local_space.velocity
    }
}

impl Life {
    fn read<'a>(reader: &EventReader<'a>, triggers: Field<'a>) -> Self {
        Self {
            creation: reader.trigger(triggers.get("creation_event")),
            expiration: reader.trigger(triggers.get("expiration_event")),
            timeline: reader.timeline(triggers.get("timeline")),
        }
    }

    /// The time of the timeline's entry at this index, or one that never comes.
    pub fn time(&self, index: usize) -> f32 {
        self.timeline.get(index).map_or(f32::MAX, |entry| entry.0)
    }
}

impl Collision {
    fn read<'a>(source: &Source<'a>, reader: &EventReader<'a>) -> Option<Self> {
        let collision = source.component("particle_motion_collision");
        let plain = |key| source.plain(collision.get(key)).unwrap_or(0.0);
        let event = |event: Field<'a>| {
            let speed = source.plain(event.get("min_speed")).unwrap_or(0.0);
            (
                speed.max(LEAST_EVENT_SPEED),
                reader.trigger(event.get("event")),
            )
        };
        collision.exists().then(|| Self {
            radius: plain("collision_radius").clamp(0.0, 0.5),
            restitution: plain("coefficient_of_restitution"),
            drag: plain("collision_drag"),
            expires: source.flag(collision.get("expire_on_contact")),
            events: collision.get("events").each().map(event).collect(),
        })
    }
}
