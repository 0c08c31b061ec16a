use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::base::Result;
use crate::frame::{FrameInfo, Scan};
use crate::media::color::{ColorSettings, ColorTags};
use crate::media::format::{Layout, PixelFormat};
use crate::media::time::Ratio;
use crate::sys::programs::output_of;

fn save(path: &Path, overwrite: bool, inputs: &[&Path], bytes: &[u8]) -> Result<()> {
    let mut file = Destination::create(path, overwrite, &Inputs::new(inputs))?;
    file.write_all(bytes).unwrap();
    file.commit()
}

fn names(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// Writes a frame of each number and size, and gives all their samples.
fn write_frames(path: &Path, format: PixelFormat, frames: &[(usize, &str)]) -> Result<Vec<u8>> {
    let (mut writer, mut all) =
        (FrameWriter::create(Container::of(path), path, false, Inputs::default(), "29.97".parse()?)?, Vec::new());
    for &(number, size) in frames {
        let size = size.parse()?;
        let bytes: Vec<_> = (0..Layout::tight(format, size).frame_bytes()).map(|at| (at * 7 + number) as u8).collect();
        let aspect = Ratio::new(16, 15).unwrap();
        let info = FrameInfo { aspect, scan: Scan::TopFieldFirst, ..FrameInfo::plain(format) };
        let color = ColorSettings::default().resolve(ColorTags::default(), format, size);
        let mut png = Vec::new();
        let is_png = Container::of(path) == Container::Png;
        if is_png {
            write_png(&mut png, size, format, &bytes).map_err(crate::base::Error::io(path))?;
        }
        writer.write(number, &OutputFrame { format, size, info, color }, if is_png { &png } else { &bytes })?;
        all.extend(bytes);
    }
    writer.finish().map(|()| all)
}

fn run(program: &str, before: &str, path: &Path, after: &str) -> Vec<u8> {
    output_of(Command::new(program).args(before.split(' ')).arg(path).args(after.split(' '))).stdout
}

#[test]
fn an_existing_file_is_replaced_only_when_asked_and_when_complete() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out");
    let mut slower = Destination::create(&path, false, &Inputs::default()).unwrap();
    slower.write_all(b"late").unwrap();
    save(&path, false, &[], b"old").unwrap();
    assert!(slower.commit().unwrap_err().to_string().contains("--force"));
    assert!(save(&path, false, &[], b"new").unwrap_err().to_string().contains("--force"));
    Destination::create(&path, true, &Inputs::default()).unwrap().write_all(&[0; 1 << 16]).unwrap();
    assert_eq!((fs::read(&path).unwrap(), names(&folder)), (b"old".into(), vec!["out".into()]));
    save(&path, true, &[], b"new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
}

#[test]
fn a_named_temporary_file_is_renamed_or_removed() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("out");
    let save = |bytes: &[u8], overwrite| {
        let (mut file, staging) = staging::Staging::named(folder.path(), |path| fs::File::create_new(path)).unwrap();
        file.write_all(bytes).unwrap();
        assert!(names(&folder)[0].ends_with(".part"));
        let is_saved = staging.persist(&file, &path, overwrite).is_ok();
        assert_eq!(names(&folder), ["out"]);
        (is_saved, fs::read(&path).unwrap())
    };
    assert_eq!(save(b"old", false), (true, b"old".into()));
    assert_eq!(save(b"new", false), (false, b"old".into()));
    assert_eq!(save(b"new", true), (true, b"new".into()));
}

#[test]
fn an_input_is_never_replaced_under_any_name() {
    let folder = TempDir::new().unwrap();
    let [input, hard, soft] = ["in", "hard", "soft"].map(|name| folder.path().join(name));
    fs::write(&input, b"input").unwrap();
    fs::hard_link(&input, &hard).unwrap();
    symlink(&input, &soft).unwrap();
    for (output, input) in [(&input, &input), (&hard, &input), (&soft, &input), (&input, &soft)] {
        assert!(save(output, true, &[input], b"").unwrap_err().to_string().contains("is an input"));
    }
}

#[test]
fn permissions_are_the_usual_ones_and_links_stay_links() {
    let folder = TempDir::new().unwrap();
    let [usual, ours, link] = ["usual", "ours", "link"].map(|name| folder.path().join(name));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    fs::write(&usual, b"").unwrap();
    save(&ours, false, &[], b"").unwrap();
    assert_eq!(mode(&ours), mode(&usual));
    fs::set_permissions(&ours, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&ours, &link).unwrap();
    save(&link, true, &[], b"new").unwrap();
    assert_eq!((mode(&ours), fs::read(&ours).unwrap(), link.is_symlink()), (0o640, b"new".into(), true));
}

