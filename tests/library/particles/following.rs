//! The effects that entities start.

use molang_jit::play::{Entity, Herd};

use super::*;

/// A torch whose tip is a block up and half a block along the file's x. While `q.is_lit`, its
/// controller plays `cue`.
fn torch(cue: Json, flame: Json) -> Library {
    let files = [
        (
            "entity",
            json!({ "minecraft:client_entity": { "description": {
                "identifier": "t:torch",
                "geometry": { "default": "geometry.torch" },
                "particle_effects": { "flame": "t:flame", "absent": "t:absent" },
                "animations": { "burn": "controller.animation.burn", "tilt": "animation.tilt", "spark": "animation.spark" },
                "scripts": { "animate": ["burn", "tilt", { "spark": "q.is_struck" }], "scale": "q.size ?? 1", "initialize": ["v.fuel = 5; t.wick = 8;"] },
            }}}),
        ),
        (
            "model",
            json!({ "minecraft:geometry": [{
                "description": { "identifier": "geometry.torch" },
                "bones": [{ "name": "stick", "pivot": [0, 0, 0], "locators": { "tip": [8, 16, 0], "fixed": { "offset": [8, 16, 0], "ignore_inherited_scale": true }, "side": { "offset": [0, 0, 0], "rotation": [0, 90, 0] } } }],
            }]}),
        ),
        (
            "animation",
            json!({ "animations": {
                "animation.spark": { "animation_length": 0.03, "particle_effects": { "0": { "effect": "flame" } } },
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
    let mut components = showing(
        "v.heat",
        "v.entity_scale",
        json!({
            "emitter_lifetime_expression": {},
            "emitter_rate_steady": { "spawn_rate": 50 },
            "emitter_shape_point": { "offset": [0, 0.25, 0] },
        }),
    );
    for (key, value) in flame.as_object().unwrap() {
        components.as_object_mut().unwrap().shift_remove(key);
        components[key] = value.clone();
    }
    let smoke = json!({ "emitter_rate_instant": { "num_particles": "q.puffs" } });
    let effects = [
        effect("t:flame", components),
        effect("t:smoke", showing("q.size", "v.entity_scale", smoke)),
    ];
    stack.add_files(files.into_iter().chain(effects));
    Library::new(stack)
}

struct Camp {
    herd: Herd,
    torch: Entity,
    scene: Particles,
}

impl Camp {
    fn new(cue: Json) -> Self {
        Self::burning(cue, json!({}))
    }

    /// With some of the flame's components replaced.
    fn burning(cue: Json, flame: Json) -> Self {
        let library = torch(cue, flame);
        let mut herd = library.herd("t:torch").unwrap();
        let torch = herd.spawn();
        herd.set_value(torch, "q.is_lit", 1.0).unwrap();
        let scene = library.particles();
        Self { herd, torch, scene }
    }

    /// Takes a step with the torch at `z`, and gives the particles.
    fn step(&mut self, z: f32) -> Vec<Particle> {
        self.step_at(Placement::from([0.0, 0.0, z]))
    }

    fn step_at(&mut self, at: Placement) -> Vec<Particle> {
        self.herd.step(STEP).unwrap();
        self.scene.follow(&self.herd, |_| at);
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
    assert_near(camp.step(0.0)[0].instance.position, [-0.5, 0.75, 0.0]);
    // A positive turn about x tips a bone forward, which is to -z.
    camp.set("q.tilt", 90.0);
    assert_near(camp.step(4.0)[1].instance.position, [-0.5, 0.0, 4.0 - 0.75]);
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
    assert_near(flame.instance.position, [-1.0, 1.5, 0.0]);
    assert_eq!(camp.herd.value(camp.torch, "v.fuel").unwrap().number(), 5.0);
}

#[test]
fn only_a_bound_effect_moves_and_each_stops_when_its_entity_goes() {
    for (is_bound, z) in [(true, 7.0), (false, 1.0)] {
        let mut camp = Camp::new(json!({ "effect": "flame", "bind_to_actor": is_bound }));
        camp.step(1.0);
        // Another herd of the same type is no sign that the entity has gone.
        camp.scene.follow(&Camp::new(json!({})).herd, |_| [0.0; 3]);
        assert_near(camp.step(7.0)[1].instance.position, [0.0, 0.25, z]);
        camp.herd.remove(camp.torch);
        assert_eq!(camp.step(0.0).len(), 2);
    }
}

#[test]
fn a_missing_effect_is_reported_in_the_entitys_file() {
    let mut camp = Camp::new(json!({ "effect": "absent" }));
    camp.step(0.0);
    let [problem] = camp.scene.take_problems().try_into().unwrap();
    assert!(problem.file().ends_with("entity.json") && problem.to_string().contains("`t:absent`"));
}

/// Where a particle with an offset of (1, 2, 3) and a speed of 50 along z is after one step.
fn first_position(cue: Json, size: f32, at: Placement) -> [f32; 3] {
    let mut camp = Camp::burning(
        cue,
        json!({
            "emitter_rate_instant": { "num_particles": 1 }, "emitter_shape_point": { "offset": [1, 2, 3] },
            "particle_initial_speed": [0, 0, 50], "particle_motion_dynamic": {},
        }),
    );
    camp.set("q.size", size);
    camp.step_at(at)[0].instance.position
}

#[test]
fn an_effect_has_the_frame_of_its_entity_its_locator_or_the_world() {
    let origin = Placement::from([0.0; 3]);
    let backwards = Placement::new(
        [0.0; 3],
        [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]],
    );
    let (feet, tip) = (
        json!({ "effect": "flame" }),
        json!({ "effect": "flame", "locator": "tip" }),
    );
    let unbound = json!({ "effect": "flame", "locator": "tip", "bind_to_actor": false });
    for (cue, size, at, expected) in [
        (&feet, 1.0, backwards, [-1.0, 2.0, -4.0]),
        (&feet, 2.0, origin.scaled(3.0), [1.0, 2.0, 4.0]),
        (&tip, 1.0, origin, [-1.5, -1.0, 4.0]),
        (&tip, 2.0, origin, [-3.0, -2.0, 7.0]),
        (&tip, 4.0, origin.scaled(0.5), [-3.0, -2.0, 7.0]),
        (
            &json!({ "effect": "flame", "locator": "fixed" }),
            2.0,
            origin,
            [-2.0, 0.0, 4.0],
        ),
        (&unbound, 2.0, backwards, [2.0, 4.0, 4.0]),
        // A positive turn about y takes the front to the entity's right.
        (
            &json!({ "effect": "flame", "locator": "side" }),
            1.0,
            origin,
            [-4.0, -2.0, -1.0],
        ),
    ] {
        assert_near(first_position(cue.clone(), size, at), expected);
    }
}

#[test]
fn the_entitys_box_is_placed_at_the_emitter_in_its_frame() {
    let cue = json!({ "effect": "flame", "locator": "tip" });
    let mut camp = Camp::burning(cue, json!({ "emitter_shape_entity_aabb": {} }));
    let at = Placement::from([0.0; 3]).on_entity([0.0, 3.0, 0.0], [0.0, 3.0, 0.0]);
    assert_near(camp.step_at(at)[0].instance.position, [-0.5, -2.0, 0.0]);
}

#[test]
fn an_effect_reads_its_entitys_queries_as_they_change_but_not_in_creation() {
    let mut camp = Camp::burning(
        json!({ "effect": "flame" }),
        showing(
            "v.early + q.life_time",
            "q.wet",
            json!({
                "emitter_initialization": { "creation_expression": "v.early = q.wet + q.is_lit + 10;" },
                "emitter_lifetime_looping": { "active_time": "q.is_lit * 0.05" },
                "emitter_rate_steady": { "spawn_rate": "q.wet ? 50 : 0" },
            }),
        ),
    );
    assert_eq!([camp.step(0.0).len(), camp.step(0.0).len()], [0, 0]);
    for wet in [1.0, 2.0, 3.0, 4.0] {
        camp.set("q.wet", wet);
        camp.step(0.0);
        assert_eq!(camp.step(0.0)[0].size, [10.0, wet]);
    }
}

#[test]
fn only_the_script_sees_the_entitys_variables() {
    let cue = json!({ "effect": "flame", "pre_effect_script": "v.heat = v.fuel;" });
    let mut camp = Camp::burning(
        cue,
        showing(
            "v.heat",
            "v.fuel ?? 9",
            json!({
                "emitter_lifetime_looping": { "active_time": 0.04 },
            }),
        ),
    );
    for _ in 0..5 {
        assert_eq!(camp.step(0.0)[0].size, [5.0, 9.0]);
    }
}

#[test]
fn a_bound_child_reads_the_entity_too() {
    let mut camp = Camp::burning(
        json!({ "effect": "flame" }),
        json!({
            "events": { "go": { "particle_effect": { "effect": "t:smoke", "type": "emitter_bound" } } },
            "emitter_lifetime_events": { "creation_event": "go" }, "emitter_rate_steady": { "spawn_rate": 0 },
        }),
    );
    camp.set("q.puffs", 2.0);
    assert_eq!(camp.step(0.0).len(), 2);
    camp.set("q.size", 3.0);
    assert_eq!(camp.step(0.0)[1].size, [3.0, 3.0]);
}

#[test]
fn particles_in_local_space_vanish_when_the_state_ends_or_the_entity_goes() {
    for is_removed in [false, true] {
        let flame = json!({ "emitter_local_space": { "position": true } });
        let mut camp = Camp::burning(json!({ "effect": "flame" }), flame);
        assert_eq!([camp.step(0.0).len(), camp.step(0.0).len()], [1, 2]);
        match is_removed {
            true => _ = camp.herd.remove(camp.torch),
            false => camp.set("q.is_lit", 0.0),
        }
        assert_eq!(camp.step(0.0).len(), 0);
    }
}

#[test]
fn a_new_emitter_starts_with_its_entitys_temporaries() {
    let cue = json!({ "effect": "flame", "pre_effect_script": "v.heat = t.wick + 1;" });
    assert_eq!(Camp::new(cue).step(0.0)[0].size[0], 9.0);
    let mut camp = Camp::burning(
        json!({ "effect": "flame" }),
        showing("t.wick", "1", json!({})),
    );
    assert_eq!(camp.step(0.0)[0].size[0], 8.0);
}

impl Camp {
    /// How many particles are born in five steps.
    fn births(&mut self) -> usize {
        let before = self.step(0.0).len();
        (0..5).map(|_| self.step(0.0).len()).last().unwrap() - before
    }
}

#[test]
fn an_emitter_outlives_the_animation_that_started_it() {
    let mut camp = Camp::new(json!({ "effect": "flame" }));
    camp.set("q.is_lit", 0.0);
    camp.set("q.is_struck", 1.0);
    assert_eq!(camp.births(), 5);
    camp.set("q.is_struck", 0.0);
    assert_eq!(camp.births(), 5);
}

#[test]
fn emitters_follow_their_entity_through_a_reload_and_a_restore() {
    let mut camp = Camp::new(json!({ "effect": "flame" }));
    camp.set("q.is_lit", 0.0);
    assert_eq!(camp.births(), 0);
    let dark = camp.herd.save(camp.torch).unwrap();
    camp.set("q.is_lit", 1.0);
    assert_eq!(camp.births(), 5);
    let lit = camp.herd.save(camp.torch).unwrap();

    let library = torch(json!({ "effect": "flame", "locator": "tip" }), json!({}));
    camp.herd.reload(&library).unwrap();
    camp.scene.reload(&library);
    assert_eq!(camp.births(), 5);
    for (saved, is_lit) in [(&dark, 0), (&lit, 1), (&lit, 1), (&dark, 0)] {
        camp.herd.restore(camp.torch, saved).unwrap();
        camp.set("q.is_lit", is_lit as f32);
        assert_eq!(camp.births(), 5 * is_lit);
    }
}

#[test]
fn the_emitters_of_a_dropped_herd_stop() {
    let mut camp = Camp::new(json!({ "effect": "flame" }));
    assert_eq!(camp.births(), 5);
    let Camp {
        herd, mut scene, ..
    } = camp;
    drop(herd);
    (0..5).for_each(|_| scene.step(STEP, &mut ()).unwrap());
    assert_eq!(scene.count(), 6);
}
