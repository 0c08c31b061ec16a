//! What a file says about its pictures is used: colour, orientation, cropping, tiles, tracks and rates.

use crate::common::clips::{AS_BT601, AS_BT709, ORANGE, X265, count, flat, moving, number_of_luma};
use crate::common::{Folder, Image, Run, sampled, worst_difference};
use serde_json::json;

/// What a lossy encoder may change a channel by.
const TOLERANCE: u8 = 2;

#[track_caller]
fn assert_colour(folder: &Folder, input: &str, frame: usize, colour: [u8; 3]) {
    let picture = folder.picture(&format!("{input} --frames {frame}"));
    picture.is_all(colour, TOLERANCE).unwrap_or_else(|fault| panic!("{input}: {fault}"));
}

#[test]
fn the_last_frame_of_an_open_gop_and_a_packed_b_frame_are_themselves() {
    let folder = Folder::new();
    let open_gop = "keyint=4:min-keyint=4:b-adapt=0:open-gop=1:scenecut=0";
    folder.make(&count(13, 25), &format!("-c:v libx264 -qp 4 -x264-params {open_gop} open.mp4"));
    folder.make(&count(60, 25), "-c:v libxvid -bf 2 -g 12 -q:v 2 packed.avi");
    for (name, frame) in [("open.mp4", 12), ("packed.avi", 11)] {
        let run = folder.run(&format!("convert {name} --frames {frame} --to source -o - --json")).succeeded();
        assert_eq!((number_of_luma(run.stdout[0] - 1), &run.json_aside()["damaged_frames"]), (frame, &json!([])));
    }
}

#[test]
fn tags_that_only_the_container_has_are_used() {
    let folder = Folder::new();
    let lossless_x265 = format!("{X265}:lossless=1");
    for (encoder, containers) in sampled([
        (&*lossless_x265, &["mkv", "mp4"][..]),
        ("-c:v libx264 -qp 1", &["mkv", "mp4"]),
        ("-c:v libvpx-vp9 -lossless 1", &["webm", "mp4"]),
        ("-c:v libaom-av1 -cpu-used 8 -crf 0", &["mkv", "mp4"]),
        ("-c:v prores_ks", &["mkv", "mov"]),
        ("-c:v mpeg2video -q:v 2", &["mkv", "mov"]),
        ("-c:v ffv1", &["mkv"]),
    ]) {
        folder.make(&flat("192x160", ORANGE), &format!("{encoder} untagged.mkv"));
        assert_colour(&folder, "untagged.mkv", 3, AS_BT601);
        for container in containers {
            let name = format!("tagged.{container}");
            folder.ffmpeg(&format!(
                "-i untagged.mkv -c copy -colorspace bt709 -color_trc bt709 -color_primaries bt709 {name}"
            ));
            assert_colour(&folder, &name, 3, AS_BT709);
            assert_eq!(folder.json(&format!("info {name}"))["matrix"], json!({"value": "bt709", "from": "stream"}));
            for (tag, transfer) in [("smpte2084", "pq"), ("arib-std-b67", "hlg")] {
                let tags = format!("-colorspace bt2020nc -color_primaries bt2020 -color_trc {tag}");
                folder.ffmpeg(&format!("-i untagged.mkv -c copy {tags} {name}"));
                let info = folder.json(&format!("info {name}"));
                assert!(info["transfer"]["value"] == transfer && info["tone_mapped"] == true, "{encoder}: {info}");
            }
        }
    }
}

#[test]
fn the_bitstreams_tag_overrules_the_containers() {
    let folder = Folder::new();
    folder.make(&flat("192x160", ORANGE), "-c:v libx264 -qp 1 -x264-params colormatrix=bt709 a.h264");
    folder.ffmpeg("-i a.h264 -c copy -colorspace smpte170m -color_trc smpte170m -color_primaries smpte170m a.mp4");
    assert_colour(&folder, "a.mp4", 0, AS_BT709);
}

#[test]
fn an_untagged_part_does_not_keep_the_tags_of_the_part_before() {
    let folder = Folder::new();
    let x265 = format!("{X265}:lossless=1");
    for (encoder, name) in [("-c:v libx264 -qp 1", "h264"), (&x265, "hevc"), ("-c:v mpeg2video -q:v 2", "mpeg2video")] {
        let part = |tags| folder.make(&flat("192x160", ORANGE), &format!("{encoder} {tags} -f {name} -"));
        folder.write(
            "both.bin",
            [part("-colorspace bt709 -color_trc bt709"), part(""), part("-colorspace bt709")].concat(),
        );
        for (frames, colour) in [("0-15", AS_BT601), ("15", AS_BT601), ("25,15", AS_BT601), ("15,5", AS_BT709)] {
            let rgb = folder.convert(&format!("both.bin --frames {frames}"));
            assert!(worst_difference(&rgb[rgb.len() - 3..], &colour) <= TOLERANCE, "{name}, frames {frames}");
        }
    }
}

