//! Tests colour against zimg and published values.

use super::*;
use crate::media::color::Light;

/// Returns the largest difference from FFmpeg's zscale filter with these options, and the share of codes that differ.
fn against_zscale(plan: &Conversion, frame: &Frame, options: &str) -> (u16, f64) {
    let planar = if plan.output() == RgbFormat::Rgb48Le { "gbrp16le" } else { "gbrp" };
    let theirs = through_ffmpeg(frame, &format!("-vf zscale={options}:r=full,format={planar}"));
    let theirs = Frame::from_bytes(Layout::tight(planar.parse().unwrap(), frame.size()), theirs, frame.info).unwrap();
    let view = theirs.host().unwrap();
    let width = frame.size().width() as usize;
    let differences = |(pixel, [red, green, blue]): (usize, [u16; 3])| {
        [(0, green), (1, blue), (2, red)]
            .map(|(index, code)| view.sample(index, pixel % width, pixel / width).abs_diff(code))
    };
    let all: Vec<u16> = pixels(plan, frame).into_iter().enumerate().flat_map(differences).collect();
    (*all.iter().max().unwrap(), all.iter().filter(|&&difference| difference > 0).count() as f64 / all.len() as f64)
}

#[test]
fn every_matrix_and_range_agrees_with_zscale() {
    let matrices = [Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020, Matrix::Smpte240m, Matrix::Fcc, Matrix::Ycgco];
    for (matrix, name) in matrices.into_iter().zip(["170m", "709", "2020_ncl", "7", "4", "8"]) {
        for (range, format) in [(Range::Limited, "yuv444p"), (Range::Full, "yuv444p10le")] {
            let mut frame = noise(format, "128x64");
            (frame.info.tags.matrix, frame.info.tags.range) = (tag(matrix), tag(range));
            let (worst, share) =
                against_zscale(&plan(&frame, RgbFormat::Rgb24), &frame, &format!("min={name}:rin={range}"));
            assert!(worst <= 1 && share < 0.002, "{matrix} {range}: {worst}, {share}");
        }
    }
}

#[test]
fn every_siting_agrees_with_zscale() {
    for &siting in Siting::VARIANTS {
        let mut frame = noise("yuv420p16le", "64x32");
        frame.info.tags.siting = tag(siting);
        let options = format!("min=170m:rin=limited:cin={siting}:f=bilinear");
        let (worst, _) = against_zscale(&plan(&frame, RgbFormat::Rgb48Le), &frame, &options);
        assert!(worst <= 2, "{siting}: {worst}");
    }
}

#[test]
fn wide_gamuts_agree_with_zscale() {
    for (transfer, primaries, options) in [
        (Transfer::Bt709, Primaries::Bt2020, "tin=709:t=709:pin=2020"),
        (Transfer::Srgb, Primaries::P3, "tin=iec61966-2-1:t=iec61966-2-1:pin=smpte432"),
    ] {
        let mut frame = noise("gbrp10le", "128x32");
        (frame.info.tags.transfer, frame.info.tags.primaries) = (tag(transfer), tag(primaries));
        let options = format!("{options}:p=709:rin=full:agamma=0");
        let (worst, share) = against_zscale(&plan(&frame, RgbFormat::Rgb24), &frame, &options);
        assert!(worst <= 1 && share < 0.01, "{transfer} {primaries}: {worst}, {share}");
    }
}

/// FFmpeg's filter keeps the hue at any level, so it is the same only for greys and for dark colours.
#[test]
fn hdr_agrees_with_ffmpegs_reinhard_curve() {
    for (transfer, name, nits, darkest) in
        [(Transfer::Pq, "smpte2084", 10_000.0, 300), (Transfer::Hlg, "arib-std-b67", 1000.0, 300)]
    {
        let mut random = fastrand::Rng::with_seed(1);
        let mut frame = picture("gbrp10le", "1024x8", |_, x, y| if y == 0 { x as u16 } else { random.u16(..=darkest) });
        (frame.info.tags.transfer, frame.info.tags.primaries) = (tag(transfer), tag(Primaries::Bt2020));
        let peak: f64 = nits / 290.0;
        let contrast = (peak - 1.0) / (2.0 * peak - 1.0);
        let options = format!(
            "tin={name}:t=linear:pin=2020:p=709:rin=full:npl=290:agamma=0,format=gbrpf32le,\
             tonemap=reinhard:param={contrast}:desat=0:peak={peak},zscale=tin=linear:t=709:agamma=0"
        );
        let (worst, _) = against_zscale(&plan(&frame, RgbFormat::Rgb24), &frame, &options);
        assert!(worst <= 1, "{transfer}: {worst}");
    }
}

#[test]
fn alpha_holds_the_bits_that_eight_lose() {
    for (format, transfer) in [("p010le", Transfer::Bt709), ("yuv444p12le", Transfer::Bt709), ("nv12", Transfer::Hlg)] {
        let mut frame = noise(format, "64x32");
        frame.info.tags.transfer = tag(transfer);
        let (plain, deep) = (plan(&frame, RgbFormat::Rgba), pixels(&plan(&frame, RgbFormat::Rgb48Le), &frame));
        let [kept, plain] =
            [plain.clone().with_fractions(), plain].map(|plan| Converter::cpu().to_vec(&plan, &frame).unwrap());
        for ((kept, plain), deep) in kept.chunks(4).zip(plain.chunks(4)).zip(deep) {
            assert_eq!(kept[..3], plain[..3]);
            for (channel, unit) in [1, 5, 25].into_iter().enumerate() {
                let value = f64::from(kept[channel]) + (f64::from(kept[3] / unit % 5) - 2.0) / 5.0;
                assert!((value - f64::from(deep[channel]) / 257.0).abs() < 0.103, "{format}: {kept:?}, {deep:?}");
            }
        }
    }
}

