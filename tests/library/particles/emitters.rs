//! Rates, lifetimes, variables and handles.

use molang_jit::Value;

use super::*;

#[test]
fn a_steady_rate_carries_its_fraction_over_and_keeps_to_its_cap() {
    for (rate, most, expected) in [(10, 99, 10), (35, 99, 35), (75, 99, 75), (75, 20, 20)] {
        let (mut stage, _) = Stage::playing(json!({
            "emitter_rate_steady": { "spawn_rate": rate, "max_particles": most },
        }));
        assert_eq!(stage.step(50).count(), expected);
    }
}

#[test]
fn an_emitter_emits_for_exactly_its_active_time_in_each_loop() {
    let rate = json!({ "spawn_rate": 200, "max_particles": 999 });
    let (mut once, _) = Stage::playing(json!({
        "emitter_rate_steady": rate, "emitter_lifetime_once": { "active_time": 0.15 },
    }));
    assert_eq!(once.step(20).count(), 30);
    let (mut looping, _) = Stage::playing(json!({
        "emitter_rate_steady": rate,
        "emitter_lifetime_looping": { "active_time": 0.05, "sleep_time": 0.06 },
    }));
    // Ten loops.
    assert_eq!(looping.step(54).count(), 100);
}

#[test]
fn each_loop_bursts_with_new_random_numbers() {
    let (mut stage, _) = Stage::playing(json!({
        "emitter_lifetime_looping": { "active_time": 0.1 },
        "emitter_shape_point": { "offset": ["v.emitter_random_1", 0, 0] },
    }));
    assert_eq!(stage.step(4).count(), 1);
    let [first, second] = stage.step(1).positions().try_into().unwrap();
    assert_ne!(first, second);
}

#[test]
fn a_lifetime_by_expression_bursts_whenever_it_wakes() {
    let (mut stage, emitter) = Stage::playing(json!({
        "emitter_lifetime_expression": { "activation_expression": "v.on", "expiration_expression": "v.off" },
        "emitter_rate_instant": { "num_particles": 2.6 },
        "particle_lifetime_expression": { "expiration_expression": "v.off" },
    }));
    let counts = [0.0, 1.0, 1.0, 0.0, 1.0].map(|on| {
        stage.all(|scene| scene.set_value(emitter, "v.on", on).unwrap());
        stage.step(1).count()
    });
    assert_eq!(counts, [0, 3, 3, 3, 6]);
    stage.all(|scene| scene.set_value(emitter, "v.off", true).unwrap());
    assert!(!stage.step(1).all(|scene| scene.is_alive(emitter)));
}

#[test]
fn a_burst_precedes_the_first_test_for_expiry() {
    for lifetime in [
        json!({ "emitter_lifetime_once": { "active_time": 0 } }),
        json!({ "emitter_lifetime_expression": { "expiration_expression": 1 } }),
    ] {
        assert_near([Stage::playing(lifetime).0.step(3).one().age], [0.06]);
    }
}

#[test]
fn an_expired_emitter_still_ages_for_whatever_reads_that() {
    let script =
        json!({ "emitter_initialization": { "per_update_expression": "v.seen = v.emitter_age;" } });
    for (width, components, expected) in
        [("v.emitter_age", json!({}), 0.1), ("v.seen", script, 0.08)]
    {
        let (mut stage, _) = Stage::playing(showing(width, "1", components));
        assert_near(stage.step(5).one().size, [expected, 1.0]);
    }
}

#[test]
fn a_manual_emitter_gives_what_it_is_asked_for_up_to_its_cap() {
    let (mut stage, emitter) = Stage::playing(json!({
        "emitter_lifetime_expression": {},
        "emitter_rate_manual": { "max_particles": "v.most ?? 3" },
        "particle_lifetime_expression": { "max_lifetime": 0.09 },
    }));
    assert_eq!(stage.step(2).count(), 0);
    stage.all(|scene| scene.ask(emitter, 5));
    assert_eq!(stage.step(1).count(), 3);
    stage.all(|scene| scene.set_value(emitter, "v.most", 4.0).unwrap());
    stage.all(|scene| scene.ask(emitter, 5));
    assert_eq!(stage.step(1).count(), 4);

    let single = stage.all(|scene| scene.emit("t:a", [0.0; 3]).unwrap());
    assert_eq!(stage.step(1).count(), 5);
    let alive = stage
        .step(5)
        .all(|scene| [emitter, single].map(|e| scene.is_alive(e)));
    assert_eq!(alive, [true, false]);
}

