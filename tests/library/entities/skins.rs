//! Skins, bare models and meshes.

use molang_jit::play::{Animation, Library, Skin, Vertex};
use serde_json::{Value as Json, json};

use super::{ID, Mob, Troupe, assert_near, moved, portrait, turning};

fn skin(library: &Library, bones: Json) -> Skin {
    let file = json!({ "minecraft:geometry": [{ "description": { "identifier": "geometry.custom" }, "bones": bones }] });
    let skin = library
        .read_skin(file.to_string().as_bytes(), None, "skins/custom")
        .unwrap();
    assert_eq!(skin.problems().len(), 0);
    skin
}

/// Its arm comes first and is higher up, and it has a tail.
fn tall(library: &Library) -> Skin {
    skin(
        library,
        json!([
            { "name": "arm", "parent": "BODY", "pivot": [4, 30, 0], "locators": { "hand": [4, 20, 0] } },
            { "name": "tail", "parent": "body" },
            { "name": "body" },
        ]),
    )
}

fn drawn(mob: Mob) -> Mob {
    let controller = json!({ "geometry": "geometry.default", "textures": ["texture.default"], "part_visibility": [{ "tail": false }] });
    let mob = mob.renderer("controller.render.mob", controller);
    mob.with("render_controllers", json!(["controller.render.mob"]))
        .with("textures", json!({ "default": "textures/mob" }))
}

impl Troupe {
    fn wear(&mut self, skin: Option<&Skin>) -> &mut Self {
        self.each(|herd, entity| herd.set_skin(entity, skin).unwrap())
    }
}

#[test]
fn a_skin_stands_in_for_the_default_geometry_and_texture() {
    let mob = drawn(Mob::playing(turning(90))).script(
        "pre_animation",
        json!(["v.y = q.get_default_bone_pivot('arm', 1);"]),
    );
    let (skin, mut mob) = (tall(&Library::new(mob.stack())), mob.start());
    let look = mob.wear(Some(&skin)).step(0.1).look();
    let draw = look.draws().next().unwrap();
    assert_eq!(
        (draw.geometry().id(), Vec::from_iter(draw.textures())),
        ("geometry.custom", vec!["skins/custom"])
    );
    assert_eq!(
        [0, 1, 2].map(|bone| draw.is_visible(bone)),
        [true, false, true]
    );
    assert_near(
        moved(&look.locator("hand").unwrap(), [0.0; 3]),
        [4.0, 30.0, 10.0],
    );
    assert_eq!(mob.number("v.y"), 30.0);

    let look = mob.wear(None).step(0.1).look();
    assert_eq!(
        Vec::from_iter(look.draws().flat_map(|it| it.textures())),
        ["textures/mob"]
    );
    assert_near(
        moved(&look.locator("hand").unwrap(), [0.0; 3]),
        [4.0, 20.0, 8.0],
    );
    assert_eq!(mob.number("v.y"), 20.0);
}

#[test]
fn bones_that_only_a_skin_has_are_moved_by_keys_by_molang_and_by_the_server() {
    let tail =
        json!({ "rotation": ["q.wag", 0, 0], "position": { "0": [0, 0, 0], "1": [0, 8, 0] } });
    let mob = Mob::playing(json!({ "loop": true, "bones": { "tail": tail } }));
    let mob = mob.clip(
        "grow",
        json!({ "loop": true, "bones": { "fin": { "scale": 2 } } }),
    );
    let finned = skin(
        &Library::new(mob.stack()),
        json!([{ "name": "tail" }, { "name": "fin" }]),
    );
    let mut mob = mob.start();
    mob.set("q.wag", 7.0)
        .step(0.25)
        .wear(Some(&finned))
        .play("grow")
        .step(0.25);
    assert_eq!(
        [mob.pose("tail").rotation[0], mob.pose("tail").position[1]],
        [7.0, 4.0]
    );
    assert_eq!(mob.point("fin", [1.0, 0.0, 0.0]), [2.0, 0.0, 0.0]);
}

#[test]
fn a_wearer_plays_the_same_among_others_and_they_as_without_it() {
    let mob = drawn(Mob::playing(turning("math.random(0, 90) - this")));
    let library = Library::new(mob.stack());
    let [mut mixed, mut plain, mut alone] = [(); 3].map(|()| library.herd(ID).unwrap());
    let pairs = Vec::from_iter((0..20).map(|_| (mixed.spawn(), plain.spawn())));
    let (wearer, loner) = (pairs[19].0, alone.spawn());
    alone.seed(loner, 19);
    mixed.set_skin(wearer, &tall(&library)).unwrap();
    alone.set_skin(loner, &tall(&library)).unwrap();
    assert!(mixed.remove(pairs[0].0));
    mixed.reload(&library).unwrap();
    [&mut mixed, &mut plain, &mut alone]
        .into_iter()
        .for_each(|herd| herd.step(0.1).unwrap());
    assert_eq!(portrait(&mixed, wearer), portrait(&alone, loner));
    for &(among, without) in &pairs[1..19] {
        assert_eq!(portrait(&mixed, among), portrait(&plain, without));
    }
}

