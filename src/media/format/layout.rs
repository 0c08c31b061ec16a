//! The layout of a frame whose planes are in one buffer.

use std::ops::Range;

use super::{Packing, PixelFormat, Size};
use crate::base::{Error, Result};

/// A format has at most four planes: Y, U, V and alpha.
pub const MAX_PLANES: usize = 4;

/// This limit is eight times the widest possible row, and keeps frame sizes far from overflow.
const MAX_PITCH: usize = 1 << 20;
/// A frame is read with the gaps between its planes. They may be as long as the planes, and this many bytes more.
const MAX_GAPS: usize = 64 << 20;

/// The offset and pitch of each plane. The constructors guarantee that every plane fits in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    format: PixelFormat,
    size: Size,
    pitches: [usize; MAX_PLANES],
    starts: [usize; MAX_PLANES],
    ends: [usize; MAX_PLANES],
}

impl Layout {
    /// Returns the layout without padding, which `ffmpeg -f rawvideo` writes.
    pub fn tight(format: PixelFormat, size: Size) -> Self {
        Self::aligned(format, size, 1)
    }

    /// Pads each row to a multiple of `alignment` bytes.
    pub fn aligned(format: PixelFormat, size: Size, alignment: usize) -> Self {
        let pitches = std::array::from_fn(|plane| match plane < format.plane_count() {
            true => format.row_bytes(plane, size).next_multiple_of(alignment),
            false => 0,
        });
        Self::stack(format, size, pitches, size)
    }

    /// Uses the given strides in bytes, and pads the planes to a picture height of `padded_height`. Planes without a
    /// given stride are padded in proportion to the first plane.
    pub fn padded(format: PixelFormat, size: Size, strides: &[usize], padded_height: Option<u32>) -> Result<Self> {
        let planes = format.plane_count();
        if strides.len() > planes {
            let given = strides.len();
            return Err(Error::Invalid(format!("{given} strides were given, but {format} has {planes} plane(s)")));
        }
        let stored = Size::new(size.width(), padded_height.unwrap_or(size.height()))?;
        if stored.height() < size.height() {
            let (padded, height) = (stored.height(), size.height());
            return Err(Error::Invalid(format!("a padded height of {padded} is less than the height, {height}")));
        }
        let mut pitches = [0; MAX_PLANES];
        for (plane, pitch) in pitches.iter_mut().enumerate().take(planes) {
            let needed = format.row_bytes(plane, size);
            *pitch = match (strides.get(plane), strides.first()) {
                (Some(&stride), _) => stride,
                (None, Some(&first)) => proportional_stride(format, plane, first).max(needed),
                (None, None) => needed,
            };
            if !(needed..=MAX_PITCH).contains(pitch) {
                return Err(Error::Invalid(format!(
                    "plane {plane} of {size} {format} needs a stride from {needed} to {MAX_PITCH} bytes, not {pitch}"
                )));
            }
        }
        Ok(Self::stack(format, size, pitches, stored))
    }

    fn stack(format: PixelFormat, size: Size, pitches: [usize; MAX_PLANES], stored: Size) -> Self {
        let (mut starts, mut ends) = ([0; MAX_PLANES], [0; MAX_PLANES]);
        for plane in 0..format.plane_count() {
            starts[plane] = if plane == 0 { 0 } else { ends[plane - 1] };
            ends[plane] = starts[plane] + pitches[plane] * format.rows(plane, stored);
        }
        Self { format, size, pitches, starts, ends }
    }

    /// Moves the planes to these offsets, in any order. A plane without one follows the plane before it. If one plane
    /// starts within the padding of another's last row, no plane's last row is padded.
    pub fn with_offsets(mut self, offsets: &[usize]) -> Result<Self> {
        let (format, planes, limit) = (self.format, self.format.plane_count(), 2 * self.frame_bytes() + MAX_GAPS);
        if offsets.len() > planes {
            let given = offsets.len();
            return Err(Error::Invalid(format!(
                "{given} plane offsets were given, but {format} has {planes} plane(s)"
            )));
        } else if let Some(offset) = offsets.iter().find(|&&offset| offset > limit) {
            return Err(Error::Invalid(format!(
                "a plane of {} {format} must start within {limit} bytes, not at {offset}",
                self.size
            )));
        }
        for plane in 0..planes {
            let start = offsets.get(plane).copied().unwrap_or(if plane == 0 { 0 } else { self.ends[plane - 1] });
            self.ends[plane] = start + self.plane(plane).len();
            self.starts[plane] = start;
        }
        let mut order: Vec<_> = (0..planes).collect();
        order.sort_by_key(|&plane| self.starts[plane]);
        let mut are_last_rows_padded = true;
        for (&earlier, &later) in order.iter().zip(&order[1..]) {
            let (start, end) = (self.starts[later], self.visible_end(earlier));
            if start < end {
                return Err(Error::Invalid(format!(
                    "the planes overlap: plane {later} starts at byte {start}, but plane {earlier} runs to byte {end}"
                )));
            }
            are_last_rows_padded &=
                start >= self.starts[earlier] + self.pitches[earlier] * format.rows(earlier, self.size);
            self.ends[earlier] = self.ends[earlier].min(start);
        }
        if !are_last_rows_padded {
            self.ends[order[planes - 1]] = self.visible_end(order[planes - 1]);
        }
        Ok(self)
    }

    pub fn format(&self) -> PixelFormat {
        self.format
    }

    pub fn size(&self) -> Size {
        self.size
    }

    /// Returns the pitch in bytes of each plane that the format has.
    pub fn pitches(&self) -> &[usize] {
        &self.pitches[..self.format.plane_count()]
    }

