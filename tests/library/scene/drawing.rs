//! What a step gives: meshes and particles measured from the camera, and events.

use molang_jit::play::{EntityEventKind, Motion, View, World};
use serde_json::{Value as Json, json};

use super::{Pack, Stage, TICK, assert_near, moved};

const FAR: f64 = 1e7;

/// A mob that rises by a block a second, and has these keys besides. `more` joins its clip.
fn rising(mut scripts: Json, more: Json) -> Pack {
    let mut clip = json!({ "loop": true, "animation_length": 100, "bones": { "body": { "position": [0, "q.anim_time * 16", 0] } } });
    clip.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    scripts["animate"] = json!(["rise"]);
    let keys = json!({
        "animations": { "rise": "animation.rise" },
        "particle_effects": { "dot": "t:dot" },
        "sound_effects": { "ring": "t.ring" },
        "scripts": scripts,
    });
    let local = json!({ "minecraft:emitter_local_space": { "position": true } });
    Pack::new()
        .with(json!({ "animations": { "animation.rise": clip } }))
        .entity("t:mob", keys)
        .effect("t:dot", local)
}

fn looking(forward: [f32; 3]) -> View {
    View::new([0.0; 3], forward, [0.0, 1.0, 0.0]).perspective(90.0, 2.0, 100.0)
}

#[test]
fn matrices_are_measured_from_the_camera_however_far_out_both_are() {
    Pack::new()
        .entity("t:mob", json!({ "scripts": { "scale": 2 } }))
        .play(|stage| {
            let mob = stage.spawn("t:mob");
            stage
                .scene
                .move_to(mob, Motion::at([FAR + 0.01, 64.0, -FAR]).yaw(90.0));
            stage.scene.set_scale(mob, 1.5);
            stage.view = View::looking_at([FAR, 60.0, 5.0 - FAR], [0.0; 3]);
            assert_eq!(stage.drawn(), [""; 0]);
            stage.step(TICK);
            // It faces -x, and so has -z on its right.
            assert_near(stage.point(mob, [0.0, 16.0, -16.0]), [-2.99, 7.0, -5.0]);
            assert_near(stage.point(mob, [-16.0, 0.0, 0.0]), [0.01, 4.0, -8.0]);
            assert_eq!(
                stage.scene.transform(mob),
                stage.scene.meshes().next().map(|it| it.transform())
            );
        });
}

#[test]
fn an_entity_is_in_view_if_any_of_its_bounds_may_be() {
    let boundless = json!({ "geometry.boundless": { "bones": [{ "name": "body" }] } });
    let pack = Pack::reading("").with(boundless).entity(
        "t:ghost",
        json!({ "geometry": { "default": "geometry.boundless" } }),
    );
    pack.play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.view = looking([0.0, 0.0, -1.0]);
        stage.step(TICK);
        let mut sees = |position: [f64; 3], scale: f32| {
            stage.scene.move_to(mob, position);
            stage.scene.set_scale(mob, scale);
            stage.step(TICK);
            stage.drawn().len() == 1
        };
        assert!(
            sees([20.4, 0.0, -10.0], 1.0)
                && sees([0.0, -10.9, -10.0], 1.0)
                && sees([0.0, 0.0, -100.4], 1.0)
        );
        assert!(
            !sees([-24.0, 0.0, -10.0], 1.0)
                && !sees([0.0, 13.0, -10.0], 1.0)
                && !sees([0.0, 0.0, -103.0], 1.0)
        );
        assert!(!sees([0.0, 0.0, 4.0], 1.0) && sees([0.0, 0.0, 4.0], 10.0));
        stage.scene.remove(mob);
        let ghost = stage.spawn("t:ghost");
        stage.scene.move_to(ghost, [0.0, 0.0, 50.0]);
        (0..2).for_each(|_| stage.step(TICK));
        assert_eq!(stage.drawn(), ["t:ghost"]);
    });
}

