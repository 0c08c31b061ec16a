//! Frames into one file, or into a numbered file each.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Destination, write_png};
use crate::color::{Color, ColorSettings, ColorTags};
use crate::error::{Error, Result};
use crate::format::{Model, PixelFormat, Size};
use crate::frame::FrameInfo;
use crate::source::raw::y4m;
use crate::time::Ratio;

/// What surrounds the samples in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Png,
    Y4m,
    /// Nothing.
    Raw,
}

impl Container {
    /// By the extension, in any case.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Self::Png,
            Some("y4m") => Self::Y4m,
            _ => Self::Raw,
        }
    }
}

/// One frame as it is to be stored.
pub struct Picture<'a> {
    pub format: PixelFormat,
    pub size: Size,
    /// Tightly packed.
    pub bytes: &'a [u8],
    pub info: FrameInfo,
    pub color: Color,
}

/// The planar format in which Y4M holds the samples of `format`, if it can. Only 8-bit 4:4:4 keeps its alpha.
pub fn y4m_format(format: PixelFormat) -> Option<PixelFormat> {
    let samples = |format: PixelFormat| (format.model, format.chroma_shift, format.depth);
    let held = || PixelFormat::all().filter(|&held| y4m::colour_space(held, None).is_some());
    held().find(|&held| held == format).or_else(|| held().find(|&held| samples(held) == samples(format)))
}

/// Writes frames to `path`. With `%d` or `%04d` in the file's name, each goes to a file with its own number.
pub struct FrameWriter {
    container: Container,
    path: PathBuf,
    overwrite: bool,
    inputs: Vec<PathBuf>,
    rate: Ratio,
    /// The one file, unless they are numbered.
    single: Option<Destination>,
    /// Size and format of the last frame in `single`.
    previous: Option<(Size, PixelFormat)>,
    /// The numbered files so far. A frame that is listed twice is no clash with an older file.
    written: HashSet<usize>,
}

impl FrameWriter {
    /// `rate` goes into a Y4M header.
    pub fn create(container: Container, path: &Path, overwrite: bool, inputs: &[&Path], rate: Ratio) -> Result<Self> {
        let single = numbered(path, 0).is_none().then(|| Destination::create(path, overwrite, inputs)).transpose()?;
        let (path, inputs) = (path.to_owned(), inputs.iter().map(PathBuf::from).collect());
        Ok(Self { container, path, overwrite, inputs, rate, single, previous: None, written: HashSet::new() })
    }

    pub fn write(&mut self, number: usize, picture: &Picture<'_>) -> Result<()> {
        let previous = self.previous.replace((picture.size, picture.format));
        let Some(single) = &mut self.single else { return self.write_numbered(number, picture) };
        let change = previous.filter(|&previous| previous != (picture.size, picture.format)).map(|(size, format)| {
            format!("frame {number} changes from {size} {format} to {} {}", picture.size, picture.format)
        });
        match (self.container, change) {
            (Container::Png, _) if previous.is_some() => {
                let cause = "a PNG holds one frame; choose it with --frames, or number the files as in f%04d.png";
                return Err(Error::input(&self.path, cause));
            }
            (Container::Y4m, Some(change)) => {
                let cure = "which Y4M cannot hold; choose one part with --frames, or number the files as in f%04d.y4m";
                return Err(Error::input(&self.path, format!("{change}, {cure}")));
            }
            (_, Some(change)) => log::warn!("{change}, and nothing in a raw file marks that"),
            (_, None) => {}
        }
        encode(single, &self.path, self.container, previous.is_none().then_some(self.rate), picture)
    }

    fn write_numbered(&mut self, number: usize, picture: &Picture<'_>) -> Result<()> {
        if !self.written.insert(number) {
            return Ok(());
        }
        let path = numbered(&self.path, number).expect("there is no single file");
        let inputs: Vec<_> = self.inputs.iter().map(PathBuf::as_path).collect();
        let mut file = Destination::create(&path, self.overwrite, &inputs)?;
        encode(&mut file, &path, self.container, Some(self.rate), picture)?;
        file.commit()
    }

    /// Gives the file its name. Without a frame there is no file.
    pub fn finish(self) -> Result<()> {
        if self.previous.is_none() {
            return Err(Error::input(&self.path, "there was no frame to write"));
        }
        self.single.map_or(Ok(()), Destination::commit)
    }
}

/// `first` holds the rate when this picture starts the file.
fn encode(
    to: &mut Destination,
    path: &Path,
    container: Container,
    first: Option<Ratio>,
    picture: &Picture<'_>,
) -> Result<()> {
    let written = match container {
        Container::Png => write_png(to, picture.size, picture.format, picture.bytes),
        Container::Raw => to.write_all(picture.bytes),
        Container::Y4m => {
            let header = first.map(|rate| y4m_header(path, picture, rate)).transpose()?.unwrap_or_default();
            writeln!(to, "{header}FRAME").and_then(|()| to.write_all(picture.bytes))
        }
    };
    written.map_err(Error::io(path))
}

fn y4m_header(path: &Path, picture: &Picture<'_>, rate: Ratio) -> Result<String> {
    let &Picture { format: given, size, info, color, .. } = picture;
    // `yuvj420p` differs from `yuv420p` in its name alone.
    let format = y4m_format(given).filter(|held| PixelFormat { name: given.name, ..*held } == given);
    let format = format.ok_or_else(|| Error::input(path, format!("Y4M cannot hold {given}; write a raw file")))?;
    let assumed = ColorSettings::default().resolve(ColorTags::default(), format, size).matrix.value;
    if color.matrix.value != assumed && format.model == Model::Yuv {
        log::warn!("Y4M has no tag for the matrix; read the file with --matrix {}", color.matrix.value);
    }
    let tags = ColorTags { range: Some(color.range), siting: Some(color.siting), ..ColorTags::default() };
    let (rate, aspect, scan) = (Some(rate), Some(info.aspect), info.scan);
    Ok(y4m::Header { size, format, rate, aspect, scan, tags, warnings: Vec::new() }.to_string())
}

/// `path` with `number` in place of the `%d` or `%04d` in its last part. Any other `%` is just a character.
fn numbered(path: &Path, number: usize) -> Option<PathBuf> {
    let name = path.file_name()?.as_bytes();
    (0..name.len()).find_map(|start| {
        let (width, after) = match &name[start..] {
            [b'%', b'd', after @ ..] => (0, after),
            [b'%', b'0', digit @ b'1'..=b'9', b'd', after @ ..] => (usize::from(digit - b'0'), after),
            _ => return None,
        };
        let name = [&name[..start], format!("{number:0width$}").as_bytes(), after].concat();
        Some(path.with_file_name(OsStr::from_bytes(&name)))
    })
}
