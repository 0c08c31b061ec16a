//! Subtitles of every kind, asked for through the socket and looked at in screenshots.

use serde_json::{Value, json};

use crate::common::{Client, Folder, Image, Window, require, wait_for};

const WHITE: [u8; 3] = [255; 3];
const RED: [u8; 3] = [255, 0, 0];
const SRT: &str = "1\n00:00:01,000 --> 00:00:02,000\nCafé, <i>one</i>\n\n\
                   2\n00:00:03,000 --> 00:00:50,000\nA long line\nin two rows\n\n\
                   3\n00:00:55,000 --> 00:00:56,000\n最后\n";

/// `a.mp4` is a minute of black, and `lines.srt` is [`SRT`].
fn with_clip() -> Folder {
    let folder = Folder::new();
    folder.make("color=black:s=640x360:r=5:d=60", "-c:v libx264 -preset ultrafast -g 10 a.mp4");
    folder.write("lines.srt", SRT);
    folder
}

fn script(font: &str, text: &str) -> String {
    format!(
        "[Script Info]\nScriptType: v4.00+\nPlayResX: 640\nPlayResY: 360\n\n[V4+ Styles]\n\
         Format: Name, Fontname, Fontsize, PrimaryColour, Outline, Shadow, Alignment\nStyle: Sign,{font},48,&H000000FF,0,0,7\n\n\
         [Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n\
         Dialogue: 0,0:00:00.00,0:00:09.00,Sign,,0,0,0,,{text}\n"
    )
}

#[track_caller]
fn text_at(client: &mut Client, seconds: f64) -> Value {
    client.run(json!(["seek", seconds, "absolute"]));
    client.get_settled("sub-text")
}

#[track_caller]
fn expect_the_lines(folder: &Folder, arguments: &str) {
    let (_player, mut client) = Client::start(folder, &format!("{arguments} --paused --start 48"));
    let long = "A long line\nin two rows";
    assert_eq!(client.get_settled("sub-text"), long, "{arguments}");
    for (seconds, text) in [(55.4, "最后"), (1.0, "Café, one"), (2.0, ""), (30.0, long), (50.0, "")] {
        assert_eq!(text_at(&mut client, seconds), text, "{arguments} at {seconds}");
        assert_eq!(client.picture(folder, "subtitles").extent_of(WHITE).is_some(), !text.is_empty(), "{arguments}");
    }
    client.run(json!(["frame-back-step"]));
    assert_eq!(client.get_settled("sub-text"), long, "{arguments}");
    assert_eq!(client.picture(folder, "video").extent_of(WHITE), None);
}

#[test]
fn text_is_right_after_any_seek_in_every_format() {
    let folder = with_clip();
    for (codec, name) in [("srt", "b.mkv"), ("ass", "c.mkv"), ("webvtt", "d.mkv"), ("mov_text", "e.mp4")] {
        folder.ffmpeg(&format!("-i a.mp4 -i lines.srt -c:v copy -c:s {codec} -disposition:s default {name}"));
        expect_the_lines(&folder, name);
    }
    folder.ffmpeg("-i lines.srt lines.vtt lines.ass");
    for name in ["lines.srt", "lines.vtt", "lines.ass"] {
        expect_the_lines(&folder, &format!("a.mp4 --sub-file {name}"));
    }
    assert!(folder.convert("b.mkv --frames 20") == folder.convert("a.mp4 --frames 20"));
}

#[test]
fn a_long_line_is_found_by_the_index_in_a_file_too_large_to_read_back() {
    let folder = with_clip();
    folder.ffmpeg("-i a.mp4 -i lines.srt -f lavfi -i anullsrc=r=96000:cl=7.1:d=60 -c copy -c:a pcm_s16le -disposition:s default b.mkv");
    expect_the_lines(&folder, "b.mkv --no-audio");
}

