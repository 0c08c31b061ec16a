//! Detects that an input file is overwritten while it is read, so that no result mixes the frames of two files.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, SystemTime};

use super::members;
use crate::base::{Error, Result, Watched};
use crate::sys::files::{FileId, read_exact_at};

/// A file that has grown was either appended to or overwritten with a longer one. Sampled blocks distinguish the two.
const BLOCK_BYTES: u64 = 4096;
const BLOCKS: u32 = 64;
/// A write updates a file's modification time before its length, so an append briefly looks like an overwrite.
const APPEND_DELAY: Duration = Duration::from_millis(200);
/// A playlist can list thousands of files, so each frame checks only this many, in rotation.
const MEMBERS_PER_FRAME: usize = 16;

/// The metadata that a write changes, but a rename, a new link or a change of mode does not.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    id: FileId,
    length: u64,
    modified: Option<SystemTime>,
}

impl From<&Metadata> for Version {
    fn from(file: &Metadata) -> Self {
        Self { id: file.into(), length: file.len(), modified: file.modified().ok() }
    }
}

struct WatchState {
    /// Sampled blocks of the original file, each with its byte offset.
    blocks: Vec<(u64, Vec<u8>)>,
    /// The latest version that still contained those blocks.
    accepted: Version,
    next_member: usize,
}

/// An input file as it was when it was opened.
pub struct Original {
    path: PathBuf,
    /// The open handle refers to the same file even after a rename.
    file: File,
    version: Version,
    state: Watched<WatchState>,
    /// The files that a playlist refers to. [`Self::watch`] sets them.
    members: OnceLock<Vec<(PathBuf, Version)>>,
}

impl Original {
    /// Reads only the first and the last block, because the player's first picture waits for this.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        let version = Version::from(&file.metadata().map_err(Error::io(path))?);
        let state = Watched::new(WatchState { blocks: Vec::new(), accepted: version, next_member: 0 });
        let original = Self { path: path.to_owned(), file, version, state, members: OnceLock::new() };
        original.keep_blocks([0.0, 1.0]);
        Ok(original)
    }

    /// Samples the remaining blocks and lists the playlist's members. Only the first call has an effect.
    pub fn watch(&self) {
        self.members.get_or_init(|| {
            // Golden-ratio steps spread evenly, and never fall on the same part of every frame.
            self.keep_blocks((1..BLOCKS).map(|step| (f64::from(step) * 0.618_033_988_75).fract()));
            let with_version = |path: PathBuf| {
                let version = Version::from(&path.metadata().ok()?);
                Some((path, version))
            };
            members::of(&self.path).into_iter().filter_map(with_version).collect()
        });
    }

    /// Samples a block at each of `places`, which run from 0 at the start of the file to 1 at its end.
    fn keep_blocks(&self, places: impl IntoIterator<Item = f64>) {
        let length = self.version.length.min(BLOCK_BYTES);
        for place in places {
            let position = ((self.version.length - length) as f64 * place) as u64;
            if let Some(bytes) = self.read(position, length) {
                self.state.lock().blocks.push((position, bytes));
            }
        }
    }

    fn read(&self, position: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        read_exact_at(&self.file, &mut bytes, position).ok().map(|()| bytes)
    }

    /// Call this after reading each frame. A file that was only appended to passes. So does a truncated file, because
    /// its reader reports the first missing frame.
    pub fn check_after_frame(&self) -> Result<()> {
        self.check(MEMBERS_PER_FRAME)
    }

    /// Like [`Self::check_after_frame`], but checks every member of a playlist.
    pub fn check_all(&self) -> Result<()> {
        self.check(usize::MAX)
    }

    /// Fails if the path now names another file. A reader that may have reopened the path needs this check.
    pub fn check_path(&self) -> Result<()> {
        match self.path.metadata() {
            Ok(file) if FileId::from(&file) != self.version.id => Err(changed(&self.path, "replaced")),
            _ => Ok(()),
        }
    }

    fn check(&self, most_members: usize) -> Result<()> {
        let mut state = self.state.lock();
        let mut now = self.present_version()?;
        if now != state.accepted {
            if now.length == self.version.length {
                thread::sleep(APPEND_DELAY);
                now = self.present_version()?;
            }
            if now.length == self.version.length || !self.still_has(&state.blocks, now.length) {
                return Err(changed(&self.path, "overwritten"));
            }
            state.accepted = now;
        }
        let members = self.members.get().map_or(&[][..], Vec::as_slice);
        for _ in 0..most_members.min(members.len()) {
            let (path, version) = &members[state.next_member];
            if path.metadata().is_ok_and(|file| Version::from(&file) != *version) {
                return Err(changed(path, "overwritten"));
            }
            state.next_member = (state.next_member + 1) % members.len();
        }
        Ok(())
    }

    fn present_version(&self) -> Result<Version> {
        Ok(Version::from(&self.file.metadata().map_err(Error::io(&self.path))?))
    }

    /// Whether the first `length` bytes agree with `blocks`. An empty file is the first step of an overwrite.
    fn still_has(&self, blocks: &[(u64, Vec<u8>)], length: u64) -> bool {
        let is_kept = |(position, old): &(u64, Vec<u8>)| {
            let left = length.saturating_sub(*position).min(old.len() as u64);
            self.read(*position, left).is_some_and(|new| old.starts_with(&new))
        };
        length > 0 && blocks.iter().all(is_kept)
    }
}

fn changed(path: &Path, how: &str) -> Error {
    Error::input(path, format!("the file was {how} while it was being read; try again when it is complete"))
}
