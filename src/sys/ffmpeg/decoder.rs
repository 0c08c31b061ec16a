//! A video decoder, in software or on NVDEC.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi::{self, AVPixelFormat};
use ffmpeg_next::frame::Video;
use ffmpeg_next::packet::Mut as _;

use super::log::{Complaint, DecoderLog, ORDINAL_BITS};
use super::{Packet, Picture, Track, check, coding, describe, nvdec};
use crate::base::{Error, GPU_MEMORY_FULL, Result};
use crate::sys::cuda::{Stream, nvdec_decoder_bytes};
use crate::sys::fault::Fault;

/// No codec shows a picture before more than this many that were coded earlier (H.264 and HEVC, annex A).
pub const MAX_REORDER: usize = 16;

/// `AV_HWACCEL_FLAG_UNSAFE_OUTPUT`. Without it, FFmpeg 6 and later copy each surface into a frame of even size.
/// FFmpeg 5.1 never copies, and ignores the flag.
const KEEP_SURFACES: c_int = 1 << 3;

thread_local! {
    /// [`choose_cuda`] sets this. An NVDEC decoder has no threads, so the callback runs on the calling thread.
    static WAS_REFUSED: Cell<bool> = const { Cell::new(false) };
}

/// Selects software or hardware decoding, and the threading model.
#[derive(Clone)]
pub enum DecoderMode {
    /// Each thread takes a frame, or a slice where the codec allows no more.
    Software { threads: usize },
    /// All threads work on one frame.
    SoftwareBySlices { threads: usize },
    /// One thread decodes into black buffers, so that even error concealment is deterministic.
    SoftwareRepeatable,
    /// One thread decodes, and exports quantisers and motion vectors. Frame threads would export unfinished ones.
    SoftwareExporting,
    /// Pictures are written by work on this stream.
    Nvdec(Arc<Stream>),
}

/// The answer to a request for the next picture.
pub enum Received {
    /// A picture comes with the ordinal that its packet was sent with.
    Picture(usize, Picture),
    NeedsPacket,
    /// All pictures have been output, after [`Decoder::finish`].
    Finished,
}

pub struct Decoder {
    codec: Context,
    mode: DecoderMode,
    log: DecoderLog,
    name: String,
    /// A packet's timestamp is replaced by a label, which holds this count in the bits above the packet's ordinal.
    generation: i64,
    /// Each entry is the software pixel format from that label on. Pictures can be output after the format has changed.
    formats: VecDeque<(i64, AVPixelFormat)>,
}

impl Decoder {
    /// Whether this FFmpeg can decode the track at all.
    pub fn exists_for(track: &Track) -> bool {
        // SAFETY: a look-up in a static table.
        !unsafe { ffi::avcodec_find_decoder(track.raw().codec_id) }.is_null()
    }

    pub fn open(track: &Track, mode: DecoderMode) -> Result<Self> {
        let name = track.codec.clone();
        let failed = |error| Error::Invalid(format!("the {name} decoder would not start ({})", describe(error)));
        let implementation = match mode {
            DecoderMode::Nvdec(_) => nvdec::find_decoder(track.raw().codec_id).ok_or_else(|| {
                Error::Gpu(format!("NVDEC does not decode {name}, or this FFmpeg was built without it"))
            })?,
            // SAFETY: a look-up in a static table.
            _ => unsafe { ffi::avcodec_find_decoder(track.raw().codec_id) },
        };
        let mut codec = Context::from_parameters(track.parameters.clone()).map_err(failed)?;
        // SAFETY: the context is ours and not yet open.
        unsafe {
            let raw = &mut *codec.as_mut_ptr();
            // Crop exactly, even where that leaves rows unaligned.
            raw.flags |= ffi::AV_CODEC_FLAG_UNALIGNED as c_int;
            if raw.codec_id == ffi::AVCodecID::AV_CODEC_ID_H264 {
                // Otherwise the decoder guesses how far pictures are reordered, and drops one when it is wrong.
                raw.strict_std_compliance = ffi::FF_COMPLIANCE_STRICT;
            }
            // Some decoders pass the container's tags on and others overwrite them, so none is given any.
            raw.colorspace = ffi::AVColorSpace::AVCOL_SPC_UNSPECIFIED;
            raw.color_range = ffi::AVColorRange::AVCOL_RANGE_UNSPECIFIED;
            raw.color_trc = ffi::AVColorTransferCharacteristic::AVCOL_TRC_UNSPECIFIED;
            raw.color_primaries = ffi::AVColorPrimaries::AVCOL_PRI_UNSPECIFIED;
            raw.chroma_sample_location = ffi::AVChromaLocation::AVCHROMA_LOC_UNSPECIFIED;
            match &mode {
                DecoderMode::Software { threads } => raw.thread_count = *threads as c_int,
                DecoderMode::SoftwareBySlices { threads } => {
                    raw.thread_count = *threads as c_int;
                    raw.thread_type = ffi::FF_THREAD_SLICE;
                }
                DecoderMode::SoftwareRepeatable => {
                    raw.thread_count = 1;
                    raw.thread_type = 0;
                    raw.get_buffer2 = Some(get_black_buffer);
                }
                DecoderMode::SoftwareExporting => {
                    raw.thread_count = 1;
                    raw.export_side_data |= coding::EXPORT_FLAGS;
                    // Nobody looks at the samples.
                    raw.skip_loop_filter = ffi::AVDiscard::AVDISCARD_ALL;
                }
                DecoderMode::Nvdec(stream) => {
                    // Each thread would pin one more of NVDEC's 32 surfaces, and gain nothing.
                    raw.thread_count = 1;
                    // FFmpeg cannot crop the left or top of a GPU picture, so `Picture` does all of it.
                    raw.apply_cropping = 0;
                    raw.hwaccel_flags |= KEEP_SURFACES;
                    raw.hw_device_ctx = nvdec::share_device(stream)?;
                    raw.get_format = Some(choose_cuda);
                }
            }
            check(ffi::avcodec_open2(raw, implementation, ptr::null_mut())).map_err(failed)?;
        }
        let (log, formats) = (DecoderLog::new(), VecDeque::new());
        Ok(Self { codec, mode, log, name, generation: 0, formats })
    }

