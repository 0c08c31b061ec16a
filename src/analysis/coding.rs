//! The type, size and quantiser of each frame of a compressed input.

use crate::base::Result;
use crate::decode::{Choices, Device, FrameReader};
use crate::media::coding::{Coding, PictureType};
use crate::source::{Source, default_threads};
use crate::sys::ffmpeg::Track;

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct FrameCoding {
    #[serde(rename = "type")]
    pub picture_type: Option<PictureType>,
    pub key: bool,
    pub bytes: Option<u32>,
    pub qp: Option<f64>,
}

impl FrameCoding {
    /// `coding` is what the decoder of frame `number` gave.
    pub fn new(source: &Source, number: usize, coding: &Coding) -> Self {
        // Decoding can always start at frame 0, even if its keyframe is hidden or missing.
        let is_predicted = matches!(coding.picture_type, Some(PictureType::P | PictureType::B));
        let key = source.timeline().is_keyframe(number) && !(number == 0 && is_predicted);
        let raw_bytes = || Some(source.raw()?.layout.frame_bytes() as u32);
        let bytes = source.coded_bytes(number..number + 1).map(|bytes| bytes[0]).or_else(raw_bytes);
        Self { picture_type: coding.picture_type, key, bytes, qp: coding.qp() }
    }
}

pub fn exports_qp(source: &Source) -> bool {
    source.track().is_some_and(Track::exports_qp)
}

/// Describes `frames`, which must be on the timeline. Those of a compressed input are decoded, in software.
pub fn describe_frames(source: &Source, frames: &[usize], on_frame: impl Fn()) -> Result<Vec<FrameCoding>> {
    if source.track().is_none() {
        return Ok(frames.iter().map(|&number| FrameCoding::new(source, number, &Coding::default())).collect());
    }
    let mut reader = FrameReader::new(
        source,
        &Device::for_coding(Choices { decoders: Some(default_threads()), ..Choices::default() }),
    );
    let describe = |(at, &number): (usize, &usize)| {
        let decoded = reader.read(number, frames[at + 1..].iter().copied())?;
        on_frame();
        Ok(FrameCoding::new(source, number, &decoded.coding))
    };
    frames.iter().enumerate().map(describe).collect()
}

/// The bytes of a whole compressed stream, and its bits a second.
pub fn size_and_bitrate(source: &Source) -> Result<Option<(u64, f64)>> {
    if source.track().is_none() {
        return Ok(None);
    }
    let bytes: u64 = source.coded_bytes(0..source.frame_count()?).into_iter().flatten().map(u64::from).sum();
    Ok(Some((bytes, 8.0 * bytes as f64 / source.timeline().end().seconds())))
}

/// The bitrate round each frame that has been scanned, in bits a second. It is the mean over about a second.
pub fn bitrates(source: &Source) -> Option<Vec<f32>> {
    let count = source.timeline().len();
    let mut sums = vec![0];
    for bytes in source.coded_bytes(0..count)? {
        sums.push(sums[sums.len() - 1] + u64::from(bytes));
    }
    let timeline = source.timeline();
    let span = (timeline.rate().value().round() as usize).clamp(1, count);
    let around = |frame: usize| {
        let start = frame.saturating_sub(span / 2).min(count - span);
        let seconds = timeline.time_of(start + span).since(timeline.time_of(start)).as_secs_f32();
        8.0 * (sums[start + span] - sums[start]) as f32 / seconds
    };
    Some((0..count).map(around).collect())
}

pub fn bitrate_text(bits_a_second: f64) -> String {
    match bits_a_second {
        ..1e7 => format!("{:.0} kb/s", bits_a_second / 1e3),
        _ => format!("{:.1} Mb/s", bits_a_second / 1e6),
    }
}
