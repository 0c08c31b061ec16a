//! Scoring any two frames of one shape.
#![allow(unsafe_code)]

use crate::analysis::metrics::{ErrorMap, ErrorMapper, FrameScore, Meter, is_rgb};
use crate::analysis::scale::{ScaleTarget, Scaler};
use crate::base::{Error, Result};
use crate::frame::{DeviceFrames, Frame, FrameInfo};
use crate::media::color::{ColorSettings, Levels};
use crate::media::format::{Layout, Model};
use crate::process::convert::{Conversion, Converter, Kernels, ResizeFilter, RgbFormat};
use crate::sys::cuda::Stream;

/// Two shapes are the same if rounding a side by this many pixels, or by a hundredth, explains their difference.
const ROUNDED_PIXELS: f64 = 2.0;
/// Sizes that are closer than a macroblock come from padding or cropping, which scaling would misjudge.
const PADDED_PIXELS: u32 = 16;

/// A frame, and the colour settings that apply if it must be converted.
pub type Side<'a> = (&'a Frame, &'a ColorSettings);

/// How two frames are made alike before they are scored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Matching {
    /// Converts to RGB even if both frames are YUV, which shows the effect of different colour settings.
    pub always_as_rgb: bool,
    /// It scales B to the size of A.
    pub filter: ResizeFilter,
}

impl Default for Matching {
    fn default() -> Self {
        Self { always_as_rgb: false, filter: ResizeFilter::Bicubic }
    }
}

/// Scores frames of one kind on stored samples, and others as RGB. It serves one pair of inputs, and one stream.
#[derive(Default)]
pub struct Comparer {
    pub matching: Matching,
    meter: Meter,
    mapper: ErrorMapper,
    scaler: Scaler,
    kernels: Option<Kernels>,
    /// Each input has its own pools, because a pool keeps buffers of one size.
    uploads: [DeviceFrames; 2],
    pictures: [DeviceFrames; 2],
}

impl Comparer {
    pub fn new(matching: Matching) -> Self {
        Self { matching, ..Self::default() }
    }

    /// Returns the frames at A's size and with samples of one kind. If there is a `stream` and either is in GPU memory,
    /// both results are. Fails if the shapes differ.
    pub fn make_alike(&mut self, stream: Option<&Stream>, a: Side<'_>, b: Side<'_>) -> Result<[Frame; 2]> {
        require_same_shape(a.0, b.0)?;
        let stream = stream.filter(|_| a.0.is_on_device() || b.0.is_on_device());
        let output = rgb_format(a, b, self.matching.always_as_rgb);
        let mut prepare = |side: usize, (frame, settings): Side<'_>| {
            let frame = stream.map_or_else(|| Ok(frame.clone()), |stream| self.uploads[side].upload(stream, frame))?;
            output.map_or_else(|| Ok(frame.clone()), |output| self.convert(stream, side, (&frame, settings), output))
        };
        let (a, b) = (prepare(0, a)?, prepare(1, b)?);
        if a.shown_size() == b.shown_size() {
            return Ok([a, b]);
        }
        let size = b.info.orientation.shown_size(a.shown_size());
        let target = ScaleTarget { size, depth: a.format().depth, filter: self.matching.filter };
        Ok([a, self.scaler.scale(stream, &b, target)?])
    }

    /// Scores the result of [`Self::make_alike`], and waits for the GPU.
    pub fn measure(&mut self, stream: Option<&Stream>, [a, b]: &[Frame; 2]) -> Result<FrameScore> {
        self.meter.measure(stream, a, b)
    }

    /// Maps the error in the result of [`Self::make_alike`].
    pub fn map(&mut self, stream: Option<&Stream>, frames: &[Frame; 2]) -> Result<ErrorMap> {
        self.mapper.map(stream.filter(|_| frames[0].is_on_device()), frames.each_ref())
    }

    pub fn score(&mut self, stream: Option<&Stream>, a: Side<'_>, b: Side<'_>) -> Result<FrameScore> {
        let frames = self.make_alike(stream, a, b)?;
        self.measure(stream, &frames)
    }

    fn convert(
        &mut self,
        stream: Option<&Stream>,
        side: usize,
        (frame, settings): Side<'_>,
        output: RgbFormat,
    ) -> Result<Frame> {
        frame.color(settings).require_supported()?;
        let (plan, format) = (Conversion::for_frame(frame, settings, output), output.pixel_format());
        let (size, info) =
            (frame.size(), FrameInfo { orientation: frame.info.orientation, ..FrameInfo::plain(format) });
        let Some(stream) = stream else {
            return Frame::from_bytes(Layout::tight(format, size), Converter::cpu().to_vec(&plan, frame)?, info);
        };
        let kernels = self.kernels.get_or_insert_with(|| Kernels::new(stream.context()));
        kernels.prepare(&plan)?;
        frame.read_on(stream, |source| {
            // SAFETY: the new frame has the plan's output format and size, and the stream holds it until it is written.
            self.pictures[side]
                .write(stream, format, size, info, |to| unsafe { kernels.launch(stream, &plan, source, to.plane(0)) })
        })
    }
}

