//! Parses H.264 and HEVC headers. Pictures are shown by picture order count, which restarts at each IDR picture.

mod framing;
mod parameter_sets;
mod sei;
mod sps;
mod summary;

use std::sync::Arc;

use self::framing::NalFraming;
use self::parameter_sets::ParameterSets;
use self::sei::{PersistentSei, SeiMessage};
use self::sps::Sps;
use self::summary::PacketSummary;
use super::{Prediction, Reset, Rules, Signalling, Start, Yield};
use crate::media::color::{CodePoints, UNSPECIFIED};
use crate::sys::ffmpeg::{Packet, Parser, Track};

#[derive(Clone, Copy, PartialEq, Eq)]
enum NalCodec {
    H264,
    Hevc,
}

impl NalCodec {
    fn header_bytes(self) -> usize {
        match self {
            Self::H264 => 1,
            Self::Hevc => 2,
        }
    }
}

/// A gradual decoding refresh that is in progress.
#[derive(Clone, Copy)]
struct GradualRefresh {
    since: usize,
    frames_left: u32,
}

pub struct NalRules {
    codec: NalCodec,
    track: Track,
    parser: Parser,
    framing: NalFraming,
    sets: ParameterSets,
    /// The sequence parameter set of the latest picture, and its NAL unit.
    active: Option<(Sps, Vec<u8>)>,
    may_hide_pictures: bool,
    x264_version: Option<Vec<u8>>,
    /// The headers of the latest entry point, which the next one can usually share.
    headers: Option<Arc<[u8]>>,
    persistent: PersistentSei,
    /// SEI messages in the extradata count as part of the next packet.
    extradata_messages: Vec<SeiMessage>,
    is_dolby_vision_ipt: bool,
    sequence: u32,
    period: u64,
    /// The parity of a first field whose second field has not arrived yet.
    unpaired_field_is_top: Option<bool>,
    refresh: Option<GradualRefresh>,
}

impl NalRules {
    /// Returns `None` for codecs other than H.264 and HEVC.
    pub fn new(track: &Track) -> Option<Self> {
        let codec = match &*track.codec {
            "h264" => NalCodec::H264,
            "hevc" => NalCodec::Hevc,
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
            persistent: PersistentSei::default(),
            extradata_messages: Vec::new(),
            is_dolby_vision_ipt: false,
            sequence: 0,
            period: 0,
            unpaired_field_is_top: None,
            refresh: None,
        };
        rules.read_extradata(track.extradata());
        Some(rules)
    }

    fn read_extradata(&mut self, extradata: &[u8]) {
        let (framing, units) = NalFraming::of_extradata(self.codec, extradata);
        self.framing = framing;
        self.extradata_messages = PacketSummary::of(self.codec, &units, &mut self.sets).messages;
    }

    /// Records the headers of a packet, which apply to its own picture and to later ones.
    fn note_headers(&mut self, summary: &PacketSummary<'_>) {
        let mut is_new_encode = summary.messages.contains(&SeiMessage::X265Version);
        if let Some(unit) = summary.x264_version {
            self.sequence += u32::from(self.x264_version.as_deref() != Some(unit));
            self.x264_version = Some(unit.to_vec());
            is_new_encode = true;
        }
        if let Some(active) = summary.pps_id.and_then(|id| self.sets.activate(id)) {
            self.may_hide_pictures = active.may_hide_pictures;
            if self.active.as_ref().is_none_or(|(_, unit)| unit != active.sps_unit) {
                is_new_encode |= self.active.replace((active.sps, active.sps_unit.to_vec())).is_some();
                self.sequence += 1;
            }
        }
        if is_new_encode {
            self.persistent = PersistentSei::default();
            self.is_dolby_vision_ipt = false;
        }
        for message in self.extradata_messages.drain(..).chain(summary.messages.iter().copied()) {
            self.persistent.note(message);
        }
        self.is_dolby_vision_ipt = summary.is_dolby_vision_ipt.unwrap_or(self.is_dolby_vision_ipt);
    }

