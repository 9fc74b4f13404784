//! Tells Windows of a module's unwind data, so that debuggers, crash reporters and exception
//! handlers can walk the stack through generated code.
#![allow(unsafe_code)]

use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};

use crate::backend::code::MachineCode;

/// Registered `RUNTIME_FUNCTION`s. Each is the offsets of some code's start, of its end (except on
/// Arm) and of its unwind record.
pub(super) struct FunctionTable(Vec<u32>);

impl FunctionTable {
    /// `starts` are the increasing addresses of the `functions`, whose pages must outlive the table.
    pub fn register(functions: &[&MachineCode], starts: &[usize]) -> Option<Self> {
        let (base, mut words, mut count) = (*starts.first()?, Vec::new(), 0);
        for (code, start) in functions.iter().zip(starts) {
            let offset = |offset: usize| u32::try_from(start - base + offset).ok();
            for unwind in &code.unwind {
                words.push(offset(unwind.code.start)?);
                if cfg!(target_arch = "x86_64") {
                    words.push(offset(unwind.code.end)?);
                }
                words.push(offset(unwind.record)?);
                count += 1;
            }
        }
        // SAFETY: there are that many entries, and they stay where they are until they are deleted.
        let is_added =
            count == 0 || unsafe { RtlAddFunctionTable(words.as_ptr().cast(), count, base as _) };
        is_added.then(|| Self(words))
    }
}

impl Drop for FunctionTable {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: this table was added.
            unsafe { RtlDeleteFunctionTable(self.0.as_ptr().cast()) };
        }
    }
}
