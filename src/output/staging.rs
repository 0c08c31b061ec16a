//! Where an output's bytes are kept until it is complete.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use tempfile::TempPath;

use crate::sys::files;

/// The named temporary files in use, for [`discard_unfinished`].
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every temporary file before an exit that runs no destructors. A thread that then creates one blocks for
/// ever.
pub fn discard_unfinished() {
    // The caller itself holds the lock if it ran out of memory while making a file, so the wait is bounded.
    for _ in 0..1000 {
        if let Ok(paths) = UNFINISHED.try_lock() {
            for path in paths.iter() {
                fs::remove_file(path).ok();
            }
            return std::mem::forget(paths);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// A temporary file's entry in [`UNFINISHED`].
pub struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// A temporary file that is renamed once complete. Dropping it removes the file.
pub enum Staging {
    /// An unnamed file disappears even after SIGKILL.
    Unnamed,
    /// A hidden file, for file systems that have no unnamed ones.
    Named(TempPath, Listed),
}

impl Staging {
    pub fn create(folder: &Path) -> io::Result<(File, Self)> {
        match files::create_unnamed(folder) {
            Ok(file) => Ok((file, Self::Unnamed)),
            Err(_) => Self::named(folder, |path| File::create_new(path)),
        }
    }

    /// `make` is given a free hidden name in `folder`.
    pub(super) fn named<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        let mut listed = unfinished();
        let (made, path) =
            tempfile::Builder::new().prefix(".lumaplay-").suffix(".part").make_in(folder, make)?.into_parts();
        listed.push(path.to_path_buf());
        let entry = Listed(path.to_path_buf());
        Ok((made, Self::Named(path, entry)))
    }

    /// Gives `file` the name `target` in one step. Without `overwrite` it fails if the name is taken.
    pub fn persist(self, file: &File, target: &Path, overwrite: bool) -> io::Result<()> {
        match self {
            Self::Named(path, _listed) if overwrite => Ok(path.persist(target)?),
            Self::Named(path, _listed) => Ok(path.persist_noclobber(target)?),
            Self::Unnamed => match files::link(file, target) {
                // A link cannot replace a file, and a rename can.
                Err(error) if overwrite && error.kind() == io::ErrorKind::AlreadyExists => {
                    let folder = target.parent().expect("the target is a file in a folder");
                    Self::named(folder, |path| files::link(file, path))?.1.persist(file, target, overwrite)
                }
                linked => linked,
            },
        }
    }
}
