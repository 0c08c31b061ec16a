//! A file that takes its name only once it is complete.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::error::{Error, Result};

const EXISTS: &str = "this file exists; pass --force to replace it";

/// The temporary files in use, for [`discard_unfinished`].
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a Ctrl+C handler that is about to end the process, when no destructor will run: removes every temporary
/// file. Threads that go on to start or finish a file wait for good.
pub fn discard_unfinished() {
    let paths = unfinished();
    for path in paths.iter() {
        fs::remove_file(path).ok();
    }
    std::mem::forget(paths);
}

/// A temporary file's entry in [`UNFINISHED`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

struct Staged {
    temporary: TempPath,
    /// Where it goes: the file behind a symbolic link, so that the link stays one.
    target: PathBuf,
    overwrite: bool,
    _listed: Listed,
}

/// Somewhere to write. Dropped without [`Destination::commit`], it leaves nothing behind.
pub struct Destination {
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for standard output, devices and pipes, which are written directly.
    staged: Option<Staged>,
}

impl Destination {
    /// `-` is standard output. An existing file is replaced only with `overwrite`, and never one of `inputs`.
    pub fn create(path: &Path, overwrite: bool, inputs: &[&Path]) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::input(path, cause));
        let direct = |file| Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), staged: None });
        let is_standard = path == Path::new("-") || path == Path::new("/dev/stdout");
        let existing = fs::metadata(if is_standard { Path::new("/dev/stdout") } else { path }).ok();
        match existing {
            Some(existing) if is_one_of(&existing, inputs) => refuse("this is an input; write to another file"),
            _ if is_standard && io::stdout().is_terminal() => {
                refuse("standard output is a terminal; pipe it to a program, or name a file")
            }
            // A handle of our own, because the usual one looks for line ends in every frame.
            _ if is_standard => direct(io::stdout().as_fd().try_clone_to_owned().map_err(Error::io(path))?.into()),
            Some(existing) if existing.is_dir() => refuse("this is a folder; name a file in it"),
            Some(existing) if !existing.is_file() => {
                direct(File::options().write(true).open(path).map_err(Error::io(path))?)
            }
            _ if !overwrite && is_taken(path) => refuse(EXISTS),
            existing => Self::stage(path, overwrite, existing).map_err(Error::io(path)),
        }
    }

    fn stage(path: &Path, overwrite: bool, existing: Option<Metadata>) -> io::Result<Self> {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        // Asked here, so that the message is about the user's folder and not about the temporary name.
        let folder = target.parent().filter(|folder| folder.is_dir() && !path.to_string_lossy().ends_with('/'));
        let folder = folder.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the folder does not exist"))?;
        let mut listed = unfinished();
        let (file, temporary) = (tempfile::Builder::new().prefix(".lumaplay-").suffix(".part"))
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        if let Some(existing) = existing {
            // Some file systems have no permissions to keep.
            file.set_permissions(Permissions::from_mode(existing.mode() & 0o777)).ok();
        }
        listed.push(temporary.to_path_buf());
        let staged = Staged { _listed: Listed(temporary.to_path_buf()), temporary, target, overwrite };
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), staged: Some(staged) })
    }

    /// Gives the file its name.
    pub fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::io(&self.path))?;
        let Some(Staged { temporary, target, overwrite, _listed }) = self.staged else { return Ok(()) };
        let renamed = if overwrite { temporary.persist(target) } else { temporary.persist_noclobber(target) };
        renamed.map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => Error::input(&self.path, EXISTS),
            _ => Error::io(&self.path)(failure.error),
        })
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Compares the files themselves, so that no link or other spelling gets by.
fn is_one_of(output: &Metadata, inputs: &[&Path]) -> bool {
    let paths = inputs.iter().map(|&input| if input == Path::new("-") { Path::new("/dev/stdin") } else { input });
    let mut inputs = paths.filter_map(|path| fs::metadata(path).ok());
    output.is_file() && inputs.any(|input| (input.dev(), input.ino()) == (output.dev(), output.ino()))
}

/// A link to nothing takes up a name too.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// `path` if nothing has that name, otherwise the first free one of `name-2.png`, `name-3.png` and so on.
pub fn free_name(path: &Path) -> PathBuf {
    let numbered = (2u64..).map(|number| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        if let Some(extension) = path.extension() {
            name.extend([".".as_ref(), extension]);
        }
        path.with_file_name(name)
    });
    std::iter::once(path.to_owned()).chain(numbered).find(|path| !is_taken(path)).expect("the numbers never run out")
}
