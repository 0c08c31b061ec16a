//! Finds which frames of an encode go with which of its reference, from their timestamps and content.

mod decimation;
mod evidence;
mod follower;
mod footage;
mod lineup;
mod rates;
mod signature;
mod signer;
mod timing;
mod window;

use std::ops::Range;

use self::follower::Follower;
use self::footage::Footage;
pub use self::lineup::Lineup;
use self::signature::Signature;
use super::pairing::{PairBy, Pairing, Partner};
use crate::base::{Error, Result};
use crate::source::Source;

/// Inputs are given up as unrelated once this many pairs have been judged, or else at their end.
const JUDGED_PAIRS: usize = 384;
/// Unlike pairs must outnumber alike ones this many times, so that a partly ruined encode is still scored.
const UNRELATED_RATIO: usize = 10;

/// How many pairs show the same scene, and how many do not.
#[derive(Clone, Copy, Default)]
struct Likeness {
    alike: usize,
    unlike: usize,
}

impl Likeness {
    fn add(&mut self, a: &Signature, b: &Signature) {
        // With this many alike pairs the inputs count as related, so later pairs are not examined.
        if self.alike * UNRELATED_RATIO > JUDGED_PAIRS {
            return;
        }
        match a.resembles(b) {
            Some(true) => self.alike += 1,
            Some(false) => self.unlike += 1,
            None => {}
        }
    }

    fn is_unrelated(self) -> bool {
        self.alike * UNRELATED_RATIO < self.unlike
    }
}

enum SearchState {
    /// The user has chosen the pairing, or it has been found.
    Over,
    /// The inputs have different rates, and their first frames will decide.
    BetweenRates,
    Following(Follower),
}

/// The pairing of one encode with its reference, which is settled a frame at a time.
pub struct Aligner {
    pairing: Pairing,
    search: SearchState,
    was_given: bool,
    likeness: Likeness,
    /// These frames of B fall in holes in A's timestamps.
    extra_by_time: Vec<Range<usize>>,
}

impl Aligner {
    /// An `offset` turns the search off, as does a live input, which is paired by its calls.
    pub fn new(a: &Source, b: &Source, by: PairBy, offset: Option<isize>) -> Result<Self> {
        let was_given = offset.is_some() || a.is_live() || !by.is_sought();
        let is_by_time = by == PairBy::Time || (by == PairBy::Auto && timing::have_different_cadences(a, b)?);
        Ok(Self {
            pairing: Pairing { is_by_time, offset: offset.unwrap_or(0), ..Pairing::default() },
            search: match () {
                _ if was_given => SearchState::Over,
                _ if is_by_time => SearchState::BetweenRates,
                _ => SearchState::Following(Follower::new(by == PairBy::Auto)),
            },
            was_given,
            likeness: Likeness::default(),
            extra_by_time: Vec::new(),
        })
    }

    /// The pairing is settled up to the last frame that was asked about. Later frames keep the offset found there.
    pub fn pairing(&self) -> &Pairing {
        &self.pairing
    }

    /// Whether the pairing is the user's, who then knows of the frames that its offset passes over.
    pub fn was_given(&self) -> bool {
        self.was_given
    }

    /// Whether it will search, and has not begun to.
    pub fn has_yet_to_search(&self) -> bool {
        match &self.search {
            SearchState::Over => false,
            SearchState::BetweenRates => true,
            SearchState::Following(follower) => follower.is_at_start(),
        }
    }

    /// The frames of B that have no partner, before the last that has one.
    pub fn extra_frames(&self) -> impl Iterator<Item = Range<usize>> {
        let early = 0..if self.was_given { 0 } else { self.pairing.offset.max(0) as usize };
        let in_gaps = self.pairing.gaps.iter().map(|gap| gap.extra.clone());
        [early].into_iter().chain(in_gaps).chain(self.extra_by_time.iter().cloned())
    }

    /// Fails if the pairs show different scenes. Until `is_final`, that takes many of them.
    pub fn require_related(&self, a: &Source, b: &Source, is_final: bool) -> Result<()> {
        if self.likeness.is_unrelated() && (is_final || self.likeness.unlike >= JUDGED_PAIRS) {
            let (a, b) = (a.name(), b.name());
            return Err(Error::Invalid(format!(
                "{a} and {b} seem unrelated: no frames were found that show the same picture; \
                 give --frame-offset if they are far apart, or --pair-by number to score them anyway"
            )));
        }
        Ok(())
    }

    /// `frame` must be on A's timeline.
    fn partner(&mut self, frame: usize, a: &mut Footage, b: &mut Footage) -> Result<Partner> {
        if matches!(self.search, SearchState::BetweenRates) {
            let found = rates::pairing_by_time(a, b, &mut self.likeness)?;
            self.search =
                if found.is_some() { SearchState::Over } else { SearchState::Following(Follower::new(false)) };
            self.pairing = found.unwrap_or_default();
        }
        if let SearchState::Following(follower) = &mut self.search {
            // The follower adds to the gaps in place, unless they are shared.
            self.pairing = Pairing::default();
            let settled = follower.settle(frame, a, b);
            (self.pairing.gaps, self.likeness) = (follower.gaps.clone(), follower.likeness);
            settled?;
        }
        let partner = self.pairing.await_partner(frame, a.source(), b.source())?;
        match partner.frame().filter(|_| self.pairing.is_by_time && frame > 0 && !a.source().is_live()) {
            Some(own) => Ok(if self.is_held_over_hole(frame, own, a, b)? { Partner::Dropped } else { partner }),
            None => Ok(partner),
        }
    }

    /// Whether `frame` of A falls in a hole in B's timestamps. It also records B's frames that fall in a hole in A's.
    fn is_held_over_hole(&mut self, frame: usize, own: usize, a: &mut Footage, b: &mut Footage) -> Result<bool> {
        let Some(before) = self.pairing.await_partner(frame - 1, a.source(), b.source())?.frame() else {
            return Ok(false);
        };
        // An offset moves B's frames, but not the timestamps that they are paired by.
        let offset = self.pairing.offset;
        let unmoved = |own: usize| own.saturating_add_signed(-offset);
        for skipped in before + 1..own {
            let time = b.source().timeline().time_of(unmoved(skipped));
            if timing::falls_in_hole(b, skipped, time, a.source(), frame - 1)? {
                self.extra_by_time.push(skipped..skipped + 1);
            }
        }
        let time = a.source().timeline().time_of(frame);
        Ok(before == own && timing::falls_in_hole(a, frame, time, b.source(), unmoved(own))?)
    }
}
