//! The texture that holds the frame on screen, and the three routes into it.

use std::time::{Duration, Instant};

use glium::Texture2d;

use super::pixel_buffer::PixelBuffer;
use super::plain_texture;
use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::media::format::Size;
use crate::process::convert::{Conversion, Converter};
use crate::sys::gl::Gl;

/// The path by which RGB reaches the pixel buffer. All three paths give the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Route {
    /// The kernel writes into the mapped buffer, and no pixel crosses to the host.
    Interop,
    /// The kernel writes GPU memory, which is read back into the buffer.
    Readback,
    /// The CPU converts into the buffer.
    Upload,
}

/// The OpenGL objects for one picture size and route.
struct TextureStorage {
    route: Route,
    size: Size,
    buffer: PixelBuffer,
    /// The host fills one buffer while OpenGL may still read the other. Interop needs no spare, because mapping the
    /// buffer orders the kernel after those reads.
    spare: Option<PixelBuffer>,
    texture: Texture2d,
    /// The frames in the slots of `buffer`, and how they were converted.
    converted: Option<(Conversion, Vec<Frame>)>,
}

impl TextureStorage {
    /// Returns the slot that holds `frames[0]`. On a miss, it converts that frame and as many later ones as fit.
    fn slot_for(&mut self, gl: &Gl, converter: &mut Converter, plan: &Conversion, frames: &[&Frame]) -> Result<usize> {
        if let Some((_, held)) = self.converted.as_ref().filter(|(used, _)| used == plan)
            && let Some(slot) = held.iter().position(|held| held.shares_samples_with(frames[0]))
        {
            return Ok(slot);
        }
        if self.converted.take().is_some() && self.route != Route::Interop {
            let spare = self.spare.take().map_or_else(|| PixelBuffer::for_host(gl, self.size), Ok)?;
            self.spare = Some(std::mem::replace(&mut self.buffer, spare));
        }
        let is_alike = |frame: &&Frame| (frame.format(), frame.size()) == (frames[0].format(), frames[0].size());
        let batch: Vec<_> = frames.iter().copied().take_while(is_alike).take(self.buffer.slots()).cloned().collect();
        self.buffer.fill(converter, plan, &batch)?;
        self.converted = Some((plan.clone(), batch));
        Ok(0)
    }
}

pub struct VideoTexture {
    gl: Gl,
    /// The route that the user forced. `None` selects the fastest route that works.
    forced_route: Option<Route>,
    storage: Option<TextureStorage>,
    interop_failure: Option<String>,
    times: [Duration; 2],
}

impl VideoTexture {
    pub fn new(gl: &Gl, forced_route: Option<Route>) -> Self {
        Self { gl: gl.clone(), forced_route, storage: None, interop_failure: None, times: Default::default() }
    }

    /// Returns the RGBA texture, whose row 0 is the top of the picture, or `None` before the first frame.
    pub fn texture(&self) -> Option<&Texture2d> {
        self.storage.as_ref().map(|storage| &storage.texture)
    }

    /// The route that the last frame took.
    pub fn route(&self) -> Option<Route> {
        self.storage.as_ref().map(|storage| storage.route)
    }

    /// Explains why interop failed and readback is in use, with the usual remedy.
    pub fn interop_failure(&self) -> Option<&str> {
        self.interop_failure.as_deref()
    }

    /// Returns this thread's time on the last frame: first to fill the buffer, then to copy it to the texture.
    pub fn times(&self) -> [Duration; 2] {
        self.times
    }

    /// Converts `frame` into the texture. The plan's output must be RGBA.
    pub fn load(&mut self, converter: &mut Converter, plan: &Conversion, frame: &Frame) -> Result<()> {
        self.load_ahead(converter, plan, frame, &[])
    }

    /// Like [`Self::load`], but may also convert `upcoming` frames, so that loading those later is only a copy.
    pub fn load_ahead(
        &mut self,
        converter: &mut Converter,
        plan: &Conversion,
        frame: &Frame,
        upcoming: &[Frame],
    ) -> Result<()> {
        let frames: Vec<_> = [frame].into_iter().chain(upcoming).collect();
        let route = self.route_for(converter);
        match self.load_by(route, converter, plan, &frames) {
            // Reading back needs memory too, and the device has better ways to find some.
            Err(error) if error.is_gpu_memory_full() => Err(error),
            Err(Error::Gpu(cause)) if route == Route::Interop => {
                let failure = self.explain_interop(&cause);
                if self.forced_route == Some(Route::Interop) {
                    return Err(Error::Gpu(failure));
                }
                self.load_by(Route::Readback, converter, plan, &frames)?;
                self.interop_failure = Some(failure);
                Ok(())
            }
            result => result,
        }
    }

    /// Allocates buffers for another converter while its first frame is being decoded. The texture keeps its picture.
    pub fn prepare_for(&mut self, converter: &Converter) {
        let Some(size) = self.storage.as_ref().map(|storage| storage.size) else { return };
        // An error is ignored here, because the next load meets it again and handles it.
        self.make_storage(self.route_for(converter), converter, size).ok();
    }

    fn route_for(&self, converter: &Converter) -> Route {
        match converter.stream() {
            None => Route::Upload,
            Some(_) if self.forced_route == Some(Route::Readback) || self.interop_failure.is_some() => Route::Readback,
            Some(_) => Route::Interop,
        }
    }

    fn make_storage(&mut self, route: Route, converter: &Converter, size: Size) -> Result<()> {
        if self.storage.as_ref().is_some_and(|storage| (storage.route, storage.size) == (route, size)) {
            return Ok(());
        }
        let buffer = match converter.stream().filter(|_| route == Route::Interop) {
            Some(stream) => PixelBuffer::for_kernel(&self.gl, size, stream.context())?,
            None => PixelBuffer::for_host(&self.gl, size)?,
        };
        let texture = match self.storage.take_if(|storage| storage.size == size) {
            Some(storage) => storage.texture,
            None => plain_texture(&self.gl, size)?,
        };
        self.storage = Some(TextureStorage { route, size, buffer, spare: None, texture, converted: None });
        Ok(())
    }

    fn explain_interop(&self, cause: &str) -> String {
        match self.gl.renderer() {
            renderer if renderer.contains("NVIDIA") => cause.to_owned(),
            renderer => format!(
                "OpenGL runs on {renderer}, not on the NVIDIA GPU; \
                 set __NV_PRIME_RENDER_OFFLOAD=1 __GLX_VENDOR_LIBRARY_NAME=nvidia"
            ),
        }
    }

    fn load_by(&mut self, route: Route, converter: &mut Converter, plan: &Conversion, frames: &[&Frame]) -> Result<()> {
        self.make_storage(route, converter, plan.size())?;
        let storage = self.storage.as_mut().expect("it was just made");
        let started = Instant::now();
        let slot = storage.slot_for(&self.gl, converter, plan, frames)?;
        let filled = Instant::now();
        storage.buffer.copy_to(slot, &storage.texture);
        self.times = [filled - started, filled.elapsed()];
        Ok(())
    }
}
