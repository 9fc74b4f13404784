//! Scripts, weights, `this`, and matrices.

use molang_jit::Value;
use serde_json::json;

use super::{Mob, assert_near, moved, turning};

#[test]
fn a_frame_runs_initialize_once_then_pre_animation_then_scale_then_animate() {
    let mob = Mob::playing(turning("v.log = v.log * 10 + 4; return v.log;"))
        .script("initialize", json!(["t.first = 1;", "v.log = t.first;"]))
        .script(
            "pre_animation",
            json!(["1 ? {", "v.log = v.log * 10 + 2;", "};"]),
        )
        .script("scale", json!("v.log = v.log * 10 + 3; return 2;"))
        .script("scaleY", json!("1.5"));
    let mut mob = mob.start();
    assert_eq!(mob.turns(0.1), [1234.0, 1_234_234.0]);
    assert_eq!(mob.look().scale(), [2.0, 3.0, 2.0]);
}

#[test]
fn initialize_sees_queries_and_yields_to_what_the_host_has_set() {
    let script = json!(["v.kind = q.variant; v.held = 1; v.gliding_speed_value = 3;"]);
    let mut mob = Mob::new().script("initialize", script).start();
    mob.set("q.variant", 7.0).set("v.held", 0.0).step(0.1);
    let names = ["v.kind", "v.held", "v.gliding_speed_value"];
    assert_eq!(names.map(|name| mob.number(name)), [7.0, 0.0, 3.0]);
}

#[test]
fn the_inputs_that_walk_cycles_need_start_as_1() {
    let sum = "v.gliding_speed_value + q.is_alive + q.is_on_ground + q.model_scale * 16";
    let mut mob = Mob::playing(turning(sum)).start();
    assert_eq!(mob.turns(0.1), [4.0]);
    assert_eq!(mob.set("q.is_alive", 0.0).turns(0.1), [3.0]);
}

#[test]
fn life_time_is_the_age_and_does_not_drift() {
    let mut mob = Mob::playing(turning("q.life_time + q.delta_time * 100")).start();
    assert_eq!(mob.turns(0.25), [25.25, 25.5]);
    // At this age an f32 steps by 1/128, so a plain sum would lose every thousandth.
    mob.set("q.life_time", 65536.0);
    (0..250).for_each(|_| _ = mob.step(0.001));
    assert_eq!(mob.number("q.life_time"), 65536.25);
}

#[test]
fn weights_multiply_and_position_and_rotation_add_while_scale_multiplies() {
    let clip = json!({ "blend_weight": "q.blend", "bones": { "ARM": {
        "position": [8, 0, 0], "rotation": [0, 40, 0], "scale": [3, 1, 0],
    }}});
    let mob = (Mob::new().clip("a", clip)).script("animate", json!([{ "a": 0.5 }, { "a": "2" }]));
    let pose = mob.start().set("q.blend", 0.5).step(0.1).pose("arm");
    // The weights are 0.25 and 1.
    assert_eq!(
        (pose.position, pose.rotation),
        ([10.0, 0.0, 0.0], [0.0, 50.0, 0.0])
    );
    assert_eq!(pose.scale, [1.5 * 3.0, 1.0, 0.0]);
}

#[test]
fn at_a_weight_of_0_or_below_all_under_an_entry_is_skipped() {
    let states = json!({ "default": { "animations": [{ "a": "v.asked = 1; return -1 * q.w;" }] } });
    let mob = Mob::controlled(states).clip("a", turning("v.ran = 1; return 10;"));
    let mut mob = mob.script("animate", json!([{ "c": "q.w" }])).start();
    assert_eq!(mob.set("q.w", -1.0).turns(0.1), [0.0]);
    assert_eq!([mob.number("v.asked"), mob.number("v.ran")], [0.0, 0.0]);
    assert_eq!(mob.set("q.w", 1.0).turns(0.1), [0.0]);
    assert_eq!([mob.number("v.asked"), mob.number("v.ran")], [1.0, 0.0]);
}

#[test]
fn each_entry_is_applied_before_the_next_is_weighed() {
    let mob = (Mob::new().clip("reads", turning("v.w * 100")))
        .clip("writes", turning("v.w = 3; return 0;"))
        .clip("last", turning(1))
        .script("pre_animation", json!(["v.w = 1;"]));
    let animate = json!(["reads", { "reads": "v.w = 2; return 1;" }, "writes", { "last": "v.w" }]);
    assert_eq!(mob.script("animate", animate).start().turns(0.1), [303.0]);
}

