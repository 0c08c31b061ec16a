//! The amplified difference of two textures. OpenGL computes it at full size, so that downscaling hides no difference.

use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction};
use glium::{Blend, Program, Texture2d, uniform};

use super::quad::{compile, fill};
use super::{Framing, Rect, plain_texture};
use crate::base::Result;
use crate::media::format::Size;
use crate::sys::gl::Gl;

pub struct Difference {
    program: Program,
    texture: Texture2d,
}

impl Difference {
    /// `size` is the size of the first picture.
    pub fn new(gl: &Gl, size: Size) -> Result<Self> {
        let program = compile(gl, include_str!("../../../shaders/difference.frag"))?;
        Ok(Self { program, texture: plain_texture(gl, size)? })
    }

    /// The result has the size and orientation of the first picture's texture.
    pub fn texture(&self) -> &Texture2d {
        &self.texture
    }

    /// Subtracts the pixels that the two framings put in the same place.
    pub fn make(&self, textures: [&Texture2d; 2], [first, second]: [Framing; 2], gain: u8) -> Result<()> {
        let sides = [second.size.width(), second.size.height()].map(f64::from);
        let place = |texel: [f64; 2]| {
            let position = second.to_picture(first.to_target(texel));
            [0, 1].map(|axis| position[axis] / sides[axis])
        };
        let origin = place([0.0; 2]);
        let to_second =
            [[1.0, 0.0], [0.0, 1.0]].map(|step| [0, 1].map(|axis| (place(step)[axis] - origin[axis]) as f32));
        let (magnify, minify) = match first.size.pixels() == second.size.pixels() {
            true => (MagnifySamplerFilter::Nearest, MinifySamplerFilter::Nearest),
            false => (MagnifySamplerFilter::Linear, MinifySamplerFilter::Linear),
        };
        let [first, second] = textures.map(|texture| {
            texture.sampled().magnify_filter(magnify).minify_filter(minify).wrap_function(SamplerWrapFunction::Clamp)
        });
        let uniforms = uniform! {
            first: first,
            second: second,
            to_second: to_second,
            origin: origin.map(|place| place as f32),
            gain: f32::from(gain),
        };
        let whole = Rect::of_size(self.texture.width(), self.texture.height());
        fill(&mut self.texture.as_surface(), whole, &self.program, &uniforms, Blend::default())
    }
}
