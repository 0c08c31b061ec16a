//! Zoom, probe, views and scopes in the real window, judged by its pixels against the standards' arithmetic.

use crate::common::{Folder, Image, Window, clips, require};

/// The window opens at this size, so that the picture starts at 1:1.
const SIZE: (usize, usize) = (640, 360);
const NOISE: &str = "noise.yuv --size 640x360 --format yuv420p --matrix bt709 --chroma nearest --paused";
/// Kr and Kb.
const BT709: [f64; 2] = [0.2126, 0.0722];
const BT2020: [f64; 2] = [0.2627, 0.0593];
/// Black, and the codes in one unit of luma and of chroma.
const LIMITED: [f64; 3] = [16.0, 219.0, 224.0];
const FULL: [f64; 3] = [0.0, 255.0, 255.0];

/// One 4:2:0 frame in which no pixel is like its neighbours.
struct Noise {
    width: usize,
    height: usize,
    bytes: Vec<u8>,
}

impl Noise {
    fn write(folder: &Folder, (width, height): (usize, usize)) -> Self {
        let mut random = fastrand::Rng::with_seed(5);
        let bytes: Vec<u8> = (0..width * height * 3 / 2).map(|_| random.u8(..)).collect();
        folder.write("noise.yuv", &bytes);
        Self { width, height, bytes }
    }

    fn stored(&self, x: usize, y: usize) -> [u8; 3] {
        let (luma, block) = (self.width * self.height, y / 2 * (self.width / 2) + x / 2);
        [y * self.width + x, luma + block, luma + luma / 4 + block].map(|at| self.bytes[at])
    }

    fn rgb(&self, x: usize, y: usize) -> [u8; 3] {
        codes(signal(self.stored(x, y), BT709, LIMITED))
    }

    /// Waits until every pixel clear of messages and the bar is within a code of `expected`, where that has a say.
    #[track_caller]
    fn expect(&self, window: &Window, expected: impl Fn([u8; 3]) -> Option<[u8; 3]>) {
        window.wait_for(|screen| {
            clear_pixels().try_for_each(|(x, y)| {
                let (seen, wanted) = (screen.pixel(x, y), expected(self.stored(x, y)));
                let is_right = wanted.is_none_or(|wanted| is_near(seen, wanted));
                if is_right { Ok(()) } else { Err(format!("({x}, {y}) is {seen:?}, not {wanted:?}")) }
            })
        });
    }

    /// Waits until each pixel is a flat square of `scale`, with `pixel` under `pointer`.
    #[track_caller]
    fn expect_enlarged(&self, window: &Window, scale: usize, pixel: (usize, usize), pointer: (usize, usize)) {
        window.wait_for(|screen| {
            // The pointer may be anywhere within its square.
            let fits = |within: usize| {
                clear_pixels().all(|(x, y)| {
                    let column = (pixel.0 * scale + within % scale + x - pointer.0) / scale;
                    let row = (pixel.1 * scale + within / scale + y - pointer.1) / scale;
                    is_near(screen.pixel(x, y), self.rgb(column, row))
                })
            };
            require((0..scale * scale).any(fits), format!("{pixel:?} is not under {pointer:?} at {scale}x"))
        });
    }
}

fn clear_pixels() -> impl Iterator<Item = (usize, usize)> {
    (110..300).flat_map(|y| (0..SIZE.0).map(move |x| (x, y)))
}

fn is_near(a: [u8; 3], b: [u8; 3]) -> bool {
    crate::common::worst_difference(&a, &b) <= 1
}

/// R'G'B' by ITU-T H.273.
fn signal(stored: [u8; 3], [kr, kb]: [f64; 2], [black, luma_span, chroma_span]: [f64; 3]) -> [f64; 3] {
    let [y, u, v] = stored.map(f64::from);
    let (luma, cb, cr) = ((y - black) / luma_span, (u - 128.0) / chroma_span, (v - 128.0) / chroma_span);
    let (red, blue) = (luma + 2.0 * (1.0 - kr) * cr, luma + 2.0 * (1.0 - kb) * cb);
    [red, (luma - kr * red - kb * blue) / (1.0 - kr - kb), blue]
}

