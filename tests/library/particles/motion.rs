//! Shapes, motion, local space and the world.

use molang_jit::play::{Sweep, World};

use super::*;

/// Turned a quarter to the left, so that its x is the world's -z.
fn turned(position: [f32; 3]) -> Placement {
    Placement::new(
        position,
        [[0.0, 0.0, -2.0], [0.0, 2.0, 0.0], [2.0, 0.0, 0.0]],
    )
}

fn cloud(shape: &str, fields: Json) -> Vec<[f32; 3]> {
    let components = json!({ "emitter_rate_instant": { "num_particles": 400 }, shape: fields });
    let mut stage = Stage::new(&[effect("t:a", components)]);
    let on_entity = Placement::from([0.0; 3]).on_entity([-1.0, 0.0, -1.0], [1.0, 4.0, 1.0]);
    stage.start("t:a", on_entity);
    stage.step(1).positions()
}

fn length([x, y, z]: [f32; 3]) -> f32 {
    (x * x + y * y + z * z).sqrt()
}

/// Whether about this share of 400 points passes a test, to three standard deviations.
fn is_share(points: &[[f32; 3]], share: f32, test: impl Fn([f32; 3]) -> bool) -> bool {
    let count = points.iter().filter(|&&point| test(point)).count() as f32;
    (count - 400.0 * share).abs() <= 60.0 * (share * (1.0 - share)).sqrt()
}

#[test]
fn round_shapes_are_denser_in_the_middle_and_boxes_are_filled_evenly() {
    let ball = cloud("emitter_shape_sphere", json!({ "radius": 2 }));
    assert!(is_share(&ball, 1.0, |point| length(point) <= 2.0001));
    assert!(is_share(&ball, 0.5, |point| length(point) < 1.0));
    let shell = cloud("emitter_shape_sphere", json!({ "surface_only": true }));
    assert!(is_share(&shell, 1.0, |point| (length(point) - 1.0).abs() < 1e-4));
    assert!(is_share(&shell, 0.25, |point| point[1] > 0.5));

    let disc = cloud("emitter_shape_disc", json!({ "plane_normal": [1, 1, 0] }));
    assert!(is_share(&disc, 1.0, |[x, y, _]| (x + y).abs() < 1e-4));
    assert!(is_share(&disc, 0.5, |point| length(point) < 0.5));
    let rim = cloud(
        "emitter_shape_disc",
        json!({ "plane_normal": "z", "surface_only": true }),
    );
    assert!(is_share(&rim, 1.0, |[x, y, z]| (x.hypot(y) - 1.0).abs()
        < 1e-4
        && z == 0.0));

    let fields = json!({ "half_dimensions": [1, 2, 3], "offset": [0, 0, 3], "surface_only": true });
    let faces = cloud("emitter_shape_box", fields);
    assert!(is_share(&faces, 1.0, |[x, y, z]| x.abs() == 1.0
        || y.abs() == 2.0
        || z % 6.0 == 0.0));
    assert!(is_share(&faces, 1.0 / 6.0, |[_, y, _]| y == -2.0));
    let body = cloud("emitter_shape_entity_aabb", json!({}));
    assert!(is_share(&body, 1.0, |[x, y, _]| x.abs() <= 1.0
        && (0.0..=4.0).contains(&y)));
    assert!(is_share(&body, 0.25, |[_, y, _]| y > 3.0));
}

#[test]
fn inwards_and_outwards_are_measured_from_the_shapes_centre() {
    for (direction, distance) in [("inwards", 0.5), ("outwards", 1.5)] {
        let (mut stage, _) = Stage::playing(json!({
            "emitter_shape_sphere": { "offset": [5, 0, 0], "surface_only": true, "direction": direction },
            "particle_initial_speed": 2.5, "particle_motion_dynamic": {},
        }));
        let [x, y, z] = stage.step(10).one().instance.position;
        assert_near([length([x - 5.0, y, z])], [distance]);
    }
}

