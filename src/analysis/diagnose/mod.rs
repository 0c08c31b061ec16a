//! Works out how an RGB picture was made from its YUV source.
//!
//! "Their" picture is the output of the converter under test. A `Recipe` holds every choice that a converter makes,
//! right or wrong. The search finds the simplest recipe that reproduces their picture. The report lists where that
//! recipe departs from the correct one, by the table of `causes`, and what the `remainder` comes to.

mod alpha;
mod ambiguities;
mod arithmetic;
mod causes;
mod chroma;
mod curve;
mod examination;
#[cfg(feature = "player")]
pub mod files;
mod fill;
mod fit;
mod geometry;
mod guesses;
mod leftover;
mod memory;
mod mistakes;
mod moves;
mod normalization;
mod picture;
mod problem;
mod recipe;
mod registration;
mod remainder;
mod report;
mod sample_fault;
mod search;
mod statistics;
mod stride;
mod subset;
#[cfg(test)]
mod tests;
mod text;
mod thresholds;
mod verdict;
mod wording;

pub use causes::Cause;
pub use picture::DIFFERENCE_GAIN;
pub use report::Diagnosis;
pub use verdict::Verdict;

use examination::Examination;
use guesses::Guesses;

use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::media::color::{Color, Levels};
use crate::media::format::{Model, PixelFormat};

/// Real converters, swscale among them, are this many codes off.
pub const DEFAULT_TOLERANCE: u8 = 3;

/// The output of the converter under test.
#[derive(Clone, Copy)]
pub enum Theirs<'a> {
    /// The bytes are as the converter wrote them. The frame's format is the expected one; every other order and
    /// arrangement of as many channels is tried too.
    Raw(&'a Frame),
    /// Like `Raw`, but nothing says whether the channels are meant to be planar or interleaved.
    Unlabelled(&'a Frame),
    /// The picture is a decoded PNG, BMP or video frame, so the decoder chose its channel order in memory.
    Decoded(&'a Frame),
}

/// What was converted. All frames must be in host memory.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub source: &'a Frame,
    /// The correct colour description of the source.
    pub color: &'a Color,
    /// If nothing tells the order of U and V, this is the format that has them the other way round.
    pub swapped_twin: Option<PixelFormat>,
    /// Other frames of the clip, each with its distance from the source.
    pub neighbours: &'a [(isize, Frame)],
    /// How many codes of the shallower picture a correct conversion may be off.
    pub tolerance: u8,
}

impl<'a> Subject<'a> {
    pub fn new(source: &'a Frame, color: &'a Color) -> Self {
        Self { source, color, swapped_twin: None, neighbours: &[], tolerance: DEFAULT_TOLERANCE }
    }

    /// Explains how `theirs` was made from the source.
    pub fn diagnose(&self, theirs: Theirs<'_>) -> Result<Diagnosis> {
        let guesses = Guesses::of(self.source, self.color, self.swapped_twin)?;
        let examination = Examination::new(self, theirs)?;
        // The search runs inside rayon's pool, so that its many short parallel steps need no hand-over between threads.
        Ok(rayon::scope(|_| examination.of_likeliest_frame(&guesses)))
    }

    /// Draws the correct picture, theirs, and the difference times [`DIFFERENCE_GAIN`], from left to right in RGB24.
    pub fn picture(&self, theirs: Theirs<'_>) -> Result<Frame> {
        picture::side_by_side(&Examination::new(self, theirs)?.problem_of_source())
    }

    /// How like the source's luma their picture is, from 0 to 1. It is quick, and ignores all faults of colour.
    pub fn likeness(&self, theirs: Theirs<'_>) -> Result<f32> {
        Ok(Examination::new(self, theirs)?.likeness())
    }

    /// Fails if no picture could be diagnosed against this source.
    fn require_supported(&self) -> Result<()> {
        let format = self.source.format();
        if format.is_float() || format.model == Model::Bayer {
            return Err(Error::Invalid(format!("the source is {format}, not YUV; use compare for it")));
        }
        if self.color.levels != Levels::default() {
            return Err(Error::Invalid("a diagnosis takes no black level, white level, white balance or gamma".into()));
        }
        Ok(())
    }
}
