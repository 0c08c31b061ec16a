//! Reads the frames of one input together with their partners in another.

use std::iter;

use super::{Pairing, Partner};
use crate::base::Result;
use crate::decode::{Device, FrameReader};
use crate::frame::Frame;
use crate::source::Source;

pub struct PairReader {
    a: FrameReader,
    b: FrameReader,
    pairing: Pairing,
}

impl PairReader {
    /// `inputs` counts all that share the device, these two among them.
    pub fn new([a, b]: [&Source; 2], pairing: Pairing, device: &Device, inputs: usize) -> Self {
        Self { a: FrameReader::one_of(inputs, a, device), b: FrameReader::one_of(inputs, b, device), pairing }
    }

    /// Reads frame `number` of A and frame `partner` of B. `upcoming` are the frames of A that will be read next.
    pub fn read(
        &mut self,
        [number, partner]: [usize; 2],
        upcoming: impl Iterator<Item = usize> + Clone,
    ) -> Result<[Frame; 2]> {
        let (a_lookahead, b_lookahead) = (self.a.lookahead(), self.b.lookahead());
        let (a, b) = (self.a.source().timeline(), self.b.source().timeline());
        let partners =
            upcoming.clone().take_while(|&frame| frame < a.len()).map(|frame| self.pairing.partner(frame, &a, &b));
        let a_request = a_lookahead.plan(&a, iter::once(number).chain(upcoming));
        let b_request = b_lookahead.plan(&b, iter::once(partner).chain(partners.map_while(Partner::frame)));
        drop((a, b));
        self.a.request(a_request);
        self.b.request(b_request);
        Ok([self.a.wait_for(number)?.frame, self.b.wait_for(partner)?.frame])
    }
}
