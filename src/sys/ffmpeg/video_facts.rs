//! The container's metadata for a video stream, which supplements the bitstream's headers.

use ffmpeg_next::ffi::{self, AVPacketSideDataType};

use super::side_data::{SideDataList, read_struct};
use super::tags;
use crate::media::color::ColorTags;
use crate::media::format::Orientation;
use crate::media::time::Ratio;

/// The number of pixels to crop at each edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Crop {
    pub top: usize,
    pub bottom: usize,
    pub left: usize,
    pub right: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct VideoFacts {
    pub rate: Option<Ratio>,
    /// FFmpeg's `r_frame_rate`: the rate of the grid on which all timestamps lie. It may count fields.
    pub base_rate: Option<Ratio>,
    /// The rate that the bitstream's headers state, if the bitstream has been probed.
    pub coded_rate: Option<Ratio>,
    /// The container's pixel aspect ratio, which overrides the bitstream's.
    pub aspect: Option<Ratio>,
    /// The bitstream's pixel aspect ratio, if the bitstream has been probed.
    pub coded_aspect: Option<Ratio>,
    pub orientation: Orientation,
    pub tags: ColorTags,
    /// The stream is Dolby Vision without a compatible base layer, so its samples are IPT, not Y'CbCr.
    pub is_dolby_vision_ipt: bool,
    /// Matroska's `PixelCrop` or MOV's `clap`, which is applied after the bitstream's cropping.
    pub crop: Crop,
    /// The width and height after cropping, or zeros if they are unknown.
    pub sides: [u32; 2],
}

impl VideoFacts {
    pub(super) fn new(stream: &ffi::AVStream, parameters: &ffi::AVCodecParameters) -> Self {
        let side_data = SideDataList::of_stream(stream);
        let base_rate = plausible(stream.r_frame_rate);
        let rate = match (base_rate, plausible(stream.avg_frame_rate)) {
            // The base rate is exact, but is too high if it counts fields or the common grid of a variable frame rate.
            (Some(base), Some(average)) if base.value() > average.value() * 1.1 => Some(average),
            (base, average) => base.or(average),
        };
        let light = tags::light(
            side_data.find(AVPacketSideDataType::AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
            side_data.find(AVPacketSideDataType::AV_PKT_DATA_CONTENT_LIGHT_LEVEL),
        );
        let crop = crop(side_data);
        let sides = [(parameters.width, crop.left + crop.right), (parameters.height, crop.top + crop.bottom)];
        Self {
            rate,
            base_rate,
            coded_rate: coded_rate(parameters),
            aspect: Ratio::new(stream.sample_aspect_ratio.num, stream.sample_aspect_ratio.den),
            coded_aspect: Ratio::new(parameters.sample_aspect_ratio.num, parameters.sample_aspect_ratio.den),
            orientation: orientation(side_data),
            tags: ColorTags { light, ..tags::of_parameters(parameters) },
            is_dolby_vision_ipt: is_dolby_vision_ipt(side_data),
            crop,
            sides: sides.map(|(side, cut)| (side.max(0) as usize).saturating_sub(cut) as u32),
        }
    }
}

/// A rate of 1000 or more is a time base reported in place of a frame rate.
fn plausible(rate: ffi::AVRational) -> Option<Ratio> {
    Ratio::new(rate.num, rate.den).filter(|rate| rate.value() < 1000.0)
}

/// MPEG-4 Part 2 often states only its time base.
#[cfg(ffmpeg_6_1)]
fn coded_rate(parameters: &ffi::AVCodecParameters) -> Option<Ratio> {
    plausible(parameters.framerate).filter(|_| parameters.codec_id != ffi::AVCodecID::AV_CODEC_ID_MPEG4)
}

/// FFmpeg exports the bitstream's rate from 6.1 on. Before that, the stream's rates follow it.
#[cfg(not(ffmpeg_6_1))]
fn coded_rate(_: &ffi::AVCodecParameters) -> Option<Ratio> {
    None
}

pub(super) fn orientation(side_data: SideDataList<'_>) -> Orientation {
    let matrix = read_struct::<[i32; 5]>(side_data.find(AVPacketSideDataType::AV_PKT_DATA_DISPLAYMATRIX));
    matrix.map_or_else(Orientation::default, |[a, b, _, c, d]| Orientation::nearest([a, b, c, d]))
}

#[cfg(ffmpeg_7_1)]
fn crop(side_data: SideDataList<'_>) -> Crop {
    let edges = read_struct::<[u32; 4]>(side_data.find(AVPacketSideDataType::AV_PKT_DATA_FRAME_CROPPING));
    let [top, bottom, left, right] = edges.unwrap_or_default().map(|edge| u32::from_le(edge) as usize);
    Crop { top, bottom, left, right }
}

/// FFmpeg exports a container's cropping from 7.1 on.
#[cfg(not(ffmpeg_7_1))]
fn crop(_: SideDataList<'_>) -> Crop {
    Crop::default()
}

/// Profile 5 is always IPT. Profiles 10 and 20 are IPT when their base layer's compatibility ID is 0.
fn is_dolby_vision_ipt(side_data: SideDataList<'_>) -> bool {
    let record = read_struct::<[u8; 8]>(side_data.find(AVPacketSideDataType::AV_PKT_DATA_DOVI_CONF));
    matches!(record, Some([_, _, 5, ..] | [_, _, 10 | 20, _, _, _, _, 0]))
}
