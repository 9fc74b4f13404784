//! Runs Cranelift on one function at a time.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::symbol::{Symbol, rounding_libcall};
use crate::backend::code::MachineCode;

pub(super) struct Generator<'a> {
    isa: &'a dyn TargetIsa,
    context: Context,
}

impl<'a> Generator<'a> {
    pub fn new(isa: &'a dyn TargetIsa, with_listing: bool) -> Self {
        let mut context = Context::new();
        context.set_disasm(with_listing);
        Self { isa, context }
    }

    fn compile(&mut self, build: impl FnOnce(&mut FunctionBuilder)) -> Option<CompiledCode> {
        self.context.func.signature.call_conv = self.isa.default_call_conv();
        let mut builder_context = FunctionBuilderContext::new();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut builder_context);
        build(&mut builder);
        builder.finalize(self.isa.frontend_config());
        let outcome = self.context.compile(self.isa, &mut ControlPlane::default());
        debug_assert!(outcome.is_ok(), "{:?}", outcome.err());
        self.context.take_compiled_code()
    }

    pub fn machine_code(mut self, build: impl FnOnce(&mut FunctionBuilder)) -> Option<MachineCode> {
        let code = self.compile(build)?;
        let mut bytes = code.code_buffer().to_vec();
        for relocation in code.buffer.relocs() {
            let at = relocation.offset as usize;
            bytes[at..at + 8].copy_from_slice(&self.address(relocation)?.to_le_bytes());
        }
        Some(MachineCode {
            bytes,
            entry: 0,
            listing: code
                .vcode
                .map_or_else(String::new, |assembly| assembly + &self.key()),
        })
    }

    /// Cranelift's IR, after its optimisations.
    pub fn clif(mut self, build: impl FnOnce(&mut FunctionBuilder)) -> Option<String> {
        self.compile(build)?;
        Some(self.context.func.display().to_string() + &self.key())
    }

    /// Our settings ask for every symbol by its whole address, so the code can lie anywhere.
    fn address(&self, relocation: &FinalizedMachReloc) -> Option<u64> {
        let (Reloc::Abs8, FinalizedRelocTarget::ExternalName(name)) =
            (relocation.kind, &relocation.target)
        else {
            return None;
        };
        let address = match *name {
            ExternalName::User(name) => {
                Symbol::from_number(self.context.func.params.user_named_funcs()[name].index)
                    .address()
            }
            ExternalName::LibCall(call) => rounding_libcall(call)?,
            _ => return None,
        };
        (address.expose_provenance() as u64).checked_add_signed(relocation.addend)
    }

    /// Names the symbols that the function calls.
    fn key(&self) -> String {
        let symbols = self.context.func.params.user_named_funcs().iter();
        symbols
            .map(|(local, name)| {
                format!(
                    "; {local} and {name} are {}\n",
                    Symbol::from_number(name.index).name()
                )
            })
            .collect()
    }
}
