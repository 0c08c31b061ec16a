//! Files that are broken, odd or changing: never a panic, a hang, or garbage without a warning.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::os::unix::ffi::OsStrExt;
use std::process::Stdio;

use crate::common::clips::{X265, count, moving, number_of_rgb};
use crate::common::{Folder, Run};

const H264: &str = "-c:v libx264 -preset veryfast -g 10 -sc_threshold 0";

/// Status 2 and nothing but one line, which names the file and holds `cause`.
#[track_caller]
fn assert_refused(folder: &Folder, name: &str, cause: &str) {
    for command in ["info FILE", "convert FILE -o out.rgb --backend cpu", "FILE --headless"] {
        let run = folder.run(&command.replace("FILE", name)).refused(cause).refused(name);
        assert!(run.log.lines().count() == 1 && run.stdout.is_empty() && !folder.path("out.rgb").exists(), "{run}");
    }
}

fn replaced(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

#[test]
fn what_is_no_video_gets_one_line() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(1);
    folder.write("empty.mp4", "");
    folder.write("folder.mp4/a", "");
    folder.write("notes.txt", "Some words.\n".repeat(500));
    folder.write("noise.mkv", (0..50_000).map(|_| random.u8(..)).collect::<Vec<_>>());
    folder.write("noise.png", folder.read("noise.mkv"));
    folder.write("loop.ffconcat", "ffconcat version 1.0\nfile loop.ffconcat\n");
    folder.make("sine=d=0.2", "sound.wav");
    folder.make(&moving("192x160", 10), &format!("{H264} whole.mp4 {H264} whole.mkv"));
    let (mp4, mkv) = (folder.read("whole.mp4"), folder.read("whole.mkv"));
    folder.write("no_index.mp4", &mp4[..mp4.len() / 2]);
    folder.write("new.mp4", replaced(&replaced(&mp4, b"avc1", b"zzzz"), b"avcC", b"zzzC"));
    folder.write("new.mkv", replaced(&mkv, b"V_MPEG4/ISO/AVC", b"V_LATER/ISO/XYZ"));
    for (name, cause) in [
        ("missing.mp4", "no such file"),
        ("empty.mp4", "empty"),
        ("folder.mp4", "folder"),
        ("/dev/zero", "device"),
        ("notes.txt", "not a video"),
        ("noise.mkv", "not a video"),
        ("loop.ffconcat", "not a video"),
        ("sound.wav", "only sound"),
        ("no_index.mp4", "cut short or still being written"),
        ("new.mp4", "no decoder for its zzzz video"),
        ("new.mkv", "no decoder for its unknown video"),
    ] {
        assert_refused(&folder, name, cause);
    }
    folder.run("info noise.png").refused("noise.png");
}

#[test]
fn a_mislabelled_file_is_read_by_its_content() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 5), &format!("{H264} a.mp4 {H264} a.ts a.y4m"));
    for (right, wrong) in [("a.mp4", "b.yuv"), ("a.mp4", "b.mkv"), ("a.ts", "b.nv12"), ("a.y4m", "b.mp4")] {
        folder.write(wrong, folder.read(right));
        assert!(folder.convert(wrong) == folder.convert(right), "{right} as {wrong}");
    }
}

#[test]
fn a_file_that_is_cut_short_gives_what_it_has_and_says_so() {
    let folder = Folder::new();
    folder.make(&moving("192x160", 40), &format!("{H264} -bf 0 -movflags +faststart a.mp4"));
    folder.ffmpeg("-i a.mp4 -c copy a.mkv -c copy a.ts -c copy a.avi -c copy a.flv a.y4m -c:v mpeg2video a.mpg");
    for name in ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "a.y4m", "a.mpg"] {
        let (bytes, whole) = (folder.read(name), folder.run(&format!("convert {name} -o -")).succeeded());
        assert!(!whole.log.contains("warning"), "{whole}");
        folder.write(name, &bytes[..bytes.len() * 2 / 3]);
        let cut = folder.run(&format!("convert {name} -o -")).succeeded();
        // These pass for whole if they are cut where a frame ends.
        let is_whole = ["a.ts", "a.mpg", "a.avi", "a.flv"].contains(&name) && whole.stdout.starts_with(&cut.stdout);
        assert!(is_whole || cut.log.contains("warning"), "{cut}");
        let early = 192 * 160 * 3 * 15;
        assert!(cut.stdout.len() < whole.stdout.len() && cut.stdout[..early] == whole.stdout[..early], "{cut}");
    }
}

