//! Any pack's particle effects, under any calls.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use molang_jit::play::{Camera, Floor, Library, Particles, Placement, Sweep, World};
use molang_jit_fuzz::{Calls, Record, mutate, play_twice, replace};

/// A floor, with water to the west.
struct Shore;

impl World for Shore {
    fn collide(&mut self, sweeps: &mut [Sweep]) {
        Floor(0.0).collide(sweeps);
    }

    fn is_in_blocks(&mut self, blocks: &[String], positions: &[[f32; 3]], answers: &mut [bool]) {
        assert_eq!(positions.len(), answers.len());
        let has_water = blocks.iter().any(|block| block == "minecraft:water");
        for (answer, position) in answers.iter_mut().zip(positions) {
            *answer = has_water == (position[0] < -2.0);
        }
    }
}

fn placement(calls: &mut Calls<'_>) -> Placement {
    match calls.byte() % 4 {
        0 => Placement::new(calls.vector(), [(); 3].map(|()| calls.vector())),
        1 => Placement::from([0.0, 1.0, 0.0]).on_entity(calls.vector(), calls.vector()),
        2 => Placement::from(calls.vector()).scaled(calls.number()),
        _ => [1.0, 0.5, 0.0].into(),
    }
}

fn draw(scene: &mut Particles, camera: &Camera, record: &mut Record) {
    for layer in scene.draw(camera, &mut Shore) {
        record.text(layer.texture());
        for it in layer.instances() {
            record.numbers([it.position, it.right, it.up].as_flattened());
            record.numbers([it.uv, it.color].as_flattened());
        }
    }
}

fn play([library, other]: &[Library; 2], mut calls: Calls<'_>) -> Record {
    let (mut scene, mut record) = (library.particles(), Record::default());
    let ids: Vec<&str> = library.effects().collect();
    let mut emitters = Vec::new();
    let mut camera = Camera::looking_at([3.0, 4.0, 7.0], [0.0; 3]);

    while let Some(call) = calls.next_call().filter(|_| !ids.is_empty()) {
        match (call % 16, calls.pick(&emitters)) {
            (0 | 1, _) | (_, None) => {
                let (id, at) = (calls.pick(&ids).unwrap(), placement(&mut calls));
                let started = match call % 2 {
                    0 => scene.start(id, at),
                    _ => scene.emit(id, at),
                };
                record.is_limited |= started.is_err();
                emitters.extend(started.map(|emitter| (emitter, id)));
            }
            (2, Some((emitter, id))) => {
                if let Some(input) = calls.pick(&scene.inputs(id).unwrap_or_default()) {
                    let outcome = scene.set_value(emitter, input.text(), calls.value());
                    record.text(format!("{outcome:?}"));
                }
            }
            (3, Some((emitter, _))) => scene.ask(emitter, calls.number() as u32),
            (4, Some((emitter, _))) => scene.place(emitter, placement(&mut calls)),
            (5, Some((emitter, _))) => scene.stop(emitter),
            (6, Some((emitter, _))) => {
                scene.remove(emitter);
                assert!(!scene.is_alive(emitter));
            }
            (7, _) => camera = Camera::looking_at(calls.vector(), calls.vector()).sorted(),
            (12, _) if call >= 192 => scene.reload([library, other][usize::from(calls.byte() % 2)]),
            (13, _) if call >= 192 => scene.shift_origin(calls.vector()),
            (8, _) => record.numbers(&[scene.list(&camera).len() as f32]),
            (9..12, _) => draw(&mut scene, &camera, &mut record),
            _ => {
                scene.step(calls.seconds(), &mut Shore).unwrap();
                record.numbers(&[scene.count() as f32]);
                for event in scene.events() {
                    record.text(event.name());
                    record.numbers(&event.position());
                }
            }
        }
    }
    draw(&mut scene, &camera, &mut record);
    record.problems(scene.take_problems());
    record
}

fuzz_target!(|bytes: &[u8]| -> Corpus { play_twice(bytes, play) });

fuzz_mutator!(|data: &mut [u8], len: usize, max_len: usize, seed: u32| {
    let new = mutate(&data[..len], max_len, seed).bytes();
    replace(data, len, max_len, &new)
});
