//! The choices that belong to one compile.

use std::fmt;
use std::sync::Arc;

use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::base::error::Error;
use crate::ir::arrays::Arrays;

/// How to read and run a source. One engine can mix sources with different options.
///
/// ```
/// use molang_jit::{Dialect, Engine, EngineVersion, Options};
///
/// let old_pack = Options::new()
///     .dialect(Dialect::Bedrock)
///     .engine_version(EngineVersion::new(1, 16, 0));
/// let engine = Engine::new();
/// let program = engine.compile_with("1 ? 0 : 1 ? 7 : 8", &old_pack)?;
/// assert_eq!(program.eval(&mut engine.context()), 8.0);
/// # Ok::<(), molang_jit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) dialect: Dialect,
    pub(crate) engine_version: EngineVersion,
    pub(crate) backend: Backend,
    pub(crate) optimise: bool,
    pub(crate) max_vector_bits: u32,
    pub(crate) arrays: Option<Arc<Arrays>>,
    /// Whether new strings go to a player's heap, where they last only while the player marks them.
    pub(crate) has_collected_strings: bool,
}

impl Options {
    /// The standard dialect at the newest engine version, optimised, as native code.
    pub const fn new() -> Self {
        Self {
            dialect: Dialect::Standard,
            engine_version: EngineVersion::NEWEST,
            backend: Backend::Jit,
            optimise: true,
            max_vector_bits: u32::MAX,
            arrays: None,
            has_collected_strings: false,
        }
    }

    /// The dialect. Read Bedrock packs in [`Dialect::Bedrock`].
    #[must_use]
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect, ..self }
    }

    /// The pack's `min_engine_version`.
    #[must_use]
    pub fn engine_version(self, engine_version: EngineVersion) -> Self {
        Self {
            engine_version,
            ..self
        }
    }

    /// The back end to try first. With [`Backend::Interpreter`] no code is generated, for batches
    /// either.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// Whether to fold constants and share repeated work. Results are the same either way.
    #[must_use]
    pub fn optimise(self, optimise: bool) -> Self {
        Self { optimise, ..self }
    }

    /// Holds batches to vectors of at most this many bits: 512, 256 or 128. Below that their
    /// kernels use only what every CPU of the target has. Results are the same at every width.
    #[must_use]
    pub fn max_vector_bits(self, max_vector_bits: u32) -> Self {
        Self {
            max_vector_bits,
            ..self
        }
    }

    /// Defines one of a render controller's arrays, such as `array.skins`. Each element is a
    /// resource, a literal, or another such array, whose elements then take its place.
    ///
    /// ```
    /// use molang_jit::{Engine, Options, Value};
    ///
    /// let options = Options::new()
    ///     .array("Array.skins", ["Texture.plain", "Array.rare"])?
    ///     .array("Array.rare", ["Texture.gold", "Texture.jade"])?;
    /// let engine = Engine::new();
    /// let skin = engine.compile_with("Array.skins[2]", &options)?;
    /// assert_eq!(skin.eval_value(&mut engine.context())?, Value::resource("texture.jade"));
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the name is not an array's, or an element is anything else.
    pub fn array(
        mut self,
        name: &str,
        elements: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        Arc::make_mut(self.arrays.get_or_insert_default()).define(name, elements.into_iter())?;
        Ok(self)
    }

    /// The most bits that a batch's vectors may have.
    pub(crate) fn vector_bits(&self) -> u32 {
        match self.backend {
            Backend::Cranelift => self.max_vector_bits.min(128),
            _ => self.max_vector_bits,
        }
    }

    pub(crate) fn rules(&self) -> Rules {
        Rules::new(self.dialect, self.engine_version)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

/// What runs a program. Every back end gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The register interpreter, which takes every program.
    Interpreter,
    /// Native code. On x86-64 with AVX2 our own generator makes loops, and calls that do not branch.
    /// Cranelift makes the rest, and all code on other CPUs.
    Jit,
    /// Native code from Cranelift alone, which holds batches to 128 bits. This is only for
    /// [`Options::backend`]: what ran is reported as `Jit`, whichever generator made it.
    Cranelift,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Interpreter => "interpreter",
            Self::Jit => "jit",
            Self::Cranelift => "cranelift",
        })
    }
}
