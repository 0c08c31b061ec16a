//! What files, pipes and the standard streams need beyond the portable part of the standard library.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{AtFlags, CWD, linkat};

/// The same for every link to a file and every spelling of its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl From<&Metadata> for FileId {
    fn from(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino() }
    }
}

/// A file in `folder` that the kernel frees however the process ends, unless [`link`] has given it a name.
/// NFS and FAT, among others, have no such files.
pub fn create_unnamed(folder: &Path) -> io::Result<File> {
    let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder)?;
    // Without /proc the file could never be linked.
    descriptor_path(&file).metadata()?;
    Ok(file)
}

/// Names a file from [`create_unnamed`]. It fails if the name is taken.
pub fn link(file: &File, name: &Path) -> io::Result<()> {
    Ok(linkat(CWD, descriptor_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

fn descriptor_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Fills `into` from `position`, and leaves the file's own position alone.
pub fn read_exact_at(file: &File, into: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, into, position)
}

/// A file's name as a playlist spells it, which need not be UTF-8.
pub fn name_from_bytes(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// When the file or its inode last changed, in seconds and nanoseconds. Unlike its modification time, no program can set it.
pub fn change_time(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// The read, write and execute bits of a file, without set-user-ID and its kin.
pub fn access_permissions(file: &Metadata) -> Permissions {
    Permissions::from_mode(file.mode() & 0o777)
}

pub fn is_named_pipe(file: &Metadata) -> bool {
    file.file_type().is_fifo()
}

pub fn duplicate_stdin() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// The standard library's own handle looks for line ends in all that is written.
pub fn duplicate_stdout() -> io::Result<File> {
    Ok(io::stdout().as_fd().try_clone_to_owned()?.into())
}

/// A pipe whose reads fail once the handle that came with it is dropped, even if they are waiting for the writer.
pub struct InterruptibleReader {
    pipe: File,
    interrupt: PipeReader,
}

impl InterruptibleReader {
    pub fn new(pipe: File) -> io::Result<(Self, PipeWriter)> {
        let (interrupt, interrupter) = io::pipe()?;
        Ok((Self { pipe, interrupt }, interrupter))
    }
}

impl Read for InterruptibleReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut watched = [PollFd::new(&self.interrupt, PollFlags::IN), PollFd::new(&self.pipe, PollFlags::IN)];
        poll(&mut watched, None)?;
        if watched[0].revents().is_empty() {
            self.pipe.read(into)
        } else {
            Err(io::ErrorKind::ConnectionAborted.into())
        }
    }
}
