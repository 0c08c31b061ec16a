//! `lumaplay diagnose`, through the binary.

use std::fs::File;

use crate::common::{Folder, Run, sampled};

/// Three frames of BT.601 as `a.y4m`, and whatever the other ffmpeg arguments make of them.
fn clips(others: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i testsrc2=s=128x96 -frames:v 3 -pix_fmt yuv420p a.y4m");
    for arguments in others {
        folder.ffmpeg(&format!("-i a.y4m {arguments}"));
    }
    folder
}

#[test]
fn bytes_per_pixel_come_from_the_length_and_the_order_from_the_content() {
    let folder = clips(&[]);
    for (layout, frames, order) in [
        ("rgb24", "0", "rgb"),
        ("bgr24", "0-2", "bgr"),
        ("rgba", "0-2", "rgba"),
        ("argb", "0", "argb"),
        ("rgb48le", "0", "rgb"),
    ] {
        folder.run(&format!("convert a.y4m --to {layout} --frames {frames} --force -o theirs.rgb")).succeeded();
        let is_right = order.starts_with("rgb");
        let result = folder.run("diagnose a.y4m theirs.rgb --json").ended_with((!is_right).into()).json();
        assert_eq!([&result["verdict"], &result["best"]["order"]], [if is_right { "correct" } else { "wrong" }, order]);
        folder.run(&format!("diagnose a.y4m theirs.rgb --b-format {layout}")).succeeded();
    }
}

#[test]
fn swscales_pictures_are_explained() {
    let folder =
        clips(&["-frames:v 1 right.bmp", "-frames:v 1 -vf scale=in_color_matrix=bt709:in_range=pc,vflip wrong.png"]);
    let result = folder.run("diagnose a.y4m right.bmp --json").succeeded().json();
    assert_eq!([&result["verdict"], &result["best"]["order"], &result["best"]["matrix"]], ["correct", "rgb", "bt601"]);
    assert!(result["max_error"].as_u64().unwrap() > 0);
    let run = folder.run("diagnose a.y4m wrong.png -o difference.png");
    run.ended_with(1)
        .says("Wrong: upside down; if the guess holds, also BT.709 for BT.601, limited range read as full\n")
        .says("1.5960 (V - 128)");
    assert_eq!(folder.run("info difference.png --json").json()["width"], 3 * 128 + 16);
    folder.run("diagnose a.y4m wrong.png -o wrong.png --force").ended_with(2).says("input");
}

#[test]
fn the_frame_can_be_chosen() {
    let folder = clips(&["-pix_fmt rgb24 -f rawvideo all.bin", "-vf select=eq(n\\,2) -frames:v 1 two.png"]);
    folder.run("diagnose a.y4m all.bin --frame 2").succeeded();
    folder.run("diagnose a.y4m two.png --frame 2").succeeded();
    folder.run("diagnose a.y4m all.bin --b-frame 2").ended_with(1).says("Wrong: the frame 2 later\n");
}

#[test]
fn padded_rows_are_a_wrong_stride_unless_stated() {
    let folder = clips(&["-frames:v 1 -vf format=rgb24,pad=144:96 -f rawvideo theirs.rgb"]);
    folder.run("diagnose a.y4m theirs.rgb").ended_with(1).says("a stride of 432 bytes where a row has 384");
    folder.run("diagnose a.y4m theirs.rgb --b-stride 432").succeeded();
    folder.write("out_128x96_stride432.rgb", folder.read("theirs.rgb"));
    folder.run("diagnose a.y4m out_128x96_stride432.rgb").succeeded();
}

#[test]
fn padding_that_gives_a_row_another_formats_length_is_a_wrong_stride() {
    let folder = clips(&[]);
    for (format, row, stride) in [("rgb24", 384, 768), ("rgb24", 384, 1024), ("rgb48le", 768, 1024)] {
        folder.run(&format!("convert a.y4m --frames 0 --to {format} --force -o tight.raw")).succeeded();
        let padding = vec![0; stride - row];
        let rows: Vec<_> = folder.read("tight.raw").chunks(row).map(|row| [row, &padding].concat()).collect();
        folder.write("theirs.raw", rows.concat());
        let found = folder.run("diagnose a.y4m theirs.raw --json").ended_with(1).json();
        assert_eq!([&found["headline"], &found["read_as"]], ["Wrong: wrong output stride", format], "{stride}");
        assert_eq!(found["best"]["output_stride"], stride);
    }
}