#[test]
fn reverse_play_and_a_delay_keep_the_lines_with_their_frames() {
    let folder = with_clip();
    let (_player, mut client) = Client::start(&folder, "a.mp4 --sub-file lines.srt --sub-delay 1.5 --paused --untimed");
    assert_eq!([1.2, 3.2].map(|seconds| text_at(&mut client, seconds)), ["", "Café, one"]);
    client.run(json!(["set_property", "sub-delay", 0]));
    assert_eq!(text_at(&mut client, 3.2), "A long line\nin two rows");
    client.run(json!(["observe_property", 1, "sub-text"]));
    client.run(json!(["set_property", "speed", -2]));
    client.run(json!(["set_property", "pause", false]));
    let seen = [(); 4].map(|()| client.event("property-change")["data"].take());
    assert_eq!(seen, ["A long line\nin two rows", "", "Café, one", ""]);
}

#[test]
fn a_file_beside_the_video_is_read_however_it_was_saved() {
    let folder = with_clip();
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let windows = format!("\u{feff}{}", SRT.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), utf16(&windows, u16::to_le_bytes), utf16(&windows, u16::to_be_bytes)] {
        folder.write("a.EN.Srt", bytes);
        assert_eq!(text_at(&mut Client::start(&folder, "a.mp4 --paused").1, 1.0), "Café, one");
    }
    for (bytes, codepage, text) in [(&b"Caf\xe9"[..], "cp1252", "Café"), (b"\xd6\xd0\xce\xc4", "cp936", "中文")] {
        folder.write("a.EN.Srt", [b"1\n00:00:01,000 --> 00:00:02,000\n", bytes].concat());
        folder.run("a.mp4 --headless --paused").succeeded().says("a.EN.Srt").says("--sub-codepage");
        let (_player, mut client) = Client::start(&folder, &format!("a.mp4 --paused --sub-codepage {codepage}"));
        assert_eq!(text_at(&mut client, 1.0), text);
    }
}

#[test]
fn broken_subtitles_and_fonts_cost_a_warning_and_not_the_video() {
    let folder = with_clip();
    folder.write("empty.srt", "");
    folder.write("page.srt", "<html><body>Not found</body></html>");
    folder.write("noise.sup", [7; 500]);
    for name in ["empty.srt", "page.srt", "noise.sup", "missing.ass", "."] {
        let run = folder.run(&format!("a.mp4 --sub-file {name} --headless --paused --frame 7 --json")).succeeded();
        assert_eq!(run.says("no subtitles").json()["last_frame"], 7);
    }
    folder.write("sign.ass", script("Nothing Like It", "Sign"));
    folder.ffmpeg("-i a.mp4 -i sign.ass -c copy -attach noise.sup -metadata:s:t mimetype=font/ttf b.mkv");
    let (_player, mut client) = Client::start(&folder, "b.mkv --sid 1 --paused");
    assert!(client.picture(&folder, "subtitles").extent_of(RED).is_some());
}

#[test]
fn a_file_that_cannot_be_read_gives_way_to_the_default_track() {
    let folder = with_clip();
    folder.ffmpeg("-i a.mp4 -i lines.srt -c copy -disposition:s default b.mkv");
    folder.write("b.srt", b"1\n00:00:01,000 --> 00:00:02,000\nCaf\xe9");
    assert_eq!(text_at(&mut Client::start(&folder, "b.mkv --paused").1, 1.0), "Café, one");
}

#[test]
fn webvtt_is_read_past_its_styles_and_notes() {
    let folder = with_clip();
    let blocks = [
        "WEBVTT - title",
        "STYLE\n::cue { color: red }",
        "REGION\nid:top",
        "one\n00:01.000 --> 00:02.000\nFirst",
        "stray",
        "00:03.000 --> 00:04.000\nSecond",
    ];
    folder.write("a.vtt", blocks.join("\n\n").replace('\n', "\r\n"));
    let (_player, mut client) = Client::start(&folder, "a.mp4 --paused");
    assert_eq!([1.0, 3.0].map(|seconds| text_at(&mut client, seconds)), ["First", "Second"]);
}

#[test]
fn plain_letters_keep_their_shape_on_anamorphic_video() {
    let folder = with_clip();
    let widths = ["no", "32:9"].map(|aspect| {
        let arguments = format!("a.mp4 --sub-file lines.srt --paused --start 1 --video-aspect-override {aspect}");
        let [left, _, right, _] =
            Client::start(&folder, &arguments).1.picture(&folder, "subtitles").extent_of(WHITE).unwrap();
        right - left
    });
    assert!(widths[0].abs_diff(widths[1]) <= 2, "{widths:?}");
}

