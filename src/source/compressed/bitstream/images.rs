//! Parses image formats that are used as video, with one image in each packet.

use std::sync::Arc;

use super::{Prediction, Rules, Signalling, Start, in_order};
use crate::media::format::Orientation;
use crate::sys::ffmpeg::Packet;

// These JPEG markers are from ITU-T T.81, table B.1.
const BASELINE_FRAME: u8 = 0xC0;
const HUFFMAN_TABLES: u8 = 0xC4;
const START_OF_SCAN: u8 = 0xDA;
const QUANTISATION_TABLES: u8 = 0xDB;
const EXIF_SEGMENT: u8 = 0xE1;

/// These rules cover PNG, TIFF and WebP.
#[derive(Default)]
pub struct ImageRules {
    orientation: Option<Orientation>,
}

impl Rules for ImageRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        self.orientation = Orientation::from_exif_in(packet.data());
        // In AVI, a PNG that is not a keyframe holds the difference from the one before.
        Prediction::of(in_order(ordinal)).starting_if(packet.is_key())
    }

    fn signalling(&self) -> Signalling {
        Signalling { orientation: self.orientation, ..Signalling::default() }
    }
}

/// A JPEG is not always self-contained: it may omit the tables that it shares with an earlier one.
#[derive(Default)]
pub struct JpegRules {
    /// The first image and its height.
    first: Option<(Arc<[u8]>, Option<u16>)>,
    last_with_tables: Option<Packet>,
    primer: Option<Arc<[u8]>>,
    has_huffman_tables: bool,
    signalling: Signalling,
}

impl Rules for JpegRules {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        let segments: Vec<(u8, &[u8])> = segments(packet.data()).collect();
        let find = |wanted: u8| segments.iter().find(|(marker, _)| *marker == wanted).map(|(_, payload)| *payload);
        let height = find(BASELINE_FRAME).and_then(|header| Some(u16::from_be_bytes(*header.get(1..)?.first_chunk()?)));
        self.signalling.orientation = find(EXIF_SEGMENT).and_then(|_| Orientation::from_exif_in(packet.data()));
        self.signalling.nvdec_obstacle = height.is_none().then_some("NVDEC decodes only baseline JPEG");

        // For an image without Huffman tables, a decoder uses the standard's defaults until it has seen other tables.
        if find(HUFFMAN_TABLES).is_some() && !std::mem::replace(&mut self.has_huffman_tables, true) {
            self.signalling.sequence += u32::from(ordinal > 0);
        }
        let is_whole = find(QUANTISATION_TABLES).is_some() && find(HUFFMAN_TABLES).is_some() == self.has_huffman_tables;
        let (first, first_height) = self.first.get_or_insert_with(|| (packet.data().into(), height));
        let primer = if is_whole {
            self.last_with_tables = Some(packet.share());
            // FFmpeg takes its first image for one field of a frame if it is much shorter than the container says.
            (height != *first_height).then(|| first.clone())
        } else {
            self.primer = self.last_with_tables.take().map(|whole| whole.data().into()).or(self.primer.take());
            self.primer.clone()
        };
        Prediction { start: Some(Start { primer, ..Start::default() }), ..Prediction::of(in_order(ordinal)) }
    }

    fn signalling(&self) -> Signalling {
        self.signalling
    }
}

/// Yields the marker and payload of each segment before the first scan.
fn segments(image: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let start = memchr::memmem::find(image, &[0xFF, 0xD8]);
    let mut rest = start.map_or(&[][..], |start| &image[start + 2..]);
    std::iter::from_fn(move || {
        // Any number of fill bytes may come before a marker.
        let at = rest.windows(2).position(|pair| pair[0] == 0xFF && pair[1] != 0xFF)?;
        let [_, marker, high, low] = *rest[at..].first_chunk()?;
        let (segment, after) = rest[at + 2..].split_at_checked(u16::from_be_bytes([high, low]).into())?;
        rest = after;
        Some((marker, segment.get(2..)?)).filter(|_| marker != START_OF_SCAN)
    })
}