    pub fn is_nvdec(&self) -> bool {
        matches!(self.mode, DecoderMode::Nvdec(_))
    }

    /// The stream that NVDEC works on.
    pub fn stream(&self) -> Option<&Arc<Stream>> {
        if let DecoderMode::Nvdec(stream) = &self.mode { Some(stream) } else { None }
    }

    /// Sets whether the H.264 decoder withholds pictures that may be corrupt, such as the leading pictures of an open GOP.
    /// Draining stops at the first picture that it withholds, which would lose the intact ones behind it.
    pub fn set_withholding(&mut self, withholds: bool) {
        // SAFETY: the decoder is open, and reads its flags with each packet.
        let raw = unsafe { &mut *self.codec.as_mut_ptr() };
        if raw.codec_id == ffi::AVCodecID::AV_CODEC_ID_H264 {
            let flag = ffi::AV_CODEC_FLAG_OUTPUT_CORRUPT as c_int;
            raw.flags = if withholds { raw.flags & !flag } else { raw.flags | flag };
        }
    }

    /// Decodes a packet. `ordinal` must be above all that were sent since [`Self::discard_output`].
    pub fn send(&mut self, mut packet: Packet, ordinal: usize) -> Result<()> {
        if self.is_nvdec() && Fault::Nvdec.strikes() {
            return self.check_status(ffi::AVERROR_EXTERNAL);
        }
        let label = self.generation << ORDINAL_BITS | ordinal as i64;
        // SAFETY: the packet is ours, and the decoder is open.
        let status = unsafe {
            let raw = &mut *packet.0.as_mut_ptr();
            raw.pts = label;
            raw.dts = ffi::AV_NOPTS_VALUE;
            raw.flags &= !ffi::AV_PKT_FLAG_DISCARD;
            (*self.codec.as_mut_ptr()).opaque = self.log.token(ordinal);
            ffi::avcodec_send_packet(self.codec.as_mut_ptr(), raw)
        };
        // SAFETY: the decoder is open.
        let format = unsafe { (*self.codec.as_ptr()).sw_pix_fmt };
        if self.formats.back().is_none_or(|&(_, latest)| latest != format) {
            self.formats.drain(..self.formats.len().saturating_sub(MAX_REORDER));
            self.formats.push_back((label, format));
        }
        self.check_status(status)
    }

    /// Signals the end of the packets, so that the decoder outputs its delayed pictures.
    pub fn finish(&mut self) -> Result<()> {
        // SAFETY: the decoder is open.
        let status = unsafe { ffi::avcodec_send_packet(self.codec.as_mut_ptr(), ptr::null()) };
        self.check_status(status)
    }

    pub fn receive(&mut self) -> Result<Received> {
        let mut frame = Video::empty();
        loop {
            // SAFETY: the decoder is open and the frame is ours. FFmpeg empties it first.
            let status = unsafe { ffi::avcodec_receive_frame(self.codec.as_mut_ptr(), frame.as_mut_ptr()) };
            match check(status) {
                Ok(_) => {
                    let Some(label) = frame.pts().filter(|label| label >> ORDINAL_BITS == self.generation) else {
                        continue;
                    };
                    let sent_with = self.formats.iter().rfind(|(from, _)| label >= *from);
                    let software_format = sent_with.map_or(AVPixelFormat::AV_PIX_FMT_NONE, |&(_, format)| format);
                    let ordinal = (label & ((1 << ORDINAL_BITS) - 1)) as usize;
                    return Ok(Received::Picture(ordinal, Picture::new(frame, software_format)));
                }
                Err(ffmpeg_next::Error::Eof) => return Ok(Received::Finished),
                Err(ffmpeg_next::Error::Other { errno: ffmpeg_next::error::EAGAIN }) => {
                    return Ok(Received::NeedsPacket);
                }
                // Each failure uses up a packet, and FFmpeg ends a drain that keeps failing.
                Err(_) => self.check_status(status)?,
            }
        }
    }

