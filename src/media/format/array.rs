//! Pictures as arrays of NumPy and PyTorch: what a shape holds, and the shape that holds a picture.

use super::{Layout, Model, Packing, PixelFormat, Size, Word};

/// These are NumPy's names.
const TYPESTRS: [(&str, Word); 9] = [
    ("|u1", Word::U8),
    ("<u2", Word::U16Le),
    (">u2", Word::U16Be),
    ("<u4", Word::U32Le),
    ("<f2", Word::F16Le),
    (">f2", Word::F16Be),
    ("<f4", Word::F32Le),
    (">f4", Word::F32Be),
    ("<f8", Word::F64Le),
];

impl Word {
    /// Bytes have no order, but some writers give them one.
    pub fn from_typestr(name: &str) -> Option<Self> {
        let name = if name.ends_with("u1") { "|u1" } else { name };
        TYPESTRS.iter().find(|(known, _)| *known == name).map(|&(_, word)| word)
    }

    pub fn typestr(self) -> &'static str {
        TYPESTRS.iter().find(|(_, word)| *word == self).expect("every word has a name").0
    }
}

/// One way to take the last axes of an array for a picture.
#[derive(Clone, Copy)]
struct Axes {
    channels: u64,
    is_planar: bool,
    sides: [u64; 2],
}

/// The pictures that the last axes of an array can hold, with no padding.
pub struct ArrayReadings {
    word: Word,
    /// The likeliest comes first: channels last, channels first, and no channels.
    axes: Vec<Axes>,
}

impl ArrayReadings {
    pub fn new(word: Word, shape: &[u64]) -> Self {
        let mut axes = Vec::new();
        if let [.., first, second, third] = *shape {
            axes.push(Axes { channels: third, is_planar: false, sides: [second, first] });
            axes.push(Axes { channels: first, is_planar: true, sides: [third, second] });
            axes.retain(|axes| (1..=4).contains(&axes.channels));
        }
        if let [.., height, width] = *shape {
            axes.push(Axes { channels: 1, is_planar: false, sides: [width, height] });
        }
        Self { word, axes }
    }

    /// The likeliest layout of grey, RGB or RGBA.
    pub fn plain(&self) -> Option<Layout> {
        self.axes.iter().find_map(|axes| {
            let is_gray = |format: &PixelFormat| {
                (format.model, format.word, format.packing) == (Model::Gray, self.word, Packing::Regular)
                    && usize::from(format.depth) == 8 * self.word.bytes().min(2)
            };
            let format = match axes.channels {
                _ if self.word == Word::U32Le => None,
                1 => PixelFormat::all().find(is_gray),
                3 | 4 => Some(PixelFormat::rgb([0, 1, 2], axes.channels as u8, axes.is_planar, self.word)),
                _ => None,
            };
            Some(Layout::tight(format?, size_of(axes.sides)?))
        })
    }

    /// The likeliest layout of `format`. Its rows may be the array's, as for RGB, or all the rows of its planes, as
    /// OpenCV holds NV12.
    pub fn as_format(&self, format: PixelFormat) -> Option<Layout> {
        self.axes.iter().find_map(|&axes| self.along(axes, format))
    }

    fn along(&self, axes: Axes, format: PixelFormat) -> Option<Layout> {
        let [width, rows] = axes.sides;
        let bytes = width.checked_mul(rows)?.checked_mul(axes.channels * self.word.bytes() as u64)?;
        let is_alike = (format.word == self.word || self.word == Word::U8 && !format.is_float())
            && (axes.channels == 1 || axes.is_planar == (format.plane_count() > 1));
        let row_bytes = bytes.checked_div(rows)? / if axes.is_planar { axes.channels } else { 1 };
        let width = format.width_of(row_bytes).filter(|_| is_alike)?;
        let of_height = |height| Layout::tight(format, Size::new(width, height).expect("within the limits"));
        let height =
            largest_side(|height| u64::from(height) <= rows && of_height(height).frame_bytes() as u64 <= bytes)?;
        Some(of_height(height)).filter(|layout| layout.frame_bytes() as u64 == bytes)
    }
}

/// Finds by bisection the largest side that `fits`, as all smaller ones must.
fn largest_side(fits: impl Fn(u32) -> bool) -> Option<u32> {
    let bits = (0..=Size::MAX_SIDE.ilog2()).rev().map(|bit| 1 << bit);
    let grow = |side: u32, bit: u32| if side + bit <= Size::MAX_SIDE && fits(side + bit) { side + bit } else { side };
    Some(bits.fold(0, grow)).filter(|&side| side > 0)
}

fn size_of([width, height]: [u64; 2]) -> Option<Size> {
    Size::new(width.try_into().ok()?, height.try_into().ok()?).ok()
}

impl PixelFormat {
    /// The widest picture whose first plane has rows of exactly this many bytes.
    pub(crate) fn width_of(self, row_bytes: u64) -> Option<u32> {
        let bytes_of = |width| self.row_bytes(0, Size::new(width, 1).expect("within the limits")) as u64;
        largest_side(|width| bytes_of(width) <= row_bytes).filter(|&width| bytes_of(width) == row_bytes)
    }

    /// The shape of an array of this format's words that holds one picture.
    pub(crate) fn array_shape(self, size: Size) -> Vec<usize> {
        let layout = Layout::tight(self, size);
        let [width, height] = [size.width(), size.height()].map(|side| side as usize);
        let [row, frame] = [layout.pitches()[0], layout.frame_bytes()].map(|bytes| bytes / self.word.bytes());
        match self.plane_count() {
            1 if row > width && row.is_multiple_of(width) && self.packing == Packing::Regular => {
                vec![height, width, row / width]
            }
            planes @ 3.. if frame == planes * width * height => vec![planes, height, width],
            _ if frame.is_multiple_of(row) => vec![frame / row, row],
            _ => vec![frame],
        }
    }
}

/// Writes a shape as NumPy prints it.
pub fn shape_text(sides: &[impl ToString]) -> String {
    let words: Vec<_> = sides.iter().map(ToString::to_string).collect();
    format!("({}{})", words.join(", "), if sides.len() == 1 { "," } else { "" })
}
