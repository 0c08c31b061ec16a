//! How the frames of a headerless input follow each other.

use crate::base::{Error, Result};
use crate::media::format::{Layout, Word};

/// The last frame need not have the padding after its last sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spacing {
    /// The bytes from the start of one frame to the start of the next.
    pub stride: u64,
    /// The bytes from the start of a frame to the end of its last stored sample.
    pub stored: usize,
}

impl Spacing {
    /// Without a `stride`, each frame starts where the last one's layout ends.
    pub fn new(layout: &Layout, stride: Option<u64>) -> Result<Self> {
        let (needed, stride) = (layout.needed_bytes(), stride.unwrap_or(layout.frame_bytes() as u64));
        if stride >= needed as u64 {
            return Ok(Self { stride, stored: needed });
        }
        Self::one_byte_short(layout).filter(|short| short.stride == stride).ok_or_else(|| {
            let (size, format) = (layout.size(), layout.format());
            Error::Invalid(format!(
                "a frame stride of {stride} bytes is too short: one frame of {size} {format} takes {needed}"
            ))
        })
    }

    /// Android gives interleaved chroma as two buffers, of which the first ends one byte before the plane does.
    /// Programs that save only that one lose the last sample.
    pub fn one_byte_short(layout: &Layout) -> Option<Self> {
        let (format, needed) = (layout.format(), layout.needed_bytes());
        let ends_in_pairs = format.plane_count() == 2 && format.word == Word::U8 && layout.visible_end(1) == needed;
        (ends_in_pairs && layout.row(1, 0).len() > 2).then_some(Self { stride: needed as u64 - 1, stored: needed - 1 })
    }

    /// The number of whole frames in `length` bytes.
    pub fn frames(self, length: u64) -> u64 {
        length.checked_sub(self.stored as u64).map_or(0, |rest| rest / self.stride + 1)
    }

    /// The number of bytes after the last whole frame and its padding.
    pub fn left_over(self, length: u64) -> u64 {
        length.saturating_sub(self.frames(length).saturating_mul(self.stride))
    }

    /// Fills in what is not stored of a `frame`. A lost last sample repeats its neighbour.
    pub fn complete(self, layout: &Layout, frame: &mut [u8]) {
        frame[self.stored..].fill(0);
        if self.stored < layout.needed_bytes() {
            frame[self.stored] = frame[self.stored - 2];
        }
    }
}