#[test]
fn an_rgb_tag_on_subsampled_video_is_ignored() {
    let folder = Folder::new();
    folder.make(&flat("192x160", ORANGE), "-c:v libx264 -qp 1 -x264-params colormatrix=gbr a.mp4");
    folder.make(&flat("192x160", ORANGE), "-c:v ffv1 -colorspace rgb a.mkv");
    for name in ["a.mp4", "a.mkv"] {
        assert_colour(&folder, name, 0, AS_BT601);
    }
}

#[test]
fn grey_is_full_range_unless_it_is_tagged() {
    let folder = Folder::new();
    let ramp: Vec<u8> = (0..=255).cycle().take(256 * 32).collect();
    folder.write("a.pgm", [b"P5\n256 32\n255\n", &ramp[..]].concat());
    folder.write("a_256x32_gray.raw", &ramp);
    folder.ffmpeg("-i a.pgm a.png a.tiff -c:v libopenjpeg a.jp2");
    for name in ["a.pgm", "a_256x32_gray.raw", "a.png", "a.tiff", "a.jp2"] {
        assert!(folder.picture(name).rgb.iter().step_by(3).eq(&ramp), "{name}");
    }
    folder.ffmpeg("-i a.pgm -vf setparams=range=tv -c:v ffv1 limited.mkv");
    let limited = folder.picture("limited.mkv");
    assert_eq!([limited.pixel(16, 0), limited.pixel(235, 0)], [[0; 3], [255; 3]]);
}

#[test]
fn short_rgb_reaches_white_in_even_steps() {
    let folder = Folder::new();
    for (format, bits) in [("rgb555le", [5, 5, 5]), ("rgb565le", [5, 6, 5]), ("rgb444le", [4, 4, 4])] {
        let codes = |x: u32| bits.map(|bits: u32| x % (1 << bits));
        let word = |x| (codes(x)[0] << (bits[1] + bits[2]) | codes(x)[1] << bits[2] | codes(x)[2]) as u16;
        folder.write("words", (0..64 * 16).flat_map(|x| word(x).to_le_bytes()).collect::<Vec<_>>());
        folder.ffmpeg(&format!("-f rawvideo -pix_fmt {format} -s 64x16 -i words -c copy a.nut"));
        let picture = folder.picture("a.nut");
        for x in 0..64 {
            let exact = [0, 1, 2].map(|at| (f64::from(codes(x)[at]) * 255.0 / f64::from((1 << bits[at]) - 1)).round());
            assert_eq!(picture.pixel(x as usize, 3).map(f64::from), exact, "{format} at {x}");
        }
    }
}

#[test]
fn a_palette_is_exact_and_outlasts_a_seek() {
    let folder = Folder::new();
    let source = format!("{},split[a][b];[a]palettegen[p];[b][p]paletteuse", moving("64x48", 12));
    for output in ["-c:v rawvideo a.avi", "-c:v rawvideo a.mov", "-c:v zmbv -keyint_min 4 b.avi", "a.gif"] {
        folder.make(&source, output);
        let name = output.rsplit(' ').next().unwrap();
        let expected = folder.linked_ffmpeg(&format!("-i {name} -pix_fmt rgb24 -f rawvideo -"));
        let frames: Vec<&[u8]> = expected.chunks(64 * 48 * 3).collect();
        let ours = folder.convert(&format!("{name} --frames 9,2,11,0"));
        assert!(ours == [9, 2, 11, 0].map(|number| frames[number]).concat(), "{name}");
    }
}

/// FFmpeg decodes 4:4:4 from x264 before build 151 in another way, and learns the build from the first packet alone.
#[test]
fn x264s_version_outlasts_a_seek() {
    let folder = Folder::new();
    let mut stream = folder.make(&moving("192x160", 12), "-c:v libx264 -pix_fmt yuv444p -g 4 -bf 0 -f h264 -");
    folder.write("new.h264", &stream);
    let build = stream.windows(5).position(|word| word == b"core ").unwrap() + 5;
    stream[build..build + 3].copy_from_slice(b"150");
    folder.write("old.h264", &stream);
    let alone = folder.convert("old.h264 --frames 8 --to source");
    assert!(alone != folder.convert("new.h264 --frames 8 --to source"), "the version made no difference");
    assert!(folder.convert("old.h264 --frames 0-8 --to source").ends_with(&alone));
}

/// For each value of Exif's orientation, the filter that shows the picture as the standard says.
const EXIF_TURNS: [&str; 8] = [
    "null",
    "hflip",
    "hflip,vflip",
    "vflip",
    "transpose=cclock_flip",
    "transpose=clock",
    "transpose=clock_flip",
    "transpose=cclock",
];

