//! A stream's side data, which FFmpeg 6.1 moved from the stream to its codec parameters.

use std::slice;

use ffmpeg_next::ffi::{self, AVPacketSideData, AVPacketSideDataType};

/// A list of side data that FFmpeg owns.
#[derive(Clone, Copy)]
pub(super) struct SideDataList<'a>(&'a [AVPacketSideData]);

impl<'a> SideDataList<'a> {
    pub fn of_stream(stream: &'a ffi::AVStream) -> Self {
        // SAFETY: a stream and its parameters own this many entries.
        unsafe {
            #[cfg(ffmpeg_6_1)]
            return Self::new((*stream.codecpar).coded_side_data, (*stream.codecpar).nb_coded_side_data);
            #[cfg(not(ffmpeg_6_1))]
            return Self::new(stream.side_data, stream.nb_side_data);
        }
    }

    /// # Safety
    /// `entries` must point at `count` entries that outlive the list.
    pub unsafe fn new(entries: *const AVPacketSideData, count: i32) -> Self {
        // SAFETY: the caller guarantees that `entries` points at `count` live entries.
        Self(if count > 0 { unsafe { slice::from_raw_parts(entries, count as usize) } } else { &[] })
    }

    pub fn find(self, kind: AVPacketSideDataType) -> Option<&'a [u8]> {
        let entry = self.0.iter().find(|entry| entry.type_ == kind && entry.size > 0)?;
        // SAFETY: an entry owns its bytes.
        Some(unsafe { slice::from_raw_parts(entry.data, entry.size) })
    }
}

/// Reads the struct at the start of a side data buffer.
pub(super) fn read_struct<T: bytemuck::Pod>(bytes: Option<&[u8]>) -> Option<T> {
    Some(bytemuck::pod_read_unaligned(bytes?.get(..size_of::<T>())?))
}
