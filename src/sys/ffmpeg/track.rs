//! What a container says about one of its streams.

use std::ffi::CStr;
use std::ptr;

use ffmpeg_next::codec::Parameters;
use ffmpeg_next::ffi::{self, AVMediaType};
use ffmpeg_next::format::stream::Stream;

use super::text;
use crate::error::printable;
use crate::time::{Ratio, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TrackKind {
    Video,
    CoverArt,
    Audio,
    Other,
}

/// A stream of a container. It is a copy, and outlives the demuxer.
#[derive(Clone)]
pub struct Track {
    pub index: usize,
    pub kind: TrackKind,
    /// FFmpeg's name for the codec, or the container's tag for one that it does not know.
    pub codec: String,
    pub language: Option<String>,
    pub title: Option<String>,
    pub is_default: bool,
    /// Seconds in one tick of its timestamps.
    pub time_base: Ratio,
    /// The container's estimate.
    pub duration: Option<Time>,
    pub(super) parameters: Parameters,
}

// SAFETY: the parameters are our own copy, and are only ever read.
unsafe impl Sync for Track {}

impl Track {
    pub(super) fn new(stream: &Stream<'_>) -> Self {
        // SAFETY: a stream and its parameters live as long as their demuxer.
        let (raw, parameters) = unsafe { (&*stream.as_ptr(), &*(*stream.as_ptr()).codecpar) };
        let tag = |key: &CStr| {
            // SAFETY: the dictionary may be null; an entry's value is a terminated string.
            unsafe { text(ffi::av_dict_get(raw.metadata, key.as_ptr(), ptr::null(), 0).as_ref()?.value) }
                .map(|value| printable(&value))
        };
        let kind = match parameters.codec_type {
            AVMediaType::AVMEDIA_TYPE_VIDEO if raw.disposition & ffi::AV_DISPOSITION_ATTACHED_PIC != 0 => {
                TrackKind::CoverArt
            }
            AVMediaType::AVMEDIA_TYPE_VIDEO => TrackKind::Video,
            AVMediaType::AVMEDIA_TYPE_AUDIO => TrackKind::Audio,
            _ => TrackKind::Other,
        };
        let codec = match parameters.codec_id {
            ffi::AVCodecID::AV_CODEC_ID_NONE => {
                printable(&String::from_utf8_lossy(&parameters.codec_tag.to_le_bytes()))
            }
            // SAFETY: the result is a static string.
            id => unsafe { text(ffi::avcodec_get_name(id)) }.unwrap_or_default(),
        };
        let time_base = Ratio::new(raw.time_base.num, raw.time_base.den).unwrap_or(Ratio::DEFAULT_RATE.inverse());
        Self {
            index: stream.index(),
            kind,
            codec,
            language: tag(c"language").filter(|language| language != "und"),
            title: tag(c"title"),
            is_default: raw.disposition & ffi::AV_DISPOSITION_DEFAULT != 0,
            time_base,
            duration: (raw.duration > 0).then(|| Time::from_ticks(raw.duration, time_base)),
            parameters: stream.parameters().clone(),
        }
    }

    pub(super) fn raw(&self) -> &ffi::AVCodecParameters {
        // SAFETY: the parameters are our own.
        unsafe { &*self.parameters.as_ptr() }
    }
}
