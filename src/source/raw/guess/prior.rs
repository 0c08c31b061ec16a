//! What speaks for and against a reading before its smoothness is known: the name, the byte count and custom.
//! All is counted in bits a sample, as roughness is, and less is better.

use std::io;

use super::question::Question;
use super::reading::{Reading, View};
use super::storage::{Storage, Survey};
use super::{structure, usual};
use crate::media::format::PixelFormat;

// What the name's word is worth. A wrong size costs a photograph about a bit, a wrong format about half of one.
const EXACT_SIZE: f32 = 0.3;
const LOOSE_SIZE: f32 = 0.08;
const FIRM_FORMAT: f32 = 0.2;
const LOOSE_FORMAT: f32 = 0.06;
/// For a drawing, the plain reading of a name that gives only a size.
const PLAIN_FORMAT: f32 = 0.15;
/// More than any content can make up for.
const DECISIVE: f32 = 20.0;

const PARTIAL_FRAME: f32 = 0.06;
const HEADER: f32 = 0.1;
/// A height that neither the name nor the byte count vouches for can be any, so one of them often looks good.
const FREE_HEIGHT: f32 = 0.12;
const PADDING: f32 = 0.12;

/// The formats to try. All store their samples alike, which makes their roughness comparable.
pub struct Formats {
    /// Each with its penalty for being rare. The first is the plain one: what the name means, or else the usual.
    pub all: Vec<(PixelFormat, f32)>,
    /// Those that the name gives.
    named: Vec<PixelFormat>,
    /// The content is noise, in which no arrangement can be seen.
    is_noise: bool,
}

impl Formats {
    pub fn new(question: &Question<'_>, mut survey: Survey) -> Self {
        let (samples, is_noise) = (&question.hints.samples, survey.is_noise);
        if let Some(format) = question.options.format {
            return Self { all: vec![(format, 0.0)], named: Vec::new(), is_noise };
        }
        let mut named = samples.formats();
        named.retain(|&format| !survey.rules_out(format));
        let has_agreement = named.iter().any(|&format| Storage::of(format) == survey.storage);
        if let Some(&first) = named.first().filter(|_| !has_agreement && samples.states_depth()) {
            (survey.storage, survey.depth) = (Storage::of(first), first.depth());
        }
        named.retain(|&format| Storage::of(format) == survey.storage);
        let mut all: Vec<_> = named.iter().enumerate().map(|(place, &format)| (format, 0.01 * place as f32)).collect();
        all.extend(usual::formats(&survey).into_iter().filter(|usual| !named.contains(&usual.0)));
        all.sort_by_key(|&(format, _)| !samples.allows(format));
        Self { all, named, is_noise }
    }

    pub fn plain(&self) -> PixelFormat {
        self.all[0].0
    }
}

pub struct Prior<'a> {
    question: &'a Question<'a>,
    formats: &'a Formats,
    /// Stripes and ramps may well be smoother when read wrongly, so a drawing has less say than a photograph.
    is_drawing: bool,
    /// The plain readings of the stated sizes that fill the file exactly, each with whether its frames follow on.
    fitting: Vec<(Reading, bool)>,
}

impl<'a> Prior<'a> {
    pub fn new(question: &'a Question<'a>, formats: &'a Formats, is_drawing: bool) -> io::Result<Self> {
        let (content, sizes) = (question.content, question.stated_sizes());
        let layouts = sizes.into_iter().filter_map(|size| question.options.layout(formats.plain(), size).ok());
        let fitting = (layouts.map(|layout| Reading { layout, offset: 0 }))
            .filter(|reading| reading.is_whole(content))
            .map(|reading| Ok((reading, structure::continuity(View { content, reading })? > 0.9)))
            .collect::<io::Result<_>>()?;
        Ok(Self { question, formats, is_drawing, fitting })
    }

    pub fn of(&self, reading: &Reading) -> f32 {
        let Question { content, options, hints, fixed_size } = *self.question;
        let (format, size) = (reading.format(), reading.size());
        let named_size = hints.sizes.iter().find(|named| named.size == size);
        let is_exact = fixed_size.is_some() || named_size.is_some_and(|named| named.is_exact);
        let is_stated = is_exact || named_size.is_some();
        let is_named_format = hints.format().is_some() && hints.samples.allows(format);
        let is_named_padding = (hints.stride.is_some() || hints.padded_height.is_some())
            && hints.stride.is_none_or(|stride| stride == reading.layout.pitches()[0])
            && hints.padded_height.unwrap_or(size.height()) == reading.stored_height();
        let is_as_told = is_named_padding || options.layout(format, size).is_ok_and(|told| told == reading.layout);
        let (is_plain, is_whole) = (format == self.formats.plain(), reading.is_whole(content));
        let rarity = self.formats.all.iter().find(|known| known.0 == format).map_or(0.0, |known| known.1);
        // Some rare format fits almost any wrong size.
        let is_believed = is_plain || (is_whole && rarity < usual::RARE);
        let terms = [
            (true, rarity),
            (!is_stated, usual::rarity(size)),
            (is_stated, if is_exact && is_believed { -EXACT_SIZE } else { -LOOSE_SIZE }),
            (is_named_format, if hints.samples.is_firm && is_whole { -FIRM_FORMAT } else { -LOOSE_FORMAT }),
            (is_named_padding, -LOOSE_SIZE),
            (reading.left_over(content) > 0, PARTIAL_FRAME),
            (reading.offset > 0, HEADER),
            (!is_whole && !is_stated, FREE_HEIGHT),
            (!is_as_told, PADDING),
            (self.is_drawing && is_stated && is_plain, -PLAIN_FORMAT),
            (self.is_drawing && self.defies_the_name(reading, is_stated, is_as_told), DECISIVE),
        ];
        terms.into_iter().filter(|term| term.0).map(|term| term.1).sum()
    }

    /// Whether a reading departs from the name further than a drawing can justify.
    fn defies_the_name(&self, reading: &Reading, is_stated: bool, is_as_told: bool) -> bool {
        let (hints, formats) = (self.question.hints, self.formats);
        let is_whole = reading.is_whole(self.question.content);
        let is_named = formats.named.contains(&reading.format());
        if hints.samples.is_firm && hints.samples.allows(formats.plain()) && !hints.samples.allows(reading.format()) {
            return true;
        } else if self.fitting.is_empty() {
            return hints.exact_size().is_some() && !is_stated && !is_whole;
        }
        let cuts_frames = |(plain, follows_on): &(Reading, bool)| {
            *follows_on && plain.layout.frame_bytes() != reading.layout.frame_bytes()
        };
        let is_unfounded =
            reading.format() != formats.plain() && (formats.is_noise || self.fitting.iter().all(cuts_frames));
        !(is_stated && is_as_told && is_whole) || (is_unfounded && !is_named)
    }
}
