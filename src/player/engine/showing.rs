//! The frames that make up the picture on screen.

use crate::base::Result;
use crate::decode::Cache;
use crate::frame::Frame;
use crate::media::coding::Coding;
use crate::media::time::Time;
use crate::player::playback::Shown;
use crate::process::deinterlace::{Deinterlace, Deinterlacer, Field, NEIGHBOURS};
use crate::source::DecoderKind;
use crate::sys::cuda::Stream;

const MOST_UPCOMING: usize = 15;

#[derive(Clone)]
pub struct Showing {
    pub number: usize,
    pub time: Time,
    /// The frame is as the source gave it, with both fields.
    pub frame: Frame,
    pub decoder: DecoderKind,
    pub coding: Coding,
    /// This is set when one field is shown, deinterlaced.
    pub field: Option<Field>,
    /// For each further input, the picture that goes with this one, if it has one.
    pub(super) partners: Vec<Option<Showing>>,
    /// The frames before and after, as far as the deinterlacer needs them and they have been decoded.
    neighbours: [Option<Frame>; 3],
    /// These decoded frames will be shown next, without deinterlacing.
    pub upcoming: Vec<Frame>,
}

impl Showing {
    /// Returns `None` unless the frame is in the cache.
    pub(super) fn gather(shown: Shown, time: Time, cache: &Cache, deinterlace: Deinterlace) -> Option<Self> {
        let (number, decoded) = (shown.frame, cache.get(shown.frame)?);
        let field = deinterlace.applies_to(&decoded.frame).then_some(if shown.is_late_half {
            Field::Second
        } else {
            Field::First
        });
        let neighbours =
            NEIGHBOURS.map(|step| Some(field.and(cache.get(number.checked_add_signed(step)?))?.frame.clone()));
        Some(Self {
            number,
            time,
            frame: decoded.frame.clone(),
            decoder: decoded.decoder,
            coding: decoded.coding.clone(),
            field,
            partners: Vec::new(),
            neighbours,
            upcoming: Vec::new(),
        })
    }

    /// Notes the frames that follow in steps of `direction`.
    pub(super) fn look_ahead(&mut self, cache: &Cache, direction: isize) {
        let numbers = std::iter::successors(Some(self.number), |number| number.checked_add_signed(direction));
        let frames = numbers.skip(1).map_while(|number| Some(cache.get(number)?.frame.clone()));
        self.upcoming = frames.take(if self.field.is_none() { MOST_UPCOMING } else { 0 }).collect();
    }

    /// Whether drawing this in place of `old` would show anything new.
    pub(super) fn improves_on(&self, old: &Self) -> bool {
        let has_new_neighbour =
            self.neighbours.iter().zip(&old.neighbours).any(|(new, old)| new.is_some() && old.is_none());
        (self.number, self.field) != (old.number, old.field)
            || !self.frame.shares_samples_with(&old.frame)
            || has_new_neighbour
            || self.partners.len() != old.partners.len()
            || self.partners.iter().zip(&old.partners).any(|pair| match pair {
                (Some(new), Some(old)) => new.improves_on(old),
                (new, old) => new.is_some() != old.is_some(),
            })
    }

    pub(super) fn lacks_a_neighbour(&self) -> bool {
        let is_lacking = self.field.is_some() && self.neighbours.iter().any(Option::is_none);
        is_lacking || self.partners.iter().flatten().any(Self::lacks_a_neighbour)
    }

    /// The second input's picture.
    pub fn partner(&self) -> Option<&Self> {
        self.partners.first()?.as_ref()
    }

    /// Returns the picture to convert: the frame itself, or one of its fields deinterlaced.
    pub fn picture(&self, deinterlacer: &mut Deinterlacer, stream: Option<&Stream>) -> Result<Frame> {
        let Some(field) = self.field else { return Ok(self.frame.clone()) };
        deinterlacer.field(stream.filter(|_| self.frame.is_on_device()), &self.frame, &self.neighbours, field)
    }
}
