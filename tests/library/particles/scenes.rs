//! A whole scene over a long time: a moving origin, reloads, and clocks.

use super::*;

#[test]
fn with_its_origin_shifted_an_effect_works_a_million_blocks_out() {
    let far = [1e6, 0.0, 0.0];
    let mut stage = Stage::new(&[effect(
        "t:a",
        json!({ "particle_initial_speed": [2, 0, 0], "particle_motion_dynamic": {} }),
    )]);
    stage.start("t:a", far);
    stage.all(|scene| {
        scene.shift_origin(far);
        (0..144).for_each(|_| scene.step(1.0 / 144.0, &mut ()).unwrap());
    });
    assert_near(stage.one().instance.position, [2.0, 0.0, 0.0]);
}

#[test]
fn a_shift_moves_everything_alike_and_is_no_travel() {
    let components = [
        json!({ "particle_motion_parametric": { "relative_position": [1, "v.particle_age", 0] } }),
        json!({ "emitter_local_space": { "position": true, "rotation": true, "velocity": true }, "particle_motion_dynamic": {} }),
        json!({ "particle_initial_speed": [0, 25, 0], "particle_motion_dynamic": {}, "particle_kill_plane": [0, 1, 0, -1.9] }),
    ];
    for mut components in components {
        components["emitter_rate_steady"] = json!({ "spawn_rate": 50 });
        components["events"] = logs(&["far"]);
        components["emitter_lifetime_events"] = json!({ "travel_distance_events": { "1": "far" } });
        let [(mut still, _), (mut shifted, _)] =
            [(); 2].map(|()| Stage::playing(components.clone()));
        shifted
            .step(3)
            .all(|scene| scene.shift_origin([8.0, -16.0, 0.0]));
        let (expected, actual) = (still.step(6).positions(), shifted.step(3).positions());
        assert_eq!((actual.len(), shifted.events.len()), (expected.len(), 0));
        for ([x, y, z], expected) in actual.into_iter().zip(expected) {
            assert_near([x + 8.0, y - 16.0, z], expected);
        }
    }
}

fn reload(stage: &mut Stage, files: &[(String, String)]) {
    for (scene, library) in stage
        .scenes
        .iter_mut()
        .zip(libraries(Library::builder(), files))
    {
        scene.reload(&library);
    }
}

#[test]
fn a_reload_of_the_same_files_changes_no_living_particle() {
    let files = [effect(
        "t:a",
        showing(
            "math.pow(v.particle_random_1, 2.5) + v.emitter_random_2",
            "q.kind == 'big' ? v.n : 0",
            json!({
                "emitter_rate_instant": { "num_particles": 5 }, "emitter_shape_sphere": {},
                "emitter_initialization": { "creation_expression": "v.n = 1;", "per_update_expression": "v.n = v.n + 1;" },
                "particle_initial_speed": 1, "particle_motion_dynamic": { "linear_drag_coefficient": 1 },
            }),
        ),
    )];
    let [mut plain, mut reloaded] = [(); 2].map(|()| {
        let mut stage = Stage::new(&files);
        let emitter = stage.start("t:a", [1.0, 2.0, 3.0]);
        stage.all(|scene| scene.set_value(emitter, "q.kind", "big").unwrap());
        stage.step(3);
        stage
    });
    reload(&mut reloaded, &files);
    assert_eq!(reloaded.step(3).particles(), plain.step(3).particles());
    assert_eq!(reloaded.particles()[0].size[1], 7.0);
}

#[test]
fn a_reload_plays_the_new_files_with_the_old_emitters() {
    let version = |creation: &str, most: u32, height: &str| {
        effect(
            "t:a",
            showing(
                "v.old",
                height,
                json!({
                    "emitter_initialization": { "creation_expression": creation },
                    "emitter_rate_steady": { "spawn_rate": 50, "max_particles": most },
                }),
            ),
        )
    };
    let mut stage = Stage::new(&[effect("t:gone", json!({})), version("v.old = 1;", 2, "1")]);
    let [gone, kept] = ["t:gone", "t:a"].map(|id| stage.start(id, [0.0; 3]));
    assert_eq!(stage.step(4).count(), 3);
    reload(
        &mut stage,
        &[version(
            "v.old = 2; v.new = 5;",
            3,
            "v.new + math.sin(v.particle_random_3)",
        )],
    );
    assert_eq!(
        stage.all(|scene| [gone, kept].map(|it| scene.is_alive(it))),
        [false, true]
    );
    assert!(matches!(&stage.problems()[..], [only] if only.contains("`t:gone`")));
    let particles = stage.step(2).particles();
    assert_near(
        [particles[0].age, particles.len() as f32],
        [5.0 * STEP, 3.0],
    );
    assert!(
        particles
            .iter()
            .all(|it| it.size[0] == 1.0 && it.size[1] > 5.0 && it.size[1] < 5.02)
    );
    stage.all(|scene| scene.remove(kept));
    assert_eq!(stage.step(1).count(), 0);
}

#[test]
fn both_ages_keep_time_after_a_month_at_any_frame_rate() {
    for lifetime in [json!({}), json!({ "max_lifetime": "v.entity_scale * 1e9" })] {
        let components =
            json!({ "emitter_lifetime_expression": {}, "particle_lifetime_expression": lifetime });
        let (mut stage, _) = Stage::playing(showing("v.emitter_age", "1", components));
        let mut time = 0.0;
        for (seconds, steps) in [
            (1.0 / 144.0, 1500),
            (3600.0, 1),
            (1.0 / 144.0, 1500),
            (2.6e6, 1),
            (1.0 / 1000.0, 3000),
        ] {
            stage.all(|scene| (0..steps).for_each(|_| scene.step(seconds, &mut ()).unwrap()));
            time += f64::from(seconds) * f64::from(steps);
            let particle = stage.one();
            for age in [particle.age, particle.size[0]] {
                assert!(
                    (f64::from(age) - time).abs() <= time * f64::from(f32::EPSILON),
                    "{age} at {time}"
                );
            }
        }
    }
}

#[test]
fn loops_do_not_drift() {
    // Each loop ends a hundredth of a step before a step does, or starts a multiple of that late.
    let (mut stage, _) = Stage::playing(showing(
        "v.emitter_age",
        "1",
        json!({
            "emitter_lifetime_looping": { "active_time": 0.0602 },
            "particle_lifetime_expression": { "max_lifetime": 0.1 },
        }),
    ));
    let expected = (3000.0 * f64::from(STEP)) % f64::from(0.0602_f32);
    assert_near([stage.step(3000).particles()[0].size[0]], [expected as f32]);
}
