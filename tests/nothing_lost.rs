//! No output replaces a file unasked, none replaces an input, and none is left half written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::Stdio;

use crate::common::clips::moving;
use crate::common::{Folder, Process, Run, require, wait_for};
use lumaplay::{Backend, RgbFormat, Video};

fn with_clip() -> Folder {
    let folder = Folder::new();
    folder.make(&moving("192x160", 5), "a.y4m -frames:v 1 -pix_fmt rgb24 -f rawvideo theirs.rgb");
    fs::create_dir(folder.path("out")).unwrap();
    folder
}

fn outputs(folder: &Folder) -> Vec<fs::DirEntry> {
    fs::read_dir(folder.path("out")).unwrap().map(Result::unwrap).collect()
}

/// Every way to write a file, with the extension that it is given.
const WRITERS: [(&str, &str); 5] = [
    ("convert a.y4m -o", "rgb"),
    ("convert a.y4m -o", "y4m"),
    ("convert a.y4m --frames 0 -o", "png"),
    ("compare a.y4m a.y4m --csv", "csv"),
    ("diagnose a.y4m theirs.rgb -o", "png"),
];

#[test]
fn a_file_is_replaced_only_with_force() {
    let folder = with_clip();
    let numbered = ("convert a.y4m -o out/%d.png".to_owned(), "out/3.png".to_owned());
    let single = WRITERS.map(|(command, extension)| (format!("{command} old.{extension}"), format!("old.{extension}")));
    for (command, name) in single.into_iter().chain([numbered]) {
        folder.write(&name, "precious");
        folder.run(&command).refused("--force");
        assert_eq!(folder.read(&name), b"precious", "{command}");
        let forced = folder.run(&format!("{command} --force"));
        assert!(forced.status != Some(2) && folder.read(&name).len() > 100, "{forced}");
    }
}

#[test]
fn an_input_is_not_replaced_even_with_force() {
    let folder = with_clip();
    let inputs = || [folder.read("a.y4m"), folder.read("theirs.rgb")];
    let before = inputs();
    std::os::unix::fs::symlink("a.y4m", folder.path("0.y4m")).unwrap();
    for command in [
        "convert a.y4m -o ./out/../a.y4m",
        "convert a.y4m -o %d.y4m",
        "compare pattern:bars 0.y4m --csv a.y4m",
        "diagnose a.y4m theirs.rgb -o theirs.rgb",
    ] {
        folder.run(&format!("{command} --force")).refused("is an input");
    }
    let redirected = File::open(folder.path("a.y4m")).unwrap();
    Run::of(folder.command("convert - -o a.y4m --force").stdin(redirected)).refused("is an input");
    assert!(inputs() == before);
}

/// Starts to convert from a pipe, and returns with some frames written and the pipe still open.
fn start_converting(folder: &Folder, signal_option: &str) -> (Process, io::PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    let mut command = folder.program("env", signal_option);
    command.arg(folder.command("").get_program()).args("convert - -o out/a.rgb --force".split(' '));
    let process = Process::start(command.stdin(reader));
    writer.write_all(&folder.read("a.y4m")).unwrap();
    let is_half_written = |file: fs::DirEntry| {
        let is_output = file.path().read_link().is_ok_and(|path| path.starts_with(folder.path("out")));
        is_output && file.path().metadata().is_ok_and(|file| file.len() > 100)
    };
    let open_files = || fs::read_dir(format!("/proc/{}/fd", process.id())).unwrap().flatten();
    wait_for(|| require(open_files().any(is_half_written), "nothing is being written"));
    (process, writer)
}

fn send(folder: &Folder, signal: &str, process: &Process) {
    Run::of(folder.program("sh", "-c").arg(format!("kill -{signal} {}", process.id()))).succeeded();
}

#[test]
fn a_signal_leaves_the_old_file_and_no_other() {
    let folder = with_clip();
    folder.write("out/a.rgb", "precious");
    let statuses = [("HUP", 129), ("INT", 130), ("QUIT", 131), ("TERM", 143), ("XCPU", 152)];
    for (signal, status) in statuses.map(|(signal, status)| (signal, Some(status))).into_iter().chain([("KILL", None)])
    {
        let (mut process, _pipe) = start_converting(&folder, "--default-signal");
        send(&folder, signal, &process);
        assert_eq!(process.wait().status, status, "{signal}");
        assert_eq!((outputs(&folder).len(), folder.read("out/a.rgb")), (1, b"precious".into()), "{signal}");
    }
}

