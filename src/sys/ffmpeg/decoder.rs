//! A video decoder, in software or on NVDEC.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi::{self, AVPixelFormat};
use ffmpeg_next::frame::Video;
use ffmpeg_next::packet::Mut as _;

use super::{Packet, Picture, Track, check, nvdec};
use crate::error::{Error, Result};
use crate::fault::Fault;
use crate::sys::cuda::Stream;

/// No codec reorders more pictures than this.
const MOST_HELD_BACK: usize = 16;

/// What does the decoding.
#[derive(Clone)]
pub enum Engine {
    /// Each thread takes a frame, or a slice where the codec allows no more.
    Software { threads: usize },
    /// All threads work on one frame.
    SoftwareBySlices { threads: usize },
    /// Pictures are written by work on this stream.
    Nvdec(Arc<Stream>),
}

/// The answer to a request for the next picture.
pub enum Output {
    Picture(Picture),
    NeedsPacket,
    /// Everything has come out, after [`Decoder::finish`].
    Finished,
}

pub struct Decoder {
    codec: Context,
    engine: Engine,
    /// Set by [`choose_cuda`], through the codec's opaque pointer.
    was_refused: Arc<AtomicBool>,
    name: String,
    has_failed: bool,
    /// What a software decoder would give, from each label on. Pictures can come out after the format has changed.
    formats: VecDeque<(i64, AVPixelFormat)>,
}

impl Decoder {
    /// Whether this FFmpeg can decode the track at all.
    pub fn exists_for(track: &Track) -> bool {
        // SAFETY: a look-up in a static table.
        !unsafe { ffi::avcodec_find_decoder(track.raw().codec_id) }.is_null()
    }

    pub fn open(track: &Track, engine: Engine) -> Result<Self> {
        let name = track.codec.clone();
        let failed =
            |error: ffmpeg_next::Error| Error::Invalid(format!("the {name} decoder would not start ({error})"));
        let implementation = match engine {
            // SAFETY: a look-up in a static table.
            Engine::Software { .. } | Engine::SoftwareBySlices { .. } => unsafe {
                ffi::avcodec_find_decoder(track.raw().codec_id)
            },
            Engine::Nvdec(_) => nvdec::find_decoder(track.raw().codec_id).ok_or_else(|| {
                Error::Gpu(format!("NVDEC does not decode {name}, or this FFmpeg was built without it"))
            })?,
        };
        let mut codec = Context::from_parameters(track.parameters.clone()).map_err(failed)?;
        let was_refused = Arc::new(AtomicBool::new(false));
        // SAFETY: the context is ours and not yet open; the flag outlives it.
        unsafe {
            let raw = &mut *codec.as_mut_ptr();
            // Crop exactly, even where that leaves rows unaligned.
            raw.flags |= ffi::AV_CODEC_FLAG_UNALIGNED as c_int;
            if raw.codec_id == ffi::AVCodecID::AV_CODEC_ID_H264 {
                // Otherwise the decoder guesses how far pictures are reordered, and drops one when it is wrong.
                raw.strict_std_compliance = ffi::FF_COMPLIANCE_STRICT;
            }
            match &engine {
                Engine::Software { threads } => raw.thread_count = *threads as c_int,
                Engine::SoftwareBySlices { threads } => {
                    (raw.thread_count, raw.thread_type) = (*threads as c_int, ffi::FF_THREAD_SLICE);
                }
                Engine::Nvdec(stream) => {
                    // Each thread would pin one more of NVDEC's 32 surfaces, and gain nothing.
                    raw.thread_count = 1;
                    // FFmpeg cannot crop the left or top of a GPU picture, so `Picture` does all of it.
                    raw.apply_cropping = 0;
                    raw.hw_device_ctx = nvdec::share_device(stream)?;
                    raw.opaque = Arc::as_ptr(&was_refused).cast_mut().cast();
                    raw.get_format = Some(choose_cuda);
                }
            }
            check(ffi::avcodec_open2(raw, implementation, ptr::null_mut())).map_err(failed)?;
        }
        Ok(Self { codec, engine, was_refused, name, has_failed: false, formats: VecDeque::new() })
    }

    pub fn is_nvdec(&self) -> bool {
        matches!(self.engine, Engine::Nvdec(_))
    }

