//! What a step may cost, who pays for it, and clocks that run for a month.

use molang_jit::play::{Animation, Entity, Herd, Library, Limits};
use serde_json::{Value as Json, json};

use super::{ID, Mob, assert_near, portrait, problems, turning};

const COUNTING: &str = "v.frames = (v.frames ?? 0) + 1;";

fn number(herd: &Herd, entity: Entity, name: &str) -> f32 {
    herd.value(entity, name).unwrap().number()
}

#[test]
fn an_entity_that_overruns_loses_that_steps_script_and_nobody_else_does() {
    let script = format!("loop(q.n, {{ loop(q.n, {{ v.a = math.sin(v.a + 1); }}); }}); {COUNTING}");
    let mut herd = Mob::new().script("pre_animation", json!([script])).herd();
    let [greedy, modest] = [herd.spawn(), herd.spawn()];
    herd.set_value(modest, "q.n", 10.0).unwrap();
    for passes in [1024.0, 1024.0, 3.0] {
        herd.set_value(greedy, "q.n", passes).unwrap();
        herd.step(0.1).unwrap();
    }
    assert_eq!(
        [greedy, modest].map(|it| number(&herd, it, "v.frames")),
        [1.0, 3.0]
    );
    assert!(matches!(&problems(&mut herd)[..], [only] if only.contains("`entity_work` limit")));
}

#[test]
fn no_verdict_depends_on_the_size_of_the_herd() {
    let script =
        format!("loop(q.n, {{ v.a = math.sin(v.a + 1) * math.pow(v.a, 2); }}); {COUNTING}");
    let builder = Library::builder().limits(Limits::new().entity_work(4000));
    let library = builder
        .build(Mob::new().script("pre_animation", json!([script])).stack())
        .unwrap();
    let play = |passes: &[usize]| {
        let mut herd = library.herd(ID).unwrap();
        let entities = Vec::from_iter(passes.iter().map(|_| herd.spawn()));
        entities
            .iter()
            .zip(passes)
            .for_each(|(&it, &n)| herd.set_value(it, "q.n", n as f32).unwrap());
        herd.step(0.1).unwrap();
        Vec::from_iter(entities.iter().map(|&it| portrait(&herd, it)))
    };
    let passes = Vec::from_iter((0..600).map(|row| row % 20 * 50));
    let together = play(&passes);
    assert!(together[0].contains("frames") && !together[19].contains("frames"));
    for row in 580..600 {
        assert_eq!(play(&passes[row..=row])[0], together[row]);
    }
}

#[test]
fn one_long_step_turns_no_script_off() {
    let clip = json!({ "loop": true, "animation_length": 0.5, "timeline": { "0.25": COUNTING } });
    let mut mob = Mob::playing(clip).start_with(|builder| builder);
    let after_hitch = mob.step(3600.0).number("v.frames");
    assert!(after_hitch > 100.0 && after_hitch <= 1024.0);
    assert_eq!(mob.step(1.0).number("v.frames"), after_hitch + 2.0);
}

#[test]
fn clips_behind_gates_are_paid_for_by_those_who_play_them() {
    let sum = Vec::from_iter((1..40).map(|n| format!("math.sin(q.life_time * {n})"))).join(" + ");
    let mob = Mob::new().clip("a", turning(format!("{COUNTING} return {sum};")));
    let mob = mob.script(
        "animate",
        Json::from_iter((0..50).map(|n| json!({ "a": format!("q.places > {n}") }))),
    );
    let mut herd = Library::builder()
        .limits(Limits::new().entity_work(3000))
        .build(mob.stack())
        .unwrap()
        .herd(ID)
        .unwrap();
    assert_eq!(problems(&mut herd), [""; 0]);
    let [greedy, modest] = [herd.spawn(), herd.spawn()];
    herd.set_value(greedy, "q.places", 50.0).unwrap();
    herd.set_value(modest, "q.places", 2.0).unwrap();
    herd.step(0.1).unwrap();
    assert!((2.0..50.0).contains(&number(&herd, greedy, "v.frames")));
    assert_eq!(number(&herd, modest, "v.frames"), 2.0);
    assert!(problems(&mut herd)[0].contains("`entity_work` limit"));
}

#[test]
fn a_states_events_count_towards_the_limit() {
    let state =
        |next: &str| json!({ "on_entry": vec!["/again"; 2000], "transitions": [{ next: 1 }] });
    let mut herd =
        Mob::controlled(json!({ "default": state("other"), "other": state("default") })).herd();
    (0..3).for_each(|_| _ = herd.spawn());
    herd.step(0.1).unwrap();
    assert_eq!(herd.events().count(), 3 * 1024);
    assert!(problems(&mut herd)[0].contains("`entity_events` limit"));
}

