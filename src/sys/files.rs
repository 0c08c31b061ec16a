//! Files without a name, and the identity of a file under any name.

use std::ffi::{CString, OsStr};
use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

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
    let from = CString::new(descriptor_path(file).as_os_str().as_bytes())?;
    let to = CString::new(name.as_os_str().as_bytes())?;
    // SAFETY: both paths are terminated strings.
    match unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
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