#[test]
fn a_signal_that_the_parent_ignores_stays_ignored() {
    let folder = with_clip();
    let (mut process, mut pipe) = start_converting(&folder, "--ignore-signal=HUP");
    send(&folder, "HUP", &process);
    pipe.write_all(&[b"FRAME\n", &[0; 192 * 160 * 3 / 2][..]].concat()).unwrap();
    drop(pipe);
    process.wait().succeeded();
    assert_eq!(folder.read("out/a.rgb").len(), 6 * 192 * 160 * 3);
}

#[test]
fn a_pipe_that_stalls_holds_no_error_back() {
    let folder = with_clip();
    folder.make("testsrc2=s=64x64:d=1", "small.y4m");
    folder.write("out/0.png", "precious");
    for (command, cause) in [("compare - small.y4m", "64x64"), ("convert - -o out/%d.png", "--force")] {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut process = Process::start(folder.command(command).stdin(reader));
        writer.write_all(&folder.read("a.y4m")[..2 * 192 * 160]).ok();
        process.wait().refused(cause);
    }
}

#[test]
fn a_pipe_that_breaks_off_gives_every_whole_frame_and_then_the_error() {
    let folder = with_clip();
    for mode in ["off", "auto", "on"] {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut process =
            Process::start(folder.command(&format!("convert - --deinterlace {mode} --to rgb24 -o -")).stdin(reader));
        writer.write_all(&[folder.read("a.y4m"), b"JUNK\n".repeat(20_000)].concat()).ok();
        drop(writer);
        assert_eq!(process.wait().ended_with(2).stdout.len(), 5 * 192 * 160 * 3, "{mode}");
    }
}

#[test]
fn running_out_of_memory_or_threads_is_one_line_and_leaves_no_file() {
    let folder = with_clip();
    // One frame of this takes 1.5 GiB as RGB, and each thread asks for a stack as large as the limit.
    File::create(folder.path("a_16384x16384_gray.raw")).unwrap().set_len(1 << 28).unwrap();
    for (input, stack_bytes) in [("a_16384x16384_gray.raw --to rgb48le", "2000000"), ("a.y4m", "1500000000")] {
        let mut command = folder.program("prlimit", "--as=1500000000");
        command.arg(folder.command("").get_program()).env("RUST_MIN_STACK", stack_bytes);
        command.args(format!("convert {input} -o out/a.rgb --backend cpu --threads 2 -q").split(' '));
        let run = Run::of(&mut command).refused("out of memory");
        assert_eq!((run.log.lines().count(), outputs(&folder).len()), (1, 0), "{run}");
    }
}

/// Which allocation fails depends on the limit, so a range of limits is tried.
#[test]
fn a_decoder_that_runs_out_of_memory_gives_no_wrong_frames() {
    let folder = with_clip();
    folder.make(&moving("3840x2160", 6), "-c:v libx264 -preset ultrafast a.mp4");
    let expected = folder.convert("a.mp4 --to source");
    for megabytes in (250..550).step_by(15) {
        let mut command = folder.program("prlimit", &format!("--as={megabytes}000000"));
        command.arg(folder.command("").get_program()).args("convert a.mp4 --to source -o - --threads 2".split(' '));
        let run = Run::of(&mut command);
        assert!(run.status != Some(0) || run.stdout == expected, "{run}");
        assert!(run.status.is_some() && !run.log.contains("damaged"), "{run}");
    }
}

