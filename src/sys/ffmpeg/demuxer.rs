//! Demuxes a local file into packets.

use std::collections::VecDeque;
use std::ffi::{CString, c_int};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;
use std::time::Duration;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Dictionary, ffi};

use super::log::catch_demuxer_errors;
use super::transport_stream::TransportStream;
use super::{Packet, Track, TrackKind, check, text};
use crate::base::{Error, Result};
use crate::media::color::ColorTags;
use crate::media::time::{Ratio, Time};

/// If [`Demuxer::stamps_may_jump`], a longer gap between timestamps is a splice rather than a pause.
pub const LONGEST_GAP: Duration = Duration::from_secs(10);

/// These containers have a header that lists every stream and its codec.
const SELF_DESCRIBING: [&str; 2] = ["mov", "matroska"];

/// FFmpeg detects text and unknown binary files as these formats, and would render them as terminal art.
const TEXT_ART: [&str; 5] = ["tty", "bin", "xbin", "adf", "idf"];

/// These formats list other files. One without a duration is live, and FFmpeg would wait hours for more segments.
const PLAYLISTS: [&str; 2] = ["hls", "dash"];

/// These formats have signatures so long or so regular that raw pixels are never mistaken for them.
const UNMISTAKABLE: [&str; 16] = [
    "mov", "matroska", "avi", "asf", "nut", "mpeg", "ivf", "h264", "hevc", "flv", "ogg", "wav", "png", "gif", "webp",
    "mxf",
];
/// Dark pixels can match the few bytes that begin a bare AV1 stream, so it must also have one of these extensions.
const OBU_EXTENSIONS: [&str; 2] = ["obu", "av1"];
const SIGNATURE_BYTES: u64 = 64 << 10;

/// These containers have at most an index after their last packet, and it takes less than a tenth of the file.
const READ_TO_THE_END: [&str; 10] = ["asf", "flv", "h264", "hevc", "ivf", "mpeg", "mpegts", "nut", "obu", "ogg"];
const LONGEST_TRAILER: i64 = 1 << 10;

/// A demuxer reports an error each time it skips damage. This many errors in a row mean that it is stuck.
const MAX_ERRORS_IN_A_ROW: usize = 1000;

/// Whether to probe the packets for the streams' parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probing {
    /// Probing decodes a few frames of every stream, so it is skipped if the header lists the parameters.
    IfNeeded,
    Always,
}

/// The location of lost data, as the byte offset of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Part of this packet is missing.
    Within(u64),
    /// Whole packets may be missing before this one. The join between two intact files looks the same.
    Before(u64),
}

/// An open container and its read position.
pub struct Demuxer {
    pub(super) input: Input,
    path: PathBuf,
    selected: Option<usize>,
    also_selected: Option<usize>,
    has_met_damage: bool,
    /// The colour tags of each track in the container's header. Probing overwrites them with the bitstream's.
    header_tags: Vec<ColorTags>,
    /// The transport packet parser is present while a video track of a transport stream is selected.
    transport: Option<TransportStream>,
    /// Packets from [`TransportStream::put_in_order`] wait here to be read.
    queue: VecDeque<Packet>,
}

