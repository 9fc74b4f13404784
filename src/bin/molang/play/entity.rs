//! Playing an entity, an attachable or a bare model, in a scene.

use std::array::from_fn;

use molang_jit::pack::Problem;
use molang_jit::play::{self, Camera, Entity, EntityEventKind, Motion, Scene, World};
use molang_jit::{Error, Value};

use super::entity_picture::add_mesh;
use super::entity_report::Report;
use super::particle::{Entry, add_events, add_layers};
use super::{Cast, Event, Player, note, refusal};
use crate::draw::{Polygon, Textures, Vector, View};
use crate::failure::Failure;

/// The picture has no perspective, but Molang may ask where the camera is.
const CAMERA_DISTANCE: f32 = 8.0;

/// The yaw at which an entity has the world's axes, and so faces -z.
const NORTH: f32 = 180.0;

/// Parts of the names of the inputs that follow from equipment.
const ABOUT_ITEMS: [&str; 5] = ["item", "equip", "holding", "armor", "head_gear"];

/// Entities that are all in one place, which the camera follows.
pub struct Entities {
    scene: Scene,
    world: Box<dyn World>,
    entities: Vec<Entity>,
    speed: f64,
    position: [f64; 3],
    /// Those of a skin, which no scene reports.
    problems: Vec<Problem>,
}

/// From an entity to the camera.
fn eye() -> Vector {
    View::BACK.map(|part| part * CAMERA_DISTANCE)
}

impl Entities {
    fn add(&mut self, cast: &Cast, items: &[(&str, &str)]) -> Result<(), Error> {
        let (flags, scene) = (cast.entity, &mut self.scene);
        let texture = flags.texture.as_deref().unwrap_or_default();
        let skin = flags
            .geometry
            .as_ref()
            .map(|id| cast.library.skin(id, texture))
            .transpose()?;
        for row in 0..cast.count as u64 {
            let entity = match (&flags.entity, &skin) {
                (None, Some(model)) => scene.spawn_model(model)?,
                _ => scene.spawn(cast.id)?,
            };
            if let (Some(_), Some(skin)) = (&flags.entity, &skin) {
                scene.set_skin(entity, skin)?;
            }
            scene.seed(entity, cast.seed.wrapping_add(row << 32));
            scene.move_to(entity, Motion::at(self.position).yaw(NORTH));
            items
                .iter()
                .try_for_each(|&(slot, item)| scene.equip(entity, slot, item))?;
            flags
                .animation()
                .map(|it| scene.play(entity, it))
                .transpose()?;
            self.entities.push(entity);
        }
        self.problems = skin
            .iter()
            .flat_map(|it| it.problems())
            .filter(|_| flags.entity.is_some())
            .cloned()
            .collect();
        Ok(())
    }

    /// An item that could change nothing is taken for a mistake.
    fn check_items(&self, cast: &Cast, items: &[(&str, &str)]) -> Result<(), Error> {
        let inputs = self
            .scene
            .herd(self.entities[0])
            .into_iter()
            .flat_map(|it| it.inputs());
        let asks = inputs
            .into_iter()
            .any(|it| ABOUT_ITEMS.iter().any(|word| it.name().contains(word)));
        let mut idle = items
            .iter()
            .filter(|(_, item)| !asks && !cast.library.has_attachable_for(item));
        idle.try_for_each(|(_, item)| cast.library.attachable(item).map(drop))?;
        if !cast.is_pictured && self.scene.attachables(self.entities[0]).count() < items.len() {
            note("an item that has no attachable on this entity is not drawn");
        }
        Ok(())
    }

    /// The first entity, and then its attachables.
    fn first(&self) -> impl Iterator<Item = Entity> {
        let items = self.scene.attachables(self.entities[0]).map(|(_, it)| it);
        [self.entities[0]].into_iter().chain(items)
    }
}

impl Player for Entities {
    type Report = Report;
    const REPORTS_AS_PICTURED: bool = true;

