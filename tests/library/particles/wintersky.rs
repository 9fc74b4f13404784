//! What Snowstorm's engine, wintersky 1.3.3, gives for effects of ours at 50 steps a second.
//!
//! Its particles take a step at birth, and all but their UVs read the age from before a step. The
//! counts of steps here allow for both.

use super::*;

fn with_basics(components: &Json) -> Json {
    let mut all = json!({
        "emitter_shape_point": { "offset": [1, 2, -0.5], "direction": [2, 1, 2] },
        "particle_lifetime_expression": { "max_lifetime": 2 },
    });
    (all.as_object_mut().unwrap()).extend(components.as_object().unwrap().clone());
    all
}

#[test]
fn motion_curves_uvs_facing_and_bounces_are_as_in_wintersky() {
    for line in include_str!("wintersky.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let mut components = with_basics(&case["components"]);
        components["curves"] = case["curves"].clone();
        let (mut stage, _) = Stage::playing(components);
        stage.floor = Floor(0.0);
        for (steps, fields) in case["after"].as_object().unwrap() {
            let steps: usize = steps.parse().unwrap();
            let particle = stage.step(steps - stage.steps).one();
            for (field, expected) in fields.as_object().unwrap() {
                let (actual, tolerance): (&[f32], f32) = match field.as_str() {
                    "position" => (&particle.instance.position, 1e-4),
                    "right" => (&particle.instance.right, 1e-4),
                    "up" => (&particle.instance.up, 1e-4),
                    "uv" => (&particle.instance.uv, 1e-4),
                    "size" => (&particle.size, 1e-4),
                    "rotation" => (&[particle.rotation], 1e-4),
                    // It blends in 8 bits.
                    "color" => (&particle.instance.color, 0.005),
                    _ => panic!("{field}"),
                };
                let expected: Vec<f32> = serde_json::from_value(expected.clone()).unwrap();
                assert!(
                    (actual.iter().zip(&expected)).all(|(a, b)| (a - b).abs() <= tolerance),
                    "{}: {field} after {steps} is {actual:?}, not {expected:?}",
                    case["name"]
                );
            }
        }
    }
}

#[test]
fn events_fire_when_they_do_in_wintersky() {
    let (mut stage, _) = Stage::playing(with_basics(&json!({
        "events": logs(&["start", "early", "end", "born", "tick", "died", "hit"]),
        "emitter_lifetime_once": { "active_time": 0.49 },
        "emitter_lifetime_events": {
            "creation_event": "start", "expiration_event": "end", "timeline": { "0.25": "early" },
        },
        "particle_lifetime_expression": { "max_lifetime": 0.71 },
        "particle_lifetime_events": {
            "creation_event": "born", "expiration_event": "died",
            "timeline": { "0": "tick", "0.31": "tick" },
        },
        "particle_initial_speed": 3,
        "particle_motion_dynamic": { "linear_acceleration": [0, -25, 0] },
        "particle_motion_collision": {
            "collision_radius": 0.1, "coefficient_of_restitution": 0.5,
            "events": { "event": "hit", "min_speed": 2 },
        },
    })));
    stage.floor = Floor(0.0);
    let steps = [1, 1, 1, 13, 16, 22, 25, 36];
    let names = [
        "start", "born", "tick", "early", "tick", "hit", "end", "died",
    ];
    let expected: Vec<(usize, &str)> = steps.into_iter().zip(names).collect();
    assert_eq!(stage.step(50).log(), expected);
}
