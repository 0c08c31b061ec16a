//! The pictures of one pair of frames, as PNGs inside their own addresses.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::analysis::compare::{CompareJob, Encode};
use crate::analysis::pairing::Comparer;
use crate::base::Result;
use crate::decode::{Choices, Device, FrameReader};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{PixelFormat, Size};
use crate::output::write_png;
use crate::process::convert::{Conversion, Converter, RgbFormat};

pub const DIFFERENCE_GAIN: u8 = 8;
/// An overview is shrunk to this many pixels on its longer side, or fewer.
const OVERVIEW_SIDE: usize = 480;
/// A detail shows this many pixels, unless the worst region is larger.
const DETAIL_SIDES: [usize; 2] = [192, 108];

/// Each three are the reference, the encode as it was scored, and their difference.
pub struct Evidence {
    pub overviews: [String; 3],
    pub details: [String; 3],
    /// The details begin at this pixel.
    pub corner: [usize; 2],
}

impl Evidence {
    pub fn of(job: &CompareJob<'_>, encode: &Encode, numbers: [usize; 2]) -> Result<Self> {
        let device = Device::on_cpu(Choices::default());
        let a = FrameReader::new(job.reference, &device).frame(numbers[0])?;
        let b = FrameReader::new(&encode.source, &device).frame(numbers[1])?;
        let ([a, b], mut comparer) = (encode.turning.apply([&a, &b]), Comparer::new(job.matching));
        let alike = comparer.make_alike(None, (&a, &job.color), (&b, &encode.color))?;
        let region = comparer.map(None, &alike)?.worst_region();

        // The scores are of stored samples, so both are shown in the reference's colours unless they are RGB already.
        let is_converted = alike[0].info.source_format != a.info.source_format;
        let settings = if is_converted { ColorSettings::default() } else { job.color };
        let [a, mut b] = alike;
        b.info.tags = if a.info.source_format.model == b.info.source_format.model { a.info.tags } else { b.info.tags };
        let (size, first, second) = (a.shown_size(), upright_rgb(&a, &settings)?, upright_rgb(&b, &settings)?);
        let difference =
            first.iter().zip(&second).map(|(a, &b)| a.abs_diff(b).saturating_mul(DIFFERENCE_GAIN)).collect();

        let sides = [size.width() as usize, size.height() as usize];
        let detail = [0, 1].map(|axis| {
            let length = DETAIL_SIDES[axis].max(region[axis].len()).min(sides[axis]);
            let middle = (region[axis].start + region[axis].end) as usize / 2;
            let start = middle.saturating_sub(length / 2).min(sides[axis] - length);
            start..start + length
        });
        let (pictures, step) = ([first, second, difference], sides[0].max(sides[1]).div_ceil(OVERVIEW_SIDE));
        Ok(Self {
            overviews: pictures.each_ref().map(|pixels| address_of(pixels, sides[0], &sides.map(|side| 0..side), step)),
            details: pictures.each_ref().map(|pixels| address_of(pixels, sides[0], &detail, 1)),
            corner: detail.map(|pixels| pixels.start),
        })
    }
}

fn upright_rgb(frame: &Frame, settings: &ColorSettings) -> Result<Vec<u8>> {
    let pixels = Converter::cpu().to_vec(&Conversion::for_frame(frame, settings, RgbFormat::Rgb24), frame)?;
    Ok(frame.info.orientation.apply(pixels, frame.size()))
}

/// Shows these columns and rows of a picture that is `width` wide, with each square of `step` pixels averaged to one.
fn address_of(pixels: &[u8], width: usize, [columns, rows]: &[Range<usize>; 2], step: usize) -> String {
    let mut shrunk = Vec::new();
    for top in rows.clone().step_by(step) {
        for left in columns.clone().step_by(step) {
            let square = (top..rows.end.min(top + step))
                .flat_map(|y| (left..columns.end.min(left + step)).map(move |x| y * width + x));
            let sum = |channel: usize| square.clone().map(|at| usize::from(pixels[3 * at + channel])).sum::<usize>();
            let count = square.clone().count();
            shrunk.extend([0, 1, 2].map(|channel| ((sum(channel) + count / 2) / count) as u8));
        }
    }
    let size = Size::new(columns.len().div_ceil(step) as u32, rows.len().div_ceil(step) as u32)
        .expect("it is part of a picture");
    let (mut png, format): (_, PixelFormat) = (Vec::new(), PixelFormat::RGB24);
    write_png(&mut png, size, format, &shrunk).expect("memory takes any PNG");
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
}
