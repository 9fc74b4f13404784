//! Symbols as a Cranelift function refers to them: by number, since functions are compiled apart
//! from the module that will link them.

use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, FuncRef, Function, LibCall, UserExternalName,
};

use crate::backend::symbol::Symbol;
use crate::math::Op;

pub(super) fn import(symbol: Symbol, function: &mut Function) -> FuncRef {
    let number = match symbol {
        Symbol::Math(op) => op as u32,
        Symbol::Host => Op::ALL.len() as u32,
    };
    let name = function.declare_imported_user_function(UserExternalName::new(0, number));
    let signature = symbol.signature(function.signature.call_conv);
    let signature = function.import_signature(signature);
    function.import_function(ExtFuncData {
        name: ExternalName::user(name),
        signature,
        colocated: false,
        patchable: false,
    })
}

pub(super) fn imported(name: &UserExternalName) -> Symbol {
    let op = Op::ALL.get(name.index as usize);
    op.map_or(Symbol::Host, |&op| Symbol::Math(op))
}

/// The symbol behind a name that we imported, or behind a library call of Cranelift's own.
pub(super) fn resolve(name: &ExternalName, function: &Function) -> Option<Symbol> {
    Some(match *name {
        ExternalName::User(name) => imported(&function.params.user_named_funcs()[name]),
        ExternalName::LibCall(LibCall::FloorF32) => Symbol::Math(Op::Floor),
        ExternalName::LibCall(LibCall::CeilF32) => Symbol::Math(Op::Ceil),
        ExternalName::LibCall(LibCall::TruncF32) => Symbol::Math(Op::Trunc),
        _ => return None,
    })
}
