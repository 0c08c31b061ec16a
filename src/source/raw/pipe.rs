//! Uncompressed frames from a stream that can only be read once, in order.

use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use super::name::Hints;
use super::npy::{self, NpyHeader};
use super::y4m::{self, Header, Marker};
use super::{RawDescription, RawOptions};
use crate::base::{Error, Result};
use crate::media::color::Origin;
use crate::media::format::PixelFormat;

/// A pipe carries Y4M, a NumPy array, or raw frames that the options describe.
pub struct RawPipe {
    reader: BufReader<Box<dyn Read + Send>>,
    name: PathBuf,
    description: RawDescription,
    frames_read: usize,
    has_ended: bool,
}

impl RawPipe {
    /// Blocks until the first bytes arrive. `name` appears in messages, and is parsed for hints like a file name.
    pub fn open(mut reader: Box<dyn Read + Send>, name: &Path, options: &RawOptions) -> Result<Self> {
        let mut start = Vec::new();
        reader.by_ref().take(y4m::MAGIC.len() as u64).read_to_end(&mut start).map_err(Error::io(name))?;
        if start.is_empty() {
            return Err(Error::input(name, "the input is empty"));
        }
        let is_y4m = start == y4m::MAGIC;
        let is_npy = start.starts_with(npy::MAGIC);
        let mut reader = BufReader::new(Box::new(Cursor::new(start).chain(reader)) as Box<dyn Read + Send>);
        let hints = Hints::of_file_name(name);
        let description = if is_y4m {
            let (header, _) = Header::read(&mut reader).map_err(|cause| Error::input(name, cause))?;
            RawDescription::y4m(&header, options, &hints)
        } else if is_npy {
            let header = NpyHeader::read(&mut reader);
            header.and_then(|header| header.describe(None, options, &hints)).map_err(|error| error.about(name))?
        } else {
            let size = (options.size.map(|size| Origin::Option.says(size)))
                .or(hints.sizes.first().map(|named| Origin::Name.says(named.size)))
                .or(options.size_hint.map(|size| Origin::Default.says(size)))
                .ok_or_else(|| Error::input(name, "a pipe must carry Y4M, or raw video with --size and --format"))?;
            let format = (options.format.map(|format| Origin::Option.says(format)))
                .or(hints.format().map(|format| Origin::Name.says(format)))
                .unwrap_or(Origin::Default.says(PixelFormat::YUV420P));
            let mut header = reader.by_ref().take(options.offset.unwrap_or(0));
            io::copy(&mut header, &mut io::sink()).map_err(Error::io(name))?;
            RawDescription::headerless(size, format, &options.with_named_padding(&hints), &hints)?
        };
        Ok(Self { reader, name: name.to_owned(), description, frames_read: 0, has_ended: false })
    }

    pub fn description(&self) -> &RawDescription {
        &self.description
    }

    /// Reads the next frame into `into`, which must hold the layout's `frame_bytes`. Returns false at the end of the
    /// stream. A stream without one whole frame is an error.
    pub fn read_next(&mut self, into: &mut [u8]) -> Result<bool> {
        if self.has_ended || self.description.stated_frames == Some(self.frames_read as u64) {
            return Ok(false);
        }
        self.has_ended = true;
        if self.description.is_y4m()
            && Marker::read(&mut self.reader).map_err(Error::io(&self.name))? == Marker::Damaged
        {
            let number = self.frames_read;
            let cause = format!("frame {number} has no FRAME line: the stream is damaged, or its header is wrong");
            return Err(Error::input(&self.name, cause));
        }
        let RawDescription { layout, spacing, stated_frames, .. } = &self.description;
        // The padding after a frame is skipped only now, because the last frame may have none.
        let padding = if self.frames_read > 0 { spacing.stride - spacing.stored as u64 } else { 0 };
        io::copy(&mut self.reader.by_ref().take(padding), &mut io::sink()).map_err(Error::io(&self.name))?;
        let filled = fill(&mut self.reader, &mut into[..spacing.stored]).map_err(Error::io(&self.name))?;
        if filled == spacing.stored {
            spacing.complete(layout, &mut into[..layout.frame_bytes()]);
            self.frames_read += 1;
            self.has_ended = false;
        } else if self.frames_read == 0 {
            return Err(Error::input(&self.name, self.description.too_short(filled as u64)));
        } else if let Some(stated) = stated_frames {
            return Err(Error::input(
                &self.name,
                format!("it was cut short, after {} of its {stated} frames", self.frames_read),
            ));
        } else if filled > 0 {
            log::warn!("{}", Error::input(&self.name, self.description.partial_frame(filled as u64)));
        }
        Ok(!self.has_ended)
    }
}

/// Works like `read_exact`, but returns the number of bytes read if the stream ends early.
fn fill(reader: &mut impl Read, into: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < into.len() {
        match reader.read(&mut into[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
