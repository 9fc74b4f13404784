//! Handles, inputs, closures, saving and reloading.

use molang_jit::play::{Entity, Herd, Library};
use molang_jit::{ErrorKind, Value};
use serde_json::json;

use super::{ID, Mob, portrait, turning};

fn turn(herd: &Herd, entity: Entity) -> f32 {
    herd.look(entity).unwrap().pose(1).unwrap().rotation[0]
}

/// One with states, a fade, a clock, events, strings, structs and random numbers.
fn busy() -> Mob {
    let mob = Mob::controlled(json!({
        "calm": { "animations": ["wave"], "transitions": [{ "wild": "math.random(0, 1) < 0.2" }], "blend_transition": 0.7 },
        "wild": {
            "animations": ["shake"], "on_entry": ["v.fits.count = v.fits.count + 1; v.mood = 'wild';"],
            "transitions": [{ "calm": "q.all_animations_finished" }], "blend_transition": 0.3, "blend_via_shortest_path": true,
        },
    }));
    let mut shake = turning("math.random(-9, 9) + q.anim_time");
    (shake["animation_length"], shake["timeline"]) = (json!(0.8), json!({ "0.4": "/shout" }));
    (mob.clip("wave", turning("math.sin(q.anim_time * 90) * v.reach"))
        .clip("shake", shake))
    .script("initialize", json!(["v.reach = math.random(10, 20);"]))
}

#[test]
fn herds_and_libraries_cross_threads() {
    fn crosses<T: Send + Sync>(it: T) -> T {
        it
    }
    let library = crosses(Library::new(busy().stack()));
    let mut herd = crosses(library.herds([ID]).remove(0).unwrap());
    let stepped = std::thread::spawn(move || (herd.spawn(), herd.step(1.0), herd)).join();
    let (entity, outcome, herd) = stepped.unwrap();
    assert!(outcome.is_ok() && herd.matrices(entity).len() == 2);
}

#[test]
fn a_handle_stays_valid_while_others_come_and_go() {
    let mut herd = Mob::playing(turning("q.number")).herd();
    let number = herd.input("Query.Number").unwrap();
    let entities: Vec<Entity> = (0..700).map(|_| herd.spawn()).collect();
    herd.fill(number, &(0..700_u16).map(f32::from).collect::<Vec<_>>())
        .unwrap();
    herd.step(0.1).unwrap();
    let matrices = herd.matrices(entities[699]).to_vec();
    assert!(entities[..650].iter().all(|&entity| herd.remove(entity)));
    assert_eq!(herd.matrices(entities[699]), matrices);

    let (gone, newcomer) = (entities[649], herd.spawn());
    assert!(!herd.remove(gone) && !herd.set(gone, number, 1.0) && herd.look(gone).is_none());
    assert!(herd.matrices(gone).is_empty() && herd.save(gone).is_err());
    herd.step(0.1).unwrap();
    assert!((650..700_u16).all(|at| turn(&herd, entities[usize::from(at)]) == f32::from(at)));
    assert_eq!((turn(&herd, newcomer), herd.entities().len()), (0.0, 51));
}

#[test]
fn a_wrong_call_is_refused_and_changes_nothing() {
    let [mut herd, mut other] =
        [(); 2].map(|()| Mob::playing(turning("q.x.a + q.life_time")).herd());
    let (entity, stranger) = (herd.spawn(), other.spawn());
    let (input, foreign) = (herd.input("q.x.a").unwrap(), other.input("q.x.a").unwrap());
    assert!(
        herd.set(entity, input, 5.0)
            && !herd.set(stranger, input, 1.0)
            && !herd.set(entity, foreign, 1.0)
    );
    let errors = [
        herd.fill(input, &[1.0, 2.0]),
        herd.fill(foreign, &[1.0]),
        herd.step(-1.0),
        herd.step(f32::NAN),
        herd.set_value(entity, "math.pi", 3.0),
    ];
    assert_eq!(
        errors.map(|it| it.unwrap_err().kind()),
        [ErrorKind::Usage; 5]
    );
    let deep = (0..999).fold(Value::from(1.0), |it, _| Value::structure([("a", it)]));
    assert_eq!(
        herd.set_value(entity, "q.x", deep).unwrap_err().kind(),
        ErrorKind::Limit
    );
    herd.step(1.0).unwrap();
    assert_eq!(turn(&herd, entity), 6.0);
}

