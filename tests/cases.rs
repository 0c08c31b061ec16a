//! Inputs that have tripped other players. Those about sound, Y4M headers and file names are with their modules.

use crate::checks::Machine::Cpu;
use crate::checks::pitfalls;
use crate::common::clips::{X265, count, flat, moving, number_of_luma};
use crate::common::{Folder, Window, require};

#[test]
fn full_range_is_kept() {
    pitfalls::full_range_is_kept(Cpu);
}

#[test]
fn untagged_hd_is_taken_for_bt709() {
    pitfalls::untagged_hd_is_taken_for_bt709(Cpu);
}

#[test]
fn rgb_planes_take_no_matrix() {
    pitfalls::rgb_planes_take_no_matrix(Cpu);
}

#[test]
fn padding_rows_are_never_shown() {
    pitfalls::padding_rows_are_never_shown(Cpu);
}

#[test]
fn an_odd_size_keeps_its_last_row_and_column() {
    pitfalls::an_odd_size_keeps_its_last_row_and_column(Cpu);
}

#[test]
fn tiny_videos_are_decoded_in_software() {
    pitfalls::tiny_videos_are_decoded_in_software(Cpu);
}

#[test]
fn sixteen_references_fit() {
    pitfalls::sixteen_references_fit(Cpu);
}

/// Which frames of a `count` clip `convert` gives.
fn numbers(folder: &Folder, arguments: &str) -> Vec<usize> {
    let frames = folder.convert(&format!("{arguments} --to source"));
    frames.chunks(192 * 160 * 3 / 2).map(|frame| number_of_luma(frame[0])).collect()
}

#[test]
fn a_raw_files_range_is_stated_and_can_be_chosen() {
    let folder = Folder::new();
    folder.make(&flat("64x64", [235, 128, 128]), "-f rawvideo white_64x64.yuv");
    for (option, range, white) in [("", "limited", 255), ("--range full", "full", 235)] {
        let input = format!("white_64x64.yuv {option}");
        folder.picture(&format!("{input} --frames 0")).is_all([white; 3], 0).unwrap();
        assert_eq!(folder.convert(&format!("{input} --to source"))[0], 235);
        assert_eq!(folder.json(&format!("info {input}"))["range"]["value"], range);
    }
}

#[test]
fn swapped_deep_and_packed_layouts_give_one_colour() {
    let folder = Folder::new();
    for (format, option) in [("nv21", "-pix_fmt"), ("p010le", "-pix_fmt"), ("v210", "-c:v")] {
        let name = format!("flat_200x100_{format}.yuv");
        folder.make(&flat("200x100", [120, 90, 170]), &format!("{option} {format} -f rawvideo {name}"));
        folder.picture(&format!("{name} --frames 9")).is_all([188, 102, 44], 2).unwrap();
    }
}

#[test]
fn a_change_of_size_is_stepped_over_both_ways() {
    let folder = Folder::new();
    // Both have as many bytes in a frame, which hides the change.
    let parts = ["360x640", "640x360"].map(|size| folder.make(&moving(size, 25), "-preset veryfast -f h264 -"));
    folder.write("both.h264", parts.concat());
    assert_eq!(folder.json("info both.h264")["frames"], 50);
    let [tall, wide] = [24, 25].map(|frame| folder.picture(&format!("both.h264 --frames {frame}")));
    assert_eq!([tall.size(), wide.size()], [(360, 640), (640, 360)]);

    let window = Window::open(&folder, "both.h264 --paused --frame 23");
    window.resize(640, 640);
    for (key, picture) in [("period", &tall), ("period", &wide), ("comma", &tall)] {
        window.keys(key);
        window.wait_for(|screen| {
            require(screen.size() == (640, 640), "the window has not been resized")?;
            let (width, height) = picture.size();
            screen.crop((640 - width) / 2, (640 - height) / 2, width, height).middle().equals(&picture.middle())
        });
    }
    window.quit();
}

#[test]
fn an_odd_sized_444_stream_opens() {
    let folder = Folder::new();
    folder.make("testsrc=s=321x181:d=0.4", "-pix_fmt yuv444p -c:v libx264 odd.h264");
    let info = folder.json("info odd.h264");
    assert_eq!(["width", "height", "frames"].map(|key| &info[key]), [321, 181, 10]);
    assert!(folder.convert("odd.h264 --to source") == folder.ffmpeg("-i odd.h264 -f rawvideo -"));
}

