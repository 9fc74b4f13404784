//! Playing a scene. Each expected value is worked out by hand from the rule that the test names.

mod answers;
mod drawing;
mod items;
mod motion;
mod packs;

use molang_jit::Value;
use molang_jit::pack::Stack;
use molang_jit::play::{Entity, Floor, Library, Scene, View};
use serde_json::{Value as Json, json};

use crate::entities::{assert_near, back_ends, moved};

const TICK: f32 = 0.05;

/// A resource pack. Its types are one block tall, with a `body` and two hands, unless they say otherwise.
#[derive(Clone)]
struct Pack(Vec<(String, Json)>);

impl Pack {
    fn new() -> Self {
        let manifest = json!({ "header": { "min_engine_version": [1, 21, 0] }, "modules": [{ "type": "resources" }] });
        let controller = json!({ "geometry": "geometry.default", "materials": [{ "*": "material.default" }], "textures": ["texture.default"] });
        let bones = json!([
            { "name": "body", "locators": { "top": [0, 16, 0] } },
            { "name": "rightItem", "parent": "body", "pivot": [-8, 8, 0] },
            { "name": "leftItem", "parent": "body", "pivot": [8, 8, 0] },
        ]);
        let grip = json!([{ "name": "grip", "binding": "q.item_slot_to_bone_name(c.item_slot)", "pivot": [0, 24, 0] }]);
        Self(vec![("rp/manifest.json".to_owned(), manifest)])
            .with(json!({ "render_controllers": { "controller.render.plain": controller } }))
            .geometry("geometry.mob", bones)
            .geometry("geometry.item", grip)
    }

    /// One whose `t:mob` has this `pre_animation`.
    fn reading(script: &str) -> Self {
        Self::new().entity("t:mob", json!({ "scripts": { "pre_animation": [script] } }))
    }

    fn file(mut self, path: &str, json: Json) -> Self {
        self.0.retain(|(other, _)| other != path);
        self.0.push((path.to_owned(), json));
        self
    }

    fn with(self, json: Json) -> Self {
        let path = format!("rp/{}.json", self.0.len());
        self.file(&path, json)
    }

    fn geometry(self, id: &str, bones: Json) -> Self {
        let description = json!({ "identifier": id, "visible_bounds_width": 1, "visible_bounds_height": 1, "visible_bounds_offset": [0, 0.5, 0] });
        self.with(json!({ "format_version": "1.16.0", "minecraft:geometry": [{ "description": description, "bones": bones }] }))
    }

    fn entity(self, id: &str, keys: Json) -> Self {
        self.described(
            "minecraft:client_entity",
            id,
            json!({ "geometry": { "default": "geometry.mob" }, "enable_attachables": true }),
            keys,
        )
    }

    fn attachable(self, id: &str, keys: Json) -> Self {
        self.described(
            "minecraft:attachable",
            id,
            json!({ "geometry": { "default": "geometry.item" } }),
            keys,
        )
    }

    fn described(self, kind: &str, id: &str, mut description: Json, keys: Json) -> Self {
        let usual = json!({
            "identifier": id,
            "textures": { "default": id },
            "materials": { "default": "entity_alphatest" },
            "render_controllers": ["controller.render.plain"],
        });
        for more in [usual, keys] {
            description
                .as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
        }
        self.with(json!({ kind: { "description": description } }))
    }

    /// An effect that gives one particle of a long life, with these components besides.
    fn effect(self, id: &str, more: Json) -> Self {
        let mut components = json!({
            "minecraft:emitter_lifetime_once": { "active_time": 100 },
            "minecraft:emitter_rate_instant": { "num_particles": 1 },
            "minecraft:emitter_shape_point": { "direction": [1, 0, 0] },
            "minecraft:particle_lifetime_expression": { "max_lifetime": 100 },
            "minecraft:particle_appearance_billboard": { "size": [1, 1], "facing_camera_mode": "rotate_xyz" },
        });
        components
            .as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        let look = json!({ "material": "particles_blend", "texture": "dot" });
        let description = json!({ "identifier": id, "basic_render_parameters": look });
        self.with(
            json!({ "particle_effect": { "description": description, "components": components } }),
        )
    }

