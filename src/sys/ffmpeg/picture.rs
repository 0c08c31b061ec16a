//! A decoder's output, in host or GPU memory.

use std::ffi::c_int;
use std::slice;

use ffmpeg_next::ffi::{self, AVFrameSideDataType, AVPixelFormat};
use ffmpeg_next::frame::Video;

use super::{Crop, coding, repack, tags, text};
use crate::base::{Error, Result};
use crate::media::coding::Coding;
use crate::media::color::ColorTags;
use crate::media::format::{Component, Packing, PixelFormat, Size};
use crate::media::time::Ratio;
use crate::sys::cuda::Rows;

pub struct Picture {
    frame: Video,
    /// The format that a software decoder would have output.
    software_format: AVPixelFormat,
}

/// A picture in host memory, in a format that [`PixelFormat`] supports.
pub struct HostPicture {
    frame: Video,
    pub format: PixelFormat,
    pub size: Size,
}

/// The planes of a picture in an NVDEC surface. The addresses are valid while the [`Picture`] lives.
pub struct Surface {
    pub format: PixelFormat,
    pub source_format: PixelFormat,
    pub size: Size,
    pub planes: Vec<Rows>,
}

pub(super) fn format_name(format: c_int) -> String {
    // SAFETY: the descriptors are a static table, walked by FFmpeg's own iterator.
    unsafe {
        std::iter::successors(ffi::av_pix_fmt_desc_next(std::ptr::null()).as_ref(), |row| {
            ffi::av_pix_fmt_desc_next(*row).as_ref()
        })
        .find(|row| ffi::av_pix_fmt_desc_get_id(*row) as c_int == format)
        .and_then(|row| text(row.name))
    }
    .unwrap_or_else(|| "of unknown format".into())
}

/// A decoder's short RGB is widened, so that it can be deinterlaced.
fn our_format(format: c_int) -> Option<PixelFormat> {
    let name = format_name(format);
    PixelFormat::all().find(|format| format.name() == name && !matches!(format.packing, Packing::Bits(_)))
}

impl Picture {
    pub(super) fn new(frame: Video, software_format: AVPixelFormat) -> Self {
        Self { frame, software_format }
    }

    fn raw(&self) -> &ffi::AVFrame {
        // SAFETY: the frame is ours.
        unsafe { &*self.frame.as_ptr() }
    }

    pub fn is_key(&self) -> bool {
        self.frame.is_key()
    }

    pub fn coding(&self) -> Coding {
        coding::of_frame(self.raw())
    }

    /// Whether this is a P or B picture.
    pub fn is_predicted(&self) -> bool {
        use ffi::AVPictureType::{AV_PICTURE_TYPE_B, AV_PICTURE_TYPE_P};
        matches!(self.raw().pict_type, AV_PICTURE_TYPE_P | AV_PICTURE_TYPE_B)
    }

    /// Whether the decoder flagged the picture as damaged. With frame threads, FFmpeg 5.1 can set the flags too late.
    pub fn is_damaged(&self) -> bool {
        self.frame.is_corrupt() || self.raw().decode_error_flags != 0
    }

    /// Returns the field order of an interlaced picture, or `None` for a progressive one.
    pub fn top_field_is_first(&self) -> Option<bool> {
        self.frame.is_interlaced().then(|| self.frame.is_top_first())
    }

    pub fn aspect(&self) -> Option<Ratio> {
        Ratio::new(self.raw().sample_aspect_ratio.num, self.raw().sample_aspect_ratio.den)
    }

