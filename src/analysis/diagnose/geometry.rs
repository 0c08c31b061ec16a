//! Models the source position from which a converter takes each pixel's luma and chroma.

use std::fmt;

use crate::media::format::Size;

/// The x and y of a pixel.
pub type Point = [usize; 2];

/// The default is correct.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Geometry {
    pub flip: bool,
    pub mirror: bool,
    /// This is added to the position after the flip and the mirror.
    pub shift: [isize; 2],
    pub indexing: Option<&'static Indexing>,
}

impl Geometry {
    /// Returns where luma and chroma come from, in pixels, or `None` if that is outside the picture. `block` is the
    /// size of a chroma block.
    #[inline]
    pub fn places(&self, [x, y]: Point, size: Size, block: [isize; 2]) -> Option<[Point; 2]> {
        let [width, height] = [size.width(), size.height()].map(|side| side as isize);
        let x = if self.mirror { width - 1 - x as isize } else { x as isize } + self.shift[0];
        let y = if self.flip { height - 1 - y as isize } else { y as isize } + self.shift[1];
        let inside = |[x, y]: [isize; 2]| {
            ((0..width).contains(&x) && (0..height).contains(&y)).then_some([x as usize, y as usize])
        };
        let own = inside([x, y])?;
        let Some(indexing) = self.indexing else { return Some([own; 2]) };
        let other = inside((indexing.map)([x, y], block))?;
        Some(match indexing.of {
            Part::Luma => [other, own],
            Part::Chroma => [own, other],
            Part::Pixel => [other; 2],
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Luma,
    Chroma,
    Pixel,
}

/// A wrong index.
pub struct Indexing {
    pub of: Part,
    pub label: &'static str,
    pub what: &'static str,
    /// Maps a pixel to the one whose samples it takes. The second argument is the size of a chroma block.
    map: fn([isize; 2], [isize; 2]) -> [isize; 2],
}

impl PartialEq for Indexing {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Indexing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.what)
    }
}

const fn row(
    of: Part,
    label: &'static str,
    what: &'static str,
    map: fn([isize; 2], [isize; 2]) -> [isize; 2],
) -> Indexing {
    Indexing { of, label, what, map }
}

/// Where two rows give the same picture, the earlier is named.
#[rustfmt::skip]
pub static INDEXINGS: [Indexing; 29] = {
    use Part::{Chroma, Luma, Pixel};
    [
        row(Luma, "luma doubled", "uses the first luma sample of each pair for both pixels", |[x, y], _| [x & !1, y]),
        row(Luma, "luma doubled", "uses the second luma sample of each pair for both pixels", |[x, y], _| [x | 1, y]),
        row(Luma, "luma rows doubled", "uses the upper luma row of each pair for both rows", |[x, y], _| [x, y & !1]),
        row(Luma, "luma rows doubled", "uses the lower luma row of each pair for both rows", |[x, y], _| [x, y | 1]),
        row(Luma, "luma doubled", "uses one luma sample for each block of 2x2 pixels", |[x, y], _| [x & !1, y & !1]),
        row(Luma, "luma swapped in pairs", "swaps the luma of the two pixels of each pair", |[x, y], _| [x ^ 1, y]),
        row(Luma, "luma rows swapped", "swaps the luma of the two rows of each pair", |[x, y], _| [x, y ^ 1]),
        row(Luma, "luma swapped in blocks", "turns the luma of each 2x2 block by half a turn", |[x, y], _| [x ^ 1, y ^ 1]),
        row(Luma, "luma swapped in blocks", "transposes the luma of each 2x2 block", |[x, y], _| [x & !1 | y & 1, y & !1 | x & 1]),
        row(Luma, "luma reversed in fours", "takes each four luma samples in reverse order", |[x, y], _| [x ^ 3, y]),
        row(Luma, "luma shifted", "takes luma from one pixel to the right", |[x, y], _| [x + 1, y]),
        row(Luma, "luma shifted", "takes luma from one pixel to the left", |[x, y], _| [x - 1, y]),
        row(Luma, "luma shifted", "takes luma from one row below", |[x, y], _| [x, y + 1]),
        row(Luma, "luma shifted", "takes luma from one row above", |[x, y], _| [x, y - 1]),
        row(Pixel, "pixels doubled", "writes the first pixel of each pair twice", |[x, y], _| [x & !1, y]),
        row(Pixel, "rows doubled", "writes the upper row of each pair twice", |[x, y], _| [x, y & !1]),
        row(Pixel, "pixels swapped in pairs", "swaps the two pixels of each pair", |[x, y], _| [x ^ 1, y]),
        row(Pixel, "rows swapped in pairs", "swaps the two rows of each pair", |[x, y], _| [x, y ^ 1]),
        row(Pixel, "pixels reversed in fours", "writes each four pixels in reverse order", |[x, y], _| [x ^ 3, y]),
        row(Chroma, "chroma shifted", "takes chroma from one sample to the right", |[x, y], [w, _]| [x + w, y]),
        row(Chroma, "chroma shifted", "takes chroma from one sample to the left", |[x, y], [w, _]| [x - w, y]),
        row(Chroma, "chroma shifted", "takes chroma from one row below", |[x, y], [_, h]| [x, y + h]),
        row(Chroma, "chroma shifted", "takes chroma from one row above", |[x, y], [_, h]| [x, y - h]),
        row(Chroma, "chroma swapped in pairs", "swaps each two chroma samples of a row", |[x, y], [w, _]| [x ^ w, y]),
        row(Chroma, "chroma rows swapped", "swaps each two rows of chroma", |[x, y], [_, h]| [x, y ^ h]),
        row(Chroma, "chroma columns not halved", "indexes chroma by the pixel's own column", |[x, y], [w, _]| [x * w, y]),
        row(Chroma, "chroma rows not halved", "indexes chroma by the pixel's own row", |[x, y], [_, h]| [x, y * h]),
        row(Chroma, "chroma columns halved", "halves the column of chroma once too often", |[x, y], _| [x / 2, y]),
        row(Chroma, "chroma rows halved", "halves the row of chroma once too often", |[x, y], _| [x, y / 2]),
    ]
};
