//! MPEG-1, 2 and 4: a B picture is shown at once, and any other after the B pictures that follow it.

use std::sync::Arc;

use super::{Prediction, Rules, Start, Yield, start_codes};
use crate::sys::ffmpeg::Packet;

/// An MPEG-4 picture this short may be a placeholder that says "not coded".
const PLACEHOLDER_BYTES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// MPEG-1 too.
    Mpeg2,
    Mpeg4,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Intra,
    Predicted,
    Bidirectional,
}

impl Syntax {
    /// The start codes of a group of pictures, and of a picture.
    fn codes(self) -> (u8, u8) {
        match self {
            Self::Mpeg2 => (0xB8, 0x00),
            Self::Mpeg4 => (0xB3, 0xB6),
        }
    }

    /// From the bytes after a picture's start code.
    fn kind(self, header: &[u8]) -> Option<Kind> {
        let kinds = [Kind::Intra, Kind::Predicted, Kind::Bidirectional, Kind::Predicted];
        match self {
            Self::Mpeg2 => kinds[..3].get(usize::from(header.get(1)? >> 3 & 7).checked_sub(1)?).copied(),
            Self::Mpeg4 => Some(kinds[usize::from(header.first()? >> 6)]),
        }
    }

    /// The part of the sequence headers that makes the decoder start afresh when it changes.
    fn geometry(self, headers: &[u8]) -> &[u8] {
        match self {
            Self::Mpeg2 => &headers[..headers.len().min(8)],
            Self::Mpeg4 => headers,
        }
    }
}

pub struct MpegRules {
    syntax: Syntax,
    anchors: u64,
    headers: Option<Arc<[u8]>>,
}

impl MpegRules {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, anchors: 0, headers: None }
    }

    /// Remembers a packet's sequence headers, and says whether they replace quite different ones.
    fn note_headers(&mut self, headers: &[u8]) -> bool {
        let has_changed =
            self.headers.as_ref().is_some_and(|old| self.syntax.geometry(old) != self.syntax.geometry(headers));
        if self.headers.as_deref() != Some(headers) {
            self.headers = Some(headers.into());
        }
        has_changed
    }
}

impl Rules for MpegRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        let (data, (group_code, picture_code)) = (packet.data(), self.syntax.codes());
        let codes: Vec<(usize, u8)> = start_codes(data).filter_map(|at| Some((at, *data.get(at + 3)?))).collect();
        let mut pictures = codes.iter().filter(|(_, code)| *code == picture_code).map(|(at, _)| at + 4);
        let Some(kind) = pictures.next().and_then(|at| self.syntax.kind(&data[at..])) else {
            return Prediction::of(Yield::Unknown);
        };

        let headers_end =
            codes.iter().find(|(_, code)| [group_code, picture_code].contains(code)).map_or(0, |code| code.0);
        let own_headers = Some(&data[codes[0].0..headers_end]).filter(|headers| !headers.is_empty());
        let restarts = own_headers.is_some_and(|headers| self.note_headers(headers));
        let is_odd = match self.syntax {
            // Two are the fields of one frame.
            Syntax::Mpeg2 => pictures.count() > 1,
            // DivX packs a B picture in with the picture before it, and sends a placeholder later.
            Syntax::Mpeg4 => pictures.count() > 0 || data.len() < PLACEHOLDER_BYTES,
        };

        let is_anchor = kind != Kind::Bidirectional;
        self.anchors += u64::from(is_anchor);
        let headers = self.headers.clone().filter(|_| own_headers.is_none());
        Prediction {
            yields: Yield::Picture((self.anchors, if is_anchor { i64::MAX } else { ordinal as i64 })),
            start: (kind == Kind::Intra).then_some(Start { headers, needs_no_flush: false }),
            is_disposable: !is_anchor && own_headers.is_none() && self.syntax == Syntax::Mpeg2,
            is_doubtful: restarts || is_odd,
        }
    }
}
