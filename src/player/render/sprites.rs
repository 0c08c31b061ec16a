//! Draws translucent pictures, such as subtitles, over the video.

use std::rc::Rc;

use glium::texture::{MipmapsOption, RawImage2d, UncompressedFloatFormat};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction};
use glium::{Blend, BlendingFunction, LinearBlendingFactor, Program, Surface, Texture2d, uniform};

use super::quad::{compile, fill};
use super::{Rect, refused};
use crate::base::Result;
use crate::sys::gl::Gl;

pub struct Sprite {
    /// Where it goes, in pixels from the corner of what it is drawn over.
    pub place: Rect,
    pub sides: [u32; 2],
    /// The colours are multiplied by the alpha, and row 0 is the top.
    pub rgba: Vec<u8>,
}

/// It keeps the textures for as long as the same sprites are drawn.
pub struct SpriteLayer {
    gl: Gl,
    program: Program,
    sprites: Rc<[Sprite]>,
    textures: Vec<(Rect, Texture2d)>,
}

impl SpriteLayer {
    pub fn new(gl: &Gl) -> Result<Self> {
        let program = compile(gl, include_str!("../../../shaders/sprite.frag"))?;
        Ok(Self { gl: gl.clone(), program, sprites: Rc::default(), textures: Vec::new() })
    }

    pub fn draw(&mut self, target: &mut impl Surface, sprites: &Rc<[Sprite]>, over: Rect) -> Result<()> {
        if !Rc::ptr_eq(&self.sprites, sprites) {
            self.textures = sprites.iter().map(|sprite| self.upload(sprite)).collect::<Result<_>>()?;
            self.sprites = sprites.clone();
        }
        let (source, destination) = (LinearBlendingFactor::One, LinearBlendingFactor::OneMinusSourceAlpha);
        let function = BlendingFunction::Addition { source, destination };
        let blend = Blend { color: function, alpha: function, ..Blend::default() };
        let height = f64::from(target.get_dimensions().1);
        for (place, texture) in &self.textures {
            let place = Rect { corner: [0, 1].map(|axis| over.corner[axis] + place.corner[axis]), ..*place };
            let sprite = texture.sampled().wrap_function(SamplerWrapFunction::Clamp);
            let uniforms = uniform! {
                sprite: sprite.magnify_filter(MagnifySamplerFilter::Linear).minify_filter(MinifySamplerFilter::Linear),
                corner: [place.corner[0] as f32, (height - place.corner[1]) as f32],
                sides: place.sides.map(|side| side as f32),
            };
            fill(target, place.intersection(over), &self.program, &uniforms, blend)?;
        }
        Ok(())
    }

    fn upload(&self, sprite: &Sprite) -> Result<(Rect, Texture2d)> {
        let ([width, height], format) = (sprite.sides, glium::texture::ClientFormat::U8U8U8U8);
        let image = RawImage2d { data: sprite.rgba.as_slice().into(), width, height, format };
        let texture =
            Texture2d::with_format(&self.gl, image, UncompressedFloatFormat::U8U8U8U8, MipmapsOption::NoMipmap);
        Ok((sprite.place, texture.map_err(refused("hold the subtitles"))?))
    }
}
