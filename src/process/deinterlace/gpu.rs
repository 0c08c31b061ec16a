//! Deinterlaces on the GPU with `kernels/deinterlace.cu`, and measures for field matching with `kernels/film.cu`.
#![allow(unsafe_code)]

use std::sync::Arc;

use super::film::{CELL, Evidence, cells};
use super::plan::{Partner, Plan};
use crate::base::Result;
use crate::frame::{DeviceFrames, DeviceView, Frame};
use crate::media::format::Word;
use crate::sys::cuda::{Context, Counter, Module, Stream};

const FILM_PTX: &str = include_str!("../../../kernels/film.ptx");

/// A thread block covers this many words across and pairs of rows down.
const BLOCK: [u32; 2] = [64, 4];

/// Mirrors `Parameters` in `kernels/deinterlace.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct DeinterlaceParameters {
    /// Each field has an address and a pitch, in the order of [`Plan::by_field`].
    fields: [[u64; 2]; 5],
    output: [u64; 2],
    words: u32,
    rows: u32,
    kept_parity: u32,
    least_speed: f32,
    shift: u32,
    depth: u32,
    /// The place among `fields` of the one that has the missing rows, or 0 if they are interpolated.
    partner: u32,
}

/// Mirrors `Parameters` in `kernels/film.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct FilmParameters {
    frames: [[u64; 2]; 4],
    fields: [[u64; 2]; 5],
    evidence: u64,
    rows: u32,
    kept_parity: u32,
    shift: u32,
}

pub struct DeinterlaceKernels {
    context: Arc<Context>,
    module: Module,
    film: Counter,
    frames: DeviceFrames,
}

impl DeinterlaceKernels {
    pub fn load(stream: &Stream) -> Result<Self> {
        let context = stream.context().clone();
        let module = Module::load(&context, include_str!("../../../kernels/deinterlace.ptx"))?;
        // Loading in the middle of playing would stall it.
        let mut film = Counter::default();
        film.load(&context, FILM_PTX, size_of::<Evidence>())?;
        Ok(Self { context, module, film, frames: DeviceFrames::default() })
    }

    pub fn can_run_on(&self, stream: &Stream) -> bool {
        self.context.raw() == stream.context().raw()
    }

    /// Waits for the sums.
    pub fn measure(&mut self, stream: &Stream, plan: &Plan<'_>) -> Result<Evidence> {
        let (mut evidence, [across, down]) = ([Evidence::default()], cells(plan).map(|count| count as u32));
        if across == 0 || down == 0 {
            return Ok(evidence[0]);
        }
        self.film.count(stream, FILM_PTX, &mut evidence, |module, address| {
            read_frames(stream, plan, |frames| {
                let (format, size, located) =
                    (frames[0].format(), frames[0].size(), frames.map(|view| locate(view, 0)));
                let parameters = FilmParameters {
                    frames: located,
                    fields: plan.by_field(located),
                    evidence: address,
                    rows: format.rows(0, size) as u32,
                    kept_parity: plan.kept_parity as u32,
                    shift: plan.shift + plan.depth - 8,
                };
                let kernel = module.kernel(&format!("measure_{}", word_name(format.word)))?;
                // SAFETY: the struct matches the kernel's, every cell is within the frames, and the stream holds them.
                unsafe { kernel.launch(stream, [across, down, 1], CELL.map(|side| side as u32), &parameters) }
            })
        })?;
        Ok(evidence[0])
    }

    pub fn run(&self, stream: &Stream, plan: &Plan<'_>, partner: Option<Partner>) -> Result<Frame> {
        let current = plan.frames[1];
        self.frames.write(stream, current.format(), current.size(), plan.info, |output| {
            read_frames(stream, plan, |frames| self.launch(stream, plan, partner, frames, output))
        })
    }

    fn launch(
        &self,
        stream: &Stream,
        plan: &Plan<'_>,
        partner: Option<Partner>,
        frames: [DeviceView<'_>; 4],
        to: DeviceView<'_>,
    ) -> Result<()> {
        let (format, size) = (to.format(), to.size());
        let kernel = self.module.kernel(&format!("deinterlace_{}", word_name(format.word)))?;
        for plane in 0..format.plane_count() {
            let parameters = DeinterlaceParameters {
                fields: plan.by_field(frames.map(|view| locate(view, plane))),
                output: locate(to, plane),
                words: (format.row_bytes(plane, size) / format.word.bytes()) as u32,
                rows: format.rows(plane, size) as u32,
                kept_parity: plan.kept_parity as u32,
                least_speed: plan.least_speed,
                shift: plan.shift,
                depth: plan.depth,
                partner: partner.map_or(0, |partner| if partner == Partner::Before { 1 } else { 3 }),
            };
            let grid = [parameters.words.div_ceil(BLOCK[0]), parameters.rows.div_ceil(2 * BLOCK[1]), 1];
            // SAFETY: the struct matches the kernel's. The plan's frames all have the format and size of the
            // output, the kernel stays within those words and rows, and the stream holds each until it is done.
            unsafe { kernel.launch(stream, grid, BLOCK, &parameters)? };
        }
        Ok(())
    }
}

fn read_frames(stream: &Stream, plan: &Plan<'_>, queue: impl FnOnce([DeviceView<'_>; 4]) -> Result<()>) -> Result<()> {
    let [previous, current, next, later] = plan.frames;
    previous.read_on(stream, |previous| {
        current.read_on(stream, |current| {
            next.read_on(stream, |next| later.read_on(stream, |later| queue([previous, current, next, later])))
        })
    })
}

fn locate(view: DeviceView<'_>, plane: usize) -> [u64; 2] {
    [view.plane(plane).address, view.plane(plane).pitch as u64]
}

fn word_name(word: Word) -> &'static str {
    match word {
        Word::U8 => "u8",
        Word::U16Le => "u16le",
        Word::U16Be => "u16be",
        _ => "u32le",
    }
}
