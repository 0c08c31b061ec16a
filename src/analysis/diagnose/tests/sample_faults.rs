//! Tests mistakes in reading samples, and non-standard gamma curves and chroma filters.

use super::*;

/// Gives a pixel's Y, U and V in 8-bit codes, from a function that reads samples by component, column and row.
type Fetch = fn(&dyn Fn(usize, usize, usize) -> f64, usize, usize) -> [f64; 3];

const REPEAT: Fetch = |at, x, y| [at(0, x, y), at(1, x / 2, y / 2), at(2, x / 2, y / 2)];

/// Converts with BT.709's published coefficients, except that `blue` is the gain of U in blue, and applies `curve`.
fn convert(
    source: &Frame,
    fetch: impl Fn(&dyn Fn(usize, usize, usize) -> f64, usize, usize) -> [f64; 3],
    blue: f64,
    curve: fn(f64) -> f64,
) -> Frame {
    let at = |component: usize, x: usize, y: usize| {
        let size = source.format().component_size(component, source.size());
        let (x, y) = (x.min(size.width() as usize - 1), y.min(size.height() as usize - 1));
        f64::from(source.host().unwrap().sample(component, x, y))
    };
    Frame::from_fn(PixelFormat::RGB24, source.size(), |component, x, y| {
        let [luma, u, v] = fetch(&at, x, y);
        let (u, v) = (u - 128.0, v - 128.0);
        let value = 1.164384 * (luma - 16.0) + [-0.213249 * u - 0.532909 * v, blue * u, 1.792741 * v][component];
        (curve(value.clamp(0.0, 255.0) / 255.0) * 255.0).round() as u16
    })
}

const BLUE: f64 = 2.112402;

fn signed(sample: f64) -> f64 {
    f64::from(sample as u8 as i8)
}

#[test]
fn wrong_types_shifts_and_offsets_are_named() {
    type Change = fn([f64; 3]) -> [f64; 3];
    let sample_faults: [(&str, &str, Change); 11] = [
        ("yuv420p", "chroma ignored", |[y, ..]| [y, 128.0, 128.0]),
        ("yuv420p", "chroma not centred", |[y, u, v]| [y, u + 128.0, v + 128.0]),
        ("yuv420p", "chroma centred on 0.5", |[y, u, v]| [y, u + 0.5, v + 0.5]),
        ("nv12", "chroma centred on 127", |[y, u, v]| [y, u + 1.0, v + 1.0]),
        ("nv12", "chroma wraps", |[y, u, v]| [y, (u + 128.0) % 256.0 + 128.0, (v + 128.0) % 256.0 + 128.0]),
        ("nv12", "signed chroma", |[y, u, v]| [y, signed(u) + 128.0, signed(v) + 128.0]),
        ("nv21", "signed samples", |samples| samples.map(signed)),
        ("yuv420p", "wrong offsets", |[y, u, v]| [y - 4.0, u, v]),
        ("yuv420p10le", "low byte only", |samples| samples.map(|sample| sample % 256.0)),
        ("yuv420p10le", "samples shifted", |samples| samples.map(|sample| sample / 256.0)),
        ("yuv420p10le", "8-bit formula", |samples| samples),
    ];
    for (format, label, change) in sample_faults {
        let source = scene(format.parse().unwrap(), size("96x64"), 12);
        let theirs = convert(&source, |at, x, y| change(REPEAT(at, x, y)), BLUE, |value| value);
        // Some of these move no pixel by more than the usual tolerance.
        let color = color(&source, Matrix::Bt709, Range::Limited);
        let found = Subject { tolerance: 1, ..Subject::new(&source, &color) }.diagnose(Theirs::Raw(&theirs)).unwrap();
        assert_eq!(found.headline(), format!("Wrong: {label}"), "{found}");
    }
}

#[test]
fn neighbours_taken_for_each_other_are_named() {
    let mix_ups: [(&str, &str, Fetch); 3] = [
        ("nv12", "chroma pairs overlap", |at, x, y| {
            let uv = |index: usize| at(1 + index % 2, index / 2, y / 2);
            [at(0, x, y), uv(x / 2), uv(x / 2 + 1)]
        }),
        ("nv12", "chroma pairs split", |at, x, y| match x % 2 {
            0 => REPEAT(at, x, y),
            _ => [at(0, x, y), at(2, x / 2, y / 2), at(1, x / 2 + 1, y / 2)],
        }),
        ("yuyv422", "luma and chroma exchanged", |at, x, y| {
            [at(1 + x % 2, x / 2, y), at(0, x & !1, y), at(0, x | 1, y)]
        }),
    ];
    for (format, label, fetch) in mix_ups {
        let source = scene(format.parse().unwrap(), size("96x64"), 13);
        let found = explain(&source, &convert(&source, fetch, BLUE, |value| value));
        assert_eq!(found.headline(), format!("Wrong: {label}"), "{found}");
    }
}