    /// Returns the units from earlier packets and from extradata that a decoder needs, framed like the packets.
    fn headers(&mut self) -> Option<Arc<[u8]>> {
        let joined = self.framing.join(self.sets.units().chain(self.x264_version.as_deref()));
        if self.headers.as_deref() != Some(&joined) {
            self.headers = Some(joined.into());
        }
        self.headers.clone()
    }

    /// Counts a frame toward the refresh in progress. If that completes it, returns the ordinal at which it began.
    fn advance_refresh(&mut self, summary: &PacketSummary<'_>, recovery: Option<u32>, ordinal: usize) -> Option<usize> {
        if let Some(refresh) = &mut self.refresh {
            refresh.frames_left -= u32::from(summary.is_reference);
        }
        let completed = self.refresh.take_if(|refresh| refresh.frames_left == 0);
        let begun =
            recovery.filter(|&frames| frames > 0).map(|frames_left| GradualRefresh { since: ordinal, frames_left });
        self.refresh = self.refresh.or(begun);
        completed.map(|refresh| refresh.since)
    }
}

impl Rules for NalRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        let summary = PacketSummary::of(self.codec, &self.framing.split(packet.data()), &mut self.sets);
        self.note_headers(&summary);
        let waiting_field = self.unpaired_field_is_top.take();
        let Some(slice) = self.parser.parse(packet).filter(|_| summary.first_slices > 0) else {
            return Prediction::of(Yield::Unknown);
        };
        let field = slice.field_is_top.filter(|_| self.codec == NalCodec::H264);
        let is_unpaired_field = field.is_some() && summary.first_slices == 1;
        if is_unpaired_field && waiting_field.is_some_and(|is_top| Some(!is_top) == field) {
            return Prediction::of(Yield::SecondField);
        }
        self.unpaired_field_is_top = field.filter(|_| is_unpaired_field);
        self.period += u64::from(summary.is_idr);

        let recovery = summary.messages.iter().find_map(|message| match message {
            SeiMessage::RecoveryPoint(frames) => Some(*frames),
            _ => None,
        });
        let recovers_at_once = slice.is_key && !summary.is_predicted && recovery.is_none_or(|frames| frames == 0);
        let start = if summary.is_idr || recovers_at_once {
            Some(Start {
                headers: self.headers(),
                is_repeatable: self.codec == NalCodec::H264 && summary.is_idr && field.is_none(),
                reset: if self.codec == NalCodec::H264 && summary.is_idr { Reset::Nothing } else { Reset::Flush },
                is_open: !summary.is_idr,
                ..Start::default()
            })
        } else {
            None
        };
        // A picture that is no reference in its own temporal layer may still be one for a higher layer.
        let has_sub_layers = self.active.as_ref().is_none_or(|(sps, _)| sps.sub_layers > 0);
        let has_several_pictures = summary.first_slices > 1 + usize::from(field.is_some());
        Prediction {
            yields: Yield::Picture((self.period, slice.order.into())),
            start,
            is_disposable: !(summary.is_reference || summary.has_headers || has_sub_layers || is_unpaired_field),
            is_doubtful: summary.is_doubtful
                || self.may_hide_pictures
                || waiting_field.is_some()
                || has_several_pictures,
            is_damaged: summary.has_hole,
            refreshed_since: self.advance_refresh(&summary, recovery, ordinal),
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
        let with_alternative_transfer = |color: CodePoints| {
            let Some(transfer) = self.persistent.transfer.filter(|&code| code != UNSPECIFIED) else { return color };
            let [primaries, _, matrix] = color.description.unwrap_or([UNSPECIFIED; 3]);
            CodePoints { description: Some([primaries, transfer, matrix]), ..color }
        };
        Signalling {
            sequence: self.sequence,
            stated: sps.and_then(|sps| sps.color).map(|color| with_alternative_transfer(color).tags()),
            implied: sps.map(|sps| sps.implied_color(self.codec).tags()).unwrap_or_default(),
            light: Some(self.persistent.light),
            orientation: self.persistent.orientation,
            is_dolby_vision_ipt: self.is_dolby_vision_ipt,
            notices_lost_references: true,
            allows_frame_num_gaps: sps.is_some_and(|sps| sps.allows_frame_num_gaps),
            nvdec_obstacle: sps.and_then(|sps| sps.nvdec_obstacle(self.codec)),
        }
    }
}
