//! The colour properties that ITU-T H.273 defines, and their constants.

use crate::media::format::PixelFormat;

/// Gives an enum the lowercase names that options, JSON and panels share.
macro_rules! named {
    ($(#[$attribute:meta])* pub enum $name:ident $variants:tt) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "lowercase", ascii_case_insensitive)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        $(#[$attribute])*
        pub enum $name $variants
    };
}

named! {
    /// The matrix coefficients that relate Y'CbCr to R'G'B' (H.273 table 4).
    pub enum Matrix {
        /// Standard-definition video and JPEG.
        Bt601,
        /// High-definition video.
        Bt709,
        /// Ultra-high-definition video, non-constant luminance.
        Bt2020,
        /// Early high-definition video.
        Smpte240m,
        /// NTSC as the FCC first defined it.
        Fcc,
        /// Luma, green chroma and orange chroma.
        Ycgco,
        /// No matrix: the planes hold G, B and R.
        Rgb,
    }
}

impl Matrix {
    /// Returns Kr and Kb for the matrices that are defined by them.
    pub(crate) const fn luma_weights(self) -> Option<(f64, f64)> {
        match self {
            Self::Bt601 => Some((0.299, 0.114)),
            Self::Bt709 => Some((0.2126, 0.0722)),
            Self::Bt2020 => Some((0.2627, 0.0593)),
            Self::Smpte240m => Some((0.212, 0.087)),
            Self::Fcc => Some((0.30, 0.11)),
            Self::Ycgco | Self::Rgb => None,
        }
    }
}

named! {
    /// The range of code values from black to white.
    pub enum Range {
        /// 16 to 235 at 8 bits, with chroma from 16 to 240.
        Limited,
        /// 0 to 255 at 8 bits.
        Full,
    }
}

impl Range {
    /// The codes of black and white, or their values if `format` has floats.
    pub(crate) fn black_and_white(self, format: PixelFormat) -> [f64; 2] {
        match (self, format.is_float()) {
            (Self::Limited, true) => [16.0 / 255.0, 235.0 / 255.0],
            (Self::Limited, false) => [16, 235].map(|code| f64::from(code << (format.depth - 8))),
            (Self::Full, true) => [0.0, 1.0],
            (Self::Full, false) => [0.0, format.max_sample().into()],
        }
    }
}

named! {
    /// The location of a chroma sample within its block of luma samples (H.273 figure 3).
    pub enum Siting {
        /// On the left column, between the rows: MPEG-2, H.264 and HEVC.
        Left,
        /// In the middle: JPEG and MPEG-1.
        Center,
        /// On the top left sample: BT.2020.
        TopLeft,
        /// On the top row, between the columns.
        Top,
        /// On the bottom left sample.
        BottomLeft,
        /// On the bottom row, between the columns.
        Bottom,
    }
}

impl Siting {
    /// Returns the horizontal and vertical position in the block: 0 is the first luma sample, 1 the middle, 2 the last.
    pub(crate) const fn halves(self) -> [u8; 2] {
        match self {
            Self::Left => [0, 1],
            Self::Center => [1, 1],
            Self::TopLeft => [0, 0],
            Self::Top => [1, 0],
            Self::BottomLeft => [0, 2],
            Self::Bottom => [1, 2],
        }
    }
}

named! {
    /// The filter that upsamples chroma to the size of luma.
    #[derive(Default)]
    pub enum ChromaFilter {
        /// Interpolates between the chroma samples at their sited positions.
        #[default]
        Bilinear,
        /// Each pixel takes its own block's sample.
        Nearest,
    }
}

named! {
    /// The transfer characteristics that relate R'G'B' values to light (H.273 table 3).
    pub enum Transfer {
        /// Standard dynamic range video, BT.601 and BT.2020 included.
        Bt709,
        /// IEC 61966-2-1.
        Srgb,
        /// A power of 2.2.
        Gamma22,
        /// A power of 2.8.
        Gamma28,
        /// Proportional to light.
        Linear,
        /// SMPTE ST 2084, as in HDR10.
        Pq,
        /// Hybrid log-gamma, ARIB STD-B67.
        Hlg,
    }
}

named! {
    /// The colour primaries (H.273 table 2).
    pub enum Primaries {
        /// High-definition video and sRGB.
        Bt709,
        /// 625-line BT.601.
        Bt470bg,
        /// 525-line BT.601, and SMPTE 240M.
        Smpte170m,
        /// NTSC of 1953.
        Bt470m,
        /// Ultra-high-definition video.
        Bt2020,
        /// Display P3, with a D65 white.
        P3,
        /// P3 with the white of digital cinema.
        DciP3,
    }
}
