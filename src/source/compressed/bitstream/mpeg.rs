//! Parses MPEG-1, MPEG-2 and MPEG-4 part 2 headers. A B picture is shown at once, and any other picture after the B
//! pictures that follow it.

use std::sync::Arc;

use super::bits::BitReader;
use super::{Prediction, Rules, Signalling, Start, Yield, start_codes};
use crate::media::coding::PictureType;
use crate::media::color::CodePoints;
use crate::sys::ffmpeg::Packet;

/// An MPEG-4 picture this short may be a placeholder that says "not coded".
const PLACEHOLDER_BYTES: usize = 20;

const USER_DATA: u8 = 0xB2;
/// This code starts an extension in MPEG-2 and a visual object in MPEG-4.
const EXTENSION: u8 = 0xB5;

// These MPEG-2 extension identifiers are from H.262, table 6-2.
const SEQUENCE_EXTENSION: u8 = 1;
const DISPLAY_EXTENSION: u8 = 2;
const QUANT_MATRIX_EXTENSION: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// This syntax covers MPEG-1 too.
    Mpeg2,
    Mpeg4,
}

/// A unit runs from the first byte of a start code to the next start code.
#[derive(Clone, Copy)]
struct Unit<'a> {
    code: u8,
    bytes: &'a [u8],
}

impl Unit<'_> {
    fn payload(&self) -> &[u8] {
        &self.bytes[4..]
    }

    fn is_extension(&self, kind: u8) -> bool {
        self.code == EXTENSION && self.payload().first().is_some_and(|byte| byte >> 4 == kind)
    }
}

fn units(data: &[u8]) -> Vec<Unit<'_>> {
    let bounds: Vec<usize> = start_codes(data).chain([data.len()]).collect();
    let units = bounds.windows(2).map(|pair| &data[pair[0]..pair[1]]);
    units.filter_map(|bytes| Some(Unit { code: *bytes.get(3)?, bytes })).collect()
}

impl Syntax {
    /// Returns the start codes of a GOP header and of a picture.
    fn codes(self) -> (u8, u8) {
        match self {
            Self::Mpeg2 => (0xB8, 0x00),
            Self::Mpeg4 => (0xB3, 0xB6),
        }
    }

    /// Whether `unit` is an MPEG-2 sequence header or an MPEG-4 video object layer.
    fn is_sequence_header(self, unit: &Unit<'_>) -> bool {
        match self {
            Self::Mpeg2 => unit.code == 0xB3,
            Self::Mpeg4 => (0x20..0x30).contains(&unit.code),
        }
    }

    /// Reads the picture type from the bytes after a picture's start code.
    fn kind(self, header: &[u8]) -> Option<PictureType> {
        let kinds = [PictureType::I, PictureType::P, PictureType::B, PictureType::P];
        match self {
            Self::Mpeg2 => kinds[..3].get(usize::from(header.get(1)? >> 3 & 7).checked_sub(1)?).copied(),
            Self::Mpeg4 => Some(kinds[usize::from(header.first()? >> 6)]),
        }
    }

    /// Reads the closed-GOP flag, which follows the time code in a GOP header.
    fn is_closed(self, mut header: BitReader<'_>) -> Option<bool> {
        header.skip(if self == Self::Mpeg2 { 25 } else { 18 });
        header.flag()
    }

    /// The decoder reinitialises when this part of a sequence header changes.
    fn geometry(self, header: &[u8]) -> &[u8] {
        match self {
            Self::Mpeg2 => &header[..header.len().min(8)],
            Self::Mpeg4 => header,
        }
    }

    /// Returns the colour that the sequence headers state, and the colour that the standard implies.
    fn color(self, headers: &[Unit<'_>]) -> (CodePoints, CodePoints) {
        const LEFT: u32 = 0;
        const CENTRE: u32 = 1;
        match self {
            Self::Mpeg2 => {
                let display = headers.iter().find(|unit| unit.is_extension(DISPLAY_EXTENSION));
                let description = display.and_then(|unit| {
                    let mut bits = BitReader::new(unit.payload());
                    bits.skip(7);
                    if bits.flag()? { bits.color_description() } else { None }
                });
                let is_mpeg2 = headers.iter().any(|unit| unit.is_extension(SEQUENCE_EXTENSION));
                let chroma_location = Some(if is_mpeg2 { LEFT } else { CENTRE });
                let implied = CodePoints { description: None, is_full_range: Some(false), chroma_location };
                (CodePoints { description, ..CodePoints::default() }, implied)
            }
            Self::Mpeg4 => {
                let object = headers.iter().find(|unit| unit.code == EXTENSION);
                let stated = object.and_then(|unit| video_signal_type(BitReader::new(unit.payload())));
                (stated.unwrap_or_default(), CodePoints { chroma_location: Some(LEFT), ..CodePoints::default() })
            }
        }
    }
}

/// Reads the colour fields of an MPEG-4 visual object (ISO 14496-2, section 6.2.2).
fn video_signal_type(mut bits: BitReader<'_>) -> Option<CodePoints> {
    const VIDEO: u32 = 1;
    if bits.flag()? {
        bits.skip(7);
    }
    if bits.fixed(4)? != VIDEO || !bits.flag()? {
        return None;
    }
    bits.skip(3);
    let is_full_range = bits.flag();
    let description = if bits.flag()? { bits.color_description() } else { None };
    Some(CodePoints { description, is_full_range, chroma_location: None })
}

pub struct MpegRules {
    syntax: Syntax,
    anchors: u64,
    /// The latest sequence headers, and the part of them that [`Syntax::geometry`] gives.
    headers: Option<(Arc<[u8]>, Vec<u8>)>,
    /// MPEG-4 encoders name themselves in user data, and FFmpeg chooses its bug workarounds by that name.
    encoder: Option<Arc<[u8]>>,
    /// An MPEG-2 picture has loaded quantiser matrices, which apply until the next sequence header.
    has_own_matrices: bool,
    signalling: Signalling,
}

impl MpegRules {
    pub fn new(syntax: Syntax, extradata: &[u8]) -> Self {
        let signalling = Signalling::default();
        let mut rules = Self { syntax, anchors: 0, headers: None, encoder: None, has_own_matrices: false, signalling };
        rules.note_headers(&units(extradata));
        rules
    }

