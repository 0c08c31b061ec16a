//! Copies samples into another pixel format without changing their values.

use super::samples::{pack, unpack};
use crate::base::{Error, Result};
use crate::frame::HostView;
use crate::media::format::{Layout, Model, PixelFormat};

/// Returns the samples of `view`, tightly packed in `format`, which must have the same depth and subsampling. Grey
/// takes the luma of any format, as a decoder's monochrome surfaces need. Missing alpha is opaque.
pub fn repack(view: HostView<'_>, format: PixelFormat) -> Result<Vec<u8>> {
    let (from, size) = (view.format(), view.size());
    let has_chroma = from.model != Model::Gray && from.chroma_shift == format.chroma_shift;
    if from.depth != format.depth || !(has_chroma || format.model == Model::Gray) {
        return Err(Error::Invalid(format!("{from} cannot be stored as {format}: their depth or subsampling differ")));
    }
    let layout = Layout::tight(format, size);
    let mut bytes = vec![0; layout.frame_bytes()];
    if from == format {
        view.copy_into(&layout, &mut bytes);
        return Ok(bytes);
    }
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for index in 0..format.component_count() {
                let count = format.component_size(index, size);
                let mut samples = vec![0; count.width() as usize];
                let (source, target) = (from.plane_of(index), format.plane_of(index));
                for y in 0..count.height() as usize {
                    unpack(from, view.row(source, y), index, &mut samples);
                    pack(format, &mut bytes[layout.row(target, y)], index, &samples);
                }
            }
        },
    );
    if let Some(alpha) = format.alpha {
        for y in 0..size.height() as usize {
            let row = &mut bytes[layout.row(alpha.plane.into(), y)];
            for x in 0..size.width() as usize {
                format.write(row, 3, x, from.alpha.map_or(u16::MAX, |_| view.sample(3, x, y)));
            }
        }
    }
    Ok(bytes)
}
