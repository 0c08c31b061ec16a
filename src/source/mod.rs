//! One interface to every source of frames: compressed files, raw files, numbered files, pipes, running programs
//! and patterns.

mod compressed;
#[cfg(feature = "player")]
mod excerpt;
mod file_state;
mod live;
pub mod lookalike;
pub mod members;
pub mod numbered;
mod open;
mod original;
pub mod pattern;
mod piped;
pub mod raw;
mod reader;
mod sequence;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

pub use compressed::SpareDecoders;
pub use file_state::FileState;
pub use open::SourceOptions;
use reader::Placement;
pub use reader::{Decoded, DecoderKind, Decoding, Nvdec, Reader, default_threads};

use self::live::Live;
use self::original::Original;
use self::piped::Piped;
use self::raw::{RawContainer, RawDescription, RawFile};
use self::sequence::{Sequence, SequenceReader};
use crate::base::{Error, Result, Watched, printable};
use crate::frame::Frame;
use crate::media::coding::Coding;
use crate::media::color::Origin;
use crate::media::format::{Orientation, Size};
use crate::media::time::{Ratio, Time};
use crate::media::timeline::Timeline;
use crate::sys::ffmpeg::{Chapter, Track, TrackKind};

#[derive(Clone)]
enum SourceKind {
    Compressed(Arc<compressed::VideoStream>),
    Raw(Arc<RawFile>),
    Pipe(Arc<Piped>, Arc<RawDescription>),
    /// The index is that of the name among those that are read in step.
    Live(Arc<Live>, usize),
    Pattern(Arc<Frame>),
    Sequence(Arc<Sequence>),
}

/// An open input with at least one frame. Clones share it.
#[derive(Clone)]
pub struct Source {
    path: PathBuf,
    kind: SourceKind,
    timeline: Arc<Watched<Timeline>>,
    /// This was taken before the file's first byte was read.
    file_state: Option<FileState>,
    original: Option<Arc<Original>>,
    /// The last clone to be dropped stops the scan of a compressed file.
    _scan: Option<Arc<compressed::ScanThread>>,
    /// It is set for an excerpt.
    whole: Option<Arc<Source>>,
}

