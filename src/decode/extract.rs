//! Frames by number, one at a time and on the calling thread: for commands and the library, not for playing.

use std::collections::VecDeque;

use crate::base::{Error, Result};
use crate::decode::route::{Choices, Setup};
use crate::frame::{Frame, Scan};
use crate::process::convert::Converter;
use crate::process::deinterlace::{Deinterlacer, Field};
use crate::source::{Decoded, DecoderKind, Decoding, Reader, Source};
use crate::sys::cuda::Stream;

/// When two fields are made into whole pictures.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Deinterlace {
    /// For frames that are marked as interlaced.
    #[default]
    Auto,
    On,
    Off,
}

impl Deinterlace {
    pub fn applies_to(self, frame: &Frame) -> bool {
        self == Self::On || (self == Self::Auto && frame.info.scan != Scan::Progressive)
    }
}

/// A frame and its two neighbours, which is what the deinterlacer asks for again and again.
const RECENT_FRAMES: usize = 3;

pub struct Extractor {
    source: Source,
    reader: Box<dyn Reader>,
    recent: VecDeque<(usize, Decoded)>,
    deinterlacer: Deinterlacer,
}

impl Extractor {
    pub fn new(source: Source, decoding: &Decoding) -> Result<Self> {
        if let Some(original) = source.original() {
            original.watch();
        }
        Ok(Self {
            reader: source.reader(decoding)?,
            source,
            recent: VecDeque::new(),
            deinterlacer: Deinterlacer::default(),
        })
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// What made the last frame.
    pub fn decoder(&self) -> Option<DecoderKind> {
        self.recent.back().map(|(_, decoded)| decoded.decoder)
    }

    /// Frame `number` as the source has it. It waits for the scan to get there.
    pub fn frame(&mut self, number: usize) -> Result<Frame> {
        if let Some((_, decoded)) = self.recent.iter().find(|(recent, _)| *recent == number) {
            return Ok(decoded.frame.clone());
        }
        let read = self.source.require_frame(number).and_then(|()| self.reader.read(number, &|| false));
        // This comes after the read, so that it covers the frame, and before the read's error, which it may explain.
        self.require_same_file(number)?;
        let decoded = read?.expect("it was never abandoned");
        if self.recent.len() == RECENT_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back((number, decoded.clone()));
        Ok(decoded.frame)
    }

    fn require_same_file(&self, number: usize) -> Result<()> {
        let Some(original) = self.source.original() else { return Ok(()) };
        original.check_after_frame()?;
        // A demuxer opens the path again to start or to seek, and would then read whatever has taken the name.
        let is_next = self.recent.back().is_some_and(|(last, _)| last + 1 == number);
        if self.source.track().is_some() && !is_next { original.check_path() } else { Ok(()) }
    }

    /// Frame `number` as it is at its first field, if `mode` applies to it. `stream` is for frames on the GPU.
    pub fn deinterlaced(&mut self, number: usize, mode: Deinterlace, stream: Option<&Stream>) -> Result<Frame> {
        if mode == Deinterlace::Off {
            return self.frame(number);
        }
        self.source.require_frame(number)?;
        let previous = number.checked_sub(1).map(|previous| self.frame(previous)).transpose()?;
        let current = self.frame(number)?;
        if !mode.applies_to(&current) {
            return Ok(current);
        }
        let next = self.source.has_frame(number + 1)?.then(|| self.frame(number + 1)).transpose()?;
        self.deinterlacer.field(stream, previous.as_ref(), &current, next.as_ref(), Field::First)
    }
}

/// An extractor with its converter. If the GPU fails, and was not asked for by name, the CPU takes over both jobs.
pub struct Pipeline {
    pub extractor: Extractor,
    pub converter: Converter,
    /// Why the CPU does work that was meant for the GPU.
    pub fallback: Option<String>,
    /// What to fall back to, while that is possible and allowed.
    reserve: Option<Choices>,
}

impl Pipeline {
    /// `setup` is what `choices` gave.
    pub fn new(source: Source, choices: Choices, setup: Setup) -> Result<Self> {
        let Setup { converter, decoding, fallback } = setup;
        let reserve = (decoding.gpu.is_some() && !choices.needs_gpu()).then_some(choices);
        match (Extractor::new(source.clone(), &decoding), reserve) {
            (Err(Error::Gpu(reason)), Some(choices)) => Self::on_cpu(source, choices, 0, reason),
            (extractor, _) => Ok(Self { extractor: extractor?, converter, fallback, reserve }),
        }
    }

    fn on_cpu(source: Source, choices: Choices, number: usize, reason: String) -> Result<Self> {
        log::warn!("the CPU takes over at frame {number}: {reason}");
        Self::new(source, choices, choices.on_cpu(Some(reason)))
    }

    /// Does `work` on frame `number`, with no fallback to the CPU.
    pub fn attempt<T>(
        &mut self,
        number: usize,
        deinterlace: Deinterlace,
        work: impl FnOnce(&Frame, &mut Converter) -> Result<T>,
    ) -> Result<T> {
        let frame = self.extractor.deinterlaced(number, deinterlace, self.converter.stream());
        frame
            .and_then(|frame| work(&frame, &mut self.converter))
            .map_err(|error| error.about(self.extractor.source.path()))
    }

    /// Does `work` on frame `number`. After a fallback it is done again, on the same frame.
    pub fn process<T>(
        &mut self,
        number: usize,
        deinterlace: Deinterlace,
        mut work: impl FnMut(&Frame, &mut Converter) -> Result<T>,
    ) -> Result<T> {
        match (self.attempt(number, deinterlace, &mut work), self.reserve) {
            (Err(Error::Gpu(reason)), Some(choices)) => {
                *self = Self::on_cpu(self.extractor.source.clone(), choices, number, reason)?;
                self.attempt(number, deinterlace, work)
            }
            (result, _) => result,
        }
    }
}