/// `name` must be shown as its stored picture is after the filter `turn`.
#[track_caller]
fn assert_turned(folder: &Folder, name: &str, frame: usize, turn: &str) {
    folder.run(&format!("convert {name} --frames {frame} --no-rotate --force -o stored.png")).succeeded();
    folder.ffmpeg(&format!("-i stored.png -vf {turn} turned.png"));
    let shown = folder.picture(&format!("{name} --frames {frame}"));
    shown.equals(&folder.read_image("turned.png")).unwrap_or_else(|fault| panic!("{name}, {turn}: {fault}"));
}

#[test]
fn a_photograph_is_turned_as_its_exif_says() {
    let folder = Folder::new();
    let jpeg = folder.make(&moving("96x64", 1), "-f mjpeg -");
    for (code, turn) in (1..).zip(EXIF_TURNS) {
        let exif = b"\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        folder.write("a.jpg", [exif, &[code, 0, 0, 0, 0, 0, 0][..], &jpeg[2..]].concat());
        assert_turned(&folder, "a.jpg", 0, turn);
    }
}

#[test]
fn video_is_turned_as_its_container_or_its_bitstream_says() {
    let folder = Folder::new();
    folder.make(&moving("96x64", 12), "-c:v libx264 -g 4 plain.mp4");
    for (degrees, turn) in [(90, "transpose=cclock"), (180, "hflip,vflip"), (270, "transpose=clock")] {
        folder.ffmpeg(&format!("-i plain.mp4 -c copy -metadata:s:v rotate={degrees} matrix.mp4"));
        let message = format!("h264_metadata=display_orientation=insert:rotate={degrees}");
        folder.ffmpeg(&format!("-i plain.mp4 -c copy -bsf:v h264_mp4toannexb,{message} message.h264"));
        for name in ["matrix.mp4", "message.h264"] {
            assert_turned(&folder, name, 10, turn);
            assert_ne!(folder.json(&format!("info {name}"))["orientation"], "upright");
        }
    }
}

/// Encodes a picture losslessly as `a.avif`, and returns the picture.
fn make_avif(folder: &Folder, options: &str) -> Image {
    folder.make("testsrc=s=200x152", "-frames:v 1 a.png");
    Run::of(&mut folder.program("avifenc", &format!("--lossless --speed 10 {options} a.png a.avif"))).succeeded();
    folder.read_image("a.png")
}

#[test]
#[cfg_attr(not(ffmpeg_7_1), ignore = "needs FFmpeg 7.1")]
fn with_ffmpeg_7_1_a_tiled_picture_is_put_together() {
    let folder = Folder::new();
    let picture = make_avif(&folder, "--grid 2x2");
    folder.picture("a.avif").equals(&picture).unwrap();
    assert_eq!(["width", "height", "frames"].map(|key| folder.json("info a.avif")[key].clone()), [200, 152, 1]);

    folder.make(&moving("256x192", 1), "a.y4m");
    Run::of(&mut folder.program("avifenc", "--speed 10 --grid 4x3 a.y4m b.avif")).succeeded();
    Run::of(&mut folder.program("avifdec", "b.avif b.y4m")).succeeded();
    assert_eq!(folder.json("compare b.avif b.y4m")["identical"], true);
}

#[test]
#[cfg_attr(ffmpeg_7_1, ignore = "needs an FFmpeg before 7.1")]
fn without_ffmpeg_7_1_one_tile_does_not_pass_for_the_picture() {
    let folder = Folder::new();
    make_avif(&folder, "--grid 2x2");
    folder.run("convert a.avif -o b.png").refused("FFmpeg 7.1");
}

#[test]
#[cfg_attr(not(ffmpeg_7_1), ignore = "needs FFmpeg 7.1")]
fn with_ffmpeg_7_1_a_containers_cropping_is_applied() {
    let folder = Folder::new();
    folder.make(&moving("192x160", 5), "-c:v libx264 whole.mkv");
    Run::of(&mut folder.program("mkvmerge", "-o a.mkv --cropping 0:16,4,2,6 whole.mkv")).succeeded();
    folder.linked_ffmpeg("-i a.mkv -c copy a.mov");
    let expected = folder.ffmpeg("-i whole.mkv -vf crop=174:150:16:4 -f rawvideo -");
    for name in ["a.mkv", "a.mov"] {
        assert_eq!(["width", "height"].map(|key| folder.json(&format!("info {name}"))[key].clone()), [174, 150]);
        assert!(folder.convert(&format!("{name} --to source")) == expected, "{name}");
    }
}

