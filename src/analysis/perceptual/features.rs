//! The features of VMAF's v0.6.1 models, measured on the GPU by `kernels/vmaf.cu`.
#![allow(unsafe_code)]

use std::f64::consts::PI;

use crate::analysis::planes::{Promotion, TurnedPlane};
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::Size;
use crate::sys::cuda::{Counter, DeviceBuffer, Module, Stream};

const PTX: &str = include_str!("../../../kernels/vmaf.ptx");
const SCALES: usize = 4;
/// The block of a kernel that has a thread for each pixel.
const PIXELS: Tiling = Tiling { block: [32, 8], tile: [32, 8] };
const VIF: Tiling = Tiling { block: [64, 4], tile: [48, 16] };
const ADM: Tiling = Tiling { block: [32, 16], tile: [30, 14] };
/// The sums of motion and of VIF count in steps of the inverse of this.
const UNIT: f32 = (1 << 20) as f32;

/// The amplitudes of the basis functions by scale, for the horizontal and vertical bands and for the diagonal one. They
/// are from table V of Watson et al., "Visibility of wavelet quantization noise" (1997).
const AMPLITUDES: [[f64; 2]; SCALES] = [[0.67234, 0.72709], [0.41317, 0.49428], [0.22727, 0.28688], [0.11792, 0.15214]];
/// The models take the viewer to be three heights from a screen of 1080 rows.
const PIXELS_PER_DEGREE: f64 = 3.0 * 1080.0 * PI / 180.0;

#[derive(Clone, Copy, Debug)]
pub struct Features {
    pub vif: [f64; SCALES],
    pub adm: f64,
    /// The reference has changed this much since the pair before.
    pub motion: f64,
}

#[derive(Clone, Copy)]
struct Tiling {
    block: [u32; 2],
    /// A block makes this many outputs across and down.
    tile: [u32; 2],
}

/// The structs mirror those in `kernels/vmaf.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct LumaParameters {
    from: TurnedPlane,
    to: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Level {
    pictures: [u64; 2],
    halves: [u64; 2],
    sums: u64,
    sides: [u32; 2],
    margins: [u32; 2],
    weights: [f32; 2],
    gain_limit: f32,
    unit: f32,
}

/// Each pair is a numerator and its denominator.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct FeatureSums {
    vif: [[i64; 2]; SCALES],
    adm: [[[i64; 2]; 3]; SCALES],
    motion: i64,
}

/// One scale of ADM's wavelet transform.
struct Bands {
    sides: [u32; 2],
    margins: [u32; 2],
    weights: [f32; 2],
    unit: f32,
}

impl Bands {
    fn new(size: Size, scale: usize) -> Self {
        let sides = [size.width(), size.height()].map(|side| side.div_ceil(2 << scale));
        // The sensitivity is the inverse of the quantisation step that is just visible: Watson's formula 7, for luma.
        let weights = [(1.0, 0), (0.534, 1)].map(|(orientation, band)| {
            let decades = (f64::from(2 << scale) * 0.401 * orientation / PIXELS_PER_DEGREE).log10();
            (AMPLITUDES[scale][band] / (2.0 * 0.495 * 10f64.powf(0.466 * decades * decades))) as f32
        });
        // A transform can grow a sample 2.8 times. The unit is the finest at which no sum of cubes overflows.
        let largest = 128.0 * 2.8f32.powi(scale as i32 + 1) * weights[0];
        let unit = 2f32.powi(62) / (largest.powi(3) * (sides[0] * sides[1]) as f32);
        Self { sides, margins: sides.map(|side| (f64::from(side) * 0.1 - 0.5) as u32), weights, unit }
    }

    /// The norm of a band with this sum of cubes. A floor of noise keeps the ratio of two flat pictures at 1.
    fn norm(&self, cubes: i64) -> f64 {
        let [columns, rows] = [0, 1].map(|axis| f64::from(self.sides[axis] - 2 * self.margins[axis]));
        (cubes as f64 / f64::from(self.unit)).cbrt() + (columns * rows / 32.0).cbrt()
    }
}

/// It serves one stream.
#[derive(Default)]
pub struct FeatureMeter {
    counter: Counter,
    scratch: Option<DeviceBuffer>,
}

