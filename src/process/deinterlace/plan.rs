//! Everything about one field that the CPU and the GPU both go by.

use crate::frame::{Frame, FrameInfo, Scan};

/// One of a frame's two fields, in the order they were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    First,
    Second,
}

pub struct Plan<'a> {
    /// The previous frame, the current and the next.
    pub frames: [&'a Frame; 3],
    field: Field,
    /// 0 if the field has the even rows, 1 if the odd.
    pub kept_parity: usize,
    /// The motion assumed everywhere: none, unless there is no other frame to measure it by.
    pub least_motion: i32,
    /// Unused bits below the lowest sample of a word.
    pub shift: u32,
    pub depth: u32,
    /// Of the result.
    pub info: FrameInfo,
}

impl<'a> Plan<'a> {
    pub fn new(previous: Option<&'a Frame>, current: &'a Frame, next: Option<&'a Frame>, field: Field) -> Self {
        let shape = |frame: &Frame| (frame.format(), frame.size(), frame.is_on_device());
        let [previous, next] = [previous, next].map(|frame| frame.filter(|frame| shape(frame) == shape(current)));
        // At either end of a video, the one neighbour stands in for the other.
        let stand_in = previous.or(next);
        let or_stand_in = |frame: Option<&'a Frame>| frame.or(stand_in).unwrap_or(current);
        let format = current.format();
        Self {
            frames: [or_stand_in(previous), current, or_stand_in(next)],
            field,
            kept_parity: usize::from((current.info.scan == Scan::BottomFieldFirst) == (field == Field::First)),
            least_motion: if stand_in.is_some() { 0 } else { format.max_sample().into() },
            shift: format.components.iter().map(|component| component.shift.into()).min().unwrap_or(0),
            depth: format.depth().into(),
            info: FrameInfo { scan: Scan::Progressive, ..current.info },
        }
    }

    /// From something for each of `frames`, that for the frames which hold the previous field of this parity,
    /// the field just before, this one, the field just after, and the next of this parity.
    pub fn by_field<T: Copy>(&self, [previous, current, next]: [T; 3]) -> [T; 5] {
        match self.field {
            Field::First => [previous, previous, current, current, next],
            Field::Second => [previous, current, current, next, next],
        }
    }
}
