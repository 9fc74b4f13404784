//! What other programs have recorded: Blockbench's meshes and matrices, and an earlier release's save.

use std::array::from_fn;
use std::fs;
use std::path::{Path, PathBuf};

use molang_jit::pack::Stack;
use molang_jit::play::{Face, Geometry};
use serde_json::Value as Json;

use super::{Troupe, assert_near};

/// Blockbench makes a flat cube 0.001 thick, and draws a box's UVs in by 1/64 of a texel.
const CORNER: f32 = 0.002;
const TEXEL: f32 = 0.02;

fn tests(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(folder)
}

fn read(path: &Path) -> Json {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn numbers<const N: usize>(list: &Json) -> [f32; N] {
    from_fn(|at| list[at].as_f64().unwrap() as f32)
}

/// Each pack that is recorded to agree in its `faces` or in its `poses`.
fn agreeing(part: &str) -> Vec<(Json, Troupe)> {
    let paths = fs::read_dir(tests("recorded"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let all = paths
        .filter(|path| path.is_dir())
        .map(|pack| (read(&pack.with_extension("json")), pack));
    let start = |(record, pack): (Json, PathBuf)| {
        let mut troupe = Troupe::new(
            &Stack::open([pack]).unwrap(),
            record["entity"].as_str().unwrap(),
            |it| it,
        );
        assert_eq!(troupe.problems(), [""; 0]);
        (record, troupe)
    };
    let packs: Vec<_> = all
        .filter(|(record, _)| record["differs"][part].is_null())
        .map(start)
        .collect();
    assert!(packs.len() >= 12);
    packs
}

/// The faces that go round these corners in this order, from any of them.
fn matching(geometry: &Geometry, recorded: &Json, texture: [f32; 2]) -> Vec<usize> {
    let corners: [f32; 20] = numbers(&recorded["corners"]);
    let is_match = |face: &Face, start: usize| {
        let [left, top, right, bottom] = from_fn(|at| face.uv[at] * texture[at % 2]);
        let texels = [[left, top], [right, top], [right, bottom], [left, bottom]];
        (0..4).all(|at| {
            let mut ours = face.corners[at]
                .iter()
                .chain(&texels[at])
                .zip([CORNER, CORNER, CORNER, TEXEL, TEXEL]);
            let mut theirs = corners[(start + at) % 4 * 5..].iter();
            ours.all(|(ours, tolerance)| (ours - theirs.next().unwrap()).abs() <= tolerance)
        })
    };
    let (bone, faces) = (
        geometry.bone(recorded["bone"].as_str().unwrap()),
        geometry.faces(),
    );
    let is_found = |&at: &usize| {
        Some(faces[at].bone as usize) == bone && (0..4).any(|start| is_match(&faces[at], start))
    };
    (0..faces.len()).filter(is_found).collect()
}

#[test]
fn faces_are_blockbenchs() {
    for (record, troupe) in agreeing("faces") {
        let geometry = troupe.look().geometry().unwrap();
        let mut unmatched = Vec::from_iter(0..geometry.faces().len());
        for face in record["faces"].as_array().unwrap() {
            let found = matching(geometry, face, numbers(&record["texture"]));
            let at = unmatched.iter().position(|it| found.contains(it));
            unmatched.remove(at.unwrap_or_else(|| panic!("{} lacks {face}", record["entity"])));
        }
        assert!(unmatched.is_empty(), "{} has more faces", record["entity"]);
    }
}

#[test]
fn matrices_and_locators_are_blockbenchs() {
    for (record, mut troupe) in agreeing("poses") {
        for (name, value) in record["inputs"].as_object().unwrap() {
            troupe.set(name, value.as_f64().unwrap() as f32);
        }
        let mut now = 0.0;
        for sample in record["samples"].as_array().unwrap() {
            let time = sample["time"].as_f64().unwrap() as f32;
            let look = troupe.step(time - std::mem::replace(&mut now, time)).look();
            println!("{} at {time}", record["entity"]);
            for (name, matrix) in sample["bones"].as_object().unwrap() {
                let ours = look.matrices()[look.geometry().unwrap().bone(name).unwrap()];
                assert_near::<12>(ours.as_flattened().try_into().unwrap(), numbers(matrix));
            }
            for (name, matrix) in sample["locators"].as_object().unwrap() {
                assert_near::<12>(
                    look.locator(name)
                        .unwrap()
                        .as_flattened()
                        .try_into()
                        .unwrap(),
                    numbers(matrix),
                );
            }
        }
    }
}

#[test]
fn a_save_of_format_1_restores_in_the_middle_of_a_fade_and_plays_on() {
    let mut crane = Troupe::new(
        &Stack::open([tests("saved/pack")]).unwrap(),
        "test:crane",
        |it| it,
    );
    let bytes = fs::read(tests("saved/crane.v1")).unwrap();
    crane.each(|herd, entity| herd.restore(entity, &bytes).unwrap());
    for step in read(&tests("saved/crane.json")).as_array().unwrap() {
        let pose = crane.step(0.125).pose("jib");
        assert_near(pose.position, numbers(&step["position"]));
        assert_near(pose.rotation, numbers(&step["rotation"]));
        assert_eq!(
            [crane.states(), crane.events()],
            [&step["states"], &step["events"]].map(|it| it.as_str().unwrap())
        );
    }
    assert_eq!(crane.number("v.steps"), 16.0);
}
