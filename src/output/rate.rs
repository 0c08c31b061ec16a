//! Finds the constant frame rate that represents a video's timestamps in a file that has none.

use std::time::Duration;

use crate::base::Result;
use crate::decode::FrameList;
use crate::media::time::Ratio;
use crate::source::Source;

/// Rounded timestamps can shift the end of a run of frames this far. Matroska rounds to 1 ms, QuickTime to 1/600 s.
const ROUNDING_SECONDS: f64 = 0.002;

/// The rate at which the listed frames last as long as they do in `source`. For constant-rate video that is exactly
/// the nominal rate. It waits for the scan to pass those frames.
pub fn average_rate(source: &Source, list: &FrameList) -> Result<Ratio> {
    let nominal = source.timeline().rate();
    if source.track().is_none() {
        return Ok(nominal);
    }
    source.has_frame(if list.is_open() { usize::MAX } else { list.highest().saturating_add(1) })?;
    let timeline = source.timeline();
    let (known, period) = (timeline.len(), nominal.inverse().value());
    let (mut frames, mut runs, mut total, mut previous) = (0u32, 0u32, Duration::ZERO, None);
    let mut last_frame_excess = 0.0;
    for number in list.frames(|number| Ok(number < known)) {
        let number = number?;
        let duration = timeline.time_of(number + 1).since(timeline.time_of(number));
        // No timestamp follows the last frame, and muxers often cut it short or stretch it to the end of the sound.
        if number + 1 == known && duration.as_secs_f64() < 2.0 * period {
            last_frame_excess += duration.as_secs_f64() - period;
        }
        runs += u32::from(previous.is_none_or(|previous: usize| previous.abs_diff(number) != 1));
        frames += 1;
        total += duration;
        previous = Some(number);
    }
    let (frames, seconds) = (f64::from(frames), total.as_secs_f64());
    if (seconds - last_frame_excess - frames * period).abs() <= f64::from(runs) * ROUNDING_SECONDS {
        return Ok(exact_ntsc(nominal));
    }
    Ok(simplest_rate(frames, seconds).unwrap_or(nominal))
}

/// FFmpeg gives 60000/1001 in Matroska as 19001/317, because it limits both terms to 30000.
fn exact_ntsc(rate: Ratio) -> Ratio {
    Ratio::from_rate(rate.value()).filter(|exact| (exact.value() / rate.value() - 1.0).abs() < 2e-7).unwrap_or(rate)
}

/// A fraction with small terms at which `frames` last `seconds`. A Y4M header has little room for digits.
fn simplest_rate(frames: f64, seconds: f64) -> Option<Ratio> {
    let rate = frames / seconds;
    let fractions = (1..=100_000).filter_map(|below| Ratio::new((rate * f64::from(below)).round() as i64, below));
    let mut candidates = Ratio::from_rate(rate).filter(|ntsc| ntsc.denominator() == 1001).into_iter().chain(fractions);
    candidates.find(|candidate| (frames / candidate.value() - seconds).abs() <= ROUNDING_SECONDS / 4.0)
}