    fn start(cast: &Cast) -> Result<Self, Failure> {
        // An entity plays the same alone, and the picture is of the first.
        let count = if cast.is_pictured { 1 } else { cast.count };
        let items = cast
            .entity
            .items()
            .map_err(|it| Failure::Usage(it.to_owned()))?;
        let mut new = Self {
            scene: cast.library.scene(),
            world: cast.world(),
            entities: Vec::new(),
            speed: cast.entity.walk.unwrap_or(0.0),
            position: [0.0; 3],
            problems: Vec::new(),
        };
        new.scene.particles().seed(cast.seed);
        new.scene.particles().set_parallel(false);
        new.add(&Cast { count, ..*cast }, &items).map_err(refusal)?;
        new.check_items(cast, &items).map_err(refusal)?;
        Ok(new)
    }

    fn inputs(&self) -> Vec<String> {
        let names = self.first().flat_map(|entity| {
            let is_unset = move |name: &String| {
                self.scene
                    .herd(entity)
                    .is_some_and(|it| matches!(it.value(entity, name), Ok(Value::Missing)))
            };
            self.scene
                .inputs(entity)
                .into_iter()
                .map(|it| it.to_string())
                .filter(is_unset)
        });
        let mut names: Vec<String> = names.collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let mut items = Vec::new();
        for &entity in &self.entities {
            items.extend(self.scene.attachables(entity).map(|(_, it)| it));
            for each in items.drain(..).chain([entity]) {
                self.scene.set_value(each, name, value.clone())?;
            }
        }
        Ok(())
    }

    fn step(&mut self, seconds: f32) {
        if self.speed != 0.0 {
            self.position[2] -= self.speed * f64::from(seconds);
            let motion = Motion::at(self.position).yaw(NORTH);
            self.entities
                .iter()
                .for_each(|&it| _ = self.scene.move_to(it, motion));
        }
        let camera = from_fn(|axis| self.position[axis] + f64::from(eye()[axis]));
        let view = play::View::looking_at(camera, self.position);
        let stepped = self.scene.step(seconds, &view, &mut *self.world);
        stepped.expect("the flags allow no negative or endless step");
    }

    fn report(&mut self) -> Report {
        let origin = self.scene.origin();
        let feet: Vector = from_fn(|axis| (self.position[axis] - origin[axis]) as f32);
        let camera = Camera::looking_at(from_fn(|axis| feet[axis] + eye()[axis]), feet);
        let mut report = Report::of(&self.scene, self.entities[0]);
        report.particles = Entry::list(self.scene.particles(), &camera, feet.map(|part| -part));
        report
    }

    fn alive(&self) -> usize {
        self.entities.len()
    }

    fn events(&mut self, time: f32, events: &mut Vec<Event>) {
        for entity in self.first() {
            let all = self
                .scene
                .herd(entity)
                .into_iter()
                .flat_map(|it| it.events());
            for event in all.filter(|it| it.entity() == entity) {
                let kind = match event.kind() {
                    EntityEventKind::Sound => "sound",
                    EntityEventKind::Particle => "particle",
                    EntityEventKind::Command => "command",
                    _ => continue,
                };
                let name = event.name().to_owned();
                events.push(Event { time, kind, name });
            }
        }
        // An effect's events do not say whose they are.
        if self.entities.len() == 1 {
            add_events(self.scene.particles(), time, events);
        }
    }

    fn problems(&mut self) -> Vec<Problem> {
        self.problems
            .drain(..)
            .chain(self.scene.take_problems())
            .collect()
    }

    fn polygons(&mut self, textures: &mut Textures, polygons: &mut Vec<Polygon>) {
        self.scene
            .meshes()
            .for_each(|mesh| add_mesh(mesh, eye(), textures, polygons));
        add_layers(self.scene.layers(), eye(), textures, polygons);
    }
}
