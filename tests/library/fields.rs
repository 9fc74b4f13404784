//! Holds the checker and the players to the same reading of every field.

use std::fmt::Write;
use std::ops::Range;

use molang_jit::pack::check::{Checker, Settings};
use molang_jit::pack::{Problem, Stack};
use molang_jit::play::{Camera, Floor, Library};
use molang_jit::{Backend, Options};
use serde_json::Value as Json;

const ENTITY: &str = include_str!("fields/entity.json");
const EFFECTS: [&str; 3] = [
    include_str!("fields/fountain.json"),
    include_str!("fields/ring.json"),
    include_str!("fields/ball.json"),
];

/// No field takes this.
const WRONG_TYPE: &str = "[[[]]]";
/// It is no number, no word of a field and no Molang, but it may be a name.
const WRONG_TEXT: &str = r#""1 +* 2""#;

/// What a player reports, and all that a host sees in some steps of 0.1 s. A float prints every bit.
struct Played {
    problems: Vec<Problem>,
    picture: String,
}

type Player = fn(&str, usize) -> Played;

fn library(text: &str) -> Library {
    let mut stack = Stack::new();
    stack.add_bytes("a.json", text);
    let options = Options::new().backend(Backend::Interpreter).optimise(false);
    Library::builder().options(options).build(stack).unwrap()
}

fn play_entity(text: &str, steps: usize) -> Played {
    let library = library(text);
    let (mut problems, mut picture) = (library.stack().problems().to_vec(), String::new());
    if let Ok(mut herd) = library.herd("t:moth") {
        let entity = herd.spawn();
        for _ in 0..steps {
            herd.step(0.1).unwrap();
            let look = herd.look(entity).unwrap();
            let events = Vec::from_iter(herd.events().map(|event| event.name().to_owned()));
            _ = writeln!(
                picture,
                "{:?} {:?} {events:?}",
                look.scale(),
                herd.variables(entity)
            );
            for draw in look.draws() {
                let faces = draw.geometry().faces();
                let shown = [0, 1].map(|bone| draw.is_visible(bone));
                let numbers = (
                    draw.color(),
                    draw.overlay(),
                    draw.uv_offset(),
                    draw.uv_scale(),
                );
                _ = writeln!(
                    picture,
                    "{:?} {faces:?} {shown:?} {numbers:?}",
                    draw.matrices()
                );
            }
        }
        problems.extend(herd.take_problems());
    }
    Played { problems, picture }
}

fn play_effect(text: &str, steps: usize) -> Played {
    let library = library(text);
    let (mut particles, mut picture) = (library.particles(), String::new());
    let camera = Camera::looking_at([3.0, 4.0, 7.0], [0.0; 3]);
    for id in library.effects() {
        particles.emit(id, [0.0; 3]).unwrap();
    }
    for _ in 0..steps {
        particles.step(0.1, &mut Floor(0.0)).unwrap();
        for layer in particles.draw(&camera, &mut ()) {
            _ = writeln!(picture, "{:?}", layer.instances());
        }
        picture.extend(
            particles
                .events()
                .iter()
                .map(|event| event.name().to_owned()),
        );
    }
    let problems = particles.take_problems();
    Played { problems, picture }
}

fn check(text: &str) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut checker = Checker::new(Settings::new(), &mut problems);
    checker.check_files([("manifest.json", "{}"), ("a.json", text)]);
    checker.finish();
    problems
}

/// The JSON pointer of each value under `json`.
fn pointers(json: &Json, at: &str) -> Vec<String> {
    let inside: Vec<(String, &Json)> = match json {
        Json::Array(list) => (0..)
            .map(|index: usize| index.to_string())
            .zip(list)
            .collect(),
        Json::Object(members) => members
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        _ => Vec::new(),
    };
    let with_those_under = |(step, value)| {
        let pointer = format!("{at}/{step}");
        [pointers(value, &pointer), vec![pointer]].concat()
    };
    inside.into_iter().flat_map(with_those_under).collect()
}

