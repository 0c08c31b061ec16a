//! Follows two inputs of one cadence by their content, and finds the frames that either lacks.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::signature::Signature;
use super::timing::steps;
use super::window::{Stretch, Window};
use super::{Footage, Likeness};
use crate::analysis::pairing::Gap;
use crate::base::Result;

/// A search looks this many frames ahead, and further only while it finds no good pairs.
const WINDOWS: [usize; 3] = [24, 96, 384];
/// If one input is longer, the widest search takes up to this many more of its frames.
const MOST_SPARE_FRAMES: usize = 3600;
/// Half the error is a clearly better match.
pub const MARGIN: f64 = LN_2;
/// Inputs that end together are most likely aligned, so it takes a quarter of the error.
pub const STRICT_MARGIN: f64 = 2.0 * LN_2;
/// A neighbour that is better by this is worth a search.
const DOUBT: f64 = 0.35;
/// A pair is good at this many times the usual error.
const TOLERANCE: f64 = 4.0;
/// The usual error is taken to be at least this, which is that of a fair encode.
const LEAST_USUAL_ERROR: f64 = 0.25;
/// The usual error follows the pairs that are found, more quickly up than down.
const USUAL_ERROR_WEIGHTS: [f64; 2] = [0.1, 0.005];
/// Fewer good pairs than this could be chance.
const FEWEST_GOOD_PAIRS: usize = 8;
/// A frame of B is frozen if it has moved this many times less than A's, and fits the last of A that much better.
const FROZEN_RATIO: f64 = 8.0;

pub struct Follower {
    pub gaps: Arc<Vec<Gap>>,
    pub likeness: Likeness,
    /// The first frame of each input that is not settled.
    next: [usize; 2],
    last_pair: Option<[Arc<Signature>; 2]>,
    usual_error: f64,
    reads_timestamps: bool,
    has_ended: bool,
}

impl Follower {
    pub fn new(reads_timestamps: bool) -> Self {
        Self {
            gaps: Arc::default(),
            likeness: Likeness::default(),
            next: [0; 2],
            last_pair: None,
            usual_error: LEAST_USUAL_ERROR,
            reads_timestamps,
            has_ended: false,
        }
    }

    /// Reads on until the gaps up to `frame` of A are known.
    pub fn settle(&mut self, frame: usize, a: &mut Footage, b: &mut Footage) -> Result<()> {
        while self.next[0] <= frame && !self.has_ended {
            let distance = frame - self.next[0];
            // Frames that are not wanted need not be decoded while the lengths show that none of them is unpaired.
            if self.next[0] > 0 && distance > WINDOWS[0] && self.surplus(a, b)? == Some(0) {
                self.next = self.next.map(|next| next + distance);
                self.last_pair = None;
            }
            if distance > WINDOWS[0] {
                a.forget_before(self.next[0]);
                b.forget_before(self.next[1]);
            }
            match a.signature(self.next[0])?.zip(b.signature(self.next[1])?) {
                None => self.has_ended = true,
                Some((own, other)) if self.is_plain(a, b, [&own, &other])? => self.pair(self.next, [&own, &other]),
                Some(_) => self.search(a, b)?,
            }
        }
        Ok(())
    }

    /// How many more frames A has left than B. That of a pipe is not known.
    fn surplus(&self, a: &Footage, b: &Footage) -> Result<Option<isize>> {
        if a.source().is_pipe() || b.source().is_pipe() {
            return Ok(None);
        }
        let left =
            |footage: &Footage, next: usize| footage.source().frame_count().map(|count| count as isize - next as isize);
        Ok(Some(left(a, self.next[0])? - left(b, self.next[1])?))
    }

    /// Whether the next two frames can be paired with no search. This is all that an aligned encode costs.
    fn is_plain(&self, a: &mut Footage, b: &mut Footage, [own, other]: [&Arc<Signature>; 2]) -> Result<bool> {
        let distance = own.distance(other);
        let mut lead = f64::INFINITY;
        for (footage, next, partner) in [(&mut *a, self.next[0], other), (&mut *b, self.next[1], own)] {
            let before = next.checked_sub(1).and_then(|before| footage.known_signature(before));
            for neighbour in before.into_iter().chain(footage.signature(next + 1)?) {
                lead = lead.min(neighbour.distance(partner).cost - distance.cost);
            }
        }
        let is_undoubted = self.next[0] > 0 && lead > -DOUBT && self.is_tolerable(distance.error);
        Ok(lead > MARGIN || (is_undoubted && self.surplus(a, b)?.unwrap_or(0) == 0))
    }

    fn is_tolerable(&self, error: f64) -> bool {
        error <= TOLERANCE * self.usual_error
    }

    fn is_good(&self, window: &Window, pair: [usize; 2]) -> bool {
        self.is_tolerable(window.distance(pair).error) || window.is_best_match(pair)
    }