#[test]
fn each_emitter_has_variables_of_its_own() {
    let mut stage = Stage::new(&[effect(
        "t:a",
        showing(
            "v.shared",
            "v.sum",
            json!({
                "emitter_initialization": {
                    "creation_expression": "v.sum = 100;", "per_update_expression": "v.shared = v.shared + v.pace;",
                },
                "emitter_rate_instant": { "num_particles": 2 },
                "particle_initialization": { "per_update_expression": "v.sum = v.sum + 1;" },
            }),
        ),
    )]);
    for pace in [1.0, 10.0] {
        let emitter = stage.start("t:a", [0.0; 3]);
        stage.all(|scene| scene.set_value(emitter, "Variable.Pace", pace).unwrap());
        stage.step(2);
    }
    let sizes: Vec<[f32; 2]> = stage.particles().iter().map(|p| p.size).collect();
    assert_eq!(
        sizes,
        [[4.0, 108.0], [4.0, 108.0], [20.0, 104.0], [20.0, 104.0]]
    );
    let inputs = stage.all(|scene| scene.inputs("t:a").unwrap());
    let names = Vec::from_iter(inputs.iter().map(|input| input.text()));
    assert_eq!(names, ["variable.pace"]);
}

#[test]
fn the_host_gives_structs_strings_and_queries() {
    let height = "(q.kind == 'big' ? 8 : 1) * v.entity_scale + v.copy.deep.g";
    let (mut stage, emitter) = Stage::playing(showing(
        "v.color.r",
        height,
        json!({
            "emitter_initialization": { "creation_expression": "v.cfg; v.n = v.cfg.count; v.copy = v.cfg;" },
            "emitter_rate_instant": { "num_particles": "v.n" },
        }),
    ));
    let deep = Value::structure([("g", 0.5)]);
    let settings = [
        ("v.color", Value::structure([("r", 0.25)])),
        (
            "v.cfg",
            Value::structure([("count", 1.0.into()), ("deep", deep)]),
        ),
        ("q.kind", "big".into()),
        ("v.unread", 1.0.into()),
    ];
    for (name, value) in settings {
        stage.all(|scene| scene.set_value(emitter, name, value.clone()).unwrap());
    }
    assert_eq!(stage.step(1).one().size, [0.25, 8.5]);
    stage.all(|scene| scene.set_value(emitter, "v.color.r", 3.0).unwrap());
    assert_eq!(stage.one().size, [3.0, 8.5]);
    assert!(stage.all(|scene| scene.set_value(emitter, "t.x", 1.0).is_err()));
}

#[test]
fn a_closure_is_told_which_emitter_asks() {
    let builder = Library::builder().function("q.tag", |caller, _| (caller.id() % 1009) as f32);
    let files = [effect(
        "t:a",
        showing("q.tag(v.particle_age)", "1", json!({})),
    )];
    let mut stage = Stage::with(builder, &files);
    let emitters = [(); 2].map(|()| stage.start("t:a", [0.0; 3]));
    let camera = stage.camera;
    for scene in &mut stage.step(1).scenes {
        let tags = Vec::from_iter(scene.list(&camera).iter().map(|it| it.size[0]));
        assert_eq!(tags, emitters.map(|it| (scene.own(it).id() % 1009) as f32));
    }
}

#[test]
fn a_scene_refuses_another_scenes_handles() {
    let mut stage = Stage::new(&[effect("t:a", json!({}))]);
    let emitter = stage.start("t:a", [0.0; 3]);
    let foreign = stage.scenes[0].own(emitter);
    let other: &mut Particles = &mut stage.scenes[1];
    assert!(!other.is_alive(foreign));
    other.remove(foreign);
    assert_eq!(stage.step(1).count(), 1);
}

#[test]
fn a_value_past_a_limit_is_refused_and_changes_nothing() {
    let (mut stage, emitter) = Stage::playing(showing("v.a.x", "1", json!({})));
    let array = Value::Array([1.0.into()].into());
    let with_array = Value::structure([("x", 5.0.into()), ("y", array)]);
    let deep = (0..999).fold(Value::from(1.0), |it, _| Value::structure([("x", it)]));
    stage.all(|scene| scene.set_value(emitter, "v.a.x", 2.0).unwrap());
    assert!(stage.all(|scene| scene.set_value(emitter, "v.a", deep.clone()).is_err()));
    assert_eq!(stage.step(1).one().size, [2.0, 1.0]);
    stage.all(|scene| scene.set_value(emitter, "v.a", with_array.clone()).unwrap());
    assert_eq!(stage.step(1).one().size, [5.0, 1.0]);
}

#[test]
fn an_emitter_keeps_arrays_and_whole_structs() {
    let width = "v.kept = v.given; return v.kept[1];";
    let height = "t.copy = v.whole; v.other = t.copy; return v.other.list[0];";
    let (mut stage, emitter) = Stage::playing(showing(width, height, json!({})));
    let whole = Value::structure([("list", Value::array([7.0])), ("unread", 1.0.into())]);
    for (name, value) in [("v.given", Value::array([2.0, 3.0])), ("v.whole", whole)] {
        stage.all(|scene| scene.set_value(emitter, name, value.clone()).unwrap());
    }
    assert_eq!(stage.step(2).one().size, [3.0, 7.0]);
}

