//! `molang play`, for particle effects.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::molang;

const PACK: &str = "examples/pack";

fn scratch(name: &str) -> String {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("particle-{name}"));
    path.to_str().unwrap().to_owned()
}

fn played(arguments: &[&str]) -> Value {
    let outcome = molang(&[&["play", "--format", "json"], arguments].concat());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// The file of a manual effect whose falling particle shows two inputs.
fn drop_file(name: &str) -> String {
    let effect = json!({ "particle_effect": {
        "description": { "identifier": "t:drop" },
        "events": { "hit": { "sound_effect": { "event_name": "plop\u{1b}" } } },
        "components": {
            "minecraft:emitter_rate_manual": {},
            "minecraft:particle_lifetime_expression": {},
            "minecraft:particle_initial_speed": [0, -4, 0],
            "minecraft:particle_initial_spin": { "rotation": 30 },
            "minecraft:particle_motion_dynamic": {},
            "minecraft:particle_motion_collision": { "collision_radius": 0.25, "events": { "event": "hit" } },
            "minecraft:particle_appearance_billboard": { "size": ["v.wide", "v.shape.tall"] },
        },
    }});
    std::fs::write(scratch(name), effect.to_string()).unwrap();
    scratch(name)
}

#[test]
fn a_file_stands_for_its_effect_and_the_json_shows_the_last_step() {
    let mut report = played(&[
        &drop_file("json.json"),
        "--count",
        "2",
        "--rate",
        "4",
        "--floor",
        "-1.5",
        "--set",
        "v.wide=-2",
        "--drive",
        "v.shape.tall=q.life_time + v.wide",
    ]);
    assert!(report["frame_us"].take().as_f64().unwrap() > 0.0);
    let particle = json!({
        "effect": "t:drop", "age": 1.0, "position": [0.0, -1.25, 0.0], "size": [-2.0, -1.0],
        "right": [0.0, 0.0, 0.0], "up": [0.0, 0.0, 0.0],
        "rotation": 30.0, "color": [1.0, 1.0, 1.0, 1.0], "uv": [0.0, 0.0, 1.0, 1.0],
    });
    let event = json!({ "time": 0.5, "kind": "sound", "name": "plop\u{1b}" });
    let expected = json!({
        "particles": [particle, particle], "events": [event, event], "alive": 2.0, "frame_us": null,
    });
    assert_eq!(report, expected);
}

#[test]
fn the_summary_names_unset_inputs_and_keeps_a_packs_text_harmless() {
    let outcome = molang(&[
        "play",
        &drop_file("text.json"),
        "--floor",
        "-1",
        "--set",
        "v.wide=1",
    ]);
    assert_eq!(
        outcome.stderr,
        "note: nothing sets these inputs: variable.shape.tall\n"
    );
    assert!(outcome.stdout.contains("plop") && !outcome.stdout.contains('\u{1b}'));
}

#[test]
fn a_seed_repeats_a_run_on_every_back_end() {
    let run = |seed, backend| {
        let flags = ["--seconds", "0.2", "--seed", seed, "--backend", backend];
        played(&[&[PACK, "--particle", "example:sparks"][..], &flags].concat())["particles"].take()
    };
    let first = run("1", "jit");
    assert_eq!(first.as_array().unwrap().len(), 32);
    assert!(first == run("1", "interpreter") && first != run("2", "jit"));
}

#[test]
fn effects_are_listed_and_wrong_calls_name_their_cause() {
    assert_eq!(
        played(&[PACK])["particles"],
        json!(["example:dust", "example:sparks"])
    );
    for (flags, cause) in [
        (
            &["--particle", "example:spark"][..],
            "did you mean `example:sparks`?",
        ),
        (
            &["--particle", "example:dust", "-o", "dust.bmp"],
            ".gif or .png",
        ),
        (&["--particle", "example:dust", "--rate", "0"], "from 0.001"),
        (
            &[
                "--particle",
                "example:dust",
                "--seconds",
                "3600",
                "--rate",
                "9000",
            ],
            "steps",
        ),
        (
            &["--particle", "example:dust", "--drive", "t.x=1"],
            "cannot set `t.x`",
        ),
        (&["-o", "dust.gif"], "say what to draw"),
    ] {
        let outcome = molang(&[&["play", PACK], flags].concat());
        assert_eq!(outcome.status, 2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn a_lone_file_finds_the_textures_of_its_pack() {
    // A missing texture would be noted on standard error.
    let file = format!("{PACK}/particles/dust.particle.json");
    played(&[&file, "--seconds", "0", "-o", &scratch("lone.png")]);
    assert!(
        std::fs::read(scratch("lone.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
}

#[test]
fn a_picture_shows_the_texture_in_its_tint() {
    let path = scratch("dust.gif");
    played(&[
        PACK,
        "--particle",
        "example:dust",
        "--seconds",
        "0.2",
        "--rate",
        "10",
        "-o",
        &path,
    ]);
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let decoder = options
        .read_info(std::fs::File::open(path).unwrap())
        .unwrap();
    let frames: Vec<gif::Frame> = decoder.into_iter().map(Result::unwrap).collect();
    assert_eq!(
        frames.iter().map(|frame| frame.delay).collect::<Vec<_>>(),
        [10, 10]
    );
    // The sky is blue, and the dust is brown.
    let pixels = frames[1].buffer.chunks(4);
    let share =
        pixels.clone().filter(|pixel| pixel[0] > pixel[2]).count() as f32 / pixels.len() as f32;
    assert!((0.1..0.8).contains(&share), "{share}");
}

#[test]
fn an_entitys_report_has_the_particles_that_the_first_has_started() {
    let particles = |count| {
        let roaring = ["--entity", "example:drake", "--set", "q.is_roaring=1"];
        let arguments = [
            &["play", "--format", "json", PACK],
            &roaring[..],
            &["--count", count],
        ];
        let mut report: Value = serde_json::from_str(&molang(&arguments.concat()).stdout).unwrap();
        report["particles"].take()
    };
    let alone = particles("1");
    assert_eq!(alone[0]["effect"], "example:sparks");
    assert!(alone[0]["right"].is_array() && alone == particles("3"));
}
