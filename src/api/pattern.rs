//! The test picture, for a caller that tests its own converter.

use super::Tensor;
use super::results::ResultPool;
use super::tensor::{HostMemory, Storage};
use crate::base::{Error, Result};
use crate::media::color::ColorSettings;
use crate::media::format::{Layout, PixelFormat, Size};
use crate::process::convert::DataType;
use crate::source::pattern::Pattern;
use crate::source::raw::RawOptions;
use crate::sys::cuda::{Context, Stream, Waiting};

/// Draws `pattern:diagnostic`, which has detail in everything that a converter can get wrong. `color` has the options of
/// [`Image::option`](crate::Image::option) that it is encoded with. It is put on the GPU of this number, or on the host.
///
/// # Errors
/// [`Error::Invalid`] for a bad option, or a format whose words are no [`DataType`]; [`Error::Gpu`] without that GPU.
pub fn diagnostic_pattern(format: PixelFormat, size: Size, color: &[(&str, &str)], gpu: Option<u32>) -> Result<Tensor> {
    DataType::of(format.word).ok_or_else(|| Error::Invalid(format!("no tensor holds the words of {format}")))?;
    let mut settings = ColorSettings::default();
    color.iter().try_for_each(|(name, value)| settings.set(name, value))?;
    let frame = Pattern::Diagnostic
        .render(&RawOptions { size: Some(size), format: Some(format), ..RawOptions::default() }, &settings)?;
    let layout = Layout::tight(format, size);
    let mut memory = HostMemory::new(layout.frame_bytes())?;
    frame.host().expect("it is drawn on the host").copy_into(&layout, memory.bytes_mut());
    let Some(gpu) = gpu else { return Ok(Tensor::single(layout, Storage::Host(memory))) };
    let stream = Stream::new(&Context::open(gpu, Waiting::Unchanged)?)?;
    let buffer = ResultPool::default().take(stream.context(), layout.frame_bytes())?;
    stream.write(memory.bytes_mut(), buffer.get())?;
    stream.synchronize().map(|()| Tensor::single(layout, Storage::Device(buffer, None)))
}
