//! One RGB picture as a PNG.

use std::borrow::Cow;
use std::io::{self, Write};

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError};

use crate::media::format::{PixelFormat, Size};

/// `pixels` are tight rows of `rgb24`, `rgba` or `rgb48le`.
pub fn write_png(to: impl Write, size: Size, format: PixelFormat, pixels: &[u8]) -> io::Result<()> {
    let (color, depth, pixels) = match format.name() {
        "rgb24" => (ColorType::Rgb, BitDepth::Eight, Cow::from(pixels)),
        "rgba" => (ColorType::Rgba, BitDepth::Eight, pixels.into()),
        "rgb48le" => {
            let big_endian = pixels.chunks_exact(2).flat_map(|word| [word[1], word[0]]);
            (ColorType::Rgb, BitDepth::Sixteen, big_endian.collect())
        }
        _ => {
            let cause = format!("a PNG holds rgb24, rgba or rgb48le, not {format}; change --to or the extension");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
    };
    let mut encoder = Encoder::new(to, size.width(), size.height());
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(&pixels)?;
        writer.finish()
    });
    // The kind of an I/O error must survive: a closed pipe is no failure.
    written.map_err(|error| match error {
        EncodingError::IoError(error) => error,
        other => io::Error::other(other),
    })
}
