//! Playing against a second input, B: how the two are laid out, scored and diagnosed.

mod background;
mod diagnoser;
mod layout;
mod scoreboard;
mod scorer;
mod search;

use std::path::PathBuf;
use std::time::Instant;

pub use layout::{CompareLayout, Mode};
pub use scoreboard::{Measure, PairScore, Scoreboard};

use self::diagnoser::Diagnoser;
use self::scorer::{ScoreSettings, Scorer};
use self::search::{Progress, Search};
use super::engine::Engine;
use super::playback::{Goal, Input};
use crate::analysis::diagnose::Diagnosis;
use crate::analysis::pairing::{PairBy, Pairing, Turning, caveats, open_second};
use crate::base::Result;
use crate::decode::{Device, Wake};
use crate::media::color::ColorSettings;
use crate::source::{Source, SourceOptions};

/// B's place among the engine's inputs.
const INPUT_B: usize = 1;

/// What the user says about B.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Against {
    pub path: PathBuf,
    pub source: SourceOptions,
    /// `None` leaves it to the two rates.
    pub pair_by: Option<PairBy>,
    pub offset: isize,
    /// Score even YUV against YUV as RGB.
    pub as_rgb: bool,
    pub layout: CompareLayout,
}

/// The work in the background. It starts afresh whenever its results would no longer hold.
struct Analysis {
    settings: ScoreSettings,
    scorer: Scorer,
    diagnoser: Diagnoser,
    /// The scoreboard's revision when the window last heard of it.
    revision: u64,
}

pub struct Comparison {
    pub against: Against,
    pub source: Source,
    /// Whether frames that have not been shown are scored too.
    pub scores_all: bool,
    /// The user has just moved the pointer or sought, and so may be looking at the plot.
    pub is_attended: bool,
    /// The latest score, and whether it is that of the pair on screen.
    pub reading: Option<(PairScore, bool)>,
    pairing: Pairing,
    turning: Turning,
    analysis: Option<Analysis>,
    search: Option<Search>,
    /// The overlay is out of date.
    has_news: bool,
}

impl Comparison {
    /// `options` are those of the engine's first input.
    pub fn open(mut against: Against, engine: &Engine, options: &SourceOptions, rotates: bool) -> Result<Self> {
        let first = engine.source();
        // Stored samples cannot differ between two readings of one file's colour.
        against.as_rgb |= against.path == first.path()
            && (&against.source.raw, against.source.stream) == (&options.raw, options.stream);
        let shown = engine.showing().map(|showing| showing.frame.size());
        let stored = shown.or(first.declared_shape().map(|(size, _)| size));
        let source = open_second(first, || Ok(stored), &against.path, &mut against.source, rotates)?;
        Ok(Self {
            pairing: pairing(&against, first, &source),
            turning: Turning::suited_to(first, &source, rotates),
            against,
            source,
            scores_all: true,
            is_attended: false,
            has_news: false,
            reading: None,
            analysis: None,
            search: None,
        })
    }

    /// Call when A or B has been replaced.
    pub fn attach_to(&mut self, first: &Source, rotates: bool) {
        self.pairing = pairing(&self.against, first, &self.source);
        self.turning = Turning::suited_to(first, &self.source, rotates);
    }

    /// Drops all results, since the frames that they came from may change. Returns B as an input for the engine.
    pub fn restart(&mut self) -> (Source, Pairing) {
        self.analysis = None;
        (self.source.clone(), self.pairing)
    }

    /// Call after a change to the offset, or to what frames are paired by.
    pub fn pair_anew(&mut self, engine: &mut Engine) {
        self.pairing = pairing(&self.against, engine.source(), &self.source);
        engine.set_pairing(Instant::now(), INPUT_B, self.pairing);
    }

    pub fn find_difference(&mut self, engine: &mut Engine, is_forward: bool) {
        engine.handle(Instant::now(), Input::SetPaused(true));
        self.search = engine.playhead().map(|origin| Search::new(origin, is_forward));
    }

    pub fn pairing(&self) -> Pairing {
        self.pairing
    }

