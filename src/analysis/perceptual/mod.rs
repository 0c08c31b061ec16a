//! VMAF, and the other metrics that libvmaf defines.
//!
//! A [`Sampler`] takes what is needed from a pair of frames, on any thread. A [`PerceptualMeter`] is given the samples in
//! order, because a frame's VMAF depends on the motion before and after it.

mod features;
mod series;

use std::path::PathBuf;

pub use series::Series;

use self::features::{FeatureMeter, Features};
use super::planes::{HostPlanes, Promotion};
use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::media::format::{Model, Size};
use crate::sys::cuda::Stream;
use crate::sys::libvmaf::Libvmaf;

pub const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
/// Enhancement earns nothing in the NEG models, and next to no limit is set in the others.
const GAIN_LIMITS: [(&str, f32); 4] =
    [(DEFAULT_MODEL, 100.0), ("vmaf_4k_v0.6.1", 100.0), ("vmaf_v0.6.1neg", 1.0), ("vmaf_4k_v0.6.1neg", 1.0)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Metric {
    Psnr,
    Ssim,
    Vmaf,
    MsSsim,
    PsnrHvs,
    Ciede2000,
    Cambi,
}

impl Metric {
    pub fn title(self) -> String {
        <&str>::from(self).to_uppercase()
    }

    /// Its name in JSON and CSV.
    pub fn key(self) -> String {
        <&str>::from(self).replace('-', "_")
    }

    pub fn decimals(self) -> usize {
        if matches!(self, Self::Ssim | Self::MsSsim) { 6 } else { 3 }
    }

    /// CAMBI measures banding. The others measure quality.
    pub fn is_worse_when_higher(self) -> bool {
        self == Self::Cambi
    }

    /// The names of libvmaf's extractor and of its result, for a metric that is one feature.
    fn feature(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Psnr | Self::Ssim | Self::Vmaf => None,
            Self::MsSsim => Some(("float_ms_ssim", "float_ms_ssim")),
            Self::PsnrHvs => Some(("psnr_hvs", "psnr_hvs")),
            Self::Ciede2000 => Some(("ciede", "ciede2000")),
            Self::Cambi => Some(("cambi", "Cambi_feature_cambi_score")),
        }
    }

    /// Fails unless libvmaf can measure it on such pictures.
    fn check(self, Shape { size, depth, chroma_shift }: Shape) -> Result<()> {
        let (short, long) = (size.width().min(size.height()), size.width().max(size.height()));
        let need = match self {
            Self::Vmaf if short <= 32 => "more than 32 pixels each way",
            Self::MsSsim if short < 176 => "at least 176 pixels each way",
            Self::PsnrHvs if short < 16 => "at least 16 pixels each way",
            Self::Cambi if long < 216 || short <= 32 => "at least 216 pixels one way and 33 the other",
            Self::PsnrHvs if depth > 12 => return Err(Error::Invalid("PSNR-HVS needs 12 bits or fewer".into())),
            Self::PsnrHvs | Self::Ciede2000 if chroma_shift.is_none() => {
                return Err(Error::Invalid(format!("{} needs chroma, and an input is grey", self.title())));
            }
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("{size} is too small for {}, which needs {need}", self.title())))
    }
}

/// Which metrics are wanted.
#[derive(Clone, Debug)]
pub struct Metrics {
    pub wanted: Vec<Metric>,
    /// It is the name of a model that libvmaf has, or a file.
    pub model: PathBuf,
}

impl Metrics {
    pub fn has(&self, metric: Metric) -> bool {
        self.wanted.contains(&metric)
    }

    /// Those that libvmaf defines.
    pub fn perceptual(&self) -> impl Iterator<Item = Metric> {
        self.wanted.iter().copied().filter(|metric| !matches!(metric, Metric::Psnr | Metric::Ssim))
    }

