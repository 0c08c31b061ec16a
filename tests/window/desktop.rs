//! The window among other programs.

use std::fs;

use crate::common::clips::number_of_rgb;
use crate::common::{Process, Run, Window, require, wait_for};
use crate::with_count;

#[test]
fn with_no_display_the_cure_is_named() {
    let run = with_count(25).run("count.mp4 --backend cpu").refused("no display").says("--headless");
    assert_eq!(run.log.lines().count(), 1, "{run}");
}

#[test]
fn a_paused_player_uses_no_cpu_even_with_a_panel_open() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 40");
    window.wait_for_frame(40);
    window.point_at(100, 200);
    window.follow(&[("comma", 39)]);
    window.keys("i");
    window.wait_until_idle();
    window.quit();
}

#[test]
fn full_screen_is_entered_and_left() {
    let folder = with_count(25);
    let window = Window::open(&folder, "count.mp4 --paused --frame 60");
    let _manager = window.manage();
    for (key, size) in [("f", (1600, 1000)), ("Escape", (640, 360))] {
        window.keys(key);
        window.wait_for(|screen| {
            let seen = (screen.size(), number_of_rgb(screen.centre()));
            require(seen == (size, 60), format!("after {key}, the size and the frame are {seen:?}"))
        });
    }
    window.quit();
}

#[test]
fn it_plays_on_wayland() {
    let folder = with_count(25);
    // Only in debug mode may a client take a screenshot.
    let options = "--backend=headless-backend.so --use-pixman --debug --socket=wayland";
    let compositor = Process::start(&mut folder.program("weston", options));
    wait_for(|| require(folder.path("wayland").exists(), compositor.log()));

    let player = Process::start(folder.command("count.mp4 --frame 80 --fullscreen").env("WAYLAND_DISPLAY", "wayland"));
    wait_for(|| {
        assert!(!player.has_exited(), "{}", player.log());
        let mut camera = folder.program("weston-screenshooter", "");
        Run::of(camera.env("WAYLAND_DISPLAY", "wayland").env_remove("XDG_PICTURES_DIR")).succeeded();
        let mut files = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().path());
        fs::rename(files.find(|path| path.extension() == Some("png".as_ref())).unwrap(), folder.path("shot")).unwrap();
        let shown = number_of_rgb(folder.read_image("shot").centre());
        require(shown == 99, format!("frame {shown} is on screen\n{}", player.log()))
    });
}
