//! A clip's time, and its channels' values at that time.

use serde_json::{Value as Json, json};

use super::{Mob, Troupe, assert_near, turning};

/// A clip whose turn is its time, with these fields besides.
fn clock(mut fields: Json) -> Mob {
    fields["bones"] = turning("100 + q.anim_time")["bones"].clone();
    Mob::playing(fields)
}

fn keyed(ending: impl Into<Json>, keys: Json) -> Troupe {
    let bones = json!({ "arm": { "rotation": keys } });
    Mob::playing(json!({ "loop": ending.into(), "anim_time_update": "q.t", "bones": bones }))
        .start()
}

#[track_caller]
fn at<const N: usize>(mob: &mut Troupe, times: [f32; N]) -> [f32; N] {
    times.map(|time| mob.set("q.t", time).step(0.1).turn())
}

#[test]
fn a_clip_samples_at_its_length_and_then_ends_wraps_or_holds() {
    let ending = |ending: Json| {
        clock(json!({ "animation_length": 1, "loop": ending }))
            .start()
            .turns(0.5)
    };
    assert_eq!(ending(json!(false)), [100.5, 101.0, 0.0, 0.0]);
    assert_eq!(ending(json!(true)), [100.5, 101.0, 100.5, 101.0]);
    assert_eq!(
        ending(json!("hold_on_last_frame")),
        [100.5, 101.0, 101.0, 101.0]
    );
    let mut looping = clock(json!({ "animation_length": 1, "loop": true })).start();
    assert_eq!(looping.turns(7.25), [100.25, 100.5]);
}

#[test]
fn a_length_of_0_never_wraps_or_ends() {
    for ending in [true, false] {
        assert_eq!(
            clock(json!({ "loop": ending })).start().turns(8.0),
            [108.0, 116.0]
        );
    }
}

#[test]
fn the_length_is_the_last_key_even_of_a_missing_bone() {
    let mut clip = turning("q.anim_time");
    clip["bones"]["wing"] = json!({ "scale": { "2.0": 1 } });
    assert_eq!(Mob::playing(clip).start().turns(1.5), [1.5, 1.0]);
}

#[test]
fn the_update_runs_before_sampling_on_the_first_frame_too() {
    let update = json!({ "anim_time_update": "q.anim_time * 2 + q.delta_time" });
    assert_eq!(clock(update).start().turns(1.0), [101.0, 103.0, 107.0]);
    let backwards =
        json!({ "anim_time_update": "q.anim_time - 0.25", "loop": true, "animation_length": 1 });
    assert_eq!(clock(backwards).start().turns(1.0), [100.75, 100.5]);
}

#[test]
fn a_clip_resumes_where_it_paused_and_each_place_has_its_own_time() {
    let mob = Mob::playing(turning("q.anim_time"))
        .script("animate", json!([{ "a": "q.w" }, { "a": 100 }]));
    let mut mob = mob.start();
    assert_eq!(mob.set("q.w", 1.0).turns(1.0), [101.0]);
    assert_eq!(mob.set("q.w", 0.0).turns(1.0), [200.0, 300.0]);
    assert_eq!(mob.set("q.w", 1.0).turns(1.0), [402.0]);
}

#[test]
fn a_start_delay_shows_nothing_and_a_loop_delay_holds_the_last_frame() {
    let counted = |name: &str, seconds: f32| format!("v.{name} = v.{name} + 1; return {seconds};");
    let fields = json!({
        "loop": true, "animation_length": 1,
        "start_delay": counted("starts", 0.75), "loop_delay": counted("loops", 1.0),
    });
    let mut mob = clock(fields).start();
    let expected = [0.0, 100.25, 100.75, 101.0, 101.0, 100.25, 100.75, 101.0];
    assert_eq!(mob.turns(0.5), expected);
    assert_eq!([mob.number("v.starts"), mob.number("v.loops")], [1.0, 2.0]);
}

#[test]
fn keys_are_sorted_as_numbers_and_clamp_beyond_their_ends() {
    let mut mob = keyed(
        "hold_on_last_frame",
        json!({ "10.0": [50], "2": 10, "4.0": [30, 0, 0] }),
    );
    assert_eq!(
        at(&mut mob, [0.0, 3.0, 4.0, 7.0, 12.0]),
        [10.0, 20.0, 30.0, 40.0, 50.0]
    );
    assert_eq!(mob.pose("arm").rotation, [50.0; 3]);
}

#[test]
fn any_number_of_keys_is_searched_rightly() {
    for count in [1_u16, 2, 8, 9, 16, 17, 40] {
        let keys = (1..=count).map(|key| (key.to_string(), json!(key * key)));
        let mut mob = keyed("hold_on_last_frame", Json::Object(keys.collect()));
        for key in (1..count).step_by(3).map(f32::from) {
            assert_eq!(
                at(&mut mob, [key, key + 0.5]),
                [key * key, key * key + key + 0.5]
            );
        }
        assert_eq!(at(&mut mob, [0.0, 99.0]), [1.0, f32::from(count * count)]);
    }
}

#[test]
fn a_key_is_approached_by_pre_and_left_by_post() {
    let keys = json!({ "1": { "pre": -5, "post": 0 }, "2": { "pre": [10], "post": [100] }, "3": { "pre": 200 } });
    let turns = at(&mut keyed(false, keys), [0.5, 1.5, 2.0, 2.5, 3.0]);
    assert_eq!(turns, [-5.0, 5.0, 100.0, 150.0, 200.0]);
    let held = json!({ "0": { "post": 4, "lerp_mode": "step" }, "1": 8, "2": 10 });
    assert_eq!(at(&mut keyed(false, held), [0.75, 1.5]), [4.0, 9.0]);
}

