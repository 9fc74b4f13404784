//! Equipment, riding, defaults, and the inputs that are left.

use molang_jit::Value;
use molang_jit::play::Motion;
use serde_json::json;

use super::{Pack, TICK};

#[test]
fn equipment_is_answered_in_all_its_spellings() {
    let script = "v.a = q.get_equipped_item_name == 'bow'; v.b = q.get_equipped_item_name('off_hand') == 'map';
        v.c = q.get_equipped_item_name(1, 1) == 'map'; v.d = q.is_item_equipped; v.e = q.is_item_equipped('off_hand');
        v.f = q.is_item_name_any('slot.weapon.mainhand', 'a:b', 'minecraft:bow'); v.g = q.is_item_name_any('slot.armor.head', 0, 't:cap');
        v.h = v.is_holding_right; v.i = v.is_holding_left; v.j = q.has_head_gear; v.k = q.has_armor_slot(3); v.n = q.equipment_count;
        v.z = q.is_item_name_any('slot.weapon.offhand', '') + (q.get_equipped_item_name == '');";
    Pack::reading(script).play(|stage| {
        let mob = stage.spawn("t:mob");
        for (slot, item) in [
            ("slot.armor.feet", "t:shoe"),
            ("main_hand", "Bow"),
            ("head", "t:cap"),
            ("off_hand", "t:map"),
        ] {
            stage.equip(mob, slot, item);
        }
        stage.step(TICK);
        assert_eq!(stage.numbers(mob, b"abcdefghijk"), [1.0; 11]);
        assert_eq!(stage.numbers(mob, b"nz"), [2.0, 0.0]);
        stage.equip(mob, "main_hand", "minecraft:air");
        ["off_hand", "head", "feet"]
            .into_iter()
            .for_each(|slot| stage.scene.equip(mob, slot, None).unwrap());
        stage.step(TICK);
        assert_eq!(stage.numbers(mob, b"abcdefghijkn"), [0.0; 12]);
        assert_eq!(
            (stage.numbers(mob, b"z"), stage.inputs(mob)),
            ([2.0], Vec::new())
        );
    });
}

#[test]
fn a_rider_reads_its_mounts_queries_and_public_variables_of_the_same_step() {
    let rider = "v.a = q.is_riding; v.b = q.is_riding_any_entity_of_type('t:boat', 't:pig'); v.c = q.get_ride->v.count;
        v.d = q.get_ride->v.secret; v.e = q.get_ride->q.is_baby; v.f = q.get_ride->q.time_stamp; v.g = q.ride_body_y_rotation;";
    let mount = json!({
        "pre_animation": ["v.count = v.count + 1; v.secret = 9; v.a = q.has_rider; v.b = q.has_player_rider;"],
        "variables": { "variable.count": "public" },
    });
    let pack = Pack::new().entity(
        "minecraft:player",
        json!({ "scripts": { "pre_animation": [rider] } }),
    );
    pack.entity("t:pig", json!({ "scripts": mount }))
        .play(|stage| {
            let [player, pig] = ["minecraft:player", "t:pig"].map(|id| stage.spawn(id));
            stage.step(TICK);
            stage.scene.ride(player, pig).unwrap();
            stage.scene.move_to(pig, Motion::at([0.0; 3]).yaw(40.0));
            stage.set(pig, "q.is_baby", 1.0);
            stage.step(TICK);
            assert_eq!(
                stage.numbers(player, b"abcdefg"),
                [1.0, 1.0, 2.0, 0.0, 1.0, 2.0, 40.0]
            );
            assert_eq!(stage.numbers(pig, b"ab"), [1.0; 2]);
            stage.scene.remove(pig);
            stage.step(TICK);
            assert_eq!(stage.numbers(player, b"abcdefg"), [0.0; 7]);
        });
}

#[test]
fn a_mount_reads_its_riders_by_seat_even_of_its_own_type() {
    Pack::reading("v.a = q.rider_head_x_rotation(0); v.b = q.rider_head_y_rotation(1, 10); v.r = q.has_rider;").play(|stage| {
        let [mount, first, second] = ["t:mob"; 3].map(|id| stage.spawn(id));
        for (rider, angle) in [(first, 5.0), (second, 25.0)] {
            stage.scene.ride(rider, mount).unwrap();
            stage.scene.move_to(rider, Motion::at([0.0; 3]).head(angle, angle));
        }
        stage.step(TICK);
        assert_eq!(stage.numbers(mount, b"abr"), [5.0, 10.0, 1.0]);
        stage.scene.remove(first);
        stage.step(TICK);
        assert_eq!(stage.numbers(mount, b"abr"), [25.0, 0.0, 1.0]);
        stage.scene.ride(second, None).unwrap();
        stage.step(TICK);
        assert_eq!(stage.numbers(mount, b"abr"), [0.0; 3]);
    });
}

