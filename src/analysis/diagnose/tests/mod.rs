mod faulty;
mod geometry;
mod mutants;
mod sample_faults;
mod swscale;
mod verdicts;

use faulty::{BT601, BT709, BT2020, Faulty};
use strum::VariantArray;

use super::*;
use crate::frame::{FrameInfo, Scan};
use crate::media::color::{ColorSettings, Matrix, Origin, Primaries, Range, Siting, Transfer};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::process::convert::{Conversion, Converter, RgbFormat};

fn size(text: &str) -> Size {
    text.parse().unwrap()
}

fn color(source: &Frame, matrix: Matrix, range: Range) -> Color {
    let mut settings = ColorSettings { tone_map: false, ..ColorSettings::default() };
    settings.overrides.matrix = Some(Origin::Option.says(matrix));
    settings.overrides.range = Some(Origin::Option.says(range));
    source.color(&settings)
}

/// Draws waves with blocks and grain on top, saturated enough to leave the gamut in places.
fn scene(format: PixelFormat, size: Size, seed: u64) -> Frame {
    let mut random = fastrand::Rng::with_seed(seed);
    let phases = [(); 3].map(|()| random.f64() * 6.0);
    Frame::from_fn(format, size, |component, x, y| {
        let pace = 1.0 + component as f64 * 0.6;
        let swing = if component == 0 { 85.0 } else { 45.0 };
        let wave = (x as f64 * 0.07 * pace + phases[component]).sin() * (y as f64 * 0.11 / pace + phases[0]).cos();
        let block = ((x / 9 * 7 + y / 5 * 3 + component) % 5) as f64 * 8.0 - 16.0;
        ((126.0 + swing * wave + block + random.f64() * 6.0) * f64::from(1 << (format.depth() - 8))) as u16
    })
}

fn bytes_of(frame: &Frame) -> Vec<u8> {
    let layout = Layout::tight(frame.format(), frame.size());
    let mut bytes = vec![0; layout.frame_bytes()];
    frame.host().unwrap().copy_into(&layout, &mut bytes);
    bytes
}

fn diagnose(source: &Frame, color: &Color, theirs: Theirs<'_>) -> Result<Diagnosis> {
    Subject::new(source, color).diagnose(theirs)
}

fn explain(source: &Frame, theirs: &Frame) -> Diagnosis {
    diagnose(source, &color(source, Matrix::Bt709, Range::Limited), Theirs::Raw(theirs)).unwrap()
}

fn run(source: &Frame, faulty: &Faulty) -> Diagnosis {
    explain(source, &faulty.convert(&bytes_of(source), source.size()))
}

/// In the order of the table, whatever their sizes.
fn causes(diagnosis: &Diagnosis) -> Vec<Cause> {
    let mut causes: Vec<_> = diagnosis.findings.iter().map(|finding| finding.cause).collect();
    causes.sort();
    causes
}

/// The labels of the faults, in the order of the report.
fn faults(diagnosis: &Diagnosis) -> Vec<&str> {
    diagnosis.findings.iter().filter(|finding| finding.fault).map(|finding| &*finding.words.label).collect()
}

/// RGB24 with `pixel(x, y)` everywhere.
fn drawn(size: Size, mut pixel: impl FnMut(usize, usize) -> [u16; 3]) -> Frame {
    let width = size.width() as usize;
    let pixels: Vec<_> = (0..size.pixels()).map(|at| pixel(at % width, at / width)).collect();
    Frame::from_fn(PixelFormat::RGB24, size, |component, x, y| pixels[y * width + x][(component + 1) % 3])
}

fn rgb_at(frame: &Frame, x: usize, y: usize) -> [u16; 3] {
    [2, 0, 1].map(|component| frame.host().unwrap().sample(component, x, y))
}

