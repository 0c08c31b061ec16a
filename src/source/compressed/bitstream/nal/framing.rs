//! Splits and joins the NAL units of packets and extradata (H.264 annex B, and ISO 14496-15).

use super::NalCodec;
use crate::source::compressed::bitstream::start_codes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NalFraming {
    StartCodes,
    /// Each unit follows its length, which takes this many bytes.
    Lengths(usize),
}

impl NalFraming {
    /// Returns the framing of the packets that go with `extradata`, and the units in `extradata` itself.
    pub fn of_extradata(codec: NalCodec, extradata: &[u8]) -> (Self, Vec<&[u8]>) {
        let length_field = match codec {
            NalCodec::H264 => 4,
            NalCodec::Hevc => 21,
        };
        let has_start_codes = extradata.starts_with(&[0, 0, 1]) || extradata.starts_with(&[0, 0, 0, 1]);
        let Some([byte, lists @ ..]) = extradata.get(length_field..).filter(|_| !has_start_codes) else {
            return (Self::StartCodes, Self::StartCodes.split(extradata));
        };
        let mut units = Vec::new();
        // A record that is cut short still gives the units before the cut.
        take_lists(codec, lists, &mut units);
        (Self::Lengths(usize::from(byte & 3) + 1), units)
    }

    pub fn split(self, mut data: &[u8]) -> Vec<&[u8]> {
        match self {
            Self::Lengths(bytes) => std::iter::from_fn(|| take_sized(&mut data, bytes)).collect(),
            Self::StartCodes => {
                let bounds: Vec<usize> = start_codes(data).chain([data.len()]).collect();
                bounds.windows(2).map(|pair| &data[pair[0] + 3..pair[1]]).collect()
            }
        }
    }

    pub fn join<'a>(self, units: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
        let mut joined = Vec::new();
        for unit in units {
            match self {
                Self::Lengths(bytes) => joined.extend(&(unit.len() as u32).to_be_bytes()[4 - bytes..]),
                Self::StartCodes => joined.extend([0, 0, 0, 1]),
            }
            joined.extend(unit);
        }
        joined
    }
}

/// Reads the lists of units that end an `AVCDecoderConfigurationRecord` or an `HEVCDecoderConfigurationRecord`.
fn take_lists<'a>(codec: NalCodec, mut rest: &'a [u8], units: &mut Vec<&'a [u8]>) -> Option<()> {
    let lists = if codec == NalCodec::H264 { 2 } else { *rest.split_off_first()? };
    for list in 0..lists {
        let count = match codec {
            NalCodec::H264 if list == 0 => take_number(&mut rest, 1)? & 0x1F,
            NalCodec::H264 => take_number(&mut rest, 1)?,
            NalCodec::Hevc => take_number(&mut rest, 3)? & 0xFFFF,
        };
        for _ in 0..count {
            units.push(take_sized(&mut rest, 2)?);
        }
    }
    Some(())
}

fn take_number(data: &mut &[u8], bytes: usize) -> Option<usize> {
    Some(data.split_off(..bytes)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Takes a big-endian length and that many bytes off the front of `data`.
fn take_sized<'a>(data: &mut &'a [u8], length_bytes: usize) -> Option<&'a [u8]> {
    let length = take_number(data, length_bytes)?;
    data.split_off(..length)
}

/// Removes the emulation prevention bytes from a unit's payload.
pub fn unescape(payload: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(payload.len());
    let mut from = 0;
    for at in memchr::memmem::find_iter(payload, &[0, 0, 3]) {
        plain.extend(&payload[from..at + 2]);
        from = at + 3;
    }
    plain.extend(&payload[from..]);
    plain
}
