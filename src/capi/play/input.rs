//! The names that the host is to set.

use std::ffi::c_char;

use crate::capi::loan::{List, Loan};
use crate::capi::value::molang_value;
use crate::play::InputName;

/// A query or a variable that an entity type or an effect reads, and that only the host can set.
#[repr(C)]
pub struct molang_input_name {
    /// All of it, by which it is set: `query.position_delta(1)`.
    pub text: *const c_char,
    /// What comes before the arguments: `query.position_delta`.
    pub name: *const c_char,
    /// The numbers and strings in its brackets.
    pub arguments: *const molang_value,
    pub argument_count: usize,
}

impl molang_input_name {
    pub(super) fn lend(inputs: &[InputName], loan: &mut Loan) -> List<Self> {
        loan.list(inputs, |loan, input| {
            let arguments = loan.list(input.arguments(), |loan, value| {
                molang_value::of(value, |text| loan.text(text))
            });
            Self {
                text: loan.text(input.text()),
                name: loan.text(input.name()),
                arguments: arguments.start,
                argument_count: arguments.count,
            }
        })
    }
}
