//! Events, and the effects that they start.

use super::*;

fn starting(kind: &str, script: &str) -> Json {
    json!({ "go": { "particle_effect": { "effect": "t:child", "type": kind, "pre_effect_expression": script } } })
}

#[test]
fn a_node_runs_its_parts_in_order() {
    let (mut stage, _) = Stage::playing(showing(
        "v.x",
        "1",
        json!({
            "events": { "go": {
                "randomize": [{ "weight": 0, "log": "never" }, { "weight": 2, "log": "chosen" }],
                "sequence": [
                    { "expression": "v.x = 4;" },
                    { "log": "second", "sound_effect": { "event_name": "ping" }, "expression": "v.x = v.x * 10;" },
                ],
            }},
            "particle_lifetime_events": { "timeline": { "0.03": "go" } },
        }),
    ));
    assert_eq!(stage.step(3).one().size[0], 40.0);
    assert_eq!(
        stage.log(),
        ["ping", "second", "chosen"].map(|name| (2, name))
    );
}

#[test]
fn a_choice_follows_its_weights() {
    let (mut stage, _) = Stage::playing(json!({
        "events": { "go": { "randomize": [{ "weight": 1, "log": "rare" }, { "weight": 3 }] } },
        "emitter_rate_instant": { "num_particles": 1000 },
        "particle_lifetime_events": { "creation_event": "go" },
    }));
    assert!((210..290).contains(&stage.step(1).events.len()));
}

#[test]
fn a_timeline_fires_on_every_loop_from_its_start_to_its_very_end() {
    let (mut stage, emitter) = Stage::playing(json!({
        "events": logs(&["a", "b", "never", "over"]),
        "emitter_lifetime_looping": { "active_time": 0.1 },
        "emitter_lifetime_events": {
            "expiration_event": "over", "timeline": { "0.1": "b", "0": "a", "0.11": "never" },
        },
    }));
    stage.step(7).all(|scene| scene.stop(emitter));
    assert_eq!(
        stage.step(9).log(),
        [(1, "a"), (5, "b"), (5, "over"), (6, "a"), (8, "over")]
    );
}

#[test]
fn an_emitter_expires_with_its_only_burst() {
    let (mut stage, _) = Stage::playing(json!({
        "events": logs(&["over"]), "emitter_lifetime_events": { "expiration_event": "over" },
    }));
    assert_eq!(stage.step(3).log(), [(1, "over")]);
}

#[test]
fn distance_is_measured_along_the_emitters_path() {
    let (mut stage, emitter) = Stage::playing(json!({
        "events": logs(&["far", "stride"]),
        "emitter_lifetime_events": {
            "travel_distance_events": { "2.5": "far" },
            "looping_travel_distance_events": [{ "distance": 2, "effects": ["stride"] }],
        },
    }));
    for x in [1.0, 0.0, 1.0, 0.0, 0.0] {
        stage.all(|scene| scene.place(emitter, [x, 0.0, 0.0]));
        stage.step(1);
    }
    assert_eq!(stage.log(), [(2, "stride"), (3, "far"), (4, "stride")]);
}

#[test]
fn a_child_starts_where_and_when_its_parent_dies() {
    for (kind, count, drift) in [
        ("emitter", 3, 0.0),
        ("particle", 1, 0.0),
        ("particle_with_velocity", 1, 0.5),
    ] {
        let mut stage = Stage::new(&[
            effect(
                "t:parent",
                json!({
                    "events": starting(kind, "v.size = v.size * 2 + v.secret;"),
                    "emitter_initialization": { "creation_expression": "v.secret = 100;" },
                    "particle_initial_speed": [25, 0, 0], "particle_motion_dynamic": {},
                    "particle_lifetime_expression": { "max_lifetime": 0.03 },
                    "particle_lifetime_events": { "expiration_event": "go" },
                }),
            ),
            effect(
                "t:child",
                showing(
                    "v.size",
                    "v.particle_age",
                    json!({
                        "emitter_initialization": { "creation_expression": "v.size = 3;" },
                        "emitter_rate_instant": { "num_particles": 3 }, "particle_motion_dynamic": {},
                    }),
                ),
            ),
        ]);
        stage.start("t:parent", [0.0; 3]);
        let sizes: Vec<[f32; 2]> = stage.step(2).particles().iter().map(|p| p.size).collect();
        assert_eq!(sizes, vec![[6.0, 0.0]; count]);
        assert_eq!(
            stage.step(1).positions(),
            vec![[1.0 + drift, 0.0, 0.0]; count]
        );
        assert_eq!(stage.log(), [(2, "t:child")]);
    }
}

#[test]
fn single_particles_come_from_one_manual_emitter_under_its_cap() {
    let mut stage = Stage::new(&[
        effect(
            "t:parent",
            json!({
                "events": starting("particle", ""), "particle_lifetime_events": { "creation_event": "go" },
            }),
        ),
        effect(
            "t:child",
            json!({ "emitter_rate_manual": { "max_particles": 2 } }),
        ),
    ]);
    for x in [1.0, 2.0, 3.0] {
        stage.start("t:parent", [x, 0.0, 0.0]);
    }
    assert_eq!(
        stage.step(1).positions()[3..],
        [[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]
    );
}

#[test]
fn a_bound_emitter_moves_stops_and_goes_with_its_leader() {
    let mut stage = Stage::new(&[
        effect(
            "t:parent",
            json!({
                "events": starting("emitter_bound", ""), "emitter_rate_instant": { "num_particles": 0 },
                "emitter_lifetime_events": { "creation_event": "go" },
            }),
        ),
        effect(
            "t:child",
            json!({ "emitter_rate_steady": { "spawn_rate": 50 } }),
        ),
    ]);
    let leader = stage.start("t:parent", [0.0; 3]);
    stage
        .step(1)
        .all(|scene| scene.place(leader, [4.0, 0.0, 0.0]));
    stage.step(1).all(|scene| scene.stop(leader));
    assert_eq!(stage.step(3).positions(), [[0.0; 3], [4.0, 0.0, 0.0]]);
    stage.all(|scene| scene.remove(leader));
    assert_eq!(stage.step(1).count(), 0);
}