/// Plants a random combination of mistakes, and checks that exactly those are named.
fn plant(seed: u64) -> Result<(), String> {
    let mut random = fastrand::Rng::with_seed(seed);
    let is_nv12 = random.bool();
    let range = if random.u8(..4) == 0 { Range::Full } else { Range::Limited };
    let format = if is_nv12 { PixelFormat::NV12 } else { PixelFormat::YUV420P };
    let size = size(["96x64", "81x55"][random.usize(..2)]);
    let source = match seed % 4 {
        0 => Frame::from_fn(format, size, |_, _, _| random.u16(16..236)),
        _ => scene(format, size, seed),
    };
    let spans = [
        (16.0, 219.0, 224.0),
        (0.0, 255.0, 255.0),
        (16.0, 219.0, 255.0),
        (0.0, 255.0, 224.0),
        (16.0, 255.0, 255.0),
        (0.0, 219.0, 224.0),
    ];
    let mut faulty = Faulty { reads_pairs: is_nv12, ..Faulty::default() };
    let mut span = usize::from(range == Range::Full);
    let mut planted = Vec::new();
    let mut pick = |cause, one_in: u8| {
        let is_picked = random.u8(..one_in) == 0 && !(cause == Cause::Siting && planted.contains(&Cause::Chroma));
        if !is_picked {
            return None;
        }
        planted.push(cause);
        Some(random.usize(..60))
    };
    faulty.stride = pick(Cause::Stride, 8).map(|choice| size.width() as usize + [16, 10, 6, 2][choice % 4] - 4);
    faulty.reads_pairs ^= pick(Cause::ChromaPlanes, 6).is_some();
    if faulty.stride.is_none() {
        faulty.output_padding = pick(Cause::OutputStride, 10).map_or(0, |choice| choice + 1);
    }
    faulty.writes_planes = faulty.output_padding == 0 && pick(Cause::OutputPlanes, 8).is_some();
    faulty.flips = pick(Cause::Flip, 5).is_some();
    let orders = ["bgr", "bgra", "argb", "abgr"];
    faulty.order = pick(Cause::Order, 3).map_or(["rgb", "rgba"][seed as usize / 4 % 2], |choice| orders[choice % 4]);
    faulty.swaps_uv = pick(Cause::SwapUv, 5).is_some();
    faulty.weights = pick(Cause::Matrix, 3).map_or(faulty.weights, |choice| [BT601, BT2020][choice % 2]);
    span = pick(Cause::Range, 3).map_or(span, |choice| (span + 1 + choice % 5) % 6);
    (faulty.black, faulty.luma_span, faulty.chroma_span) = spans[span];
    faulty.wraps = pick(Cause::Overflow, 5).is_some();
    faulty.encodes_srgb = pick(Cause::Srgb, 6).is_some();
    faulty.site = faulty.site.filter(|_| pick(Cause::Chroma, 2).is_none());
    faulty.site = pick(Cause::Siting, 3).map(|choice| [(0.5, 0.5), (0.0, 0.0)][choice % 2]).or(faulty.site);
    faulty.truncates = pick(Cause::Rounding, 2).is_some();

    let theirs = faulty.convert(&bytes_of(&source), size);
    let found = diagnose(&source, &color(&source, Matrix::Bt709, range), Theirs::Raw(&theirs)).unwrap();
    let verdict = if planted.iter().any(|cause| cause.is_fault()) { Verdict::Wrong } else { Verdict::Correct };
    let is_right = (found.verdict, causes(&found), &*found.best.order) == (verdict, planted.clone(), faulty.order)
        && found.best.matrix.luma_weights() == Some(faulty.weights)
        && found.best.stride == faulty.stride;
    if is_right {
        return Ok(());
    }
    Err(format!(
        "seed {seed}, {format} {size}: {planted:?}\n{faulty:?}\n{:?}\n{:?} {}",
        found.best,
        causes(&found),
        found.explained
    ))
}

/// A quarter of the cases of a long sweep, or all of them if `LUMAPLAY_ALL_CASES` is set, as it is in CI.
fn sampled<T>(cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    let takes_all = std::env::var_os("LUMAPLAY_ALL_CASES").is_some();
    // The pick moves on by one in each four, or a matrix with four columns would lose three of them.
    cases.into_iter().enumerate().filter(move |(at, _)| takes_all || at % 4 == at / 4 % 4).map(|(_, case)| case)
}

