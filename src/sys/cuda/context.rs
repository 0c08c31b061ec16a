//! Finding GPUs, and the context that every other CUDA object belongs to.

use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};

use super::pointer::buffer_id;
use super::{check, unless};
use crate::base::{Error, Result};
use crate::sys::fault::Fault;

/// The committed PTX was compiled by CUDA 11.8, which came with driver 520.
const OLDEST_DRIVER: i32 = 11_080;

/// What `doctor` and the information panel say about a GPU.
#[derive(Clone, Debug, serde::Serialize)]
pub struct DeviceInfo {
    pub name: String,
    pub memory_bytes: usize,
    pub compute_capability: String,
    pub multiprocessors: u32,
}

/// The CUDA version that the driver supports, as 1000 × major + 10 × minor.
pub fn driver_version() -> Result<i32> {
    if Fault::OldDriver.strikes() {
        return Ok(OLDEST_DRIVER - 40);
    }
    // SAFETY: loading NVIDIA's own library runs only its initialisers. Any cudarc call panics without it.
    if Fault::NoDriver.strikes() || !unsafe { sys::is_culib_present() } {
        return Err(Error::Gpu("there is no NVIDIA driver (libcuda.so.1 was not found)".into()));
    }
    let mut version = 0;
    // SAFETY: writes one integer.
    check("ask for the driver's version", unsafe { sys::cuDriverGetVersion(&mut version) })?;
    Ok(version)
}

/// Asks the driver for one hardware queue, not eight. A context then starts sooner and takes less host memory, and
/// playing and comparing are no slower. Call it before any thread is started.
pub fn prefer_quick_start() {
    const QUEUES: &str = "CUDA_DEVICE_MAX_CONNECTIONS";
    if std::env::var_os(QUEUES).is_none() {
        // SAFETY: there is no other thread to read the environment.
        unsafe { std::env::set_var(QUEUES, "1") };
    }
}

fn device_count() -> Result<i32> {
    let version = driver_version()?;
    if version < OLDEST_DRIVER {
        let (major, minor) = (version / 1000, version % 1000 / 10);
        return Err(Error::Gpu(format!(
            "the NVIDIA driver is too old (CUDA {major}.{minor}); install version 520 or later"
        )));
    }
    let mut count = 0;
    // SAFETY: the library is present, and the second call writes one integer.
    unsafe {
        check("start", sys::cuInit(0))?;
        check("count the GPUs", sys::cuDeviceGetCount(&mut count))?;
    }
    Ok(count)
}

/// Every GPU, in the order that `--gpu` numbers them.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    (0..device_count()?).map(|ordinal| describe(device_at(ordinal)?)).collect()
}

/// Names a GPU for every process, however `CUDA_VISIBLE_DEVICES` numbers it.
pub fn uuid_of(ordinal: u32) -> Result<[u8; 16]> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    // SAFETY: writes one identifier.
    check("identify the GPU", unsafe { sys::cuDeviceGetUuid_v2(&mut uuid, device_at(ordinal as i32)?) })?;
    Ok(bytemuck::cast(uuid.bytes))
}

pub fn ordinal_of(uuid: [u8; 16]) -> Result<u32> {
    let ordinal = (0..device_count()? as u32).find(|&ordinal| uuid_of(ordinal).is_ok_and(|own| own == uuid));
    ordinal.ok_or_else(|| Error::Gpu("its GPU is not visible here; check CUDA_VISIBLE_DEVICES".into()))
}

fn device_at(ordinal: i32) -> Result<sys::CUdevice> {
    let mut device = 0;
    // SAFETY: writes one handle.
    check("find the GPU", unsafe { sys::cuDeviceGet(&mut device, ordinal) })?;
    Ok(device)
}

fn describe(device: sys::CUdevice) -> Result<DeviceInfo> {
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: writes one integer.
        check("describe the GPU", unsafe { sys::cuDeviceGetAttribute(&mut value, which, device) }).map(|()| value)
    };
    let (mut name, mut memory_bytes) = ([0u8; 256], 0);
    // SAFETY: the length given leaves the name's last byte zero.
    unsafe {
        check("name the GPU", sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device))?;
        check("size the GPU's memory", sys::cuDeviceTotalMem_v2(&mut memory_bytes, device))?;
    }
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(DeviceInfo {
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned(),
        memory_bytes,
        compute_capability: format!("{major}.{minor}"),
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32,
    })
}

/// How threads wait for the GPU. It is a setting of the whole process, so only a program may choose it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// Threads sleep instead of spinning a core.
    Sleep,
    /// The host program's setting is kept.
    Unchanged,
}

/// A CUDA context, and a count of the pixel bytes that crossed the bus in it.
pub struct Context {
    raw: sys::CUcontext,
    /// The device whose primary context we retained; `None` for a caller's context.
    pub(super) retained: Option<sys::CUdevice>,
    /// The address and identifier of an allocation that lasts exactly as long as a watched context does.
    witness: OnceLock<[u64; 2]>,
    /// Asking the driver takes milliseconds.
    pub nvdec_engines: OnceLock<usize>,
    pub(super) bytes_to_host: AtomicU64,
    pub(super) bytes_to_device: AtomicU64,
}

