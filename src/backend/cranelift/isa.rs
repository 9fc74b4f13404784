//! Cranelift's settings.

use std::sync::OnceLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable, Flags};
use target_lexicon::{Architecture, HOST};

use crate::base::fallback::Fallback;

pub(crate) type Isa = OwnedTargetIsa;

/// This CPU, with all that it has.
pub(crate) fn host(optimise: bool) -> Result<&'static Isa, Fallback> {
    static HOSTS: [OnceLock<Option<Isa>>; 2] = [OnceLock::new(), OnceLock::new()];
    let detect = || -> Option<Isa> {
        // All our code is in 128-bit vectors, which only these two are sure to have.
        let has_vectors: bool = matches!(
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

pub(crate) fn configure(target: isa::Builder, optimise: bool) -> Option<Isa> {
    let mut flags: settings::Builder = settings::builder();
    for (name, value) in [
        ("opt_level", if optimise { "speed" } else { "none" }),
        (
            "enable_verifier",
            if cfg!(debug_assertions) {
                "true"
            } else {
                "false"
            },
        ),
        // A large frame must not step over the stack's guard page.
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        // Nothing unwinds through our frames.
        ("unwind_info", "false"),
        // Symbols may lie anywhere in the address space.
        ("is_pic", "false"),
        ("use_colocated_libcalls", "false"),
    ] {
        flags.set(name, value).ok()?;
    }
    target.finish(Flags::new(flags)).ok()
}
