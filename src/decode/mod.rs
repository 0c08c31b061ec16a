//! Frames by number, from as many decoders as the machine can keep at work.
//!
//! A [`Device`] says what decodes and converts, and with how much memory. A [`FrameReader`] fetches one input's frames
//! on it. When the GPU fails, the caller lets the device retreat, makes its readers anew, and goes on at the same frame.

mod budget;
mod cache;
mod choices;
mod device;
mod frame_list;
mod gpu;
mod lookahead;
mod reader;
mod request;
mod schedule;
#[cfg(test)]
pub mod simulated;
#[cfg(test)]
mod tests;
mod workers;

pub use budget::Limits;
pub use cache::Cache;
pub use choices::{Backend, Choices, DecoderChoice};
pub use device::Device;
pub use frame_list::{FrameList, Remaining};
pub use reader::{FrameReader, FrameWindow};
pub use request::Request;
#[cfg(test)]
pub use schedule::Schedule;
pub use workers::Wake;
