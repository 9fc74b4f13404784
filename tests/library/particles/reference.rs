//! A plain player that runs one particle at a time in the interpreter, on its emitter's context. The
//! compiled player must give the same bits for generated effects.

use molang_jit::{Context, Engine, Slot};

use super::*;

/// Sums of it are exact, so the reference needs no clock of its own.
const TICK: f32 = 1.0 / 32.0;

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["v.a", "v.b", "v.c", "v.d", "v.p.x", "t.k"])
    }

    fn value(&mut self) -> &'static str {
        let others = [
            "1",
            "0.37",
            "v.particle_age",
            "v.particle_lifetime",
            "v.emitter_age",
            "v.seed",
        ];
        match self.below(2) {
            0 => self.variable(),
            _ => self.pick(&others),
        }
    }

    /// Up to `most` statements. Each `A` in a form is one variable, and each `X` any value.
    fn script(&mut self, most: usize, may_loop: bool) -> String {
        let forms = [
            "A = X;",
            "A = A + 1;",
            "A = A * 0.5 + X;",
            "A = math.mod(A + X, 7);",
            "A = math.sin(X * 50) + X;",
            "A = (A ?? 3) + 0.25;",
            "X > 0.1 ? { A = X + 1; };",
            "A > 4 ? { A = 0; } : { A = A + X; };",
            "A = A == 'on' ? 2 : 'on';",
            "loop(2, { A = A * 0.9 + X; });",
            "loop(math.min(X, 3), { A = A + 1; });",
        ];
        let mut script = String::new();
        for _ in 0..self.below(most + 1) {
            let form = self.pick(&forms[..forms.len() - usize::from(!may_loop)]);
            for (index, part) in form.replace('A', self.variable()).split('X').enumerate() {
                script += if index == 0 { "" } else { self.value() };
                script += part;
            }
        }
        script
    }

    fn field(&mut self, may_loop: bool) -> String {
        let script = if self.below(4) == 0 {
            self.script(1, may_loop)
        } else {
            String::new()
        };
        format!("{script} return {} + 0;", self.value())
    }
}

/// The Molang of one effect.
struct Sources {
    creation: String,
    emitter_update: String,
    lifetime: String,
    offset: [String; 3],
    update: String,
    position: [String; 3],
    expires: String,
    render: String,
    size: [String; 2],
    /// For a particle's birth, its second step and its death.
    events: [String; 3],
    /// How many particles, and whether in each step or only once.
    count: usize,
    is_steady: bool,
}

impl Sources {
    fn generate(dice: &mut Dice) -> Self {
        let (loops, has_events, is_steady) =
            (dice.below(8) == 0, dice.below(3) == 0, dice.below(2) == 0);
        let lifetime = format!(
            "return math.mod(math.floor(math.abs({})), 6) / 32 + 0.01;",
            dice.variable()
        );
        Self {
            creation: dice.script(3, false),
            emitter_update: dice.script(2, false),
            lifetime: dice.script(2, loops) + &lifetime,
            offset: [(); 3].map(|()| dice.field(loops)),
            update: dice.script(3, loops),
            position: [(); 3].map(|()| dice.field(loops)),
            expires: format!("math.mod({}, 9) == 8", dice.variable()),
            render: dice.script(2, loops),
            size: [(); 2].map(|()| dice.field(loops)),
            events: [(); 3].map(|()| dice.script(usize::from(has_events), false)),
            count: if is_steady {
                [1, 3, 20][dice.below(3)]
            } else {
                [2, 13, 150][dice.below(3)]
            },
            is_steady,
        }
    }

    fn components(&self) -> Json {
        let [birth, later, death] = self.events.each_ref().map(|it| json!({ "expression": it }));
        let mut components = json!({
            "events": { "birth": birth, "later": later, "death": death },
            "emitter_initialization": { "creation_expression": self.creation, "per_update_expression": self.emitter_update },
            "emitter_lifetime_expression": {},
            "emitter_rate_instant": { "num_particles": self.count },
            "emitter_shape_point": { "offset": self.offset },
            "particle_lifetime_expression": { "max_lifetime": self.lifetime, "expiration_expression": self.expires },
            "particle_lifetime_events": { "creation_event": "birth", "expiration_event": "death", "timeline": { "0.04": "later" } },
            "particle_initialization": { "per_update_expression": self.update, "per_render_expression": self.render },
            "particle_motion_parametric": { "relative_position": self.position },
            "particle_appearance_billboard": { "size": self.size },
        });
        if self.is_steady {
            components["emitter_rate_steady"] =
                json!({ "spawn_rate": self.count * 32, "max_particles": 9999 });
        }
        components
    }
}

