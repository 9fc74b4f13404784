//! Any pack's entities and attachables, under any calls, with the effects that they start.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};
use molang_jit::Error;
use molang_jit::play::{Animation, Entity, EntityEventKind, Floor, Herd, Library};
use molang_jit_fuzz::{Calls, Record, mutate, play_twice, replace};

const MAX_ENTITIES: usize = 40;

fn look(herd: &Herd, entity: Entity, record: &mut Record, with_particles: bool) {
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
        let (vertices, indices) = (
            draw.geometry().mesh().vertices(),
            draw.geometry().mesh().indices(),
        );
        assert!(
            indices
                .iter()
                .all(|&index| (vertices[index as usize].bone as usize) < bones)
        );
        record.numbers(draw.matrices().as_flattened().as_flattened());
        let (color, overlay) = (draw.color(), draw.overlay());
        record.numbers([color, overlay, draw.hurt_overlay(), draw.fire_overlay()].as_flattened());
        record.numbers([draw.uv_offset(), draw.uv_scale(), [draw.light(); 2]].as_flattened());
        draw.textures().for_each(|texture| record.text(texture));
        for bone in (0..=bones).filter(|&bone| draw.is_visible(bone)) {
            record.text(draw.material(bone).unwrap_or_default());
        }
    }
    // A restored entity also starts the particles of its states.
    let is_wanted =
        |kind| with_particles || matches!(kind, EntityEventKind::Sound | EntityEventKind::Command);
    for event in herd
        .events()
        .filter(|it| it.entity() == entity && is_wanted(it.kind()))
    {
        record.text(format!("{:?} {}", event.kind(), event.name()));
    }
}

/// An entity that is restored from another's bytes must take the next step as that one does.
fn check_twin(herd: &mut Herd, entity: Entity, seconds: f32, record: &mut Record) {
    let (twin, saved) = (herd.spawn(), herd.save(entity).unwrap());
    herd.set_skin(entity, None).unwrap();
    herd.restore(twin, &saved).unwrap();
    assert_eq!(herd.save(twin).unwrap(), saved);
    herd.step(seconds).unwrap();
    record.problems(herd.take_problems());
    let [first, second] = [entity, twin].map(|entity| {
        let mut record = Record::default();
        look(herd, entity, &mut record, false);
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

/// The strings of the packs that start with a prefix.
fn names(library: &Library, prefix: &str) -> Vec<String> {
    let strings = library.stack().files().flat_map(|file| {
        file.text()
            .split('"')
            .map(str::to_owned)
            .collect::<Vec<_>>()
    });
    strings.filter(|it| it.starts_with(prefix)).collect()
}

fn serve(
    herd: &mut Herd,
    entity: Entity,
    library: &Library,
    calls: &mut Calls<'_>,
) -> Result<(), Error> {
    const STOPS: [&str; 4] = [
        "query.any_animation_finished",
        "0",
        "q.state_time > 0.2",
        "v.x = v.x + math.random(0, 1); return v.x > 2;",
    ];
    let (clips, controllers) = (
        names(library, "animation."),
        names(library, "controller.animation."),
    );
    let [clip, next, controller] =
        [&clips, &clips, &controllers].map(|names| calls.pick(names).unwrap_or_default());
    let mut animation = Animation::new(&clip)
        .stop_when(calls.pick(&STOPS).unwrap())
        .blend_out(calls.seconds());
    let choices = calls.byte();
    if choices & 1 == 0 {
        animation = animation.next_state(&next);
    }
    if choices & 6 == 0 {
        animation = animation.controller(&controller);
    }
    herd.play(entity, animation)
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
            10 => {
                let outcome = serve(herd, entity, library, &mut calls);
                record.text(format!("{outcome:?}"));
            }
            11 if call & 0x10 == 0 => {
                let skin = calls
                    .pick(&names(library, "geometry."))
                    .and_then(|id| library.skin(&id, "skin").ok());
                record.text(format!("{:?}", herd.set_skin(entity, skin.as_ref())));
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
                        look(herd, entity, &mut record, true);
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
