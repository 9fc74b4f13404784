//! What an engine refuses, so that no pack can exhaust its host.

use crate::base::error::{Error, ErrorKind};

/// Declares a `Limits` with a default and a setter for each.
macro_rules! limits {
    ($(#[$about:meta])* pub struct Limits; $($(#[$doc:meta])* $name:ident = $default:expr;)*) => {
        $(#[$about])*
        #[derive(Clone, Debug)]
        pub struct Limits {
            $(pub(crate) $name: usize,)*
        }

        impl Limits {
            /// The default limits.
            pub const fn new() -> Self {
                Self { $($name: $default,)* }
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub const fn $name(mut self, limit: usize) -> Self {
                    self.$name = limit;
                    self
                }
            )*
        }
    };
}
#[cfg(feature = "pack")]
pub(crate) use limits;

limits! {
    /// An engine's limits. The defaults are far above real content, and a message about a
    /// limit names it as it is named here.
    ///
    /// ```
    /// use molang_jit::{Engine, ErrorKind, Limits};
    ///
    /// let engine: Engine = Engine::builder().limits(Limits::new().source_bytes(4)).build()?;
    /// assert_eq!(engine.compile("1 + 1").unwrap_err().kind(), ErrorKind::Limit);
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    pub struct Limits;

    /// The length of one source. Default: 1 MiB.
    source_bytes = 1 << 20;
    /// How deep brackets nest. Default: 256, at which compiling fits a 1 MiB stack; a higher
    /// limit needs a stack that is larger in proportion.
    nesting = 256;
    /// The names that an engine knows. Each takes 4 bytes in every context. Default: 65,536;
    /// at most 2^24.
    names = 1 << 16;
    /// The bytes of names, strings and resources that an engine keeps, each counted as at least
    /// 32. Strings that the host supplies while programs run may fill half of it; later ones
    /// still work, but slowly. Default: 16 MiB.
    text_bytes = 16 << 20;
    /// The size, after unrolling, of a program that is compiled to native code or vectorised.
    /// A larger one is interpreted. Default: 10,000 instructions.
    native_instructions = 10_000;
    /// The modules of native code alive in the whole process, each of which may cost a memory
    /// mapping. Programs compiled past it are interpreted. Default: 16,384.
    code_modules = 1 << 14;
    /// The work of one evaluation, in units of about one cheap instruction. Default: 2^24.
    work = 1 << 24;
    /// How deep structs and arrays nest in a variable, and so the members in a dotted name.
    /// Default: 32.
    struct_depth = 32;
    /// The size of one struct or array, and of all that a context keeps outside its slots,
    /// counted in values. Default: 65,536.
    stored_values = 1 << 16;
    /// The bytes of all that a context keeps outside its slots. Default: 4 MiB.
    stored_bytes = 4 << 20;
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

/// The error for `what` going past the limit called `name`.
pub(crate) fn exceeded(what: &str, name: &str, limit: usize) -> Error {
    let message = format!("{what} exceeds the `{name}` limit of {limit}");
    Error::new(ErrorKind::Limit, message)
}

impl Limits {
    pub(crate) fn check_source(&self, source: &str) -> Result<(), Error> {
        if source.len() <= self.source_bytes {
            return Ok(());
        }
        let what = format!("a source of {} bytes", source.len());
        Err(exceeded(&what, "source_bytes", self.source_bytes))
    }
}
