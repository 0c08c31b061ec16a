//! Field matching: finds the neighbouring field that shows the same moment, as one does in telecined film.
//!
//! The decision rests on four frames and on nothing that was shown earlier, so a seek gives the same picture as playing.
//! `kernels/film.cu` takes the same sums on the GPU. They are of the first plane, at 8 bits, over tiles of 4 by 4 missing
//! samples. Within a tile, fine detail and noise cancel, and motion does not.

use std::borrow::Cow;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::plan::{Field, Partner, Plan, row_within};
use crate::base::Result;
use crate::frame::HostView;
use crate::media::format::Word;

const TILE: usize = 4;
/// Combed samples are counted in cells of this many words and missing rows. What is left at the edges is ignored.
pub const CELL: [usize; 2] = [16, 8];
/// A sample is combed if it moves and stands this many codes out from the rows on both sides.
const COMB_STEP: i16 = 8;

/// In 3:2 pulldown, one field in this many repeats the one two before it.
const CYCLE: usize = 5;
/// A repeat has changed this many times less than any other field, which real motion does not do. At the second ratio,
/// nothing can be moving over the film, such as titles that were added as video.
const REPEAT_RATIO: u64 = 4;
const CLEAN_REPEAT_RATIO: u64 = 64;
/// The lean is 1 toward a field of the same moment, and 0 in steady motion. Less is enough to confirm a cadence.
const SURE_LEAN: f64 = 0.6;
const CONFIRMING_LEAN: f64 = 0.15;
/// Of a cell's 128 samples, moving detail makes up to 57 look combed in film, and a wrong match mostly over 64.
const MOST_COMBED_IN_CADENCE: u64 = 64;
const MOST_COMBED_OTHERWISE: u64 = 48;
const INVISIBLY_COMBED: u64 = 16;

/// It mirrors `Evidence` in `kernels/film.cu`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Evidence {
    /// The squared change from each of the first three frames to the next: in the missing rows, then in the kept rows.
    changes: [[u64; 2]; 3],
    /// The squared combing when woven with the field before, with the field after, and of the difference of the two.
    combing: [u64; 3],
    /// The count in the worst cell, when woven with the field before and with the field after.
    most_combed: [u64; 2],
}

impl Evidence {
    pub fn partner(&self, plan: &Plan<'_>) -> Option<Partner> {
        let is_first = plan.field == Field::First;
        let has_both = plan.is_present[if is_first { 0 } else { 2 }];
        let [before, after, between] = self.combing.map(|energy| energy as f64);
        let lean =
            |partner| (if partner == Partner::After { before - after } else { after - before }) / (between + 1.0);
        let combed = |partner: Partner| self.most_combed[partner as usize];

        if let Some((phase, is_clean)) = self.cadence(plan) {
            let partner = match phase {
                0 | 3 => Partner::After,
                1 => plan.partner_in_frame(),
                _ => Partner::Before,
            };
            // A clean repeat proves its own three fields. Around them, an edit can have broken the cadence.
            let most_combed = if is_clean { MOST_COMBED_OTHERWISE } else { INVISIBLY_COMBED };
            let is_proven = phase == 1 || (is_clean && phase < 3);
            let is_confirmed = match has_both {
                true => is_proven || lean(partner) > CONFIRMING_LEAN || combed(partner) <= most_combed,
                false => partner == plan.partner_in_frame(),
            };
            if is_confirmed && (is_clean || combed(partner) <= MOST_COMBED_IN_CADENCE) {
                return Some(partner);
            }
        }
        let is_sure = |&partner: &Partner| lean(partner) > SURE_LEAN && combed(partner) <= MOST_COMBED_OTHERWISE;
        [Partner::Before, Partner::After].into_iter().find(is_sure).filter(|_| has_both)
    }

