//! A pixel buffer object, and the two ways to fill it: by a kernel, or through a mapping on the host.
#![allow(unsafe_code)]

use std::sync::Arc;

use glium::buffer::{Buffer, BufferMode, BufferType};
use glium::{GlObject, Texture2d};

use super::refused;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::Size;
use crate::process::convert::{Conversion, Converter};
use crate::sys::cuda::{Context, Rows, SharedBuffer, Stream};
use crate::sys::gl::Gl;

/// A pixel has four bytes, so that rows need no unpack alignment.
type Rgba = (u8, u8, u8, u8);

/// Handing a buffer to CUDA and back costs the same whatever its size, and more than ten conversions do. So a
/// shared one holds as many pictures as fit in this, and they are converted together.
const SHARED_BYTES: usize = 256 << 20;
const MOST_SLOTS: usize = 16;

/// A buffer with one or more slots, each of which holds a picture.
pub struct PixelBuffer {
    /// This field is first, so that CUDA unregisters the buffer before it is deleted.
    shared: Option<SharedBuffer>,
    buffer: Buffer<[Rgba]>,
    size: Size,
}

impl PixelBuffer {
    /// Creates a buffer that the host writes.
    pub fn for_host(gl: &Gl, size: Size) -> Result<Self> {
        // In any other mode glium maps a temporary buffer and copies it.
        Self::new(gl, size, 1, BufferMode::Persistent)
    }

    /// Creates a buffer that is registered with CUDA. This fails when GL runs on another GPU.
    pub fn for_kernel(gl: &Gl, size: Size, context: &Arc<Context>) -> Result<Self> {
        // On a small card, the cache of decoded frames has more need of the memory.
        let bytes = SHARED_BYTES.min(context.free_memory()? / 32);
        let slots = (bytes / size_of::<Rgba>() / size.pixels()).clamp(1, MOST_SLOTS);
        let mut this = Self::new(gl, size, slots, BufferMode::Default)?;
        // SAFETY: the buffer is the current context's, and is dropped after its registration.
        this.shared = Some(unsafe { SharedBuffer::register(context, this.buffer.get_id()) }?);
        Ok(this)
    }

    fn new(gl: &Gl, size: Size, slots: usize, mode: BufferMode) -> Result<Self> {
        let buffer = Buffer::empty_array(gl, BufferType::PixelUnpackBuffer, slots * size.pixels(), mode);
        Ok(Self { shared: None, buffer: buffer.map_err(refused("make a pixel buffer"))?, size })
    }

    pub fn slots(&self) -> usize {
        self.buffer.len() / self.size.pixels()
    }

    /// Converts `frames` to RGBA straight into the first slots. What the others held is lost.
    pub fn fill(&mut self, converter: &mut Converter, plan: &Conversion, frames: &[Frame]) -> Result<()> {
        let (pitch, slot_bytes) = (plan.row_bytes(), self.size.pixels() * size_of::<Rgba>());
        assert!(plan.size() == self.size && pitch * self.size.height() as usize == slot_bytes);
        let Some(shared) = &mut self.shared else {
            let mut mapping = self.buffer.map();
            // SAFETY: a pixel is four plain bytes, and the mapping is borrowed for as long as the slice.
            let bytes = unsafe { std::slice::from_raw_parts_mut(mapping.as_mut_ptr().cast(), size_of_val(&*mapping)) };
            let mut slots = frames.iter().zip(bytes.chunks_mut(slot_bytes));
            return slots.try_for_each(|(frame, slot)| converter.to_host(plan, frame, slot, pitch));
        };
        let stream = converter.stream().expect("a buffer is only shared with a CUDA converter");
        // Otherwise a player that is not timed could queue work, and hold frames, without bound.
        stream.synchronize()?;
        // SAFETY: the converter, which owns the stream, outlives this call.
        let stream = unsafe { Stream::borrowed(stream.context(), stream.raw()) };
        shared.write(&stream, |start, len| {
            assert!(len >= frames.len() * slot_bytes);
            let mut slots = frames.iter().zip((start..).step_by(slot_bytes));
            // SAFETY: the mapping holds the rows, and unmapping waits for the kernels.
            slots.try_for_each(|(frame, address)| unsafe { converter.to_device(plan, frame, Rows { address, pitch }) })
        })
    }

    /// `glTexSubImage2D` from a slot, on `GL_TEXTURE_2D`.
    pub fn copy_to(&self, slot: usize, texture: &Texture2d) {
        let (columns, rows, pixels) = (0..self.size.width(), 0..self.size.height(), self.size.pixels());
        let picture = self.buffer.slice(slot * pixels..(slot + 1) * pixels).expect("the slot exists");
        texture.main_level().raw_upload_from_pixel_buffer(picture, columns, rows, 0..1);
    }
}
