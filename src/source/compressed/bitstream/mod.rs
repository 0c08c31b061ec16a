//! Predicts from a packet's headers, without decoding it, which picture it gives and what is signalled for that
//! picture.
//!
//! Timestamps cannot give the display order, because they may be missing, equal or out of order. A container's keyframe
//! flags are unreliable too. Where the headers are not enough either, the prediction is marked as doubtful, and the
//! scan decodes those packets to find out.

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

/// A picture's position in display order is a period number and an order count that restarts in each period.
pub type Order = (u64, i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    Picture(Order),
    /// The packet completes the picture of the packet before it.
    SecondField,
    Nothing,
    /// The headers do not say what the packet gives, so it must be decoded.
    Unknown,
}

/// The reset that a decoder needs before it starts at an entry point, if it was decoding another part of the same
/// sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reset {
    /// The packet resets the decoder by itself, as an H.264 IDR picture does.
    Nothing,
    #[default]
    Flush,
    /// The decoder must be recreated, because it may keep unknown state through a flush.
    NewDecoder,
}

/// Describes how decoding can start at a packet, which makes that packet an entry point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Start {
    /// These headers from earlier packets go in front of the packet's data.
    pub headers: Option<Arc<[u8]>>,
    /// This earlier packet is decoded first, for the decoder state that it leaves behind.
    pub primer: Option<Arc<[u8]>>,
    /// The packet is a whole picture that pushes all earlier ones out of the decoder, and it can be sent again and again.
    pub is_repeatable: bool,
    pub reset: Reset,
    /// The packet starts an open GOP, whose leading pictures may refer to the GOP before.
    pub is_open: bool,
    /// The entry point is valid only if decoding from it gives the same picture as a sequential decode.
    pub needs_proof: bool,
}

#[derive(Clone, Debug)]
pub struct Prediction {
    pub yields: Yield,
    pub start: Option<Start>,
    /// No other picture refers to this one.
    pub is_disposable: bool,
    /// The prediction must be checked by decoding. The packet may also make the decoder drop pictures around it.
    pub is_doubtful: bool,
    /// The packet breaks the codec's syntax in a way that a decoder can overlook.
    pub is_damaged: bool,
    /// The packet completes a gradual decoding refresh that began at this ordinal. No earlier packet affects it.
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

/// The properties of the pictures that the headers have signalled so far.
///
/// FFmpeg's decoders keep some of these too long and others not long enough, so what they report depends on where they
/// started. Any value that is set here overrides theirs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signalling {
    /// This number goes up when headers change. A decoder that has seen another sequence keeps some of its state.
    pub sequence: u32,
    /// The colour tags that the headers state explicitly.
    pub stated: Option<ColorTags>,
    /// The colour tags that the codec's standard implies where neither the headers nor the container state any.
    pub implied: ColorTags,
    pub light: Option<Light>,
    pub orientation: Option<Orientation>,
    /// The stream is Dolby Vision without a compatible base layer, so its samples are IPT and not Y'CbCr.
    pub is_dolby_vision_ipt: bool,
    /// The decoder reports a missing reference picture. Otherwise any damaged packet may have lost one unnoticed.
    pub notices_lost_references: bool,
    /// H.264 streams may declare that reference pictures are left out on purpose.
    pub allows_frame_num_gaps: bool,
    /// The reason why NVDEC would give a wrong picture, although FFmpeg would let it try.
    pub nvdec_obstacle: Option<&'static str>,
}

/// Interprets the headers of one codec. An implementation must be given every packet, in decoding order.
pub trait Rules: Send {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction;

    /// Takes new extradata from the container, which applies from the next packet on.
    fn replace_extradata(&mut self, _extradata: &[u8]) {}

    /// Returns the signalling that applies to the latest packet.
    fn signalling(&self) -> Signalling {
        Signalling::default()
    }
}

impl<F: FnMut(&Packet, usize) -> Prediction + Send> Rules for F {
    fn predict(&mut self, packet: &Packet, ordinal: usize) -> Prediction {
        self(packet, ordinal)
    }
}

/// In a codec that never reorders, the display order is the packet order.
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

/// Yields the offset of each `00 00 01`.
fn start_codes(data: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memmem::find_iter(data, &[0, 0, 1])
}
