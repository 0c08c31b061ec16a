//! Draws a texture with scaling and rotation: in one pass, or in one for each axis if both need a filter.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glium::index::{NoIndices, PrimitiveType};
use glium::program::ProgramCreationInput;
use glium::texture::{MipmapsOption, UncompressedFloatFormat};
use glium::uniforms::{MagnifySamplerFilter, MinifySamplerFilter, SamplerWrapFunction, Uniforms};
use glium::vertex::EmptyVertexAttributes;
use glium::{Blend, DrawParameters, Program, Surface, Texture2d, uniform};

use super::resampling::{AxisFilter, Look, Pass};
use super::{Framing, Rect, refused};
use crate::base::Result;
use crate::sys::gl::Gl;

pub struct Quad {
    gl: Gl,
    /// Each is compiled when it is first needed.
    programs: RefCell<HashMap<Pass, Program>>,
    /// It holds the visible rows between two passes, scaled across. It only grows.
    between: RefCell<Option<Texture2d>>,
}

/// What a pass reads.
struct PassInput<'a> {
    texture: &'a Texture2d,
    /// Only this many columns and rows hold the picture.
    sides: [f64; 2],
    /// Maps a point of the target, measured from its top left corner, to a position in texels.
    texel_at: &'a dyn Fn([f64; 2]) -> [f64; 2],
    /// Pixels per texel along the pass's axis.
    scale: f64,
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

/// Runs `program` on every pixel of `area`.
pub(super) fn fill(
    target: &mut impl Surface,
    area: Rect,
    program: &Program,
    uniforms: &impl Uniforms,
    blend: Blend,
) -> Result<()> {
    let (width, height) = target.get_dimensions();
    let area = area.intersection(Rect::of_size(width, height));
    let ([left, top], [right, bottom]) = (area.corner.map(f64::round), area.far_corner().map(f64::round));
    let scissor = glium::Rect {
        left: left as u32,
        bottom: height.saturating_sub(bottom as u32),
        width: (right - left) as u32,
        height: (bottom - top) as u32,
    };
    let parameters = DrawParameters { scissor: Some(scissor), dithering: false, blend, ..DrawParameters::default() };
    let (corners, order) = (EmptyVertexAttributes { len: 4 }, NoIndices(PrimitiveType::TriangleStrip));
    target.draw(corners, order, program, uniforms, &parameters).map_err(refused("draw"))
}

impl Quad {
    pub fn new(gl: &Gl) -> Self {
        Self { gl: gl.clone(), programs: RefCell::default(), between: RefCell::default() }
    }

