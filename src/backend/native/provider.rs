//! Gives cranelift-jit its memory out of our [`Pages`].
//!
//! Its own providers leak when they are dropped, do not know `MAP_JIT`, and panic where the system
//! refuses them. With this one a refusal is an error, and the programs are interpreted.
#![allow(unsafe_code)]

use std::io;
use std::sync::Arc;

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider};
use cranelift_module::{ModuleError, ModuleResult};

use super::pages::{self, Pages};

/// It must stay on the thread that made it, which alone may write to the pages.
pub(super) struct Provider {
    pages: Arc<Pages>,
    used: usize,
}

impl Provider {
    /// Room for `len` bytes of code, which is not 0, unless the system refuses.
    pub fn new(len: usize) -> Option<Self> {
        let pages = Arc::new(Pages::map(len)?);
        pages::let_thread_write(true);
        Some(Self { pages, used: 0 })
    }

    pub fn pages(&self) -> Arc<Pages> {
        self.pages.clone()
    }
}

impl JITMemoryProvider for Provider {
    fn allocate(&mut self, size: usize, align: u64, kind: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.used.next_multiple_of(align as usize);
        if !matches!(kind, JITMemoryKind::Executable) || start + size > self.pages.len() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.used = start + size;
        Ok(self.pages.start().wrapping_add(start))
    }

    /// The pages are freed with the last function in them.
    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, protection: BranchProtection) -> ModuleResult<()> {
        // Nothing more is handed out, so nothing writes to the pages from here on.
        self.used = self.pages.len();
        match self
            .pages
            .make_executable(protection == BranchProtection::BTI)
        {
            true => Ok(()),
            false => Err(ModuleError::Allocation {
                err: io::Error::last_os_error(),
            }),
        }
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        pages::let_thread_write(false);
    }
}
