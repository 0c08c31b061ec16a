//! `lumaplay_image`.

use std::ffi::{c_char, c_int, c_void};

use lumaplay::{DevicePlane, Error, Image, PixelFormat, Result, Size, TensorOptions};

use crate::status::{require_zeros, required, text};

#[repr(C)]
pub struct CImage {
    format: *const c_char,
    sides: [c_int; 2],
    planes: [*const c_void; 4],
    pitches: [usize; 4],
    color: [*const c_char; 6],
    interlaced: c_int,
    resizing: [*const c_char; 2],
    fill: f32,
    mean: [f32; 3],
    std: [f32; 3],
    reserved: [u64; 16],
}

const COLOR_OPTIONS: [&str; 6] = ["matrix", "range", "siting", "chroma", "transfer", "primaries"];
const RESIZING_OPTIONS: [&str; 2] = ["fit", "filter"];

impl CImage {
    /// # Safety
    /// Its pointers and `stream` must be as the header says.
    pub unsafe fn image(&self, stream: *mut c_void) -> Result<Image<'_>> {
        require_zeros(&self.reserved)?;
        // SAFETY: the caller's promise.
        let format: PixelFormat = required("the format", unsafe { text(self.format)? })?.parse()?;
        let [Ok(width), Ok(height)] = self.sides.map(u32::try_from) else {
            return Err(Error::Invalid("the width or the height is negative".into()));
        };
        let plane = |index: usize| DevicePlane::new(self.planes[index] as u64, self.pitches[index]);
        let planes: Vec<_> = (0..format.plane_count()).map(plane).collect();
        // SAFETY: the caller's promise.
        let mut image = unsafe { Image::from_raw(format, Size::new(width, height)?, &planes, stream)? };
        for (name, value) in COLOR_OPTIONS.into_iter().zip(self.color) {
            // SAFETY: the caller's promise.
            if let Some(value) = unsafe { text(value)? } {
                image = image.option(name, value)?;
            }
        }
        if self.interlaced == 0 { Ok(image) } else { image.option("interlaced", "true") }
    }

    /// # Safety
    /// Its pointers must be as the header says.
    pub unsafe fn output_options(&self) -> Result<TensorOptions> {
        let std = if self.std == [0.0; 3] { [1.0; 3] } else { self.std };
        let mut options = TensorOptions::default().fill(self.fill).normalize(self.mean, std);
        for (name, value) in RESIZING_OPTIONS.into_iter().zip(self.resizing) {
            // SAFETY: the caller's promise.
            if let Some(value) = unsafe { text(value)? } {
                options = options.option(name, value)?;
            }
        }
        Ok(options)
    }
}
