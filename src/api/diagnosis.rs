//! Diagnoses a caller's conversion.

use std::fmt;

use super::Image;
use super::shared::on_own_threads;
use crate::analysis::diagnose::{self, DEFAULT_TOLERANCE, Subject, Theirs, Verdict};
use crate::base::Result;
use crate::media::color::ColorSettings;

/// How an RGB picture was made from its source. It prints as the report of `lumaplay diagnose`.
#[derive(Clone, Debug)]
pub struct Diagnosis(diagnose::Diagnosis);

impl Diagnosis {
    /// Whether the conversion is right.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The verdict and its causes, in one line.
    pub fn headline(&self) -> String {
        self.0.headline()
    }

    /// An object with the fields of `lumaplay diagnose --json`.
    pub fn to_json(&self) -> String {
        let mut json = serde_json::to_value(&self.0).expect("it has only strings and numbers");
        json["headline"] = self.headline().into();
        json.to_string()
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Says how `rgb` was made from `source`, and what is wrong with it. A correct conversion may be `tolerance` codes off,
/// or 3 by default. The work is done on the host, after that on the pictures' streams.
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) unless the two are YUV and RGB of one size.
pub fn diagnose(source: &Image<'_>, rgb: &Image<'_>, tolerance: Option<u8>) -> Result<Diagnosis> {
    let settings =
        ColorSettings { tone_map: source.settings.tone_map && source.asks_for_tone_mapping, ..source.settings };
    let (source, rgb) = (source.to_frame()?, rgb.to_frame()?);
    let color = source.color(&settings);
    color.require_supported()?;
    let subject = Subject { tolerance: tolerance.unwrap_or(DEFAULT_TOLERANCE), ..Subject::new(&source, &color) };
    on_own_threads(|| subject.diagnose(Theirs::Raw(&rgb))).map(Diagnosis)
}
