use molang_jit::Engine;

use crate::DRAKE;
use crate::herd::Herd;
use crate::playback::comparison::Comparison;
use crate::playback::json::File;
use crate::playback::table::Route;
use crate::pose::Property;

fn file(animations: &str) -> File {
    File::parse(
        "test.json",
        &format!(r#"{{"animations": {{{animations}}}}}"#),
    )
    .unwrap()
}

/// Plays some frames of 0.02 s, checking each against the interpreter.
fn play(file: &File, entities: usize, warm_up: usize, frames: usize) -> (Herd, Comparison) {
    let engine = Engine::new();
    let load = |route| Herd::load(file, &engine, route, entities).unwrap();
    let mut herd = load(Route::Batch);
    let comparison = Comparison::run(&mut herd, &mut load(Route::Interpreter), warm_up, frames);
    (herd, comparison.unwrap())
}

#[track_caller]
fn assert_arm(herd: &Herd, row: usize, property: Property, wanted: [f32; 3]) {
    let columns = herd.pose.0["arm"].0[property as usize].unwrap();
    let got = columns.map(|column| herd.table[column][row]);
    let error = (0..3)
        .map(|axis| (got[axis] - wanted[axis]).abs())
        .sum::<f32>();
    assert!(error < 1e-3, "{got:?} is not {wanted:?}");
}

/// Checks an arm's rotation after some frames, under one animation with these settings.
#[track_caller]
fn check(settings: &str, rotation: &str, frames: usize, wanted: [f32; 3]) {
    let file = file(&format!(
        r#""a": {{{settings} "bones": {{"arm": {{"rotation": {rotation}}}}}}}"#
    ));
    assert_arm(&play(&file, 1, 0, frames).0, 0, Property::Rotation, wanted);
}

#[track_caller]
fn check_at(time: f32, rotation: &str, wanted: [f32; 3]) {
    let settings = format!(r#""anim_time_update": "{time}", "animation_length": 9,"#);
    check(&settings, rotation, 1, wanted);
}

#[test]
fn a_channel_takes_every_form_of_value() {
    check("", "3", 1, [3.0; 3]);
    check("", r#"["1 + 1"]"#, 1, [2.0; 3]);
    check(
        "",
        r#"[1, "math.cos(60)", {"expression": "7"}]"#,
        1,
        [1.0, 0.5, 7.0],
    );
    check(
        "",
        r#"[{"y": "10"}, {"x": 2}, {"y": 5}]"#,
        1,
        [2.0, 15.0, 0.0],
    );
}

#[test]
fn keyframes_are_sorted_joined_by_lines_and_held_at_the_ends() {
    let keys = r#"{"3": [0, 0, "4 * 2"], "1.0": [10, 20, 0]}"#;
    check_at(0.5, keys, [10.0, 20.0, 0.0]);
    check_at(1.5, keys, [7.5, 15.0, 2.0]);
    check_at(4.0, keys, [0.0, 0.0, 8.0]);
}

#[test]
fn a_keyframe_jumps_from_pre_to_post() {
    let keys = r#"{"1": {"pre": -1, "post": 0}, "2": {"pre": 10, "post": 50}, "3": 70}"#;
    for (time, wanted) in [(0.0, -1.0), (1.5, 5.0), (2.0, 50.0), (2.5, 60.0)] {
        check_at(time, keys, [wanted; 3]);
    }
}

#[test]
fn catmullrom_curves_through_the_neighbouring_keyframes() {
    let keys = r#"{"0": 32, "1": {"post": 16, "lerp_mode": "catmullrom"}, "2": 48, "3": 0}"#;
    // Halfway, the four weigh -1, 9, 9 and -1 sixteenths.
    for (time, wanted) in [(0.5, 22.0), (1.0, 16.0), (1.5, 34.0), (2.5, 24.0)] {
        check_at(time, keys, [wanted; 3]);
    }
}

#[test]
fn each_channel_has_its_own_lerp_time() {
    let file = file(
        r#""a": {"anim_time_update": 1, "bones": {"arm": {
            "rotation": {"0": "q.key_frame_lerp_time", "2": "q.key_frame_lerp_time"},
            "position": {"0": "Query.Key_Frame_Lerp_Time * 8", "4": 6}}}}"#,
    );
    let herd = play(&file, 1, 0, 1).0;
    assert_arm(&herd, 0, Property::Rotation, [0.5; 3]);
    assert_arm(&herd, 0, Property::Position, [3.0; 3]);
}

