//! Executable memory, as each system's documents say to get it. No thread can ever both write to a
//! page and run it.
#![allow(unsafe_code)]

use std::ptr::NonNull;

pub(super) struct Pages {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: the pages never change once they are made, and any thread may unmap them.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// Pages that hold `code`, which is not empty, unless the system refuses.
    pub fn new(code: &[u8]) -> Option<Self> {
        let pages = Self {
            start: NonNull::new(system::map(code.len())?)?,
            len: code.len(),
        };
        // SAFETY: the pages have just been mapped, at this length.
        unsafe { system::fill(pages.start.as_ptr(), code) }.then_some(pages)
    }

    pub fn start(&self) -> usize {
        self.start.as_ptr().expose_provenance()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `map` gave these, and code runs only while its pages are borrowed.
        unsafe { system::unmap(self.start.as_ptr(), self.len) }
    }
}

#[cfg(unix)]
mod system {
    use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    /// Apple silicon maps code with every right, and lets each thread choose between writing and
    /// running.
    const SWITCHES_BY_THREAD: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

    pub fn map(len: usize) -> Option<*mut u8> {
        // The hardened runtime kills a process that runs unsigned pages mapped in any other way.
        // It refuses this way, without harm, if the entitlement `allow-jit` is missing.
        #[cfg(target_vendor = "apple")]
        let flags = MAP_PRIVATE | MAP_ANON | libc::MAP_JIT;
        #[cfg(not(target_vendor = "apple"))]
        let flags = MAP_PRIVATE | MAP_ANON;
        let rights = PROT_READ | PROT_WRITE | if SWITCHES_BY_THREAD { PROT_EXEC } else { 0 };
        // SAFETY: a new mapping at no fixed address disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, rights, flags, -1, 0) };
        (start != MAP_FAILED).then_some(start.cast())
    }

    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    pub unsafe fn fill(start: *mut u8, code: &[u8]) -> bool {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *mut u8, len: usize);
        }
        // SAFETY: the caller has mapped that much, and this thread runs none of it meanwhile.
        unsafe {
            libc::pthread_jit_write_protect_np(0);
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(start, code.len());
        }
        true
    }

    #[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
    pub unsafe fn fill(start: *mut u8, code: &[u8]) -> bool {
        // SAFETY: the caller has mapped that much.
        unsafe {
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::mprotect(start.cast(), code.len(), PROT_READ | PROT_EXEC) == 0
                && publish(start, code.len())
        }
    }

    /// x86-64 fetches what was last written, on every core.
    #[cfg(not(target_arch = "aarch64"))]
    unsafe fn publish(_: *mut u8, _: usize) -> bool {
        true
    }

    /// Arm's instruction caches must be told, and then the pipeline of each core that runs us.
    #[cfg(all(
        target_arch = "aarch64",
        any(target_os = "linux", target_os = "android")
    ))]
    unsafe fn publish(start: *mut u8, len: usize) -> bool {
        const SYNC_CORE: libc::c_int = 1 << 5;
        const REGISTER_SYNC_CORE: libc::c_int = 1 << 6;
        unsafe extern "C" {
            fn __clear_cache(start: *mut u8, end: *mut u8);
        }
        // SAFETY: the range is mapped, and membarrier(2) takes no pointers.
        unsafe {
            __clear_cache(start, start.add(len));
            let membarrier =
                |command: libc::c_int| libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0;
            membarrier(SYNC_CORE) || membarrier(REGISTER_SYNC_CORE) && membarrier(SYNC_CORE)
        }
    }

    /// We know of no documented way on the other Arm systems.
    #[cfg(all(
        target_arch = "aarch64",
        not(any(target_os = "linux", target_os = "android", target_os = "macos"))
    ))]
    unsafe fn publish(_: *mut u8, _: usize) -> bool {
        false
    }

    pub unsafe fn unmap(start: *mut u8, len: usize) {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(start.cast(), len) };
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_void;

    const COMMIT_AND_RESERVE: u32 = 0x3000;
    const RELEASE: u32 = 0x8000;
    const READ_WRITE: u32 = 0x04;
    const EXECUTE_READ: u32 = 0x20;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn VirtualAlloc(at: *mut u8, len: usize, kind: u32, rights: u32) -> *mut u8;
        fn VirtualProtect(start: *mut u8, len: usize, rights: u32, old: *mut u32) -> i32;
        fn VirtualFree(start: *mut u8, len: usize, kind: u32) -> i32;
        fn FlushInstructionCache(process: *mut c_void, start: *const u8, len: usize) -> i32;
        safe fn GetCurrentProcess() -> *mut c_void;
        safe fn FlushProcessWriteBuffers();
    }

    pub fn map(len: usize) -> Option<*mut u8> {
        // SAFETY: a new allocation at no fixed address disturbs nothing.
        Some(unsafe { VirtualAlloc(std::ptr::null_mut(), len, COMMIT_AND_RESERVE, READ_WRITE) })
    }

    pub unsafe fn fill(start: *mut u8, code: &[u8]) -> bool {
        // SAFETY: the caller has mapped that much.
        let is_ready = unsafe {
            start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            VirtualProtect(start, code.len(), EXECUTE_READ, &mut 0) != 0
                && FlushInstructionCache(GetCurrentProcess(), start, code.len()) != 0
        };
        if cfg!(target_arch = "aarch64") {
            FlushProcessWriteBuffers();
        }
        is_ready
    }

    pub unsafe fn unmap(start: *mut u8, _: usize) {
        // SAFETY: as the caller promises.
        unsafe { VirtualFree(start, 0, RELEASE) };
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    pub fn map(_: usize) -> Option<*mut u8> {
        None
    }

    pub unsafe fn fill(_: *mut u8, _: &[u8]) -> bool {
        false
    }

    pub unsafe fn unmap(_: *mut u8, _: usize) {}
}
