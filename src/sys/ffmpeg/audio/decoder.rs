//! Decodes audio packets to samples.

use ffmpeg_next::codec::Context;
use ffmpeg_next::{decoder, ffi, frame};

use super::super::{Packet, Track};
use crate::media::time::Time;

/// A frame of decoded samples, in the codec's own format, rate and channel layout.
pub struct Samples(frame::Audio);

impl Samples {
    /// Returns the time of the first sample, on the clock of the times given to [`AudioDecoder::send`].
    /// `None` means that the frame directly follows the previous one.
    pub fn time(&self) -> Option<Time> {
        self.0.pts().map(Time::from_nanos)
    }

    pub(super) fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: the frame is our own.
        unsafe { &*self.0.as_ptr() }
    }
}

pub struct AudioDecoder(decoder::Audio);

impl AudioDecoder {
    /// Returns `None` if this FFmpeg build cannot decode the track.
    pub fn open(track: &Track) -> Option<Self> {
        let mut decoder = Context::from_parameters(track.parameters.clone()).ok()?.decoder();
        // Given a time base, FFmpeg advances timestamps past the encoder delay that it trims.
        decoder.set_packet_time_base((1, 1_000_000_000));
        decoder.audio().ok().map(Self)
    }

    /// Sends a packet that starts at `time`. Drain [`Self::receive`] first. Returns false if the packet is invalid.
    pub fn send(&mut self, Packet(mut packet): Packet, time: Option<Time>) -> bool {
        packet.set_pts(time.map(Time::nanos));
        packet.set_dts(None);
        packet.set_duration(0);
        self.0.send_packet(&packet).is_ok()
    }

    /// Signals the end of the stream, so that the decoder outputs its delayed samples.
    pub fn finish(&mut self) {
        // This fails only if the end was already signalled.
        self.0.send_eof().ok();
    }

    pub fn receive(&mut self) -> Option<Samples> {
        let mut frame = frame::Audio::empty();
        self.0.receive_frame(&mut frame).ok().map(|()| Samples(frame))
    }
}
