//! Uncompressed video: Y4M, NumPy arrays, and headerless files whose layout comes from the options, the name or the content.

mod claim;
mod description;
mod file;
mod guess;
mod name;
pub mod npy;
mod options;
mod pipe;
mod spacing;
#[cfg(test)]
pub(crate) mod tests;
pub mod y4m;

pub use claim::{claims, has_header, has_raw_extension, is_certainly_raw, might_be_raw};
pub use description::{RawContainer, RawDescription};
pub use file::RawFile;
pub use guess::float_word;
pub use name::Hints;
pub use options::RawOptions;
pub use pipe::RawPipe;
