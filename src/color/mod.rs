//! What samples mean as colour, and where each fact about that came from.

mod standards;
mod tags;

pub use standards::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub(crate) use tags::{Color, ColorSettings, ColorTags, Light, Origin, Sourced};
