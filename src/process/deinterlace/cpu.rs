//! Deinterlaces on the CPU, with the same arithmetic as `kernels/deinterlace.cu`.

use std::convert::Infallible;

use rayon::prelude::*;

use super::plan::Plan;
use crate::base::{Error, Pool, Result};
use crate::frame::{Frame, HostView};
use crate::media::format::{Layout, Word};

/// A task takes at least this many rows, so that it is worth handing to another thread.
const ROWS_PER_TASK: usize = 32;

pub fn run(plan: &Plan<'_>, buffers: &Pool<Vec<u8>>) -> Result<Frame> {
    let [Some(previous), Some(current), Some(next)] = plan.frames.map(Frame::host) else {
        return Err(Error::Internal("a frame in GPU memory was given to the CPU".into()));
    };
    let fields = plan.by_field([&previous, &current, &next]);
    let layout = Layout::tight(current.format(), current.size());
    let Ok(mut bytes) = buffers.take(layout.frame_bytes(), || Ok::<_, Infallible>(vec![0; layout.frame_bytes()]));
    let arch = pulp::Arch::new();
    for (plane, &pitch) in layout.pitches().iter().enumerate() {
        let rows = bytes[layout.plane(plane)].par_chunks_exact_mut(pitch);
        let height = rows.len();
        rows.enumerate().with_min_len(ROWS_PER_TASK).for_each(|(y, output)| {
            output.copy_from_slice(current.row(plane, y));
            if y % 2 != plan.kept_parity && height > 1 {
                arch.dispatch(MissingRow { plan, fields, plane, y, height, output });
            }
        });
    }
    Frame::from_bytes(layout, bytes, plan.info)
}

struct MissingRow<'a> {
    plan: &'a Plan<'a>,
    fields: [&'a HostView<'a>; 5],
    plane: usize,
    y: usize,
    height: usize,
    /// The output starts as the current frame's row, so that bits outside the samples are kept.
    output: &'a mut [u8],
}

// All that follows is inlined, so that it is compiled once for each instruction set.
impl pulp::WithSimd for MissingRow<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _: S) {
        let (shift, depth) = (self.plan.shift, self.plan.depth);
        match self.fields[0].format().word {
            Word::U8 => self.fill::<1, false>(0, 8),
            Word::U16Le => self.fill::<2, false>(shift, depth),
            Word::U16Be => self.fill::<2, true>(shift, depth),
            _ => {
                for lane in 0..3 {
                    self.fill::<4, false>(shift + lane * depth, depth);
                }
            }
        }
    }
}

impl<'a> MissingRow<'a> {
    /// Returns the words of the row `down` rows below this one. Past an edge, it takes the nearest row of the same
    /// field.
    #[inline(always)]
    fn words<const BYTES: usize>(&self, view: &HostView<'a>, down: isize) -> &'a [[u8; BYTES]] {
        let y = match self.y.checked_add_signed(down) {
            None => (self.y + down.unsigned_abs()) % 2,
            Some(y) if y < self.height => y,
            Some(y) => self.height - 1 - (y + 1 - self.height) % 2,
        };
        &view.row(self.plane, y).as_chunks().0[..self.output.len() / BYTES]
    }

    /// Writes the sample that is `shift` bits up each word.
    #[inline(always)]
    fn fill<const BYTES: usize, const IS_BIG_ENDIAN: bool>(&mut self, shift: u32, depth: u32) {
        let [previous, before, current, after, next] = self.fields;
        let row = |view, down| self.words::<BYTES>(view, down);
        let current = [row(current, -3), row(current, -1), row(current, 1), row(current, 3)];
        let (previous, next) = ([row(previous, -1), row(previous, 1)], [row(next, -1), row(next, 1)]);
        let before = [row(before, -2), row(before, 0), row(before, 2)];
        let after = [row(after, -2), row(after, 0), row(after, 2)];
        let largest = (1 << depth) - 1;
        let least_motion = self.plan.least_motion;

        for (x, output) in self.output.as_chunks_mut::<BYTES>().0.iter_mut().enumerate() {
            let at = |row: &[[u8; BYTES]]| (load::<BYTES, IS_BIG_ENDIAN>(row[x]) >> shift) as i32 & largest;
            let both = |row: usize| at(before[row]) + at(after[row]);

            let (above, below) = (at(current[1]), at(current[2]));
            let (far_above, far_below) = (at(current[0]), at(current[3]));
            let change = |rows: [&[[u8; BYTES]]; 2]| (at(rows[0]) - above).abs() + (at(rows[1]) - below).abs();

            let contrast = 4 * ((far_above - above).abs() + (above - below).abs() + (below - far_below).abs());
            let detail = clamp(2 * both(1) - both(0) - both(2), -contrast, contrast);
            let guess = (17 * (above + below) - far_above - far_below + 3 * detail + 16) >> 5;

            let largest_change = (at(before[1]) - at(after[1])).abs().max(change(previous)).max(change(next));
            let motion = ((largest_change + 1) >> 1).max(least_motion);
            let woven = (both(1) + 1) >> 1;
            let sample = clamp(clamp(guess, woven - motion, woven + motion), 0, largest);
            let others = load::<BYTES, IS_BIG_ENDIAN>(*output) & !((largest as u32) << shift);
            *output = store::<BYTES, IS_BIG_ENDIAN>(others | (sample as u32) << shift);
        }
    }
}

/// Clamps without the assertion in `Ord::clamp`, which would stop a loop from being vectorised.
#[inline(always)]
fn clamp(value: i32, low: i32, high: i32) -> i32 {
    value.max(low).min(high)
}

#[inline(always)]
fn load<const BYTES: usize, const IS_BIG_ENDIAN: bool>(bytes: [u8; BYTES]) -> u32 {
    let mut padded = [0; 4];
    padded[..BYTES].copy_from_slice(&bytes);
    let word = u32::from_le_bytes(padded);
    if IS_BIG_ENDIAN { (word as u16).swap_bytes().into() } else { word }
}

#[inline(always)]
fn store<const BYTES: usize, const IS_BIG_ENDIAN: bool>(word: u32) -> [u8; BYTES] {
    let word = if IS_BIG_ENDIAN { (word as u16).swap_bytes().into() } else { word };
    let mut bytes = [0; BYTES];
    bytes.copy_from_slice(&word.to_le_bytes()[..BYTES]);
    bytes
}
