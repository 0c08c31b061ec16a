//! Random access to the frames of an uncompressed file, by positional reads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::name::Hints;
use super::npy::{self, NpyHeader};
use super::y4m::{self, Header, Marker};
use super::{RawDescription, RawOptions, guess};
use crate::base::{Error, Result};
use crate::sys::files::read_exact_at;

/// If this many `FRAME` lines are as long as the first, all are assumed to be.
const SPOT_CHECKS: u64 = 32;

/// A Y4M, NumPy or raw file. Threads may read frames from it at the same time.
pub struct RawFile {
    file: File,
    path: PathBuf,
    description: RawDescription,
    frame_count: usize,
    /// The byte offset of the first frame, its `FRAME` line included.
    start: u64,
    /// The length of the first `FRAME` line, or 0 in a headerless file.
    marker_bytes: u64,
    /// The byte offset of each frame's samples. Only a Y4M file whose `FRAME` lines differ in length needs it.
    frame_offsets: OnceLock<Vec<u64>>,
}

impl RawFile {
    pub fn open(path: &Path, options: &RawOptions) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        let length = file.metadata().map_err(Error::io(path))?.len();
        let hints = Hints::of_file(path, length);
        let first_bytes = lines_at(&file, 0).fill_buf().map_err(Error::io(path))?.to_vec();
        let is_named_npy = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
        let (description, start) = if first_bytes.starts_with(npy::MAGIC) {
            let header = NpyHeader::read(lines_at(&file, 0)).map_err(|error| error.about(path))?;
            let description = header.describe(Some(length.saturating_sub(header.length)), options, &hints);
            (description.map_err(|error| error.about(path))?, header.length)
        } else if is_named_npy && (options.size.is_none() || options.format.is_none()) {
            return Err(Error::input(path, "it has no .npy header; if tofile() wrote it, pass --size and --format"));
        } else if first_bytes.starts_with(y4m::MAGIC) {
            let (header, start) = Header::read(lines_at(&file, 0)).map_err(|cause| Error::input(path, cause))?;
            (RawDescription::y4m(&header, options, &hints), start)
        } else {
            let description = guess::describe(&file, length, path, options, &hints)?;
            let start = description.options.offset.unwrap_or(0);
            (description, start)
        };
        let mut opened = Self {
            file,
            path: path.to_owned(),
            description,
            frame_count: 0,
            start,
            marker_bytes: 0,
            frame_offsets: OnceLock::new(),
        };
        opened.count_frames(length)?;
        Ok(opened)
    }

    pub fn description(&self) -> &RawDescription {
        &self.description
    }

    /// The number of whole frames when the file was opened. It is at least 1.
    pub fn frame_count(&self) -> usize {
        self.frame_count
    }

    /// Reads frame `number` into `into`, which must hold the layout's `frame_bytes`.
    pub fn read_frame(&self, number: usize, into: &mut [u8]) -> Result<()> {
        if number >= self.frame_count {
            let last = self.frame_count - 1;
            return Err(Error::input(&self.path, format!("there is no frame {number}; the last is {last}")));
        }
        let RawDescription { layout, spacing, .. } = &self.description;
        let into = &mut into[..layout.frame_bytes()];
        let read = self.locate(number).and_then(|start| read_exact_at(&self.file, &mut into[..spacing.stored], start));
        spacing.complete(layout, into);
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::input(&self.path, format!("frame {number} is gone: the file has shrunk since it was opened"))
            }
            _ => Error::io(&self.path)(error),
        })
    }

    fn frame_bytes(&self) -> u64 {
        self.description.spacing.stride
    }

    /// The byte offset of frame `number` if all markers are equally long.
    fn regular_start(&self, number: u64) -> u64 {
        self.start.saturating_add(number.saturating_mul(self.marker_bytes + self.frame_bytes()))
    }

    fn marker_at(&self, position: u64) -> io::Result<Marker> {
        Marker::read(lines_at(&self.file, position))
    }

    fn count_frames(&mut self, length: u64) -> Result<()> {
        let is_y4m = self.description.is_y4m();
        if is_y4m && let Marker::Frame(bytes) = self.marker_at(self.start).map_err(Error::io(&self.path))? {
            self.marker_bytes = bytes;
        }
        let available = length.saturating_sub(self.start);
        let mut count = match is_y4m {
            true => available / (self.marker_bytes + self.frame_bytes()),
            false => self.description.spacing.frames(available),
        };
        let mut end = self.regular_start(count);
        if is_y4m && !self.has_regular_markers(count, end == length).map_err(Error::io(&self.path))? {
            let starts = self.list_frames(length).map_err(Error::io(&self.path))?;
            count = starts.len() as u64;
            end = starts.last().map_or(self.start, |last| last + self.frame_bytes());
            self.frame_offsets = starts.into();
        }
        let left = length.saturating_sub(end);
        let damage = (is_y4m && self.marker_at(end).map_err(Error::io(&self.path))? == Marker::Damaged)
            .then(|| format!("there is no FRAME line at byte {end}: the file is damaged, or its header is wrong"));
        if count == 0 {
            let cause = damage.unwrap_or_else(|| self.description.too_short(left.saturating_sub(self.marker_bytes)));
            return Err(Error::input(&self.path, cause));
        } else if left > 0 {
            let damage = damage.map(|damage| format!("{damage}; the last {left} bytes are left out"));
            let warning = damage.unwrap_or_else(|| self.description.partial_frame(left));
            self.description.warnings.push(warning);
        }
        self.frame_count = count as usize;
        Ok(())
    }

    /// Checks the length of evenly spaced markers from the first to the last, which may start a partial frame.
    fn has_regular_markers(&self, count: u64, ends_on_a_frame: bool) -> io::Result<bool> {
        let last = count.saturating_sub(ends_on_a_frame.into());
        for check in 0..=SPOT_CHECKS.min(last) {
            let number = last * check / SPOT_CHECKS.min(last).max(1);
            match self.marker_at(self.regular_start(number))? {
                Marker::Frame(bytes) if bytes == self.marker_bytes => {}
                Marker::End if number == count => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Follows the markers and returns the sample offset of every whole frame in the first `length` bytes.
    fn list_frames(&self, length: u64) -> io::Result<Vec<u64>> {
        let mut starts = Vec::new();
        let mut position = self.start;
        while let Marker::Frame(bytes) = self.marker_at(position)?
            && position + bytes + self.frame_bytes() <= length
        {
            starts.push(position + bytes);
            position += bytes + self.frame_bytes();
        }
        Ok(starts)
    }

    /// The byte offset of the samples of frame `number`.
    fn locate(&self, number: usize) -> io::Result<u64> {
        let start = self.regular_start(number as u64);
        let starts = match self.frame_offsets.get() {
            Some(starts) => starts,
            None if self.marker_bytes == 0 => return Ok(start),
            None => match self.marker_at(start)? {
                Marker::Frame(bytes) => return Ok(start + bytes),
                Marker::End => return Err(io::ErrorKind::UnexpectedEof.into()),
                // Longer and shorter markers have cancelled out between two spot checks, or this one is damaged.
                Marker::Damaged => match self.list_frames(self.regular_start(self.frame_count as u64))? {
                    starts if starts.len() == self.frame_count => self.frame_offsets.get_or_init(|| starts),
                    _ => return Err(io::Error::other(format!("frame {number} is damaged: it has no FRAME line"))),
                },
            },
        };
        Ok(starts[number])
    }
}

/// Returns a reader with a buffer for a line or two. It does not move the file's cursor.
fn lines_at(file: &File, position: u64) -> impl BufRead {
    struct PositionalReader<'a> {
        file: &'a File,
        position: u64,
    }
    impl Read for PositionalReader<'_> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            // The length is not cached, because the file may shrink while it is open.
            let left = self.file.metadata()?.len().saturating_sub(self.position);
            let count = left.min(into.len() as u64);
            read_exact_at(self.file, &mut into[..count as usize], self.position)?;
            self.position += count;
            Ok(count as usize)
        }
    }
    BufReader::with_capacity(128, PositionalReader { file, position })
}
