//! The parameter sets that are in force, whether they came from extradata or from packets.

use std::collections::BTreeMap;

use super::Codec;
use super::framing::unescape;
use super::sps::Sps;
use crate::source::compressed::bitstream::bits::Bits;

/// Each kind refers to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetKind {
    Video,
    Sequence,
    Picture,
}

/// No kind of set has more identifiers.
const MAX_IDS: u32 = 256;

#[derive(Clone, Copy)]
enum Fields {
    Video,
    Sequence(Sps),
    Picture { sps_id: u32, may_hide_pictures: bool },
}

/// The sets that a slice refers to.
pub struct ActiveSets<'a> {
    pub sps: Sps,
    pub sps_unit: &'a [u8],
    /// HEVC pictures may then be marked as not for output, which only the decoder reads.
    pub may_hide_pictures: bool,
}

#[derive(Default)]
pub struct ParameterSets(BTreeMap<(SetKind, u32), (Vec<u8>, Fields)>);

impl ParameterSets {
    /// Replaces the set with the same identifier. One that cannot be read is left out, as a decoder leaves it out.
    pub fn insert(&mut self, codec: Codec, kind: SetKind, unit: &[u8]) -> Option<()> {
        let unit = &unit[..=unit.iter().rposition(|&byte| byte != 0)?];
        let payload = unescape(unit.get(codec.header_bytes()..)?);
        let mut bits = Bits::new(&payload);
        let (id, fields) = match kind {
            SetKind::Video => (bits.fixed(4)?, Fields::Video),
            SetKind::Sequence => Sps::parse(codec, &payload).map(|sps| (sps.id, Fields::Sequence(sps)))?,
            SetKind::Picture => {
                let (id, sps_id) = (bits.unsigned()?, bits.unsigned()?);
                // In HEVC, output_flag_present_flag is the second flag.
                (id, Fields::Picture { sps_id, may_hide_pictures: codec == Codec::Hevc && bits.fixed(2)? & 1 == 1 })
            }
        };
        if id >= MAX_IDS {
            return None;
        }
        let (old, _) = self.0.insert((kind, id), (unit.to_vec(), fields))?;
        if kind == SetKind::Sequence && old != unit && codec == Codec::Hevc {
            // They were parsed by the old set, and a decoder drops them with it.
            self.0.retain(|_, (_, fields)| !matches!(fields, Fields::Picture { sps_id, .. } if *sps_id == id));
        }
        Some(())
    }

    pub fn activate(&self, pps_id: u32) -> Option<ActiveSets<'_>> {
        let (_, Fields::Picture { sps_id, may_hide_pictures }) = *self.0.get(&(SetKind::Picture, pps_id))? else {
            return None;
        };
        let (sps_unit, Fields::Sequence(sps)) = self.0.get(&(SetKind::Sequence, sps_id))? else { return None };
        Some(ActiveSets { sps: *sps, sps_unit, may_hide_pictures })
    }

    /// Every set that a decoder would accept, each after the one that it refers to.
    pub fn units(&self) -> impl Iterator<Item = &[u8]> {
        let is_usable =
            |&(&(kind, id), _): &(&(SetKind, u32), _)| kind != SetKind::Picture || self.activate(id).is_some();
        self.0.iter().filter(is_usable).map(|(_, (unit, _))| &unit[..])
    }
}
