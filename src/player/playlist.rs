//! The files to play, one after another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::folder;
use crate::base::{Error, Result};
use crate::live;
use crate::source::{Source, SourceOptions};
use crate::sys::files::is_named_pipe;

#[derive(Default)]
pub struct Playlist {
    files: Vec<PathBuf>,
    current: usize,
    wraps: bool,
    tried: HashSet<PathBuf>,
    failed: HashSet<PathBuf>,
}

impl Playlist {
    /// Opens the first file that can be opened, from the one that `first_of` picks. Among `paths`, a folder stands for its
    /// videos. Each failure on the way goes to `skipped`.
    pub fn open(
        paths: Vec<PathBuf>,
        wraps: bool,
        options: &SourceOptions,
        first_of: impl FnOnce(&[PathBuf]) -> Option<usize>,
        mut skipped: impl FnMut(Error),
    ) -> Result<(Self, Source)> {
        let (mut files, mut failed, mut failures) = (Vec::new(), HashSet::new(), Vec::new());
        for path in paths {
            match folder::expand(path.clone()) {
                Ok(found) => files.extend(found),
                Err(error) => {
                    failed.insert(path);
                    failures.push(error);
                }
            }
        }
        let last_failure = if files.is_empty() { failures.pop() } else { None };
        failures.into_iter().for_each(&mut skipped);
        last_failure.map_or(Ok(()), Err)?;
        let first = first_of(&files).unwrap_or(0);
        let mut playlist = Self { files, wraps, failed, ..Self::default() };
        let source = playlist.open_first_of((first..playlist.len()).chain(0..first).collect(), options, skipped)?;
        Ok((playlist, source.expect("there is at least one file")))
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn append(&mut self, path: PathBuf) -> Result<()> {
        folder::expand(path).map(|files| self.files.extend(files))
    }

    /// Moves to the file at `position`, if it opens.
    pub fn jump(&mut self, position: usize, options: &SourceOptions) -> Result<Source> {
        let file =
            self.files.get(position).ok_or_else(|| Error::Invalid(format!("the playlist has no file {position}")))?;
        if !self.tried.insert(file.clone()) && is_stream(file) {
            return Err(Error::input(file, "a pipe or a live input can be played only once"));
        }
        let source = Source::open(file, options).inspect_err(|_| {
            self.failed.insert(file.clone());
        })?;
        self.current = position;
        Ok(source)
    }

    /// The files and folders that have failed to open.
    pub fn failed(&self) -> &HashSet<PathBuf> {
        &self.failed
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Positions count from 0.
    pub fn position(&self) -> usize {
        self.current
    }

    /// Moves to the next or the previous file that opens. `None` if there is no file that way.
    pub fn step(
        &mut self,
        forward: bool,
        options: &SourceOptions,
        skipped: &mut dyn FnMut(Error),
    ) -> Result<Option<Source>> {
        let (after, before) = (self.current + 1..self.len(), 0..self.current);
        // A list that wraps comes round to the present file if no other opens.
        let order = match (forward, self.wraps && self.len() > 1) {
            (true, true) => after.chain(0..=self.current).collect(),
            (true, false) => after.collect(),
            (false, true) => (self.current..self.len()).chain(before).rev().collect(),
            (false, false) => before.rev().collect(),
        };
        self.open_first_of(order, options, skipped)
    }

    /// Like [`Self::step`], but a lone file gives way to its neighbour in its folder, which is then alone in turn.
    pub fn step_to_neighbour(
        &mut self,
        forward: bool,
        options: &SourceOptions,
        skipped: &mut dyn FnMut(Error),
    ) -> Result<Option<Source>> {
        let [lone] = &mut self.files[..] else { return self.step(forward, options, skipped) };
        let mut others = Self { files: folder::neighbours(lone, forward)?, ..Self::default() };
        let source = others.open_first_of((0..others.len()).collect(), options, skipped)?;
        Ok(source.inspect(|_| *lone = others.files.swap_remove(others.current)))
    }

    /// If no file opens, the last error is returned.
    fn open_first_of(
        &mut self,
        order: Vec<usize>,
        options: &SourceOptions,
        mut skipped: impl FnMut(Error),
    ) -> Result<Option<Source>> {
        let mut failure = None;
        for index in order {
            if let Some(error) = failure.take() {
                skipped(error);
            }
            match self.jump(index, options) {
                Ok(source) => return Ok(Some(source)),
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(None), Err)
    }
}

/// Opening a pipe or a live input waits for its writer, and a running player would stand still for as long.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|file| is_named_pipe(&file)) || live::name_in(path).is_some()
}
