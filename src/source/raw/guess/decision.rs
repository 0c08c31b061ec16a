//! Turns the ranking into what the user is told: the chosen layout, the runners-up and any warnings.

use std::io;
use std::path::Path;

use super::candidate::{Candidate, CandidateView};
use super::input::GuessInput;
use super::ranking::{self, Ranking, ScoredCandidate};
use super::{padding, plausibility, structure, usual};
use crate::base::{Error, Result};
use crate::media::color::Origin;
use crate::media::format::{Model, PixelFormat};
use crate::source::raw::claim::claims;
use crate::source::raw::{RawDescription, RawOptions};

/// The guess is ambiguous if the best candidate leads by fewer bits per sample than this.
const CLEAR_LEAD: f32 = 0.04;
/// A row gain below this many bits means that no pitch was detected.
const WEAK_ROW_GAIN: f32 = 0.05;
/// A row gain above this many bits does not arise by chance.
const STRONG_ROW_GAIN: f32 = 0.25;
const RUNNERS_UP: usize = 4;

pub fn decide(input: &GuessInput<'_>, path: &Path) -> Result<RawDescription> {
    let ranking = ranking::rank(input).map_err(Error::io(path))?;
    let decision = Decision { input, ranking: &ranking };
    if let Some(size) = input.fixed_size.or(input.hints.exact_size()) {
        let stated = input.as_stated(size);
        let has_no_frame = stated.as_ref().is_ok_and(|stated| stated.frames(input.content) == 0);
        let holds_other_video = |stated| decision.has_other_video(stated).map_err(Error::io(path));
        match stated {
            Ok(stated) if has_no_frame && !holds_other_video(&stated)? => return input.describe(&stated),
            Err(error) if ranking.candidates.is_empty() => return Err(error),
            _ => {}
        }
    }
    let unknown = || Error::input(path, "no picture can be made out; if it is raw video, pass --size and --format");
    let first = ranking.candidates.first().ok_or_else(unknown)?;
    let is_size_guessed = input.size_origin(first.candidate.size()) == Origin::Content;
    let best =
        if is_size_guessed { decision.trimmed(first.candidate).map_err(Error::io(path))? } else { first.candidate };
    let alternatives = decision.alternatives().map_err(Error::io(path))?;
    let close_alternative =
        alternatives.first().filter(|next| next.total - first.total < CLEAR_LEAD).map(|next| next.candidate);

    let mut found = input.describe(&best)?;
    let is_format_guessed = found.format_from == Origin::Content;
    let is_picture = !(is_size_guessed || is_format_guessed)
        || plausibility::is_picture(decision.view(best)).map_err(Error::io(path))?;
    let has_no_rows = is_size_guessed && ranking.row_gain < WEAK_ROW_GAIN;
    // A mosaic's red looks like its blue, so its order is always in doubt, but that it is a picture need not be.
    let is_same_mosaic =
        |other: &Candidate| other.format().model == Model::Bayer && other.layout.pitches() == best.layout.pitches();
    let is_doubtful = close_alternative.is_some_and(|other| !is_same_mosaic(&other)) || has_no_rows || !is_picture;
    found.is_ambiguous = is_doubtful || close_alternative.is_some();
    // Any bytes can be shown as some picture. A file that nothing marks as raw must therefore look like video.
    let looks_like_video = ranking.row_gain > STRONG_ROW_GAIN && (ranking.is_photographic || !is_doubtful);
    if is_size_guessed && !looks_like_video && !claims(path, input.options) {
        return Err(unknown());
    }
    // The content cannot rule out swapped channels, so only a close alternative is listed before that variant.
    let others = close_alternative.into_iter().chain(decision.reordered(best)).chain([first.candidate]);
    for other in others.chain(alternatives.iter().map(|next| next.candidate)).filter(|&other| other != best) {
        let options = other.options(input.options);
        if found.runners_up.len() < RUNNERS_UP && !found.runners_up.contains(&options) {
            found.runners_up.push(options);
        }
    }
    if let Some(warning) = decision.mismatch_warning(&found) {
        found.warnings.push(warning);
    }
    if !is_picture {
        let advice = "it may be tiled, compressed or in an unknown layout, or need --size and --format";
        found
            .warnings
            .push(format!("no reading gives a good picture, and the least bad is {}; {advice}", found.options));
    } else if found.is_ambiguous {
        let advice =
            close_alternative.map_or("--size and --format".into(), |next| next.options(input.options).to_string());
        found
            .warnings
            .push(format!("the layout is a guess: {}; if the picture looks wrong, try {advice}", found.options));
    }
    Ok(found)
}

struct Decision<'a> {
    input: &'a GuessInput<'a>,
    ranking: &'a Ranking,
}

