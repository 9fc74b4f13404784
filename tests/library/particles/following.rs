//! The effects that entities start.

use molang_jit::play::{Entity, Herd};

use super::*;

/// A torch whose tip is a block up and half a block along the file's x. While `q.is_lit`, its
/// controller plays `cue`.
fn torch(cue: Json) -> Library {
    let files = [
        (
            "entity",
            json!({ "minecraft:client_entity": { "description": {
                "identifier": "t:torch",
                "geometry": { "default": "geometry.torch" },
                "particle_effects": { "flame": "t:flame", "absent": "t:absent" },
                "animations": { "burn": "controller.animation.burn", "tilt": "animation.tilt" },
                "scripts": { "animate": ["burn", "tilt"], "scale": "q.size ?? 1", "initialize": ["v.fuel = 5;"] },
            }}}),
        ),
        (
            "model",
            json!({ "minecraft:geometry": [{
                "description": { "identifier": "geometry.torch" },
                "bones": [{ "name": "stick", "pivot": [0, 0, 0], "locators": { "tip": [8, 16, 0] } }],
            }]}),
        ),
        (
            "animation",
            json!({ "animations": {
                "animation.tilt": { "loop": true, "bones": { "stick": { "rotation": ["q.tilt", 0, 0] } } },
            }}),
        ),
        (
            "controller",
            json!({ "animation_controllers": { "controller.animation.burn": { "states": {
                "default": { "transitions": [{ "lit": "q.is_lit" }] },
                "lit": { "particle_effects": [cue], "transitions": [{ "default": "!q.is_lit" }] },
            }}}}),
        ),
    ];
    let mut stack = Stack::new();
    let files = files.map(|(name, json)| (format!("{name}.json"), json.to_string()));
    stack.add_files(files.into_iter().chain([effect(
        "t:flame",
        showing(
            "v.heat",
            "v.entity_scale",
            json!({
                "emitter_lifetime_expression": {},
                "emitter_rate_steady": { "spawn_rate": 50 },
                "emitter_shape_point": { "offset": [0, 0.25, 0] },
            }),
        ),
    )]));
    Library::new(stack)
}

struct Camp {
    herd: Herd,
    torch: Entity,
    scene: Particles,
}

impl Camp {
    fn new(cue: Json) -> Self {
        let library = torch(cue);
        let mut herd = library.herd("t:torch").unwrap();
        let torch = herd.spawn();
        herd.set_value(torch, "q.is_lit", 1.0).unwrap();
        let scene = library.particles();
        Self { herd, torch, scene }
    }

    /// Takes a step with the torch at `z`, and gives the particles.
    fn step(&mut self, z: f32) -> Vec<Particle> {
        self.herd.step(STEP).unwrap();
        self.scene.follow(&self.herd, |_| [0.0, 0.0, z]);
        self.scene.step(STEP, &mut ()).unwrap();
        self.scene
            .list(&Camera::looking_at([0.0, 0.0, 9.0], [0.0; 3]))
    }

    fn set(&mut self, name: &str, number: f32) {
        self.herd.set_value(self.torch, name, number).unwrap();
    }
}

#[test]
fn an_emitter_rides_its_locator_until_its_state_is_left() {
    let mut camp = Camp::new(json!({ "effect": "flame", "locator": "tip" }));
    assert_near(camp.step(0.0)[0].instance.position, [-0.5, 1.25, 0.0]);
    // A positive turn about x tips a bone forward, which is to -z.
    camp.set("q.tilt", 90.0);
    assert_near(camp.step(4.0)[1].instance.position, [-0.5, 0.0, 4.0 - 1.25]);
    camp.set("q.is_lit", 0.0);
    assert_eq!([camp.step(0.0).len(), camp.step(0.0).len()], [2, 2]);
}

#[test]
fn a_pre_effect_script_reads_its_entity_and_sets_its_emitter() {
    let script = "v.heat = v.fuel * q.draught; v.fuel = 0;";
    let mut camp =
        Camp::new(json!({ "effect": "flame", "locator": "tip", "pre_effect_script": script }));
    camp.set("q.draught", 3.0);
    camp.set("q.size", 2.0);
    let flame = &camp.step(0.0)[0];
    assert_eq!(flame.size, [15.0, 2.0]);
    assert_near(flame.instance.position, [-1.0, 2.25, 0.0]);
    assert_eq!(camp.herd.value(camp.torch, "v.fuel").unwrap().number(), 5.0);
}

#[test]
fn only_a_bound_effect_moves_and_goes_with_its_entity() {
    for (is_bound, z, left) in [(true, 7.0, 0), (false, 1.0, 2)] {
        let mut camp = Camp::new(json!({ "effect": "flame", "bind_to_actor": is_bound }));
        camp.step(1.0);
        // Another herd of the same type is no sign that the entity has gone.
        camp.scene.follow(&Camp::new(json!({})).herd, |_| [0.0; 3]);
        assert_near(camp.step(7.0)[1].instance.position, [0.0, 0.25, z]);
        camp.herd.remove(camp.torch);
        assert_eq!(camp.step(0.0).len(), left);
    }
}

#[test]
fn a_missing_effect_is_reported_in_the_entitys_file() {
    let mut camp = Camp::new(json!({ "effect": "absent" }));
    camp.step(0.0);
    let [problem] = camp.scene.take_problems().try_into().unwrap();
    assert!(problem.file().ends_with("entity.json") && problem.to_string().contains("`t:absent`"));
}
