//! Particles, the allocator and executable memory.

use molang_jit::pack::Stack;
use molang_jit::play::{Camera, Floor, Library, Placement};
use serde_json::{Value as Json, json};

use super::{ALLOCATIONS, code_mappings, turn};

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
