//! A pixel buffer object, and the two ways to fill it: by a kernel, or through a mapping on the host.
#![allow(unsafe_code)]

use std::sync::Arc;

use glium::buffer::{Buffer, BufferMode, BufferType};
use glium::{GlObject, Texture2d};

use super::refused;
use crate::convert::{Conversion, Converter};
use crate::error::Result;
use crate::format::Size;
use crate::frame::Frame;
use crate::sys::cuda::{Context, Rows, SharedBuffer, Stream};
use crate::sys::gl::Gl;

/// Four bytes, so that rows need no unpack alignment.
type Rgba = (u8, u8, u8, u8);

pub struct PixelBuffer {
    /// First, so that CUDA lets go before the buffer dies.
    shared: Option<SharedBuffer>,
    buffer: Buffer<[Rgba]>,
    size: Size,
}

impl PixelBuffer {
    /// One that the host writes.
    pub fn for_host(gl: &Gl, size: Size) -> Result<Self> {
        // In any other mode glium maps a temporary buffer and copies it.
        Self::new(gl, size, BufferMode::Persistent)
    }

    /// One that is registered with CUDA. That fails when GL runs on another GPU.
    pub fn for_kernel(gl: &Gl, size: Size, context: &Arc<Context>) -> Result<Self> {
        let mut this = Self::new(gl, size, BufferMode::Default)?;
        // SAFETY: the buffer is the current context's, and is dropped after its registration.
        this.shared = Some(unsafe { SharedBuffer::register(context, this.buffer.get_id()) }?);
        Ok(this)
    }

    fn new(gl: &Gl, size: Size, mode: BufferMode) -> Result<Self> {
        let buffer = Buffer::empty_array(gl, BufferType::PixelUnpackBuffer, size.pixels(), mode);
        Ok(Self { shared: None, buffer: buffer.map_err(refused("make a pixel buffer"))?, size })
    }

    /// Converts `frame` to RGBA straight into the buffer.
    pub fn fill(&mut self, converter: &mut Converter, plan: &Conversion, frame: &Frame) -> Result<()> {
        let pitch = self.size.width() as usize * size_of::<Rgba>();
        assert!(plan.size() == self.size && plan.row_bytes() == pitch);
        let Some(shared) = &mut self.shared else {
            let mut mapping = self.buffer.map();
            // SAFETY: a pixel is four plain bytes, and the mapping is borrowed for as long as the slice.
            let bytes = unsafe { std::slice::from_raw_parts_mut(mapping.as_mut_ptr().cast(), size_of_val(&*mapping)) };
            return converter.to_host(plan, frame, bytes, pitch);
        };
        let stream = converter.stream().expect("a buffer is only shared with a CUDA converter");
        // SAFETY: the converter, which owns the stream, outlives this call.
        let stream = unsafe { Stream::borrowed(stream.context(), stream.raw()) };
        shared.write(&stream, |address, len| {
            assert!(len >= pitch * self.size.height() as usize);
            // SAFETY: the mapping holds the rows, and unmapping waits for the kernel.
            unsafe { converter.to_device(plan, frame, Rows { address, pitch }) }
        })
    }

    /// `glTexSubImage2D` from the buffer, on `GL_TEXTURE_2D`.
    pub fn copy_to(&self, texture: &Texture2d) {
        let (columns, rows) = (0..self.size.width(), 0..self.size.height());
        texture.main_level().raw_upload_from_pixel_buffer(self.buffer.as_slice(), columns, rows, 0..1);
    }
}
