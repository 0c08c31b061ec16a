//! How an encoder coded a picture, as far as the decoder tells.

use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
pub enum PictureType {
    I,
    P,
    B,
}

/// A rectangle of stored pixels, and its quantisation parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QuantizedBlock {
    pub corner: [i32; 2],
    pub sides: [u16; 2],
    pub qp: i16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MotionVector {
    /// This is the middle of the block, in stored pixels.
    pub at: [i16; 2],
    /// The block is predicted from this far away in its reference.
    pub shift: [f32; 2],
    pub is_from_future: bool,
}

/// Only a software decoder that was told to export them gives the blocks and the vectors.
#[derive(Clone, Debug, Default)]
pub struct Coding {
    pub picture_type: Option<PictureType>,
    pub blocks: Option<Arc<[QuantizedBlock]>>,
    pub vectors: Option<Arc<[MotionVector]>>,
}

impl Coding {
    /// The mean over the picture's area.
    pub fn qp(&self) -> Option<f64> {
        let areas =
            self.blocks.as_ref()?.iter().map(|block| (f64::from(block.sides[0]) * f64::from(block.sides[1]), block.qp));
        let (sum, total) =
            areas.fold((0.0, 0.0), |(sum, total), (area, qp)| (sum + area * f64::from(qp), total + area));
        (total > 0.0).then(|| sum / total)
    }
}
