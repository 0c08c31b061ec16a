//! The window among other programs.

use std::fs;
use std::sync::{Arc, Mutex};

use super::with_count;
use crate::common::clips::{ORANGE, flat, number_of_rgb};
use crate::common::{Folder, Image, Process, Run, Window, require, wait_for};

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

/// A desktop's screensaver service, which lists the calls that it gets.
struct ScreenSaver(Arc<Mutex<Vec<String>>>);

#[zbus::interface(name = "org.freedesktop.ScreenSaver")]
impl ScreenSaver {
    fn inhibit(&self, application: &str, _reason: &str) -> u32 {
        self.0.lock().unwrap().push(format!("inhibit {application}"));
        7
    }

    fn un_inhibit(&self, cookie: u32) {
        self.0.lock().unwrap().push(format!("release {cookie}"));
    }
}

#[test]
fn the_screensaver_is_held_off_while_playing_and_may_go_away() {
    let folder = with_count(25);
    let address = format!("unix:path={}", folder.path("bus").display());
    let _bus = Process::start(&mut folder.program("dbus-daemon", &format!("--session --nofork --address={address}")));
    let calls = Arc::new(Mutex::new(Vec::new()));
    let serve = || {
        let builder = zbus::blocking::connection::Builder::address(&*address)?.name("org.freedesktop.ScreenSaver")?;
        builder.serve_at("/org/freedesktop/ScreenSaver", ScreenSaver(calls.clone()))?.build()
    };
    let service = wait_for(|| serve().map_err(|error| error.to_string()));

    let mut command = folder.command("count.mp4 --loop -v");
    let window = Window::open_with(&folder, command.env("DBUS_SESSION_BUS_ADDRESS", &address));
    let expected = ["inhibit lumaplay", "release 7", "inhibit lumaplay"];
    for count in 1..=3 {
        window.wait_until(|| require(*calls.lock().unwrap() == expected[..count], format!("{calls:?}")));
        if count == 3 {
            service.clone().close().unwrap();
        }
        window.keys("space");
    }
    window.wait_for_log("the screensaver service does not answer");
    window.quit();
}

#[test]
fn the_window_fits_a_screen_that_is_scaled_by_two() {
    let folder = Folder::new();
    for size in ["64x48", "1500x900", "3000x2000"] {
        folder.make(&flat(size, ORANGE), "-frames:v 1 a.y4m");
        for arguments in ["a.y4m", "a.y4m --against a.y4m"] {
            let window = Window::open_with(&folder, folder.command(arguments).env("WINIT_X11_SCALE_FACTOR", "2"));
            let geometry = window.xdotool("getwindowgeometry WINDOW");
            let (width, height) = geometry.rsplit(' ').next().unwrap().split_once('x').unwrap();
            let sides: [u32; 2] = [width, height].map(|side| side.parse().unwrap());
            assert!(sides[0] <= 1600 && sides[1] <= 1000, "{arguments} at {size}: {geometry}");
            window.quit();
        }
    }
}

fn start_weston(folder: &Folder, options: &str) -> Process {
    let options = format!("--backend=headless-backend.so --socket=wayland {options}");
    let compositor = Process::start(&mut folder.program("weston", &options));
    wait_for(|| require(folder.path("wayland").exists(), compositor.log()));
    compositor
}

fn wayland_screenshot(folder: &Folder) -> Image {
    let mut camera = folder.program("weston-screenshooter", "");
    Run::of(camera.env("WAYLAND_DISPLAY", "wayland").env_remove("XDG_PICTURES_DIR")).succeeded();
    let mut files = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().path());
    fs::rename(files.find(|path| path.extension() == Some("png".as_ref())).unwrap(), folder.path("shot")).unwrap();
    folder.read_image("shot")
}

#[test]
fn on_wayland_scaled_by_two_a_pixel_of_the_video_is_one_of_the_screen() {
    let folder = Folder::new();
    folder.make(&flat("1400x800", ORANGE), "-frames:v 1 a.y4m");
    // It draws nothing, because Weston 10's Pixman renderer can crash when a window's frame changes its scale.
    let _compositor = start_weston(&folder, "--width=960 --height=540 --scale=2");
    let player = Process::start(folder.command("a.y4m").env("WAYLAND_DISPLAY", "wayland").env("WAYLAND_DEBUG", "1"));
    // The compositor is told the size of each buffer, in pixels of the screen.
    wait_for(|| {
        let log = player.log();
        let last = log.lines().rfind(|line| line.contains(".create_buffer(") && line.contains(", 800, "));
        require(last.is_some_and(|line| line.contains(", 1400, 800, ")), &log)
    });
}

#[test]
fn it_plays_on_wayland() {
    let folder = with_count(25);
    // Only in debug mode may a client take a screenshot.
    let _compositor = start_weston(&folder, "--use-pixman --debug");
    let player = Process::start(folder.command("count.mp4 --frame 80 --fullscreen").env("WAYLAND_DISPLAY", "wayland"));
    wait_for(|| {
        assert!(!player.has_exited(), "{}", player.log());
        let shown = number_of_rgb(wayland_screenshot(&folder).centre());
        require(shown == 99, format!("frame {shown} is on screen\n{}", player.log()))
    });
}

#[test]
fn the_desktop_passes_media_keys_on_through_mpris() {
    let folder = with_count(25);
    let address = format!("unix:path={}", folder.path("bus").display());
    let _bus = Process::start(&mut folder.program("dbus-daemon", &format!("--session --nofork --address={address}")));
    let connect = || zbus::blocking::connection::Builder::address(&*address)?.build();
    let desktop = wait_for(|| connect().map_err(|error| error.to_string()));
    let window = Window::open_with(
        &folder,
        folder.command("count.mp4 --paused --loop").env("DBUS_SESSION_BUS_ADDRESS", &address),
    );
    let name = format!("org.mpris.MediaPlayer2.lumaplay.instance{}", window.player.id());
    let player =
        zbus::blocking::Proxy::new(&desktop, name, "/org/mpris/MediaPlayer2", "org.mpris.MediaPlayer2.Player").unwrap();
    for status in ["Playing", "Paused"] {
        wait_for(|| player.call::<_, _, ()>("PlayPause", &()).map_err(|error| error.to_string()));
        window.wait_until(|| {
            require(player.get_property::<String>("PlaybackStatus").is_ok_and(|it| it == status), status)
        });
        assert_eq!(window.remote().get("pause"), status == "Paused");
    }
    window.quit();
}
