//! Which attachable an item gets, and what passes between it and its holder.

use molang_jit::Value;
use molang_jit::play::Motion;
use serde_json::{Value as Json, json};

use super::{Pack, Stage, TICK, assert_near};

fn holder(keys: Json) -> Pack {
    Pack::new()
        .entity("t:mob", keys)
        .attachable("t:fan", json!({}))
        .attachable("t:cap", json!({}))
}

/// A mob on the world's axes, with a fan and a cap.
fn dressed(stage: &mut Stage) -> molang_jit::play::Entity {
    let mob = stage.spawn("t:mob");
    stage.scene.move_to(mob, Motion::at([0.0; 3]).yaw(180.0));
    stage.equip(mob, "head", "t:cap");
    stage.equip(mob, "main_hand", "t:fan");
    stage.step(TICK);
    mob
}

#[test]
fn an_item_gets_the_attachable_whose_condition_is_true_and_else_the_one_with_its_identifier() {
    let pack = holder(json!({}))
        .entity("t:moth", json!({}))
        .attachable(
            "t:cap.moth",
            json!({ "item": { "t:cap": "q.owner_identifier == 't:moth'" } }),
        )
        .attachable(
            "t:cap.small",
            json!({ "item": { "t:cap": "q.is_baby && c.item_slot == 'head'" } }),
        );
    pack.play(|stage| {
        let [mob, moth] = ["t:mob", "t:moth"].map(|id| stage.spawn(id));
        stage.equip(mob, "head", "t:cap");
        stage.equip(moth, "head", "t:cap");
        stage.equip(moth, "main_hand", "t:stick");
        stage.set(stage.item(mob), "v.is_enchanted", 1.0);
        stage.step(TICK);
        assert_eq!(stage.drawn(), ["t:mob", "t:cap", "t:moth", "t:cap.moth"]);
        stage.set(mob, "q.is_baby", 1.0);
        stage.equip(mob, "off_hand", "t:cap");
        let gone = stage.item(moth);
        stage.scene.remove(moth);
        assert_eq!(stage.drawn(), ["t:mob", "t:cap"]);
        stage.step(TICK);
        assert_eq!(stage.drawn(), ["t:mob", "t:cap", "t:cap.small"]);
        let (slot, small) = stage.scene.attachables(mob).last().unwrap();
        assert_eq!(
            (slot, stage.value(small, "v.is_enchanted")),
            ("head", Value::Number(1.0))
        );
        assert!(stage.scene.herd(gone).is_none());
    });
}

