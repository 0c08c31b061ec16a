//! One unit of compressed data.

use ffmpeg_next::ffi;
use ffmpeg_next::packet::{Mut as _, Ref as _};

/// A packet as the demuxer gave it. Timestamps count its track's time base.
#[derive(Clone)]
pub struct Packet(pub(super) ffmpeg_next::Packet);

impl Packet {
    pub fn data(&self) -> &[u8] {
        self.0.data().unwrap_or_default()
    }

    pub fn presentation_stamp(&self) -> Option<i64> {
        self.0.pts()
    }

    pub fn decoding_stamp(&self) -> Option<i64> {
        self.0.dts()
    }

    pub fn duration(&self) -> Option<i64> {
        Some(self.0.duration()).filter(|&ticks| ticks > 0)
    }

    /// The byte in the file where it starts.
    pub fn position(&self) -> Option<u64> {
        self.0.position().try_into().ok()
    }

    pub fn is_key(&self) -> bool {
        self.0.is_key()
    }

    /// The container says that part of it is missing.
    pub fn is_corrupt(&self) -> bool {
        self.0.is_corrupt()
    }

    /// An edit list cuts it: it must be decoded, and not shown.
    pub fn is_hidden(&self) -> bool {
        // SAFETY: the packet is initialised.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }

    /// A copy with `headers` in front of its data.
    pub fn with_prefix(&self, headers: &[u8]) -> Self {
        let mut joined = ffmpeg_next::Packet::copy(&[headers, self.data()].concat());
        // SAFETY: both packets are initialised.
        unsafe { ffi::av_packet_copy_props(joined.as_mut_ptr(), self.0.as_ptr()) };
        Self(joined)
    }
}