#[test]
fn rotation_brings_the_top_left_corner_to_the_bottom_left() {
    let folder = Folder::new();
    folder.make("color=black:s=320x192:d=0.2,drawbox=0:0:32:32:white:fill", "-c:v libx264 plain.mp4");
    folder.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 turned.mp4");
    let picture = folder.picture("turned.mp4 --frames 0");
    assert_eq!(picture.size(), (192, 320));
    picture.crop(0, 288, 32, 32).is_all([255; 3], 2).unwrap();
    picture.crop(0, 0, 192, 288).is_all([0; 3], 2).unwrap();
}

#[test]
fn going_back_from_the_end_gives_no_stale_frame() {
    let folder = Folder::new();
    folder.make(&count(100, 10), &format!("{X265}:keyint=3:qp=4 short-groups.mp4"));
    assert_eq!(numbers(&folder, "short-groups.mp4 --frames 98,20,96-99,21"), [98, 20, 96, 97, 98, 99, 21]);
    let window = Window::open(&folder, "short-groups.mp4 --paused --frame 98");
    window.wait_for_frame(98);
    window.follow(&[("space", 99)]);
    window.wait_until(|| require(window.remote().get("pause") == true, "it is still playing"));
    window.follow(&[("g 2 0 Return", 20)]);
    window.quit();
}

#[test]
fn stepping_back_through_a_transport_stream_visits_each_frame() {
    let folder = Folder::new();
    folder.make(&count(100, 25), "-c:v libx264 -qp 4 -g 30 -sc_threshold 0 -x264-params open-gop=1 open.ts");
    let backward: Vec<usize> = (0..100).rev().collect();
    let list = backward.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    assert_eq!(numbers(&folder, &format!("open.ts --frames {list}")), backward);

    // Ten frames fit in this cache, a third of a group.
    let window = Window::open(&folder, "open.ts --paused --frame 99 --cache 500KB");
    window.wait_for_frame(99);
    let steps = "comma ".repeat(33);
    window.follow(&[(&steps, 66), (&steps, 33), (&steps, 0)]);
    window.quit();
}

#[test]
fn frames_and_times_agree_across_a_gap() {
    let folder = Folder::new();
    let source = format!("{},select='lt(n,20)+gte(n,60)'", count(100, 25));
    folder.make(&source, "-vsync vfr -c:v libvpx-vp9 -lossless 1 gap.webm");
    assert_eq!(numbers(&folder, "gap.webm"), (0..20).chain(60..100).collect::<Vec<_>>());
    assert_eq!(numbers(&folder, "gap.webm --frames 20,19"), [60, 19]);
    assert_eq!(["1.5", "2.39", "2.4"].map(|time| folder.frame_at("gap.webm", time)), [19, 19, 20]);
}

#[test]
fn a_single_frame_stays_on_screen() {
    let folder = Folder::new();
    folder.make(&flat("192x160", [126, 128, 128]), &format!("-frames:v 1 {X265} one.h265"));
    assert_eq!(folder.json("info one.h265")["frames"], 1);
    let window = Window::open(&folder, "one.h265");
    window.wait_for_log("route upload");
    window.wait_until_idle();
    window.wait_for(|screen| screen.crop(300, 160, 40, 40).is_all([128; 3], 2));
    assert_eq!(window.quit()["frames_shown"], 1);
}

#[test]
fn a_stream_copied_cut_starts_where_it_was_cut() {
    let folder = Folder::new();
    folder.make(&count(100, 25), "-f lavfi -i sine=d=4 -c:v libx264 -qp 4 -g 50 -sc_threshold 0 whole.mp4");
    folder.ffmpeg("-ss 1.4 -i whole.mp4 -c copy cut.mp4");
    assert_eq!(numbers(&folder, "cut.mp4"), (35..100).collect::<Vec<_>>());
    assert_eq!(["0.04", "0.6"].map(|time| folder.frame_at("cut.mp4", time)), [1, 15]);
}

#[test]
fn a_step_back_from_sound_that_outlasts_the_picture_is_from_the_last_frame() {
    let folder = Folder::new();
    folder.make(&count(25, 25), "-f lavfi -i sine=d=4 -c:v libx264 -qp 4 -c:a aac long-sound.mkv");
    let window = Window::open(&folder, "long-sound.mkv --start 3");
    window.wait_for_frame(24);
    window.follow(&[("comma", 23)]);
    window.quit();
}
