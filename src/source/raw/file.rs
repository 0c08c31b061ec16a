//! Any frame of an uncompressed file, by positional reads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::name::Hints;
use super::y4m::{self, Header, Marker};
use super::{RawDescription, RawOptions, guess};
use crate::base::{Error, Result};

/// How many `FRAME` lines are looked at before all are taken to be as long as the first.
const SPOT_CHECKS: u64 = 32;

/// A Y4M or raw file. Threads may read frames from it at the same time.
pub struct RawFile {
    file: File,
    path: PathBuf,
    description: RawDescription,
    frame_count: usize,
    /// Where the first frame starts, its marker included.
    start: u64,
    /// The length of the first `FRAME` line; 0 for bare samples.
    marker_bytes: u64,
    /// Where each frame's samples start. Only Y4M with `FRAME` lines of several lengths needs the list.
    listed: OnceLock<Vec<u64>>,
}

impl RawFile {
    pub fn open(path: &Path, options: &RawOptions) -> Result<Self> {
        // Asked before opening, because opening a pipe waits for its writer.
        let metadata = path.metadata().map_err(Error::io(path))?;
        let length = metadata.len();
        if !metadata.is_file() {
            return Err(Error::input(path, "this is not a regular file; name a file, or pipe the video to '-'"));
        } else if length == 0 {
            return Err(Error::input(path, "the file is empty"));
        }
        let file = File::open(path).map_err(Error::io(path))?;
        let hints = Hints::of_file(path, length);
        let is_y4m = lines_at(&file, 0).fill_buf().map_err(Error::io(path))?.starts_with(y4m::MAGIC);
        let (description, start) = if is_y4m {
            let (header, start) = Header::read(lines_at(&file, 0)).map_err(|cause| Error::input(path, cause))?;
            (RawDescription::y4m(&header, options, &hints), start)
        } else {
            let description = guess::describe(&file, length, path, options, &hints)?;
            let start = description.options.offset.unwrap_or(0);
            (description, start)
        };
        let (path, listed) = (path.to_owned(), OnceLock::new());
        let mut opened = Self { file, path, description, frame_count: 0, start, marker_bytes: 0, listed };
        opened.count_frames(length)?;
        Ok(opened)
    }

    pub fn description(&self) -> &RawDescription {
        &self.description
    }

    /// Whole frames when the file was opened: at least one.
    pub fn frame_count(&self) -> usize {
        self.frame_count
    }

    /// Fills `into`, which holds the layout's `frame_bytes`, with frame `number`.
    pub fn read_frame(&self, number: usize, into: &mut [u8]) -> Result<()> {
        if number >= self.frame_count {
            let last = self.frame_count - 1;
            return Err(Error::input(&self.path, format!("there is no frame {number}; the last is {last}")));
        }
        let into = &mut into[..self.description.layout.frame_bytes()];
        self.locate(number).and_then(|start| self.file.read_exact_at(into, start)).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => {
                Error::input(&self.path, format!("frame {number} is gone: the file has shrunk since it was opened"))
            }
            _ => Error::io(&self.path)(error),
        })
    }

    fn frame_bytes(&self) -> u64 {
        self.description.layout.frame_bytes() as u64
    }

    /// Where frame `number` starts if all markers are equally long.
    fn regular_start(&self, number: u64) -> u64 {
        self.start + number * (self.marker_bytes + self.frame_bytes())
    }

    fn marker_at(&self, position: u64) -> io::Result<Marker> {
        Marker::read(lines_at(&self.file, position))
    }

    fn count_frames(&mut self, length: u64) -> Result<()> {
        let is_y4m = self.description.has_header;
        if is_y4m && let Marker::Frame(bytes) = self.marker_at(self.start).map_err(Error::io(&self.path))? {
            self.marker_bytes = bytes;
        }
        let mut count = length.saturating_sub(self.start) / (self.marker_bytes + self.frame_bytes());
        let mut end = self.regular_start(count);
        if is_y4m && !self.has_regular_markers(count, end == length).map_err(Error::io(&self.path))? {
            let starts = self.list_frames(length).map_err(Error::io(&self.path))?;
            (count, end) = (starts.len() as u64, starts.last().map_or(self.start, |last| last + self.frame_bytes()));
            self.listed = starts.into();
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

    /// Spot checks, from the first marker to the last, which may be that of a partial frame.
    fn has_regular_markers(&self, count: u64, ends_on_a_frame: bool) -> io::Result<bool> {
        let last = count.saturating_sub(ends_on_a_frame.into());
        for check in 0..=SPOT_CHECKS.min(last) {
            let number = last * check / SPOT_CHECKS.min(last).max(1);
            match self.marker_at(self.regular_start(number))? {
                Marker::Frame(bytes) if bytes == self.marker_bytes => {}
                Marker::End(_) if number == count => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Hops from marker to marker, as far as there are whole frames in the first `length` bytes.
    fn list_frames(&self, length: u64) -> io::Result<Vec<u64>> {
        let (mut starts, mut position) = (Vec::new(), self.start);
        while let Marker::Frame(bytes) = self.marker_at(position)?
            && position + bytes + self.frame_bytes() <= length
        {
            starts.push(position + bytes);
            position += bytes + self.frame_bytes();
        }
        Ok(starts)
    }

    /// Where the samples of frame `number` start.
    fn locate(&self, number: usize) -> io::Result<u64> {
        let start = self.regular_start(number as u64);
        let starts = match self.listed.get() {
            Some(starts) => starts,
            None if self.marker_bytes == 0 => return Ok(start),
            None => match self.marker_at(start)? {
                Marker::Frame(bytes) => return Ok(start + bytes),
                Marker::End(_) => return Err(io::ErrorKind::UnexpectedEof.into()),
                // Longer and shorter markers have cancelled out between two spot checks, or this one is damaged.
                Marker::Damaged => match self.list_frames(self.regular_start(self.frame_count as u64))? {
                    starts if starts.len() == self.frame_count => self.listed.get_or_init(|| starts),
                    _ => return Err(io::Error::other(format!("frame {number} is damaged: it has no FRAME line"))),
                },
            },
        };
        Ok(starts[number])
    }
}

/// A reader for a line or two, which leaves the file's own position alone.
fn lines_at(file: &File, position: u64) -> impl BufRead {
    struct At<'a>(&'a File, u64);
    impl Read for At<'_> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            self.0.read_at(into, self.1).inspect(|&count| self.1 += count as u64)
        }
    }
    BufReader::with_capacity(128, At(file, position))
}
