//! `--against` and reloading, by the pixels of the real window.

use std::fs;

use serde_json::json;

use crate::common::clips::{AS_BT601, AS_BT709, ORANGE, count, flat, moving, number_of_rgb};
use crate::common::{Folder, Image, Window, require, wait_for};

/// Clear of the names above and the plot below, on a picture of 640x360.
const ROW: usize = 170;

/// Waits until these columns of [`ROW`] have these colours.
#[track_caller]
fn wait_for_colours(window: &Window<'_>, wanted: &[(usize, [u8; 3])]) {
    window.wait_for(|screen| {
        let found: Vec<_> = wanted.iter().map(|&(x, _)| (x, screen.pixel(x, ROW))).collect();
        require(found == wanted, format!("the screen has {found:?}, not {wanted:?}"))
    });
}

/// The frames of two [`count`] clips on either side of the divider.
fn pair(screen: &Image) -> [usize; 2] {
    [200, 440].map(|x| number_of_rgb(screen.pixel(x, ROW)))
}

#[track_caller]
fn wait_for_pair(window: &Window<'_>, wanted: [usize; 2]) {
    window
        .wait_for(|screen| require(pair(screen) == wanted, format!("{:?} is on screen, not {wanted:?}", pair(screen))));
}

fn grey_frames(lumas: impl IntoIterator<Item = u8>) -> Vec<u8> {
    lumas.into_iter().flat_map(|luma| [vec![luma; 64 * 36], vec![128; 64 * 36 / 2]].concat()).collect()
}

fn luma_of(frame: u8) -> u8 {
    16 + 2 * frame
}

/// Returns the summary.
fn show_wipe_and_difference(folder: &Folder, route: &str) -> serde_json::Value {
    folder.make(&flat("640x360", ORANGE), "-c:v libx264 -qp 1 a.mp4");
    let window = Window::open(folder, &format!("a.mp4 --against a.mp4 --b-matrix bt709 --paused {route}"));
    wait_for_colours(&window, &[(0, AS_BT601), (300, AS_BT601), (340, AS_BT709), (639, AS_BT709)]);
    window.xdotool("mousemove --window WINDOW 320 140 mousedown 1");
    // The press must be seen on the divider before the pointer leaves it.
    window.wait_for(|screen| require(screen.pixel(319, 100) == [255, 184, 48], "the divider is not lit"));
    window.xdotool("mousemove --window WINDOW 100 140");
    wait_for_colours(&window, &[(80, AS_BT601), (120, AS_BT709)]);
    window.xdotool("mouseup 1");
    window.keys("d");
    wait_for_colours(&window, &[(0, [64, 40, 24]), (639, [64, 40, 24])]);
    window.keys("D");
    wait_for_colours(&window, &[(320, [128, 80, 48])]);
    window.keys("d");
    wait_for_colours(&window, &[(80, AS_BT601), (120, AS_BT709)]);
    window.quit()
}

