//! Code generation for CPUs other than this one.

use cranelift_codegen::isa::lookup_by_name;

use super::*;
use crate::backend::code::X86_LANDING_PAD;
use crate::backend::cranelift;
use crate::backend::cranelift::isa::{Isa, configure};
use crate::compile::Info;
use crate::math::Op;
use crate::{Backend, Context, Dialect, Engine, Options, Program};

const BTI_C: [u8; 4] = 0xD503_245F_u32.to_le_bytes();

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

    let engine = Engine::builder()
        .function("q.closure", |(), _| 1.0)
        .build()
        .unwrap();
    let lines = text.lines().filter(|line| !line.is_empty()).chain([
        r#"{"expr": "q.closure(v.x, 2)"}"#,
        r#"{"expr": "math.sin(v.x) + math.cos(v.x)", "inputs": {"v.x": 1234.5}}"#,
        r#"{"expr": "math.pow(v.x, v.y) + math.exp(v.x)", "inputs": {"v.x": 1.4, "v.y": 77.7}}"#,
    ]);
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

fn specialised(info: &Info) -> Option<Function> {
    info.compiled.specialise(None).ok()
}

/// A loop's body with every operation that a loop can have, and look-ups in tables of two sizes.
pub(crate) fn every_operation() -> Lir {
    use crate::ir::{Column, Place, Reg, Shape, Table};
    use crate::math::Type;
    use crate::vector::{Binding, Port};

    let mut flat = Function {
        tables: [3, 40]
            .map(|len| Table::new((0..len).map(|entry| entry as f32)))
            .into(),
        ..Function::default()
    };
    let reads = [10, 11, 12].map(|slot| crate::ir::Inst::Read(Place::Slot(slot)));
    let narrow = Op::ALL.iter().filter(|op| !op.is_out_of_line());
    let work =
        narrow.map(|&op| crate::ir::Inst::apply(op, &[Reg(0), Reg(1), Reg(2)][..op.arity()]));
    flat.insts.extend(
        reads
            .into_iter()
            .chain(work)
            .chain([0, 1].map(|table| crate::ir::Inst::Lookup(table, Reg(0)))),
    );
    let outputs = flat.insts.len() as u32 - 3;
    flat.insts
        .extend((0..outputs).map(|output| crate::ir::Inst::Output(output, Reg(output + 3))));
    flat.types = vec![Type::Number; flat.insts.len()];

    let column = |port, writable| Binding::new(port, Column::of_numbers(writable));
    let inputs = [10, 11].map(|slot| column(Port::Slot(slot), false));
    let bindings: Vec<_> = inputs
        .into_iter()
        .chain((0..outputs).map(|output| column(Port::Output(output), true)))
        .collect();
    let schedule = Schedule::new(flat, Shape::Group, &bindings);
    Lir::of_stage(&schedule, &schedule.stages[0]).unwrap()
}

/// The cases that do not branch, as single calls.
#[cfg(target_arch = "x86_64")]
pub(crate) fn straight_cases() -> Vec<CallLir> {
    let functions = cases()
        .into_iter()
        .filter_map(|(program, _)| specialised(program.info()));
    functions
        .filter_map(|function| CallLir::of_function(&function))
        .collect()
}

/// Where the code starts, and what keeps it there.
#[cfg(target_arch = "x86_64")]
pub(in crate::backend) fn executable(code: &MachineCode) -> (usize, impl Sized + use<>) {
    let permit = Permit::take(&Limits::new()).unwrap();
    let entry = module::link(&[code], permit).unwrap().remove(0);
    (entry.address, entry)
}

#[test]
fn every_case_compiles_for_every_target() {
    let functions: Vec<Function> = cases()
        .iter()
        .filter_map(|(program, _)| specialised(program.info()))
        .collect();
    assert!(functions.len() > 600);
    let lines: Vec<CallLir> = functions.iter().filter_map(CallLir::of_function).collect();
    assert!(lines.len() > 400);
    let every_operation = every_operation();

    for triple in [
        "aarch64-unknown-linux-gnu",
        "aarch64-apple-darwin",
        "aarch64-pc-windows-msvc",
        "x86_64-pc-windows-msvc",
        "x86_64-unknown-linux-gnu",
    ] {
        let isa = target(triple);
        let code = functions
            .iter()
            .map(|function| cranelift::function(&*isa, function, 1000, false));
        let calls = lines
            .iter()
            .rev()
            .step_by(4)
            .map(|line| cranelift::call(&*isa, line, false));
        let whole_loop =
            cranelift::whole_loop(&*isa, &every_operation, false).map(|code| code.code);
        for code in code.chain(calls).chain([whole_loop]).map(Option::unwrap) {
            let landing_pad = match triple {
                "aarch64-pc-windows-msvc" => &[][..],
                _ if triple.starts_with("aarch64") => &BTI_C,
                _ => &X86_LANDING_PAD,
            };
            assert!(
                code.bytes[code.entry..].starts_with(landing_pad),
                "{triple}"
            );
            assert_eq!(code.unwind.len(), usize::from(triple.contains("windows")));
        }
    }
}

/// Without AVX, FMA, blends or rounding instructions, Cranelift makes quite different code.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn baseline_x86_64_code_gives_the_same_bits() {
    let (isa, limits) = (target("x86_64-unknown-linux-gnu"), Limits::new());
    let mut compared = 0;
    for (program, mut context) in cases() {
        let Some(function) = specialised(program.info()) else {
            continue;
        };
        program.info().compiled.admit(&mut context).unwrap();
        let call = CallLir::of_function(&function).map(|call| cranelift::call(&*isa, &call, false));
        let branching = cranelift::function(&*isa, &function, limits.work, false);
        let start = context.clone();
        let Ok(expected) = program.eval_value(&mut context) else {
            continue;
        };
        for code in call.into_iter().chain([branching]) {
            let permit = Permit::take(&limits).unwrap();
            let entry = module::link(&[&code.unwrap()], permit).unwrap().remove(0);
            let mut copy = start.clone();
            // SAFETY: the code was made from this function.
            let result =
                unsafe { Native::new(entry, &function) }.run(&mut copy.cells, &mut [], None);
            if result != crate::Cell::RETRY {
                let registry = &program.info().compiled.registry;
                assert_eq!(registry.value(result), expected, "{program:?}");
                assert_eq!(copy.variables(), context.variables(), "{program:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1000);
}
