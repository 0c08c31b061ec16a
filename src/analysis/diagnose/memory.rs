//! Holds both pictures as flat buffers of samples, and models the ways in which a converter may have indexed them.

use rayon::prelude::*;

use super::sample_fault::SampleFault;
use crate::frame::{AnyView, HostView};
use crate::media::format::{Layout, Model, Packing, PixelFormat, RED_GREEN_BLUE, Word};

/// A float that is NaN or infinite gets this code, which no conversion comes near.
pub const NOT_FINITE: f32 = -1024.0;

/// The position of one component in a buffer. All three fields count samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ComponentLayout {
    pub start: usize,
    pub step: usize,
    pub pitch: usize,
}

impl ComponentLayout {
    #[inline]
    fn index(self, x: usize, y: usize) -> usize {
        self.start + y * self.pitch + x * self.step
    }

    /// Returns NaN for padding and past the end of the buffer, where it is unknown what a converter read.
    #[inline]
    pub fn read(self, samples: &[f32], x: usize, y: usize) -> f32 {
        samples.get(self.index(x, y)).copied().unwrap_or(f32::NAN)
    }

    fn fill(self, samples: &mut [f32], view: HostView<'_>, component: usize) {
        let format = view.format();
        let size = format.component_size(component, view.size());
        let rows = samples[self.start..].par_chunks_mut(self.pitch).take(size.height() as usize);
        rows.enumerate().for_each(|(y, samples)| {
            let row = view.row(format.plane_of(component), y);
            for (x, sample) in samples.iter_mut().step_by(self.step).take(size.width() as usize).enumerate() {
                *sample = if format.is_float() {
                    format.value(row, component, x)
                } else {
                    format.read(row, component, x).into()
                };
            }
        });
    }
}

/// Whether each sample has a word to itself, so that memory can be indexed by sample.
fn has_whole_words(format: PixelFormat) -> bool {
    format.packing == Packing::Regular && format.word != Word::U32Le
}

/// Where a pixel's U and V were taken to start, in a row of interleaved chroma.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PairIndex {
    /// `uv[x & ~1]`, which is right.
    #[default]
    EvenColumn,
    /// `uv[x]`
    Column,
    /// `uv[x / 2]`
    HalfColumn,
}

/// How a converter read the source. The default is the correct way. Strides count samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ReadMode {
    /// Separate U and V planes were read as pairs, pairs as separate planes, or YUYV as UYVY and the reverse.
    pub is_repacked: bool,
    pub stride: Option<usize>,
    pub chroma_stride: Option<usize>,
    /// Each plane was taken to start where the previous one would end in a picture of this height.
    pub rows: Option<usize>,
    pub pair_index: PairIndex,
    pub sample_fault: Option<SampleFault>,
}

impl ReadMode {
    pub fn with_real_strides(self) -> Self {
        Self { stride: None, chroma_stride: None, rows: None, ..self }
    }
}

/// The source picture, with NaN in its padding.
pub struct YuvBuffer {
    pub samples: Vec<f32>,
    pub format: PixelFormat,
    layouts: [ComponentLayout; 3],
    /// The number of luma rows in memory, padding included.
    pub rows: usize,
}

impl YuvBuffer {
    /// `user_layout` is how the converter found the picture, if the view is of a copy.
    pub fn new(view: HostView<'_>, user_layout: Option<Layout>) -> Self {
        let (format, size) = (view.format(), view.size());
        let is_alike = |layout: &Layout| (layout.format(), layout.size()) == (format, size);
        let user_layout = user_layout.filter(is_alike).unwrap_or_else(|| AnyView::Host(view).layout());
        let mut layouts = [ComponentLayout::default(); 3];
        let mut end = 0;
        let mut rows = size.height() as usize;
        if has_whole_words(format) {
            let word = format.word.bytes();
            for plane in 0..format.plane_count() {
                let (pitch, length) = extent(&user_layout, plane);
                for (layout, component) in layouts.iter_mut().zip(format.components) {
                    if usize::from(component.plane) == plane {
                        let [offset, step] = [component.offset, component.step].map(|bytes| usize::from(bytes) / word);
                        *layout = ComponentLayout { start: end + offset, step, pitch: pitch / word };
                    }
                }
                end += length / word;
                rows = rows.max(length / pitch);
            }
        } else {
            for (component, layout) in layouts.iter_mut().enumerate() {
                let size = format.component_size(component, size);
                *layout = ComponentLayout { start: end, step: 1, pitch: size.width() as usize };
                end += size.pixels();
            }
        }
        let mut samples = vec![f32::NAN; end];
        for (component, layout) in layouts.iter().enumerate().take(format.component_count()) {
            layout.fill(&mut samples, view, component);
        }
        Self { samples, format, layouts, rows }
    }

    pub fn has_padding(&self) -> bool {
        self.samples.iter().any(|sample| sample.is_nan())
    }

