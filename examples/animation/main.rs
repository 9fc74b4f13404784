//! Poses a herd from a pack, and prints the first entity's pose.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use molang_jit::pack::Stack;
use molang_jit::play::{Herd, Library};
use molang_jit::printable;
use serde_json::{Map, Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const OWN_PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack");
const FRAMES: u16 = 100;
const FRAME: f32 = 0.02;

/// Poses many entities for two seconds.
#[derive(Parser)]
struct Arguments {
    /// An animation file, all of whose animations play at once. Without one, a drake is posed
    file: Option<PathBuf>,
    /// How many entities to pose
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    entities: u32,
}

fn main() -> ExitCode {
    let outcome = run(&Arguments::parse()).inspect_err(|error| eprintln!("{error}"));
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run(arguments: &Arguments) -> Outcome<()> {
    let mut herd = match &arguments.file {
        Some(path) => puppets(path)?,
        None => Library::open([OWN_PACK])?.herd("example:drake")?,
    };
    let start = Instant::now();
    walk(&mut herd, arguments.entities)?;
    println!("entities: {}", arguments.entities);
    println!("a frame: {:.1?}\n", start.elapsed() / FRAMES.into());
    (herd.take_problems().iter()).for_each(|problem| eprintln!("{problem}\n"));

    let look = herd.look(herd.entities()[0]).ok_or("nobody is there")?;
    let bones = look.geometry().into_iter().flat_map(|it| it.bones());
    for (bone, pose) in bones.zip((0..).map_while(|index| look.pose(index))) {
        println!("{:<16} {pose:.1?}", printable(bone.name()));
    }
    Ok(())
}

/// The game's part: spawn the entities, and tell them in each frame how they move.
fn walk(herd: &mut Herd, count: u32) -> Outcome<()> {
    (0..count).for_each(|_| _ = herd.spawn());
    let speed = herd.input("query.modified_move_speed")?;
    let distance = herd.input("query.modified_distance_moved")?;
    let speeds: Vec<f32> = (0..count).map(|row| 1.0 / (1 + row % 8) as f32).collect();
    let mut distances = vec![0.0; speeds.len()];
    herd.fill(speed, &speeds)?;
    for _ in 0..FRAMES {
        for (distance, speed) in distances.iter_mut().zip(&speeds) {
            *distance += speed * 20.0 * FRAME;
        }
        herd.fill(distance, &distances)?;
        herd.step(FRAME)?;
    }
    Ok(())
}

/// A lone animation file has no entity, so this makes one up, with each bone that the file names.
fn puppets(path: &Path) -> Outcome<Herd> {
    let mut stack = Stack::open([path])?;
    if let Some(problem) = stack.problems().first() {
        return Err(problem.clone().into());
    }
    let (mut animations, mut bones) = (Map::new(), Vec::new());
    let lists = stack.files().filter_map(|it| it.json()?.get("animations"));
    for (id, animation) in lists.flat_map(|list| list.members()) {
        animations.insert(id.to_owned(), Value::from(id));
        let named = animation
            .get("bones")
            .into_iter()
            .flat_map(|it| it.members());
        bones.extend(named.map(|(name, _)| json!({ "name": name })));
    }
    if animations.is_empty() {
        return Err("the file has no `animations`".into());
    }
    let entity = json!({ "minecraft:client_entity": { "description": {
        "identifier": "example:puppet",
        "geometry": { "default": "geometry.puppet" },
        "scripts": { "animate": animations.keys().collect::<Vec<_>>() },
        "animations": animations,
    }}});
    let geometry = json!({ "geometry.puppet": { "bones": bones } });
    stack.add_files([
        ("entity/puppet.json", entity.to_string()),
        ("models/puppet.json", geometry.to_string()),
    ]);
    Ok(Library::new(stack).herd("example:puppet")?)
}

#[test]
fn a_lone_file_plays_on_bones_of_its_own_names() -> Outcome<()> {
    let mut herd = puppets(&Path::new(OWN_PACK).join("animations/drake.animation.json"))?;
    walk(&mut herd, 3)?;
    let look = herd.look(herd.entities()[0]).ok_or("nobody is there")?;
    let leg = look.geometry().and_then(|it| it.bone("front_left_leg"));
    let pose = leg
        .and_then(|leg| look.pose(leg))
        .ok_or("there is no leg")?;
    // After 40 blocks, at 9 for each stride, the leg is at cos(160) * 35.
    assert!((pose.rotation[0] + 32.889).abs() < 0.01, "{pose:?}");
    Ok(())
}
