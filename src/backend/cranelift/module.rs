//! Machine code: generating it, linking it, and freeing it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::types::{F32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, ExtFuncData, ExternalName, FuncRef, Signature, UserExternalName,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_codegen::{CompiledCode, Context};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{
    FuncId, Linkage, Module as _, ModuleReloc, ModuleRelocTarget, ModuleResult,
};

use super::isa::Isa;
use super::native::call_host;
use crate::base::fallback::Fallback;
use crate::base::limits::Limits;
use crate::math::Op;

/// A function of ours that native code calls.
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

    fn from_number(number: u32) -> Self {
        Op::ALL
            .get(number as usize)
            .map_or(Self::Host, |&op| Self::Math(op))
    }

    fn name(self) -> String {
        match self {
            Self::Math(op) => format!("molang_math_{}", op.name().unwrap_or_default()),
            Self::Host => "molang_call_host".to_owned(),
        }
    }

    fn address(self) -> *const u8 {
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

/// One function, not yet linked. Its relocations name symbols by their numbers.
pub(super) struct MachineCode {
    pub bytes: Vec<u8>,
    relocations: Vec<ModuleReloc>,
}

/// Turns functions into machine code, reusing Cranelift's buffers.
pub(super) struct Generator<'a> {
    isa: &'a dyn TargetIsa,
    context: Context,
    builder_context: FunctionBuilderContext,
}

impl<'a> Generator<'a> {
    pub fn new(isa: &'a dyn TargetIsa) -> Self {
        Self {
            isa,
            context: Context::new(),
            builder_context: FunctionBuilderContext::new(),
        }
    }

    fn compile(&mut self, build: impl FnOnce(&mut FunctionBuilder)) -> Option<CompiledCode> {
        self.context.func.signature.call_conv = self.isa.default_call_conv();
        let mut builder: FunctionBuilder =
            FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        build(&mut builder);
        builder.finalize(self.isa.frontend_config());
        let outcome = self.context.compile(self.isa, &mut ControlPlane::default());
        debug_assert!(outcome.is_ok(), "{:?}", outcome.err());
        self.context.take_compiled_code()
    }

    pub fn generate(
        &mut self,
        build: impl FnOnce(&mut FunctionBuilder),
    ) -> Result<MachineCode, Fallback> {
        self.context.clear();
        let code: CompiledCode = self.compile(build).ok_or(Fallback::NoCodeGenerator)?;
        let relocation =
            |reloc| ModuleReloc::from_mach_reloc(reloc, &self.context.func, FuncId::from_u32(0));
        let relocations: Vec<ModuleReloc> = code.buffer.relocs().iter().map(relocation).collect();
        Ok(MachineCode {
            bytes: code.code_buffer().to_vec(),
            relocations,
        })
    }

    /// The function's assembly or its optimised IR, and a key to the symbols that it calls.
    pub fn dump(
        mut self,
        assembly: bool,
        build: impl FnOnce(&mut FunctionBuilder),
    ) -> Option<String> {
        self.context.set_disasm(assembly);
        let code: CompiledCode = self.compile(build)?;
        let mut text: String = code
            .vcode
            .unwrap_or_else(|| self.context.func.display().to_string());
        for (local, name) in self.context.func.params.user_named_funcs() {
            text += &format!(
                "; {local} and {name} are {}\n",
                Symbol::from_number(name.index).name()
            );
        }
        Some(text)
    }
}

static LIVE_MODULES: AtomicUsize = AtomicUsize::new(0);

/// One of the modules that the process may have.
pub(super) struct Permit(());

