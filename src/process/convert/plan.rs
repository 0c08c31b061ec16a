//! Works out everything about a conversion that does not depend on the samples.

use std::fmt;

use super::axis::Axis;
use super::tone::ToneMapper;
use super::vector::Matrix3;
use super::{Reference, RgbFormat, View};
use crate::base::{Error, Result};
use crate::frame::{Frame, Scan};
use crate::media::color::{ChromaFilter, Color, ColorSettings, Levels, Matrix, Range};
use crate::media::format::{Model, Packing, PixelFormat, Size};

/// Floats are held within this, so that no product is infinite. A pixel that has a NaN gets it in blue and red, and its
/// negative in green. That is magenta in the picture, and both too high and too low in the views.
pub const FAR_OUT: f32 = 1e20;

/// How pictures of one format, size and colour become RGB. It is cheap enough to make for every frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Conversion {
    pub(super) format: PixelFormat,
    pub(super) size: Size,
    pub(super) scan: Scan,
    pub(super) color: Color,
    pub(super) output: RgbFormat,
    pub(super) view: View,
    pub(super) keeps_fractions: bool,
    pub(super) across: Axis,
    pub(super) down: Axis,
    /// These codes stand for zero in each component. Subtracting them first keeps greys exactly grey.
    pub(super) zero: [f32; 3],
    /// The nominal range of each component spans this many codes.
    pub(super) span: [f32; 3],
    /// The matrix takes codes minus `zero` to R'G'B' in 0..1, with range, depth and white balance folded in.
    pub(super) matrix: Matrix3,
    pub(super) tone: Option<ToneMapper>,
}

impl Conversion {
    pub fn new(format: PixelFormat, size: Size, scan: Scan, color: &Color, output: RgbFormat) -> Self {
        let [across, down] = axes(format, size, scan, color, color.chroma);
        let (zero, span) = levels(format, color);
        let to_rgb = match format.model {
            _ if format.is_float() => normalized_matrix(Matrix::Rgb),
            Model::Gray => [[1.0, 0.0, 0.0]; 3],
            _ => normalized_matrix(color.matrix.value),
        };
        let gain = |row: usize, index: usize| to_rgb[row][index] * f64::from(color.levels.balance[row]) / span[index];
        Self {
            format,
            size,
            scan,
            color: *color,
            output,
            view: View::Normal,
            keeps_fractions: false,
            across,
            down,
            zero: zero.map(|code| code as f32),
            span: span.map(|codes| codes as f32),
            matrix: std::array::from_fn(|row| std::array::from_fn(|index| gain(row, index) as f32)),
            tone: ToneMapper::new(color),
        }
    }

    pub fn for_frame(frame: &Frame, settings: &ColorSettings, output: RgbFormat) -> Self {
        Self::new(frame.format(), frame.size(), frame.info.scan, &frame.color(settings), output)
    }

    /// Shows `view` in place of the picture.
    pub fn with_view(self, view: View) -> Self {
        // Interpolation would hide a stored sample that is out of range.
        let [across, down] =
            self.axes(if view == View::OutOfRange { ChromaFilter::Nearest } else { self.color.chroma });
        Self { view, across, down, ..self }
    }

    /// Where RGBA would lose bits of the picture, puts them in its alpha byte: three digits to base 5, red's the lowest,
    /// each from `fraction_digit`. The screen then gets over 10 bits from the buffers and texture that 8 take, and R, G
    /// and B are still the bytes that `convert` writes.
    pub fn with_fractions(self) -> Self {
        let has_more_bits = self.format.depth() > 8 || self.tone.is_some();
        Self { keeps_fractions: has_more_bits && self.output == RgbFormat::Rgba && self.view == View::Normal, ..self }
    }

    pub fn keeps_fractions(&self) -> bool {
        self.keeps_fractions
    }

    /// Returns the `f64` reference that the normal view approximates.
    pub fn reference(&self) -> Reference {
        Reference::new(self.format, self.size, self.scan, &self.color)
    }

    /// Whether the matrix is followed by tone mapping or a gamma, which go through the same tables.
    pub fn is_tone_mapped(&self) -> bool {
        self.tone.is_some()
    }

