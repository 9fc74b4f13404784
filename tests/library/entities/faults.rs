//! What is faulty, missing or past a limit is reported, and the rest plays.

use molang_jit::play::{Library, Limits};
use molang_jit::{Backend, Options};
use serde_json::{Value as Json, json};

use super::{ID, Mob, problems, turning};

#[test]
fn each_faulty_piece_is_reported_once_with_its_file_and_line() {
    let clip = json!({ "bones": { "arm": { "rotation": [5, "1 +", 7], "scale": [1, 2], "position": { "soon": 1 } } } });
    let mut mob = Mob::controlled(
        json!({ "default": { "animations": ["a", "typo"], "transitions": [{ "nowhere": 1 }] } }),
    )
    .clip("a", clip)
    .script("pre_animation", json!(["v.a = 1;", "v.b = (;"]))
    .script("animate", json!(["c", "a", "lost"]))
    .with("render_controllers", json!(["controller.render.lost"]));
    mob.description["animations"]["lost"] = json!("animation.lost");
    mob.description["geometry"]["lost"] = json!("geometry.lost");
    let mut mob = mob.start_with(|builder| builder);
    insta::assert_snapshot!(mob.problems().join("\n"));
    assert_eq!(mob.step(0.1).pose("arm").rotation, [10.0, 0.0, 14.0]);
    assert_eq!(mob.problems(), [""; 0]);
}

#[test]
fn a_wrong_identifier_gets_the_nearest() {
    let library = Library::new(Mob::new().stack());
    for wrong in ["test:mop", "mob"] {
        let error = library.herd(wrong).unwrap_err();
        assert_eq!(error.diagnostic().help(), Some("did you mean `test:mob`?"));
    }
    assert!(library.attachable(ID).is_err());
}

#[track_caller]
fn assert_reports(found: Vec<String>, expected: &[&str]) {
    let fits = found
        .iter()
        .zip(expected)
        .all(|(found, part)| found.contains(part));
    assert!(fits && found.len() == expected.len(), "{found:#?}");
}

#[test]
fn cycles_of_controllers_bones_and_geometry_are_cut() {
    let plays = |name: &str| json!({ "default": { "animations": ["a", name] } });
    let mob = Mob::controlled(plays("d"))
        .controller("d", plays("c"))
        .clip("a", turning(1));
    let mob = mob
        .bones(json!([{ "name": "arm", "parent": "body" }, { "name": "body", "parent": "arm" }]));
    let mut mob = mob.file(
        "models/loop.json",
        json!({ "geometry.loop:geometry.loop": { "bones": [] } }),
    );
    mob.description["geometry"]["loop"] = json!("geometry.loop");
    let mut mob = mob.start_with(|builder| builder);
    assert_reports(
        mob.problems(),
        &[
            "play itself",
            "bone its own ancestor",
            "is its own ancestor",
        ],
    );
    assert_eq!(mob.turns(0.1), [2.0]);
}

/// Controllers that each play the next one `width` times.
fn tower(height: usize, width: usize) -> Mob {
    let mob = Mob::new().clip(&format!("c{height}"), turning(1));
    let mob = (0..height).fold(mob, |mob, level| {
        let next = vec![format!("c{}", level + 1); width];
        mob.controller(
            &format!("c{level}"),
            json!({ "default": { "animations": next } }),
        )
    });
    mob.script("animate", json!(["c0"]))
}

#[test]
fn each_limit_is_reported_by_its_name() {
    let limited = |mob: Mob, limits: Limits| {
        let library = Library::builder()
            .limits(limits)
            .build(mob.stack())
            .unwrap();
        let mut herd = library.herd(ID).unwrap();
        let entity = herd.spawn();
        herd.step(1e30).unwrap();
        let (look, events) = (herd.look(entity).unwrap(), herd.events().count());
        let turn = look.pose(1).map(|pose| pose.rotation[0]);
        (problems(&mut herd), turn, events)
    };
    assert_reports(
        limited(tower(200, 1), Limits::new()).0,
        &["`controller_depth` limit of 16"],
    );
    // Of the first 100 places in this tree of 10^15, 15 lead down and 8 more lead on.
    let (found, turn, _) = limited(tower(15, 10), Limits::new().animations(100));
    assert_reports(found, &["`animations` limit of 100"]);
    assert_eq!(turn, Some(78.0));
    assert_reports(
        limited(tower(3, 9), Limits::new().instructions(500)).0,
        &["`instructions` limit of 500"],
    );
    let (found, turn, _) = limited(Mob::new(), Limits::new().bones(1));
    assert_reports(found, &["`bones` limit of 1"]);
    assert_eq!(turn, None);
    let cube = json!([{ "name": "a", "cubes": [{ "size": [1, 1, 1] }] }]);
    assert_reports(
        limited(Mob::new().bones(cube), Limits::new().faces(5)).0,
        &["`faces` limit of 5"],
    );
    let flood = json!({ "loop": true, "animation_length": 0.001, "timeline": { "0": "/again" } });
    let (found, _, events) = limited(Mob::playing(flood), Limits::new());
    assert_reports(found, &["`entity_events` limit of 1024"]);
    assert_eq!(events, 1024);
}

