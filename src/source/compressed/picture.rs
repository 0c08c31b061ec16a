//! From a decoder's picture to a frame of ours.
#![allow(unsafe_code)]

use crate::color::ColorTags;
use crate::error::Result;
use crate::format::PixelFormat;
use crate::frame::{DeviceView, Frame, FrameInfo, HostPixels, HostView, Scan};
use crate::source::Placement;
use crate::sys::ffmpeg::{HostPicture, Picture, VideoFacts};
use crate::time::Ratio;

impl HostPixels for HostPicture {
    fn view(&self) -> HostView<'_> {
        HostView::new(self.format, self.size, &self.planes()).expect("a decoder's planes hold its picture")
    }
}

pub fn frame_of(picture: Picture, container: &VideoFacts, placement: &Placement) -> Result<Frame> {
    let info = FrameInfo {
        tags: picture.tags().or(ColorTags { light: container.light, ..ColorTags::default() }),
        aspect: container.aspect.or(picture.aspect()).unwrap_or(Ratio::ONE),
        scan: match picture.top_field_is_first() {
            None => Scan::Progressive,
            Some(true) => Scan::TopFieldFirst,
            Some(false) => Scan::BottomFieldFirst,
        },
        is_damaged: picture.is_damaged(),
        ..FrameInfo::plain(PixelFormat::YUV420P)
    };
    let frame = match (picture.surface()?, placement.gpu()) {
        // A decoder has few surfaces, so we keep a copy.
        (Some(surface), Some((stream, frames))) => {
            // SAFETY: the stream that wrote the surface holds the picture until it has also copied it.
            let view = unsafe { DeviceView::new(surface.format, surface.size, &surface.planes) }?;
            let frame = frames.copy(stream, view, FrameInfo { source_format: surface.source_format, ..info });
            stream.keep_until_done(picture)?;
            frame?
        }
        _ => {
            let pixels = picture.into_host()?;
            let source_format = pixels.format;
            Frame::from_host(pixels, FrameInfo { source_format, ..info })
        }
    };
    placement.place(frame)
}
