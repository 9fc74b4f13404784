//! Structured control flow as Cranelift's blocks.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, I32};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};

use super::Lowering;
use crate::backend::cranelift::vector;
use crate::ir::{Inst, Reg};

/// An `If`, `Block` or `Loop` that is open.
pub(super) struct Open {
    index: usize,
    /// Where the code after it starts.
    after: Block,
    /// An `If`'s second arm, or a `Loop`'s test.
    other: Block,
}

impl Lowering<'_, '_> {
    pub(super) fn control(&mut self, inst: Inst, index: usize) {
        match inst {
            Inst::If { condition, .. } => self.begin_if(condition, index),
            Inst::Else { value, .. } => {
                let (after, second_arm) = self.innermost();
                self.leave_arm(after, value);
                self.enter(second_arm);
            }
            Inst::Block { .. } => {
                let after = self.builder.create_block();
                self.open.push(Open {
                    index,
                    after,
                    other: after,
                });
            }
            Inst::Exit { block } => self.exit(block),
            Inst::EndBlock => {
                let (after, _) = self.close();
                self.builder.ins().jump(after, &[]);
                self.enter(after);
            }
            Inst::Loop { passes, .. } => self.begin_loop(passes, index),
            Inst::EndLoop { .. } => self.end_loop(),
            _ => unreachable!("{inst:?} is not specialised"),
        }
    }

    fn innermost(&self) -> (Block, Block) {
        let open: &Open = &self.open[self.open.len() - 1];
        (open.after, open.other)
    }

    fn close(&mut self) -> (Block, Block) {
        let blocks = self.innermost();
        self.open.pop();
        blocks
    }

    fn begin_if(&mut self, condition: Reg, index: usize) {
        let [first_arm, other, after]: [Block; 3] = [(); 3].map(|()| self.builder.create_block());
        self.builder.append_block_param(after, F32X4);
        let mask = self.value(condition);
        let holds = vector::first_bits(self.builder, mask);
        self.builder.ins().brif(holds, first_arm, &[], other, &[]);
        self.open.push(Open {
            index,
            after,
            other,
        });
        self.enter(first_arm);
    }

    fn leave_arm(&mut self, after: Block, value: Option<Reg>) {
        let value: Value = match value {
            Some(value) => self.value(value),
            None => vector::constant(self.builder, 0.0),
        };
        self.builder.ins().jump(after, &[BlockArg::Value(value)]);
    }

    pub(super) fn end_if(&mut self, value: Option<Reg>) -> Value {
        let (after, _) = self.close();
        self.leave_arm(after, value);
        self.enter(after);
        self.builder.block_params(after)[0]
    }

    fn exit(&mut self, block: Reg) {
        if let Some(open) = self.open.iter().rfind(|open| open.index == block.index()) {
            self.builder.ins().jump(open.after, &[]);
            let unreachable = self.builder.create_block();
            self.enter(unreachable);
        }
    }

    fn begin_loop(&mut self, passes: Reg, index: usize) {
        let [test, body, after]: [Block; 3] = [(); 3].map(|()| self.builder.create_block());
        let passes = self.scalar(passes);
        let passes = self.builder.ins().fcvt_to_sint_sat(I32, passes);
        self.builder.ins().jump(test, &[BlockArg::Value(passes)]);

        let left = self.builder.append_block_param(test, I32);
        self.builder.switch_to_block(test);
        let goes_on = self
            .builder
            .ins()
            .icmp_imm_s(IntCC::SignedGreaterThan, left, 0);
        self.builder.ins().brif(goes_on, body, &[], after, &[]);
        self.open.push(Open {
            index,
            after,
            other: test,
        });
        self.enter(body);
    }

    fn end_loop(&mut self) {
        let (after, test) = self.close();
        let left = self.builder.block_params(test)[0];
        let fewer = self.builder.ins().iadd_imm_s(left, -1);
        self.builder.ins().jump(test, &[BlockArg::Value(fewer)]);
        self.builder.seal_block(test);
        self.enter(after);
    }
}