    pub fn color(&self) -> &Color {
        &self.color
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn output(&self) -> RgbFormat {
        self.output
    }

    /// Returns the number of bytes in a row of the output, without padding.
    pub fn row_bytes(&self) -> usize {
        self.output.row_bytes(self.size)
    }

    pub(super) fn axes(&self, filter: ChromaFilter) -> [Axis; 2] {
        axes(self.format, self.size, self.scan, &self.color, filter)
    }

    /// Spoils one coefficient, for tests that show that a mistake is caught.
    #[cfg(test)]
    pub fn with_wrong_coefficient(mut self, factor: f32) -> Self {
        self.matrix[0][2] *= factor;
        self
    }

    /// Fails unless the plan was made for such pictures, which is what keeps its reads in bounds.
    pub(super) fn check_source(&self, format: PixelFormat, size: Size) -> Result<()> {
        if (format, size) == (self.format, self.size) {
            return Ok(());
        }
        Err(Error::Invalid(format!("a conversion of {} {} was given {size} {format}", self.size, self.format)))
    }
}

/// Returns the horizontal and the vertical axis.
fn axes(format: PixelFormat, size: Size, scan: Scan, color: &Color, filter: ChromaFilter) -> [Axis; 2] {
    let chroma = format.component_size(1, size);
    let shift = format.chroma_shift;
    let halves = color.siting.value.halves();
    [
        Axis::new(chroma.width(), shift[0], halves[0], filter, false),
        Axis::new(chroma.height(), shift[1], halves[1], filter, scan != Scan::Progressive),
    ]
}

/// Returns each component's code for zero, and the number of codes that its nominal range spans.
fn levels(format: PixelFormat, color: &Color) -> ([f64; 3], [f64; 3]) {
    let nominal = color.range.value.black_and_white(format);
    let [black, white] = color.levels.black_and_white(format, nominal);
    let scale = f64::from(1 << (format.depth - 8));
    let chroma = match (color.matrix.value, color.range.value) {
        _ if format.model != Model::Yuv || color.matrix.value == Matrix::Rgb => {
            // Short RGB has its levels in 8-bit codes.
            let is_short = matches!(format.packing, Packing::Bits(_));
            let units = [0, 1, 2].map(|index| if is_short { f64::from(format.white(index)) / 255.0 } else { 1.0 });
            return (units.map(|unit| black * unit), units.map(|unit| (white - black) * unit));
        }
        // H.273 makes YCgCo from R, G and B that are already in the range of luma.
        (Matrix::Ycgco, _) | (_, Range::Full) => nominal[1] - nominal[0],
        (_, Range::Limited) => 224.0 * scale,
    };
    ([black, 128.0 * scale, 128.0 * scale], [white - black, chroma, chroma])
}

/// Returns the matrix from the three normalised components to R', G' and B'.
fn normalized_matrix(matrix: Matrix) -> [[f64; 3]; 3] {
    match (matrix.luma_weights(), matrix) {
        (Some((red, blue)), _) => {
            let (from_v, from_u) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue);
            let green = 1.0 - red - blue;
            [[1.0, 0.0, from_v], [1.0, -from_u * blue / green, -from_v * red / green], [1.0, from_u, 0.0]]
        }
        (None, Matrix::Ycgco) => [[1.0, -1.0, 1.0], [1.0, 1.0, 0.0], [1.0, -1.0, -1.0]],
        (None, _) => [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]],
    }
}

impl fmt::Display for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { size, format, scan, output, color, view, .. } = self;
        let (matrix, range, siting) = (color.matrix.value, color.range.value, color.siting.value);
        write!(f, "{size} {format} to {output}, {scan}, {matrix} {range}, {} chroma sited {siting}", color.chroma)?;
        if color.is_tone_mapped() {
            write!(f, ", mapped from {} {}", color.transfer.value, color.primaries.value)?;
        }
        if color.levels != Levels::default() {
            write!(f, ", {:?}", color.levels)?;
        }
        if *view != View::Normal {
            write!(f, ", {view} view")?;
        }
        Ok(())
    }
}
