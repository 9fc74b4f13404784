//! Executable memory, as each system's documents say to get it. No thread can ever both write to a
//! page and run it.
#![allow(unsafe_code)]

use std::ptr::NonNull;

pub(super) struct Pages {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: this only owns the mapping, which any thread may unmap.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// Writable pages for `len` bytes, which is not 0, unless the system refuses.
    pub fn map(len: usize) -> Option<Self> {
        let start = NonNull::new(system::map(len)?)?;
        Some(Self { start, len })
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Lets every core run what has been written, and ends writing. Gives false if the system
    /// refuses. With `has_landing_pads`, Arm enforces those where it can.
    pub fn make_executable(&self, has_landing_pads: bool) -> bool {
        // SAFETY: `map` gave these.
        unsafe { system::make_executable(self.start(), self.len, has_landing_pads) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: `map` gave these, and code runs only while its pages are borrowed.
        unsafe { system::unmap(self.start(), self.len) }
    }
}

/// Apple silicon maps code with every right, and lets each thread choose between writing and
/// running. While it may write, this thread must run no generated code.
pub(super) fn let_thread_write(may_write: bool) {
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    // SAFETY: it only changes this thread's rights.
    unsafe {
        libc::pthread_jit_write_protect_np(libc::c_int::from(!may_write));
    }
    _ = may_write;
}

#[cfg(unix)]
mod system {
    use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

    const SWITCHES_BY_THREAD: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

    pub fn map(len: usize) -> Option<*mut u8> {
        // The hardened runtime kills a process that runs unsigned pages mapped in any other way.
        // It refuses this way, without harm, if the entitlement `allow-jit` is missing.
        #[cfg(target_vendor = "apple")]
        let flags = MAP_PRIVATE | MAP_ANON | libc::MAP_JIT;
        // Every page is about to be written, and this spares a fault for each.
        #[cfg(target_os = "linux")]
        let flags = MAP_PRIVATE | MAP_ANON | libc::MAP_POPULATE;
        #[cfg(not(any(target_vendor = "apple", target_os = "linux")))]
        let flags = MAP_PRIVATE | MAP_ANON;
        let rights = PROT_READ | PROT_WRITE | if SWITCHES_BY_THREAD { PROT_EXEC } else { 0 };
        // SAFETY: a new mapping at no fixed address disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), len, rights, flags, -1, 0) };
        (start != MAP_FAILED).then_some(start.cast())
    }

    pub unsafe fn make_executable(start: *mut u8, len: usize, has_landing_pads: bool) -> bool {
        let rights = PROT_READ | PROT_EXEC | if has_landing_pads { guarded() } else { 0 };
        // SAFETY: the caller has mapped that much.
        unsafe {
            (SWITCHES_BY_THREAD || libc::mprotect(start.cast(), len, rights) == 0)
                && flush_instructions(start, len)
        }
    }

    /// The flag that makes a CPU with branch target identification enforce it on a page.
    fn guarded() -> libc::c_int {
        #[cfg(all(target_arch = "aarch64", target_os = "linux"))]
        if std::arch::is_aarch64_feature_detected!("bti") {
            const PROT_BTI: libc::c_int = 0x10;
            return PROT_BTI;
        }
        0
    }

    /// x86-64 fetches what was last written, on every core.
    #[cfg(not(target_arch = "aarch64"))]
    unsafe fn flush_instructions(_: *mut u8, _: usize) -> bool {
        true
    }

    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    unsafe fn flush_instructions(start: *mut u8, len: usize) -> bool {
        unsafe extern "C" {
            fn sys_icache_invalidate(start: *mut u8, len: usize);
        }
        // SAFETY: the range is mapped.
        unsafe { sys_icache_invalidate(start, len) };
        true
    }

    /// Arm's instruction caches must be told, and then the pipeline of each core that runs us.
    #[cfg(all(
        target_arch = "aarch64",
        any(target_os = "linux", target_os = "android")
    ))]
    unsafe fn flush_instructions(start: *mut u8, len: usize) -> bool {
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
    unsafe fn flush_instructions(_: *mut u8, _: usize) -> bool {
        false
    }

    pub unsafe fn unmap(start: *mut u8, len: usize) {
        // SAFETY: as the caller promises.
        unsafe { libc::munmap(start.cast(), len) };
    }
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_READWRITE, VirtualAlloc,
        VirtualFree, VirtualProtect,
    };
    use windows_sys::Win32::System::Threading::{FlushProcessWriteBuffers, GetCurrentProcess};

    pub fn map(len: usize) -> Option<*mut u8> {
        let kind = MEM_COMMIT | MEM_RESERVE;
        // SAFETY: a new allocation at no fixed address disturbs nothing.
        Some(unsafe { VirtualAlloc(std::ptr::null(), len, kind, PAGE_READWRITE) }.cast())
    }

    pub unsafe fn make_executable(start: *mut u8, len: usize, _: bool) -> bool {
        // SAFETY: the caller has mapped that much.
        unsafe {
            let is_ready = VirtualProtect(start.cast(), len, PAGE_EXECUTE_READ, &mut 0) != 0
                && FlushInstructionCache(GetCurrentProcess(), start.cast(), len) != 0;
            if cfg!(target_arch = "aarch64") {
                FlushProcessWriteBuffers();
            }
            is_ready
        }
    }

    pub unsafe fn unmap(start: *mut u8, _: usize) {
        // SAFETY: as the caller promises.
        unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    pub fn map(_: usize) -> Option<*mut u8> {
        None
    }

    pub unsafe fn make_executable(_: *mut u8, _: usize, _: bool) -> bool {
        false
    }

    pub unsafe fn unmap(_: *mut u8, _: usize) {}
}