/// Frames of two sizes have the same shape if their pixels, or their pictures as displayed, are in the same proportion.
pub fn require_same_shape(a: &Frame, b: &Frame) -> Result<()> {
    let [first, second] = [a, b].map(Frame::shown_size);
    let is_in_proportion = |stretch: f64| {
        let width = f64::from(second.height()) * f64::from(first.width()) / f64::from(first.height()) * stretch;
        let rounding = ROUNDED_PIXELS * (width / f64::from(second.height())).max(1.0);
        (width - f64::from(second.width())).abs() <= rounding.max(width / 100.0)
    };
    let [first_aspect, second_aspect] = [a, b].map(|frame| {
        let [across, down] = frame.info.orientation.swap([frame.info.aspect.value(), 1.0]);
        across / down
    });
    let is_near = |a: u32, b: u32| a.abs_diff(b) < PADDED_PIXELS.min(a / 8);
    let cure = match () {
        _ if first == second => return Ok(()),
        _ if a.size() == b.size() => "one is turned, and --no-rotate compares them as they are stored",
        _ if is_near(first.width(), second.width()) && is_near(first.height(), second.height()) => {
            "one seems to be padded or cropped, so crop the larger to match"
        }
        _ if is_in_proportion(1.0) || is_in_proportion(first_aspect / second_aspect) => return Ok(()),
        _ => "their shapes differ too, so crop or pad one to match",
    };
    Err(Error::Invalid(format!("the sizes differ, {first} and {second}; {cure}")))
}

/// Returns the format that both frames are converted to, if any. An RGB input sets the depth, so that it is unchanged.
fn rgb_format(a: Side<'_>, b: Side<'_>, is_forced: bool) -> Option<RgbFormat> {
    let [first, second] = [a, b].map(|side| side.0.info.source_format);
    let have_like_samples = match (first.model, second.model) {
        (Model::Rgb, Model::Rgb) => first.depth == second.depth,
        (Model::Rgb, _) | (_, Model::Rgb) | (Model::Yuv, Model::Bayer) | (Model::Bayer, Model::Yuv) => false,
        _ => true,
    };
    let has_levels = [a, b].iter().any(|side| side.1.levels != Levels::default());
    // A mosaic cannot be scaled, and floats would lose their range.
    let resists_scaling = a.0.shown_size() != b.0.shown_size()
        && [first, second].iter().any(|format| format.is_float() || format.model == Model::Bayer);
    if have_like_samples && first.is_float() == second.is_float() && !has_levels && !resists_scaling && !is_forced {
        return None;
    }
    let depth = match (is_rgb(a.0), is_rgb(b.0)) {
        (true, false) => first.depth,
        (false, true) => second.depth,
        _ => first.depth.max(second.depth),
    };
    Some(if depth > 8 { RgbFormat::Rgb48Le } else { RgbFormat::Rgb24 })
}

/// Returns notes for the user on how the score of these two frames is measured.
pub fn caveats(a: Side<'_>, b: Side<'_>, matching: Matching) -> Vec<String> {
    let ([to, from], filter) = ([a, b].map(|side| side.0.shown_size()), <&str>::from(matching.filter));
    let scaling = (to != from).then(|| format!("B is scaled from {from} to {to}, {filter}"));
    scaling.into_iter().chain(sample_caveats(a, b, matching.always_as_rgb)).collect()
}

