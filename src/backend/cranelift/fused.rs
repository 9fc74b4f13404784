//! A run of a batch's arithmetic as one loop: `fn(table, rows) -> overflowed`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I8, I64};
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;
use foldhash::HashMap;

use super::isa;
use super::module::{Generator, MachineCode, Module, Permit};
use super::native::FusedLoop;
use super::speculation::{Operand, Speculation, Watch};
use super::vector;
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::batch::{Input, LANES, Run, RunStep};
use crate::value::cell::Cell;

const VECTOR_BYTES: usize = 16;

/// Compiles runs into one module. If `speculate` is set, a loop may report an overflow instead of
/// cleaning it away, and its outputs are then worthless.
pub(crate) fn compile_loops(
    runs: &[Run],
    speculate: bool,
    limits: &Limits,
) -> Result<Vec<FusedLoop>, Fallback> {
    // Cranelift's optimiser would undo the interleaving, and has little else to find here.
    let (isa, permit): (&isa::Isa, Permit) = (isa::host(false)?, Permit::take(limits)?);
    let mut generator: Generator = Generator::new(&**isa);
    let code = runs
        .iter()
        .map(|run| generator.generate(|builder| lower(run, speculate, builder)));
    let code: Vec<MachineCode> = code.collect::<Result<_, _>>()?;
    Ok(Module::link(isa, &code, permit)?
        .into_iter()
        .map(FusedLoop::new)
        .collect())
}

pub(super) fn lower(run: &Run, speculate: bool, builder: &mut FunctionBuilder) {
    builder
        .func
        .signature
        .params
        .extend([AbiParam::new(I64); 2]);
    builder
        .func
        .signature
        .returns
        .push(AbiParam::new(I8).uext());
    let [entry, body, done]: [Block; 3] = [(); 3].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [table, rows]: [Value; 2] = std::array::from_fn(|index| builder.block_params(entry)[index]);
    let end: Value = builder
        .ins()
        .ishl_imm_u(rows, i64::from(size_of::<f32>().ilog2()));
    let start: Value = builder.ins().iconst(I64, 0);
    let mut speculation: Option<Speculation> =
        speculate.then(|| Speculation::new(builder, Watch::AllLanes));
    let pointers: HashMap<u32, Value> = load_pointers(run, table, builder);
    builder.ins().jump(body, &[BlockArg::Value(start)]);

    let at: Value = builder.append_block_param(body, I64);
    builder.switch_to_block(body);
    let copies: usize = copies(run);
    Pass {
        builder,
        pointers,
        constants: HashMap::default(),
        at,
    }
    .steps(run, copies, speculation.as_mut());
    let next: Value = builder.ins().iadd_imm_u(at, (copies * VECTOR_BYTES) as i64);
    let goes_on: Value = builder.ins().icmp(IntCC::UnsignedLessThan, next, end);
    builder
        .ins()
        .brif(goes_on, body, &[BlockArg::Value(next)], done, &[]);

    builder.switch_to_block(done);
    builder.seal_all_blocks();
    let overflowed: Option<Value> =
        speculation.and_then(|speculation| speculation.has_overflowed(builder));
    let overflowed: Value = overflowed.unwrap_or_else(|| builder.ins().iconst(I8, 0));
    builder.ins().return_(&[overflowed]);
}

fn load_pointers(run: &Run, table: Value, builder: &mut FunctionBuilder) -> HashMap<u32, Value> {
    let mut pointers: HashMap<u32, Value> = HashMap::default();
    for step in &run.steps {
        let read = step.inputs.iter().filter_map(|input| match *input {
            Input::Uniform(entry) | Input::Rows(entry) => Some(entry),
            Input::Step(_) | Input::Constant(_) => None,
        });
        for entry in read.chain(step.to) {
            let load = || {
                builder
                    .ins()
                    .load(I64, MemFlagsData::trusted(), table, entry as i32 * 8)
            };
            pointers.entry(entry).or_insert_with(load);
        }
    }
    pointers
}

/// How many vectors of rows to work on side by side. One alone would leave the CPU waiting on each
/// step of a chain; too many would not fit the registers.
fn copies(run: &Run) -> usize {
    let mut last_use: Vec<usize> = (0..run.steps.len()).collect();
    for (user, step) in run.steps.iter().enumerate() {
        step.earlier_steps()
            .for_each(|earlier| last_use[earlier] = user);
    }
    let live_after = |step: usize| {
        last_use[..=step]
            .iter()
            .filter(|&&user| user > step)
            .count()
    };
    match (0..run.steps.len()).map(live_after).max() {
        Some(..=4) => LANES / 4,
        Some(..=7) => 2,
        _ => 1,
    }
}

/// The loop's body.
struct Pass<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    pointers: HashMap<u32, Value>,
    /// Those of the step at hand, which its copies share.
    constants: HashMap<Cell, Value>,
    /// How many bytes of each column are done.
    at: Value,
}

impl Pass<'_, '_> {
    fn steps(&mut self, run: &Run, copies: usize, mut speculation: Option<&mut Speculation>) {
        let mut ends_chain: Vec<bool> = run.steps.iter().map(|step| step.to.is_some()).collect();
        for step in run
            .steps
            .iter()
            .filter(|step| !step.op.passes_on_overflow())
        {
            step.earlier_steps()
                .for_each(|earlier| ends_chain[earlier] = true);
        }

        let mut values: Vec<Vec<Operand>> = vec![Vec::new(); copies];
        for (step, ends_chain) in run.steps.iter().zip(ends_chain) {
            self.constants.clear();
            for (copy, values) in values.iter_mut().enumerate() {
                let offset: i32 = (copy * VECTOR_BYTES) as i32;
                let mut operands: [Operand; 3] = [self.input(step.inputs[0], values, offset); 3];
                for (operand, input) in operands
                    .iter_mut()
                    .zip(step.inputs)
                    .take(step.op.arity())
                    .skip(1)
                {
                    *operand = self.input(input, values, offset);
                }
                let result: Operand = match &mut speculation {
                    Some(speculation) => {
                        speculation.apply(self.builder, step.op, operands, ends_chain)
                    }
                    None => {
                        vector::inline(self.builder, step.op, operands.map(|operand| operand.value))
                            .into()
                    }
                };
                self.store(step, result.value, offset);
                values.push(result);
            }
        }
        if let Some(speculation) = speculation {
            speculation.end_pass(self.builder);
        }
    }

    fn input(&mut self, input: Input, values: &[Operand], offset: i32) -> Operand {
        let (address, offset): (Value, i32) = match input {
            Input::Step(earlier) => return values[earlier],
            Input::Constant(cell) => {
                let load = || vector::constant(self.builder, cell.float());
                return (*self.constants.entry(cell).or_insert_with(load)).into();
            }
            Input::Uniform(entry) => (self.pointers[&entry], 0),
            Input::Rows(entry) => (self.address(entry), offset),
        };
        self.builder
            .ins()
            .load(F32X4, unaligned(), address, offset)
            .into()
    }

    fn store(&mut self, step: &RunStep, mut value: Value, offset: i32) {
        if let Some(to) = step.to {
            if step.is_published {
                value = vector::inline(self.builder, step.op.publisher(), [value; 3]);
            }
            let address: Value = self.address(to);
            self.builder
                .ins()
                .store(unaligned(), value, address, offset);
        }
    }

    fn address(&mut self, entry: u32) -> Value {
        self.builder.ins().iadd(self.pointers[&entry], self.at)
    }
}

/// A host's column may start at any multiple of four bytes.
fn unaligned() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}
