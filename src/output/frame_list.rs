//! Which frames, in which order.

use std::str::FromStr;

use crate::error::{Error, Result, printable};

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

    /// The highest number in the list, or `None` if that depends on the video's length.
    pub fn highest(&self) -> Option<usize> {
        self.0.iter().try_fold(0, |highest, run| Some(run.last?.max(run.first).max(highest)))
    }

    /// The numbers in the order given. Open ranges end before `count`. Every number that was written out is given
    /// even if it is past `count`, so that asking for a missing frame never goes unnoticed.
    pub fn frames(&self, count: usize) -> impl Iterator<Item = usize> + use<> {
        self.0.clone().into_iter().flat_map(move |Run { first, last }| {
            let last = last.unwrap_or(count.saturating_sub(1).max(first));
            (0..=first.abs_diff(last)).map(move |step| if first <= last { first + step } else { first - step })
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

    #[test]
    fn frames_keep_the_order_given() {
        assert_eq!(list("7, 3,10-12,2-0,7").frames(99).collect::<Vec<_>>(), [7, 3, 10, 11, 12, 2, 1, 0, 7]);
        assert_eq!(list("7,30-3").highest(), Some(30));
    }

    #[test]
    fn the_length_closes_open_ranges_and_hides_no_missing_frame() {
        assert_eq!(list("3-,9,8-").frames(5).collect::<Vec<_>>(), [3, 4, 9, 8]);
        assert_eq!(list("1,3-").highest(), None);
        assert_eq!(FrameList::all().frames(usize::MAX).nth(2), Some(2));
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
        fn no_list_panics(text in r"([0-9]{1,3}|18446744073709551615|[,-]|\PC){0,6}", count: usize) {
            if let Ok(list) = text.parse::<FrameList>() {
                let highest = list.highest().unwrap_or(usize::MAX);
                prop_assert!(list.frames(count).take(2000).all(|number| number <= highest));
            }
        }
    }
}
