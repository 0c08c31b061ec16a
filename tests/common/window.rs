//! The player's real window on an X server, driven with real key and pointer events.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::Value;
use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::{ConnectionExt, GetGeometryReply, ImageFormat};

use super::clips::number_of_rgb;
use super::{Client, Folder, Image, PATIENCE, Process, Run, require, wait_for, wait_within};

/// The user's display has one keyboard, so tests take turns on it.
static USERS_DISPLAY: Mutex<()> = Mutex::new(());

/// Short, as the tests that wait for their turn would add their failures' times up. A long warning stays for 10 s.
const PATIENCE_WITH_GPU: Duration = Duration::from_secs(20);

const SCALE_FACTOR: &str = "WINIT_X11_SCALE_FACTOR";

enum Server {
    Own(Process),
    Users { _turn: MutexGuard<'static, ()> },
}

impl Server {
    /// Also returns the display's name. GPU tests use `DISPLAY` if it is set, as the GPU may draw only there.
    fn start(folder: &Folder) -> (Self, String) {
        if let Some(display) = env::var("DISPLAY").ok().filter(|_| folder.has_gpu) {
            return (Self::Users { _turn: USERS_DISPLAY.lock().unwrap_or_else(PoisonError::into_inner) }, display);
        }
        // A key would repeat if xdotool stalled between pressing and releasing it.
        let arguments = "-displayfd 1 -screen 0 1600x1000x24 -nolisten tcp -noreset -ardelay 60000";
        let server = Process::start(&mut folder.program("Xvfb", arguments));
        let number = wait_for(|| {
            let said = String::from_utf8(server.stdout()).unwrap();
            said.strip_suffix('\n').map(str::to_owned).ok_or_else(|| format!("no Xvfb: {}", server.log()))
        });
        (Self::Own(server), format!(":{number}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Self::Own(server) = self {
            server.terminate();
        }
    }
}

/// Positions are relative to the window. A test that fails prints the player's log.
pub struct Window<'a> {
    pub player: Process,
    folder: &'a Folder,
    display: String,
    socket: PathBuf,
    id: String,
    _server: Server,
}

impl<'a> Window<'a> {
    /// Runs `lumaplay` with these arguments, and gives its window the keyboard.
    #[track_caller]
    pub fn open(folder: &'a Folder, arguments: &str) -> Self {
        Self::open_with(folder, &mut folder.command(arguments))
    }

    #[track_caller]
    pub fn open_with(folder: &'a Folder, command: &mut Command) -> Self {
        let (server, display) = Server::start(folder);
        if command.get_envs().all(|(name, _)| name != SCALE_FACTOR) {
            command.env(SCALE_FACTOR, "1");
        }
        let socket = folder.path(format!("player-{}.socket", fastrand::u32(..)));
        let player =
            Process::start(command.arg("--json").arg("--input-ipc-server").arg(&socket).env("DISPLAY", &display));
        let mut window = Self { player, folder, display, socket, id: String::new(), _server: server };
        let search = format!("search --all --onlyvisible --pid {} --name lumaplay", window.player.id());
        window.id = window.wait_until(|| {
            window.run("xdotool", &search).text().lines().next().map(str::to_owned).ok_or("no window".into())
        });
        window.xdotool("windowfocus --sync WINDOW");
        window
    }

    /// Like [`wait_for`], but it fails at once if the player ends.
    #[track_caller]
    pub fn wait_until<T>(&self, mut attempt: impl FnMut() -> Result<T, String>) -> T {
        wait_within(if self.folder.has_gpu { PATIENCE_WITH_GPU } else { PATIENCE }, || {
            attempt().inspect_err(|complaint| assert!(!self.player.has_exited(), "the player ended: {complaint}"))
        })
    }

    /// Puts the window under a window manager, which full screen needs.
    #[track_caller]
    pub fn manage(&self) -> Process {
        let manager = Process::start(self.folder.program("openbox", "--sm-disable").env("DISPLAY", &self.display));
        self.wait_until(|| {
            let active = self.run("xdotool", &format!("windowactivate {} getactivewindow", self.id));
            require(active.text().trim() == self.id, format!("{active}{}", manager.log()))
        });
        manager
    }

    fn run(&self, program: &str, arguments: &str) -> Run {
        Run::of(self.folder.program(program, arguments).env("DISPLAY", &self.display))
    }