#[test]
fn at_its_end_an_animation_loops_holds_or_stops() {
    let keys = r#"{"0": 0, "1": "q.anim_time + 100"}"#;
    check(r#""loop": true,"#, keys, 60, [20.04; 3]);
    check(r#""loop": "hold_on_last_frame","#, keys, 60, [101.0; 3]);
    check("", keys, 60, [0.0; 3]);
    check("", r#""q.anim_time""#, 60, [1.2; 3]);
}

#[test]
fn anim_time_update_sees_the_time_before() {
    let settings = r#""anim_time_update": "q.anim_time * 2 + q.delta_time * 50","#;
    check(settings, r#""q.anim_time""#, 4, [15.0; 3]);
}

#[test]
fn variables_last_between_frames_and_start_unset() {
    check(
        "",
        r#"["v.n = (v.n ?? 10) + 1; return v.n;", "v.n * 2", 0]"#,
        3,
        [13.0, 26.0, 0.0],
    );
}

#[test]
fn an_animation_blends_into_the_pose_of_only_those_that_play_it() {
    let base = r#""a": {"bones": {"arm": {"rotation": [10, 20, 30], "scale": 2}}}"#;
    let bones = r#""bones": {"Arm": {"rotation": ["-this", "this", 4], "scale": [3, "this", 1]}}"#;
    for (settings, rotation, scale) in [
        (
            r#""blend_weight": "1 / 2""#,
            [5.0, 30.0, 32.0],
            [4.0, 3.0, 2.0],
        ),
        (
            r#""override_previous_animation": true"#,
            [0.0, 0.0, 4.0],
            [3.0, 1.0, 1.0],
        ),
    ] {
        let herd = play(
            &file(&format!(r#"{base}, "b": {{{settings}, {bones}}}"#)),
            100,
            0,
            2,
        )
        .0;
        let playing = &herd.animations[1].1.playing;
        assert!((30..70).contains(&playing.len()));
        for row in 0..100 {
            let plays = playing.contains(&(row as u32));
            assert_arm(
                &herd,
                row,
                Property::Rotation,
                if plays { rotation } else { [10.0, 20.0, 30.0] },
            );
            assert_arm(
                &herd,
                row,
                Property::Scale,
                if plays { scale } else { [2.0; 3] },
            );
        }
    }
}

#[test]
fn what_is_not_played_is_listed() {
    let file = file(r#""a": {"timeline": {}, "bones": {"arm": {"relative_to": {}}}}"#);
    assert_eq!(play(&file, 1, 0, 1).0.skipped, ["relative_to", "timeline"]);
}

#[test]
fn a_warm_frame_allocates_nothing_in_molang() {
    let file = File::parse("drake", DRAKE).unwrap();
    let allocations = |warm_up: usize| play(&file, 300, warm_up, 20).1.batch.allocations;
    assert!(allocations(0) > 0, "the first frame plans its batches");
    assert_eq!(allocations(1), 0);
}

#[test]
fn an_error_names_its_place_and_stays_text() {
    for (rotation, wanted) in [
        (r#"{"0.5": [0, "1 +", 0]}"#, "/0.5/1: error[syntax]"),
        (
            r#"{"\u001b[2J": 0}"#,
            r"/\u{1b}[2J: expected a number as the key",
        ),
        (
            r#"{"0": {"lerp_mode": "linear"}}"#,
            "/0: expected `pre` or `post`",
        ),
        ("[1, 2]", ": expected 3 values, not 2"),
        (
            r#"["v.a = v.b", "v.a.x", 0]"#,
            "/0, or a field after it: `variable.a` is used as a whole struct",
        ),
        ("{}", ": expected at least one keyframe"),
    ] {
        let file = file(&format!(
            r#""a": {{"bones": {{"arm": {{"rotation": {rotation}}}}}}}"#
        ));
        let error = Herd::load(&file, &Engine::new(), Route::Batch, 1)
            .err()
            .unwrap()
            .to_string();
        let place = "test.json: /animations/a/bones/arm/rotation";
        assert!(error.starts_with(&format!("{place}{wanted}")), "{error}");
    }
}
