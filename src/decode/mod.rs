//! Frames by number, from as many decoders as the machine can keep at work.

pub mod extract;
mod frame_list;
pub mod route;

pub use frame_list::FrameList;