    pub fn tags(&self) -> ColorTags {
        let side_data = |kind| {
            // SAFETY: side data lives as long as its frame.
            unsafe {
                let found = ffi::av_frame_get_side_data(self.raw(), kind).as_ref()?;
                Some(slice::from_raw_parts(found.data, found.size))
            }
        };
        let light = tags::light(
            side_data(AVFrameSideDataType::AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
            side_data(AVFrameSideDataType::AV_FRAME_DATA_CONTENT_LIGHT_LEVEL),
        );
        ColorTags { light, ..tags::of_frame(self.raw()) }
    }

    /// Returns the cropped planes of an NVDEC picture, or `None` for a picture in host memory.
    pub fn surface(&self) -> Result<Option<Surface>> {
        let raw = self.raw();
        if raw.format != AVPixelFormat::AV_PIX_FMT_CUDA as c_int {
            return Ok(None);
        }
        // SAFETY: a CUDA frame refers to the frames context that describes it.
        let stored = unsafe { (*(*raw.hw_frames_ctx).data.cast::<ffi::AVHWFramesContext>()).sw_format };
        let (source_format, format) = our_format(self.software_format as c_int)
            .and_then(|source| Some((source, surface_format(our_format(stored as c_int)?, source)?)))
            .ok_or_else(|| {
                Error::Gpu(format!("NVDEC cannot keep every sample of {}", format_name(self.software_format as c_int)))
            })?;
        let size = Size::new(
            (raw.width as usize).saturating_sub(raw.crop_left + raw.crop_right) as u32,
            (raw.height as usize).saturating_sub(raw.crop_top + raw.crop_bottom) as u32,
        )?;
        let (start, pitch) = (raw.data[0] as usize, raw.linesize[0] as usize);
        // NVDEC's planes have an even number of rows, which FFmpeg overlooks.
        let plane_rows = ((raw.data[1] as usize - start) / pitch).next_multiple_of(2);
        let planes = (0..format.plane_count()).map(|plane| {
            let [across, down] = if plane == 0 { [0, 0] } else { format.chroma_shift };
            let row = plane * plane_rows + (raw.crop_top >> down);
            let column = (raw.crop_left >> across) * usize::from(format.components[plane].step);
            Rows { address: (start + row * pitch + column) as u64, pitch }
        });
        Ok(Some(Surface { format, source_format, size, planes: planes.collect() }))
    }

    /// Applies further cropping, unless no pixels would be left.
    pub fn crop(&mut self, crop: Crop) {
        // SAFETY: the frame is ours, and FFmpeg checks the amounts against its size.
        unsafe {
            let raw = &mut *self.frame.as_mut_ptr();
            let across = raw.crop_left + raw.crop_right + crop.left + crop.right;
            let down = raw.crop_top + raw.crop_bottom + crop.top + crop.bottom;
            if crop == Crop::default() || across >= raw.width as usize || down >= raw.height as usize {
                return;
            }
            // In a packed format, cropping between pixels that share chroma would swap U and V.
            let packed = our_format(raw.format).filter(|format| format.plane_count() == 1);
            let uneven = packed.map_or(0, |format| crop.left % (1 << format.chroma_shift[0]));
            raw.crop_left += crop.left - uneven;
            raw.crop_right += crop.right + uneven;
            raw.crop_top += crop.top;
            raw.crop_bottom += crop.bottom;
            if raw.format != AVPixelFormat::AV_PIX_FMT_CUDA as c_int {
                ffi::av_frame_apply_cropping(raw, ffi::AV_FRAME_CROP_UNALIGNED as c_int);
            }
        }
    }

    /// Whether two software-decoded pictures have the same format, size and samples.
    pub fn has_the_samples_of(self, other: Self) -> bool {
        let (Ok(a), Ok(b)) = (self.into_host(), other.into_host()) else { return false };
        (a.format, a.size) == (b.format, b.size) && a.rows().eq(b.rows())
    }

    /// Wraps a software-decoded picture. It is repacked if its format is unsupported or its pitch is negative.
    pub fn into_host(self) -> Result<HostPicture> {
        let (size, stored) = (Size::new(self.frame.width(), self.frame.height())?, self.raw().format);
        let is_readable = our_format(stored).is_some() && self.raw().linesize.iter().all(|&pitch| pitch >= 0);
        let frame = if is_readable { Some(self.frame) } else { repack::to_known_format(&self.frame) };
        frame
            .and_then(|frame| {
                let format = our_format(AVPixelFormat::from(frame.format()) as c_int)?;
                Some(HostPicture { frame, format, size })
            })
            .ok_or_else(|| Error::Invalid(format!("pictures in {} cannot be read", format_name(stored))))
    }
}

/// Returns the true format of a surface. NVDEC keeps `source`'s samples in the high bits of `stored`, whose name may
/// claim a greater depth.
fn surface_format(stored: PixelFormat, source: PixelFormat) -> Option<PixelFormat> {
    let shift = (stored.word.bytes() as u8 * 8).checked_sub(source.depth)?;
    let components = stored.components.map(|component| Component { shift, ..component });
    let wanted = PixelFormat { depth: source.depth, chroma_shift: source.chroma_shift, components, ..stored };
    PixelFormat::all()
        .find(|row| *row == PixelFormat { name: row.name, ..wanted })
        .filter(|_| stored.chroma_shift == source.chroma_shift)
}

impl HostPicture {
    /// The rows of every plane, without padding.
    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.planes().into_iter().enumerate().flat_map(move |(plane, (bytes, pitch))| {
            bytes.chunks(pitch).map(move |row| &row[..self.format.row_bytes(plane, self.size)])
        })
    }

    /// Each plane's bytes and pitch.
    pub fn planes(&self) -> Vec<(&[u8], usize)> {
        // SAFETY: the frame is ours.
        let raw = unsafe { &*self.frame.as_ptr() };
        let plane = |plane: usize| {
            let pitch = raw.linesize[plane] as usize;
            let len = (self.format.rows(plane, self.size) - 1) * pitch + self.format.row_bytes(plane, self.size);
            // SAFETY: a frame of this format and size has these rows, and nothing writes to it any more.
            (unsafe { slice::from_raw_parts(raw.data[plane], len) }, pitch)
        };
        (0..self.format.plane_count()).map(plane).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surfaces_are_read_at_the_depth_of_their_source() {
        let read_as = |stored: &str, source: &str| {
            surface_format(stored.parse().unwrap(), source.parse().unwrap()).map(PixelFormat::name)
        };
        assert_eq!(read_as("nv12", "yuvj420p"), Some("nv12"));
        assert_eq!(read_as("p016le", "yuv420p12le"), Some("p012le"));
        assert_eq!(read_as("yuv444p16le", "yuv444p10le"), Some("yuv444p10msble"));
        assert_eq!(read_as("yuv444p", "gbrp"), Some("yuv444p"));
        assert_eq!(read_as("nv12", "yuvj422p"), None);
    }
}