#[test]
fn outside_the_view_bones_stop_as_the_files_allow_while_times_and_events_go_on() {
    let on_locator = json!({ "particle_effects": { "0.0": { "effect": "dot", "locator": "top" } }, "timeline": { "1.5": "/say hi" } });
    let plain = json!({ "timeline": { "1.5": "/say hi" } });
    let cases = [
        (json!({}), &on_locator, 1.0),
        (
            json!({ "should_update_bones_and_effects_offscreen": "q.time_stamp > 0" }),
            &plain,
            2.0,
        ),
        (
            json!({ "should_update_bones_and_effects_offscreen": "q.is_baby" }),
            &plain,
            1.0,
        ),
        (
            json!({ "should_update_effects_offscreen": true }),
            &on_locator,
            2.0,
        ),
        (
            json!({ "should_update_effects_offscreen": true }),
            &plain,
            1.0,
        ),
    ];
    for (scripts, clip, height) in cases {
        rising(scripts, clip.clone())
            .attachable("t:fan", json!({}))
            .play(|stage| {
                let mob = stage.spawn("t:mob");
                let rise = |stage: &Stage, it, y| {
                    moved(
                        &stage.scene.herd(it).unwrap().matrices(it)[0],
                        [0.0, y, 0.0],
                    )[1] / 16.0
                };
                stage.equip(mob, "main_hand", "t:fan");
                stage.scene.move_to(mob, [0.0, 0.0, 20.0]);
                stage.view = looking([0.0, 0.0, -1.0]);
                (0..2).for_each(|_| stage.step(1.0));
                assert_eq!((stage.drawn().len(), stage.scene.events().count()), (0, 1));
                assert_eq!(
                    [rise(stage, mob, 0.0), rise(stage, stage.item(mob), 16.0)],
                    [height; 2]
                );
                stage.view = looking([0.0, 0.0, 1.0]);
                stage.step(1.0);
                assert_eq!(stage.drawn(), ["t:mob", "t:fan"]);
                assert_eq!(
                    [rise(stage, mob, 0.0), rise(stage, stage.item(mob), 16.0)],
                    [3.0; 2]
                );
            });
    }
}

#[test]
fn sounds_commands_and_effects_are_at_their_entitys_place_and_end_with_it() {
    let clip = json!({
        "particle_effects": { "0.0": { "effect": "dot", "locator": "top" } },
        "sound_effects": { "0.0": { "effect": "ring", "locator": "top" } },
        "timeline": { "0.5": "/say hi" },
    });
    rising(json!({}), clip).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(mob, [FAR + 0.25, 10.0, 0.0]);
        stage.scene.set_scale(mob, 0.5);
        stage.view = View::looking_at([FAR, 0.0, 3.5], [0.0; 3]);
        stage.step(1.0);
        let events = Vec::from_iter(
            stage
                .scene
                .events()
                .map(|it| (it.kind, it.name, it.entity, it.position)),
        );
        let sound = (
            EntityEventKind::Sound,
            "t.ring",
            Some(mob),
            [FAR + 0.25, 11.0, 0.0],
        );
        assert_eq!(
            events,
            [
                sound,
                (
                    EntityEventKind::Command,
                    "/say hi",
                    Some(mob),
                    [FAR + 0.25, 10.0, 0.0]
                )
            ]
        );
        assert_eq!(stage.particles(), [[0.25, 11.0, -3.5]]);
        stage.scene.remove(mob);
        stage.step(TICK);
        assert_eq!(
            (stage.particles().len(), stage.scene.events().count()),
            (0, 0)
        );
    });
}

#[test]
fn an_attachables_effect_is_at_its_holder() {
    let clip = json!({ "loop": true, "particle_effects": { "0.0": { "effect": "dot", "locator": "tip" } } });
    let grip =
        json!([{ "name": "grip", "binding": "'rightitem'", "locators": { "tip": [0, 32, 0] } }]);
    let keys = json!({
        "geometry": { "default": "geometry.torch" },
        "animations": { "burn": "animation.burn" },
        "particle_effects": { "dot": "t:dot" },
        "scripts": { "animate": ["burn"], "scale": 3 },
    });
    let pack = Pack::new()
        .entity("t:mob", json!({ "scripts": { "scale": 2 } }))
        .effect("t:dot", json!({}));
    let pack = pack
        .geometry("geometry.torch", grip)
        .with(json!({ "animations": { "animation.burn": clip } }));
    pack.attachable("t:torch", keys).play(|stage| {
        let mob = stage.spawn("t:mob");
        stage.scene.move_to(mob, [10.0, 0.0, 0.0]);
        stage.equip(mob, "main_hand", "t:torch");
        stage.step(TICK);
        assert_near(stage.particles()[0], [9.0, 4.0, 0.0]);
        assert_near(
            stage.point(stage.item(mob), [0.0, 32.0, 0.0]),
            [9.0, 4.0, 0.0],
        );
    });
}

#[test]
fn a_slow_particle_moves_far_from_the_worlds_origin_and_stays_put_as_the_camera_travels() {
    struct Told([f64; 3]);
    impl World for Told {
        fn set_origin(&mut self, origin: [f64; 3]) {
            self.0 = origin;
        }
    }
    let drift =
        json!({ "minecraft:particle_initial_speed": 2, "minecraft:particle_motion_dynamic": {} });
    Pack::new().effect("t:drift", drift).play(|stage| {
        stage.scene.emit("t:drift", [FAR + 0.3, 70.0, 0.0]).unwrap();
        stage.view = View::looking_at([FAR, 64.0, 0.0], [0.0; 3]);
        stage.step(0.0);
        (0..144).for_each(|_| stage.step(1.0 / 144.0));
        assert_near(stage.particles()[0], [2.3, 6.0, 0.0]);
        let (view, mut world) = (
            View::looking_at([FAR + 100.25, 64.0, 0.0], [0.0; 3]),
            Told([0.0; 3]),
        );
        stage.scene.step(0.0, &view, &mut world).unwrap();
        assert_near(stage.particles()[0], [-97.95, 6.0, 0.0]);
        assert_eq!(
            [world.0, stage.scene.origin()],
            [[FAR + 100.0, 0.0, 0.0]; 2]
        );
    });
}