// SAFETY: the driver API allows a context to be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above, and from several at once.
unsafe impl Sync for Context {}

impl Context {
    /// The primary context of GPU `ordinal`, which is the one that the runtime API uses too.
    pub fn open(ordinal: u32, waiting: Waiting) -> Result<Arc<Self>> {
        let count = device_count()?;
        let Some(ordinal) = i32::try_from(ordinal).ok().filter(|&ordinal| ordinal < count) else {
            return Err(Error::Gpu(format!("there is no GPU {ordinal}: this machine has {count}, numbered from 0")));
        };
        let (device, mut raw) = (device_at(ordinal)?, ptr::null_mut());
        // SAFETY: the device handle is valid, and `Drop` releases what is retained here.
        unsafe {
            if waiting == Waiting::Sleep {
                let flags = sys::CUctx_flags::CU_CTX_SCHED_BLOCKING_SYNC as u32;
                check("choose how to wait", sys::cuDevicePrimaryCtxSetFlags_v2(device, flags))?;
            }
            let retain = || sys::cuDevicePrimaryCtxRetain(&mut raw, device);
            check("create a context", unless(Fault::GpuMemory, sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY, retain))?;
        }
        Ok(Self::wrap(raw, Some(device)))
    }

    /// A caller's context, or with a null pointer the one that is current on this thread.
    ///
    /// # Safety
    /// The context must outlive the result and everything made from it.
    pub unsafe fn borrowed(mut raw: sys::CUcontext) -> Result<Arc<Self>> {
        device_count()?;
        if raw.is_null() {
            // SAFETY: writes one handle.
            check("find the current context", unsafe { sys::cuCtxGetCurrent(&mut raw) })?;
        }
        if raw.is_null() {
            return Err(Error::Gpu("no CUDA context is current on this thread; call cudaSetDevice first".into()));
        }
        Ok(Self::wrap(raw, None))
    }

    fn wrap(raw: sys::CUcontext, retained: Option<sys::CUdevice>) -> Arc<Self> {
        Arc::new(Self {
            raw,
            retained,
            witness: OnceLock::new(),
            nvdec_engines: OnceLock::new(),
            bytes_to_host: 0.into(),
            bytes_to_device: 0.into(),
        })
    }

    pub fn raw(&self) -> sys::CUcontext {
        self.raw
    }

    /// Lets [`Self::is_alive`] notice when the caller destroys the context or resets the device. A new context can have
    /// the old one's handle.
    pub(super) fn watch(&self) -> Result<()> {
        let mut address = 0;
        // SAFETY: writes one address.
        self.call("allocate memory", || unsafe { sys::cuMemAlloc_v2(&mut address, 1) })?;
        self.witness.get_or_init(|| [address, buffer_id(address)]);
        Ok(())
    }

    pub fn is_alive(&self) -> bool {
        self.witness.get().is_none_or(|&[address, id]| buffer_id(address) == id)
    }

    /// Waits for the work on every stream, the caller's included.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: it takes no argument.
        self.call("finish its work", || unsafe { sys::cuCtxSynchronize() })
    }

    /// The GPU's number in this process.
    pub fn ordinal(&self) -> Result<u32> {
        let mut device = 0;
        // SAFETY: writes one handle.
        self.call("find its GPU", || unsafe { sys::cuCtxGetDevice(&mut device) })?;
        Ok(device as u32)
    }

    /// Makes a driver call with this context current. `action` completes "CUDA could not ...".
    pub fn call(&self, action: &str, call: impl FnOnce() -> sys::CUresult) -> Result<()> {
        if !self.is_alive() {
            return Err(Error::Gpu(format!("CUDA could not {action}: the context has been destroyed")));
        }
        // SAFETY: the context is alive, and is popped below.
        check("enter its context", unsafe { sys::cuCtxPushCurrent_v2(self.raw) })?;
        let result = call();
        // SAFETY: pops what was pushed above.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        check(action, result)
    }

    /// Like [`Self::call`], but only logs a failure, as a destructor must.
    pub(super) fn release(&self, action: &str, call: impl FnOnce() -> sys::CUresult) {
        if let Err(error) = self.call(action, call) {
            log::debug!("{error}");
        }
    }

    pub fn device(&self) -> Result<DeviceInfo> {
        describe(self.ordinal()? as sys::CUdevice)
    }

    pub fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: writes two integers.
        self.call("measure free memory", || unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) })?;
        Ok(free)
    }

    /// Pixel bytes copied from the GPU so far.
    pub fn pixel_bytes_to_host(&self) -> u64 {
        self.bytes_to_host.load(Ordering::Relaxed)
    }

    /// Pixel bytes copied to the GPU so far.
    pub fn pixel_bytes_to_device(&self) -> u64 {
        self.bytes_to_device.load(Ordering::Relaxed)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(device) = self.retained {
            // SAFETY: balances the retain in `open`; every object of the context holds an `Arc` of it.
            unsafe { sys::cuDevicePrimaryCtxRelease_v2(device) };
        }
    }
}
