//! Running one conversion in a buffer that shows any write outside the picture.
#![allow(unsafe_code)]

use crate::base::Result;
use crate::frame::{DeviceFrames, Frame};
use crate::media::format::Layout;
use crate::process::convert::{Conversion, Converter};
use crate::sys::cuda::{DeviceBuffer, Rows};

pub const GUARD: u8 = 0xA5;

pub struct Case {
    /// In host memory.
    pub frame: Frame,
    pub plan: Conversion,
    /// How the frame is laid out on the GPU, if not as the converter would upload it.
    pub layout: Option<Layout>,
    /// Guard bytes before the first row and after the last. With none, a memory checker sees any overrun.
    pub margin: usize,
    /// Guard bytes between rows.
    pub padding: usize,
}

impl Case {
    pub fn plain(frame: Frame, plan: Conversion) -> Self {
        Self { frame, plan, layout: None, margin: 0, padding: 0 }
    }

    fn pitch(&self) -> usize {
        self.plan.row_bytes() + self.padding
    }

    /// The pixels of row `y` in what [`Self::run`] gave.
    pub fn row<'a>(&self, buffer: &'a [u8], y: usize) -> &'a [u8] {
        &buffer[self.margin + y * self.pitch()..][..self.plan.row_bytes()]
    }

    /// The bytes of what [`Self::run`] gave that are not pixels.
    pub fn guards<'a>(&self, buffer: &'a [u8]) -> impl Iterator<Item = &'a u8> {
        let (before, rest) = buffer.split_at(self.margin);
        let ((rows, after), row_bytes) = (rest.split_at(rest.len() - self.margin), self.plan.row_bytes());
        before.iter().chain(rows.chunks(self.pitch()).flat_map(move |row| &row[row_bytes..])).chain(after)
    }

    /// The whole buffer afterwards. `frames` must be used with this converter only.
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
