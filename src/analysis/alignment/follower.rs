//! Follows two inputs of one cadence by their content, and finds the frames that either lacks.

use std::sync::Arc;

use super::decimation::Decimation;
use super::evidence::{GapInWindow, Support, evidence, first_proven_gap};
use super::signature::Signature;
use super::timing::steps;
use super::window::{Stretch, Window};
use super::{Footage, Likeness};
use crate::analysis::pairing::Gap;
use crate::base::Result;

/// A search looks this many frames ahead, and further only while it finds no good pairs.
const HORIZONS: [usize; 3] = [24, 96, 384];
/// The widest search reads up to this many more frames of the longer input, for a gap to skip.
const MOST_SPARE_FRAMES: usize = 3600;
/// A pair needs no search if its neighbours have twice its error, which is this much more cost.
const CLEAR_LEAD: f64 = 0.7;
/// A neighbour that is better by this is worth a search.
const DOUBT: f64 = 0.25;
/// A pair is good at this many times the usual error.
const TOLERANCE: f64 = 4.0;
/// The usual error is taken to be at least this, which is that of a fair encode.
const LEAST_USUAL_ERROR: f64 = 0.25;
/// The usual error rises quickly, so that a harder scene does not set off a search at every frame.
const RISING_WEIGHT: f64 = 0.1;
/// It falls slowly, so that a few easy frames do not make the next hard one look wrong.
const FALLING_WEIGHT: f64 = 0.005;
/// Fewer good pairs than this could be chance.
const FEWEST_GOOD_PAIRS: usize = 8;
/// A frame of B is frozen if it has moved this many times less than A's, and fits the last of A that much better.
const FROZEN_RATIO: f64 = 3.0;

