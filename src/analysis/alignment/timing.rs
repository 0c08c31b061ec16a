//! What timestamps say about frames that are missing, and about two inputs of different rates.

use std::ops::Range;

use super::window::{GAP_COST, Stretch, Window};
use super::{Footage, Likeness};
use crate::analysis::pairing::{PairBy, Pairing, Partner};
use crate::base::Result;
use crate::media::time::Time;
use crate::source::Source;

/// The usual duration of a frame is taken from this many.
const CADENCE_FRAMES: usize = 64;
/// Rounded timestamps leave two cadences this far apart that are the same.
const CADENCE_TOLERANCE: f64 = 0.01;
/// Between two rates, the offset is sought on this many frames of A, and up to half as many of B either way.
const TRIED_FRAMES: usize = 64;
/// Any but the expected pairing must earn this much more for each pair.
const MARGIN: f64 = 0.25;

/// The usual duration of a frame in seconds, which dropped frames do not change as they do the average rate.
pub fn cadence(source: &Source) -> Result<f64> {
    if source.track().is_none() || !source.has_frame(CADENCE_FRAMES)? && source.is_still() {
        return Ok(source.timeline().rate().inverse().value());
    }
    let timeline = source.timeline();
    let duration = |frame: usize| timeline.time_of(frame).since(timeline.time_of(frame - 1)).as_secs_f64();
    let mut durations: Vec<_> = (1..timeline.len().min(CADENCE_FRAMES)).map(duration).collect();
    durations.sort_by(f64::total_cmp);
    // A muxer sets equal timestamps one tick apart.
    let crowded = durations.partition_point(|&duration| duration < durations[durations.len() * 3 / 4] / 16.0);
    let usual = durations[crowded + (durations.len() - crowded) / 4];
    durations.retain(|duration| (duration / usual - 1.0).abs() < 0.25);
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

/// For inputs of different cadences, returns the pairing by time that their first frames support. It is `None` if one
/// only states a wrong rate, as a bare bitstream does, so that their frames go together one for one.
pub fn pairing_by_time(a: &mut Footage, b: &mut Footage, likeness: &mut Likeness) -> Result<Option<Pairing>> {
    let (a_source, b_source) = (a.source().clone(), b.source().clone());
    let are_files = !a_source.is_pipe() && !b_source.is_pipe();
    let are_as_long = are_files && a_source.frame_count()? == b_source.frame_count()?;
    let of_b =
        (TRIED_FRAMES as f64 * (cadence(&a_source)? / cadence(&b_source)?).clamp(1.0, 4.0)) as usize + TRIED_FRAMES / 2;
    let stretch = |footage: &mut Footage, count: usize| {
        let signatures = footage.signatures(0, count.min(footage.reach()))?;
        Result::Ok(Stretch { signatures, reaches_end: false })
    };
    let window = Window::new([stretch(a, TRIED_FRAMES)?, stretch(b, of_b)?]);

    let ([rows, columns], timelines) = (window.sides(), (a_source.timeline(), b_source.timeline()));
    let pairs = |pairing: &Pairing| -> Vec<[usize; 2]> {
        let partners = (0..rows).map(|row| (row, pairing.partner(row, &timelines.0, &timelines.1)));
        partners
            .filter_map(|(row, partner)| Some([row, Partner::frame(partner).filter(|&column| column < columns)?]))
            .collect()
    };
    // A pairing earns by its mean, because the two kinds reach different numbers of frames.
    let merit = |pairing: &Pairing| {
        let pairs = pairs(pairing);
        let sum: f64 = pairs.iter().map(|&pair| window.merit(pair)).sum();
        let is_expected = pairing.offset == 0 && pairing.is_by_time != are_as_long;
        let doubt =
            if is_expected { 0.0 } else { GAP_COST + MARGIN * (pairs.len() + pairing.offset.unsigned_abs()) as f64 };
        (sum - doubt) / pairs.len().max(rows.min(columns) / 2).max(1) as f64
    };
    let reach = TRIED_FRAMES as isize / 2;
    let candidates = (-reach..=reach)
        .flat_map(|offset| [false, true].map(|is_by_time| Pairing { is_by_time, offset, ..Pairing::default() }));
    let (_, best) = candidates
        .map(|pairing| (merit(&pairing), pairing))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are some");
    if !best.is_by_time {
        return Ok(None);
    }
    for [a, b] in pairs(&best).into_iter().map(|pair| window.signatures(pair)) {
        likeness.add(a, b);
    }
    Ok(Some(best))
}

/// Whether frame `held` of `footage` has outlasted its usual duration by the time of frame `frame` of `other`, and that
/// frame is a new picture. The frame that should go with it has then been dropped.
pub fn is_lost(other: &mut Footage, frame: usize, footage: &Source, held: usize) -> Result<bool> {
    /// Matroska rounds timestamps to the millisecond.
    const ROUNDING_SECONDS: f64 = 0.002;
    let time = other.source().timeline().time_of(frame);
    let (usual, timeline) = (cadence(footage)?, footage.timeline());
    let age = |time: Time| time.since(timeline.time_of(held)).as_secs_f64();
    let is_in_hole = age(timeline.time_of(held + 1)) > 1.5 * usual && age(time) > usual - ROUNDING_SECONDS;
    drop(timeline);
    Ok(is_in_hole && other.signatures(frame - 1, 2).map(|both| !both[0].is_same_as(&both[1]))?)
}