    /// Fails if libvmaf or the model is missing, which is better learnt before any decoding.
    pub fn check(&self) -> Result<()> {
        match self.perceptual().next() {
            Some(_) => Libvmaf::new(0, 0)?.load_model(&self.model),
            None => Ok(()),
        }
    }

    /// It is set if our kernels have the model's features.
    fn gain_limit(&self) -> Option<f32> {
        let known = GAIN_LIMITS.iter().find(|(name, _)| self.model.as_os_str() == *name);
        known.map(|&(_, limit)| limit).filter(|_| self.has(Metric::Vmaf))
    }
}

/// The pictures that libvmaf is given for a pair of frames.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    size: Size,
    depth: u8,
    chroma_shift: Option<[u8; 2]>,
}

impl Shape {
    fn of(pair: &[Frame; 2]) -> Result<Self> {
        let models = pair.each_ref().map(|frame| frame.info.source_format.model);
        if models.iter().any(|model| matches!(model, Model::Rgb | Model::Bayer)) {
            let cause = "libvmaf's metrics are defined on YUV, and these are compared as RGB or as a mosaic";
            return Err(Error::Invalid(format!("{cause}; convert the input to YUV as the encoder did")));
        }
        let [a, b] = pair.each_ref().map(|frame| frame.info.orientation.swap(frame.format().chroma_shift));
        let across = a[0].min(b[0]).min(1);
        let depth = pair[0].format().depth.max(pair[1].format().depth);
        Ok(Self {
            size: pair[0].shown_size(),
            depth: [8, 10, 12].into_iter().find(|&usual| usual >= depth).unwrap_or(16),
            chroma_shift: (models == [Model::Yuv; 2]).then_some([across, a[1].min(b[1]).min(across)]),
        })
    }
}

/// What a [`PerceptualMeter`] needs of a pair of frames.
pub struct Sample {
    shape: Shape,
    follows_last: bool,
    features: Option<Features>,
    /// These are in host memory, for what libvmaf measures itself.
    pair: Option<[Frame; 2]>,
}

#[derive(Default)]
pub struct Sampler(FeatureMeter);

impl Sampler {
    /// `pair` has been made alike, and is in GPU memory if there is a `stream`. `previous` is the reference of the pair
    /// before, unless a clip begins here.
    pub fn sample(
        &mut self,
        metrics: &Metrics,
        stream: Option<&Stream>,
        pair: &[Frame; 2],
        previous: Option<&Frame>,
    ) -> Result<Sample> {
        let shape = Shape::of(pair)?;
        metrics.perceptual().try_for_each(|metric| metric.check(shape))?;
        let previous = previous.filter(|frame| (frame.shown_size(), frame.format()) == (shape.size, pair[0].format()));
        let on_gpu = stream.zip(metrics.gain_limit());
        let features = on_gpu.map(|(stream, limit)| self.0.measure(stream, pair, previous, limit)).transpose()?;
        let needs_pixels = metrics.perceptual().any(|metric| metric != Metric::Vmaf || features.is_none());
        let pair = if needs_pixels { Some([pair[0].on_host(stream)?, pair[1].on_host(stream)?]) } else { None };
        Ok(Sample { shape, follows_last: previous.is_some(), features, pair })
    }
}

/// Pairs of one shape that follow one another. libvmaf scores them as a clip.
struct Clip {
    libvmaf: Libvmaf,
    shape: Shape,
    length: usize,
    /// The features of the last pair wait here for the motion of the next.
    waiting: Option<Features>,
}

pub struct PerceptualMeter {
    metrics: Metrics,
    threads: usize,
    clip: Option<Clip>,
    series: Vec<Series>,
}

impl PerceptualMeter {
    pub fn new(metrics: &Metrics, threads: usize) -> Self {
        let series = metrics.perceptual().map(|metric| Series { metric, values: Vec::new() }).collect();
        Self { metrics: metrics.clone(), threads, clip: None, series }
    }