    /// Stores the headers before a packet's first picture. Returns whether they make the decoder reinitialise.
    fn note_headers(&mut self, units: &[Unit<'_>]) -> bool {
        let (group_code, picture_code) = self.syntax.codes();
        let before = |codes: &[u8]| units.split(|unit| codes.contains(&unit.code)).next().unwrap_or_default();
        let join = |units: &[Unit<'_>]| units.iter().flat_map(|unit| unit.bytes).copied().collect::<Vec<u8>>();

        let mut names = before(&[picture_code]).to_vec();
        names.retain(|unit| unit.code == USER_DATA && self.syntax == Syntax::Mpeg4);
        if !names.is_empty() && self.encoder.as_deref() != Some(&join(&names)) {
            self.encoder = Some(join(&names).into());
            self.signalling.sequence += 1;
        }

        let headers = before(&[group_code, picture_code]);
        let Some(sequence) = headers.iter().find(|unit| self.syntax.is_sequence_header(unit)) else { return false };
        self.has_own_matrices = false;
        let joined = join(headers);
        let geometry = self.syntax.geometry(sequence.bytes);
        let has_changed = self.headers.as_ref().is_some_and(|(_, old)| old != geometry);
        if self.headers.as_ref().is_none_or(|(old, _)| **old != joined) {
            self.headers = Some((joined.into(), geometry.to_vec()));
            let (stated, implied) = self.syntax.color(headers);
            self.signalling.stated = Some(stated.tags());
            self.signalling.implied = implied.tags();
            self.signalling.sequence += u32::from(has_changed);
        }
        has_changed
    }
}

impl Rules for MpegRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        let units = units(packet.data());
        let restarts = self.note_headers(&units) && ordinal > 0;
        let mut pictures = units.iter().filter(|unit| unit.code == self.syntax.codes().1);
        let Some(kind) = pictures.next().and_then(|unit| self.syntax.kind(unit.payload())) else {
            return Prediction::of(Yield::Unknown);
        };
        let is_irregular = match self.syntax {
            // Two pictures in one packet are the fields of one frame.
            Syntax::Mpeg2 => pictures.count() > 1,
            // DivX packs a B picture in with the picture before it, and sends a placeholder later.
            Syntax::Mpeg4 => pictures.count() > 0 || packet.data().len() < PLACEHOLDER_BYTES,
        };

        let has_own_headers = units.iter().any(|unit| self.syntax.is_sequence_header(unit));
        let can_start = kind == PictureType::I && !self.has_own_matrices;
        let loads_matrices =
            self.syntax == Syntax::Mpeg2 && units.iter().any(|unit| unit.is_extension(QUANT_MATRIX_EXTENSION));
        self.has_own_matrices |= loads_matrices;
        let start = can_start.then(|| {
            let sequence = self.headers.as_ref().filter(|_| !has_own_headers).map(|(headers, _)| headers.clone());
            let headers = match (sequence, self.encoder.clone()) {
                (Some(sequence), Some(encoder)) => Some([sequence, encoder].concat().into()),
                (sequence, encoder) => sequence.or(encoder),
            };
            let group = units.iter().find(|unit| unit.code == self.syntax.codes().0);
            let is_open = group.and_then(|group| self.syntax.is_closed(BitReader::new(group.payload()))) != Some(true);
            // A placeholder has the type of the picture that it stands for, and none of its data.
            Start { headers, is_open, needs_proof: is_irregular && self.syntax == Syntax::Mpeg4, ..Start::default() }
        });

        let is_anchor = kind != PictureType::B;
        self.anchors += u64::from(is_anchor);
        Prediction {
            start,
            is_disposable: !is_anchor && !has_own_headers && !loads_matrices && self.syntax == Syntax::Mpeg2,
            is_doubtful: restarts || is_irregular,
            ..Prediction::of(Yield::Picture((self.anchors, if is_anchor { i64::MAX } else { ordinal as i64 })))
        }
    }

    fn signalling(&self) -> Signalling {
        self.signalling
    }
}