pub struct Follower {
    pub gaps: Arc<Vec<Gap>>,
    pub likeness: Likeness,
    /// The first frame of each input that is not settled.
    next: [usize; 2],
    last_pair: Option<[Arc<Signature>; 2]>,
    usual_error: f64,
    reads_timestamps: bool,
    is_decimated: bool,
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
            is_decimated: false,
            has_ended: false,
        }
    }

    pub fn is_at_start(&self) -> bool {
        self.next == [0; 2]
    }

    /// Reads on until the gaps up to `frame` of A are known.
    pub fn settle(&mut self, frame: usize, a: &mut Footage, b: &mut Footage) -> Result<()> {
        while self.next[0] <= frame && !self.has_ended {
            // Equal lengths do not prove that there are no gaps, so frames that are not wanted are read too.
            if frame - self.next[0] > HORIZONS[0] {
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

    /// How many frames each input has left. That of a pipe is not known.
    fn frames_left(&self, a: &Footage, b: &Footage) -> Result<Option<[isize; 2]>> {
        if a.source().is_pipe() || b.source().is_pipe() {
            return Ok(None);
        }
        let left =
            |footage: &Footage, next: usize| footage.source().frame_count().map(|count| count as isize - next as isize);
        Ok(Some([left(a, self.next[0])?, left(b, self.next[1])?]))
    }

    /// How many more frames A has left than B.
    fn surplus(&self, a: &Footage, b: &Footage) -> Result<Option<isize>> {
        Ok(self.frames_left(a, b)?.map(|[a, b]| a - b))
    }

    /// Whether the next two frames can be paired with no search. This is all that an aligned encode costs.
    fn is_plain(&self, a: &mut Footage, b: &mut Footage, [own, other]: [&Arc<Signature>; 2]) -> Result<bool> {
        let distance = own.distance(other);
        let mut lead = f64::INFINITY;
        for (side, footage) in [&mut *a, &mut *b].into_iter().enumerate() {
            let next = self.next[side];
            let before = next.checked_sub(1).and_then(|before| footage.known_signature(before));
            for neighbour in before.into_iter().chain(footage.signature(next + 1)?) {
                let moved = if side == 0 { neighbour.distance(other) } else { own.distance(&neighbour) };
                lead = lead.min(moved.cost - distance.cost);
            }
        }
        let (is_tolerable, is_clear) = (self.is_tolerable(distance.error), lead > CLEAR_LEAD);
        if is_clear && is_tolerable {
            return Ok(true);
        }
        // Where footage repeats, a pair that is a whole period out has a clear lead too.
        let is_plausible = is_clear || (self.next[0] > 0 && lead > -DOUBT && is_tolerable);
        Ok(is_plausible && self.surplus(a, b)?.unwrap_or(0) == 0)
    }

    fn is_tolerable(&self, error: f64) -> bool {
        error <= TOLERANCE * self.usual_error
    }

    fn is_good(&self, window: &Window, pair: [usize; 2]) -> bool {
        self.is_tolerable(window.distance(pair).error) || window.is_best_match(pair)
    }

    fn window(&self, horizon: usize, surplus: isize, [a, b]: [&mut Footage; 2]) -> Result<Window> {
        let most_spare = if horizon == HORIZONS[2] { MOST_SPARE_FRAMES } else { horizon };
        let stretch = |footage: &mut Footage, first: usize, surplus: isize| {
            let count = horizon + (surplus.max(0) as usize).clamp(horizon / 3, most_spare);
            let signatures = footage.signatures(first, count.min(footage.reach()))?;
            Result::Ok(Stretch { reaches_end: !footage.source().has_frame(first + signatures.len())?, signatures })
        };
        Ok(Window::new([stretch(a, self.next[0], surplus)?, stretch(b, self.next[1], -surplus)?]))
    }

    /// Returns the narrowest window that has good pairs, its best path, and its horizon.
    fn look_ahead(
        &mut self,
        surplus: Option<isize>,
        a: &mut Footage,
        b: &mut Footage,
    ) -> Result<(Window, Vec<[usize; 2]>, usize)> {
        // A pipe's length is not known, so it may differ by any number of frames.
        let difference = surplus.map_or(usize::MAX, isize::unsigned_abs);
        // An encode that starts late is the likeliest case of all, so the first search leaves room for it.
        let may_be_late = self.is_at_start() && difference > HORIZONS[0];
        let mut horizon = HORIZONS[usize::from(may_be_late)];
        loop {
            let window = self.window(horizon, surplus.unwrap_or(0), [&mut *a, &mut *b])?;
            let path = window.best_path(horizon, self.is_at_start());
            let needed = (path.len() / 2).max(FEWEST_GOOD_PAIRS.min(window.diagonal().div_ceil(2)));
            // The best match in sight may be a period out, if the start that the lengths suggest is not in sight.
            let is_short = may_be_late && horizon < difference.min(HORIZONS[2]);
            let counts = |&&pair: &&[usize; 2]| {
                if is_short { self.is_tolerable(window.distance(pair).error) } else { self.is_good(&window, pair) }
            };
            if path.iter().filter(counts).count() >= needed {
                return Ok((window, path, horizon));
            }
            // Inputs of one length that show one scene are not far apart, and the encode is only poor.
            let is_one_scene = || (0..window.diagonal()).all(|at| window.resembles([at; 2]) != Some(false));
            let is_wide_enough = window.stretches.iter().all(|stretch| stretch.reaches_end)
                || (difference == 0 && horizon > HORIZONS[0] && is_one_scene());
            match HORIZONS.into_iter().find(|&wider| wider > horizon && !is_wide_enough) {
                Some(wider) => horizon = wider,
                None => {
                    let mut errors: Vec<_> = path.iter().map(|&pair| window.distance(pair).error).collect();
                    self.usual_error = *errors.select_nth_unstable_by(path.len() / 2, f64::total_cmp).1;
                    return Ok((window, path, horizon));
                }
            }
        }
    }

    /// Returns where the shorter input's timestamps first have a hole that the other's lack.
    fn stamped_gap(&self, surplus: isize, footages: [&Footage; 2], window: &Window) -> Result<Option<GapInWindow>> {
        if !self.reads_timestamps || surplus == 0 {
            return Ok(None);
        }
        let (shorter, longer) = if surplus > 0 { (1, 0) } else { (0, 1) };
        let steps =
            |side: usize| steps(footages[side].source(), self.next[side]..self.next[side] + window.sides()[side]);
        let (with_holes, even) = (steps(shorter)?, steps(longer)?);
        Ok(with_holes.into_iter().enumerate().find_map(|(at, steps)| {
            let mut pair = [at; 2];
            pair[longer] += steps - 1;
            (steps > 1 && even.get(at..=pair[longer])?.iter().all(|&steps| steps == 1))
                .then_some(GapInWindow { start: at, next_pair: pair })
        }))
    }

    /// Settles one pair at least, and stops after the first gap.
    fn search(&mut self, a: &mut Footage, b: &mut Footage) -> Result<()> {
        let frames_left = self.frames_left(a, b)?;
        let surplus = frames_left.map(|[a, b]| a - b);
        let (window, path, horizon) = self.look_ahead(surplus, a, b)?;
        let stamped = self.stamped_gap(surplus.unwrap_or(0), [a, b], &window)?;
        let decimation = frames_left.and_then(Decimation::new).filter(|_| stamped.is_none());
        let decimated = decimation.and_then(|decimation| self.decimated_pairs(decimation, &window, &path));
        self.is_decimated = decimated.is_some();
        let pairs = decimated.unwrap_or_else(|| {
            // The second half of a path has had little evidence after it.
            let reach = horizon / 2;
            self.pairs_through(first_proven_gap(&window, &path, reach, stamped, surplus), &window, reach)
        });
        self.pair_all(&window, pairs);
        Ok(())
    }

    /// Returns the pairs up to the first after `gap`. With no gap, they go as far as they are good, within `reach`.
    fn pairs_through(&self, gap: Option<GapInWindow>, window: &Window, reach: usize) -> Vec<[usize; 2]> {
        let is_good = |at: &usize| self.is_good(window, [*at; 2]);
        let is_leader = |at: usize| !is_good(&at) && window.resembles([at; 2]) != Some(true);
        let by_number = match gap {
            // What comes before the first good pair is a leader, and not a ruined copy of the frames that B lacks.
            Some(gap) if self.is_at_start() && (0..gap.start).all(is_leader) => 0,
            Some(gap) => gap.start,
            None => {
                // Where good pairs end, the next search must begin.
                let end = window.diagonal().min(reach);
                (0..end).skip_while(|at| !is_good(at)).find(|at| !is_good(at)).unwrap_or(end)
            }
        };
        (0..by_number).map(|at| [at; 2]).chain(gap.map(|gap| gap.next_pair)).collect()
    }

    /// Returns the pairs to settle, if B has been seen to drop frames all along and still does.
    fn decimated_pairs(&self, decimation: Decimation, window: &Window, path: &[[usize; 2]]) -> Option<Vec<[usize; 2]>> {
        let gain = |&pair: &[usize; 2]| evidence(window, &[pair], Support::Partial);
        let is_shown = || decimation.explains(path) && path.iter().map(gain).sum::<f64>() > Support::Partial.proof();
        let mut pairs = (self.is_decimated || is_shown()).then(|| decimation.path(window, self.is_at_start()))?;
        pairs.truncate(pairs.len().div_ceil(2));
        pairs.iter().all(|&pair| self.is_good(window, pair)).then_some(pairs)
    }

    fn pair_all(&mut self, window: &Window, pairs: impl IntoIterator<Item = [usize; 2]>) {
        let start = self.next;
        for pair in pairs {
            self.pair([0, 1].map(|side| start[side] + pair[side]), window.signatures(pair));
        }
    }

    /// Settles these two frames, and any that were skipped on the way to them.
    fn pair(&mut self, frames: [usize; 2], signatures: [&Arc<Signature>; 2]) {
        let is_frozen =
            self.last_pair.as_ref().is_some_and(|last| frames == self.next && self.is_frozen(last, signatures));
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
            let weight = if error < self.usual_error { FALLING_WEIGHT } else { RISING_WEIGHT };
            self.usual_error = (self.usual_error + weight * (error - self.usual_error)).max(LEAST_USUAL_ERROR);
            self.likeness.add(signatures[0], signatures[1]);
            self.last_pair = Some(signatures.map(Arc::clone));
        }
    }

    /// Whether B repeats its last frame where A goes on, as it does when a dropped frame has been filled in.
    fn is_frozen(&self, last: &[Arc<Signature>; 2], [a, b]: [&Arc<Signature>; 2]) -> bool {
        let error = |a: &Signature, b: &Signature| a.distance(b).error;
        // A poor encode also holds a frame, but only where that costs little.
        let ratio = if error(a, b) > FROZEN_RATIO * self.usual_error { FROZEN_RATIO } else { FROZEN_RATIO.powi(2) };
        ratio * error(&last[0], b) < error(a, b)
            && ratio * error(&last[1], b) < error(&last[0], a)
            && last[0].resembles(b) == Some(true)
    }
}
