//! H.264 and HEVC: pictures are shown by their order count, which restarts at each IDR picture.

mod contents;
mod framing;
mod parameter_sets;
mod sei;
mod sps;

use std::sync::Arc;

use self::contents::Contents;
use self::framing::NalFraming;
use self::parameter_sets::ParameterSets;
use self::sei::{Message, Persistent};
use self::sps::Sps;
use super::{Prediction, Reset, Rules, Signalling, Start, Yield};
use crate::media::color::{CodePoints, UNSPECIFIED};
use crate::sys::ffmpeg::{Packet, Parser, Track};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    H264,
    Hevc,
}

impl Codec {
    fn header_bytes(self) -> usize {
        match self {
            Self::H264 => 1,
            Self::Hevc => 2,
        }
    }
}

/// A gradual refresh that is under way.
#[derive(Clone, Copy)]
struct Refresh {
    since: usize,
    frames_left: u32,
}

pub struct NalRules {
    codec: Codec,
    track: Track,
    parser: Parser,
    framing: NalFraming,
    sets: ParameterSets,
    /// The sequence parameter set of the last picture, and its unit.
    active: Option<(Sps, Vec<u8>)>,
    may_hide_pictures: bool,
    x264_version: Option<Vec<u8>>,
    /// What the last entry point was given, which the next can usually share.
    headers: Option<Arc<[u8]>>,
    persistent: Persistent,
    /// Messages in the extradata, which count as the next packet's.
    early_messages: Vec<Message>,
    is_dolby_vision_ipt: bool,
    sequence: u32,
    period: u64,
    /// The parity of a field that still waits for its partner.
    lone_field_is_top: Option<bool>,
    refresh: Option<Refresh>,
}

impl NalRules {
    /// `None` for other codecs.
    pub fn new(track: &Track) -> Option<Self> {
        let codec = match &*track.codec {
            "h264" => Codec::H264,
            "hevc" => Codec::Hevc,
            _ => return None,
        };
        let mut rules = Self {
            codec,
            track: track.clone(),
            parser: Parser::new(track, track.extradata())?,
            framing: NalFraming::StartCodes,
            sets: ParameterSets::default(),
            active: None,
            may_hide_pictures: false,
            x264_version: None,
            headers: None,
            persistent: Persistent::default(),
            early_messages: Vec::new(),
            is_dolby_vision_ipt: false,
            sequence: 0,
            period: 0,
            lone_field_is_top: None,
            refresh: None,
        };
        rules.read_extradata(track.extradata());
        Some(rules)
    }

    fn read_extradata(&mut self, extradata: &[u8]) {
        let (framing, units) = NalFraming::of_extradata(self.codec, extradata);
        self.framing = framing;
        self.early_messages = Contents::of(self.codec, &units, &mut self.sets).messages;
    }

    /// Takes note of what a packet says about its own picture and those after it.
    fn note_headers(&mut self, contents: &Contents<'_>) {
        let mut is_new_encode = contents.messages.contains(&Message::X265Version);
        if let Some(unit) = contents.x264_version {
            self.sequence += u32::from(self.x264_version.as_deref() != Some(unit));
            (self.x264_version, is_new_encode) = (Some(unit.to_vec()), true);
        }
        if let Some(active) = contents.pps_id.and_then(|id| self.sets.activate(id)) {
            self.may_hide_pictures = active.may_hide_pictures;
            if self.active.as_ref().is_none_or(|(_, unit)| unit != active.sps_unit) {
                is_new_encode |= self.active.replace((active.sps, active.sps_unit.to_vec())).is_some();
                self.sequence += 1;
            }
        }
        if is_new_encode {
            (self.persistent, self.is_dolby_vision_ipt) = (Persistent::default(), false);
        }
        for message in self.early_messages.drain(..).chain(contents.messages.iter().copied()) {
            self.persistent.note(message);
        }
        self.is_dolby_vision_ipt = contents.is_dolby_vision_ipt.unwrap_or(self.is_dolby_vision_ipt);
    }

    /// Everything from earlier packets and from extradata that a decoder needs, framed like the packets.
    fn headers(&mut self) -> Option<Arc<[u8]>> {
        let joined = self.framing.join(self.sets.units().chain(self.x264_version.as_deref()));
        if self.headers.as_deref() != Some(&joined) {
            self.headers = Some(joined.into());
        }
        self.headers.clone()
    }