    /// How NVDEC is known to go wrong on what has been sent so far.
    pub fn nvdec_flaw(&self) -> Option<&'static str> {
        // SAFETY: the decoder is open.
        let raw = unsafe { &*self.codec.as_ptr() };
        // The ffmpeg program gets the same wrong blocks from it.
        (self.is_nvdec() && raw.codec_id == ffi::AVCodecID::AV_CODEC_ID_MPEG4 && raw.has_b_frames > 0)
            .then_some("NVDEC gets some B-frames of MPEG-4 wrong")
    }

    /// Decodes a packet. The picture that it holds will carry `label`, which must be above all before it.
    pub fn send(&mut self, mut packet: Packet, label: i64) -> Result<()> {
        if self.is_nvdec() && Fault::Nvdec.strikes() {
            return self.judge(ffi::AVERROR_EXTERNAL);
        }
        // SAFETY: the packet is ours, and the decoder is open.
        let status = unsafe {
            let raw = &mut *packet.0.as_mut_ptr();
            (raw.pts, raw.dts) = (label, ffi::AV_NOPTS_VALUE);
            raw.flags &= !ffi::AV_PKT_FLAG_DISCARD;
            ffi::avcodec_send_packet(self.codec.as_mut_ptr(), raw)
        };
        // SAFETY: the decoder is open.
        let format = unsafe { (*self.codec.as_ptr()).sw_pix_fmt };
        if self.formats.back().is_none_or(|&(_, latest)| latest != format) {
            self.formats.drain(..self.formats.len().saturating_sub(MOST_HELD_BACK));
            self.formats.push_back((label, format));
        }
        self.judge(status)
    }

    /// There are no more packets: lets the pictures out that were held back.
    pub fn finish(&mut self) -> Result<()> {
        // SAFETY: the decoder is open.
        let status = unsafe { ffi::avcodec_send_packet(self.codec.as_mut_ptr(), ptr::null()) };
        self.judge(status)
    }

    pub fn receive(&mut self) -> Result<Output> {
        let mut frame = Video::empty();
        loop {
            // SAFETY: the decoder is open and the frame is ours.
            let status = unsafe { ffi::avcodec_receive_frame(self.codec.as_mut_ptr(), frame.as_mut_ptr()) };
            match check(status) {
                Ok(_) => {
                    let sent_with =
                        self.formats.iter().rfind(|(from, _)| frame.pts().is_none_or(|label| label >= *from));
                    let software_format = sent_with.map_or(AVPixelFormat::AV_PIX_FMT_NONE, |&(_, format)| format);
                    let follows_error = std::mem::take(&mut self.has_failed);
                    return Ok(Output::Picture(Picture::new(frame, software_format, follows_error)));
                }
                Err(ffmpeg_next::Error::Eof) => return Ok(Output::Finished),
                Err(ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN }) => return Ok(Output::NeedsPacket),
                // Each failure uses up a packet, and FFmpeg ends a drain that keeps failing.
                Err(_) => self.judge(status)?,
            }
        }
    }

    /// Forgets every picture, so that decoding can start somewhere else.
    pub fn flush(&mut self) {
        self.has_failed = false;
        // SAFETY: the decoder is open.
        unsafe { ffi::avcodec_flush_buffers(self.codec.as_mut_ptr()) }
    }

    /// Damaged data is no reason to stop, but NVDEC giving up is: software must take over.
    fn judge(&mut self, status: c_int) -> Result<()> {
        if self.was_refused.load(Ordering::Relaxed) {
            // SAFETY: the decoder is open.
            let raw = unsafe { &*self.codec.as_ptr() };
            let (name, format) = (&self.name, super::picture::format_name(raw.sw_pix_fmt as c_int));
            return Err(Error::Gpu(format!("NVDEC will not decode {name} at {}x{} {format}", raw.width, raw.height)));
        }
        match check(status) {
            Ok(_) | Err(ffmpeg_next::Error::Eof) => Ok(()),
            Err(error) if self.is_nvdec() && error != ffmpeg_next::Error::InvalidData && status != -1 => {
                Err(Error::Gpu(format!("NVDEC failed on this {} stream ({error})", self.name)))
            }
            Err(error) => {
                log::debug!("the {} decoder skipped damaged data ({error})", self.name);
                self.has_failed = true;
                Ok(())
            }
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // Surfaces that the stream still holds must go before the context can.
        if let Engine::Nvdec(stream) = &self.engine
            && let Err(error) = stream.synchronize()
        {
            log::debug!("{error}");
        }
    }
}

/// Takes CUDA output or nothing. FFmpeg's own fallback is silent and stays on one thread.
unsafe extern "C" fn choose_cuda(codec: *mut ffi::AVCodecContext, mut offer: *const AVPixelFormat) -> AVPixelFormat {
    // SAFETY: the list ends with NONE, and `Decoder::open` pointed `opaque` at a flag that outlives the codec.
    unsafe {
        while !matches!(*offer, AVPixelFormat::AV_PIX_FMT_CUDA | AVPixelFormat::AV_PIX_FMT_NONE) {
            offer = offer.add(1);
        }
        if *offer == AVPixelFormat::AV_PIX_FMT_NONE {
            (*(*codec).opaque.cast::<AtomicBool>()).store(true, Ordering::Relaxed);
        }
        *offer
    }
}
