//! Tests what a verdict may rest on: guesses, the tolerance, clamping, and coefficients that people really use.

use super::*;

/// Converts with nearest chroma. `formula` takes Y, and U and V less 128.
fn by_formula(source: &Frame, formula: impl Fn([f64; 3]) -> [f64; 3]) -> Frame {
    let at = |component, x, y| f64::from(source.host().unwrap().sample(component, x, y));
    drawn(source.size(), |x, y| {
        formula([at(0, x, y), at(1, x / 2, y / 2) - 128.0, at(2, x / 2, y / 2) - 128.0])
            .map(|it| it.round().clamp(0.0, 255.0) as u16)
    })
}

fn bt709([y, u, v]: [f64; 3]) -> [f64; 3] {
    let luma = 1.164384 * (y - 16.0);
    [luma + 1.792741 * v, luma - 0.213249 * u - 0.532909 * v, luma + 2.112402 * u]
}

/// Luma runs over all the codes from `low` to `high`.
fn ramp(low: usize, high: usize) -> Frame {
    let colors = scene(PixelFormat::YUV420P, size("96x64"), 30);
    Frame::from_fn(PixelFormat::YUV420P, colors.size(), |component, x, y| match component {
        0 => (low + (x * 7 + y * 29) % (high - low + 1)) as u16,
        _ => colors.host().unwrap().sample(component, x, y),
    })
}

/// Untagged, a picture this small is taken for BT.601 in limited range.
fn untagged(source: &Frame, twin: Option<&str>, faulty: Faulty) -> Diagnosis {
    let (color, theirs) = (source.color(&ColorSettings::default()), faulty.convert(&bytes_of(source), source.size()));
    let subject = Subject { swapped_twin: twin.map(|name| name.parse().unwrap()), ..Subject::new(source, &color) };
    subject.diagnose(Theirs::Raw(&theirs)).unwrap()
}

#[test]
fn a_verdict_that_rests_on_a_guess_says_so() {
    let as_guessed = Faulty { weights: BT601, ..Faulty::default() };
    let full = Faulty { black: 0.0, luma_span: 255.0, chroma_span: 255.0, ..as_guessed.clone() };
    let (camera, studio) = (ramp(0, 255), ramp(16, 235));
    assert_eq!(
        untagged(&studio, None, as_guessed.clone()).headline(),
        "Correct for BT.601 and limited range, which is a guess"
    );
    for (found, option) in [
        (untagged(&studio, None, Faulty::default()), "--matrix bt709"),
        (untagged(&camera, None, full.clone()), "--range full"),
        (untagged(&studio, Some("yv12"), as_guessed.clone()), "--format yuv420p"),
        (untagged(&studio, Some("yv12"), Faulty { swaps_uv: true, ..as_guessed.clone() }), "--format yv12"),
    ] {
        assert!(
            found.verdict == Verdict::Depends && found.headline().contains(&format!("settle it with {option} or")),
            "{found}"
        );
    }
    // Samples that stop at 16 and 235 rule full range out, and no guess excuses another fault.
    assert_eq!(untagged(&studio, None, full).headline(), "Wrong: limited range read as full");
    let flipped = untagged(&studio, None, Faulty { flips: true, ..Faulty::default() });
    assert_eq!(flipped.headline(), "Wrong: upside down; if the guess holds, also BT.709 for BT.601");
}

#[test]
fn clamping_is_a_remark_whatever_its_size() {
    let source = ramp(0, 255);
    for (label, [low, high]) in [("luma floored at 16", [16.0, 255.0]), ("luma clamped", [16.0, 235.0])] {
        let found = explain(&source, &by_formula(&source, |[y, u, v]| bt709([y.clamp(low, high), u, v])));
        assert!(
            found.verdict == Verdict::Correct && found.headline().contains(label) && found.max_error > 15,
            "{found}"
        );
    }
}