    /// The bytes of one plane, padding included.
    pub fn plane(&self, plane: usize) -> Range<usize> {
        self.starts[plane]..self.ends[plane]
    }

    /// The bytes of one row of one plane, without padding.
    pub fn row(&self, plane: usize, y: usize) -> Range<usize> {
        let start = self.starts[plane] + y * self.pitches[plane];
        start..start + self.format.row_bytes(plane, self.size)
    }

    /// Bytes in a whole frame, padding included.
    pub fn frame_bytes(&self) -> usize {
        self.ends.into_iter().max().unwrap_or(0)
    }

    /// Where each plane that the format has starts.
    pub fn offsets(&self) -> &[usize] {
        &self.starts[..self.format.plane_count()]
    }

    /// The end of a plane's last sample.
    pub fn visible_end(&self, plane: usize) -> usize {
        self.row(plane, self.format.rows(plane, self.size) - 1).end
    }

    /// Bytes in a frame up to its last sample.
    pub fn needed_bytes(&self) -> usize {
        (0..self.format.plane_count()).map(|plane| self.visible_end(plane)).max().unwrap_or(0)
    }
}

/// Scales `first`, the stride of plane 0, to the stride of `plane`.
fn proportional_stride(format: PixelFormat, plane: usize, first: usize) -> usize {
    debug_assert_eq!(format.packing, Packing::Regular, "only regular formats have several planes");
    // Every subsampling factor divides this width, so the ratio of the row lengths is exact.
    let even = Size::new(4, 4).expect("within the limits");
    (first * format.row_bytes(plane, even)).div_ceil(format.row_bytes(0, even))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn layout(format: &str, size: &str, strides: &[usize], height: Option<u32>) -> Result<Layout> {
        Layout::padded(format.parse()?, size.parse()?, strides, height)
    }

    #[test]
    fn odd_sizes_round_chroma_up() {
        assert_eq!(layout("yuv420p", "321x241", &[], None).unwrap().frame_bytes(), 116_323);
        assert_eq!(layout("nv12", "321x241", &[], None).unwrap().pitches(), [321, 322]);
        assert_eq!(layout("yuyv", "3x1", &[], None).unwrap().frame_bytes(), 8);
        assert_eq!(layout("v210", "200x100", &[], None).unwrap().pitches(), [640]);
    }

    #[test]
    fn one_stride_pads_every_plane() {
        assert_eq!(layout("i420", "100x10", &[128], None).unwrap().pitches(), [128, 64, 64]);
        assert_eq!(layout("nv24", "100x10", &[128], None).unwrap().pitches(), [128, 256]);
        assert_eq!(layout("nv12", "480x270", &[], Some(288)).unwrap().frame_bytes(), 207_360);
    }

    #[test]
    fn padding_cannot_be_negative() {
        assert!(layout("nv12", "100x10", &[99], None).is_err());
        assert!(layout("nv12", "100x10", &[usize::MAX], None).is_err());
        assert!(layout("nv12", "100x10", &[], Some(9)).is_err());
        assert!(layout("nv12", "100x10", &[100, 100, 100], None).is_err());
    }

    #[test]
    fn planes_may_lie_anywhere_but_not_on_each_other() {
        let padded = layout("nv12", "720x540", &[768], None).unwrap();
        let frame_bytes = |offsets: &[usize]| padded.with_offsets(offsets).map(|layout| layout.frame_bytes()).ok();
        assert_eq!(frame_bytes(&[0, 524_288]), Some(524_288 + 768 * 270));
        assert_eq!(frame_bytes(&[0, 768 * 539 + 720]), Some(768 * 808 + 2 * 720));
        assert_eq!(frame_bytes(&[768 * 270, 0]), Some(768 * 810));
        assert_eq!(frame_bytes(&[32]), Some(32 + 768 * 810));
        for offsets in [&[0, 768 * 539 + 719][..], &[0, 0], &[0, usize::MAX], &[0, 1 << 30], &[0, 1 << 19, 1 << 20]] {
            assert_eq!(frame_bytes(offsets), None, "{offsets:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::source::raw::tests::seeded(512))]

        #[test]
        fn no_layout_panics_or_has_rows_that_overlap(
            format in prop::sample::select(PixelFormat::all().collect::<Vec<_>>()),
            size in r"[1-9][0-9]{0,2}x[1-9][0-9]?|1638[3-5]x[0-9]{1,5}|[0-9]{1,11}[xX×]?\PC{0,3}",
            strides in prop::collection::vec(prop_oneof![4 => 0..9000usize, 1 => 0..=MAX_PITCH, 1 => any::<usize>()], 0..5),
            padded_height in prop::option::of(prop_oneof![0..200u32, any::<u32>()]),
        ) {
            if let Ok(layout) = layout(format.name(), &size, &strides, padded_height) {
                let mut end = 0;
                for plane in 0..format.plane_count() {
                    for row in (0..format.rows(plane, layout.size)).map(|y| layout.row(plane, y)) {
                        prop_assert!(end <= row.start && row.start < row.end && row.end <= layout.plane(plane).end);
                        end = row.end;
                    }
                }
                prop_assert!(end <= layout.frame_bytes());
            }
        }

        #[test]
        fn no_option_value_panics(text in r"([0-9]{1,20}|[:./eE+-]|inf|nan|yuv|p|le|be|nv|420|gray|\PC){0,7}") {
            if let Ok(format) = text.parse::<PixelFormat>() {
                prop_assert_eq!(format.name().parse::<PixelFormat>().unwrap(), format);
            }
            if let Ok(rate) = text.parse::<crate::media::time::Ratio>() {
                prop_assert!(rate.value() > 0.0 && rate.value().is_finite());
            }
            text.parse::<crate::media::time::Time>().map(|time| time.to_string()).ok();
        }
    }
}