#[test]
fn one_file_is_wiped_and_subtracted_under_two_matrices() {
    assert_eq!(show_wipe_and_difference(&Folder::new(), "")["route"], "upload");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_wipe_and_difference_bring_no_pixels_back() {
    let summary = show_wipe_and_difference(&Folder::with_gpu(), "--decoder nvdec --route interop");
    assert!(summary["route"] == "interop" && summary["pixel_bytes_to_host"] == 0, "{summary}");
    assert!(summary["frames_scored"].as_u64() >= Some(1), "{summary}");
}

#[test]
fn side_by_side_shares_its_zoom_and_flip_shows_one_at_a_time() {
    let folder = Folder::new();
    folder.make(&moving("640x360", 1), "a.y4m");
    folder.ffmpeg("-i a.y4m -vf negate b.png");
    let (a, b) = (folder.picture("a.y4m"), folder.read_image("b.png"));
    let band = |image: &Image, x, width| image.crop(x, 130, width, 110);
    let window = Window::open(&folder, "a.y4m --against b.png --compare-mode side-by-side");
    window.wait_for_log("frame 0: ");
    window.point_at(900, 900);
    window.keys("1");
    window.wait_for(|screen| {
        band(screen, 0, 316).equals(&band(&a, 160, 316))?;
        band(screen, 324, 316).equals(&band(&b, 164, 316))
    });
    for shown in [&b, &a] {
        window.keys("Tab");
        window.wait_for(|screen| band(screen, 0, 640).equals(&band(shown, 0, 640)));
    }
    window.quit();
}

/// Presses `s`, and returns the picture that it saves.
fn save(window: &Window<'_>, folder: &Folder, name: &str) -> Image {
    window.keys("s");
    window.wait_until(|| require(folder.path(name).exists(), format!("there is no {name}")));
    let saved = folder.read_image(name);
    fs::remove_file(folder.path(name)).unwrap();
    saved
}

#[test]
fn s_saves_what_is_shown_in_its_shape() {
    let folder = Folder::new();
    folder.make(&format!("{},setsar=2", flat("320x360", ORANGE)), "-c:v libx264 -qp 1 a.mp4");
    let saved = |window: &Window<'_>, width| {
        let image = save(window, &folder, "a-frame000000.png");
        assert_eq!(image.size(), (width, 360));
        [image.crop(0, 0, width / 2, 360), image.crop(width / 2, 0, width / 2, 360)]
    };
    let window = Window::open(&folder, "a.mp4 --against a.mp4 --b-matrix bt709 --paused");
    for (keys, colours) in
        [("Home", [AS_BT601, AS_BT709]), ("Tab", [AS_BT709; 2]), ("Tab", [AS_BT601; 2]), ("d", [[64, 40, 24]; 2])]
    {
        window.keys(keys);
        wait_for_colours(&window, &[(200, colours[0]), (440, colours[1])]);
        for (half, colour) in saved(&window, 640).iter().zip(colours) {
            half.is_all(colour, 0).unwrap_or_else(|fault| panic!("after {keys}: {fault}"));
        }
    }
    window.quit();

    let window = Window::open(&folder, "a.mp4 --against a.mp4 --b-matrix bt709 --paused --compare-mode side-by-side");
    wait_for_colours(&window, &[(200, AS_BT601), (440, AS_BT709)]);
    let [left, right] = saved(&window, 1280);
    left.is_all(AS_BT601, 0).and(right.is_all(AS_BT709, 0)).unwrap();
    window.quit();
}

#[test]
fn each_input_is_turned_by_its_own_orientation() {
    let folder = Folder::new();
    folder.make(&moving("360x640", 2), "-c:v libx264 -qp 0 stored.mp4");
    folder.ffmpeg("-i stored.mp4 -c copy -metadata:s:v rotate=90 turned.mp4");
    folder.ffmpeg("-i turned.mp4 -c:v libx264 -qp 0 upright.mp4 upright.y4m");
    folder.ffmpeg("-i stored.mp4 stored.y4m");
    let luma = |name: &str| folder.ffmpeg(&format!("-i {name} -frames:v 1 -vf extractplanes=y -f rawvideo -"));
    for b in ["upright.mp4", "upright.y4m", "stored.y4m"] {
        let window = Window::open(&folder, &format!("turned.mp4 --against {b} --paused"));
        window.wait_for_log("route upload");
        // The luma view has no chroma filter, whose siting does not turn with the picture.
        window.keys("Y Tab");
        window.wait_until(|| {
            let saved = save(&window, &folder, "turned-frame000000.png");
            require(saved.rgb.iter().step_by(3).eq(&luma("upright.mp4")), format!("{b} is not shown upright"))
        });
        window.quit();
    }
}

#[test]
fn the_difference_is_taken_pixel_by_pixel() {
    let folder = Folder::new();
    folder.make(&moving("640x360", 1), "a.y4m");
    let mut theirs = folder.convert("a.y4m --to rgb24");
    theirs[(ROW * 640 + 333) * 3 + 1] ^= 1;
    folder.write("b.rgb", theirs);
    let window = Window::open(&folder, "a.y4m --against b.rgb --compare-mode difference");
    let mut expected = vec![0; 640 * 100 * 3];
    expected[((ROW - 130) * 640 + 333) * 3 + 1] = 8;
    window.wait_for(|screen| screen.crop(0, 130, 640, 100).equals(&Image::new(640, 100, expected.clone())));
    window.quit();
}

