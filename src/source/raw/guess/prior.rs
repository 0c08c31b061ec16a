//! Scores a candidate by the name, the file's length and how common its layout is. The unit is bits per sample, as for
//! roughness, and lower is better.

use std::io;

use super::candidate::{Candidate, CandidateView};
use super::input::GuessInput;
use super::storage::{SampleStorage, StorageEstimate};
use super::{structure, usual};
use crate::media::format::{Model, PixelFormat};

// These are the bonuses for agreeing with the name. For scale, a wrong size adds about one bit to the roughness of a
// photograph, and a wrong format about half a bit.
const EXACT_SIZE: f32 = 0.3;
const LOOSE_SIZE: f32 = 0.08;
const NAMED_FORMAT: f32 = 0.2;
const LOOSE_FORMAT: f32 = 0.06;
/// In graphics, the default format gets this bonus at a stated size.
const DEFAULT_FORMAT: f32 = 0.15;
/// No difference in roughness can outweigh this penalty.
const DECISIVE: f32 = 20.0;

const PARTIAL_FRAME: f32 = 0.06;
const HEADER: f32 = 0.1;
/// A height that neither the name nor the file's length supports is a free parameter, so some value often scores well
/// by chance.
const FREE_HEIGHT: f32 = 0.12;
const PADDING: f32 = 0.12;
/// Three grey frames of floats are nearly always the three planes of a tensor.
const THREE_GREY_FRAMES: f32 = 0.15;

/// These are the formats to try. All store their samples alike, which makes their roughness comparable.
pub struct FormatList {
    /// Each format has its penalty for being rare. The first is the default: the one that the name gives, or else the
    /// most common.
    pub all: Vec<(PixelFormat, f32)>,
    /// The formats that the name gives.
    named: Vec<PixelFormat>,
    /// The content is noise, in which no arrangement can be seen.
    is_noise: bool,
}

impl FormatList {
    pub fn new(input: &GuessInput<'_>, mut estimate: StorageEstimate) -> Self {
        let samples = &input.hints.samples;
        let is_noise = estimate.is_noise;
        if let Some(format) = input.options.format {
            return Self { all: vec![(format, 0.0)], named: Vec::new(), is_noise };
        }
        let mut named = samples.formats();
        named.retain(|&format| !estimate.rules_out(format));
        let has_agreement = named.iter().any(|&format| SampleStorage::of(format) == estimate.storage);
        if let Some(&first) = named.first().filter(|_| !has_agreement && samples.states_depth()) {
            estimate.storage = SampleStorage::of(first);
            estimate.depth = first.depth();
        }
        named.retain(|&format| SampleStorage::of(format) == estimate.storage);
        // A name that says only `raw10` gives no order for the content to overcome.
        let handicap =
            |place: usize, format: PixelFormat| if format.model == Model::Bayer { 0.1 } else { 0.01 * place as f32 };
        let mut all: Vec<_> =
            named.iter().enumerate().map(|(place, &format)| (format, handicap(place, format))).collect();
        all.extend(usual::formats(&estimate).into_iter().filter(|usual| !named.contains(&usual.0)));
        all.sort_by_key(|&(format, _)| !samples.allows(format));
        Self { all, named, is_noise }
    }

    pub fn rarity(&self, format: PixelFormat) -> f32 {
        self.all.iter().find(|known| known.0 == format).map_or(0.0, |known| known.1)
    }

    pub fn default_format(&self) -> PixelFormat {
        self.all[0].0
    }
}

pub struct Prior<'a> {
    input: &'a GuessInput<'a>,
    formats: &'a FormatList,
    /// Stripes and ramps may well be smoother under a wrong layout, so graphics count for less than a photograph.
    is_graphics: bool,
    /// The candidates in the default format and a stated size that fill the file exactly, each with whether its
    /// consecutive frames resemble each other.
    fitting: Vec<(Candidate, bool)>,
}

