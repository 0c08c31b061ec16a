//! Saying how a video is read.

use std::num::NonZeroUsize;
use std::path::Path;

use super::{DecoderPool, RgbFormat, Video};
use crate::base::Result;
use crate::decode::{Backend, Choices, DecoderChoice};
use crate::media::color::{ChromaFilter, Matrix, Origin, Primaries, Range, Siting, Transfer};
use crate::media::format::{PixelFormat, Size};
use crate::media::names::{number, numbers, switch, variant};
use crate::process::deinterlace::Deinterlace;
use crate::source::SourceOptions;

/// Says how a file is read, for [`Video::builder`]. What is left unsaid comes from the file.
#[derive(Clone, Debug)]
#[must_use]
pub struct VideoBuilder {
    pub(super) output: RgbFormat,
    pub(crate) source: SourceOptions,
    pub(super) choices: Choices,
    pub(super) deinterlace: Deinterlace,
    pub(super) pool: Option<DecoderPool>,
}

impl VideoBuilder {
    pub(super) fn new(output: RgbFormat) -> Self {
        Self {
            output,
            source: SourceOptions::default(),
            choices: Choices::default(),
            deinterlace: Deinterlace::Off,
            pool: None,
        }
    }

    /// Reads the file as bare samples, and guesses nothing about them.
    pub fn raw(mut self, format: PixelFormat, size: Size) -> Self {
        (self.source.raw.format, self.source.raw.size) = (Some(format), Some(size));
        self
    }

    /// For a raw file: the bytes from row to row, for the first plane or for each.
    pub fn strides(mut self, strides: &[usize]) -> Self {
        self.source.raw.strides = strides.to_vec();
        self
    }

    /// For a raw file: the rows stored in the first plane, padding included.
    pub fn padded_height(mut self, rows: u32) -> Self {
        self.source.raw.padded_height = Some(rows);
        self
    }

    /// For a raw file: the byte at which each plane starts in a frame.
    pub fn plane_offsets(mut self, offsets: &[usize]) -> Self {
        self.source.raw.plane_offsets = offsets.to_vec();
        self
    }

    /// For a raw file: the bytes from one frame to the next.
    pub fn frame_stride(mut self, bytes: u64) -> Self {
        self.source.raw.frame_stride = Some(bytes);
        self
    }

    /// For a raw file: the bytes before the first frame.
    pub fn offset(mut self, bytes: u64) -> Self {
        self.source.raw.offset = Some(bytes);
        self
    }

    /// The container's index of the video. Without it, the one that the file marks as default is read.
    pub fn stream(mut self, index: usize) -> Self {
        self.source.stream = Some(index);
        self
    }

    /// How Y, U and V mix into R, G and B.
    pub fn matrix(mut self, matrix: Matrix) -> Self {
        self.source.color.overrides.matrix = Some(Origin::Option.says(matrix));
        self
    }

    /// Which codes are black and white.
    pub fn range(mut self, range: Range) -> Self {
        self.source.color.overrides.range = Some(Origin::Option.says(range));
        self
    }

    /// Where the chroma samples sit.
    pub fn siting(mut self, siting: Siting) -> Self {
        self.source.color.overrides.siting = Some(Origin::Option.says(siting));
        self
    }

    /// How values stand for light.
    pub fn transfer(mut self, transfer: Transfer) -> Self {
        self.source.color.overrides.transfer = Some(Origin::Option.says(transfer));
        self
    }

    /// Which red, green and blue the values mix.
    pub fn primaries(mut self, primaries: Primaries) -> Self {
        self.source.color.overrides.primaries = Some(Origin::Option.says(primaries));
        self
    }

    /// How chroma is brought to full size.
    pub fn chroma(mut self, filter: ChromaFilter) -> Self {
        self.source.color.chroma = filter;
        self
    }

    /// Whether PQ, HLG, BT.2020 and P3 are mapped to BT.709 SDR, as they are by default.
    pub fn tone_map(mut self, is_on: bool) -> Self {
        self.source.color.tone_map = is_on;
        self
    }

    /// The stored value that is black, as for a sensor or a tensor.
    pub fn black_level(mut self, value: f32) -> Self {
        self.source.color.levels.black = Some(value);
        self
    }