#[test]
fn the_default_track_comes_first_and_then_a_forced_one() {
    let folder = with_clip();
    for (flags, sid) in [(["0", "0"], json!(false)), (["forced", "default"], json!(2)), (["0", "forced"], json!(2))] {
        let [first, second] = flags;
        folder.ffmpeg(&format!(
            "-i a.mp4 -i lines.srt -map 0 -map 1 -map 1 -c copy -default_mode passthrough -disposition:s:0 {first} \
             -disposition:s:1 {second} -metadata:s:s:1 language=fre -metadata:s:s:1 title=Signes b.mkv"
        ));
        assert_eq!(Client::start(&folder, "b.mkv --paused").1.get("sid"), sid, "{flags:?}");
    }
    let (_player, mut client) = Client::start(&folder, "b.mkv --paused --sid no");
    let cycle = ["next", "next", "next", "previous"].map(|step| {
        client.run(json!(["action", format!("{step}-subtitles")]));
        client.get("sid")
    });
    assert_eq!(cycle, [json!(1), json!(2), json!(false), json!(2)]);
    let last = &client.get("track-list")[2];
    assert!(last["type"] == "sub" && last["id"] == 2 && last["lang"] == "fre" && last["selected"] == true, "{last}");
    assert_eq!(folder.json("info b.mkv")["streams"][2]["kind"], "subtitle");
}

#[test]
fn forced_subtitles_follow_the_language_of_the_sound_that_is_heard() {
    let folder = with_clip();
    folder.ffmpeg(
        "-i a.mp4 -f lavfi -i anullsrc=d=1 -i lines.srt -map 0 -map 1 -map 1 -map 2 -map 2 -c copy -c:a flac \
         -default_mode passthrough -disposition:s forced -metadata:s:1 language=eng -metadata:s:2 language=deu \
         -metadata:s:3 language=eng -metadata:s:4 language=ger b.mkv",
    );
    folder.write("alsa.conf", "pcm.!default { type null }");
    for stream in [1, 2] {
        assert_eq!(Client::start(&folder, &format!("b.mkv --paused --audio-stream {stream}")).1.get("sid"), stream);
    }
}

#[test]
fn styles_and_attached_fonts_look_as_from_ffmpegs_filter() {
    let folder = with_clip();
    let installed =
        String::from_utf8(folder.program("fc-match", "-f %{file} DejaVuSerif:bold").output().unwrap().stdout);
    // With another name, the font can come only from the attachment.
    let mut font = std::fs::read(installed.unwrap()).unwrap();
    for (old, new) in [(&b"DejaVu"[..], &b"Privat"[..]), (b"\0D\0e\0j\0a\0V\0u", b"\0P\0r\0i\0v\0a\0t")] {
        while let Some(at) = font.windows(old.len()).position(|bytes| bytes == old) {
            font[at..at + old.len()].copy_from_slice(new);
        }
    }
    folder.write("font.ttf", font);
    folder.write("sign.ass", script("Privat Serif", r"{\pos(100,80)\frz10}Sign {\c&HFFFFFF&\alpha&H80&}here"));
    folder.ffmpeg(
        "-i a.mp4 -i sign.ass -c copy -attach font.ttf -metadata:s:t mimetype=application/x-truetype-font b.mkv",
    );
    let shown = Client::start(&folder, "b.mkv --sid 1 --paused").1.picture(&folder, "subtitles");
    let [attached, plain] = ["b.mkv", "sign.ass"].map(|file| {
        folder.ffmpeg(&format!("-i a.mp4 -vf format=rgb24,subtitles={file} -frames:v 1 expected.png"));
        shown.psnr(&folder.read_image("expected.png"))
    });
    assert!(attached > 45.0 && plain < 30.0, "{attached} dB with the font, and {plain} without");
}

