//! Any pack's entities and attachables, under any calls, with the effects that they start.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use molang_jit::play::{Entity, Floor, Herd, Library};
use molang_jit_fuzz::{Calls, Record, mutate, play_twice, replace};

const MAX_ENTITIES: usize = 40;

fn look(herd: &Herd, entity: Entity, record: &mut Record) {
    let look = herd.look(entity).unwrap();
    record.numbers(&look.scale());
    record.numbers(look.matrices().as_flattened().as_flattened());
    for (controller, state) in look.states() {
        record.text(format!("{controller} {state}"));
    }
    if let Some(locator) = look.locator("hand") {
        record.numbers(locator.as_flattened());
    }
    for pose in (0..).map_while(|bone| look.pose(bone)) {
        record.numbers([pose.position, pose.rotation, pose.scale].as_flattened());
    }
    for draw in look.draws() {
        let bones = draw.geometry().bones().len();
        assert_eq!(draw.matrices().len(), bones);
        let mut faces = draw.geometry().faces().iter();
        assert!(faces.all(|face| (face.bone as usize) < bones));
        record.numbers(draw.matrices().as_flattened().as_flattened());
        let (color, overlay) = (draw.color(), draw.overlay());
        record.numbers([color, overlay, draw.hurt_overlay(), draw.fire_overlay()].as_flattened());
        record.numbers([draw.uv_offset(), draw.uv_scale(), [draw.light(); 2]].as_flattened());
        draw.textures().for_each(|texture| record.text(texture));
        for bone in (0..=bones).filter(|&bone| draw.is_visible(bone)) {
            record.text(draw.material(bone).unwrap_or_default());
        }
    }
    for event in herd.events().filter(|event| event.entity() == entity) {
        record.text(format!("{:?} {}", event.kind(), event.name()));
    }
}

/// An entity that is restored from another's bytes must take the next step as that one does.
fn check_twin(herd: &mut Herd, entity: Entity, seconds: f32, record: &mut Record) {
    let (twin, saved) = (herd.spawn(), herd.save(entity).unwrap());
    herd.restore(twin, &saved).unwrap();
    assert_eq!(herd.save(twin).unwrap(), saved);
    herd.step(seconds).unwrap();
    record.problems(herd.take_problems());
    let [first, second] = [entity, twin].map(|entity| {
        let mut record = Record::default();
        look(herd, entity, &mut record);
        record
    });
    if !record.is_limited {
        first.assert_same(&second);
    }
    assert!(herd.remove(twin));
}

/// Damaged bytes with the right checksum are either taken or leave the entity as it was.
fn check_damage(herd: &mut Herd, entity: Entity, calls: &mut Calls<'_>) {
    let saved = herd.save(entity).unwrap();
    let mut damaged = saved[..saved.len() - 4].to_vec();
    let place = usize::from(u16::from_le_bytes([calls.byte(), calls.byte()])) % damaged.len();
    match calls.byte() {
        0 => damaged.truncate(place),
        byte => damaged[place] ^= byte,
    }
    damaged.extend(crc32fast::hash(&damaged).to_le_bytes());
    if herd.restore(entity, &damaged).is_err() {
        assert_eq!(herd.save(entity).unwrap(), saved);
    }
}

fn play(libraries: &[Library; 2], mut calls: Calls<'_>) -> Record {
    let (library, mut record) = (&libraries[0], Record::default());
    let mob = library.entities().next().map(|id| library.herd(id));
    let item = library.attachables().next();
    let types = mob.into_iter().chain(item.map(|id| library.attachable(id)));
    let mut herds: Vec<Herd> = types
        .filter_map(|herd| herd.inspect_err(|_| record.is_limited = true).ok())
        .collect();
    herds.iter_mut().for_each(|herd| _ = herd.spawn());
    let (mut effects, mut reloads) = (library.particles(), 0);

    while let Some(call) = calls.next_call().filter(|_| !herds.is_empty()) {
        let index = usize::from(call >> 7) % herds.len();
        let herd = &mut herds[index];
        let entity = calls.pick(herd.entities()).unwrap_or_else(|| herd.spawn());
        match call % 16 {
            0 if herd.entities().len() < MAX_ENTITIES => {
                (0..=calls.byte() % 20).for_each(|_| _ = herd.spawn());
            }
            1 => assert!(herd.remove(entity) && herd.look(entity).is_none()),
            2..6 => {
                if let Some(input) = calls.pick(herd.inputs()) {
                    let outcome = herd.set_value(entity, input.text(), calls.value());
                    record.text(format!("{outcome:?}"));
                }
            }
            6 => {
                let name = calls.pick(herd.inputs());
                if let Some(input) = name.and_then(|name| herd.input(name.text()).ok()) {
                    let numbers = vec![calls.number(); herd.entities().len()];
                    herd.fill(input, &numbers).unwrap();
                }
            }
            // An attachable also depends on its holder, which is not saved.
            7 if index == 0 => check_twin(herd, entity, calls.seconds(), &mut record),
            8 => check_damage(herd, entity, &mut calls),
            // Compiling is slow, so it is rare.
            9 if reloads == 0 && call & 0x70 == 0 => {
                reloads += 1;
                _ = herd.reload(&calls.pick(libraries).unwrap());
            }
            _ => {
                let seconds = calls.seconds();
                herds[0].step(seconds).unwrap();
                if let [mobs, items] = &mut herds[..] {
                    for (item, holder) in items.entities().to_vec().into_iter().zip(0..) {
                        if let Some(&holder) = mobs.entities().get(holder) {
                            items.hold(item, mobs, holder).unwrap();
                        }
                    }
                    items.step(seconds).unwrap();
                }
                for herd in &herds {
                    effects.follow(herd, |_| [0.0, 1.0, 0.0]);
                    for &entity in herd.entities() {
                        look(herd, entity, &mut record);
                    }
                }
                effects.step(seconds, &mut Floor(0.0)).unwrap();
                record.numbers(&[effects.count() as f32]);
            }
        }
    }
    for herd in &mut herds {
        record.problems(herd.take_problems());
        if let Some(&entity) = herd.entities().first() {
            record.text(format!("{:?}", herd.variables(entity)));
        }
    }
    record.problems(effects.take_problems());
    record
}

fuzz_target!(|bytes: &[u8]| -> Corpus { play_twice(bytes, play) });

fuzz_mutator!(|data: &mut [u8], len: usize, max_len: usize, seed: u32| {
    let new = mutate(&data[..len], max_len, seed).bytes();
    replace(data, len, max_len, &new)
});
