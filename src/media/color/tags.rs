//! From what a file and its user say about colour to one complete answer.

use serde::Serialize;

use super::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
use crate::base::{Error, Result};
use crate::media::format::{Model, PixelFormat, Size};

/// Who said so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// The user.
    Option,
    /// The bitstream, container or header.
    Stream,
    /// The file's name or folder.
    Name,
    /// A raw file's bytes. Only its geometry is found this way, never its colour.
    Content,
    /// Nobody: it is a guess.
    Default,
}

/// A value that remembers where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sourced<T> {
    pub value: T,
    pub from: Origin,
}

impl Origin {
    pub fn says<T>(self, value: T) -> Sourced<T> {
        Sourced { value, from: self }
    }

    /// To print beside a value.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Option => "set by you",
            Self::Stream => "from the stream",
            Self::Name => "from the name",
            Self::Content => "guessed from the content",
            Self::Default => "a guess: nothing says",
        }
    }
}

/// What HDR metadata says about the picture's light, in cd/m².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Light {
    pub mastering_peak: Option<f32>,
    pub mastering_black: Option<f32>,
    /// MaxCLL.
    pub content_peak: Option<f32>,
}

impl Light {
    /// Files write a peak that they do not know as zero.
    pub fn set_mastering(&mut self, black: f32, peak: f32) {
        self.mastering_black = Some(black).filter(|nits| nits.is_finite() && *nits >= 0.0);
        self.mastering_peak = Some(peak).filter(|nits| nits.is_finite() && *nits > 0.0);
    }

    pub fn set_content_peak(&mut self, peak: u32) {
        self.content_peak = (peak > 0).then_some(peak as f32);
    }

    fn or(self, weaker: Self) -> Self {
        let mastering = if self.mastering_peak.is_none() && weaker.mastering_peak.is_some() { weaker } else { self };
        Self { content_peak: self.content_peak.or(weaker.content_peak), ..mastering }
    }
}

/// What one party says about colour. Any of it may be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ColorTags {
    pub matrix: Option<Sourced<Matrix>>,
    /// The name of a matrix that the stream asks for and we do not have.
    pub unsupported_matrix: Option<&'static str>,
    pub range: Option<Sourced<Range>>,
    pub siting: Option<Sourced<Siting>>,
    pub transfer: Option<Sourced<Transfer>>,
    pub primaries: Option<Sourced<Primaries>>,
    pub light: Light,
}

impl ColorTags {
    /// These tags, with the gaps filled from `weaker`.
    pub fn or(self, weaker: Self) -> Self {
        Self {
            matrix: self.matrix.or(weaker.matrix.filter(|_| self.unsupported_matrix.is_none())),
            unsupported_matrix: self.unsupported_matrix.or(weaker.unsupported_matrix.filter(|_| self.matrix.is_none())),
            range: self.range.or(weaker.range),
            siting: self.siting.or(weaker.siting),
            transfer: self.transfer.or(weaker.transfer),
            primaries: self.primaries.or(weaker.primaries),
            light: self.light.or(weaker.light),
        }
    }
}

/// The user's say in a conversion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorSettings {
    pub overrides: ColorTags,
    pub chroma: ChromaFilter,
    /// Whether HDR and wide gamuts are mapped to BT.709.
    pub tone_map: bool,
}

impl Default for ColorSettings {
    fn default() -> Self {
        Self { overrides: ColorTags::default(), chroma: ChromaFilter::default(), tone_map: true }
    }
}