    pub fn add(&mut self, sample: Sample) -> Result<()> {
        if self.clip.as_ref().is_some_and(|clip| !sample.follows_last || clip.shape != sample.shape) {
            self.end_clip()?;
        }
        let mut clip = self.clip.take().map_or_else(|| self.begin_clip(&sample), Ok)?;
        if let Some(features) = sample.features {
            self.predict_waiting(&mut clip, features.motion)?;
            clip.waiting = Some(Features { motion: if clip.length > 0 { features.motion } else { 0.0 }, ..features });
        }
        if let Some(pair) = &sample.pair {
            let planes = [HostPlanes::turned(&pair[0])?, HostPlanes::turned(&pair[1])?];
            let Shape { depth, chroma_shift, .. } = clip.shape;
            clip.libvmaf.add_pair(clip.length, |side, component, y, row| {
                let promotion = Promotion::of(&pair[side], component, chroma_shift.unwrap_or_default(), depth);
                planes[side].read_promoted(promotion, component, y, row);
            })?;
        }
        clip.length += 1;
        self.clip = Some(clip);
        Ok(())
    }

    /// Each series has a value for each sample.
    pub fn finish(mut self) -> Result<Vec<Series>> {
        self.end_clip().map(|()| self.series)
    }

    fn begin_clip(&self, &Sample { shape, features, ref pair, .. }: &Sample) -> Result<Clip> {
        let mut libvmaf = Libvmaf::new(if pair.is_some() { self.threads } else { 0 }, shape.size.width())?;
        libvmaf.load_model(&self.metrics.model)?;
        if pair.is_some() {
            // Each thread works on a pair, one more is being filled, and motion looks two references back.
            libvmaf.allocate(shape.size, shape.depth, shape.chroma_shift, 2 * self.threads + 6)?;
        }
        for metric in self.metrics.perceptual() {
            match metric.feature() {
                Some((extractor, _)) => libvmaf.extract(extractor)?,
                None if features.is_none() => libvmaf.extract_for_model()?,
                None => {}
            }
        }
        Ok(Clip { libvmaf, shape, length: 0, waiting: None })
    }

    /// The model takes the lesser of the motion into a frame and out of it, so that a cut does not count as motion.
    fn predict_waiting(&mut self, clip: &mut Clip, next_motion: f64) -> Result<()> {
        let Some(Features { vif, adm, motion }) = clip.waiting.take() else { return Ok(()) };
        let (index, is_limited) = (clip.length - 1, self.metrics.gain_limit() == Some(1.0));
        // A feature that is not at its default settings goes by a short name, with those settings after it.
        let name = |feature: &str| match is_limited {
            true => format!("integer_{feature}_egl_1"),
            false => format!("VMAF_integer_feature_{feature}_score"),
        };
        clip.libvmaf.import("VMAF_integer_feature_motion2_score", index, motion.min(next_motion))?;
        clip.libvmaf.import(&name("adm2"), index, adm)?;
        for (scale, value) in vif.into_iter().enumerate() {
            clip.libvmaf.import(&name(&format!("vif_scale{scale}")), index, value)?;
        }
        let series = self.series.iter_mut().find(|series| series.metric == Metric::Vmaf);
        series.expect("features are measured for VMAF").values.push(clip.libvmaf.predict(index)?);
        Ok(())
    }

    fn end_clip(&mut self) -> Result<()> {
        let Some(mut clip) = self.clip.take() else { return Ok(()) };
        let is_predicted = clip.waiting.is_some();
        self.predict_waiting(&mut clip, f64::INFINITY)?;
        clip.libvmaf.flush()?;
        for Series { metric, values } in
            self.series.iter_mut().filter(|series| series.metric != Metric::Vmaf || !is_predicted)
        {
            for index in 0..clip.length {
                values.push(match metric.feature() {
                    Some((_, name)) => clip.libvmaf.feature(name, index)?,
                    None => clip.libvmaf.predict(index)?,
                });
            }
        }
        Ok(())
    }
}
