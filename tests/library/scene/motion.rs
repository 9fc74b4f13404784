//! What follows from where an entity is, how it is turned, the clock and the camera.

use molang_jit::play::{Motion, View};
use molang_jit::{ErrorKind, Value};

use super::{Pack, TICK, assert_near};

const WALK: &str = "v.s = q.modified_move_speed; v.d = q.modified_distance_moved; v.g = q.ground_speed;
    v.u = q.vertical_speed; v.m = q.is_moving; v.w = q.walk_distance; v.a = q.frame_alpha; v.t = q.time_stamp;";

#[test]
fn the_walk_eases_on_each_tick_and_a_frame_lies_between_the_last_two() {
    Pack::reading(WALK).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(mob, [1e6, 64.0, 0.0]);
        stage.step(0.0);
        for tick in 1..=2 {
            stage.scene.move_to(
                mob,
                [
                    1e6 + 0.125 * f64::from(tick),
                    64.0 - 0.5 * f64::from(tick),
                    0.0,
                ],
            );
            stage.step(TICK);
        }
        // The speeds at the two ticks are 0.2 and 0.32.
        assert_near(
            stage.numbers(mob, b"sdgumwat"),
            [0.2, 0.2, 2.5, -10.0, 1.0, 0.125, 0.0, 2.0],
        );
        stage.step(TICK / 2.0);
        assert_near(stage.numbers(mob, b"sdwat"), [0.26, 0.36, 0.1875, 0.5, 2.0]);
        stage.step(10.0);
        assert_near(
            stage.numbers(mob, b"sdgumw"),
            [0.0, 1.0, 0.0, 0.0, 0.0, 0.25],
        );
    });
}

#[test]
fn a_steady_walk_is_the_same_at_any_frame_rate_and_in_one_long_step() {
    Pack::reading(WALK).play(|stage| {
        for rate in [0.1, 7.0, 20.0, 30.0, 100.0] {
            let mob = stage.spawn("t:mob");
            stage.scene.move_to(mob, [0.0; 3]);
            for frame in 1..=(rate * 10.0) as u32 {
                stage
                    .scene
                    .move_to(mob, [0.0, 0.0, 8.0 * f64::from(frame) / rate]);
                stage.step(rate.recip() as f32);
            }
            // Easing in loses 1.5 ticks, and the frame is one behind.
            assert_near(stage.numbers(mob, b"sdg"), [1.0, 197.5, 8.0]);
            stage.scene.remove(mob);
        }
    });
}

#[test]
fn neither_a_first_place_nor_a_teleport_nor_a_ride_is_a_walk() {
    Pack::reading(WALK).play(|stage| {
        let [mob, rider] = ["t:mob"; 2].map(|id| stage.spawn(id));
        stage.scene.ride(rider, mob).unwrap();
        stage.scene.move_to(rider, [0.0; 3]);
        stage
            .scene
            .move_to(mob, Motion::at([50.0, 0.0, 0.0]).over(1.0));
        stage.step(TICK);
        assert_near(stage.point(mob, [0.0; 3]), [50.0, 0.0, 0.0]);
        stage
            .scene
            .move_to(mob, Motion::at([90.0, 0.0, 0.0]).teleport());
        stage.scene.move_to(rider, [1.0, 0.0, 0.0]);
        stage.step(TICK * 1.5);
        assert_eq!(stage.numbers(mob, b"sgm"), [0.0; 3]);
        assert_eq!(stage.numbers(rider, b"sm"), [0.0, 1.0]);
    });
}

#[test]
fn a_glide_takes_its_time_and_turns_the_short_way() {
    let script = "v.x = q.position(0); v.y = q.body_y_rotation; v.d = q.position_delta(0); v.s = q.yaw_speed; v.m = q.movement_direction(2);";
    Pack::reading(script).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(mob, Motion::at([0.0; 3]).yaw(160.0));
        stage.step(TICK);
        stage.scene.move_to(
            mob,
            Motion::at([12.0, 0.0, -16.0]).yaw(-160.0).over(4.0 * TICK),
        );
        stage.step(TICK);
        assert_near(stage.numbers(mob, b"xydsm"), [3.0, 170.0, 3.0, 10.0, -0.8]);
        stage.step(2.0 * TICK);
        assert_near(stage.numbers(mob, b"xyds"), [9.0, -170.0, 3.0, 10.0]);
        stage.step(1.0);
        assert_near(stage.numbers(mob, b"xyds"), [12.0, -160.0, 0.0, 0.0]);
    });
}

#[test]
fn the_head_turns_from_the_body() {
    let script = "v.a = q.target_y_rotation; v.b = q.head_y_rotation(0); v.c = q.head_y_rotation(20); v.d = q.target_x_rotation; v.e = q.head_x_rotation(1);";
    Pack::reading(script).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(
            mob,
            Motion::at([0.0; 3]).yaw(170.0).head(-160.0 + 720.0, 15.0),
        );
        stage.step(TICK);
        assert_eq!(stage.numbers(mob, b"abcde"), [30.0, 30.0, 20.0, 15.0, 15.0]);
        stage.scene.move_to(mob, Motion::at([0.0; 3]).yaw(40.0));
        stage.step(TICK);
        assert_eq!(stage.numbers(mob, b"ad"), [0.0; 2]);
    });
}

