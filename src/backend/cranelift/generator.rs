//! Runs Cranelift on one function at a time.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use cranelift_codegen::{CompiledCode, Context, FinalizedMachReloc, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use target_lexicon::Architecture;

use super::imports;
use crate::backend::code::{MachineCode, Relocation, X86_LANDING_PAD};

/// Two `nop`s, which with the landing pad make 16 bytes, so that vector constants stay aligned.
const X86_PADDING: [u8; 12] = [0x0F, 0x1F, 0x40, 0, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0];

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
        // Cranelift emits landing pads only for Arm.
        let mut bytes = match self.isa.triple().architecture {
            Architecture::X86_64 => [&X86_LANDING_PAD[..], &X86_PADDING].concat(),
            _ => Vec::new(),
        };
        let start = bytes.len();
        bytes.extend_from_slice(code.code_buffer());
        let relocations = code.buffer.relocs().iter();
        let relocations = relocations.map(|relocation| self.relocation(relocation, start));
        let mut machine_code = MachineCode {
            bytes,
            relocations: relocations.collect::<Option<_>>()?,
            ..MachineCode::default()
        };
        if self.isa.flags().unwind_info() {
            let record = unwind_record(&code, self.isa)?;
            machine_code.add_unwind(start..machine_code.bytes.len(), &record);
        }
        if let Some(assembly) = code.vcode {
            machine_code.listing = assembly + &self.key();
        }
        Some(machine_code)
    }

    /// Cranelift's IR, after its optimisations.
    pub fn clif(mut self, build: impl FnOnce(&mut FunctionBuilder)) -> Option<String> {
        self.compile(build)?;
        Some(self.context.func.display().to_string() + &self.key())
    }

    fn relocation(&self, relocation: &FinalizedMachReloc, start: usize) -> Option<Relocation> {
        let FinalizedRelocTarget::ExternalName(name) = &relocation.target else {
            return None;
        };
        Some(Relocation {
            offset: start as u32 + relocation.offset,
            kind: relocation.kind,
            symbol: imports::resolve(name, &self.context.func)?,
            addend: relocation.addend,
        })
    }

    /// Names the symbols that the function calls.
    fn key(&self) -> String {
        let symbols = self.context.func.params.user_named_funcs().iter();
        let line = |(local, name)| {
            format!(
                "; {local} and {name} are {}\n",
                imports::imported(name).name()
            )
        };
        symbols.map(line).collect()
    }
}

/// A function's unwind data, in the form that Windows keeps in an `.xdata` section.
fn unwind_record(code: &CompiledCode, isa: &dyn TargetIsa) -> Option<Vec<u8>> {
    /// The unwind code that ends Arm's list.
    const END: u8 = 0xE4;

    match code.create_unwind_info(isa).ok()?? {
        UnwindInfo::WindowsX64(info) => {
            let mut record = vec![0; info.emit_size()];
            info.emit(&mut record);
            Some(record)
        }
        UnwindInfo::WindowsArm64(info) => {
            // The header has 18 bits for the count of instructions, and 5 for the words of codes.
            let (instructions, words) = (code.code_buffer().len() / 4, info.code_words() + 1);
            let fits = instructions < 1 << 18 && words < 1 << 5;
            let header = fits.then(|| instructions as u32 | u32::from(words) << 27)?;
            let mut record = header.to_le_bytes().to_vec();
            record.resize(4 + 4 * usize::from(words), END);
            info.emit(&mut record[4..]);
            Some(record)
        }
        _ => None,
    }
}