    fn stack(&self) -> Stack {
        let mut stack = Stack::new();
        stack.add_files(
            self.0
                .iter()
                .map(|(path, json)| (path.clone(), json.to_string())),
        );
        assert!(stack.problems().is_empty(), "{:?}", stack.problems());
        stack
    }

    /// Runs a test on each back end. All must show the same after every step, and leave no problem.
    fn play(&self, test: impl Fn(&mut Stage)) {
        let [first, others @ ..] = back_ends().map(|builder| {
            let library = builder.build(self.stack()).unwrap();
            let mut stage = Stage {
                scene: library.scene(),
                library,
                view: View::new([0.0; 3], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]),
                record: String::new(),
            };
            test(&mut stage);
            assert_eq!(stage.problems(), [""; 0]);
            stage.record
        });
        others.iter().for_each(|other| assert_eq!(*other, first));
    }
}

struct Stage {
    library: Library,
    scene: Scene,
    view: View,
    /// All that the steps have shown. A float prints every bit.
    record: String,
}

impl Stage {
    fn spawn(&mut self, id: &str) -> Entity {
        self.scene.spawn(id).unwrap()
    }

    fn set(&mut self, entity: Entity, name: &str, value: impl Into<Value>) {
        self.scene.set_value(entity, name, value).unwrap();
    }

    fn equip(&mut self, entity: Entity, slot: &str, item: &str) {
        self.scene.equip(entity, slot, item).unwrap();
    }

    fn step(&mut self, seconds: f32) {
        self.scene
            .step(seconds, &self.view, &mut Floor(-1000.0))
            .unwrap();
        for mesh in self.scene.meshes() {
            let variables = self
                .scene
                .herd(mesh.entity())
                .unwrap()
                .variables(mesh.entity());
            self.record += &format!("{:?} {variables:?}", Vec::from_iter(mesh.matrices()));
        }
        self.record += &format!("{:?}\n", self.particles());
    }

    fn value(&self, entity: Entity, name: &str) -> Value {
        self.scene
            .herd(entity)
            .unwrap()
            .value(entity, name)
            .unwrap()
    }

    /// The variables with these one-letter names.
    fn numbers<const N: usize>(&self, entity: Entity, letters: &[u8; N]) -> [f32; N] {
        letters.map(|letter| {
            self.value(entity, &format!("v.{}", letter as char))
                .number()
        })
    }

    /// The attachable in an entity's first slot that has one.
    fn item(&self, entity: Entity) -> Entity {
        self.scene.attachables(entity).next().unwrap().1
    }

    /// The identifier of each mesh's type.
    fn drawn(&self) -> Vec<&str> {
        self.scene
            .meshes()
            .map(|it| self.scene.herd(it.entity()).unwrap().id())
            .collect()
    }

    /// Where the first bone of an entity's first mesh takes a point of the model.
    fn point(&self, entity: Entity, point: [f32; 3]) -> [f32; 3] {
        let mesh = self
            .scene
            .meshes()
            .find(|it| it.entity() == entity)
            .unwrap();
        moved(&mesh.matrices().next().unwrap(), point)
    }

    fn particles(&self) -> Vec<[f32; 3]> {
        self.scene
            .layers()
            .iter()
            .flat_map(|it| it.instances())
            .map(|it| it.position)
            .collect()
    }

    fn inputs(&self, entity: Entity) -> Vec<String> {
        self.scene
            .inputs(entity)
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    fn problems(&mut self) -> Vec<String> {
        self.scene
            .take_problems()
            .iter()
            .map(|it| it.diagnostic().message().to_owned())
            .collect()
    }
}
