//! H.264 and HEVC: pictures are shown by their order count, which restarts at each IDR picture.

use std::sync::Arc;

use super::{Prediction, Rules, Start, Yield, start_codes};
use crate::sys::ffmpeg::{Packet, Parser, Track};

/// As many as can be in force at once in H.264: 32 sequence and 256 picture parameter sets.
const MAX_PARAMETER_SETS: usize = 288;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    H264,
    Hevc,
}

/// What the units of one packet add up to.
#[derive(Default)]
struct Contents {
    /// Slices that begin a picture or a field.
    first_slices: usize,
    is_idr: bool,
    /// It holds parameter sets, or a picture that others may refer to.
    is_needed: bool,
    is_doubtful: bool,
    parameter_sets: usize,
}

pub struct NalRules {
    codec: Codec,
    parser: Parser,
    /// Bytes in the length before each unit, as in MP4; `None` where start codes part them.
    length_bytes: Option<usize>,
    period: u64,
    /// The parity of a field that still waits for its partner.
    lone_field_is_top: Option<bool>,
    /// Each with its type, oldest first.
    parameter_sets: Vec<(u8, Vec<u8>)>,
    joined_sets: Option<Arc<[u8]>>,
    /// HEVC pictures may be marked as not for output, which only the decoder reads.
    may_hide_pictures: bool,
    /// In HEVC, a picture that its own temporal layer ignores may still serve a higher one.
    has_one_layer: bool,
}

impl NalRules {
    /// `None` for other codecs.
    pub fn new(track: &Track) -> Option<Self> {
        let (codec, length_field) = match &*track.codec {
            "h264" => (Codec::H264, 4),
            "hevc" => (Codec::Hevc, 21),
            _ => return None,
        };
        let configuration = track.configuration();
        let has_start_codes = configuration.starts_with(&[0, 0, 1]) || configuration.starts_with(&[0, 0, 0, 1]);
        let length_bytes =
            configuration.get(length_field).filter(|_| !has_start_codes).map(|byte| usize::from(byte & 3) + 1);
        let mut rules = Self {
            codec,
            parser: Parser::new(track)?,
            length_bytes,
            period: 0,
            lone_field_is_top: None,
            parameter_sets: Vec::new(),
            joined_sets: None,
            may_hide_pictures: false,
            has_one_layer: true,
        };
        if codec == Codec::Hevc && length_bytes.is_some() {
            hevc_configuration_units(configuration).for_each(|unit| rules.note_hevc_features(unit));
        }
        Some(rules)
    }

    fn read(&mut self, data: &[u8]) -> Contents {
        let mut contents = Contents::default();
        for unit in units(data, self.length_bytes) {
            match self.codec {
                Codec::H264 => self.read_h264(unit, &mut contents),
                Codec::Hevc => self.read_hevc(unit, &mut contents),
            }
        }
        contents
    }

    /// H.264 table 7-1.
    fn read_h264(&mut self, unit: &[u8], contents: &mut Contents) {
        let [header, first, ..] = *unit else { return };
        match header & 0x1F {
            kind @ (1 | 2 | 5) => {
                contents.first_slices += usize::from(first & 0x80 != 0);
                contents.is_idr |= kind == 5;
                contents.is_needed |= header & 0x60 != 0;
            }
            kind @ (7 | 8) => self.note_parameter_set(kind, unit, contents),
            _ => {}
        }
    }

    /// HEVC table 7-1. Only the base layer is decoded.
    fn read_hevc(&mut self, unit: &[u8], contents: &mut Contents) {
        let [high, low, ..] = *unit else { return };
        if high & 1 != 0 || low >> 3 != 0 {
            return;
        }
        let first = unit.get(2).copied().unwrap_or(0);
        match high >> 1 {
            kind @ 0..=21 => {
                contents.first_slices += usize::from(first & 0x80 != 0);
                contents.is_idr |= matches!(kind, 16..=20);
                contents.is_needed |= kind % 2 == 1 || kind >= 16 || !self.has_one_layer;
                // A broken link drops the pictures that lead it, and no_output_of_prior_pics those before it.
                contents.is_doubtful |= matches!(kind, 16..=18) || (kind >= 16 && first & 0x40 != 0);
                contents.is_doubtful |= self.may_hide_pictures;
            }
            kind @ 32..=34 => {
                self.note_hevc_features(unit);
                self.note_parameter_set(kind, unit, contents);
            }
            // The end of a sequence.
            36 | 37 => (contents.is_doubtful, contents.is_needed) = (true, true),
            _ => {}
        }
    }

