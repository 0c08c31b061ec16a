//! The quantisers and motion vectors of the frames on screen. Only a software decoder exports them, so each input that is
//! inspected gets one more.

use bytesize::MIB;

use crate::analysis::coding::exports_qp;
use crate::decode::{Choices, Device, FrameReader, Request, Wake};
use crate::media::coding::Coding;
use crate::source::Source;

/// While playing, this many frames are decoded ahead.
const FRAMES_AHEAD: usize = 8;
const CACHE_BYTES: usize = 128 * MIB as usize;

#[derive(Default)]
pub struct Inspector {
    reader: Option<FrameReader>,
    /// It is kept with the number of its frame.
    found: Option<(usize, Coding)>,
}

impl Inspector {
    /// It is `None` until the frame on screen has been decoded.
    pub fn coding(&self) -> Option<&Coding> {
        self.found.as_ref().map(|(_, coding)| coding)
    }

    /// `wanted` is an input and its frame on screen. Returns whether [`Self::coding`] has changed. It never waits.
    pub fn follow(&mut self, wanted: Option<(&Source, usize)>, is_playing: bool, wake: &Wake) -> bool {
        let before = self.found.take().map(|(number, _)| number);
        let Some((source, number)) = wanted.filter(|(source, _)| exports_qp(source)) else {
            self.reader = None;
            return before.is_some();
        };
        self.reader.take_if(|reader| !reader.source().is_same_as(source));
        let reader = self.reader.get_or_insert_with(|| {
            let device =
                Device::for_coding(Choices { decoders: Some(1), cache_bytes: Some(CACHE_BYTES), ..Choices::default() });
            FrameReader::for_playing(1, source, &device, wake.clone())
        });
        let count = if is_playing { FRAMES_AHEAD.min(reader.limits().frames) } else { 1 };
        let (mut request, available) =
            (Request { position: number, ..Request::default() }, source.timeline().available());
        (number..number + count).filter(|frame| available.contains(frame)).for_each(|frame| request.push(frame));
        reader.request(request);
        self.found = reader.with_cache(|cache| Some((number, cache.get(number)?.coding.clone())));
        before != self.found.as_ref().map(|&(number, _)| number)
    }
}
