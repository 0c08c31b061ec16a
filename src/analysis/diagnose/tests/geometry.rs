//! Tests faults in where pixels are, alone and together with a wrong matrix.

use super::*;

type Distortion = fn(&dyn Fn(usize, usize) -> [u16; 3], usize, usize) -> [u16; 3];

fn converted(source: &Frame, weights: (f64, f64)) -> Frame {
    Faulty { weights, site: None, ..Faulty::default() }.convert(&bytes_of(source), source.size())
}

#[test]
fn misplaced_and_missing_pixels_are_named_beside_a_wrong_matrix() {
    let source = scene(PixelFormat::YUV420P, size("100x70"), 20);
    let distortions: [(&str, Distortion); 11] = [
        ("mirrored", |at, x, y| at(99 - x, y)),
        ("half turn", |at, x, y| at(99 - x, 69 - y)),
        ("shifted 2 left and 1 down", |at, x, y| at((x + 2) % 100, y.saturating_sub(1))),
        ("luma doubled", |at, x, y| at(x & !1, y)),
        ("luma swapped in pairs", |at, x, y| at(x ^ 1, y)),
        ("luma rows swapped", |at, x, y| at(x, y ^ 1)),
        (
            "last 6 row(s) and last 4 column(s) never written",
            |at, x, y| if x < 96 && y < 64 { at(x, y) } else { [0; 3] },
        ),
        ("last 35 row(s) never written", |at, x, y| if y < 35 { at(x, y) } else { [205; 3] }),
        ("last 6 row(s) wrong or never written", |at, x, y| {
            if y < 64 { at(x, y) } else { [x * 97, y * 59, x * y].map(|it| it as u16 % 256) }
        }),
        ("odd columns never written", |at, x, y| if x % 2 == 0 { at(x, y) } else { [0; 3] }),
        ("2 stray pixel(s)", |at, x, y| if [(9, 7), (60, 41)].contains(&(x, y)) { [255, 0, 255] } else { at(x, y) }),
    ];
    for (label, distort) in distortions {
        for (weights, color_fault) in [(BT709, None), (BT601, Some("BT.601 for BT.709"))] {
            let right = converted(&source, weights);
            let found = explain(&source, &drawn(source.size(), |x, y| distort(&|x, y| rgb_at(&right, x, y), x, y)));
            let mut expected: Vec<_> = [label].into_iter().chain(color_fault).collect();
            let mut named = faults(&found);
            expected.sort_unstable();
            named.sort_unstable();
            assert_eq!((found.verdict, named), (Verdict::Wrong, expected), "{found}");
        }
    }
}

#[test]
fn the_larger_fault_comes_first() {
    let source = scene(PixelFormat::YUV420P, size("100x70"), 21);
    let tinted = converted(&source, BT601);
    let with_rows = |rows| drawn(source.size(), |x, y| if y < rows { rgb_at(&tinted, x, y) } else { [0; 3] });
    assert_eq!(faults(&explain(&source, &with_rows(69))), ["BT.601 for BT.709", "last 1 row(s) never written"]);
    assert_eq!(faults(&explain(&source, &with_rows(40))), ["last 30 row(s) never written", "BT.601 for BT.709"]);
}

#[test]
fn a_neighbouring_frame_is_named() {
    let [before, source, after] = [22, 23, 24].map(|seed| scene(PixelFormat::YUV420P, size("96x64"), seed));
    let (color, neighbours) =
        (color(&source, Matrix::Bt709, Range::Limited), [(-1, before.clone()), (1, after.clone())]);
    let subject = Subject { neighbours: &neighbours, ..Subject::new(&source, &color) };
    let headline = |frame, weights| subject.diagnose(Theirs::Raw(&converted(frame, weights))).unwrap().headline();
    assert_eq!(headline(&before, BT709), "Wrong: the previous frame");
    assert_eq!(headline(&after, BT601), "Wrong: the next frame, BT.601 for BT.709");
    assert_eq!(headline(&source, BT709), "Correct (nearest chroma)");
}

#[test]
fn alpha_that_is_not_written_is_a_fault_unless_it_is_padding() {
    let source = scene(PixelFormat::YUV420P, size("96x64"), 25);
    let right = bytes_of(&Faulty { order: "rgba", ..Faulty::default() }.convert(&bytes_of(&source), source.size()));
    let headlines = |alpha_of: fn(usize) -> u8| {
        let mut bytes = right.clone();
        bytes.iter_mut().skip(3).step_by(4).enumerate().for_each(|(pixel, alpha)| *alpha = alpha_of(pixel));
        ["rgba", "rgb0"].map(|format| {
            let format = format.parse().unwrap();
            let output =
                Frame::from_bytes(Layout::tight(format, source.size()), bytes.clone(), FrameInfo::plain(format));
            explain(&source, &output.unwrap()).headline()
        })
    };
    assert_eq!(headlines(|_| 0), ["Wrong: alpha left at zero", "Correct"]);
    assert_eq!(headlines(|pixel| if pixel == 0 { 255 } else { 0 }), ["Wrong: alpha left at zero", "Correct"]);
    assert_eq!(headlines(|pixel| (pixel * 37) as u8), ["Wrong: uneven alpha", "Correct"]);
    assert_eq!(headlines(|_| 128), ["Correct", "Correct"]);
}
