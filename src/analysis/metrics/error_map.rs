//! Where in a picture the error is: its mean square by block, over all components.
#![allow(unsafe_code)]

use std::ops::Range;

use rayon::prelude::*;

use super::Geometry;
use crate::analysis::planes::{HostPlanes, Promotion, TurnedPlane};
use crate::base::Result;
use crate::frame::Frame;
use crate::media::format::Size;
use crate::sys::cuda::{Counter, Stream};

const PTX: &str = include_str!("../../../kernels/blocks.ptx");
/// The worst region is this many blocks across and down.
const REGION_BLOCKS: usize = 4;

/// Places are those of the turned picture.
#[derive(Clone, Debug, PartialEq)]
pub struct ErrorMap {
    size: Size,
    /// A block is this many pixels across and down.
    side: u32,
    /// Each block has its root mean square error in 8-bit codes, row by row.
    errors: Vec<f32>,
}

/// Mirrors `ErrorParameters` in `kernels/blocks.cu`.
#[derive(Clone, Copy)]
#[repr(C)]
struct ErrorParameters {
    planes: [TurnedPlane; 2],
    sums: u64,
    sides: [u32; 2],
    side: u32,
}

impl ErrorMap {
    fn grid(&self) -> [usize; 2] {
        [self.size.width(), self.size.height()].map(|length| length.div_ceil(self.side) as usize)
    }

