//! Reading packets out of a local file.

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

use super::log::demuxer_complains;
use super::transport_stream::TransportStream;
use super::{Packet, Track, TrackKind, check, text};
use crate::base::{Error, Result};
use crate::media::color::ColorTags;
use crate::media::time::{Ratio, Time};

/// Where [`Demuxer::stamps_may_jump`], a longer gap between timestamps is a splice rather than a pause.
pub const LONGEST_GAP: Duration = Duration::from_secs(10);

/// Containers whose header lists every stream and its codec.
const SELF_DESCRIBING: [&str; 2] = ["mov", "matroska"];

/// FFmpeg takes text and unknown binary files for these, and would draw them as terminal art.
const TEXT_ART: [&str; 5] = ["tty", "bin", "xbin", "adf", "idf"];

/// Lists of other files. Without a stated length they are live, and FFmpeg would wait for more for hours.
const PLAYLISTS: [&str; 2] = ["hls", "dash"];

/// Formats with signatures so long or so regular that pixels do not pass for them.
const UNMISTAKABLE: [&str; 12] =
    ["mov", "matroska", "avi", "mpeg", "ivf", "h264", "hevc", "flv", "ogg", "wav", "png", "mxf"];
const SIGNATURE_BYTES: u64 = 64 << 10;

/// Containers with nothing after their last packet but an index, which is under a tenth of a file of any length.
const READ_TO_THE_END: [&str; 10] = ["asf", "flv", "h264", "hevc", "ivf", "mpeg", "mpegts", "nut", "obu", "ogg"];
const LONGEST_TRAILER: i64 = 1 << 10;

/// Damage makes a demuxer skip ahead and report an error each time. This many in a row mean it is stuck.
const MAX_ERRORS_IN_A_ROW: usize = 1000;

/// How hard to look for the streams' parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probing {
    /// Trust a header that lists them, as probing decodes a few frames of every stream.
    IfNeeded,
    Always,
}

/// Where a file has lost data. Positions are those of packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Part of this packet is gone.
    Within(u64),
    /// Whole packets may be gone before this one. Two sound files that were joined look the same.
    Before(u64),
}

/// An open container, at some position.
pub struct Demuxer {
    pub(super) input: Input,
    path: PathBuf,
    selected: Option<usize>,
    has_met_damage: bool,
    /// The colour tags of each track in the container's header. Probing overwrites them with the bitstream's.
    header_tags: Vec<ColorTags>,
    /// Set while video is selected in a transport stream.
    transport: Option<TransportStream>,
    /// Packets that were read ahead of their turn.
    queue: VecDeque<Packet>,
}

