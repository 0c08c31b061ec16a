//! What the NAL units of one packet add up to.

use super::Codec;
use super::framing::unescape;
use super::parameter_sets::{ParameterSets, SetKind};
use super::sei::{self, Message};
use crate::source::compressed::bitstream::bits::Bits;

/// The fields that we read of a slice header or a Dolby Vision RPU lie within this many bytes.
const HEADER_BYTES: usize = 24;

#[derive(Default)]
pub struct Contents<'a> {
    /// Slices that begin a picture or a field.
    pub first_slices: usize,
    /// The picture parameter set of the first of them.
    pub pps_id: Option<u32>,
    /// It restarts the order count.
    pub is_idr: bool,
    /// Some slice of the first picture or field refers to other pictures.
    pub is_predicted: bool,
    pub is_reference: bool,
    /// It holds units that later packets depend on, besides its slices.
    pub has_headers: bool,
    pub is_doubtful: bool,
    /// Part of a slice has been overwritten with zeros.
    pub has_hole: bool,
    pub messages: Vec<Message>,
    /// The unit that holds x264's version.
    pub x264_version: Option<&'a [u8]>,
    pub is_dolby_vision_ipt: Option<bool>,
}

impl<'a> Contents<'a> {
    /// Parameter sets go into `sets`.
    pub fn of(codec: Codec, units: &[&'a [u8]], sets: &mut ParameterSets) -> Self {
        let mut contents = Self::default();
        for &unit in units.iter().filter(|unit| unit.len() >= codec.header_bytes()) {
            let set = match codec {
                Codec::H264 => contents.add_h264(unit),
                Codec::Hevc => contents.add_hevc(unit),
            };
            if let Some(kind) = set {
                contents.has_headers = true;
                sets.insert(codec, kind, unit);
            }
        }
        contents
    }

    /// H.264 table 7-1. Returns the kind of a parameter set.
    fn add_h264(&mut self, unit: &'a [u8]) -> Option<SetKind> {
        match unit[0] & 0x1F {
            kind @ (1 | 2 | 5) => {
                self.has_hole |= has_hole(unit);
                self.is_idr |= kind == 5;
                self.is_reference |= unit[0] & 0x60 != 0;
                let header = start_of(&unit[1..]);
                let mut bits = Bits::new(&header);
                self.first_slices += usize::from(bits.unsigned()? == 0);
                // Slice types 2 and 4 are I and SI, and each type has a twin five further on.
                self.is_predicted |= !matches!(bits.unsigned()? % 5, 2 | 4) && self.first_slices <= 1;
                self.pps_id = self.pps_id.or(bits.unsigned());
            }
            6 => self.add_sei(Codec::H264, unit),
            7 => return Some(SetKind::Sequence),
            8 => return Some(SetKind::Picture),
            _ => {}
        }
        None
    }

    /// HEVC table 7-1. Only the base layer is decoded. Returns the kind of a parameter set.
    fn add_hevc(&mut self, unit: &'a [u8]) -> Option<SetKind> {
        if unit[0] & 1 != 0 || unit[1] >> 3 != 0 {
            return None;
        }
        match unit[0] >> 1 {
            kind @ 0..=21 => {
                self.has_hole |= has_hole(unit);
                let is_random_access = kind >= 16;
                self.is_idr |= matches!(kind, 16..=20);
                self.is_predicted |= !is_random_access;
                self.is_reference |= kind % 2 == 1 || is_random_access;
                let header = start_of(&unit[2..]);
                let mut bits = Bits::new(&header);
                self.first_slices += usize::from(bits.flag()?);
                // A broken link drops the pictures that lead it, and no_output_of_prior_pics those before it.
                let drops_earlier = is_random_access && bits.flag()?;
                self.is_doubtful |= matches!(kind, 16..=18) || drops_earlier;
                self.pps_id = self.pps_id.or(bits.unsigned());
            }
            32 => return Some(SetKind::Video),
            33 => return Some(SetKind::Sequence),
            34 => return Some(SetKind::Picture),
            // The end of a sequence.
            36 | 37 => (self.is_doubtful, self.has_headers) = (true, true),
            39 => self.add_sei(Codec::Hevc, unit),
            62 => self.is_dolby_vision_ipt = is_ipt_rpu(Bits::new(&start_of(&unit[2..]))),
            _ => {}
        }
        None
    }

    fn add_sei(&mut self, codec: Codec, unit: &'a [u8]) {
        let messages = sei::messages(codec, &unescape(&unit[codec.header_bytes()..]));
        if messages.contains(&Message::X264Version) {
            (self.x264_version, self.has_headers) = (Some(unit), true);
        }
        self.messages.extend(messages);
    }
}

/// A lost sector or download block reads as zeros, which CABAC often decodes without complaint. A sound unit never
/// holds three in a row (H.264 7.4.1), though padding may follow it, and after that a start code.
fn has_hole(unit: &[u8]) -> bool {
    const SHORTEST_HOLE: [u8; 8] = [0; 8];
    let Some(at) = memchr::memmem::find(unit, &SHORTEST_HOLE) else { return false };
    unit[at..].iter().find(|&&byte| byte != 0).is_some_and(|&next| next != 1)
}

fn start_of(payload: &[u8]) -> Vec<u8> {
    unescape(&payload[..payload.len().min(HEADER_BYTES)])
}

/// A Dolby Vision RPU says by its `vdr_rpu_profile` of 0 that the base layer is IPT. `None` for any other unit.
fn is_ipt_rpu(mut bits: Bits<'_>) -> Option<bool> {
    const PREFIX: u32 = 0x19;
    const RPU_TYPE: u32 = 2;
    if bits.fixed(8)? != PREFIX || bits.fixed(6)? != RPU_TYPE {
        return None;
    }
    bits.skip(11);
    Some(bits.fixed(4)? == 0)
}
