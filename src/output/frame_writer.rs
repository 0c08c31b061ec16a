//! Frames into one file, or into a numbered file each.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Destination, Inputs};
use crate::base::{Error, Result};
use crate::frame::FrameInfo;
use crate::media::color::{Color, ColorSettings, ColorTags, Origin, Sourced};
use crate::media::format::{PixelFormat, Size};
use crate::media::time::Ratio;
use crate::source::numbered::NumberedName;
use crate::source::raw::{npy, y4m};

/// The file format that wraps the samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Png,
    Y4m,
    Npy,
    /// A raw file holds only samples.
    Raw,
}

impl Container {
    /// Chooses the container by the extension, ignoring case.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Self::Png,
            Some("y4m") => Self::Y4m,
            Some("npy") => Self::Npy,
            _ => Self::Raw,
        }
    }
}

/// Describes the picture that a payload holds.
pub struct OutputFrame {
    pub format: PixelFormat,
    pub size: Size,
    pub info: FrameInfo,
    pub color: Color,
}

/// The planar format in which Y4M holds the samples of `format`, if it can. Only 8-bit 4:4:4 keeps its alpha.
pub fn y4m_format(format: PixelFormat) -> Option<PixelFormat> {
    let samples = |format: PixelFormat| (format.model, format.chroma_shift, format.depth, format.is_float());
    let held = || PixelFormat::all().filter(|&held| y4m::color_space(held, None).is_some());
    held().find(|&held| held == format).or_else(|| held().find(|&held| samples(held) == samples(format)))
}

/// Writes frames to `path`. With `%d` or `%04d` in the file's name, each goes to a file with its own number.
pub struct FrameWriter {
    container: Container,
    path: PathBuf,
    overwrite: bool,
    inputs: Inputs,
    rate: Ratio,
    /// This is `None` if each frame gets a numbered file.
    single: Option<Destination>,
    /// Size and format of the last frame in `single`.
    previous: Option<(Size, PixelFormat)>,
    frames_in_single: usize,
    /// This describes the colour of the first undamaged frame in `single`.
    color: Option<String>,
    /// These numbered files have been written. A frame that is listed twice must not count as an existing file.
    written: HashSet<usize>,
}

impl FrameWriter {
    /// `rate` goes into a Y4M header.
    pub fn create(container: Container, path: &Path, overwrite: bool, inputs: Inputs, rate: Ratio) -> Result<Self> {
        let single =
            NumberedName::parse(path).is_none().then(|| Destination::create(path, overwrite, &inputs)).transpose()?;
        let (path, written) = (path.to_owned(), HashSet::new());
        Ok(Self {
            container,
            path,
            overwrite,
            inputs,
            rate,
            single,
            previous: None,
            frames_in_single: 0,
            color: None,
            written,
        })
    }

    /// `payload` is a whole file for PNG, and otherwise the samples with no padding.
    pub fn write(&mut self, number: usize, picture: &OutputFrame, payload: &[u8]) -> Result<()> {
        let previous = self.previous.replace((picture.size, picture.format));
        let Some(single) = &mut self.single else { return self.write_numbered(number, picture, payload) };
        let mut change =
            previous.filter(|&previous| previous != (picture.size, picture.format)).map(|(size, format)| {
                format!("frame {number} changes from {size} {format} to {} {}", picture.size, picture.format)
            });
        // A placeholder for a damaged frame has no colour of its own.
        if self.container == Container::Y4m && !picture.info.is_damaged {
            let color = color_name(picture);
            let first = self.color.get_or_insert_with(|| color.clone());
            if *first != color {
                change.get_or_insert(format!("frame {number} changes from {first} to {color}"));
            }
        }
        match (self.container, change) {
            (Container::Png, _) if previous.is_some() => {
                let cause = "a PNG holds one frame; choose it with --frames, or number the files as in f%04d.png";
                return Err(Error::input(&self.path, cause));
            }
            (Container::Y4m, Some(change)) => {
                let cure = "which Y4M cannot hold; choose one part with --frames, or number the files as in f%04d.y4m";
                return Err(Error::input(&self.path, format!("{change}, {cure}")));
            }
            (Container::Npy, Some(change)) => {
                let cure =
                    "which one array cannot hold; choose one part with --frames, or number the files as in f%04d.npy";
                return Err(Error::input(&self.path, format!("{change}, {cure}")));
            }
            (_, Some(change)) => log::warn!("{change}, and nothing in a raw file marks that"),
            (_, None) => {}
        }
        self.frames_in_single += 1;
        encode(single, &self.path, self.container, previous.is_none().then_some(self.rate), picture, payload)
    }

