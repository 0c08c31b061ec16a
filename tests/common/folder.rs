//! A temporary folder in which programs run, cut off from the user's settings, display and sound.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{Image, Run};

/// Arguments are given as one string and split at white space. Names in them are relative to the folder.
pub struct Folder {
    root: TempDir,
    pub has_gpu: bool,
}

impl Folder {
    /// The program sees no CUDA device here, whatever the machine has.
    pub fn new() -> Self {
        let folder = Self { root: TempDir::new().unwrap(), has_gpu: false };
        folder.write("alsa.conf", "");
        folder
    }

    pub fn with_gpu() -> Self {
        Self { has_gpu: true, ..Self::new() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Makes the folders on the way, so `lumaplay/config.toml` is the user's config file.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Any program, set to run here.
    pub fn program(&self, program: impl Into<OsString>, arguments: &str) -> Command {
        let (mut command, root) = (Command::new(program.into()), self.root.path());
        command.args(arguments.split_whitespace()).current_dir(root).stdin(std::process::Stdio::null());
        command
            .env("XDG_CONFIG_HOME", root)
            .env("XDG_STATE_HOME", root)
            .env("XDG_RUNTIME_DIR", root)
            .env("ALSA_CONFIG_PATH", self.path("alsa.conf"));
        for bus in ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"] {
            command.env(bus, format!("unix:path={}", self.path("no-bus").display()));
        }
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        if !self.has_gpu {
            command.env("CUDA_VISIBLE_DEVICES", "").env("__GLX_VENDOR_LIBRARY_NAME", "mesa");
        }
        command
    }

    /// `lumaplay`, for a test that adds to the command. `LUMAPLAY_BIN` names it where the tests were copied to.
    pub fn command(&self, arguments: &str) -> Command {
        let program = env::var_os("LUMAPLAY_BIN").unwrap_or(env!("CARGO_BIN_EXE_lumaplay").into());
        self.program(std::path::absolute(program).unwrap(), arguments)
    }

    /// Runs `lumaplay` to its end, whatever its status.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// What `lumaplay --json` prints. It must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).succeeded().json()
    }

    /// The bytes that `lumaplay convert` writes.
    #[track_caller]
    pub fn convert(&self, arguments: &str) -> Vec<u8> {
        self.run(&format!("convert {arguments} -o -")).succeeded().stdout
    }

    /// The one frame that `lumaplay convert` writes, as RGB.
    #[track_caller]
    pub fn picture(&self, arguments: &str) -> Image {
        let run = self.run(&format!("convert {arguments} --to rgb24 -o - --json")).succeeded();
        let side = |name: &str| run.json_aside()[name].as_u64().unwrap() as usize;
        Image::new(side("width"), side("height"), run.stdout.clone())
    }

    /// The number of the frame that the player shows for a time.
    #[track_caller]
    pub fn frame_at(&self, input: &str, time: &str) -> u64 {
        self.json(&format!("{input} --headless --paused --start {time}"))["last_frame"].as_u64().unwrap()
    }

    /// Runs a Python program that has NumPy, OpenCV and Pillow, and returns its standard output.
    #[track_caller]
    pub fn python(&self, code: &str, arguments: &str) -> String {
        let python = env::var_os("LUMAPLAY_PYTHON").expect("run scripts/test, which sets LUMAPLAY_PYTHON");
        self.write("program.py", code);
        let mut command = self.program(python, &format!("program.py {arguments}"));
        // Some of these take minutes, so they have no time limit.
        let output = command.env("LUMAPLAY_BIN", self.command("").get_program()).output().unwrap();
        let [text, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assert!(output.status.success(), "{text}{log}");
        text
    }

    /// Runs `ffmpeg`, and returns its standard output.
    #[track_caller]
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        self.ffmpeg_at("ffmpeg", arguments)
    }

    /// The `ffmpeg` of the libraries that are linked. Versions differ in what they decode from WMV2 and cut HEVC.
    #[track_caller]
    pub fn linked_ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let program = option_env!("FFMPEG_DIR").map_or("ffmpeg".into(), |prefix| format!("{prefix}/bin/ffmpeg"));
        self.ffmpeg_at(&program, arguments)
    }

    #[track_caller]
    fn ffmpeg_at(&self, program: &str, arguments: &str) -> Vec<u8> {
        Run::of(&mut self.program(program, &format!("-nostdin -v error -y {arguments}"))).succeeded().stdout
    }

    /// Encodes the filter graph `source`. `output` is the options and then the file's name.
    #[track_caller]
    pub fn make(&self, source: &str, output: &str) -> Vec<u8> {
        self.ffmpeg(&format!("-f lavfi -i {source} {output}"))
    }

    /// An image file as FFmpeg reads it.
    #[track_caller]
    pub fn read_image(&self, name: &str) -> Image {
        Image::from_ppm(&self.ffmpeg(&format!("-i {name} -pix_fmt rgb24 -c:v ppm -f image2pipe -")))
    }
}
