use std::collections::HashSet;

use strum::VariantArray;

use super::designs::LINE_SPACING;
use super::*;
use crate::media::color::{Matrix, Range, Siting};

fn render(pattern: Pattern, size: &str, format: &str, overrides: ColorTags) -> Frame {
    let options = RawOptions { size: size.parse().ok(), format: format.parse().ok(), ..RawOptions::default() };
    pattern.render(&options, &ColorSettings { overrides, ..ColorSettings::default() }).unwrap()
}

/// Returns the samples in the middle of each bar. `half` 0 is the upper half.
fn bar_codes(format: &str, matrix: Matrix, range: Range, half: usize) -> [[u16; 3]; 8] {
    let (matrix, range) = (Some(Origin::Option.says(matrix)), Some(Origin::Option.says(range)));
    let frame = render(Pattern::Bars, "64x16", format, ColorTags { matrix, range, ..ColorTags::default() });
    std::array::from_fn(|bar| {
        std::array::from_fn(|component| {
            let [across, down] = if component == 0 { [0, 0] } else { frame.format().chroma_shift };
            frame.host().unwrap().sample(component, (bar * 8 + 4) >> across, (half * 8 + 4) >> down)
        })
    })
}

#[test]
#[rustfmt::skip]
fn bars_have_the_published_codes() {
    assert_eq!(bar_codes("nv21", Matrix::Bt601, Range::Limited, 1), [
        [235, 128, 128], [210, 16, 146], [170, 166, 16], [145, 54, 34],
        [106, 202, 222], [81, 90, 240], [41, 240, 110], [16, 128, 128],
    ]);
    assert_eq!(bar_codes("yuv420p", Matrix::Bt709, Range::Limited, 0), [
        [180, 128, 128], [168, 44, 136], [145, 147, 44], [133, 63, 52],
        [63, 193, 204], [51, 109, 212], [28, 212, 120], [16, 128, 128],
    ]);
    assert_eq!(bar_codes("v210", Matrix::Bt709, Range::Limited, 0), [
        [721, 512, 512], [674, 176, 543], [581, 589, 176], [534, 253, 207],
        [251, 771, 817], [204, 435, 848], [111, 848, 481], [64, 512, 512],
    ]);
    // These are the codes of red in JPEG, in YCgCo and in G, B, R order.
    assert_eq!(bar_codes("yuv444p", Matrix::Bt601, Range::Full, 1)[5], [76, 85, 255]);
    assert_eq!(bar_codes("yuv444p", Matrix::Ycgco, Range::Full, 1)[5], [64, 64, 255]);
    assert_eq!(bar_codes("bgra", Matrix::Rgb, Range::Full, 0)[5], [0, 0, 191]);
}

#[test]
fn the_first_ramp_has_every_code() {
    let frame = render(Pattern::Ramps, "256x28", "yuv420p", ColorTags::default());
    assert!((0..256).all(|x| frame.host().unwrap().sample(0, x, 0) == x as u16));
}

#[test]
fn only_the_right_siting_leaves_the_lines_grey() {
    for &written in Siting::VARIANTS {
        let tags = ColorTags { siting: Some(Origin::Option.says(written)), ..ColorTags::default() };
        let frame = render(Pattern::Siting, "160x80", "yuv420p", tags);
        let view = frame.host().unwrap();
        for &read in Siting::VARIANTS {
            let tint = |axis: usize, line: u32| {
                let position = (f64::from(line) - f64::from(read.halves()[axis]) / 2.0) / 2.0;
                let sample = |at| f64::from(if axis == 0 { view.sample(1, at, 0) } else { view.sample(2, 79, at) });
                let (before, after) = (sample(position as usize), sample(position as usize + 1));
                (before + (after - before) * position.fract() - 128.0).abs()
            };
            for line in [LINE_SPACING / 2, LINE_SPACING / 2 + LINE_SPACING] {
                let worst = tint(0, line).max(tint(1, line));
                assert!(if read == written { worst <= 0.5 } else { worst >= 6.0 }, "{written} as {read}: {worst}");
            }
        }
    }
}

#[test]
fn the_diagnostic_picture_is_varied_and_has_no_symmetry() {
    let frame = render(Pattern::Diagnostic, "256x192", "yuv444p", ColorTags::default());
    let pixel = |x, y| [0, 1, 2].map(|component| frame.host().unwrap().sample(component, x, y));
    let share = |holds: &dyn Fn(usize, usize) -> bool| {
        (0..191).flat_map(|y| (0..255).map(move |x| (x, y))).filter(|&(x, y)| holds(x, y)).count() * 100 / (255 * 191)
    };
    assert!(share(&|x, y| pixel(x, y) == pixel(255 - x, y)) < 2);
    assert!(share(&|x, y| pixel(x, y) == pixel(x, 191 - y)) < 2);
    assert!(share(&|x, y| pixel(x, y)[1].abs_diff(pixel(x + 1, y)[1]) > 16) > 5);
    assert!(share(&|x, y| pixel(x, y)[2].abs_diff(pixel(x, y + 1)[2]) > 16) > 5);
    // Under BT.601, blue must leave its range at both ends.
    let blue = |[y, cb, _]: [u16; 3]| (f64::from(y) - 16.0) / 219.0 + 1.772 * (f64::from(cb) - 128.0) / 224.0;
    assert!(share(&|x, y| blue(pixel(x, y)) > 1.1) > 3 && share(&|x, y| blue(pixel(x, y)) < -0.1) > 3);
    assert!((0..256 * 192).map(|at| pixel(at % 256, at / 256)).collect::<HashSet<_>>().len() > 500);
}

#[test]
fn every_pattern_renders_in_every_format_at_odd_sizes() {
    for (pattern, format) in <Pattern as strum::VariantArray>::VARIANTS
        .iter()
        .flat_map(|&pattern| PixelFormat::all().map(move |f| (pattern, f)))
    {
        for size in ["1x1", "13x9"] {
            let frame = render(pattern, size, format.name(), ColorTags::default());
            assert_eq!((frame.format(), frame.size().to_string()), (format, size.into()));
        }
    }
}

#[test]
fn tags_say_what_the_picture_was_encoded_with() {
    let frame = render(Pattern::Bars, "", "", ColorTags::default());
    assert_eq!((frame.size().to_string(), frame.format()), ("1280x720".into(), PixelFormat::YUV420P));
    assert_eq!(frame.info.tags.matrix, Some(Origin::Stream.says(Matrix::Bt709)));
}
