//! Checks that an opaque source came out opaque.

use super::causes::Cause;
use super::memory::WriteMode;
use super::problem::Problem;
use super::subset::PixelSubset;
use super::verdict::Finding;
use super::wording::words;

/// Alpha is read at this many written pixels.
const PIXELS: usize = 500;
/// This share of them is passed over at each end, as stray pixels are a finding of their own.
const STRAY_SHARE: f32 = 0.05;

/// Any steady alpha that shows the picture is taken to be meant.
pub fn finding(problem: &Problem, writing: WriteMode) -> Option<Finding> {
    let output = &problem.output;
    // A source that has alpha of its own may be transparent.
    let layout =
        output.alpha_layout(writing).filter(|_| output.format.has_alpha() && !problem.source.format.has_alpha())?;
    let read = |[x, y]: [usize; 2]| Some(layout.read(&output.samples, x, y)).filter(|alpha| !alpha.is_nan());
    let mut alphas: Vec<_> = PixelSubset::random(problem, PIXELS).points.into_iter().filter_map(read).collect();
    alphas.sort_by(f32::total_cmp);
    let strays = (alphas.len() as f32 * STRAY_SHARE) as usize;
    let (low, high) = (*alphas.get(strays)?, alphas[alphas.len() - 1 - strays]);
    // Opaque is 1 in floats and 255 in bytes, and either may be stored in a deeper type by mistake.
    let shallower_opaque = if problem.depths.output == 16 { 255.0 } else { 1.0 };
    let max = problem.depths.output_max();
    let (label, what) = if high <= shallower_opaque {
        (
            if high < 1.0 { "alpha left at zero".into() } else { format!("alpha of {high}") },
            format!("has an alpha of {high} where opaque is {max}, so it is invisible wherever alpha counts"),
        )
    } else if high - low > problem.depths.one_code() {
        ("uneven alpha".into(), format!("has an alpha that runs from {low} to {high}, as if it was never written"))
    } else {
        return None;
    };
    let cure = "Make it opaque. If the fourth byte of a pixel is only padding, give its format as rgb0 or the like.";
    Some(Finding::new(Cause::Alpha, true, words(label, what, cure), 0.0))
}