#[test]
fn a_slow_expression_is_stopped_and_the_rest_plays() {
    let slow =
        "loop(1024, { loop(1024, { loop(1024, { t.x = t.x + q.life_time; }); }); }); return 1000;";
    let mob = Mob::new()
        .clip("a", turning(1))
        .clip("slow", turning(slow))
        .clip("b", turning(2));
    let mob = mob.script("animate", json!(["a", "slow", "b"]));
    let library = Library::builder()
        .limits(Limits::new().entity_work(100))
        .build(mob.stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    let entities: Vec<_> = (0..600).map(|_| herd.spawn()).collect();
    (0..3).for_each(|_| herd.step(0.1).unwrap());
    assert_reports(
        problems(&mut herd),
        &["slow.json:8: the work of one step exceeds the `entity_work` limit"],
    );
    assert!(
        (entities.iter()).all(|&it| herd.look(it).unwrap().pose(1).unwrap().rotation[0] == 3.0)
    );
}

#[test]
fn a_loop_that_cannot_be_vectorised_gives_the_same_row_by_row() {
    let sum =
        "t.x = 0; loop(q.passes, { t.x = t.x + 1; math.random(0, 1) > 2 ? break; }); return t.x;";
    let mut mob = Mob::playing(turning(sum)).start_with(|builder| builder);
    assert_eq!(mob.set("q.passes", 300.0).turns(0.1), [300.0]);
    assert!(!mob.players[0].0.is_vectorised());
}

/// The places of all values under one, as JSON pointers.
fn pointers(json: &Json, at: String, found: &mut Vec<String>) {
    let members = json
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.clone(), it));
    let elements = json
        .as_array()
        .into_iter()
        .flatten()
        .zip(0..)
        .map(|(it, key)| (format!("{key}"), it));
    (members.chain(elements)).for_each(|(key, it)| pointers(it, format!("{at}/{key}"), found));
    found.push(at);
}

#[test]
fn no_field_of_the_wrong_kind_stops_a_herd() {
    let key = json!({ "pre": [1, 2, 3], "post": ["this"], "lerp_mode": "catmullrom", "easing": "step", "easingArgs": [2] });
    let clip = json!({
        "loop": true, "animation_length": 1, "start_delay": 0, "loop_delay": 1, "timeline": { "0.5": ["v.x = 1;"] },
        "bones": { "arm": { "rotation": { "0": key, "1": 0 } } },
    });
    let cube = json!({ "size": [1, 1, 1], "uv": { "up": { "uv": [0, 0], "uv_rotation": 90 } } });
    let mob = Mob::controlled(json!({ "a": {
        "animations": [{ "a": 1 }], "transitions": [{ "a": 1 }], "blend_transition": { "0": 1 },
        "variables": { "x": { "input": 1, "remap_curve": { "0": 1 } } }, "sound_effects": [{ "effect": "a" }],
    }}))
    .clip("a", clip)
    .bones(json!([{ "name": "arm", "pivot": [1, 2, 3], "cubes": [cube] }]))
    .renderer("r", json!({ "geometry": "geometry.default", "arrays": { "a": { "array.a": [1] } }, "textures": ["array.a[0]"] }))
    .with("render_controllers", json!(["r"]));
    let wrong = [
        json!(null),
        json!(-3e38),
        json!("?"),
        json!([]),
        json!({}),
        json!([[3e38]]),
    ];
    let mut count = 0;
    for file in 0..mob.files.len() {
        let mut places = Vec::new();
        pointers(&mob.files[file].1, String::new(), &mut places);
        for place in places.iter().filter(|place| place.matches('/').count() > 1) {
            for _ in 0..2 {
                let mut mob = mob.clone();
                *mob.files[file].1.pointer_mut(place).unwrap() = wrong[count % wrong.len()].clone();
                let library =
                    Library::builder().options(Options::new().backend(Backend::Interpreter));
                let mut herd = library.build(mob.stack()).unwrap().herd(ID).unwrap();
                let entity = herd.spawn();
                (0..3).for_each(|_| herd.step(0.4).unwrap());
                assert!(
                    herd.matrices(entity)
                        .as_flattened()
                        .as_flattened()
                        .iter()
                        .all(|it| it.is_finite())
                );
                count += 1;
            }
        }
    }
    assert!(count > 100);
}