#[test]
fn each_bone_has_its_materials_flags() {
    let materials = json!([{ "*": "material.default" }, { "left*": "material.glow" }, { "right*": "material.odd" }]);
    let controller = json!({ "geometry": "geometry.default", "materials": materials, "textures": ["texture.default"] });
    let keys = json!({
        "materials": { "default": "entity", "glow": "glow", "odd": "nobody_defines_this" },
        "render_controllers": ["controller.render.parts"],
    });
    let glow = json!({ "materials": { "version": "1.0.0", "glow:entity_alphablend": { "blendDst": "One", "+defines": ["USE_EMISSIVE"] } } });
    let pack = Pack::new()
        .entity("t:mob", keys)
        .file("rp/materials/entity.material", glow);
    pack.with(json!({ "render_controllers": { "controller.render.parts": controller } }))
        .play(|stage| {
            stage.spawn("t:mob");
            stage.step(TICK);
            let mesh = stage.scene.meshes().next().unwrap();
            let flags = [0, 1, 2]
                .map(|bone| mesh.material(bone))
                .map(|it| [it.is_cut_out(), it.is_additive(), it.is_emissive()]);
            assert_eq!(
                flags,
                [[false; 3], [true, false, false], [false, true, true]]
            );
        });
}

#[test]
fn bare_models_play_clips_and_one_that_is_gone_makes_room_for_the_next() {
    rising(json!({}), json!({})).play(|stage| {
        let kept = stage
            .scene
            .spawn_model(&stage.library.skin("geometry.mob", "kept").unwrap())
            .unwrap();
        stage.scene.play(kept, "animation.rise").unwrap();
        for texture in ["a", "b", "c"] {
            let model = stage.library.skin("geometry.item", texture).unwrap();
            let twins = [(); 2].map(|()| stage.scene.spawn_model(&model).unwrap());
            stage.step(0.5);
            let textures = Vec::from_iter(stage.scene.meshes().flat_map(|it| it.draw().textures()));
            assert_eq!(textures, ["kept", texture, texture]);
            assert!(twins.iter().all(|&it| stage.scene.remove(it)));
            stage.step(0.5);
        }
        assert_near(stage.point(kept, [0.0; 3]), [0.0, 3.0, 0.0]);
    });
}

#[test]
fn mojangs_sprites_face_the_camera_whatever_their_yaw() {
    let turn = json!(["q.camera_rotation(0)", "q.camera_rotation(1)", 0]);
    let clip = json!({ "animation.actor.billboard": { "loop": true, "bones": { "body": { "rotation": turn } } } });
    let keys = json!({ "animations": { "face": "animation.actor.billboard" }, "scripts": { "animate": ["face"] } });
    Pack::new()
        .with(json!({ "animations": clip }))
        .entity("minecraft:egg", keys)
        .play(|stage| {
            let egg = stage.spawn("minecraft:egg");
            stage.scene.move_to(egg, Motion::at([0.0; 3]).yaw(70.0));
            stage.view = View::looking_at([2.0, 1.0, -2.0], [0.0; 3]);
            stage.step(TICK);
            // Its picture is on its south side, and the camera is three blocks away.
            assert_near(stage.point(egg, [0.0, 0.0, 48.0]), [0.0; 3]);
        });
}

#[test]
fn a_type_that_the_game_draws_by_its_own_code_is_drawn_plainly() {
    let keys = json!({ "render_controllers": [], "materials": {} });
    Pack::new()
        .entity("minecraft:bed", keys.clone())
        .entity("t:bed", keys)
        .play(|stage| {
            stage.spawn("minecraft:bed");
            stage.spawn("t:bed");
            stage.step(TICK);
            assert_eq!(stage.drawn(), ["minecraft:bed"]);
            assert!(stage.scene.meshes().all(|it| it.material(0).is_cut_out()));
        });
}

#[test]
fn an_emitter_keeps_its_place_and_its_turn_when_the_origin_moves() {
    let ahead = json!({ "minecraft:emitter_shape_point": { "offset": [1, 0, 0] } });
    Pack::new().effect("t:dot", ahead).play(|stage| {
        let emitter = stage.scene.start("t:dot", [0.0; 3]).unwrap();
        let turned = [[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0]];
        stage
            .scene
            .particles()
            .place(emitter, molang_jit::play::Placement::new([0.0; 3], turned));
        stage.scene.move_emitter(emitter, [1e7 + 0.25, 0.0, 0.0]);
        stage.view = View::new([1e7, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
        stage.step(TICK);
        assert_near(
            stage.scene.layers()[0].instances()[0].position,
            [0.25, 0.0, 1.0],
        );
    });
}
