//! GPU memory that processes share. It lasts for as long as any of them has it, also after its maker has died, which
//! memory from `cuIpcGetMemHandle` does not.

use std::ffi::c_int;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Arc;
use std::{mem, ptr};

use cudarc::driver::sys::{self, CUmemAllocationHandleType as HandleType};

use super::Context;
use crate::base::Result;
use crate::sys::ipc::Handle;

const DESCRIPTOR: HandleType = HandleType::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

/// Dropping it does not wait for the GPU, so the work on it must be done.
pub struct SharedDeviceMemory {
    context: Arc<Context>,
    address: u64,
    len: usize,
}

fn location(context: &Context) -> Result<sys::CUmemLocation> {
    Ok(sys::CUmemLocation {
        type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
        id: context.ordinal()? as c_int,
    })
}

impl SharedDeviceMemory {
    /// Returns at least `bytes`, and the handle that opens them in another process.
    pub fn create(context: &Arc<Context>, bytes: usize) -> Result<(Self, Handle)> {
        let properties = sys::CUmemAllocationProp {
            type_: sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: DESCRIPTOR,
            location: location(context)?,
            // SAFETY: the other fields are a pointer and integers, which the driver wants zero.
            ..unsafe { mem::zeroed() }
        };
        let least = sys::CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM;
        let (mut granularity, mut allocation, mut descriptor) = (0, 0, 0 as c_int);
        // SAFETY: each call writes one value, and the descriptor is new.
        unsafe {
            context
                .call("share memory", || sys::cuMemGetAllocationGranularity(&mut granularity, &properties, least))?;
            let len = bytes.next_multiple_of(granularity);
            context.call("allocate shared memory", || sys::cuMemCreate(&mut allocation, len, &properties, 0))?;
            let export = || sys::cuMemExportToShareableHandle((&raw mut descriptor).cast(), allocation, DESCRIPTOR, 0);
            let handle = context.call("share memory", export).map(|()| Handle::from_raw_fd(descriptor));
            Ok((Self::map(context, allocation, len)?, handle?))
        }
    }

    /// Fails if the memory has fewer than `len` bytes.
    pub fn open(context: &Arc<Context>, handle: &Handle, len: usize) -> Result<Self> {
        let (mut allocation, descriptor) = (0, ptr::without_provenance_mut(handle.as_raw_fd() as usize));
        // SAFETY: writes one handle.
        let import = || unsafe { sys::cuMemImportFromShareableHandle(&mut allocation, descriptor, DESCRIPTOR) };
        context.call("open shared memory", import)?;
        Self::map(context, allocation, len)
    }

    /// Gives up `allocation`, which the mapping then keeps alive.
    fn map(context: &Arc<Context>, allocation: sys::CUmemGenericAllocationHandle, len: usize) -> Result<Self> {
        // SAFETY: the range is reserved for this allocation, and `Drop` frees it.
        let mapped = (|| unsafe {
            let mut address = 0;
            context.call("reserve addresses", || sys::cuMemAddressReserve(&mut address, len, 0, 0, 0))?;
            let memory = Self { context: context.clone(), address, len };
            context.call("map shared memory", || sys::cuMemMap(address, len, 0, allocation, 0))?;
            let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
            let access = sys::CUmemAccessDesc { location: location(context)?, flags };
            context.call("map shared memory", || sys::cuMemSetAccess(address, len, &access, 1)).map(|()| memory)
        })();
        // SAFETY: the handle is ours.
        context.release("release shared memory", || unsafe { sys::cuMemRelease(allocation) });
        mapped
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for SharedDeviceMemory {
    fn drop(&mut self) {
        // SAFETY: the range is ours. A mapping belongs to the process, so it is freed even if the context has gone.
        unsafe {
            sys::cuMemUnmap(self.address, self.len);
            sys::cuMemAddressFree(self.address, self.len);
        }
    }
}
