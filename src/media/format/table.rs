//! The table of pixel formats. Supporting another format takes one more row.

use super::Word::{F16Be, F16Le, F32Be, F32Le, F64Le, U8, U16Be, U16Le, U32Le};
use super::{Component, Model, Packing, PixelFormat, RED_GREEN_BLUE, Word};

const S444: [u8; 2] = [0, 0];
const S440: [u8; 2] = [0, 1];
const S422: [u8; 2] = [1, 0];
const S420: [u8; 2] = [1, 1];
const S411: [u8; 2] = [2, 0];
const S410: [u8; 2] = [2, 2];

/// Describes a component whose `offset` and `step` are given in words.
const fn at(word: Word, plane: u8, offset: u8, step: u8) -> Component {
    let bytes = word.bytes() as u8;
    Component { plane, offset: offset * bytes, step: step * bytes, shift: 0 }
}

const fn planar(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    let components = [at(word, 0, 0, 1), at(word, 1, 0, 1), at(word, 2, 0, 1)];
    let (model, packing) = (Model::Yuv, Packing::Regular);
    PixelFormat { name, model, word, packing, depth, chroma_shift, components, alpha: None, red_site: [0, 0] }
}

const fn planar_alpha(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    PixelFormat { alpha: Some(at(word, 3, 0, 1)), ..planar(name, word, depth, chroma_shift) }
}

const fn planar_rgb(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    PixelFormat { model: Model::Rgb, ..planar(name, word, depth, chroma_shift) }
}

const fn planar_rgba(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    PixelFormat { model: Model::Rgb, ..planar_alpha(name, word, depth, chroma_shift) }
}

const fn gray(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    let components = [at(word, 0, 0, 1); 3];
    PixelFormat { model: Model::Gray, components, ..planar(name, word, depth, chroma_shift) }
}

const fn semi_planar(name: &'static str, word: Word, depth: u8, chroma_shift: [u8; 2]) -> PixelFormat {
    let components = [at(word, 0, 0, 1), at(word, 1, 0, 2), at(word, 1, 1, 2)];
    high_bits(PixelFormat { components, ..planar(name, word, depth, chroma_shift) })
}

/// Packs two pixels into four words. `offsets` locates the first Y, U and V.
const fn packed_422(name: &'static str, word: Word, depth: u8, offsets: [u8; 3]) -> PixelFormat {
    let components = [at(word, 0, offsets[0], 2), at(word, 0, offsets[1], 4), at(word, 0, offsets[2], 4)];
    high_bits(PixelFormat { components, ..planar(name, word, depth, S422) })
}

/// Packs a pixel into `step` words. `offsets` locates Y, U and V, and a fourth word is alpha or padding.
const fn packed_444(name: &'static str, word: Word, depth: u8, step: u8, offsets: [u8; 3]) -> PixelFormat {
    let [y, u, v] = offsets;
    let components = [at(word, 0, y, step), at(word, 0, u, step), at(word, 0, v, step)];
    let alpha = if step == 4 { Some(at(word, 0, 6 - y - u - v, step)) } else { None };
    high_bits(PixelFormat { components, alpha, ..planar(name, word, depth, S444) })
}

const fn packed_rgb(name: &'static str, word: Word, step: u8, [r, g, b]: [u8; 3]) -> PixelFormat {
    PixelFormat { model: Model::Rgb, ..packed_444(name, word, whole_depth(word), step, [g, b, r]) }
}

/// The depth of a sample that fills its word.
const fn whole_depth(word: Word) -> u8 {
    if word.bytes() == 1 { 8 } else { 16 }
}

/// Planar RGB whose R, G and B are in these planes. Alpha comes last.
const fn rgb_planes(name: &'static str, word: Word, count: u8, [r, g, b]: [u8; 3]) -> PixelFormat {
    let components = [at(word, g, 0, 1), at(word, b, 0, 1), at(word, r, 0, 1)];
    let alpha = if count == 4 { Some(at(word, 3, 0, 1)) } else { None };
    PixelFormat { components, alpha, ..planar_rgb(name, word, whole_depth(word), S444) }
}

/// Packs a pixel into one word. Each of R, G and B has its number of bits, and the bit offset of the lowest.
const fn short_rgb(name: &'static str, word: Word, [r, g, b]: [(u8, u8); 3]) -> PixelFormat {
    let whole = at(word, 0, 0, 1);
    let components =
        [Component { shift: g.1, ..whole }, Component { shift: b.1, ..whole }, Component { shift: r.1, ..whole }];
    PixelFormat { packing: Packing::Bits([g.0, b.0, r.0]), components, ..planar_rgb(name, word, 8, S444) }
}

