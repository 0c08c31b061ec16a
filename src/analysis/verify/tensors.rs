//! Holds the making of tensors to double precision, on random pictures with random options.
#![allow(unsafe_code)]

use fastrand::Rng;

use super::Check;
use super::cases::{REPRESENTATIVES, noise, pick, tag};
use super::examiner::TONE_BOUND;
use super::guarded::GUARD;
use crate::base::Result;
use crate::frame::{DeviceView, Frame, HostView};
use crate::media::color::{ColorSettings, Transfer};
use crate::media::format::{Orientation, Size};
use crate::process::convert::{Converter, DataType, RgbFormat, TensorOptions, TensorPlan, error_bound};
use crate::sys::cuda::DeviceBuffer;

const CASES_PER_FORMAT: u32 = 12;
/// This many guard bytes lie before and after a tensor in GPU memory.
const MARGIN: usize = 64;
/// Half of the step of a float16 between 2 and 4, times a deviation of 1/4, is 1/16 of an 8-bit code.
const HALF_BOUND: f64 = 0.07;

pub fn run(converters: &mut [Converter]) -> Result<Vec<Check>> {
    let (random, mut checks) = (&mut Rng::with_seed(6), Vec::new());
    for (format, turn) in
        REPRESENTATIVES.into_iter().flat_map(|format| (0..CASES_PER_FORMAT).map(move |turn| (format, turn)))
    {
        let is_aligned = turn % 4 != 3;
        // A wide picture takes several blocks to a row, or several strips to a block.
        let width =
            if turn % 3 == 0 { 16 * random.u32(40..80) } else { 4 * random.u32(1..30) + u32::from(!is_aligned) };
        let size = Size::new(width, random.u32(2..24))?;
        let (mut frame, _) = noise(random, format.parse()?, size, is_aligned)?;
        frame.info.orientation = Orientation::from_exif(random.u32(1..16)).unwrap_or_default();
        frame.info.tags.transfer = tag(if turn % 5 == 4 { Transfer::Pq } else { Transfer::Bt709 });
        let mut side =
            |own: u32| [own, random.u32(1..4), random.u32(1..=own), own + random.u32(..40)][random.usize(..4)];
        let sides = [frame.shown_size().width(), frame.shown_size().height()].map(&mut side);
        let options =
            TensorOptions::default().size(sides[0], sides[1]).fit(pick(random)).filter(pick(random)).fill(random.f32());
        let options = options.channels(pick(random)).layout(pick(random)).dtype(pick(random));
        let options = if options.format.is_float() {
            options.normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        } else {
            options
        };
        examine(converters, &frame, &TensorPlan::for_frame(&frame, &ColorSettings::default(), &options)?, &mut checks)?;
    }
    Ok(checks)
}

fn examine(converters: &mut [Converter], frame: &Frame, plan: &TensorPlan, checks: &mut Vec<Check>) -> Result<()> {
    let (layout, expected) = (plan.output(), plan.reference(frame.host().expect("it was made on the host")));
    // Floats are judged in 8-bit codes.
    let (name, unit, bound) = match DataType::of(layout.format().word) {
        _ if plan.is_tone_mapped() => ("tone-mapped tensors, in 8-bit codes", 255.0, 2.0 * TONE_BOUND),
        Some(DataType::Uint8) => ("tensors of 8 bits", 255.0, error_bound(RgbFormat::Rgb24)),
        Some(DataType::Uint16) => ("tensors of 16 bits", 65535.0, 0.6),
        Some(DataType::Float16) => ("tensors of float16, in 8-bit codes", 255.0, HALF_BOUND),
        _ => ("tensors of float32, in 8-bit codes", 255.0, 0.001),
    };
    let mut of_cpu = vec![GUARD; layout.frame_bytes()];
    Converter::cpu().to_host_tensor(plan, frame, &mut of_cpu)?;
    for converter in converters {
        let mut add = |name, converter, values: usize, error, bound| {
            Check::new(name, converter, values as u64, error, bound, || plan.to_string()).add_to(checks);
        };
        let mut bytes = of_cpu.clone();
        if converter.stream().is_some() {
            let guarded = on_device(converter, frame, plan)?;
            bytes = guarded[MARGIN..][..bytes.len()].to_vec();
            let guards = guarded[..MARGIN].iter().chain(&guarded[MARGIN + bytes.len()..]);
            add("tensors' guard bytes", "cuda", 2 * MARGIN, guards.filter(|&&byte| byte != GUARD).count() as f64, 0.0);
            let differences = bytes.iter().zip(&of_cpu).map(|(ours, theirs)| ours.abs_diff(*theirs));
            add("tensors' bytes, against the CPU's", "cuda", bytes.len(), differences.max().unwrap_or(0).into(), 0.0);
        }
        let (result, width) = (HostView::contiguous(layout, &bytes)?, layout.size().width() as usize);
        let errors = expected.iter().enumerate().flat_map(|(at, expected)| {
            plan.read_back(result, at % width, at / width)
                .into_iter()
                .zip(expected)
                .map(|(got, right)| (got - right).abs() * unit)
        });
        add(name, converter.name(), 3 * expected.len(), errors.max_by(f64::total_cmp).unwrap_or(0.0), bound);
    }
    Ok(())
}

/// Returns the tensor between its guard bytes.
fn on_device(converter: &mut Converter, frame: &Frame, plan: &TensorPlan) -> Result<Vec<u8>> {
    let mut bytes = vec![GUARD; plan.output().frame_bytes() + 2 * MARGIN];
    let stream = converter.stream().expect("it is on the GPU");
    let buffer = DeviceBuffer::new(stream.context(), bytes.len())?;
    stream.fill(&buffer, GUARD)?;
    // SAFETY: the buffer holds the tensor, and reading it waits for the kernel.
    unsafe {
        converter.to_device_tensor(plan, frame, DeviceView::at(plan.output(), buffer.address() + MARGIN as u64))?
    };
    converter.stream().expect("it is on the GPU").read(&buffer, &mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::cuda::test_stream;

    fn assert_passes(converter: Converter, count: usize) {
        let checks = run(&mut [converter]).unwrap();
        assert!(checks.len() == count && checks.iter().all(|check| check.passed), "{checks:#?}");
    }

    #[test]
    fn tensors_are_within_their_bounds() {
        assert_passes(Converter::cpu(), 5);
    }

    #[test]
    #[ignore = "needs an NVIDIA GPU"]
    fn gpu_tensors_have_the_cpus_bytes() {
        assert_passes(Converter::cuda(test_stream().context()).unwrap(), 7);
    }
}