#[test]
fn the_pair_matches_through_steps_offsets_reverse_and_scrubbing() {
    let folder = Folder::new();
    folder.make(&count(100, 25), "a.y4m");
    folder.make(&count(100, 25), "-c:v libx264 -qp 4 -g 37 b.mp4");
    let window = Window::open(&folder, "a.y4m --against b.mp4 --paused --frame 40 --frame-offset -2");
    wait_for_pair(&window, [40, 38]);
    window.keys("comma comma");
    wait_for_pair(&window, [38, 36]);
    window.keys("ctrl+Right ctrl+Right");
    wait_for_pair(&window, [38, 38]);
    let wait_in_step_for = |end| {
        window.wait_for(|screen| {
            let [a, b] = pair(screen);
            assert_eq!(a, b, "the two sides are different frames");
            require(a == end, format!("frame {a} is on screen, not {end}"))
        });
    };
    window.keys("r space");
    wait_in_step_for(0);
    window.wait_until(|| require(window.remote().get("pause") == true, "it is still playing"));
    window.xdotool("mousemove --window WINDOW 20 443 mousedown 1");
    for x in [500, 90, 400, 639] {
        window.point_at(x, 443);
        let [a, b] = pair(&window.screenshot());
        assert_eq!(a, b, "the two sides are different frames");
    }
    wait_in_step_for(99);
    window.xdotool("mouseup 1");
    window.keys("ctrl+Right");
    window.wait_for(|screen| screen.crop(340, ROW, 100, 1).is_all([0; 3], 0));
    assert!(window.quit()["last_b_frame"].is_null());
}

#[test]
fn n_goes_to_the_next_frame_that_differs() {
    let folder = Folder::new();
    folder.write("a_64x36.yuv", grey_frames((0..100).map(luma_of)));
    let mut changed = folder.read("a_64x36.yuv");
    // One code of one V sample.
    [7, 81].into_iter().for_each(|frame| changed[(frame + 1) * 64 * 36 * 3 / 2 - 1] += 1);
    folder.write("b.yuv", changed);
    let window =
        Window::open(&folder, "a_64x36.yuv --format yuv420p --against b.yuv --b-format yuv420p --paused --frame 2");
    wait_for_pair(&window, [2, 2]);
    for (key, frame) in [("n", 7), ("n", 81), ("End", 99), ("N", 81), ("N", 7)] {
        window.keys(key);
        wait_for_pair(&window, [frame; 2]);
    }
    window.quit();
}

#[test]
fn either_input_is_reloaded_with_frame_and_zoom_kept() {
    let folder = Folder::new();
    ["a_64x36.yuv", "b.yuv"].into_iter().for_each(|name| folder.write(name, grey_frames((0..60).map(luma_of))));
    let arguments = "a_64x36.yuv --format yuv420p --against b.yuv --b-format yuv420p --paused --frame 30";
    let window = Window::open(&folder, arguments);
    wait_for_pair(&window, [30, 30]);
    // As a writer leaves it that stops half way.
    folder.write("a_64x36.yuv", grey_frames((0..20).map(luma_of)));
    wait_for_pair(&window, [19, 19]);
    folder.write("a_64x36.yuv", grey_frames((5..65).map(luma_of)));
    wait_for_pair(&window, [35, 30]);
    window.keys("1");
    wait_for_colours(&window, &[(200, [0; 3]), (440, [0; 3])]);
    folder.write("new.yuv", grey_frames([235; 60]));
    fs::rename(folder.path("new.yuv"), folder.path("b.yuv")).unwrap();
    wait_for_colours(&window, &[(345, [255; 3]), (440, [0; 3])]);
    assert_eq!(window.quit()["last_frame"], 30);
}

#[test]
fn a_file_that_is_emptied_while_it_plays_is_waited_for() {
    let folder = Folder::new();
    folder.write("a_64x36.yuv", grey_frames((0..100).map(luma_of)));
    let window = Window::open(&folder, "a_64x36.yuv --format yuv420p --paused --frame 5");
    window.wait_for_frame(5);
    folder.write("a_64x36.yuv", "");
    window.keys("End");
    window.wait_for_log("waiting for it to be written");
    folder.write("a_64x36.yuv", grey_frames((0..100).rev().map(|frame| luma_of(frame / 2 + 3))));
    window.wait_for_pixels_of(3);
    assert_eq!(window.quit()["last_frame"], 99);
}

#[test]
fn an_rgb_second_input_is_diagnosed() {
    let folder = Folder::new();
    folder.make(&moving("320x180", 2), "a.y4m");
    folder.ffmpeg("-i a.y4m -vf scale=in_range=full -pix_fmt rgb24 -f rawvideo b.rgb");
    let window = Window::open(&folder, "a.y4m --range limited --against b.rgb --paused");
    window.wait_for_log("frame 0: Wrong: limited range read as full");
    window.keys("period");
    window.wait_for_log("frame 1: Wrong: limited range read as full");
    window.quit();
}

