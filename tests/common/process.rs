//! Running a program so that it can neither hang a test nor outlive it.

use std::cell::RefCell;
use std::fmt;
use std::fs;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::wait_for;

/// Killed when dropped.
pub struct Process {
    child: RefCell<Child>,
    command: String,
    outputs: [NamedTempFile; 2],
}

impl Process {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let outputs = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let text = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let child = command.stdout(outputs[0].reopen().unwrap()).stderr(outputs[1].reopen().unwrap()).spawn();
        Self { child: child.unwrap_or_else(|error| panic!("{text}: {error}")).into(), command: text, outputs }
    }

    pub fn id(&self) -> u32 {
        self.child.borrow().id()
    }

    /// Standard output so far.
    pub fn stdout(&self) -> Vec<u8> {
        fs::read(&self.outputs[0]).unwrap()
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.outputs[1]).unwrap()).into_owned()
    }

    pub fn has_exited(&self) -> bool {
        self.child.borrow_mut().try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn wait(&mut self) -> Run {
        let status = wait_for(|| {
            self.child
                .get_mut()
                .try_wait()
                .unwrap()
                .ok_or_else(|| format!("{} still runs\n{}", self.command, self.log()))
        });
        Run { command: self.command.clone(), status: status.code(), stdout: self.stdout(), log: self.log() }
    }

    /// Asks it to end, which lets a server remove its socket.
    pub fn terminate(&mut self) {
        if !self.has_exited() && Command::new("sh").arg("-c").arg(format!("kill {}", self.id())).status().is_ok() {
            self.child.get_mut().wait().ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.get_mut().kill().ok();
        self.child.get_mut().wait().ok();
    }
}

/// A program that has ended. It displays as its command, status and log.
pub struct Run {
    command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    /// Standard error.
    pub log: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Process::start(command).wait()
    }

    #[track_caller]
    pub fn ended_with(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.ended_with(0)
    }

    /// On standard output or standard error.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.log.contains(words) || self.text().contains(words), "no '{words}' from {self}{}", self.text());
        self
    }

    /// It must have ended with status 2, and a last line that holds `words`.
    #[track_caller]
    pub fn refused(self, words: &str) -> Self {
        let says_so = self.log.lines().last().is_some_and(|line| line.contains(words));
        assert!(self.status == Some(2) && says_so, "expected a refusal with '{words}': {self}");
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.stdout).unwrap_or_else(|error| panic!("{error} in '{}': {self}", self.text()))
    }

    /// The JSON that follows the log when frames take standard output.
    #[track_caller]
    pub fn json_aside(&self) -> Value {
        let text: String = self.log.lines().skip_while(|line| *line != "{").collect();
        serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ended with {:?}\n{}", self.command, self.status, self.log)
    }
}