#[test]
fn an_attachable_knows_its_holder_and_the_host_wins_there_too() {
    let script = "v.a = c.owning_entity->v.mood; v.b = c.owning_entity->v.attack_time; v.c = q.is_sneaking; v.d = q.time_stamp;
        v.e = q.owner_identifier == 't:mob'; v.f = q.is_owner_identifier_any('t:other', 't:mob'); v.g = q.is_attached;
        v.h = c.item_slot == 'off_hand'; v.i = c.is_first_person; v.j = q.is_item_equipped(1); v.k = q.is_on_ground;";
    let scripts = json!({ "initialize": ["v.mood = 7;"], "variables": { "variable.mood": "public", "variable.attack_time": "public" } });
    let pack = Pack::new().entity("t:mob", json!({ "scripts": scripts }));
    pack.attachable("t:fan", json!({ "scripts": { "pre_animation": [script] } }))
        .play(|stage| {
            let mob = stage.spawn("t:mob");
            stage.equip(mob, "off_hand", "t:fan");
            stage.set(mob, "q.is_sneaking", 1.0);
            stage.set(mob, "v.is_first_person", 1.0);
            stage.scene.swing(mob);
            stage.step(3.0 * TICK);
            let fan = stage.item(mob);
            assert_near(
                stage.numbers(fan, b"abcdefghijk"),
                [7.0, 0.5, 1.0, 3.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
            );
            assert_eq!(stage.inputs(fan), [""; 0]);
            stage.set(fan, "q.time_stamp", 50.0);
            stage.set(mob, "q.is_sneaking", Value::Missing);
            stage.step(TICK);
            assert_eq!(stage.numbers(fan, b"cd"), [0.0, 50.0]);
        });
}

#[test]
fn parent_setup_holds_in_the_step_in_which_the_item_comes_and_not_in_that_in_which_it_goes() {
    let pack = Pack::new().entity(
        "t:mob",
        json!({ "scripts": { "pre_animation": ["v.a = 1; v.b = q.time_stamp;"], "scale": "v.a" } }),
    );
    let setup = "v.a = q.size + 2; q.size > 5 ? { v.b = -1; };";
    pack.attachable("t:cap", json!({ "scripts": { "parent_setup": setup } }))
        .play(|stage| {
            let mobs = ["t:mob"; 3].map(|id| stage.spawn(id));
            let heights = |stage: &Stage| mobs.map(|it| stage.point(it, [0.0, 16.0, 0.0])[1]);
            stage.step(TICK);
            stage.equip(mobs[0], "head", "t:cap");
            stage.equip(mobs[2], "head", "t:cap");
            stage.set(mobs[0], "q.size", 6.0);
            stage.step(TICK);
            assert_eq!(heights(stage), [8.0, 1.0, 2.0]);
            assert_eq!(
                mobs.map(|it| stage.numbers(it, b"b")),
                [[-1.0], [2.0], [2.0]]
            );
            stage.equip(mobs[0], "head", "");
            stage.step(TICK);
            assert_eq!(heights(stage), [1.0, 1.0, 2.0]);
        });
}

#[test]
fn a_parent_setup_that_draws_random_numbers_runs_afresh_each_time() {
    Pack::reading("")
        .attachable(
            "t:cap",
            json!({ "scripts": { "parent_setup": "v.a = math.random(0, 1);" } }),
        )
        .play(|stage| {
            let mob = dressed(stage);
            let first = stage.numbers(mob, b"a");
            stage.step(TICK);
            assert_ne!(stage.numbers(mob, b"a"), first);
        });
}

#[test]
fn the_holders_keys_say_what_is_drawn() {
    let cases = [
        (json!({}), &["t:mob", "t:fan", "t:cap"][..]),
        (json!({ "enable_attachables": false }), &["t:mob"]),
        (json!({ "hide_armor": true }), &["t:mob", "t:fan"]),
        (
            json!({ "scripts": { "pre_animation": ["v.full = q.is_item_equipped;"], "hide_held_items": "v.full" } }),
            &["t:mob", "t:cap"],
        ),
    ];
    for (keys, drawn) in cases {
        holder(keys).play(|stage| {
            dressed(stage);
            assert_eq!(stage.drawn(), drawn);
        });
    }
    holder(json!({ "held_item_ignores_lighting": true })).play(|stage| {
        dressed(stage);
        assert_eq!(
            Vec::from_iter(stage.scene.meshes().map(|it| it.ignores_lighting())),
            [false, true, false]
        );
    });
}

#[test]
fn a_held_item_is_scaled_about_the_hand_and_then_with_its_holder() {
    let pack = Pack::new().entity(
        "t:mob",
        json!({ "held_item_scale": "q.is_item_equipped ? 3 : 1", "scripts": { "scale": 2 } }),
    );
    pack.attachable("t:fan", json!({ "scripts": { "scaleY": 0.5 } }))
        .play(|stage| {
            let mob = dressed(stage);
            assert_near(
                stage.point(stage.item(mob), [0.0, 24.0, 0.0]),
                [1.0, 1.0, 0.0],
            );
            assert_near(
                stage.point(stage.item(mob), [0.0, 40.0, 16.0]),
                [1.0, 4.0, 6.0],
            );
        });
}

#[test]
fn an_item_follows_its_holders_skin_and_finds_its_bone_in_any_geometry() {
    let coat = json!({ "geometry": "geometry.coat", "textures": ["texture.default"] });
    let keys = json!({
        "geometry": { "default": "geometry.mob", "coat": "geometry.coat" },
        "render_controllers": ["controller.render.coat", "controller.render.plain"],
    });
    let pack = holder(keys).geometry("geometry.coat", json!([{ "name": "body" }]));
    let pack = pack.geometry(
        "geometry.tall",
        json!([{ "name": "rightItem", "pivot": [-4, 32, 0] }]),
    );
    pack.with(json!({ "render_controllers": { "controller.render.coat": coat } }))
        .play(|stage| {
            let mob = dressed(stage);
            assert_near(
                stage.point(stage.item(mob), [0.0, 24.0, 0.0]),
                [0.5, 0.5, 0.0],
            );
            let skin = stage.library.skin("geometry.tall", "tall").unwrap();
            stage.scene.set_skin(mob, &skin).unwrap();
            stage.step(TICK);
            assert_near(
                stage.point(stage.item(mob), [0.0, 24.0, 0.0]),
                [0.25, 2.0, 0.0],
            );
        });
}

#[test]
fn a_faulty_condition_is_reported_once_and_the_next_attachable_serves() {
    holder(json!({}))
        .attachable("t:odd", json!({ "item": { "t:fan": "1 +* 2" } }))
        .play(|stage| {
            dressed(stage);
            dressed(stage);
            assert_eq!(stage.problems().len(), 1);
            assert_eq!(stage.drawn()[..2], ["t:mob", "t:fan"]);
        });
}

#[test]
fn parent_setup_and_an_items_condition_know_the_holder_as_the_attachable_does() {
    let scripts =
        json!({ "initialize": ["v.mood = 7;"], "variables": { "variable.mood": "public" } });
    let hat = json!({
        "item": { "t:crown": "c.is_first_person && c.owning_entity->q.is_alive" },
        "scripts": { "parent_setup": "v.a = c.is_first_person; v.b = c.owning_entity->v.mood; v.c = q.delta_time;" },
    });
    holder(json!({ "scripts": scripts }))
        .attachable("t:hat", hat)
        .play(|stage| {
            let mob = stage.spawn("t:mob");
            stage.equip(mob, "head", "t:crown");
            stage.step(TICK);
            assert_eq!(stage.drawn(), ["t:mob"]);
            stage.set(mob, "v.is_first_person", 1.0);
            (0..2).for_each(|_| stage.step(TICK));
            assert_eq!(stage.numbers(mob, b"abc"), [1.0, 7.0, TICK]);
        });
}

#[test]
fn an_attachables_slot_comes_back_when_the_host_unsets_it() {
    holder(json!({})).play(|stage| {
        let mob = dressed(stage);
        let fan = stage.item(mob);
        stage.set(fan, "c.item_slot", "head");
        stage.set(fan, "c.item_slot", Value::Missing);
        assert_eq!(stage.value(fan, "c.item_slot"), Value::from("main_hand"));
    });
}

#[test]
fn an_attachable_may_ask_for_its_holders_bones_outside_the_view() {
    let clip =
        json!({ "loop": true, "bones": { "body": { "position": [0, "q.life_time * 20", 0] } } });
    let keys =
        json!({ "animations": { "rise": "animation.rise" }, "scripts": { "animate": ["rise"] } });
    let torch =
        json!({ "scripts": { "should_update_bones_and_effects_offscreen": "q.is_on_fire" } });
    let pack = holder(keys).with(json!({ "animations": { "animation.rise": clip } }));
    pack.attachable("t:torch", torch).play(|stage| {
        stage.view = stage.view.perspective(70.0, 1.0, 99.0);
        let heights = [0.0, 1.0].map(|is_on_fire| {
            let mob = stage.spawn("t:mob");
            stage.scene.move_to(mob, [0.0, 0.0, 50.0]);
            stage.equip(mob, "main_hand", "t:torch");
            stage.set(mob, "q.is_on_fire", is_on_fire);
            (0..4).for_each(|_| stage.step(TICK));
            stage.scene.herd(mob).unwrap().matrices(mob)[0][1][3]
        });
        assert_near(heights, [1.0, 4.0]);
    });
}

#[test]
fn an_items_conditions_share_one_budget() {
    let slow = json!({ "t:cap": "loop(1000, { t.a = math.sin(t.a + q.life_time); }); return 0;" });
    let drawn = |count: usize, expected: &str| {
        holder(json!({}))
            .attachable("t:cap.a", json!({ "item": vec![slow.clone(); count] }))
            .attachable("t:cap.b", json!({ "item": { "t:cap": "q.is_alive" } }))
            .play(|stage| {
                dressed(stage);
                assert_eq!(stage.drawn(), ["t:mob", "t:fan", expected]);
                assert_eq!(stage.problems().len(), usize::from(count > 1));
            });
    };
    drawn(1, "t:cap.b");
    drawn(50, "t:cap");
}

#[test]
fn attachables_can_give_a_holder_only_so_many_names() {
    let setup = |item: usize, count: usize| {
        let script = String::from_iter((0..count).map(|n| format!("v.i{item}_{n} = 1;")));
        json!({ "scripts": { "parent_setup": script } })
    };
    let counts = [1025, 1000, 1000, 1000, 1000, 1000];
    let add =
        |pack: Pack, (item, count)| pack.attachable(&format!("t:i{item}"), setup(item, count));
    let pack = counts.into_iter().enumerate().fold(holder(json!({})), add);
    pack.play(|stage| {
        let mob = stage.spawn("t:mob");
        let outcomes = [0, 1, 2, 3, 4, 5].map(|item| {
            stage.equip(mob, "head", &format!("t:i{item}"));
            stage.step(TICK);
            assert_eq!(stage.drawn().len(), 2);
            (
                stage.value(mob, &format!("v.i{item}_0")).is_true(),
                stage.problems().len(),
            )
        });
        assert_eq!(
            outcomes,
            [
                (false, 1),
                (true, 0),
                (true, 0),
                (true, 0),
                (true, 0),
                (false, 1)
            ]
        );
    });
}
