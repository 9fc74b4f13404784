//! The functions of ours that Cranelift's code calls.

use cranelift_codegen::ir::types::{F32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, ExtFuncData, ExternalName, FuncRef, LibCall, Signature, UserExternalName,
};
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
    fn number(self) -> u32 {
        match self {
            Self::Math(op) => op as u32,
            Self::Host => Op::ALL.len() as u32,
        }
    }

    pub fn from_number(number: u32) -> Self {
        Op::ALL
            .get(number as usize)
            .map_or(Self::Host, |&op| Self::Math(op))
    }

    pub fn name(self) -> String {
        match self {
            Self::Math(op) => format!("molang_math_{}", snake_case(&op)),
            Self::Host => "molang_call_host".to_owned(),
        }
    }

    pub fn address(self) -> *const u8 {
        match self {
            Self::Math(op) => op.symbol().expect("only linked operations are called"),
            Self::Host => call_host as *const u8,
        }
    }

    fn signature(self, call_conv: CallConv) -> Signature {
        let params: Vec<AbiParam> = match self {
            Self::Math(op) => vec![AbiParam::new(F32); op.arity()],
            Self::Host => vec![AbiParam::new(I64); 4],
        };
        Signature {
            params,
            returns: vec![AbiParam::new(F32)],
            call_conv,
        }
    }

    pub fn import(self, function: &mut ir::Function) -> FuncRef {
        let call_conv: CallConv = function.signature.call_conv;
        let name: ir::UserExternalNameRef =
            function.declare_imported_user_function(UserExternalName::new(0, self.number()));
        let signature: ir::SigRef = function.import_signature(self.signature(call_conv));
        function.import_function(ExtFuncData {
            name: ExternalName::user(name),
            signature,
            colocated: false,
            patchable: false,
        })
    }
}

/// Without SSE4.1, Cranelift calls out to round.
pub(super) fn rounding_libcall(call: LibCall) -> Option<*const u8> {
    extern "C" fn round<const OP: usize>(x: f32) -> f32 {
        Op::ALL[OP].apply([x; 3])
    }
    match call {
        LibCall::FloorF32 => Some(round::<{ Op::Floor as usize }> as *const u8),
        LibCall::CeilF32 => Some(round::<{ Op::Ceil as usize }> as *const u8),
        LibCall::TruncF32 => Some(round::<{ Op::Trunc as usize }> as *const u8),
        _ => None,
    }
}