fn codes(signal: [f64; 3]) -> [u8; 3] {
    signal.map(|value| (value * 255.0).round() as u8)
}

/// Red for above, blue for below, and no say about the rest.
fn highlight(is_above: bool, is_below: bool) -> Option<[u8; 3]> {
    (is_above || is_below).then(|| [is_above, false, is_below].map(|is_lit| u8::from(is_lit) * 255))
}

/// Copies the probe, which must be on this pixel, and returns the numbers in each named row.
#[track_caller]
fn copy_probe(window: &Window, (x, y): (usize, usize)) -> impl Fn(&str) -> Vec<f64> + use<> {
    let before = window.player.log().len();
    window.keys("ctrl+c");
    let text = crate::common::wait_for(|| {
        let text = window.player.log().split_off(before);
        require(text.contains("Texture") && text.ends_with('\n'), "nothing was copied").map(|()| text)
    });
    assert!(text.contains(&format!("x {x}, y {y}\n")), "{text}");
    move |name| {
        let row = text.lines().find_map(|line| line.split_once(name)).unwrap().1;
        row.split_whitespace().map(|number| number.parse().unwrap()).collect()
    }
}

#[track_caller]
fn check_probe(window: &Window, noise: &Noise, (x, y): (usize, usize)) {
    let (row, stored) = (copy_probe(window, (x, y)), noise.stored(x, y));
    assert_eq!(row("Stored"), stored.map(f64::from));
    for (channel, exact) in signal(stored, BT709, LIMITED).into_iter().enumerate() {
        let code = exact.clamp(0.0, 1.0) * 255.0;
        assert!((row("Unclipped")[channel] - exact).abs() < 2e-5);
        assert!((row("Reference")[channel] - code).abs() < 1e-3);
        assert!((row("Texture")[channel] - code).abs() <= 0.501);
    }
}

/// The rows that hold a level white line, as a flat picture leaves in the waveform of its luma.
fn trace_rows(screen: &Image) -> Vec<usize> {
    let is_white = |x: usize, y: usize| screen.pixel(x, y).iter().all(|&channel| channel > 100);
    (205..312).filter(|&y| (240..300).all(|x| is_white(x, y))).collect()
}

#[test]
fn zoom_keeps_the_pixel_under_the_pointer_and_dragging_takes_it_along() {
    let folder = Folder::new();
    let (noise, window) = (Noise::write(&folder, SIZE), Window::open(&folder, NOISE));
    let pixel = (301, 203);
    noise.expect_enlarged(&window, 1, pixel, pixel);
    window.point_at(pixel.0, pixel.1);
    window.keys("plus plus plus plus plus plus");
    noise.expect_enlarged(&window, 8, pixel, pixel);
    window.xdotool("mousedown 1 mousemove --window WINDOW 381 163 mouseup 1");
    noise.expect_enlarged(&window, 8, pixel, (381, 163));
    window.keys("alt+Right");
    noise.expect_enlarged(&window, 8, pixel, (301, 163));

    window.xdotool("mousemove --window WINDOW 301 163 click --repeat 12 --delay 10 4");
    window.wait_for(|screen| {
        let is_own = |&(x, y): &(usize, usize)| is_near(screen.pixel(x, y), noise.rgb(pixel.0, pixel.1));
        let columns = || clear_pixels().filter(is_own).map(|(x, _)| x);
        let (left, right) = columns().min().zip(columns().max()).ok_or("the pixel is gone")?;
        require((250..256).contains(&(right - left)), format!("the pixel is {} wide", right - left))?;
        // Its values are written in black or white.
        let is_ink = |&(x, y): &(usize, usize)| {
            (left + 4..right - 4).contains(&x) && [[0; 3], [255; 3]].contains(&screen.pixel(x, y))
        };
        require(clear_pixels().filter(is_ink).count() > 20, "no values are shown")
    });
    check_probe(&window, &noise, pixel);
    window.keys("z");
    noise.expect_enlarged(&window, 1, pixel, pixel);

    window.resize(1280, 720);
    window.wait_for(|screen| require(screen.size() == (1280, 720), "the window has not been resized"));
    window.keys("1");
    let centred = |screen: &Image| (0..640).all(|x| is_near(screen.pixel(320 + x, 180 + 200), noise.rgb(x, 200)));
    window.wait_for(|screen| require(centred(screen), "the picture is not 1:1 in the middle"));
    window.quit();
}