#[test]
fn the_mistakes_that_people_make_are_named() {
    type Formula = fn([f64; 3]) -> [f64; 3];
    let source = Frame::from_fn(PixelFormat::YUV420P, size("96x64"), |component, x, y| {
        (16 + (x * [7, 11, 5][component] + y * [29, 3, 17][component]) % 220) as u16
    });
    let mistakes: [(&[&str], Formula); 6] = [
        (&["blue gain capped at 2"], |[y, u, v]| {
            [bt709([y, u, v])[0], bt709([y, u, v])[1], bt709([y, 0.0, 0.0])[2] + 2.0 * u]
        }),
        (&["chroma scaled by 255/219"], |[y, u, v]| bt709([y, u * 224.0 / 219.0, v * 224.0 / 219.0])),
        (&["wrong sign of V in green"], |[y, u, v]| [bt709([y, u, v])[0], bt709([y, u, -v])[1], bt709([y, u, v])[2]]),
        (&["transposed matrix"], |[y, u, v]| {
            [1.164384 * (y - 16.0 + u + v), -0.213249 * u + 2.112402 * v, 1.792741 * (y - 16.0) - 0.532909 * u]
        }),
        (&["BT.601 for BT.709", "analogue YUV coefficients", "limited range read as full"], |[y, u, v]| {
            [y + 1.140 * v, y - 0.395 * u - 0.581 * v, y + 2.032 * u]
        }),
        // These rounded gains are as near to the FCC's as to those of BT.601.
        (&["BT.601 for BT.709", "limited range read as full"], |[y, u, v]| {
            [y + 1.4 * v, y - 0.34 * u - 0.71 * v, y + 1.78 * u]
        }),
    ];
    for (labels, formula) in mistakes {
        let found = explain(&source, &by_formula(&source, formula));
        let mut named = faults(&found);
        named.sort_unstable();
        assert_eq!(named, labels, "{found}");
    }
}

#[test]
fn imprecision_is_a_fault_beyond_the_tolerance_and_hides_no_other() {
    let source = scene(PixelFormat::YUV420P, size("192x128"), 31);
    let sums_of_shifts = by_formula(&source, |[y, u, v]| {
        let (y, u, v) = (y as i32 - 16, u as i32, v as i32);
        let y = y + (y >> 3) + (y >> 5) + (y >> 7);
        let green = y - (u >> 2) - (u >> 3) - (u >> 6) - (v >> 1) - (v >> 2) - (v >> 4);
        [y + v + (v >> 1) + (v >> 4) + (v >> 5), green, y + 2 * u + (u >> 6)].map(f64::from)
    });
    let with = |matrix, tolerance| {
        let color = color(&source, matrix, Range::Limited);
        Subject { tolerance, ..Subject::new(&source, &color) }.diagnose(Theirs::Raw(&sums_of_shifts)).unwrap()
    };
    let faulty = |found: &Diagnosis| Vec::from_iter(found.findings.iter().filter(|it| it.fault).map(|it| it.cause));
    assert_eq!(faulty(&with(Matrix::Bt601, 3)), [Cause::Imprecision]);
    assert_eq!(faulty(&with(Matrix::Bt709, 3)), [Cause::Matrix, Cause::Imprecision]);
    assert_eq!(with(Matrix::Bt601, 6).verdict, Verdict::Correct);
}

#[test]
fn noise_is_not_taken_for_arithmetic_but_the_closest_conversion_is_given() {
    let source = Frame::from_fn(PixelFormat::YUV420P, size("192x128"), |component, x, y| {
        (90 + (x / 8 + y / 4 * component) % 70) as u16
    });
    let (right, mut random) = (by_formula(&source, bt709), fastrand::Rng::with_seed(1));
    let found = explain(
        &source,
        &drawn(source.size(), |x, y| {
            rgb_at(&right, x, y)
                .map(|code| code.saturating_add_signed(random.i16(-3..=3) + random.i16(-3..=3)).min(255))
        }),
    );
    assert!(
        found.verdict == Verdict::Unexplained
            && found.to_string().contains("The closest conversion is BT.709, limited range"),
        "{found}"
    );
}
