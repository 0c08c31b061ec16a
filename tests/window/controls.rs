//! What keys and the pointer do to playing.

use super::with_count;
use crate::checks::{Machine, playing};
use crate::common::clips::{count, number_of_rgb};
use crate::common::{Folder, Window, require};

/// The middle of the seek bar in a 640x360 window, and where it starts and ends.
const BAR_Y: usize = 327;
const BAR_X: [usize; 2] = [14, 626];

/// Across the bar, the middle of this frame of 100.
fn bar_x(frame: usize) -> usize {
    BAR_X[0] + (2 * frame + 1) * (BAR_X[1] - BAR_X[0]) / 200
}

#[test]
fn steps_and_seeks_land_exactly_and_stay_paused() {
    let folder = with_count(1);
    let window = Window::open(&folder, "count.mp4 --paused --frame 31");
    window.wait_for_frame(31);
    window.follow(&[
        ("comma comma comma", 28),
        ("period", 29),
        ("Right Right", 39),
        ("Left", 34),
        ("shift+Right shift+Right shift+Left", 35),
        ("Up", 95),
        ("Right Right Down", 39),
        ("End period", 99),
        ("Home comma Left period", 1),
    ]);
    window.wait_for_pixels_of(1);
    assert_eq!(window.title(), "count.mp4 - lumaplay");
    assert_eq!(window.quit()["last_frame"], 1);
}

#[test]
fn pause_holds_the_frame_and_resuming_plays_to_the_last() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --loop");
    window.wait_until(|| require(window.frame() > 0, "it has not started"));
    window.keys("space");
    window.wait_until(|| require(window.remote().get("pause") == true, "it has not paused"));
    let held = window.frame();
    window.wait_for_pixels_of(held);
    window.wait_until_idle();
    assert_eq!(number_of_rgb(window.screenshot().centre()), held);

    window.follow(&[("L End Left Right Right shift+Left", 74), ("p", 99)]);
    window.wait_for_pixels_of(99);
    window.wait_until_idle();
    assert_eq!(number_of_rgb(window.screenshot().centre()), 99);
    window.quit();
}

#[test]
fn go_to_takes_a_frame_or_a_time() {
    let folder = with_count(1);
    let window = Window::open(&folder, "count.mp4 --paused --start 7");
    window.wait_for_frame(7);
    window.follow(&[("g 4 2 Return", 42), ("g 1 colon 1 0 Return", 70), ("g 3 s Return", 3)]);
    // Keys that follow at once are commands again.
    window.follow(&[("g 5 0 Return period", 51), ("g 9 Escape comma", 50)]);
    window.quit();
}

#[test]
fn reverse_plays_back_to_the_first_frame() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 35");
    window.wait_for_frame(35);
    window.follow(&[("r space", 0)]);
    let summary = window.quit();
    assert_eq!(summary["frames_shown"].as_u64().unwrap() + summary["frames_dropped"].as_u64().unwrap(), 36);
}

#[test]
fn faster_reaches_an_end_that_is_minutes_away() {
    let folder = with_count(1);
    let window = Window::open(&folder, "count.mp4 --paused --frame 80 --speed 0.0625");
    window.wait_for_frame(80);
    window.follow(&[(&format!("{}space", "bracketright ".repeat(12)), 99)]);
    window.quit();
}

#[test]
fn a_marked_loop_repeats_until_it_is_cleared() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 50");
    window.wait_for_frame(50);
    window.follow(&[("l shift+Right l", 75)]);
    window.keys("space");
    let (mut last, mut rounds) = (75, 0);
    window.wait_until(|| {
        let shown = window.frame();
        assert!((50..=75).contains(&shown), "frame {shown} is outside the loop");
        (rounds, last) = (rounds + usize::from(shown < last), shown);
        require(rounds == 2, "it does not go round")
    });
    window.follow(&[("l", 99)]);
    window.quit();
}

#[test]
fn a_looping_file_starts_again() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 95 --quit-at-end");
    window.wait_for_frame(95);
    window.keys("L space");
    window.wait_until(|| require(window.frame() < 95, "it has not started again"));
    window.keys("L End");
    assert_eq!(window.summary()["last_frame"], 99);
}

#[test]
fn a_playlist_is_stepped_through_and_played_through() {
    let folder = Folder::new();
    for (name, first) in [("a.mp4", 10), ("b.mkv", 40), ("c.y4m", 70)] {
        folder.make(&format!("{},trim=start_frame={first},setpts=PTS-STARTPTS", count(first + 5, 25)), name);
    }
    let window = Window::open(&folder, "a.mp4 b.mkv c.y4m --paused");
    window.wait_for_pixels_of(10);
    for (keys, frame, name) in [
        ("greater", 40, "b.mkv"),
        ("greater greater period", 71, "c.y4m"),
        ("less", 40, "b.mkv"),
        ("less less", 10, "a.mp4"),
        ("space", 74, "c.y4m"),
    ] {
        window.keys(keys);
        window.wait_for_pixels_of(frame);
        assert_eq!(window.title(), format!("{name} - lumaplay"));
    }
    window.quit();
}

