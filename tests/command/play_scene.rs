//! `molang play`: walks, items, the server's animations, skins, bare models and subpacks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::molang;

const KNIGHT: [&str; 5] = [
    "play",
    "examples/pack",
    "examples/client/pack",
    "--entity",
    "example:knight",
];

fn report(start: &[&str], flags: &str) -> Value {
    let flags: Vec<&str> = flags
        .split_whitespace()
        .chain(["--format", "json"])
        .collect();
    let outcome = molang(&[start, &flags].concat());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

fn turn(report: &Value, bone: &str, axis: usize) -> f64 {
    (report["bones"][bone]["rotation"][axis].as_f64().unwrap() * 100.0).round() / 100.0
}

fn write_pack(name: &str, files: &[(&str, Value)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    for (path, json) in files {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), json.to_string()).unwrap();
    }
    folder
}

/// The pixels of the picture that a call draws.
fn picture(folder: &Path, flags: &[&str]) -> Vec<[u8; 4]> {
    let path = folder.with_extension("gif");
    let [folder, output] = [folder, &path].map(|it| it.to_str().unwrap());
    let outcome = molang(&[&["play", folder, "--seconds", "0", "-o", output], flags].concat());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut film = options
        .read_info(std::fs::File::open(path).unwrap())
        .unwrap();
    film.read_next_frame()
        .unwrap()
        .unwrap()
        .buffer
        .as_chunks()
        .0
        .to_vec()
}

#[test]
fn a_walk_swings_the_legs_unless_the_inputs_are_set() {
    // The frame is at the second tick's speed and distance: 0.5 * 0.64, and 0.2 + 0.32.
    let walking = report(&KNIGHT, "--walk 2.5 --rate 20 --seconds 0.15");
    let expected = (0.52_f64 * 38.17).to_radians().cos() * 60.0 * 0.32;
    assert!(
        (turn(&walking, "rightLeg", 0) - expected).abs() < 0.01,
        "{walking}"
    );
    assert_eq!(
        turn(
            &report(&KNIGHT, "--walk 2.5 --set q.modified_move_speed=0"),
            "rightLeg",
            0
        ),
        0.0
    );
}

#[test]
fn items_go_to_the_first_free_slot_or_to_the_one_that_is_named() {
    let bare = report(&KNIGHT, "");
    assert_eq!(
        (&bare["held"], &bare["bones"]["hair"]["visible"]),
        (&json!([]), &json!(true))
    );
    let armed = report(
        &KNIGHT,
        "--seconds 0 --hold head=example:helmet --hold example:sword --hold example:stick",
    );
    assert_eq!(armed["held"], json!(["example:sword", "example:helmet"]));
    assert_eq!(
        (
            turn(&armed, "rightArm", 0),
            &armed["bones"]["hair"]["visible"]
        ),
        (-20.0, &json!(false))
    );
    assert_eq!(
        turn(
            &report(&KNIGHT, "--hold off_hand=example:sword"),
            "rightArm",
            0
        ),
        0.0
    );
    let wrong = molang(&[&KNIGHT[..], &["--hold", "tail=example:sword"]].concat());
    assert!(
        wrong.status == 2 && wrong.stderr.contains("there is no slot `tail`"),
        "{}",
        wrong.stderr
    );
}

#[test]
fn an_animation_plays_until_it_stops_and_then_fades_or_goes_on() {
    let wave = |flags: &str| {
        report(
            &KNIGHT,
            &format!("--rate 10 --count 2 --play animation.knight.wave {flags}"),
        )
    };
    assert_eq!(turn(&wave("--seconds 0.3"), "leftArm", 2), -160.0);
    assert_eq!(turn(&wave("--seconds 3"), "leftArm", 2), 0.0);
    let endless = wave("--seconds 3 --stop 0 --controller emote");
    assert_eq!(
        (turn(&endless, "leftArm", 2), &endless["states"]["emote"]),
        (-120.0, &json!("animation.knight.wave"))
    );
    assert!((-100.0..-20.0).contains(&turn(&wave("--seconds 2.3 --blend-out 2"), "leftArm", 2)));
    assert_eq!(
        wave("--seconds 1.5 --controller emote --next-state move")["states"]["emote"],
        "animation.knight.move"
    );
    for wrong in [
        &["--play", "animation.knight.wove"][..],
        &["--play", "move", "--stop", "1+*2"],
        &["--stop", "0"],
    ] {
        assert_eq!(
            molang(&[&KNIGHT[..], wrong].concat()).status,
            2,
            "{wrong:?}"
        );
    }
}

