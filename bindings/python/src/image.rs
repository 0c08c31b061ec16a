//! A caller's arrays, and what can be done with them.

use lumaplay::{DevicePlane, Result, Size, StridedArray, TensorOptions};
use pyo3::prelude::*;

use crate::Options;
use crate::errors::{detached, exception};
use crate::tensor::Tensor;

/// The fields of a `StridedArray`.
type Array = (u64, Vec<usize>, Vec<isize>, String, bool);

pub fn tensor_options(options: &Options) -> Result<TensorOptions> {
    let options =
        options.iter().try_fold(TensorOptions::default(), |options, (name, value)| options.option(name, value))?;
    options.check().map(|()| options)
}

#[pyclass(frozen, module = "lumaplay._native")]
pub struct Image {
    image: lumaplay::Image<'static>,
    /// It keeps the arrays' memory alive.
    _owner: Py<PyAny>,
}

#[pymethods]
impl Image {
    #[new]
    fn new(
        arrays: Vec<Array>,
        owner: Py<PyAny>,
        format: Option<&str>,
        stream: usize,
        color: Options,
    ) -> PyResult<Self> {
        let arrays: Vec<_> = (arrays.iter())
            .map(|(address, shape, strides, typestr, is_on_gpu)| StridedArray {
                address: *address,
                shape,
                strides,
                typestr,
                is_on_gpu: *is_on_gpu,
            })
            .collect();
        let described = format.map(str::parse).transpose().and_then(|format| {
            // SAFETY: the arrays have described themselves, and `owner` keeps them.
            let image = unsafe { lumaplay::Image::from_arrays(&arrays, format, stream as _)? };
            color.iter().try_fold(image, |image, (name, value)| image.option(name, value))
        });
        Ok(Self { image: described.map_err(exception)?, _owner: owner })
    }

    fn convert(&self, python: Python<'_>, options: Options) -> PyResult<Tensor> {
        Ok(Tensor::new(detached(python, || self.image.to_tensor(&tensor_options(&options)?))?, false))
    }

    fn show(&self, python: Python<'_>, name: &str) -> PyResult<()> {
        detached(python, || lumaplay::show(name, &self.image))
    }

    /// Returns the report and the JSON.
    fn diagnose(&self, python: Python<'_>, rgb: &Self, tolerance: u8) -> PyResult<(String, String)> {
        let diagnosis = detached(python, || lumaplay::diagnose(&self.image, &rgb.image, Some(tolerance)))?;
        Ok((diagnosis.to_string(), diagnosis.to_json()))
    }

    fn wait(&self, python: Python<'_>) -> PyResult<()> {
        detached(python, || self.image.wait())
    }
}

#[pyfunction]
pub fn pattern(
    python: Python<'_>,
    format: &str,
    size: (u32, u32),
    color: Options,
    gpu: Option<u32>,
) -> PyResult<Tensor> {
    let color: Vec<_> = color.iter().map(|(name, value)| (&**name, &**value)).collect();
    let draw = || lumaplay::diagnostic_pattern(format.parse()?, Size::new(size.0, size.1)?, &color, gpu);
    Ok(Tensor::new(detached(python, draw)?, false))
}

/// Waits for a stream of the context that `address` is in.
#[pyfunction]
pub fn wait_for_stream(python: Python<'_>, address: u64, stream: usize) -> PyResult<()> {
    let planes = [DevicePlane::new(address, 0)];
    // SAFETY: the pixel is not read, and the array has named the stream.
    detached(python, || unsafe {
        lumaplay::Image::from_raw("gray".parse()?, Size::new(1, 1)?, &planes, stream as _)?.wait()
    })
}
