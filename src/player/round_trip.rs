//! Sends a frame down the display path and reads it back, to check that the path changes nothing.

use super::render::{Framing, Look, Quad, Rect, Route, VideoTexture, plain_texture, read_texture};
use crate::analysis::verify::Check;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::Orientation;
use crate::process::convert::{Conversion, Converter, RgbFormat};
use crate::sys::gl::Gl;

/// One route's pixel buffer, texture and quad.
pub struct RoundTrip {
    gl: Gl,
    video: VideoTexture,
    quad: Quad,
}

impl RoundTrip {
    pub fn new(gl: &Gl, route: Route) -> Self {
        Self { gl: gl.clone(), video: VideoTexture::new(gl, Some(route)), quad: Quad::new(gl) }
    }

    /// Holds the texture, and a framebuffer drawn from it, to the CPU converter's bytes.
    pub fn check(&mut self, converter: &mut Converter, frame: &Frame, settings: &ColorSettings) -> Result<[Check; 2]> {
        let (plan, size) = (Conversion::for_frame(frame, settings, RgbFormat::Rgba).with_fractions(), frame.size());
        let on_host = frame.on_host(converter.stream())?;
        let expected = Converter::cpu().to_vec(&plan, &on_host)?;

        self.video.load(converter, &plan, frame)?;
        let (texture, route) = self.video.texture().zip(self.video.route()).expect("a frame was loaded");
        let (target, rect) = (plain_texture(&self.gl, size)?, Rect::of_size(size.width(), size.height()));
        // A framebuffer is read from its bottom row, so drawing upside down gives the rows in order.
        let orientation = Orientation { swaps_axes: false, flips: [false, true] };
        self.quad.draw(&mut target.as_surface(), texture, &Framing { size, orientation, rect }, rect, Look::EXACT)?;

        let opaque: Vec<u8> = expected.chunks(4).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 255]).collect();
        Ok([("texture", texture, &expected), ("framebuffer", &target, &opaque)].map(|(stage, texture, expected)| {
            let errors = read_texture(texture).into_iter().zip(expected).map(|(found, &right)| found.abs_diff(right));
            let (at, worst) = errors.enumerate().max_by_key(|&(_, error)| error).unwrap_or_default();
            let width = size.width() as usize;
            let place = || format!("pixel ({}, {}) of {size} {}", at / 4 % width, at / 4 / width, frame.format());
            Check::new(
                &format!("{stage} by {route}"),
                converter.name(),
                expected.len() as u64,
                worst.into(),
                0.0,
                place,
            )
        }))
    }
}
