//! Resolves a file's colour tags, the user's overrides and the defaults into a complete colour description.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::{ChromaFilter, Levels, Matrix, Primaries, Range, Siting, Transfer};
use crate::base::{Error, Result};
use crate::media::format::{Model, PixelFormat, Size};
use crate::media::names::{number, switch, triple, unknown_option, variant};

/// The source of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// The user set it.
    Option,
    /// The bitstream, container or header states it.
    Stream,
    /// It was parsed from the name of the file or its folder.
    Name,
    /// It was guessed from a raw file's bytes. Only geometry is guessed this way, never colour.
    Content,
    /// Nothing states it, so a default applies.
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

    /// Returns the words that are printed beside a value to explain its source.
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

/// The luminance levels of static HDR metadata, in cd/m².
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Light {
    pub mastering_peak: Option<f32>,
    pub mastering_black: Option<f32>,
    /// MaxCLL.
    pub content_peak: Option<f32>,
}

impl Light {
    /// A real peak lies between that of SDR's reference display and the top of PQ.
    pub const PEAKS: RangeInclusive<f64> = 100.0..=10_000.0;

    /// A peak of zero is ignored, because files write zero for an unknown peak.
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

/// The colour tags from one source, such as a bitstream, a container or the user. Any tag may be missing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ColorTags {
    pub matrix: Option<Sourced<Matrix>>,
    /// The name of the stream's matrix, if that matrix is not supported.
    pub unsupported_matrix: Option<&'static str>,
    pub range: Option<Sourced<Range>>,
    pub siting: Option<Sourced<Siting>>,
    pub transfer: Option<Sourced<Transfer>>,
    pub primaries: Option<Sourced<Primaries>>,
    pub light: Light,
}

impl ColorTags {
    /// Fills the missing tags from `weaker`.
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

/// The user's colour options for a conversion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorSettings {
    pub overrides: ColorTags,
    pub chroma: ChromaFilter,
    /// Whether HDR and wide gamuts are mapped to BT.709.
    pub tone_map: bool,
    pub levels: Levels,
}

impl Default for ColorSettings {
    fn default() -> Self {
        Self {
            overrides: ColorTags::default(),
            chroma: ChromaFilter::default(),
            tone_map: true,
            levels: Levels::default(),
        }
    }
}

impl ColorSettings {
    /// Sets an option by its name on the command line, with `_` for `-`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let (tags, levels, user) = (&mut self.overrides, &mut self.levels, Origin::Option);
        match name {
            "matrix" => tags.matrix = Some(user.says(variant(name, value)?)),
            "range" => tags.range = Some(user.says(variant(name, value)?)),
            "siting" => tags.siting = Some(user.says(variant(name, value)?)),
            "transfer" => tags.transfer = Some(user.says(variant(name, value)?)),
            "primaries" => tags.primaries = Some(user.says(variant(name, value)?)),
            "chroma" => self.chroma = variant(name, value)?,
            "tonemap" => self.tone_map = switch(name, value)?,
            "black_level" => levels.black = Some(number(name, value)?),
            "white_level" => levels.white = Some(number(name, value)?),
            "white_balance" => levels.balance = triple(name, value)?,
            "gamma" => levels.gamma = number(name, value)?,
            _ => return Err(unknown_option(name)),
        }
        Ok(())
    }

    /// Resolves the colour of one picture. The user's overrides take precedence over the file's tags, and those over
    /// the defaults.
    pub fn resolve(&self, file: ColorTags, format: PixelFormat, size: Size) -> Color {
        let tags = self.overrides.or(file);
        let guess = Origin::Default;
        // FFmpeg uses `yuvj` formats for any video tagged as full range, so a stream's range tag rules out the JPEG
        // defaults. A real JPEG's decoder states all its tags.
        let is_jpeg = format.is_jpeg_range() && file.range.is_none_or(|range| range.from != Origin::Stream);
        let is_high_definition = size.width() >= 1280 || size.height() > 576;
        let matrix = match (format.model, tags.matrix) {
            // RGB samples take no matrix, whatever the tags say.
            (Model::Rgb | Model::Bayer, said) => {
                said.filter(|said| said.value == Matrix::Rgb).unwrap_or(guess.says(Matrix::Rgb))
            }
            (_, Some(said)) => said,
            (_, None) => guess.says(if is_high_definition && !is_jpeg { Matrix::Bt709 } else { Matrix::Bt601 }),
        };
        let is_full = is_jpeg || matrix.value == Matrix::Rgb || format.model == Model::Gray;
        let range = tags.range.unwrap_or(guess.says(if is_full { Range::Full } else { Range::Limited }));
        let has_usable_levels = self.levels.suit(format, range.value.black_and_white(format));
        Color {
            matrix,
            unsupported_matrix: tags.unsupported_matrix.filter(|_| format.model == Model::Yuv),
            range,
            siting: tags.siting.unwrap_or(guess.says(if is_jpeg { Siting::Center } else { Siting::Left })),
            transfer: tags.transfer.unwrap_or(guess.says(Transfer::Bt709)),
            primaries: tags.primaries.unwrap_or(guess.says(Primaries::Bt709)),
            light: tags.light,
            chroma: self.chroma,
            tone_map: self.tone_map,
            levels: if has_usable_levels { self.levels } else { Levels::default() },
            has_usable_levels,
        }
    }
}

/// The complete colour description that a conversion uses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    pub matrix: Sourced<Matrix>,
    /// The name of an unsupported matrix for which `matrix` is a substitute. The user must be warned of it.
    pub unsupported_matrix: Option<&'static str>,
    pub range: Sourced<Range>,
    pub siting: Sourced<Siting>,
    pub transfer: Sourced<Transfer>,
    pub primaries: Sourced<Primaries>,
    pub light: Light,
    pub chroma: ChromaFilter,
    pub tone_map: bool,
    pub levels: Levels,
    /// If the user's levels make no sense for this picture, `levels` is a substitute. The user must be warned of it.
    pub has_usable_levels: bool,
}

impl Color {
    /// Returns a warning if a substitute is in use for the stream's matrix or the user's levels.
    pub fn unsupported_warning(&self) -> Option<String> {
        if !self.has_usable_levels {
            let limit = Levels::MAX_FACTOR;
            return Some(format!(
                "the black level must be one of its values and below white, and gains and gamma from {} to {limit}",
                limit.recip()
            ));
        }
        self.unsupported_matrix
            .map(|name| format!("its matrix is {name}, which is not supported; choose one with --matrix"))
    }

    /// Fails if a substitute is in use. Call it before writing output that the user would assume is correct.
    pub fn require_supported(&self) -> Result<()> {
        self.unsupported_warning().map_or(Ok(()), |warning| Err(Error::Invalid(warning)))
    }

    /// Whether tone and gamut mapping follow the matrix. This depends on transfer and primaries, never on the matrix.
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