    /// Runs xdotool's commands, in which `WINDOW` stands for this window, and returns what it prints.
    #[track_caller]
    pub fn xdotool(&self, commands: &str) -> String {
        self.run("xdotool", &commands.replace("WINDOW", &self.id)).succeeded().text().trim().to_owned()
    }

    /// Presses keys one after another, by X11's names: `space comma shift+Left ctrl+h`.
    #[track_caller]
    pub fn keys(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    #[track_caller]
    pub fn point_at(&self, x: usize, y: usize) {
        self.xdotool(&format!("mousemove --window WINDOW {x} {y}"));
    }

    #[track_caller]
    pub fn click(&self, x: usize, y: usize) {
        self.xdotool(&format!("mousemove --window WINDOW {x} {y} click 1"));
    }

    #[track_caller]
    pub fn resize(&self, width: usize, height: usize) {
        self.xdotool(&format!("windowsize WINDOW {width} {height}"));
    }

    #[track_caller]
    pub fn title(&self) -> String {
        self.xdotool("getwindowname WINDOW")
    }

    /// What the X server has on screen, which the player has no say in.
    #[track_caller]
    pub fn screenshot(&self) -> Image {
        let (server, _) = x11rb::connect(Some(&self.display)).unwrap();
        let window = self.id.parse().unwrap();
        let grab = || -> Result<Image, ReplyError> {
            let GetGeometryReply { width, height, .. } = server.get_geometry(window)?.reply()?;
            let bgrx = server.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, width, height, u32::MAX)?.reply()?.data;
            let rgb = bgrx.as_chunks().0.iter().flat_map(|&[blue, green, red, _]| [red, green, blue]).collect();
            Ok(Image::new(width.into(), height.into(), rgb))
        };
        // It fails if the window changes size meanwhile.
        self.wait_until(|| grab().map_err(|error| error.to_string()))
    }

    /// Waits until `check` accepts the screen.
    #[track_caller]
    pub fn wait_for<T>(&self, mut check: impl FnMut(&Image) -> Result<T, String>) -> T {
        self.wait_until(|| check(&self.screenshot()))
    }

    #[track_caller]
    pub fn remote(&self) -> Client {
        Client::connect(&self.socket)
    }

    /// The number of the frame that the playhead is on.
    #[track_caller]
    pub fn frame(&self) -> usize {
        self.remote().get("estimated-frame-number").as_u64().unwrap() as usize
    }

    /// Waits until the player says that it shows this frame.
    #[track_caller]
    pub fn wait_for_frame(&self, wanted: usize) {
        let mut remote = self.remote();
        self.wait_until(|| remote.require_frame(wanted));
    }

    /// Waits until the pixels on screen are those of this frame of a [`count`](super::clips::count) clip.
    #[track_caller]
    pub fn wait_for_pixels_of(&self, wanted: usize) {
        self.wait_for(|screen| {
            let shown = number_of_rgb(screen.centre());
            require(shown == wanted % 100, format!("frame {shown} is on screen, not {wanted}"))
        });
    }

    /// For each pair in turn, presses the keys and waits for the frame.
    #[track_caller]
    pub fn follow(&self, script: &[(&str, usize)]) {
        for &(keys, frame) in script {
            self.keys(keys);
            self.wait_for_frame(frame);
        }
    }

    /// Waits for a whole second in which the player's CPU time, counted in hundredths, does not grow.
    #[track_caller]
    pub fn wait_until_idle(&self) {
        let used = || -> u64 {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.player.id())).unwrap();
            stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
        };
        self.wait_until(|| {
            let before = used();
            thread::sleep(Duration::from_secs(1));
            let percent = used() - before;
            require(percent == 0, format!("it still uses {percent}% of a core"))
        });
    }

    /// Waits until the screen, clear of messages and the bar, is exactly this picture of the window's size.
    #[track_caller]
    pub fn wait_for_picture(&self, wanted: &Image) {
        self.wait_for(|screen| screen.middle().equals(&wanted.middle()));
    }

    /// Waits until the player has logged these words.
    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        self.wait_until(|| require(self.player.log().contains(words), format!("'{words}' is not in the log")));
    }

    /// Presses `q`, and returns the summary.
    #[track_caller]
    pub fn quit(self) -> Value {
        self.keys("q");
        self.summary()
    }

    /// Waits for the player to end by itself, with success and no OpenGL error.
    #[track_caller]
    pub fn summary(mut self) -> Value {
        let summary = self.player.wait().succeeded().json();
        assert_eq!(summary["gl_errors"], 0, "{summary}");
        summary
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("the player's log:\n{}", self.player.log());
        }
    }
}
