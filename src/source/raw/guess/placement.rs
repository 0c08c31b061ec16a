//! Finds where a device has put the planes and frames of a picture whose size is known: with gaps between them, with a
//! header before each frame, or with last rows that are not padded.

use std::io;

use super::borders::Borders;
use super::candidate::{Candidate, CandidateView, period, spread};
use super::candidate_list::{MAX_HEADER, MAX_PADDED_ROWS};
use super::input::GuessInput;
use super::prior::FormatList;
use super::roughness::{Roughness, mean};
use super::storage::SampleStorage;
use super::{padding, plausibility, structure};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::source::raw::spacing::Spacing;

// These weights are in bits per sample, like roughness.
/// This is lost if no border shows at all.
const BORDERS: f32 = 1.6;
/// This is lost if the gaps are the whole file. It makes the reading that explains the most bytes win.
const GAPS: f32 = 0.15;
const PICTURE_IN_GAPS: f32 = 1.0;
/// Each option that a reading needs costs this much, so that the plainest of equal readings wins.
const EACH_OPTION: f32 = 0.005;
const UNNAMED_FORMAT: f32 = 0.2;
/// A placement must beat a plain reading that fills the file by this much.
const MARGIN: f32 = 0.12;
const PARTIAL_FRAME: f32 = 0.15;

/// A plain reading that fills the file and shows this share of its borders is not questioned.
const CLEAR_BORDERS: f32 = 0.9;
/// A placement must show this share. Padding that repeats the picture's edge hides half of them.
const FEWEST_BORDERS: f32 = 0.48;
/// In a smaller picture, some borders show by chance.
const SHORTEST_SIDE: u32 = 48;
/// Allocators align to at most 1 MiB.
const ALIGNMENT_POWERS: std::ops::RangeInclusive<u32> = 4..=20;
/// A frame's buffer is at most this many times its picture, and one alignment more.
const LARGEST_BUFFER: u64 = 3;
/// For each format, this many placements of the first frame are tried with every frame stride.
const LAYOUTS_KEPT: usize = 4;
/// This many candidates get the whole score, which reads more of the file.
const FINALISTS: usize = 24;

/// Returns the placements that beat `incumbent`, the best plain candidate, with their totals. The best comes first.
/// `pitches` are those that were seen in the content.
pub fn find(
    input: &GuessInput<'_>,
    formats: &FormatList,
    roughness: &mut Roughness,
    pitches: &[usize],
    incumbent: Option<Candidate>,
) -> io::Result<Vec<(Candidate, f32)>> {
    let (content, sizes) = (input.content, input.stated_sizes());
    let mut search = PlacementSearch { input, formats, roughness, borders: Borders::new(content) };
    let is_stated = |candidate: &Candidate| sizes.contains(&candidate.size());
    let Some(size) = incumbent.filter(is_stated).map(|it| it.size()).or(input.fixed_size).or(input.hints.exact_size())
    else {
        return Ok(Vec::new());
    };
    if size.width().min(size.height()) < SHORTEST_SIDE {
        return Ok(Vec::new());
    }
    let mut to_beat = f32::MAX;
    if let Some(incumbent) = incumbent {
        let fills_file = incumbent.left_over(content) == 0;
        if fills_file && is_stated(&incumbent) && search.borders.of(incumbent)? >= CLEAR_BORDERS {
            return Ok(Vec::new());
        }
        // One that contradicts the name must be the better picture by far.
        let contradiction = if is_stated(&incumbent) { 0.0 } else { UNNAMED_FORMAT + MARGIN };
        to_beat = search.total(incumbent)? + contradiction + if fills_file { -MARGIN } else { PARTIAL_FRAME - MARGIN };
    }
    // Drawn content is smooth in many formats, so it cannot argue for both another format and gaps.
    let settled = incumbent.filter(|it| is_stated(it) && it.fills_file(content) && !search.roughness.is_photographic());
    let mut scored = Vec::new();
    for &(format, _) in formats.all.iter().filter(|known| settled.is_none_or(|it| it.format() == known.0)) {
        for candidate in search.candidates(format, size, pitches)? {
            let options = candidate.options(input.options);
            // The ranking has already had its say on plain ones.
            if options.frame_stride.is_some() || !options.plane_offsets.is_empty() {
                scored.push((candidate, search.rough_total(candidate)?));
            }
        }
    }
    scored.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut finalists = Vec::new();
    for (candidate, _) in scored.into_iter().take(FINALISTS) {
        let total = search.total(candidate)?;
        if total < to_beat && search.is_convincing(candidate)? && !search.skips_frames(candidate, incumbent)? {
            finalists.push((candidate, total));
        }
    }
    finalists.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(finalists)
}

struct PlacementSearch<'a> {
    input: &'a GuessInput<'a>,
    formats: &'a FormatList,
    roughness: &'a mut Roughness,
    borders: Borders<'a>,
}