#[test]
fn any_other_arrow_is_an_input_that_the_host_can_set() {
    Pack::reading("v.a = v.friend->v.mood + v.friend->q.position(1);").play(|stage| {
        let mob = stage.spawn("t:mob");
        assert!(
            stage
                .inputs(mob)
                .contains(&"variable.friend->variable.mood".to_owned())
        );
        stage.set(mob, "v.friend->v.mood", 5.0);
        stage.set(mob, "v.friend->q.position(1)", 2.0);
        stage.step(TICK);
        assert_eq!(stage.numbers(mob, b"a"), [7.0]);
    });
}

#[test]
fn properties_and_settings_start_at_their_packs_defaults() {
    let script = "v.a = q.property('t:size'); v.b = q.has_property('t:size'); v.c = q.property('t:mood') == 'calm';
        v.d = q.has_property('t:secret') + q.property('t:secret'); v.e = q.get_pack_setting('t:size');
        v.f = q.is_pack_setting_enabled('t:glow'); v.g = q.is_pack_setting_selected('t:hue', 'red'); v.h = q.is_pack_setting_selected('t:hue', 'blue');";
    let properties = json!({
        "t:size": { "type": "int", "range": [1, 4], "default": 2, "client_sync": true },
        "t:mood": { "type": "enum", "values": ["wild", "calm"], "default": "calm", "client_sync": true },
        "t:secret": { "type": "int", "range": [1, 4], "default": 3 },
    });
    let settings = json!([
        { "type": "slider", "name": "t:size", "min": 1, "max": 9, "step": 1, "default": 5 },
        { "type": "toggle", "name": "t:glow", "default": true },
        { "type": "dropdown", "name": "t:hue", "options": [{ "name": "blue" }, { "name": "red" }], "default": "red" },
    ]);
    let manifest = json!({ "header": { "min_engine_version": [1, 21, 0] }, "modules": [{ "type": "resources" }], "settings": settings });
    let server = json!({ "minecraft:entity": { "description": { "identifier": "t:mob", "properties": properties } } });
    let pack = Pack::reading(script).file("rp/manifest.json", manifest);
    let pack = pack.file(
        "bp/manifest.json",
        json!({ "header": {}, "modules": [{ "type": "data" }] }),
    );
    pack.file("bp/entities/mob.json", server).play(|stage| {
        let [plain, large] = ["t:mob"; 2].map(|id| stage.spawn(id));
        stage.set(large, "q.property('t:size')", 4.0);
        stage.step(TICK);
        assert_eq!(
            stage.numbers(plain, b"abcdefgh"),
            [2.0, 1.0, 1.0, 0.0, 5.0, 1.0, 1.0, 0.0]
        );
        assert_eq!(stage.numbers(large, b"a"), [4.0]);
        assert!(
            stage
                .inputs(plain)
                .contains(&"query.property('t:size')".to_owned())
        );
    });
}

#[test]
fn a_default_for_one_of_mojangs_types_is_for_no_other() {
    let keys = json!({ "scripts": { "pre_animation": ["v.a = q.variant ?? 7; v.b = q.is_on_ground * (q.property('minecraft:armadillo_state') == 'unrolled');"] } });
    Pack::new()
        .entity("minecraft:slime", keys.clone())
        .entity("t:slime", keys)
        .play(|stage| {
            let slimes = ["minecraft:slime", "t:slime"].map(|id| stage.spawn(id));
            slimes
                .iter()
                .for_each(|&it| stage.set(it, "q.is_baby", 1.0));
            stage.step(TICK);
            assert_eq!(
                slimes.map(|it| stage.numbers(it, b"ab")),
                [[1.0, 1.0], [7.0, 1.0]]
            );
            assert_eq!(
                slimes.map(|it| stage.point(it, [0.0, 16.0, 0.0])[1]),
                [0.5, 1.0]
            );
            stage.scene.set_scale(slimes[0], 3.0);
            stage.step(TICK);
            assert_eq!(stage.point(slimes[0], [0.0, 16.0, 0.0])[1], 3.0);
        });
}