#[test]
fn the_probe_interpolates_chroma_and_can_be_pinned() {
    let folder = Folder::new();
    let (noise, window) = (Noise::write(&folder, SIZE), Window::open(&folder, NOISE));
    // The panel leaves the picture just its own size.
    window.resize(960, 402);
    window.keys("x");
    noise.expect_enlarged(&window, 1, (0, 0), (0, 0));
    window.click(201, 151);
    window.point_at(50, 250);
    check_probe(&window, &noise, (201, 151));
    window.wait_for(|screen| {
        let swatch = screen.crop(654, 33, 18, 6);
        swatch.is_all(noise.rgb(201, 151), 1)
    });

    // With left siting, an odd pixel is halfway to the next sample across and a quarter of the way down.
    window.keys("alt+c");
    let taps = [(200, 150, 0.375), (202, 150, 0.375), (200, 152, 0.125), (202, 152, 0.125)];
    let mixed = [1, 2].map(|plane| taps.map(|(x, y, share)| share * f64::from(noise.stored(x, y)[plane])).iter().sum());
    crate::common::wait_for(|| {
        let said = copy_probe(&window, (201, 151))("Interpolated");
        let is_right = said.iter().zip(mixed).all(|(said, mixed): (_, f64)| (said - mixed).abs() < 0.006);
        require(is_right, format!("the chroma is {said:?}, not {mixed:?}"))
    });
    window.quit();
}

#[test]
fn the_probe_shows_what_a_dump_stores() {
    let folder = Folder::new();
    // The bytes of so many pixels are repeated to fill the picture.
    let floats: &[u8] = bytemuck::cast_slice(&[-2.25f32, 0.5, 7.0]);
    for (format, bytes, pixels, stored) in [
        ("rgbf32", floats, 1, &[-2.25, 0.5, 7.0][..]),
        ("rgb565", &[0x41, 0xf8], 1, &[31.0, 2.0, 1.0]),
        ("SRGGB10P", &[1, 200, 3, 4, 0b1100], 4, &[803.0]),
    ] {
        folder.write("a.raw", bytes.repeat(640 * 360 / pixels));
        let window = Window::open(&folder, &format!("a.raw --size 640x360 --format {format}"));
        window.resize(960, 402);
        window.keys("x");
        window.wait_for(|screen| require(screen.pixel(5, 5) != screen.pixel(700, 395), "the panel is not open"));
        window.click(201, 151);
        assert_eq!(copy_probe(&window, (201, 151))("Stored"), stored, "{format}");
        window.quit();
    }
}

