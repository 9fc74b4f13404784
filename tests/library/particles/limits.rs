//! Faulty effects, and those that ask for too much.

use molang_jit::ErrorKind;
use molang_jit::play::Limits;

use super::*;

/// Plays an effect beside a harmless one, and gives the reason for which it alone is stopped.
fn stopped(limits: Limits, components: Json) -> String {
    let files = [effect("t:hog", components), effect("t:meek", json!({}))];
    let mut stage = Stage::with(Library::builder().limits(limits), &files);
    let hog = stage.start("t:hog", [0.0; 3]);
    stage.start("t:meek", [0.0; 3]);
    let camera = stage.camera;
    stage
        .step(4)
        .all(|scene| scene.draw(&camera, &mut ()).len());
    let [problem] = stage.problems().try_into().unwrap();
    assert_eq!(stage.one().effect, "t:meek");
    assert!(!stage.all(|scene| scene.is_alive(hog)));
    assert!(
        problem.starts_with("the effect `t:hog` is stopped"),
        "{problem}"
    );
    problem
}

#[test]
fn an_absurd_count_stops_its_effect_alone() {
    for rate in [
        json!({ "emitter_rate_instant": { "num_particles": 1e30 } }),
        json!({ "emitter_rate_steady": { "spawn_rate": 1e12, "max_particles": 1e12 } }),
    ] {
        assert!(stopped(Limits::new(), rate).contains("`particles` limit"));
    }
    let many = json!({ "emitter_rate_instant": { "num_particles": 1000 } });
    assert!(stopped(Limits::new().particle_values(9000), many).contains("`particle_values`"));
}

#[test]
fn an_effect_that_multiplies_itself_is_stopped_for_good() {
    let bomb = json!({
        "events": { "go": { "particle_effect": { "effect": "t:hog", "type": "emitter" } } },
        "emitter_lifetime_events": { "creation_event": ["go", "go", "go"] },
    });
    assert!(stopped(Limits::new().emitters(500), bomb.clone()).contains("`emitters`"));
    assert!(stopped(Limits::new().particle_work(100_000), bomb).contains("`particle_work`"));
}

#[test]
fn slow_molang_stops_its_effect_wherever_it_stands() {
    let slow = "loop(v.entity_scale * 1000, { v.x = v.x + 1; }); return 1;";
    for mut components in [
        json!({ "particle_initial_speed": slow }),
        json!({ "particle_initialization": { "per_update_expression": slow } }),
        json!({ "particle_initialization": { "per_render_expression": slow } }),
        json!({
            "events": { "go": { "expression": slow } }, "particle_lifetime_events": { "creation_event": "go" },
        }),
    ] {
        components["emitter_rate_instant"] = json!({ "num_particles": 200 });
        assert!(
            stopped(Limits::new().particle_work(200_000), components).contains("`particle_work`")
        );
    }
}

#[test]
fn an_effect_that_is_too_large_does_not_start() {
    let nodes = vec!["math.sin(v.particle_age)"; 2000];
    let curves =
        json!({ "curves": { "v.k": { "type": "catmull_rom", "input": "v.x", "nodes": nodes } } });
    let builder = Library::builder().limits(Limits::new().instructions(3000));
    let mut stage = Stage::with(builder, &[effect("t:a", showing("v.k", "1", curves))]);
    let error = stage.scenes[0].start("t:a", [0.0; 3]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(
        error.to_string().contains("`instructions` limit"),
        "{error}"
    );
}

#[test]
fn a_faulty_field_is_reported_once_and_the_rest_plays() {
    let (mut stage, _) = Stage::playing(showing(
        "2 +",
        "v.k + 3",
        json!({
            "curves": { "v.k": { "type": "bezier", "input": 0, "nodes": [1] } },
            "particle_motion_dynamo": {},
            "emitter_shape_box": { "half_dimensions": [1, 2] },
            "particle_appearance_tinting": { "color": "red" },
            "particle_lifetime_events": { "creation_event": ["absent", "go"] },
            "events": { "go": { "particle_effect": { "effect": "t:absent", "type": "emitter" } } },
        }),
    ));
    let problems = stage.step(2).problems();
    for part in [
        "motion_dynamo",
        "event `absent`",
        "list of 3 values",
        "4 nodes",
        "#RRGGBB",
        "`t:absent`",
    ] {
        let count = problems
            .iter()
            .filter(|problem| problem.contains(part))
            .count();
        assert_eq!(count, 1, "{part} in {problems:?}");
    }
    assert_eq!(problems.len(), 7);
    assert_eq!(stage.one().size, [1.0, 3.0]);
}

#[test]
fn any_json_in_any_field_plays_or_is_reported() {
    let oddities = [
        json!(null),
        json!("x"),
        json!(-1e38),
        json!([]),
        json!({}),
        json!([[], {}, true]),
    ];
    let whole: Json = serde_json::from_str(include_str!(
        "../../../examples/pack/particles/sparks.particle.json"
    ))
    .unwrap();
    let mut paths = vec!["/particle_effect".to_owned()];
    for index in 0.. {
        let Some(path) = paths.get(index).cloned() else {
            return assert!(index > 40);
        };
        let members = whole
            .pointer(&path)
            .unwrap()
            .as_object()
            .into_iter()
            .flatten();
        paths.extend(members.map(|(key, _)| format!("{path}/{key}")));
        for oddity in [&oddities[index % 6], &oddities[(index + 3) % 6]] {
            let mut file = whole.clone();
            *file.pointer_mut(&path).unwrap() = oddity.clone();
            let mut stack = Stack::new();
            stack.add_bytes("odd.json", file.to_string());
            let library = Library::builder()
                .options(Options::new().backend(Backend::Interpreter))
                .build(stack)
                .unwrap();
            let mut scene = library.particles();
            for id in library.effects() {
                scene.emit(id, [0.0; 3]).unwrap();
            }
            scene.step(0.05, &mut Floor(0.0)).unwrap();
            for particle in scene.list(&Camera::looking_at([1.0; 3], [0.0; 3])) {
                assert!(
                    particle.instance.right.iter().all(|part| part.is_finite()),
                    "{path}"
                );
            }
        }
    }
}

#[test]
fn wrong_calls_are_errors_that_change_nothing() {
    let (mut stage, _) = Stage::playing(json!({}));
    for seconds in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(stage.all(|scene| scene.step(seconds, &mut ()).is_err()));
    }
    let unknown = stage.all(|scene| scene.start("t:b", [0.0; 3]).unwrap_err().to_string());
    assert!(unknown.contains("did you mean `t:a`?"), "{unknown}");
    assert_near([stage.step(1).one().age], [STEP]);
}

