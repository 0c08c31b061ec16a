//! The picture type, quantisers and motion vectors that FFmpeg's decoders export.

use std::ffi::{c_int, c_uint};
use std::slice;
use std::sync::Arc;

use ffmpeg_next::ffi::{self, AVFrameSideDataType, AVPictureType};

use super::Track;
use crate::media::coding::{Coding, MotionVector, PictureType, QuantizedBlock};

pub const EXPORT_FLAGS: c_int = (ffi::AV_CODEC_EXPORT_DATA_MVS | ffi::AV_CODEC_EXPORT_DATA_VIDEO_ENC_PARAMS) as c_int;

/// FFmpeg has no way to ask which decoders export these. VP9's gives quantisers alone.
const WITH_VECTORS: [&str; 12] = [
    "h264",
    "mpeg1video",
    "mpeg2video",
    "mpeg4",
    "h263",
    "h263p",
    "flv1",
    "msmpeg4v1",
    "msmpeg4v2",
    "msmpeg4v3",
    "wmv1",
    "wmv2",
];

/// These are the first fields of `AVVideoEncParams`, whose header the bindings leave out.
#[repr(C)]
struct EncodingParameters {
    nb_blocks: c_uint,
    blocks_offset: usize,
    block_size: usize,
    kind: c_int,
    qp: i32,
}

/// This is `AVVideoBlockParams`.
#[repr(C)]
struct BlockParameters {
    src_x: c_int,
    src_y: c_int,
    w: c_int,
    h: c_int,
    delta_qp: i32,
}

impl Track {
    pub fn exports_vectors(&self) -> bool {
        WITH_VECTORS.contains(&&*self.codec)
    }

    pub fn exports_qp(&self) -> bool {
        self.exports_vectors() || self.codec == "vp9"
    }
}

pub fn of_frame(frame: &ffi::AVFrame) -> Coding {
    use AVPictureType::*;
    let picture_type = match frame.pict_type {
        AV_PICTURE_TYPE_I | AV_PICTURE_TYPE_SI => Some(PictureType::I),
        AV_PICTURE_TYPE_P | AV_PICTURE_TYPE_SP | AV_PICTURE_TYPE_S => Some(PictureType::P),
        AV_PICTURE_TYPE_B | AV_PICTURE_TYPE_BI => Some(PictureType::B),
        _ => None,
    };
    Coding { picture_type, blocks: blocks(frame), vectors: vectors(frame) }
}

fn side_data(frame: &ffi::AVFrame, kind: AVFrameSideDataType) -> Option<&ffi::AVFrameSideData> {
    // SAFETY: side data lives as long as its frame.
    unsafe { ffi::av_frame_get_side_data(frame, kind).as_ref() }
}

fn blocks(frame: &ffi::AVFrame) -> Option<Arc<[QuantizedBlock]>> {
    let data = side_data(frame, AVFrameSideDataType::AV_FRAME_DATA_VIDEO_ENC_PARAMS)?.data;
    // SAFETY: side data of this kind begins with the parameters.
    let parameters = unsafe { &*data.cast::<EncodingParameters>() };
    if parameters.nb_blocks == 0 {
        let sides = [frame.width, frame.height].map(|side| side as u16);
        return Some([QuantizedBlock { corner: [0, 0], sides, qp: parameters.qp as i16 }].into());
    }
    let block = |index: usize| {
        // SAFETY: the parameters say where their blocks are, and how many.
        let block =
            unsafe { &*data.add(parameters.blocks_offset + index * parameters.block_size).cast::<BlockParameters>() };
        let (corner, sides) = ([block.src_x, block.src_y], [block.w, block.h].map(|side| side as u16));
        QuantizedBlock { corner, sides, qp: (parameters.qp + block.delta_qp) as i16 }
    };
    Some((0..parameters.nb_blocks as usize).map(block).collect())
}

fn vectors(frame: &ffi::AVFrame) -> Option<Arc<[MotionVector]>> {
    let data = side_data(frame, AVFrameSideDataType::AV_FRAME_DATA_MOTION_VECTORS)?;
    // SAFETY: side data of this kind is an array of vectors.
    let vectors: &[ffi::AVMotionVector] =
        unsafe { slice::from_raw_parts(data.data.cast(), data.size / size_of::<ffi::AVMotionVector>()) };
    let ours = |vector: &ffi::AVMotionVector| MotionVector {
        at: [vector.dst_x, vector.dst_y],
        shift: [vector.motion_x, vector.motion_y].map(|motion| motion as f32 / f32::from(vector.motion_scale.max(1))),
        is_from_future: vector.source > 0,
    };
    Some(vectors.iter().map(ours).collect())
}
