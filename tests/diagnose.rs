//! `lumaplay diagnose`, through the binary.

use crate::common::Folder;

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
