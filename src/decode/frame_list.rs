//! Which frames, in which order.

use std::str::FromStr;

use crate::base::{Error, Result, printable};

/// Frames from `first` to `last`, both included. Without `last` it runs to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    first: usize,
    last: Option<usize>,
}

/// Frame numbers as a user lists them: `7,3,10-20`, `10-` up to the end, `20-10` backward.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameList(Vec<Run>);

impl FrameList {
    pub fn all() -> Self {
        Self(vec![Run { first: 0, last: None }])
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
        let steps = |run: &Run| {
            run.last.map_or(count.saturating_sub(1).saturating_sub(run.first), |last| last.abs_diff(run.first))
        };
        self.0.iter().fold(0, |len, run| steps(run).saturating_add(1).saturating_add(len))
    }

    /// The numbers in the order given. An open range ends at the first frame that `exists` denies. Every number that
    /// was written out is given, so that asking for a missing frame never goes unnoticed.
    pub fn frames(&self, exists: impl Fn(usize) -> Result<bool> + Copy) -> impl Iterator<Item = Result<usize>> {
        self.0.iter().flat_map(move |&Run { first, last }| {
            let end = last.unwrap_or(usize::MAX);
            let numbers =
                (0..=first.abs_diff(end)).map(move |step| if first <= end { first + step } else { first - step });
            numbers.map_while(move |number| match last.is_some() || number == first {
                true => Some(Ok(number)),
                false => exists(number).map(|exists| exists.then_some(number)).transpose(),
            })
        })
    }
}

impl FromStr for FrameList {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.trim().parse().ok();
        let run = |item: &str| match item.trim().split_once('-') {
            None => number(item).map(|only| Run { first: only, last: Some(only) }),
            Some((first, "")) => Some(Run { first: number(first)?, last: None }),
            Some((first, last)) => Some(Run { first: number(first)?, last: Some(number(last)?) }),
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
