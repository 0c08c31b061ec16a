//! The thread that reads one track. A file of text is read whole. Any other track is read in chunks around the playhead,
//! because its packets lie all through what may be many gigabytes of video.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::cues::{Cues, chunk_of, start_of};
use super::text_file::{self, Codepage};
use super::tracks::{self, SubtitleTrack};
use crate::base::{Error, Result, Watched};
use crate::decode::Wake;
use crate::media::time::Time;
use crate::source::Source;
use crate::sys::ass::Typesetter;
use crate::sys::ffmpeg::subtitles::SubtitleDecoder;
use crate::sys::ffmpeg::{Demuxer, Packet, Probing, Track, TrackKind};

/// A subtitle can be stored this far from the video of its time.
const INTERLEAVE: Duration = Duration::from_secs(1);
/// To find lines that began earlier, the chunks that take this many bytes of the file are read, but at least a few.
const LOOKBACK_BYTES: f64 = 32e6;
const LEAST_LOOKBACK: i64 = 2;
/// Pictures take much memory, and are not shown for long.
const PICTURE_LOOKBACK: RangeInclusive<i64> = 3..=15;
const MOST_PICTURE_BYTES: usize = 64 << 20;
/// This many lines from before the lookback are fetched too, where the container's index lists them.
const INDEXED_LINES: usize = 4;

/// The style of subtitles that have none: white with a black outline, about a sixteenth of the picture high.
const PLAIN_HEADER: &str = "[Script Info]\nScriptType: v4.00+\nPlayResX: 512\nPlayResY: 288\nScaledBorderAndShadow: yes\n\
    [V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BorderStyle, Outline, Alignment, \
    MarginL, MarginR, MarginV, ScaleX, ScaleY\nStyle: Default,sans-serif,18,&H00FFFFFF,&H00000000,1,1.1,2,12,12,10,100,100\n\
    [Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n";

#[derive(Default)]
struct Shared {
    cues: Cues,
    /// The playhead's chunk, and the one that it goes to next.
    wanted: Option<[i64; 2]>,
    /// Every line that shows in these chunks has been read.
    complete: BTreeSet<i64>,
    /// Nothing more will be read.
    has_ended: bool,
    is_closed: bool,
    has_news: bool,
    warning: Option<String>,
}

impl Shared {
    fn next_chunk(&self) -> Option<i64> {
        self.wanted?.into_iter().find(|chunk| !self.complete.contains(chunk))
    }
}

/// Dropping it tells the thread to stop, and does not wait for a slow disk.
pub struct Loader(Arc<Watched<Shared>>);

impl Loader {
    pub fn start(track: SubtitleTrack, source: &Source, codepage: Option<Codepage>, wake: Wake) -> Self {
        let (shared, source) = (Arc::<Watched<Shared>>::default(), source.whole().clone());
        let loader = Self(shared.clone());
        let work = move || {
            let read = TrackReader::open(&track, source, codepage, &shared, &wake).and_then(TrackReader::run);
            let mut shared = shared.lock();
            shared.warning = read.err().map(|error| format!("no subtitles: {error}")).or(shared.warning.take());
            shared.has_ended = true;
            shared.has_news = true;
            drop(shared);
            wake();
        };
        if let Err(error) = thread::Builder::new().name("subtitles".into()).spawn(work) {
            let warning = Some(format!("no subtitles: their thread could not start ({error})"));
            *loader.0.lock() = Shared { warning, has_ended: true, ..Shared::default() };
        }
        loader
    }

    /// Returns whether anything has been read since the last call.
    pub fn follow(&self, time: Time, is_backward: bool) -> bool {
        let wanted = Some([chunk_of(time), chunk_of(time) + if is_backward { -1 } else { 1 }]);
        if self.0.lock().wanted != wanted {
            self.0.update(|shared| shared.wanted = wanted);
        }
        std::mem::take(&mut self.0.lock().has_news)
    }

    pub fn has_read(&self, time: Time) -> bool {
        let shared = self.0.lock();
        (shared.has_ended && shared.warning.is_none()) || shared.complete.contains(&chunk_of(time))
    }

    /// Whether it has ended with nothing to show.
    pub fn has_failed(&self) -> bool {
        let shared = self.0.lock();
        shared.has_ended && shared.cues.is_empty() && shared.warning.is_none()
    }

    pub fn take_warning(&self) -> Option<String> {
        self.0.lock().warning.take()
    }

