//! The colour interpretation of samples, and the source of each colour tag.

pub(crate) mod code_points;
mod levels;
mod standards;
mod tags;

pub(crate) use code_points::{CodePoints, UNSPECIFIED};
pub(crate) use levels::Levels;
pub use standards::{ChromaFilter, Matrix, Primaries, Range, Siting, Transfer};
pub(crate) use tags::{Color, ColorSettings, ColorTags, Light, Origin, Sourced};