#[test]
fn three_speeds_are_a_velocity_that_only_dynamic_motion_follows() {
    let mut components = json!({ "particle_initial_speed": [1, -2, 0] });
    assert_eq!(
        Stage::playing(components.clone()).0.step(10).positions(),
        [[0.0; 3]]
    );
    components["particle_motion_dynamic"] = json!({});
    assert_near(
        Stage::playing(components).0.step(10).positions()[0],
        [0.2, -0.4, 0.0],
    );
}

#[test]
fn strong_drag_keeps_the_terminal_speed() {
    let (mut stage, _) = Stage::playing(json!({ "particle_motion_dynamic": {
        "linear_acceleration": [0, -5, 0], "linear_drag_coefficient": 400,
        "rotation_acceleration": 900, "rotation_drag_coefficient": 300,
    }}));
    let (before, after) = (stage.step(10).one(), stage.step(50).one());
    let fall = after.instance.position[1] - before.instance.position[1];
    assert_near([fall, after.rotation - before.rotation], [-0.0125, 3.0]);
}

#[test]
fn negative_drag_accelerates_even_where_a_division_would_have_its_pole() {
    let (mut stage, _) = Stage::playing(json!({
        "particle_initial_speed": [1, 0, 0], "particle_motion_dynamic": { "linear_drag_coefficient": -50 },
    }));
    assert_near(stage.step(2).positions()[0], [0.04 + 0.08, 0.0, 0.0]);
}

#[test]
fn a_parametric_particle_is_on_its_path_from_its_first_frame() {
    let (mut stage, _) = Stage::playing(json!({
        "emitter_rate_steady": { "spawn_rate": 50 },
        "particle_initialization": { "per_update_expression": "v.reach = 3;" },
        "particle_motion_parametric": { "relative_position": ["v.reach", "v.particle_age", 0] },
    }));
    assert_eq!(
        stage.step(2).positions(),
        [[3.0, STEP, 0.0], [3.0, 0.0, 0.0]]
    );
}

#[test]
fn math_that_is_moved_to_birth_gives_what_it_would_on_each_frame() {
    let formula =
        |random| format!("math.pow({random} * 2, 3) * v.particle_age + math.sin({random})");
    for script in ["", "v.particle_random_1 = v.particle_random_1 + 1;"] {
        let (mut stage, _) = Stage::playing(showing(
            &formula("v.particle_random_1"),
            &formula("v.copy"),
            json!({
                "particle_initialization": { "per_update_expression": format!("{script} v.copy = v.particle_random_1;") },
            }),
        ));
        let [moved, kept] = stage.step(3).one().size;
        assert!(moved == kept && moved > 0.0);
    }
}

#[test]
fn a_kill_plane_is_relative_to_the_emitter_and_works_both_ways() {
    for speed in [1, -1] {
        let mut stage = Stage::new(&[effect(
            "t:a",
            json!({
                "particle_initial_speed": [0, speed, 0], "particle_motion_dynamic": {},
                "particle_kill_plane": [0, 1, 0, -0.11 * speed as f32],
            }),
        )]);
        stage.start("t:a", [0.0, 9.0, 0.0]);
        assert_eq!([stage.step(5).count(), stage.step(1).count()], [1, 0]);
    }
}

#[test]
fn local_space_says_what_follows_the_emitter() {
    for (position, rotation, expected) in [
        (false, false, [1.0 + 0.12, 0.0, 0.0]),
        (true, false, [1.0 + 0.12, 5.0, 0.0]),
        (true, true, [0.0, 5.0, -1.0 - 0.12]),
    ] {
        let (mut stage, emitter) = Stage::playing(json!({
            "emitter_local_space": { "position": position, "rotation": rotation },
            "emitter_shape_point": { "offset": [1, 0, 0] },
            "particle_motion_dynamic": { "linear_acceleration": [100, 0, 0] },
        }));
        stage
            .step(1)
            .all(|scene| scene.place(emitter, turned([0.0, 5.0, 0.0])));
        assert_near(stage.step(1).one().instance.position, expected);
    }
}

