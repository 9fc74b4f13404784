//! Timelines, sounds and particles.

use molang_jit::play::EntityEventKind;
use serde_json::{Value as Json, json};

use super::{Mob, Troupe};

fn timeline(mut fields: Json) -> Troupe {
    fields["timeline"] = json!({ "0.0": "/a", "0.5": ["/b", "v.count = v.count + 1;"], "1.0": "@s c", "9": "/never" });
    fields["animation_length"] = json!(1);
    Mob::playing(fields).start()
}

/// The commands of each step, in short.
fn heard<const N: usize>(mob: &mut Troupe, steps: [f32; N]) -> [String; N] {
    let last = |event: &str| event.chars().last();
    steps.map(|seconds| {
        mob.step(seconds)
            .events()
            .split(", ")
            .filter_map(last)
            .collect()
    })
}

#[test]
fn an_event_fires_once_each_time_that_it_is_passed_however_long_the_step() {
    let mut mob = timeline(json!({ "loop": true }));
    let steps = [0.0, 0.25, 0.25, 0.5, 0.25, 2.5, 0.0, 1.25, 0.25];
    assert_eq!(
        heard(&mut mob, steps),
        ["a", "", "b", "c", "a", "bcabcab", "", "cabca", ""]
    );
    assert_eq!(mob.number("v.count"), 5.0);
}

#[test]
fn a_clip_that_ends_or_holds_fires_each_event_once() {
    for ending in [json!(false), json!("hold_on_last_frame")] {
        assert_eq!(
            heard(&mut timeline(json!({ "loop": ending })), [50.0, 1.0]),
            ["abc", ""]
        );
    }
}

#[test]
fn delays_put_events_off() {
    let mut mob = timeline(json!({ "loop": true, "start_delay": 1, "loop_delay": 1 }));
    assert_eq!(
        heard(&mut mob, [0.75, 0.5, 1.0, 0.5, 0.5]),
        ["", "a", "bc", "", "a"]
    );
}

#[test]
fn a_loop_that_is_driven_from_outside_fires_only_what_it_has_newly_passed() {
    let mut mob = timeline(json!({ "loop": true, "anim_time_update": "q.distance" }));
    let mut walk = |distance: f32| heard(mob.set("q.distance", distance), [0.1])[0].clone();
    let distances = [100.25, 100.75, 100.75, 101.25, 100.75, 102.5];
    assert_eq!(distances.map(&mut walk), ["a", "b", "", "ca", "", "cabcab"]);
}

#[test]
fn a_timelines_script_runs_before_the_pose_and_draws_anew_each_time() {
    let mut mob = Mob::playing(json!({
        "loop": true, "animation_length": 1,
        "timeline": { "0": "v.before = v.last; v.last = math.random(1, 2);" },
        "bones": { "arm": { "rotation": "v.last" } },
    }))
    .start();
    let turn = mob.step(1.5).turn();
    assert_eq!(turn, mob.number("v.last"));
    assert!(mob.number("v.before") >= 1.0 && mob.number("v.before") != turn);
}

fn with_effects(mob: Mob) -> Troupe {
    (mob.with("sound_effects", json!({ "Bang": "mob.bang" })))
        .with(
            "particle_effects",
            json!({ "smoke": "test:smoke", "fire": "test:fire" }),
        )
        .start()
}

#[test]
fn sounds_and_particles_come_with_their_full_names_and_settings() {
    let smoke = json!({ "effect": "smoke", "locator": "Hand", "pre_effect_script": "v.size = 2;", "bind_to_actor": false });
    let mut mob = with_effects(Mob::playing(json!({
        "sound_effects": { "0.5": { "effect": "bang" } },
        "particle_effects": { "0.25": [smoke, { "effect": "fire" }] },
    })));
    assert_eq!(
        mob.step(1.0).events(),
        "Particle test:smoke, Particle test:fire, Sound mob.bang"
    );
    let events: Vec<_> = mob.players[0].0.events().collect();
    let settings = |at: usize| {
        (
            events[at].locator(),
            events[at].is_bound(),
            events[at].script().map(|it| it.text()),
        )
    };
    assert_eq!(
        [settings(0), settings(1)],
        [
            (Some("hand"), false, Some("v.size = 2;")),
            (None, true, None)
        ]
    );
}

#[test]
fn a_states_particles_start_on_entry_and_stop_on_exit_even_if_nested() {
    let mob = Mob::controlled(json!({
        "on": {
            "animations": ["inner"], "transitions": [{ "off": "q.off" }],
            "particle_effects": [{ "effect": "smoke" }], "sound_effects": [{ "effect": "bang" }],
        },
        "off": {},
    }));
    let inner = json!({ "default": { "particle_effects": [{ "effect": "fire" }] } });
    let mut mob = with_effects(mob.controller("inner", inner));
    let sources = |mob: &Troupe| {
        let events = mob.players[0]
            .0
            .events()
            .filter(|it| it.kind() != EntityEventKind::Sound);
        events.map(|event| event.source()).collect::<Vec<_>>()
    };
    assert_eq!(
        mob.step(0.1).events(),
        "Particle test:smoke, Sound mob.bang, Particle test:fire"
    );
    let started = sources(&mob);
    assert_eq!(mob.step(0.1).events(), "");
    mob.set("q.off", 1.0).step(0.1);
    assert_eq!(
        mob.events(),
        "StopParticle test:smoke, StopParticle test:fire"
    );
    assert_eq!(sources(&mob), started);
}