    /// The stored value that is white.
    pub fn white_level(mut self, value: f32) -> Self {
        self.source.color.levels.white = Some(value);
        self
    }

    /// The gains of red, green and blue, each from 0.01 to 100.
    pub fn white_balance(mut self, gains: [f32; 3]) -> Self {
        self.source.color.levels.balance = gains;
        self
    }

    /// Raises the result to the power of 1 / `gamma`, which must be from 0.01 to 100.
    pub fn gamma(mut self, gamma: f32) -> Self {
        self.source.color.levels.gamma = gamma;
        self
    }

    /// Whether a frame that is marked as interlaced is made from its first field. By default it is not.
    pub fn deinterlace(mut self, is_on: bool) -> Self {
        self.deinterlace = if is_on { Deinterlace::Auto } else { Deinterlace::Off };
        self
    }

    /// What decodes. One chosen by name fails rather than falls back.
    pub fn decoder(mut self, decoder: DecoderChoice) -> Self {
        self.choices.decoder = decoder;
        self
    }

    /// What converts. One chosen by name fails rather than falls back.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.choices.backend = backend;
        self
    }

    /// Which GPU, as CUDA numbers them. Naming one makes its absence an error.
    pub fn gpu(mut self, ordinal: u32) -> Self {
        self.choices.gpu = Some(ordinal);
        self
    }

    /// The most decoders at work at once. By default there is one for each NVDEC engine, as far as they are needed.
    pub fn decoders(mut self, count: usize) -> Self {
        self.choices.decoders = Some(count.max(1));
        self
    }

    /// The most memory for frames that are decoded ahead. By default it is a quarter of the GPU's free memory, up to
    /// 16 GiB, or 1 GiB on the CPU. It is taken only as far as the frames are read fast enough to need it.
    pub fn cache(mut self, bytes: usize) -> Self {
        self.choices.cache_bytes = Some(bytes);
        self
    }

    /// Takes decoders and memory from `pool`, and leaves them there.
    pub fn pool(mut self, pool: &DecoderPool) -> Self {
        self.pool = Some(pool.clone());
        self
    }

    /// Sets an option of the input or of the route by its name on the command line, with `_` for `-`. `cache` is in bytes.
    ///
    /// # Errors
    /// [`Error::Invalid`](crate::Error::Invalid) for another name, or a value that the option does not take.
    pub fn option(mut self, name: &str, value: &str) -> Result<Self> {
        let (raw, choices) = (&mut self.source.raw, &mut self.choices);
        let count = || number::<NonZeroUsize>(name, value).map(|count| Some(count.get()));
        match name {
            "size" => raw.size = Some(value.parse()?),
            "format" => raw.format = Some(value.parse()?),
            "fps" => raw.rate = Some(value.parse()?),
            "stride" => raw.strides = numbers(name, value)?,
            "padded_height" => raw.padded_height = Some(number(name, value)?),
            "plane_offsets" => raw.plane_offsets = numbers(name, value)?,
            "frame_stride" => raw.frame_stride = Some(number(name, value)?),
            "offset" => raw.offset = Some(number(name, value)?),
            "stream" => self.source.stream = Some(number(name, value)?),
            "deinterlace" => match switch(name, value) {
                Ok(is_on) => self = self.deinterlace(is_on),
                Err(_) => self.deinterlace = variant(name, value)?,
            },
            "decoder" => choices.decoder = variant(name, value)?,
            "backend" => choices.backend = variant(name, value)?,
            "gpu" => choices.gpu = Some(number(name, value)?),
            "threads" => choices.threads = count()?,
            "decoders" => choices.decoders = count()?,
            "cache" => choices.cache_bytes = count()?,
            _ => self.source.color.set(name, value)?,
        }
        Ok(self)
    }

    /// Opens anything that the `lumaplay` command does: a compressed, Y4M, NumPy or raw file, numbered files, a named pipe,
    /// `-` for standard input, or `pattern:NAME`. It returns once the first frame is found, however long the file.
    ///
    /// # Errors
    /// [`Error::Input`](crate::Error::Input) or [`Error::Io`](crate::Error::Io) if it is no readable video;
    /// [`Error::Gpu`](crate::Error::Gpu) if the GPU was asked for by name and cannot be had.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Video> {
        Video::open(path.as_ref(), self)
    }
}