/// The text of a file with one value replaced, and where the new one stands.
fn replaced(file: &Json, pointer: &str, value: &str) -> (String, Range<usize>) {
    let mut file = file.clone();
    *file.pointer_mut(pointer).unwrap() = "@@".into();
    let text = file.to_string();
    let start = text.find(r#""@@""#).unwrap();
    (text.replace(r#""@@""#, value), start..start + value.len())
}

/// Each file, with its player.
fn files() -> impl Iterator<Item = (Json, Player)> {
    let effects = EFFECTS.map(|text| (text, play_effect as Player));
    let all = [(ENTITY, play_entity as Player)].into_iter().chain(effects);
    all.map(|(text, player)| {
        let mut file: Json = serde_json::from_str(text).unwrap();
        file["format_version"] = "1.10.0".into();
        (file, player)
    })
}

fn codes_at(problems: &[Problem], place: &Range<usize>) -> Vec<&'static str> {
    let diagnostics = problems.iter().map(Problem::diagnostic);
    let there = diagnostics.filter(|it| it.span().is_some_and(|span| place.contains(&span.start)));
    there.map(|diagnostic| diagnostic.code()).collect()
}

/// What a herd by itself does not look into: the fields for a scene, and the effects that it asks for.
const NOT_FOR_A_HERD: [&str; 5] = [
    "held_item_scale",
    "hide_held_items",
    "_offscreen",
    "particle_effects/dust",
    "pre_effect_script",
];

/// The lists and objects that may be written as one name.
const MAY_BE_ONE_NAME: [&str; 2] = ["sound_effects/hum", "_blocks"];

#[test]
fn the_files_are_sound_and_show_something() {
    for (file, play) in files() {
        let (played, checked) = (play(&file.to_string(), 10), check(&file.to_string()));
        assert!(
            played.problems.is_empty() && checked.is_empty(),
            "{:?} {checked:?}",
            played.problems
        );
        assert!(played.picture.len() > 1000, "{}", played.picture);
    }
}

#[test]
fn the_checker_and_the_player_both_name_a_value_of_the_wrong_type() {
    let mut missed = Vec::new();
    for (file, play) in files() {
        for pointer in pointers(&file, "")
            .iter()
            .filter(|it| *it != "/format_version")
        {
            let (text, place) = replaced(&file, pointer, WRONG_TYPE);
            let (checked, played) = (
                codes_at(&check(&text), &place),
                codes_at(&play(&text, 0).problems, &place),
            );
            if !checked.contains(&"shape") || !played.contains(&"shape") {
                missed.push(format!("{pointer}: checked {checked:?}, played {played:?}"));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn the_checker_and_the_player_agree_on_a_wrong_text() {
    let (mut missed, mut sources) = (Vec::new(), 0);
    for (file, play) in files() {
        for pointer in pointers(&file, "")
            .iter()
            .filter(|it| *it != "/format_version")
        {
            let (text, place) = replaced(&file, pointer, WRONG_TEXT);
            let (checked, played) = (
                codes_at(&check(&text), &place),
                codes_at(&play(&text, 0).problems, &place),
            );
            let is_among = |ends: &[&str]| ends.iter().any(|end| pointer.ends_with(end));
            let may_be_a_name =
                file.pointer(pointer).unwrap().is_string() || is_among(&MAY_BE_ONE_NAME);
            let agree = checked.is_empty() == played.is_empty()
                || (!checked.is_empty() && is_among(&NOT_FOR_A_HERD));
            sources += usize::from(checked.contains(&"syntax"));
            if !agree || (checked.is_empty() && !may_be_a_name) {
                missed.push(format!("{pointer}: checked {checked:?}, played {played:?}"));
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
    assert!(sources > 100, "{sources}");
}

#[test]
fn quoting_every_number_and_flag_changes_no_bit() {
    for (file, play) in files() {
        let plain = play(&file.to_string(), 10).picture;
        let mut quoted = file.clone();
        for pointer in pointers(&file, "") {
            if let Some(value @ (Json::Number(_) | Json::Bool(_))) = quoted.pointer_mut(&pointer) {
                *value = value.to_string().into();
            }
        }
        let (played, checked) = (play(&quoted.to_string(), 10), check(&quoted.to_string()));
        assert!(
            played.problems.is_empty() && checked.is_empty(),
            "{:?} {checked:?}",
            played.problems
        );
        assert!(quoted != file && played.picture == plain);
    }
}