#[derive(Clone, Copy, Default)]
struct Mote {
    age: f32,
    lifetime: f32,
    position: [f32; 3],
    has_updated: bool,
}

/// One emitter with its particles.
struct Reference<'a> {
    sources: &'a Sources,
    engine: &'a Engine,
    programs: &'a std::cell::RefCell<std::collections::HashMap<String, molang_jit::Program>>,
    /// Of a particle's age and lifetime, and of the emitter's age.
    slots: [Slot; 3],
    context: Context,
    age: f32,
    motes: Vec<Mote>,
}

impl Reference<'_> {
    fn run(&mut self, source: &str, mote: &Mote) -> f32 {
        for (slot, number) in self
            .slots
            .into_iter()
            .zip([mote.age, mote.lifetime, self.age])
        {
            self.context.set(slot, number);
        }
        // A temporary lasts for as long as its emitter.
        let options = Options::new()
            .backend(Backend::Interpreter)
            .optimise(false)
            .dialect(molang_jit::Dialect::Bedrock);
        let compile = || {
            self.engine
                .compile_with(&format!("{} ", source.replace("t.k", "v.k")), &options)
                .unwrap()
        };
        match source.is_empty() {
            true => 0.0,
            false => self
                .programs
                .borrow_mut()
                .entry(source.into())
                .or_insert_with(compile)
                .eval(&mut self.context),
        }
    }

    fn spawn(&mut self) {
        let sources = self.sources;
        for _ in 0..sources.count {
            let mut mote = Mote::default();
            mote.lifetime = self.run(&sources.lifetime, &mote);
            mote.position = sources.offset.each_ref().map(|it| self.run(it, &mote));
            self.run(&sources.events[0], &mote);
            self.motes.push(mote);
        }
    }

    fn update(&mut self, first: usize, seconds: f32) {
        let sources = self.sources;
        for mut mote in self.motes.split_off(first) {
            mote.age += seconds;
            self.run(&sources.update, &mote);
            mote.position = sources.position.each_ref().map(|it| self.run(it, &mote));
            let is_old = std::mem::replace(&mut mote.has_updated, true) && mote.age > mote.lifetime;
            let expires = self.run(&sources.expires, &mote) != 0.0 || is_old;
            if mote.age == 2.0 * TICK {
                self.run(&sources.events[1], &mote);
            }
            match expires {
                true => _ = self.run(&sources.events[2], &mote),
                false => self.motes.push(mote),
            }
        }
    }

    fn step(&mut self) {
        let sources = self.sources;
        if self.age == 0.0 {
            self.run(&sources.creation, &Mote::default());
            if !sources.is_steady {
                self.spawn();
            }
        }
        self.run(&sources.emitter_update, &Mote::default());
        self.update(0, TICK);
        self.age += TICK;
        if sources.is_steady {
            let first = self.motes.len();
            self.spawn();
            self.update(first, 0.0);
        }
    }

    fn draw(&mut self) -> Vec<[u32; 6]> {
        let sources = self.sources;
        Vec::from_iter(self.motes.clone().iter().map(|mote| {
            self.run(&sources.render, mote);
            bits(
                mote.age,
                mote.position,
                sources.size.each_ref().map(|it| self.run(it, mote)),
            )
        }))
    }
}

fn bits(age: f32, [x, y, z]: [f32; 3], [width, height]: [f32; 2]) -> [u32; 6] {
    [age, x, y, z, width, height].map(f32::to_bits)
}