#[test]
fn damage_is_reported_and_playing_goes_on_past_it() {
    let folder = Folder::new();
    folder.make(&moving("192x160", 40), &format!("{H264} -bf 0 whole.ts"));
    let mut bytes = folder.read("whole.ts");
    let middle = bytes.len() * 2 / 5;
    bytes[middle..middle + 600].fill(0x55);
    folder.write("a.ts", bytes);

    let run = folder.run("convert a.ts -o - --json").succeeded().says("damaged frame(s)");
    let first = run.json_aside()["damaged_frames"][0].as_u64().unwrap() as usize;
    let (whole, frame) = (folder.convert("whole.ts"), 192 * 160 * 3);
    assert!(run.stdout[..first * frame] == whole[..first * frame], "a frame before {first} is wrong");
    assert!(run.stdout.ends_with(&whole[30 * frame..]), "the frames after the next keyframe are wrong");

    let compared = folder.run("compare whole.ts a.ts --json").ended_with(1).says("damaged frame(s)");
    assert_eq!(compared.json()["damaged_frames"]["b"][0], first);
    let played = folder.run("a.ts --headless --untimed --json").succeeded().says("damaged").json();
    assert!(played["frames_damaged"] != 0 && played["frames_shown"] == run.json_aside()["frames"], "{played}");
}

#[test]
fn a_packet_that_a_container_has_lost_is_reported() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 20), "-c:v mjpeg a.avi");
    let mut bytes = folder.read("a.avi");
    let chunk = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"00dc")).nth(10).unwrap();
    bytes[chunk..chunk + 8].fill(0);
    folder.write("a.avi", bytes);
    folder.run("convert a.avi -o -").succeeded().says("19 are left");
}

/// `LUMAPLAY_DAMAGE_SEEDS` makes it a longer search.
#[test]
fn random_damage_causes_no_crash_or_hang() {
    let folder = Folder::new();
    let outputs = format!(
        "{H264} a.mp4 {H264} a.h264 {X265}:keyint=5 a.ts -c:v mpeg2video -bf 2 -g 6 a.mpg -c:v mpeg4 -bf 2 a.avi \
         -c:v libvpx-vp9 -deadline realtime a.webm"
    );
    folder.make(&moving("64x64", 12), &outputs);
    let seeds = std::env::var("LUMAPLAY_DAMAGE_SEEDS").map_or(4, |count| count.parse().unwrap());
    for (seed, extension) in (0..seeds).flat_map(|seed| ["mp4", "h264", "ts", "mpg", "avi", "webm"].map(|e| (seed, e)))
    {
        let (mut bytes, mut random) = (folder.read(&format!("a.{extension}")), fastrand::Rng::with_seed(seed));
        for _ in 0..1 << random.u8(..7) {
            let at = random.usize(..bytes.len());
            bytes[at] = [0, 1, 255, random.u8(..)][random.usize(..4)];
        }
        let name = format!("seed{seed}.{extension}");
        folder.write(&name, bytes);
        let run = folder.run(&format!("convert {name} --frames 0-,0 --to source -o /dev/null"));
        assert!(matches!(run.status, Some(0 | 2)) && !run.log.contains("panicked"), "{run}");
    }
}

