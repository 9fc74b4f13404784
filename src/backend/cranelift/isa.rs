//! Cranelift's settings.

use std::sync::OnceLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use target_lexicon::{Architecture, HOST, OperatingSystem};

use crate::base::fallback::Fallback;

pub(crate) type Isa = OwnedTargetIsa;

/// This CPU, with all that it has.
pub(crate) fn host(optimise: bool) -> Result<&'static Isa, Fallback> {
    static HOSTS: [OnceLock<Option<Isa>>; 2] = [OnceLock::new(), OnceLock::new()];
    let detect = || -> Option<Isa> {
        // All our code is in 128-bit vectors, which only these two are sure to have.
        let has_vectors = matches!(
            HOST.architecture,
            Architecture::X86_64 | Architecture::Aarch64(_)
        );
        configure(
            cranelift_native::builder().ok().filter(|_| has_vectors)?,
            optimise,
        )
    };
    HOSTS[usize::from(optimise)]
        .get_or_init(detect)
        .as_ref()
        .ok_or(Fallback::NoCodeGenerator)
}

pub(crate) fn configure(mut target: isa::Builder, optimise: bool) -> Option<Isa> {
    let is_windows = target.triple().operating_system == OperatingSystem::Windows;
    if matches!(target.triple().architecture, Architecture::Aarch64(_)) && !is_windows {
        // Landing pads for branch target identification, which older CPUs run as `nop`s.
        target.enable("use_bti").ok()?;
    }
    let flag = |is_on: bool| if is_on { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if optimise { "speed" } else { "none" }),
        ("enable_verifier", flag(cfg!(debug_assertions))),
        // A large frame must not step over the stack's guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        // No panic crosses our frames, but the ABI of Windows requires this of every function.
        ("unwind_info", flag(is_windows)),
        // Symbols may lie anywhere in the address space.
        ("is_pic", "false"),
        ("use_colocated_libcalls", "false"),
    ] {
        flags.set(name, value).ok()?;
    }
    target.finish(Flags::new(flags)).ok()
}