#[test]
fn this_includes_the_bind_pose_and_what_has_accumulated() {
    let bones = json!([
        { "name": "leg", "pivot": [-2.5, 8, 7], "rotation": [30, 0, 0] },
        { "name": "foot", "parent": "leg", "pivot": [-2.5, 2, 5] },
    ]);
    let setup = json!({ "bones": {
        "leg": { "position": ["-2.5 - this", "-16 - this", "7 - this"], "rotation": ["this", 0, 0] },
        "foot": { "position": "this", "scale": "this + 1" },
    }});
    let first =
        json!({ "bones": { "leg": { "rotation": [5, 0, 0] }, "foot": { "scale": [2, 1, 1] } } });
    let mob = Mob::new()
        .bones(bones)
        .clip("first", first)
        .clip("setup", setup);
    let mut mob = mob.script("animate", json!(["first", "setup"])).start();
    let (leg, foot) = (mob.step(0.1).pose("leg"), mob.pose("foot"));
    assert_eq!((leg.position, leg.rotation), ([0.0; 3], [40.0, 0.0, 0.0]));
    assert_eq!(
        (foot.position, foot.scale),
        ([0.0, -6.0, -2.0], [6.0, 2.0, 2.0])
    );
}

#[test]
fn an_override_resets_only_the_bones_that_it_names() {
    let base =
        json!({ "bones": { "arm": { "rotation": 10, "scale": 2 }, "body": { "rotation": 7 } } });
    let mut clip = turning(4);
    clip["override_previous_animation"] = json!(true);
    let mob = Mob::new().clip("base", base).clip("over", clip);
    let mut mob = (mob.script("animate", json!(["base", { "over": "q.w" }]))).start();
    assert_eq!(mob.turns(0.1), [10.0]);
    let arm = mob.set("q.w", 0.5).step(0.1).pose("arm");
    assert_eq!((arm.rotation, arm.scale), ([2.0, 0.0, 0.0], [1.0; 3]));
    assert_eq!(mob.pose("body").rotation, [7.0; 3]);
}

#[test]
fn a_bone_scales_then_turns_about_x_y_and_z_then_moves() {
    let arm = json!({ "rotation": ["q.x", "q.y", "q.z"], "scale": [1, "1 + q.s", 1], "position": [0, "q.p", 0] });
    let mut mob = Mob::playing(json!({ "bones": { "arm": arm } })).start();
    // The hand hangs 8 below the pivot at (4, 20, 0).
    let hand = [4.0, 12.0, 0.0];
    assert_near(
        mob.set("q.x", -90.0).step(0.1).point("arm", hand),
        [4.0, 20.0, -8.0],
    );
    assert_near(
        mob.set("q.y", 90.0).step(0.1).point("arm", hand),
        [-4.0, 20.0, 0.0],
    );
    assert_near(
        mob.set("q.z", 90.0).step(0.1).point("arm", hand),
        [4.0, 28.0, 0.0],
    );
    mob.set("q.s", 1.0).set("q.p", 3.0).step(0.1);
    assert_near(mob.point("arm", hand), [4.0, 39.0, 0.0]);
    assert_near(
        moved(&mob.look().locator("HAND").unwrap(), [0.0; 3]),
        [4.0, 39.0, 0.0],
    );
}

#[test]
fn a_part_of_a_locator_that_overflows_is_0() {
    let bones = json!([{ "name": "arm", "locators": { "hand": [3e38, 1, -3e38] } }]);
    let mob = Mob::playing(json!({ "bones": { "arm": { "scale": 2 } } }));
    let mut mob = mob.bones(bones).start();
    let hand = mob.step(0.1).look().locator("hand").unwrap();
    assert_eq!(hand.map(|row| row[3]), [0.0, 2.0, 0.0]);
}

#[test]
fn a_child_follows_its_parent_but_may_turn_relative_to_the_entity() {
    let lean = json!({ "bones": { "body": { "rotation": [90, 0, 0], "scale": 2 } } });
    let level = json!({ "bones": { "arm": { "relative_to": { "rotation": "entity" } } } });
    let mob = Mob::new().clip("lean", lean).clip("level", level);
    let mut mob = (mob.script("animate", json!(["lean", { "level": "q.w" }]))).start();
    // The shoulder is (4, 10, 0) from the body's pivot, which doubled and tipped forward is (8, 0, -20).
    let hand = [4.0, 12.0, 0.0];
    assert_near(mob.step(0.1).point("arm", hand), [8.0, 10.0, -4.0]);
    assert_near(
        mob.set("q.w", 1.0).step(0.1).point("arm", hand),
        [8.0, -6.0, -20.0],
    );
    assert_near(
        mob.set("q.w", 0.0).step(0.1).point("arm", hand),
        [8.0, 10.0, -4.0],
    );
}

#[test]
fn a_child_may_stand_before_its_parent_in_the_file() {
    let bones = json!([{ "name": "tip", "parent": "Base" }, { "name": "base" }]);
    let mob = Mob::playing(
        json!({ "bones": { "base": { "position": [1, 2, 3] }, "wing": { "scale": 0 } } }),
    );
    assert_eq!(
        mob.bones(bones).start().step(0.1).point("tip", [0.0; 3]),
        [1.0, 2.0, 3.0]
    );
}