#[test]
fn colour_bars_have_their_published_values() {
    let bt601_full_bars = [
        [235, 128, 128],
        [210, 16, 146],
        [170, 166, 16],
        [145, 54, 34],
        [106, 202, 222],
        [81, 90, 240],
        [41, 240, 110],
    ];
    let bt709_75_percent_bars = [
        [721, 512, 512],
        [674, 176, 543],
        [581, 589, 176],
        [534, 253, 207],
        [251, 771, 817],
        [204, 435, 848],
        [111, 848, 481],
    ];
    let lit = [[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1]];
    for (bars, format, matrix, level) in
        [(bt601_full_bars, "yuv444p", Matrix::Bt601, 255), (bt709_75_percent_bars, "yuv444p10", Matrix::Bt709, 191)]
    {
        let mut frame = picture(format, "7x1", |index, x, _| bars[x][index]);
        frame.info.tags.matrix = tag(matrix);
        for (pixel, lit) in pixels(&plan(&frame, RgbFormat::Rgb24), &frame).into_iter().zip(lit) {
            // The published samples are themselves rounded.
            assert!((0..3).all(|channel| pixel[channel].abs_diff(lit[channel] * level) <= 1), "{matrix}: {pixel:?}");
        }
    }
}

#[test]
fn flat_colours_follow_their_tags() {
    for (format, size, samples, matrix, range, right) in [
        ("nv12", "320x240", [128, 100, 160], tag(Matrix::Bt709), tag(Range::Full), [178, 118, 76]),
        ("nv12", "1280x2", [120, 90, 170], None, None, [196, 107, 41]),
        ("yuv420p", "64x64", [235, 128, 128], None, None, [255; 3]),
        ("yuv420p", "64x64", [235, 128, 128], None, tag(Range::Full), [235; 3]),
        ("yuv420p", "321x241", [126, 128, 128], None, None, [128; 3]),
        ("yuv444p", "2x2", [100, 50, 200], tag(Matrix::Rgb), tag(Range::Full), [200, 100, 50]),
        ("gbrp", "2x2", [100, 50, 200], tag(Matrix::Bt709), None, [200, 100, 50]),
    ] {
        let mut frame = picture(format, size, |index, _, _| samples[index]);
        (frame.info.tags.matrix, frame.info.tags.range) = (matrix, range);
        assert!(pixels(&plan(&frame, RgbFormat::Bgra), &frame).iter().all(|pixel| *pixel == right), "{format} {size}");
    }
}

#[test]
fn fields_take_only_their_own_chroma_at_mpeg2s_positions() {
    // With no matrix, blue is the second component. MPEG-2 puts it a quarter of the way between a top field's rows,
    // and three quarters between a bottom field's.
    let mut frame = picture("yuv420p", "2x8", |_, _, y| [0, 100, 80, 180, 0, 0, 0, 0][y]);
    frame.info.tags.matrix = tag(Matrix::Rgb);
    frame.info.scan = Scan::BottomFieldFirst;
    let blues = |chroma| {
        let plan =
            Conversion::for_frame(&frame, &ColorSettings { chroma, ..ColorSettings::default() }, RgbFormat::Rgb24);
        pixels(&plan, &frame).iter().step_by(2).map(|pixel| pixel[2]).collect::<Vec<_>>()
    };
    assert_eq!(blues(ChromaFilter::Bilinear), [0, 100, 30, 110, 70, 150, 80, 180]);
    assert_eq!(blues(ChromaFilter::Nearest), [0, 100, 0, 100, 80, 180, 80, 180]);
}

#[test]
fn a_pq_ramp_rises_from_black_to_white_at_the_files_peak() {
    // 723, 855 and 940 are the limited-range PQ codes of 1000, 4000 and 10,000 cd/m².
    for (mastering_peak, content_peak, white_at) in [
        (Some(1000.0), None, 723),
        (Some(4000.0), Some(1000.0), 723),
        (Some(4000.0), Some(0.0), 855),
        (None, None, 940),
    ] {
        let mut frame = picture("yuv444p10", "1024x1", |index, x, _| if index == 0 { x as u16 } else { 512 });
        (frame.info.tags.transfer, frame.info.tags.primaries) = (tag(Transfer::Pq), tag(Primaries::Bt2020));
        frame.info.tags.light = Light { mastering_peak, content_peak, mastering_black: None };
        let ramp = pixels(&plan(&frame, RgbFormat::Rgb24), &frame);
        assert!(ramp.is_sorted() && ramp.iter().all(|&[red, green, blue]| red == green && green == blue));
        assert_eq!((ramp[64], ramp[white_at]), ([0; 3], [255; 3]));
        assert!(ramp[white_at - 130][0] < 255, "highlights keep their detail");
    }
}
