//! A second input, decoded in step with the first.

use std::ops::Range;
use std::sync::MutexGuard;

use super::decoders::{Decoders, Pool, Wake};
use super::{Budget, Showing};
use crate::analysis::pairing::{Pairing, Partner};
use crate::base::Result;
use crate::decode::extract::Deinterlace;
use crate::media::timeline::Timeline;
use crate::player::playback::{Capacity, Request, Shown};
use crate::source::{Decoded, Decoding, Source};

pub struct Second {
    pub source: Source,
    pub pairing: Pairing,
    decoders: Decoders,
    /// The first input's frame that stays wanted until its pair is whole. Otherwise the quicker input would have
    /// moved on whenever the slower delivers, and nothing would be shown while scrubbing or running late.
    awaited: Option<usize>,
}

impl Second {
    pub fn new(source: Source, pairing: Pairing, decoding: &Decoding, budget: Budget, wake: Wake) -> Result<Self> {
        let decoders = Decoders::new(source.clone(), decoding.apart(&source), budget.limits(&source, decoding)?, wake);
        Ok(Self { source, pairing, decoders, awaited: None })
    }

    /// Take this after the first input's pool and timeline.
    pub fn lock<'a>(&'a mut self, first: &'a Timeline) -> Result<Follower<'a>> {
        let mut pool = self.decoders.lock();
        if let Some(failure) = pool.take_failure().or_else(|| self.source.take_failure()) {
            return Err(failure);
        }
        Ok(Follower {
            pool,
            timeline: self.source.timeline(),
            first,
            pairing: self.pairing,
            awaited: &mut self.awaited,
        })
    }
}

/// The second input during one tick. Every `frame` is the first input's.
pub struct Follower<'a> {
    timeline: MutexGuard<'a, Timeline>,
    pool: MutexGuard<'a, Pool>,
    first: &'a Timeline,
    pairing: Pairing,
    awaited: &'a mut Option<usize>,
}

/// What is left to do once the locks are let go.
#[derive(Default)]
pub struct Followed {
    pub evicted: Vec<Decoded>,
    /// If a wanted frame lies beyond the scan, how many frames that has found.
    pub scanned: Option<usize>,
}

impl Follower<'_> {
    fn partner(&self, frame: usize) -> Partner {
        match self.pairing.partner(frame, self.first, &self.timeline) {
            // It has left a pipe.
            Partner::Frame(partner) if partner < self.timeline.available().start => Partner::Before,
            partner => partner,
        }
    }

    /// Whether `frame` need not wait for its partner: that is decoded, or there is none.
    pub fn has(&self, frame: usize) -> bool {
        match self.partner(frame) {
            Partner::Frame(partner) => self.pool.cache().has(partner),
            Partner::Before | Partner::After => true,
            Partner::NotYetKnown => false,
        }
    }

    /// The first input's room, cut down to what suits both on the way from the frame `shown` to the one that is `due`.
    pub fn narrow(&self, room: Capacity, shown: Option<Shown>, due: usize) -> Capacity {
        let partners = shown.and_then(|shown| self.partner(shown.frame).frame()).zip(self.partner(due).frame());
        let may_skip_to_keyframe = partners.is_none_or(|(from, to)| self.timeline.group_of(to).start > from);
        Capacity { frames: room.frames.min(self.pool.cache().capacity()), may_skip_to_keyframe, ..room }
    }

    /// `first` with its partner. `None` while that is still to come.
    pub fn complete(&self, mut first: Showing, shown: Shown, deinterlace: Deinterlace) -> Option<Showing> {
        let partner = match self.partner(first.number) {
            Partner::Frame(frame) => Some(Showing::gather(Shown { frame, ..shown }, self.pool.cache(), deinterlace)?),
            Partner::Before | Partner::After => None,
            Partner::NotYetKnown => return None,
        };
        first.partner = partner.map(Box::new);
        Some(first)
    }

    pub fn look_ahead(&self, first: &mut Showing, direction: isize) {
        first.partner.iter_mut().for_each(|partner| partner.look_ahead(self.pool.cache(), direction));
    }

    /// Keeps the awaited frame in `want`, or once it has come or been passed, awaits the next.
    pub fn hold(&mut self, want: &mut Request, has_moved_on: bool, first_has: &dyn Fn(usize) -> bool) {
        let is_missing =
            |&frame: &usize| self.first.available().contains(&frame) && !(first_has(frame) && self.has(frame));
        let awaited =
            self.awaited.filter(|frame| !has_moved_on && is_missing(frame)).or(want.next().filter(is_missing));
        awaited.into_iter().for_each(|frame| want.prioritize(frame));
        *self.awaited = awaited;
    }

    /// Sets the decoders to work on the partners of `want`.
    pub fn pursue(mut self, want: &Request, needs_neighbours: bool) -> Followed {
        let is_unknown = |span: &Range<usize>| self.partner(span.end - 1) == Partner::NotYetKnown;
        let scanned = want.spans.iter().any(is_unknown).then(|| self.timeline.len());
        let own =
            want.of_partners(&self.timeline, self.pool.room(needs_neighbours), &|frame| self.partner(frame).frame());
        drop(self.timeline);
        Followed { evicted: self.pool.pursue(own), scanned }
    }
}
