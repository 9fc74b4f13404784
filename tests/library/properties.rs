//! Rules that hold for every program.

use std::cell::Cell;

use molang_jit::{Backend, Direct, Engine, Options, Role, Slot, Value};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::differential;
use crate::generator::{awkward_numbers, math_functions};
use crate::runners::{GENERATED, RUNNERS, Runner};

#[test]
fn back_ends_agree_on_results_variables_and_calls() {
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let cases = config.cases;
    let counts = Cell::new([0; 7]);
    let outcome = TestRunner::new(config).run(&vec(any::<u8>(), 1500), |bytes| {
        differential::check_one(&bytes);
        let coverage = differential::check(&bytes);
        let [widest, middle, narrowest] = coverage.looped;
        let taken = [
            coverage.native,
            coverage.vectorised,
            coverage.stopped,
            coverage.direct,
            widest,
            middle,
            narrowest,
        ];
        counts.set(std::array::from_fn(|path| {
            counts.get()[path] + u32::from(taken[path])
        }));
        Ok(())
    });
    outcome.unwrap();
    // A generator that only reached the fallbacks would prove little.
    let [native, vectorised, stopped, generated @ ..] = counts.get();
    assert!(
        generated.iter().all(|&count| count > cases / 4) || cfg!(not(feature = "jit")),
        "{generated:?} of {cases}"
    );
    assert!(
        native > cases / 2 || cfg!(not(feature = "jit")),
        "{native} of {cases}"
    );
    assert!(
        vectorised > cases / 3 && stopped > 0,
        "{vectorised} and {stopped} of {cases}"
    );
}

/// The generated programs are too small to run a code generator out of registers.
#[test]
fn groups_with_more_values_than_registers_agree() {
    let mut state = 1_u32;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        (state >> 8) as usize % bound
    };
    let forms = [
        "A + B",
        "A - B",
        "A * B / 9",
        "A < B ? B : C",
        "math.sin(A * 50) - B",
        "math.cos(A) + math.mod(B, 3)",
        "math.min(A, B) / (C + 9)",
        "math.atan(A) / 50 - B",
    ];
    for round in 0..8 {
        let engine = Engine::new();
        let source = |step: usize| {
            let form = forms[below(forms.len() - round % 2)].to_owned();
            let value = ["A", "B", "C"].iter().fold(form, |form, operand| {
                form.replace(operand, &format!("v.n{}", below(step + 6)))
            });
            format!(
                "v.n{} = {value}; return v.n{} - this;",
                step + 6,
                below(step + 7)
            )
        };
        let sources: Vec<String> = (0..200).map(source).collect();
        let slots: Vec<Slot> = (0..6)
            .map(|input| engine.slot(&format!("v.n{input}")).unwrap())
            .collect();
        let roles: Vec<Role> = slots
            .iter()
            .copied()
            .map(Role::Input)
            .chain((0..200).map(Role::Output))
            .collect();
        let before: Vec<f32> = (0..37 * roles.len())
            .map(|_| below(400) as f32 / 100.0 - 2.0)
            .collect();
        let results = RUNNERS.map(|runner| {
            let group = engine
                .compile_group(&sources, &runner.options(Options::new()))
                .unwrap();
            let (mut records, mut batch) = (before.clone(), group.batch());
            if let Runner::Batch(_, backend) = runner {
                batch
                    .rows(37)
                    .records_mut(&mut records, &roles)
                    .run()
                    .unwrap();
                assert!(
                    backend != GENERATED || batch.backend() == GENERATED,
                    "{runner:?}"
                );
                return records;
            }
            let (mut context, mut direct) = (engine.context(), group.direct(&slots).unwrap());
            for (row, record) in records.chunks_mut(roles.len()).enumerate() {
                let (inputs, outputs) = record.split_at_mut(slots.len());
                slots
                    .iter()
                    .zip(&*inputs)
                    .for_each(|(&slot, &input)| context.set(slot, input));
                match row % 2 {
                    0 => group.eval_into(&mut context, outputs).unwrap(),
                    _ => direct.call_into(inputs, outputs).unwrap(),
                }
            }
            records
        });
        for (runner, records) in RUNNERS.iter().zip(&results) {
            assert!(*records == results[0], "{runner:?}, round {round}");
        }
    }
}

