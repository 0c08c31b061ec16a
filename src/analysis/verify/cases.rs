//! Generates the test pictures. They are random, but the same on every run.

use fastrand::Rng;
use strum::VariantArray;

use super::examiner::Examiner;
use super::guarded::Case;
use crate::base::Result;
use crate::frame::{Frame, FrameInfo, Scan};
use crate::media::color::{
    ChromaFilter, ColorSettings, Levels, Light, Matrix, Origin, Primaries, Range, Siting, Sourced, Transfer,
};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::process::convert::{Conversion, RgbFormat, View};

type Part = fn(&mut Examiner<'_>, &str) -> Result<()>;

pub const RANDOM_PARTS: [(&str, Part); 5] = [
    ("every layout", layouts),
    ("every siting, filter and scan", sitings),
    ("tone mapping", tone_mapping),
    ("levels and gamma", levels),
    ("the inspector's views", views),
];

/// These formats cover every kernel and every subsampling.
pub const REPRESENTATIVES: [&str; 19] = [
    "nv12",
    "nv21",
    "yuv420p",
    "p010",
    "yuv420p10",
    "yuyv422",
    "yuv440p",
    "yuv411p",
    "yuv410p",
    "yuv410p16be",
    "p216",
    "v210",
    "yuv444p12",
    "y410",
    "gray",
    "rgb565",
    "rgbpf32",
    "grayf16",
    "bayer_grbg10p",
];

pub fn tag<T>(value: T) -> Option<Sourced<T>> {
    Some(Origin::Stream.says(value))
}

pub fn pick<T: VariantArray + Copy>(random: &mut Rng) -> T {
    T::VARIANTS[random.usize(..T::VARIANTS.len())]
}

/// Returns pixel (`x`, `y`) of a 4:2:0 picture of 4096x4096 in which every Y, U, V triple occurs once.
fn triple(x: usize, y: usize) -> [u16; 3] {
    [(y / 512 * 8 + x / 512) * 4 + y % 2 * 2 + x % 2, x / 2 % 256, y / 2 % 256].map(|sample| sample as u16)
}

pub fn every_triple() -> Result<Frame> {
    let sample = |index, x, y| if index == 0 { triple(x, y)[0] } else { triple(2 * x, 2 * y)[index] };
    Ok(Frame::from_fn(PixelFormat::NV12, Size::new(4096, 4096)?, sample))
}

pub fn triples_case(frame: &Frame, matrix: Matrix, range: Range) -> Case {
    let mut settings = ColorSettings { chroma: ChromaFilter::Nearest, ..ColorSettings::default() };
    (settings.overrides.matrix, settings.overrides.range) = (tag(matrix), tag(range));
    Case::plain(frame.clone(), Conversion::for_frame(frame, &settings, RgbFormat::Rgb24))
}

pub fn examine_triples(examiner: &mut Examiner<'_>, name: &str, case: &Case) -> Result<()> {
    let reference = case.plan.reference();
    examiner.examine_against(name, case, |x, y| {
        let [y, u, v] = triple(x, y);
        reference.color([y.into(), u.into(), v.into()])
    })
}

pub fn triples(examiner: &mut Examiner<'_>, progress: &mut impl FnMut(&str)) -> Result<()> {
    let frame = every_triple()?;
    for &matrix in Matrix::VARIANTS {
        for &range in Range::VARIANTS {
            let name = format!("all triples, {matrix} {range}");
            progress(&name);
            examine_triples(examiner, &name, &triples_case(&frame, matrix, range))?;
        }
    }
    Ok(())
}

/// Makes a frame of random bytes, unused bits and padding included, with random SDR tags. `is_aligned` pads rows as the
/// fast kernels need; otherwise pitches are tight or arbitrary.
pub fn noise(random: &mut Rng, format: PixelFormat, size: Size, is_aligned: bool) -> Result<(Frame, Layout)> {
    let tight = Layout::tight(format, size);
    let layout = match (is_aligned, random.bool()) {
        (_, true) => tight,
        (true, false) => Layout::aligned(format, size, 16),
        (false, false) => {
            let pitches: Vec<_> = tight.pitches().iter().map(|pitch| pitch + random.usize(..8)).collect();
            Layout::padded(format, size, &pitches, None)?
        }
    };
    let mut bytes = vec![0; layout.frame_bytes()];
    random.fill(&mut bytes);
    if format.is_float() {
        // Random bits are nearly always far outside 0 to 1, so only a few words keep theirs.
        let rows = (0..format.plane_count()).flat_map(|plane| (0..size.height() as usize).map(move |y| (plane, y)));
        for (plane, y) in rows {
            for word in bytes[layout.row(plane, y)].chunks_mut(format.word.bytes()) {
                match random.u8(..32) {
                    0 => {}
                    1 => format
                        .word
                        .store(word, [f32::NAN, f32::INFINITY, f32::NEG_INFINITY][random.usize(..3)].to_bits()),
                    _ => format.word.store(word, (random.f32() * 1.5 - 0.25).to_bits()),
                }
            }
        }
    }
    let mut info = FrameInfo::plain(format);
    (info.tags.matrix, info.tags.range) = (tag(pick(random)), tag(pick(random)));
    info.tags.siting = tag(pick(random));
    Ok((Frame::from_bytes(layout, bytes, info)?, layout))
}

/// Makes a case with a random margin and row padding of guard bytes.
fn with_guards(random: &mut Rng, frame: Frame, layout: Layout, plan: Conversion, is_aligned: bool) -> Case {
    let mut guard = || {
        if random.bool() {
            0
        } else if is_aligned {
            16
        } else {
            random.usize(1..20)
        }
    };
    Case { frame, plan, layout: Some(layout), margin: guard(), padding: guard() }
}

/// Picks a size that is wider than a warp's strip and taller than a block, with any remainder.
fn any_size(random: &mut Rng, is_aligned: bool) -> Result<Size> {
    Size::new(if is_aligned { 16 * random.u32(8..19) } else { random.u32(120..270) }, random.u32(5..22))
}

fn layouts(examiner: &mut Examiner<'_>, name: &str) -> Result<()> {
    let random = &mut Rng::with_seed(1);
    for (turn, format) in PixelFormat::all().enumerate() {
        for (index, &output) in RgbFormat::VARIANTS.iter().enumerate() {
            let kind = (turn + index) % 3;
            let size =
                if kind == 2 { Size::new(random.u32(1..6), random.u32(1..6)) } else { any_size(random, kind == 0) };
            let (frame, layout) = noise(random, format, size?, kind == 0)?;
            let plan = Conversion::for_frame(&frame, &ColorSettings::default(), output);
            examiner.examine(name, &with_guards(random, frame, layout, plan, kind == 0))?;
        }
    }
    Ok(())
}

fn sitings(examiner: &mut Examiner<'_>, name: &str) -> Result<()> {
    let random = &mut Rng::with_seed(2);
    for format in REPRESENTATIVES {
        let tiny = Size::new(4, random.u32(1..7))?;
        for (size, is_aligned) in [(any_size(random, true)?, true), (any_size(random, false)?, false), (tiny, true)] {
            let (mut frame, layout) = noise(random, format.parse()?, size, is_aligned)?;
            for &siting in Siting::VARIANTS {
                for &chroma in ChromaFilter::VARIANTS {
                    for scan in [Scan::Progressive, Scan::TopFieldFirst] {
                        frame.info.tags.siting = tag(siting);
                        frame.info.scan = scan;
                        let settings = ColorSettings { chroma, ..ColorSettings::default() };
                        let plan = Conversion::for_frame(&frame, &settings, pick(random));
                        examiner.examine(name, &with_guards(random, frame.clone(), layout, plan, is_aligned))?;
                    }
                }
            }
        }
    }
    Ok(())
}

fn tone_mapping(examiner: &mut Examiner<'_>, name: &str) -> Result<()> {
    let random = &mut Rng::with_seed(3);
    let mastered = |peak, black| Light { mastering_peak: Some(peak), mastering_black: Some(black), content_peak: None };
    let lights = [Light::default(), mastered(1000.0, 0.0001), mastered(4000.0, 0.005), mastered(100.0, 0.05)];
    for &transfer in Transfer::VARIANTS {
        for &primaries in Primaries::VARIANTS {
            for &light in &lights[..if transfer == Transfer::Pq { lights.len() } else { 1 }] {
                let format = REPRESENTATIVES[random.usize(..REPRESENTATIVES.len())];
                let is_aligned = random.bool();
                let size = any_size(random, is_aligned)?;
                let (mut frame, layout) = noise(random, format.parse()?, size, is_aligned)?;
                let tags = &mut frame.info.tags;
                tags.transfer = tag(transfer);
                tags.primaries = tag(primaries);
                tags.light = light;
                let plan = Conversion::for_frame(&frame, &ColorSettings::default(), pick(random));
                if plan.is_tone_mapped() {
                    examiner.examine(name, &with_guards(random, frame, layout, plan, is_aligned))?;
                }
            }
        }
    }
    Ok(())
}

fn levels(examiner: &mut Examiner<'_>, name: &str) -> Result<()> {
    let random = &mut Rng::with_seed(5);
    for format in REPRESENTATIVES {
        for gamma in [1.0, 2.2] {
            let is_aligned = random.bool();
            let size = any_size(random, is_aligned)?;
            let (frame, layout) = noise(random, format.parse()?, size, is_aligned)?;
            let full = if frame.format().is_float() { 1.0 } else { f32::from(frame.format().max_sample()) };
            let levels = Levels { black: Some(full * 0.06), white: Some(full * 0.9), balance: [1.9, 1.0, 1.4], gamma };
            let plan =
                Conversion::for_frame(&frame, &ColorSettings { levels, ..ColorSettings::default() }, pick(random));
            let name = if gamma == 1.0 { name.trim_end_matches(" and gamma") } else { name };
            examiner.examine(name, &with_guards(random, frame, layout, plan, is_aligned))?;
        }
    }
    Ok(())
}

/// Views have no reference, so only their guard bytes and their equality with the CPU's output are checked.
fn views(examiner: &mut Examiner<'_>, _: &str) -> Result<()> {
    let random = &mut Rng::with_seed(4);
    for format in REPRESENTATIVES {
        let size = any_size(random, false)?;
        let (mut frame, layout) = noise(random, format.parse()?, size, false)?;
        for (transfer, primaries) in [(Transfer::Bt709, Primaries::Bt709), (Transfer::Hlg, Primaries::Bt2020)] {
            (frame.info.tags.transfer, frame.info.tags.primaries) = (tag(transfer), tag(primaries));
            for &view in View::VARIANTS {
                let plan = Conversion::for_frame(&frame, &ColorSettings::default(), pick(random)).with_view(view);
                examiner.run(&with_guards(random, frame.clone(), layout, plan, false))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_triple_occurs() {
        let mut is_seen = vec![false; 1 << 24];
        for pixel in 0..1 << 24 {
            let [y, u, v] = triple(pixel % 4096, pixel / 4096).map(usize::from);
            is_seen[v << 16 | y << 8 | u] = true;
        }
        assert!(!is_seen.contains(&false));
    }
}