fn hog(id: &str, count: u32, acceleration: &str) -> (String, String) {
    effect(
        id,
        json!({
            "emitter_rate_instant": { "num_particles": count },
            "particle_motion_dynamic": { "linear_acceleration": [acceleration, 0, 0] },
        }),
    )
}

/// Starts some effects a step apart, and gives which are alive after that.
fn survivors(limits: Limits, files: &[(String, String)], steps_between: usize) -> Vec<bool> {
    let mut stage = Stage::with(Library::builder().limits(limits), files);
    let ids = (0..files.len()).map(|index| format!("t:{index}"));
    let emitters = Vec::from_iter(ids.map(|id| stage.step(steps_between).start(&id, [0.0; 3])));
    stage
        .step(3)
        .all(|scene| emitters.iter().map(|&it| scene.is_alive(it)).collect())
}

#[test]
fn when_memory_is_full_the_effect_that_holds_the_most_is_stopped() {
    let files = [("t:0", 100), ("t:1", 800), ("t:2", 300), ("t:3", 900)]
        .map(|(id, count)| hog(id, count, "0"));
    assert_eq!(
        survivors(Limits::new().particle_values(33_000), &files, 1),
        [true, false, true, false]
    );
}

#[test]
fn when_work_runs_out_those_that_do_the_most_are_stopped() {
    let slow = "loop(v.entity_scale * 100, { t.a = 1; }); return 1;";
    let play = |counts: &[u32]| {
        let files = counts
            .iter()
            .enumerate()
            .map(|(index, &count)| hog(&format!("t:{index}"), count, slow));
        survivors(
            Limits::new().particle_work(400_000),
            &Vec::from_iter(files),
            0,
        )
    };
    let most = (1..)
        .map(|it| it * 20)
        .take_while(|&count| play(&[count])[0])
        .last()
        .unwrap();
    assert_eq!(
        play(&[most * 9 / 10, most, most / 2, 1]),
        [true, false, true, true]
    );
    let mut greedy = [most * 9; 13];
    greedy[12] = 5;
    assert_eq!(play(&greedy), greedy.map(|count| count == 5));
}

#[test]
fn events_of_every_kind_are_paid_for() {
    let many = vec!["go"; 100];
    let node = json!({ "go": { "log": "line" } });
    for mut components in [
        json!({ "particle_lifetime_events": { "creation_event": many } }),
        json!({ "particle_lifetime_events": { "timeline": { "0": many } } }),
        json!({ "particle_lifetime_events": { "expiration_event": many }, "particle_lifetime_expression": { "max_lifetime": 0 } }),
        json!({ "emitter_lifetime_events": { "creation_event": vec!["go"; 2000] } }),
    ] {
        components["events"] = node.clone();
        components["emitter_rate_instant"] = json!({ "num_particles": 20 });
        assert!(
            stopped(Limits::new().particle_work(200_000), components).contains("`particle_work`")
        );
    }
}
