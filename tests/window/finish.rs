//! The lists, the thumbnail, the help and the mouse.

use super::with_count;
use crate::common::clips::{count, number_of_rgb};
use crate::common::{Folder, Window, require};

#[track_caller]
fn wait_for_property(window: &Window, name: &str, wanted: impl Into<serde_json::Value>) {
    let wanted = wanted.into();
    window.wait_until(|| require(window.remote().get(name) == wanted, format!("{name} is not {wanted}")));
}

#[test]
fn a_file_is_picked_from_the_list_and_by_media_keys() {
    let folder = Folder::new();
    folder.make(&count(10, 25), "第1集.mp4 第2集.mp4 第10集.mp4");
    let window = Window::open(&folder, ". --paused");
    window.keys("F8");
    window.wait_until(|| {
        window.click(350, 80);
        require(window.remote().get("filename") == "第10集.mp4", "the third row is not chosen")
    });
    window.keys("XF86AudioPrev");
    wait_for_property(&window, "filename", "第2集.mp4");
    window.quit();
}

#[test]
fn the_seek_bar_shows_the_frame_under_the_pointer() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused");
    // The bar runs from 14 to 626.
    for (x, frame) in [(475, 75), (200, 30)] {
        window.point_at(x, 327);
        window.wait_for(|screen| {
            let shown = number_of_rgb(screen.pixel(x, 240));
            require(shown == frame, format!("the thumbnail is of frame {shown}"))
        });
    }
    assert_eq!(window.frame(), 0);
    window.quit();
}

#[test]
fn the_mouse_can_be_rebound() {
    let folder = with_count(25);
    folder.write(
        "lumaplay/config.toml",
        "[keys]\nWheelDown = \"volume-down\"\nMouseRight = \"step-forward\"\n\"Ctrl+WheelDown\" = \"last-frame\"\n\
         \"Super+MouseRight\" = \"first-frame\"",
    );
    let window = Window::open(&folder, "count.mp4 --paused");
    window.point_at(300, 150);
    window.xdotool("click 5 click 3");
    window.wait_for_frame(1);
    assert!(window.remote().get("volume").as_f64() < Some(100.0));
    window.xdotool("keydown ctrl click 5 keyup ctrl");
    window.wait_for_frame(99);
    window.xdotool("keydown super click 3 keyup super");
    window.wait_for_frame(0);
    window.quit();
}

#[test]
fn the_thumbnail_is_not_turned_when_the_picture_is_not() {
    let folder = Folder::new();
    folder.make("color=red:s=320x360:d=4,pad=640:360:color=blue", "plain.mp4");
    folder.ffmpeg("-i plain.mp4 -c copy -metadata:s:v rotate=180 a.mp4");
    assert_ne!(folder.json("info a.mp4")["orientation"], "upright");
    let window = Window::open(&folder, "a.mp4 --paused --no-rotate");
    window.point_at(475, 327);
    // The picture is blue here, and the left half of the thumbnail lies over it.
    window.wait_for(|screen| screen.crop(435, 240, 8, 8).is_all([255, 0, 0], 8));
    window.quit();
}

#[test]
fn a_search_of_the_help_takes_the_keys_until_it_is_closed() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 50");
    window.wait_for_pixels_of(50);
    window.keys("slash q u i t period Escape");
    window.wait_for_pixels_of(50);
    window.follow(&[("period", 51)]);
    window.quit();
}

#[test]
fn a_portrait_clip_gets_a_portrait_window() {
    let folder = Folder::new();
    folder.make("color=white:s=90x160:d=0.2", "a.mp4");
    let window = Window::open(&folder, "a.mp4");
    window.wait_for(|screen| require(screen.size() == (360, 640), format!("{:?}", screen.size())));
    window.quit();
}