    fn window(&self, size: usize, surplus: Option<isize>, footages: [&mut Footage; 2]) -> Result<Window> {
        let most_spare = if size == WINDOWS[2] { MOST_SPARE_FRAMES } else { size };
        let size = footages.iter().map(|footage| footage.reach()).fold(size, usize::min);
        let stretch = |footage: &mut Footage, first: usize, spare: isize| {
            let signatures = footage.signatures(first, size + spare.clamp(0, most_spare as isize) as usize)?;
            let frames = first..first + signatures.len();
            let reaches_end = !footage.source().has_frame(frames.end)?;
            let steps = if self.reads_timestamps { steps(footage.source(), frames)? } else { Vec::new() };
            Result::Ok(Stretch { signatures, steps, reaches_end })
        };
        let ([a, b], spare) = (footages, surplus.unwrap_or(0));
        let stretches = [stretch(a, self.next[0], spare)?, stretch(b, self.next[1], -spare)?];
        Ok(Window::new(stretches, if surplus == Some(0) { STRICT_MARGIN } else { MARGIN }))
    }

    /// Settles one pair at least.
    fn search(&mut self, a: &mut Footage, b: &mut Footage) -> Result<()> {
        let surplus = self.surplus(a, b)?;
        let longer = surplus.filter(|&surplus| surplus != 0).map(|surplus| usize::from(surplus < 0));
        for size in WINDOWS {
            let window = self.window(size, surplus, [&mut *a, &mut *b])?;
            let (mut path, shorter) =
                (window.best_path(self.next == [0; 2], longer), window.sides()[0].min(window.sides()[1]));
            let is_widest = size == WINDOWS[2] || window.stretches.iter().all(|stretch| stretch.reaches_end);
            let needed = (path.len() / if is_widest { 5 } else { 2 }).max(FEWEST_GOOD_PAIRS.min(shorter.div_ceil(2)));
            if path.iter().filter(|&&pair| self.is_good(&window, pair)).count() >= needed {
                // Where good pairs end, the next search must begin.
                let first_good = path.iter().position(|&pair| self.is_good(&window, pair)).unwrap_or(0);
                path.truncate(
                    first_good + path[first_good..].iter().take_while(|&&pair| self.is_good(&window, pair)).count(),
                );
            } else if is_widest || (longer.is_none() && size > WINDOWS[0] && is_one_scene(&window, shorter)) {
                path = (0..shorter).map(|at| [at, at]).collect();
                let mut errors: Vec<_> = path.iter().map(|&pair| window.distance(pair).error).collect();
                self.usual_error = *errors.select_nth_unstable_by(shorter / 2, f64::total_cmp).1;
            } else {
                continue;
            }
            // The end of a path has had little evidence after it.
            let start = self.next;
            for &pair in path.iter().take(size / 2) {
                self.pair([0, 1].map(|side| start[side] + pair[side]), window.signatures(pair));
            }
            break;
        }
        Ok(())
    }

    /// Settles these two frames, and any that were skipped on the way to them.
    fn pair(&mut self, frames: [usize; 2], signatures: [&Arc<Signature>; 2]) {
        let is_frozen = self.last_pair.as_ref().is_some_and(|last| frames == self.next && is_frozen(last, signatures));
        let ends = frames.map(|frame| frame + usize::from(is_frozen));
        if ends != self.next {
            let gaps = Arc::make_mut(&mut self.gaps);
            let joined = gaps.pop_if(|gap| [gap.missing.end, gap.extra.end] == self.next);
            let starts = joined.map_or(self.next, |gap| [gap.missing.start, gap.extra.start]);
            gaps.push(Gap { missing: starts[0]..ends[0], extra: starts[1]..ends[1] });
        }
        self.next = frames.map(|frame| frame + 1);
        if !is_frozen {
            // One ruined frame must not make everything tolerable.
            let error = signatures[0].distance(signatures[1]).error.min(TOLERANCE * self.usual_error);
            let weight = USUAL_ERROR_WEIGHTS[usize::from(error < self.usual_error)];
            self.usual_error = (self.usual_error + weight * (error - self.usual_error)).max(LEAST_USUAL_ERROR);
            self.likeness.add(signatures[0], signatures[1]);
            self.last_pair = Some(signatures.map(Arc::clone));
        }
    }
}

/// Whether B repeats its last frame where A goes on, as it does when a dropped frame has been filled in.
fn is_frozen(last: &[Arc<Signature>; 2], [a, b]: [&Arc<Signature>; 2]) -> bool {
    let error = |a: &Signature, b: &Signature| a.distance(b).error;
    FROZEN_RATIO * error(&last[1], b) < error(&last[0], a) && FROZEN_RATIO * error(&last[0], b) < error(a, b)
}

/// Whether the first `count` frames show the same scene when they are paired by number.
fn is_one_scene(window: &Window, count: usize) -> bool {
    (0..count).map(|at| window.signatures([at, at])).all(|[a, b]| a.resembles(b) != Some(false))
}
