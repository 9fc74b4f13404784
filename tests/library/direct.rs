//! Direct calls on a host's records.

use molang_jit::{Backend, Engine, ErrorKind, Options, Value};

use crate::runners::GENERATED;

#[test]
fn a_call_reads_its_record_in_place_and_the_rest_from_its_context() {
    let engine = Engine::new();
    let program = engine
        .compile("v.n = v.n + q.x; return q.name == 'Toast' ? v.n * q.y : v.n ?? 9;")
        .unwrap();
    let mut direct = program
        .direct(&["q.y", "q.unused", "q.x"].map(|name| engine.slot(name).unwrap()))
        .unwrap();
    assert_eq!(direct.backend(), GENERATED);
    assert_eq!([(); 2].map(|()| direct.call(&[3.0, 0.0, 2.0])), [2.0; 2]);
    direct.context_mut().set_value("q.name", "Toast").unwrap();
    direct.context_mut().set_value("v.n", 5.0).unwrap();
    assert_eq!(direct.call(&[3.0, 0.0, 2.0]), 21.0);
    assert_eq!(
        [f32::NAN, 3e38, 1e20].map(|y| direct.call(&[y, 0.0, -3.0])),
        [0.0, 0.0, 2e20]
    );
    direct
        .context_mut()
        .set_value("v.n", Value::structure([("x", 1.0)]))
        .unwrap();
    assert_eq!(direct.call(&[3.0, 0.0, 2.0]), 6.0);
}

#[test]
fn a_groups_outputs_go_in_as_this() {
    let engine = Engine::new();
    let group = engine
        .compile_group(["this + v.x", "this * v.x"], &Options::new())
        .unwrap();
    let (mut direct, mut pose) = (
        group.direct(&[engine.slot("v.x").unwrap()]).unwrap(),
        [1.0, 3e38],
    );
    direct.call_into(&[2.0], &mut pose).unwrap();
    assert_eq!(pose, [3.0, 0.0]);
    pose[1] = 4.0;
    direct.call_into(&[2.0], &mut pose).unwrap();
    assert_eq!(
        (pose, direct.call(&[7.0]), direct.backend()),
        ([5.0, 8.0], 7.0, GENERATED)
    );
}

#[test]
fn each_call_draws_as_the_next_run_of_a_batch_would() {
    let program = Engine::new().compile("math.random(0, 1)").unwrap();
    let (mut direct, mut batch) = (program.direct(&[]).unwrap(), program.batch());
    direct.context_mut().seed(5);
    batch.context_mut().seed(5);
    let draws = [(); 3].map(|()| {
        let mut draw = [0.0];
        batch.rows(1).output(0, &mut draw).run().unwrap();
        assert_eq!(direct.call(&[]), draw[0]);
        draw[0]
    });
    assert!(draws[0] != draws[1] && draws[1] != draws[2]);
}

#[test]
fn a_program_that_does_not_flatten_still_works() {
    let engine = Engine::new();
    let program = engine
        .compile("loop(v.x, { t.n = t.n + 2; }); return t.n;")
        .unwrap();
    let mut direct = program.direct(&[engine.slot("v.x").unwrap()]).unwrap();
    assert_eq!(
        (direct.call(&[4.0]), direct.backend()),
        (8.0, Backend::Interpreter)
    );
}

#[test]
fn a_wrong_slot_or_length_is_an_error_and_changes_nothing() {
    let engine = Engine::new();
    let (program, x) = (
        engine.compile("v.x + 1").unwrap(),
        engine.slot("v.x").unwrap(),
    );
    for fields in [&[x, x][..], &[Engine::new().slot("v.x").unwrap()]] {
        assert_eq!(program.direct(fields).unwrap_err().kind(), ErrorKind::Usage);
    }
    let (mut direct, mut outputs) = (program.direct(&[x]).unwrap(), [7.0; 2]);
    assert_eq!(direct.call(&[1.0]), 2.0);
    for (record, len) in [(&[][..], 1), (&[1.0, 1.0], 1), (&[1.0], 0), (&[1.0], 2)] {
        assert_eq!(
            direct
                .call_into(record, &mut outputs[..len])
                .unwrap_err()
                .kind(),
            ErrorKind::Usage
        );
    }
    assert_eq!((outputs, direct.call(&[])), ([7.0; 2], 0.0));
    let error = direct.context_mut().take_error().unwrap();
    assert_eq!(
        error.to_string(),
        "the record has 0 numbers, but must have 1"
    );

    *direct.context_mut() = Engine::new().context();
    assert!(direct.call_into(&[1.0], &mut outputs[..1]).is_err());
}