#[test]
fn the_skeleton_answers_its_queries() {
    let bones = json!([{
        "name": "Leg", "pivot": [1, 2, 3], "rotation": [4, 5, 6], "locators": { "toe": { "offset": [7, 8, 9] } },
        "cubes": [{ "origin": [0, 1, 0], "size": [2, 10, 2] }, { "origin": [0, -3, 0], "size": [1, 1, 1] }],
    }]);
    let script = json!([
        "v.box = q.bone_aabb('leg'); v.height = v.box.max.y - v.box.min.y;",
        "v.origin = q.bone_origin('leg'); v.turn = q.bone_rotation('leg').y;",
        "v.pivot = q.get_default_bone_pivot('leg', 2) + q.get_default_bone_pivot('none', 2);",
        "v.toe = q.get_locator_offset('toe', 0) * 10 + q.get_root_locator_offset('toe', 1);",
    ]);
    let mob = Mob::playing(json!({ "bones": { "leg": { "position": ["v.origin.y", 0, 0] } } }));
    let mob = mob.bones(bones).script("pre_animation", script);
    assert_eq!(mob.herd().inputs(), []);
    let mut mob = mob.start();
    // An origin's y counts down from 24.
    assert_eq!(mob.step(0.1).pose("leg").position[0], 22.0);
    let names = ["v.height", "v.turn", "v.pivot", "v.toe"];
    assert_eq!(names.map(|name| mob.number(name)), [14.0, 5.0, 3.0, 78.0]);
}

#[test]
fn a_string_is_an_input_like_any_other() {
    let mut mob = Mob::playing(turning(
        "q.get_equipped_item_name == 'bow' ? 90 : (q.size ?? 5)",
    ))
    .start();
    assert_eq!(mob.turns(0.1), [5.0]);
    assert_eq!(
        mob.set("q.get_equipped_item_name", "bow").turns(0.1),
        [90.0]
    );
    assert_eq!(
        mob.set("q.get_equipped_item_name", Value::Missing)
            .turns(0.1),
        [5.0]
    );
}

#[test]
fn a_list_of_turns_adds_up_by_axis() {
    let turns =
        json!({ "bones": { "arm": { "rotation": [{ "y": 180 }, { "x": "5" }, { "y": 20 }] } } });
    let pose = Mob::playing(turns).start().step(0.1).pose("arm");
    assert_eq!(pose.rotation, [5.0, 200.0, 0.0]);
}

#[test]
fn the_description_may_give_locators_and_name_the_geometry_that_answers_queries() {
    let script = "v.lead = q.get_locator_offset('lead', 1); v.y = q.get_default_bone_pivot('body', 1); v.trs = q.bone_orientation_trs('body');";
    let mob = Mob::new().geometry("probe", json!([{ "name": "body", "pivot": [0, 7, 0] }]));
    let mob = mob
        .with("queryable_geometry", json!("geometry.probe"))
        .with("locators", json!({ "lead": { "body": [0, 14, -6] } }));
    let mut mob = mob.script("pre_animation", json!([script])).start();
    mob.step(0.1);
    assert_eq!(
        ["v.lead", "v.y", "v.trs.t.y", "v.trs.s.x"].map(|name| mob.number(name)),
        [14.0, 7.0, 7.0, 1.0]
    );
    assert_eq!(
        super::moved(&mob.look().locator("lead").unwrap(), [0.0; 3]),
        [0.0, 14.0, -6.0]
    );
}

#[test]
fn a_locator_may_ignore_the_scale_that_it_inherits() {
    let locators = json!({ "plain": [0, 4, 0], "fixed": { "offset": [0, 4, 0], "ignore_inherited_scale": true } });
    let mob = Mob::playing(json!({ "loop": true, "bones": { "mast": { "scale": 3 } } }));
    let mut mob = mob
        .bones(json!([{ "name": "mast", "locators": locators }]))
        .start();
    let look = mob.step(0.1).look();
    let ends =
        ["plain", "fixed"].map(|name| super::moved(&look.locator(name).unwrap(), [1.0, 0.0, 0.0]));
    assert_eq!(ends, [[3.0, 12.0, 0.0], [1.0, 12.0, 0.0]]);
}

#[test]
fn a_variable_that_initialize_only_gives_a_default_is_an_input() {
    let mob = Mob::playing(turning("v.is_holding + v.phase")).script(
        "initialize",
        json!(["v.is_holding = 0; v.phase = math.random(0, 9);"]),
    );
    assert_eq!(
        Vec::from_iter(mob.herd().inputs().iter().map(|it| it.text())),
        ["variable.is_holding"]
    );
}