    /// Takes the padding to be what `view` holds there. Where a copy has lost it, it is zero, as new memory mostly is.
    pub fn assume_padding(&mut self, view: HostView<'_>) {
        let word = self.format.word.bytes();
        for (component, layout) in self.layouts.iter().enumerate().take(self.format.component_count()) {
            let (bytes, pitch) = view.plane(self.format.plane_of(component));
            let rows = bytes.chunks(pitch).enumerate().filter(|_| pitch == layout.pitch * word);
            for (y, row) in rows {
                for x in 0..row.len() / (layout.step * word) {
                    if let Some(sample) = self.samples.get_mut(layout.index(x, y)).filter(|sample| sample.is_nan()) {
                        *sample = self.format.read(row, component, x).into();
                    }
                }
            }
        }
        self.samples.iter_mut().filter(|sample| sample.is_nan()).for_each(|sample| *sample = 0.0);
    }

    pub fn has_strides(&self) -> bool {
        has_whole_words(self.format)
    }

    pub fn has_chroma_planes(&self) -> bool {
        self.format.model == Model::Yuv && self.format.plane_count() > 1
    }

    /// Whether luma and chroma alternate, as in YUYV.
    pub fn is_packed_422(&self) -> bool {
        self.has_strides() && self.format.plane_count() == 1 && self.format.chroma_shift == [1, 0]
    }

    pub fn is_flat(&self) -> bool {
        let luma = self.layouts[0];
        let levels = self.samples[luma.start..].iter().step_by(luma.step).take(luma.pitch / luma.step * self.rows);
        levels.filter(|level| !level.is_nan()).all(|&level| level == self.samples[luma.start])
    }

    /// Whether U and V are really stored as pairs.
    pub fn has_chroma_pairs(&self) -> bool {
        self.format.plane_of(1) == self.format.plane_of(2)
    }

    /// Returns where a converter that reads in this way looks for Y, U and V.
    pub fn layouts(&self, reading: ReadMode) -> [ComponentLayout; 3] {
        let pitched =
            |layout: ComponentLayout| ComponentLayout { pitch: reading.stride.unwrap_or(layout.pitch), ..layout };
        if !self.has_chroma_planes() {
            let swapped = |layout: ComponentLayout| ComponentLayout {
                start: layout.start ^ usize::from(reading.is_repacked),
                ..layout
            };
            return self.layouts.map(pitched).map(swapped);
        }
        let [luma, u, v] = self.layouts;
        let luma = pitched(luma);
        let is_paired = self.has_chroma_pairs() != reading.is_repacked;
        let step = if is_paired { 2 } else { 1 };
        let pitch = reading.chroma_stride.unwrap_or(u.pitch * step / u.step);
        let start = reading.rows.map_or(u.start.min(v.start), |rows| rows * luma.pitch);
        let gap = match reading.rows.or(reading.is_repacked.then_some(self.rows)) {
            _ if is_paired => 1,
            Some(rows) => rows.div_ceil(1 << self.format.chroma_shift[1]) * pitch,
            None => u.start.abs_diff(v.start),
        };
        let step = if reading.pair_index == PairIndex::EvenColumn { step } else { 1 };
        let [first, second] = [start, start + gap].map(|start| ComponentLayout { start, step, pitch });
        if u.start < v.start { [luma, first, second] } else { [luma, second, first] }
    }
}

/// Returns a plane's pitch and its length, in bytes. The length runs to the next plane if that follows in the same
/// buffer.
fn extent(layout: &Layout, plane: usize) -> (usize, usize) {
    // A longer gap is more than alignment adds, so the next plane is taken to be in another buffer.
    const MAX_PADDING_ROWS: usize = 512;
    let (format, start) = (layout.format(), layout.plane(plane).start);
    let (rows, pitch) = (format.rows(plane, layout.size()), layout.pitches()[plane]);
    let span = layout.offsets().get(plane + 1).and_then(|next| next.checked_sub(start));
    let lengths = layout.visible_end(plane) - start..(rows + MAX_PADDING_ROWS) * pitch;
    (pitch, span.filter(|span| lengths.contains(span) && span % format.word.bytes() == 0).unwrap_or(rows * pitch))
}

/// How a converter stored its R, G and B.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WriteMode {
    /// The places of R, G and B within a pixel, or among the planes.
    pub slots: [usize; 3],
    pub is_planar: bool,
    /// The stride counts samples. It is `None` if the rows are tightly packed.
    pub stride: Option<usize>,
}

/// Their RGB picture. Floats are as they are stored, until they are brought to 8-bit codes.
#[derive(Clone)]
pub struct RgbBuffer {
    pub samples: Vec<f32>,
    pub format: PixelFormat,
    /// The layout that the picture's pixel format declares.
    pub declared: WriteMode,
    /// A pixel has 3 slots, or 4 with alpha or padding.
    pub slot_count: usize,
    width: usize,
    height: usize,
}

