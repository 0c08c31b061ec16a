//! No output replaces a file unasked, none replaces an input, and none is left half written.

mod common;

use std::fs::{self, File};
use std::io::{self, Write};
use std::process::Stdio;

use common::clips::moving;
use common::{Folder, Process, Run, require, wait_for};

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

#[test]
fn an_interrupt_leaves_the_old_file_and_no_other() {
    let (folder, (reader, mut writer)) = (with_clip(), io::pipe().unwrap());
    folder.write("out/a.rgb", "precious");
    let mut process = Process::start(folder.command("convert - -o out/a.rgb --force").stdin(reader));
    writer.write_all(&folder.read("a.y4m")).unwrap();
    let is_half_written = |file: &fs::DirEntry| file.metadata().unwrap().len() > 100;
    wait_for(|| require(outputs(&folder).iter().any(is_half_written), "nothing is being written"));
    Run::of(folder.program("sh", "-c").arg(format!("kill -INT {}", process.id()))).succeeded();
    process.wait().ended_with(130);
    assert_eq!((outputs(&folder).len(), folder.read("out/a.rgb")), (1, b"precious".into()));
}

/// A limit on the size of files makes a write fail halfway, as a full disk does.
#[test]
fn a_full_disk_leaves_the_old_file_and_no_other() {
    let folder = with_clip();
    let program = folder.command("").get_program().to_owned();
    for (command, extension) in WRITERS {
        let name = format!("out/a.{extension}");
        folder.write(&name, "precious");
        let script = format!("trap '' XFSZ; exec prlimit --fsize=100 \"$0\" {command} {name} --force");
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
