//! The reference conversion in `f64`, written from the standards and for clarity. It shares no arithmetic and no
//! coefficients with the plan, so that a mistake in either shows as a difference.

mod equations;
mod light;

pub use equations::Equations;

use super::RgbFormat;
use super::plan::FAR_OUT;
use crate::frame::{HostView, Scan};
use crate::media::color::{ChromaFilter, Color, Siting};
use crate::media::format::{Model, PixelFormat, Size};
use light::LightMapping;

/// Returns how many codes an output may be from the reference, without tone mapping.
pub fn error_bound(output: RgbFormat) -> f64 {
    if output.max_code() == 255 { 0.501 } else { 0.55 }
}

/// Returns the position of chroma sample (`i`, `j`) in luma coordinates, where the centre of luma sample (x, y) is at
/// (x, y).
pub fn chroma_position(format: PixelFormat, siting: Siting, i: usize, j: usize) -> [f64; 2] {
    let (across, down) = match siting {
        Siting::Left => (0.0, 0.5),
        Siting::Center => (0.5, 0.5),
        Siting::TopLeft => (0.0, 0.0),
        Siting::Top => (0.5, 0.0),
        Siting::BottomLeft => (0.0, 1.0),
        Siting::Bottom => (0.5, 1.0),
    };
    let [width, height] = format.chroma_shift.map(|shift| f64::from(1 << shift));
    [i as f64 * width + across * (width - 1.0), j as f64 * height + down * (height - 1.0)]
}

/// The indices of two chroma samples along one axis, and the weight of the second.
type Neighbours = (usize, usize, f64);

pub struct Reference {
    equations: Equations,
    light: Option<LightMapping>,
    gamma: f64,
    /// The first list has an entry for each column of pixels, and the second for each row.
    neighbours: [Vec<Neighbours>; 2],
}

impl Reference {
    pub fn new(format: PixelFormat, size: Size, scan: Scan, color: &Color) -> Self {
        let chroma = format.component_size(1, size);
        let origin = chroma_position(format, color.siting.value, 0, 0);
        let has_fields = scan != Scan::Progressive && format.chroma_shift[1] == 1 && chroma.height() > 1;
        let along = |axis: usize, pixels: u32, samples: u32, fields: usize| {
            let block = 1 << format.chroma_shift[axis];
            let samples = samples as usize;
            let find = |pixel: usize| {
                // A field is every other row of pixels with every other row of chroma, each in its place in the frame.
                let field = pixel % fields;
                let last = (samples - 1 - field) / fields;
                let sample = |index: f64| (index.max(0.0) as usize).min(last) * fields + field;
                let position = match color.chroma {
                    ChromaFilter::Nearest => (pixel / fields / block) as f64,
                    ChromaFilter::Bilinear => {
                        (pixel as f64 - origin[axis] - (field * block) as f64) / (fields * block) as f64
                    }
                };
                (sample(position.floor()), sample(position.ceil()), position - position.floor())
            };
            (0..pixels as usize).map(find).collect()
        };
        Self {
            equations: Equations::new(format, color),
            light: color.is_tone_mapped().then(|| LightMapping::new(color)),
            gamma: color.levels.gamma.into(),
            neighbours: [
                along(0, size.width(), chroma.width(), 1),
                along(1, size.height(), chroma.height(), if has_fields { 2 } else { 1 }),
            ],
        }
    }

    /// Returns the three components at a pixel, in codes, with chroma interpolated or the mosaic filled in.
    pub fn samples(&self, view: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
        if view.format().model == Model::Bayer {
            return demosaic(view, x, y);
        } else if view.format().is_float() {
            let stored = [0, 1, 2].map(|index| view.value(index, x, y));
            let shown = if stored.iter().any(|value| value.is_nan()) { [-FAR_OUT, FAR_OUT, FAR_OUT] } else { stored };
            return shown.map(|value| value.clamp(-FAR_OUT, FAR_OUT).into());
        }
        let (left, right, across) = self.neighbours[0][x];
        let (above, below, down) = self.neighbours[1][y];
        let chroma = |index| {
            let at = |x, y| f64::from(view.value(index, x, y));
            let row = |y| at(left, y) * (1.0 - across) + at(right, y) * across;
            row(above) * (1.0 - down) + row(below) * down
        };
        [view.value(0, x, y).into(), chroma(1), chroma(2)]
    }

    /// Converts three components to a colour in 0..1 that is clipped and tone mapped, but not rounded.
    #[inline]
    pub fn color(&self, samples: [f64; 3]) -> [f64; 3] {
        let [red, green, blue] = self.equations.signal(samples);
        let clipped = [red.clamp(0.0, 1.0), green.clamp(0.0, 1.0), blue.clamp(0.0, 1.0)];
        let mapped = self.light.as_ref().map_or(clipped, |light| light.apply(clipped));
        if self.gamma == 1.0 { mapped } else { mapped.map(|value| value.powf(self.gamma.recip())) }
    }

    /// Returns [`Self::color`] at a pixel. `view` must have the format and size that this reference was made for.
    pub fn pixel(&self, view: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
        self.color(self.samples(view, x, y))
    }
}

/// Each of G, B and R is the pixel's own sample, or else the mean of the neighbours that have that colour. The picture
/// is mirrored about its first and last samples.
fn demosaic(view: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
    let format = view.format();
    let mirrored = |beyond_one: usize, length: u32| {
        let last = length as usize - 1;
        last.saturating_sub(last.abs_diff(beyond_one.abs_diff(1)))
    };
    [0, 1, 2].map(|color| {
        if format.color_at(x, y) == color {
            return view.value(0, x, y).into();
        }
        // Each place is one more than its column and row, so that it is never negative.
        let around = (y..y + 3).flat_map(|j| (x..x + 3).map(move |i| (i, j)));
        let alike = around.filter(|&(i, j)| format.color_at(i + 1, j + 1) == color);
        let values =
            alike.map(|(i, j)| view.value(0, mirrored(i, view.size().width()), mirrored(j, view.size().height())));
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + f64::from(value), count + 1.0));
        sum / count
    })
}