#[test]
fn what_is_past_the_limits_is_refused_and_what_is_at_them_is_not() {
    let folder = Folder::new();
    folder.write("huge.y4m", "YUV4MPEG2 W99999 H99999 F25:1\nFRAME\n");
    folder.write("hollow.y4m", "YUV4MPEG2 W16384 H16384 F25:1\nFRAME\nabc");
    folder.make("color=s=16386x2:d=0.04", "-c:v ffv1 wide.mkv wide.png");
    for name in ["huge.y4m", "wide.mkv", "wide.png"] {
        assert_refused(&folder, name, "16384x16384");
    }
    assert_refused(&folder, "hollow.y4m", "takes 402653184 bytes");

    folder.write("white", [235; 2 * 16384]);
    for size in ["16384x2", "2x16384"] {
        assert!(folder.convert(&format!("white --size {size} --format gray --range limited")) == [255; 6 * 16384]);
    }
    for frames in ["0-18446744073709551615", "0-,1"] {
        folder.run(&format!("convert white --size 16384x2 --format gray --frames {frames} -o -")).refused("no frame");
    }
}

#[test]
fn any_name_will_do() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 1), &format!("{H264} a.mp4 a.y4m a.png"));
    for extension in ["mp4", "y4m", "png"] {
        let (bytes, right) = (folder.read(&format!("a.{extension}")), folder.convert(&format!("a.{extension}")));
        for stem in [&b"two words"[..], b"concat:a", b"pattern:bars", b"100%d %s", b"-v", b"\xff\xfe", b"a\nb|*?#"] {
            let name = |ending: &str| OsStr::from_bytes(&[stem, b".", ending.as_bytes()].concat()).to_owned();
            fs::write(folder.path(name(extension)), &bytes).unwrap();
            let run = Run::of(folder.command("convert -o - --").arg(name(extension))).succeeded();
            assert!(run.stdout == right, "{run}");
        }
    }
    let odd = OsStr::from_bytes(b"\xff: a.rgb");
    Run::of(folder.command("convert a.png -o").arg(odd)).succeeded();
    assert!(fs::read(folder.path(odd)).unwrap() == folder.convert("a.png"));
    Run::of(folder.command("--headless --").arg(OsStr::from_bytes(b"\xff\xfe.mp4"))).succeeded();
}

#[test]
fn text_from_files_cannot_steer_the_terminal() {
    let (folder, escape) = (Folder::new(), "\x1b]0;title\x07\u{9b}31m");
    let name = format!("{escape}.mkv");
    folder.make(&moving("64x48", 1), &format!("-f lavfi -i sine=d=0.1 -metadata:s:a title={escape} -c:a flac {name}"));
    folder.write(&format!("{escape}.y4m"), format!("YUV4MPEG2 W2 H2 C{escape}\n"));
    for arguments in [
        format!("info {name}"),
        format!("info {name} --json"),
        format!("info {escape}.y4m"),
        format!("info missing{name}"),
        format!("compare {name} pattern:bars --b-size 64x48 --csv -"),
        format!("{name} --headless -v"),
        format!("info {name} \x1b[31m"),
    ] {
        let run = Run::of(folder.command(&arguments).env("CLICOLOR_FORCE", "1"));
        let printed = run.text() + &run.log;
        assert!(!printed.is_empty() && printed.chars().all(|c| c == '\n' || !c.is_control()), "{printed:?}");
    }
    folder.run(&format!("info {name}")).succeeded().says("flac, \\u{1b}]0;title");
}

#[test]
fn no_file_can_open_a_network_address() {
    let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.ts", listener.local_addr().unwrap());
    let hls = |lines: &str| format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n{lines}\n#EXT-X-ENDLIST\n");
    folder.make(&moving("64x48", 5), &format!("{H264} a.ts"));
    folder.write("local.m3u8", hls("#EXTINF:1,\na.ts"));
    assert!(folder.convert("local.m3u8") == folder.convert("a.ts"));

    folder.write("segment.m3u8", hls(&format!("#EXTINF:1,\n{url}")));
    folder.write("key.m3u8", hls(&format!("#EXT-X-KEY:METHOD=AES-128,URI=\"{url}\"\n#EXTINF:1,\na.ts")));
    folder.write("master.m3u8", format!("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{url}\n"));
    folder.write("list.ffconcat", format!("ffconcat version 1.0\nfile '{url}'\n"));
    folder.write("nested.ffconcat", "ffconcat version 1.0\nfile segment.m3u8\n");
    folder.write(
        "a.mpd",
        format!(
            "<MPD profiles='urn:mpeg:dash:profile:isoff-on-demand:2011' type='static' mediaPresentationDuration='PT1S'>\
             <Period><AdaptationSet mimeType='video/mp4'><Representation id='1' bandwidth='1'><BaseURL>{url}</BaseURL>\
             </Representation></AdaptationSet></Period></MPD>"
        ),
    );
    for name in [&url, "segment.m3u8", "key.m3u8", "master.m3u8", "list.ffconcat", "nested.ffconcat", "a.mpd"] {
        // With a proxy set, a request would go elsewhere and not be seen.
        Run::of(folder.command(&format!("info {name}")).env_remove("http_proxy")).refused(name);
        assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock, "{name} made a connection");
    }
}

