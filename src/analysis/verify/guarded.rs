//! Runs one conversion into a buffer with guard bytes, which show any write outside the picture.
#![allow(unsafe_code)]

use crate::base::Result;
use crate::frame::{DeviceFrames, Frame};
use crate::media::format::Layout;
use crate::process::convert::{Conversion, Converter};
use crate::sys::cuda::{DeviceBuffer, Rows};

pub const GUARD: u8 = 0xA5;

/// One conversion to check, and the memory layout to run it in.
pub struct Case {
    /// The frame is in host memory.
    pub frame: Frame,
    pub plan: Conversion,
    /// The frame has this layout on the GPU. With `None`, the converter uploads it in its usual way.
    pub layout: Option<Layout>,
    /// This many guard bytes lie before the first row and after the last. With none, a memory checker sees any overrun.
    pub margin: usize,
    /// This many guard bytes lie between rows.
    pub padding: usize,
}

impl Case {
    pub fn plain(frame: Frame, plan: Conversion) -> Self {
        Self { frame, plan, layout: None, margin: 0, padding: 0 }
    }

    fn pitch(&self) -> usize {
        self.plan.row_bytes() + self.padding
    }

    /// Returns the pixels of row `y` in a buffer from [`Self::run`].
    pub fn row<'a>(&self, buffer: &'a [u8], y: usize) -> &'a [u8] {
        &buffer[self.margin + y * self.pitch()..][..self.plan.row_bytes()]
    }

    /// Returns the guard bytes of a buffer from [`Self::run`].
    pub fn guards<'a>(&self, buffer: &'a [u8]) -> impl Iterator<Item = &'a u8> {
        let (before, rest) = buffer.split_at(self.margin);
        let (rows, after) = rest.split_at(rest.len() - self.margin);
        let row_bytes = self.plan.row_bytes();
        before.iter().chain(rows.chunks(self.pitch()).flat_map(move |row| &row[row_bytes..])).chain(after)
    }

    /// Converts the frame and returns the whole buffer, guard bytes included. `frames` must be used with this converter
    /// only.
    pub fn run(&self, converter: &mut Converter, frames: &DeviceFrames) -> Result<Vec<u8>> {
        let span = self.plan.output().span(self.plan.size(), self.pitch())?;
        let mut bytes = vec![GUARD; span + 2 * self.margin];
        let Some(stream) = converter.stream() else {
            converter.to_host(&self.plan, &self.frame, &mut bytes[self.margin..], self.pitch())?;
            return Ok(bytes);
        };
        let frame = match self.layout.zip(self.frame.host()) {
            Some((layout, view)) => frames.upload_with(stream, layout, self.frame.info, |bytes| {
                view.copy_into(&layout, bytes);
                Ok(())
            })?,
            None => self.frame.clone(),
        };
        let buffer = DeviceBuffer::new(stream.context(), bytes.len())?;
        stream.fill(&buffer, GUARD)?;
        let to = Rows { address: buffer.address() + self.margin as u64, pitch: self.pitch() };
        // SAFETY: the buffer holds the rows, and reading it waits for the kernel.
        unsafe { converter.to_device(&self.plan, &frame, to)? };
        converter.stream().expect("it had one above").read(&buffer, &mut bytes)?;
        Ok(bytes)
    }

    pub fn describe(&self) -> String {
        let pitches = self.layout.as_ref().map(Layout::pitches).unwrap_or_default();
        format!("{}, source pitches {pitches:?}, output at byte {} with pitch {}", self.plan, self.margin, self.pitch())
    }
}