#[test]
fn an_attachable_follows_its_holders_skin() {
    let item = json!({ "identifier": "test:item", "geometry": { "default": "geometry.item" } });
    let mob = Mob::new().file(
        "attachables/item.json",
        json!({ "minecraft:attachable": { "description": item } }),
    );
    let bones = json!([{ "name": "grip", "binding": "'arm'", "pivot": [0, 24, 0] }]);
    let library = Library::new(
        mob.file(
            "models/item.json",
            json!({ "geometry.item": { "bones": bones } }),
        )
        .stack(),
    );
    let [mut mobs, mut items] = [ID, "test:item"].map(|id| library.herd(id).unwrap());
    let (mob, item) = (mobs.spawn(), items.spawn());
    for (skin, height) in [(None, 20.0), (Some(tall(&library)), 30.0), (None, 20.0)] {
        mobs.set_skin(mob, skin.as_ref()).unwrap();
        mobs.step(0.1).unwrap();
        items.hold(item, &mut mobs, mob).unwrap();
        items.step(0.1).unwrap();
        assert_near(
            moved(&items.matrices(item)[0], [0.0, 24.0, 0.0]),
            [4.0, height, 0.0],
        );
    }
}

#[test]
fn a_bare_model_plays_any_clip() {
    let library = Library::new(Mob::new().clip("a", turning("q.anim_time * 90")).stack());
    let mut herd = library
        .model(&library.skin("Geometry.Default", "bare").unwrap())
        .unwrap();
    let entity = herd.spawn();
    herd.play(entity, Animation::new("animation.a")).unwrap();
    herd.step(0.25).unwrap();
    herd.reload(&library).unwrap();
    herd.step(0.25).unwrap();
    let look = herd.look(entity).unwrap();
    assert_eq!(
        (herd.id(), look.pose(1).unwrap().rotation),
        ("geometry.default", [45.0, 0.0, 0.0])
    );
    let draws = Vec::from_iter(
        look.draws()
            .map(|it| (it.textures().next(), it.material(0))),
    );
    assert_eq!(draws, [(Some("bare"), Some("entity_alphatest"))]);
}

#[test]
fn a_skin_that_cannot_be_read_says_why() {
    let library = Library::new(Mob::new().stack());
    let refusal = |file: &str, id| {
        library
            .read_skin(file.as_bytes(), id, "")
            .unwrap_err()
            .to_string()
    };
    assert!(refusal("{\n  \"geometry.a\": ]", None).contains("at line 2"));
    assert!(refusal("{}", Some("geometry.a")).contains("holds the geometry `geometry.a`"));
    assert!(
        library
            .skin("geometry.defualt", "")
            .unwrap_err()
            .to_string()
            .contains("`geometry.default`?")
    );
}

#[test]
fn the_mesh_has_cubes_and_polygons_whose_triangles_go_round_their_normals() {
    let square = json!({
        "normalized_uvs": true, "normals": [[0, 0, -2]], "positions": [[0, 0, 0], [8, 0, 0], [8, 8, 0], [0, 8, 0]],
        "uvs": [[0, 0], [1, 0], [1, 1], [0, 1]], "polys": [[[0, 0, 0], [1, 0, 1], [2, 0, 2], [3, 0, 3]]],
    });
    let cube = json!({ "origin": [-1, -1, -1], "size": [2, 2, 2], "uv": [0, 0] });
    let skin = skin(
        &Library::new(Mob::new().stack()),
        json!([{ "name": "a", "cubes": [cube] }, { "name": "b", "poly_mesh": square }]),
    );
    let (geometry, mesh) = (skin.geometry(), skin.geometry().mesh());
    assert_eq!(
        [
            geometry.faces().len(),
            mesh.vertices().len(),
            mesh.indices().len()
        ],
        [6, 28, 42]
    );
    let top_right = Vertex {
        position: [8.0, 8.0, 0.0],
        normal: [0.0, 0.0, -1.0],
        uv: [1.0, 0.0],
        bone: 1,
    };
    assert!(mesh.vertices().contains(&top_right));
    for triangle in mesh.indices().chunks(3) {
        let [a, b, c] = [0, 1, 2].map(|at| mesh.vertices()[triangle[at] as usize]);
        let [u, v] = [b, c].map(|it| [0, 1, 2].map(|axis| it.position[axis] - a.position[axis]));
        let along = |vector: [f32; 3]| {
            (0..3)
                .map(|axis| vector[axis] * a.normal[axis])
                .sum::<f32>()
        };
        // Clockwise once x is mirrored, and so anticlockwise as the file has it.
        assert!(
            along([
                u[1] * v[2] - u[2] * v[1],
                u[2] * v[0] - u[0] * v[2],
                u[0] * v[1] - u[1] * v[0]
            ]) > 0.0
        );
        assert!(a.bone == 1 || along(a.position) == 1.0);
    }
}

#[test]
fn visible_bounds_are_the_files() {
    let description = json!({ "identifier": "geometry.a", "visible_bounds_width": 3, "visible_bounds_height": 2, "visible_bounds_offset": [0, 1, 0] });
    let (library, file) = (
        Library::new(Mob::new().stack()),
        json!({ "minecraft:geometry": [{ "description": description }] }),
    );
    let bounds = library
        .read_skin(file.to_string().as_bytes(), None, "")
        .unwrap()
        .geometry()
        .visible_bounds()
        .unwrap();
    assert_eq!(
        (bounds.offset, bounds.width, bounds.height),
        ([0.0, 1.0, 0.0], 3.0, 2.0)
    );
    assert_eq!(tall(&library).geometry().visible_bounds(), None);
}
