//! What a program or a group tells about itself.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::OnceLock;

use super::bits::molang_slot;
use super::options::molang_backend;
use super::text::c_string;
use crate::{Backend, Info, Slot};

/// What a program or a group reads and writes, and how it runs. It lasts as long as that does.
/// Later versions may add fields at the end.
#[repr(C)]
pub struct molang_info {
    /// The slots that it reads, in order of first use.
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
}

/// A `molang_info` that is made when C first asks for it.
#[derive(Default)]
pub(super) struct LazyInfo(OnceLock<Box<Described>>);

struct Described {
    info: molang_info,
    _pointed_to: (Vec<Slot>, Vec<Slot>, Option<CString>),
}

impl LazyInfo {
    pub(super) fn get(&self, info: &Info, output_count: usize) -> *const molang_info {
        let describe = || {
            let (reads, writes): (Vec<Slot>, Vec<Slot>) = (info.reads(), info.writes());
            let fallback: Option<CString> = info.fallback().map(c_string);
            Box::new(Described {
                info: molang_info {
                    reads: reads.as_ptr().cast(),
                    read_count: reads.len(),
                    writes: writes.as_ptr().cast(),
                    write_count: writes.len(),
                    output_count,
                    fallback: fallback.as_ref().map_or(ptr::null(), |text| text.as_ptr()),
                    backend: match info.backend() {
                        Backend::Jit => molang_backend::MOLANG_BACKEND_JIT,
                        Backend::Interpreter => molang_backend::MOLANG_BACKEND_INTERPRETER,
                    },
                    is_constant: info.is_constant(),
                },
                _pointed_to: (reads, writes, fallback),
            })
        };
        &raw const self.0.get_or_init(describe).info
    }
}
