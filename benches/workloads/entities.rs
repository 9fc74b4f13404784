//! Whole entities from a pack, in calls of hand-written W3.
//!
//! `MOLANG_PACK` names a pack to play in place of our own, such as Mojang's `resource_pack`.

use std::time::{Duration, Instant};

use molang_jit::play::{Herd, Input, Library};

use crate::formulas::W3;
use crate::race::Outcome;
use crate::rows::{ROWS, Rows};

const OWN_PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack");
const TYPES: [&str; 4] = [
    "example:drake",
    "minecraft:cow",
    "minecraft:zombie",
    "minecraft:player",
];
const FRAME: f32 = 1.0 / 60.0;
const FRAMES: usize = 240;

/// A mob keeps each of its flags for this many frames.
const SPELL: usize = 120;

/// A herd that walks, and a stand-in for the game.
struct Crowd {
    herd: Herd,
    walking: [Input; 4],
    /// Each is set for a tenth of the mobs at any time.
    flags: Vec<Input>,
    frame: usize,
}

/// A number in [0, 1) that depends on nothing else.
pub fn chance(words: [usize; 3]) -> f32 {
    let mix = |key: u64, word| (key ^ key >> 29 ^ word as u64).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (mix(words.into_iter().fold(1, mix), 0) >> 40) as f32 / (1 << 24) as f32
}

impl Crowd {
    fn new(library: &Library, id: &str, count: usize, is_mixed: bool) -> Outcome<Self> {
        let mut herd = library.herd(id)?;
        (0..count).for_each(|_| _ = herd.spawn());
        let is_flag = |name: &&str| name.starts_with("query.is_") || name.starts_with("query.has_");
        let names = herd.inputs().iter().map(|input| input.text());
        let flags: Vec<String> = names.filter(is_flag).map(str::to_owned).collect();
        let flags = flags.iter().filter(|_| is_mixed).map(|it| herd.input(it));
        Ok(Self {
            flags: flags.collect::<Result<_, _>>()?,
            walking: [
                herd.input("q.modified_move_speed")?,
                herd.input("q.modified_distance_moved")?,
                herd.input("q.target_x_rotation")?,
                herd.input("q.target_y_rotation")?,
            ],
            herd,
            frame: 0,
        })
    }

    fn steer(&mut self) {
        self.frame += 1;
        for row in 0..self.herd.entities().len() {
            let (entity, speed) = (self.herd.entities()[row], 0.2 + chance([row, 0, 0]) * 0.8);
            let distance = speed * self.frame as f32 * FRAME * 20.0;
            let values = [speed, distance, speed * 20.0, speed * 90.0 - 45.0];
            for (input, value) in self.walking.into_iter().zip(values) {
                self.herd.set(entity, input, value);
            }
            if self.frame == 1 || (self.frame + row).is_multiple_of(SPELL) {
                for (index, &flag) in self.flags.iter().enumerate() {
                    let is_set = chance([row, index + 1, self.frame]) < 0.1;
                    self.herd.set(entity, flag, f32::from(is_set));
                }
            }
        }
    }
}

/// Prints the median step for each mob, beside the median of W3 in the same frames.
fn measure(name: &str, mut crowds: Vec<Crowd>) -> Outcome {
    let (rows, mut results) = (Rows::new(W3.inputs, ROWS), vec![0.0; ROWS / 16]);
    let (mut by_hand, mut steps, mut calls) = (W3.by_hand(&rows), Vec::new(), Vec::new());
    for frame in 0..FRAMES {
        crowds.iter_mut().for_each(Crowd::steer);
        let start = Instant::now();
        (crowds.iter_mut()).try_for_each(|crowd| crowd.herd.step(FRAME))?;
        steps.push(start.elapsed());
        if frame.is_multiple_of(8) {
            calls.push((by_hand.run)(&mut results)?);
        }
    }
    let each = |times: &mut Vec<Duration>, count: usize| {
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64() * 1e9 / count as f64
    };
    let mobs = crowds.iter().map(|it| it.herd.entities().len()).sum();
    let (step, call) = (each(&mut steps, mobs), each(&mut calls, results.len()));
    println!("{name:<44} {step:>8.1} ns {:>7.1} calls", step / call);
    Ok(())
}

pub fn run() -> Outcome {
    let path = std::env::var_os("MOLANG_PACK").unwrap_or(OWN_PACK.into());
    let start = Instant::now();
    let library = Library::open([path])?;
    let reading = start.elapsed();
    let herds = library.herds(library.entities().chain(library.attachables()));
    let (count, total) = (herds.len(), start.elapsed());
    println!("{count} types are ready in {total:.1?}, of which reading takes {reading:.1?}.");
    drop(herds);

    println!("A mob's whole step on one thread, in time and in calls of hand-written W3:");
    for id in library.entities().filter(|id| TYPES.contains(id)) {
        for (count, is_mixed) in [(5000, false), (5000, true), (50_000, true)] {
            let states = if is_mixed {
                "in mixed states"
            } else {
                "walking"
            };
            let crowd = Crowd::new(&library, id, count, is_mixed)?;
            measure(&format!("{count} of {id}, {states}"), vec![crowd])?;
        }
    }
    let ids: Vec<&str> = library.entities().collect();
    for count in [5, 5000] {
        let spread = (0..40).map(|index| ids[index * ids.len() / 40]);
        let crowds = spread.map(|id| Crowd::new(&library, id, count, true));
        let name = format!("40 herds of {count}, in mixed states");
        measure(&name, crowds.collect::<Outcome<_>>()?)?;
    }
    Ok(())
}
