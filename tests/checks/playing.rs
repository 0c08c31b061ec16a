//! Playing in a real window.

use serde_json::Value;

use super::Machine;
use crate::common::clips::{X265, count, moving};
use crate::common::{Folder, Image, Window, require};

/// Each a file's name, and ffmpeg's options for it.
pub const H264: [&str; 2] = ["clip.mp4", "-c:v libx264 -preset veryfast -g 8"];
pub const HEVC: [&str; 2] = ["clip.mkv", X265];
pub const MPEG2: [&str; 2] = ["clip.mpg", "-c:v mpeg2video -q:v 3 -bf 2"];
pub const RAW: [&str; 2] = ["clip_640x360.yuv", "-f rawvideo"];

/// The window's own size, so that nothing is scaled.
const SIZE: (usize, usize) = (640, 360);
const FRAMES: usize = 16;

/// A clip, and every frame of it from the CPU converter.
pub struct Reference {
    pub folder: Folder,
    pictures: Vec<Image>,
}

impl Reference {
    pub fn new(machine: Machine, [name, options]: [&str; 2]) -> Self {
        let (folder, (width, height)) = (machine.folder(), SIZE);
        folder.make(&moving(&format!("{width}x{height}"), FRAMES), &format!("{options} {name}"));
        // MPEG-2 is exact only for each decoder.
        let decoder = if name == MPEG2[0] { machine.decoder() } else { "software" };
        let all = folder.convert(&format!("{name} --backend cpu --decoder {decoder} --to rgb24"));
        let pictures = all.chunks(width * height * 3).map(|rgb| Image::new(width, height, rgb.into())).collect();
        Self { folder, pictures }
    }

    #[track_caller]
    pub fn wait_for_frame(&self, window: &Window, wanted: usize) {
        window.wait_for(|screen| {
            screen.middle().equals(&self.pictures[wanted].middle()).map_err(|difference| {
                match self.pictures.iter().position(|picture| picture.middle() == screen.middle()) {
                    Some(shown) => format!("frame {shown} is on screen, not {wanted}"),
                    None => format!("the screen is not frame {wanted}, nor any other: {difference}"),
                }
            })
        });
    }

    /// Steps, seeks and plays a paused window, which must come to take `path`. Returns its summary.
    #[track_caller]
    pub fn drive(&self, window: Window, path: [&str; 3]) -> Value {
        window.wait_for_log(&logged(path));
        self.wait_for_frame(&window, 0);
        for (keys, frame) in
            [("period period period", 3), ("End comma", FRAMES - 2), ("Home", 0), ("space", FRAMES - 1)]
        {
            window.keys(keys);
            self.wait_for_frame(&window, frame);
        }
        let summary = window.quit();
        assert_eq!(["decoder", "converter", "route"].map(|part| &summary[part]), path, "{summary}");
        summary
    }
}

fn logged([decoder, converter, route]: [&str; 3]) -> String {
    format!("decoder {decoder}, converter {converter}, route {route}")
}

pub fn shows_the_converters_pixels(machine: Machine, clip: [&str; 2]) {
    let reference = Reference::new(machine, clip);
    let window = Window::open(&reference.folder, &format!("{} --paused", clip[0]));
    let decoder = if clip == RAW { "raw" } else { machine.decoder() };
    let summary = reference.drive(window, [decoder, machine.converter(), machine.route()]);
    assert_eq!(summary["pixel_bytes_to_host"], 0, "{summary}");
    assert_eq!(summary["pixel_bytes_to_device"] != 0, machine == Machine::Gpu && clip == RAW, "{summary}");
}

/// Without a GPU the key changes nothing, and playing goes on all the same.
pub fn goes_on_as_nvdec_is_switched(machine: Machine) {
    let folder = machine.folder();
    folder.make(&count(100, 25), "-c:v libx264 -qp 4 -g 30 count.mp4");
    let window = Window::open(&folder, "count.mp4 --loop");
    for (turn, decoder) in [machine.decoder(), "software", machine.decoder()].into_iter().enumerate() {
        if turn > 0 {
            window.keys("ctrl+h");
        }
        let path = logged([decoder, machine.converter(), machine.route()]);
        window.wait_until(|| {
            let is_taken = window
                .player
                .log()
                .lines()
                .rfind(|line| line.contains(", route "))
                .is_some_and(|line| line.contains(&path));
            require(is_taken, format!("after {turn} presses the path is not '{path}'"))
        });
        let before = window.frame();
        window.wait_until(|| require(window.frame() != before, format!("stuck on frame {before}")));
    }
    window.keys("period End ctrl+h comma ctrl+h comma");
    window.wait_for_frame(97);
    window.wait_for_pixels_of(97);
    assert_eq!(window.quit()["decoder"], machine.decoder());
}
