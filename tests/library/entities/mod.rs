//! Playing entities. Each expected value is worked out by hand from the rule that the test names.

mod attachables;
mod budgets;
mod controllers;
mod events;
mod faults;
mod herds;
mod keyframes;
mod packs;
mod poses;
mod recorded;
mod rendering;
mod served;
mod skins;
mod values;

use molang_jit::pack::Stack;
use molang_jit::play::{Entity, Herd, Library, LibraryBuilder, Look, Pose};
use molang_jit::{Backend, Limits, Options, Value};
use serde_json::{Value as Json, json};

const ID: &str = "test:mob";

/// Generated loops at each width, kernels with and without the optimiser, and the interpreter.
pub fn back_ends() -> [LibraryBuilder; 6] {
    let with = |options: Options| Library::builder().options(options);
    let kernels = Options::new().backend(Backend::Interpreter);
    [
        with(Options::new()),
        with(Options::new().max_vector_bits(256)),
        with(Options::new().max_vector_bits(128)),
        with(kernels.clone()),
        with(kernels.clone().optimise(false)),
        with(kernels).molang_limits(Limits::new().native_instructions(0)),
    ]
}

/// The files of one mob. It has a `body` with an `Arm` on it, and its short names are the keys.
#[derive(Clone)]
struct Mob {
    description: Json,
    files: Vec<(String, Json)>,
}

impl Mob {
    fn new() -> Self {
        let mob = Self {
            description: json!({ "identifier": ID, "geometry": { "default": "geometry.default" } }),
            files: Vec::new(),
        };
        mob.bones(json!([
            { "name": "body", "pivot": [0, 10, 0] },
            { "name": "Arm", "parent": "body", "pivot": [4, 20, 0], "locators": { "Hand": [4, 12, 0] } },
        ]))
    }

    /// One that plays a single clip.
    fn playing(clip: Json) -> Self {
        Self::new().clip("a", clip).script("animate", json!(["a"]))
    }

    /// One that plays a single controller, named `c`.
    fn controlled(states: Json) -> Self {
        (Self::new().controller("c", states)).script("animate", json!(["c"]))
    }

    fn file(mut self, path: &str, json: Json) -> Self {
        self.files.retain(|(other, _)| other != path);
        self.files.push((path.to_owned(), json));
        self
    }

    fn with(mut self, key: &str, value: Json) -> Self {
        self.description[key] = value;
        self
    }

    fn bones(self, bones: Json) -> Self {
        self.geometry("default", bones)
    }

    fn geometry(mut self, name: &str, bones: Json) -> Self {
        let id = format!("geometry.{name}");
        self.description["geometry"][name] = json!(id);
        self.file(
            &format!("models/{name}.json"),
            json!({ id: { "bones": bones } }),
        )
    }

    fn script(mut self, key: &str, value: Json) -> Self {
        self.description["scripts"][key] = value;
        self
    }

    fn clip(mut self, name: &str, clip: Json) -> Self {
        let id = format!("animation.{name}");
        self.description["animations"][name] = json!(id);
        self.file(
            &format!("animations/{name}.json"),
            json!({ "animations": { id: clip } }),
        )
    }

    fn controller(mut self, name: &str, states: Json) -> Self {
        let id = format!("controller.animation.{name}");
        self.description["animations"][name] = json!(id);
        let file = json!({ "animation_controllers": { id: { "states": states } } });
        self.file(&format!("animation_controllers/{name}.json"), file)
    }

    fn renderer(self, name: &str, controller: Json) -> Self {
        let file = json!({ "render_controllers": { name: controller } });
        self.file(&format!("render_controllers/{name}.json"), file)
    }

    fn stack(&self) -> Stack {
        let entity = json!({ "minecraft:client_entity": { "description": self.description } });
        let manifest = json!({
            "header": { "min_engine_version": [1, 21, 0] },
            "modules": [{ "type": "resources" }],
        });
        let mob = (self.clone().file("entity/mob.json", entity)).file("manifest.json", manifest);
        let mut stack = Stack::new();
        let text = |json: Json| serde_json::to_string_pretty(&json).unwrap();
        stack.add_files(mob.files.into_iter().map(|(path, json)| (path, text(json))));
        assert!(stack.problems().is_empty(), "{:?}", stack.problems());
        stack
    }

    fn herd(&self) -> Herd {
        Library::new(self.stack()).herd(ID).unwrap()
    }

    /// Starts it on every back end. It must have no problems, and be vectorised where it can be.
    fn start(&self) -> Troupe {
        let mut troupe = self.start_with(|builder| builder);
        assert_eq!(troupe.problems(), [""; 0]);
        troupe.is_regular = true;
        troupe
    }

    fn start_with(&self, set_up: impl Fn(LibraryBuilder) -> LibraryBuilder) -> Troupe {
        Troupe::new(&self.stack(), ID, set_up)
    }
}

/// A looping clip that turns the arm about x.
fn turning(degrees: impl Into<Json>) -> Json {
    json!({ "loop": true, "bones": { "arm": { "rotation": [degrees.into(), 0, 0] } } })
}