    fn note_hevc_features(&mut self, unit: &[u8]) {
        let [header, _, ref payload @ ..] = *unit else { return };
        let bits = payload.iter().chain(&[0; 8]).take(8).fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        match header >> 1 {
            // sps_max_sub_layers_minus1
            33 => self.has_one_layer &= bits >> 57 & 7 == 0,
            // output_flag_present_flag follows two Exp-Golomb numbers and one flag.
            34 => {
                let skip_number = |bits: u64| bits.unbounded_shl(2 * bits.leading_zeros() + 1);
                self.may_hide_pictures |= skip_number(skip_number(bits)) >> 62 & 1 != 0;
            }
            _ => {}
        }
    }

    fn note_parameter_set(&mut self, kind: u8, unit: &[u8], contents: &mut Contents) {
        contents.is_needed = true;
        contents.parameter_sets += 1;
        let unit = &unit[..unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        self.parameter_sets.retain(|(_, known)| known != unit);
        if self.parameter_sets.len() == MAX_PARAMETER_SETS {
            self.parameter_sets.remove(0);
        }
        self.parameter_sets.push((kind, unit.to_vec()));
    }

    /// Every parameter set so far, framed like the packets. Later ones replace earlier ones as they are read.
    fn join_parameter_sets(&mut self) -> Option<Arc<[u8]>> {
        let mut sets: Vec<_> = self.parameter_sets.iter().collect();
        // Each type refers to the one before it.
        sets.sort_by_key(|(kind, _)| kind);
        let mut joined = Vec::new();
        for (_, unit) in sets {
            match self.length_bytes {
                Some(bytes) => joined.extend(&(unit.len() as u32).to_be_bytes()[4 - bytes..]),
                None => joined.extend([0, 0, 0, 1]),
            }
            joined.extend(unit);
        }
        if self.joined_sets.as_deref() != Some(&joined) {
            self.joined_sets = Some(joined.into());
        }
        self.joined_sets.clone()
    }
}

impl Rules for NalRules {
    fn predict(&mut self, packet: &Packet, _: usize) -> Prediction {
        let contents = self.read(packet.data());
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

        let start = (contents.is_idr || (slice.is_key && slice.is_intra)).then(|| Start {
            headers: (self.parameter_sets.len() > contents.parameter_sets)
                .then(|| self.join_parameter_sets())
                .flatten(),
            needs_no_flush: self.codec == Codec::H264 && contents.is_idr,
        });
        let has_several_pictures = contents.first_slices > 1 + usize::from(field.is_some());
        Prediction {
            yields: Yield::Picture((self.period, slice.order.into())),
            start,
            is_disposable: !contents.is_needed && !is_lone_field,
            is_doubtful: contents.is_doubtful || waiting_field.is_some() || has_several_pictures,
        }
    }
}

/// The units of a packet.
fn units(mut data: &[u8], length_bytes: Option<usize>) -> Vec<&[u8]> {
    let Some(length_bytes) = length_bytes else {
        let bounds: Vec<usize> = start_codes(data).chain([data.len()]).collect();
        return bounds.windows(2).map(|pair| &data[pair[0] + 3..pair[1]]).collect();
    };
    std::iter::from_fn(|| take_sized(&mut data, length_bytes)).collect()
}

/// Takes a big-endian length and that many bytes off the front of `data`.
fn take_sized<'a>(data: &mut &'a [u8], length_bytes: usize) -> Option<&'a [u8]> {
    let length = data.split_off(..length_bytes)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
    data.split_off(..length)
}

/// The parameter sets in an `HEVCDecoderConfigurationRecord` (ISO 14496-15).
fn hevc_configuration_units(record: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (mut rest, mut left_in_array) = (record.get(23..).unwrap_or_default(), 0);
    std::iter::from_fn(move || {
        while left_in_array == 0 {
            let header = rest.split_off(..3)?;
            left_in_array = u16::from_be_bytes([header[1], header[2]]);
        }
        left_in_array -= 1;
        take_sized(&mut rest, 2)
    })
}
