//! States, transitions and cross-fades.

use serde_json::{Value as Json, json};

use super::{Mob, assert_near, turning};

/// Plays `old` until `q.go`, and then `new` until `q.back`.
fn fading(blend: Json, old: Json, new: Json) -> Mob {
    // The new state stands first, so that the order of the file is not the order of the fade.
    let states = json!({
        "new": { "animations": ["new"], "transitions": [{ "default": "q.back" }] },
        "default": { "animations": ["old"], "transitions": [{ "new": "q.go" }], "blend_transition": blend },
    });
    Mob::controlled(states).clip("old", old).clip("new", new)
}

#[test]
fn a_controller_starts_in_its_initial_state_else_in_default_else_in_the_first() {
    let started = |mob: Mob| mob.start().step(0.1).states();
    assert_eq!(started(Mob::controlled(json!({ "x": {}, "y": {} }))), "c=x");
    let mob = Mob::controlled(json!({ "x": {}, "default": {} }));
    assert_eq!(started(mob.clone()), "c=default");
    let named = json!({ "initial_state": "y", "states": { "default": {}, "y": {} } });
    let file = json!({ "animation_controllers": { "controller.animation.c": named } });
    assert_eq!(
        started(mob.file("animation_controllers/c.json", file)),
        "c=y"
    );
}

#[test]
fn the_first_true_transition_is_taken_and_only_one_a_frame() {
    let mut mob = Mob::controlled(json!({
        "a": { "transitions": [{ "d": "''" }, { "b": "'text'" }, { "d": "v.tried = 1; return 1;" }] },
        "b": { "transitions": [{ "c": -1 }] },
        "c": {}, "d": {},
    }))
    .start();
    assert_eq!(
        [(); 3].map(|()| mob.step(0.1).states()),
        ["c=b", "c=c", "c=c"]
    );
    assert_eq!(mob.number("v.tried"), 0.0);
}

#[test]
fn a_switch_runs_on_exit_then_on_entry_and_the_new_clips_in_the_same_frame() {
    let log = |digit: u8| format!("v.log = v.log * 10 + {digit};");
    let mob = Mob::controlled(json!({
        "a": { "on_entry": [log(1)], "on_exit": [log(2), "v.stayed = q.state_time;"], "transitions": [{ "b": "q.go" }] },
        "b": { "on_entry": [log(3), "/say hello", log(4)], "animations": ["show"] },
    }));
    let mut mob = mob.clip("show", turning("v.log + q.anim_time")).start();
    assert_eq!((mob.turns(0.5), mob.number("v.log")), ([0.0], 1.0));
    assert_eq!(mob.set("q.go", 1.0).turns(0.5), [1234.5]);
    assert_eq!(
        (mob.events().as_str(), mob.number("v.stayed")),
        ("Command /say hello", 1.0)
    );
}

#[test]
fn entering_a_state_starts_its_clips_and_controllers_afresh() {
    let inner = json!({ "young": { "transitions": [{ "old": "q.state_time >= 2" }] }, "old": {} });
    let mob = Mob::controlled(json!({
        "on": { "animations": ["time", "inner"], "transitions": [{ "off": "q.off" }, { "on": "q.again" }] },
        "off": { "transitions": [{ "on": "!q.off" }] },
    }));
    let mut mob = (mob
        .clip("time", turning("q.anim_time"))
        .controller("inner", inner))
    .start();
    assert_eq!(
        (mob.turns(1.0), mob.states()),
        ([1.0, 2.0], "c=on inner=old".into())
    );
    assert_eq!(mob.set("q.off", 1.0).step(1.0).states(), "c=off");
    mob.set("q.off", 0.0);
    assert_eq!(
        (mob.turns(1.0), mob.states()),
        ([1.0], "c=on inner=young".into())
    );
    assert_eq!(mob.set("q.again", 1.0).turns(1.0), [1.0, 1.0]);
}

#[test]
fn a_states_variables_are_remapped_before_its_transitions() {
    let speed = json!({ "input": "q.speed", "remap_curve": { "0": 1, "4": 0, "2.0": 5 } });
    let mut mob = Mob::controlled(json!({
        "a": { "variables": { "Pace": speed, "raw": { "input": "q.speed" } }, "transitions": [{ "b": "v.pace == 5" }] },
        "b": {},
    }))
    .start();
    let paces =
        [-1.0, 1.0, 3.0, 9.0].map(|speed| mob.set("q.speed", speed).step(0.1).number("v.pace"));
    assert_eq!((paces, mob.number("v.raw")), ([1.0, 3.0, 2.5, 0.0], 9.0));
    assert_eq!(mob.set("q.speed", 2.0).step(0.1).states(), "c=b");
}

