//! One of the inputs that A is compared with.

use std::path::PathBuf;

use crate::analysis::alignment::Aligner;
use crate::analysis::pairing::{Matching, PairBy, Pairing, Turning, open_second};
use crate::base::Result;
use crate::media::color::ColorSettings;
use crate::player::engine::Engine;
use crate::source::{Source, SourceOptions};

/// What the user says about a B.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Against {
    pub path: PathBuf,
    pub source: SourceOptions,
    pub pair_by: PairBy,
    /// It turns the search for the alignment off.
    pub offset: Option<isize>,
    pub matching: Matching,
}

/// All that the scores of a B depend on, besides the two inputs.
#[derive(Clone, Copy, PartialEq)]
pub struct ScoreSettings {
    pub colors: [ColorSettings; 2],
    pub pair_by: PairBy,
    pub offset: Option<isize>,
    pub turning: Turning,
    pub matching: Matching,
}

pub struct SecondInput {
    pub against: Against,
    pub source: Source,
    /// The search for the alignment improves it as it goes.
    pub pairing: Pairing,
    pub turning: Turning,
    /// This offset came with the file. One that was set for one A is wrong for the next.
    pub(super) first_offset: Option<isize>,
}

impl SecondInput {
    /// `options` are those of the engine's first input.
    pub fn open(mut against: Against, engine: &Engine, options: &SourceOptions, rotates: bool) -> Result<Self> {
        let first = engine.source();
        // Stored samples cannot differ between two readings of one file's colour.
        against.matching.always_as_rgb |= against.path == first.path()
            && (&against.source.raw, against.source.stream) == (&options.raw, options.stream);
        let shown = engine.showing().map(|showing| showing.frame.size());
        let stored = shown.or(first.declared_shape().map(|(size, _)| size));
        let source = open_second(first, || Ok(stored), &against.path, &mut against.source, rotates)?;
        let mut input =
            Self { first_offset: against.offset, against, source, pairing: Pairing::default(), turning: Turning::Own };
        input.attach_to(first, rotates);
        Ok(input)
    }

    /// Call when A or this input has been replaced.
    pub(super) fn attach_to(&mut self, first: &Source, rotates: bool) {
        self.turning = Turning::suited_to(first, &self.source, rotates);
        let was_by_time = self.pairing.is_by_time;
        self.pair_anew(first);
        // An offset that was set in the window keeps the kind of pairing that it was set on.
        if self.against.offset.is_some() && self.against.offset != self.first_offset {
            self.pairing.is_by_time = was_by_time;
        }
    }

    /// Forgets what the search has found. An input that cannot be scanned will fail in the engine too.
    pub(super) fn pair_anew(&mut self, first: &Source) {
        let aligner = Aligner::new(first, &self.source, self.against.pair_by, self.against.offset);
        self.pairing = Pairing { repeats_still: true, ..aligner.map(|it| it.pairing().clone()).unwrap_or_default() };
    }

    pub(super) fn settings(&self, color_of_a: ColorSettings) -> ScoreSettings {
        let Against { pair_by, offset, matching, .. } = self.against;
        ScoreSettings {
            colors: [color_of_a, self.against.source.color],
            pair_by,
            offset,
            turning: self.turning,
            matching,
        }
    }
}