impl Decision<'_> {
    fn view(&self, candidate: Candidate) -> CandidateView<'_> {
        CandidateView { content: self.input.content, candidate }
    }

    /// Whether a file that is shorter than a `stated` frame holds some other video, and not the start of that frame.
    fn has_other_video(&self, stated: &Candidate) -> io::Result<bool> {
        let Some(&ScoredCandidate { candidate: best, .. }) = self.ranking.candidates.first() else { return Ok(false) };
        let is_convincing = if best.size() == stated.size() {
            self.input.hints.samples.allows(best.format()) || self.ranking.is_photographic
        } else if best.layout.pitches()[0] == stated.layout.pitches()[0] {
            let ends_sooner = best.format().plane_count() > 1 && best.size().height() < stated.size().height();
            let seam = structure::seam(self.view(best), 0, best.stored_height() as usize)?;
            ends_sooner && self.ranking.is_photographic && seam > 0.9
        } else {
            self.ranking.is_photographic && self.ranking.row_gain > STRONG_ROW_GAIN
        };
        Ok(is_convincing && best.fills_file(self.input.content))
    }

    fn trimmed(&self, candidate: Candidate) -> io::Result<Candidate> {
        // The last bar of a test pattern, or the black edge of an old test sequence, is not padding.
        padding::trim(self.view(candidate), self.ranking.is_photographic && !usual::is_usual(candidate.size()))
    }

    /// Returns the next best candidates whose pictures differ from the winner's. For a grey picture, `nv12` is
    /// therefore no alternative to `yuv420p`.
    fn alternatives(&self) -> io::Result<Vec<ScoredCandidate>> {
        let look = |candidate: Candidate| -> io::Result<_> {
            let samples = (0..3).map(|component| self.view(candidate).thumbnail(component));
            let samples = samples.collect::<io::Result<Vec<_>>>()?;
            let format = candidate.format();
            Ok((
                candidate.size(),
                candidate.frames(self.input.content),
                candidate.offset,
                format.model,
                format.red_site,
                samples,
            ))
        };
        let first = look(self.ranking.candidates[0].candidate)?;
        let mut alternatives = Vec::new();
        for &other in &self.ranking.candidates[1..] {
            if alternatives.len() < RUNNERS_UP && look(other.candidate)? != first {
                alternatives.push(other);
            }
        }
        Ok(alternatives)
    }

    /// The same candidate with U and V, or R and B, exchanged. A mosaic gets all its other orders.
    fn reordered(&self, candidate: Candidate) -> Vec<Candidate> {
        let own = candidate.format();
        let is_other_order =
            |format: &PixelFormat| PixelFormat { name: own.name, red_site: own.red_site, ..*format } == own;
        let mosaics = PixelFormat::all().filter(is_other_order).filter(|_| own.model == Model::Bayer);
        let formats = own.swapped_twin().into_iter().chain(mosaics).filter(|_| self.input.options.format.is_none());
        let with_format = |format| {
            let options = RawOptions { format: Some(format), ..candidate.options(self.input.options) };
            Some(Candidate { layout: options.layout(format, candidate.size()).ok()?, ..candidate })
        };
        formats.filter_map(with_format).collect()
    }

    /// The warning for a name that the content overruled, or that did not mention padding or a header.
    fn mismatch_warning(&self, found: &RawDescription) -> Option<String> {
        let hints = self.input.hints;
        let given = self.input.options;
        let used = &found.options;
        let samples = &hints.samples;
        let format = found.layout.format();
        let wrong_size = hints.exact_size().filter(|_| found.size_from == Origin::Content);
        let wrong_format = hints.format().filter(|named| {
            let is_wrong = !samples.allows(format) || (samples.states_depth() && named.depth() != format.depth());
            is_wrong && samples.is_from_file_name && found.format_from == Origin::Content
        });
        let wrong = [wrong_size.map(|size| size.to_string()), wrong_format.map(|format| format.to_string())];
        let wrong = wrong.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let has_more = (!used.strides.is_empty() && given.strides.is_empty() && hints.stride.is_none())
            || (used.padded_height.is_some() && given.padded_height.or(hints.padded_height).is_none())
            || (!used.plane_offsets.is_empty() && given.plane_offsets.is_empty())
            || (used.frame_stride.is_some() && given.frame_stride.is_none())
            || (used.offset.is_some() && given.offset.is_none());
        if wrong.is_empty() {
            let is_unexpected = has_more && found.size_from != Origin::Content;
            return is_unexpected.then(|| format!("the file seems to have padding or a header; reading it as {used}"));
        }
        Some(format!("the name says {wrong}, but the content does not; reading it as {used}"))
    }
}