#[test]
fn a_pitch_that_is_ignored_is_named_however_much_of_it_is_padding() {
    let folder = Folder::new();
    let cases = [(176, 144, 512), (320, 240, 512), (352, 288, 512), (720, 480, 1024)];
    for ((width, height, pitch), format) in sampled(cases.into_iter().flat_map(|it| [(it, "nv12"), (it, "yuv420p")])) {
        let size = format!("{width}x{height}");
        let padded = format!("-frames:v 1 -vf pad={pitch}:{height} -pix_fmt {format} -f rawvideo -");
        let bytes = folder.make(&format!("mandelbrot=s={size}"), &padded);
        folder.write("tight.raw", &bytes[..width * height * 3 / 2]);
        folder.write("padded.raw", bytes);
        folder.ffmpeg(&format!("-y -f rawvideo -s {size} -pix_fmt {format} -i tight.raw -pix_fmt rgb24 theirs.rgb"));
        let source = format!("padded.raw --size {size} --format {format} --stride {pitch} --matrix bt601");
        let found = folder.run(&format!("diagnose {source} theirs.rgb --range limited --json")).ended_with(1).json();
        assert_eq!(found["headline"], "Wrong: wrong stride", "{size} {format}");
        assert_eq!(found["best"]["stride"], width, "{size} {format}");
    }
}

#[test]
fn a_piped_source_keeps_its_stride() {
    let folder = clips(&["-frames:v 1 -vf pad=160:96 -pix_fmt nv12 -f rawvideo padded.nv12"]);
    folder.write("tight.nv12", &folder.read("padded.nv12")[..128 * 96 * 3 / 2]);
    folder.ffmpeg("-f rawvideo -s 128x96 -pix_fmt nv12 -i tight.nv12 -pix_fmt rgb24 theirs.rgb");
    let mut piped = folder.command("diagnose - theirs.rgb --size 128x96 --format nv12 --stride 160");
    Run::of(piped.stdin(File::open(folder.path("padded.nv12")).unwrap()))
        .ended_with(1)
        .says("stride of 128 bytes instead of 160");
}

#[test]
fn tone_mapping_is_off_unless_asked_for() {
    let (folder, source) = (Folder::new(), "pattern:diagnostic --size 96x64 --format p010 --transfer pq");
    folder.run(&format!("convert {source} --tonemap off -o plain.png")).succeeded();
    folder.run(&format!("diagnose {source} plain.png")).succeeded();
    folder.run(&format!("diagnose {source} plain.png --tonemap auto")).ended_with(1).says("no tone mapping");
    folder.run(&format!("convert {source} -o mapped.png")).succeeded();
    folder.run(&format!("diagnose {source} mapped.png")).ended_with(1).says("say --tonemap auto");
}

#[test]
fn the_patterns_leave_no_doubt_that_they_are_named_for() {
    let folder = Folder::new();
    for pattern in ["pattern:diagnostic", "pattern:siting"] {
        folder.run(&format!("convert {pattern} --size cif --force -o ours.png")).succeeded();
        let result = folder.run(&format!("diagnose {pattern} --size cif ours.png --json")).succeeded().json();
        assert!(result["cannot_tell"].as_array().unwrap().iter().all(|doubt| doubt["pattern"] != pattern), "{result}");
    }
}

#[test]
fn wrong_inputs_get_one_line() {
    let folder = clips(&["-frames:v 1 -s 64x48 small.png", "-frames:v 1 right.png"]);
    folder.write("short.rgb", [0; 1000]);
    folder.run("diagnose a.y4m short.rgb").ended_with(2).says("1000 bytes").says("36864");
    folder.run("diagnose a.y4m small.png").ended_with(2).says("128x96").says("64x48");
    folder.run("diagnose right.png a.y4m").ended_with(2).says("source first");
    folder.run("diagnose a.y4m missing.rgb").ended_with(2).says("no such file");
    folder.run("diagnose a.y4m right.png -o why.bmp").ended_with(2).says("end its name in .png");
}

#[test]
fn a_picture_may_be_turned_as_its_file_asks_or_not() {
    let folder = clips(&[]);
    folder.ffmpeg("-i a.y4m -c:v libx264 upright.mp4");
    for degrees in [90, 180] {
        folder.ffmpeg(&format!("-i upright.mp4 -c copy -metadata:s:v rotate={degrees} turned.mp4"));
        for output in ["-o theirs.png", "-o theirs.rgb", "--no-rotate -o theirs.png"] {
            folder.run(&format!("convert turned.mp4 --frames 0 --force {output}")).succeeded();
            folder.run(&format!("diagnose turned.mp4 {}", output.rsplit(' ').next().unwrap())).succeeded();
        }
    }
}

#[test]
fn the_order_in_the_name_is_never_called_a_fault() {
    let folder = clips(&[]);
    folder.run("convert a.y4m --frames 0 -o theirs.bgra").succeeded();
    let mut speckled = folder.read("theirs.bgra");
    speckled.iter_mut().skip(3001).step_by(4000).for_each(|green| *green ^= 128);
    folder.write("theirs.bgra", speckled);
    folder.run("diagnose a.y4m theirs.bgra").ended_with(1).says("Wrong: 12 stray pixel(s)\n");
}

