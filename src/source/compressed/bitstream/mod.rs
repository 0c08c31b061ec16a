//! Predicts from a packet's headers which picture it gives and what it says about it, without decoding it.
//!
//! Timestamps cannot tell the order: they may be missing, equal or out of order. Nor can a container's keyframe flags
//! be trusted. Where the headers cannot tell either, the prediction is marked as doubtful, and the scan decodes that
//! stretch to see.

mod av1;
mod bits;
mod images;
mod mpeg;
mod nal;
mod vpx;

use std::sync::Arc;

use crate::media::color::{ColorTags, Light};
use crate::media::format::Orientation;
use crate::sys::ffmpeg::{Packet, Track};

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

/// What a decoder that has been elsewhere in the same sequence needs before it can start at an entry point.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reset {
    /// The packet resets the decoder by itself, as an H.264 IDR picture does.
    Nothing,
    #[default]
    Flush,
    /// There is no telling what the decoder keeps through a flush.
    NewDecoder,
}

/// How decoding can start at a packet.
#[derive(Clone, Debug, Default)]
pub struct Start {
    /// Headers from earlier packets, which go in front of its data.
    pub headers: Option<Arc<[u8]>>,
    /// An earlier packet that is decoded first, for the state that it leaves behind.
    pub primer: Option<Arc<[u8]>>,
    pub reset: Reset,
    /// It starts an open GOP: the pictures that lead it may refer to the GOP before.
    pub is_open: bool,
    /// It counts only if it decodes by itself to the picture that a straight decode gives.
    pub needs_proof: bool,
}

#[derive(Clone, Debug)]
pub struct Prediction {
    pub yields: Yield,
    pub start: Option<Start>,
    /// No other picture refers to it.
    pub is_disposable: bool,
    /// It may also make the decoder drop pictures around it.
    pub is_doubtful: bool,
    /// It breaks the codec's syntax in a way that a decoder can overlook.
    pub is_damaged: bool,
    /// It completes a gradual refresh that began at this packet. Nothing before that affects it any more.
    pub refreshed_since: Option<usize>,
}

impl Prediction {
    fn of(yields: Yield) -> Self {
        let is_doubtful = yields == Yield::Unknown;
        Self { yields, start: None, is_disposable: false, is_doubtful, is_damaged: false, refreshed_since: None }
    }

    fn starting_if(self, can_start: bool) -> Self {
        Self { start: can_start.then(Start::default), ..self }
    }
}

/// What the headers so far say about the pictures.
///
/// FFmpeg's decoders keep some of this too long and some not long enough, so what they report depends on where they
/// started. Whatever is set here replaces their report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signalling {
    /// Goes up when headers are replaced by others. A decoder that has seen another sequence keeps some of its state.
    pub sequence: u32,
    /// The colour tags that the headers spell out.
    pub stated: Option<ColorTags>,
    /// What the codec's standard says where neither the headers nor the container do.
    pub implied: ColorTags,
    pub light: Option<Light>,
    pub orientation: Option<Orientation>,
    /// Dolby Vision with no ordinary base layer: the samples are IPT, not Y'CbCr.
    pub is_dolby_vision_ipt: bool,
    /// The decoder notices when a reference picture is missing. Otherwise any damaged packet may have swallowed one.
    pub notices_lost_references: bool,
    /// H.264 streams may declare that reference pictures are left out on purpose.
    pub allows_frame_num_gaps: bool,
    /// Why NVDEC would give a wrong picture, although FFmpeg would let it try.
    pub nvdec_obstacle: Option<&'static str>,
}

/// What one codec's headers mean. It is given every packet, in order.
pub trait Rules: Send {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction;

    /// The container has replaced the codec's extradata, from the next packet on.
    fn replace_extradata(&mut self, _extradata: &[u8]) {}

    /// What holds for the last packet.
    fn signalling(&self) -> Signalling {
        Signalling::default()
    }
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
        "mpeg1video" | "mpeg2video" => Box::new(mpeg::MpegRules::new(mpeg::Syntax::Mpeg2, track.extradata())),
        "mpeg4" => Box::new(mpeg::MpegRules::new(mpeg::Syntax::Mpeg4, track.extradata())),
        "vp8" => Box::new(|packet: &Packet, ordinal| vpx::predict_vp8(packet.data(), ordinal)),
        "vp9" => Box::new(|packet: &Packet, ordinal| vpx::predict_vp9(packet.data(), ordinal)),
        "av1" => Box::new(av1::Av1Rules::new(track.extradata())),
        "ffv1" => Box::new(|packet: &Packet, ordinal| predict_ffv1(packet.data(), ordinal)),
        "mjpeg" => Box::new(images::JpegRules::default()),
        "png" | "tiff" | "webp" => Box::new(images::ImageRules::default()),
        _ if track.is_intra_only() => {
            Box::new(|_: &Packet, ordinal| Prediction::of(in_order(ordinal)).starting_if(true))
        }
        _ => Box::new(|packet: &Packet, _| {
            let start = Start { reset: Reset::NewDecoder, needs_proof: true, ..Start::default() };
            Prediction { start: packet.is_key().then_some(start), ..Prediction::of(Yield::Unknown) }
        }),
    }
}

/// A frame starts with its range-coded keyframe bit, whose two values are equally likely (RFC 9043, section 4.4).
fn predict_ffv1(data: &[u8], ordinal: usize) -> Prediction {
    const HALF_OF_THE_RANGE: u16 = 0xFF00 / 2;
    let is_key = data.first_chunk().is_some_and(|&low| u16::from_be_bytes(low) >= HALF_OF_THE_RANGE);
    Prediction::of(in_order(ordinal)).starting_if(is_key)
}

/// Where each `00 00 01` is.
fn start_codes(data: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(data, &[0, 0, 1])
}
