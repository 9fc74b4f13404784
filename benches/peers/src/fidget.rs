//! The five formulas on fidget's JIT.
//!
//! They are bare functions, which spares them a shape's transform, and tapes and evaluators are
//! made once. fidget has no degrees, powers or loops, so those are spelled out.

use std::array;
use std::time::{Duration, Instant};

use fidget::context::{Context, Node, Tree};
use fidget::eval::{BulkEvaluator, Function, MathFunction, TracingEvaluator};
use fidget::jit::JitFunction;
use fidget::var::Var;

use crate::race::{Agreement, Contestant, Outcome};
use crate::rows::Rows;

pub const FIDGET_POINT: &str = "fidget, point";
pub const FIDGET_SIMD: &str = "fidget, SIMD";

const DEGREE: f32 = std::f32::consts::PI / 180.0;

pub fn w1([age]: [Tree; 1]) -> Tree {
    0.1 - age * 0.1
}

pub fn w2([age, lifetime, random]: [Tree; 3]) -> Tree {
    let share: Tree = age.clone() / lifetime;
    let is_young: Tree = Tree::constant(0.5).compare(age).max(0.0);
    let young: Tree = 0.2 + share.clone() * (1.0 - 0.2);
    let old: Tree = (Tree::constant(1.0) - share).max(0.0).min(1.0) * random;
    // What its `less_than` and `if_nonzero_else` build.
    is_young.and(young).or(is_young.not().and(old))
}

pub fn w3([distance, speed]: [Tree; 2]) -> Tree {
    (distance * 38.17 * DEGREE).cos() * 80.0 * speed
}

pub fn w4([age, lifetime, random]: [Tree; 3]) -> Tree {
    let sine: Tree = ((age.clone() * 360.0 + random * 360.0) * DEGREE).sin();
    let power: Tree = ((Tree::constant(1.0) - age.clone() / lifetime).ln() * 2.5).exp();
    sine * power + (age.clone() * 90.0 * DEGREE).cos() * (-age).exp()
}

pub fn w5([random]: [Tree; 1]) -> Tree {
    let (mut a, mut b): (Tree, Tree) = (Tree::constant(0.0), Tree::constant(1.0));
    for _ in 0..20 {
        (a, b) = (b.clone(), a + b * random.clone());
    }
    b
}

pub fn contestants<const N: usize>(
    formula: fn([Tree; N]) -> Tree,
    rows: &Rows<N>,
    agreement: Agreement,
) -> Outcome<[Contestant<'_>; 2]> {
    let vars: [Var; N] = array::from_fn(|_| Var::new());
    let mut context: Context = Context::new();
    let root: Node = context.import(&formula(vars.map(Tree::from)));
    let function: JitFunction = JitFunction::new(&context, &[root])?;

    // It numbers the variables in its own order.
    let mut columns: [&[f32]; N] = [&[]; N];
    for (var, column) in vars.iter().zip(rows.columns(rows.count)) {
        columns[function.vars().get(var).ok_or("fidget lost an input")?] = column;
    }

    let tape = function.point_tape(Default::default());
    let mut evaluator = JitFunction::new_point_eval();
    let points: Contestant = Contestant::new(FIDGET_POINT, agreement, move |results| {
        let columns: [&[f32]; N] = columns.map(|column| &column[..results.len()]);
        for (row, result) in results.iter_mut().enumerate() {
            let point: [f32; N] = columns.map(|column| column[row]);
            *result = evaluator.eval(&tape, &point)?.0[0];
        }
        Ok(())
    });

    let tape = function.float_slice_tape(Default::default());
    let mut evaluator = JitFunction::new_float_slice_eval();
    // It keeps the results in a buffer of its own, and copying them out is not timed.
    let run = move |results: &mut [f32]| -> Outcome<Duration> {
        let start: Instant = Instant::now();
        let output = evaluator.eval(&tape, &columns)?;
        let time: Duration = start.elapsed();
        results.copy_from_slice(&output[0]);
        Ok(time)
    };
    Ok([points, Contestant::self_timed(FIDGET_SIMD, agreement, run)])
}