#[test]
fn a_guessed_order_of_u_and_v_decides_nothing() {
    let folder = clips(&["-pix_fmt nv21 -f rawvideo dump_128x96.yuv"]);
    folder.run("convert dump_128x96.yuv --format nv21 --frames 0 -o right.png").succeeded();
    folder.run("convert dump_128x96.yuv --format nv12 --frames 0 -o wrong.png").succeeded();
    for (name, format, status) in [("right.png", "nv21", 0), ("wrong.png", "nv12", 1)] {
        let result = folder.run(&format!("diagnose dump_128x96.yuv {name} --json")).ended_with(1).json();
        let dependence = &result["depends_on"][0];
        assert_eq!(
            [&result["verdict"], &dependence["option"], &dependence["right_if"]],
            ["depends", "--format", format]
        );
        folder.run(&format!("diagnose dump_128x96.yuv {name} --format nv21")).ended_with(status);
    }
}

#[test]
fn a_sources_unstated_padding_is_suspected_beside_their_stride() {
    let folder = clips(&[
        "-frames:v 1 -vf pad=160:96 -pix_fmt nv12 -f rawvideo a.nv12",
        "-frames:v 1 -pix_fmt rgb24 theirs.rgb",
    ]);
    folder.run("diagnose a.nv12 theirs.rgb --size 128x96 --format nv12").ended_with(1).says("say --stride 160");
    folder.run("diagnose a.nv12 theirs.rgb --size 128x96 --stride 160").succeeded();
}

#[test]
fn what_short_rgb_cannot_store_is_no_fault_and_hides_none() {
    let folder = clips(&[]);
    for (reading, verdict) in [
        ("", "Correct"),
        (":in_range=full", "Wrong: limited range read as full"),
        (":in_color_matrix=bt709", "Wrong: BT.709 for BT.601"),
    ] {
        let scale = format!("scale=flags=accurate_rnd+full_chroma_int+neighbor{reading}");
        let rgb = folder.ffmpeg(&format!("-i a.y4m -frames:v 1 -vf {scale} -pix_fmt rgb24 -f rawvideo -"));
        let pack = |&[red, green, blue]: &[u8; 3]| {
            (u16::from(red >> 3) << 11 | u16::from(green >> 2) << 5 | u16::from(blue >> 3)).to_le_bytes()
        };
        folder.write("theirs.raw", rgb.as_chunks().0.iter().flat_map(pack).collect::<Vec<_>>());
        let run = folder.run("diagnose a.y4m theirs.raw --matrix bt601 --range limited --b-format rgb565le");
        assert!(run.text().starts_with(verdict), "{run}");
    }
}

#[test]
fn values_that_are_too_small_for_their_type_or_not_numbers_are_named() {
    let folder = clips(&["-frames:v 1 -pix_fmt rgb24 theirs.rgb"]);
    let rgb = folder.read("theirs.rgb");
    for (divisor, status, words) in
        [(255.0, 0, "Correct"), (255.0 * 255.0, 1, "floats too small"), (f32::NAN, 1, "are NaN")]
    {
        folder
            .write("a.f32", rgb.iter().flat_map(|&code| (f32::from(code) / divisor).to_le_bytes()).collect::<Vec<_>>());
        folder.run("diagnose a.y4m a.f32 --b-format rgbf32le").ended_with(status).says(words);
    }
    let widen = |&[red, green, blue]: &[u8; 3]| [red, red, green, green, blue, blue, 255, 0];
    folder.write("a.raw", rgb.as_chunks().0.iter().flat_map(widen).collect::<Vec<_>>());
    folder.run("diagnose a.y4m a.raw --b-format rgba64le").ended_with(1).says("alpha of 255");
}

#[test]
fn a_few_pixels_of_nonsense_get_no_cause() {
    let folder = Folder::new();
    let rgb = folder.convert("pattern:diagnostic --size 3x3 --to rgb24");
    folder.write("a.rgb", rgb.iter().map(|code| !code).collect::<Vec<_>>());
    assert!(!folder.run("diagnose pattern:diagnostic a.rgb --size 3x3").ended_with(1).text().contains("never w"));
}

#[test]
fn options_that_a_diagnosis_cannot_follow_are_named() {
    let folder = clips(&["-frames:v 1 -pix_fmt rgb24 theirs.rgb"]);
    folder.run("diagnose a.y4m theirs.rgb --b-matrix bt709").succeeded().says("options for colour are ignored");
    assert!(folder.run("diagnose a.y4m theirs.rgb").log.lines().all(|line| !line.contains("ignored")));
    assert!(!folder.run("diagnose a.y4m theirs.rgb --gamma 2").refused("takes no black level").log.contains("theirs"));
}
