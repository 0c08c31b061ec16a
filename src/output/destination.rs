//! A file that takes its name only once it is complete.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use super::Inputs;
use super::staging::Staging;
use crate::base::{Error, Result};
use crate::sys::files;

const EXISTS: &str = "this file exists; pass --force to replace it";

struct Staged {
    staging: Staging,
    /// Symbolic links are resolved in this path, so that a link is not replaced by a file.
    target: PathBuf,
    overwrite: bool,
}

/// An output file. If it is dropped without [`Destination::commit`], it leaves nothing behind.
pub struct Destination {
    path: PathBuf,
    writer: BufWriter<File>,
    /// This is `None` for standard output, devices and pipes, which are written directly.
    staged: Option<Staged>,
}

impl Destination {
    /// `-` is standard output. An existing file is replaced only with `overwrite`, and never one of `inputs`.
    pub fn create(path: &Path, overwrite: bool, inputs: &Inputs) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::input(path, cause));
        let direct = |file| Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), staged: None });
        let is_standard = path == Path::new("-") || path == Path::new("/dev/stdout");
        let existing = fs::metadata(if is_standard { Path::new("/dev/stdout") } else { path }).ok();
        match existing {
            Some(existing) if inputs.contains(&existing) => refuse("this is an input; write to another file"),
            _ if is_standard && io::stdout().is_terminal() => {
                refuse("standard output is a terminal; pipe it to a program, or name a file")
            }
            _ if is_standard => direct(files::duplicate_stdout().map_err(Error::io(path))?),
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
        // The folder is checked here, so that the error names it and not the temporary file.
        let folder = target.parent().filter(|folder| folder.is_dir() && !path.to_string_lossy().ends_with('/'));
        let folder = folder.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the folder does not exist"))?;
        let (file, staging) = Staging::create(folder)?;
        if let Some(existing) = existing {
            // Some file systems have no permissions to keep.
            file.set_permissions(files::access_permissions(&existing)).ok();
        }
        let staged = Staged { staging, target, overwrite };
        Ok(Self { path: path.to_owned(), writer: BufWriter::new(file), staged: Some(staged) })
    }

    /// Writes `bytes` over the start of the file. It fails on a pipe.
    pub fn replace_start(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.rewind().and_then(|()| self.writer.write_all(bytes)).map_err(Error::io(&self.path))
    }

    /// Flushes the file and gives it its final name.
    pub fn commit(mut self) -> Result<()> {
        self.writer.flush().map_err(Error::io(&self.path))?;
        let Some(Staged { staging, target, overwrite }) = self.staged else { return Ok(()) };
        staging.persist(self.writer.get_ref(), &target, overwrite).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::input(&self.path, EXISTS),
            _ => Error::io(&self.path)(error),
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

/// A dangling symbolic link also occupies its name.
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