#[test]
fn the_inputs_are_all_that_is_left_with_those_of_items_and_of_the_servers_clips() {
    let scripts = json!({ "initialize": ["v.is_holding_right = 0; v.glow = 0;"], "pre_animation": ["v.a = v.is_holding_right + v.glow + q.frame_alpha;"] });
    let item = json!({ "pre_animation": ["v.a = q.blocking + q.ground_speed + v.is_enchanted + (c.item_slot == 'head');"] });
    let clip = json!({ "loop": true, "bones": { "body": { "position": [0, "q.time_stamp * 16 + q.lift", 0] } } });
    let pack = Pack::new()
        .entity("t:mob", json!({ "scripts": scripts }))
        .attachable("t:fan", json!({ "scripts": item }));
    pack.with(json!({ "animations": { "animation.rise": clip } }))
        .play(|stage| {
            let mob = stage.spawn("t:mob");
            assert_eq!(stage.inputs(mob), ["variable.glow"]);
            stage.equip(mob, "main_hand", "t:fan");
            stage.scene.play(mob, "animation.rise").unwrap();
            assert_eq!(
                stage.inputs(mob),
                ["query.blocking", "query.lift", "variable.glow"]
            );
            assert_eq!(stage.inputs(stage.item(mob)), ["variable.is_enchanted"]);
            stage.step(2.0 * TICK);
            assert_eq!(stage.value(mob, "v.is_holding_right"), Value::Number(1.0));
            assert_eq!(stage.point(mob, [0.0; 3]), [0.0, 2.0, 0.0]);
        });
}

/// Keys by which a type starts `t:dots`, which gives as many particles as the scene's answers add up to.
fn with_effect(pack: Pack) -> (Pack, serde_json::Value) {
    let count = "q.is_on_ground + 2 * q.is_item_equipped + 4 * q.is_in_water";
    let clip = json!({ "particle_effects": { "0.1": { "effect": "dots" } } });
    let pack = pack
        .effect(
            "t:dots",
            json!({ "minecraft:emitter_rate_instant": { "num_particles": count } }),
        )
        .with(json!({ "animations": { "animation.dots": clip } }));
    let keys = json!({
        "animations": { "dots": "animation.dots" },
        "particle_effects": { "dots": "t:dots" },
        "scripts": { "animate": ["dots"] },
    });
    (pack, keys)
}

#[test]
fn the_effects_of_an_entity_and_of_its_item_get_the_scenes_answers() {
    let (pack, keys) = with_effect(Pack::new());
    for (of_mob, of_fan) in [(keys.clone(), json!({})), (json!({}), keys)] {
        let pack = pack
            .clone()
            .entity("t:mob", of_mob)
            .attachable("t:fan", of_fan);
        pack.play(|stage| {
            let mob = stage.spawn("t:mob");
            stage.equip(mob, "main_hand", "t:fan");
            let inputs = stage.scene.inputs(mob);
            assert!(inputs.iter().any(|it| it.name() == "query.is_in_water"));
            (0..4).for_each(|_| stage.step(TICK));
            assert_eq!(stage.scene.particles().count(), 3);
        });
    }
}

#[test]
fn a_types_own_variables_and_defaults_are_left_alone() {
    let scripts = json!({
        "initialize": ["v.player_arm_height = 0.25;"],
        "pre_animation": ["v.attack_time = (v.attack_time ?? 0) + 1; v.a = v.attack_time; v.b = v.player_arm_height;"],
        "variables": { "variable.attack_time": "public" },
    });
    let fan = json!({ "scripts": { "pre_animation": ["v.a = c.owning_entity->v.attack_time;"] } });
    let pack = Pack::new().entity("t:mob", json!({ "scripts": scripts }));
    pack.attachable("t:fan", fan).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.equip(mob, "main_hand", "t:fan");
        (0..3).for_each(|_| stage.step(TICK));
        assert_eq!(stage.numbers(mob, b"ab"), [3.0, 0.25]);
        assert_eq!(stage.numbers(stage.item(mob), b"a"), [3.0]);
    });
}

#[test]
fn mojangs_types_have_the_scales_that_the_games_server_sends() {
    let cases = [
        ("minecraft:cow", [1.0, 0.5]),
        ("minecraft:rabbit", [0.6, 0.4]),
        ("t:rabbit", [1.0, 1.0]),
    ];
    for (id, expected) in cases {
        Pack::new().entity(id, json!({})).play(|stage| {
            let mob = stage.spawn(id);
            let scales = [0.0, 1.0].map(|is_baby| {
                stage.set(mob, "q.is_baby", is_baby);
                stage.step(TICK);
                16.0 * stage.scene.transform(mob).unwrap()[1][1]
            });
            assert_eq!(scales, expected);
        });
    }
}
