//! Tracks the current parameter sets, whether they came from extradata or from packets.

use std::collections::BTreeMap;

use super::NalCodec;
use super::framing::unescape;
use super::sps::Sps;
use crate::source::compressed::bitstream::bits::BitReader;

/// Each kind refers to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetKind {
    Video,
    Sequence,
    Picture,
}

/// No kind of parameter set has more identifiers than this.
const MAX_IDS: u32 = 256;

#[derive(Clone, Copy)]
enum SetFields {
    Video,
    Sequence(Sps),
    Picture { sps_id: u32, may_hide_pictures: bool },
}

/// The sets that a slice refers to.
pub struct ActiveSets<'a> {
    pub sps: Sps,
    pub sps_unit: &'a [u8],
    /// With `output_flag_present_flag`, an HEVC slice header can suppress the picture's output. Only the decoder reads
    /// that flag.
    pub may_hide_pictures: bool,
}

#[derive(Default)]
pub struct ParameterSets(BTreeMap<(SetKind, u32), (Vec<u8>, SetFields)>);

impl ParameterSets {
    /// Replaces the set with the same identifier. A set that cannot be parsed is ignored, as a decoder ignores it.
    pub fn insert(&mut self, codec: NalCodec, kind: SetKind, unit: &[u8]) -> Option<()> {
        let unit = &unit[..=unit.iter().rposition(|&byte| byte != 0)?];
        let payload = unescape(unit.get(codec.header_bytes()..)?);
        let mut bits = BitReader::new(&payload);
        let (id, fields) = match kind {
            SetKind::Video => (bits.fixed(4)?, SetFields::Video),
            SetKind::Sequence => Sps::parse(codec, &payload).map(|sps| (sps.id, SetFields::Sequence(sps)))?,
            SetKind::Picture => {
                let (id, sps_id) = (bits.unsigned()?, bits.unsigned()?);
                // In HEVC, output_flag_present_flag is the second flag.
                let may_hide_pictures = codec == NalCodec::Hevc && bits.fixed(2)? & 1 == 1;
                (id, SetFields::Picture { sps_id, may_hide_pictures })
            }
        };
        if id >= MAX_IDS {
            return None;
        }
        let (old, _) = self.0.insert((kind, id), (unit.to_vec(), fields))?;
        if kind == SetKind::Sequence && old != unit && codec == NalCodec::Hevc {
            // A decoder drops the picture parameter sets that it parsed against the old sequence parameter set.
            self.0.retain(|_, (_, fields)| !matches!(fields, SetFields::Picture { sps_id, .. } if *sps_id == id));
        }
        Some(())
    }

    pub fn activate(&self, pps_id: u32) -> Option<ActiveSets<'_>> {
        let (_, SetFields::Picture { sps_id, may_hide_pictures }) = *self.0.get(&(SetKind::Picture, pps_id))? else {
            return None;
        };
        let (sps_unit, SetFields::Sequence(sps)) = self.0.get(&(SetKind::Sequence, sps_id))? else { return None };
        Some(ActiveSets { sps: *sps, sps_unit, may_hide_pictures })
    }

    /// Yields every set that a decoder would accept, each after the one that it refers to.
    pub fn units(&self) -> impl Iterator<Item = &[u8]> {
        let is_usable =
            |&(&(kind, id), _): &(&(SetKind, u32), _)| kind != SetKind::Picture || self.activate(id).is_some();
        self.0.iter().filter(is_usable).map(|(_, (unit, _))| &unit[..])
    }
}
