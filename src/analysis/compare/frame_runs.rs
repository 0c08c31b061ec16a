//! A set of frames that takes little room if they come in runs.

use std::fmt;
use std::ops::Range;

/// Text names this many runs, and counts the rest.
const NAMED_RUNS: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameRuns(Vec<Range<usize>>);

impl FrameRuns {
    pub fn add(&mut self, frames: Range<usize>) {
        if frames.is_empty() {
            return;
        }
        let touched =
            self.0.partition_point(|run| run.end < frames.start)..self.0.partition_point(|run| run.start <= frames.end);
        let joined =
            self.0[touched.clone()].iter().fold(frames, |all, run| all.start.min(run.start)..all.end.max(run.end));
        self.0.splice(touched, [joined]);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    pub fn runs(&self) -> &[Range<usize>] {
        &self.0
    }
}

impl Extend<Range<usize>> for FrameRuns {
    fn extend<Runs: IntoIterator<Item = Range<usize>>>(&mut self, runs: Runs) {
        runs.into_iter().for_each(|run| self.add(run));
    }
}

/// The form is that of `--frames`.
impl fmt::Display for FrameRuns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |run: &Range<usize>| {
            if run.len() == 1 { run.start.to_string() } else { format!("{}-{}", run.start, run.end - 1) }
        };
        write!(f, "{}", self.0.iter().take(NAMED_RUNS).map(name).collect::<Vec<_>>().join(","))?;
        match self.0.iter().skip(NAMED_RUNS).map(Range::len).sum::<usize>() {
            0 => Ok(()),
            rest => write!(f, " and {rest} more"),
        }
    }
}

/// In JSON it is a list of every number.
impl serde::Serialize for FrameRuns {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().cloned().flatten())
    }
}

#[test]
fn runs_are_joined_in_whatever_order_they_come() {
    let mut runs = FrameRuns::default();
    runs.extend([9..10, 4..6, 0..2, 3..3, 2..4, 4..5]);
    assert_eq!((runs.to_string(), runs.len()), ("0-5,9".into(), 7));
    runs.extend((6..20).map(|at| 2 * at..2 * at + 1));
    assert_eq!(runs.to_string(), "0-5,9,12,14,16,18 and 10 more");
}