impl PlacementSearch<'_> {
    fn view(&self, candidate: Candidate) -> CandidateView<'_> {
        CandidateView { content: self.input.content, candidate }
    }

    /// The part of the total that needs little reading.
    fn rough_total(&mut self, candidate: Candidate) -> io::Result<f32> {
        let (format, hints) = (candidate.format(), self.input.hints);
        let picture_bytes = Layout::tight(format, candidate.size()).frame_bytes() as f32;
        let options = candidate.options(self.input.options).to_string().matches("--").count();
        let is_against_name = hints.format().is_some() && !hints.samples.allows(format);
        Ok(self.roughness.cost(&candidate)
            + self.formats.rarity(format)
            + UNNAMED_FORMAT * f32::from(is_against_name)
            + BORDERS * (1.0 - self.borders.of(candidate)?)
            + GAPS * (1.0 - picture_bytes / candidate.spacing.stride as f32)
            + EACH_OPTION * options as f32)
    }

    fn total(&mut self, candidate: Candidate) -> io::Result<f32> {
        let details =
            structure::components(self.view(candidate))? + PICTURE_IN_GAPS * self.picture_in_gap(candidate)?;
        Ok(self.rough_total(candidate)? + details)
    }

    fn is_convincing(&mut self, candidate: Candidate) -> io::Result<bool> {
        // The first plane of any format is a fine grey picture, and so is the start of a frame that was cut short.
        let hides_planes =
            self.picture_in_gap(candidate)? > if candidate.format().plane_count() == 1 { 0.03 } else { 0.3 };
        Ok(self.borders.of(candidate)? >= FEWEST_BORDERS
            && !hides_planes
            && structure::components(self.view(candidate))? < 0.15
            && !padding::hides_picture(self.view(candidate))?
            && plausibility::is_picture(self.view(candidate))?)
    }

    /// Whether the gap after each frame is whole frames of `plain` with something on them. Drawn stripes pass for filler.
    fn skips_frames(&self, candidate: Candidate, plain: Option<Candidate>) -> io::Result<bool> {
        let is_multiple = |plain: &Candidate| {
            let [own, of_plain] = [candidate, *plain].map(|it| it.spacing.stride);
            plain.fills_file(self.input.content)
                && plain.size() == candidate.size()
                && own > of_plain
                && own % of_plain == 0
        };
        let Some(plain) = plain.filter(is_multiple) else { return Ok(false) };
        let middle = plain.layout.row(0, plain.size().height() as usize / 2);
        let at = plain.offset + candidate.spacing.stride - plain.spacing.stride + middle.start as u64;
        let is_in_gap = at >= candidate.offset + candidate.spacing.stored as u64;
        let row = self.input.content.read(at, middle.len())?;
        // Filler repeats within a few bytes, if it varies at all.
        Ok(is_in_gap && row.iter().zip(row.iter().skip(24)).any(|(a, b)| a != b))
    }

    /// The share of a frame that lies after its last sample and looks like more picture.
    fn picture_in_gap(&self, candidate: Candidate) -> io::Result<f32> {
        const PLACES: u32 = 12;
        let (content, Spacing { stride, stored }) = (self.input.content, candidate.spacing);
        let (length, pitch) =
            (candidate.layout.row(0, 0).len(), candidate.layout.pitches()[0] * period(candidate.format()));
        let gap = stride.min(content.length).saturating_sub((stored + 2 * pitch) as u64);
        let read =
            |at| content.read(at, length.min(512)).map(|bytes| SampleStorage::of(candidate.format()).to_8_bit(&bytes));
        let mut looks = Vec::new();
        for place in spread(1 << 16, PLACES).filter(|_| gap > 0) {
            let at = candidate.offset + stored as u64 + ((gap * u64::from(place)) >> 16) / pitch as u64 * pitch as u64;
            let (row, next) = (read(at)?, read(at + pitch as u64)?);
            looks.push(f32::from(!next.is_empty() && !padding::is_filler(&next, &row)));
        }
        Ok(mean(looks) * gap as f32 / stride as f32)
    }

    fn candidates(&mut self, format: PixelFormat, size: Size, pitches: &[usize]) -> io::Result<Vec<Candidate>> {
        let GuessInput { content, options, .. } = *self.input;
        let (mut candidates, mut placed) = (Vec::new(), Vec::new());
        for rows in self.row_layouts(format, size, pitches) {
            let strides = self.frame_strides(&rows);
            for layout in plane_layouts(rows, self.input) {
                let Some(first) = Candidate::new(layout, None) else { continue };
                if first.spacing.stored as u64 <= content.length + 1 {
                    placed.push((self.borders.of_frame(first, 0)?, layout, strides.clone()));
                }
            }
            // A header takes up what the frames leave.
            for stride in strides.into_iter().filter(|_| options.offset.is_none()) {
                let offset = stride.saturating_sub(rows.frame_bytes() as u64);
                let is_header = (1..=MAX_HEADER).contains(&offset) && offset.is_multiple_of(format.word.bytes() as u64);
                candidates.extend(
                    Candidate::new(rows, Some(stride)).filter(|_| is_header).map(|it| Candidate { offset, ..it }),
                );
            }
        }
        placed.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, layout, mut strides) in placed.into_iter().take(LAYOUTS_KEPT) {
            if options.frame_stride.is_none() {
                // The last frame may lack its padding.
                let aligned = ALIGNMENT_POWERS.map(|power| (layout.frame_bytes() as u64).next_multiple_of(1 << power));
                strides.extend(aligned.chain([layout.frame_bytes() as u64]));
            }
            strides.sort_unstable();
            strides.dedup();
            candidates.extend(strides.into_iter().filter_map(|stride| Candidate::new(layout, Some(stride))));
        }
        let is_whole = |candidate: &Candidate| {
            let (frames, Spacing { stride, stored }) = (candidate.frames(content), candidate.spacing);
            let end = |last: u64| (frames - 1).saturating_mul(stride).saturating_add(last) == content.length;
            frames > 0 && [stride, stored as u64, candidate.layout.frame_bytes() as u64].into_iter().any(end)
        };
        candidates.retain(is_whole);
        Ok(candidates)
    }

    /// The stacked layouts with the two pitches at which rows are the most alike.
    fn row_layouts(&mut self, format: PixelFormat, size: Size, seen: &[usize]) -> Vec<Layout> {
        let options = self.input.options;
        if !options.strides.is_empty() {
            return Vec::from_iter(Layout::padded(format, size, &options.strides, None).ok());
        }
        let row_bytes = format.row_bytes(0, size);
        let aligned = (0..=10).map(|power| row_bytes.next_multiple_of(1 << power));
        let mut pitches: Vec<_> = aligned
            .chain(seen.iter().copied())
            .filter(|pitch| (row_bytes..2 * row_bytes + 256).contains(pitch))
            .collect();
        pitches.sort_unstable();
        pitches.dedup();
        let mut costed: Vec<_> =
            pitches.into_iter().map(|pitch| (self.roughness.vertical_cost(pitch * period(format)), pitch)).collect();
        costed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut layouts = Vec::new();
        for &(_, pitch) in costed.iter().take(2).filter(|(cost, _)| *cost <= costed[0].0 + 0.02) {
            // The other planes are padded in proportion, or aligned by themselves.
            let own = [16, 64, 128, 256].map(|alignment| Layout::aligned(format, size, alignment));
            for layout in Layout::padded(format, size, &[pitch], None).into_iter().chain(own) {
                if layout.pitches()[0] == pitch && !layouts.contains(&layout) {
                    layouts.push(layout);
                }
            }
        }
        layouts
    }

    /// The strides that divide the file into frames that could hold these `rows`.
    fn frame_strides(&self, rows: &Layout) -> Vec<u64> {
        /// A file of more frames than this is not searched for every divisor.
        const MOST_FRAMES: u64 = 1 << 20;
        if let Some(stride) = self.input.options.frame_stride {
            return vec![stride];
        }
        let length = self.input.content.length;
        let shortest = (Layout::tight(rows.format(), rows.size()).frame_bytes() as u64 - 1).max(1);
        let longest = LARGEST_BUFFER * rows.frame_bytes() as u64 + (1 << ALIGNMENT_POWERS.end());
        let counts = length.div_ceil(longest).max(1)..=(length / shortest).min(MOST_FRAMES);
        counts.rev().filter(|&count| length.is_multiple_of(count)).map(|count| length / count).take(16).collect()
    }
}

