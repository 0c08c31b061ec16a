//! A Unix socket that only its owner can open.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixListener;
pub use std::os::unix::net::UnixStream as Socket;
use std::path::{Path, PathBuf};

use rustix::fs::Mode;
use rustix::net::{Shutdown, shutdown};
use rustix::process::umask;

pub struct Listener {
    listener: UnixListener,
    path: PathBuf,
}

impl Listener {
    /// It replaces a socket that nothing listens on, and nothing else. Call it before other threads create files,
    /// because it changes the process's umask for a moment.
    pub fn bind(path: &Path) -> io::Result<Self> {
        if let Ok(existing) = path.symlink_metadata() {
            if !existing.file_type().is_socket() {
                return Err(io::Error::other("this exists and is not a socket; choose another path"));
            }
            match Socket::connect(path) {
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
                _ => return Err(io::Error::other("another program is listening here; choose another path")),
            }
        }
        let old_mask = umask(Mode::from_raw_mode(0o177));
        let bound = UnixListener::bind(path);
        umask(old_mask);
        Ok(Self { listener: bound?, path: std::path::absolute(path)? })
    }

    pub fn accept(&self) -> io::Result<Socket> {
        self.listener.accept().map(|(socket, _)| socket)
    }

    /// Removes the socket's name, and makes [`Self::accept`] fail, also where it is waiting.
    pub fn close(&self) {
        fs::remove_file(&self.path).ok();
        shutdown(&self.listener, Shutdown::Both).ok();
    }
}
