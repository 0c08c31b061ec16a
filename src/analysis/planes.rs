//! The stored samples of any format, a component at a time.

use crate::base::Result;
use crate::frame::{DeviceView, Frame, HostView, KernelPlane};
use crate::media::format::{Layout, Model, Orientation, Packing, PixelFormat, Word};
use crate::process::convert::repack_codes;

/// The components that a frame's source has, in stored order. NVDEC gives grey video chroma planes too.
pub fn component_names(frame: &Frame) -> &'static [&'static str] {
    match frame.info.source_format.model {
        Model::Yuv => &["y", "u", "v"],
        Model::Gray => &["y"],
        Model::Rgb => &["g", "b", "r"],
        Model::Bayer => &["raw"],
    }
}

/// How a component is brought to a finer grid and a greater depth.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Promotion {
    /// The samples are doubled this many times, horizontally and vertically.
    pub repeat: [u32; 2],
    /// The samples are shifted left by this many bits.
    pub raise: u32,
}

impl Promotion {
    /// `chroma_shift` is the subsampling to arrive at, in the axes of the turned picture.
    pub fn of(frame: &Frame, component: usize, chroma_shift: [u8; 2], depth: u8) -> Self {
        let own = frame.info.orientation.swap(frame.format().chroma_shift);
        Self {
            repeat: [0, 1]
                .map(|axis| if component > 0 { own[axis].saturating_sub(chroma_shift[axis]).into() } else { 0 }),
            raise: (depth - frame.format().depth).into(),
        }
    }
}

/// Mirrors `TurnedPlane` in `kernels/turned_plane.cuh`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TurnedPlane {
    plane: KernelPlane,
    promotion: Promotion,
    swaps_axes: u32,
    flips: [u32; 2],
}

impl TurnedPlane {
    pub fn new(view: DeviceView<'_>, component: usize, orientation: Orientation, promotion: Promotion) -> Self {
        let (swaps_axes, flips) = (orientation.swaps_axes.into(), orientation.flips.map(u32::from));
        Self { plane: KernelPlane::new(view, component), promotion, swaps_axes, flips }
    }
}

/// Returns the format with a plane of bytes or little-endian words for each of `components`.
pub fn planar_format(depth: u8, chroma_shift: [u8; 2], components: usize) -> Option<PixelFormat> {
    PixelFormat::all().find(|format| {
        (format.depth, format.chroma_shift, format.plane_count()) == (depth, chroma_shift, components)
            && is_planar(*format)
    })
}

fn is_planar(format: PixelFormat) -> bool {
    format.plane_count() == format.component_count()
        && has_plain_first_plane(format)
        && format.components[0].shift == 0
        && format.alpha.is_none()
}

fn has_plain_first_plane(format: PixelFormat) -> bool {
    format.packing == Packing::Regular
        && matches!(format.word, Word::U8 | Word::U16Le)
        && usize::from(format.components[0].step) == format.word.bytes()
        && (format.plane_count() > 1 || format.component_count() == 1)
}

/// A host frame with a plain plane for each component.
pub struct HostPlanes<'a> {
    format: PixelFormat,
    samples: PlaneStorage<'a>,
}

enum PlaneStorage<'a> {
    /// The frame is already planar.
    Borrowed(HostView<'a>),
    /// Each entry of `planes` is a byte offset and a pitch.
    Repacked { bytes: Vec<u8>, planes: Vec<(usize, usize)> },
}

impl<'a> HostPlanes<'a> {
    pub fn new(frame: &'a Frame) -> Result<Self> {
        Self::turned_by(frame, Orientation::default())
    }

    /// Only the first component may be read. That spares a semi-planar frame its repacking.
    pub fn of_luma(frame: &'a Frame) -> Result<Self> {
        match frame.host().filter(|view| has_plain_first_plane(view.format())) {
            Some(view) => Ok(Self { format: view.format(), samples: PlaneStorage::Borrowed(view) }),
            None => Self::new(frame),
        }
    }

    /// Turns each plane by the frame's orientation.
    pub fn turned(frame: &'a Frame) -> Result<Self> {
        Self::turned_by(frame, frame.info.orientation)
    }

    fn turned_by(frame: &'a Frame, orientation: Orientation) -> Result<Self> {
        let view = frame.require_host()?;
        let from = frame.format();
        if is_planar(from) && orientation == Orientation::default() {
            return Ok(Self { format: from, samples: PlaneStorage::Borrowed(view) });
        }
        let format = planar_format(from.depth, from.chroma_shift, from.component_count())
            .expect("every depth and subsampling has a planar format");
        let layout = Layout::tight(format, frame.size());
        let mut bytes = repack_codes(view, format);
        let mut planes = vec![(0, 0); format.plane_count()];
        for component in 0..format.component_count() {
            let (plane, size) = (format.plane_of(component), format.component_size(component, frame.size()));
            if orientation != Orientation::default() {
                let turned = orientation.apply(bytes[layout.plane(plane)].to_vec(), size);
                bytes[layout.plane(plane)].copy_from_slice(&turned);
            }
            let pitch = orientation.shown_size(size).width() as usize * format.word.bytes();
            planes[plane] = (layout.plane(plane).start, pitch);
        }
        Ok(Self { format, samples: PlaneStorage::Repacked { bytes, planes } })
    }

    /// Fills `samples` from the start of row `y` of a component.
    #[inline(always)]
    pub fn read(&self, component: usize, y: usize, samples: &mut [u16]) {
        let plane = self.format.plane_of(component);
        let row = match &self.samples {
            PlaneStorage::Borrowed(view) => view.row(plane, y),
            PlaneStorage::Repacked { bytes, planes } => {
                let (start, pitch) = planes[plane];
                &bytes[start + y * pitch..][..pitch]
            }
        };
        if self.format.word == Word::U8 {
            samples.iter_mut().zip(row).for_each(|(sample, &byte)| *sample = byte.into());
        } else {
            let (words, shift, max) = (row.as_chunks().0, self.format.components[0].shift, self.format.max_sample());
            samples.iter_mut().zip(words).for_each(|(sample, &word)| *sample = u16::from_le_bytes(word) >> shift & max);
        }
    }

    /// Like [`Self::read`], with `y` and the samples on the grid and at the depth that `promotion` leads to.
    #[inline(always)]
    pub fn read_promoted(&self, promotion: Promotion, component: usize, y: usize, samples: &mut [u16]) {
        self.read(component, y >> promotion.repeat[1], samples);
        if promotion.repeat[0] > 0 {
            (0..samples.len()).rev().for_each(|x| samples[x] = samples[x >> promotion.repeat[0]]);
        }
        if promotion.raise > 0 {
            samples.iter_mut().for_each(|sample| *sample <<= promotion.raise);
        }
    }
}

/// Samples with smooth parts, grain and both extremes, the same for every layout of one depth and subsampling.
#[cfg(test)]
pub fn test_frame(format: PixelFormat, size: &str, seed: u64) -> Frame {
    let (mut random, max) = (fastrand::Rng::with_seed(seed), i32::from(format.max_sample()));
    Frame::from_fn(format, size.parse().unwrap(), |component, x, y| {
        let ramp = ((x * 5 + y * 3 + component * 70) % 300) as i32 - 20;
        (ramp * max / 255 + random.i32(0..=max / 16)).clamp(0, max) as u16
    })
}
