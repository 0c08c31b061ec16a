//! Parses VP8 and VP9 headers. Their packets may hold hidden frames that serve only as references.

use super::{Prediction, Yield, in_order};

/// Reads the frame tag (RFC 6386, section 9.1).
pub fn predict_vp8(data: &[u8], ordinal: usize) -> Prediction {
    let Some(tag) = data.first() else { return Prediction::of(Yield::Unknown) };
    let (is_key, is_shown) = (tag & 0x01 == 0, tag & 0x10 != 0);
    Prediction::of(if is_shown { in_order(ordinal) } else { Yield::Nothing }).starting_if(is_key && is_shown)
}

pub fn predict_vp9(data: &[u8], ordinal: usize) -> Prediction {
    let headers: Option<Vec<Vp9Header>> = frame_starts(data).map(|start| header(*data.get(start)?)).collect();
    match headers {
        None => Prediction::of(Yield::Unknown),
        Some(headers) if headers.iter().any(|header| header.is_shown) => {
            Prediction::of(in_order(ordinal)).starting_if(headers[0].is_key)
        }
        Some(_) => Prediction::of(Yield::Nothing),
    }
}

struct Vp9Header {
    is_key: bool,
    is_shown: bool,
}

/// Parses the first byte of `uncompressed_header` (section 6.2 of the VP9 specification).
fn header(byte: u8) -> Option<Vp9Header> {
    let has_reserved_bit = byte & 0x30 == 0x30;
    let flags = byte << (4 + u8::from(has_reserved_bit));
    let (shows_existing, is_inter, shows_itself) = (flags & 0x80 != 0, flags & 0x40 != 0, flags & 0x20 != 0);
    (byte >> 6 == 2)
        .then_some(Vp9Header { is_key: !shows_existing && !is_inter, is_shown: shows_existing || shows_itself })
}

/// Yields the offset of each frame in a packet. A superframe ends with an index of their sizes (annex B).
fn frame_starts(data: &[u8]) -> impl Iterator<Item = usize> {
    let marker = data.last().copied().unwrap_or(0);
    let (frames, size_bytes) = (usize::from(marker & 7) + 1, usize::from(marker >> 3 & 3) + 1);
    let index = data.len().checked_sub(2 + frames * size_bytes).map(|start| &data[start..]);
    let all_but_last = index
        .filter(|index| marker >> 5 == 0b110 && index[0] == marker)
        .map_or(&[][..], |index| &index[1..][..(frames - 1) * size_bytes]);
    let sizes =
        all_but_last.chunks(size_bytes).map(|bytes| bytes.iter().rfold(0, |size, &byte| size << 8 | usize::from(byte)));
    std::iter::once(0).chain(sizes.scan(0, |end, size| {
        *end += size;
        Some(*end)
    }))
}