fn episodes() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("series")).unwrap();
    for (name, first) in [("series/ep1.mp4", 10), ("series/Ep2.mkv", 40), ("series/ep10.y4m", 70)] {
        folder.make(&format!("{},trim=start_frame={first},setpts=PTS-STARTPTS", count(first + 5, 25)), name);
    }
    folder.write("series/ep1.srt", "1");
    folder
}

#[test]
fn a_folder_plays_its_videos_in_natural_order() {
    let folder = episodes();
    let window = Window::open(&folder, "series --paused");
    window.wait_for_pixels_of(10);
    for (keys, frame) in [("greater", 40), ("space", 74)] {
        window.keys(keys);
        window.wait_for_pixels_of(frame);
    }
    assert_eq!(window.remote().get("playlist-count"), 3);
    assert_eq!(window.quit()["files_skipped"], 0);
}

#[test]
fn a_lone_files_neighbours_are_reached_by_key_and_never_by_playing_on() {
    let folder = episodes();
    let window = Window::open(&folder, "series/Ep2.mkv --paused");
    window.wait_for_pixels_of(40);
    for (keys, frame) in [("greater", 70), ("greater less less", 10), ("space", 14)] {
        window.keys(keys);
        window.wait_for_pixels_of(frame);
    }
    window.wait_until_idle();
    assert_eq!(window.title(), "ep1.mp4 - lumaplay");
    window.quit();
}

/// Without a font for them, any two names of one character would be the same box.
#[test]
fn chinese_japanese_and_korean_names_are_drawn_in_the_systems_fonts() {
    let folder = Folder::new();
    folder.make("color=gray:s=640x360:d=0.2", "clip.mp4");
    let window = Window::open(&folder, "clip.mp4 --paused");
    let mut remote = window.remote();
    let mut corner_with = |name: char| {
        folder.write(&format!("{name}.mp4"), folder.read("clip.mp4"));
        remote.run(serde_json::json!(["loadfile", format!("{name}.mp4")]));
        remote.run(serde_json::json!(["screenshot-to-file", "window.png", "window"]));
        folder.picture("window.png").crop(0, 0, 200, 50)
    };
    // No font has this noncharacter.
    let with_box = window.wait_until(|| {
        let first = corner_with('\u{fdd0}');
        corner_with('\u{fdd1}').equals(&first).map(|()| first)
    });
    for name in ['龍', 'ぬ', '한'] {
        window.wait_until(|| require(corner_with(name).equals(&with_box).is_err(), format!("{name} is a box")));
    }
    window.quit();
}

#[test]
fn another_video_stream_goes_on_from_the_same_time() {
    let folder = Folder::new();
    folder.make(&count(30, 10), &format!("-f lavfi -i {} -map 0 -map 1 -qp 4 two.mkv", count(75, 25)));
    let window = Window::open(&folder, "two.mkv --paused --start 2");
    window.wait_for_frame(20);
    window.follow(&[("underscore", 50), ("underscore", 20)]);
    window.quit();
}

#[test]
fn the_seek_bar_is_clicked_and_dragged() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 5");
    window.wait_for_frame(5);
    window.click(bar_x(60), BAR_Y);
    window.wait_for_frame(60);

    window.point_at(bar_x(10), BAR_Y);
    window.xdotool("mousedown 1");
    window.wait_for_frame(10);
    // The drag goes on when the pointer strays from the bar.
    for (frame, y) in [(45, BAR_Y), (85, 100), (29, BAR_Y)] {
        window.point_at(bar_x(frame), y);
        window.wait_for_frame(frame);
    }
    window.xdotool("mouseup 1");
    window.point_at(bar_x(90), BAR_Y);
    window.follow(&[("period", 30)]);
    window.quit();
}

#[test]
fn a_held_knob_keeps_its_frame_and_playing_goes_on_when_it_is_let_go() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --loop --frame 5");
    window.wait_for_frame(5);
    window.point_at(bar_x(70), BAR_Y);
    window.xdotool("key space mousedown 1");
    window.wait_for_pixels_of(70);
    window.wait_until_idle();
    assert_eq!(number_of_rgb(window.screenshot().centre()), 70);
    window.xdotool("key L mouseup 1");
    window.wait_for_frame(99);
    window.quit();
}

#[test]
fn keys_and_defaults_come_from_the_config_file() {
    let folder = with_count(1);
    let keys = "[keys]\n\"Ctrl+n\" = \"step-forward\"\n\".\" = \"last-frame\"\n\",\" = \"none\"\n";
    folder.write("lumaplay/config.toml", format!("[defaults]\npaused = true\n{keys}"));
    let window = Window::open(&folder, "count.mp4 --frame 20");
    window.wait_for_frame(20);
    window.follow(&[("ctrl+n ctrl+n comma ctrl+n", 23), ("period", 99)]);
    window.quit();

    folder.write("lumaplay/config.toml", keys.replace("last-frame", "lost-frame"));
    folder.run("count.mp4").refused("config.toml: line 3: 'lost-frame' is not an action");
}

#[test]
fn the_key_for_nvdec_does_no_harm_without_a_gpu() {
    playing::goes_on_as_nvdec_is_switched(Machine::Cpu);
}