/// One awkward row sends a whole block to the kernels, so here each row is a run of its own, or a
/// direct call. Gives the bits at each width.
fn rows_apart(
    engine: &Engine,
    source: &str,
    columns: &[(Slot, &[f32]); 3],
) -> impl Iterator<Item = Vec<u32>> {
    [
        (512, false),
        (256, false),
        (128, false),
        (512, true),
        (0, true),
    ]
    .into_iter()
    .map(move |(bits, is_direct)| {
        let program = engine
            .compile_with(source, &Options::new().max_vector_bits(bits))
            .unwrap();
        let (mut batch, slots) = (program.batch(), columns.map(|(slot, _)| slot));
        let mut direct = is_direct.then(|| program.direct(&slots).unwrap());
        let row = |row: usize| {
            let (record, mut result) = (columns.map(|(_, column)| column[row]), [f32::NAN]);
            let context = direct
                .as_mut()
                .map_or(batch.context_mut(), Direct::context_mut);
            context.seed(0);
            context.set_row(row as u32);
            match &mut direct {
                Some(direct) => result[0] = direct.call(&record),
                None => batch
                    .rows(1)
                    .records(&record, &slots.map(Role::Input))
                    .output(0, &mut result)
                    .run()
                    .unwrap(),
            }
            result[0].to_bits()
        };
        (0..columns[0].1.len()).map(row).collect()
    })
}

/// Folding would hide a back end's own arithmetic, and a constant operand takes other rewrites.
#[test]
fn every_operation_agrees_with_a_constant_on_either_side_or_neither() {
    let numbers = awkward_numbers();
    let operators = [
        "+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "&&", "||",
    ]
    .map(|operator| format!("A {operator} B"));
    let calls = math_functions()
        .iter()
        .map(|&(name, arity)| format!("math.{name}({})", ["A", "B", "v.t"][..arity].join(", ")));
    let (a, b): (Vec<f32>, Vec<f32>) = numbers
        .iter()
        .flat_map(|&a| numbers.iter().map(move |&b| (a, b)))
        .unzip();
    let t: Vec<f32> = numbers
        .iter()
        .cycle()
        .step_by(7)
        .take(a.len())
        .copied()
        .collect();

    for template in operators.into_iter().chain(calls) {
        let mut operands = vec![["v.a".to_owned(), "v.b".to_owned()]];
        for constant in
            [0.0, 1.0, 2.0, 3.0, -0.1, 3e38].map(|constant| format!("({})", Value::from(constant)))
        {
            if template.contains('B') && !template.contains("ease") {
                operands.extend([
                    [constant.clone(), "v.b".to_owned()],
                    ["v.a".to_owned(), constant],
                ]);
            }
        }
        for [left, right] in operands {
            let source = template.replace('A', &left).replace('B', &right);
            let engine = Engine::new();
            let columns = [("v.a", &a), ("v.b", &b), ("v.t", &t)]
                .map(|(name, column)| (engine.slot(name).unwrap(), &column[..]));
            let reference = Options::new().backend(Backend::Interpreter).optimise(false);
            let expected = crate::runners::singly(
                &engine.compile_with(&source, &reference).unwrap(),
                &engine,
                &columns,
            );
            assert!(
                expected
                    .iter()
                    .all(|bits| f32::from_bits(*bits).is_finite()),
                "{source}"
            );
            for runner in RUNNERS {
                assert!(
                    runner.rows(&engine, &source, &columns) == expected,
                    "{runner:?} on {source}"
                );
            }
            assert!(
                rows_apart(&engine, &source, &columns).all(|results| results == expected),
                "{source}"
            );
        }
    }
}

/// The other tests compare back ends on one CPU. This snapshot compares one CPU with another.
#[test]
fn math_gives_the_same_bits_on_every_cpu() {
    // Any bits at all, then numbers within ±256, then within ±2.
    let column = |seed: u32| -> Vec<f32> {
        let number = |row: u32| match ((row + seed) * (row + 1)).wrapping_mul(0x9E37_79B9) {
            bits if row < 256 => f32::from_bits(bits),
            bits => bits as i32 as f32 / (1 << if row < 512 { 23 } else { 30 }) as f32,
        };
        (0..1024).map(number).collect()
    };
    let (engine, values) = (Engine::new(), [1, 1000, 1_000_000].map(column));
    let names = ["v.a", "v.b", "v.c"];
    let columns = [0, 1, 2].map(|n| (engine.slot(names[n]).unwrap(), &values[n][..]));
    let line = |&(name, arity): &(&str, usize)| {
        let source = format!("math.{name}({})", names[..arity].join(", "));
        let results = crate::runners::singly(&engine.compile(&source).unwrap(), &engine, &columns);
        let digest = results.into_iter().fold(0_u64, |digest, bits| {
            (digest.rotate_left(5) ^ u64::from(bits)).wrapping_mul(0x0100_0000_01B3)
        });
        format!("{digest:016x} {name}\n")
    };
    insta::assert_snapshot!(math_functions().iter().map(line).collect::<String>());
}

#[test]
fn the_generator_knows_every_math_name() {
    let is_known = |name| math_functions().iter().any(|&(known, _)| known == name);
    let mut others: Vec<&str> = molang_jit::math_names()
        .filter(|&name| !is_known(name))
        .collect();
    others.sort_unstable();
    assert_eq!(others, ["die_roll", "die_roll_integer", "e", "pi"]);
}