#[test]
fn offscreen_every_pair_is_shown_and_scored() {
    let folder = Folder::new();
    folder.make(&count(40, 25), "-c:v libx264 -g 12 a.mp4");
    folder.make(&count(80, 50), "-c:v libx264 -g 25 fast.mkv");
    folder.make(&count(30, 25), "short.y4m");
    folder.make(&moving("64x32", 1), "small.png");
    for (arguments, scored, last) in [
        ("fast.mkv --pair-by time", 40, Some(78)),
        ("fast.mkv --pair-by time --speed -1 --compare-mode difference", 40, Some(0)),
        ("fast.mkv --pair-by number --frame-offset 3", 40, Some(42)),
        ("short.y4m", 30, None),
        ("small.png --compare-mode difference", 0, Some(0)),
    ] {
        let summary = folder.json(&format!("a.mp4 --headless --untimed --against {arguments}"));
        let found = ["frames_shown", "frames_scored", "last_b_frame", "gl_errors"].map(|field| summary[field].as_u64());
        assert_eq!(found, [Some(40), Some(scored), last, Some(0)], "{arguments}");
    }
    let mut piped = folder.command("a.mp4 --headless --untimed --against - --json");
    let run = crate::common::Run::of(piped.stdin(fs::File::open(folder.path("short.y4m")).unwrap()));
    assert_eq!(run.succeeded().json()["frames_scored"], 30);
}

#[test]
fn a_second_input_that_cannot_be_used_is_refused() {
    let folder = Folder::new();
    folder.run("pattern:bars --headless --against missing.mp4").refused("missing.mp4: no such file");
    folder.run("pattern:bars --headless --b-matrix bt601").refused("--against");
    folder.run("- --headless --against -").refused("only one input");
}

#[track_caller]
fn wait_for_property(window: &Window<'_>, property: &str, wanted: impl Into<serde_json::Value> + Copy) {
    window.wait_until(|| {
        let mut client = window.remote();
        client.write(format!("{}\n", serde_json::json!({ "command": ["get_property", property] })));
        let found = client.reply()["data"].take();
        require(found == wanted.into(), format!("{property} is {found}, not {}", wanted.into()))
    });
}