    pub fn with_cues<T>(&self, work: impl FnOnce(&mut Cues) -> T) -> T {
        work(&mut self.0.lock().cues)
    }
}

impl Drop for Loader {
    fn drop(&mut self) {
        self.0.update(|shared| shared.is_closed = true);
    }
}

struct TrackReader<'a> {
    shared: &'a Watched<Shared>,
    wake: &'a Wake,
    path: PathBuf,
    demuxer: Demuxer,
    decoder: SubtitleDecoder,
    track: Track,
    /// Seeks go by this track, and its packets tell how far reading has got. It is the video, where the file cannot be
    /// read without it. A file of text has none.
    guide: Option<Track>,
    first_chunk: i64,
    lookback: i64,
    /// The demuxer can go on with this chunk.
    next_chunk: Option<i64>,
    has_met_damage: bool,
}

impl<'a> TrackReader<'a> {
    fn open(
        choice: &SubtitleTrack,
        source: Source,
        codepage: Option<Codepage>,
        shared: &'a Watched<Shared>,
        wake: &'a Wake,
    ) -> Result<Self> {
        let path = choice.file().unwrap_or(source.path()).to_owned();
        if !path.metadata().map_err(Error::io(&path))?.is_file() {
            return Err(Error::input(&path, "it is not a file"));
        }
        let is_text_file = choice.file().is_some_and(|file| !tracks::has_bitmaps(file));
        let demuxer = match is_text_file {
            true => text_file::open(&path, codepage)?,
            false => Demuxer::open(&path, Probing::IfNeeded)?,
        };
        let first = || demuxer.tracks().into_iter().find(|track| track.kind == TrackKind::Subtitle);
        let track =
            choice.embedded().cloned().or_else(first).ok_or_else(|| Error::input(&path, text_file::NO_SUBTITLES))?;
        // FFmpeg opens any file with the right extension.
        if choice.file().is_some() && !is_text_file && Demuxer::open(&path, Probing::IfNeeded)?.read()?.is_none() {
            return Err(Error::input(&path, text_file::NO_SUBTITLES));
        }
        let undecodable = || Error::input(&path, format!("its '{}' subtitles cannot be decoded", track.codec));
        let decoder = SubtitleDecoder::open(&track).ok_or_else(undecodable)?;
        if !track.has_bitmaps() {
            let is_plain = track.codec != "ass";
            shared.lock().cues.is_plain = is_plain;
            let header = if is_plain { PLAIN_HEADER.as_bytes() } else { track.extradata() };
            let typesetter = Typesetter::new(header, source.tracks().iter().filter_map(Track::attachment));
            let no_libass = || Error::Invalid("libass is not installed; on Debian, the package is libass9".into());
            shared.lock().cues.typesetter = Some(typesetter.ok_or_else(no_libass)?);
        }

        let video = source.track().filter(|_| choice.file().is_none() && source.container() != "mov");
        let seconds = source.timeline().estimated_end().seconds();
        let length = path.metadata().map_err(Error::io(&path))?.len() as f64;
        let lookback = chunk_of(Time::from_seconds(seconds * (LOOKBACK_BYTES / length).min(2.0))) + 1;
        let first_stamp = source.locate(Time::ZERO).filter(|_| choice.file().is_none());
        Ok(Self {
            guide: (!is_text_file).then(|| video.unwrap_or(&track).clone()),
            first_chunk: first_stamp.map_or(0, |(stamp, _)| chunk_of(stamp)),
            lookback: match track.has_bitmaps() {
                true => lookback.clamp(*PICTURE_LOOKBACK.start(), *PICTURE_LOOKBACK.end()),
                false => lookback.max(LEAST_LOOKBACK),
            },
            next_chunk: None,
            has_met_damage: false,
            shared,
            wake,
            path,
            demuxer,
            decoder,
            track,
        })
    }

    fn run(mut self) -> Result<()> {
        let Some(guide) = self.guide.clone() else {
            while let Some(packet) = self.demuxer.read()? {
                self.decode(&packet);
            }
            let is_empty = self.shared.lock().cues.is_empty();
            return if is_empty { Err(Error::input(&self.path, text_file::NO_SUBTITLES)) } else { Ok(()) };
        };
        loop {
            let shared = self.shared.wait_until(|shared| shared.is_closed || shared.next_chunk().is_some());
            let Some(chunk) = shared.next_chunk().filter(|_| !shared.is_closed) else { return Ok(()) };
            drop(shared);
            self.complete(chunk, &guide)?;
        }
    }

