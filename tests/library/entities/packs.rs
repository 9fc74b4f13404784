//! Whole packs: our own, or those that `MOLANG_PACKS` lists as `PATH` would.

use std::path::PathBuf;

use molang_jit::Value;
use molang_jit::pack::Stack;
use molang_jit::play::{Entity, Herd};

use super::{back_ends, portrait};

const CROWD: usize = 40;

/// Gives every input a value that depends only on the entity's number and the frame.
fn steer(herd: &mut Herd, entity: Entity, number: usize, frame: usize) {
    let names: Vec<String> = herd.inputs().iter().map(ToString::to_string).collect();
    for (index, name) in names.iter().enumerate() {
        let word = ((number * 1000 + index) * 1000 + frame / 3 + 1) as u64;
        let chance = (word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40).pow(2) % 1000;
        let value = match chance {
            0..550 => Value::from(0.0),
            550..750 => Value::from(1.0),
            750..780 => Value::from("bow"),
            _ => Value::from(chance as f32 / 30.0 - 28.0),
        };
        herd.set_value(entity, name, value).unwrap();
    }
}

#[test]
fn every_type_plays_the_same_on_every_back_end_and_alone_as_in_a_herd() {
    let own = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pack");
    let paths = std::env::var_os("MOLANG_PACKS").unwrap_or(own.into());
    let stack = Stack::open(std::env::split_paths(&paths).collect::<Vec<PathBuf>>()).unwrap();
    let libraries = back_ends().map(|builder| builder.build(stack.clone()).unwrap());
    let entities = libraries[0].entities().map(|id| (id, false));
    let types: Vec<_> = entities
        .chain(libraries[0].attachables().map(|id| (id, true)))
        .collect();
    assert!(!types.is_empty());
    for (id, is_attachable) in types {
        let herd = |at: usize| match is_attachable {
            true => libraries[at].attachable(id).unwrap(),
            false => libraries[at].herd(id).unwrap(),
        };
        let mut crowd = herd(0);
        (crowd.take_problems().iter()).for_each(|problem| println!("{id}: {problem}"));
        let members: Vec<Entity> = (0..CROWD).map(|_| crowd.spawn()).collect();
        let mut loners: [_; 6] = std::array::from_fn(|at| {
            let (mut herd, number) = (herd(at), at * 7);
            let entity = herd.spawn();
            herd.seed(entity, number as u64);
            (herd, entity, number)
        });
        for frame in 0..24 {
            (members.iter().zip(0..))
                .for_each(|(&it, number)| steer(&mut crowd, it, number, frame));
            crowd.step(0.11).unwrap();
            for (herd, entity, number) in &mut loners {
                steer(herd, *entity, *number, frame);
                herd.step(0.11).unwrap();
                assert_eq!(
                    portrait(herd, *entity),
                    portrait(&crowd, members[*number]),
                    "{id}, on back end {}",
                    *number / 7
                );
            }
        }
        assert!(crowd.take_problems().is_empty(), "{id}");
        assert!(crowd.is_vectorised() || paths != own, "{id}");
    }
}
