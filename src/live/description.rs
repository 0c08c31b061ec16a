//! What a reader must know about a picture, as the JSON that its slot holds.

use serde::{Deserialize, Serialize};

use crate::base::{Error, Result};
use crate::frame::{FrameInfo, Scan};
use crate::media::color::{ColorSettings, ColorTags, Origin, Sourced};
use crate::media::format::{Layout, Size};

#[derive(Serialize, Deserialize)]
struct Description<'a> {
    format: &'a str,
    size: [u32; 2],
    is_interlaced: bool,
    /// These two give the layout in the writer's own memory.
    pitches: Vec<usize>,
    offsets: Vec<usize>,
    /// These are the options that the writer was given, by name.
    #[serde(borrow)]
    color: Vec<(&'a str, &'a str)>,
}

pub fn encode(layout: &Layout, info: &FrameInfo) -> Vec<u8> {
    fn named<T: Into<&'static str>>(
        name: &'static str,
        tag: Option<Sourced<T>>,
    ) -> Option<(&'static str, &'static str)> {
        Some((name, tag?.value.into()))
    }
    let ColorTags { matrix, range, siting, transfer, primaries, .. } = info.tags;
    let color = [
        named("matrix", matrix),
        named("range", range),
        named("siting", siting),
        named("transfer", transfer),
        named("primaries", primaries),
    ];
    let description = Description {
        format: layout.format().name(),
        size: [layout.size().width(), layout.size().height()],
        is_interlaced: info.scan != Scan::Progressive,
        pitches: layout.pitches().to_vec(),
        offsets: layout.offsets().to_vec(),
        color: color.into_iter().flatten().collect(),
    };
    serde_json::to_vec(&description).expect("it has only strings and numbers")
}

/// The picture has no padding. It is refused unless it fits in `capacity` bytes.
pub fn decode(json: &[u8], capacity: usize) -> Result<(Layout, FrameInfo)> {
    let description: Description<'_> =
        serde_json::from_slice(json).map_err(|_| Error::Invalid("its description is damaged".into()))?;
    let (format, size) = (description.format.parse()?, Size::new(description.size[0], description.size[1])?);
    let layout = Layout::tight(format, size);
    if layout.frame_bytes() > capacity {
        return Err(Error::Invalid(format!("{size} {format} does not fit in its {capacity} bytes")));
    }
    let mut settings = ColorSettings::default();
    for (name, value) in description.color {
        settings.set(name, value)?;
    }
    fn stated<T>(tag: Option<Sourced<T>>) -> Option<Sourced<T>> {
        Some(Origin::Stream.says(tag?.value))
    }
    let ColorTags { matrix, range, siting, transfer, primaries, .. } = settings.overrides;
    let tags = ColorTags {
        matrix: stated(matrix),
        range: stated(range),
        siting: stated(siting),
        transfer: stated(transfer),
        primaries: stated(primaries),
        ..ColorTags::default()
    };
    let scan = if description.is_interlaced { Scan::TopFieldFirst } else { Scan::Progressive };
    let user_layout = Layout::padded(format, size, &description.pitches, None)?.with_offsets(&description.offsets)?;
    Ok((layout, FrameInfo { tags, scan, user_layout: Some(user_layout), ..FrameInfo::plain(format) }))
}