#[test]
fn the_pointer_finds_its_pixel_when_turned_stretched_and_on_hidpi() {
    let folder = Folder::new();
    let noise = Noise::write(&folder, (180, 640));
    folder.ffmpeg("-s 180x640 -i noise.yuv -vf setsar=2 -c:v libx264 -qp 0 plain.mp4");
    // A quarter turn anticlockwise, in the track header's matrix.
    let mut file = folder.read("plain.mp4");
    let matrix = file.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    file[matrix..][..20].copy_from_slice([0, -65536, 0, 65536, 0].map(i32::to_be_bytes).as_flattened());
    folder.write("turned.mp4", file);

    let mut command = folder.program("env", "WINIT_X11_SCALE_FACTOR=2");
    command
        .arg(folder.command("").get_program())
        .args("turned.mp4 --matrix bt709 --chroma nearest --scale nearest".split(' '));
    let window = Window::open_with(&folder, &mut command);
    let under = |x: usize, y: usize| ((719 - y) / 4, x / 2);
    let shows =
        |screen: &Image, (x, y): (usize, usize)| is_near(screen.pixel(x, y), noise.rgb(under(x, y).0, under(x, y).1));
    window.wait_for(|screen| {
        let is_turned = screen.size() == (1280, 720) && clear_pixels().all(|(x, y)| shows(screen, (x, y + 200)));
        require(is_turned, "the picture is not turned and stretched")
    });
    for (x, y) in [(0, 399), (1279, 400), (703, 332)] {
        window.point_at(x, y);
        check_probe(&window, &noise, under(x, y));
    }
    window.keys("plus plus plus plus");
    window.wait_for(|screen| require(!clear_pixels().all(|(x, y)| shows(screen, (x, y + 200))), "there is no zoom"));
    check_probe(&window, &noise, under(703, 332));
    window.quit();
}

#[test]
fn each_view_shows_what_it_names() {
    let folder = Folder::new();
    let (noise, window) = (Noise::write(&folder, SIZE), Window::open(&folder, NOISE));
    let color = |stored| signal(stored, BT709, LIMITED);
    for (index, key) in ["Y", "U", "V"].into_iter().enumerate() {
        window.keys(key);
        noise.expect(&window, |stored| Some([stored[index]; 3]));
    }
    for channel in 0..3 {
        window.keys("v");
        noise.expect(&window, |stored| Some([codes(color(stored))[channel]; 3]));
    }
    window.keys("O");
    noise.expect(&window, |[y, u, v]| highlight(y > 235 || u.max(v) > 240, y.min(u).min(v) < 16));
    window.keys("A");
    noise.expect(&window, |stored| {
        // Colours that only just stray are let off.
        let is_clear = color(stored).iter().all(|value| !(0.5..0.52).contains(&(value - 0.5).abs()));
        highlight(color(stored).iter().any(|&value| value > 1.0), color(stored).iter().any(|&value| value < 0.0))
            .filter(|_| is_clear)
    });
    window.keys("E");
    noise.expect(&window, |stored| {
        let errors = color(stored).map(|value| value.clamp(0.0, 1.0) * 255.0).map(|code| (code - code.round()).abs());
        Some(codes([errors.into_iter().fold(0.0, f64::max); 3]))
    });
    window.keys("E");
    noise.expect(&window, |stored| Some(codes(color(stored))));
    window.quit();
}

#[test]
fn colour_changes_live_and_the_samples_speak_against_their_range() {
    let folder = Folder::new();
    let (noise, window) = (Noise::write(&folder, SIZE), Window::open(&folder, NOISE));
    window.wait_for_log("it may be full range");
    window.keys("alt+r");
    noise.expect(&window, |stored| Some(codes(signal(stored, BT709, FULL))));
    window.keys("alt+m alt+r");
    noise.expect(&window, |stored| Some(codes(signal(stored, BT2020, LIMITED))));
    window.quit();
}

