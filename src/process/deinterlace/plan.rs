//! Works out the settings for one field, which the CPU and the GPU share.

use crate::frame::{Frame, FrameInfo, Scan};

/// One of a frame's two fields, in temporal order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    First,
    Second,
}

pub struct Plan<'a> {
    /// The previous frame, the current and the next.
    pub frames: [&'a Frame; 3],
    field: Field,
    /// The parity is 0 if the field has the even rows, and 1 if it has the odd rows.
    pub kept_parity: usize,
    /// At least this much motion is assumed everywhere. It is zero unless there is no other frame to measure it by.
    pub least_motion: i32,
    /// The number of unused bits below the lowest sample of a word.
    pub shift: u32,
    pub depth: u32,
    /// The output frame gets this metadata.
    pub info: FrameInfo,
}

impl<'a> Plan<'a> {
    pub fn new(previous: Option<&'a Frame>, current: &'a Frame, next: Option<&'a Frame>, field: Field) -> Self {
        let shape = |frame: &Frame| (frame.format(), frame.size(), frame.is_on_device());
        let [previous, next] = [previous, next].map(|frame| frame.filter(|frame| shape(frame) == shape(current)));
        // At either end of a video, the only neighbour is used on both sides.
        let neighbour = previous.or(next);
        let or_neighbour = |frame: Option<&'a Frame>| frame.or(neighbour).unwrap_or(current);
        let format = current.format();
        Self {
            frames: [or_neighbour(previous), current, or_neighbour(next)],
            field,
            kept_parity: usize::from((current.info.scan == Scan::BottomFieldFirst) == (field == Field::First)),
            least_motion: if neighbour.is_some() { 0 } else { format.max_sample().into() },
            shift: format.components.iter().map(|component| component.shift.into()).min().unwrap_or(0),
            depth: format.depth().into(),
            info: FrameInfo { scan: Scan::Progressive, ..current.info },
        }
    }

    /// Maps a value for each of `frames` to a value for each of five consecutive fields: the previous field of this
    /// parity, the field just before, this one, the field just after, and the next of this parity.
    pub fn by_field<T: Copy>(&self, [previous, current, next]: [T; 3]) -> [T; 5] {
        match self.field {
            Field::First => [previous, previous, current, current, next],
            Field::Second => [previous, current, current, next, next],
        }
    }
}
