//! Turns typeset glyphs and decoded bitmaps into sprites.

use std::ops::Range;

use crate::player::render::{Rect, Sprite};
use crate::sys::ass::{Glyphs, Page};
use crate::sys::ffmpeg::subtitles::{Bitmap, Subtitle};

/// DVD and broadcast subtitles up to this wide share the video's pixel aspect. Wider ones have square pixels.
const WIDEST_STANDARD_DEFINITION: u32 = 720;

/// Multiplies two fractions of 255.
fn scaled(value: u8, share: u8) -> u8 {
    ((u16::from(value) * u16::from(share) + 127) / 255) as u8
}

fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    [scaled(red, alpha), scaled(green, alpha), scaled(blue, alpha), alpha]
}

/// Layers that share rows become one sprite. A sign can have thousands, and the rows between lines cost nothing.
pub fn of_glyphs(layers: &[Glyphs<'_>]) -> Vec<Sprite> {
    let mut spans: Vec<_> = layers.iter().map(|layer| layer.corner[1]..layer.corner[1] + layer.sides[1]).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|span, band| {
        let overlaps = span.start < band.end;
        if overlaps {
            band.end = band.end.max(span.end);
        }
        overlaps
    });
    spans.into_iter().map(|rows| band(layers, rows)).collect()
}

fn band(layers: &[Glyphs<'_>], rows: Range<usize>) -> Sprite {
    let layers = layers.iter().filter(|layer| rows.contains(&layer.corner[1]));
    let left = layers.clone().map(|layer| layer.corner[0]).min().unwrap_or(0);
    let width = layers.clone().map(|layer| layer.corner[0] + layer.sides[0] - left).max().unwrap_or(0);
    let mut pixels = vec![[0u8; 4]; width * rows.len()];
    for layer in layers {
        let color = premultiplied(layer.color);
        for y in 0..layer.sides[1] {
            let start = (layer.corner[1] + y - rows.start) * width + layer.corner[0] - left;
            for (pixel, &coverage) in
                pixels[start..].iter_mut().zip(layer.row(y)).filter(|(_, coverage)| **coverage > 0)
            {
                let through = 255 - scaled(color[3], coverage);
                *pixel = [0, 1, 2, 3].map(|at| scaled(color[at], coverage).saturating_add(scaled(pixel[at], through)));
            }
        }
    }
    let sides = [width as u32, rows.len() as u32];
    let place = Rect { corner: [left as f64, rows.start as f64], sides: sides.map(f64::from) };
    Sprite { place, sides, rgba: pixels.into_flattened() }
}

pub fn of_bitmaps(subtitle: &Subtitle, page: Page) -> Vec<Sprite> {
    let canvas = subtitle.canvas.unwrap_or(page.stored_sides);
    let (room, sides) = (page.sides.map(f64::from), canvas.map(f64::from));
    let is_stretched = canvas == page.stored_sides || canvas[0] <= WIDEST_STANDARD_DEFINITION;
    let stretch = [0, 1].map(|axis| room[axis] / sides[axis]);
    // A film's black bars are often cut off while its subtitles keep the whole screen's size.
    let scale = if is_stretched { stretch } else { [stretch[0].max(stretch[1]); 2] };
    let limit = [room[0], room[1] - f64::from(page.covered_rows)];
    let sprite = |bitmap: &Bitmap| {
        let size = [0, 1].map(|axis| (f64::from(bitmap.sides[axis]) * scale[axis]).round().max(1.0));
        let corner = [0, 1].map(|axis| {
            let centred = (f64::from(bitmap.corner[axis]) - sides[axis] / 2.0) * scale[axis] + room[axis] / 2.0;
            centred.round().min(limit[axis] - size[axis]).max(0.0)
        });
        let palette: Vec<_> = bitmap.palette.iter().copied().map(premultiplied).collect();
        let rgba =
            bitmap.indices.iter().flat_map(|&index| palette.get(usize::from(index)).copied().unwrap_or_default());
        Sprite { place: Rect { corner, sides: size }, sides: bitmap.sides, rgba: rgba.collect() }
    };
    subtitle.bitmaps.iter().map(sprite).collect()
}