#[test]
fn the_block_grid_follows_the_stored_pixels_and_outlasts_the_menu() {
    let folder = Folder::new();
    folder.make(&clips::flat("640x360", [16, 128, 128]), "black.y4m");
    let window = Window::open(&folder, "black.y4m --paused");
    let expect_lines = |spacing: Option<usize>| {
        let wanted: Vec<usize> = spacing.map_or(Vec::new(), |spacing| (0..640).step_by(spacing).collect());
        window.wait_for(|screen| {
            let lines: Vec<usize> = (0..640).filter(|&x| screen.pixel(x, 203) != [0; 3]).collect();
            require(lines == wanted, format!("there are lines at {lines:?}"))
        });
    };
    for spacing in [Some(8), Some(16), Some(64), None] {
        window.keys("b");
        expect_lines(spacing);
    }
    // Esc closes the menu, and nothing else.
    window.keys("b");
    window.xdotool("mousemove --window WINDOW 100 100 click 3");
    window.wait_for(|screen| require(screen.pixel(105, 203) != [0; 3], "there is no menu"));
    window.keys("Escape");
    expect_lines(Some(8));
    window.quit();
}

#[test]
fn the_waveform_follows_the_frame_on_screen() {
    let folder = Folder::new();
    folder.make(&clips::count(100, 25), "count.y4m");
    let window = Window::open(&folder, "count.y4m --paused --scopes --frame 10");
    let trace_above = |limit: usize| {
        window.wait_for(|screen| trace_rows(screen).pop().filter(|&row| row < limit).ok_or("no higher trace".into()))
    };
    let low = trace_above(SIZE.1);
    window.keys("g 5 0 Return");
    let middle = trace_above(low);
    window.keys("g 9 0 Return");
    let high = trace_above(middle);
    assert!(low - middle > 20 && (low - middle).abs_diff(middle - high) <= 2, "{low} {middle} {high}");
    assert_eq!(window.quit()["frames_measured"], 3);

    assert_eq!(folder.json("count.y4m --headless --untimed --scopes")["frames_measured"], 100);
    assert_eq!(folder.json("count.y4m --headless --untimed")["frames_measured"], 0);
}

#[test]
fn a_double_click_in_the_dialog_opens_the_file() {
    let folder = Folder::new();
    folder.make(&clips::flat("64x36", [16, 128, 128]), "clip.y4m");
    for name in ["a.y4m", "b.y4m", "c.y4m", "d.y4m", "z.y4m"] {
        folder.write(&format!("clips/{name}"), folder.read("clip.y4m"));
    }
    let window = Window::open(&folder, "clips/z.y4m --paused");
    window.keys("o");
    window.wait_for(|screen| require(screen.centre() != [0; 3], "there is no dialog"));
    // On a busy machine two clicks may be too far apart, and the folder is read in the background.
    crate::common::wait_for(|| {
        // Any sooner after the last try, egui would count a triple click.
        window.xdotool("mousemove --window WINDOW 300 130 sleep 0.7 click --repeat 2 --delay 1 1");
        require(!window.title().starts_with('z'), "no other file was opened")
    });
    window.quit();
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_zoom_probe_views_and_scopes_fetch_only_small_readouts() {
    let folder = Folder::with_gpu();
    let noise = Noise::write(&folder, SIZE);
    let window = Window::open(&folder, &format!("{NOISE} --route interop"));
    let pixel = (301, 203);
    window.wait_for_log("it may be full range");
    window.keys("U");
    noise.expect(&window, |stored| Some([stored[1]; 3]));
    window.point_at(pixel.0, pixel.1);
    window.keys("P plus plus plus plus plus plus");
    noise.expect_enlarged(&window, 8, pixel, pixel);
    check_probe(&window, &noise, pixel);
    let summary = window.quit();
    assert_eq!(summary["route"], "interop");
    assert!((1..2000).contains(&summary["pixel_bytes_to_host"].as_u64().unwrap()), "{summary}");

    folder.make(&clips::count(30, 25), "count.y4m");
    let window = Window::open(&folder, "count.y4m --route interop --scopes --start 0.8");
    window.wait_for(|screen| require(!trace_rows(screen).is_empty(), "there is no trace"));
    let summary = window.quit();
    assert!(summary["frames_measured"].as_u64() > Some(0) && summary["pixel_bytes_to_host"] == 0, "{summary}");
}
