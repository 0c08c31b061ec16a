//! `lumaplay._native`. The package's Python files wrap it, and `_native.pyi` has its signatures.

mod dlpack;
mod errors;
mod image;
mod tensor;
mod video;
mod warnings;

use std::path::PathBuf;

use pyo3::prelude::*;

/// Names and values, as the command line would have them.
type Options = Vec<(String, String)>;

#[pyfunction]
fn set_viewer_program(program: PathBuf) {
    lumaplay::set_viewer_program(program);
}

#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    warnings::collect();
    #[cfg(feature = "private-ffmpeg")]
    lumaplay::take_over_ffmpeg_log();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("ViewerError", module.py().get_type::<errors::ViewerError>())?;
    module.add_class::<image::Image>()?;
    module.add_class::<tensor::Tensor>()?;
    module.add_class::<video::Pool>()?;
    module.add_class::<video::Video>()?;
    module.add_function(wrap_pyfunction!(dlpack::describe_capsule, module)?)?;
    module.add_function(wrap_pyfunction!(image::pattern, module)?)?;
    module.add_function(wrap_pyfunction!(image::wait_for_stream, module)?)?;
    module.add_function(wrap_pyfunction!(warnings::take_warnings, module)?)?;
    module.add_function(wrap_pyfunction!(set_viewer_program, module)?)
}
