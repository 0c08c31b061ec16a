//! A compressed packet and its side data.

use std::slice;

use ffmpeg_next::ffi::{self, AVPacketSideDataType};
use ffmpeg_next::packet::{Mut as _, Ref as _};

/// A packet from the demuxer. Its timestamps are in its track's time base.
#[derive(Clone)]
pub struct Packet(pub(super) ffmpeg_next::Packet);

/// Side data that a decoder keeps for the packets after the one that carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideData {
    NewExtradata,
    Palette,
}

impl SideData {
    pub const ALL: [Self; 2] = [Self::NewExtradata, Self::Palette];

    fn raw(self) -> AVPacketSideDataType {
        match self {
            Self::NewExtradata => AVPacketSideDataType::AV_PKT_DATA_NEW_EXTRADATA,
            Self::Palette => AVPacketSideDataType::AV_PKT_DATA_PALETTE,
        }
    }
}

impl Packet {
    pub fn from_bytes(data: &[u8]) -> Self {
        Self(ffmpeg_next::Packet::copy(data))
    }

    /// Returns a new reference to the same data, without copying it.
    pub fn share(&self) -> Self {
        let mut shared = ffmpeg_next::Packet::empty();
        // SAFETY: both packets are initialised. If it fails, the new one stays empty.
        unsafe { ffi::av_packet_ref(shared.as_mut_ptr(), self.0.as_ptr()) };
        Self(shared)
    }

    pub fn data(&self) -> &[u8] {
        self.0.data().unwrap_or_default()
    }

    /// Returns the stream index of the packet's track.
    pub fn track(&self) -> usize {
        self.0.stream()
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

    /// Returns the packet's byte offset in the file.
    pub fn position(&self) -> Option<u64> {
        self.0.position().try_into().ok()
    }

    pub fn is_key(&self) -> bool {
        self.0.is_key()
    }

    /// Whether the container reports that part of the packet is missing.
    pub fn is_corrupt(&self) -> bool {
        self.0.is_corrupt()
    }

    /// Whether an edit list excludes the packet, so that it must be decoded but not shown.
    pub fn is_hidden(&self) -> bool {
        // SAFETY: the packet is initialised.
        unsafe { (*self.0.as_ptr()).flags & ffi::AV_PKT_FLAG_DISCARD != 0 }
    }

    pub fn side_data(&self, kind: SideData) -> Option<&[u8]> {
        let mut len = 0;
        // SAFETY: the packet is initialised, and owns the bytes.
        unsafe {
            let data = ffi::av_packet_get_side_data(self.0.as_ptr(), kind.raw(), &mut len);
            (!data.is_null() && len > 0).then(|| slice::from_raw_parts(data, len))
        }
    }

    /// Drops all side data if the packet has any of [`SideData`]'s kinds, and adds `given`.
    pub fn replace_side_data(&mut self, given: &[(SideData, &[u8])]) {
        // SAFETY: the packet is ours, and new side data has the length that was asked for.
        unsafe {
            if SideData::ALL.iter().any(|&kind| self.side_data(kind).is_some()) {
                ffi::av_packet_free_side_data(self.0.as_mut_ptr());
            }
            for (kind, bytes) in given {
                let data = ffi::av_packet_new_side_data(self.0.as_mut_ptr(), kind.raw(), bytes.len());
                if !data.is_null() {
                    data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                }
            }
        }
    }

    /// Returns a copy with `headers` prepended to the data.
    pub fn with_prefix(&self, headers: &[u8]) -> Self {
        let mut joined = ffmpeg_next::Packet::copy(&[headers, self.data()].concat());
        // SAFETY: both packets are initialised.
        unsafe { ffi::av_packet_copy_props(joined.as_mut_ptr(), self.0.as_ptr()) };
        Self(joined)
    }
}
