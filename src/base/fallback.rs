//! Why a program does not take the fastest path.

use std::fmt;

/// Why a program is interpreted, or why a batch runs it row by row. Only speed depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias("slow path"))]
pub enum Fallback {
    /// The options ask for the interpreter.
    Requested,
    /// The `jit` feature is off, or there is no code generator for this CPU.
    NoCodeGenerator,
    /// The system gave no executable memory.
    NoExecutableMemory,
    /// It is past [`Limits::native_instructions`](crate::Limits::native_instructions), or is
    /// far larger than its source.
    TooLarge,
    /// The process is at [`Limits::code_modules`](crate::Limits::code_modules).
    TooManyModules,
    /// It copies, compares or overwrites a struct as a whole.
    Struct,
    /// It works with an array that is not known at compile time, or with `for_each`.
    Array,
    /// It uses `->` or a constant entity.
    Entity,
    /// Batches only: a uniform is a string that the engine has not interned, being very long or
    /// past [`Limits::text_bytes`](crate::Limits::text_bytes).
    Text,
    /// Its worst case does not fit [`Limits::work`](crate::Limits::work). Outside a batch, not even
    /// its best case does.
    Budget,
    /// Batches only: it has a loop whose count is large or not constant.
    Loop,
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Requested => "the options ask for the interpreter",
            Self::NoCodeGenerator => "this build has no code generator for this CPU",
            Self::NoExecutableMemory => "the system gave no executable memory",
            Self::TooLarge => {
                "it exceeds the `native_instructions` limit, or is far larger than its source"
            }
            Self::TooManyModules => "the process is at the `code_modules` limit",
            Self::Struct => "it uses a struct as a whole",
            Self::Array => "it uses an array that is not known at compile time",
            Self::Entity => "it uses another entity",
            Self::Text => "it uses a string that the engine has not interned",
            Self::Budget => "its worst case exceeds the `work` limit",
            Self::Loop => "it has a loop whose count is large or not constant",
        })
    }
}
