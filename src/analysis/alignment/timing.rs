//! What timestamps say about an input's cadence, and about frames that are missing from it.

use std::ops::Range;

use super::Footage;
use crate::analysis::pairing::PairBy;
use crate::base::Result;
use crate::media::time::Time;
use crate::source::Source;

/// The usual duration of a frame is taken from this many.
const CADENCE_FRAMES: usize = 64;
/// Cadences that differ by less than this share are equal but for rounded timestamps.
const CADENCE_TOLERANCE: f64 = 0.01;
/// A muxer sets equal timestamps one tick apart, so a duration this many times below the upper quartile is ignored.
const CROWDED_RATIO: f64 = 16.0;
/// Durations within this share of the usual one are averaged, which cancels rounding and leaves holes out.
const DURATION_SPREAD: f64 = 0.25;
/// A frame that lasts this many usual durations is nearer to two frames than to one.
const HOLE_DURATIONS: f64 = 1.5;
/// Matroska rounds each of two timestamps to the millisecond.
const ROUNDING_SECONDS: f64 = 0.002;

/// The usual duration of a frame in seconds, which dropped frames do not change as they do the average rate.
pub fn cadence(source: &Source) -> Result<f64> {
    if source.track().is_none() || !source.has_frame(CADENCE_FRAMES)? && source.is_still() {
        return Ok(source.timeline().rate().inverse().value());
    }
    let timeline = source.timeline();
    let duration = |frame: usize| timeline.time_of(frame).since(timeline.time_of(frame - 1)).as_secs_f64();
    let mut durations: Vec<_> = (1..timeline.len().min(CADENCE_FRAMES)).map(duration).collect();
    durations.sort_by(f64::total_cmp);
    let crowded = durations.partition_point(|&duration| duration < durations[durations.len() * 3 / 4] / CROWDED_RATIO);
    let usual = durations[crowded + (durations.len() - crowded) / 4];
    durations.retain(|duration| (duration / usual - 1.0).abs() < DURATION_SPREAD);
    Ok(durations.iter().sum::<f64>() / durations.len() as f64)
}

/// Whether both state a rate, and they differ by more than rounding or dropped frames explain.
pub fn have_different_cadences(a: &Source, b: &Source) -> Result<bool> {
    Ok(PairBy::suited_to(a, b) == PairBy::Time && (cadence(a)? / cadence(b)? - 1.0).abs() > CADENCE_TOLERANCE)
}

/// How many usual durations each of `frames` comes after the one before. Where some are crowded together, a hole may
/// only make up for that, so it is not counted.
pub fn steps(source: &Source, frames: Range<usize>) -> Result<Vec<usize>> {
    let (cadence, timeline) = (cadence(source)?, source.timeline());
    let since = |frame: usize| timeline.time_of(frame).since(timeline.time_of(frame.saturating_sub(1))).as_secs_f64();
    let step = |frame: usize| (since(frame) / cadence).round() as usize;
    let are_crowded = (frames.start.saturating_sub(CADENCE_FRAMES).max(1)..frames.end).any(|frame| step(frame) == 0);
    Ok(frames.map(|frame| if are_crowded { 1 } else { step(frame).max(1) }).collect())
}

/// Whether `frame` of `footage`, due at `time`, is a new picture that falls in a hole after frame `held` of `other`.
pub fn falls_in_hole(footage: &mut Footage, frame: usize, time: Time, other: &Source, held: usize) -> Result<bool> {
    let (usual, timeline) = (cadence(other)?, other.timeline());
    let age = |time: Time| time.since(timeline.time_of(held)).as_secs_f64();
    let is_in_hole = age(timeline.time_of(held + 1)) > HOLE_DURATIONS * usual && age(time) > usual - ROUNDING_SECONDS;
    drop(timeline);
    Ok(is_in_hole && footage.signatures(frame - 1, 2).map(|both| !both[0].is_same_as(&both[1]))?)
}
