//! Particles, the allocator and executable memory.

use molang_jit::pack::Stack;
use molang_jit::play::{Camera, Floor, Library, Placement};
use serde_json::{Value as Json, json};

use super::{ALLOCATIONS, BYTES, code_mappings, turn};

#[test]
fn a_warm_frame_of_particles_allocates_nothing() {
    let _turn = turn();
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack/particles");
    let mut scene = Library::open([pack]).unwrap().particles();
    let camera = Camera::looking_at([0.0, 2.0, 9.0], [0.0; 3]).sorted();
    let fountain = scene.start("example:sparks", [0.0; 3]).unwrap();
    // Births, deaths, bounces, events, loops, new emitters and a sort.
    let mut play = |frames: usize| {
        let mut events = 0;
        for frame in 0..frames {
            scene.emit("example:dust", [1.0, 0.0, 0.0]).unwrap();
            scene.place(fountain, [frame as f32, 0.0, 0.0]);
            scene.step(0.1, &mut Floor(0.0)).unwrap();
            scene.draw(&camera, &mut ());
            events += scene.events().len();
        }
        events
    };
    play(80);
    let before = ALLOCATIONS.get();
    assert!(play(40) > 0);
    assert_eq!(ALLOCATIONS.get(), before);
}

fn effect(id: &str, components: Json, events: Json) -> (String, String) {
    let effect =
        json!({ "description": { "identifier": id }, "components": components, "events": events });
    (
        format!("{}.json", &id[2..]),
        json!({ "particle_effect": effect }).to_string(),
    )
}

#[test]
fn a_prepared_effect_generates_no_code_even_when_it_turns_or_starts_another() {
    let _turn = turn();
    let components = json!({
        "minecraft:emitter_lifetime_looping": { "active_time": 0.3 },
        "minecraft:emitter_rate_steady": { "spawn_rate": 40 },
        "minecraft:particle_lifetime_expression": { "max_lifetime": 0.25 },
        "minecraft:particle_motion_parametric": { "relative_position": ["v.particle_age", 0, 0] },
        "minecraft:particle_appearance_billboard": { "size": [1, 1], "facing_camera_mode": "emitter_transform_xz" },
        "minecraft:particle_lifetime_events": { "expiration_event": "end" },
    });
    let child =
        json!({ "effect": "t:child", "type": "particle", "pre_effect_expression": "v.a = 1;" });
    let mut stack = Stack::new();
    stack.add_files([
        effect(
            "t:parent",
            components.clone(),
            json!({ "end": { "particle_effect": child } }),
        ),
        effect(
            "t:child",
            components,
            json!({ "end": { "expression": "v.b = v.a;", "log": "ends" } }),
        ),
    ]);
    let mut scene = Library::new(stack).particles();
    let before = code_mappings().1;
    scene.prepare("t:parent").unwrap();
    let prepared = code_mappings().1;
    assert!(prepared > before);

    let emitter = scene.start("t:parent", [0.0; 3]).unwrap();
    let mut has_child_ended = false;
    for frame in 0..12 {
        if frame == 6 {
            let axes = [[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]];
            scene.place(emitter, Placement::new([0.0; 3], axes));
        }
        scene.step(0.1, &mut ()).unwrap();
        scene.draw(&Camera::looking_at([0.0, 2.0, 9.0], [0.0; 3]), &mut ());
        has_child_ended |= scene.events().iter().any(|event| event.name() == "ends");
    }
    let instances = scene.layers()[0].instances();
    assert!(has_child_ended && instances.iter().any(|it| it.right == [0.0, 1.0, 0.0]));
    assert_eq!(code_mappings().1, prepared);
}

#[test]
fn an_effect_with_many_scripts_and_children_takes_one_module() {
    let _turn = turn();
    let node = |index: usize| {
        let child =
            json!({ "effect": "t:child", "pre_effect_expression": format!("v.a = {index};") });
        json!({ "expression": "v.a = v.a + 1;", "particle_effect": child })
    };
    let components = json!({
        "minecraft:emitter_lifetime_events": { "creation_event": "go" },
        "minecraft:emitter_rate_instant": { "num_particles": "v.a" },
        "minecraft:particle_lifetime_expression": {},
    });
    let mut stack = Stack::new();
    stack.add_files([
        effect(
            "t:parent",
            components.clone(),
            json!({ "go": { "sequence": Vec::from_iter((0..40).map(node)) } }),
        ),
        effect("t:child", components, json!({ "go": {} })),
    ]);
    // With room for two modules in the process, a second one can still be made afterwards.
    let limits = molang_jit::Limits::new().code_modules(2);
    let mut scene = Library::builder()
        .molang_limits(limits.clone())
        .build(stack)
        .unwrap()
        .particles();
    scene.start("t:parent", [0.0; 3]).unwrap();
    scene.step(0.1, &mut ()).unwrap();
    assert_eq!(scene.count(), 39 * 40 / 2);
    let engine = molang_jit::Engine::<()>::builder()
        .limits(limits)
        .build()
        .unwrap();
    assert_eq!(engine.compile("v.x + 1").unwrap().info().fallback(), None);
}

