//! From packets to samples.

use ffmpeg_next::codec::Context;
use ffmpeg_next::{decoder, ffi, frame};

use super::super::{Packet, Track};
use crate::media::time::Time;

/// A run of decoded samples, in the codec's own format, rate and layout.
pub struct Samples(frame::Audio);

impl Samples {
    /// When the first is due, on the clock of the times given to [`Decoder::send`].
    /// `None` means straight after the run before.
    pub fn time(&self) -> Option<Time> {
        self.0.pts().map(Time::from_nanos)
    }

    pub(super) fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: the frame is our own.
        unsafe { &*self.0.as_ptr() }
    }
}

pub struct Decoder(decoder::Audio);

impl Decoder {
    /// `None` if this FFmpeg cannot decode the track.
    pub fn open(track: &Track) -> Option<Self> {
        let mut decoder = Context::from_parameters(track.parameters.clone()).ok()?.decoder();
        // Knowing the unit, FFmpeg moves a time on by the encoder's padding that it cuts off.
        decoder.set_packet_time_base((1, 1_000_000_000));
        decoder.audio().ok().map(Self)
    }

    /// Takes a packet that is due at `time`, once [`Self::receive`] has run dry. False if it makes no sense.
    pub fn send(&mut self, Packet(mut packet): Packet, time: Option<Time>) -> bool {
        packet.set_pts(time.map(Time::nanos));
        packet.set_dts(None);
        packet.set_duration(0);
        self.0.send_packet(&packet).is_ok()
    }

    /// Says that no packet follows, so that the samples held back come out.
    pub fn finish(&mut self) {
        // It fails only if it was said before.
        self.0.send_eof().ok();
    }

    pub fn receive(&mut self) -> Option<Samples> {
        let mut frame = frame::Audio::empty();
        self.0.receive_frame(&mut frame).ok().map(|()| Samples(frame))
    }
}