#[test]
fn strings_that_no_emitter_has_are_freed_and_different_ones_never_compare_equal() {
    let (mut stage, emitter) =
        Stage::playing(showing("1 + (v.a == v.b)", "1 + (v.a == v.c)", json!({})));
    let mut set = |name: &str, number: usize| {
        let text = format!("{number} {}", "long ".repeat(2000));
        stage.all(|scene| scene.set_value(emitter, name, &*text).unwrap());
    };
    set("v.b", 0);
    // These are more than an engine has room for.
    (1..2000).for_each(|number| set("v.c", number));
    set("v.a", 0);
    assert_eq!(stage.step(1).one().size, [2.0, 1.0]);
}

#[test]
fn handles_stay_good_while_others_end_and_do_nothing_afterwards() {
    let mut stage = Stage::new(&[effect(
        "t:a",
        showing(
            "v.tag",
            "1",
            json!({
                "emitter_lifetime_expression": {},
                "particle_lifetime_expression": { "expiration_expression": "v.tag < 0" },
            }),
        ),
    )]);
    let emitters = [(); 5].map(|()| stage.start("t:a", [0.0; 3]));
    stage.step(1).all(|scene| {
        scene.remove(emitters[0]);
        scene.stop(emitters[1]);
        scene.stop(emitters[2]);
        scene.set_value(emitters[2], "v.tag", -1.0).unwrap();
    });
    let newer = stage.step(1).start("t:a", [0.0; 3]);
    assert!(!emitters.contains(&newer));
    for (emitter, tag) in emitters.into_iter().zip(10..) {
        stage.all(|scene| scene.set_value(emitter, "v.tag", tag as f32).unwrap());
    }
    let mut tags: Vec<_> = (stage
        .step(1)
        .particles()
        .iter()
        .map(|p| (p.size[0] as u32, p.emitter)))
    .collect();
    tags.sort_unstable();
    assert_eq!(
        tags,
        [
            (0, newer),
            (11, emitters[1]),
            (13, emitters[3]),
            (14, emitters[4])
        ]
    );
}

#[test]
fn a_seed_repeats_a_run_with_threads_or_without() {
    let files = [effect(
        "t:a",
        json!({
            "emitter_rate_instant": { "num_particles": 40_000 }, "emitter_shape_sphere": {},
        }),
    )];
    let run = |seed, is_parallel| {
        let mut scene = Stage::new(&files).scenes.swap_remove(0);
        scene.seed(seed);
        scene.set_parallel(is_parallel);
        scene.start("t:a", [0.0; 3]).unwrap();
        scene.step(STEP, &mut ()).unwrap();
        let camera = Camera::looking_at([0.0, 0.0, 9.0], [0.0; 3]);
        scene.draw(&camera, &mut ())[0].instances().to_vec()
    };
    let first = run(7, true);
    assert!(first == run(7, false) && first != run(8, true));
}

#[test]
fn a_scene_can_move_to_another_thread() {
    let mut scene = Library::new(Stack::new()).particles();
    let stepping = std::thread::spawn(move || scene.step(STEP, &mut ()));
    assert!(stepping.join().unwrap().is_ok());
}

#[test]
fn the_limit_on_native_code_changes_no_random_number() {
    let counting = "loop(2, { v.x = v.x + 1; }); return v.x;";
    let components = json!({
        "emitter_rate_instant": { "num_particles": 3 },
        "emitter_shape_point": { "offset": [counting, "v.particle_random_1", 0] },
    });
    let files = [effect("t:a", components)];
    let [usual, lowered] = [10_000, 0].map(|limit| {
        let limits = molang_jit::Limits::new().native_instructions(limit);
        let mut stage = Stage::with(Library::builder().molang_limits(limits), &files);
        stage.start("t:a", [0.0; 3]);
        stage.step(1).positions()
    });
    assert_eq!(
        Vec::from_iter(usual.iter().map(|it| it[0])),
        [2.0, 4.0, 6.0]
    );
    assert_eq!(usual, lowered);
}

#[test]
fn a_particle_may_assign_any_built_in_variable_that_nothing_reads() {
    let of_emitter = [
        "emitter_age",
        "emitter_lifetime",
        "emitter_random_1",
        "entity_scale",
    ];
    let own = ["particle_age", "particle_lifetime", "particle_random_1"];
    for name in of_emitter.iter().chain(&own) {
        let script = format!("v.{name} = 0.5; return 2;");
        let places = [
            ("emitter_shape_point", json!({ "offset": [0, script, 0] })),
            ("particle_kill_plane", json!([0, 1, script, -4])),
            (
                "particle_appearance_billboard",
                json!({ "size": [script, 1] }),
            ),
        ];
        for (component, value) in places {
            let components = json!({
                "minecraft:emitter_lifetime_expression": { "activation_expression": 1 },
                "minecraft:particle_lifetime_expression": { "max_lifetime": 9 },
                format!("minecraft:{component}"): value,
            });
            let effect =
                json!({ "description": { "identifier": "t:a" }, "components": components });
            let file = json!({ "particle_effect": effect }).to_string();
            let mut stage = Stage::new(&[("a.json".to_owned(), file)]);
            assert!(stage.all(|scene| scene.emit("t:a", [0.0; 3]).is_ok()));
            assert_eq!(
                stage.step(2).particles().len(),
                1,
                "{script} in {component}"
            );
        }
    }
}