#[test]
fn the_default_track_is_chosen_and_never_a_thumbnail() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 1), "-c:v libx264 thumbnail.mp4");
    folder.make(&moving("96x64", 25), "-c:v libx264 small.mp4");
    folder.make(&moving("192x160", 25), "-c:v libx264 film.mp4");
    for (first, dispositions) in
        [("thumbnail", ["0", "default"]), ("thumbnail", ["default", "0"]), ("small", ["0", "default"])]
    {
        for name in ["a.mp4", "a.mkv"] {
            let flags = format!("-disposition:0 {} -disposition:1 {}", dispositions[0], dispositions[1]);
            folder.ffmpeg(&format!("-i {first}.mp4 -i film.mp4 -map 0 -map 1 -c copy {flags} {name}"));
            assert_eq!(folder.json(&format!("info {name}"))["width"], 192, "{name}: {first}, {flags}");
        }
    }
}

#[test]
fn two_field_pictures_count_as_one_frame_in_the_rate() {
    let folder = Folder::new();
    folder.write("bare.h264", crate::checks::field_pictures::stream(4));
    folder.ffmpeg("-i bare.h264 -c copy -bsf:v setts=ts=N/50/TB:duration=1/50/TB a.mp4");
    folder.ffmpeg("-i a.mp4 -c copy a.mkv -c copy a.ts");
    for name in ["a.mp4", "a.mkv", "a.ts"] {
        let info = folder.json(&format!("info {name}"));
        assert!(info["fps"] == 25.0 && info["frames"] == 40, "{name}: {info}");
    }
}

#[test]
fn an_elementary_stream_has_the_rate_that_its_headers_state() {
    let folder = Folder::new();
    for (name, codec) in [("a.h264", "libx264"), ("a.hevc", "libx265"), ("a.m2v", "mpeg2video")] {
        for (rate, value) in [("60", 60.0), ("24000/1001", 24000.0 / 1001.0)] {
            folder.ffmpeg(&format!("-y -f lavfi -i testsrc2=s=64x64:r={rate} -frames:v 30 -c:v {codec} {name}"));
            let stated = folder.json(&format!("info {name}"))["fps"].as_f64().unwrap();
            assert!((stated - value).abs() < 1e-6, "{name} at {rate} has {stated}");
        }
    }
}

/// Turns the `btrt` box after the sample entry's `hvcC` into a Dolby Vision configuration record.
fn with_dolby_vision(mp4: &[u8], profile: u8, compatibility: u8) -> Vec<u8> {
    let at = mp4.windows(4).rposition(|name| name == b"btrt").unwrap();
    let record = [b'd', b'v', b'c', b'C', 1, 0, profile << 1, 0b1101, compatibility << 4, 0, 0, 0, 0, 0, 0, 0];
    [&mp4[..at], &record, &mp4[at + record.len()..]].concat()
}

#[test]
fn dolby_vision_profile_5_does_not_pass_for_ordinary_colour() {
    let folder = Folder::new();
    folder.make(&flat("192x160", ORANGE), &format!("{X265}:lossless=1 plain.mp4"));
    folder.write("8.mp4", with_dolby_vision(&folder.read("plain.mp4"), 8, 2));
    assert_colour(&folder, "8.mp4", 0, AS_BT601);

    folder.write("5.mp4", with_dolby_vision(&folder.read("plain.mp4"), 5, 0));
    folder.run("info 5.mp4").succeeded().says("Dolby Vision profile 5");
    folder.run("5.mp4 --headless --untimed").succeeded().says("Dolby Vision profile 5");
    folder.run("convert 5.mp4 -o 5.rgb").refused("Dolby Vision profile 5").says("--matrix");
    assert_colour(&folder, "5.mp4 --matrix bt709", 0, AS_BT709);
    assert!(folder.convert("5.mp4 --to source") == folder.convert("plain.mp4 --to source"));
}

/// With its defaults, mpv 0.35.1 has a mean of 148 here, and 5.0 codes between neighbours in the brightest 30%.
#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_snow_in_hlg_keeps_its_texture_and_is_as_bright_as_in_mpv() {
    let folder = Folder::new();
    crate::common::corpus::link(&folder, "test_hevc10.mkv");
    let picture = folder.picture("test_hevc10.mkv --frames 0");
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let greys: Vec<f64> =
        picture.rgb.chunks(3).map(|rgb| mean(rgb.iter().map(|&code| code.into()).collect())).collect();
    let mut sorted = greys.clone();
    sorted.sort_by(f64::total_cmp);
    let pairs = greys.chunks(picture.width).flat_map(|row| row.windows(2));
    let bright = pairs.filter(|pair| pair[0].min(pair[1]) >= sorted[sorted.len() * 7 / 10]);
    let (texture, brightness) = (mean(bright.map(|pair| (pair[0] - pair[1]).abs()).collect()), mean(greys.clone()));
    assert!(texture >= 4.5 && (brightness - 148.0).abs() < 3.0, "{texture} codes apart, at a mean of {brightness}");
}