    fn write_numbered(&mut self, number: usize, picture: &OutputFrame, payload: &[u8]) -> Result<()> {
        if !self.written.insert(number) {
            return Ok(());
        }
        let path = NumberedName::parse(&self.path).expect("there is no single file").with_number(number);
        let mut file = Destination::create(&path, self.overwrite, &self.inputs)?;
        encode(&mut file, &path, self.container, Some(self.rate), picture, payload)?;
        file.commit()
    }

    /// Commits the file. If no frame was written, it fails and leaves no file.
    pub fn finish(self) -> Result<()> {
        let (size, format) = self.previous.ok_or_else(|| Error::input(&self.path, "there was no frame to write"))?;
        let Some(mut single) = self.single else { return Ok(()) };
        if self.container == Container::Npy && self.frames_in_single > 1 {
            single.replace_start(&npy::header_for(format, size, self.frames_in_single))?;
        }
        single.commit()
    }
}

/// `first` holds the rate when this picture starts the file.
fn encode(
    to: &mut Destination,
    path: &Path,
    container: Container,
    first: Option<Ratio>,
    picture: &OutputFrame,
    payload: &[u8],
) -> Result<()> {
    let written = match container {
        Container::Png | Container::Raw => to.write_all(payload),
        Container::Npy => {
            let header = first.map(|_| npy::header_for(picture.format, picture.size, 1)).unwrap_or_default();
            to.write_all(&header).and_then(|()| to.write_all(payload))
        }
        Container::Y4m => {
            let header = first.map(|rate| y4m_header(path, picture, rate)).transpose()?.unwrap_or_default();
            writeln!(to, "{header}FRAME").and_then(|()| to.write_all(payload))
        }
    };
    written.map_err(Error::io(path))
}

fn y4m_header(path: &Path, picture: &OutputFrame, rate: Ratio) -> Result<String> {
    let &OutputFrame { format: given, size, info, color } = picture;
    // `yuvj420p` differs from `yuv420p` in its name alone.
    let format = y4m_format(given).filter(|held| PixelFormat { name: given.name, ..*held } == given);
    let format = format.ok_or_else(|| Error::input(path, format!("Y4M cannot hold {given}; write a raw file")))?;
    // A default that a reader would also assume is omitted, so that a guess does not become a tag.
    let assumed = ColorSettings::default().resolve(ColorTags::default(), format, size);
    fn stated<T: PartialEq>(tag: Sourced<T>, assumed: Sourced<T>) -> Option<Sourced<T>> {
        (tag.from != Origin::Default || tag.value != assumed.value).then_some(tag)
    }
    let tags = ColorTags {
        matrix: stated(color.matrix, assumed.matrix),
        unsupported_matrix: color.unsupported_matrix,
        range: Some(color.range),
        siting: stated(color.siting, assumed.siting),
        transfer: stated(color.transfer, assumed.transfer),
        primaries: stated(color.primaries, assumed.primaries),
        light: color.light,
    };
    let (rate, aspect, scan) = (Some(rate), Some(info.aspect), info.scan);
    Ok(y4m::Header { size, format, rate, aspect, scan, tags, warnings: Vec::new() }.to_string())
}

/// The tags that decide a picture's RGB, for comparing frames and for telling the user.
fn color_name(picture: &OutputFrame) -> String {
    let color = Color { tone_map: true, ..picture.color };
    let name = format!("{} {} range", color.matrix.value, color.range.value);
    match color.is_tone_mapped() {
        true => format!("{name} with {} transfer and {} primaries", color.transfer.value, color.primaries.value),
        false => name,
    }
}
