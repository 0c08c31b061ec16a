//! The picture on the GL side: converted into its texture, and drawn from there.

use std::cell::RefCell;
use std::rc::Rc;

use glium::Surface;

use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::{Color, ColorSettings};
use crate::media::format::Orientation;
use crate::player::engine::Showing;
use crate::player::render::{
    AspectOverride, Difference, Framing, Look, Quad, Rect, Route, Shape, Sprite, SpriteLayer, VideoTexture, read_region,
};
use crate::process::convert::{Conversion, Converter, Probe, RgbFormat, View};
use crate::process::deinterlace::Deinterlacer;
use crate::sys::gl::Gl;

pub struct Screen {
    pub gl: Gl,
    pub video: VideoTexture,
    /// The pictures were last placed in this area. A saved frame takes its wipe position from it.
    pub area: Rect,
    pub aspect: AspectOverride,
    quad: Quad,
    /// It is made when subtitles are first drawn.
    sprites: RefCell<Option<SpriteLayer>>,
    deinterlacer: Deinterlacer,
    /// This is the texture's source frame, and its orientation.
    picture: Option<(Frame, Orientation)>,
    /// How the texture was converted.
    plan: Option<Conversion>,
    /// B has a screen of its own.
    second: Option<Box<Screen>>,
    /// The difference, if present, is shown in place of the picture.
    difference: Option<Difference>,
}

impl Screen {
    pub fn new(gl: Gl, route: Option<Route>) -> Self {
        let (video, quad) = (VideoTexture::new(&gl, route), Quad::new(&gl));
        Self {
            gl,
            video,
            area: Rect::of_size(1, 1),
            aspect: AspectOverride::Off,
            quad,
            sprites: RefCell::default(),
            deinterlacer: Deinterlacer::default(),
            picture: None,
            plan: None,
            second: None,
            difference: None,
        }
    }

    pub fn load(
        &mut self,
        converter: &mut Converter,
        showing: &Showing,
        color: &ColorSettings,
        view: View,
        orientation: Orientation,
        may_dither: bool,
    ) -> Result<()> {
        let frame = showing.picture(&mut self.deinterlacer, converter.stream())?;
        let plan = Conversion::for_frame(&frame, color, RgbFormat::Rgba).with_view(view);
        let plan = if may_dither { plan.with_fractions() } else { plan };
        self.video.load_ahead(converter, &plan, &frame, &showing.upcoming)?;
        self.picture = Some((frame, orientation));
        self.plan = Some(plan);
        Ok(())
    }

    pub fn second(&self) -> Option<&Self> {
        self.second.as_deref()
    }

    /// Makes B's screen if there is none.
    pub fn second_mut(&mut self, route: Option<Route>) -> &mut Self {
        self.second.get_or_insert_with(|| Box::new(Self::new(self.gl.clone(), route)))
    }

    pub fn unload_second(&mut self) {
        self.second = None;
        self.difference = None;
    }

    /// Until the next call, shows how the two pictures now loaded differ, times `gain`. With `None`, the picture.
    pub fn show_difference(&mut self, gain: Option<u8>) -> Result<()> {
        let earlier = self.difference.take();
        let loaded = |screen| Self::shape(screen).zip(screen.video.texture());
        let (Some(gain), Some((a, first)), Some((b, second))) = (gain, loaded(self), self.second().and_then(loaded))
        else {
            return Ok(());
        };
        let difference = match earlier.filter(|earlier| earlier.texture().dimensions() == first.dimensions()) {
            Some(earlier) => earlier,
            None => Difference::new(&self.gl, a.size)?,
        };
        let framing = Framing {
            size: a.size,
            orientation: a.orientation,
            rect: Rect { corner: [0.0; 2], sides: a.natural_sides() },
        };
        difference.make([first, second], [framing, framing.for_companion(b)], gain)?;
        self.difference = Some(difference);
        Ok(())
    }

    fn shown_texture(&self) -> Option<&glium::Texture2d> {
        self.difference.as_ref().map(Difference::texture).or(self.video.texture())
    }

    pub fn picture(&self) -> Option<&(Frame, Orientation)> {
        self.picture.as_ref()
    }

    pub fn color(&self) -> Option<&Color> {
        self.plan.as_ref().map(Conversion::color)
    }

    /// Probes a small region (x, y, width, height), row by row. The result is empty just after the GPU is lost.
    pub fn probe(&self, converter: &Converter, region: (u32, u32, u32, u32)) -> Vec<Probe> {
        let probe = |((frame, _), plan): (&(Frame, _), _)| converter.probe(plan, frame, region).ok();
        self.picture.as_ref().zip(self.plan.as_ref()).and_then(probe).unwrap_or_default()
    }

    /// The bytes that the texture really holds in a small region of the picture, row by row.
    pub fn texels(&self, region: (u32, u32, u32, u32)) -> Vec<[u8; 3]> {
        self.video.texture().map_or_else(Vec::new, |texture| read_region(texture, region))
    }

    /// Like [`Self::texels`], but reads the difference while that is shown.
    pub fn shades(&self, region: (u32, u32, u32, u32)) -> Vec<[u8; 3]> {
        self.shown_texture().map_or_else(Vec::new, |texture| read_region(texture, region))
    }

    pub fn shape(&self) -> Option<Shape> {
        let (frame, orientation) = self.picture.as_ref()?;
        Some(Shape {
            size: frame.size(),
            aspect: self.aspect.pixel_aspect(frame.size(), frame.info.aspect),
            orientation: *orientation,
        })
    }

    /// Draws the part of the picture that is within `clip`, and leaves the rest of `target` as it is.
    pub fn draw(&self, target: &mut impl Surface, framing: &Framing, clip: Rect, look: Look) -> Result<()> {
        let has_fractions = self.difference.is_none() && self.plan.as_ref().is_some_and(Conversion::keeps_fractions);
        let look = Look { dithers: look.dithers && has_fractions, ..look };
        self.shown_texture().map_or(Ok(()), |texture| self.quad.draw(target, texture, framing, clip, look))
    }

    pub fn draw_sprites(&self, target: &mut impl Surface, sprites: &Rc<[Sprite]>, over: Rect) -> Result<()> {
        let mut kept = self.sprites.borrow_mut();
        let layer = kept.take().map_or_else(|| SpriteLayer::new(&self.gl), Ok)?;
        kept.insert(layer).draw(target, sprites, over)
    }

    /// Whether the picture was woven from two fields of one film frame.
    pub fn shows_film(&self) -> bool {
        self.deinterlacer.was_film()
    }

    /// Covers `target`, which has the picture's own size, with one pixel for each of the picture's.
    pub fn draw_unscaled(&self, target: &mut impl Surface) -> Result<()> {
        let Some(Shape { size, orientation, .. }) = self.shape() else { return Ok(()) };
        let rect = Rect::of_size(target.get_dimensions().0, target.get_dimensions().1);
        self.draw(target, &Framing { size, orientation, rect }, rect, Look::EXACT)
    }
}
