//! Enlarging, shrinking and dithering.

use crate::checks::Machine;
use crate::common::clips::moving;
use crate::common::{Folder, Image, Window, require};

/// zimg's Lanczos scaling of `a.png`, on RGB at 16 bits.
fn scaled(folder: &Folder, size: &str) -> Image {
    folder.ffmpeg(&format!("-i a.png -vf format=gbrp16le,zscale=s={size}:f=lanczos,format=gbrp expected.png"));
    folder.read_image("expected.png")
}

#[track_caller]
fn wait_to_resemble(window: &Window, expected: &Image, least_psnr: f64) {
    window.wait_for(|screen| {
        require(screen.size() == expected.size(), format!("the window is {:?}", screen.size()))?;
        let psnr = screen.middle().psnr(&expected.middle());
        require(psnr > least_psnr, format!("{psnr} dB"))
    });
}

fn enlarges_by_lanczos_until_pixels_are_inspected(machine: Machine) {
    let folder = machine.folder();
    folder.make(&format!("{},format=rgb24", moving("160x90", 1)), "a.png");
    let window = Window::open(&folder, "a.png");
    wait_to_resemble(&window, &scaled(&folder, "640x360"), 45.0);
    // The pointer must not come to rest on the seek bar, or there would be a thumbnail.
    window.point_at(320, 180);
    window.keys("plus");
    window
        .wait_for(|screen| require(screen.crop(320, 180, 6, 3).is_all(screen.pixel(320, 180), 0).is_ok(), "no block"));
    window.keys("z");
    window.resize(1008, 567);
    wait_to_resemble(&window, &scaled(&folder, "1008x567"), 45.0);
    window.quit();
    let window = Window::open(&folder, "a.png --scale nearest");
    folder.ffmpeg("-i a.png -vf format=gbrp,zscale=s=640x360:f=point blocks.png");
    window.wait_for_picture(&folder.read_image("blocks.png"));
    window.quit();
}

#[test]
fn a_small_picture_is_enlarged_smoothly() {
    enlarges_by_lanczos_until_pixels_are_inspected(Machine::Cpu);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_enlarges_smoothly_and_dithers() {
    enlarges_by_lanczos_until_pixels_are_inspected(Machine::Gpu);
    keeps_the_levels_between_codes(Machine::Gpu);
}

#[test]
fn a_turned_picture_is_scaled_like_an_upright_one() {
    let folder = Folder::new();
    folder.make(&format!("{},format=rgb24", moving("90x160", 1)), "-c:v png plain.mov");
    folder.ffmpeg("-i plain.mov -c copy -metadata:s:v rotate=90 turned.mov");
    folder.ffmpeg("-i turned.mov a.png");
    let window = Window::open(&folder, "turned.mov");
    wait_to_resemble(&window, &scaled(&folder, "640x360"), 45.0);
    window.quit();
}

#[test]
fn fine_stripes_shrink_to_the_grey_that_gives_as_much_light() {
    let folder = Folder::new();
    // The period of three pixels beats with any sampling that skips some.
    let stripes = "color=s=1500x2:d=0.04,format=gray,geq=lum='255*eq(mod(X,3),0)',scale=1500:900:flags=neighbor";
    folder.make(&format!("{stripes},setsar=1"), "stripes.png");
    let window = Window::open(&folder, "stripes.png");
    for (width, height) in [(490, 294), (365, 219)] {
        window.resize(width, height);
        window.wait_for(|screen| {
            require(screen.size() == (width, height), "the window has not been resized")?;
            // A third of white's light is code 156 in sRGB.
            screen.crop(4, height / 2, width - 8, 1).is_all([156; 3], 4)
        });
    }
    window.quit();
}

fn keeps_the_levels_between_codes(machine: Machine) {
    let folder = machine.folder();
    // Eight bands of 10-bit grey, each one code above the last.
    let luma = (0..640 * 360).map(|at| 300 + at % 640 / 80).chain(std::iter::repeat_n(512, 640 * 180));
    folder
        .write("a_640x360_yuv420p10le.yuv", luma.flat_map(|code: u32| (code as u16).to_le_bytes()).collect::<Vec<_>>());
    let window = Window::open(&folder, "a_640x360_yuv420p10le.yuv");
    window.point_at(0, 0);
    for (width, height) in [(640, 360), (1200, 675), (480, 270)] {
        window.resize(width, height);
        window.wait_for(|screen| {
            require(screen.size() == (width, height), "the window has not been resized")?;
            (0..8).try_for_each(|band| {
                let patch = screen.crop(band * width / 8 + 10, 110, 40, 100);
                let mean = patch.rgb.iter().map(|&code| f64::from(code)).sum::<f64>() / patch.rgb.len() as f64;
                let exact = (300.0 + band as f64 - 64.0) / 876.0 * 255.0;
                require((mean - exact).abs() < 0.2, format!("band {band} is {mean}, not {exact}"))
            })
        });
    }
    window.quit();
    let window = Window::open(&folder, "a_640x360_yuv420p10le.yuv --scale nearest");
    window.wait_for_picture(&folder.picture("a_640x360_yuv420p10le.yuv"));
    window.quit();
}

#[test]
fn deep_video_does_not_band() {
    keeps_the_levels_between_codes(Machine::Cpu);
}
