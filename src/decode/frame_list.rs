//! Which frames, in which order.

use std::str::FromStr;

use crate::base::{Error, Result, printable};
use crate::source::Source;

/// Frames from `first` to `last`, both included. Without `last` it runs to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FrameRange {
    first: usize,
    last: Option<usize>,
}

/// Frame numbers as a user lists them: `7,3,10-20`, `10-` up to the end, `20-10` backward.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameList(Vec<FrameRange>);

impl FrameList {
    pub fn all() -> Self {
        Self(vec![FrameRange { first: 0, last: None }])
    }

    /// Whether its length depends on the video's.
    pub fn is_open(&self) -> bool {
        self.0.iter().any(|run| run.last.is_none())
    }

    pub fn first(&self) -> usize {
        self.0[0].first
    }

    /// The highest number that is written out.
    pub fn highest(&self) -> usize {
        self.0.iter().map(|run| run.first.max(run.last.unwrap_or(0))).max().unwrap_or(0)
    }

    /// How many numbers it gives for a video of `count` frames.
    pub fn len(&self, count: usize) -> usize {
        let steps = |run: &FrameRange| {
            run.last.map_or(count.saturating_sub(1).saturating_sub(run.first), |last| last.abs_diff(run.first))
        };
        self.0.iter().fold(0, |len, run| steps(run).saturating_add(1).saturating_add(len))
    }

    pub fn start(&self) -> Remaining<'_> {
        Remaining { ranges: &self.0, step: 0 }
    }

    /// The numbers in the order given, as [`Remaining::pop`] gives them.
    pub fn frames(&self, exists: impl Fn(usize) -> Result<bool>) -> impl Iterator<Item = Result<usize>> {
        let mut remaining = self.start();
        std::iter::from_fn(move || remaining.pop(&exists).transpose())
    }
}

/// The rest of a list, from some place in it on.
#[derive(Clone, Copy, Debug)]
pub struct Remaining<'a> {
    ranges: &'a [FrameRange],
    /// How many frames of the first range have been given.
    step: usize,
}

impl<'a> Remaining<'a> {
    /// Takes the next number. An open range ends at the first frame that `exists` denies. Every number that was
    /// written out is given, so that asking for a missing frame never goes unnoticed.
    pub fn pop(&mut self, exists: impl Fn(usize) -> Result<bool>) -> Result<Option<usize>> {
        while let Some((&FrameRange { first, last }, later)) = self.ranges.split_first() {
            let number = match last {
                Some(last) if self.step > first.abs_diff(last) => None,
                Some(last) if last < first => Some(first - self.step),
                _ => first.checked_add(self.step),
            };
            if let Some(number) = number
                && (last.is_some() || self.step == 0 || exists(number)?)
            {
                self.step += 1;
                return Ok(Some(number));
            }
            *self = Self { ranges: later, step: 0 };
        }
        Ok(None)
    }

    /// The numbers to come, without waiting to learn where the video ends: an open range goes on for ever.
    pub fn upcoming(mut self) -> impl Iterator<Item = usize> + Clone + use<'a> {
        std::iter::from_fn(move || self.pop(|_| Ok(true)).ok()?)
    }

    /// Each frame of `source` to come, with what remains after it.
    pub fn frames_of(mut self, source: &Source) -> impl Iterator<Item = Result<(usize, Self)>> {
        std::iter::from_fn(move || {
            let number = self.pop(|number| source.has_frame(number)).transpose()?;
            Some(number.map(|number| (number, self)))
        })
    }
}

impl FromStr for FrameList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.trim().parse().ok();
        let run = |item: &str| match item.trim().split_once('-') {
            None => number(item).map(|only| FrameRange { first: only, last: Some(only) }),
            Some((first, "")) => Some(FrameRange { first: number(first)?, last: None }),
            Some((first, last)) => Some(FrameRange { first: number(first)?, last: Some(number(last)?) }),
        };
        text.split(',').map(run).collect::<Option<_>>().map(Self).ok_or_else(|| {
            let text = printable(text);
            Error::Invalid(format!("'{text}' is not a list of frames; count from 0 and write 7,3,10-20 or 10-"))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn list(text: &str) -> FrameList {
        text.parse().unwrap()
    }

    /// At most 2000 of them.
    fn frames(list: &FrameList, count: usize) -> Vec<usize> {
        list.frames(|number| Ok(number < count)).take(2000).map(Result::unwrap).collect()
    }

    #[test]
    fn frames_keep_the_order_given() {
        assert_eq!(frames(&list("7, 3,10-12,2-0,7"), 99), [7, 3, 10, 11, 12, 2, 1, 0, 7]);
        assert_eq!(list("7,30-3").highest(), 30);
    }

    #[test]
    fn the_length_closes_open_ranges_and_hides_no_missing_frame() {
        assert_eq!(frames(&list("3-,9,8-"), 5), [3, 4, 9, 8]);
        assert_eq!((list("1,3-").highest(), list("1,3-").is_open(), list("1,3").is_open()), (3, true, false));
        assert_eq!(frames(&FrameList::all(), 3), [0, 1, 2]);
    }

    #[test]
    fn other_text_is_refused() {
        for bad in ["", "-1", "1,,2", "1-2-3", "a", "1.5", "1--2", "99999999999999999999999"] {
            assert!(bad.parse::<FrameList>().is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(crate::source::raw::tests::seeded(512))]

        #[test]
        fn no_list_panics(
            text in r"([0-9]{1,3}|1844674407370955161[3-6]|[, +-]|[,-]|\PC){0,12}",
            count in prop_oneof![0..1000usize, any::<usize>()],
        ) {
            if let Ok(list) = text.parse::<FrameList>() {
                let frames = frames(&list, count);
                prop_assert_eq!((frames[0], frames.len()), (list.first(), list.len(count).min(2000)));
                prop_assert!(frames.iter().all(|&number| number <= list.highest() || number < count));
            }
        }
    }
}
