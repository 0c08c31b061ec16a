use super::*;
use crate::frame::DeviceFrames;
use crate::media::color::{Matrix, Range};
use crate::media::format::PixelFormat;
use crate::sys::cuda::test_stream;

fn assert_passed(checks: &[Check]) {
    for Check { name, converter, values, worst_error, bound, miss, .. } in checks {
        println!("{name:48} {converter:4} {values:10} {worst_error:9.5} {bound:7.3} {}", miss.as_deref().unwrap_or(""));
    }
    assert!(!checks.is_empty() && checks.iter().all(|check| check.passed));
}

fn both() -> [Converter; 2] {
    [Converter::cpu(), Converter::cuda(test_stream().context()).unwrap()]
}

fn random_parts(converters: &mut [Converter]) -> Vec<Check> {
    let mut examiner = Examiner::new(converters);
    for (name, part) in cases::RANDOM_PARTS {
        part(&mut examiner, name).unwrap();
    }
    examiner.finish()
}

#[test]
fn the_cpu_passes_every_check() {
    let checks = run(&mut [Converter::cpu()], |_| ()).unwrap();
    assert_passed(&checks);
    assert_eq!(checks.iter().filter(|check| check.values == 3 << 24).count(), 7 * 2);
}

#[test]
fn a_coefficient_wrong_in_its_fifth_digit_fails_the_check() {
    let mut case = cases::triples_case(&cases::every_triple().unwrap(), Matrix::Bt709, Range::Limited);
    case.plan = case.plan.with_wrong_coefficient(1.5749 / 1.5748);
    let mut converters = [Converter::cpu()];
    let mut examiner = Examiner::new(&mut converters);
    cases::examine_triples(&mut examiner, "triples", &case).unwrap();
    let check = &examiner.finish()[0];
    assert!(!check.passed && check.miss.as_ref().unwrap().contains("nv12"), "{check:?}");
}

fn ramps() -> Frame {
    Frame::from_fn(PixelFormat::P010, "48x9".parse().unwrap(), |index, x, y| (index * 200 + x * 13 + y * 7) as u16)
}

#[test]
fn the_checks_of_several_frames_add_up() {
    let mut sum = Vec::new();
    for _ in 0..2 {
        let checks = frame(&mut [Converter::cpu()], &ramps(), &ColorSettings::default()).unwrap();
        for check in checks {
            check.add_to(&mut sum);
        }
    }
    assert_passed(&sum);
    let totals: Vec<_> = sum.iter().map(|check| (check.values, check.bound)).collect();
    assert_eq!(totals, [(2 * 3 * 48 * 9, 0.501), (2 * 3 * 48 * 9, 0.55)]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_passes_on_all_triples() {
    let mut converters = both();
    let mut examiner = Examiner::new(&mut converters);
    cases::triples(&mut examiner, &mut |_| ()).unwrap();
    assert_passed(&examiner.finish());
}

/// This is the test to run under compute-sanitizer.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_passes_on_random_planes() {
    let checks = random_parts(&mut both());
    assert_passed(&checks);
    assert!(checks.iter().any(|check| check.name == "same bytes as the CPU"));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_frames_can_be_checked() {
    let mut converters = both();
    let on_device = DeviceFrames::default().upload(converters[1].stream().unwrap(), &ramps()).unwrap();
    assert_passed(&frame(&mut converters, &on_device, &ColorSettings::default()).unwrap());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_kernel_times() {
    let sizes = ["4k", "8k"].map(|size| size.parse().unwrap());
    let times = speed::kernel_times(test_stream().context(), &sizes).unwrap();
    println!("{:12} {:6} {:>6} {:>10} {:>8} {:>8}", "format", "output", "height", "kernel µs", "copy µs", "of copy");
    for speed::KernelTime { format, output, height, kernel_us, copy_us, of_copy, tone_mapped, .. } in &times {
        let note = if *tone_mapped { "tone mapped" } else { "" };
        println!("{format:12} {output:6} {height:6} {kernel_us:10.1} {copy_us:8.1} {of_copy:8.2} {note}");
    }
    assert!(times.iter().all(|time| time.kernel_us > 0.0 && time.copy_us > 0.0));
}
