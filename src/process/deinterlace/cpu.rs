//! Deinterlaces on the CPU, with the same arithmetic as `kernels/deinterlace.cu`.

use std::convert::Infallible;

use rayon::prelude::*;

use super::plan::{Partner, Plan, row_within};
use crate::base::{Pool, Result};
use crate::frame::{Frame, HostView};
use crate::media::format::{Layout, Word};

/// A task takes at least this many rows, so that it is worth handing to another thread.
const ROWS_PER_TASK: usize = 32;
/// Adding this to a float leaves the nearest integer in its low bits.
const INTEGER_BIAS: f32 = 8_388_608.0;

/// With a `partner`, the missing rows are that field's.
pub fn run(plan: &Plan<'_>, partner: Option<Partner>, buffers: &Pool<Vec<u8>>) -> Result<Frame> {
    let frames = plan.host_views()?;
    let fields @ [_, before, current, after, _] = plan.by_field(frames.each_ref());
    let layout = Layout::tight(current.format(), current.size());
    let Ok(mut bytes) = buffers.take(layout.frame_bytes(), || Ok::<_, Infallible>(vec![0; layout.frame_bytes()]));
    let arch = pulp::Arch::new();
    for (plane, &pitch) in layout.pitches().iter().enumerate() {
        let rows = bytes[layout.plane(plane)].par_chunks_exact_mut(pitch);
        let height = rows.len();
        rows.enumerate().with_min_len(ROWS_PER_TASK).for_each(|(y, output)| {
            let is_missing = y % 2 != plan.kept_parity && height > 1;
            let source = match partner.filter(|_| is_missing) {
                None => current,
                Some(Partner::Before) => before,
                Some(Partner::After) => after,
            };
            output.copy_from_slice(source.row(plane, y));
            if is_missing && partner.is_none() {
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
    /// Returns the words of the row `down` rows below this one.
    #[inline(always)]
    fn words<const BYTES: usize>(&self, view: &HostView<'a>, down: isize) -> &'a [[u8; BYTES]] {
        let y = row_within(self.y, down, self.height);
        &view.row(self.plane, y).as_chunks().0[..self.output.len() / BYTES]
    }

    /// Writes the sample that is `shift` bits up each word.
    #[inline(always)]
    fn fill<const BYTES: usize, const IS_BIG_ENDIAN: bool>(&mut self, shift: u32, depth: u32) {
        let [previous, before, current, after, next] = self.fields;
        let row = |view, down| self.words::<BYTES>(view, down);
        let current = [row(current, -3), row(current, -1), row(current, 1), row(current, 3)];
        let previous = [row(previous, -3), row(previous, -1), row(previous, 1), row(previous, 3)];
        let next = [row(next, -3), row(next, -1), row(next, 1), row(next, 3)];
        let before = [row(before, -2), row(before, 0), row(before, 2)];
        let after = [row(after, -2), row(after, 0), row(after, 2)];
        let (largest, noise) = ((1 << depth) - 1, 2 << (depth - 8));
        let least_speed = self.plan.least_speed;

        for (x, output) in self.output.as_chunks_mut::<BYTES>().0.iter_mut().enumerate() {
            let at = |row: &[[u8; BYTES]]| (load::<BYTES, IS_BIG_ENDIAN>(row[x]) >> shift) as i32 & largest;
            let both = |row: usize| at(before[row]) + at(after[row]);
            let gap = |row: usize| (at(before[row]) - at(after[row])).abs();
            let alike = |row: usize| at(previous[row]) + at(next[row]);
            let change =
                |row: usize| (at(previous[row]) - at(current[row])).abs() + (at(next[row]) - at(current[row])).abs();
            let step = |row: usize| (at(current[row]) - at(current[row + 1])).abs();

            let motion = 2 * gap(1) + gap(0) + gap(2) + change(1) + change(2);
            let contrast = 2 * (step(0) + step(1) + step(2)) + (both(1) - both(0)).abs() + (both(1) - both(2)).abs();
            let speed = at_least((4 * motion) as f32 / (motion + contrast + noise) as f32, least_speed);

            // Each of these is four times a difference of means.
            let near = 2 * (at(current[1]) + at(current[2]));
            let weave = (2 * both(1) - near) as f32;
            let drift = (alike(1) + alike(2) - near) as f32;
            let curve = (near - 2 * (at(current[0]) + at(current[3]))) as f32;
            let detail = (2 * both(1) - both(0) - both(2)) as f32;
            let aliasing = (alike(1) + alike(2) - alike(0) - alike(3)) as f32;

            let still = weave - 0.34 * drift;
            let slow = 0.6 * weave - 0.04 * drift - 0.02 * curve + 0.24 * detail - 0.06 * aliasing;
            let brisk = 0.16 * curve + 0.11 * detail - 0.07 * aliasing;
            let fast = 0.1 * curve - 0.04 * detail;
            let blend = |from: f32, to: f32, start: f32| from + (to - from) * between(speed - start, 1.0);
            let correction = blend(blend(blend(still, slow, 0.0), brisk, 1.0), fast, 2.0);
            let value = between((near as f32 + correction) * 0.25, largest as f32);
            let sample = (value + INTEGER_BIAS).to_bits() & largest as u32;
            let others = load::<BYTES, IS_BIG_ENDIAN>(*output) & !((largest as u32) << shift);
            *output = store::<BYTES, IS_BIG_ENDIAN>(others | sample << shift);
        }
    }
}

/// Unlike `f32::max`, this is one instruction.
#[inline(always)]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}

#[inline(always)]
fn between(value: f32, most: f32) -> f32 {
    at_least(if value < most { value } else { most }, 0.0)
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
