//! From a specialised function to Cranelift IR: `fn(slots, outputs, sites, calls) -> cell`.

mod control;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F32X4, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, FuncRef, InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind,
    Value,
};
use cranelift_frontend::{FunctionBuilder, Variable};
use foldhash::{HashMap, HashSet};

use super::imports::import;
use super::speculation::{Operand, Speculation};
use super::vector;
use crate::backend::symbol::Symbol;
use crate::ir::{Function, Inst, Place, Reg};
use crate::math::Op;
use crate::value::cell::Cell;
use control::Open;

struct Lowering<'a, 'f> {
    function: &'a Function,
    builder: &'a mut FunctionBuilder<'f>,
    slots: Value,
    written: HashSet<u32>,
    outputs: Value,
    calls: [Value; 2],
    values: Vec<Operand>,
    /// For each input that is read as a number, its cell.
    cells: HashMap<Reg, Value>,
    locals: Vec<Variable>,
    work: Variable,
    open: Vec<Open>,
    speculation: Option<Speculation>,
    ends_chain: Vec<bool>,
    /// The block that bails out, once anything needs it.
    retry: Option<Block>,
    arguments: Option<StackSlot>,
    symbols: HashMap<Symbol, FuncRef>,
}

pub(super) fn lower(function: &Function, work: usize, builder: &mut FunctionBuilder) {
    builder
        .func
        .signature
        .params
        .extend([AbiParam::new(I64); 4]);
    builder.func.signature.returns.push(AbiParam::new(F32));
    let entry = builder.create_block();
    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    builder.seal_block(entry);
    let [slots, outputs, sites, calls]: [Value; 4] =
        std::array::from_fn(|index| builder.block_params(entry)[index]);

    // After a call or an output, it is too late to bail out for an overflow.
    let can_bail_out = !function
        .insts
        .iter()
        .any(|inst| matches!(inst, Inst::Call(_) | Inst::Output(..)));
    let mut lowering: Lowering = Lowering {
        function,
        slots,
        written: function
            .insts
            .iter()
            .filter(|inst| matches!(inst, Inst::Write(..)))
            .filter_map(|inst| inst.slot())
            .collect(),
        outputs,
        calls: [sites, calls],
        values: vec![slots.into(); function.insts.len()],
        cells: HashMap::default(),
        locals: (0..function.locals)
            .map(|_| builder.declare_var(F32X4))
            .collect(),
        work: builder.declare_var(I64),
        open: Vec::new(),
        speculation: can_bail_out.then(|| Speculation::new(builder)),
        ends_chain: chain_ends(function),
        retry: None,
        arguments: None,
        symbols: HashMap::default(),
        builder,
    };
    lowering.prologue(work);
    (0..function.insts.len()).for_each(|index| lowering.instruction(index));
    lowering.epilogue();
}

/// For each register, whether some use of it would swallow or keep an overflow.
fn chain_ends(function: &Function) -> Vec<bool> {
    let mut ends: Vec<bool> = vec![false; function.insts.len()];
    for (index, inst) in function.insts.iter().enumerate() {
        if !matches!(inst, Inst::Apply(op, _) if op.propagates_overflow()) {
            function.for_each_operand(index, |reg| ends[reg.index()] = true);
        }
    }
    ends
}

/// For memory that the function does not write, which Cranelift may then load where it likes.
fn unchanging() -> MemFlagsData {
    MemFlagsData::trusted().with_readonly().with_can_move()
}

fn offset(index: u32) -> i32 {
    (index * size_of::<Cell>() as u32) as i32
}

