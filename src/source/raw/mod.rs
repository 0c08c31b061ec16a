//! Uncompressed video: Y4M, and headerless files whose layout comes from the options, the name or the content.

mod claim;
mod description;
mod file;
mod guess;
mod name;
mod options;
mod pipe;
#[cfg(test)]
pub(crate) mod tests;
pub mod y4m;

pub use claim::{claims, is_certainly_raw, might_be_raw};
pub use description::RawDescription;
pub use file::RawFile;
pub use name::named_stride;
pub use options::RawOptions;
pub use pipe::RawPipe;
