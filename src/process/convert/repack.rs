//! Copies samples into another pixel format without changing their values.

use super::samples::{pack, unpack};
use crate::base::{Error, Result};
use crate::frame::HostView;
use crate::media::format::{Layout, Model, PixelFormat};

/// Returns the samples of `view`, tightly packed in `format`, which must have the same depth and subsampling. Grey
/// takes the luma of any format, as a decoder's monochrome surfaces need. Missing alpha is opaque.
pub fn repack(view: HostView<'_>, format: PixelFormat) -> Result<Vec<u8>> {
    let (from, size) = (view.format(), view.size());
    let has_components = match (from.model, format.model) {
        (_, Model::Gray) | (Model::Gray, Model::Bayer) => true,
        (Model::Bayer, Model::Bayer) => from.red_site == format.red_site,
        (Model::Gray | Model::Bayer, _) | (_, Model::Bayer) => false,
        _ => from.chroma_shift == format.chroma_shift,
    };
    let number = |format: PixelFormat| {
        ([0, 1, 2].map(|index| format.max_stored(index)), format.is_float().then_some(format.word.bytes()))
    };
    if number(from) != number(format) || !has_components {
        return Err(Error::Invalid(format!("{from} cannot be stored as {format}: their depth or subsampling differ")));
    }
    let layout = Layout::tight(format, size);
    if from == format {
        let mut bytes = vec![0; layout.frame_bytes()];
        view.copy_into(&layout, &mut bytes);
        return Ok(bytes);
    }
    let mut bytes = repack_codes(view, format);
    if format.is_float() {
        copy_floats(view, &layout, &mut bytes);
    }
    Ok(bytes)
}

/// Codes would clip and round the floats, so their words are copied.
fn copy_floats(view: HostView<'_>, layout: &Layout, bytes: &mut [u8]) {
    let (from, to, word_bytes) = (view.format(), layout.format(), layout.format().word.bytes());
    for (index, _) in to.stored().filter(|&(index, _)| index < 3 || from.alpha.is_some()) {
        for y in 0..view.size().height() as usize {
            let (source, target) = (view.row(from.plane_of(index), y), &mut bytes[layout.row(to.plane_of(index), y)]);
            for x in 0..view.size().width() as usize {
                let word = &mut target[to.locate(index, x).0..][..word_bytes];
                word.copy_from_slice(&source[from.locate(index, x).0..][..word_bytes]);
                if from.word != to.word {
                    word.reverse();
                }
            }
        }
    }
}

/// Returns the codes of `view` in `format`, which must have its depth and no other components.
pub fn repack_codes(view: HostView<'_>, format: PixelFormat) -> Vec<u8> {
    let (from, size) = (view.format(), view.size());
    let layout = Layout::tight(format, size);
    let mut bytes = vec![0; layout.frame_bytes()];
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
        // Padding is often zero, which as alpha would be transparent.
        let has_alpha = from.has_alpha();
        for y in 0..size.height() as usize {
            let row = &mut bytes[layout.row(alpha.plane.into(), y)];
            for x in 0..size.width() as usize {
                format.write(row, 3, x, if has_alpha { view.sample(3, x, y) } else { u16::MAX });
            }
        }
    }
    bytes
}