#[test]
fn a_type_lists_what_only_the_host_can_set() {
    let sum = "q.position_delta(1) + q.is_name_any('a->b', -2) + v.attack_time + v.own + q.anim_time + q.life_time";
    let herd =
        (Mob::playing(turning(sum)).script("pre_animation", json!(["v.own = q.bone.x;"]))).herd();
    let inputs: Vec<_> = herd
        .inputs()
        .iter()
        .map(|it| (it.text(), it.name(), it.arguments()))
        .collect();
    assert_eq!(
        inputs,
        [
            ("query.bone.x", "query.bone.x", &[][..]),
            (
                "query.is_name_any('a->b', -2)",
                "query.is_name_any",
                &["a->b".into(), Value::from(-2.0)]
            ),
            (
                "query.position_delta(1)",
                "query.position_delta",
                &[Value::from(1.0)]
            ),
            ("variable.attack_time", "variable.attack_time", &[]),
        ]
    );
}

#[test]
fn variables_are_read_and_set_by_name_structs_too() {
    let mut herd = Mob::playing(turning("v.pos.x + v.pos.y")).herd();
    let (entity, pos) = (
        herd.spawn(),
        Value::structure([("x", 1.0), ("y", 2.0), ("z", 4.0)]),
    );
    herd.set_value(entity, "v.pos", pos.clone()).unwrap();
    herd.set_value(entity, "v.unread", "text").unwrap();
    herd.step(0.1).unwrap();
    assert_eq!(turn(&herd, entity), 3.0);
    assert_eq!(
        herd.variables(entity),
        [
            ("variable.pos".into(), pos),
            ("variable.unread".into(), "text".into())
        ]
    );
    herd.set_value(entity, "v.pos", Value::structure([("y", 7.0)]))
        .unwrap();
    assert_eq!(herd.value(entity, "v.pos").unwrap().to_string(), "{ y: 7 }");
    assert_eq!(herd.value(entity, "v.nothing").unwrap(), Value::Missing);
}

#[test]
fn a_closure_is_told_who_asks_and_a_constant_is_no_input() {
    let mob = Mob::playing(turning(
        "q.ground(q.life_time * 2) + q.ground(1) + q.season",
    ));
    let asker = std::sync::Arc::new(std::sync::OnceLock::new());
    let chosen = asker.clone();
    let library = (Library::builder().constant("q.season", 100.0))
        .function("q.ground", move |caller, arguments| {
            arguments[0].number() * f32::from(chosen.get() == Some(&Entity::from_id(caller.id())))
        })
        .build(mob.stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    assert_eq!(herd.inputs(), []);
    let entities: Vec<Entity> = (0..300).map(|_| herd.spawn()).collect();
    asker.set(entities[290]).unwrap();
    herd.step(3.0).unwrap();
    assert_eq!(
        [18, 290].map(|row| turn(&herd, entities[row])),
        [100.0, 107.0]
    );
}

#[test]
fn an_entity_plays_the_same_alone_as_in_a_herd() {
    let (mut crowd, rows) = (busy().herd(), [0, 17, 271, 272, 299]);
    let entities: Vec<Entity> = (0..300).map(|_| crowd.spawn()).collect();
    let mut loners = rows.map(|row| {
        let mut herd = busy().herd();
        let entity = herd.spawn();
        herd.seed(entity, row as u64);
        (herd, entity)
    });
    for _ in 0..30 {
        crowd.step(0.15).unwrap();
        for ((herd, entity), row) in loners.iter_mut().zip(rows) {
            herd.step(0.15).unwrap();
            assert_eq!(portrait(herd, *entity), portrait(&crowd, entities[row]));
        }
    }
    assert_ne!(portrait(&crowd, entities[0]), portrait(&crowd, entities[1]));
}

#[test]
fn a_restored_entity_goes_on_as_the_saved_one_does_on_any_back_end() {
    let (mut original, mut copies) = (busy().start(), busy().start());
    for _ in 0..12 {
        let bytes = original.players[0].0.save(original.players[0].1).unwrap();
        copies.step(0.4);
        (copies.players.iter_mut())
            .for_each(|(herd, entity)| herd.restore(*entity, &bytes).unwrap());
        for _ in 0..2 {
            let [a, b] = [&mut original, &mut copies].map(|it| &it.step(0.15).players[0]);
            assert_eq!(portrait(&a.0, a.1), portrait(&b.0, b.1));
        }
    }
    assert!(original.number("v.fits.count") > 1.0);
}

fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

#[test]
fn damaged_bytes_are_refused_and_forged_ones_are_harmless() {
    let mut herd = busy().herd();
    let entity = herd.spawn();
    (0..9).for_each(|_| herd.step(0.2).unwrap());
    let bytes = herd.save(entity).unwrap();
    for len in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[len] ^= 1;
        assert!(herd.restore(entity, &flipped).is_err());
        assert!(herd.restore(entity, &bytes[..len]).is_err());
    }
    let body = &bytes[..bytes.len() - 4];
    for len in 0..body.len() {
        assert!(herd.restore(entity, &with_checksum(&body[..len])).is_err());
    }
    assert_eq!(herd.save(entity).unwrap(), bytes);
    let mut changed = |at: usize, byte: u8| {
        let mut bytes = body.to_vec();
        bytes[at] = byte;
        let bytes = with_checksum(&bytes);
        (herd.restore(entity, &bytes).and_then(|()| herd.step(0.1))).map_err(|it| it.to_string())
    };
    assert_eq!(
        changed(14, 3).unwrap_err(),
        "the entity is saved in format 3, and this reads up to 2"
    );
    assert_eq!(
        changed(22, b'b').unwrap_err(),
        "the saved entity is a `best:mob`, not a `test:mob`"
    );
    (0..body.len()).for_each(|at| _ = changed(at, 0x7f));
}