impl FeatureMeter {
    /// The frames are in GPU memory, and have one size of more than 32 pixels each way. Enhancement beyond `gain_limit`
    /// earns nothing.
    pub fn measure(
        &mut self,
        stream: &Stream,
        pair: &[Frame; 2],
        previous: Option<&Frame>,
        gain_limit: f32,
    ) -> Result<Features> {
        let size = pair[0].shown_size();
        assert!(pair.iter().chain(previous).all(|frame| frame.shown_size() == size));
        // A slot holds the luma in words, or a quarter as many floats. The last four take turns to hold smaller scales.
        let slot = (2 * (size.width() as usize + 1) * (size.height() as usize + 1)).next_multiple_of(256);
        let bytes = 3 * slot + 4 * (slot / 2);
        let scratch = self.scratch.take().filter(|buffer| buffer.len() >= bytes);
        let scratch = scratch.map_or_else(|| DeviceBuffer::new(stream.context(), bytes), Ok)?;
        let (start, slot) = (self.scratch.insert(scratch).address(), slot as u64);
        let halves = [[0, 1], [2, 3]].map(|pair| pair.map(|at| start + 3 * slot + at * slot / 2));

        let mut sums = [FeatureSums::default()];
        self.counter.count(stream, PTX, &mut sums, |module, sums| {
            let launches = Launches {
                stream,
                module,
                size,
                lumas: [0, 1, 2].map(|at| start + at * slot),
                halves,
                sums,
                gain_limit,
            };
            pair.iter().chain(previous).zip(launches.lumas).try_for_each(|(frame, to)| launches.luma(frame, to))?;
            if previous.is_some() {
                launches.motion()?;
            }
            launches.vif()?;
            launches.adm()
        })?;

        let [FeatureSums { vif, adm, motion }] = sums;
        let detail = |part: usize| {
            let of_scale = |scale: usize| adm[scale].map(|band| Bands::new(size, scale).norm(band[part]));
            (0..SCALES).flat_map(of_scale).sum::<f64>()
        };
        Ok(Features {
            vif: vif.map(|[kept, available]| kept as f64 / available as f64),
            adm: detail(0) / detail(1),
            motion: motion as f64 / f64::from(UNIT) / size.pixels() as f64,
        })
    }
}

/// The kernels of one pair, and the addresses that they work on.
struct Launches<'a> {
    stream: &'a Stream,
    module: &'a Module,
    size: Size,
    /// These are the reference, the distorted picture and the previous reference.
    lumas: [u64; 3],
    halves: [[u64; 2]; 2],
    sums: u64,
    gain_limit: f32,
}

impl Launches<'_> {
    fn launch<Parameters: Copy>(
        &self,
        name: &str,
        tiling: Tiling,
        outputs: [u32; 2],
        parameters: &Parameters,
    ) -> Result<()> {
        let grid = [outputs[0].div_ceil(tiling.tile[0]), outputs[1].div_ceil(tiling.tile[1]), 1];
        // SAFETY: the callers below pass their kernel's struct, with slots that hold a picture of its size.
        unsafe { self.module.kernel(name)?.launch(self.stream, grid, tiling.block, parameters) }
    }

    fn first_level(&self) -> Level {
        Level {
            pictures: [self.lumas[0], self.lumas[1]],
            sides: [self.size.width(), self.size.height()],
            gain_limit: self.gain_limit,
            unit: UNIT,
            ..Level::default()
        }
    }

    fn luma(&self, frame: &Frame, to: u64) -> Result<()> {
        frame.read_on(self.stream, |view| {
            let from = TurnedPlane::new(view, 0, frame.info.orientation, Promotion::of(frame, 0, [0, 0], 16));
            self.launch("luma", PIXELS, self.first_level().sides, &LumaParameters { from, to })
        })
    }

    fn motion(&self) -> Result<()> {
        let sums = self.sums + std::mem::offset_of!(FeatureSums, motion) as u64;
        let level = Level { pictures: [self.lumas[0], self.lumas[2]], sums, ..self.first_level() };
        self.launch("motion", PIXELS, level.sides, &level)
    }

    fn vif(&self) -> Result<()> {
        let mut level = self.first_level();
        for scale in 0..SCALES {
            level.sums = self.sums + (scale * size_of::<[i64; 2]>()) as u64;
            level.halves = self.halves[scale % 2];
            self.launch(&format!("vif_{scale}"), VIF, level.sides, &level)?;
            let sides = level.sides.map(|side| side / 2);
            if scale + 1 < SCALES {
                self.launch(&format!("halve_{scale}"), PIXELS, sides, &level)?;
            }
            level = Level { pictures: level.halves, sides, ..level };
        }
        Ok(())
    }

    fn adm(&self) -> Result<()> {
        let mut level = self.first_level();
        for scale in 0..SCALES {
            let Bands { sides, margins, weights, unit } = Bands::new(self.size, scale);
            let sums = self.sums + (std::mem::offset_of!(FeatureSums, adm) + scale * size_of::<[[i64; 2]; 3]>()) as u64;
            level = Level { halves: self.halves[scale % 2], sums, margins, weights, unit, ..level };
            self.launch(if scale == 0 { "adm_of_luma" } else { "adm_of_approximation" }, ADM, sides, &level)?;
            level = Level { pictures: level.halves, sides, ..level };
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_are_as_long_as_the_kernels_take_them() {
        assert!(PTX.contains(&format!("luma_param_0[{}]", size_of::<LumaParameters>())));
        assert!(PTX.contains(&format!("motion_param_0[{}]", size_of::<Level>())));
    }

    #[test]
    fn the_finest_sensitivities_are_those_that_libvmaf_states() {
        let weights = Bands::new("1920x1080".parse().unwrap(), 0).weights;
        assert!(
            (weights[0] * 2f32.powi(21) - 36453.0).abs() < 3.0 && (weights[1] * 2f32.powi(23) - 49417.0).abs() < 4.0
        );
    }
}
