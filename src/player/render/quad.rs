//! Draws a texture with scaling and rotation.

use glium::index::{NoIndices, PrimitiveType};
use glium::program::ProgramCreationInput;
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction};
use glium::vertex::EmptyVertexAttributes;
use glium::{DrawParameters, Program, Surface, Texture2d, uniform};

use super::{Framing, Rect, refused};
use crate::base::Result;
use crate::sys::gl::Gl;

/// The most filter taps along one axis. Beyond it the taps are spaced further apart, so that a tiny window stays cheap.
const MAX_TAPS: f64 = 32.0;

pub struct Quad {
    /// This program is used when no target pixel straddles two texels. It is exact, and cheaper on a weak GPU.
    whole_texels: Program,
    filtered: Program,
}

pub(super) fn compile(gl: &Gl, fragment_shader: &str) -> Result<Program> {
    let source = ProgramCreationInput::SourceCode {
        vertex_shader: include_str!("../../../shaders/quad.vert"),
        fragment_shader,
        tessellation_control_shader: None,
        tessellation_evaluation_shader: None,
        geometry_shader: None,
        transform_feedback_varyings: None,
        // The texture already holds display-encoded values, so OpenGL must not apply the sRGB curve again.
        outputs_srgb: true,
        uses_point_size: false,
    };
    Program::new(gl, source).map_err(refused("compile the shaders"))
}

impl Quad {
    pub fn new(gl: &Gl) -> Result<Self> {
        Ok(Self {
            whole_texels: compile(gl, include_str!("../../../shaders/whole_texels.frag"))?,
            filtered: compile(gl, include_str!("../../../shaders/picture.frag"))?,
        })
    }

    /// Draws the part of the picture that falls within `clip`, and leaves the rest of `target` as it is.
    pub fn draw(&self, target: &mut impl Surface, texture: &Texture2d, framing: &Framing, clip: Rect) -> Result<()> {
        let (width, height) = target.get_dimensions();
        let visible = framing.rect.intersection(clip).intersection(Rect::of_size(width, height));
        let ([left, top], [right, bottom]) = (visible.corner.map(f64::round), visible.far_corner().map(f64::round));
        let scissor = glium::Rect {
            left: left as u32,
            bottom: height.saturating_sub(bottom as u32),
            width: (right - left) as u32,
            height: (bottom - top) as u32,
        };

        // GL counts rows from the bottom.
        let texel_at = |x: f64, y: f64| framing.to_picture([x, f64::from(height) - y]);
        let origin = texel_at(0.0, 0.0);
        let to_texels =
            [texel_at(1.0, 0.0), texel_at(0.0, 1.0)].map(|step| [0, 1].map(|axis| (step[axis] - origin[axis]) as f32));
        let texels_in_pixel = framing.scale().map(f64::recip);
        // An even number of samples one texel apart cancels the finest stripes exactly.
        let reach = texels_in_pixel.map(|texels| if texels > 1.001 { 2.0 * (0.75 * texels).round() } else { 1.0 });

        let is_on_grid = framing.scale().iter().chain(&framing.rect.corner).all(|value| value.fract() == 0.0);
        let program = if is_on_grid { &self.whole_texels } else { &self.filtered };
        let linear =
            texture.sampled().magnify_filter(MagnifySamplerFilter::Linear).minify_filter(MinifySamplerFilter::Linear);
        let uniforms = uniform! {
            picture: linear.wrap_function(SamplerWrapFunction::Clamp),
            to_texels: to_texels,
            origin: origin.map(|texels| texels as f32),
            footprint: texels_in_pixel.map(|texels| texels.min(1.0) as f32),
            taps: reach.map(|taps| taps.min(MAX_TAPS) as i32),
            spacing: reach.map(|taps| (taps / MAX_TAPS).max(1.0) as f32),
        };
        let parameters = DrawParameters { scissor: Some(scissor), dithering: false, ..DrawParameters::default() };
        let (corners, order) = (EmptyVertexAttributes { len: 4 }, NoIndices(PrimitiveType::TriangleStrip));
        target.draw(corners, order, program, &uniforms, &parameters).map_err(refused("draw the picture"))
    }
}