#[test]
fn format_1_stays_readable() {
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let bytes = [
        b"molang entity\n\x01\0\0\0".to_vec(),
        text(ID),
        vec![3, 0, 0, 0],
        text("variable.x"),
        vec![1, 0, 0, 0],
        100_f32.to_le_bytes().to_vec(),
        text(r#"<animate/"c"1: state>"#),
        vec![2, 0, 0, 0],
        text("b"),
        text(r#"<animate/"c"1/"b"/"time"1: time>"#),
        vec![1, 0, 0, 0],
        7_f32.to_le_bytes().to_vec(),
    ];
    let mob = Mob::controlled(
        json!({ "a": { "transitions": [{ "b": 0 }] }, "b": { "animations": ["time"] } }),
    );
    let mut herd = mob.clip("time", turning("v.x + q.anim_time")).herd();
    let entity = herd.spawn();
    let bytes = with_checksum(&bytes.concat());
    herd.restore(entity, &bytes).unwrap();
    herd.step(1.0).unwrap();
    assert_eq!(turn(&herd, entity), 108.0);
}

#[test]
fn a_reload_keeps_handles_variables_states_and_times() {
    let states =
        json!({ "a": { "transitions": [{ "b": "q.go" }] }, "b": { "animations": ["time"] } });
    let old = Mob::controlled(states).clip("time", turning("q.anim_time"));
    let mut herd = old
        .clone()
        .script("initialize", json!(["v.kept = 100;"]))
        .herd();
    let (waiting, going, go) = (herd.spawn(), herd.spawn(), herd.input("q.go").unwrap());
    herd.set(going, go, 1.0);
    (0..3).for_each(|_| herd.step(1.0).unwrap());

    let states = json!({ "b": { "animations": ["extra", "time"] }, "default": { "transitions": [{ "b": "q.go" }] } });
    let new = (old
        .controller("c", states)
        .clip("extra", turning("v.kept + v.added")))
    .script("initialize", json!(["v.kept = 0; v.added = 20;"]));
    herd.reload(&Library::new(new.stack())).unwrap();
    herd.step(1.0).unwrap();
    assert_eq!(turn(&herd, going), 124.0);
    assert_eq!(
        herd.look(waiting).unwrap().states().collect::<Vec<_>>(),
        [("c", "default")]
    );
    assert!(herd.set(waiting, go, 1.0));
    assert!(
        herd.reload(&Library::new(molang_jit::pack::Stack::new()))
            .is_err()
    );
    herd.step(1.0).unwrap();
    assert_eq!(turn(&herd, waiting), 121.0);
}
