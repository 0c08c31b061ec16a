//! The reference conversion in `f64`, written from the standards and for clarity. It shares no arithmetic and no
//! coefficients with the plan, so that a mistake in either shows as a difference.

mod equations;
mod light;

pub use equations::Equations;

use super::RgbFormat;
use crate::frame::{HostView, Scan};
use crate::media::color::{ChromaFilter, Color, Siting};
use crate::media::format::{PixelFormat, Size};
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
            neighbours: [
                along(0, size.width(), chroma.width(), 1),
                along(1, size.height(), chroma.height(), if has_fields { 2 } else { 1 }),
            ],
        }
    }

    /// Returns the three components at a pixel, in codes, with chroma interpolated.
    pub fn samples(&self, view: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
        let (left, right, across) = self.neighbours[0][x];
        let (above, below, down) = self.neighbours[1][y];
        let chroma = |index| {
            let at = |x, y| f64::from(view.sample(index, x, y));
            let row = |y| at(left, y) * (1.0 - across) + at(right, y) * across;
            row(above) * (1.0 - down) + row(below) * down
        };
        [view.sample(0, x, y).into(), chroma(1), chroma(2)]
    }

    /// Converts three components to a colour in 0..1 that is clipped and tone mapped, but not rounded.
    #[inline]
    pub fn color(&self, samples: [f64; 3]) -> [f64; 3] {
        let [red, green, blue] = self.equations.signal(samples);
        let clipped = [red.clamp(0.0, 1.0), green.clamp(0.0, 1.0), blue.clamp(0.0, 1.0)];
        self.light.as_ref().map_or(clipped, |light| light.apply(clipped))
    }

    /// Returns [`Self::color`] at a pixel. `view` must have the format and size that this reference was made for.
    pub fn pixel(&self, view: HostView<'_>, x: usize, y: usize) -> [f64; 3] {
        self.color(self.samples(view, x, y))
    }
}
