//! Archives, text and failed downloads are named for what they are, and pictures that resemble them still open.

use crate::common::clips::moving;
use crate::common::{Folder, Run};

const CLIP: &str = "clip_64x48.yuv";

fn with_clip() -> Folder {
    let folder = Folder::new();
    folder.make(&moving("64x48", 20), &format!("-pix_fmt yuv420p {CLIP}"));
    folder
}

/// Under a name that is raw, one that is a container's, and one that says nothing.
#[track_caller]
fn assert_refused_under_any_name(folder: &Folder, bytes: &[u8], cause: &str) {
    for name in ["a_64x48.yuv", "a.mp4", "a"] {
        folder.write(name, bytes);
        folder.run(&format!("info {name}")).refused(cause);
    }
}

#[test]
fn archives_are_named() {
    let folder = with_clip();
    for (packer, arguments, kind) in [
        ("gzip", "-c", "a gzip"),
        ("gzip", "--no-name -c", "a gzip"),
        ("xz", "-c", "an xz"),
        ("zstd", "-c", "a zstd"),
        ("lz4", "-c", "an lz4"),
        ("bzip2", "-c", "a bzip2"),
        ("zip", "-q -", "a zip"),
        ("tar", "--format=gnu -cf -", "a tar"),
        ("tar", "--format=posix -cf -", "a tar"),
    ] {
        let packed = Run::of(&mut folder.program(packer, &format!("{arguments} {CLIP}"))).succeeded().stdout;
        assert_refused_under_any_name(&folder, &packed, &format!("this is {kind} archive, not a video; unpack"));
    }
    Run::of(&mut folder.program("7z", &format!("a clip.7z {CLIP}"))).succeeded();
    assert_refused_under_any_name(&folder, &folder.read("clip.7z"), "a 7z archive");
}

#[test]
fn failed_downloads_are_named() {
    let folder = Folder::new();
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 92160\n", "5e".repeat(32));
    assert_refused_under_any_name(&folder, pointer.as_bytes(), "git lfs pull");
    for start in ["<!DOCTYPE html>\n<html>", "<!doctype html><html>", "<html>\r\n"] {
        assert_refused_under_any_name(&folder, format!("{start}<h1>404 Not Found</h1>").as_bytes(), "a web page");
    }
}

#[test]
fn a_dump_in_digits_is_no_picture() {
    let folder = with_clip();
    for radix in ["-tx1", "-tu1", "-tx1 -w1"] {
        let dump = Run::of(&mut folder.program("od", &format!("-An -v {radix} {CLIP}"))).succeeded().stdout;
        for name in ["a.yuv", "a_64x48.rgb", "a.dump"] {
            folder.write(name, &dump);
            folder.run(&format!("info {name}")).refused("this is text");
            folder.run(&format!("diagnose {CLIP} {name}")).refused("this is text");
        }
    }
}

#[test]
fn a_full_description_has_the_last_word() {
    let folder = with_clip();
    let samples = [b"PK\x03\x04", &folder.read(CLIP)[4..]].concat();
    folder.write("a.yuv", &samples);
    folder.run("info a.yuv --size 64x48").refused("a zip archive");
    folder.run("convert a.yuv --size 64x48 --format yuv420p -o b.yuv").succeeded().says("seems that this is a zip");
    assert!(folder.read("b.yuv") == samples);
}

#[test]
fn pictures_of_printable_bytes_are_no_text() {
    let folder = Folder::new();
    let dark: Vec<u8> = (0..32 * 32).map(|at| 40 + (at % 32 + at / 32) as u8).collect();
    folder.write("dark_32x32.gray", dark.repeat(9));
    folder
        .write("dark.y4m", [b"YUV4MPEG2 W32 H32 F25:1 Cmono\n", &[b"FRAME\n", &*dark].concat().repeat(9)[..]].concat());
    folder.write("line_feeds_32x32.rgb24", b"\n2d".repeat(32 * 32 * 9));
    folder.write("bzip2_32x32.rgb24", b"BZh".repeat(32 * 32 * 9));
    for name in ["dark_32x32.gray", "dark.y4m", "line_feeds_32x32.rgb24", "bzip2_32x32.rgb24"] {
        assert_eq!(folder.json(&format!("info {name}"))["frames"], 9, "{name}");
    }
}

#[test]
fn a_playlist_with_no_extension_still_plays() {
    let folder = Folder::new();
    folder.make(&moving("64x48", 3), "part.mkv");
    folder.write("list", format!("ffconcat version 1.0\n{}", "file part.mkv\n".repeat(12)));
    assert_eq!(folder.json("info list")["frames"], 36);
}
