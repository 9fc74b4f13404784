//! The functions of ours that generated code calls. The linker finds each by its name.

use cranelift_codegen::ir::types::{F32, I64};
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::CallConv;

use super::host::call_host;
use crate::ir::snake_case;
use crate::math::Op;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Math(Op),
    Host,
}

impl Symbol {
    pub fn name(self) -> String {
        match self {
            Self::Math(op) => format!("molang_math_{}", snake_case(&op)),
            Self::Host => "molang_call_host".to_owned(),
        }
    }

    pub fn address(self) -> Option<*const u8> {
        extern "C" fn round<const OP: usize>(x: f32) -> f32 {
            Op::ALL[OP].apply([x; 3])
        }
        match self {
            // These are inline, but without SSE4.1 Cranelift calls out to round.
            Self::Math(Op::Floor) => Some(round::<{ Op::Floor as usize }> as *const u8),
            Self::Math(Op::Ceil) => Some(round::<{ Op::Ceil as usize }> as *const u8),
            Self::Math(Op::Trunc) => Some(round::<{ Op::Trunc as usize }> as *const u8),
            Self::Math(op) => op.symbol(),
            Self::Host => Some(call_host as *const u8),
        }
    }

    pub fn signature(self, call_conv: CallConv) -> Signature {
        let params = match self {
            Self::Math(op) => vec![AbiParam::new(F32); op.arity()],
            Self::Host => vec![AbiParam::new(I64); 4],
        };
        Signature {
            params,
            returns: vec![AbiParam::new(F32)],
            call_conv,
        }
    }
}
