//! The container's description of one of its streams.

use std::ffi::CStr;
use std::{fmt, slice};

use ffmpeg_next::codec::Parameters;
use ffmpeg_next::ffi::{self, AVMediaType};
use ffmpeg_next::format::stream::Stream;

use super::{VideoFacts, metadata, text};
use crate::base::printable;
use crate::media::time::{Ratio, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum TrackKind {
    Video,
    #[strum(to_string = "cover art")]
    CoverArt,
    Audio,
    Subtitle,
    Other,
}

/// One stream of a container. The description is a copy, so it can outlive the demuxer.
#[derive(Clone)]
pub struct Track {
    pub index: usize,
    pub kind: TrackKind,
    /// FFmpeg's name for the codec, or the container's tag if FFmpeg does not know the codec.
    pub codec: String,
    pub language: Option<String>,
    pub title: Option<String>,
    pub is_default: bool,
    /// Forced subtitles translate what the sound leaves foreign, and are meant for every viewer.
    pub is_forced: bool,
    /// The track holds a single picture, or the previews for a seek bar.
    pub is_thumbnail: bool,
    /// The length of one timestamp tick, in seconds.
    pub time_base: Ratio,
    /// The container's estimate of the duration.
    pub duration: Option<Time>,
    pub video: VideoFacts,
    pub(super) parameters: Parameters,
}

// SAFETY: the parameters are our own copy, and are only ever read.
unsafe impl Sync for Track {}

impl Track {
    pub(super) fn new(stream: &Stream<'_>) -> Self {
        // SAFETY: a stream and its parameters live as long as their demuxer.
        let (raw, parameters) = unsafe { (&*stream.as_ptr(), &*(*stream.as_ptr()).codecpar) };
        // SAFETY: a stream's metadata is null or a dictionary.
        let tag = |key: &CStr| unsafe { metadata(raw.metadata, key) };
        let kind = match parameters.codec_type {
            AVMediaType::AVMEDIA_TYPE_VIDEO if raw.disposition & ffi::AV_DISPOSITION_ATTACHED_PIC != 0 => {
                TrackKind::CoverArt
            }
            AVMediaType::AVMEDIA_TYPE_VIDEO => TrackKind::Video,
            AVMediaType::AVMEDIA_TYPE_AUDIO => TrackKind::Audio,
            AVMediaType::AVMEDIA_TYPE_SUBTITLE => TrackKind::Subtitle,
            _ => TrackKind::Other,
        };
        let codec = match parameters.codec_id {
            ffi::AVCodecID::AV_CODEC_ID_NONE if parameters.codec_tag == 0 => "unknown".into(),
            ffi::AVCodecID::AV_CODEC_ID_NONE => {
                printable(&String::from_utf8_lossy(&parameters.codec_tag.to_le_bytes()))
            }
            // SAFETY: the result is a static string.
            id => unsafe { text(ffi::avcodec_get_name(id)) }.unwrap_or_default(),
        };
        let time_base = Ratio::new(raw.time_base.num, raw.time_base.den).unwrap_or(Ratio::DEFAULT_RATE.inverse());
        let video = VideoFacts::new(raw, parameters);
        // Matroska has no frame count, but its muxers write each track's duration as a tag.
        let seconds = tag(c"DURATION").and_then(|text| text.parse::<Time>().ok()).map(Time::seconds);
        let is_one_picture = raw.nb_frames == 1
            || seconds.zip(video.rate).is_some_and(|(seconds, rate)| (seconds * rate.value()).round() <= 1.0);
        Self {
            index: stream.index(),
            kind,
            codec,
            language: tag(c"language").filter(|language| language != "und"),
            title: tag(c"title"),
            is_default: raw.disposition & ffi::AV_DISPOSITION_DEFAULT != 0,
            is_forced: raw.disposition & ffi::AV_DISPOSITION_FORCED != 0,
            is_thumbnail: is_one_picture || raw.disposition & ffi::AV_DISPOSITION_TIMED_THUMBNAILS != 0,
            time_base,
            duration: (raw.duration > 0).then(|| Time::from_ticks(raw.duration, time_base)),
            video,
            parameters: stream.parameters().clone(),
        }
    }

    /// Returns the codec's headers, if the container stores them outside the packets.
    pub fn extradata(&self) -> &[u8] {
        match self.raw().extradata_size {
            ..=0 => &[],
            // SAFETY: the parameters own this many bytes.
            len => unsafe { slice::from_raw_parts(self.raw().extradata, len as usize) },
        }
    }

    /// The contents of an attached file, which is mostly a font.
    pub fn attachment(&self) -> Option<&[u8]> {
        (self.raw().codec_type == AVMediaType::AVMEDIA_TYPE_ATTACHMENT).then(|| self.extradata())
    }

    /// The number of channels and the sample rate in Hz, as the container states them.
    pub fn channels_and_rate(&self) -> (usize, u32) {
        (self.raw().ch_layout.nb_channels.max(0) as usize, self.raw().sample_rate.max(0) as u32)
    }

    /// Whether the codec has no inter prediction.
    pub fn is_intra_only(&self) -> bool {
        self.has_property(ffi::AV_CODEC_PROP_INTRA_ONLY)
    }

    /// Whether it has subtitles that are pictures rather than text.
    pub fn has_bitmaps(&self) -> bool {
        self.has_property(ffi::AV_CODEC_PROP_BITMAP_SUB)
    }

    fn has_property(&self, property: i32) -> bool {
        // SAFETY: a look-up in a static table.
        let descriptor = unsafe { ffi::avcodec_descriptor_get(self.raw().codec_id).as_ref() };
        descriptor.is_some_and(|descriptor| descriptor.props & property != 0)
    }

    /// What a viewer would call it: its title and language, or else its codec.
    pub fn label(&self) -> String {
        match (&self.title, &self.language) {
            (Some(title), Some(language)) => format!("{title} ({language})"),
            (title, language) => title.as_ref().or(language.as_ref()).unwrap_or(&self.codec).clone(),
        }
    }

    pub(super) fn raw(&self) -> &ffi::AVCodecParameters {
        // SAFETY: the parameters are our own.
        unsafe { &*self.parameters.as_ptr() }
    }
}

/// Formats as, for example, `audio, aac, eng, Commentary`.
impl fmt::Display for Track {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.kind, self.codec)?;
        if let [width @ (1..), height @ (1..)] = self.video.sides {
            write!(f, ", {width}x{height}")?;
        }
        for text in [&self.language, &self.title].into_iter().flatten() {
            write!(f, ", {text}")?;
        }
        Ok(())
    }
}