#[test]
fn a_live_playlist_is_not_waited_for() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 5), &format!("{H264} a.ts"));
    for (segment, cause) in [("a.ts", "live playlist"), ("missing.ts", "live.m3u8")] {
        folder.write("live.m3u8", format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{segment}\n"));
        folder.run("info live.m3u8").refused(cause);
    }
}

/// Converts `name` into a pipe that holds less than a frame, and calls `change` while the first frame is stuck in it.
/// Returns the status, the log, and the number that each frame shows.
fn convert_while(folder: &Folder, name: &str, change: impl FnOnce(&mut File)) -> (Option<i32>, String, Vec<usize>) {
    let mut command = folder.command(&format!("convert {name} -o - --threads 1"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    change(&mut File::options().append(true).open(folder.path(name)).unwrap());
    let output = child.wait_with_output().unwrap();
    let numbers = output.stdout.chunks(192 * 160 * 3).map(|frame| number_of_rgb([frame[0]; 3])).collect();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned(), numbers)
}

/// Files of 60 frames that are too large for any read buffer.
fn large_files(folder: &Folder) -> [&'static str; 4] {
    let padded = "-c:v mpeg2video -b:v 4M -minrate 4M -maxrate 4M -bufsize 400k";
    folder.make(&count(60, 25), &format!("a.y4m -f rawvideo a_192x160_yuv420p.yuv {padded} a.ts {padded} a.mkv"));
    ["a.y4m", "a_192x160_yuv420p.yuv", "a.ts", "a.mkv"]
}

#[test]
fn a_file_that_shrinks_while_it_is_read_ends_with_a_message() {
    let folder = Folder::new();
    for name in large_files(&folder) {
        let halve = |file: &mut File| file.set_len(file.metadata().unwrap().len() / 2).unwrap();
        let (status, log, numbers) = convert_while(&folder, name, halve);
        assert!(status == Some(2) && log.contains("has shrunk"), "{name}: {log}");
        assert!(
            (20..40).contains(&numbers.len()) && numbers.iter().copied().eq(0..numbers.len()),
            "{name}: {numbers:?}"
        );
    }
}

#[test]
fn a_file_that_grows_while_it_is_read_gives_the_frames_that_it_had() {
    let folder = Folder::new();
    for name in large_files(&folder) {
        let bytes = folder.read(name);
        let (early, late) = bytes.split_at(bytes.len() / 2 + 1000);
        folder.write(name, early);
        let (status, log, numbers) = convert_while(&folder, name, |file| file.write_all(late).unwrap());
        assert!(status == Some(0) && log.contains("still being written"), "{name}: {log}");
        assert!(
            (20..40).contains(&numbers.len()) && numbers.iter().copied().eq(0..numbers.len()),
            "{name}: {numbers:?}"
        );
    }
}

#[test]
fn a_raw_file_of_a_hundred_gigabytes_gives_its_last_frame() {
    let (folder, frames) = (Folder::new(), 32_151);
    let mut file = File::options().create(true).append(true).open(folder.path("a_1920x1080_yuv420p.yuv")).unwrap();
    file.set_len((frames - 1) * 3_110_400).unwrap();
    file.write_all(&vec![128; 3_110_400]).unwrap();
    assert_eq!(folder.json("info a_1920x1080_yuv420p.yuv")["frames"], frames);
    folder.picture(&format!("a_1920x1080_yuv420p.yuv --frames {}", frames - 1)).is_all([130; 3], 0).unwrap();
}
