//! What the game was seen to do with an effect by itself. `following` has the rules for entities.

use molang_jit::play::Blending;

use super::*;

fn xs(stage: &mut Stage) -> Vec<f32> {
    stage.positions().iter().map(|it| it[0]).collect()
}

fn sizes(stage: &mut Stage) -> Vec<[f32; 2]> {
    stage.particles().iter().map(|it| it.size).collect()
}

fn burst(count: usize, mut components: Json) -> Stage {
    components["emitter_rate_instant"] = json!({ "num_particles": count });
    Stage::playing(components).0
}

#[test]
fn a_counter_lays_particles_out_in_the_order_of_their_births() {
    let mut stage = burst(
        4,
        json!({
            "emitter_initialization": { "per_update_expression": "v.seat = 0;" },
            "particle_initialization": { "per_update_expression": "v.seat = v.seat + 1;" },
            "particle_motion_parametric": { "relative_position": ["v.seat", "v.particle_lifetime", 0] },
            "particle_lifetime_expression": { "max_lifetime": "v.born = v.born + 1; return v.born == 2 ? 0.05 : v.born;" },
        }),
    );
    assert_eq!(xs(stage.step(2)), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(
        stage.step(2).positions(),
        [[1.0, 1.0, 0.0], [2.0, 3.0, 0.0], [3.0, 4.0, 0.0]]
    );
    assert!(stage.all(|scene| scene.is_vectorised()));
}

#[test]
fn drawing_sees_what_the_last_particle_left_but_each_has_its_own_curves() {
    let mut stage = burst(
        3,
        showing(
            "v.last",
            "v.curve",
            json!({
                "curves": { "v.curve": { "type": "linear", "input": "v.particle_lifetime / 4", "nodes": [0, 40] } },
                "particle_lifetime_expression": { "max_lifetime": "v.n = v.n + 1; return v.n;" },
                "particle_initialization": { "per_update_expression": "v.last = v.curve;" },
            }),
        ),
    );
    assert_eq!(
        sizes(stage.step(1)),
        [[30.0, 10.0], [30.0, 20.0], [30.0, 30.0]]
    );
}

#[test]
fn drawing_goes_by_script_size_uv_and_tint_whatever_the_depth() {
    let count = "v.n = v.n + 1; return v.n / 16;";
    let mut stage = burst(
        2,
        json!({
            "emitter_shape_point": { "offset": [0, 0, "v.z = v.z - 1; return v.z;"] },
            "particle_initialization": { "per_render_expression": count },
            "particle_appearance_billboard": { "size": [count, 1], "uv": { "uv": [count, count] } },
            "particle_appearance_tinting": { "color": [count, 0, 0] },
        }),
    );
    let camera = Camera::looking_at([0.0, 0.0, 9.0], [0.0; 3]).sorted();
    let quads = stage
        .step(1)
        .all(|scene| scene.draw(&camera, &mut ())[0].instances().to_vec());
    let counts = quads
        .iter()
        .map(|it| [it.right[0], it.uv[0], it.uv[1], it.color[0]].map(|it| it * 16.0));
    assert_eq!(
        Vec::from_iter(counts),
        [[7.0, 8.0, 9.0, 10.0], [2.0, 3.0, 4.0, 5.0]]
    );
}

#[test]
fn a_gradient_evaluates_only_the_stops_in_use() {
    let stop = |mark: u32| json!([format!("v.seen = v.seen + {mark}; return 1;"), 0, 0]);
    let gradient =
        json!({ "interpolant": 0.5, "gradient": [stop(1), stop(10), stop(100), stop(1000)] });
    let mut stage = burst(
        2,
        showing(
            "v.seen",
            "1",
            json!({ "particle_appearance_tinting": { "color": gradient } }),
        ),
    );
    assert_eq!(sizes(stage.step(1)), [[0.0, 1.0], [110.0, 1.0]]);
    assert_near(stage.particles()[0].instance.color, [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_temporary_lasts_as_long_as_its_emitter_and_no_other_sees_it() {
    let mut stage = burst(
        1,
        showing(
            "t.steps",
            "1",
            json!({
                "emitter_lifetime_looping": { "active_time": 0.1 },
                "emitter_initialization": { "per_update_expression": "t.steps = t.steps + 1;" },
            }),
        ),
    );
    stage.step(6).start("t:a", [0.0; 3]);
    assert_eq!(sizes(stage.step(1)), [[7.0, 1.0], [7.0, 1.0], [1.0, 1.0]]);
    assert!(stage.all(|scene| scene.inputs("t:a").unwrap().is_empty()));
}

fn starts(id: &str, script: &str) -> Json {
    json!({ "effect": id, "type": "emitter", "pre_effect_expression": script })
}

#[test]
fn a_new_emitter_has_the_temporaries_that_its_parent_had_when_it_fired() {
    let parent = |id, event| {
        effect(
            id,
            json!({
                "events": { "go": event }, "emitter_lifetime_events": { "creation_event": "go" },
                "emitter_rate_instant": { "num_particles": 0 },
            }),
        )
    };
    // A node starts its effect before it runs its expression.
    let steps = json!([
        { "expression": "t.lift = 3; t.kind = 'big'; v.secret = 5;" },
        { "particle_effect": starts("t:middle", ""), "expression": "t.lift = 4;" },
        { "particle_effect": starts("t:middle", "") },
    ]);
    let mut stage = Stage::new(&[
        parent("t:top", json!({ "sequence": steps })),
        parent(
            "t:middle",
            json!({ "particle_effect": starts("t:leaf", "v.lift = t.lift + v.secret;") }),
        ),
        effect("t:leaf", showing("v.lift", "t.kind == 'big'", json!({}))),
    ]);
    stage.start("t:top", [0.0; 3]);
    assert_eq!(sizes(stage.step(1)), [[3.0, 1.0], [4.0, 1.0]]);
}

#[test]
fn a_particles_event_sees_that_particles_values() {
    let steps = json!([{ "expression": "t.a = v.mine; t.b = v.particle_lifetime;" }, { "particle_effect": starts("t:leaf", "") }]);
    let mut stage = Stage::new(&[
        effect(
            "t:top",
            json!({
                "events": { "go": { "sequence": steps } }, "emitter_rate_instant": { "num_particles": 2 },
                "particle_lifetime_events": { "timeline": { "0": "go" } },
                "particle_lifetime_expression": { "max_lifetime": "v.n = v.n + 1; return v.n;" },
                "particle_initialization": { "per_update_expression": "v.mine = v.particle_lifetime * 10;" },
            }),
        ),
        effect("t:leaf", showing("t.a", "t.b", json!({}))),
    ]);
    stage.start("t:top", [0.0; 3]);
    assert_eq!(sizes(stage.step(1))[2..], [[10.0, 1.0], [20.0, 2.0]]);
    assert!(stage.all(|scene| scene.is_vectorised()));
}

#[test]
fn the_host_comes_first_then_active_time_then_creation_and_then_the_count() {
    let (mut stage, emitter) = Stage::playing(showing(
        "v.digits",
        "v.early",
        json!({
            "curves": { "v.curve": { "type": "linear", "input": 0, "nodes": [9] } },
            "emitter_lifetime_once": { "active_time": "v.digits = v.digits * 10 + 2; return 7;" },
            "emitter_initialization": { "creation_expression": "v.digits = v.digits * 10 + v.emitter_lifetime; v.early = v.curve;" },
            "emitter_rate_instant": { "num_particles": "v.digits = v.digits * 10 + 4; return 1;" },
        }),
    ));
    stage.all(|scene| scene.set_value(emitter, "v.digits", 1.0).unwrap());
    assert_eq!(stage.step(1).one().size, [1274.0, 0.0]);
}

#[test]
fn the_cap_is_fixed_for_a_loop_and_the_rate_is_read_in_each_update() {
    let (mut stage, emitter) = Stage::playing(json!({
        "emitter_rate_steady": { "spawn_rate": "v.rate", "max_particles": "v.most ?? 3" },
    }));
    assert_eq!(stage.step(2).count(), 0);
    for (name, number) in [("v.rate", 100.0), ("v.most", 99.0)] {
        stage.all(|scene| scene.set_value(emitter, name, number).unwrap());
    }
    assert_eq!([stage.step(1).count(), stage.step(5).count()], [2, 3]);
}

#[test]
fn a_field_that_does_not_compile_takes_its_default() {
    let mut stage = burst(
        1,
        showing(
            "2 * * 3",
            "0.5",
            json!({
                "emitter_shape_point": { "offset": ["1 +", 2, 0] },
                "particle_appearance_tinting": { "color": [0, "(", 0] },
            }),
        ),
    );
    assert_eq!(stage.step(1).problems().len(), 3);
    let Particle { size, instance, .. } = stage.one();
    assert_eq!(
        (size, instance.position, instance.color),
        ([1.0, 0.5], [0.0, 2.0, 0.0], [0.0, 1.0, 0.0, 1.0])
    );
}

#[test]
fn life_time_and_delta_time_are_zero_unless_the_host_sets_them() {
    let (mut stage, emitter) = Stage::playing(showing("q.life_time", "q.delta_time", json!({})));
    assert_eq!(stage.step(2).one().size, [0.0, 0.0]);
    stage.all(|scene| scene.set_value(emitter, "q.delta_time", 3.0).unwrap());
    let particle = stage.step(1).one();
    assert_near([particle.size[1], particle.age], [3.0, 3.0 * STEP]);
}

#[test]
fn emit_plays_one_loop_and_start_plays_them_all() {
    let files = [effect(
        "t:a",
        json!({ "emitter_lifetime_looping": { "active_time": 0.1 } }),
    )];
    let (mut once, mut looping) = (Stage::new(&files), Stage::new(&files));
    once.all(|scene| scene.emit("t:a", [0.0; 3]).unwrap());
    looping.start("t:a", [0.0; 3]);
    assert_eq!([once.step(22).count(), looping.step(22).count()], [1, 5]);
}

#[test]
fn each_loop_clears_the_variables_and_runs_creation_and_the_script_again() {
    let child = effect(
        "t:child",
        showing(
            "v.seen",
            "v.given",
            json!({
                "emitter_lifetime_looping": { "active_time": 0.1 },
                "emitter_initialization": {
                    "creation_expression": "t.loops = t.loops + 1; v.seen = (v.stale ?? 100) + t.loops; v.given = v.given + 1;",
                    "per_update_expression": "v.stale = 7;",
                },
            }),
        ),
    );
    let mut stage = Stage::new(&[
        child,
        effect(
            "t:top",
            json!({
                "events": { "go": { "particle_effect": starts("t:child", "v.given = v.given * 5;") } },
                "emitter_lifetime_events": { "creation_event": "go" }, "emitter_rate_instant": { "num_particles": 0 },
            }),
        ),
    ]);
    let hosted = stage.start("t:child", [0.0; 3]);
    stage.all(|scene| scene.set_value(hosted, "v.given", 20.0).unwrap());
    stage.start("t:top", [0.0; 3]);
    assert_eq!(sizes(stage.step(4)), [[101.0, 21.0], [101.0, 5.0]]);
    assert_eq!(
        sizes(stage.step(2)),
        [[102.0, 21.0], [102.0, 5.0]].repeat(2)
    );
}

#[test]
fn with_no_lifetime_a_particle_dies_at_once_and_with_no_most_it_lives_on() {
    for rate in [
        json!({}),
        json!({ "emitter_rate_steady": { "spawn_rate": 50 } }),
    ] {
        let (path, file) = effect("t:a", rate);
        let mut stage = Stage::new(&[(
            path,
            file.replace(r#""minecraft:particle_lifetime_expression":{},"#, ""),
        )]);
        stage.start("t:a", [0.0; 3]);
        assert_eq!([stage.step(1).count(), stage.step(1).count()], [0, 0]);
    }
    assert_eq!(burst(1, json!({})).step(600).count(), 1);
}

#[test]
fn a_short_life_is_drawn_once_and_one_that_ends_in_its_first_update_never() {
    for (lifetime, count) in [
        (json!({ "max_lifetime": 0.001 }), 1),
        (json!({ "max_lifetime": 0 }), 0),
        (json!({ "max_lifetime": 9, "expiration_expression": 1 }), 0),
    ] {
        let mut components = json!({ "particle_lifetime_expression": lifetime });
        let mut stage = burst(8, components.clone());
        assert_eq!(
            [stage.step(1).count(), stage.step(1).count()],
            [8 * count, 0]
        );
        components["emitter_rate_steady"] = json!({ "spawn_rate": 50 });
        let (mut steady, _) = Stage::playing(components);
        assert_eq!([steady.step(1).count(), steady.step(3).count()], [count; 2]);
    }
}

#[test]
fn a_parametric_direction_turns_the_velocity_and_a_position_overrides_it() {
    let mut components = json!({
        "particle_initial_speed": [3, 0, 4], "particle_motion_dynamic": {},
        "particle_motion_parametric": { "direction": [0, 9, 0] },
    });
    assert_near(
        burst(1, components.clone()).step(10).positions()[0],
        [0.0, 1.0, 0.0],
    );
    components["particle_motion_parametric"]["relative_position"] = json!([2, 0, 0]);
    assert_eq!(burst(1, components).step(10).positions(), [[2.0, 0.0, 0.0]]);
}

#[test]
fn the_slowest_motion_gives_a_direction_by_default() {
    let mut stage = burst(
        1,
        json!({
            "particle_initial_speed": [0, 0, 0.001], "particle_motion_dynamic": {},
            "particle_appearance_billboard": { "size": [1, 1], "facing_camera_mode": "direction_x" },
        }),
    );
    assert_near(stage.step(1).one().instance.right, [0.0, 0.0, 1.0]);
}

#[test]
fn the_kill_plane_does_not_count_the_move_to_the_first_position() {
    let height = "v.particle_age < 0.05 ? 1 : -1";
    for mut components in [
        json!({ "particle_motion_parametric": { "relative_position": [0, height, 0] } }),
        json!({ "particle_initial_speed": [0, 100, 0], "particle_motion_dynamic": { "linear_acceleration": [0, "v.particle_age > 0.05 ? -2e4 : 0", 0] } }),
    ] {
        components["emitter_shape_point"] = json!({ "offset": [0, -1, 0] });
        components["particle_kill_plane"] = json!([0, 1, 0, 0]);
        let mut stage = burst(1, components.clone());
        assert_eq!([stage.step(2).count(), stage.step(1).count()], [1, 0]);
        components["emitter_rate_steady"] = json!({ "spawn_rate": 50 });
        assert_eq!(Stage::playing(components).0.step(9).count(), 3);
    }
}

fn logged(node: Json) -> Vec<String> {
    let mut stage = burst(
        1,
        json!({ "events": { "go": node }, "emitter_lifetime_events": { "creation_event": "go" } }),
    );
    stage.step(1).events.iter().map(|it| it.1.clone()).collect()
}

#[test]
fn a_node_with_parts_does_nothing_of_its_own() {
    let (sequence, randomize) = (
        json!([{ "log": "first" }]),
        json!([{ "weight": 1, "log": "chosen" }]),
    );
    assert_eq!(
        logged(json!({ "log": "own", "sequence": sequence })),
        ["first"]
    );
    assert_eq!(
        logged(json!({ "log": "own", "randomize": randomize, "sequence": sequence })),
        ["first", "chosen"]
    );
}

#[test]
fn of_weights_that_are_all_zero_the_first_is_taken_and_a_negative_one_is_dropped() {
    let choice = |weights: [i32; 3]| {
        let nodes = weights
            .iter()
            .zip(["a", "b", "c"])
            .map(|(weight, name)| json!({ "weight": weight, "log": name }));
        logged(json!({ "randomize": Vec::from_iter(nodes) })).concat()
    };
    let chosen = [[0, 0, 0], [-1, 0, 0], [-9, 0, 1], [-1, -1, -1]].map(choice);
    assert_eq!(chosen, ["a", "b", "c", ""]);
}

#[test]
fn a_bound_child_appears_at_its_parents_emitter_and_outlives_it() {
    let mut stage = Stage::new(&[
        effect(
            "t:top",
            json!({
                "events": { "go": { "particle_effect": { "effect": "t:child", "type": "emitter_bound" } } },
                "emitter_shape_point": { "offset": [5, 0, 0] },
                "particle_lifetime_expression": { "max_lifetime": 0 },
                "particle_lifetime_events": { "creation_event": "go" },
            }),
        ),
        effect(
            "t:child",
            json!({ "emitter_rate_steady": { "spawn_rate": 50 } }),
        ),
    ]);
    stage.start("t:top", [1.0, 0.0, 0.0]);
    assert_eq!(xs(stage.step(6)), [1.0; 6]);
}

#[test]
fn the_direction_modes_face_as_in_the_game() {
    let [x, y, z] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    let minus = |vector: [f32; 3]| vector.map(|part| -part);
    let none = [0.0; 3];
    for (mode, direction, expected_up, expected_front) in [
        ("direction_x", z, y, minus(x)),
        ("direction_x", y, x, minus(z)),
        ("direction_x", minus(y), minus(x), minus(z)),
        ("direction_y", z, z, y),
        ("direction_y", minus(x), minus(x), y),
        ("direction_y", y, y, z),
        ("direction_y", minus(y), minus(y), z),
        ("direction_z", x, y, x),
        ("direction_z", y, z, minus(y)),
        ("direction_z", minus(y), z, y),
        ("emitter_transform_xy", x, y, z),
        ("direction_x", none, none, none),
        ("direction_y", none, none, none),
        ("direction_z", none, none, none),
    ] {
        let mut stage = burst(
            1,
            json!({ "particle_appearance_billboard": {
                "size": [1, 1], "facing_camera_mode": mode, "direction": { "mode": "custom", "custom_direction": direction },
            }}),
        );
        let quad = stage.step(1).one().instance;
        let front = [(1, 2), (2, 0), (0, 1)]
            .map(|(i, j)| quad.right[i] * quad.up[j] - quad.right[j] * quad.up[i]);
        assert_eq!(
            [quad.up, front],
            [expected_up, expected_front],
            "{mode} {direction:?}"
        );
        assert_eq!(quad.right == none, direction == none);
    }
}

#[test]
fn a_packs_own_material_is_drawn_as_its_parent_is() {
    let materials = json!({ "materials": { "version": "1.0.0", "glow:particles_add": {} } });
    let mut stage = Stage::new(&[
        (
            "materials/particles.material".to_owned(),
            materials.to_string(),
        ),
        effect("t:a", json!({ "material": "glow" })),
    ]);
    stage.start("t:a", [0.0; 3]);
    assert_eq!(
        stage.all(|scene| scene.layers()[0].blending()),
        Blending::Add
    );
}

#[test]
fn naming_a_struct_for_nothing_keeps_an_effect_vectorised() {
    for creation in ["v.aim;", "v.aim"] {
        let mut stage = burst(
            1,
            showing(
                "v.aim.x",
                "1",
                json!({
                    "emitter_initialization": { "creation_expression": creation },
                    "emitter_shape_point": { "offset": ["v.aim; return v.aim.x;", 0, 0] },
                }),
            ),
        );
        assert!(stage.step(1).all(|scene| scene.is_vectorised()));
    }
}

#[test]
fn a_particle_expires_once_the_exact_sum_of_its_steps_passes_its_lifetime() {
    // As an `f32`, a twentieth is a little more than that, and a quarter is exact.
    for (seconds, last_step) in [(0.05, 9), (0.25, 2)] {
        let mut stage = burst(
            1,
            json!({ "particle_lifetime_expression": { "max_lifetime": 0.5 } }),
        );
        let mut is_alive = || {
            stage.all(|scene| {
                scene
                    .step(seconds, &mut ())
                    .map(|()| scene.count())
                    .unwrap()
            }) == 1
        };
        assert_eq!((0..20).take_while(|_| is_alive()).count(), last_step);
    }
}
