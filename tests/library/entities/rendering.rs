//! Render controllers and geometry.

use molang_jit::play::{Draw, Face};
use serde_json::json;

use super::{Mob, Troupe, assert_near, turning};

fn dressed(mob: Mob) -> Mob {
    (mob.with(
        "textures",
        json!({ "plain": "textures/Plain", "gold": "textures/gold" }),
    ))
    .with(
        "materials",
        json!({ "default": "entity", "glow": "entity_emissive" }),
    )
    .geometry(
        "baby",
        json!([{ "name": "arm", "pivot": [0, 5, 0], "rotation": [20, 0, 0] }]),
    )
}

fn drawn(mob: &Troupe) -> Vec<String> {
    let line = |draw: Draw| {
        format!(
            "{} {:?}",
            draw.geometry().id(),
            draw.textures().collect::<Vec<_>>()
        )
    };
    mob.look().draws().map(line).collect()
}

#[test]
fn several_controllers_draw_from_one_pose_each_under_its_condition() {
    let mob = dressed(Mob::playing(turning(-110))).renderer(
        "skin",
        json!({
            "arrays": { "textures": { "Array.skins": ["Texture.plain", "Texture.gold"] } },
            "geometry": "Geometry.default", "textures": ["Array.skins[q.variant]", "v.trim"],
        }),
    );
    let mob = mob.renderer(
        "extra",
        json!({ "geometry": "Geometry.Baby", "textures": ["Texture.gold"] }),
    );
    let mut mob = mob
        .with(
            "render_controllers",
            json!(["skin", { "extra": "q.extra" }]),
        )
        .start();
    assert_eq!(
        drawn(mob.step(0.1)),
        [r#"geometry.default ["textures/Plain"]"#]
    );
    mob.set("q.variant", 3.0)
        .set("q.extra", 1.0)
        .set("v.trim", "textures/trim")
        .step(0.1);
    let expected = [
        r#"geometry.default ["textures/gold", "textures/trim"]"#,
        r#"geometry.baby ["textures/gold"]"#,
    ];
    assert_eq!(drawn(&mob), expected);
    let extra = mob.look().draws().last().unwrap();
    assert_near(
        super::moved(&extra.matrices()[0], [0.0; 3]),
        [0.0, 5.0, -5.0],
    );
}

#[test]
fn this_follows_the_geometry_in_the_very_frame_that_it_changes() {
    // An assignment in a clip puts the render controllers after it.
    for channel in ["-this", "v.seen = 1; return -this;"] {
        let choice = json!({ "geometry": "q.is_baby ? Geometry.baby : Geometry.default" });
        let mob = dressed(Mob::playing(turning(channel))).renderer("r", choice);
        let mut mob = mob.with("render_controllers", json!(["r"])).start();
        assert_eq!((mob.turns(0.1), mob.look().matrices().len()), ([0.0], 2));
        assert_eq!(mob.set("q.is_baby", 1.0).turns(0.1), [-20.0]);
        assert_eq!(mob.look().geometry().unwrap().id(), "geometry.baby");
        assert_near(mob.point("arm", [0.0; 3]), [0.0; 3]);
    }
}

#[test]
fn of_the_wildcards_that_fit_a_bone_the_last_wins() {
    let names = ["head", "LeftLeg", "rightLeg", "leg", "legging"];
    let mob = dressed(Mob::new()).bones(names.map(|name| json!({ "name": name })).into());
    let mob = mob.renderer(
        "r",
        json!({
            "geometry": "Geometry.default",
            "materials": [{ "*": "Material.default" }, { "l*g": "Material.glow" }],
            "part_visibility": [{ "*LEG": false }, { "right*": "q.shows" }],
        }),
    );
    let mut mob = mob.with("render_controllers", json!(["r"])).start();
    let draw = mob
        .set("q.shows", "yes")
        .step(0.1)
        .look()
        .draws()
        .next()
        .unwrap();
    assert_eq!(
        [0, 1, 2, 3, 4].map(|bone| draw.is_visible(bone)),
        [true, false, true, false, true]
    );
    let glows = [0, 1, 2, 3, 4].map(|bone| draw.material(bone) == Some("entity_emissive"));
    assert_eq!(glows, [false, true, false, true, true]);
}

#[test]
fn in_a_colour_this_is_what_would_otherwise_be_used() {
    let mob = Mob::new().renderer(
        "r",
        json!({
            "geometry": "Geometry.default",
            "color": { "r": "this * q.dim", "a": 0.5 },
            "overlay_color": { "g": "this + q.dim" },
            "uv_anim": { "offset": [0, "q.life_time"], "scale": [2, "this"] },
            "light_color_multiplier": 1.5, "ignore_lighting": true,
        }),
    );
    let mut mob = mob.with("render_controllers", json!(["r"])).start();
    let draw = mob
        .set("q.dim", 0.25)
        .step(3.0)
        .look()
        .draws()
        .next()
        .unwrap();
    assert_eq!(
        (draw.color(), draw.overlay()),
        ([0.25, 1.0, 1.0, 0.5], [0.0, 0.25, 0.0, 0.0])
    );
    assert_eq!(
        (draw.uv_offset(), draw.uv_scale()),
        ([0.0, 3.0], [2.0, 1.0])
    );
    assert_eq!((draw.light(), draw.ignores_lighting()), (1.5, true));
}

#[test]
fn old_geometry_inherits_bones_and_adds_to_their_cubes_unless_it_resets() {
    let cube = json!([{ "origin": [0, 0, 0], "size": [1, 1, 1], "uv": [0, 0] }]);
    let file = json!({
        "geometry.base": { "texturewidth": 8, "bones": [
            { "name": "a", "pivot": [1, 2, 3], "cubes": cube },
            { "name": "b", "parent": "a", "cubes": cube },
            { "name": "c", "cubes": cube },
        ]},
        "geometry.default:geometry.base": { "bones": [
            { "name": "A", "cubes": cube },
            { "name": "b", "reset": true, "pivot": [7, 7, 7] },
            { "name": "c", "neverRender": true },
            { "name": "d", "parent": "b" },
        ]},
    });
    let mob = Mob::new().file("models/default.json", file).start();
    let geometry = mob.look().geometry().unwrap();
    let bones: Vec<_> = geometry
        .bones()
        .iter()
        .map(|it| (it.name(), it.parent(), it.pivot()[0]))
        .collect();
    assert_eq!(
        bones,
        [
            ("a", None, 1.0),
            ("b", Some(0), 7.0),
            ("c", None, 0.0),
            ("d", Some(1), 0.0)
        ]
    );
    assert_eq!(
        geometry
            .faces()
            .iter()
            .map(|face| face.bone)
            .collect::<Vec<_>>(),
        [0; 12]
    );
    assert_eq!(geometry.faces()[0].uv[2], 1.0 / 8.0);
}

#[test]
fn a_cube_unfolds_as_a_box_or_by_its_own_faces() {
    let faces = |mut cube: serde_json::Value| -> Vec<Face> {
        (cube["origin"], cube["size"]) = (json!([0, 0, 0]), json!([4, 6, 2]));
        let mob = Mob::new()
            .bones(json!([{ "name": "a", "cubes": [cube] }]))
            .start();
        mob.look().geometry().unwrap().faces().to_vec()
    };
    let texels = |face: Face| face.uv.map(|part| part * 64.0);
    let front = faces(json!({ "uv": [10, 20], "inflate": 1 }))[2];
    assert_eq!(
        (front.corners[0], front.corners[2]),
        ([-1.0, 7.0, -1.0], [5.0, -1.0, -1.0])
    );
    assert_eq!(texels(front), [12.0, 22.0, 16.0, 28.0]);
    // The entity's right side takes what was its left's, flipped.
    assert_eq!(
        texels(faces(json!({ "uv": [10, 20], "mirror": true }))[0]),
        [18.0, 22.0, 16.0, 28.0]
    );
    let turned =
        json!({ "uv": { "up": { "uv": [1, 2] } }, "rotation": [90, 0, 0], "pivot": [0, 0, 0] });
    let [top] = faces(turned)[..] else {
        panic!("one face was asked for")
    };
    assert_near(top.corners[0], [0.0, 2.0, -6.0]);
    assert_eq!(texels(top), [1.0, 2.0, 5.0, 4.0]);
}
