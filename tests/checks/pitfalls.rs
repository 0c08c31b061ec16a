//! Files on which hardware and software decoding have been known to part ways.

use serde_json::Value;

use super::Machine;
use crate::common::clips::{X265, flat, moving};
use crate::common::{Folder, Image, Window, require};

/// What the clips' lossy encoders may change a channel by.
const TOLERANCE: u8 = 2;

/// Every pixel of every frame must be `color`. Returns the summary.
#[track_caller]
fn assert_flat(machine: Machine, folder: &Folder, name: &str, color: [u8; 3]) -> Value {
    let run = folder.run(&format!("convert {name} --to rgb24 -o - --json")).succeeded();
    let summary = run.json_aside();
    let [width, height, frames] = ["width", "height", "frames"].map(|key| summary[key].as_u64().unwrap() as usize);
    let verdict = Image::new(width, height * frames, run.stdout.clone()).is_all(color, TOLERANCE);
    verdict.unwrap_or_else(|fault| panic!("with the frames one below another, {fault}: {run}"));
    assert_eq!(summary["converter"], machine.converter(), "{run}");
    summary
}

pub fn full_range_is_kept(machine: Machine) {
    let folder = machine.folder();
    // Newer FFmpegs take -color_range and -colorspace as a request to convert.
    let tagged = "-vf setparams=range=pc:colorspace=bt709 -c:v libx264 -qp 1 full.mp4";
    folder.make(&flat("320x240", [128, 100, 160]), tagged);
    assert_eq!(assert_flat(machine, &folder, "full.mp4", [178, 118, 76])["decoder"], machine.decoder());
}

pub fn untagged_hd_is_taken_for_bt709(machine: Machine) {
    let folder = machine.folder();
    folder.make(&flat("1280x720", [120, 90, 170]), "-frames:v 2 -c:v libx264 -qp 1 untagged.mp4");
    assert_eq!(assert_flat(machine, &folder, "untagged.mp4", [196, 107, 41])["decoder"], machine.decoder());
    assert_eq!(folder.json("info untagged.mp4")["matrix"], serde_json::json!({ "value": "bt709", "from": "default" }));
}

pub fn rgb_planes_take_no_matrix(machine: Machine) {
    let folder = machine.folder();
    let source = "color=s=192x160:d=0.2,format=gbrp,lutrgb=r=200:g=100:b=50";
    folder.make(source, &format!("{X265}:lossless=1 -colorspace rgb -color_range pc rgb.mp4"));
    assert_flat(machine, &folder, "rgb.mp4", [200, 100, 50]);
}

/// 1080 rows are coded as 1088.
pub fn padding_rows_are_never_shown(machine: Machine) {
    let folder = machine.folder();
    folder.make(&flat("1920x1080", [126, 128, 128]), "-frames:v 3 -c:v mpeg2video -q:v 2 grey.ts");
    let summary = assert_flat(machine, &folder, "grey.ts", [128; 3]);
    assert!(summary["height"] == 1080 && summary["decoder"] == machine.decoder(), "{summary}");

    // It loops because the bar covers the last rows while paused.
    let window = Window::open(&folder, "grey.ts --loop --speed 0.25");
    window.wait_for_log(&format!("route {}", machine.route()));
    window.resize(1008, 567);
    window.wait_for(|screen| {
        require(screen.size() == (1008, 567), "the window has not been resized")?;
        screen.is_all([128; 3], TOLERANCE)
    });
    window.quit();
}

pub fn an_odd_size_keeps_its_last_row_and_column(machine: Machine) {
    let folder = machine.folder();
    folder.make(&format!("{},scale=321:241", flat("322x242", [126, 128, 128])), "-c:v libvpx-vp9 -lossless 1 odd.webm");
    folder.ffmpeg("-i odd.webm -f rawvideo odd_321x241.yuv");
    assert_eq!(folder.read("odd_321x241.yuv").len(), 10 * 116_323);
    for (name, decoder) in [("odd.webm", machine.decoder()), ("odd_321x241.yuv", "raw")] {
        let summary = assert_flat(machine, &folder, name, [128; 3]);
        assert_eq!(["width", "height", "frames"].map(|key| &summary[key]), [321, 241, 10]);
        assert_eq!(summary["decoder"], decoder);
    }
}

pub fn tiny_videos_are_decoded_in_software(machine: Machine) {
    let folder = machine.folder();
    for (name, size, options) in [("tiny.h265", "128x96", X265), ("tiny.h264", "32x32", "-c:v libx264")] {
        folder.make(&moving(size, 10), &format!("{options} {name}"));
        let run = folder.run(&format!("{name} --headless --untimed --json")).succeeded();
        let summary = run.json();
        assert!(summary["frames_shown"] == 10 && summary["decoder"] == "software", "{summary}\n{run}");
        let (reason, causes) = (summary["fallbacks"].to_string(), machine.pick(vec!["driver", "CUDA"], vec![size]));
        assert!(causes.iter().any(|cause| reason.contains(cause)), "{summary}\n{run}");
        assert_eq!(summary["route"], machine.route(), "{summary}\n{run}");
    }
}

/// With a surface for each decoder thread too, NVDEC would run out.
pub fn sixteen_references_fit(machine: Machine) {
    let folder = machine.folder();
    folder.make(&moving("320x240", 50), "-c:v libx264 -refs 16 -bf 8 deep.mp4");
    let run = folder.run("deep.mp4 --headless --untimed --threads 64 --json").succeeded();
    let summary = run.json();
    assert!(summary["frames_shown"] == 50 && summary["decoder"] == machine.decoder(), "{summary}\n{run}");
    assert_eq!([&summary["pixel_bytes_to_host"], &summary["gl_errors"]], [0, 0], "{summary}\n{run}");
}
