//! No value is lost in silence on its way into a cell.

use molang_jit::{Cell, Engine, ErrorKind, Limits, Options, Value};

use crate::limits::{assert_names, limited};
use crate::runners::RUNNERS;

const NAME: &str = "v.name = q.name; return v.name;";

#[test]
fn a_column_of_cells_receives_any_string_of_the_host() {
    let engine = limited(Limits::new().text_bytes(2000));
    engine.cell("x".repeat(1000)).unwrap();
    let kept = engine.slot("v.name").unwrap();
    for name in ["past half of the room", &"long ".repeat(60)] {
        for runner in RUNNERS {
            let options = runner.options(Options::new());
            let program = engine.compile_with(NAME, &options).unwrap();
            let group = engine.compile_group([NAME], &options).unwrap();
            for mut batch in [program.batch(), group.batch()] {
                batch.context_mut().set_value("q.name", name).unwrap();
                let (mut variable, mut output) = ([Cell::UNSET], [Cell::UNSET]);
                let rows = batch.rows(1).column_mut(kept, &mut variable);
                rows.output(0, &mut output).run().unwrap();
                let read = batch.context_mut().cell(engine.slot("q.name").unwrap());
                let values = [variable[0], output[0], read].map(|cell| engine.value(cell));
                assert_eq!(values, [name; 3].map(Value::from));
            }
        }
    }
}

#[test]
fn a_string_that_the_engine_has_no_room_for_is_an_error() {
    let engine = limited(Limits::new().text_bytes(200));
    let group = engine.compile_group([NAME], &Options::new()).unwrap();
    for mut batch in [engine.compile(NAME).unwrap().batch(), group.batch()] {
        let context = batch.context_mut();
        context.set_value("q.name", "x".repeat(300)).unwrap();
        assert_eq!(
            context.cell(engine.slot("q.name").unwrap()),
            Cell::from(0.0)
        );
        assert_names(context.take_error().map_or(Ok(()), Err), "text_bytes");
        assert_names(
            batch.rows(1).output(0, &mut [Cell::UNSET]).run(),
            "text_bytes",
        );
        assert_eq!(batch.stopped_rows(), [0]);
        batch.rows(1).output(0, &mut [0.0]).run().unwrap();
    }
}

#[test]
fn a_groups_output_of_cells_receives_resources_and_strings() {
    let engine: Engine = Engine::builder()
        .function("q.f", |(), _| 1.0)
        .build()
        .unwrap();
    let is_baby = engine.slot("q.is_baby").unwrap();
    // The closure makes the rows run one by one.
    for last in [
        "q.is_baby ? return 'small'; return 2;",
        "q.is_baby * q.f ? 'small' : 2",
    ] {
        for runner in RUNNERS {
            let sources = [
                "q.is_baby ? texture.calf : texture.cow",
                "texture.cow",
                last,
            ];
            let group = engine.compile_group(sources, &runner.options(Options::new()));
            let (mut textures, mut numbers, mut sizes) =
                ([Cell::UNSET; 2], [9.0; 2], [Cell::UNSET; 2]);
            let mut batch = group.unwrap().batch();
            let rows = batch
                .rows(2)
                .column(is_baby, &[1.0, 0.0])
                .output(0, &mut textures);
            rows.output(1, &mut numbers)
                .output(2, &mut sizes)
                .run()
                .unwrap();
            let shown = |cells: [Cell; 2]| cells.map(|cell| engine.value(cell).to_string());
            assert_eq!(shown(textures), ["texture.calf", "texture.cow"]);
            assert_eq!(
                (numbers, shown(sizes)),
                ([0.0; 2], ["'small'", "2"].map(String::from))
            );
            assert!(last.contains("q.f") || batch.fallback().is_none());
        }
    }
}

#[test]
fn what_fits_no_cell_is_reported_by_name() {
    let engine = Engine::new();
    let [owner, copy] = ["c.owner", "v.copy"].map(|name| engine.slot(name).unwrap());
    for value in [
        Value::Entity(7),
        Value::array([1.0]),
        Value::structure([("x", 1.0)]),
    ] {
        let mut batch = engine.compile("v.copy = c.owner").unwrap().batch();
        batch.context_mut().set_value(owner, value).unwrap();
        let reported = |batch: &mut molang_jit::Batch, name: &str| {
            let error = batch.context_mut().take_error().unwrap();
            assert_eq!(error.kind(), ErrorKind::Usage);
            assert!(error.to_string().starts_with(name), "{error}");
        };
        assert_eq!(batch.context_mut().cell(owner), Cell::from(0.0));
        reported(&mut batch, "`context.owner`");
        batch
            .rows(1)
            .column_mut(copy, &mut [Cell::UNSET])
            .run()
            .unwrap();
        reported(&mut batch, "`variable.copy`");
        batch.rows(1).output(0, &mut [Cell::UNSET]).run().unwrap();
        reported(&mut batch, "output 0");
        batch.rows(1).output(0, &mut [0.0]).run().unwrap();
        assert!(batch.context_mut().take_error().is_none());
    }
}