const fn mipi(name: &'static str, depth: u8) -> PixelFormat {
    PixelFormat { packing: Packing::Mipi, ..gray(name, U8, depth, S444) }
}

const fn mosaic(samples: PixelFormat, red_site: [u8; 2]) -> PixelFormat {
    PixelFormat { model: Model::Bayer, red_site, ..samples }
}

/// Packs three 10-bit samples into one 32-bit word, at the bit offsets `shifts`.
const fn packed_word(name: &'static str, model: Model, shifts: [u8; 3]) -> PixelFormat {
    let word = at(U32Le, 0, 0, 1);
    let components = [
        Component { shift: shifts[0], ..word },
        Component { shift: shifts[1], ..word },
        Component { shift: shifts[2], ..word },
    ];
    PixelFormat { model, components, ..planar(name, U32Le, 10, S444) }
}

const fn high_bits(format: PixelFormat) -> PixelFormat {
    let shift = whole_depth(format.word) - format.depth;
    let [y, u, v] = format.components;
    let components = [Component { shift, ..y }, Component { shift, ..u }, Component { shift, ..v }];
    PixelFormat { components, ..format }
}

const fn v_first(name: &'static str, format: PixelFormat) -> PixelFormat {
    let [y, u, v] = format.components;
    PixelFormat { name, components: [y, v, u], ..format }
}

/// Expands to a planar format at 8 bits, and at each greater depth in both byte orders.
macro_rules! every_depth {
    ($row:ident, $stem:literal, $shift:expr) => {
        every_depth!($row, $stem, $shift, 9 10 12 14 16)
    };
    ($row:ident, $stem:literal, $shift:expr, $($depth:literal)*) => {
        &[$row($stem, U8, 8, $shift), $(
            $row(concat!($stem, $depth, "le"), U16Le, $depth, $shift),
            $row(concat!($stem, $depth, "be"), U16Be, $depth, $shift),
        )*]
    };
}

/// Expands to the P010-style formats of one chroma subsampling.
macro_rules! deep_semi_planar {
    ($stem:literal, $shift:expr, $($depth:literal)*) => {
        &[$(
            semi_planar(concat!($stem, $depth, "le"), U16Le, $depth, $shift),
            semi_planar(concat!($stem, $depth, "be"), U16Be, $depth, $shift),
        )*]
    };
}

/// Expands to the mosaics of one order.
macro_rules! every_mosaic {
    ($stem:literal, $red_site:expr) => {
        &[
            mosaic(gray(concat!($stem, "8"), U8, 8, S444), $red_site),
            mosaic(gray(concat!($stem, "10le"), U16Le, 10, S444), $red_site),
            mosaic(gray(concat!($stem, "12le"), U16Le, 12, S444), $red_site),
            mosaic(gray(concat!($stem, "14le"), U16Le, 14, S444), $red_site),
            mosaic(gray(concat!($stem, "16le"), U16Le, 16, S444), $red_site),
            mosaic(gray(concat!($stem, "16be"), U16Be, 16, S444), $red_site),
            mosaic(mipi(concat!($stem, "10p"), 10), $red_site),
            mosaic(mipi(concat!($stem, "12p"), 12), $red_site),
            mosaic(mipi(concat!($stem, "14p"), 14), $red_site),
        ]
    };
}

/// Expands to the formats of one kind of float.
macro_rules! every_float {
    ($ending:literal, $word:expr) => {
        &[
            gray(concat!("gray", $ending), $word, 16, S444),
            packed_rgb(concat!("rgb", $ending), $word, 3, [0, 1, 2]),
            packed_rgb(concat!("bgr", $ending), $word, 3, [2, 1, 0]),
            packed_rgb(concat!("rgba", $ending), $word, 4, [0, 1, 2]),
            packed_rgb(concat!("bgra", $ending), $word, 4, [2, 1, 0]),
            rgb_planes(concat!("rgbp", $ending), $word, 3, [0, 1, 2]),
            rgb_planes(concat!("bgrp", $ending), $word, 3, [2, 1, 0]),
            rgb_planes(concat!("gbrp", $ending), $word, 3, [2, 0, 1]),
            rgb_planes(concat!("rgbap", $ending), $word, 4, [0, 1, 2]),
            rgb_planes(concat!("gbrap", $ending), $word, 4, [2, 0, 1]),
        ]
    };
}

