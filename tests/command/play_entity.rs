//! `molang play --entity`

use serde_json::{Value, json};

use super::{Outcome, molang};

fn drake(flags: &[&str]) -> Outcome {
    molang(
        &[
            &["play", "examples/pack", "--entity", "example:drake"],
            flags,
        ]
        .concat(),
    )
}

fn report(flags: &[&str]) -> Value {
    let outcome = drake(&[flags, &["--format", "json"]].concat());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}

const WALK: [&str; 4] = [
    "--set",
    "q.modified_move_speed=1",
    "--drive",
    "q.modified_distance_moved=q.life_time*9",
];

#[test]
fn the_json_has_the_first_entity_after_the_last_step() {
    let report = report(
        &[
            &WALK[..],
            &[
                "--seconds",
                "0.5",
                "--rate",
                "8",
                "--count",
                "3",
                "--set",
                "q.is_baby=1",
            ],
        ]
        .concat(),
    );
    // Half a stride: the leg is at cos(180) * 35, and the body has risen by 0.6 + sin(55) * 0.3.
    let leg = &report["bones"]["front_left_leg"];
    assert_eq!(
        (&leg["rotation"], &leg["position"]),
        (&json!([-35.0, 0.0, 0.0]), &json!([0.0, 0.0, 0.0]))
    );
    assert!(
        (leg["origin"][1].as_f64().unwrap() - 7.8457).abs() < 1e-3,
        "{leg}"
    );
    assert_eq!(
        (&leg["visible"], &report["bones"]["horns"]["visible"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(report["states"], json!({ "mood": "walking" }));
    assert_eq!(
        report["draws"],
        json!([{
            "geometry": "geometry.drake",
            "textures": ["textures/entity/drake"],
            "materials": [{ "name": "entity_alphatest", "blending": "cut_out", "two_sided": true, "emissive": false }],
        }])
    );
    assert_eq!(
        report["events"],
        json!([{ "time": 0.25, "kind": "particle", "name": "example:dust" }])
    );
    assert_eq!(report["alive"].as_f64(), Some(3.0));
    assert!(
        report["variables"]["variable.phase"].is_number()
            && report["frame_us"].as_f64() > Some(0.0)
    );
}

#[test]
fn a_seed_repeats_a_run_on_each_back_end_and_in_any_count() {
    let bones =
        |flags: &[&str]| report(&[flags, &["--set", "q.is_roaring=1"]].concat())["bones"].clone();
    let first = bones(&["--seed", "5"]);
    assert_eq!(
        bones(&["--seed", "5", "--backend", "interpreter", "--count", "20"]),
        first
    );
    assert_ne!(bones(&["--seed", "6"]), first);
}

#[test]
fn it_says_which_inputs_nothing_sets() {
    let unset = "query.is_baby, query.is_roaring";
    assert_eq!(
        drake(&WALK).stderr,
        format!("note: nothing sets these inputs: {unset}\n")
    );
}

#[test]
fn without_an_id_it_lists_and_a_wrong_one_gets_the_nearest() {
    assert!(
        molang(&["play", "examples/pack"])
            .stdout
            .starts_with("entities:\n  example:drake\n")
    );
    let wrong = molang(&["play", "examples/pack", "--entity", "example:darke"]);
    assert!(
        wrong.status == 2 && wrong.stderr.contains("did you mean `example:drake`?"),
        "{}",
        wrong.stderr
    );
    assert_eq!(drake(&["--hold", "example:drake"]).status, 2);
}

#[test]
fn the_picture_shows_the_textured_model() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("drake.gif");
    let outcome = drake(
        &[
            &WALK[..],
            &[
                "--seconds",
                "0.2",
                "--rate",
                "10",
                "-o",
                path.to_str().unwrap(),
            ],
        ]
        .concat(),
    );
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut film = options
        .read_info(std::fs::File::open(path).unwrap())
        .unwrap();
    let first = film.read_next_frame().unwrap().unwrap().buffer.to_vec();
    let is_hide = |pixel: &&[u8]| pixel[0] > 100 && pixel[1] < pixel[0] / 2;
    assert!(first.chunks(4).filter(is_hide).count() * 10 > first.len() / 4);
    assert_ne!(*film.read_next_frame().unwrap().unwrap().buffer, first);
}