#[test]
fn the_camera_has_the_angles_that_an_entity_would() {
    let script = "v.d = q.distance_from_camera; v.l = q.camera_distance_range_lerp(25, 5); v.i = q.lod_index(5, 8, 20);
        v.p = q.camera_rotation(0); v.y = q.camera_rotation(1); v.q = q.rotation_to_camera(0); v.z = q.rotation_to_camera(1);";
    Pack::reading(script).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(mob, [1e7, 0.0, 0.0]);
        stage.view = View::looking_at([1e7 + 8.0, 6.0, 0.0], [1e7, 0.0, 0.0]);
        stage.step(TICK);
        assert_near(
            stage.numbers(mob, b"dlipyqz"),
            [10.0, 0.25, 2.0, 36.87, 90.0, -36.87, -90.0],
        );
        stage.view = View::new([0.0; 3], [0.0, -1.0, 0.0], [-1.0, 0.0, 0.0]);
        stage.step(TICK);
        assert_near(stage.numbers(mob, b"py"), [90.0, 90.0]);
    });
}

#[test]
fn a_swing_a_hurt_and_a_death_run_their_course() {
    Pack::reading("v.a = v.attack_time; v.h = q.hurt_time; v.d = q.death_ticks; v.l = q.is_alive;")
        .play(|stage| {
            let mob = stage.spawn("t:mob");
            let redness = |stage: &super::Stage| stage.scene.meshes().next().unwrap().overlay()[3];
            stage.scene.move_to(mob, Motion::at([0.0; 3]).yaw(180.0));
            assert!(stage.scene.swing(mob) && stage.scene.hurt(mob));
            stage.step(3.0 * TICK);
            assert_near(stage.numbers(mob, b"ahdl"), [0.5, 7.0, 0.0, 1.0]);
            assert_eq!(redness(stage), 0.25);
            stage.step(8.0 * TICK);
            assert_eq!((stage.numbers(mob, b"ah"), redness(stage)), ([0.0; 2], 0.0));
            for _ in 0..2 {
                stage.scene.set_dead(mob, true);
                stage.step(0.5);
            }
            assert_eq!(
                (stage.numbers(mob, b"dl"), redness(stage)),
                ([20.0, 0.0], 0.25)
            );
            assert_near(stage.point(mob, [0.0, 16.0, 0.0]), [-1.0, 0.0, 0.0]);
            stage.scene.set_dead(mob, false);
            stage.step(TICK);
            assert_eq!(stage.numbers(mob, b"dl"), [0.0, 1.0]);
        });
}

#[test]
fn what_the_host_sets_wins_for_that_entity_until_it_is_given_back() {
    Pack::reading("v.t = q.time_stamp; v.r = q.is_riding;").play(|stage| {
        let [first, own, other] = ["t:mob"; 3].map(|id| stage.spawn(id));
        stage.set(own, "q.time_stamp", 77.0);
        stage.set(own, "Query.Is_Riding", 5.0);
        stage.scene.ride(own, other).unwrap();
        stage.scene.remove(first);
        stage.step(TICK);
        assert_eq!(
            [own, other].map(|it| stage.numbers(it, b"tr")),
            [[77.0, 5.0], [1.0, 0.0]]
        );
        stage.set(own, "query.time_stamp", Value::Missing);
        stage.set(own, "q.is_riding", Value::Missing);
        stage.step(TICK);
        assert_eq!(stage.numbers(own, b"tr"), [2.0, 1.0]);
    });
}

#[test]
fn wild_numbers_and_stale_handles_do_no_harm() {
    Pack::reading(WALK).play(|stage| {
        let [gone, mob] = ["t:mob"; 2].map(|id| stage.spawn(id));
        for wild in [f64::NAN, f64::MAX, 3e38, -3e38, f64::NEG_INFINITY] {
            stage.scene.move_to(
                mob,
                Motion::at([wild; 3]).yaw(wild as f32).over(wild as f32),
            );
            stage.view = View::new([-wild; 3], [wild as f32; 3], [0.0; 3]).perspective(
                wild as f32,
                0.0,
                -1.0,
            );
            stage.step(f32::MAX);
        }
        stage
            .scene
            .move_to(mob, Motion::at([1.0, 2.0, 3.0]).teleport());
        stage.step(10.0);
        assert_near(stage.point(mob, [0.0; 3]), [1.0, 2.0, 3.0]);
        assert_eq!(stage.numbers(mob, b"sg"), [0.0; 2]);

        let scene = &mut stage.scene;
        assert!(
            scene.remove(gone)
                && !scene.remove(gone)
                && !scene.move_to(gone, [0.0; 3])
                && !scene.seed(gone, 1)
        );
        assert!(
            scene.herd(gone).is_none()
                && scene.transform(gone).is_none()
                && scene.inputs(gone).is_empty()
        );
        let refusals = [
            scene.step(-1.0, &stage.view, &mut ()),
            scene.spawn("t:mop").map(drop),
            scene.equip(gone, "head", "t:cap"),
            scene.equip(mob, "tail", "t:cap"),
            scene.ride(mob, gone),
            scene.ride(mob, mob),
            scene.set_value(gone, "q.a", 1.0),
            scene.play(gone, "wave"),
        ];
        assert_eq!(
            refusals.map(|it| it.unwrap_err().kind()),
            [ErrorKind::Usage; 8]
        );
    });
}