/// Expands to the RGB formats with a pixel in a 16-bit word. Their names list the fields from the highest bits down.
macro_rules! every_short_rgb {
    ($ending:literal, $word:expr) => {
        &[
            short_rgb(concat!("rgb565", $ending), $word, [(5, 11), (6, 5), (5, 0)]),
            short_rgb(concat!("bgr565", $ending), $word, [(5, 0), (6, 5), (5, 11)]),
            short_rgb(concat!("rgb555", $ending), $word, [(5, 10), (5, 5), (5, 0)]),
            short_rgb(concat!("bgr555", $ending), $word, [(5, 0), (5, 5), (5, 10)]),
            short_rgb(concat!("rgb444", $ending), $word, [(4, 8), (4, 4), (4, 0)]),
            short_rgb(concat!("bgr444", $ending), $word, [(4, 0), (4, 4), (4, 8)]),
            short_rgb(concat!("rgba5551", $ending), $word, [(5, 11), (5, 6), (5, 1)]),
            short_rgb(concat!("rgba4444", $ending), $word, [(4, 12), (4, 8), (4, 4)]),
        ]
    };
}

impl PixelFormat {
    /// RGB in whole words, with R, G and B at these places among 3 or 4 channels. Few such layouts have a row and a name.
    pub(crate) fn rgb(places: [u8; 3], channels: u8, is_planar: bool, word: Word) -> Self {
        let alpha = (channels == 4).then(|| at(word, 6 - places.iter().sum::<u8>(), 0, 1));
        let built = match is_planar {
            true => Self { alpha, ..rgb_planes("planar tensor", word, channels, places) },
            false => packed_rgb("packed tensor", word, channels, places),
        };
        let is_same = |row: &Self| Self { name: row.name, ..built } == *row && row.has_alpha() == (channels == 4);
        Self::all().find(is_same).unwrap_or(built)
    }

    /// The places of R, G and B among the channels, if this is RGB in whole words.
    pub(crate) fn rgb_places(self) -> Option<[u8; 3]> {
        let is_whole = self.packing == Packing::Regular && self.depth == whole_depth(self.word) && self.word != U32Le;
        let place =
            |index: usize| self.components[index].plane + self.components[index].offset / self.word.bytes() as u8;
        (self.model == Model::Rgb && is_whole).then(|| RED_GREEN_BLUE.map(place))
    }

    /// 8-bit planar 4:2:0, also called I420.
    pub const YUV420P: Self = planar("yuv420p", U8, 8, S420);
    /// 8-bit planar 4:4:4.
    pub const YUV444P: Self = planar("yuv444p", U8, 8, S444);
    /// 8-bit 4:2:0 with a Y plane and an interleaved UV plane. NVDEC outputs it for 8-bit video.
    pub const NV12: Self = semi_planar("nv12", U8, 8, S420);
    /// NV12 in 16-bit words, of which the high 10 bits are used. NVDEC outputs it for 10-bit video.
    pub const P010: Self = semi_planar("p010le", U16Le, 10, S420);
    pub(crate) const RGB24: Self = packed_rgb("rgb24", U8, 3, [0, 1, 2]);
}