#[test]
fn the_memory_of_dead_particles_is_bounded_by_the_scenes_limit() {
    let _turn = turn();
    let components = json!({
        "minecraft:emitter_lifetime_once": {},
        "minecraft:emitter_rate_instant": { "num_particles": 20_000 },
        "minecraft:particle_lifetime_expression": { "max_lifetime": 0.01 },
    });
    let ids = Vec::from_iter((0..20).map(|index| format!("t:{index}")));
    let mut stack = Stack::new();
    stack.add_files(ids.iter().map(|id| {
        let (path, file) = effect(id, components.clone(), json!({}));
        let texture = format!(r#""basic_render_parameters":{{"texture":"{path}"}},"identifier""#);
        (path, file.replace(r#""identifier""#, &texture))
    }));
    let values = 1 << 20;
    let library =
        Library::builder().limits(molang_jit::play::Limits::new().particle_values(values));
    let mut scene = library.build(stack).unwrap().particles();
    scene.set_parallel(false);
    ids.iter().for_each(|id| scene.prepare(id).unwrap());
    let before = BYTES.get();
    for id in &ids {
        scene.emit(id, [0.0; 3]).unwrap();
        for count in [20_000, 0] {
            scene.step(0.1, &mut ()).unwrap();
            scene.draw(&Camera::looking_at([0.0, 2.0, 9.0], [0.0; 3]), &mut ());
            assert_eq!(scene.count(), count);
        }
    }
    assert!(BYTES.get() - before < 2 * 4 * values as isize);
}

#[test]
fn a_scene_forgets_the_herds_that_are_gone() {
    let _turn = turn();
    let library = Library::open([concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack")]).unwrap();
    let mut scene = library.particles();
    let mut play = |herds: usize| {
        for _ in 0..herds {
            let mut herd = library.herd("example:drake").unwrap();
            let drake = herd.spawn();
            herd.set_value(drake, "q.is_roaring", 1.0).unwrap();
            for _ in 0..3 {
                herd.step(0.1).unwrap();
                scene.follow(&herd, |_| [0.0; 3]);
                scene.step(0.1, &mut ()).unwrap();
            }
            assert!(scene.count() > 0);
            drop(herd);
            (0..2).for_each(|_| scene.step(9.0, &mut ()).unwrap());
            assert_eq!(scene.count(), 0);
        }
    };
    play(2);
    let before = BYTES.get();
    play(10);
    assert!(BYTES.get() - before < 1000, "{}", BYTES.get() - before);
}

#[test]
fn starting_an_effect_that_reads_its_entity_allocates_nothing_once_warm() {
    let _turn = turn();
    let components = json!({
        "minecraft:emitter_initialization": { "creation_expression": "v.shade = q.variant ?? 1;" },
        "minecraft:emitter_lifetime_once": { "active_time": 0.1 },
        "minecraft:emitter_rate_instant": { "num_particles": "v.count + t.more" },
        "minecraft:particle_lifetime_expression": { "max_lifetime": 0.05 },
    });
    let cue = json!({ "effect": "puff", "pre_effect_script": "v.count = v.puffs;" });
    let clip = json!({ "loop": true, "animation_length": 0.3, "particle_effects": { "0": cue } });
    let entity = json!({
        "identifier": "t:mob",
        "animations": { "clip": "animation.puff" },
        "particle_effects": { "puff": "t:puff" },
        "scripts": { "pre_animation": ["v.puffs = 3; t.more = 2;"], "animate": ["clip"] },
    });
    let mut stack = Stack::new();
    stack.add_files([
        effect("t:puff", components, json!({})),
        (
            "clip.json".into(),
            json!({ "animations": { "animation.puff": clip } }).to_string(),
        ),
        (
            "mob.json".into(),
            json!({ "minecraft:client_entity": { "description": entity } }).to_string(),
        ),
    ]);
    let library = Library::new(stack);
    let (mut herd, mut scene) = (library.herd("t:mob").unwrap(), library.particles());
    herd.spawn();
    let mut most_particles = || {
        let counts = (0..30).map(|_| {
            herd.step(0.05).unwrap();
            scene.follow(&herd, |_| [0.0; 3]);
            scene.step(0.05, &mut ()).unwrap();
            scene.count()
        });
        counts.max()
    };
    most_particles();
    let before = ALLOCATIONS.get();
    assert_eq!((most_particles(), ALLOCATIONS.get()), (Some(5), before));
}
