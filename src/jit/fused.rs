//! A run of a batch's arithmetic as one loop: `fn(table, rows) -> overflowed`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I8, I64};
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::FunctionBuilder;

use super::isa;
use super::module::{Generator, MachineCode, Module, Permit};
use super::native::FusedLoop;
use super::vector::{self, Operand, Speculation, passes_on_overflow};
use crate::batch::{Input, LANES, Run};
use crate::fallback::Fallback;
use crate::limits::Limits;

const VECTOR_BYTES: usize = 16;

/// Compiles runs into one module. If `speculate` is set, a loop may report an overflow instead of
/// cleaning it away, and its outputs are then worthless.
pub(crate) fn compile_loops(
    runs: &[Run],
    speculate: bool,
    limits: &Limits,
) -> Result<Vec<FusedLoop>, Fallback> {
    let (isa, permit): (&isa::Isa, Permit) = (isa::host(true)?, Permit::take(limits)?);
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
    builder.func.signature.returns.push(AbiParam::new(I8));
    let [entry, body, done]: [Block; 3] = [(); 3].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [table, rows]: [Value; 2] = std::array::from_fn(|index| builder.block_params(entry)[index]);
    let end: Value = builder.ins().imul_imm_u(rows, size_of::<f32>() as i64);
    let start: Value = builder.ins().iconst(I64, 0);
    let mut speculation: Option<Speculation> = speculate.then(|| Speculation::new(builder));
    builder.ins().jump(body, &[BlockArg::Value(start)]);

    let at: Value = builder.append_block_param(body, I64);
    builder.switch_to_block(body);
    // A short run is repeated, or the loop's own upkeep would be much of its time.
    let copies: usize = if run.steps.len() <= 8 { LANES / 4 } else { 1 };
    for copy in 0..copies {
        let mut pass: Pass = Pass {
            builder,
            table,
            at,
            offset: (copy * VECTOR_BYTES) as i32,
        };
        pass.steps(run, speculation.as_mut());
    }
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

/// The code for four rows.
struct Pass<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    table: Value,
    at: Value,
    offset: i32,
}

impl Pass<'_, '_> {
    fn steps(&mut self, run: &Run, mut speculation: Option<&mut Speculation>) {
        let mut ends_chain: Vec<bool> = run.steps.iter().map(|step| step.to.is_some()).collect();
        for step in run.steps.iter().filter(|step| !passes_on_overflow(step.op)) {
            for input in step.inputs {
                if let Input::Step(earlier) = input {
                    ends_chain[earlier] = true;
                }
            }
        }

        let mut values: Vec<Operand> = Vec::with_capacity(run.steps.len());
        for (step, ends_chain) in run.steps.iter().zip(ends_chain) {
            let operands: [Operand; 3] = step.inputs.map(|input| self.input(input, &values));
            let result: Operand = match &mut speculation {
                Some(speculation) => speculation.apply(self.builder, step.op, operands, ends_chain),
                None => {
                    vector::inline(self.builder, step.op, operands.map(|operand| operand.value))
                        .into()
                }
            };
            if let Some(to) = step.to {
                let value: Value = match step.is_published {
                    true => vector::inline(self.builder, step.op.publisher(), [result.value; 3]),
                    false => result.value,
                };
                let address: Value = self.address(to);
                self.builder.ins().store(
                    MemFlagsData::new().with_notrap(),
                    value,
                    address,
                    self.offset,
                );
            }
            values.push(result);
        }
    }

    fn input(&mut self, input: Input, values: &[Operand]) -> Operand {
        match input {
            Input::Step(earlier) => values[earlier],
            Input::Constant(cell) => vector::constant(self.builder, cell.float()).into(),
            Input::Uniform(entry) => {
                let address: Value = self.pointer(entry);
                self.builder
                    .ins()
                    .load(F32X4, unchanging(), address, 0)
                    .into()
            }
            Input::Rows(entry) => {
                let address: Value = self.address(entry);
                self.builder
                    .ins()
                    .load(
                        F32X4,
                        MemFlagsData::new().with_notrap(),
                        address,
                        self.offset,
                    )
                    .into()
            }
        }
    }

    fn pointer(&mut self, entry: u32) -> Value {
        self.builder
            .ins()
            .load(I64, unchanging(), self.table, entry as i32 * 8)
    }

    fn address(&mut self, entry: u32) -> Value {
        let pointer: Value = self.pointer(entry);
        self.builder.ins().iadd(pointer, self.at)
    }
}

/// For memory that the loop does not write, so that Cranelift may load it once, before the loop.
fn unchanging() -> MemFlagsData {
    MemFlagsData::trusted().with_readonly().with_can_move()
}