/// `a.y4m`, an encode that is three frames late, and a smaller one that lacks frame 20.
fn ladder(folder: Folder) -> Folder {
    folder.make(&moving("640x360", 60), "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg("-i a.y4m -vf trim=start_frame=3,setpts=N/25/TB -preset veryfast late.mp4");
    folder.ffmpeg("-i a.y4m -vf select='not(eq(n,20))',setpts=N/25/TB -s 320x180 -preset veryfast small.mp4");
    folder
}

#[test]
fn encodes_are_switched_at_the_same_frame_each_with_its_own_alignment() {
    let folder = ladder(Folder::new());
    let window = Window::open(&folder, "a.y4m --against late.mp4 --against small.mp4 --paused --frame 40");
    // A key that sets the offset starts from the one that was found.
    for (keys, name, frame) in
        [("1", "late.mp4", 37), ("e", "small.mp4", 39), ("ctrl+Right", "small.mp4", 40), ("e", "late.mp4", 37)]
    {
        window.keys(keys);
        wait_for_property(&window, "against-path", name);
        wait_for_property(&window, "against-frame-number", frame);
        assert_eq!(window.frame(), 40);
    }
    window.quit();
}

#[test]
fn the_next_file_keeps_the_frame_and_not_the_offset() {
    let folder = ladder(Folder::new());
    let window = Window::open(&folder, "late.mp4 small.mp4 --against a.y4m --paused --frame 30");
    wait_for_property(&window, "against-frame-number", 33);
    window.keys("ctrl+Right");
    wait_for_property(&window, "against-frame-number", 34);
    window.keys("greater");
    wait_for_property(&window, "against-frame-number", 31);
    assert_eq!(window.frame(), 30);
    window.quit();
}

fn align_offscreen(folder: Folder) {
    let folder = ladder(folder);
    assert_eq!(folder.json("a.y4m --headless --paused --frame 50 --against small.mp4")["last_b_frame"], 49);
    let summary = folder.json("a.y4m --headless --untimed --against late.mp4 --against small.mp4");
    assert_eq!(["frames_scored", "last_b_frame", "pixel_bytes_to_host"].map(|field| &summary[field]), [57, 56, 0]);
}

#[test]
fn offscreen_the_alignment_is_waited_for() {
    align_offscreen(Folder::new());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_alignment_and_scaling_bring_no_pixels_back() {
    align_offscreen(Folder::with_gpu());
}

#[test]
fn w_goes_to_the_worst_frames_and_zooms_to_their_worst_regions() {
    let folder = Folder::new();
    folder.make("color=gray:s=640x360:r=25:d=2", "-pix_fmt yuv420p a.y4m");
    let flaws =
        "drawbox=512:256:16:16:c=white:t=fill:enable='eq(n,31)',drawbox=128:96:8:8:c=black:t=fill:enable='eq(n,9)'";
    folder.ffmpeg(&format!("-i a.y4m -vf {flaws} b.y4m"));
    let window = Window::open(&folder, "a.y4m --against b.y4m --paused");
    window.point_at(900, 900);
    window.keys("Tab");
    for (frame, color) in [(31, [255; 3]), (9, [0; 3])] {
        window.keys("W");
        window.wait_for_frame(frame);
        window.wait_for(|screen| {
            let [left, _, right, _] =
                screen.crop(220, 80, 200, 200).extent_of(color).ok_or("the flaw is not in the middle")?;
            require(right - left >= 32, format!("the flaw is {} wide", right - left))
        });
    }
    window.keys("h");
    window.wait_for(|screen| {
        require(screen.crop(220, 80, 200, 200).extent_of([0; 3]).is_none(), "no heat covers the flaw")
    });
    window.quit();
}

#[test]
fn qp_and_motion_vectors_are_drawn_over_the_picture() {
    let folder = Folder::new();
    folder.make(
        "color=gray:s=800x360:r=25,format=yuv420p,noise=c0s=50,gblur=2,crop=640:360:8*n:0",
        "-frames:v 8 -bf 0 -qp 20 a.mp4",
    );
    let window = Window::open(&folder, "a.mp4 --paused --frame 4");
    // The picture is grey, and both overlays are bluish here.
    let wait_for_share = |wanted: std::ops::Range<f64>| {
        window.wait_for(|screen| {
            let middle = screen.crop(100, 100, 400, 150);
            let share = middle.rgb.chunks(3).filter(|rgb| rgb[2] > rgb[0].saturating_add(30)).count() as f64 / 60_000.0;
            require(wanted.contains(&share), format!("{share} of the picture is coloured"))
        })
    };
    for (keys, share) in [("alt+q", 0.99..1.1), ("alt+q", 0.0..0.001), ("M", 0.02..0.2)] {
        window.keys(keys);
        wait_for_share(share);
    }
    window.quit();
}

#[test]
fn a_rotated_b_does_not_turn_a_dump_of_its_stored_frames() {
    let folder = Folder::new();
    folder.make(&moving("640x360", 1), "-pix_fmt yuv420p a.y4m -pix_fmt yuv420p -c:v libx264 -qp 0 plain.mp4");
    folder.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=90 turned.mp4");
    let window = Window::open(&folder, "a.y4m --against turned.mp4 --paused");
    let side_of_a = |picture: &Image| picture.crop(0, 130, 300, 60);
    let expected = side_of_a(&folder.picture("a.y4m"));
    window.wait_for(|screen| side_of_a(screen).equals(&expected));
    window.quit();
}

#[test]
fn an_offset_keeps_pairing_by_number_when_bs_rate_is_only_stated_wrongly() {
    let folder = Folder::new();
    folder.make(&moving("192x108", 100), "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg("-r 20 -i a.y4m b.y4m");
    let window = Window::open(&folder, "a.y4m --against b.y4m --paused --frame 80");
    let mut client = window.remote();
    wait_for(|| require(client.get("against-frame-number") == 80, "the search has not ended"));
    client.run(json!(["action", "offset-up"]));
    wait_for(|| require(client.get("against-frame-number") == 81, client.get("against-frame-number")));
    // Nor does reloading A change it.
    folder.make(&moving("192x108", 110), "-pix_fmt yuv420p longer.y4m");
    fs::rename(folder.path("longer.y4m"), folder.path("a.y4m")).unwrap();
    wait_for(|| require(client.get("estimated-frame-count") == 110, "A has not been reloaded"));
    assert_eq!(client.get_settled("against-frame-number"), 81);
    window.quit();
}
