//! The picture on the GL side: converted into its texture, and drawn from there.

use glium::Surface;

use crate::color::ColorSettings;
use crate::convert::{Conversion, Converter, RgbFormat};
use crate::deinterlace::Deinterlacer;
use crate::engine::Showing;
use crate::error::Result;
use crate::format::Orientation;
use crate::frame::Frame;
use crate::render::{Framing, Quad, Rect, Route, Shape, VideoTexture};
use crate::sys::gl::Gl;

pub struct Screen {
    pub gl: Gl,
    pub video: VideoTexture,
    quad: Quad,
    deinterlacer: Deinterlacer,
    /// What the texture was made from, and how it is turned.
    picture: Option<(Frame, Orientation)>,
}

impl Screen {
    pub fn new(gl: Gl, route: Option<Route>) -> Result<Self> {
        let (video, quad) = (VideoTexture::new(&gl, route), Quad::new(&gl)?);
        Ok(Self { gl, video, quad, deinterlacer: Deinterlacer::default(), picture: None })
    }

    pub fn load(
        &mut self,
        converter: &mut Converter,
        showing: &Showing,
        color: &ColorSettings,
        orientation: Orientation,
    ) -> Result<()> {
        let frame = showing.picture(&mut self.deinterlacer, converter.stream())?;
        self.video.load(converter, &Conversion::for_frame(&frame, color, RgbFormat::Rgba), &frame)?;
        self.picture = Some((frame, orientation));
        Ok(())
    }

    pub fn picture(&self) -> Option<&(Frame, Orientation)> {
        self.picture.as_ref()
    }

    pub fn shape(&self) -> Option<Shape> {
        let (frame, orientation) = self.picture.as_ref()?;
        Some(Shape { size: frame.size(), aspect: frame.info.aspect, orientation: *orientation })
    }

    /// Draws the part of the picture that is within `clip`, and leaves the rest of `target` as it is.
    pub fn draw(&self, target: &mut impl Surface, framing: &Framing, clip: Rect) -> Result<()> {
        self.video.texture().map_or(Ok(()), |texture| self.quad.draw(target, texture, framing, clip))
    }

    /// Covers `target`, which has the picture's own size, with one pixel for each of the picture's.
    pub fn draw_unscaled(&self, target: &mut impl Surface) -> Result<()> {
        let Some(Shape { size, orientation, .. }) = self.shape() else { return Ok(()) };
        let rect = Rect::of_size(target.get_dimensions().0, target.get_dimensions().1);
        self.draw(target, &Framing { size, orientation, rect }, rect)
    }
}
