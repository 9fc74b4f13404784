//! What is wrong in a pack's files.

use std::ffi::c_char;

use crate::capi::arena::{Arena, List};
use crate::pack::Problem;
use crate::{Severity, printable};

/// Drawing a line searches its file, and a pack may have any number of faults.
const DRAWN: usize = 100;

/// A fault in a pack. The faulty piece is left out, and the rest plays.
#[repr(C)]
pub struct molang_problem {
    /// All of it as a compiler would print it, with no final newline. It is safe to print. The first
    /// 100 of a list show the faulty line.
    pub text: *const c_char,
    /// The cause alone.
    pub message: *const c_char,
    /// Its kind, such as "syntax", "missing" or "limit".
    pub code: *const c_char,
    /// The path by which the file was reached, which is not made safe to print.
    pub file: *const c_char,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub is_warning: bool,
}

impl molang_problem {
    pub(super) fn lend(problems: &[Problem], arena: &mut Arena) -> List<Self> {
        arena.list(problems.iter().enumerate(), |arena, (index, problem)| {
            let (fault, line, column) = (problem.diagnostic(), problem.line(), problem.column());
            let text = match index < DRAWN {
                true => problem.render(false),
                false => format!("{}:{line}:{column}: {fault}", printable(problem.file())),
            };
            Self {
                text: arena.text(text),
                message: arena.text(fault.message()),
                code: arena.text(fault.code()),
                file: arena.text(problem.file()),
                line,
                column,
                is_warning: fault.severity() == Severity::Warning,
            }
        })
    }
}
