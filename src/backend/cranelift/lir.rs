//! From LIR to Cranelift IR, as a loop or as a single call.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F32X4, I32, I32X4, I64};
use cranelift_codegen::ir::{AbiParam, Block, BlockArg, InstBuilder, MemFlagsData, Type, Value};
use cranelift_frontend::FunctionBuilder;

use super::imports::import;
use super::vector;
use crate::backend::code::CHUNK_BYTES;
use crate::backend::symbol::Symbol;
use crate::math::Op;
use crate::value::cell::Cell;
use crate::vector::lir::{self, Address, BOUND, CHECKS_PER_SUM, CallLir, Inst, Lir};

const VECTOR_BYTES: u32 = 16;

/// What a loop can count on.
#[derive(Clone, Copy)]
pub(super) struct Machine {
    /// Whether the CPU multiplies and adds in one instruction.
    pub has_fma: bool,
    /// The registers that the LIR's own values leave free.
    pub spare_registers: usize,
}

/// The signature is [`LoopCode`](crate::backend::code::LoopCode)'s.
pub(super) fn lower_loop(lir: &Lir, vectors: u32, machine: Machine, builder: &mut FunctionBuilder) {
    let [entries, memory, start, end] = begin(builder, I64);
    let (body, done) = (builder.create_block(), builder.create_block());
    let [at, reached] = [body, done].map(|block| builder.append_block_param(block, I64));
    let mut lowering = Lowering::new(
        lir,
        [entries, memory, at],
        (done, at),
        machine.has_fma,
        builder,
    );
    lowering.pin(machine.spare_registers);
    lowering.builder.ins().jump(body, &[BlockArg::Value(start)]);

    lowering.builder.switch_to_block(body);
    lowering.insts();
    let next = builder
        .ins()
        .iadd_imm_u(at, i64::from(vectors * VECTOR_BYTES));
    let goes_on = builder.ins().icmp(IntCC::UnsignedLessThan, next, end);
    builder.ins().brif(
        goes_on,
        body,
        &[BlockArg::Value(next)],
        done,
        &[BlockArg::Value(next)],
    );

    builder.switch_to_block(done);
    builder.ins().return_(&[reached]);
    builder.seal_all_blocks();
}

/// `fn(slots, outputs, record) -> cell`
pub(super) fn lower_call(call: &CallLir, has_fma: bool, builder: &mut FunctionBuilder) {
    let [slots, outputs, record, _] = begin(builder, F32);
    for lir in call.attempts() {
        let next = builder.create_block();
        builder.append_block_param(next, I64);
        Lowering::new(
            lir,
            [slots, outputs, record],
            (next, slots),
            has_fma,
            builder,
        )
        .insts();
        builder.switch_to_block(next);
        builder.set_cold_block(next);
    }
    let cell = builder.ins().f32const(Cell::RETRY.float());
    builder.ins().return_(&[cell]);
    builder.seal_all_blocks();
}

fn begin(builder: &mut FunctionBuilder, result: Type) -> [Value; 4] {
    builder
        .func
        .signature
        .params
        .extend([AbiParam::new(I64); 4]);
    builder.func.signature.returns.push(AbiParam::new(result));
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    std::array::from_fn(|index| builder.block_params(entry)[index])
}

/// A host's column may start at any multiple of four bytes.
fn unaligned() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

struct Lowering<'a, 'f> {
    lir: &'a Lir,
    builder: &'a mut FunctionBuilder<'f>,
    arguments: [Value; 3],
    /// The block that bails out, and its argument.
    exit: (Block, Value),
    values: Vec<Option<Value>>,
    /// The entry that was used last, and the address of its rows.
    rows: Option<(u32, Value)>,
    /// The range checks add up their values' magnitudes or, with FMA, their squares. These are the
    /// total of the finished sums, and the current sum.
    sums: [Option<Value>; 2],
    checks: usize,
    has_fma: bool,
    /// The constant or uniform that was loaded last.
    loaded: Option<(lir::Value, Value)>,
}

impl<'a, 'f> Lowering<'a, 'f> {
    fn new(
        lir: &'a Lir,
        arguments: [Value; 3],
        exit: (Block, Value),
        has_fma: bool,
        builder: &'a mut FunctionBuilder<'f>,
    ) -> Self {
        Self {
            lir,
            builder,
            arguments,
            exit,
            values: vec![None; lir.insts.len()],
            rows: None,
            sums: [None; 2],
            checks: 0,
            has_fma,
            loaded: None,
        }
    }