#[test]
fn the_state_that_is_left_fades_out_and_keeps_running() {
    let mut mob = fading(json!(1), turning("q.anim_time * 100"), turning(1000)).start();
    assert_eq!(mob.turns(1.0), [100.0]);
    let expected = [
        125.0 * 0.75 + 250.0,
        75.0 + 500.0,
        175.0 * 0.25 + 750.0,
        1000.0,
    ];
    assert_eq!(mob.set("q.go", 1.0).turns(0.25), expected);
    // The other state has no blend of its own.
    assert_eq!(mob.set("q.go", 0.0).set("q.back", 1.0).turns(0.25), [25.0]);
}

#[test]
fn a_fade_may_follow_a_curve_and_a_new_transition_drops_it() {
    let curve = json!({ "0": 1, "1": 0.25, "3": 0 });
    let mut mob = fading(curve, turning(80), turning(0)).start();
    assert_eq!(mob.set("q.go", 1.0).turns(0.5), [50.0, 20.0, 15.0]);
    assert_eq!(mob.set("q.go", 0.0).set("q.back", 1.0).turns(0.5), [80.0]);
}

#[test]
fn the_old_state_is_applied_first() {
    let mut mob = fading(json!(1), turning(40), turning("this")).start();
    // The old adds 20, and the new half of that.
    assert_eq!(mob.set("q.go", 1.0).turns(0.5), [30.0]);
}

#[test]
fn the_shortest_path_poses_both_apart_and_turns_the_short_way() {
    let pose = |x: &str, y: f32| json!({ "bones": { "arm": { "rotation": [x, 0, 0], "position": [y, 0, 0] } } });
    let mut mob = fading(
        json!(1),
        pose("170 - this", 400.0),
        pose("-170 - this", 0.0),
    );
    let state =
        &mut mob.files[1].1["animation_controllers"]["controller.animation.c"]["states"]["default"];
    state["blend_via_shortest_path"] = json!(true);
    let mob = mob
        .clip("base", turning(33))
        .script("animate", json!(["base", "c"]));
    let mut mob = mob.start();
    assert_near(mob.set("q.go", 1.0).turns(0.25), [175.0]);
    assert_eq!(mob.pose("arm").position[0], 300.0);
    assert_near(mob.turns(0.25), [180.0, 185.0, -170.0]);
}

#[test]
fn a_state_knows_when_its_own_clips_have_played_through_looping_or_not() {
    let frames_until = |query: &str| {
        let mob = Mob::controlled(json!({
            "a": { "animations": ["short", "long", "endless"], "transitions": [{ "b": query }] },
            "b": { "transitions": [{ "a": 1 }] },
        }));
        let mut mob = (mob.clip("short", json!({ "animation_length": 1, "loop": true })))
            .clip("long", json!({ "animation_length": 2 }))
            .clip("endless", turning(1))
            .start();
        [(); 2].map(|()| (1..20).find(|_| mob.step(0.5).states() == "c=b").unwrap())
    };
    assert_eq!(frames_until("q.any_animation_finished"), [3, 3]);
    assert_eq!(frames_until("q.all_animations_finished"), [5, 5]);
}

#[test]
fn the_old_list_of_controllers_plays_only_without_animate_and_has_names_of_its_own() {
    let mob = (Mob::new().controller("c", json!({ "default": { "animations": ["move"] } })))
        .clip("move", turning(5))
        .with(
            "animation_controllers",
            json!([{ "move": "controller.animation.c" }]),
        );
    let mut old = mob.start();
    assert_eq!(
        (old.turns(0.1), old.states()),
        ([5.0], "move=default".into())
    );
    let mut new = mob.script("animate", json!([{ "move": 2 }])).start();
    assert_eq!((new.turns(0.1), new.states()), ([10.0], String::new()));
}

#[test]
fn a_state_has_not_finished_while_a_nested_controllers_clip_plays() {
    let outer = json!({ "default": { "animations": ["inner"], "transitions": [{ "done": "q.all_animations_finished" }] }, "done": {} });
    let mob =
        Mob::controlled(outer).controller("inner", json!({ "default": { "animations": ["a"] } }));
    let mut mob = mob.clip("a", json!({ "animation_length": 1 })).start();
    assert_eq!(mob.step(0.5).step(0.25).states(), "c=default inner=default");
    assert_eq!(mob.step(0.5).step(0.25).states(), "c=done");
}

#[test]
fn a_blend_curve_starts_from_1() {
    let old = json!({ "animations": ["a"], "transitions": [{ "next": "q.life_time > 0.3" }], "blend_transition": { "1.0": 0 } });
    let mut mob = Mob::controlled(json!({ "default": old, "next": {} }))
        .clip("a", turning(8))
        .start();
    assert_eq!(mob.turns(0.25), [8.0, 6.0, 4.0]);
}