/// A limit on the size of files makes a write fail halfway, as a full disk does.
#[test]
fn a_full_disk_leaves_the_old_file_and_no_other() {
    let folder = with_clip();
    let program = folder.command("").get_program().to_owned();
    for (command, extension) in WRITERS {
        let name = format!("out/a.{extension}");
        folder.write(&name, "precious");
        let script = format!("exec prlimit --fsize=100 \"$0\" {command} {name} --force");
        let output = folder.program("sh", "-c").arg(script).arg(&program).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && log.contains(&format!("{name}: File too large")), "{log}");
        assert_eq!((outputs(&folder).len(), folder.read(&name)), (1, b"precious".into()));
        fs::remove_file(folder.path(name)).unwrap();
    }
    folder.run("convert a.y4m -o /dev/full").refused("No space left");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = with_clip();
    for command in [
        "convert a.y4m -o - --backend cpu",
        "convert a.y4m -o - --y4m --backend cpu",
        "compare a.y4m a.y4m --csv - --backend cpu",
        "info a.y4m --json",
        "completions bash",
        "--list-keys",
        "--help",
    ] {
        let (_, writer) = io::pipe().unwrap();
        let output = folder.command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{command}");
    }
}

#[test]
fn a_check_keeps_its_verdict_when_a_pipe_is_closed() {
    let folder = with_clip();
    folder.ffmpeg("-i a.y4m -vf negate b.y4m");
    folder.write("right.rgb", folder.convert("a.y4m --frames 0"));
    for (command, status) in [
        ("compare a.y4m b.y4m", 1),
        ("compare a.y4m b.y4m --csv -", 1),
        ("compare a.y4m b.y4m --csv /dev/stderr", 1),
        ("compare a.y4m b.y4m --per-frame --json", 1),
        ("compare a.y4m a.y4m --csv - --json", 0),
        ("compare a.y4m missing.y4m --csv -", 2),
        ("diagnose b.y4m right.rgb", 1),
        ("diagnose b.y4m right.rgb -o - --json", 1),
        ("diagnose a.y4m right.rgb -o -", 0),
    ] {
        let closed = || io::pipe().unwrap().1;
        let ended = folder.command(command).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{command}");
    }
}

#[test]
fn a_file_that_an_input_lists_is_not_replaced() {
    let folder = with_clip();
    let (clip, codec) = (moving("192x160", 30), "-c:v libx264 -g 5 -b:v 200k");
    folder.write("hls/key", [7; 16]);
    folder.write("dash/0/keep", "");
    folder.make(&clip, &format!("{codec} -hls_time 0.2 -hls_segment_type fmp4 -master_pl_name all.m3u8 hls/a.m3u8"));
    folder.make(&clip, &format!("{codec} -seg_duration 0.2 -media_seg_name $RepresentationID$/$Time$.m4s dash/a.mpd"));
    folder.make(&clip, &format!("{codec} -seg_duration 0.2 -use_template 0 -init_seg_name list.m4s dash/list.mpd"));
    folder.make(&clip, &format!("{codec} -single_file 1 dash/one.mpd"));
    let playlist = String::from_utf8(folder.read("hls/a.m3u8")).unwrap();
    folder.write("hls/key.m3u8", playlist.replace("a1.m4s", "a1.m4s\n#EXT-X-KEY:METHOD=AES-128,URI=\"key\""));
    folder.write("parts/0.y4m", folder.read("a.y4m"));
    folder.write("parts/inner.ffconcat", "ffconcat version 1.0\r\n  file '0'.y\\4m\r\n");
    folder.write("list.ffconcat", "ffconcat version 1.0\nfile a.y4m\nfile parts/inner.ffconcat\n");
    for (input, member) in [
        ("list.ffconcat", "a.y4m"),
        ("list.ffconcat", "parts/inner.ffconcat"),
        ("list.ffconcat", "parts/0.y4m"),
        ("hls/all.m3u8", "hls/a.m3u8"),
        ("hls/all.m3u8", "hls/init.mp4"),
        ("hls/all.m3u8", "hls/a2.m4s"),
        ("hls/key.m3u8", "hls/key"),
        ("dash/a.mpd", "dash/init-stream0.m4s"),
        ("dash/a.mpd", "dash/0/5120.m4s"),
        ("dash/list.mpd", "dash/list.m4s"),
        ("dash/list.mpd", "dash/chunk-stream0-00003.m4s"),
        ("dash/one.mpd", "dash/one-stream0.mp4"),
    ] {
        let before = folder.read(member);
        folder.run(&format!("compare a.y4m {input} --frames 0 --force --csv {member}")).refused("is an input");
        folder.run(&format!("diagnose {input} theirs.rgb --force -o {member}")).refused("is an input");
        assert!(folder.read(member) == before, "{member}");
    }
    folder.run("convert list.ffconcat --frames 0 --force -o parts/0.y4m").refused("is an input");
    folder.run("convert list.ffconcat --force -o parts/%d.y4m").refused("is an input");
    folder.write("dash/0/other.m4s", "no member");
    folder.run("convert dash/a.mpd --force -o dash/0/other.m4s").succeeded();
}