impl Source {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether both are clones of one opening of an input.
    pub fn is_same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline)
    }

    /// The file's name without its folder, fit to print.
    pub fn name(&self) -> String {
        let last = self.path.file_name().filter(|_| !self.is_live());
        printable(&last.unwrap_or(self.path.as_os_str()).to_string_lossy())
    }

    /// Locks the timeline of the frames known so far. The scan is blocked while the guard is held.
    pub fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock()
    }

    /// Says that `frame` will be wanted. Only a pipe or a live input needs telling, as it reads no further than it must.
    pub fn demand(&self, frame: usize) {
        match &self.kind {
            SourceKind::Pipe(pipe, _) => pipe.demand(frame),
            SourceKind::Live(live, _) => live.demand(frame),
            _ => {}
        }
    }

    /// Waits until it is known whether there is such a frame.
    pub fn has_frame(&self, frame: usize) -> Result<bool> {
        if let Some(live) = self.live() {
            return live.has_frame(frame, false);
        }
        self.demand(frame);
        let exists =
            self.timeline.wait_until(|timeline| frame < timeline.len() || timeline.is_complete()).len() > frame;
        if exists { Ok(true) } else { self.failure().map_or(Ok(false), Err) }
    }

    /// Whether [`Self::has_frame`] can answer at once, after a wait of `timeout` at most.
    pub fn knows_of_within(&self, frame: usize, timeout: Duration) -> bool {
        self.demand(frame);
        self.timeline.wait_within(timeout, |timeline| frame < timeline.len() || timeline.is_complete())
            || self.live().is_some_and(Live::has_stopped)
    }

    /// Like [`Self::has_frame`], but a missing frame is an error that gives the valid range. A live input waits for it
    /// through the end of one writer and the start of the next.
    pub fn require_frame(&self, frame: usize) -> Result<()> {
        if self.live().map_or_else(|| self.has_frame(frame), |live| live.has_frame(frame, true))? {
            return Ok(());
        }
        let last = self.timeline().len() - 1;
        Err(Error::input(&self.path, format!("there is no frame {frame}; its frames are 0 to {last}")))
    }

    /// Waits for the exact number of frames.
    pub fn frame_count(&self) -> Result<usize> {
        self.has_frame(usize::MAX)?;
        Ok(self.timeline().len())
    }

    /// The error that ended the timeline before the end of the input.
    pub fn failure(&self) -> Option<Error> {
        match &self.kind {
            SourceKind::Compressed(stream) => stream.scan_failure(),
            SourceKind::Pipe(pipe, _) => pipe.failure(),
            SourceKind::Live(live, _) => live.failure(),
            SourceKind::Raw(_) | SourceKind::Pattern(_) | SourceKind::Sequence(_) => None,
        }
    }

    pub fn require_decodable(&self, needs_nvdec: bool) -> Result<()> {
        if needs_nvdec && self.track().is_none() {
            let cause = "it is not a compressed video, so NVDEC has nothing to decode; drop --decoder nvdec";
            return Err(Error::input(&self.path, cause));
        }
        Ok(())
    }

    pub fn reader(&self, decoding: &Decoding) -> Result<Box<dyn Reader>> {
        self.require_decodable(decoding.nvdec == Nvdec::Required)?;
        match &self.kind {
            SourceKind::Compressed(stream) => stream.reader(decoding.clone()),
            SourceKind::Sequence(sequence) => {
                Ok(Box::new(SequenceReader { sequence: sequence.clone(), placement: Placement::new(decoding)? }))
            }
            kind => Ok(Box::new(UncompressedReader { kind: kind.clone(), placement: Placement::new(decoding)? })),
        }
    }

    fn stream(&self) -> Option<&compressed::VideoStream> {
        if let SourceKind::Compressed(stream) = &self.kind { Some(stream) } else { None }
    }

    fn live(&self) -> Option<&Live> {
        if let SourceKind::Live(live, _) = &self.kind { Some(live) } else { None }
    }

    pub fn is_live(&self) -> bool {
        self.live().is_some()
    }

    /// For a live input, how many calls gave no frame because a newer one came first.
    pub fn skipped_calls(&self) -> Option<u64> {
        self.live().map(Live::skipped)
    }

    fn newest_live_frame(&self) -> Option<Frame> {
        if let SourceKind::Live(live, name) = &self.kind { live.newest(*name) } else { None }
    }

    /// The GPU on which a live input's pictures are.
    pub fn gpu(&self) -> Option<u32> {
        self.newest_live_frame()?.context()?.ordinal().ok()
    }

    fn sequence(&self) -> Option<&Sequence> {
        if let SourceKind::Sequence(sequence) = &self.kind { Some(sequence) } else { None }
    }

    /// The file that stands for numbered files, or else this input itself.
    pub fn model(&self) -> &Self {
        self.sequence().map_or(self, |sequence| &sequence.model)
    }

    pub fn is_sequence(&self) -> bool {
        self.sequence().is_some()
    }

    /// How an uncompressed file or pipe is being read.
    pub fn raw(&self) -> Option<&RawDescription> {
        match &self.kind {
            SourceKind::Raw(file) => Some(file.description()),
            SourceKind::Pipe(_, description) => Some(description),
            SourceKind::Sequence(sequence) => sequence.model.raw(),
            SourceKind::Compressed(_) | SourceKind::Live(..) | SourceKind::Pattern(_) => None,
        }
    }

    /// Returns what was guessed about a raw file, written as the equivalent options.
    pub fn guess(&self) -> Option<String> {
        let is_guess = |from| matches!(from, Origin::Content | Origin::Default);
        let raw = self.raw().filter(|raw| is_guess(raw.size_from) || is_guess(raw.format_from))?;
        Some(format!("guessed {}", raw.options))
    }

    /// Logs what was guessed about a raw file, and what is odd about it.
    pub fn log_opening_warnings(&self) {
        if let Some(guess) = self.guess() {
            log::info!("{}: {guess}", self.name());
        }
        for warning in self.opening_warnings() {
            log::warn!("{}: {warning}", self.name());
        }
    }

    /// The warnings that are known as soon as it is open.
    pub fn opening_warnings(&self) -> impl Iterator<Item = &String> {
        let of_raw = self.raw().into_iter().flat_map(|raw| raw.warnings.iter().chain(&raw.depth_warning));
        of_raw.chain(self.sequence().and_then(|sequence| sequence.warning.as_ref()))
    }

    /// Returns the warnings about the file. For a compressed file they are complete once it has been scanned.
    pub fn warnings(&self) -> Vec<&String> {
        self.opening_warnings().chain(self.stream().and_then(|stream| stream.warning.get())).collect()
    }

    /// Whether it can be opened a second time.
    pub fn is_file(&self) -> bool {
        matches!(self.kind, SourceKind::Compressed(_) | SourceKind::Raw(_) | SourceKind::Sequence(_))
    }

    pub fn file_state(&self) -> Option<FileState> {
        self.file_state
    }

    /// Whether it is a file that has been written, replaced or removed since it was opened.
    pub fn has_changed(&self) -> bool {
        self.file_state.is_some() && FileState::of(&self.path) != self.file_state
    }

    /// Returns the record that detects a file being overwritten while it is read.
    pub fn original(&self) -> Option<&Original> {
        self.original.as_deref()
    }

    /// Fails if the file, or one that it lists, has been overwritten. Call this before reporting a result.
    pub fn require_unchanged(&self) -> Result<()> {
        self.original().map_or(Ok(()), Original::check_all)
    }

    /// Whether it is a single picture, which a pipe never counts as. It waits until the scan can tell.
    pub fn is_still(&self) -> bool {
        !self.is_pipe() && self.timeline.wait_until(|timeline| timeline.len() > 1 || timeline.is_complete()).len() == 1
    }

    /// Whether its frames come only once and in order, as those of a live input do too.
    pub fn is_pipe(&self) -> bool {
        matches!(self.kind, SourceKind::Pipe(..) | SourceKind::Live(..))
    }

    pub fn container(&self) -> &str {
        match (self.model().stream(), self.raw()) {
            (Some(stream), _) => &stream.container,
            (None, Some(raw)) => raw.container.into(),
            (None, None) if self.is_live() => "live",
            (None, None) => "pattern",
        }
    }

    /// Whether it is bare samples, whose layout only the options, the name or a guess can tell.
    pub fn is_headerless(&self) -> bool {
        self.raw().is_some_and(|raw| raw.container == RawContainer::Raw)
    }

    /// The stream being read, if the input is compressed.
    pub fn track(&self) -> Option<&Track> {
        self.stream().map(|stream| &stream.track)
    }

    /// Returns the bytes that code each of `frames`, which must be on the timeline, if the input is compressed.
    pub fn coded_bytes(&self, frames: Range<usize>) -> Option<Vec<u32>> {
        Some(self.stream()?.coded_bytes(frames))
    }

    /// Every stream of the container.
    pub fn tracks(&self) -> &[Track] {
        self.stream().map_or(&[], |stream| &stream.tracks)
    }

    pub fn tracks_of(&self, kind: TrackKind) -> impl DoubleEndedIterator<Item = &Track> + Clone {
        self.tracks().iter().filter(move |track| track.kind == kind)
    }

    /// The sound that the file marks as default, or else its first.
    pub fn usual_audio_track(&self) -> Option<&Track> {
        let mut tracks = self.tracks_of(TrackKind::Audio);
        tracks.clone().find(|track| track.is_default).or(tracks.next())
    }

    /// The chapters in order, and a warning if the list is broken.
    pub fn chapters(&self) -> (Vec<Chapter>, Option<String>) {
        self.stream().map(compressed::VideoStream::chapters).unwrap_or_default()
    }

    /// Whether the frame rate is the input's own. Numbered and live pictures have none.
    pub fn has_own_rate(&self) -> bool {
        self.sequence().is_none() && !self.is_live()
    }

    /// The size and pixel aspect that the headers promise, before any frame is decoded.
    pub fn declared_shape(&self) -> Option<(Size, Ratio)> {
        let pattern = if let SourceKind::Pattern(frame) = &self.kind { Some(Frame::clone(frame)) } else { None };
        if let Some(frame) = pattern.or_else(|| self.newest_live_frame()) {
            return Some((frame.size(), frame.info.aspect));
        }
        self.raw().map(|raw| (raw.layout.size(), raw.info.aspect)).or_else(|| {
            let video = self.model().track()?.video;
            let size = Size::new(video.sides[0], video.sides[1]).ok()?;
            Some((size, video.aspect.or(video.coded_aspect).unwrap_or(Ratio::ONE)))
        })
    }

    /// Returns the orientation of the first frame. Later frames may differ.
    pub fn orientation(&self) -> Orientation {
        let of_stream = self.model().stream().map(compressed::VideoStream::orientation);
        of_stream.or(self.raw().map(|raw| raw.info.orientation)).unwrap_or_default()
    }

    /// Returns the reason, once NVDEC has refused the stream.
    pub fn nvdec_refusal(&self) -> Option<&str> {
        self.stream()?.nvdec_refusal.get().map(String::as_str)
    }

    /// Returns the container's timestamp for `time` and the byte offset of the preceding keyframe, to seek the audio.
    pub fn locate(&self, time: Time) -> Option<(Time, Option<u64>)> {
        let frame = self.timeline().frame_at(time);
        Some(self.stream()?.locate(frame, time))
    }
}

struct UncompressedReader {
    kind: SourceKind,
    placement: Placement,
}

impl Reader for UncompressedReader {
    fn read(&mut self, number: usize, _: &dyn Fn() -> bool) -> Result<Option<Decoded>> {
        let frame = match &self.kind {
            SourceKind::Raw(file) => {
                let RawDescription { layout, info, .. } = *file.description();
                self.placement.fill(layout, info, |bytes| file.read_frame(number, bytes))
            }
            SourceKind::Pipe(pipe, _) => self.placement.place(pipe.frame(number)?),
            SourceKind::Live(live, name) => self.placement.adopt(live.frame(*name, number)?),
            SourceKind::Pattern(frame) => self.placement.place(Frame::clone(frame)),
            SourceKind::Compressed(_) | SourceKind::Sequence(_) => unreachable!("it has a reader of its own"),
        }?;
        Ok(Some(Decoded { frame, decoder: DecoderKind::Raw, coding: Coding::default() }))
    }
}
