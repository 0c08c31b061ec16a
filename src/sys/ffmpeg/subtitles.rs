//! Decodes subtitle packets, to lines of ASS or to bitmaps.

use std::time::Duration;
use std::{mem, slice};

use ffmpeg_next::codec::Context;
use ffmpeg_next::packet::Ref as _;
use ffmpeg_next::{decoder, ffi};

use super::{Packet, Track, text};
use crate::base::{Error, Result};
use crate::media::time::{Ratio, Time};

pub struct Bitmap {
    /// The top left corner on the canvas.
    pub corner: [i32; 2],
    pub sides: [u32; 2],
    /// Each pixel is a place in `palette`, row by row.
    pub indices: Vec<u8>,
    /// R, G, B and alpha.
    pub palette: Vec<[u8; 4]>,
}

pub struct Subtitle {
    pub start: Time,
    /// Without an end, it lasts until the next.
    pub end: Option<Time>,
    /// Each is an ASS event as Matroska stores it: `ReadOrder,Layer,Style,Name,MarginL,MarginR,MarginV,Effect,Text`.
    pub events: Vec<String>,
    pub bitmaps: Vec<Bitmap>,
    /// The width and height of the screen that the bitmaps were made for, if the stream says.
    pub canvas: Option<[u32; 2]>,
}

pub struct SubtitleDecoder {
    decoder: decoder::Subtitle,
    time_base: Ratio,
}

impl SubtitleDecoder {
    /// Returns `None` if this FFmpeg build cannot decode the track.
    pub fn open(track: &Track) -> Option<Self> {
        let (mut decoder, time_base) =
            (Context::from_parameters(track.parameters.clone()).ok()?.decoder(), track.time_base);
        decoder.set_packet_time_base((time_base.numerator() as i32, time_base.denominator() as i32));
        decoder.subtitle().ok().map(|decoder| Self { decoder, time_base })
    }

    /// Call it after a seek.
    pub fn flush(&mut self) {
        self.decoder.flush();
    }

    /// Returns `Ok(None)` for a packet that only prepares a later one.
    pub fn decode(&mut self, packet: &Packet) -> Result<Option<Subtitle>> {
        // SAFETY: all zeros is an empty subtitle. The decoder fills it, and it is freed once it has been copied.
        unsafe {
            let (mut raw, mut is_complete) = (mem::zeroed(), 0);
            let context = self.decoder.as_mut_ptr();
            super::check(ffi::avcodec_decode_subtitle2(
                context,
                &mut raw,
                &mut is_complete,
                packet.0.as_ptr().cast_mut(),
            ))
            .map_err(|error| Error::Invalid(error.to_string()))?;
            let canvas = [(*context).width, (*context).height].map(|side| side.max(0) as u32);
            let subtitle = (is_complete != 0).then(|| self.copy(&raw, packet, canvas)).flatten();
            ffi::avsubtitle_free(&mut raw);
            Ok(subtitle)
        }
    }

    /// # Safety
    /// A decoder must have filled `raw`.
    unsafe fn copy(&self, raw: &ffi::AVSubtitle, packet: &Packet, canvas: [u32; 2]) -> Option<Subtitle> {
        // Blu-ray's picture has the time of the first of its packets.
        let stamp = match raw.pts {
            ffi::AV_NOPTS_VALUE => Time::from_ticks(packet.presentation_stamp()?, self.time_base),
            micros => Time::from_nanos(micros.saturating_mul(1000)),
        };
        let after = |millis: u32| stamp + Duration::from_millis(millis.into());
        let end = match raw.end_display_time {
            0 | u32::MAX => {
                packet.duration().map(|ticks| stamp + Time::from_ticks(ticks, self.time_base).since(Time::ZERO))
            }
            millis => Some(after(millis)),
        };
        let (canvas, start) = ((!canvas.contains(&0)).then_some(canvas), after(raw.start_display_time));
        let mut subtitle = Subtitle { start, end, events: Vec::new(), bitmaps: Vec::new(), canvas };
        for index in 0..raw.num_rects as usize {
            // SAFETY: there are this many rectangles. A bitmap has its rows in the first plane and its palette, of
            // words 0xAARRGGBB, in the second.
            unsafe {
                let rect = &**raw.rects.add(index);
                subtitle.events.extend(text(rect.ass));
                if rect.w <= 0 || rect.h <= 0 || rect.data[..2].iter().any(|plane| plane.is_null()) {
                    continue;
                }
                let row = |y| {
                    slice::from_raw_parts(rect.data[0].offset(y as isize * rect.linesize[0] as isize), rect.w as usize)
                };
                let colors = slice::from_raw_parts(rect.data[1].cast::<u32>(), rect.nb_colors.clamp(0, 256) as usize);
                subtitle.bitmaps.push(Bitmap {
                    corner: [rect.x, rect.y],
                    sides: [rect.w as u32, rect.h as u32],
                    indices: (0..rect.h).flat_map(row).copied().collect(),
                    palette: colors.iter().map(|color| color.rotate_left(8).to_be_bytes()).collect(),
                });
            }
        }
        Some(subtitle)
    }
}
