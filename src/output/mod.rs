//! Output files. None replaces an existing file unless asked to, and none is visible half written.

mod destination;
mod export;
mod frame_writer;
mod inputs;
mod png;
mod rate;
mod report;
mod staging;
#[cfg(test)]
mod tests;

pub use destination::{Destination, free_name};
pub use export::{ExportJob, Target};
pub use frame_writer::{Container, FrameWriter, OutputFrame, y4m_format};
pub use inputs::Inputs;
pub use rate::average_rate;
pub use report::ReportPage;
pub use staging::discard_unfinished;

pub use self::png::write_png;
