//! What a program or a group tells about itself.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::OnceLock;

use super::bits::molang_slot;
use super::options::molang_backend;
use super::text::c_string;
use crate::{Info, Slot};

/// What a program or a group reads and writes, and how it runs. It lasts as long as that does.
/// Later versions may add fields at the end.
#[repr(C)]
pub struct molang_info {
    /// The slots that it reads, in order of first use, but for those that stand in for a callback.
    pub reads: *const molang_slot,
    pub read_count: usize,
    /// The variables that it assigns, in order of first use.
    pub writes: *const molang_slot,
    pub write_count: usize,
    /// A group's number of sources, or 1 for a program.
    pub output_count: usize,
    /// Why it is interpreted, in words for people, or NULL if it is not.
    pub fallback: *const c_char,
    pub backend: molang_backend,
    /// Whether it always gives the same and changes nothing, so that one evaluation is enough.
    pub is_constant: bool,
    /// The most work that an evaluation can take, in the units of `MOLANG_LIMIT_WORK`, were there no
    /// limit. Handling whole structs, arrays and entities comes on top.
    pub worst_case: u64,
    /// The full names that it calls and that nothing answers, such as a query with a computed
    /// argument and no callback. Each such call gives a missing value.
    pub unbound_calls: *const *const c_char,
    pub unbound_call_count: usize,
}

/// A `molang_info` that is made when C first asks for it.
#[derive(Default)]
pub(super) struct LazyInfo(OnceLock<Box<Described>>);

struct Described {
    info: molang_info,
    _pointed_to: (Vec<Slot>, Vec<Slot>, Option<CString>),
    _unbound: (Vec<CString>, Vec<*const c_char>),
}

impl LazyInfo {
    pub(super) fn get(&self, info: &Info, output_count: usize) -> *const molang_info {
        let describe = || {
            let (reads, writes): (Vec<Slot>, Vec<Slot>) = (info.reads(), info.writes());
            let fallback = info.fallback().map(c_string);
            let names: Vec<CString> = info.unbound_calls().iter().map(c_string).collect();
            let unbound: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
            Box::new(Described {
                info: molang_info {
                    reads: reads.as_ptr().cast(),
                    read_count: reads.len(),
                    writes: writes.as_ptr().cast(),
                    write_count: writes.len(),
                    output_count,
                    fallback: fallback.as_ref().map_or(ptr::null(), |text| text.as_ptr()),
                    backend: molang_backend::of(info.backend()),
                    is_constant: info.is_constant(),
                    worst_case: info.worst_case(),
                    unbound_calls: unbound.as_ptr(),
                    unbound_call_count: unbound.len(),
                },
                _pointed_to: (reads, writes, fallback),
                _unbound: (names, unbound),
            })
        };
        &raw const self.0.get_or_init(describe).info
    }
}
