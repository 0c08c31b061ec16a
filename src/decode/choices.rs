//! What the user asks of the route. A choice made by name fails rather than falls back.

/// What decodes compressed video.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum DecoderChoice {
    /// NVDEC where it can, FFmpeg's software decoder elsewhere.
    #[default]
    Auto,
    /// NVDEC, or an error.
    Nvdec,
    /// FFmpeg's software decoder.
    Software,
}

/// What converts YUV to RGB. Both give the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Backend {
    /// CUDA if there is an NVIDIA GPU, otherwise the CPU.
    #[default]
    Auto,
    /// CUDA, or an error.
    Cuda,
    /// The CPU.
    Cpu,
}

/// `None` leaves a setting to the [`Device`](super::Device).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    pub decoder: DecoderChoice,
    pub backend: Backend,
    pub gpu: Option<u32>,
    pub threads: Option<usize>,
    /// How many decoders each input has at work at once.
    pub decoders: Option<usize>,
    /// The memory for each input's decoded frames.
    pub cache_bytes: Option<usize>,
}

impl Choices {
    pub fn may_use_gpu(&self) -> bool {
        self.backend != Backend::Cpu || self.decoder == DecoderChoice::Nvdec
    }

    pub fn needs_gpu(&self) -> bool {
        self.backend == Backend::Cuda
            || self.decoder == DecoderChoice::Nvdec
            || (self.gpu.is_some() && self.may_use_gpu())
    }
}
