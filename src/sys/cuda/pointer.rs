//! Finds where a caller's pointer lies, and in which context.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cudarc::driver::sys::{self, CUmemorytype, CUpointer_attribute as Attribute, CUresult::CUDA_SUCCESS};

use super::{Context, Waiting};
use crate::base::{Result, Watched};
use crate::sys::ProcessLocal;

/// The contexts that callers' memory has been found in. They are kept, so that their kernels are loaded once.
static CONTEXTS: ProcessLocal<Watched<Vec<Arc<Context>>>> = ProcessLocal::new();

pub enum Place {
    Host,
    /// It is host memory that work on a stream may still be writing.
    Pinned(Arc<Context>),
    Device(Arc<Context>),
}

#[derive(Default)]
struct Attributes {
    memory_type: u32,
    context: usize,
    ordinal: i32,
    /// No two allocations of a process ever have the same.
    buffer: u64,
}

/// A process that has not loaded the driver has no GPU memory, and must not be made to start CUDA.
fn is_driver_loaded() -> bool {
    static IS_LOADED: AtomicBool = AtomicBool::new(false);
    // SAFETY: with `RTLD_NOLOAD`, no code is run.
    let ask = || !unsafe { libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.is_null();
    if !IS_LOADED.load(Ordering::Relaxed) && ask() {
        IS_LOADED.store(true, Ordering::Relaxed);
    }
    IS_LOADED.load(Ordering::Relaxed)
}

/// Everything is zero for memory that CUDA does not know.
fn attributes(address: u64) -> Attributes {
    let mut found = Attributes::default();
    let mut names = [
        Attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        Attribute::CU_POINTER_ATTRIBUTE_CONTEXT,
        Attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        Attribute::CU_POINTER_ATTRIBUTE_BUFFER_ID,
    ];
    let mut values: [*mut c_void; 4] = [
        (&raw mut found.memory_type).cast(),
        (&raw mut found.context).cast(),
        (&raw mut found.ordinal).cast(),
        (&raw mut found.buffer).cast(),
    ];
    // SAFETY: the library is present, and each value has its attribute's type.
    let ask = || unsafe { sys::cuPointerGetAttributes(4, names.as_mut_ptr(), values.as_mut_ptr(), address) };
    if is_driver_loaded().then(ask) == Some(CUDA_SUCCESS) { found } else { Attributes::default() }
}

/// The identifier of the allocation at `address`, or zero if there is none.
pub(super) fn buffer_id(address: u64) -> u64 {
    attributes(address).buffer
}

impl Place {
    pub fn of(address: u64) -> Result<Self> {
        let found = attributes(address);
        Ok(match found.memory_type {
            0 => Self::Host,
            kind if kind == CUmemorytype::CU_MEMORYTYPE_HOST as u32 => Self::Pinned(context_of(&found)?),
            _ => Self::Device(context_of(&found)?),
        })
    }

    pub fn device_context(&self) -> Option<&Arc<Context>> {
        if let Self::Device(context) = self { Some(context) } else { None }
    }
}

fn context_of(memory: &Attributes) -> Result<Arc<Context>> {
    let mut raw = memory.context as sys::CUcontext;
    // Pooled and mapped memory belongs to no context. The caller's own is then the current one, or else the primary.
    let mut device = 0;
    // SAFETY: each call writes one handle.
    if raw.is_null() && unsafe { sys::cuCtxGetDevice(&mut device) } == CUDA_SUCCESS && device == memory.ordinal {
        // SAFETY: as above.
        unsafe { sys::cuCtxGetCurrent(&mut raw) };
    }
    let mut known = CONTEXTS.get().lock();
    known.retain(|context| context.is_alive());
    let is_wanted = |context: &&Arc<Context>| match raw.is_null() {
        true => context.retained == Some(memory.ordinal),
        false => context.raw() == raw,
    };
    if let Some(context) = known.iter().find(is_wanted) {
        return Ok(context.clone());
    }
    let context = if raw.is_null() {
        Context::open(memory.ordinal as u32, Waiting::Unchanged)
    } else {
        // SAFETY: once it is watched, a context that the caller has destroyed is no longer used.
        unsafe { Context::borrowed(raw) }
    }?;
    context.watch()?;
    known.push(context.clone());
    Ok(context)
}