impl Lowering<'_, '_> {
    fn prologue(&mut self, work: usize) {
        let work = self
            .builder
            .ins()
            .iconst(I64, i64::try_from(work).unwrap_or(i64::MAX));
        self.builder.def_var(self.work, work);
        for guard in &self.function.guards {
            let bits = self.builder.ins().load(
                I32,
                MemFlagsData::trusted(),
                self.slots,
                offset(guard.slot),
            );
            let limit: i64 = guard.limit.bits().into();
            let fails =
                self.builder
                    .ins()
                    .icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, bits, limit);
            self.retry_if(fails);
        }
    }

    fn epilogue(&mut self) {
        if let Some(retry) = self.retry {
            self.enter(retry);
            self.builder.set_cold_block(retry);
            let cell = self.builder.ins().f32const(Cell::RETRY.float());
            self.builder.ins().return_(&[cell]);
        }
    }

    fn instruction(&mut self, index: usize) {
        let value: Value = match self.function.insts[index] {
            Inst::Const(cell) => vector::constant(self.builder, cell.float()),
            Inst::Apply(op, operands) => {
                return self.values[index] = self.apply(op, operands, index);
            }
            Inst::Read(place) => self.read(place),
            Inst::ReadNumber(place) => {
                let cell = self.read(place);
                self.cells.insert(Reg(index as u32), cell);
                vector::inline(self.builder, Op::AsNumber, [cell; 3])
            }
            Inst::This(output) => self.load(self.outputs, output, MemFlagsData::trusted()),
            Inst::Call(site) => self.call(site),
            Inst::EndIf { value } => self.end_if(value),
            effect => return self.effect(effect, index),
        };
        self.values[index] = value.into();
    }

    fn effect(&mut self, inst: Inst, index: usize) {
        match inst {
            Inst::Write(Place::Local(local), value) => self
                .builder
                .def_var(self.locals[local as usize], self.value(value)),
            Inst::Write(Place::Slot(slot), value) => {
                self.commit();
                self.store(self.slots, slot, self.value(value));
            }
            Inst::Output(output, value) => {
                let (number, zero): (Value, Value) =
                    (self.value(value), vector::constant(self.builder, 0.0));
                let without_negative_zero = self.builder.ins().fadd(number, zero);
                self.store(self.outputs, output, without_negative_zero);
            }
            Inst::Return(value) => {
                self.commit();
                let cell = self.scalar(value);
                self.builder.ins().return_(&[cell]);
            }
            Inst::Charge(cost) => {
                let before = self.builder.use_var(self.work);
                let left = self.builder.ins().iadd_imm_s(before, -i64::from(cost));
                self.builder.def_var(self.work, left);
                let is_spent = self
                    .builder
                    .ins()
                    .icmp_imm_s(IntCC::SignedLessThan, left, 0);
                self.retry_if(is_spent);
            }
            _ => self.control(inst, index),
        }
    }

    fn value(&self, reg: Reg) -> Value {
        self.values[reg.index()].value
    }

    fn scalar(&mut self, reg: Reg) -> Value {
        let vector = self.value(reg);
        self.builder.ins().extractlane(vector, 0)
    }

    fn load(&mut self, base: Value, index: u32, flags: MemFlagsData) -> Value {
        let scalar = self.builder.ins().load(F32, flags, base, offset(index));
        self.builder.ins().splat(F32X4, scalar)
    }

    fn store(&mut self, base: Value, index: u32, vector: Value) {
        let scalar = self.builder.ins().extractlane(vector, 0);
        self.builder
            .ins()
            .store(MemFlagsData::trusted(), scalar, base, offset(index));
    }

    fn read(&mut self, place: Place) -> Value {
        match place {
            Place::Slot(slot) if self.written.contains(&slot) => {
                self.load(self.slots, slot, MemFlagsData::trusted())
            }
            Place::Slot(slot) => self.load(self.slots, slot, unchanging()),
            Place::Local(local) => self.builder.use_var(self.locals[local as usize]),
        }
    }

    fn apply(&mut self, op: Op, regs: [Reg; 3], index: usize) -> Operand {
        let operands: [Operand; 3] = regs.map(|reg| match self.cells.get(&reg) {
            // A cell that is no number makes a quotient 0, just as the 0 that it stands for would.
            Some(&cell) if matches!(op, Op::Divide | Op::DivideUnlessTiny) => cell.into(),
            _ => self.values[reg.index()],
        });
        match &mut self.speculation {
            _ if op.is_costly() => {
                let arguments: Vec<Value> = regs[..op.arity()]
                    .iter()
                    .map(|&reg| self.scalar(reg))
                    .collect();
                self.call_symbol(Symbol::Math(op), &arguments).into()
            }
            Some(speculation) => {
                speculation.apply(self.builder, op, operands, self.ends_chain[index])
            }
            None => vector::inline(self.builder, op, operands.map(|operand| operand.value)).into(),
        }
    }

    fn call_symbol(&mut self, symbol: Symbol, arguments: &[Value]) -> Value {
        let callee = *self
            .symbols
            .entry(symbol)
            .or_insert_with(|| import(symbol, self.builder.func));
        let call = self.builder.ins().call(callee, arguments);
        let scalar = self.builder.inst_results(call)[0];
        self.builder.ins().splat(F32X4, scalar)
    }

    /// Calls the host, with the arguments' cells in a stack slot that all sites share.
    fn call(&mut self, site: u32) -> Value {
        let slot = *self.arguments.get_or_insert_with(|| {
            let most: usize = self
                .function
                .sites
                .iter()
                .map(|site| site.arguments.len())
                .max()
                .unwrap_or(0);
            let data = StackSlotData::new(
                StackSlotKind::ExplicitSlot,
                offset(most as u32 + 1) as u32,
                2,
            );
            self.builder.create_sized_stack_slot(data)
        });
        let cells = self.builder.ins().stack_addr(I64, slot, 0);
        for (position, &argument) in self.function.sites[site as usize]
            .arguments
            .iter()
            .enumerate()
        {
            self.store(cells, position as u32, self.value(argument));
        }
        let [sites, calls]: [Value; 2] = self.calls;
        let site = self.builder.ins().iconst(I64, i64::from(site));
        let result = self.call_symbol(Symbol::Host, &[calls, sites, site, cells]);
        let bits = vector::first_bits(self.builder, result);
        let has_failed =
            self.builder
                .ins()
                .icmp_imm_u(IntCC::Equal, bits, i64::from(Cell::RETRY.bits()));
        self.retry_if(has_failed);
        result
    }

    /// Marks the point past which the function cannot bail out.
    fn commit(&mut self) {
        if let Some(overflowed) = self
            .speculation
            .take()
            .and_then(|speculation| speculation.has_overflowed(self.builder))
        {
            self.retry_if(overflowed);
        }
    }

    fn retry_if(&mut self, condition: Value) {
        let retry = *self
            .retry
            .get_or_insert_with(|| self.builder.create_block());
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, retry, &[], next, &[]);
        self.enter(next);
    }

    /// Goes on in a block to which every jump has been built.
    fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }
}