    /// How many fields this one comes after the first of a film frame that has three, and whether the repeat is clean.
    fn cadence(&self, plan: &Plan<'_>) -> Option<(usize, bool)> {
        let own = 2 + usize::from(plan.field == Field::Second);
        let change_from = |field: usize| {
            let is_known = plan.is_present[field / 2] && plan.is_present[field / 2 + 1];
            is_known.then(|| (field % CYCLE, self.changes[field / 2][usize::from(field % 2 == own % 2)]))
        };
        let changes: Vec<(usize, u64)> = (0..6).filter_map(change_from).collect();
        let &(repeat, _) = changes.iter().min_by_key(|(_, change)| change)?;
        let (repeats, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(|&(field, _)| field == repeat);
        let repeated = repeats.iter().map(|&(_, change)| change).max()?;
        let moved = others.iter().map(|&(_, change)| change).min()?;
        let is_clean = repeated * CLEAN_REPEAT_RATIO < moved;
        // At the end of a video, there can be a single field to compare with.
        let is_repeat = is_clean || (others.len() > 1 && repeated * REPEAT_RATIO < moved);
        is_repeat.then_some(((own + CYCLE - repeat) % CYCLE, is_clean))
    }

    fn merge(mut self, other: Self) -> Self {
        let sums = self.changes.as_flattened_mut().iter_mut().chain(&mut self.combing);
        for (sum, more) in sums.zip(other.changes.as_flattened().iter().chain(&other.combing)) {
            *sum += more;
        }
        self.most_combed = [0, 1].map(|side| self.most_combed[side].max(other.most_combed[side]));
        self
    }
}

/// The number of whole cells across and down.
pub fn cells(plan: &Plan<'_>) -> [usize; 2] {
    let (format, size) = (plan.frames[1].format(), plan.frames[1].size());
    [format.row_bytes(0, size) / format.word.bytes() / CELL[0], format.rows(0, size) / 2 / CELL[1]]
}

pub fn measure(plan: &Plan<'_>) -> Result<Evidence> {
    let (frames, [across, down]) = (plan.host_views()?, cells(plan));
    let bands = (0..down).into_par_iter().map(|band| measure_band(plan, &frames, band, across * CELL[0]));
    Ok(bands.reduce(Evidence::default, Evidence::merge))
}

/// Measures one row of cells. Each stage is a plain loop over a row, which the compiler vectorises.
fn measure_band(plan: &Plan<'_>, frames: &[HostView<'_>; 4], band: usize, width: usize) -> Evidence {
    let [previous, before, current, after, next] = plan.by_field(frames.each_ref());
    let height = current.format().rows(0, current.size());
    let (mut evidence, mut combed) = (Evidence::default(), [(); 2].map(|()| vec![0u8; width]));
    for tile_row in 0..CELL[1] / TILE {
        let mut changes = [(); 6].map(|()| vec![0i16; width]);
        let mut combing = [(); 2].map(|()| vec![0i16; width]);
        for pair in 0..TILE {
            let kept = 2 * (band * CELL[1] + tile_row * TILE + pair) + plan.kept_parity;
            let missing = kept ^ 1;
            for (index, sums) in changes.iter_mut().enumerate() {
                let [from, to] = [0, 1].map(|step| bytes(plan, &frames[index / 2 + step], [missing, kept][index % 2]));
                for ((sum, &from), &to) in sums.iter_mut().zip(&*from).zip(&*to) {
                    *sum += i16::from(to) - i16::from(from);
                }
            }
            let row = |view, down| bytes(plan, view, row_within(missing, down, height));
            let shared = [(current, -1), (current, 1), (previous, -1), (next, -1), (before, 0), (after, 0)];
            let shared = shared.map(|(view, down)| row(view, down));
            let [above, below, earlier, later, one, other] = shared.each_ref().map(|row| &row[..width]);
            for (side, view) in [before, after].into_iter().enumerate() {
                let outer = [row(view, -2), row(view, 2)];
                let (own, [up, down]) = ([one, other][side], outer.each_ref().map(|row| &row[..width]));
                let (sums, counts) = (&mut combing[side][..width], &mut combed[side][..width]);
                for x in 0..width {
                    let [own, above, below] = [i16::from(own[x]), above[x].into(), below[x].into()];
                    let (outer, near) = (i16::from(up[x]) + i16::from(down[x]), above + below);
                    sums[x] += outer + 6 * own - 4 * near;
                    let own_motion = (i16::from(earlier[x]) - above).abs().max((i16::from(later[x]) - above).abs());
                    let motion = own_motion.max((i16::from(one[x]) - i16::from(other[x])).abs());
                    let step = (own - above.max(below)).max(above.min(below) - own);
                    let is_sharp = (outer + 4 * own - 3 * near).abs() > 6 * COMB_STEP;
                    counts[x] += u8::from((motion.min(step) > COMB_STEP) & is_sharp);
                }
            }
        }
        for (energy, sums) in evidence.changes.as_flattened_mut().iter_mut().zip(&changes) {
            *energy += tiles(sums).map(squared).sum::<u64>();
        }
        for (before, after) in tiles(&combing[0]).zip(tiles(&combing[1])) {
            for (energy, sum) in evidence.combing.iter_mut().zip([before, after, before - after]) {
                *energy += squared(sum);
            }
        }
    }
    let count = |cell: &[u8]| cell.iter().copied().map(u64::from).sum();
    evidence.most_combed = combed.map(|counts| counts.chunks(CELL[0]).map(count).max().unwrap_or(0));
    evidence
}

fn tiles(columns: &[i16]) -> impl Iterator<Item = i32> {
    columns.as_chunks::<TILE>().0.iter().map(|tile| tile.iter().copied().map(i32::from).sum())
}

fn squared(sum: i32) -> u64 {
    u64::from(sum.unsigned_abs()).pow(2)
}

/// The high 8 bits of the lowest sample in each word of a row of the first plane.
fn bytes<'a>(plan: &Plan<'_>, view: &HostView<'a>, y: usize) -> Cow<'a, [u8]> {
    let (row, shift) = (view.row(0, y), plan.shift + plan.depth - 8);
    match view.format().word {
        Word::U8 => row.into(),
        Word::U16Le => row.as_chunks().0.iter().map(|&word| (u16::from_le_bytes(word) >> shift) as u8).collect(),
        Word::U16Be => row.as_chunks().0.iter().map(|&word| (u16::from_be_bytes(word) >> shift) as u8).collect(),
        _ => row.as_chunks().0.iter().map(|&word| (u32::from_le_bytes(word) >> shift) as u8).collect(),
    }
}
