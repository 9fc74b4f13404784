//! Code generation for CPUs other than the one at hand.

use cranelift_codegen::isa::lookup_by_name;

use super::isa::{Isa, configure};
use super::*;
use crate::batch::{Input, Run, RunStep};
use crate::compile::Info;
use crate::math::Op;
use crate::{Backend, Context, Dialect, Engine, Options, Program};

fn target(triple: &str) -> Isa {
    configure(lookup_by_name(triple).unwrap(), true).unwrap()
}

/// Every valid case of our own files, and of those that `MOLANG_CASES` lists, with its inputs.
fn cases() -> Vec<(Program, Context)> {
    let own = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let own = own
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "jsonl");
    let more = std::env::var_os("MOLANG_CASES").unwrap_or_default();
    let paths = own.chain(std::env::split_paths(&more).filter(|path| path != ""));
    let text: String = paths
        .map(|path| std::fs::read_to_string(path).unwrap() + "\n")
        .collect();

    let engine: Engine = Engine::builder()
        .function("q.closure", |(), _| 1.0)
        .build()
        .unwrap();
    let lines = text
        .lines()
        .filter(|line| !line.is_empty())
        .chain([r#"{"expr": "q.closure(v.x, 2)"}"#]);
    let case = |(line, number): (&str, usize)| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let mut context = engine.context();
        context.seed(0);
        for (name, value) in case["inputs"].as_object().into_iter().flatten() {
            let value = value.as_str().map_or(
                (value.as_f64().unwrap_or(0.0) as f32).into(),
                crate::Value::from,
            );
            context.set_value(name, value).unwrap();
        }
        // Unoptimised, since most cases would otherwise fold to a constant.
        let options = Options::new().backend(Backend::Interpreter).optimise(false);
        let dialect = [Dialect::Standard, Dialect::Bedrock, Dialect::Mochafloats][number % 3];
        Some((
            engine
                .compile_with(case["expr"].as_str().unwrap(), &options.dialect(dialect))
                .ok()?,
            context,
        ))
    };
    lines.zip(0..).filter_map(case).collect()
}

fn plain(info: &Info) -> Option<Function> {
    info.compiled.specialise(None).ok()
}

#[test]
fn every_case_compiles_for_every_target() {
    let functions: Vec<Function> = cases()
        .iter()
        .filter_map(|(program, _)| plain(program.info()))
        .collect();
    assert!(functions.len() > 600);
    let step = |&op: &Op| RunStep {
        op,
        inputs: [Input::Rows(0), Input::Uniform(1), Input::Rows(2)],
        to: Some(3),
        is_published: true,
    };
    let run = Run {
        steps: Op::ALL
            .iter()
            .filter(|op| !op.is_linked())
            .map(step)
            .collect(),
    };

    for triple in [
        "aarch64-unknown-linux-gnu",
        "aarch64-apple-darwin",
        "x86_64-pc-windows-msvc",
        "x86_64-unknown-linux-gnu",
    ] {
        let isa = target(triple);
        let code = generate(&*isa, &functions.iter().collect::<Vec<_>>(), 1000).unwrap();
        let fused = Generator::new(&*isa)
            .generate(|builder| fused::lower(&run, true, builder))
            .unwrap();
        assert!(
            code.iter()
                .chain([&fused])
                .all(|function| !function.bytes.is_empty()),
            "{triple}"
        );
    }
}

/// Without AVX, blends or rounding instructions, Cranelift makes quite different code.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn baseline_x86_64_code_gives_the_same_bits() {
    let (isa, limits) = (target("x86_64-unknown-linux-gnu"), Limits::new());
    let mut compared = 0;
    for (program, mut context) in cases() {
        let Some(function) = plain(program.info()) else {
            continue;
        };
        program.info().compiled.admit(&mut context).unwrap();
        let mut copy = context.clone();
        let result = compile_for(&isa, &[&function], &limits).unwrap()[0].run(
            &mut copy.cells,
            &mut [],
            None,
        );
        if result != crate::Cell::RETRY {
            assert_eq!(
                program.info().compiled.registry.value(result),
                program.eval_value(&mut context).unwrap(),
                "{program:?}"
            );
            assert_eq!(copy.variables(), context.variables(), "{program:?}");
            compared += 1;
        }
    }
    assert!(compared > 600);
}
