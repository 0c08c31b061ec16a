//! Launches the kernels of `kernels/tensor.cuh`, whose constants and structs these mirror.

use super::Kernels;
use super::choice::Ptx;
use super::parameters::{ConversionParameters, PixelParameters};
use crate::base::{Error, Result};
use crate::frame::DeviceView;
use crate::media::format::{Packing, Word};
use crate::process::convert::tensor::Resampling;
use crate::process::convert::{Conversion, DataType, TensorPlan};
use crate::sys::cuda::{Rows, Stream};

const THREADS: u32 = 128;
const PER_THREAD: u32 = 4;
const STRIP: u32 = THREADS * PER_THREAD;

#[derive(Clone, Copy)]
#[repr(C)]
struct KernelResampling {
    spans: u64,
    weights: u64,
    length: u32,
    is_flipped: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct TensorParameters {
    source: PixelParameters,
    axes: [KernelResampling; 2],
    channels: [u64; 4],
    pitches: [u64; 4],
    columns_per_block: u32,
    step: u32,
    data_type: u32,
    swaps_axes: u32,
    mean: [f32; 3],
    deviation: [f32; 3],
    fill: f32,
}

impl Kernels {
    /// Loads what `plan` needs, and queues one kernel.
    ///
    /// # Safety
    /// Both views must stay valid until the stream has run the kernel.
    pub unsafe fn queue_tensor(
        &mut self,
        stream: &Stream,
        plan: &TensorPlan,
        source: DeviceView<'_>,
        to: DeviceView<'_>,
    ) -> Result<()> {
        let (conversion, format) = (&plan.conversion, plan.output.format());
        conversion.check_source(source.format(), source.size())?;
        assert_eq!((to.format(), to.size()), (format, plan.output.size()));
        if plan.is_plain {
            self.prepare_for(conversion, source, to.plane(0))?;
            // SAFETY: the caller's promise.
            return unsafe { self.launch(stream, conversion, source, to.plane(0)) };
        }
        if !(0..format.plane_count()).all(|plane| is_aligned(to.plane(plane), format.word.bytes())) {
            return Err(Error::Invalid(format!(
                "the addresses and pitches of {format} must be multiples of its words"
            )));
        }
        let (ptx, name) = choose(conversion, source);
        self.load(ptx)?;
        let tone_tables = self.prepare_tone_tables(conversion)?;
        // The two axes share a table, so that making one cannot evict the other.
        let table = self.filter_tables.prepare(&self.context, &plan.axes, || table_words(&plan.axes))?;
        let lengths = plan.axes.each_ref().map(|axis| u64::from(axis.output));
        let (weights, of_first) = (table + 8 * (lengths[0] + lengths[1]), most_taps(&plan.axes[0]) as u64 * lengths[0]);
        let axes = [0, 1].map(|axis| KernelResampling {
            spans: table + 8 * lengths[0] * axis as u64,
            weights: weights + 4 * of_first * axis as u64,
            length: plan.axes[axis].output,
            is_flipped: plan.orientation.flips[axis].into(),
        });
        let [green, blue, red] = format.components.map(Some);
        let channels = [red, green, blue, format.alpha].map(|component| {
            let rows = component.map(|it| (to.plane(it.plane.into()), u64::from(it.offset)));
            rows.map_or([0; 2], |(rows, offset)| [rows.address + offset, rows.pitch as u64])
        });
        let (blocks, columns_per_block) = blocks_across(&plan.axes[0]);
        let converting = ConversionParameters::new(conversion, source, Rows::default(), tone_tables);
        let parameters = TensorParameters {
            source: PixelParameters::new(conversion, converting, source),
            axes,
            channels: channels.map(|[address, _]| address),
            pitches: channels.map(|[_, pitch]| pitch),
            columns_per_block,
            step: format.components[0].step.into(),
            data_type: DataType::of(format.word).expect("a plan has no other") as u32,
            swaps_axes: plan.orientation.swaps_axes.into(),
            mean: plan.mean,
            deviation: plan.std,
            fill: plan.fill,
        };
        let kernel = self.modules[&ptx].kernel(name)?;
        // SAFETY: the struct matches the kernel's, and the views prove the bounds.
        unsafe { kernel.launch(stream, [blocks, plan.axes[1].output, 1], [THREADS, 1], &parameters) }
    }
}

/// No output has more taps than this.
fn most_taps(axis: &Resampling) -> usize {
    (2.0 * axis.reach()) as usize + 2
}

/// The spans of both axes, and then their weights.
fn table_words(axes: &[Resampling; 2]) -> Vec<u32> {
    let [mut across, down] = axes.each_ref().map(Resampling::table);
    across.weights.resize(most_taps(&axes[0]) * across.spans.len(), 0.0);
    let weights = across.weights.iter().chain(&down.weights).map(|weight| weight.to_bits());
    across.spans.iter().chain(&down.spans).flatten().copied().chain(weights).collect()
}

/// Shares a row out evenly among blocks whose source columns fit one strip. Returns their count and their length.
fn blocks_across(axis: &Resampling) -> (u32, u32) {
    let room = f64::from(STRIP - PER_THREAD) - most_taps(axis) as f64;
    let most = ((room / axis.scale()) as u32 + 1).min(STRIP);
    let length = axis.output.div_ceil(axis.output.div_ceil(most));
    (axis.output.div_ceil(length), length)
}

fn is_aligned(rows: Rows, bytes: usize) -> bool {
    (rows.address as usize | rows.pitch).is_multiple_of(bytes)
}

fn choose(plan: &Conversion, source: DeviceView<'_>) -> (Ptx, &'static str) {
    let (format, word) = (plan.format, plan.format.word.bytes());
    let [y, u, v] = format.components;
    let is_fast = (format.packing, format.chroma_shift[0], usize::from(y.step)) == (Packing::Regular, 1, word)
        && u.offset == 0
        && plan.size.width().is_multiple_of(PER_THREAD)
        && is_aligned(source.plane(y.plane.into()), PER_THREAD as usize * word)
        && is_aligned(source.plane(u.plane.into()), u.step.into());
    match (is_fast.then_some((format.word, u.plane == v.plane)), plan.is_tone_mapped()) {
        (Some((Word::U8, true)), false) => (Ptx::Tensor, "nv12"),
        (Some((Word::U8, false)), false) => (Ptx::Tensor, "i420"),
        (Some((Word::U16Le, true)), false) => (Ptx::Tensor, "p016"),
        (Some((Word::U16Le, true)), true) => (Ptx::RareTensor, "p016_tone_mapped"),
        (_, false) => (Ptx::RareTensor, "any"),
        (_, true) => (Ptx::RareTensor, "any_tone_mapped"),
    }
}

#[test]
fn the_parameters_are_as_long_as_the_kernel_takes_them() {
    assert!(Ptx::Tensor.text().contains(&format!("nv12_param_0[{}]", size_of::<TensorParameters>())));
}