impl Demuxer {
    pub fn open(path: &Path, probe: Probing) -> Result<Self> {
        super::require_matching_headers()?;
        // The system's own error says more than FFmpeg's.
        File::open(path).map_err(Error::io(path))?;
        let not_video = || match Self::is_sure_of(path) {
            true => Error::input(path, "it is damaged, cut short or still being written; get a complete copy"),
            false => Error::input(path, "not a video that FFmpeg can read; if it is raw, give --size and --format"),
        };

        // The prefix stops a name such as "http:x" or "a:b" from being read as a protocol.
        let url = CString::new([b"file:", path.as_os_str().as_bytes()].concat()).map_err(|_| not_video())?;
        let mut options = Dictionary::new();
        // Playlists and references inside a file can then reach nothing but other files.
        options.set("protocol_whitelist", "file");
        // Opening a live playlist whose files are missing gives up after one try more.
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
        check(status).map_err(|_| not_video())?;
        // SAFETY: the context is open, and ours.
        let input = unsafe { Input::wrap(raw) };
        let header_tags = input.streams().map(|stream| Track::new(&stream).video.tags).collect();
        let (path_copy, queue) = (path.to_owned(), VecDeque::new());
        let mut demuxer =
            Self { input, path: path_copy, selected: None, has_met_damage: false, header_tags, transport: None, queue };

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
            let (status, has_complained) = demuxer_complains(probe);
            check(status).map_err(|_| not_video())?;
            demuxer.has_met_damage = has_complained;
        }
        Ok(demuxer)
    }

    /// Whether the file starts with something that can only be a container or a bitstream, whatever its name.
    pub fn is_sure_of(path: &Path) -> bool {
        let mut start = Vec::new();
        if File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut start)).is_err() {
            return false;
        }
        let len = start.len();
        start.resize(len + ffi::AVPROBE_PADDING_SIZE as usize, 0);
        let (filename, mime_type, mut score) = (c"".as_ptr(), ptr::null(), 0);
        let data = ffi::AVProbeData { filename, buf: start.as_mut_ptr(), buf_size: len as c_int, mime_type };
        // SAFETY: the buffer has the zeroed padding that probes may read.
        let format = unsafe { ffi::av_probe_input_format3(&data, 1, &mut score).as_ref() };
        // SAFETY: a format's name is static.
        let name = format.and_then(|format| unsafe { text(format.name) });
        score > ffi::AVPROBE_SCORE_EXTENSION
            && name.is_some_and(|name| UNMISTAKABLE.iter().any(|known| name.starts_with(known)))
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
        }
        tracks
    }

    /// The container's estimate of its length.
    pub fn duration(&self) -> Option<Time> {
        let unit = Ratio::new(1, ffi::AV_TIME_BASE)?;
        (self.raw().duration > 0).then(|| Time::from_ticks(self.raw().duration, unit))
    }

    /// Whether timestamps can wrap or start again, as in MPEG transport and program streams.
    pub fn stamps_may_jump(&self) -> bool {
        self.format_flags() & ffi::AVFMT_TS_DISCONT != 0
    }

    /// Whether the file is a bare bitstream, for which FFmpeg makes timestamps up.
    pub fn lacks_stamps(&self) -> bool {
        self.format_flags() & ffi::AVFMT_NOTIMESTAMPS != 0
    }

    /// Whether reading can start at any packet's byte, which is surer than a search by time where there is no index.
    pub fn prefers_byte_seeks(&self) -> bool {
        let is_a_stream = ffi::AVFMT_TS_DISCONT | ffi::AVFMT_NOTIMESTAMPS | ffi::AVFMT_GENERIC_INDEX;
        self.format_flags() & is_a_stream != 0 && self.format_flags() & ffi::AVFMT_NO_BYTE_SEEK == 0
    }

    /// Whether it lists other files. After a seek, FFmpeg can drop packets where one of those ends.
    pub fn is_playlist(&self) -> bool {
        PLAYLISTS.contains(&&*self.container())
    }

    /// Whether it is a playlist or a list of files to be joined. What its header says is about the first file alone.
    pub fn joins_files(&self) -> bool {
        self.is_playlist() || self.container() == "concat"
    }

    /// From now on, reads packets of this track alone.
    pub fn select(&mut self, track: usize) {
        self.selected = Some(track);
        self.queue.clear();
        let is_video = self.input.stream(track).is_some_and(|stream| Track::new(&stream).kind == TrackKind::Video);
        self.transport =
            (is_video && self.container() == "mpegts").then(|| TransportStream::open(&self.path)).flatten();
        for index in 0..self.input.nb_streams() as usize {
            let discard =
                if index == track { ffi::AVDiscard::AVDISCARD_DEFAULT } else { ffi::AVDiscard::AVDISCARD_ALL };
            // SAFETY: the index is within the context's streams.
            unsafe { (**self.raw().streams.add(index)).discard = discard };
        }
    }

    /// The next packet of the selected track or else of any, or `None` at the end.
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
            let (result, has_complained) = demuxer_complains(|| packet.read(&mut self.input));
            self.has_met_damage |= has_complained;
            match result {
                Ok(()) if self.selected.is_none_or(|track| track == packet.stream()) && packet.size() > 0 => {
                    return Ok(Some(Packet(packet)));
                }
                Ok(()) => errors = 0,
                Err(ffmpeg_next::Error::Eof) => break,
                Err(error) => {
                    self.check_disk()?;
                    self.has_met_damage |= error != ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN };
                    errors += 1;
                }
            }
        }
        self.check_disk().map(|()| None)
    }

    /// Whether probing or [`Self::read`] has skipped damage, or met an early end, since this was last asked.
    pub fn take_damage(&mut self) -> bool {
        std::mem::take(&mut self.has_met_damage)
    }

    /// Where the data was lost that made the demuxer flag a packet at `position` as corrupt.
    pub fn locate_loss(&self, position: u64) -> Loss {
        self.transport.as_ref().map_or(Loss::Within(position), |transport| transport.find_loss(position))
    }

    /// How many packets the selected track has, where an index lists them all. AVI skips a lost one without a word.
    pub fn packets_listed(&self) -> Option<usize> {
        let track = self.selected.filter(|_| self.container() == "avi")?;
        // SAFETY: the track is one of the context's streams.
        unsafe { ffi::avformat_index_get_entries_count(*self.raw().streams.add(track)) }.try_into().ok()
    }

    /// Call at the end. Whether the demuxer stopped well before the end of a file that it reads from front to back.
    pub fn has_given_up(&self) -> bool {
        // SAFETY: the I/O context is null or lives as long as the demuxer, and asking for the position moves nothing.
        let (size, position) = match unsafe { self.raw().pb.as_mut() } {
            // SAFETY: as above.
            Some(io) => unsafe { (ffi::avio_size(io), ffi::avio_seek(io, 0, ffi::SEEK_CUR)) },
            None => return false,
        };
        READ_TO_THE_END.contains(&&*self.container()) && size - position > (size / 10).max(LONGEST_TRAILER)
    }

    /// Tells a failing disk from a damaged file: demuxers report both alike.
    fn check_disk(&self) -> Result<()> {
        // SAFETY: the I/O context is null or lives as long as the demuxer.
        match unsafe { self.raw().pb.as_ref() }.map(|io| ffmpeg_next::Error::from(io.error)) {
            Some(ffmpeg_next::Error::Other { errno }) if errno > 0 => {
                Err(Error::io(&self.path)(io::Error::from_raw_os_error(errno)))
            }
            _ => Ok(()),
        }
    }

    /// Goes to a keyframe of the selected track at or before `stamp`, as well as the container can.
    /// False if it cannot.
    pub fn seek_to_stamp(&mut self, stamp: i64) -> bool {
        self.seek(stamp, ffi::AVSEEK_FLAG_BACKWARD)
    }

    /// Goes to a byte of the file. False if the container cannot.
    pub fn seek_to_byte(&mut self, position: u64) -> bool {
        i64::try_from(position).is_ok_and(|position| self.seek(position, ffi::AVSEEK_FLAG_BYTE))
    }

    fn seek(&mut self, target: i64, flags: c_int) -> bool {
        let track = self.selected.map_or(-1, |track| track as c_int);
        self.queue.clear();
        if let Some(transport) = &mut self.transport {
            transport.lose_place();
        }
        // SAFETY: the context is open, and the track is one of its own.
        unsafe { ffi::av_seek_frame(self.input.as_mut_ptr(), track, target, flags) >= 0 }
    }
}
