//! A temporary folder in which to make files and run the program.
#![allow(dead_code, reason = "each test program uses a part")]

use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn start(&self, program: &str, arguments: &str) -> Run {
        let output = Command::new(program).args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        Run { arguments: arguments.to_owned(), output }
    }

    pub fn ffmpeg(&self, arguments: &str) {
        self.start("ffmpeg", &format!("-nostdin -v error {arguments}")).expect(0);
    }

    /// Runs lumaplay with arguments that hold no spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.start(env!("CARGO_BIN_EXE_lumaplay"), arguments)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
    }
}

pub struct Run {
    arguments: String,
    output: Output,
}

impl Run {
    fn text(&self) -> String {
        String::from_utf8_lossy(&[&*self.output.stdout, &self.output.stderr].concat()).into_owned()
    }

    #[track_caller]
    pub fn expect(&self, status: i32) -> &Self {
        assert_eq!(self.output.status.code(), Some(status), "{}\n{}", self.arguments, self.text());
        self
    }

    /// On standard output or standard error.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "{} does not say '{words}':\n{}", self.arguments, self.text());
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.output.stdout).unwrap()
    }
}
