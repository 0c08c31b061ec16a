//! Converts a decoded picture to a [`Frame`], merging the metadata of the bitstream and the container.
#![allow(unsafe_code)]

use super::VideoStream;
use super::bitstream::Signalling;
use crate::base::Result;
use crate::frame::{DeviceView, Frame, FrameInfo, HostPixels, HostView, Scan};
use crate::media::color::{ColorTags, Matrix, Range};
use crate::media::format::{Model, PixelFormat};
use crate::media::time::Ratio;
use crate::source::Placement;
use crate::sys::ffmpeg::{HostPicture, Picture};

const DOLBY_VISION_IPT: &str = "the IPT of Dolby Vision profile 5";
/// FFmpeg gives NVDEC this many surfaces for its caller to hold. On a busy GPU the copies fall further behind than that.
const SPARE_SURFACES: usize = 2;

impl HostPixels for HostPicture {
    fn view(&self) -> HostView<'_> {
        HostView::new(self.format, self.size, &self.planes()).expect("a decoder's planes hold its picture")
    }
}

pub fn frame_of(
    mut picture: Picture,
    stream: &VideoStream,
    signalling: &Signalling,
    placement: &Placement,
) -> Result<Frame> {
    let container = &stream.track.video;
    picture.crop(container.crop);
    let decoder_tags = picture.tags();
    let shape = FrameInfo {
        aspect: container.aspect.or(picture.aspect()).unwrap_or(Ratio::ONE),
        orientation: signalling.orientation.unwrap_or(container.orientation),
        scan: match picture.top_field_is_first() {
            None => Scan::Progressive,
            Some(true) => Scan::TopFieldFirst,
            Some(false) => Scan::BottomFieldFirst,
        },
        ..FrameInfo::plain(PixelFormat::YUV420P)
    };
    let describe = |format: PixelFormat| {
        let tags = tags_of(stream, signalling, decoder_tags, format);
        let source_format = if stream.track.codec == "h264" { h264_format(format, &tags) } else { format };
        FrameInfo { source_format, tags, ..shape }
    };
    let frame = match (picture.surface()?, placement.gpu()) {
        // A decoder has few surfaces, so the picture is copied out to free its surface.
        (Some(surface), Some((stream, frames))) => {
            // SAFETY: the stream that wrote the surface holds the picture until it has also copied it.
            let view = unsafe { DeviceView::new(surface.format, surface.size, &surface.planes) }?;
            let frame = frames.copy(stream, view, describe(surface.source_format));
            stream.keep_until_done(picture)?;
            stream.wait_until_holding::<Picture>(SPARE_SURFACES)?;
            frame?
        }
        _ => {
            let mut pixels = picture.into_host()?;
            let info = describe(pixels.format);
            pixels.format = info.source_format;
            Frame::from_host(pixels, info)
        }
    };
    placement.place(frame)
}

/// Resolves each tag separately: from the bitstream, then the container, then the codec's default.
fn tags_of(stream: &VideoStream, signalling: &Signalling, decoder_tags: ColorTags, format: PixelFormat) -> ColorTags {
    // ProRes writes "unknown" as 0, which H.273 uses for RGB.
    let could_be_rgb = format.model != Model::Gray && format.chroma_shift == [0, 0] && stream.track.codec != "prores";
    let possible = |tags: ColorTags| ColorTags {
        matrix: tags.matrix.filter(|matrix| matrix.value != Matrix::Rgb || could_be_rgb),
        ..tags
    };
    let light = signalling.light.unwrap_or(decoder_tags.light);
    let stated = ColorTags { light, ..signalling.stated.unwrap_or(decoder_tags) };
    let tags = possible(stated).or(possible(stream.container_tags(signalling))).or(signalling.implied);
    if signalling.is_dolby_vision_ipt || stream.track.video.is_dolby_vision_ipt {
        return ColorTags { matrix: None, unsupported_matrix: Some(DOLBY_VISION_IPT), ..tags };
    }
    tags
}

/// Corrects the pixel format to match the tags. FFmpeg derives H.264's format from its colour tags, but keeps the old
/// format when a later sequence has none.
fn h264_format(format: PixelFormat, tags: &ColorTags) -> PixelFormat {
    let is_rgb = tags.matrix.is_some_and(|matrix| matrix.value == Matrix::Rgb);
    let is_full = tags.range.is_some_and(|range| range.value == Range::Full);
    let name = format.name();
    let renamed = match name {
        "yuv420p" | "yuv422p" | "yuv444p" if is_full => name.replacen("yuv", "yuvj", 1),
        "yuvj420p" | "yuvj422p" | "yuvj444p" if !is_full => name.replacen("yuvj", "yuv", 1),
        "gbrp" if !is_rgb && is_full => "yuvj444p".into(),
        _ if format.model == Model::Rgb && !is_rgb => name.replacen("gbrp", "yuv444p", 1),
        _ => return format,
    };
    renamed.parse().unwrap_or(format)
}