    /// Takes the messages logged since the last call, each with the ordinal of its packet. When a picture is output,
    /// they are complete for its packet and all before it.
    pub fn take_complaints(&mut self) -> Vec<(usize, Complaint)> {
        self.log.take()
    }

    /// Discards the pictures and log messages of all packets sent so far.
    pub fn discard_output(&mut self) {
        self.generation += 1;
        self.log.take();
    }

    /// Forgets every picture. Parameter sets, palettes and colour tags stay.
    pub fn flush(&mut self) {
        // SAFETY: the decoder is open.
        unsafe { ffi::avcodec_flush_buffers(self.codec.as_mut_ptr()) }
        self.discard_output();
    }

    /// FFmpeg does not report why NVDEC failed, so a lack of memory is inferred from the free memory.
    fn nvdec_failure(&self, failure: String) -> Error {
        // SAFETY: the decoder is open.
        let raw = unsafe { &*self.codec.as_ptr() };
        let needed = nvdec_decoder_bytes(3 * raw.width.max(0) as usize * raw.height.max(0) as usize);
        match &self.mode {
            DecoderMode::Nvdec(stream) if stream.context().free_memory().is_ok_and(|free| free < needed) => {
                Error::Gpu(format!("{failure}: {GPU_MEMORY_FULL}"))
            }
            _ => Error::Gpu(failure),
        }
    }

    /// Ignores errors from damaged data, but fails if NVDEC gives up, so that software decoding takes over.
    fn check_status(&mut self, status: c_int) -> Result<()> {
        if WAS_REFUSED.take() {
            // SAFETY: the decoder is open.
            let raw = unsafe { &*self.codec.as_ptr() };
            let (name, format) = (&self.name, super::picture::format_name(raw.sw_pix_fmt as c_int));
            return Err(
                self.nvdec_failure(format!("NVDEC will not decode {name} at {}x{} {format}", raw.width, raw.height))
            );
        }
        match check(status) {
            Ok(_) | Err(ffmpeg_next::Error::Eof) => Ok(()),
            Err(error) if self.is_nvdec() && error != ffmpeg_next::Error::InvalidData && status != -1 => {
                Err(self.nvdec_failure(format!("NVDEC failed on this {} stream ({})", self.name, describe(error))))
            }
            Err(error) => {
                log::debug!("the {} decoder skipped damaged data ({})", self.name, describe(error));
                Ok(())
            }
        }
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // A refusal that came with a picture was never checked, and must not be blamed on the next decoder.
        WAS_REFUSED.set(false);
        // Surfaces that the stream still holds must go before the context can.
        if let DecoderMode::Nvdec(stream) = &self.mode
            && let Err(error) = stream.synchronize()
        {
            log::debug!("{error}");
        }
    }
}

/// Accepts only CUDA output, because FFmpeg's own software fallback is silent and single-threaded.
unsafe extern "C" fn choose_cuda(_: *mut ffi::AVCodecContext, mut offer: *const AVPixelFormat) -> AVPixelFormat {
    // SAFETY: the list ends with NONE.
    unsafe {
        while !matches!(*offer, AVPixelFormat::AV_PIX_FMT_CUDA | AVPixelFormat::AV_PIX_FMT_NONE) {
            offer = offer.add(1);
        }
        if *offer == AVPixelFormat::AV_PIX_FMT_NONE {
            WAS_REFUSED.set(true);
        }
        *offer
    }
}

/// Allocates a black frame. A decoder skips what it cannot decode, and FFmpeg's buffers hold old pictures.
unsafe extern "C" fn get_black_buffer(
    codec: *mut ffi::AVCodecContext,
    frame: *mut ffi::AVFrame,
    flags: c_int,
) -> c_int {
    // SAFETY: the arguments are FFmpeg's own, and on success the frame has planes of its size in the codec's format.
    unsafe {
        let status = ffi::avcodec_default_get_buffer2(codec, frame, flags);
        if status >= 0 {
            let (frame, range) = (&mut *frame, ffi::AVColorRange::AVCOL_RANGE_MPEG);
            let pitches = frame.linesize.map(|pitch| pitch as isize);
            let (planes, format) = (frame.data.as_mut_ptr(), (*codec).pix_fmt);
            ffi::av_image_fill_black(planes, pitches.as_ptr(), format, range, frame.width, frame.height);
        }
        status
    }
}
