//! Chooses the filter for each axis of a picture, and the shader for each pass.

/// How the picture is enlarged.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Scaling {
    /// Smoothly, but in flat blocks while pixels are inspected.
    #[default]
    Auto,
    Smooth,
    Nearest,
}

impl Scaling {
    pub fn look(self, is_inspecting: bool) -> Look {
        let is_smooth = self == Self::Smooth || (self == Self::Auto && !is_inspecting);
        Look { is_smooth, dithers: is_smooth, is_draft: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    /// Otherwise a texel is enlarged to a flat block.
    pub is_smooth: bool,
    /// The bits below a byte are read from the texture's alpha, and shown by dithering.
    pub dithers: bool,
    /// One bilinear sample stands in for the smooth filters.
    pub is_draft: bool,
}

impl Look {
    /// Every pixel is the converter's bytes.
    pub const EXACT: Self = Self { is_smooth: false, dithers: false, is_draft: false };
}

/// The numbers are those of `shaders/picture.frag`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AxisFilter {
    /// No pixel straddles two texels.
    WholeTexels,
    Blocks,
    Lanczos,
    /// It shrinks, in linear light.
    Mitchell,
    Bilinear,
}

impl AxisFilter {
    /// `scale` is in pixels per texel.
    pub fn new(scale: f64, look: Look) -> Self {
        match scale {
            ..1.0 => Self::Mitchell,
            _ if scale > 1.0 && look.is_smooth => Self::Lanczos,
            _ if scale.fract() == 0.0 => Self::WholeTexels,
            _ => Self::Blocks,
        }
    }

    /// How many texels from a pixel's centre it reads, at most.
    pub fn reach(scale: f64) -> f64 {
        (2.0 / scale).max(3.0) + 1.0
    }
}

/// One variant of the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub filter: AxisFilter,
    pub axis: usize,
    pub has_fractions: bool,
    /// Between two passes that shrink, the picture stays in linear light.
    pub reads_light: bool,
    pub writes_light: bool,
    pub dithers: bool,
}

impl Pass {
    pub fn fragment_shader(self) -> String {
        let numbers = [
            ("FILTER", self.filter as u8),
            ("HAS_FRACTIONS", self.has_fractions.into()),
            ("READS_LIGHT", self.reads_light.into()),
            ("WRITES_LIGHT", self.writes_light.into()),
            ("DITHERS", self.dithers.into()),
        ];
        let definitions = numbers.map(|(name, number)| format!("#define {name} {number}\n")).concat();
        let (axis, source) = (["1, 0", "0, 1"][self.axis], include_str!("../../../shaders/picture.frag"));
        format!("#version 330 core\n#define AXIS ivec2({axis})\n{definitions}{source}")
    }
}
