//! From the ranking to what the user is told: the reading, its rivals, and any doubt.

use std::io;
use std::path::Path;

use super::question::Question;
use super::ranking::{self, Ranked, Ranking};
use super::reading::{Reading, View};
use super::{padding, structure, usual};
use crate::base::{Error, Result};
use crate::media::color::Origin;
use crate::media::format::Layout;
use crate::source::raw::RawDescription;
use crate::source::raw::claim::claims;

/// A lead of less than this many bits a sample is no proof.
const CLEAR_LEAD: f32 = 0.04;
/// Rows that show by less than this many bits do not show.
const FAINT_ROWS: f32 = 0.05;
/// Rows that show by more than this are no accident.
const PLAIN_ROWS: f32 = 0.25;
const RUNNERS_UP: usize = 4;

pub fn reach(question: &Question<'_>, path: &Path) -> Result<RawDescription> {
    let ranking = ranking::rank(question).map_err(Error::io(path))?;
    let verdict = Verdict { question, ranking: &ranking };
    if let Some(size) = question.fixed_size.or(question.hints.exact_size()) {
        let stated = question.as_stated(size);
        let has_no_frame = stated.as_ref().is_ok_and(|stated| stated.frames(question.content) == 0);
        let is_excused = |stated| verdict.has_other_video(stated).map_err(Error::io(path));
        match stated {
            Ok(stated) if has_no_frame && !is_excused(&stated)? => return question.answer(&stated),
            Err(error) if ranking.readings.is_empty() => return Err(error),
            _ => {}
        }
    }
    let unknown = || Error::input(path, "no picture can be made out; if it is raw video, pass --size and --format");
    let first = ranking.readings.first().ok_or_else(unknown)?;
    let is_size_guessed = question.size_origin(first.reading.size()) == Origin::Content;
    let best = if is_size_guessed { verdict.trimmed(first.reading).map_err(Error::io(path))? } else { first.reading };
    let rivals = verdict.rivals().map_err(Error::io(path))?;
    let close_rival = rivals.first().filter(|rival| rival.total - first.total < CLEAR_LEAD).map(|rival| rival.reading);

    let mut found = question.answer(&best)?;
    found.is_ambiguous = close_rival.is_some() || (is_size_guessed && ranking.row_gain < FAINT_ROWS);
    // Any bytes can be shown as some picture, which is no help with a file that nothing calls raw.
    let looks_like_video = ranking.row_gain > PLAIN_ROWS && (ranking.is_photographic || !found.is_ambiguous);
    if is_size_guessed && !looks_like_video && !claims(path, question.options) {
        return Err(unknown());
    }
    // Nothing in the content tells the twin apart, so only a close rival goes before it.
    let others = [close_rival, verdict.twin(best), Some(first.reading)].into_iter().flatten();
    for other in others.chain(rivals.iter().map(|rival| rival.reading)).filter(|&other| other != best) {
        let options = other.options(question.options);
        if found.runners_up.len() < RUNNERS_UP && !found.runners_up.contains(&options) {
            found.runners_up.push(options);
        }
    }
    found.warnings = verdict.surprise(&found).into_iter().collect();
    if found.is_ambiguous {
        let cure =
            close_rival.map_or("--size and --format".into(), |rival| rival.options(question.options).to_string());
        found
            .warnings
            .push(format!("the layout is a guess: {}; if the picture looks wrong, try {cure}", found.options));
    }
    Ok(found)
}

struct Verdict<'a> {
    question: &'a Question<'a>,
    ranking: &'a Ranking,
}

impl Verdict<'_> {
    fn view(&self, reading: Reading) -> View<'_> {
        View { content: self.question.content, reading }
    }

    /// Whether a file that is shorter than a `stated` frame holds some other video, and not the start of that frame.
    fn has_other_video(&self, stated: &Reading) -> io::Result<bool> {
        let Some(&Ranked { reading: best, .. }) = self.ranking.readings.first() else { return Ok(false) };
        let is_convincing = if best.size() == stated.size() {
            self.question.hints.samples.allows(best.format()) || self.ranking.is_photographic
        } else if best.layout.pitches()[0] == stated.layout.pitches()[0] {
            let ends_sooner = best.format().plane_count() > 1 && best.size().height() < stated.size().height();
            let seam = structure::seam(self.view(best), 0, best.stored_height() as usize)?;
            ends_sooner && self.ranking.is_photographic && seam > 0.9
        } else {
            self.ranking.is_photographic && self.ranking.row_gain > PLAIN_ROWS
        };
        Ok(is_convincing && best.is_whole(self.question.content))
    }

    fn trimmed(&self, reading: Reading) -> io::Result<Reading> {
        // A drawing's last bar, or the black edge of an old test sequence, is no padding.
        padding::trim(self.view(reading), self.ranking.is_photographic && !usual::is_usual(reading.size()))
    }

    /// The next readings that give other pictures than the first. For grey ones, `nv12` is no rival of `yuv420p`.
    fn rivals(&self) -> io::Result<Vec<Ranked>> {
        let look = |reading: Reading| -> io::Result<_> {
            let samples = (0..3).map(|component| self.view(reading).thumbnail(component));
            let samples = samples.collect::<io::Result<Vec<_>>>()?;
            Ok((reading.size(), reading.layout.frame_bytes(), reading.offset, reading.format().model, samples))
        };
        let (first, mut rivals) = (look(self.ranking.readings[0].reading)?, Vec::new());
        for &other in &self.ranking.readings[1..] {
            if rivals.len() < RUNNERS_UP && look(other.reading)? != first {
                rivals.push(other);
            }
        }
        Ok(rivals)
    }

    /// The same reading with U and V, or R and B, exchanged.
    fn twin(&self, reading: Reading) -> Option<Reading> {
        let format = usual::twin(reading.format()).filter(|_| self.question.options.format.is_none())?;
        let layout = Layout::padded(format, reading.size(), reading.layout.pitches(), Some(reading.stored_height()));
        Some(Reading { layout: layout.ok()?, ..reading })
    }

    /// The warning for a name that was overruled, or that kept quiet about padding or a header.
    fn surprise(&self, found: &RawDescription) -> Option<String> {
        let (hints, given, used) = (self.question.hints, self.question.options, &found.options);
        let (samples, format) = (&hints.samples, found.layout.format());
        let wrong_size = hints.exact_size().filter(|_| found.size_from == Origin::Content);
        let wrong_format = hints.format().filter(|named| {
            let is_wrong = !samples.allows(format) || (samples.states_depth() && named.depth() != format.depth());
            is_wrong && samples.is_firm && found.format_from == Origin::Content
        });
        let wrong = [wrong_size.map(|size| size.to_string()), wrong_format.map(|format| format.to_string())];
        let wrong = wrong.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let has_more = (!used.strides.is_empty() && given.strides.is_empty() && hints.stride.is_none())
            || (used.padded_height.is_some() && given.padded_height.or(hints.padded_height).is_none())
            || used.offset != given.offset;
        if wrong.is_empty() {
            let is_news = has_more && found.size_from != Origin::Content;
            return is_news.then(|| format!("the file seems to have padding or a header; reading it as {used}"));
        }
        Some(format!("the name says {wrong}, but the content does not; reading it as {used}"))
    }
}