    /// Counts a frame toward the refresh that is under way. If that is now complete, returns where it began.
    fn advance_refresh(&mut self, contents: &Contents<'_>, recovery: Option<u32>, ordinal: usize) -> Option<usize> {
        if let Some(refresh) = &mut self.refresh {
            refresh.frames_left -= u32::from(contents.is_reference);
        }
        let completed = self.refresh.take_if(|refresh| refresh.frames_left == 0);
        let begun = recovery.filter(|&frames| frames > 0).map(|frames_left| Refresh { since: ordinal, frames_left });
        self.refresh = self.refresh.or(begun);
        completed.map(|refresh| refresh.since)
    }
}

impl Rules for NalRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        let contents = Contents::of(self.codec, &self.framing.split(packet.data()), &mut self.sets);
        self.note_headers(&contents);
        let waiting_field = self.lone_field_is_top.take();
        let Some(slice) = self.parser.parse(packet).filter(|_| contents.first_slices > 0) else {
            return Prediction::of(Yield::Unknown);
        };
        let field = slice.field_is_top.filter(|_| self.codec == Codec::H264);
        let is_lone_field = field.is_some() && contents.first_slices == 1;
        if is_lone_field && waiting_field.is_some_and(|is_top| Some(!is_top) == field) {
            return Prediction::of(Yield::SecondField);
        }
        self.lone_field_is_top = field.filter(|_| is_lone_field);
        self.period += u64::from(contents.is_idr);

        let recovery = contents.messages.iter().find_map(|message| match message {
            Message::RecoveryPoint(frames) => Some(*frames),
            _ => None,
        });
        let recovers_at_once = slice.is_key && !contents.is_predicted && recovery.is_none_or(|frames| frames == 0);
        let start = (contents.is_idr || recovers_at_once).then(|| Start {
            headers: self.headers(),
            reset: if self.codec == Codec::H264 && contents.is_idr { Reset::Nothing } else { Reset::Flush },
            is_open: !contents.is_idr,
            ..Start::default()
        });
        // A picture that its own temporal layer ignores may still serve a higher one.
        let has_sub_layers = self.active.as_ref().is_none_or(|(sps, _)| sps.sub_layers > 0);
        let has_several_pictures = contents.first_slices > 1 + usize::from(field.is_some());
        Prediction {
            yields: Yield::Picture((self.period, slice.order.into())),
            start,
            is_disposable: !(contents.is_reference || contents.has_headers || has_sub_layers || is_lone_field),
            is_doubtful: contents.is_doubtful
                || self.may_hide_pictures
                || waiting_field.is_some()
                || has_several_pictures,
            is_damaged: contents.has_hole,
            refreshed_since: self.advance_refresh(&contents, recovery, ordinal),
        }
    }

    fn replace_extradata(&mut self, extradata: &[u8]) {
        self.read_extradata(extradata);
        // A parser reads extradata only once.
        if let Some(parser) = Parser::new(&self.track, extradata) {
            self.parser = parser;
        }
    }

    fn signalling(&self) -> Signalling {
        let sps = self.active.as_ref().map(|(sps, _)| sps);
        let with_alternative_transfer = |colour: CodePoints| {
            let Some(transfer) = self.persistent.transfer.filter(|&code| code != UNSPECIFIED) else { return colour };
            let [primaries, _, matrix] = colour.description.unwrap_or([UNSPECIFIED; 3]);
            CodePoints { description: Some([primaries, transfer, matrix]), ..colour }
        };
        Signalling {
            sequence: self.sequence,
            stated: sps.and_then(|sps| sps.colour).map(|colour| with_alternative_transfer(colour).tags()),
            implied: sps.map(|sps| sps.implied_colour(self.codec).tags()).unwrap_or_default(),
            light: Some(self.persistent.light),
            orientation: self.persistent.orientation,
            is_dolby_vision_ipt: self.is_dolby_vision_ipt,
            notices_lost_references: true,
            allows_frame_num_gaps: sps.is_some_and(|sps| sps.allows_frame_num_gaps),
            nvdec_obstacle: sps.and_then(|sps| sps.nvdec_obstacle(self.codec)),
        }
    }
}
