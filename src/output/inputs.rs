//! The files that no output may replace.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::source::members;
use crate::sys::files::FileId;

/// A command's inputs, and every file that they refer to.
#[derive(Default)]
pub struct Inputs {
    paths: Vec<PathBuf>,
    /// Playlists are read only once an output turns out to exist.
    files: OnceCell<HashSet<FileId>>,
}

impl Inputs {
    /// `-` is standard input.
    pub fn new(paths: &[&Path]) -> Self {
        let paths = paths.iter().map(|&path| if path == Path::new("-") { Path::new("/dev/stdin") } else { path });
        Self { paths: paths.map(PathBuf::from).collect(), files: OnceCell::new() }
    }

    /// Compares the files themselves, so that no link or other spelling gets by.
    pub(super) fn contains(&self, output: &Metadata) -> bool {
        let find_files = || {
            let members = self.paths.iter().flat_map(|path| members::of(path));
            let files = members.chain(self.paths.clone()).filter_map(|path| path.metadata().ok());
            files.map(|file| FileId::from(&file)).collect()
        };
        output.is_file() && self.files.get_or_init(find_files).contains(&output.into())
    }
}
