//! Which frame of a second input goes with each frame of the first, and how any two frames are scored.

mod comparer;
mod turning;

pub use comparer::{Comparer, Matching, caveats, require_same_shape};
pub use turning::{Turning, open_second};

use std::ops::Range;
use std::sync::Arc;

use crate::base::Result;
use crate::media::color::Origin;
use crate::media::time::Ratio;
use crate::media::timeline::Timeline;
use crate::source::Source;

/// What the frames of a pair have in common.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PairBy {
    /// By number, unless timestamps or content clearly say otherwise.
    #[default]
    Auto,
    Number,
    /// Each frame is paired with the second input's frame that is on screen at its timestamp.
    Time,
    /// Like `Auto`, with no regard to rates and timestamps.
    Content,
}

impl PairBy {
    /// Whether the alignment is searched for, unless an offset is given.
    pub fn is_sought(self) -> bool {
        matches!(self, Self::Auto | Self::Content)
    }

    /// Pairs by time only if both inputs state a frame rate and the rates differ.
    pub fn suited_to(a: &Source, b: &Source) -> Self {
        let stated = |source: &Source| {
            let is_guess = source.raw().map_or(!source.has_own_rate(), |raw| raw.rate.from == Origin::Default);
            (!is_guess && !source.is_still()).then(|| source.timeline().rate())
        };
        stated(a).zip(stated(b)).map_or(Self::Number, |(a, b)| Self::for_rates(a, b))
    }

    fn for_rates(a: Ratio, b: Ratio) -> Self {
        // Containers round rates, but by less than the thousandth between 29.97 and 30.
        if (a.value() / b.value() - 1.0).abs() < 0.0005 { Self::Number } else { Self::Time }
    }
}

/// The second input's frame for one of the first's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    Frame(usize),
    /// The partner would come before the first frame.
    Before,
    /// The second input goes on without it.
    Dropped,
    /// The partner would come after the last frame.
    After,
    /// The second input has not been scanned that far.
    NotYetKnown,
}

impl Partner {
    pub fn frame(self) -> Option<usize> {
        if let Self::Frame(number) = self { Some(number) } else { None }
    }
}

/// Frames of either input that have no partner. The frames at the ends of the two ranges are a pair, as are those after.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub missing: Range<usize>,
    pub extra: Range<usize>,
}

/// The rule that pairs frames. By default each goes with the one of its own number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairing {
    pub is_by_time: bool,
    /// They are in order, and only a pairing by number with no offset has any.
    pub gaps: Arc<Vec<Gap>>,
    /// The offset counts frames of the second input: with 3, frame 0 of the first pairs with frame 3 of the second.
    pub offset: isize,
    /// A second input of one frame goes with every frame of the first.
    pub repeats_still: bool,
}

impl Pairing {
    pub fn by(&self) -> PairBy {
        match self.gaps.is_empty() {
            _ if self.is_by_time => PairBy::Time,
            true => PairBy::Number,
            false => PairBy::Content,
        }
    }

    fn gap_before(&self, frame: usize) -> Option<&Gap> {
        self.gaps[..self.gaps.partition_point(|gap| gap.missing.start <= frame)].last()
    }

    /// How many frames the second input is ahead at `frame`.
    pub fn offset_at(&self, frame: usize) -> isize {
        self.gap_before(frame).map_or(self.offset, |gap| gap.extra.end as isize - gap.missing.end as isize)
    }

    /// Whether neither of two complete inputs goes on after the other has ended.
    pub fn ends_together(&self, a: &Timeline, b: &Timeline) -> bool {
        if !self.is_by_time {
            return a.len().checked_add_signed(self.offset_at(a.len())) == Some(b.len());
        }
        // At two rates the ends can be as far apart as the longer frame lasts.
        let [a_frame, b_frame] = [a, b].map(|timeline| timeline.rate().inverse().value());
        (a.end().seconds() + self.offset as f64 * b_frame - b.end().seconds()).abs() <= a_frame.max(b_frame)
    }

    /// Like [`Self::partner`], but waits until `b` has been scanned far enough to tell.
    pub fn await_partner(&self, frame: usize, a: &Source, b: &Source) -> Result<Partner> {
        loop {
            let (partner, known) = {
                // The lock order is the first input's timeline, then the second's.
                let (a, b) = (a.timeline(), b.timeline());
                (self.partner(frame, &a, &b), b.len())
            };
            match partner {
                Partner::Frame(_) | Partner::Before | Partner::Dropped => return Ok(partner),
                Partner::After => return b.failure().map_or(Ok(partner), Err),
                Partner::NotYetKnown => drop(b.has_frame(known)),
            }
        }
    }

