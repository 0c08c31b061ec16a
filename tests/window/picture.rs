//! How the picture is laid on the screen.

use crate::checks::{Machine, playing};
use crate::common::clips::{flat, moving};
use crate::common::{Folder, Image, Window, require};

const WHITE: [u8; 3] = [235, 128, 128];

/// Waits for a window of `size` in which a white picture covers just these columns of the middle row.
#[track_caller]
fn wait_for_columns(window: &Window, size: (usize, usize), columns: std::ops::Range<usize>) -> Image {
    window.wait_for(|screen| {
        require(screen.size() == size, format!("the window is {:?}", screen.size()))?;
        let line = |x: usize, end: usize| screen.crop(x, size.1 / 2, end - x, 1);
        line(0, columns.start).is_all([0; 3], 0)?;
        line(columns.start, columns.end).is_all([255; 3], 0)?;
        line(columns.end, size.0).is_all([0; 3], 0).map(|()| screen.clone())
    })
}

#[test]
fn the_screen_holds_the_converters_bytes() {
    for clip in [playing::H264, playing::HEVC, playing::MPEG2, playing::RAW] {
        playing::shows_the_converters_pixels(Machine::Cpu, clip);
    }
}

#[test]
fn the_picture_is_letterboxed_as_the_window_changes() {
    let folder = Folder::new();
    folder.make(&flat("320x240", WHITE), "white.y4m");
    let window = Window::open(&folder, "white.y4m --paused");
    wait_for_columns(&window, (640, 360), 80..560);
    window.resize(1000, 300);
    wait_for_columns(&window, (1000, 300), 300..700);
    window.resize(400, 700);
    let screen = wait_for_columns(&window, (400, 700), 0..400);
    assert_eq!([199, 200, 499, 500].map(|y| screen.pixel(200, y)[0]), [0, 255, 255, 0]);
    window.quit();
}

#[test]
fn pixels_that_are_not_square_are_stretched() {
    let folder = Folder::new();
    folder.make(&format!("{},setsar=64/45", flat("720x576", WHITE)), "-c:v mpeg2video -q:v 1 wide.mpg");
    let window = Window::open(&folder, "wide.mpg --paused");
    wait_for_columns(&window, (1024, 576), 0..1024);
    window.resize(1000, 360);
    wait_for_columns(&window, (1000, 360), 180..820);
    window.quit();
}

#[test]
fn a_turned_picture_is_shown_as_ffmpeg_turns_it() {
    let folder = Folder::new();
    folder.make(&moving("360x640", 1), "-pix_fmt rgb24 -c:v png plain.mov");
    for degrees in [90, 270] {
        folder.ffmpeg(&format!("-i plain.mov -c copy -metadata:s:v rotate={degrees} turned.mov"));
        let window = Window::open(&folder, "turned.mov");
        window.wait_for_picture(&folder.read_image("turned.mov"));
        window.quit();
    }
    let window = Window::open(&folder, "turned.mov --no-rotate");
    let stored = folder.read_image("plain.mov").middle();
    window.wait_for(|screen| screen.middle().equals(&stored));
    window.quit();
}

#[test]
fn the_combing_of_interlaced_motion_is_removed() {
    let folder = Folder::new();
    // Each frame's top field is black and its bottom field white, and the next has them the other way round.
    let fields = "color=s=2x360:d=0.2,format=yuv420p,geq=lum='16+219*mod(Y+N,2)':cb=128:cr=128";
    folder.make(&format!("{fields},scale=640:360:flags=neighbor,setsar=1,setfield=tff"), "-field_order tt comb.y4m");
    let window = Window::open(&folder, "comb.y4m --paused --frame 1");
    window.wait_for(|screen| screen.middle().is_all([255; 3], 0));
    window.keys("I");
    window.wait_for_picture(&folder.picture("comb.y4m --frames 1"));
    // A seek lands on a frame's first field, and playing ends on its second.
    window.keys("I End");
    window.wait_for(|screen| screen.middle().is_all([0; 3], 0));
    window.keys("space");
    window.wait_for(|screen| screen.middle().is_all([255; 3], 0));
    window.quit();
}

#[test]
fn the_aspect_can_be_overridden() {
    let folder = Folder::new();
    folder.make(&flat("360x360", WHITE), "white.y4m");
    let window = Window::open(&folder, "white.y4m --paused --video-aspect-override 4:3");
    wait_for_columns(&window, (640, 360), 80..560);
    window.keys("alt+a alt+a");
    wait_for_columns(&window, (640, 360), 140..500);
    window.quit();
}

#[test]
fn telecined_film_is_played_and_converted_as_whole_frames() {
    let folder = Folder::new();
    folder.make(&moving("640x360", 12), "film.y4m");
    folder.ffmpeg("-i film.y4m -vf telecine=top:23,setfield=tff -field_order tt video.y4m");
    let film = |frame: usize| folder.picture(&format!("film.y4m --frames {frame}"));
    // Five frames of video begin with these four of film. The third and the fourth are combed.
    let window = Window::open(&folder, "video.y4m --paused --frame 5");
    for (frame, of_film) in (5..10).zip([4, 5, 5, 6, 7]) {
        folder.picture(&format!("video.y4m --deinterlace auto --frames {frame}")).equals(&film(of_film)).unwrap();
        window.wait_for_frame(frame);
        window.wait_for_picture(&film(of_film));
        window.keys("period");
    }
    window.quit();
}

#[test]
fn a_saved_frame_has_the_videos_size_and_never_replaces_a_file() {
    let folder = Folder::new();
    folder.make(&moving("202x150", 5), "clip.mp4");
    folder.write("clip-frame000003.png", "mine");
    let (window, expected) =
        (Window::open(&folder, "clip.mp4 --paused --frame 3"), folder.picture("clip.mp4 --frames 3"));
    window.wait_for(|screen| require(screen.middle().is_all([0; 3], 0).is_err(), "there is no picture"));
    window.keys("s");
    window.wait_for_log(".png\n");
    let log = window.player.log();
    let name = log.lines().find_map(|line| line.split_once("saved ")).unwrap().1;
    folder.read_image(name).equals(&expected).unwrap();
    assert_eq!(folder.read("clip-frame000003.png"), b"mine");

    window.keys("S");
    window.wait_for_log("clip-window000003.png");
    window.wait_for_picture(&folder.read_image("clip-window000003.png"));
    window.quit();
}
