//! Computes the histogram, waveform and vectorscope of a frame's stored samples, and checks its range tag against them.

mod cpu;
mod cuda;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::planes::component_names;
use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::{Matrix, Range};
use crate::media::format::Model;
use crate::sys::cuda::{Context, Counter, Stream};

/// Samples of any depth are counted by their top 8 bits.
pub const LEVELS: usize = 256;
const MAX_COLUMNS: usize = 256;

/// Mirrors `Counts` in `kernels/scopes.cu`.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Counts {
    waveforms: [[[u32; LEVELS]; MAX_COLUMNS]; 3],
    vectorscope: [[u32; LEVELS]; LEVELS],
    outside: [[u32; 2]; 3],
}

/// How samples are sorted into bins. It mirrors the end of `ScopeParameters` in `kernels/scopes.cu`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
struct Bins {
    /// Each component has the lowest and highest code of limited range here.
    legal: [[u32; 2]; 3],
    columns: u32,
    level_shift: u32,
}

/// Measures the scopes of frames. CUDA and the CPU give equal results.
#[derive(Default)]
pub struct Scope {
    counter: Counter,
}

impl Scope {
    /// Loads the kernels that `measure` would load on first use.
    pub fn prepare(&mut self, context: &Arc<Context>) -> Result<()> {
        self.counter.load(context, cuda::PTX, size_of::<Counts>()).map(drop)
    }

    /// Runs on the GPU, and waits for it, if there is a `stream` and the frame is in GPU memory.
    pub fn measure(&mut self, stream: Option<&Stream>, frame: &Frame) -> Result<Scopes> {
        let format = frame.format();
        let model = frame.info.source_format.model;
        let level_shift = u32::from(format.depth - 8);
        let top = if model == Model::Rgb { 235 } else { 240 };
        let bins = Bins {
            legal: [235, top, top].map(|top| [16 << level_shift, top << level_shift]),
            columns: format.component_size(1, frame.size()).width().min(MAX_COLUMNS as u32),
            level_shift,
        };
        let names = component_names(frame);
        let counts = bytemuck::zeroed_slice_box(1);
        let mut scopes = Scopes { names, has_chroma: model == Model::Yuv, bins, counts };
        match stream.filter(|_| frame.is_on_device()) {
            Some(stream) => cuda::count(&mut self.counter, stream, frame, &mut scopes)?,
            None => cpu::count(frame, &mut scopes)?,
        }
        Ok(scopes)
    }
}

/// The counts of one frame. A `component` is an index into `names`.
#[derive(Clone, PartialEq)]
pub struct Scopes {
    /// The components are `y`, `u`, `v`; or `y` alone; or `g`, `b`, `r`.
    pub names: &'static [&'static str],
    has_chroma: bool,
    bins: Bins,
    /// The slice has one element. It is allocated as a slice so that its megabyte is never on the stack.
    counts: Box<[Counts]>,
}

impl Scopes {
    /// Returns the number of samples at each level, for each of up to 256 columns from left to right.
    pub fn waveform(&self, component: usize) -> &[[u32; LEVELS]] {
        &self.counts[0].waveforms[component][..self.bins.columns as usize]
    }

    /// Returns the number of samples at each level.
    pub fn histogram(&self, component: usize) -> [u32; LEVELS] {
        let mut histogram = [0; LEVELS];
        for column in self.waveform(component) {
            for (total, count) in histogram.iter_mut().zip(column) {
                *total += count;
            }
        }
        histogram
    }

    /// Returns the number of chroma samples at each `[v][u]`. Grey and RGB frames have no vectorscope.
    pub fn vectorscope(&self) -> Option<&[[u32; LEVELS]; LEVELS]> {
        self.has_chroma.then(|| &self.counts[0].vectorscope)
    }

    /// Returns how many samples are below and above limited range, judged at their full depth. Of floats, it counts
    /// those below 0, and those above 1 or NaN.
    pub fn outside(&self, component: usize) -> [u32; 2] {
        self.counts[0].outside[component]
    }
}

/// Returns the vectorscope targets of colour bars at `level` (0.75 or 1), each as a name and `[u, v]` in levels.
pub fn bar_targets(matrix: Matrix, range: Range, level: f64) -> Option<[(&'static str, [f32; 2]); 6]> {
    let span = match range {
        Range::Full => 255.0,
        Range::Limited if matrix == Matrix::Ycgco => 219.0,
        Range::Limited => 224.0,
    };
    let target = |red: f64, green: f64, blue: f64| {
        let chroma = match matrix.luma_weights() {
            Some((kr, kb)) => {
                let luma = kr * red + (1.0 - kr - kb) * green + kb * blue;
                [(blue - luma) / (2.0 - 2.0 * kb), (red - luma) / (2.0 - 2.0 * kr)]
            }
            None => [green / 2.0 - (red + blue) / 4.0, (red - blue) / 2.0],
        };
        chroma.map(|value| (128.0 + value * level * span) as f32)
    };
    (matrix != Matrix::Rgb).then(|| {
        [
            ("R", target(1.0, 0.0, 0.0)),
            ("Yl", target(1.0, 1.0, 0.0)),
            ("G", target(0.0, 1.0, 0.0)),
            ("Cy", target(0.0, 1.0, 1.0)),
            ("B", target(0.0, 0.0, 1.0)),
            ("Mg", target(1.0, 0.0, 1.0)),
        ]
    })
}

/// Returns a warning if the floats that were measured do not all lie from 0 to 1.
pub fn float_excess(scopes: &Scopes) -> Option<String> {
    let count: u32 = (0..scopes.names.len()).flat_map(|component| scopes.outside(component)).sum();
    (count > 0).then(|| {
        format!(
            "{count} value(s) are outside 0..1 or NaN: see the out-of-range view, or set the black and white levels"
        )
    })
}

/// Returns a warning if the samples look like full range but are read as limited range, or the reverse.
pub fn contradiction(scopes: &Scopes, range: Range) -> Option<String> {
    let histogram = scopes.histogram(0).map(f64::from);
    let share = |levels: RangeInclusive<usize>| histogram[levels].iter().sum::<f64>() / histogram.iter().sum::<f64>();
    // Compression rings a few codes past black and white, so only what lies further out is evidence.
    let outside = share(0..=11) + share(240..=255);
    // A dull full-range picture also stays within 16..235, but does not pile up at its ends.
    let ends_there = share(16..=16) > 0.1 || (share(14..=19) > 0.005 && share(230..=237) > 0.002);
    match range {
        Range::Limited if outside > 0.03 => {
            let percent = (share(0..=15) + share(236..=255)) * 100.0;
            Some(format!(
                "Read as limited range, but {percent:.0}% of the samples are outside 16..235: it may be full range"
            ))
        }
        Range::Full if outside < 0.001 && ends_there => {
            Some("Read as full range, but the samples stop at 16 and 235: it may be limited range".into())
        }
        _ => None,
    }
}
