//! Detects what kind of input a path names, and opens it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::live::Live;
use super::numbered::NumberedName;
use super::original::Original;
use super::pattern::{self, Pattern};
use super::piped::Piped;
use super::raw::{self, RawFile, RawOptions, RawPipe};
use super::sequence::Sequence;
use super::{FileState, Source, SourceKind, compressed, lookalike};
use crate::base::{Error, Result, Watched};
use crate::live;
use crate::media::color::ColorSettings;
use crate::media::names::variant;
use crate::media::time::Ratio;
use crate::media::timeline::Timeline;
use crate::sys::ffmpeg::Demuxer;
use crate::sys::files::{self, InterruptibleReader};

/// The user's options for one input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceOptions {
    pub raw: RawOptions,
    pub color: ColorSettings,
    /// The container's index of the video stream.
    pub stream: Option<usize>,
    /// The input that this one will be compared with. Two live names must be listened for together.
    pub partner: Option<PathBuf>,
}

impl Source {
    /// Opens a file, numbered files, `-` for standard input, `live:NAME` or `pattern:NAME`. It returns once the first
    /// frame is known.
    pub fn open(path: &Path, options: &SourceOptions) -> Result<Self> {
        if path == Path::new("-") {
            let name = Path::new("standard input");
            return Self::from_pipe(name, files::duplicate_stdin().map_err(Error::io(name))?, options);
        }
        if let Some(name) = live::name_in(path) {
            let names: Vec<_> =
                [Some(name), options.partner.as_deref().and_then(live::name_in)].into_iter().flatten().collect();
            let source = Self::from_live(Arc::new(Live::listen(&names)?), 0);
            log::info!("waiting for a program to show '{}'", names.join("' and '"));
            return source.require_frame(0).map(|()| source);
        }
        if let Some(name) = pattern::name_in(path) {
            let frame = variant::<Pattern>("pattern", name)?.render(&options.raw, &options.color)?;
            return Ok(Self::even(
                path,
                SourceKind::Pattern(Arc::new(frame)),
                options.raw.rate.unwrap_or(Ratio::DEFAULT_RATE),
                1,
            ));
        }
        if let Some(name) = NumberedName::of_input(path) {
            let sequence = Sequence::open(path, &name, options)?;
            let rate =
                sequence.model.raw().map(|raw| raw.rate.value).or(options.raw.rate).unwrap_or(Ratio::DEFAULT_RATE);
            let frames = sequence.frames;
            return Ok(Self::even(path, SourceKind::Sequence(Arc::new(sequence)), rate, frames));
        }
        if fs::metadata(path).is_ok_and(|file| files::is_named_pipe(&file)) {
            return Self::from_pipe(path, File::open(path).map_err(Error::io(path))?, options);
        }
        let source = Self::open_regular_file(path, options)?;
        let flags = options.raw.to_string();
        if source.raw().is_none() && !flags.is_empty() {
            log::warn!("{}: this is not a raw file, so {flags} is ignored", path.display());
        } else if source.raw().is_some() && options.stream.is_some_and(|index| index > 0) {
            log::warn!("{}: a raw file has one stream, so --stream is ignored", path.display());
        }
        Ok(source)
    }

    /// The live input at `path`, if it was named as this one's partner.
    pub fn live_partner(&self, path: &Path) -> Option<Self> {
        let SourceKind::Live(live, _) = &self.kind else { return None };
        Some(Self::from_live(live.clone(), live.partner(path)?))
    }

    fn from_live(live: Arc<Live>, name: usize) -> Self {
        Self::new(&live.paths[name], SourceKind::Live(live.clone(), name), live.timelines[name].clone())
    }

    pub(super) fn open_regular_file(path: &Path, options: &SourceOptions) -> Result<Self> {
        let metadata = fs::metadata(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::input(path, "no such file; check the name and the folder"),
            _ => Error::io(path)(error),
        })?;
        if metadata.is_dir() {
            return Err(Error::input(path, "this is a folder; name the files in it"));
        }
        if !metadata.is_file() {
            return Err(Error::input(path, "this is a device or a socket; name a file, or pipe the video to '-'"));
        }
        if metadata.len() == 0 {
            return Err(Error::input(path, "the file is empty; if it is still being written, try again later"));
        }
        if let Some(objection) = lookalike::objection(path, &options.raw)? {
            // Raw pixels can match any signature, so an explicit size and format override the objection.
            if options.raw.size.is_none() || options.raw.format.is_none() {
                return Err(Error::input(path, objection));
            }
            log::warn!("{}: it seems that {objection}", path.display());
        }
        let original = Some(Arc::new(Original::open(path)?));
        Ok(Self { file_state: Some(FileState::from(&metadata)), original, ..Self::from_file(path, options)? })
    }

    fn from_file(path: &Path, options: &SourceOptions) -> Result<Self> {
        // Only a container's signature overrides a raw file's name or options, because FFmpeg's weaker probes match
        // pixels too. The options may be meant for another file on the same command line.
        let is_raw = match raw::is_certainly_raw(path, &options.raw) {
            true => raw::claims(path, &RawOptions::default()) || !Demuxer::is_sure_of(path),
            false => raw::claims(path, &options.raw) && !Demuxer::is_sure_of(path),
        };
        if is_raw {
            return Self::from_raw_file(path, options);
        }
        match compressed::VideoStream::open(path, options.stream) {
            Ok((stream, scan)) => {
                let timeline = stream.timeline.clone();
                Ok(Self { _scan: Some(Arc::new(scan)), ..Self::new(path, SourceKind::Compressed(stream), timeline) })
            }
            Err(Error::Input { .. }) if raw::might_be_raw(path) && !Demuxer::is_sure_of(path) => {
                Self::from_raw_file(path, options)
            }
            Err(error) => Err(error),
        }
    }

    fn from_raw_file(path: &Path, options: &SourceOptions) -> Result<Self> {
        let file = RawFile::open(path, &options.raw)?;
        let (rate, count) = (file.description().rate.value, file.frame_count());
        Ok(Self::even(path, SourceKind::Raw(Arc::new(file)), rate, count))
    }

    fn even(path: &Path, kind: SourceKind, rate: Ratio, count: usize) -> Self {
        let mut timeline = Timeline::even(rate);
        timeline.extend(count);
        timeline.complete();
        Self::new(path, kind, Arc::new(Watched::new(timeline)))
    }

    fn new(path: &Path, kind: SourceKind, timeline: Arc<Watched<Timeline>>) -> Self {
        Self { path: path.to_owned(), kind, timeline, file_state: None, original: None, _scan: None, whole: None }
    }

    fn from_pipe(name: &Path, file: File, options: &SourceOptions) -> Result<Self> {
        let (bytes, interrupter) = InterruptibleReader::new(file).map_err(Error::io(name))?;
        let pipe = RawPipe::open(Box::new(bytes), name, &options.raw)?;
        let description = Arc::new(pipe.description().clone());
        let timeline = Arc::new(Watched::new(Timeline::even(description.rate.value)));
        let kind = SourceKind::Pipe(Arc::new(Piped::start(name, pipe, interrupter, timeline.clone())?), description);
        let source = Self::new(name, kind, timeline);
        if source.has_frame(0)? { Ok(source) } else { Err(Error::input(name, "it ended before the first frame")) }
    }
}
