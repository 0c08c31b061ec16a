//! An encode that drops frames all along, as a lower rate does. Its gaps are too many to be proved one by one.

use super::window::Window;

/// A smaller ratio of lengths leaves the gaps far enough apart.
const LEAST_RATIO: f64 = 1.1;
/// Fewer gaps than this in one search make no pattern.
const FEWEST_GAPS: usize = 3;
/// The frames that are seen to be dropped may be this many times more or fewer than the lengths imply.
const RATE_TOLERANCE: f64 = 1.6;
/// Each frame by which a step differs from the ratio costs this much, which keeps the cadence through a still scene.
const UNEVENNESS_COST: f64 = 0.15;
/// The cost of a late start stops growing at this many frames, so that a long trim can still be found.
const COSTED_START_FRAMES: usize = 4;

/// The number of frames that A has left for each of B's.
#[derive(Clone, Copy)]
pub struct Decimation(f64);

impl Decimation {
    pub fn new([a, b]: [isize; 2]) -> Option<Self> {
        Some(a as f64 / b as f64).filter(|&ratio| b > 0 && ratio >= LEAST_RATIO).map(Self)
    }

    /// Whether `path` skips frames of A again and again, and about as often as the lengths imply.
    pub fn explains(self, path: &[[usize; 2]]) -> bool {
        let gaps = path.windows(2).filter(|pairs| pairs[1][0] - pairs[0][0] > 1).count();
        let [rows, columns] = [0, 1].map(|side| (path[path.len() - 1][side] - path[0][side]) as f64);
        let rate = (rows / columns - 1.0) / (self.0 - 1.0);
        gaps >= FEWEST_GAPS && (RATE_TOLERANCE.recip()..RATE_TOLERANCE).contains(&rate)
    }

    /// Gives a frame of A to each frame of B that the window has room for.
    pub fn path(self, window: &Window, is_at_start: bool) -> Vec<[usize; 2]> {
        let [rows, columns] = window.sides();
        let room = if window.stretches[0].reaches_end { rows } else { (rows as f64 / self.0) as usize };
        let (columns, longest_step) = (columns.min(room.max(1)), 2 * self.0.ceil() as usize);
        let unevenness = |step: usize| UNEVENNESS_COST * (step as f64 - self.0).abs();
        // An encode may start anywhere, but most likely at the first frame.
        let first_step = |row: usize| {
            if is_at_start { UNEVENNESS_COST * row.min(COSTED_START_FRAMES) as f64 } else { unevenness(row + 1) }
        };
        // Each pair has the least cost of a path up to it, and the row before it on that path.
        let mut totals: Vec<Vec<(f64, usize)>> = Vec::new();
        for column in 0..columns {
            let cell = |row: usize| {
                let (total, from) = totals.last().map_or((first_step(row), 0), |before| {
                    let ways = (row.saturating_sub(longest_step)..row)
                        .map(|from| (before[from].0 + unevenness(row - from), from));
                    ways.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::INFINITY, 0))
                });
                (total + window.distance([row, column]).cost, from)
            };
            totals.push((0..rows).map(cell).collect());
        }
        let last = (0..rows).min_by(|&a, &b| totals[columns - 1][a].0.total_cmp(&totals[columns - 1][b].0));
        let before = |&[row, column]: &[usize; 2]| Some([totals[column][row].1, column.checked_sub(1)?]);
        let mut path: Vec<_> = std::iter::successors(last.map(|row| [row, columns - 1]), before).collect();
        path.reverse();
        path
    }
}