impl Demuxer {
    pub fn open(path: &Path, probe: Probing) -> Result<Self> {
        super::require_matching_headers()?;
        // The operating system's error is more informative than FFmpeg's.
        File::open(path).map_err(Error::io(path))?;
        let not_video = || match Self::is_sure_of(path) {
            true => Error::input(path, "it is damaged, cut short or still being written; get a complete copy"),
            false => Error::input(path, "not a video that FFmpeg can read; if it is raw, give --size and --format"),
        };

        let refusal = |error| match error {
            ffmpeg_next::Error::Other { errno: libc::ENOMEM } => Error::io(path)(io::ErrorKind::OutOfMemory.into()),
            _ => not_video(),
        };

        // The prefix stops a name such as "http:x" or "a:b" from being read as a protocol.
        let url = CString::new([b"file:", path.as_os_str().as_bytes()].concat()).map_err(|_| not_video())?;
        let mut options = Dictionary::new();
        // Playlists and references inside a file can then open only local files.
        options.set("protocol_whitelist", "file");
        // Opening a live playlist whose segments are missing fails after one retry.
        options.set("m3u8_hold_counters", "2");
        // A % in an image's name is not a frame number.
        options.set("pattern_type", "none");
        // A track of a transport stream stays the same track when it moves to another PID.
        options.set("merge_pmt_versions", "1");
        let mut raw = ptr::null_mut();
        // SAFETY: FFmpeg frees the context if it fails, and hands back the options that it did not use.
        let status = unsafe {
            let mut options = options.disown();
            let status = ffi::avformat_open_input(&mut raw, url.as_ptr(), ptr::null(), &mut options);
            ffi::av_dict_free(&mut options);
            status
        };
        check(status).map_err(refusal)?;
        // SAFETY: the context is open, and ours.
        let input = unsafe { Input::wrap(raw) };
        let header_tags = input.streams().map(|stream| Track::new(&stream).video.tags).collect();
        let mut demuxer = Self {
            input,
            path: path.to_owned(),
            selected: None,
            also_selected: None,
            has_met_damage: false,
            header_tags,
            transport: None,
            queue: VecDeque::new(),
        };

        let container = demuxer.container();
        if TEXT_ART.contains(&&*container) {
            return Err(not_video());
        }
        if PLAYLISTS.contains(&&*container) && demuxer.duration().is_none() {
            return Err(Error::input(path, "it is a live playlist, which has no end; name the files that it lists"));
        }
        let lacks_rate = |track: &Track| track.kind == TrackKind::Video && track.video.rate.is_none();
        if probe == Probing::Always
            || !SELF_DESCRIBING.contains(&&*container)
            || demuxer.tracks().iter().any(lacks_rate)
        {
            // SAFETY: the context is open.
            let probe = || unsafe { ffi::avformat_find_stream_info(raw, ptr::null_mut()) };
            let (status, logged_error) = catch_demuxer_errors(probe);
            check(status).map_err(refusal)?;
            demuxer.has_met_damage = logged_error;
        }
        Ok(demuxer)
    }