/// Blu-ray subtitles for a screen of 640x360: a white box of 100x20 at (200, 300), from 3 s to 20 s.
fn presentation_graphics() -> Vec<u8> {
    let segment = |seconds: u32, kind: u8, body: &[u8]| {
        [b"PG", &(seconds * 90_000).to_be_bytes()[..], &[0; 4], &[kind], &(body.len() as u16).to_be_bytes(), body]
            .concat()
    };
    let window = [1, 0, 0, 200, 1, 44, 0, 100, 0, 20];
    let rows = [0, 0xC0, 100, 1, 0, 0].repeat(20);
    [
        segment(3, 0x16, &[2, 128, 1, 104, 0x10, 0, 0, 0x80, 0, 0, 1, 0, 0, 0, 0, 0, 200, 1, 44]),
        segment(3, 0x17, &window),
        segment(3, 0x14, &[0, 0, 1, 235, 128, 128, 255]),
        segment(3, 0x15, &[&[0, 0, 0, 0xC0, 0, 0, 124, 0, 100, 0, 20], &rows[..]].concat()),
        segment(3, 0x80, &[]),
        segment(20, 0x16, &[2, 128, 1, 104, 0x10, 0, 1, 0, 0, 0, 0]),
        segment(20, 0x17, &window),
        segment(20, 0x80, &[]),
    ]
    .concat()
}

#[test]
fn the_bitmaps_of_blu_ray_dvd_and_dvb_are_shown_in_their_place() {
    let folder = with_clip();
    folder.write("box.sup", presentation_graphics());
    folder.make("color=black:s=640x360:r=25:d=30", "-c:v mpeg2video a.m2v");
    let inputs = "-copyts -i a.mp4 -fix_sub_duration -i box.sup -c:v copy";
    folder.ffmpeg(&format!("{inputs} -c:s copy bluray.mkv"));
    folder.ffmpeg(&format!("{inputs} -c:s dvdsub dvd.mkv"));
    folder.ffmpeg(&format!("{inputs} -c:s dvbsub dvb.ts"));
    folder.ffmpeg("-copyts -fflags +genpts -i a.m2v -fix_sub_duration -i box.sup -c:v copy -c:s dvdsub -f dvd dvd.vob");
    for arguments in ["a.mp4 --sub-file box.sup", "bluray.mkv", "dvd.mkv", "dvb.ts", "dvd.vob"] {
        let (_player, mut client) = Client::start(&folder, &format!("{arguments} --sid 1 --paused --start 25"));
        for (seconds, is_shown) in [(15.0, true), (21.0, false), (2.0, false), (3.4, true)] {
            client.run(json!(["seek", seconds, "absolute"]));
            let picture = client.picture(&folder, "subtitles");
            // A DVD's palette is in another file, so the colour is a guess.
            let lit = Image::new(640, 360, picture.rgb.iter().map(|&code| if code > 60 { 255 } else { 0 }).collect());
            assert_eq!(lit.extent_of(WHITE), is_shown.then_some([200, 300, 300, 320]), "{arguments} at {seconds}");
        }
    }
}

#[test]
fn a_window_draws_them_at_its_own_resolution_and_above_the_bar() {
    let folder = Folder::new();
    folder.make("color=black:s=160x90:r=5:d=9", "a.mp4");
    folder.write("a.ass", script("sans-serif", r"{\pos(101,150)\p1}m 0 0 l 201 0 201 3 0 3"));
    folder.write("plain.srt", "1\n00:00:00,000 --> 00:00:09,000\n<font color=\"#00ff00\">Plain gy</font>\n");
    let window = Window::open(&folder, "a.mp4 --paused");
    let wait_for_extent = |color, is_right: &dyn Fn([usize; 4]) -> bool| {
        window.wait_for(|screen| {
            require(screen.extent_of(color).is_some_and(is_right), format!("{:?}", screen.extent_of(color)))
        })
    };
    wait_for_extent(RED, &|extent| extent == [101, 150, 302, 153]);
    window.remote().run(json!(["loadfile", "plain.srt"]));
    wait_for_extent([0, 255, 0], &|[_, top, _, bottom]| bottom - top > 12 && bottom <= 360 - 42);
    wait_for(|| require(window.remote().get("sid") == 2, "the file is not chosen"));
    window.quit();
}
