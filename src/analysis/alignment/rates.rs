//! Finds by content how two inputs of different rates go together.

use super::timing::cadence;
use super::window::{GAP_COST, Stretch, Window};
use super::{Footage, Likeness};
use crate::analysis::pairing::{Pairing, Partner};
use crate::base::Result;

/// The offset is sought on this many frames of A, and up to half as many of B either way.
const TRIED_FRAMES: usize = 64;
/// Any but the expected pairing must earn this much more for each pair.
const MARGIN: f64 = 0.25;
/// The frames of B that are read grow with its rate up to this ratio, which bounds the cost of the search.
const LARGEST_RATE_RATIO: f64 = 4.0;

/// For inputs of different cadences, returns the pairing by time that their first frames support. It is `None` if one
/// only states a wrong rate, as a bare bitstream does, so that their frames go together one for one.
pub fn pairing_by_time(a: &mut Footage, b: &mut Footage, likeness: &mut Likeness) -> Result<Option<Pairing>> {
    let (a_source, b_source) = (a.source().clone(), b.source().clone());
    let are_files = !a_source.is_pipe() && !b_source.is_pipe();
    let are_as_long = are_files && a_source.frame_count()? == b_source.frame_count()?;
    let of_b = (TRIED_FRAMES as f64 * (cadence(&a_source)? / cadence(&b_source)?).clamp(1.0, LARGEST_RATE_RATIO))
        as usize
        + TRIED_FRAMES / 2;
    let stretch = |footage: &mut Footage, count: usize| {
        let signatures = footage.signatures(0, count.min(footage.reach()))?;
        Result::Ok(Stretch { signatures, reaches_end: false })
    };
    let window = Window::new([stretch(a, TRIED_FRAMES)?, stretch(b, of_b)?]);

    let ([rows, columns], timelines) = (window.sides(), (a_source.timeline(), b_source.timeline()));
    let pairs = |pairing: &Pairing| -> Vec<[usize; 2]> {
        let partners = (0..rows).map(|row| (row, pairing.partner(row, &timelines.0, &timelines.1)));
        partners
            .filter_map(|(row, partner)| Some([row, Partner::frame(partner).filter(|&column| column < columns)?]))
            .collect()
    };
    // A pairing earns by its mean, because the two kinds reach different numbers of frames.
    let merit = |pairing: &Pairing| {
        let pairs = pairs(pairing);
        let sum: f64 = pairs.iter().map(|&pair| window.merit(pair)).sum();
        let is_expected = pairing.offset == 0 && pairing.is_by_time != are_as_long;
        let doubt =
            if is_expected { 0.0 } else { GAP_COST + MARGIN * (pairs.len() + pairing.offset.unsigned_abs()) as f64 };
        (sum - doubt) / pairs.len().max(rows.min(columns) / 2).max(1) as f64
    };
    let reach = TRIED_FRAMES as isize / 2;
    let candidates = (-reach..=reach)
        .flat_map(|offset| [false, true].map(|is_by_time| Pairing { is_by_time, offset, ..Pairing::default() }));
    let (_, best) = candidates
        .map(|pairing| (merit(&pairing), pairing))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are some");
    if !best.is_by_time {
        return Ok(None);
    }
    for [a, b] in pairs(&best).into_iter().map(|pair| window.signatures(pair)) {
        likeness.add(a, b);
    }
    Ok(Some(best))
}
