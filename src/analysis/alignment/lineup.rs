//! Reads the frames of a reference together with their partners in any number of encodes.

use std::iter;

use super::{Aligner, Footage};
use crate::analysis::pairing::{Pairing, Partner, Turning};
use crate::base::Result;
use crate::decode::Device;
use crate::media::format::Orientation;
use crate::source::{Decoded, Source};

pub struct Lineup {
    reference: Footage,
    encodes: Vec<Footage>,
    has_started: bool,
}

impl Lineup {
    /// `other_inputs` counts those that share the device with these.
    pub fn new(
        reference: &Source,
        encodes: &[(&Source, Turning)],
        device: &Device,
        other_inputs: usize,
    ) -> Result<Self> {
        let inputs = 1 + encodes.len() + other_inputs;
        let is_turned = encodes.iter().all(|&(_, turning)| turning != Turning::Off);
        // Signatures are all taken the way that the reference is shown.
        let orientation = |turning| match turning {
            Turning::Own => None,
            Turning::Together => Some(reference.orientation()),
            Turning::Off => Some(Orientation::default()),
        };
        let footage = |source, turning| Footage::new(source, orientation(turning), device, inputs);
        Ok(Self {
            reference: footage(reference, if is_turned { Turning::Own } else { Turning::Off })?,
            encodes: encodes.iter().map(|&(source, turning)| footage(source, turning)).collect::<Result<_>>()?,
            has_started: false,
        })
    }

    /// The first frames of the reference and of an encode.
    pub fn first_frames(&mut self, encode: usize) -> Result<[Decoded; 2]> {
        Ok([self.reference.first_frame()?, self.encodes[encode].first_frame()?])
    }

    /// Settles the partner that `frame` of the reference has in an encode.
    pub fn partner(&mut self, frame: usize, encode: usize, aligner: &mut Aligner) -> Result<Partner> {
        // Decoders are slow to start, so they all start together.
        if !aligner.was_given() && !std::mem::replace(&mut self.has_started, true) && frame == 0 {
            iter::once(&self.reference).chain(&self.encodes).for_each(|footage| footage.prefetch(0..));
        }
        aligner.partner(frame, &mut self.reference, &mut self.encodes[encode])
    }

    /// Reads `frame` of the reference, and a frame of each encode that has a partner. `upcoming` are the frames of the
    /// reference that will be read next, whose partners are foreseen by each pairing.
    pub fn read(
        &mut self,
        frame: usize,
        partners: &[Option<(usize, &Pairing)>],
        upcoming: impl Iterator<Item = usize> + Clone,
    ) -> Result<(Decoded, Vec<Option<Decoded>>)> {
        self.reference.prefetch(iter::once(frame).chain(upcoming.clone()));
        for (footage, &partner) in self.encodes.iter().zip(partners) {
            let Some((own, pairing)) = partner else { continue };
            let depth = footage.prefetch_depth(own);
            let (a, b) = (self.reference.source().timeline(), footage.source().timeline());
            let later = upcoming
                .clone()
                .take(depth)
                .take_while(|&frame| frame < a.len())
                .map(|frame| pairing.partner(frame, &a, &b));
            let later: Vec<_> =
                later.filter(|&partner| partner != Partner::Dropped).map_while(Partner::frame).collect();
            drop((a, b));
            footage.prefetch(iter::once(own).chain(later));
        }
        let reference = self.reference.take(frame)?;
        let read = |(footage, partner): (&mut Footage, &Option<(usize, _)>)| {
            partner.map(|(own, _)| footage.take(own)).transpose()
        };
        Ok((reference, self.encodes.iter_mut().zip(partners).map(read).collect::<Result<_>>()?))
    }
}
