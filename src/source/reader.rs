//! The interface that reads frame n of any source into host or GPU memory.

use std::sync::Arc;
use std::thread::available_parallelism;

use super::SpareDecoders;
use crate::base::{Pool, Result};
use crate::frame::{DeviceFrames, Frame, FrameInfo};
use crate::media::coding::Coding;
use crate::media::format::Layout;
use crate::sys::cuda::{Context, Stream};

/// FFmpeg's decoders gain nothing from more threads.
const MAX_DECODER_THREADS: usize = 16;

pub fn default_threads() -> usize {
    available_parallelism().map_or(1, usize::from).min(MAX_DECODER_THREADS)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nvdec {
    Off,
    /// Software takes over, at the same frame, if NVDEC refuses.
    IfAble,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DecoderKind {
    Nvdec,
    Software,
    Raw,
}

/// The settings of one decoder.
#[derive(Clone)]
pub struct Decoding {
    pub gpu: Option<(Arc<Context>, DeviceFrames)>,
    /// This and `keeps_on_device` apply only with a GPU.
    pub nvdec: Nvdec,
    /// Whether frames are wanted in GPU memory, rather than the host's.
    pub keeps_on_device: bool,
    /// A software decoder uses this many threads.
    pub threads: usize,
    /// Only one frame is wanted, so slice threading is used. Frame threading would delay it.
    pub is_for_one_frame: bool,
    /// The quantisers and motion vectors are wanted, and the samples are not.
    pub is_for_coding: bool,
    /// Frames must come in time, so damaged ones are not decoded again on one thread to make them repeatable.
    pub is_for_playing: bool,
    /// NVDEC decoders are taken from here, and put back.
    pub spares: Option<SpareDecoders>,
}

impl Decoding {
    /// Returns settings that decode in software, into host memory.
    pub fn on_cpu(threads: usize) -> Self {
        Self {
            gpu: None,
            nvdec: Nvdec::Off,
            keeps_on_device: false,
            threads,
            is_for_one_frame: false,
            is_for_coding: false,
            is_for_playing: false,
            spares: None,
        }
    }
}

#[derive(Clone)]
pub struct Decoded {
    pub frame: Frame,
    pub decoder: DecoderKind,
    pub coding: Coding,
}

/// A decoder at some position in a source. It is quickest when asked for frames in order.
pub trait Reader: Send {
    /// Reads frame `number`, which must be on the timeline. Polls `is_abandoned`, and returns `None` once it is true.
    fn read(&mut self, number: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>>;
}

/// Moves one reader's frames to host or GPU memory, on a CUDA stream of its own.
pub struct Placement {
    gpu: Option<(Arc<Stream>, DeviceFrames)>,
    keeps_on_device: bool,
    host_buffers: Pool<Vec<u8>>,
}

impl Placement {
    pub fn new(decoding: &Decoding) -> Result<Self> {
        let gpu = match &decoding.gpu {
            Some((context, frames)) => Some((Arc::new(Stream::new(context)?), frames.clone())),
            None => None,
        };
        Ok(Self { gpu, keeps_on_device: decoding.keeps_on_device, host_buffers: Pool::default() })
    }

    /// Works on the context's default stream, and so in turn with whatever the driver queues there.
    pub fn on_default_stream(mut self) -> Self {
        if let Some((stream, _)) = &mut self.gpu {
            *stream = Arc::new(Stream::default_of(stream.context()));
        }
        self
    }

    /// Works on the stream that a decoder is tied to.
    pub fn on_stream(mut self, tied: &Arc<Stream>) -> Self {
        if let Some((stream, _)) = &mut self.gpu {
            *stream = tied.clone();
        }
        self
    }

    pub fn gpu(&self) -> Option<&(Arc<Stream>, DeviceFrames)> {
        self.gpu.as_ref()
    }

    pub fn stream(&self) -> Option<&Arc<Stream>> {
        self.gpu().map(|(stream, _)| stream)
    }

    pub fn place(&self, frame: Frame) -> Result<Frame> {
        match self.gpu() {
            Some((stream, frames)) if self.keeps_on_device => frames.upload(stream, &frame),
            Some((stream, _)) => frame.download(stream),
            None => Ok(frame),
        }
    }

    /// Like [`Self::place`], for a frame that may lie on any GPU. From one that is not ours it goes through the host.
    pub fn adopt(&self, frame: Frame) -> Result<Frame> {
        match frame.context() {
            Some(theirs) if self.stream().is_none_or(|ours| ours.context().raw() != theirs.raw()) => {
                self.place(frame.download(&Stream::new(theirs)?)?)
            }
            _ => self.place(frame),
        }
    }

    /// A frame whose bytes `fill` writes, with no copy on the host between that and the GPU.
    pub fn fill(&self, layout: Layout, info: FrameInfo, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Frame> {
        let info = FrameInfo { user_layout: Some(layout), ..info };
        if let Some((stream, frames)) = self.gpu().filter(|_| self.keeps_on_device) {
            return frames.upload_with(stream, layout, info, fill);
        }
        let len = layout.frame_bytes();
        let mut bytes = self.host_buffers.take(len, || Result::Ok(vec![0; len]))?;
        fill(&mut bytes)?;
        Frame::from_bytes(layout, bytes, info)
    }
}