fn sample_caveats(a: Side<'_>, b: Side<'_>, always_as_rgb: bool) -> Vec<String> {
    let (formats, colors) = ([a, b].map(|side| side.0.info.source_format), [a, b].map(|side| side.0.color(side.1)));
    let readings = colors.map(|color| format!("{} {}", color.matrix.value, color.range.value));
    if let Some(output) = rgb_format(a, b, always_as_rgb) {
        let converted = (0..2).filter(|&side| formats[side].model != Model::Rgb).map(|side| {
            let mapping = if colors[side].is_tone_mapped() { " and tone mapped" } else { "" };
            match formats[side].model {
                Model::Bayer => format!(", with {} demosaiced", ["A", "B"][side]),
                _ => format!(", with {} read as {}{mapping}", ["A", "B"][side], readings[side]),
            }
        });
        let clipped = if formats.iter().any(|format| format.is_float()) { "; floats are clipped" } else { "" };
        return vec![format!("compared as {output}{}{clipped}", converted.collect::<String>())];
    }
    let ([first, second], mut caveats) = (formats, Vec::new());
    if first.is_float() {
        caveats.push("floats are scored with 1 as the peak, and their differences given in 65535ths".into());
    }
    if first.depth != second.depth {
        caveats.push(format!("the depths differ, {} and {} bits: the lesser is shifted up", first.depth, second.depth));
    }
    if [first.model, second.model].contains(&Model::Bayer) {
        if (first.model, first.red_site) != (second.model, second.red_site) {
            caveats.push(format!("A is {first} and B is {second}, which stored samples do not show"));
        }
    } else if first.model != second.model {
        caveats.push("one is grey: only luma is compared".into());
    } else if first.chroma_shift != second.chroma_shift {
        caveats.push(format!("the subsampling differs, {first} and {second}: the coarser chroma is repeated"));
    }
    if first.model == second.model && readings[0] != readings[1] {
        caveats
            .push(format!("A is read as {} and B as {}, which stored samples do not show", readings[0], readings[1]));
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::planes::test_frame;
    use crate::media::color::{Matrix, Origin};
    use crate::sys::cuda::test_stream;

    fn flat(format: &str, samples: [u16; 3]) -> Frame {
        Frame::from_fn(format.parse().unwrap(), "16x16".parse().unwrap(), |component, _, _| samples[component])
    }

    fn differences(comparer: &mut Comparer, a: Side<'_>, b: Side<'_>) -> Vec<(&'static str, u32)> {
        comparer.score(None, a, b).unwrap().planes.iter().map(|plane| (plane.name, plane.max_difference)).collect()
    }

    #[test]
    fn yuv_meets_rgb_as_rgb_and_yuv_as_stored() {
        // These samples are (188, 102, 44) in BT.601 and (196, 107, 41) in BT.709.
        let (yuv, rgb) = (flat("nv12", [120, 90, 170]), flat("bgra", [102, 44, 188]));
        let (plain, mut high, mut comparer) = (ColorSettings::default(), ColorSettings::default(), Comparer::default());
        high.overrides.matrix = Some(Origin::Option.says(Matrix::Bt709));
        assert_eq!(differences(&mut comparer, (&yuv, &plain), (&rgb, &plain)), [("r", 0), ("g", 0), ("b", 0)]);
        assert_eq!(differences(&mut comparer, (&yuv, &plain), (&yuv, &high)), [("y", 0), ("u", 0), ("v", 0)]);
        assert!(
            caveats((&yuv, &plain), (&yuv, &high), Matching::default())[0]
                .contains("bt601 limited and B as bt709 limited")
        );
        let deep = flat("rgb48be", [102 * 257, 44 * 257, 188 * 257]);
        assert!(comparer.score(None, (&deep, &plain), (&rgb, &plain)).unwrap().is_identical());
        comparer.matching.always_as_rgb = true;
        assert_eq!(differences(&mut comparer, (&yuv, &plain), (&yuv, &high)), [("r", 8), ("g", 5), ("b", 3)]);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_comparison_as_rgb_equals_the_cpus() {
        let (stream, settings, mut comparer) = (test_stream(), ColorSettings::default(), Comparer::default());
        for formats in [["nv12", "bgr24"], ["p010", "rgb48be"], ["rgba", "gbrp10"]] {
            let [a, b] = formats.map(|format| test_frame(format.parse().unwrap(), "161x70", 1));
            let on_device = DeviceFrames::default().upload(&stream, &a).unwrap();
            let found = comparer.score(Some(&stream), (&on_device, &settings), (&b, &settings)).unwrap();
            assert_eq!(found, comparer.score(None, (&a, &settings), (&b, &settings)).unwrap(), "{formats:?}");
        }
        assert_eq!(stream.context().pixel_bytes_to_host(), 0);
    }
}