#[test]
fn a_geometry_is_a_skin_or_by_itself_a_bare_model() {
    let flags = "--geometry geometry.drake --texture scales";
    for start in [&KNIGHT[..], &KNIGHT[..3]] {
        let report = report(
            start,
            &format!("{flags} --play animation.drake.walk --stop 0 --walk 9"),
        );
        assert_eq!(
            (
                &report["draws"][0]["geometry"],
                &report["draws"][0]["textures"]
            ),
            (&json!("geometry.drake"), &json!(["scales"]))
        );
        assert_ne!(turn(&report, "front_left_leg", 0), 0.0);
    }
}

#[test]
fn a_subpack_is_chosen_by_its_name() {
    let tiers = json!([{ "folder_name": "low", "name": "Low", "memory_tier": 0 }, { "folder_name": "high", "name": "High", "memory_tier": 4 }]);
    let manifest = json!({ "header": { "min_engine_version": [1, 21, 0] }, "modules": [{ "type": "resources" }], "subpacks": tiers });
    let geometry = |bone: &str| json!({ "geometry.a": { "bones": [{ "name": bone }] } });
    let files = [
        ("manifest.json", manifest),
        ("subpacks/low/models/a.json", geometry("few")),
        ("subpacks/high/models/a.json", geometry("many")),
    ];
    let folder = write_pack("tiers", &files);
    let start = ["play", folder.to_str().unwrap(), "--geometry", "geometry.a"];
    assert!(
        report(&start, "")["bones"]["many"].is_object()
            && report(&start, "--subpack low")["bones"]["few"].is_object()
    );
}

#[test]
fn a_picture_has_polygons_and_a_texture_from_a_file() {
    let polygons = json!({ "positions": [[0, 0, 0], [16, 0, 0], [0, 16, 0]], "normals": [[0, 0, -1]], "uvs": [[2, 40]], "polys": [[[0, 0, 0], [1, 0, 0], [2, 0, 0]]] });
    let description =
        json!({ "identifier": "geometry.a", "texture_width": 64, "texture_height": 64 });
    let file = json!({ "format_version": "1.16.0", "minecraft:geometry": [{ "description": description, "bones": [{ "name": "a", "poly_mesh": polygons }] }] });
    let flags = [
        "--geometry",
        "geometry.a",
        "--texture",
        "examples/client/pack/textures/entity/knight.png",
    ];
    let pixels = picture(&write_pack("sheet", &[("a.json", file)]), &flags);
    let tunic = pixels
        .iter()
        .filter(|[red, _, blue, _]| *red < 60 && *blue > 90)
        .count();
    assert!(
        tunic * 4 > pixels.len() && tunic * 2 < pixels.len(),
        "{tunic} of {}",
        pixels.len()
    );
}

#[test]
fn a_blended_shell_covers_all_that_is_inside_it() {
    let cube = |origin: [i32; 3], side: i32| json!({ "origin": origin, "size": [side, side, side], "uv": [0, 0] });
    let bones = json!([{ "name": "shell", "cubes": [cube([-8, 0, -8], 16)] }, { "name": "dots", "cubes": [cube([-7, 12, -7], 2), cube([5, 2, 5], 2)] }]);
    let part = |bone: &str, shade: f32, alpha: f32| {
        let color = json!({ "r": shade, "g": shade, "b": shade, "a": alpha });
        let visible = json!([{ "*": false }, { bone: true }]);
        json!({ "geometry": "geometry.default", "materials": [{ "*": "material.default" }], "textures": ["texture.default"], "color": color, "part_visibility": visible })
    };
    let description = json!({
        "identifier": "t:jelly",
        "geometry": { "default": "geometry.a" },
        "materials": { "default": "entity_alphablend" },
        "textures": { "default": "missing_and_so_white" },
        "render_controllers": ["controller.render.shell", "controller.render.dots"],
    });
    let files = [
        ("models/a.json", json!({ "geometry.a": { "bones": bones } })),
        (
            "entity/a.json",
            json!({ "minecraft:client_entity": { "description": description } }),
        ),
        (
            "render_controllers/a.json",
            json!({ "render_controllers": { "controller.render.shell": part("shell", 1.0, 0.5), "controller.render.dots": part("dots", 0.0, 1.0) } }),
        ),
    ];
    let pixels = picture(&write_pack("jelly", &files), &["--entity", "t:jelly"]);
    let darkest = pixels.iter().map(|it| it[2]).min().unwrap();
    assert!((70..130).contains(&darkest), "{darkest}");
}

#[test]
fn what_an_arrow_reads_can_be_set_and_driven() {
    let scripts = json!({ "pre_animation": ["v.sum = v.friend->v.mood + v.foe->q.health;"] });
    let file = json!({ "minecraft:client_entity": { "description": { "identifier": "t:pet", "scripts": scripts } } });
    let folder = write_pack("friend", &[("a.json", file)]);
    let start = ["play", folder.to_str().unwrap(), "--entity", "t:pet"];
    let report = report(
        &start,
        "--set v.friend->v.mood=4 --drive v.foe->q.health=q.life_time",
    );
    assert_eq!(report["variables"]["variable.sum"], 5.0);
}