#[test]
fn a_power_of_two_point_two_is_not_taken_for_coefficients() {
    let source = scene(PixelFormat::YUV420P, size("96x64"), 14);
    let headline = |curve| explain(&source, &convert(&source, REPEAT, BLUE, curve)).headline();
    assert_eq!(headline(|value| value.powf(1.0 / 2.2)), "Wrong: gamma applied twice");
    assert_eq!(headline(|value| value.powf(2.2)), "Wrong: gamma decoded");
}

#[test]
fn any_chroma_filter_is_a_remark_that_hides_no_fault() {
    let source = scene(PixelFormat::YUV420P, size("96x64"), 15);
    let rounded_up: Fetch =
        |at, x, y| [at(0, x, y), at(1, x.div_ceil(2), y.div_ceil(2)), at(2, x.div_ceil(2), y.div_ceil(2))];
    let diagonal: Fetch = |at, x, y| {
        let mean =
            |component| ((at(component, x / 2, y / 2) + at(component, x.div_ceil(2), y.div_ceil(2))) / 2.0).floor();
        [at(0, x, y), mean(1), mean(2)]
    };
    let far_off: Fetch = |at, x, y| [at(0, x, y), at(1, x / 2 + 5, y / 2), at(2, x / 2 + 5, y / 2)];
    let verdict = |fetch: Fetch, blue| explain(&source, &convert(&source, fetch, blue, |value| value));
    for fetch in [rounded_up, diagonal] {
        assert_eq!(verdict(fetch, BLUE).headline(), "Correct (another chroma filter)");
        assert_ne!(verdict(fetch, 2.412).verdict, Verdict::Correct);
    }
    assert_ne!(verdict(far_off, BLUE).verdict, Verdict::Correct);
}

#[test]
fn a_flat_picture_gets_a_hint_and_no_cause() {
    let source = scene(PixelFormat::NV12, size("96x64"), 16);
    let black = Frame::from_fn(PixelFormat::RGB24, source.size(), |_, _, _| 0);
    let of_zeros = convert(&source, |_, _, _| [0.0; 3], BLUE, |value| value);
    for (theirs, hint) in [(black, "ran without error"), (of_zeros, "Every pixel is 0, 77, 0.\nY, U and V near zero")] {
        let found = explain(&source, &theirs);
        assert!(found.verdict == Verdict::Unexplained && found.to_string().contains(hint), "{found}");
    }
}

/// A scene that is mostly black, as night footage is, with one pixel in `one_in` a little below black.
fn dark_scene(one_in: usize) -> Frame {
    let plain = scene(PixelFormat::NV12, size("320x180"), 12);
    Frame::from_fn(PixelFormat::NV12, plain.size(), |component, x, y| match component {
        0 if (x + 320 * y) % one_in == 0 => 15 - u16::from(x % 3 == 0),
        0 if y >= 40 => 16 + (x / 40 % 4) as u16,
        _ if y >= [40, 20, 20][component] => 128,
        _ => plain.host().unwrap().sample(component, x, y).max(16),
    })
}

#[test]
fn a_fault_of_rare_samples_is_not_taken_for_pixels_that_were_never_written() {
    type Change = fn([f64; 3]) -> [f64; 3];
    let faults: [(&str, Change); 2] = [
        ("luma wraps", |[y, u, v]| [f64::from((y as u8).wrapping_sub(16)) + 16.0, u, v]),
        ("wrong for some values of Y", |samples| if samples[0] == 14.0 { [128.0; 3] } else { samples }),
    ];
    for ((label, change), one_in) in faults.into_iter().flat_map(|fault| [(fault, 7), (fault, 397)]) {
        let source = dark_scene(one_in);
        let found = explain(&source, &convert(&source, |at, x, y| change(REPEAT(at, x, y)), BLUE, |value| value));
        assert_eq!(found.headline(), format!("Wrong: {label}"), "one in {one_in}: {found}");
    }
}