impl RgbBuffer {
    /// An image file's decoder chooses the order in memory, so all but raw pictures are put in the order R, G, B, A.
    pub fn new(view: HostView<'_>, is_raw: bool) -> Self {
        let format = view.format();
        let is_as_stored = is_raw && has_whole_words(format) && format.model == Model::Rgb;
        let is_planar = is_as_stored && format.plane_count() > 1;
        let slots = RED_GREEN_BLUE.map(|index| format.components[index]).map(|component| match is_planar {
            true => usize::from(component.plane),
            false => usize::from(component.offset) / format.word.bytes(),
        });
        let declared = WriteMode { slots: if is_as_stored { slots } else { [0, 1, 2] }, is_planar, stride: None };
        let (width, height) = (view.size().width() as usize, view.size().height() as usize);
        let slot_count = if format.alpha.is_some() { 4 } else { 3 };
        let samples = vec![0.0; width * height * slot_count];
        let mut output = Self { samples, format, declared, slot_count, width, height };
        for (layout, component) in output.layouts(declared).into_iter().zip(RED_GREEN_BLUE) {
            layout.fill(&mut output.samples, view, component);
        }
        if let Some(layout) = output.alpha_layout(declared) {
            layout.fill(&mut output.samples, view, 3);
        }
        output
    }

    /// Returns the number of samples in a row without padding.
    pub fn row_length(&self, is_planar: bool) -> usize {
        if is_planar { self.width } else { self.width * self.slot_count }
    }

    pub fn layouts(&self, writing: WriteMode) -> [ComponentLayout; 3] {
        let pitch = writing.stride.unwrap_or(self.row_length(writing.is_planar));
        writing.slots.map(|slot| match writing.is_planar {
            true => ComponentLayout { start: slot * pitch * self.height, step: 1, pitch },
            false => ComponentLayout { start: slot, step: self.slot_count, pitch },
        })
    }

    /// Returns NaN for a pixel that overlaps another row because the stride is too short.
    #[inline]
    pub fn pixel(&self, [red, green, blue]: &[ComponentLayout; 3], x: usize, y: usize) -> [f32; 3] {
        let samples = &self.samples;
        let is_shared = red.pitch < self.width * red.step && {
            let overlap = self.width - red.pitch / red.step;
            x < overlap || x >= self.width - overlap
        };
        if is_shared {
            [f32::NAN; 3]
        } else {
            [red.read(samples, x, y), green.read(samples, x, y), blue.read(samples, x, y)]
        }
    }

    /// Returns the picture's colour, if all its pixels are the same.
    pub fn flat_color(&self) -> Option<[f32; 3]> {
        let layouts = self.layouts(self.declared);
        let first = self.pixel(&layouts, 0, 0);
        (0..self.height).all(|y| (0..self.width).all(|x| self.pixel(&layouts, x, y) == first)).then_some(first)
    }

    /// The bytes of one stored sample.
    pub fn sample_bytes(&self) -> usize {
        if self.format.is_float() { self.format.word.bytes() } else { self.format.depth().div_ceil(8).into() }
    }

    /// Returns where the fourth slot is, if there is one.
    pub fn alpha_layout(&self, writing: WriteMode) -> Option<ComponentLayout> {
        let spare = (0..self.slot_count).find(|slot| !writing.slots.contains(slot))?;
        Some(self.layouts(WriteMode { slots: [spare; 3], ..writing })[0])
    }

    /// Replaces each sample by `change(slot, sample)`.
    pub fn map(&mut self, is_planar: bool, change: impl Fn(usize, f32) -> f32 + Sync) {
        let (slots, plane) = (self.slot_count, self.width * self.height);
        self.samples.par_iter_mut().enumerate().for_each(|(index, sample)| {
            *sample = change(if is_planar { index / plane } else { index % slots }, *sample);
        });
    }

    /// Lists every order of R, G and B, with any fourth slot before or after them. RGB and BGR come first.
    pub fn orders(&self) -> impl Iterator<Item = [usize; 3]> + use<> {
        let firsts = 0..self.slot_count - 2;
        let orders = [[0, 1, 2], [2, 1, 0], [2, 0, 1], [1, 0, 2], [0, 2, 1], [1, 2, 0]];
        orders.into_iter().flat_map(move |order| firsts.clone().map(move |first| order.map(|slot| slot + first)))
    }

    /// Spells out a channel order, such as `rgb` or `bgra`.
    pub fn order_name(&self, slots: [usize; 3]) -> String {
        let letter =
            |slot| slots.iter().position(|&taken| taken == slot).map_or('a', |channel| ['r', 'g', 'b'][channel]);
        (0..self.slot_count).map(letter).collect()
    }
}
