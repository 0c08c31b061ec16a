//! Plans a conversion that goes on to resize, turn and normalise its RGB.

mod options;
mod resampling;

use std::fmt;

pub use options::{DataType, Fit, TensorLayout, TensorOptions};
pub use resampling::{FilterTable, Resampling, ResizeFilter};

use super::{Conversion, RgbFormat};
use crate::base::Result;
use crate::frame::{Frame, FrameInfo, HostView};
use crate::media::color::ColorSettings;
use crate::media::format::{Layout, Orientation, PixelFormat, RED_GREEN_BLUE, Size};

/// How pictures of one format, size and colour become a tensor. It is cheap enough to make for every frame.
#[derive(Clone, Debug)]
pub struct TensorPlan {
    pub(super) conversion: Conversion,
    /// The layout has no padding.
    pub(super) output: Layout,
    /// These are the source's own horizontal and vertical axes. The result is turned only as it is stored.
    pub(super) axes: [Resampling; 2],
    pub(super) orientation: Orientation,
    /// Both are for R, G and B.
    pub(super) mean: [f32; 3],
    pub(super) std: [f32; 3],
    pub(super) fill: f32,
    /// `conversion` alone gives the same bytes, and sooner.
    pub(super) is_plain: bool,
}

impl TensorPlan {
    pub fn new(
        format: PixelFormat,
        size: Size,
        info: &FrameInfo,
        settings: &ColorSettings,
        options: &TensorOptions,
    ) -> Result<Self> {
        options.check()?;
        let color = settings.resolve(info.tags, info.source_format, size);
        color.require_supported()?;
        let orientation = if options.rotates { info.orientation } else { Orientation::default() };
        let shown = orientation.shown_size(size);
        let result = result_size(shown, options.sides)?;
        let plain = options.format.name().parse::<RgbFormat>().ok();
        let places = options.format.rgb_places().expect("the options hold no other");
        let by_color = |values: [f32; 3]| places.map(|own| values[places.iter().filter(|&&it| it < own).count()]);
        Ok(Self {
            conversion: Conversion::new(format, size, info.scan, &color, plain.unwrap_or(RgbFormat::Rgb24)),
            output: Layout::tight(options.format, result),
            axes: orientation.swap([0, 1].map(|axis| fitted(shown, result, options, axis, orientation.flips[axis]))),
            orientation,
            mean: by_color(options.mean),
            std: by_color(options.std),
            fill: options.fill,
            is_plain: plain.is_some() && result == size && orientation == Orientation::default(),
        })
    }

    pub fn for_frame(frame: &Frame, settings: &ColorSettings, options: &TensorOptions) -> Result<Self> {
        Self::new(frame.format(), frame.size(), &frame.info, settings, options)
    }

    /// The result's format and size, with no padding.
    pub fn output(&self) -> &Layout {
        &self.output
    }

    pub fn is_tone_mapped(&self) -> bool {
        self.conversion.is_tone_mapped()
    }

    /// Returns R, G and B of each pixel of the result in double precision, from 0 to 1 and not normalised.
    pub fn reference(&self, source: HostView<'_>) -> Vec<[f64; 3]> {
        let (reference, size, width) =
            (self.conversion.reference(), self.output.size(), source.size().width() as usize);
        let colors: Vec<_> =
            (0..source.size().pixels()).map(|at| reference.pixel(source, at % width, at / width)).collect();
        let pixel = |at: usize| {
            let shown = [at % size.width() as usize, at / size.width() as usize];
            let [x, y] = self.orientation.stored_pixel(shown, size);
            let ((left, across), (top, down)) = (self.axes[0].taps(x as u32), self.axes[1].taps(y as u32));
            let mut sum = [if across.is_empty() || down.is_empty() { f64::from(self.fill) } else { 0.0 }; 3];
            for (row, vertical) in (top as usize..).zip(&down) {
                for (color, horizontal) in colors[row * width + left as usize..].iter().zip(&across) {
                    sum = [0, 1, 2].map(|channel| sum[channel] + color[channel] * vertical * horizontal);
                }
            }
            sum.map(|value| value.clamp(0.0, 1.0))
        };
        (0..size.pixels()).map(pixel).collect()
    }

    /// Reads R, G and B of a pixel of the result, and undoes their scale and normalisation.
    pub fn read_back(&self, result: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
        [0, 1, 2].map(|channel| {
            let value = f64::from(result.value(RED_GREEN_BLUE[channel], x, y)) / f64::from(result.format().white(0));
            value * f64::from(self.std[channel]) + f64::from(self.mean[channel])
        })
    }
}

fn result_size(shown: Size, sides: [Option<u32>; 2]) -> Result<Size> {
    let scaled =
        |side: u32, to: u32, from: u32| ((f64::from(side) * f64::from(to) / f64::from(from)).round() as u32).max(1);
    match sides {
        [None, None] => Ok(shown),
        [Some(width), None] => Size::new(width, scaled(shown.height(), width, shown.width())),
        [None, Some(height)] => Size::new(scaled(shown.width(), height, shown.height()), height),
        [Some(width), Some(height)] => Size::new(width, height),
    }
}

/// Places one axis of the displayed picture in the result.
fn fitted(shown: Size, result: Size, options: &TensorOptions, axis: usize, is_mirrored: bool) -> Resampling {
    let [source, output] = [shown, result].map(|size| [size.width(), size.height()]);
    let [from, to, other_from, other_to] =
        [source[axis], output[axis], source[1 - axis], output[1 - axis]].map(f64::from);
    let kept = if options.fit == Fit::Crop { (to * other_from / other_to).min(from) } else { from };
    // Pillow rounds halves to even here.
    let filled = if options.fit == Fit::Letterbox {
        (from / other_from * other_to).round_ties_even().clamp(1.0, to)
    } else {
        to
    };
    let bar = ((to - filled) / 2.0).round_ties_even();
    Resampling {
        source: source[axis],
        output: output[axis],
        window: (from - kept) / 2.0..(from + kept) / 2.0,
        picture: bar as u32..(bar + filled) as u32,
        filter: options.filter,
        is_mirrored,
    }
}

impl fmt::Display for TensorPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { conversion, output, axes, orientation, .. } = self;
        write!(f, "{conversion}, then {orientation} to {} {} by {axes:?}", output.size(), output.format())
    }
}
