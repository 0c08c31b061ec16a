//! A complete model of how a picture was converted.

use super::arithmetic::Arithmetic;
use super::chroma::Chroma;
use super::geometry::Geometry;
use super::memory::{ReadMode, WriteMode};

/// Every choice that a converter makes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe {
    pub reading: ReadMode,
    pub geometry: Geometry,
    pub chroma: Chroma,
    pub arithmetic: Arithmetic,
    pub writing: WriteMode,
}

impl Recipe {
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}
