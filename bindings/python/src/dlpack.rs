//! The capsules of DLPack 1.0, and the unversioned ones before it.

use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::{ptr, slice};

use lumaplay::{DataType, Tensor};
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;
/// NumPy's letters for the type codes 0, 1 and 2.
const KINDS: [char; 3] = ['i', 'u', 'f'];

#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device: [i32; 2],
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements, or null for a contiguous tensor.
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Unversioned {
    tensor: DlTensor,
    owner: *mut Owner,
    deleter: unsafe extern "C" fn(*mut Self),
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    owner: *mut Owner,
    deleter: unsafe extern "C" fn(*mut Self),
    flags: u64,
    tensor: DlTensor,
}

/// It holds no Python object, so any thread may free it without the GIL.
struct Owner {
    _tensor: Arc<Tensor>,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

trait Managed: Sized {
    const NAME: &CStr;
    fn new(tensor: DlTensor, owner: *mut Owner) -> Self;
    fn owner(&self) -> *mut Owner;
}

impl Managed for Unversioned {
    const NAME: &CStr = c"dltensor";

    fn new(tensor: DlTensor, owner: *mut Owner) -> Self {
        Self { tensor, owner, deleter: delete }
    }

    fn owner(&self) -> *mut Owner {
        self.owner
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";

    fn new(tensor: DlTensor, owner: *mut Owner) -> Self {
        Self { version: [1, 0], owner, deleter: delete, flags: 0, tensor }
    }

    fn owner(&self) -> *mut Owner {
        self.owner
    }
}

unsafe extern "C" fn delete<M: Managed>(managed: *mut M) {
    // SAFETY: both were boxed by `capsule_of`, and a deleter is called once.
    unsafe { drop(Box::from_raw(Box::from_raw(managed).owner())) }
}

/// A consumer renames the capsule when it takes the tensor over.
unsafe extern "C" fn delete_unless_taken<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: under this name, the capsule still owns an `M`.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
            delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
        }
    }
}

/// `shape` must have as many elements as the tensor.
pub fn capsule<'py>(
    python: Python<'py>,
    tensor: &Arc<Tensor>,
    shape: &[usize],
    is_versioned: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let shape: Vec<i64> = shape.iter().map(|&side| side as i64).collect();
    let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let owner = Box::new(Owner { _tensor: tensor.clone(), shape, strides });
    let described = DlTensor {
        data: tensor.address() as *mut c_void,
        device: tensor.gpu().map_or([CPU, 0], |gpu| [CUDA, gpu as i32]),
        ndim: owner.shape.len() as i32,
        code: if matches!(tensor.dtype(), DataType::Float16 | DataType::Float32) { 2 } else { 1 },
        bits: 8 * tensor.dtype().bytes() as u8,
        lanes: 1,
        shape: owner.shape.as_ptr(),
        strides: owner.strides.as_ptr(),
        byte_offset: 0,
    };
    let make = if is_versioned { capsule_of::<Versioned> } else { capsule_of::<Unversioned> };
    make(python, described, owner)
}

fn capsule_of<M: Managed>(python: Python<'_>, tensor: DlTensor, owner: Box<Owner>) -> PyResult<Bound<'_, PyAny>> {
    let managed = Box::into_raw(Box::new(M::new(tensor, Box::into_raw(owner))));
    // SAFETY: the name is static, and the destructor matches the pointer.
    unsafe {
        let capsule = ffi::PyCapsule_New(managed.cast(), M::NAME.as_ptr(), Some(delete_unless_taken::<M>));
        Bound::from_owned_ptr_or_err(python, capsule)
    }
}

/// The address, the shape, the strides in bytes if there are any, NumPy's name for the type, and whether it is on a GPU.
type Description = (u64, Vec<i64>, Option<Vec<i64>>, String, bool);

/// The capsule is not taken over, so its memory lasts for as long as it does.
#[pyfunction]
pub fn describe_capsule(capsule: &Bound<'_, PyAny>) -> PyResult<Description> {
    // SAFETY: a capsule of one of these names holds that struct, and its version is checked before the rest is read.
    unsafe {
        let pointer = |name: &CStr| match ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) {
            0 => ptr::null_mut(),
            _ => ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()),
        };
        let (versioned, unversioned) = (pointer(Versioned::NAME).cast::<Versioned>(), pointer(Unversioned::NAME));
        let tensor = match versioned.is_null() || (*versioned).version[0] != 1 {
            true => unversioned.cast::<DlTensor>().as_ref(),
            false => Some(&(*versioned).tensor),
        };
        let tensor = tensor.ok_or_else(|| PyValueError::new_err("__dlpack__ gave no capsule of DLPack 1"))?;
        let kind = KINDS.get(usize::from(tensor.code)).filter(|_| tensor.lanes == 1);
        let kind =
            kind.ok_or_else(|| PyValueError::new_err("the array's type is no picture's; make it uint8 or float32"))?;
        if ![CPU, CUDA, CUDA_HOST, CUDA_MANAGED].contains(&tensor.device[0]) {
            return Err(PyValueError::new_err("the array is neither on the host nor on an NVIDIA GPU"));
        }
        let (axes, bytes) = (tensor.ndim.max(0) as usize, i64::from(tensor.bits / 8));
        let read = |values: *const i64| (!values.is_null()).then(|| slice::from_raw_parts(values, axes));
        Ok((
            tensor.data as u64 + tensor.byte_offset,
            read(tensor.shape).unwrap_or_default().to_vec(),
            read(tensor.strides).map(|strides| strides.iter().map(|stride| stride * bytes).collect()),
            format!("{}{kind}{bytes}", if bytes == 1 { '|' } else { '<' }),
            [CUDA, CUDA_MANAGED].contains(&tensor.device[0]),
        ))
    }
}
