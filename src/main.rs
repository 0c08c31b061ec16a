//! The `lumaplay` command.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, except that a failure ends the program with a message and a status, not with an abort.
struct ExitOnFailure;

#[global_allocator]
static ALLOCATOR: ExitOnFailure = ExitOnFailure;

fn or_exit(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { lumaplay::exit_out_of_memory() } else { memory }
}

// SAFETY: every call goes to the system's allocator unchanged, and a failure exits without unwinding.
unsafe impl GlobalAlloc for ExitOnFailure {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// FFmpeg allocates with this, and its decoders report a failure as damage, or conceal it. Defining it here puts it in
/// place of the C library's, as glibc's manual allows under "Replacing malloc".
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(memory: *mut *mut u8, alignment: usize, size: usize) -> std::ffi::c_int {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return libc::EINVAL;
    }
    // SAFETY: the alignment is valid, and the caller gives a place for the result.
    unsafe { memory.write(or_exit(libc::memalign(alignment, size).cast())) };
    0
}

fn main() {
    lumaplay::run_command_line()
}