    /// Reads the nearest chunks first, as they nearly always have the line. It gives up if the playhead goes elsewhere.
    fn complete(&mut self, chunk: i64, guide: &Track) -> Result<()> {
        let earliest = (chunk - self.lookback).max(self.first_chunk);
        for span in [(chunk - 1).max(earliest)..=chunk, earliest..=chunk] {
            let shared = self.shared.lock();
            let mut unread = span.filter(|chunk| !shared.cues.read_chunks.contains(chunk));
            let unread = unread.next().map(|first| first..=unread.next_back().unwrap_or(first));
            drop(shared);
            if let Some(unread) = unread {
                if !self.read(unread, chunk, guide)? {
                    return Ok(());
                }
                self.announce(|_| {});
            }
        }
        if !self.track.has_bitmaps()
            && earliest > self.first_chunk
            && !self.shared.lock().complete.contains(&(chunk - 1))
        {
            self.read_indexed_lines_before(start_of(earliest))?;
        }
        self.announce(|shared| {
            if shared.cues.picture_bytes() > MOST_PICTURE_BYTES {
                shared.cues.forget_pictures_far_from(chunk, PICTURE_LOOKBACK.end() + 1);
                shared.complete.retain(|other| (other - chunk).abs() <= 1);
            }
            shared.complete.insert(chunk);
        });
        Ok(())
    }

    fn announce(&self, change: impl FnOnce(&mut Shared)) {
        let mut shared = self.shared.lock();
        change(&mut shared);
        shared.has_news = true;
        drop(shared);
        (self.wake)();
    }

    /// Returns false if `purpose` is no longer wanted.
    fn read(&mut self, chunks: RangeInclusive<i64>, purpose: i64, guide: &Track) -> Result<bool> {
        if self.next_chunk.take() != Some(*chunks.start()) {
            self.demuxer.select_with(guide.index, Some(self.track.index));
            let stamp = (start_of(*chunks.start()) - INTERLEAVE).to_ticks(guide.time_base);
            if *chunks.start() <= self.first_chunk || !self.demuxer.seek_to_stamp(stamp) {
                self.demuxer = Demuxer::open(&self.path, Probing::IfNeeded)?;
                self.demuxer.select_with(guide.index, Some(self.track.index));
            }
            self.decoder.flush();
        }
        let end = (start_of(chunks.end() + 1) + INTERLEAVE).to_ticks(guide.time_base);
        while let Some(packet) = self.demuxer.read()? {
            self.decode(&packet);
            if packet.track() == guide.index && packet.decoding_stamp().or(packet.presentation_stamp()) >= Some(end) {
                break;
            }
            let shared = self.shared.lock();
            if shared.is_closed || shared.wanted.is_some_and(|wanted| !wanted.contains(&purpose)) {
                return Ok(false);
            }
        }
        self.next_chunk = Some(chunks.end() + 1);
        self.shared.lock().cues.read_chunks.extend(chunks);
        Ok(true)
    }

    fn read_indexed_lines_before(&mut self, time: Time) -> Result<()> {
        self.next_chunk = None;
        self.demuxer.select(self.track.index);
        let mut before = time.to_ticks(self.track.time_base);
        for _ in 0..INDEXED_LINES {
            let Some(stamp) = self.demuxer.indexed_stamp(before).filter(|&stamp| self.demuxer.seek_to_stamp(stamp))
            else {
                break;
            };
            if let Some(packet) = self.demuxer.read()? {
                self.decode(&packet);
            }
            before = stamp - 1;
        }
        Ok(())
    }

    fn decode(&mut self, packet: &Packet) {
        if packet.track() != self.track.index {
            return;
        }
        match self.decoder.decode(packet) {
            Ok(Some(subtitle)) if self.track.has_bitmaps() => self.shared.lock().cues.add_picture(subtitle),
            Ok(Some(subtitle)) => self.shared.lock().cues.add_lines(&subtitle),
            // A seek can land among the packets of one picture, so only text that fails is a sign of damage.
            Err(_) if !self.track.has_bitmaps() && !std::mem::replace(&mut self.has_met_damage, true) => {
                let cause = "some of its subtitles are damaged or not UTF-8, and are left out";
                self.shared.lock().warning = Some(Error::input(&self.path, cause).to_string());
            }
            Ok(None) | Err(_) => {}
        }
    }
}