/// Each kind of file, as `a` with 40 frames, and with other pictures as `same` with 40 and `longer` with 60.
fn versions(folder: &Folder) -> [&'static str; 3] {
    for (name, frames, filter) in [("a", 40, "null"), ("same", 40, "negate"), ("longer", 60, "negate")] {
        let outputs =
            format!("{name}.y4m -f rawvideo {name}_192x160_yuv420p.yuv -c:v mpeg2video -q:v 1 -g 1 {name}.ts");
        folder.make(&format!("{},{filter}", moving("192x160", frames)), &outputs);
    }
    [".y4m", "_192x160_yuv420p.yuv", ".ts"]
}

/// Converts `input` into a pipe that holds less than a frame, and runs `script` while the first frame is stuck in it.
fn convert_during(folder: &Folder, input: &str, script: &str) -> std::process::Output {
    let mut command = folder.command(&format!("convert {input} -o - --threads 1"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut first = [0];
    child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
    Run::of(folder.program("sh", "-c").arg(script)).succeeded();
    let mut output = child.wait_with_output().unwrap();
    output.stdout.insert(0, first[0]);
    output
}

#[test]
fn an_input_that_is_overwritten_stops_the_conversion() {
    let folder = Folder::new();
    let stops = |input: &str, script: &str| {
        let output = convert_during(&folder, input, script);
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && log.contains("was overwritten"), "{script}: {log}");
    };
    for ending in versions(&folder) {
        let input = format!("input{ending}");
        for script in [
            format!("cp same{ending} {input}"),
            format!("cp -p longer{ending} {input}"),
            format!("head -c 100000 longer{ending} > {input}"),
            format!("printf xy | dd of={input} bs=1 seek=200001 conv=notrunc"),
            format!("mv {input} moved; cp longer{ending} moved"),
        ] {
            folder.write(&input, folder.read(&format!("a{ending}")));
            stops(&input, &script);
        }
    }
    folder.write("list.ffconcat", "ffconcat version 1.0\nfile a.y4m\n");
    stops("list.ffconcat", "cp same.y4m a.y4m");
}

#[test]
fn a_new_name_or_mode_does_not_stop_the_conversion() {
    let folder = Folder::new();
    for ending in versions(&folder) {
        let expected = folder.convert(&format!("a{ending}"));
        let script = format!("chmod 600 a{ending}; ln -f a{ending} link; mv a{ending} b; cp longer{ending} a{ending}");
        let output = convert_during(&folder, &format!("a{ending}"), &script);
        assert!(output.status.success() && output.stdout == expected, "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn an_input_that_is_overwritten_stops_a_comparison_and_the_library() {
    let folder = Folder::new();
    for ending in versions(&folder) {
        let (input, piped) = (format!("a{ending}"), folder.read("same.y4m"));
        let mut video = Video::builder(RgbFormat::Rgb24).backend(Backend::Cpu).open(folder.path(&input)).unwrap();
        video.frame(0).unwrap();
        let (reader, mut writer) = io::pipe().unwrap();
        let mut process = Process::start(folder.command(&format!("compare {input} - --csv out.csv")).stdin(reader));
        // The pipe takes this much only once the comparison is under way.
        writer.write_all(&piped[..piped.len() / 2]).unwrap();
        folder.write(&input, folder.read(&format!("longer{ending}")));
        writer.write_all(&piped[piped.len() / 2..]).ok();
        drop(writer);
        process.wait().refused("was overwritten");
        assert!(!folder.path("out.csv").exists());
        assert!(video.frame(1).unwrap_err().to_string().contains("was overwritten"));
    }
}

#[test]
fn y4m_gives_the_rgb_of_its_source() {
    let folder = Folder::new();
    let hdr10 = "-colorspace bt2020nc -color_primaries bt2020 -color_trc smpte2084 -pix_fmt yuv420p10le \
                 -c:v libx265 -preset ultrafast -x265-params log-level=none:chromaloc=2:max-cll=1650,400:\
                 master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,1)";
    for (size, options) in [
        // Four digits in each side make the longest header.
        ("1024x1000", hdr10.to_owned()),
        ("1024x1000", format!("-color_range pc {hdr10}")),
        ("192x160", format!("-vf setsar=64/45 {hdr10}")),
        ("192x160", "-colorspace bt2020nc -color_primaries bt2020 -color_trc arib-std-b67 -c:v libx264".into()),
        ("192x160", "-colorspace bt709 -color_primaries smpte432 -chroma_sample_location top -c:v libx264".into()),
        ("1280x720", "-pix_fmt yuvj422p -c:v mjpeg".into()),
        ("192x160", "-pix_fmt gray -color_range tv -c:v ffv1".into()),
    ] {
        folder.make(&format!("testsrc2=s={size}:r=60000/1001"), &format!("-frames:v 1 {options} a.mkv"));
        folder.run("convert a.mkv -o a.y4m --force").succeeded();
        let y4m = folder.read("a.y4m");
        let header = String::from_utf8_lossy(y4m.split(|&byte| byte == b'\n').next().unwrap());
        // This is the limit of FFmpeg 5.1, whichever FFmpeg runs here.
        assert!(header.len() < 96 && header.contains("F60000:1001"), "{header}");
        assert!(folder.convert("a.y4m") == folder.convert("a.mkv"), "{header}");
        assert!(folder.ffmpeg("-i a.y4m -f rawvideo -") == folder.ffmpeg("-i a.mkv -f rawvideo -"), "{header}");
        assert!(!options.contains("max-cll") || header.ends_with(" XCICP=9,16,9,2,4000,.0001,1650"), "{header}");
    }
}

#[test]
fn y4m_does_not_hide_a_colour_that_it_cannot_give() {
    let folder = Folder::new();
    let part = |matrix| folder.make(&moving("192x160", 2), &format!("-colorspace {matrix} -c:v libx264 -f h264 -"));
    folder.write("joined.h264", [part("bt709"), part("bt470bg")].concat());
    folder.run("convert joined.h264 -o a.y4m").refused("frame 2 changes from bt709 limited range to bt601");
    folder.write("constant.h264", part("bt2020c"));
    folder.run("convert constant.h264 -o a.y4m").succeeded();
    folder.run("convert a.y4m -o a.rgb").refused("BT.2020 constant luminance");
}

#[test]
fn y4m_lasts_as_long_as_its_source() {
    let folder = Folder::new();
    let rate_of = |arguments: &str| {
        let y4m = folder.convert(&format!("{arguments} --y4m"));
        String::from_utf8_lossy(&y4m[..60]).split(' ').find(|word| word.starts_with('F')).unwrap().to_owned()
    };
    for container in ["mkv", "mp4", "ts"] {
        let name = format!("a.{container}");
        folder.make("testsrc2=s=64x48:r=30000/1001", &format!("-frames:v 50 -c:v libx264 {name}"));
        for frames in ["0-", "7", "3-5,20,41-30"] {
            assert_eq!(rate_of(&format!("{name} --frames {frames}")), "F30000:1001", "{name} {frames}");
        }
        // A pause of a second after frame 19 makes 50 frames last three seconds.
        folder
            .make(&moving("64x48", 50), &format!("-vf setpts=PTS+gte(N\\,20)/TB -vsync vfr -c:v libx264 -bf 0 {name}"));
        assert_eq!((rate_of(&name), rate_of(&format!("{name} --frames 25-34"))), ("F50:3".into(), "F25:1".into()));
        folder.run(&format!("convert {name} -o a.y4m --force")).succeeded();
        let compared = folder.json(&format!("compare {name} a.y4m"));
        assert!(compared["identical"] == true && compared["frames"] == 50, "{compared}");
    }
}