#[test]
fn devices_and_pipes_are_written_directly() {
    save(Path::new("/dev/null"), false, &[], b"gone").unwrap();
    let folder = TempDir::new().unwrap();
    let pipe = folder.path().join("pipe");
    output_of(Command::new("mkfifo").arg(&pipe));
    std::thread::scope(|scope| {
        scope.spawn(|| save(&pipe, false, &[], b"through").unwrap());
        assert_eq!(fs::read(&pipe).unwrap(), b"through");
    });
}

#[test]
fn a_folder_is_no_destination() {
    let folder = TempDir::new().unwrap();
    for name in ["", "missing/out", "missing/"] {
        assert!(save(&folder.path().join(name), true, &[], b"").unwrap_err().to_string().contains("folder"), "{name}");
    }
}

#[test]
fn screenshots_take_a_free_name() {
    let folder = TempDir::new().unwrap();
    for _ in 0..3 {
        save(&free_name(&folder.path().join("a.b.png")), false, &[], b"").unwrap();
    }
    assert_eq!(names(&folder), ["a.b-2.png", "a.b-3.png", "a.b.png"]);
}

#[test]
fn files_are_numbered_by_frame() {
    let folder = TempDir::new().unwrap();
    let write = |name: &[u8], frames: &[_]| {
        write_frames(&folder.path().join(OsStr::from_bytes(name)), PixelFormat::RGB24, frames).unwrap()
    };
    write(b"f%04d.PNG", &[(7, "2x2"), (3, "4x4"), (7, "2x2")]);
    write(b"100%_\xff%d.rgb", &[(12, "2x2")]);
    write(b"my%20data.rgb", &[(0, "2x2"), (1, "2x2")]);
    assert_eq!(names(&folder), ["100%_\u{fffd}12.rgb", "f0003.PNG", "f0007.PNG", "my%20data.rgb"]);
}

#[test]
fn what_a_container_cannot_hold_is_refused_and_leaves_no_file() {
    let folder = TempDir::new().unwrap();
    for (name, format, frames, cause) in [
        ("a.png", PixelFormat::RGB24, &[(0, "2x2"), (1, "2x2")][..], "f%04d.png"),
        ("a.png", PixelFormat::NV12, &[(0, "2x2")], "not nv12"),
        ("a.y4m", PixelFormat::YUV420P, &[(0, "2x4"), (1, "4x2")], "frame 1 changes from 2x4"),
        ("a.y4m", PixelFormat::NV12, &[(0, "2x2")], "cannot hold nv12"),
        ("a.yuv", PixelFormat::NV12, &[], "no frame"),
    ] {
        let message = write_frames(&folder.path().join(name), format, frames).unwrap_err().to_string();
        assert!(message.contains(cause) && names(&folder).is_empty(), "{message}");
    }
}

#[test]
fn y4m_holds_the_same_samples_in_planes() {
    let held = |name: &str| y4m_format(name.parse().unwrap()).map_or("-", PixelFormat::name);
    let names = ["nv21", "p010be", "v210", "yuva420p", "yuva444p", "vuyx", "gray16be", "yuv440p", "gbrp"];
    let expected = ["yuv420p", "yuv420p10le", "yuv422p10le", "yuv420p", "yuva444p", "yuv444p", "gray16le", "-", "-"];
    assert_eq!(names.map(held), expected);
}

#[test]
fn ffmpeg_reads_back_the_same_samples() {
    let folder = TempDir::new().unwrap();
    let pngs = ["rgb24", "rgba", "rgb48le"].map(|format| (format, "png", 1));
    let y4ms = ["yuvj420p", "yuv411p", "yuv422p10le", "yuva444p", "gray16le"].map(|format| (format, "y4m", 2));
    for (format, extension, count) in pngs.into_iter().chain(y4ms) {
        let path = folder.path().join(format).with_extension(extension);
        let samples = write_frames(&path, format.parse().unwrap(), &[(0, "6x3"), (1, "6x3")][..count]).unwrap();
        let repack = if extension == "png" { format!("-pix_fmt {format} ") } else { String::new() };
        assert_eq!(run("ffmpeg", "-v error -i", &path, &format!("{repack}-f rawvideo -")), samples, "{format}");
    }
    let entries = "-show_entries stream=sample_aspect_ratio,color_range,chroma_location,field_order,r_frame_rate";
    let tags = run("ffprobe", "-v error", &folder.path().join("yuvj420p.y4m"), &format!("{entries} -of csv=p=0"));
    assert_eq!(String::from_utf8_lossy(&tags).trim(), "16:15,pc,center,tt,30000/1001");
}
