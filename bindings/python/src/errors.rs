//! Runs the library without the GIL, and turns its errors into exceptions.

use lumaplay::Error;
use pyo3::exceptions::{PyFileNotFoundError, PyIsADirectoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(lumaplay, ViewerError, PyRuntimeError);

const ENOENT: i32 = 2;

pub fn exception(error: Error) -> PyErr {
    match &error {
        Error::Input { path, cause } if cause.starts_with("no such file") => {
            PyFileNotFoundError::new_err((ENOENT, cause.clone(), path.clone().into_os_string()))
        }
        Error::Input { path, .. } if path.is_dir() => PyIsADirectoryError::new_err(error.to_string()),
        Error::Invalid(_) | Error::Input { .. } => PyValueError::new_err(error.to_string()),
        // Python picks the subclass by the number.
        Error::Io { path, source } => {
            PyOSError::new_err((source.raw_os_error(), source.to_string(), path.clone().into_os_string()))
        }
        Error::Display(_) => ViewerError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

pub fn detached<T: Send>(python: Python<'_>, work: impl FnOnce() -> lumaplay::Result<T> + Send) -> PyResult<T> {
    python.detach(work).map_err(exception)
}
