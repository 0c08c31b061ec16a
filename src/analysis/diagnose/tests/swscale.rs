//! Tests the diagnosis on pictures that FFmpeg's swscale converted.

use super::*;
use crate::sys::programs::{ffmpeg, output_of};

/// Returns one frame of a lavfi `source` in `format`, and swscale's conversion of it with these scale filter options.
fn through_swscale(source: &str, format: &str, options: &str, output: &str) -> (Frame, Frame) {
    let frame = |filters: String, format: &str| {
        let graph = format!("{source}=s=192x108,format={filters}");
        let bytes =
            output_of(ffmpeg().args(["-f", "lavfi", "-i", &graph, "-frames:v", "1", "-f", "rawvideo", "-"])).stdout;
        let format = format.parse().unwrap();
        Frame::from_bytes(Layout::tight(format, size("192x108")), bytes, FrameInfo::plain(format)).unwrap()
    };
    (frame(format.into(), format), frame(format!("{format},scale={options},format={output}"), output))
}

#[test]
fn swscale_is_explained_with_any_flags() {
    let mut failures = Vec::new();
    for (format, flags, output) in sampled([
        ("yuv420p", "bicubic", "rgb24"),
        ("yuv420p", "bicubic", "bgra"),
        ("yuv420p", "bicubic+accurate_rnd", "rgb24"),
        ("yuv420p", "bicubic+accurate_rnd+full_chroma_int", "rgb24"),
        ("yuv420p", "bilinear+accurate_rnd+full_chroma_int", "gbrp"),
        ("yuv420p", "lanczos+accurate_rnd+full_chroma_int", "rgb24"),
        ("yuv420p", "neighbor+accurate_rnd+full_chroma_int", "rgb24"),
        ("yuv420p", "bicubic+accurate_rnd+full_chroma_int", "rgb48be"),
        ("yuv420p", "bicubic", "rgb48le"),
        ("nv12", "bicubic", "rgb24"),
        ("nv12", "bicubic", "bgra"),
        ("yuyv422", "bicubic", "rgb24"),
        ("yuv444p", "bicubic", "rgb24"),
        ("yuv420p10le", "bicubic", "rgb24"),
        ("p010le", "bicubic", "rgb24"),
        ("nv12", "bilinear", "bgra"),
    ]) {
        // Flat saturated colours show other errors than the smooth shades of a photograph.
        let matrices = [(Matrix::Bt709, Verdict::Correct), (Matrix::Bt601, Verdict::Wrong)];
        for (source, (matrix, verdict)) in
            ["testsrc2", "mandelbrot"].into_iter().flat_map(|it| matrices.map(|matrix| (it, matrix)))
        {
            let name = format!("{source} {format} {flags} {output} {matrix}");
            let (source, theirs) =
                through_swscale(source, format, &format!("flags={flags}:in_color_matrix={matrix}"), output);
            let color = color(&source, Matrix::Bt709, Range::Limited);
            let found = Subject::new(&source, &color).diagnose(Theirs::Raw(&theirs)).unwrap();

            let faults = found.findings.iter().filter(|finding| finding.fault).count();
            if (found.verdict, found.best.matrix, faults) != (verdict, matrix, usize::from(verdict == Verdict::Wrong)) {
                failures.push(format!("{name}: {found}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn swscales_low_white_shows_only_from_a_deep_source() {
    let headline = |format| {
        let options = "flags=accurate_rnd+full_chroma_int:in_color_matrix=bt709";
        let (source, theirs) = through_swscale("testsrc2", format, options, "rgb48le");
        explain(&source, &theirs).headline()
    };
    assert_eq!(headline("yuv444p10le"), "Wrong: white too low");
    assert!(headline("yuv444p").starts_with("Correct"));
}