#[test]
fn particles_keep_their_own_axes_when_a_turned_emitter_joins_them() {
    let (mut stage, _) = Stage::playing(json!({
        "particle_motion_parametric": { "relative_position": [1, 0, 0] },
    }));
    stage.step(1).start("t:a", turned([0.0; 3]));
    stage.step(1).start("t:a", [0.0; 3]);
    assert_eq!(
        stage.step(1).positions(),
        [[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]]
    );
}

#[test]
fn a_particle_starts_on_its_emitters_axes_and_may_take_its_velocity() {
    let mut stage = Stage::new(&[effect(
        "t:a",
        json!({
            "emitter_lifetime_expression": {}, "emitter_rate_manual": {},
            "emitter_local_space": { "velocity": true },
            "emitter_shape_point": { "offset": [1, 0, 0], "direction": [0, 0, 7] },
            "particle_initial_speed": 10, "particle_motion_dynamic": {},
        }),
    )]);
    let emitter = stage.start("t:a", turned([0.0; 3]));
    stage.step(1).all(|scene| {
        scene.place(emitter, turned([0.0, 0.5, 0.0]));
        scene.ask(emitter, 1);
    });
    assert_near(stage.step(1).one().instance.position, [0.2, 1.0, -1.0]);
}

#[test]
fn collision_can_be_switched_off_and_can_kill() {
    for (collision, expected) in [
        (json!({ "collision_radius": 0.25 }), vec![[0.0, -0.75, 0.0]]),
        (
            json!({ "enabled": "v.particle_age > 9" }),
            vec![[0.0, -2.0, 0.0]],
        ),
        (json!({ "expire_on_contact": true }), vec![]),
    ] {
        let (mut stage, _) = Stage::playing(json!({
            "particle_initial_speed": [0, -25, 0], "particle_motion_dynamic": {},
            "particle_motion_collision": collision,
        }));
        stage.floor = Floor(-1.0);
        assert_eq!(stage.step(4).positions(), expected);
    }
}

/// Water below y = 0, and a wall at x = 1.
#[derive(Default)]
struct Pool {
    largest_question: usize,
}

impl World for Pool {
    fn collide(&mut self, sweeps: &mut [Sweep]) {
        self.largest_question = self.largest_question.max(sweeps.len());
        for sweep in sweeps.iter_mut().filter(|sweep| sweep.to[0] > 1.0) {
            sweep.hit([1.0, sweep.to[1], sweep.to[2]], [-3.0, 0.0, 0.0]);
        }
    }

    fn is_in_blocks(&mut self, blocks: &[String], positions: &[[f32; 3]], answers: &mut [bool]) {
        assert_eq!(blocks, ["minecraft:water"]);
        for (answer, position) in answers.iter_mut().zip(positions) {
            *answer = position[1] < 0.0;
        }
    }
}

#[test]
fn the_world_is_asked_about_many_particles_at_once() {
    let (mut stage, _) = Stage::playing(json!({
        "emitter_rate_instant": { "num_particles": 600 },
        "particle_initial_speed": [75, 25, 0], "particle_motion_dynamic": {},
        "particle_motion_collision": { "coefficient_of_restitution": 1 },
    }));
    let asked = stage.all(|scene| {
        let mut pool = Pool::default();
        (0..2).for_each(|_| scene.step(STEP, &mut pool).unwrap());
        pool.largest_question
    });
    assert!(asked >= 100);
    assert_eq!(stage.positions(), [[-0.5, 1.0, 0.0]; 600]);
}

#[test]
fn block_tests_kill_only_on_the_worlds_word() {
    for (test, survivor) in [
        ("particle_expire_if_in_blocks", 1.0),
        ("particle_expire_if_not_in_blocks", -1.0),
    ] {
        let mut stage = Stage::new(&[effect("t:a", json!({ test: ["minecraft:water"] }))]);
        stage.start("t:a", [0.0, 1.0, 0.0]);
        stage.start("t:a", [0.0, -1.0, 0.0]);
        assert_eq!(stage.step(2).count(), 2);
        stage.all(|scene| (0..2).for_each(|_| scene.step(STEP, &mut Pool::default()).unwrap()));
        assert_eq!(stage.positions(), [[0.0, survivor, 0.0]]);
    }
}