/// Rounding is worst at the end, so one long step goes there. At that time an `f32` has steps of 1/4 s.
#[test]
fn clocks_keep_time_after_a_month() {
    const MONTH: f32 = 2_592_000.0;
    let states = json!({ "default": { "animations": ["endless", "looping"], "variables": { "age": { "input": "q.state_time" } } } });
    let looping = json!({ "loop": true, "animation_length": 2, "bones": { "body": { "position": ["q.anim_time", 0, 0] } }, "timeline": { "1": "/lap" } });
    let mut herd = Mob::controlled(states)
        .clip("endless", turning("q.anim_time"))
        .clip("looping", looping)
        .herd();
    let (entity, frame, mut laps) = (herd.spawn(), 1.0f32 / 144.0, 0);
    herd.step(MONTH).unwrap();
    for _ in 0..144 * 100 + 72 {
        herd.step(frame).unwrap();
        laps += herd.events().count();
    }
    let look = herd.look(entity).unwrap();
    let times = [
        look.pose(1).unwrap().rotation[0],
        number(&herd, entity, "v.age"),
        number(&herd, entity, "q.life_time"),
    ];
    assert_eq!((times, laps), ([MONTH + 100.5; 3], 50));
    assert_near(
        [look.pose(0).unwrap().position[0]],
        [(f64::from(frame) * 14472.0 % 2.0) as f32],
    );
}

#[test]
fn an_entity_with_a_struct_does_not_pay_for_its_neighbours_events() {
    let cues = vec!["v.n = v.n + 1; v.z = v.copy + v.z;"; 120];
    let clip = json!({ "loop": true, "animation_length": 1, "timeline": { "0": cues } });
    let members = String::from_iter((0..20).map(|n| format!("v.s.m{n} = 1;")));
    let mob = Mob::playing(clip).script(
        "initialize",
        json!([format!("v.n = 0; {members} v.copy = v.s;")]),
    );
    let counts = [1, 16].map(|size| {
        let mut herd = mob.herd();
        let entities = Vec::from_iter((0..size).map(|_| herd.spawn()));
        herd.step(0.1).unwrap();
        Vec::from_iter(entities.iter().map(|&it| number(&herd, it, "v.n")))
    });
    assert!(counts[0][0] > 20.0);
    assert_eq!(counts[1], [counts[0][0]; 16]);
}

#[test]
fn a_script_with_more_variables_than_an_entity_may_keep_is_left_out() {
    let many = String::from_iter((0..200).map(|n| format!("v.n{n} = 1;")));
    let mob = Mob::playing(turning(30)).script("initialize", json!([many]));
    let builder = Library::builder().limits(Limits::new().entity_values(100));
    let library = builder.build(mob.script("pre_animation", json!([COUNTING])).stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    let entity = herd.spawn();
    herd.step(0.1).unwrap();
    assert_eq!(
        herd.variables(entity),
        [("variable.frames".to_owned(), 1.0.into())]
    );
    assert!(matches!(&problems(&mut herd)[..], [only] if only.contains("`entity_values` limit")));
}

#[test]
fn the_hosts_names_take_nothing_from_a_type_that_is_compiled_again() {
    let mob = Mob::controlled(json!({ "default": {} })).clip("wave", turning(30));
    let builder = Library::builder().limits(Limits::new().entity_values(100));
    let library = builder.build(mob.script("pre_animation", json!([COUNTING])).stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    let entity = herd.spawn();
    (0..200).for_each(|n| herd.set_value(entity, &format!("q.n{n}"), 1.0).unwrap());
    herd.play(entity, Animation::new("wave").controller("c"))
        .unwrap();
    herd.step(0.1).unwrap();
    assert_eq!(number(&herd, entity, "v.frames"), 1.0);
    assert_eq!(problems(&mut herd), [""; 0]);
}

#[test]
fn each_wildcard_of_a_render_controller_is_paid_for() {
    let bones = Json::from_iter((0..1000).map(|n| json!({ "name": format!("b{n}") })));
    let found = ["b1".to_owned(), "*".repeat(500)].map(|pattern| {
        let rules = vec![json!({ pattern: false }); 40];
        let controller = json!({ "geometry": "geometry.default", "part_visibility": rules });
        let mob = Mob::new().bones(bones.clone()).renderer("r", controller);
        problems(&mut mob.with("render_controllers", json!(["r"])).herd())
    });
    assert_eq!(found[0], [""; 0]);
    assert!(found[1][0].contains("`instructions` limit"));
}