    /// Ahead of a loop, loads the most used constants and uniforms.
    fn pin(&mut self, registers: usize) {
        let mut uses = vec![0_u32; self.lir.insts.len()];
        let operands = self.lir.insts.iter().flat_map(Inst::operands);
        operands
            .filter(|operand| self.lir.insts[operand.index()].is_invariant())
            .for_each(|operand| uses[operand.index()] += 1);
        let mut candidates: Vec<usize> = (0..uses.len()).filter(|&value| uses[value] > 0).collect();
        candidates.sort_by_key(|&value| std::cmp::Reverse(uses[value]));
        for &value in candidates.iter().take(registers) {
            self.values[value] = Some(self.value(lir::Value(value as u32)));
        }
    }

    fn insts(mut self) {
        for (index, &inst) in self.lir.insts.iter().enumerate() {
            self.values[index] = self.inst(inst).or(self.values[index]);
        }
    }

    /// A constant or a uniform that is not pinned is loaded anew, or it would crowd out the other
    /// values. An instruction's copies for other vectors of rows follow it, and share that load.
    fn value(&mut self, value: lir::Value) -> Value {
        let loaded = self
            .loaded
            .filter(|loaded| loaded.0 == value)
            .map(|loaded| loaded.1);
        self.values[value.index()].or(loaded).unwrap_or_else(|| {
            let vector = match self.lir.insts[value.index()] {
                Inst::Load(address) => self.load(address),
                Inst::Constant(cell) => vector::constant(self.builder, cell.float()),
                inst => unreachable!("{inst:?} precedes its uses"),
            };
            self.loaded.insert((value, vector)).1
        })
    }

    fn first_lane(&mut self, value: lir::Value) -> Value {
        let vector = self.value(value);
        self.builder.ins().extractlane(vector, 0)
    }

    fn inst(&mut self, inst: Inst) -> Option<Value> {
        match inst {
            Inst::Constant(_) | Inst::Load(Address::Uniform(_)) => {}
            Inst::Load(address) => return Some(self.load(address)),
            Inst::Apply(primitive, operands) => {
                let mut values = [self.value(operands[0]); 3];
                (1..primitive.arity())
                    .for_each(|index| values[index] = self.value(operands[index]));
                return Some(vector::primitive(
                    self.builder,
                    primitive,
                    values,
                    self.has_fma,
                ));
            }
            Inst::Lookup(table, position) => return Some(self.lookup(table, position)),
            Inst::Call(op, _) => {
                let arguments: Vec<Value> = inst
                    .operands()
                    .iter()
                    .map(|&operand| self.first_lane(operand))
                    .collect();
                let callee = import(Symbol::Math(op), self.builder.func);
                let call = self.builder.ins().call(callee, &arguments);
                let result = self.builder.inst_results(call)[0];
                return Some(self.builder.ins().splat(F32X4, result));
            }
            Inst::Blend(lanes, operands) => {
                let [kept, merged] = operands.map(|operand| self.value(operand));
                let mask = [0, 1, 2, 3]
                    .map(|lane| [Cell::FALSE, Cell::TRUE][usize::from(lanes >> lane & 1)].float());
                let mask = vector::lanes(self.builder, mask);
                return Some(self.builder.ins().bitselect(mask, merged, kept));
            }
            Inst::Broadcast(lane, value) => {
                let vector = self.value(value);
                return Some(vector::shuffle(self.builder, [vector; 2], [lane; 4]));
            }
            Inst::Store(address, value) => {
                let value = match address {
                    Address::Rows { .. } => self.value(value),
                    _ => self.first_lane(value),
                };
                let (base, offset) = self.address(address);
                self.builder.ins().store(unaligned(), value, base, offset);
            }
            Inst::CheckRange(value) => self.check_range(value),
            Inst::BailOut => self.bail_out(),
            Inst::Guard(guard) => {
                let (base, offset) = self.address(Address::Slot(guard.slot));
                let bits = self.builder.ins().load(I32, unaligned(), base, offset);
                let holds = self.builder.ins().icmp_imm_u(
                    IntCC::UnsignedLessThan,
                    bits,
                    i64::from(guard.limit.bits()),
                );
                self.bail_out_unless(holds);
            }
            Inst::Return(value) => {
                let cell = self.first_lane(value);
                self.builder.ins().return_(&[cell]);
            }
        }
        None
    }