/// The ways in which allocators place planes with the pitches of `rows`. The plainest comes first.
fn plane_layouts(rows: Layout, input: &GuessInput<'_>) -> Vec<Layout> {
    let (format, size, options) = (rows.format(), rows.size(), input.options);
    let tall = |height| Layout::padded(format, size, rows.pitches(), Some(height)).ok();
    let aligned = (0..=MAX_PADDED_ROWS.ilog2()).map(|power| size.height().next_multiple_of(1 << power));
    let heights: Vec<_> =
        options.padded_height.map_or_else(|| aligned.chain(input.hints.padded_height).collect(), |given| vec![given]);
    let stacked: Vec<_> = heights.into_iter().filter_map(tall).collect();
    if !options.plane_offsets.is_empty() {
        return Vec::from_iter(stacked.first().and_then(|layout| layout.with_offsets(&options.plane_offsets).ok()));
    }
    let placed = |length_of: &dyn Fn(usize) -> usize| {
        let starts = (0..format.plane_count()).map(|plane| (0..plane).map(length_of).sum());
        rows.with_offsets(&starts.collect::<Vec<_>>()).ok()
    };
    let unpadded = placed(&|plane| rows.visible_end(plane) - rows.plane(plane).start);
    let apart = stacked.iter().flat_map(|layout| {
        ALIGNMENT_POWERS.filter_map(|power| placed(&|plane| layout.plane(plane).len().next_multiple_of(1 << power)))
    });
    let mut layouts: Vec<Layout> = Vec::new();
    for layout in stacked.iter().copied().chain(unpadded).chain(apart) {
        if layouts.iter().all(|known| known.offsets() != layout.offsets()) {
            layouts.push(layout);
        }
    }
    layouts
}
