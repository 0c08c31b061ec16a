//! A GPU for tests on any machine. It decodes and converts on the CPU, and counts memory as a card would.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use super::gpu::Gpu;
use super::{Choices, Device};
use crate::base::{Error, GPU_MEMORY_FULL, Result};
use crate::frame::{Frame, HostPixels, HostView};
use crate::process::convert::Converter;
use crate::source::{Decoded, DecoderKind, Decoding, Nvdec, Reader, Source};
use crate::sys::cuda::Context;
use crate::sys::programs::{ffmpeg, output_of};

/// Memory is counted in frames.
pub struct Card {
    pub engines: usize,
    pub room: usize,
    /// What each NVDEC decoder takes.
    pub decoder_cost: usize,
    /// Reading this frame gives this error.
    pub fault: Option<(usize, fn() -> Error)>,
    pub decoders_started: AtomicUsize,
    /// This counts the frames that are only on the way from a keyframe too.
    pub frames_decoded: AtomicUsize,
    pub in_use: AtomicUsize,
    pub most_in_use: AtomicUsize,
}

impl Default for Card {
    fn default() -> Self {
        let (decoders_started, frames_decoded, in_use, most_in_use) = Default::default();
        Self {
            engines: 4,
            room: usize::MAX,
            decoder_cost: 0,
            fault: None,
            decoders_started,
            frames_decoded,
            in_use,
            most_in_use,
        }
    }
}

impl Card {
    pub fn plug_in(self, choices: Choices) -> (Device, Arc<Self>) {
        let card = Arc::new(self);
        (Device::on_gpu(choices, Arc::new(card.clone())), card)
    }
}

struct Allocation(Arc<Card>, usize);

impl Allocation {
    fn new(card: &Arc<Card>, frames: usize) -> Result<Self> {
        let (in_use, allocation) = (card.in_use.fetch_add(frames, Relaxed) + frames, Self(card.clone(), frames));
        card.most_in_use.fetch_max(in_use, Relaxed);
        if in_use > card.room { Err(Error::Gpu(GPU_MEMORY_FULL.into())) } else { Ok(allocation) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.0.in_use.fetch_sub(self.1, Relaxed);
    }
}

struct CountedPixels {
    frame: Frame,
    _memory: Allocation,
}

impl HostPixels for CountedPixels {
    fn view(&self) -> HostView<'_> {
        self.frame.host().expect("it was decoded on the CPU")
    }
}

struct CardDecoder {
    card: Arc<Card>,
    source: Source,
    software: Box<dyn Reader>,
    /// A software decoder has none.
    surfaces: Option<Allocation>,
    next: Option<usize>,
}

impl Reader for CardDecoder {
    fn read(&mut self, number: usize, is_abandoned: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        if let Some((_, error)) = self.card.fault.filter(|&(frame, _)| frame == number) {
            return Err(error());
        }
        let keyframe = self.source.timeline().group_of(number).start;
        let from = self.next.replace(number + 1).filter(|next| (keyframe..=number).contains(next)).unwrap_or(keyframe);
        self.card.frames_decoded.fetch_add(number + 1 - from, Relaxed);
        // Decoding must take longer than reading, or no second decoder would be needed.
        thread::sleep(Duration::from_micros(500));
        let Some(Decoded { frame, decoder, coding }) = self.software.read(number, is_abandoned)? else {
            return Ok(None);
        };
        let info = frame.info;
        let frame = Frame::from_host(CountedPixels { frame, _memory: Allocation::new(&self.card, 1)? }, info);
        Ok(Some(Decoded { frame, coding, decoder: if self.surfaces.is_some() { DecoderKind::Nvdec } else { decoder } }))
    }
}

impl Gpu for Arc<Card> {
    fn context(&self) -> Option<&Arc<Context>> {
        None
    }

    /// It always claims to have plenty, as when another program takes the memory later.
    fn free_bytes(&self) -> Result<usize> {
        Ok(64 << 30)
    }

    fn nvdec_engines(&self) -> usize {
        self.engines
    }

    fn converter(&self) -> Result<Converter> {
        Ok(Converter::cpu())
    }

    fn decoder(&self, source: &Source, decoding: &Decoding) -> Result<Box<dyn Reader>> {
        self.decoders_started.fetch_add(1, Relaxed);
        Ok(Box::new(CardDecoder {
            card: self.clone(),
            source: source.clone(),
            software: source.reader(&Decoding::on_cpu(1))?,
            surfaces: (decoding.nvdec != Nvdec::Off).then(|| Allocation::new(self, self.decoder_cost)).transpose()?,
            next: None,
        }))
    }
}

/// A small H.264 clip in which the luma of frame n is n mod 200, in a folder that must be kept.
pub fn counting_clip(frames: usize, gop: usize) -> (tempfile::TempDir, Source) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count.mp4");
    let graph = format!("color=s=32x32,trim=end_frame={frames},format=yuv420p,geq=lum='mod(N,200)':cb=128:cr=128");
    let options = format!("-f lavfi -i {graph} -c:v libx264 -qp 0 -g {gop} -sc_threshold 0");
    output_of(ffmpeg().args(options.split(' ')).arg(&path));
    let source = Source::open(&path, &Default::default()).unwrap();
    assert_eq!(source.frame_count().unwrap(), frames);
    (folder, source)
}