/// One entity on each back end, which must agree after every step.
struct Troupe {
    players: [(Herd, Entity); 6],
    is_regular: bool,
}

impl Troupe {
    fn new(stack: &Stack, id: &str, set_up: impl Fn(LibraryBuilder) -> LibraryBuilder) -> Self {
        let start = |builder| {
            let mut herd = set_up(builder)
                .build(stack.clone())
                .unwrap()
                .herd(id)
                .unwrap();
            let entity = herd.spawn();
            (herd, entity)
        };
        Self {
            players: back_ends().map(start),
            is_regular: false,
        }
    }

    fn each(&mut self, act: impl Fn(&mut Herd, Entity)) -> &mut Self {
        self.players
            .iter_mut()
            .for_each(|(herd, entity)| act(herd, *entity));
        self
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        let value = value.into();
        for (herd, entity) in &mut self.players {
            herd.set_value(*entity, name, value.clone()).unwrap();
        }
        self
    }

    #[track_caller]
    fn step(&mut self, seconds: f32) -> &mut Self {
        (self.players.iter_mut()).for_each(|(herd, _)| herd.step(seconds).unwrap());
        let [first, others @ ..] = self.players.each_ref().map(|it| portrait(&it.0, it.1));
        others.iter().for_each(|other| assert_eq!(*other, first));
        if self.is_regular {
            let vectorised = self.players.each_ref().map(|it| it.0.is_vectorised());
            assert_eq!(vectorised, [true, true, true, true, true, false]);
        }
        self
    }

    /// The arm's turn about x after each of some steps.
    #[track_caller]
    fn turns<const N: usize>(&mut self, seconds: f32) -> [f32; N] {
        [(); N].map(|()| self.step(seconds).turn())
    }

    fn turn(&self) -> f32 {
        self.pose("arm").rotation[0]
    }

    fn look(&self) -> Look<'_> {
        self.players[0].0.look(self.players[0].1).unwrap()
    }

    fn pose(&self, bone: &str) -> Pose {
        let bone = self.look().geometry().unwrap().bone(bone).unwrap();
        self.look().pose(bone).unwrap()
    }

    /// Where a bone takes a point of the model.
    fn point(&self, bone: &str, point: [f32; 3]) -> [f32; 3] {
        let bone = self.look().geometry().unwrap().bone(bone).unwrap();
        moved(&self.look().matrices()[bone], point)
    }

    fn number(&self, name: &str) -> f32 {
        let (herd, entity) = &self.players[0];
        herd.value(*entity, name).unwrap().number()
    }

    fn states(&self) -> String {
        let states = self
            .look()
            .states()
            .map(|(name, state)| format!("{name}={state}"));
        states.collect::<Vec<_>>().join(" ")
    }

    fn events(&self) -> String {
        events(&self.players[0].0, self.players[0].1)
    }

    fn problems(&mut self) -> Vec<String> {
        problems(&mut self.players[0].0)
    }
}

pub fn moved(matrix: &[[f32; 4]; 3], [x, y, z]: [f32; 3]) -> [f32; 3] {
    matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3])
}

fn problems(herd: &mut Herd) -> Vec<String> {
    let problems = herd.take_problems().into_iter();
    let file = |path: &str| path.rsplit('/').next().unwrap().to_owned();
    (problems.map(|it| {
        format!(
            "{}:{}: {}",
            file(it.file()),
            it.line(),
            it.diagnostic().message()
        )
    }))
    .collect()
}

fn events(herd: &Herd, entity: Entity) -> String {
    let own = herd.events().filter(|event| event.entity() == entity);
    let events = own.map(|event| format!("{:?} {}", event.kind(), event.name()));
    events.collect::<Vec<_>>().join(", ")
}

/// All that a host can see of an entity. A float prints every bit.
fn portrait(herd: &Herd, entity: Entity) -> String {
    let look = herd.look(entity).unwrap();
    let poses: Vec<Pose> = (0..).map_while(|bone| look.pose(bone)).collect();
    let (states, variables) = (look.states().collect::<Vec<_>>(), herd.variables(entity));
    let (scale, matrices, events) = (look.scale(), look.matrices(), events(herd, entity));
    let mut text = format!("{poses:?} {states:?} {variables:?} {scale:?} {matrices:?} {events}");
    for draw in look.draws() {
        let bones = 0..draw.geometry().bones().len();
        let parts: Vec<_> = bones
            .map(|it| (draw.is_visible(it), draw.material(it)))
            .collect();
        let (textures, id) = (draw.textures().collect::<Vec<_>>(), draw.geometry().id());
        let numbers = (
            draw.color(),
            draw.overlay(),
            draw.uv_offset(),
            draw.matrices(),
        );
        text += &format!("{id} {textures:?} {parts:?} {numbers:?}");
    }
    text
}

#[track_caller]
pub fn assert_near<const N: usize>(found: [f32; N], expected: [f32; N]) {
    let is_near = found
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_near, "{found:?} is not {expected:?}");
}