    fn check_range(&mut self, value: lir::Value) {
        let (value, sum) = (self.value(value), self.sums[1]);
        self.sums[1] = Some(if self.has_fma {
            let sum = sum.unwrap_or_else(|| vector::constant(self.builder, 1.0));
            self.builder.ins().fma(value, value, sum)
        } else {
            let magnitude = vector::inline(self.builder, Op::Abs, [value; 3]);
            sum.map_or(magnitude, |sum| self.builder.ins().fadd(sum, magnitude))
        });
        self.checks += 1;
        if self.checks.is_multiple_of(CHECKS_PER_SUM) {
            self.end_sum();
        }
    }

    fn end_sum(&mut self) {
        let sums = self.sums.into_iter().flatten();
        self.sums = [sums.reduce(|a, b| self.builder.ins().fadd(a, b)), None];
    }

    fn bail_out(&mut self) {
        self.end_sum();
        let Some(sum) = self.sums[0] else { return };
        let limit = vector::constant(
            self.builder,
            if self.has_fma { BOUND * BOUND } else { BOUND },
        );
        let is_within = self.builder.ins().fcmp(FloatCC::LessThan, sum, limit);
        // On x86, `vall_true` would compare the mask once more.
        let holds = if cfg!(target_arch = "x86_64") {
            let lanes = self.builder.ins().vhigh_bits(I32, is_within);
            self.builder.ins().icmp_imm_u(IntCC::Equal, lanes, 0b1111)
        } else {
            self.builder.ins().vall_true(is_within)
        };
        self.bail_out_unless(holds);
    }

    fn bail_out_unless(&mut self, holds: Value) {
        let (next, (exit, argument)) = (self.builder.create_block(), self.exit);
        self.builder
            .ins()
            .brif(holds, next, &[], exit, &[BlockArg::Value(argument)]);
        self.builder.switch_to_block(next);
    }

    fn address(&mut self, address: Address) -> (Value, i32) {
        let [first, second, third] = self.arguments;
        let (base, offset) = match address {
            Address::Rows { entry, vector } => {
                let rows = self.rows.filter(|rows| rows.0 == entry).unwrap_or_else(|| {
                    let start = self.builder.ins().load(
                        I64,
                        MemFlagsData::trusted(),
                        first,
                        8 * entry as i32,
                    );
                    (entry, self.builder.ins().iadd(start, third))
                });
                (self.rows.insert(rows).1, vector * VECTOR_BYTES)
            }
            Address::Uniform(uniform) => (second, (1 + uniform) * CHUNK_BYTES as u32),
            Address::Slot(slot) => (first, 4 * slot),
            Address::Output(output) => (second, 4 * output),
            Address::Field(field) => (third, 4 * field),
        };
        (base, offset as i32)
    }

    fn load(&mut self, address: Address) -> Value {
        let (base, offset) = self.address(address);
        match address {
            Address::Rows { .. } => self.builder.ins().load(F32X4, unaligned(), base, offset),
            Address::Uniform(_) => {
                self.builder
                    .ins()
                    .load(F32X4, MemFlagsData::trusted(), base, offset)
            }
            _ => {
                let scalar = self.builder.ins().load(F32, unaligned(), base, offset);
                self.builder.ins().splat(F32X4, scalar)
            }
        }
    }

    fn lookup(&mut self, table: u32, position: lir::Value) -> Value {
        let start = self.lir.tables[table as usize]
            .entries()
            .as_ptr()
            .expose_provenance();
        let (start, positions) = (
            self.builder.ins().iconst(I64, start as i64),
            self.value(position),
        );
        let indices = self.builder.ins().fcvt_to_sint_sat(I32X4, positions);
        (0..4).fold(positions, |entries, lane| {
            let index = self.builder.ins().extractlane(indices, lane);
            let index = self.builder.ins().uextend(I64, index);
            let offset = self.builder.ins().ishl_imm_u(index, 2);
            let address = self.builder.ins().iadd(start, offset);
            let entry = self
                .builder
                .ins()
                .load(F32, MemFlagsData::trusted(), address, 0);
            self.builder.ins().insertlane(entries, entry, lane)
        })
    }
}