impl ColorSettings {
    /// The colour of one picture: the user's word, then the file's, then the usual guess.
    pub fn resolve(&self, file: ColorTags, format: PixelFormat, size: Size) -> Color {
        let tags = self.overrides.or(file);
        let guess = Origin::Default;
        // FFmpeg gives these names to any video that is tagged as full range. A JPEG's decoder states all its tags.
        let is_jpeg = format.is_jpeg_range() && file.range.is_none_or(|range| range.from != Origin::Stream);
        let is_high_definition = size.width() >= 1280 || size.height() > 576;
        let matrix = match (format.model, tags.matrix) {
            // Samples stored as R, G and B take no matrix, whatever is said about them.
            (Model::Rgb, said) => said.filter(|said| said.value == Matrix::Rgb).unwrap_or(guess.says(Matrix::Rgb)),
            (_, Some(said)) => said,
            (_, None) => guess.says(if is_high_definition && !is_jpeg { Matrix::Bt709 } else { Matrix::Bt601 }),
        };
        let is_full = is_jpeg || matrix.value == Matrix::Rgb || format.model == Model::Gray;
        Color {
            matrix,
            unsupported_matrix: tags.unsupported_matrix.filter(|_| format.model == Model::Yuv),
            range: tags.range.unwrap_or(guess.says(if is_full { Range::Full } else { Range::Limited })),
            siting: tags.siting.unwrap_or(guess.says(if is_jpeg { Siting::Center } else { Siting::Left })),
            transfer: tags.transfer.unwrap_or(guess.says(Transfer::Bt709)),
            primaries: tags.primaries.unwrap_or(guess.says(Primaries::Bt709)),
            light: tags.light,
            chroma: self.chroma,
            tone_map: self.tone_map,
        }
    }
}

/// Everything a conversion needs to know about colour. Nothing in it is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    pub matrix: Sourced<Matrix>,
    /// Set when `matrix` only stands in for this one, which the user must be told.
    pub unsupported_matrix: Option<&'static str>,
    pub range: Sourced<Range>,
    pub siting: Sourced<Siting>,
    pub transfer: Sourced<Transfer>,
    pub primaries: Sourced<Primaries>,
    pub light: Light,
    pub chroma: ChromaFilter,
    pub tone_map: bool,
}

impl Color {
    /// What to tell the user if the matrix in use only stands in for the stream's.
    pub fn unsupported_warning(&self) -> Option<String> {
        self.unsupported_matrix
            .map(|name| format!("its matrix is {name}, which is not supported; choose one with --matrix"))
    }

    /// For output that would be taken as right.
    pub fn require_supported(&self) -> Result<()> {
        self.unsupported_warning().map_or(Ok(()), |warning| Err(Error::Invalid(warning)))
    }

    /// Whether light and gamut are mapped after the matrix. Transfer and primaries decide, never the matrix.
    pub fn is_tone_mapped(&self) -> bool {
        let is_hdr = matches!(self.transfer.value, Transfer::Pq | Transfer::Hlg);
        let is_wide = matches!(self.primaries.value, Primaries::Bt2020 | Primaries::P3 | Primaries::DciP3);
        self.tone_map && (is_hdr || is_wide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn untagged(format: &str, size: &str) -> Color {
        ColorSettings::default().resolve(ColorTags::default(), format.parse().unwrap(), size.parse().unwrap())
    }

    #[test]
    fn untagged_video_is_guessed_from_its_size() {
        for (size, matrix) in [("1280x100", Matrix::Bt709), ("720x577", Matrix::Bt709), ("1279x576", Matrix::Bt601)] {
            let color = untagged("nv12", size);
            assert_eq!(color.matrix, Origin::Default.says(matrix));
            assert_eq!((color.range.value, color.siting.value), (Range::Limited, Siting::Left));
        }
    }

    #[test]
    fn jpeg_is_full_range_bt601_and_centred_at_any_size() {
        let color = untagged("yuvj420p", "4k");
        assert_eq!((color.matrix.value, color.range.value), (Matrix::Bt601, Range::Full));
        assert_eq!(color.siting.value, Siting::Center);
    }

    #[test]
    fn an_option_replaces_an_unsupported_matrix() {
        let file = ColorTags { unsupported_matrix: Some("ictcp"), ..ColorTags::default() };
        let mut settings = ColorSettings::default();
        let size = "cif".parse().unwrap();
        assert_eq!(settings.resolve(file, PixelFormat::NV12, size).unsupported_matrix, Some("ictcp"));
        settings.overrides.matrix = Some(Origin::Option.says(Matrix::Bt2020));
        let color = settings.resolve(file, PixelFormat::NV12, size);
        assert_eq!((color.matrix, color.unsupported_matrix), (Origin::Option.says(Matrix::Bt2020), None));
        assert!(!color.is_tone_mapped());
    }
}