impl Permit {
    pub fn take(limits: &Limits) -> Result<Self, Fallback> {
        let one_more = |live: usize| (live < limits.code_modules).then_some(live + 1);
        match LIVE_MODULES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more) {
            Ok(_) => Ok(Self(())),
            Err(_) => Err(Fallback::TooManyModules),
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        LIVE_MODULES.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Owns executable pages, which are writable only until they are linked.
pub(super) struct Module {
    /// The mutex is never locked: it only makes the module `Sync`.
    jit: Mutex<Option<JITModule>>,
    _permit: Permit,
}

/// Where a function starts. It is good for as long as this lives.
#[derive(Clone)]
pub(super) struct Entry {
    pub address: usize,
    _module: Arc<Module>,
}

/// Enough for any function's constants, and the block in which CPUs fetch code.
const ALIGNMENT: usize = 32;

impl Module {
    pub fn link(
        isa: &Isa,
        functions: &[MachineCode],
        permit: Permit,
    ) -> Result<Vec<Entry>, Fallback> {
        // One blob takes one mapping, where separate functions would take one for each page.
        let mut blob: MachineCode = MachineCode {
            bytes: Vec::new(),
            relocations: Vec::new(),
        };
        let mut offsets: Vec<usize> = Vec::with_capacity(functions.len());
        for function in functions {
            let start: usize = blob.bytes.len().next_multiple_of(ALIGNMENT);
            let base: u32 = u32::try_from(start + function.bytes.len())
                .map(|_| start as u32)
                .map_err(|_| Fallback::TooLarge)?;
            blob.bytes.resize(start, 0);
            blob.bytes.extend_from_slice(&function.bytes);
            let moved = |reloc: &ModuleReloc| ModuleReloc {
                offset: base + reloc.offset,
                ..reloc.clone()
            };
            blob.relocations
                .extend(function.relocations.iter().map(moved));
            offsets.push(start);
        }

        let mut symbols: Vec<Symbol> = Vec::new();
        for reloc in &mut blob.relocations {
            // Imports are declared first and in this order, so a symbol's position is its `FuncId`.
            if let ModuleRelocTarget::User { index, .. } = &mut reloc.name {
                let symbol: Symbol = Symbol::from_number(*index);
                if !symbols.contains(&symbol) {
                    symbols.push(symbol);
                }
                *index = symbols.iter().take_while(|&&other| other != symbol).count() as u32;
            }
        }
        let mut builder: JITBuilder =
            JITBuilder::with_isa(isa.clone(), cranelift_module::default_libcall_names());
        builder.symbols(
            symbols
                .iter()
                .map(|symbol| (symbol.name(), symbol.address())),
        );
        builder.symbol_lookup_fn(Box::new(rounding_libcall));

        let mut jit: JITModule = JITModule::new(builder);
        let start: ModuleResult<usize> = define(&mut jit, &symbols, &blob);
        let module: Arc<Self> = Arc::new(Self {
            jit: Mutex::new(Some(jit)),
            _permit: permit,
        });
        let start: usize = start.map_err(|_| Fallback::NoExecutableMemory)?;
        Ok(offsets
            .into_iter()
            .map(|offset| Entry {
                address: start + offset,
                _module: module.clone(),
            })
            .collect())
    }
}

/// Gives the blob's address.
#[expect(clippy::result_large_err, reason = "the error is Cranelift's")]
fn define(jit: &mut JITModule, symbols: &[Symbol], blob: &MachineCode) -> ModuleResult<usize> {
    let call_conv: CallConv = jit.isa().default_call_conv();
    for symbol in symbols {
        jit.declare_function(
            &symbol.name(),
            Linkage::Import,
            &symbol.signature(call_conv),
        )?;
    }
    let id: FuncId = jit.declare_function("molang", Linkage::Local, &Signature::new(call_conv))?;
    jit.define_function_bytes(id, ALIGNMENT as u64, &blob.bytes, &blob.relocations)?;
    jit.finalize_definitions()?;
    Ok(jit.get_finalized_function(id).expose_provenance())
}

/// Without SSE4.1, Cranelift calls out to round. A static executable has no `floorf` to look up.
fn rounding_libcall(name: &str) -> Option<*const u8> {
    extern "C" fn round<const OP: usize>(x: f32) -> f32 {
        Op::ALL[OP].apply([x; 3])
    }
    match name {
        "floorf" => Some(round::<{ Op::Floor as usize }> as *const u8),
        "ceilf" => Some(round::<{ Op::Ceil as usize }> as *const u8),
        "truncf" => Some(round::<{ Op::Trunc as usize }> as *const u8),
        _ => None,
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if let Some(jit) = self.jit.get_mut().ok().and_then(Option::take) {
            // SAFETY: code runs only through a borrowed `Entry`, and the last of those is gone.
            unsafe { jit.free_memory() };
        }
    }
}