/// Plays one generated effect both ways. Gives how many particles it compared, and whether it was
/// vectorised.
fn compare(seed: u64) -> (usize, bool) {
    let mut dice = Dice(seed);
    let sources = Sources::generate(&mut dice);
    let files = [effect("t:a", sources.components())];
    let mut stage = Stage::new(&files);
    let narrower = Library::builder().options(Options::new().max_vector_bits(256));
    stage
        .scenes
        .push(Scene::new(&narrower.build(stack(&files)).unwrap()));
    let (engine, programs, camera) = (Engine::new(), Default::default(), stage.camera);
    let names = ["v.particle_age", "v.particle_lifetime", "v.emitter_age"];
    let slots = names.map(|name| engine.slot(name).unwrap());
    let (mut references, mut compared) = (Vec::new(), 0);
    for step in 0..8 {
        let crowd = if sources.count < 3 && seed % 4 == 1 {
            70
        } else {
            3
        };
        for _ in 0..[[1, crowd][seed as usize % 2], 0, seed as usize % 3, 0][step.min(3)] {
            let (emitter, given) = (stage.start("t:a", [0.0; 3]), dice.below(5) as f32);
            stage.all(|scene| scene.set_value(emitter, "v.seed", given).unwrap());
            let mut reference = Reference {
                sources: &sources,
                engine: &engine,
                programs: &programs,
                slots,
                context: engine.context(),
                age: 0.0,
                motes: Vec::new(),
            };
            reference.context.set(engine.slot("v.seed").unwrap(), given);
            references.push((emitter, reference));
        }
        stage.all(|scene| scene.step(TICK, &mut ()).unwrap());
        let listed = stage.particles();
        let drawn = stage.all(|scene| scene.draw(&camera, &mut ())[0].instances().to_vec());
        assert!(listed.iter().map(|it| &it.instance).eq(&drawn));
        for (emitter, reference) in &mut references {
            reference.step();
            let own = listed.iter().filter(|it| it.emitter == *emitter);
            let mut actual =
                Vec::from_iter(own.map(|it| bits(it.age, it.instance.position, it.size)));
            let mut expected = reference.draw();
            actual.sort_unstable();
            expected.sort_unstable();
            assert!(
                actual == expected,
                "seed {seed}, step {step}: {:#}",
                sources.components()
            );
            compared += actual.len();
        }
    }
    assert_eq!(stage.problems(), [""; 0]);
    (compared, stage.scenes[0].is_vectorised())
}

#[test]
fn generated_effects_play_as_they_would_one_particle_at_a_time() {
    let cases = std::env::var("PROPTEST_CASES").map_or(40, |it| it.parse().unwrap());
    let results = Vec::from_iter((0..cases).map(compare));
    let vectorised = results.iter().filter(|it| it.1).count();
    assert!(results.iter().map(|it| it.0).sum::<usize>() > 100 * results.len());
    assert!(
        (results.len() / 2..results.len()).contains(&vectorised),
        "{vectorised}"
    );
}

#[test]
fn a_recurrence_takes_the_same_random_numbers_as_the_rest_of_its_pass() {
    let (mut stage, _) = Stage::playing(json!({
        "emitter_rate_instant": { "num_particles": 600 },
        "emitter_initialization": { "per_update_expression": "v.sum = 0;" },
        "particle_initialization": { "per_update_expression": "v.own = math.random(1, 2); v.sum = v.sum + v.own;" },
        "particle_appearance_billboard": { "size": ["v.wide = math.random(1, 2); return v.wide;", "v.all = v.all + v.wide; return v.all;"] },
        "particle_motion_parametric": { "relative_position": ["v.own", "v.sum", 0] },
    }));
    let mut sum = 0.0;
    for [own, total, _] in stage.step(3).positions() {
        sum += own;
        assert_eq!(total, sum);
    }
    let mut sum = 0.0;
    for particle in stage.particles() {
        sum += particle.size[0];
        assert_eq!(particle.size[1], sum);
    }
    assert!(sum > 750.0 && stage.all(|scene| scene.is_vectorised()));
}

#[test]
fn threads_change_no_bit_of_a_recurrence() {
    let script = "v.a = math.mod(v.a + v.particle_random_1, 360);";
    let files = [effect(
        "t:a",
        showing(
            "math.sin(v.a)",
            "1",
            json!({
                "emitter_rate_instant": { "num_particles": 30_000 },
                "particle_initialization": { "per_render_expression": script },
            }),
        ),
    )];
    let [with, without] = [true, false].map(|is_parallel| {
        let mut scene = Library::new(stack(&files)).particles();
        scene.set_parallel(is_parallel);
        (0..3).for_each(|_| _ = scene.start("t:a", [0.0; 3]));
        scene.step(STEP, &mut ()).unwrap();
        scene.draw(&Camera::looking_at([0.0, 0.0, 9.0], [0.0; 3]), &mut ())[0]
            .instances()
            .to_vec()
    });
    assert!(with.len() == 90_000 && with == without);
}