    /// Whether the file starts with an unmistakable container or bitstream signature.
    pub fn is_sure_of(path: &Path) -> bool {
        let mut start = Vec::new();
        if File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut start)).is_err() {
            return false;
        }
        let len = start.len();
        start.resize(len + ffi::AVPROBE_PADDING_SIZE as usize, 0);
        let mut score = 0;
        let data = ffi::AVProbeData {
            filename: c"".as_ptr(),
            buf: start.as_mut_ptr(),
            buf_size: len as c_int,
            mime_type: ptr::null(),
        };
        // SAFETY: the buffer has the zeroed padding that probes may read.
        let format = unsafe { ffi::av_probe_input_format3(&data, 1, &mut score).as_ref() };
        // SAFETY: a format's name is static.
        let name = format.and_then(|format| unsafe { text(format.name) }).unwrap_or_default();
        let extension = path.extension().unwrap_or_default();
        let is_obu = name == "obu" && OBU_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
        score > ffi::AVPROBE_SCORE_EXTENSION && (is_obu || UNMISTAKABLE.iter().any(|known| name.starts_with(known)))
    }

    pub(super) fn raw(&self) -> &ffi::AVFormatContext {
        // SAFETY: the context is open.
        unsafe { &*self.input.as_ptr() }
    }

    pub(super) fn format_flags(&self) -> c_int {
        // SAFETY: an open context has a format, which is static.
        unsafe { (*self.raw().iformat).flags }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// FFmpeg's short name for the container, such as `mov` or `mpegts`.
    pub fn container(&self) -> String {
        // SAFETY: an open context has a format, whose name is static.
        let names = unsafe { text((*self.raw().iformat).name) }.unwrap_or_default();
        names.split(',').next().unwrap_or_default().to_owned()
    }

    pub fn tracks(&self) -> Vec<Track> {
        let mut tracks: Vec<Track> = self.input.streams().map(|stream| Track::new(&stream)).collect();
        for track in &mut tracks {
            let tags = self.header_tags.get(track.index).copied().unwrap_or_default();
            track.video.tags = ColorTags { light: track.video.tags.light, ..tags };
            // An elementary stream's demuxer gives its default rate as the average.
            track.video.rate = track.video.coded_rate.filter(|_| self.lacks_stamps()).or(track.video.rate);
        }
        tracks
    }

    /// Returns the container's estimate of its duration.
    pub fn duration(&self) -> Option<Time> {
        let unit = Ratio::new(1, ffi::AV_TIME_BASE)?;
        (self.raw().duration > 0).then(|| Time::from_ticks(self.raw().duration, unit))
    }

    /// Whether timestamps can wrap or restart, as in MPEG transport and program streams.
    pub fn stamps_may_jump(&self) -> bool {
        self.format_flags() & ffi::AVFMT_TS_DISCONT != 0
    }

    /// Whether the file is an elementary stream, for which FFmpeg generates timestamps.
    pub fn lacks_stamps(&self) -> bool {
        self.format_flags() & ffi::AVFMT_NOTIMESTAMPS != 0
    }

    /// Whether reading can start at any packet's byte offset. Without an index, that is more reliable than a time seek.
    pub fn prefers_byte_seeks(&self) -> bool {
        let is_a_stream = ffi::AVFMT_TS_DISCONT | ffi::AVFMT_NOTIMESTAMPS | ffi::AVFMT_GENERIC_INDEX;
        self.format_flags() & is_a_stream != 0 && self.format_flags() & ffi::AVFMT_NO_BYTE_SEEK == 0
    }

    /// Whether the file is a playlist. After a seek, FFmpeg can drop packets at the end of a segment.
    pub fn is_playlist(&self) -> bool {
        PLAYLISTS.contains(&&*self.container())
    }

    /// Whether the file is a playlist or a concat list. Its stream headers then describe only the first listed file.
    pub fn joins_files(&self) -> bool {
        self.is_playlist() || self.container() == "concat"
    }

    /// Restricts reading to the packets of one track.
    pub fn select(&mut self, track: usize) {
        self.select_with(track, None);
    }

    /// Like [`Self::select`], but the packets of `also` are read too. Seeks go by `track`.
    pub fn select_with(&mut self, track: usize, also: Option<usize>) {
        self.selected = Some(track);
        self.also_selected = also;
        self.queue.clear();
        let is_video = self.input.stream(track).is_some_and(|stream| Track::new(&stream).kind == TrackKind::Video);
        self.transport = (is_video && also.is_none() && self.container() == "mpegts")
            .then(|| TransportStream::open(&self.path))
            .flatten();
        for index in 0..self.input.nb_streams() as usize {
            let discard =
                if self.is_selected(index) { ffi::AVDiscard::AVDISCARD_DEFAULT } else { ffi::AVDiscard::AVDISCARD_ALL };
            // SAFETY: the index is within the context's streams.
            unsafe { (**self.raw().streams.add(index)).discard = discard };
        }
    }

    fn is_selected(&self, track: usize) -> bool {
        self.selected.is_none_or(|selected| selected == track) || self.also_selected == Some(track)
    }

    /// Returns the next packet of the selected track, or of any track if none is selected, or `None` at the end.
    /// Damaged parts of the file are skipped.
    pub fn read(&mut self) -> Result<Option<Packet>> {
        while self.queue.is_empty() {
            match (self.read_selected()?, &mut self.transport) {
                (Some(packet), Some(transport)) => self.queue.extend(transport.put_in_order(packet)),
                (packet, _) => return Ok(packet),
            }
        }
        Ok(self.queue.pop_front())
    }

    fn read_selected(&mut self) -> Result<Option<Packet>> {
        let mut errors = 0;
        while errors < MAX_ERRORS_IN_A_ROW {
            let mut packet = ffmpeg_next::Packet::empty();
            let (result, logged_error) = catch_demuxer_errors(|| packet.read(&mut self.input));
            self.has_met_damage |= logged_error;
            match result {
                Ok(()) if self.is_selected(packet.stream()) && packet.size() > 0 => {
                    return Ok(Some(Packet(packet)));
                }
                Ok(()) => errors = 0,
                Err(ffmpeg_next::Error::Eof) => break,
                Err(error) => {
                    self.check_io_error()?;
                    self.has_met_damage |= error != ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN };
                    errors += 1;
                }
            }
        }
        self.check_io_error().map(|()| None)
    }

    /// Whether probing or [`Self::read`] has skipped damage or met a truncated file since the last call.
    pub fn take_damage(&mut self) -> bool {
        std::mem::take(&mut self.has_met_damage)
    }

    /// Locates the data loss that made the demuxer flag the packet at `position` as corrupt.
    pub fn locate_loss(&self, position: u64) -> Loss {
        self.transport.as_ref().map_or(Loss::Within(position), |transport| transport.find_loss(position))
    }

    /// Returns the selected track's packet count from an AVI index. The AVI demuxer skips lost packets silently.
    pub fn packets_listed(&self) -> Option<usize> {
        let track = self.selected.filter(|_| self.container() == "avi")?;
        // SAFETY: the track is one of the context's streams.
        unsafe { ffi::avformat_index_get_entries_count(*self.raw().streams.add(track)) }.try_into().ok()
    }

    /// Whether the demuxer stopped well before the end of a file that it reads sequentially. Call it after the last
    /// packet.
    pub fn has_given_up(&self) -> bool {
        // SAFETY: the I/O context is null or lives as long as the demuxer, and asking for the position moves nothing.
        let (size, position) = match unsafe { self.raw().pb.as_mut() } {
            // SAFETY: as above.
            Some(io) => unsafe { (ffi::avio_size(io), ffi::avio_seek(io, 0, ffi::SEEK_CUR)) },
            None => return false,
        };
        READ_TO_THE_END.contains(&&*self.container()) && size - position > (size / 10).max(LONGEST_TRAILER)
    }

    /// Distinguishes an I/O error from a damaged file, because demuxers report both alike.
    fn check_io_error(&self) -> Result<()> {
        // SAFETY: the I/O context is null or lives as long as the demuxer.
        match unsafe { self.raw().pb.as_ref() }.map(|io| ffmpeg_next::Error::from(io.error)) {
            Some(ffmpeg_next::Error::Other { errno }) if errno > 0 => {
                Err(Error::io(&self.path)(io::Error::from_raw_os_error(errno)))
            }
            _ => Ok(()),
        }
    }

    /// Seeks to a keyframe of the selected track at or before `stamp`, as accurately as the container allows. Returns
    /// false on failure.
    pub fn seek_to_stamp(&mut self, stamp: i64) -> bool {
        self.seek(stamp, ffi::AVSEEK_FLAG_BACKWARD)
    }

    /// The last timestamp up to `stamp` that the container's index lists for the selected track. Matroska's index is
    /// read at the first seek.
    pub fn indexed_stamp(&self, stamp: i64) -> Option<i64> {
        // SAFETY: the track is one of the context's streams, and the entry is read before the index can change.
        unsafe {
            let stream = self.input.stream(self.selected?)?.as_ptr().cast_mut();
            let entry = ffi::avformat_index_get_entry_from_timestamp(stream, stamp, ffi::AVSEEK_FLAG_BACKWARD);
            entry.as_ref().map(|entry| entry.timestamp)
        }
    }

    /// Seeks to a byte offset. Returns false on failure.
    pub fn seek_to_byte(&mut self, position: u64) -> bool {
        i64::try_from(position).is_ok_and(|position| self.seek(position, ffi::AVSEEK_FLAG_BYTE))
    }

    fn seek(&mut self, target: i64, flags: c_int) -> bool {
        let track = self.selected.map_or(-1, |track| track as c_int);
        self.queue.clear();
        if let Some(transport) = &mut self.transport {
            transport.reset_position();
        }
        // SAFETY: the context is open, and the track is one of its own.
        unsafe { ffi::av_seek_frame(self.input.as_mut_ptr(), track, target, flags) >= 0 }
    }
}
