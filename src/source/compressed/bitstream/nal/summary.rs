//! Summarises the NAL units of one packet.

use super::NalCodec;
use super::framing::unescape;
use super::parameter_sets::{ParameterSets, SetKind};
use super::sei::{self, SeiMessage};
use crate::source::compressed::bitstream::bits::BitReader;

/// The fields that we read of a slice header or a Dolby Vision RPU lie within this many bytes.
const HEADER_BYTES: usize = 24;

#[derive(Default)]
pub struct PacketSummary<'a> {
    /// The number of slices that begin a picture or a field.
    pub first_slices: usize,
    /// The picture parameter set of the first slice.
    pub pps_id: Option<u32>,
    /// The picture restarts the picture order count.
    pub is_idr: bool,
    /// Some slice of the first picture or field refers to other pictures.
    pub is_predicted: bool,
    pub is_reference: bool,
    /// Besides its slices, the packet holds units that later packets depend on.
    pub has_headers: bool,
    pub is_doubtful: bool,
    /// Part of a slice has been overwritten with zeros.
    pub has_hole: bool,
    pub messages: Vec<SeiMessage>,
    /// The SEI unit that holds x264's version.
    pub x264_version: Option<&'a [u8]>,
    pub is_dolby_vision_ipt: Option<bool>,
}

impl<'a> PacketSummary<'a> {
    /// Summarises `units`, and stores the parameter sets among them in `sets`.
    pub fn of(codec: NalCodec, units: &[&'a [u8]], sets: &mut ParameterSets) -> Self {
        let mut summary = Self::default();
        for &unit in units.iter().filter(|unit| unit.len() >= codec.header_bytes()) {
            let set = match codec {
                NalCodec::H264 => summary.add_h264(unit),
                NalCodec::Hevc => summary.add_hevc(unit),
            };
            if let Some(kind) = set {
                summary.has_headers = true;
                sets.insert(codec, kind, unit);
            }
        }
        summary
    }

    /// Adds a unit by its type (H.264 table 7-1). If it is a parameter set, returns its kind.
    fn add_h264(&mut self, unit: &'a [u8]) -> Option<SetKind> {
        match unit[0] & 0x1F {
            kind @ (1 | 2 | 5) => {
                self.has_hole |= has_hole(unit);
                self.is_idr |= kind == 5;
                self.is_reference |= unit[0] & 0x60 != 0;
                let header = start_of(&unit[1..]);
                let mut bits = BitReader::new(&header);
                self.first_slices += usize::from(bits.unsigned()? == 0);
                // Slice types 2 and 4 are I and SI, and types 5 to 9 repeat types 0 to 4.
                self.is_predicted |= !matches!(bits.unsigned()? % 5, 2 | 4) && self.first_slices <= 1;
                self.pps_id = self.pps_id.or(bits.unsigned());
            }
            6 => self.add_sei(NalCodec::H264, unit),
            7 => return Some(SetKind::Sequence),
            8 => return Some(SetKind::Picture),
            _ => {}
        }
        None
    }

    /// Adds a unit by its type (HEVC table 7-1). If it is a parameter set, returns its kind. Units outside the base
    /// layer are ignored, because only that layer is decoded.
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
                let mut bits = BitReader::new(&header);
                self.first_slices += usize::from(bits.flag()?);
                // A BLA picture drops its leading pictures, and `no_output_of_prior_pics_flag` drops earlier pictures.
                let drops_earlier = is_random_access && bits.flag()?;
                self.is_doubtful |= matches!(kind, 16..=18) || drops_earlier;
                self.pps_id = self.pps_id.or(bits.unsigned());
            }
            32 => return Some(SetKind::Video),
            33 => return Some(SetKind::Sequence),
            34 => return Some(SetKind::Picture),
            // These units end a sequence or the bitstream.
            36 | 37 => {
                self.is_doubtful = true;
                self.has_headers = true;
            }
            39 => self.add_sei(NalCodec::Hevc, unit),
            62 => self.is_dolby_vision_ipt = is_ipt_rpu(BitReader::new(&start_of(&unit[2..]))),
            _ => {}
        }
        None
    }

    fn add_sei(&mut self, codec: NalCodec, unit: &'a [u8]) {
        let messages = sei::messages(codec, &unescape(&unit[codec.header_bytes()..]));
        if messages.contains(&SeiMessage::X264Version) {
            self.x264_version = Some(unit);
            self.has_headers = true;
        }
        self.messages.extend(messages);
    }
}

/// A lost sector or download block reads as zeros, which CABAC often decodes without an error. A valid unit never holds
/// three zero bytes in a row (H.264 7.4.1), though zero padding and then a start code may follow it.
fn has_hole(unit: &[u8]) -> bool {
    const SHORTEST_HOLE: [u8; 8] = [0; 8];
    let Some(at) = memchr::memmem::find(unit, &SHORTEST_HOLE) else { return false };
    unit[at..].iter().find(|&&byte| byte != 0).is_some_and(|&next| next != 1)
}

fn start_of(payload: &[u8]) -> Vec<u8> {
    unescape(&payload[..payload.len().min(HEADER_BYTES)])
}

/// In a Dolby Vision RPU, a `vdr_rpu_profile` of 0 means that the base layer is IPT. Returns `None` for any other unit.
fn is_ipt_rpu(mut bits: BitReader<'_>) -> Option<bool> {
    const PREFIX: u32 = 0x19;
    const RPU_TYPE: u32 = 2;
    if bits.fixed(8)? != PREFIX || bits.fixed(6)? != RPU_TYPE {
        return None;
    }
    bits.skip(11);
    Some(bits.fixed(4)? == 0)
}