    pub fn turning(&self) -> Turning {
        self.turning
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub fn with_scores<T>(&self, read: impl FnOnce(&Scoreboard) -> T) -> Option<T> {
        self.analysis.as_ref().map(|analysis| analysis.scorer.with_scores(read))
    }

    /// Waits for the pair that is being scored, and says how many have been.
    pub fn finish(&self) -> usize {
        self.analysis.as_ref().map_or(0, |analysis| analysis.scorer.finish())
    }

    /// The latest finding about an RGB B, and the frame of A that it is about.
    pub fn diagnosis(&self) -> Option<&(usize, Diagnosis)> {
        self.analysis.as_ref()?.diagnoser.finding()
    }

    /// The frame that the search for a difference has got to, while there is one.
    pub fn searched(&self) -> Option<usize> {
        self.search.as_ref().map(Search::at)
    }

    /// How the two inputs fail to match in size or length.
    pub fn mismatches(&self, engine: &Engine) -> Vec<String> {
        let sizes = engine.showing().and_then(|a| Some(self.turning.apply([&a.frame, &a.partner()?.frame])));
        let sizes = sizes.map(|frames| frames.map(|frame| frame.shown_size()));
        let sizes = sizes.filter(|[a, b]| a != b).map(|[a, b]| format!("The sizes differ: A is {a} and B is {b}"));
        let (a, b) = (engine.source().timeline(), self.source.timeline());
        let is_unequal = a.is_complete() && b.is_complete() && !self.pairing.ends_together(&a, &b);
        let lengths = match (a.len(), b.len()) {
            _ if !is_unequal => None,
            (1, 1) => None,
            (_, 1) => Some("B is one picture, and goes with every frame of A".into()),
            (a, b) if a == b && self.pairing.by == PairBy::Number => None,
            (a, b) => Some(format!("The lengths differ: A has {a} frame(s) and B has {b}")),
        };
        sizes.into_iter().chain(lengths).collect()
    }

    /// What someone who reads the scores should know about how they were taken.
    pub fn caveats(&self, engine: &Engine, color_of_a: &ColorSettings) -> Vec<String> {
        let Some((a, b)) = engine.showing().and_then(|a| Some((a, a.partner()?))) else { return Vec::new() };
        caveats((&a.frame, color_of_a), (&b.frame, &self.against.source.color), self.against.as_rgb)
    }

    /// Keeps scoring, diagnosis and the search in step with what is on screen. Call it after each tick.
    /// Returns what to tell the user when a search has ended.
    pub fn follow(
        &mut self,
        engine: &mut Engine,
        color_of_a: ColorSettings,
        device: &Device,
        wake: &Wake,
        scores_every_frame: bool,
    ) -> Option<String> {
        let Self { against, source, pairing, turning, analysis, search, has_news, reading, .. } = self;
        let player = engine.player();
        let colors = [color_of_a, against.source.color];
        let settings = ScoreSettings { colors, pairing: *pairing, turning: *turning, as_rgb: against.as_rgb };
        analysis.take_if(|analysis| analysis.settings != settings);
        let analysis = analysis.get_or_insert_with(|| Analysis {
            scorer: Scorer::start([engine.source(), source], settings, device, wake),
            diagnoser: Diagnoser::new(color_of_a, device, wake),
            settings,
            revision: 0,
        });

        // Until a seek lands, the pair on screen may be one of other files, or of another offset.
        let settled = engine.showing().filter(|_| player.goal().is_none());
        if let Some(showing) = settled {
            analysis.scorer.offer(showing, scores_every_frame);
            *has_news |= analysis.diagnoser.follow(showing, [engine.source(), source], *turning, player.is_paused());
        }
        let (revision, current, latest) = analysis.scorer.with_scores(|scores| {
            let current = settled.and_then(|showing| scores.get(showing.number));
            (scores.revision(), current.cloned(), scores.last_shown.clone())
        });
        // While playing, the next picture brings the news with it.
        *has_news |= std::mem::replace(&mut analysis.revision, revision) != revision && player.is_paused();
        let is_current = current.is_some();
        *reading = current.or(latest).map(|score| (score, is_current));

        let was_searching = search.is_some();
        search.take_if(|search| !player.is_paused() || engine.playhead() != Some(search.origin()));
        let progress = search.as_mut().map(|search| search.advance(&analysis.scorer, engine.source()));
        search.take_if(|_| progress != Some(Progress::Waiting));
        *has_news |= was_searching && search.is_none();
        let is_worthwhile = !matches!(reading, Some((PairScore::Failed(_), _)));
        let fills_plot = self.scores_all && is_worthwhile && (player.is_paused() || self.is_attended);
        analysis.scorer.allow_sweep(engine.is_ahead() && (fills_plot || search.is_some()));

        match progress? {
            Progress::Found(frame) => {
                engine.handle(Instant::now(), Input::Seek(Goal::Frame(frame)));
                wake();
                Some(format!("Frame {frame} differs"))
            }
            Progress::Ended(why) => Some(why),
            Progress::Waiting => None,
        }
    }
}

fn pairing(against: &Against, a: &Source, b: &Source) -> Pairing {
    let by = against.pair_by.unwrap_or_else(|| PairBy::suited_to(a, b));
    Pairing { by, offset: against.offset, repeats_still: true }
}
