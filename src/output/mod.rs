//! Files that frames are written to. None replaces another unasked, and none is seen half written.

mod destination;
mod frame_list;
mod frame_writer;
mod png;
#[cfg(test)]
mod tests;

pub use destination::{Destination, discard_unfinished, free_name};
pub use frame_list::FrameList;
pub use frame_writer::{Container, FrameWriter, Picture, y4m_format};

pub use self::png::write_png;