#[test]
fn a_span_is_catmull_rom_if_either_end_asks() {
    let smooth = |value: i32| json!({ "post": [value], "lerp_mode": "catmullrom" });
    let keys = json!({ "0": 0, "1": smooth(16), "2": 48, "3": smooth(32), "4": 0, "5": 16 });
    // Halfway, the spline is (9 (p1 + p2) - p0 - p3) / 16. A quarter of the way from 16 to 48 it is
    // 16 + 24 / 4 + 40 / 16 - 32 / 64.
    let turns = at(&mut keyed(false, keys), [0.5, 1.25, 1.5, 3.5, 4.5]);
    assert_eq!(turns, [6.0, 24.0, 34.0, 14.0, 8.0]);
}

#[test]
fn a_loops_spline_takes_its_missing_neighbours_from_the_other_end() {
    let smooth = |value: i32| json!({ "post": value, "lerp_mode": "catmullrom" });
    let keys = json!({ "0": smooth(0), "1": smooth(16), "2": smooth(48), "3": smooth(0) });
    assert_eq!(at(&mut keyed(true, keys.clone()), [0.5, 2.5]), [3.0, 25.0]);
    assert_eq!(at(&mut keyed(false, keys), [0.5, 2.5]), [6.0, 26.0]);
}

#[test]
fn only_the_keys_in_use_have_effects_and_they_see_the_spans_fraction() {
    let key = |name: &str| format!("v.{name} = v.{name} + 1; return q.key_frame_lerp_time * 100;");
    let mut mob = keyed(
        false,
        json!({ "0": key("a"), "2": key("b"), "6": key("c") }),
    );
    assert_eq!(at(&mut mob, [3.0]), [25.0]);
    assert_eq!(
        ["v.a", "v.b", "v.c"].map(|name| mob.number(name)),
        [0.0, 1.0, 1.0]
    );
}

#[test]
fn one_value_for_three_axes_is_evaluated_once() {
    let mut mob =
        Mob::playing(json!({ "bones": { "arm": { "scale": "math.random(2, 9)" } } })).start();
    let [first, second] = [(); 2].map(|()| mob.step(0.1).pose("arm").scale);
    assert_eq!(first, [first[0]; 3]);
    assert!(
        first != second && (2.0..9.0).contains(&first[0]),
        "{first:?}"
    );
}

#[test]
fn geckolibs_easings_belong_to_the_key_that_is_approached() {
    let cases = [
        ("linear", None, 0.25, 25.0),
        ("easeInQuad", None, 0.5, 25.0),
        ("easeOutCubic", None, 0.5, 87.5),
        ("easeInOutQuart", None, 0.75, 96.875),
        ("easeInQuint", None, 0.5, 3.125),
        ("easeOutSine", None, 1.0 / 3.0, 50.0),
        ("easeInExpo", None, 0.9, 50.0),
        ("easeInCirc", None, 0.6, 20.0),
        // 1 - (4.40316 / 2 - 3.40316) / 4
        ("easeOutBack", Some(2.0), 0.5, 130.0395),
        ("easeInBack", None, 0.5, -8.76975),
        // 1 - cos³(60°) cos(120°)
        ("easeInElastic", None, 2.0 / 3.0, 106.25),
        ("easeInBounce", Some(0.25), 6.0 / 11.0, 75.0),
        ("step", Some(4.0), 0.6, 50.0),
    ];
    let mut keys = json!({});
    for (index, (name, argument, ..)) in cases.iter().enumerate() {
        let mut end = json!({ "pre": { "vector": [100, 0, 0] }, "post": { "vector": [0, 0, 0] }, "easing": name });
        end["easingArgs"] = json!(argument.as_slice());
        keys[(index + 1).to_string()] = end;
    }
    keys["0"] = json!({ "vector": [0, 0, 0], "easing": "easeInElastic" });
    let mut mob = keyed(false, keys);
    for (start, (_, _, time, expected)) in (0_u8..).zip(cases) {
        assert_near(at(&mut mob, [f32::from(start) + time]), [expected]);
    }
    assert_eq!(
        at(
            &mut keyed(true, json!({ "vector": ["q.t * 2", 0, 0] })),
            [4.0]
        ),
        [8.0]
    );
}

#[test]
fn the_further_keys_of_geckolib_and_the_player_animation_library_apply() {
    let eased = |extra: serde_json::Value, time: f32| {
        let mut key = extra;
        key["vector"] = json!([16, 16, 0]);
        let clip = json!({ "bones": { "arm": { "position": { "0": { "vector": [0, 0, 0] }, "1": key } } } });
        Mob::playing(clip).start().step(time).pose("arm").position
    };
    assert_eq!(
        eased(json!({ "lerp_mode": "easeInCubic" }), 0.5),
        [2.0, 2.0, 0.0]
    );
    assert_eq!(
        eased(json!({ "easingX": "easeInCubic" }), 0.5),
        [2.0, 8.0, 0.0]
    );
    assert_eq!(
        eased(json!({ "easing": "step", "easingArgs": ["2 + 2"] }), 0.3),
        [4.0, 4.0, 0.0]
    );
    let clip = json!({ "loopTick": 1, "animation_length": 2, "bones": { "arm": { "rotation": { "0": [0, 0, 0], "2": [8, 0, 0] } } } });
    assert_eq!(Mob::playing(clip).start().turns(1.25), [5.0, 6.0, 7.0]);
}
