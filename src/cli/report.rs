//! Results on standard output, as text or JSON, and progress on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::base::{Error, Result};

#[derive(Clone, Copy)]
pub struct Report {
    pub as_json: bool,
    pub is_quiet: bool,
}

impl Report {
    /// Prints a command's result in the form that was asked for. A closed pipe is no error, so that the command keeps
    /// its status.
    pub fn result(self, json: &impl Serialize, text: impl Display) -> Result<()> {
        self.write(io::stdout().lock(), json, text)
    }

    /// Like [`Self::result`], but prints to standard error, because standard output carries frames.
    pub fn result_aside(self, json: &impl Serialize, text: impl Display) -> Result<()> {
        self.write(io::stderr().lock(), json, text)
    }

    fn write(self, mut out: impl Write, json: &impl Serialize, text: impl Display) -> Result<()> {
        let text = if self.as_json {
            serde_json::to_string_pretty(json).expect("results are plain data")
        } else {
            text.to_string()
        };
        let written = if text.is_empty() { Ok(()) } else { writeln!(out, "{}", text.trim_end()) };
        unless_closed(written.map_err(Error::io(Path::new("standard output")))).map(drop)
    }

    /// A bar over `frames` frames. It shows only on a terminal, and goes when dropped.
    pub fn progress(self, frames: usize) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left").expect("a valid template");
        let bar = if self.is_quiet { ProgressBar::hidden() } else { ProgressBar::new(frames as u64) };
        bar.with_style(style).with_finish(ProgressFinish::AndClear)
    }
}

pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { source, .. } if source.kind() == io::ErrorKind::BrokenPipe)
}

/// Returns whether all output was written. A reader that closes the pipe early, as `head` does, is no error.
pub fn unless_closed(written: Result<()>) -> Result<bool> {
    match written {
        Err(error) if is_closed_pipe(&error) => Ok(false),
        written => written.map(|()| true),
    }
}

/// Rows of cells with their columns lined up.
pub fn table<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    let width = |column: usize| {
        let padded = rows.iter().filter(|row| column + 1 < row.as_ref().len());
        padded.map(|row| row.as_ref()[column].chars().count()).max().unwrap_or(0)
    };
    let columns = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..columns).map(width).collect();
    let line = |row: &Row| {
        let cells = row.as_ref().iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
