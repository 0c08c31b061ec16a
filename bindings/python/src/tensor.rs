//! The memory behind a `lumaplay.Tensor`.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use pyo3::prelude::*;

use crate::dlpack;
use crate::errors::{detached, exception};

#[pyclass(frozen, module = "lumaplay._native")]
pub struct Tensor {
    tensor: ManuallyDrop<Arc<lumaplay::Tensor>>,
    /// A single frame of a video has no batch axis.
    is_squeezed: bool,
    process: u32,
}

impl Tensor {
    pub fn new(tensor: lumaplay::Tensor, is_squeezed: bool) -> Self {
        Self { tensor: ManuallyDrop::new(Arc::new(tensor)), is_squeezed, process: std::process::id() }
    }
}

impl Drop for Tensor {
    fn drop(&mut self) {
        // A forked child must leave its parent's GPU memory, and the lock on its pool, alone.
        if self.process == std::process::id() || self.tensor.as_bytes().is_some() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.tensor) }
        }
    }
}

#[pymethods]
impl Tensor {
    fn shape(&self) -> Vec<usize> {
        self.tensor.shape()[self.is_squeezed.into()..].to_vec()
    }

    fn dtype(&self) -> &'static str {
        self.tensor.dtype().into()
    }

    fn address(&self) -> u64 {
        self.tensor.address()
    }

    fn gpu(&self) -> PyResult<Option<u32>> {
        match (self.tensor.gpu(), self.tensor.as_bytes()) {
            (None, None) => {
                Err(exception(lumaplay::Error::Gpu("the tensor's GPU is out of reach, as after a fork".into())))
            }
            (gpu, _) => Ok(gpu),
        }
    }

    fn frames(&self) -> Vec<(usize, f64, bool)> {
        self.tensor.frames().iter().map(|frame| (frame.number, frame.time.as_secs_f64(), frame.is_damaged)).collect()
    }

    fn wait(&self, python: Python<'_>) -> PyResult<()> {
        detached(python, || self.tensor.wait())
    }

    fn order_before(&self, stream: usize) -> PyResult<()> {
        // SAFETY: DLPack's consumer promises its stream.
        unsafe { self.tensor.order_before(stream as _) }.map_err(exception)
    }

    fn to_host(&self, python: Python<'_>) -> PyResult<Self> {
        Ok(Self::new(detached(python, || self.tensor.to_host())?, self.is_squeezed))
    }

    fn capsule<'py>(&self, python: Python<'py>, is_versioned: bool) -> PyResult<Bound<'py, PyAny>> {
        dlpack::capsule(python, &self.tensor, &self.shape(), is_versioned)
    }
}