    /// Draws the part of the picture that falls within `clip`, and leaves the rest of `target` as it is.
    pub fn draw(
        &self,
        target: &mut impl Surface,
        texture: &Texture2d,
        framing: &Framing,
        clip: Rect,
        look: Look,
    ) -> Result<()> {
        let (width, height) = target.get_dimensions();
        let visible = framing.rect.intersection(clip).intersection(Rect::of_size(width, height));
        if visible.sides.contains(&0.0) {
            return Ok(());
        }
        let (scale, sides, Look { dithers, .. }) = (framing.scale(), framing.stored_sides(), look);
        let filters = scale.map(|scale| AxisFilter::new(scale, look));
        let pass = |axis: usize| Pass {
            filter: filters[axis],
            axis,
            has_fractions: dithers,
            reads_light: false,
            writes_light: false,
            dithers,
        };
        if look.is_draft && look.is_smooth && filters != [AxisFilter::WholeTexels; 2] {
            let input = PassInput { texture, sides, texel_at: &|point| framing.to_picture(point), scale: 1.0 };
            let pass = Pass { filter: AxisFilter::Bilinear, has_fractions: false, dithers: false, ..pass(0) };
            return self.run(target, visible, pass, &input);
        }
        if filters.contains(&AxisFilter::WholeTexels) {
            let axis = usize::from(filters[0] == AxisFilter::WholeTexels);
            let input = PassInput { texture, sides, texel_at: &|point| framing.to_picture(point), scale: scale[axis] };
            return self.run(target, visible, pass(axis), &input);
        }

        // The columns count pixels of the target, and the rows are the picture's own.
        let [one, other] = [visible.corner, visible.far_corner()].map(|corner| framing.to_picture(corner));
        let reach = AxisFilter::reach(scale[1]);
        let start = [(one[0].min(other[0]) * scale[0]).floor(), (one[1].min(other[1]) - reach).floor().max(0.0)];
        let end = [(one[0].max(other[0]) * scale[0]).ceil(), (one[1].max(other[1]) + reach).ceil().min(sides[1])];
        let needed = [0, 1].map(|axis| end[axis] - start[axis]);
        let mut between = self.between.borrow_mut();
        let between = self.room_in(&mut between, needed.map(|side| side as u32))?;

        // A texture's row 0 is at the bottom when it is drawn on.
        let (top, is_in_light) = (f64::from(between.height()), filters == [AxisFilter::Mitchell; 2]);
        let texel_at = &|[x, y]: [f64; 2]| [(x + start[0]) / scale[0], top - y + start[1]];
        self.run(
            &mut between.as_surface(),
            Rect { corner: [0.0, top - needed[1]], sides: needed },
            Pass { writes_light: is_in_light, dithers: false, ..pass(0) },
            &PassInput { texture, sides, texel_at, scale: scale[0] },
        )?;
        let texel_at = &|point| {
            let [x, y] = framing.to_picture(point);
            [x * scale[0] - start[0], y - start[1]]
        };
        let input = PassInput { texture: between, sides: needed, texel_at, scale: scale[1] };
        self.run(target, visible, Pass { has_fractions: false, reads_light: is_in_light, ..pass(1) }, &input)
    }

    fn room_in<'a>(&self, kept: &'a mut Option<Texture2d>, [width, height]: [u32; 2]) -> Result<&'a Texture2d> {
        let texture = match kept.take() {
            Some(texture) if texture.width() >= width && texture.height() >= height => texture,
            small => {
                let (old_width, old_height) = small.map_or((0, 0), |texture| texture.dimensions());
                let (format, mipmaps) = (UncompressedFloatFormat::F16F16F16F16, MipmapsOption::NoMipmap);
                Texture2d::empty_with_format(&self.gl, format, mipmaps, width.max(old_width), height.max(old_height))
                    .map_err(refused("make room to scale the picture"))?
            }
        };
        Ok(kept.insert(texture))
    }

    fn run(&self, target: &mut impl Surface, area: Rect, pass: Pass, input: &PassInput<'_>) -> Result<()> {
        let mut programs = self.programs.borrow_mut();
        let program = match programs.entry(pass) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(compile(&self.gl, &pass.fragment_shader())?),
        };
        // GL counts rows from the bottom.
        let height = f64::from(target.get_dimensions().1);
        let texel_at = |x: f64, y: f64| (input.texel_at)([x, height - y]);
        let origin = texel_at(0.0, 0.0);
        let to_texels =
            [texel_at(1.0, 0.0), texel_at(0.0, 1.0)].map(|step| [0, 1].map(|axis| (step[axis] - origin[axis]) as f32));
        let picture = input.texture.sampled().wrap_function(SamplerWrapFunction::Clamp);
        let (magnify, minify) = match pass.filter {
            AxisFilter::Bilinear => (MagnifySamplerFilter::Linear, MinifySamplerFilter::Linear),
            _ => (MagnifySamplerFilter::Nearest, MinifySamplerFilter::Nearest),
        };
        let uniforms = uniform! {
            picture: picture.magnify_filter(magnify).minify_filter(minify),
            last_texel: input.sides.map(|side| side as i32 - 1),
            to_texels: to_texels,
            origin: origin.map(|texels| texels as f32),
            footprint: input.scale.recip() as f32,
        };
        fill(target, area, program, &uniforms, Blend::default())
    }
}
