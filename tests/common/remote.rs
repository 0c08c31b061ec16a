//! A client of `--input-ipc-server`.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};

use super::{Folder, Image, PATIENCE, Process, require, wait_for};

pub struct Client {
    pub socket: BufReader<UnixStream>,
    /// These came while a reply was awaited, and have yet to be looked at.
    events: Vec<Value>,
}

impl Client {
    /// Starts a player with no window, whose socket is `s`.
    #[track_caller]
    pub fn start(folder: &Folder, arguments: &str) -> (Process, Self) {
        let player =
            Process::start(&mut folder.command(&format!("{arguments} --headless --json --input-ipc-server s")));
        (player, Self::connect(&folder.path("s")))
    }

    /// Waits for any seek to land. `kind` is `video` or `subtitles`.
    #[track_caller]
    pub fn picture(&mut self, folder: &Folder, kind: &str) -> Image {
        self.run(json!(["screenshot-to-file", "shot.png", kind]));
        folder.read_image("shot.png")
    }

    /// The property, once any seek has landed.
    #[track_caller]
    pub fn get_settled(&mut self, property: &str) -> Value {
        wait_for(|| require(self.get("seeking") == false, "it is still seeking"));
        self.get(property)
    }

    #[track_caller]
    pub fn connect(path: &Path) -> Self {
        let socket = wait_for(|| UnixStream::connect(path).map_err(|error| error.to_string()));
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self { socket: BufReader::new(socket), events: Vec::new() }
    }

    #[track_caller]
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.socket.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    #[track_caller]
    fn read(&mut self) -> Value {
        let mut line = String::new();
        assert_ne!(self.socket.read_line(&mut line).unwrap(), 0, "the player hung up");
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    pub fn reply(&mut self) -> Value {
        loop {
            match self.read() {
                event if event.get("event").is_some() => self.events.push(event),
                reply => return reply,
            }
        }
    }

    /// Returns the reply's `error`.
    #[track_caller]
    pub fn attempt(&mut self, command: Value) -> Value {
        self.write(format!("{}\n", json!({ "command": command })));
        self.reply()["error"].take()
    }

    /// The command must succeed. Returns the reply's `data`.
    #[track_caller]
    pub fn run(&mut self, command: Value) -> Value {
        self.write(format!("{}\n", json!({ "command": command })));
        let mut reply = self.reply();
        assert_eq!(reply["error"], "success", "{command}");
        reply["data"].take()
    }

    #[track_caller]
    pub fn get(&mut self, property: &str) -> Value {
        self.run(json!(["get_property", property]))
    }

    /// The next event with this name. Others before it are dropped.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        loop {
            let event = if self.events.is_empty() { self.read() } else { self.events.remove(0) };
            if event["event"] == name {
                return event;
            }
        }
    }

    /// For `wait_for`: the frame on screen must be this one, with no seek under way.
    #[track_caller]
    pub fn require_frame(&mut self, wanted: usize) -> Result<(), String> {
        let (frame, is_seeking) = (self.get("estimated-frame-number"), self.get("seeking"));
        require(frame == wanted && is_seeking == false, format!("frame {frame}, not {wanted}; seeking: {is_seeking}"))
    }
}
