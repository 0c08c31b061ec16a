//! Parses AV1 headers. A packet is a temporal unit: any number of hidden frames and one shown frame. Section numbers
//! refer to the AV1 specification.

use std::sync::Arc;

use super::bits::BitReader;
use super::{Prediction, Rules, Signalling, Start, Yield, in_order};
use crate::media::color::Light;
use crate::sys::ffmpeg::Packet;

// These OBU types are from section 6.2.2.
const SEQUENCE_HEADER: u8 = 1;
const FRAME_HEADER: u8 = 3;
const METADATA: u8 = 5;
const FRAME: u8 = 6;

// These metadata types are from section 6.7.1.
const CONTENT_LIGHT_LEVEL: u32 = 1;
const MASTERING_DISPLAY: u32 = 2;

/// An open bitstream unit.
struct Obu<'a> {
    kind: u8,
    whole: &'a [u8],
    payload: &'a [u8],
}

#[derive(Default)]
pub struct Av1Rules {
    sequence_header: Option<Arc<[u8]>>,
    /// With `reduced_still_picture_header`, frame headers omit their type, and every frame is a shown keyframe.
    has_reduced_headers: bool,
    sequence: u32,
    light: Light,
}

impl Av1Rules {
    pub fn new(extradata: &[u8]) -> Self {
        let mut rules = Self::default();
        rules.replace_extradata(extradata);
        rules
    }

    fn note(&mut self, obu: &Obu<'_>) {
        if obu.kind == METADATA {
            self.note_metadata(BitReader::new(obu.payload));
        } else if obu.kind == SEQUENCE_HEADER && self.sequence_header.as_deref() != Some(obu.whole) {
            if self.sequence_header.replace(obu.whole.into()).is_some() {
                self.sequence += 1;
                self.light = Light::default();
            }
            self.has_reduced_headers = obu.payload.first().is_some_and(|byte| byte & 0x08 != 0);
        }
    }

    /// Reads the HDR metadata of sections 5.8.3 and 5.8.4.
    fn note_metadata(&mut self, mut bits: BitReader<'_>) -> Option<()> {
        match bits.fixed(8)? {
            CONTENT_LIGHT_LEVEL => self.light.set_content_peak(bits.fixed(16)?),
            MASTERING_DISPLAY => {
                bits.skip(8 * 16);
                let (peak, black) = (bits.fixed(32)?, bits.fixed(32)?);
                self.light.set_mastering(black as f32 / (1 << 14) as f32, peak as f32 / (1 << 8) as f32);
            }
            _ => {}
        }
        Some(())
    }
}

impl Rules for Av1Rules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        // Each entry says whether a frame is a shown keyframe, and whether it is shown at all (section 5.9.2).
        let mut frames = Vec::new();
        let mut has_own_header = false;
        for obu in obus(packet.data()) {
            self.note(&obu);
            has_own_header |= obu.kind == SEQUENCE_HEADER;
            if let (FRAME_HEADER | FRAME, Some(byte)) = (obu.kind, obu.payload.first()) {
                let (shows_existing, shows_itself) = (byte & 0x80 != 0, byte & 0x10 != 0);
                let is_key = self.has_reduced_headers || byte >> 4 == 1;
                frames.push((is_key, is_key || shows_existing || shows_itself));
            }
        }
        if !frames.iter().any(|&(_, is_shown)| is_shown) || self.sequence_header.is_none() {
            return Prediction::of(Yield::Unknown);
        }
        let headers = self.sequence_header.clone().filter(|_| !has_own_header);
        let start = frames[0].0.then(|| Start { headers, ..Start::default() });
        Prediction { start, ..Prediction::of(in_order(ordinal)) }
    }

    fn replace_extradata(&mut self, extradata: &[u8]) {
        // An `AV1CodecConfigurationRecord` has four bytes before its OBUs. Its first bit is set, which an OBU's never
        // is.
        let is_record = extradata.first().is_some_and(|byte| byte & 0x80 != 0);
        for obu in obus(extradata.get(if is_record { 4 } else { 0 }..).unwrap_or_default()) {
            self.note(&obu);
        }
    }

    fn signalling(&self) -> Signalling {
        Signalling { sequence: self.sequence, light: Some(self.light), ..Signalling::default() }
    }
}

/// Splits `data` into OBUs (section 5.3). An OBU without a size field extends to the end.
fn obus(mut data: &[u8]) -> impl Iterator<Item = Obu<'_>> {
    std::iter::from_fn(move || {
        let header = *data.first()?;
        let mut rest = data.get(1 + usize::from(header & 0x04 != 0)..)?;
        let size = if header & 0x02 != 0 { take_leb128(&mut rest)? } else { rest.len() };
        let payload = rest.split_off(..size)?;
        let whole = data.split_off(..data.len() - rest.len())?;
        Some(Obu { kind: header >> 3 & 0x0F, whole, payload })
    })
}

/// Takes a `leb128()` value off the front of `data` (section 4.10.5).
fn take_leb128(data: &mut &[u8]) -> Option<usize> {
    let last = data.iter().take(8).position(|byte| byte & 0x80 == 0)?;
    Some(data.split_off(..=last)?.iter().rfold(0, |value, byte| value << 7 | usize::from(byte & 0x7F)))
}
