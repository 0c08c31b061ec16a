//! FFmpeg's H.264 and HEVC header parsers, which compute a picture's position in display order.

use std::ptr::{self, NonNull};

use ffmpeg_next::codec::Context;
use ffmpeg_next::ffi::{self, AVPictureStructure};

use super::{Packet, Track};

/// The fields of a packet's first slice header.
#[derive(Clone, Copy, Debug)]
pub struct SliceHeader {
    /// The picture order count, which restarts at each IDR picture.
    pub order: i32,
    /// The picture is marked as a random access point.
    pub is_key: bool,
    /// For a field picture, this tells whether it is the top field.
    pub field_is_top: Option<bool>,
}

pub struct Parser {
    raw: NonNull<ffi::AVCodecParserContext>,
    codec: Context,
}

// SAFETY: the parser has one owner and no tie to a thread.
unsafe impl Send for Parser {}

impl Parser {
    /// `extradata` replaces the track's own extradata.
    pub fn new(track: &Track, extradata: &[u8]) -> Option<Self> {
        let mut codec = Context::from_parameters(track.parameters.clone()).ok()?;
        // SAFETY: the context is ours, and frees its extradata, which has the zeroed padding that parsers need.
        unsafe {
            let raw = &mut *codec.as_mut_ptr();
            let copy = NonNull::new(ffi::av_mallocz(extradata.len() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize))?;
            ffi::av_free(std::mem::replace(&mut raw.extradata, copy.as_ptr().cast()).cast());
            raw.extradata.copy_from_nonoverlapping(extradata.as_ptr(), extradata.len());
            raw.extradata_size = extradata.len().try_into().ok()?;
        }
        #[allow(clippy::missing_transmute_annotations, reason = "FFmpeg 9 takes the enum, and older ones an int")]
        // SAFETY: both types are 32 bits, and hold the same numbers.
        let id = unsafe { std::mem::transmute(track.raw().codec_id) };
        // SAFETY: a plain constructor, whose result is checked for null before it is used.
        let raw = unsafe {
            let mut raw = NonNull::new(ffi::av_parser_init(id))?;
            raw.as_mut().flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
            raw
        };
        Some(Self { raw, codec })
    }

    /// Packets must come in decoding order. Returns `None` if no slice parses, as when its parameter sets are missing.
    pub fn parse(&mut self, packet: &Packet) -> Option<SliceHeader> {
        let (data, none) = (packet.data(), ffi::AV_NOPTS_VALUE);
        // SAFETY: a packet's data has the padding that parsers need, and the output only points into it.
        let parser = unsafe {
            self.raw.as_mut().output_picture_number = i32::MIN;
            let (parser, codec, out, len) = (self.raw.as_ptr(), self.codec.as_mut_ptr(), &mut ptr::null_mut(), &mut 0);
            ffi::av_parser_parse2(parser, codec, out, len, data.as_ptr(), data.len() as i32, none, none, -1);
            self.raw.as_ref()
        };
        (parser.output_picture_number != i32::MIN).then_some(SliceHeader {
            order: parser.output_picture_number,
            is_key: parser.key_frame == 1,
            field_is_top: match parser.picture_structure {
                AVPictureStructure::AV_PICTURE_STRUCTURE_TOP_FIELD => Some(true),
                AVPictureStructure::AV_PICTURE_STRUCTURE_BOTTOM_FIELD => Some(false),
                _ => None,
            },
        })
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: the parser is ours.
        unsafe { ffi::av_parser_close(self.raw.as_ptr()) }
    }
}
