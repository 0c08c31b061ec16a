//! Common formats and sizes, which decide when the content does not.

use super::storage::{SampleStorage, StorageEstimate};
use crate::media::format::{Model, Packing, PixelFormat, Size, Word};

/// A format with at least this penalty counts as rare.
pub const RARE: f32 = 0.08;

/// These component arrangements are always tried. Each is listed by its 8-bit or only format, with a penalty for being
/// rare. Formats that differ only in the order of U and V, or of R and B, are equally smooth and are left to
/// [`PixelFormat::swapped_twin`].
const ARRANGEMENTS: [(&str, f32); 25] = [
    ("yuv420p", 0.0),
    ("nv12", 0.01),
    ("yuv422p", 0.03),
    ("yuv444p", 0.03),
    ("nv16", 0.05),
    ("nv24", 0.06),
    ("yuyv422", 0.04),
    ("uyvy422", 0.04),
    ("yuv440p", 0.08),
    ("yuv411p", 0.08),
    ("yuv410p", 0.08),
    ("gray", 0.12),
    ("rgb24", 0.08),
    ("rgba", 0.09),
    ("argb", 0.1),
    ("rgbp", 0.19),
    ("gbrp", 0.2),
    ("bayer_rggb8", 0.1),
    ("bayer_bggr8", 0.105),
    ("bayer_grbg8", 0.1),
    ("bayer_gbrg8", 0.105),
    ("rgb565le", 0.0),
    ("v210", 0.0),
    ("xv30le", 0.03),
    ("x2rgb10le", 0.08),
];

#[rustfmt::skip]
const SIZES: [(u32, u32); 44] = [
    (128, 96), (160, 120), (176, 144), (320, 180), (320, 240), (352, 240), (352, 288), (416, 240), (426, 240),
    (480, 270), (512, 512), (640, 360), (640, 480), (704, 480), (704, 576), (720, 480), (720, 486), (720, 576),
    (800, 600), (832, 480), (854, 480), (960, 540), (1024, 576), (1024, 768), (1280, 720), (1280, 800), (1280, 960),
    (1280, 1024), (1440, 1080), (1600, 900), (1600, 1200), (1920, 1080), (1920, 1200), (2048, 1080), (2048, 1536),
    (2560, 1440), (2560, 1600), (2592, 1944), (3264, 2448), (3840, 2160), (4032, 3024), (4096, 2160), (7680, 4320),
    (8192, 4320),
];

fn arrangements() -> impl Iterator<Item = (PixelFormat, f32)> {
    ARRANGEMENTS.into_iter().map(|(name, rarity)| (name.parse().expect("the table has it"), rarity))
}

/// Whether both hold the same components in the same order, whatever the depth.
fn is_arranged_like(a: PixelFormat, b: PixelFormat) -> bool {
    let places = |format: PixelFormat| {
        let unit = format.word.bytes() as u8;
        format.stored().map(move |(_, component)| (component.plane, component.offset / unit, component.step / unit))
    };
    let kind =
        |format: PixelFormat| (format.model, format.chroma_shift, format.red_site, format.packing == Packing::V210);
    kind(a) == kind(b) && places(a).eq(places(b))
}

/// Returns a format and its penalty for each arrangement that exists with the estimated storage.
pub fn formats(estimate: &StorageEstimate) -> Vec<(PixelFormat, f32)> {
    let stored: Vec<_> = PixelFormat::all().filter(|&format| SampleStorage::of(format) == estimate.storage).collect();
    let choose = |(like, rarity): (PixelFormat, f32)| {
        if like.model == Model::Bayer
            && estimate.storage.word == Word::U16Le
            && estimate.storage.packing == Packing::Regular
        {
            // A mosaic has no chroma that would tell its depth, so it gets the least that holds its samples.
            let holds =
                |format: &PixelFormat| format.word == Word::U16Le && format.max_sample() >= estimate.highest_word;
            return PixelFormat::all()
                .filter(holds)
                .find(|&format| is_arranged_like(format, like))
                .map(|format| (format, rarity));
        }
        let word = estimate.storage.word;
        let rarity = match like.name() {
            // Floats are nearly always a network's planes, or an image's pixels.
            "rgbp" if word.is_float() => 0.07,
            // Three planes of deep integers are more often three frames of grey.
            "rgbp" | "gbrp" if word != Word::U8 => rarity + 0.25,
            _ => rarity,
        };
        let is_variant = |format: &&PixelFormat| format.word == like.word || like.depth == 8;
        let variants = stored.iter().filter(is_variant).filter(|&&format| is_arranged_like(format, like));
        // MSB-aligned planar samples get the 16-bit format's name, which every other program knows.
        let depth = if like.plane_count() == 3 { estimate.storage.top.min(16) } else { estimate.depth };
        variants
            .min_by_key(|format| (format.depth < depth, format.depth.abs_diff(depth)))
            .map(|&format| (format, rarity))
    };
    arrangements().filter_map(choose).collect()
}

/// The largest size comes first, so that one CIF frame wins a tie with four QCIF frames.
pub fn sizes() -> impl Iterator<Item = Size> {
    SIZES.into_iter().rev().filter_map(|(width, height)| Size::new(width, height).ok())
}

pub fn is_usual(size: Size) -> bool {
    SIZES.contains(&(size.width(), size.height())) || SIZES.contains(&(size.height(), size.width()))
}

/// The penalty for a size that nobody has stated.
pub fn rarity(size: Size) -> f32 {
    let aspect = (size.width() as f32 / size.height() as f32).log2();
    // Aspect ratios from portrait phone video to wide cinema have no excess.
    let excess = (aspect - aspect.clamp(-0.85, 1.3)).abs();
    let odd_sides = (size.width() % 2 + size.height() % 2) as f32;
    let unusual = if is_usual(size) { 0.0 } else { 0.05 };
    unusual + 0.015 * odd_sides + 0.02 * (aspect - 0.6).abs() + 0.15 * excess
}