impl<'a> Prior<'a> {
    pub fn new(input: &'a GuessInput<'a>, formats: &'a FormatList, is_graphics: bool) -> io::Result<Self> {
        let content = input.content;
        let sizes = input.stated_sizes();
        let layouts = sizes.into_iter().filter_map(|size| input.options.layout(formats.default_format(), size).ok());
        let fitting = (layouts.filter_map(|layout| Candidate::new(layout, input.options.frame_stride)))
            .filter(|candidate| candidate.fills_file(content))
            .map(|candidate| Ok((candidate, structure::continuity(CandidateView { content, candidate })? > 0.9)))
            .collect::<io::Result<_>>()?;
        Ok(Self { input, formats, is_graphics, fitting })
    }

    pub fn of(&self, candidate: &Candidate) -> f32 {
        let GuessInput { content, options, hints, fixed_size } = *self.input;
        let (format, size) = (candidate.format(), candidate.size());
        let named_size = hints.sizes.iter().find(|named| named.size == size);
        let is_exact = fixed_size.is_some() || named_size.is_some_and(|named| named.is_exact);
        let is_stated = is_exact || named_size.is_some();
        let is_named_format = hints.format().is_some() && hints.samples.allows(format);
        let is_named_padding = (hints.stride.is_some() || hints.padded_height.is_some())
            && hints.stride.is_none_or(|stride| stride == candidate.layout.pitches()[0])
            && hints.padded_height.unwrap_or(size.height()) == candidate.stored_height();
        let has_stated_padding =
            is_named_padding || options.layout(format, size).is_ok_and(|stated| stated == candidate.layout);
        let is_default_format = format == self.formats.default_format();
        let fills_file = candidate.fills_file(content);
        let rarity = self.formats.rarity(format);
        // Some rare format fits almost any wrong size.
        let is_believed = is_default_format || (fills_file && rarity < usual::RARE);
        let terms = [
            (true, rarity),
            (!is_stated, usual::rarity(size)),
            (is_stated, if is_exact && is_believed { -EXACT_SIZE } else { -LOOSE_SIZE }),
            (
                is_named_format,
                if hints.samples.is_from_file_name && fills_file { -NAMED_FORMAT } else { -LOOSE_FORMAT },
            ),
            (is_named_padding, -LOOSE_SIZE),
            (candidate.left_over(content) > 0, PARTIAL_FRAME),
            (candidate.offset > 0, HEADER),
            (!fills_file && !is_stated, FREE_HEIGHT),
            (!has_stated_padding, PADDING),
            (format.is_float() && format.model == Model::Gray && candidate.frames(content) == 3, THREE_GREY_FRAMES),
            (self.is_graphics && is_stated && is_default_format, -DEFAULT_FORMAT),
            (self.is_graphics && self.contradicts_name(candidate, is_stated, has_stated_padding), DECISIVE),
        ];
        terms.into_iter().filter(|term| term.0).map(|term| term.1).sum()
    }

    /// Whether a candidate departs from the name further than graphics can justify.
    fn contradicts_name(&self, candidate: &Candidate, is_stated: bool, has_stated_padding: bool) -> bool {
        let hints = self.input.hints;
        let formats = self.formats;
        let fills_file = candidate.fills_file(self.input.content);
        let is_named = formats.named.contains(&candidate.format());
        if hints.samples.is_from_file_name
            && hints.samples.allows(formats.default_format())
            && !hints.samples.allows(candidate.format())
        {
            return true;
        } else if self.fitting.is_empty() {
            return hints.exact_size().is_some() && !is_stated && !fills_file;
        }
        let cuts_frames = |(stated, is_continuous): &(Candidate, bool)| {
            *is_continuous && stated.layout.frame_bytes() != candidate.layout.frame_bytes()
        };
        let is_unfounded = candidate.format() != formats.default_format()
            && (formats.is_noise || self.fitting.iter().all(cuts_frames));
        !(is_stated && has_stated_padding && fills_file) || (is_unfounded && !is_named)
    }
}