    /// The columns and rows of pixels in these columns and rows of blocks.
    fn pixels(&self, blocks: [Range<usize>; 2]) -> [Range<u32>; 2] {
        let sides = [self.size.width(), self.size.height()];
        [0, 1].map(|axis| blocks[axis].start as u32 * self.side..(blocks[axis].end as u32 * self.side).min(sides[axis]))
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Each block's columns and rows of pixels, and its error.
    pub fn blocks(&self) -> impl Iterator<Item = ([Range<u32>; 2], f32)> {
        let columns = self.grid()[0];
        let place = move |at: usize| [at % columns, at / columns].map(|start| start..start + 1);
        self.errors.iter().enumerate().map(move |(at, &error)| (self.pixels(place(at)), error))
    }

    /// The columns and rows of pixels of the few blocks that have the most error together. Where one block has most of
    /// it, that block is in their middle.
    pub fn worst_region(&self) -> [Range<u32>; 2] {
        let grid = self.grid();
        let around = |at: usize| {
            let centre = [at % grid[0], at / grid[0]];
            [0, 1].map(|axis| {
                let start =
                    centre[axis].saturating_sub(REGION_BLOCKS / 2).min(grid[axis].saturating_sub(REGION_BLOCKS));
                start..(start + REGION_BLOCKS).min(grid[axis])
            })
        };
        let energy = |at: usize| {
            let [columns, rows] = around(at);
            let errors = rows.flat_map(|row| &self.errors[row * grid[0]..][columns.clone()]);
            errors.chain([&self.errors[at]]).map(|error| error * error).sum::<f32>()
        };
        let worst = (0..self.errors.len()).map(|at| (energy(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
        self.pixels(around(worst.expect("a picture has a block").1))
    }
}

/// Maps pairs of frames. CUDA and the CPU give equal results.
#[derive(Default)]
pub struct ErrorMapper(Counter);

impl ErrorMapper {
    /// The frames are alike as [`super::Meter`] needs them, and in GPU memory if there is a `stream`.
    pub fn map(&mut self, stream: Option<&Stream>, frames: [&Frame; 2]) -> Result<ErrorMap> {
        let Geometry { components, depth, sizes: [size, ..], .. } = Geometry::new(frames[0], frames[1])?;
        let side = (size.width().max(size.height()) / 128).next_power_of_two().max(8);
        let mut map = ErrorMap { size, side, errors: Vec::new() };
        let promotions: Vec<_> = (0..components)
            .map(|component| frames.map(|frame| Promotion::of(frame, component, [0, 0], depth)))
            .collect();
        let mut sums = vec![0; map.grid().iter().product()];
        match stream {
            Some(stream) => self.sum_on_gpu(stream, frames, &promotions, &map, &mut sums)?,
            None => sum_on_cpu(frames, &promotions, &map, &mut sums)?,
        }
        map.errors = vec![0.0; sums.len()];
        let error = |(([columns, rows], _), sum): (([Range<u32>; 2], f32), u64)| {
            (sum as f32 / (columns.len() * rows.len() * components) as f32).sqrt() * 255.0 / ((1 << depth) - 1) as f32
        };
        map.errors = map.blocks().zip(sums).map(error).collect();
        Ok(map)
    }

    fn sum_on_gpu(
        &mut self,
        stream: &Stream,
        frames: [&Frame; 2],
        promotions: &[[Promotion; 2]],
        map: &ErrorMap,
        result: &mut [u64],
    ) -> Result<()> {
        let ([columns, rows], sides) = (map.grid().map(|count| count as u32), [map.size.width(), map.size.height()]);
        self.0.count(stream, PTX, result, |module, sums| {
            frames[0].read_on(stream, |a| {
                frames[1].read_on(stream, |b| {
                    promotions.iter().enumerate().try_for_each(|(component, promotions)| {
                        let plane = |at: usize| {
                            TurnedPlane::new([a, b][at], component, frames[at].info.orientation, promotions[at])
                        };
                        let parameters = ErrorParameters { planes: [0, 1].map(plane), sums, sides, side: map.side };
                        // SAFETY: the struct matches the kernel's, the views prove their bounds, and each block has a sum.
                        unsafe { module.kernel("sum_errors")?.launch(stream, [columns, rows, 1], [64, 1], &parameters) }
                    })
                })
            })
        })
    }
}

fn sum_on_cpu(frames: [&Frame; 2], promotions: &[[Promotion; 2]], map: &ErrorMap, result: &mut [u64]) -> Result<()> {
    let planes = [HostPlanes::turned(frames[0])?, HostPlanes::turned(frames[1])?];
    let side = map.side as usize;
    result.par_chunks_mut(map.grid()[0]).enumerate().for_each(|(block_row, sums)| {
        let mut rows = [(); 2].map(|()| vec![0; map.size.width() as usize]);
        for y in (block_row * side..map.size.height() as usize).take(side) {
            for (component, promotions) in promotions.iter().enumerate() {
                for ((planes, &promotion), row) in planes.iter().zip(promotions).zip(&mut rows) {
                    planes.read_promoted(promotion, component, y, row);
                }
                for (sum, (a, b)) in sums.iter_mut().zip(rows[0].chunks(side).zip(rows[1].chunks(side))) {
                    *sum += a.iter().zip(b).map(|(a, &b)| u64::from(a.abs_diff(b)).pow(2)).sum::<u64>();
                }
            }
        }
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::planes::test_frame;
    use crate::frame::DeviceFrames;
    use crate::media::format::{Orientation, PixelFormat};
    use crate::sys::cuda::test_stream;

    #[test]
    fn a_fault_in_chroma_alone_is_found_in_its_block() {
        let size = "100x70".parse().unwrap();
        let a = Frame::from_fn(PixelFormat::YUV420P, size, |_, _, _| 100);
        let b =
            Frame::from_fn(
                PixelFormat::P010,
                size,
                |component, x, y| {
                    if component == 2 && x / 4 == 6 && y / 4 == 3 { 448 } else { 400 }
                },
            );
        let map = ErrorMapper::default().map(None, [&a, &b]).unwrap();
        let faults: Vec<_> = map.blocks().filter(|(_, error)| *error > 0.0).collect();
        assert_eq!((faults.len(), &faults[0].0), (1, &[48..56, 24..32]));
        // One of three components is 48 of 1023 off.
        assert!((faults[0].1 - 48.0 * 255.0 / 1023.0 / 3f32.sqrt()).abs() < 1e-4);
        assert_eq!(map.worst_region(), [32..64, 8..40]);
        assert!(PTX.contains(&format!("sum_errors_param_0[{}]", size_of::<ErrorParameters>())));
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_error_maps_equal_the_cpus() {
        let (stream, mut mapper) = (test_stream(), ErrorMapper::default());
        for (formats, size) in
            [(["nv12", "yuv444p10"], "161x71"), (["rgb24", "gbrp"], "2100x33"), (["gray", "p010"], "5x3")]
        {
            let mut frames = [0, 1].map(|at| test_frame(formats[at].parse().unwrap(), size, at as u64));
            frames.iter_mut().for_each(|frame| frame.info.orientation = Orientation::from_exif(6).unwrap());
            let on_device = frames.each_ref().map(|frame| DeviceFrames::default().upload(&stream, frame).unwrap());
            let found = mapper.map(Some(&stream), on_device.each_ref()).unwrap();
            assert_eq!(found, mapper.map(None, frames.each_ref()).unwrap(), "{formats:?}");
        }
    }
}
