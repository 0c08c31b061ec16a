//! Reads several frames straight into one tensor.

use super::Video;
use crate::api::tensor::{HostMemory, Storage};
use crate::api::{FrameFacts, RgbFrame, Tensor};
use crate::base::{Error, Result};
use crate::frame::{DeviceView, Frame};
use crate::media::format::{Layout, Size};
use crate::process::convert::{TensorOptions, TensorPlan};
use crate::sys::cuda::Stream;

/// Data loaders take clips of fewer frames than this, and then turn to another file.
const LONG_RUN: usize = 32;

impl Video {
    /// The frames with these numbers as one batch in host memory, in the order given. They are decoded side by side, and
    /// a batch that goes on where the last one ended has the next decoded ahead.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame), and [`Error::Invalid`] if the options make no sense. If the size changes within
    /// the batch, the options must set one.
    pub fn tensor(&mut self, numbers: &[usize], options: &TensorOptions) -> Result<Tensor> {
        let upcoming = self.frames_after_batch(numbers);
        let first = numbers.first().copied().unwrap_or(0);
        let layout = self.retreating(first, |video| video.batch_layout(numbers, upcoming.clone(), options))?;
        let (plan, bytes) = (self.tensor_planner(options, layout), layout.frame_bytes());
        let mut memory = HostMemory::new(bytes.saturating_mul(numbers.len()))?;
        let mut frames = Vec::new();
        for (at, (&number, out)) in numbers.iter().zip(memory.bytes_mut().chunks_mut(bytes)).enumerate() {
            let later = numbers[at + 1..].iter().copied().chain(upcoming.clone());
            frames.push(facts(self.retreating(number, |video| {
                video.read(number, later.clone(), |converter, _, frame| {
                    converter.to_host_tensor(&plan(frame)?, frame, out)
                })
            })?));
        }
        Ok(Tensor::batch(layout, Storage::Host(memory), frames))
    }

    /// Like [`tensor`](Self::tensor), in the GPU's primary context. It is finished when it is returned.
    ///
    /// # Errors
    /// As for [`tensor`](Self::tensor) and [`device_frame`](Self::device_frame).
    pub fn device_tensor(&mut self, numbers: &[usize], options: &TensorOptions) -> Result<Tensor> {
        let upcoming = self.frames_after_batch(numbers);
        self.shedding(|video| {
            let layout = video.batch_layout(numbers, upcoming.clone(), options)?;
            let (plan, bytes) = (video.tensor_planner(options, layout), layout.frame_bytes());
            let context = video.device.context().expect("the device converts on the GPU");
            let buffer = video.results.take(context, bytes.saturating_mul(numbers.len()))?;
            let mut frames = Vec::new();
            for (at, &number) in numbers.iter().enumerate() {
                let (address, later) =
                    (buffer.get().address() + (at * bytes) as u64, numbers[at + 1..].iter().copied());
                frames.push(facts(video.read(number, later.chain(upcoming.clone()), |converter, _, frame| {
                    // SAFETY: the picture is within the buffer, which is not reused until the context has been waited for.
                    unsafe { converter.to_device_tensor(&plan(frame)?, frame, DeviceView::at(&layout, address)) }
                })?));
            }
            video.pipeline()?.converter.stream().map_or(Ok(()), Stream::synchronize)?;
            Ok(Tensor::batch(layout, Storage::Device(buffer, None), frames))
        })
    }

    /// The size that the first frame has as a tensor with these options. It decodes that frame.
    ///
    /// # Errors
    /// As for [`tensor`](Self::tensor).
    pub fn tensor_size(&mut self, options: &TensorOptions) -> Result<Size> {
        Ok(self.retreating(0, |video| video.batch_layout(&[], 0..0, options))?.size())
    }

    /// The layout of the batch's first picture. Its frame stays in the cache.
    fn batch_layout(
        &mut self,
        numbers: &[usize],
        upcoming: impl Iterator<Item = usize>,
        options: &TensorOptions,
    ) -> Result<Layout> {
        options.check()?;
        let ((&first, later), color) = (numbers.split_first().unwrap_or((&0, &[])), self.options.source.color);
        let layout = |_: &mut _, _: &_, frame: &Frame| Ok(*TensorPlan::for_frame(frame, &color, options)?.output());
        Ok(self.read(first, later.iter().copied().chain(upcoming), layout)?.pixels)
    }

    fn tensor_planner(&self, options: &TensorOptions, layout: Layout) -> impl Fn(&Frame) -> Result<TensorPlan> + use<> {
        let (color, options) = (self.options.source.color, *options);
        move |frame| {
            let plan = TensorPlan::for_frame(frame, &color, &options)?;
            let (first, own) = (layout.size(), plan.output().size());
            let change =
                || Error::Invalid(format!("the frames of one batch are {first} and {own}; set a width and a height"));
            (own == first).then_some(plan).ok_or_else(change)
        }
    }

    /// A caller whose batch goes on in even steps from its last frame will probably go on again. So will one that has
    /// looked at a frame, and now reads a long run from there.
    fn frames_after_batch(&self, numbers: &[usize]) -> impl Iterator<Item = usize> + Clone + use<> {
        let before = self.last_read.filter(|&last| numbers.len() < LONG_RUN || numbers[0] != last);
        let all: Vec<_> = before.into_iter().chain(numbers.iter().copied()).collect();
        let mut steps = all.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
        let is_regular = |&step: &usize| self.last_read.is_some() && (step == 1 || (step > 1 && numbers.len() > 1));
        let step = steps.next().filter(is_regular).filter(|&step| steps.all(|other| other == step));
        let last = all.last().copied().unwrap_or(0);
        (1..).map_while(move |count: usize| last.checked_add(step?.checked_mul(count)?))
    }
}

fn facts(frame: RgbFrame<()>) -> FrameFacts {
    FrameFacts { number: frame.number, time: frame.time, is_damaged: frame.is_damaged }
}
