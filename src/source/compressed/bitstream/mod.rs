//! Predicts from a packet's headers which picture it gives, without decoding it.
//!
//! Timestamps cannot tell: they may be missing, equal or out of order. Where the headers cannot tell either, the
//! prediction is marked as doubtful, and the scan decodes that stretch to see.

mod mpeg;
mod nal;
mod vpx;

use std::sync::Arc;

use crate::sys::ffmpeg::{Packet, Track};

/// Codecs with one picture to a packet, in order, that FFmpeg does not list as intra-only.
const ONE_TO_ONE: [&str; 4] = ["av1", "ffv1", "png", "tiff"];

/// A picture's place in the display order: a period, and a count that restarts in each.
pub type Order = (u64, i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    Picture(Order),
    /// Completes the picture of the packet before.
    SecondField,
    Nothing,
    /// Only decoding will tell.
    Unknown,
}

/// How decoding can start at a packet.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// Headers from earlier packets, which the decoder must be given first.
    pub headers: Option<Arc<[u8]>>,
    /// It resets the decoder by itself, as an H.264 IDR picture does.
    pub needs_no_flush: bool,
}

#[derive(Clone, Debug)]
pub struct Prediction {
    pub yields: Yield,
    pub start: Option<Start>,
    /// No other picture refers to it.
    pub is_disposable: bool,
    /// It may also make the decoder drop pictures around it.
    pub is_doubtful: bool,
}

impl Prediction {
    fn of(yields: Yield) -> Self {
        Self { yields, start: None, is_disposable: false, is_doubtful: yields == Yield::Unknown }
    }

    fn starting_if(self, can_start: bool) -> Self {
        Self { start: can_start.then(Start::default), ..self }
    }
}

/// What one codec's headers mean. It is given every packet, in order.
pub trait Rules: Send {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction;
}

impl<F: FnMut(&Packet, usize) -> Prediction + Send> Rules for F {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        self(packet, ordinal)
    }
}

/// For codecs that never reorder.
fn in_order(ordinal: usize) -> Yield {
    Yield::Picture((ordinal as u64, 0))
}

pub fn rules_for(track: &Track) -> Box<dyn Rules> {
    if let Some(rules) = nal::NalRules::new(track) {
        return Box::new(rules);
    }
    match &*track.codec {
        "mpeg1video" | "mpeg2video" => Box::new(mpeg::MpegRules::new(mpeg::Syntax::Mpeg2)),
        "mpeg4" => Box::new(mpeg::MpegRules::new(mpeg::Syntax::Mpeg4)),
        "vp8" => Box::new(|packet: &Packet, ordinal| vpx::predict_vp8(packet.data(), ordinal)),
        "vp9" => Box::new(|packet: &Packet, ordinal| vpx::predict_vp9(packet.data(), ordinal)),
        _ if track.is_intra_only() => {
            Box::new(|_: &Packet, ordinal| Prediction::of(in_order(ordinal)).starting_if(true))
        }
        codec if ONE_TO_ONE.contains(&codec) => {
            Box::new(|packet: &Packet, ordinal| Prediction::of(in_order(ordinal)).starting_if(packet.is_key()))
        }
        _ => Box::new(|packet: &Packet, _| Prediction::of(Yield::Unknown).starting_if(packet.is_key())),
    }
}

/// Where each `00 00 01` is.
fn start_codes(data: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(data, &[0, 0, 1])
}
