//! Works out the settings for one field, which the CPU and the GPU share.

use crate::base::Result;
use crate::frame::{Frame, FrameInfo, HostView, Scan};

/// One of a frame's two fields, in temporal order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    First,
    Second,
}

/// One of the two fields next to a field in time. They have the rows that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partner {
    Before,
    After,
}

pub struct Plan<'a> {
    /// The previous frame, the current and the next two. Another stands in for one that is missing.
    pub frames: [&'a Frame; 4],
    pub is_present: [bool; 4],
    pub field: Field,
    /// The parity is 0 if the field has the even rows, and 1 if it has the odd rows.
    pub kept_parity: usize,
    /// Every pixel is taken to move at least this fast. A picture with no neighbour has nothing to show that it is still.
    pub least_speed: f32,
    /// The number of unused bits below the lowest sample of a word.
    pub shift: u32,
    pub depth: u32,
    /// The output frame gets this metadata.
    pub info: FrameInfo,
}

impl<'a> Plan<'a> {
    pub fn new(current: &'a Frame, neighbours: &'a [Option<Frame>; 3], field: Field) -> Self {
        let shape = |frame: &Frame| (frame.format(), frame.size(), frame.is_on_device());
        let [previous, next, later] =
            neighbours.each_ref().map(|frame| frame.as_ref().filter(|frame| shape(frame) == shape(current)));
        // At either end of a video, the only neighbour is used on both sides.
        let neighbour = previous.or(next);
        let (frames, format) = ([previous, Some(current), next, later], current.format());
        Self {
            frames: frames.map(|frame| frame.or(neighbour).unwrap_or(current)),
            is_present: frames.map(|frame| frame.is_some()),
            field,
            kept_parity: usize::from((current.info.scan == Scan::BottomFieldFirst) == (field == Field::First)),
            least_speed: if neighbour.is_none() { 4.0 } else { 0.0 },
            shift: format.components.iter().map(|component| component.shift.into()).min().unwrap_or(0),
            depth: format.depth().into(),
            info: FrameInfo { scan: Scan::Progressive, ..current.info },
        }
    }

    pub fn host_views(&self) -> Result<[HostView<'a>; 4]> {
        let [previous, current, next, later] = self.frames.map(Frame::require_host);
        Ok([previous?, current?, next?, later?])
    }

    /// Maps a value for each of `frames` to a value for each of five consecutive fields: the previous field of this
    /// parity, the field just before, this one, the field just after, and the next of this parity.
    pub fn by_field<T: Copy>(&self, [previous, current, next, _]: [T; 4]) -> [T; 5] {
        match self.field {
            Field::First => [previous, previous, current, current, next],
            Field::Second => [previous, current, current, next, next],
        }
    }

    /// The field that is stored together with this one.
    pub fn partner_in_frame(&self) -> Partner {
        if self.field == Field::First { Partner::After } else { Partner::Before }
    }
}

/// The row that is `down` rows below `y`. Past an edge, it is the nearest row of the same field.
#[inline(always)]
pub fn row_within(y: usize, down: isize, height: usize) -> usize {
    match y.checked_add_signed(down) {
        None => (y + down.unsigned_abs()) % 2,
        Some(y) if y < height => y,
        Some(y) => height - 1 - (y + 1 - height) % 2,
    }
}