    /// Two live names are read in step, so a frame has the call of the frame with the same number in the other.
    fn live_partner(&self, frame: usize, a: &Timeline, b: &Timeline) -> Partner {
        let call = a.call_of(frame).and_then(|call| call.checked_add_signed(self.offset as i64));
        let nearby = [frame, frame.saturating_add_signed(self.offset)];
        nearby.into_iter().find(|&own| call.is_some() && b.call_of(own) == call).map_or(Partner::Before, Partner::Frame)
    }

    /// `frame` must be on `a`, the first input's timeline.
    pub fn partner(&self, frame: usize, a: &Timeline, b: &Timeline) -> Partner {
        if self.repeats_still && b.len() <= 1 && !b.is_live() {
            return if b.is_complete() { Partner::Frame(0) } else { Partner::NotYetKnown };
        }
        if b.is_live() {
            return self.live_partner(frame, a, b);
        }
        if self.gap_before(frame).is_some_and(|gap| gap.missing.contains(&frame)) {
            return Partner::Dropped;
        }
        let unmoved = match self.is_by_time {
            // A live input skips frames, so its frames go by the numbers of their calls.
            _ if a.is_live() => match a.call_of(frame) {
                Some(call) => call as usize,
                None => return Partner::Before,
            },
            false => frame,
            true => {
                let time = a.time_of(frame);
                // How long the last known frame lasts is settled only by the next.
                if !b.is_complete() && b.frame_near(time) + 1 >= b.len() {
                    return Partner::NotYetKnown;
                }
                // Past the end, counting continues at the nominal rate, because a negative offset may lead back in
                // range.
                let beyond = (time.seconds() - b.end().seconds() + 0.001) * b.rate().value();
                if beyond >= 0.0 { b.len() + beyond as usize } else { b.frame_near(time) }
            }
        };
        match unmoved.checked_add_signed(self.offset_at(frame)) {
            None => Partner::Before,
            Some(number) if number < b.len() => Partner::Frame(number),
            Some(_) if b.is_complete() => Partner::After,
            Some(_) => Partner::NotYetKnown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Partner::{After, Before, Frame, NotYetKnown};
    use super::*;

    fn timeline(rate: &str, frames: usize, is_complete: bool) -> Timeline {
        let mut timeline = Timeline::even(rate.parse().unwrap());
        timeline.extend(frames);
        if is_complete {
            timeline.complete();
        }
        timeline
    }

    fn partners(by: PairBy, offset: isize, a: &Timeline, b: &Timeline) -> Vec<Partner> {
        let pairing = Pairing { is_by_time: by == PairBy::Time, offset, ..Pairing::default() };
        (0..a.len()).map(|frame| pairing.partner(frame, a, b)).collect()
    }

    #[test]
    fn numbers_pair_with_an_offset() {
        let a = timeline("25", 4, true);
        assert_eq!(partners(PairBy::Number, -1, &a, &timeline("30", 2, true)), [Before, Frame(0), Frame(1), After]);
        assert_eq!(partners(PairBy::Number, 2, &a, &timeline("30", 3, false))[..2], [Frame(2), NotYetKnown]);
    }

    #[test]
    fn gaps_move_the_pairs_after_them() {
        let gaps = vec![Gap { missing: 0..1, extra: 0..0 }, Gap { missing: 2..2, extra: 1..4 }];
        let (pairing, a, b) =
            (Pairing { gaps: gaps.into(), ..Pairing::default() }, timeline("25", 4, true), timeline("25", 6, true));
        assert_eq!(
            [0, 1, 2, 3].map(|frame| pairing.partner(frame, &a, &b)),
            [Partner::Dropped, Frame(0), Frame(4), Frame(5)]
        );
        assert!(pairing.ends_together(&a, &b));
    }

    #[test]
    fn times_pair_with_the_frame_on_screen() {
        let (fast, slow) = (timeline("50", 5, true), timeline("25", 2, true));
        assert_eq!(partners(PairBy::Time, 0, &fast, &slow), [Frame(0), Frame(0), Frame(1), Frame(1), After]);
        assert_eq!(partners(PairBy::Time, -1, &fast, &slow), [Before, Before, Frame(0), Frame(0), Frame(1)]);
        assert_eq!(partners(PairBy::Time, 0, &slow, &fast), [Frame(0), Frame(2)]);
        assert_eq!(partners(PairBy::Time, 0, &slow, &timeline("50", 3, false)), [Frame(0), NotYetKnown]);
    }

    #[test]
    fn only_rates_that_really_differ_pair_by_time() {
        let by = |a: &str, b: &str| PairBy::for_rates(a.parse().unwrap(), b.parse().unwrap());
        assert_eq!([by("30000/1001", "2997/100"), by("30000/1001", "30")], [PairBy::Number, PairBy::Time]);
    }
}