const FAMILIES: &[&[PixelFormat]] = &[
    every_depth!(planar, "yuv420p", S420),
    every_depth!(planar, "yuv422p", S422),
    every_depth!(planar, "yuv444p", S444),
    every_depth!(planar, "yuv440p", S440),
    every_depth!(planar, "yuv411p", S411),
    every_depth!(planar, "yuv410p", S410),
    every_depth!(gray, "gray", S444),
    every_depth!(planar_alpha, "yuva420p", S420),
    every_depth!(planar_alpha, "yuva422p", S422),
    every_depth!(planar_alpha, "yuva444p", S444),
    every_depth!(planar_rgb, "gbrp", S444),
    every_depth!(planar_rgba, "gbrap", S444),
    deep_semi_planar!("p0", S420, 10 12 16),
    deep_semi_planar!("p2", S422, 10 12 16),
    deep_semi_planar!("p4", S444, 10 12 16),
    &[
        planar("yuvj420p", U8, 8, S420),
        planar("yuvj422p", U8, 8, S422),
        planar("yuvj444p", U8, 8, S444),
        planar("yuvj440p", U8, 8, S440),
        planar("yuvj411p", U8, 8, S411),
        high_bits(planar("yuv444p10msble", U16Le, 10, S444)),
        high_bits(planar("yuv444p12msble", U16Le, 12, S444)),
        v_first("yv12", PixelFormat::YUV420P),
        v_first("yv16", planar("", U8, 8, S422)),
        v_first("yv24", PixelFormat::YUV444P),
        v_first("yvu9", planar("", U8, 8, S410)),
        PixelFormat::NV12,
        v_first("nv21", PixelFormat::NV12),
        semi_planar("nv16", U8, 8, S422),
        v_first("nv61", semi_planar("", U8, 8, S422)),
        semi_planar("nv24", U8, 8, S444),
        v_first("nv42", semi_planar("", U8, 8, S444)),
        packed_422("yuyv422", U8, 8, [0, 1, 3]),
        packed_422("yvyu422", U8, 8, [0, 3, 1]),
        packed_422("uyvy422", U8, 8, [1, 0, 2]),
        packed_422("vyuy422", U8, 8, [1, 2, 0]),
        packed_422("y210le", U16Le, 10, [0, 1, 3]),
        packed_422("y210be", U16Be, 10, [0, 1, 3]),
        packed_422("y212le", U16Le, 12, [0, 1, 3]),
        packed_422("y216le", U16Le, 16, [0, 1, 3]),
        PixelFormat {
            packing: Packing::V210,
            components: packed_422("", U8, 8, [1, 0, 2]).components,
            ..planar("v210", U32Le, 10, S422)
        },
        // `ayuv32` is V4L2's name. FFmpeg 7.1 calls it `ayuv`, but that fourcc is Microsoft's name for `vuya`.
        packed_444("ayuv32", U8, 8, 4, [1, 2, 3]),
        packed_444("vuya", U8, 8, 4, [2, 1, 0]),
        packed_444("vuyx", U8, 8, 4, [2, 1, 0]),
        packed_444("uyva", U8, 8, 4, [1, 0, 2]),
        packed_444("ayuv64le", U16Le, 16, 4, [1, 2, 3]),
        packed_444("xv36le", U16Le, 12, 4, [1, 0, 2]),
        packed_444("xv48le", U16Le, 16, 4, [1, 0, 2]),
        packed_word("xv30le", Model::Yuv, [10, 0, 20]),
        PixelFormat::RGB24,
        packed_rgb("bgr24", U8, 3, [2, 1, 0]),
        packed_rgb("rgba", U8, 4, [0, 1, 2]),
        packed_rgb("bgra", U8, 4, [2, 1, 0]),
        packed_rgb("argb", U8, 4, [1, 2, 3]),
        packed_rgb("abgr", U8, 4, [3, 2, 1]),
        packed_rgb("rgb0", U8, 4, [0, 1, 2]),
        packed_rgb("bgr0", U8, 4, [2, 1, 0]),
        packed_rgb("0rgb", U8, 4, [1, 2, 3]),
        packed_rgb("0bgr", U8, 4, [3, 2, 1]),
        packed_rgb("rgb48le", U16Le, 3, [0, 1, 2]),
        packed_rgb("rgb48be", U16Be, 3, [0, 1, 2]),
        packed_rgb("bgr48le", U16Le, 3, [2, 1, 0]),
        packed_rgb("bgr48be", U16Be, 3, [2, 1, 0]),
        packed_rgb("rgba64le", U16Le, 4, [0, 1, 2]),
        packed_rgb("rgba64be", U16Be, 4, [0, 1, 2]),
        packed_rgb("bgra64le", U16Le, 4, [2, 1, 0]),
        packed_rgb("bgra64be", U16Be, 4, [2, 1, 0]),
        packed_word("x2rgb10le", Model::Rgb, [10, 0, 20]),
        packed_word("x2bgr10le", Model::Rgb, [10, 20, 0]),
        rgb_planes("rgbp", U8, 3, [0, 1, 2]),
        rgb_planes("bgrp", U8, 3, [2, 1, 0]),
        rgb_planes("rgbap", U8, 4, [0, 1, 2]),
        rgb_planes("rgbp16le", U16Le, 3, [0, 1, 2]),
        rgb_planes("bgrp16le", U16Le, 3, [2, 1, 0]),
        rgb_planes("rgbap16le", U16Le, 4, [0, 1, 2]),
        rgb_planes("rgbp16be", U16Be, 3, [0, 1, 2]),
        short_rgb("rgb332", U8, [(3, 5), (3, 2), (2, 0)]),
        mipi("gray10p", 10),
        mipi("gray12p", 12),
    ],
    every_short_rgb!("le", U16Le),
    every_short_rgb!("be", U16Be),
    every_float!("f16le", F16Le),
    every_float!("f16be", F16Be),
    every_float!("f32le", F32Le),
    every_float!("f32be", F32Be),
    every_float!("f64le", F64Le),
    every_mosaic!("bayer_rggb", [0, 0]),
    every_mosaic!("bayer_bggr", [1, 1]),
    every_mosaic!("bayer_grbg", [1, 0]),
    every_mosaic!("bayer_gbrg", [0, 1]),
];

pub(super) fn rows() -> impl Iterator<Item = PixelFormat> {
    FAMILIES.iter().flat_map(|family| family.iter().copied())
}
