//! An input whose signatures are read ahead of its frames, with no frame decoded twice if that can be helped.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::signature::Signature;
use super::signer::Signer;
use crate::base::Result;
use crate::decode::{Device, FrameReader};
use crate::media::format::Orientation;
use crate::source::{Decoded, Source};
use crate::sys::cuda::Stream;

/// Signatures are taken this many at a time, so that the GPU is waited for once for all of them.
const BATCH: usize = 8;
/// At least this many frames are held, so that the narrowest search decodes none twice.
const USUAL_HOLD: usize = 64;
/// Holding more frames of a file would save little, since a wider search is rare.
const LARGEST_HOLD: usize = 128;

pub struct Footage {
    reader: FrameReader,
    /// If this is set, signatures are turned by it and not by each frame's own orientation.
    orientation: Option<Orientation>,
    stream: Option<Stream>,
    signer: Signer,
    signatures: BTreeMap<usize, Arc<Signature>>,
    /// These frames have been read for their signatures, and have yet to be scored.
    held: BTreeMap<usize, Decoded>,
}

impl Footage {
    /// `inputs` counts all that share the device.
    pub fn new(source: &Source, orientation: Option<Orientation>, device: &Device, inputs: usize) -> Result<Self> {
        Ok(Self {
            reader: FrameReader::one_of(inputs, source, device),
            orientation,
            stream: device.stream()?,
            signer: Signer::default(),
            signatures: BTreeMap::new(),
            held: BTreeMap::new(),
        })
    }

    pub fn source(&self) -> &Source {
        self.reader.source()
    }

    /// How many frames can be read ahead and still be scored. A pipe cannot give them again.
    pub fn reach(&self) -> usize {
        if self.source().is_pipe() { self.hold() - BATCH } else { usize::MAX }
    }

    fn hold(&self) -> usize {
        let cached = self.reader.limits().frames;
        match self.stream {
            _ if self.source().is_pipe() => cached.max(USUAL_HOLD),
            Some(_) => cached.min(LARGEST_HOLD),
            None => cached.clamp(USUAL_HOLD, LARGEST_HOLD),
        }
    }

    /// Sets the decoders going on `frames`, of which the first must be on the timeline.
    pub fn prefetch(&self, frames: impl Iterator<Item = usize>) {
        let mut frames = frames.peekable();
        if frames.peek().is_some_and(|first| !self.held.contains_key(first)) {
            let lookahead = self.reader.lookahead();
            let request = lookahead.plan(&self.source().timeline(), frames);
            self.reader.request(request);
        }
    }

    /// The most frames that [`Self::prefetch`] would look at.
    pub fn prefetch_depth(&self, first: usize) -> usize {
        if self.held.contains_key(&first) { 1 } else { self.reader.lookahead().reach() }
    }

    pub(super) fn first_frame(&mut self) -> Result<Decoded> {
        self.held.get(&0).cloned().map_or_else(|| self.reader.read(0, 1..), Ok)
    }

    /// Waits for a frame, and forgets what came well before it.
    pub fn take(&mut self, number: usize) -> Result<Decoded> {
        let decoded = self.held.get(&number).cloned().map_or_else(|| self.reader.wait_for(number), Ok);
        self.forget_before(number);
        decoded
    }

    pub fn forget_before(&mut self, number: usize) {
        self.held = self.held.split_off(&number);
        self.signatures = self.signatures.split_off(&number.saturating_sub(1));
    }

    /// The signature of a frame, if it has been taken and is not forgotten.
    pub(super) fn known_signature(&self, number: usize) -> Option<Arc<Signature>> {
        self.signatures.get(&number).cloned()
    }

    /// It is `None` past the end.
    pub(super) fn signature(&mut self, number: usize) -> Result<Option<Arc<Signature>>> {
        if !self.signatures.contains_key(&number) {
            // Waiting for more of a pipe than is needed would hold results back.
            self.sign(number, if self.source().is_pipe() { 1 } else { BATCH })?;
        }
        Ok(self.known_signature(number))
    }

    /// The signatures of `count` frames from `first` on, or of as many as there are.
    pub(super) fn signatures(&mut self, first: usize, count: usize) -> Result<Vec<Arc<Signature>>> {
        (first..first + count).map_while(|number| self.signature(number).transpose()).collect()
    }

    fn sign(&mut self, first: usize, count: usize) -> Result<()> {
        let mut frames = Vec::new();
        for number in first..first + count {
            if self.signatures.contains_key(&number) || !self.source().has_frame(number)? {
                break;
            }
            let held = self.held.get(&number).cloned();
            let decoded = held.map_or_else(|| self.reader.read(number, number + 1..), Ok)?;
            let mut frame = decoded.frame.clone();
            frame.info.orientation = self.orientation.unwrap_or(frame.info.orientation);
            frames.push(frame);
            if self.held.len() < self.hold() {
                self.held.insert(number, decoded);
            }
        }
        if !frames.is_empty() {
            let signatures = self.signer.sign(self.stream.as_ref(), &frames)?;
            self.signatures.extend((first..).zip(signatures.into_iter().map(Arc::new)));
        }
        Ok(())
    }
}
