//! Detects that a file has changed.

use std::fs::Metadata;
use std::path::Path;

use crate::sys::files::{FileId, change_time};

/// A file's state changes whenever the file is written or replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileState {
    pub length: u64,
    id: FileId,
    changed: (i64, i64),
}

impl FileState {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::from)
    }
}

impl From<&Metadata> for FileState {
    fn from(file: &Metadata) -> Self {
        Self { length: file.len(), id: file.into(), changed: change_time(file) }
    }
}