#[test]
fn random_combinations_of_faults_are_named() {
    let seeds = std::env::var("LUMAPLAY_SEEDS").map_or(16, |count| count.parse().unwrap());
    let failures: Vec<_> = (0..seeds).filter_map(|seed| plant(seed).err()).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n\n"));
}

#[test]
fn the_report_says_what_happened_and_gives_the_formula() {
    let faulty =
        Faulty { black: 0.0, luma_span: 255.0, chroma_span: 255.0, site: None, truncates: true, ..Faulty::default() };
    let found = run(&scene(PixelFormat::YUV420P, size("96x64"), 1), &faulty);
    assert_eq!(found.headline(), "Wrong: limited range read as full");
    let text = found.to_string();
    for part in [
        "Your output reads limited-range video as full range, so blacks are grey.",
        "It also repeats chroma samples.",
        "It also truncates instead of rounding.",
        "With these 3, 100% of pixels are explained",
        "G = 1.1644 (Y - 16) - 0.2132 (U - 128) - 0.5329 (V - 128)",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let json = serde_json::to_value(&found).unwrap();
    assert_eq!(json["verdict"], "wrong");
    for (key, value) in
        [("matrix", "bt709"), ("range", "full"), ("chroma", "nearest"), ("rounding", "truncate"), ("order", "rgb")]
    {
        assert_eq!(json["best"][key], value);
    }
}

#[test]
fn coefficients_of_no_standard_are_fitted() {
    // Each has BT.709's gains with one wrong digit.
    for (gains, order, truncates) in
        [([1.193, 0.213, 0.533, 2.112], "rgb", false), ([1.793, 0.213, 0.533, 2.312], "bgr", true)]
    {
        let faulty = Faulty { own_gains: Some(gains), order, truncates, site: None, ..Faulty::default() };
        let found = run(&scene(PixelFormat::YUV420P, size("96x64"), 2), &faulty);
        assert_eq!((found.verdict, &*found.best.order), (Verdict::Wrong, order), "{found}");
        assert_eq!((found.best.rounding == "truncate", found.best.range), (truncates, Range::Limited), "{found}");
        let [red, green, blue] = found.best.fitted_matrix.unwrap();
        let fitted = [red[2], -green[1], -green[2], blue[1]];
        assert!(fitted.iter().zip(gains).all(|(&fitted, real)| (f64::from(fitted) - real).abs() < 0.005), "{found}");
    }
}

#[test]
fn noise_and_other_pictures_are_unexplained() {
    let source = scene(PixelFormat::YUV420P, size("96x64"), 3);
    let mut random = fastrand::Rng::with_seed(3);
    let other = Faulty::default().convert(&bytes_of(&scene(PixelFormat::YUV420P, source.size(), 4)), source.size());
    let noise = Frame::from_fn(PixelFormat::RGB24, source.size(), |_, _, _| random.u16(..256));
    let flat = |level| Frame::from_fn(PixelFormat::RGB24, source.size(), |_, _, _| level);
    for theirs in [other, noise, flat(0), flat(128)] {
        let found = explain(&source, &theirs);
        assert_eq!((found.verdict, causes(&found)), (Verdict::Unexplained, vec![]), "{found}");
    }
}

#[test]
fn a_few_bad_pixels_are_never_correct() {
    let source = scene(PixelFormat::YUV420P, size("256x128"), 5);
    let right = Faulty::default().convert(&bytes_of(&source), source.size());
    let holed = Frame::from_fn(PixelFormat::RGB24, source.size(), |component, x, y| match (x, y) {
        (100..103, 40..42) => 0,
        _ => right.host().unwrap().sample(component, x, y),
    });
    let found = explain(&source, &holed);
    assert_eq!(found.headline(), "Wrong: 6 stray pixel(s)");
    assert!(found.to_string().contains("columns 100 to 102 of rows 40 to 41"), "{found}");
}

#[test]
fn one_highlight_that_wraps_is_found() {
    let source = Frame::from_fn(PixelFormat::YUV420P, size("256x128"), |component, x, y| match (component, x, y) {
        (0, 77, 33) => 250,
        (0, ..) => 60 + (x + y) as u16 / 4,
        _ => 120 + (x * component / 16) as u16,
    });
    assert_eq!(causes(&run(&source, &Faulty { wraps: true, ..Faulty::default() })), [Cause::Overflow]);
}

#[test]
fn the_textbook_integer_formula_is_not_blamed_for_its_coefficients() {
    let source = scene(PixelFormat::YUV420P, size("96x64"), 11);
    for (half, wraps) in [(128, false), (0, false), (0, true)] {
        let theirs = Frame::from_fn(PixelFormat::RGB24, source.size(), |component, x, y| {
            let sample = |index, x, y| i32::from(source.host().unwrap().sample(index, x, y));
            let (luma, u, v) = (sample(0, x, y) - 16, sample(1, x / 2, y / 2) - 128, sample(2, x / 2, y / 2) - 128);
            let value = (298 * luma + [-100 * u - 208 * v, 516 * u, 409 * v][component] + half) >> 8;
            (if wraps { value & 255 } else { value.clamp(0, 255) }) as u16
        });
        let found = diagnose(&source, &color(&source, Matrix::Bt601, Range::Limited), Theirs::Raw(&theirs)).unwrap();
        let expected = [wraps.then_some(Cause::Overflow), Some(Cause::Chroma), (half == 0).then_some(Cause::Rounding)];
        assert_eq!(
            (causes(&found), found.leftover.clone()),
            (expected.into_iter().flatten().collect(), None),
            "{found}"
        );
    }
}

#[test]
fn a_grey_picture_cannot_tell_matrices_apart() {
    let ramp = |component, x, y| if component == 0 { (16 + x + y) as u16 } else { 128 };
    let source = Frame::from_fn(PixelFormat::YUV420P, size("96x64"), ramp);
    let found = run(&source, &Faulty { weights: BT601, swaps_uv: true, ..Faulty::default() });
    assert_eq!((found.verdict, causes(&found)), (Verdict::Correct, vec![]));
    assert!(found.to_string().contains("cannot tell BT.709 from BT.601; pattern:diagnostic can"), "{found}");
    assert!(!found.to_string().contains("from full range") && !found.to_string().contains("upside down"), "{found}");
    assert_eq!(run(&scene(PixelFormat::YUV420P, size("96x64"), 6), &Faulty::default()).cannot_tell, []);
}

#[test]
fn padding_that_their_code_ignores_is_a_wrong_stride() {
    let tight = scene(PixelFormat::NV12, size("96x60"), 7);
    for (strides, rows, words) in
        [(&[128][..], None, "stride of 96 bytes instead of 128"), (&[], Some(64), "byte 5760 instead of 6144")]
    {
        let layout = Layout::padded(tight.format(), tight.size(), strides, rows).unwrap();
        let mut bytes = vec![0; layout.frame_bytes()];
        tight.host().unwrap().copy_into(&layout, &mut bytes);
        let theirs = Faulty { reads_pairs: true, ..Faulty::default() }.convert(&bytes, tight.size());
        let found = explain(&Frame::from_bytes(layout, bytes, tight.info).unwrap(), &theirs);
        assert_eq!(causes(&found), [Cause::Stride], "{found}");
        assert!(found.to_string().contains(words), "{found}");
    }
}

#[test]
fn an_ignored_pitch_is_found_in_a_copy_that_has_lost_its_padding() {
    let tight = scene(PixelFormat::NV12, size("176x144"), 7);
    let layout = Layout::padded(tight.format(), tight.size(), &[512], None).unwrap();
    let mut bytes = vec![0; layout.frame_bytes()];
    tight.host().unwrap().copy_into(&layout, &mut bytes);
    let theirs = Faulty { reads_pairs: true, ..Faulty::default() }.convert(&bytes, tight.size());
    let info = FrameInfo { user_layout: Some(layout), ..tight.info };
    let copy = Frame::from_bytes(Layout::tight(tight.format(), tight.size()), bytes_of(&tight), info).unwrap();
    let found = explain(&copy, &theirs);
    assert_eq!((causes(&found), found.best.stride), (vec![Cause::Stride], Some(176)), "{found}");
}

#[test]
fn the_picture_shows_expected_theirs_and_the_difference() {
    let source = Frame::from_fn(PixelFormat::YUV420P, size("4x2"), |component, _, _| [120, 90, 170][component]);
    let theirs = Faulty { weights: BT601, ..Faulty::default() }.convert(&bytes_of(&source), source.size());
    let picture =
        Subject::new(&source, &color(&source, Matrix::Bt709, Range::Limited)).picture(Theirs::Raw(&theirs)).unwrap();
    let pixel = |x: usize| picture.host().unwrap().row(0, 1)[3 * x..][..3].to_vec();
    assert_eq!([pixel(0), pixel(12), pixel(24)], [[196, 107, 41], [188, 102, 44], [128, 80, 48]]);
}

#[test]
fn tiny_pictures_and_wrong_inputs_do_not_panic() {
    for side in ["1x1", "2x1", "1x3"] {
        let source = scene(PixelFormat::YUV420P, size(side), 8);
        assert_eq!(run(&source, &Faulty::default()).verdict, Verdict::Correct);
        explain(&source, &Frame::from_fn(PixelFormat::RGB24, source.size(), |component, _, _| component as u16 * 99));
    }
    let source = scene(PixelFormat::YUV420P, size("8x8"), 8);
    let refusal = |theirs| {
        diagnose(&source, &source.color(&ColorSettings::default()), Theirs::Raw(theirs)).unwrap_err().to_string()
    };
    let small = scene(PixelFormat::RGB24, size("8x4"), 8);
    assert!(refusal(&source).contains("not RGB") && refusal(&small).contains("8x4"));
}

#[test]
fn our_own_conversions_are_correct_without_remark() {
    let formats =
        ["yuv420p10be", "yv12", "nv21", "yuv410p", "yuv440p", "uyvy422", "v210", "xv30", "gray", "gbrp", "p016"];
    for (index, format) in formats.into_iter().enumerate() {
        let mut source = scene(format.parse().unwrap(), size("51x33"), 9);
        source.info.scan = [Scan::Progressive, Scan::TopFieldFirst][index % 2];
        let mut color = color(&source, Matrix::VARIANTS[index % 7], Range::VARIANTS[index / 2 % 2]);
        color.siting.value = Siting::VARIANTS[index % 6];
        let found =
            diagnose(&source, &color, Theirs::Raw(&ours(&source, &color, RgbFormat::VARIANTS[index % 6]))).unwrap();
        assert_eq!((found.headline().as_str(), found.max_error <= 1), ("Correct", true), "{format}: {found}");
    }
}

#[test]
fn tone_mapping_is_expected_only_when_asked_for() {
    let source = scene(PixelFormat::P010, size("48x32"), 10);
    let mut plain = color(&source, Matrix::Bt2020, Range::Limited);
    (plain.transfer.value, plain.primaries.value) = (Transfer::Pq, Primaries::Bt2020);
    let mapped = Color { tone_map: true, ..plain };
    let headline =
        |right, used| diagnose(&source, right, Theirs::Raw(&ours(&source, used, RgbFormat::Rgb24))).unwrap().headline();
    assert_eq!([headline(&plain, &plain), headline(&mapped, &mapped)], ["Correct"; 2]);
    assert_eq!(headline(&mapped, &plain), "Wrong: no tone mapping");
}

fn ours(source: &Frame, color: &Color, output: RgbFormat) -> Frame {
    let plan = Conversion::new(source.format(), source.size(), source.info.scan, color, output);
    let bytes = Converter::cpu().to_vec(&plan, source).unwrap();
    let format = output.to_string().parse().unwrap();
    Frame::from_bytes(Layout::tight(format, source.size()), bytes, FrameInfo::plain(format)).unwrap()
}
