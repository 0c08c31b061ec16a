//! Playing against other inputs, one of which is B: how the two are laid out, aligned, scored and diagnosed.

mod background;
mod diagnoser;
mod layout;
mod scoreboard;
mod scorer;
mod search;
mod second_input;
mod sweep;
mod worst;

use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

pub use layout::{CompareLayout, Mode};
pub use scoreboard::{Measure, PairScore, Scoreboard};
pub use second_input::{Against, SecondInput};

use self::diagnoser::Diagnoser;
use self::scorer::{Demand, Scorer};
use self::search::{Progress, Search};
use self::second_input::ScoreSettings;
use self::worst::WorstFrames;
use super::engine::Engine;
use super::playback::{Goal, Input};
use crate::analysis::compare::{FrameRuns, describe_unpaired};
use crate::analysis::diagnose::Diagnosis;
use crate::analysis::metrics::ErrorMap;
use crate::analysis::pairing::{Pairing, caveats, require_same_shape};
use crate::decode::{Device, Wake};
use crate::media::color::ColorSettings;
use crate::source::Source;

/// B's place among the engine's inputs.
const INPUT_B: usize = 1;

/// The work in the background. It starts afresh whenever its results would no longer hold.
struct Analysis {
    settings: Vec<ScoreSettings>,
    scorer: Scorer,
    diagnoser: Diagnoser,
    /// The scorer's revision when the window last heard of it.
    revision: u64,
}

/// What the background work needs to know of the session.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub color_of_a: ColorSettings,
    pub device: &'a Device,
    pub wake: &'a Wake,
    pub is_untimed: bool,
    pub is_interactive: bool,
}

/// What a search has come to.
pub enum Finding {
    Message(String),
    /// These shares of the picture's width and height hold its worst region.
    Region([Range<f64>; 2]),
}

pub struct Comparison {
    /// There is at least one.
    inputs: Vec<SecondInput>,
    /// This one is B.
    current: usize,
    pub layout: CompareLayout,
    /// Whether frames that have not been shown are scored too.
    pub scores_all: bool,
    /// The user has just moved the pointer or sought, and so may be looking at the plot.
    pub is_attended: bool,
    pub shows_heat_map: bool,
    /// The latest score, and whether it is that of the pair on screen.
    pub reading: Option<(PairScore, bool)>,
    /// It is that of the pair on screen, or while playing of one just before.
    error_map: Option<Arc<ErrorMap>>,
    analysis: Option<Analysis>,
    search: Option<Search>,
    worst: WorstFrames,
    /// The overlay is out of date.
    has_news: bool,
}

impl Comparison {
    pub fn new(inputs: Vec<SecondInput>, layout: CompareLayout) -> Self {
        Self {
            inputs,
            current: 0,
            layout,
            scores_all: true,
            is_attended: false,
            shows_heat_map: false,
            reading: None,
            error_map: None,
            analysis: None,
            search: None,
            worst: WorstFrames::default(),
            has_news: false,
        }
    }

    pub fn inputs(&self) -> &[SecondInput] {
        &self.inputs
    }

    pub fn current(&self) -> usize {
        self.current
    }

    pub fn b(&self) -> &SecondInput {
        &self.inputs[self.current]
    }

    pub fn b_mut(&mut self) -> &mut SecondInput {
        &mut self.inputs[self.current]
    }

    /// Makes another input B, and keeps all scores. The engine must then be restarted.
    pub fn choose(&mut self, index: usize) {
        self.current = index;
        self.search = None;
        self.worst = WorstFrames::default();
        if let Some(analysis) = &mut self.analysis {
            analysis.diagnoser.forget();
        }
    }

    /// Call [`Self::attach_to`] afterwards.
    pub fn replace_source(&mut self, index: usize, source: Source) {
        self.inputs[index].source = source;
    }

    /// Call when A or another input has been replaced.
    pub fn attach_to(&mut self, first: &Source, rotates: bool) {
        self.inputs.iter_mut().for_each(|input| input.attach_to(first, rotates));
    }

    /// Call before another file becomes A.
    pub fn forget_offsets(&mut self) {
        self.inputs.iter_mut().for_each(|input| input.against.offset = input.first_offset);
    }

    /// Drops all results, since the frames that they came from may change.
    pub fn forget_results(&mut self) {
        self.analysis = None;
        self.worst = WorstFrames::default();
    }

    /// B, as an input for the engine.
    pub fn engine_input(&self) -> (Source, Pairing) {
        (self.b().source.clone(), self.b().pairing.clone())
    }

    /// Call after a change to B's offset, or to what its frames are paired by.
    pub fn pair_anew(&mut self, engine: &mut Engine) {
        self.b_mut().pair_anew(engine.source());
        self.apply_pairing(engine);
    }

    /// Pairing stays by number or by time, since the search may have found that B's stated rate is wrong.
    pub fn set_offset(&mut self, offset: isize, engine: &mut Engine) {
        let b = self.b_mut();
        b.against.offset = Some(offset);
        b.pairing = Pairing { offset, gaps: Default::default(), ..b.pairing };
        self.apply_pairing(engine);
    }

    fn apply_pairing(&mut self, engine: &mut Engine) {
        self.forget_results();
        engine.set_pairing(Instant::now(), INPUT_B, self.b().pairing.clone());
    }

    pub fn find_difference(&mut self, engine: &mut Engine, is_forward: bool) {
        engine.handle(Instant::now(), Input::SetPaused(true));
        self.search = engine.playhead().map(|origin| Search::new(origin, is_forward));
    }

    pub fn find_worst(&mut self, engine: &mut Engine) {
        engine.handle(Instant::now(), Input::SetPaused(true));
        self.worst.ask_for_next(engine.playhead());
    }

    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// Each input has a scoreboard.
    pub fn with_scores<T>(&self, read: impl FnOnce(&[Scoreboard]) -> T) -> Option<T> {
        self.analysis.as_ref().map(|analysis| analysis.scorer.with_scores(read))
    }

    pub fn heat_map(&self) -> Option<&ErrorMap> {
        self.error_map.as_deref().filter(|_| self.shows_heat_map)
    }

    /// Waits for the pair that is being scored, and says how many of B's have been.
    pub fn finish(&self) -> usize {
        self.analysis.as_ref().map_or(0, |analysis| analysis.scorer.finish(self.current))
    }

    /// The latest finding about an RGB B, and the frame of A that it is about.
    pub fn diagnosis(&self) -> Option<&(usize, Diagnosis)> {
        self.analysis.as_ref()?.diagnoser.finding()
    }

    /// What is being waited for, if anything.
    pub fn activity(&self, engine: &Engine) -> Option<String> {
        let (playhead, frames) = (engine.playhead().unwrap_or(0), engine.source().timeline().estimated_len());
        let (scored, aligned) =
            self.with_scores(|boards| (boards[self.current].len(), boards[self.current].aligned))?;
        match &self.search {
            Some(search) => Some(format!("Looking for a difference: frame {}", search.at())),
            None if self.worst.awaits_scores() => {
                Some(format!("Scored {scored} of {frames}; ask again for the worst so far"))
            }
            None => (aligned <= playhead).then(|| format!("Aligning: frame {aligned}")),
        }
    }

    /// How A and B fail to match in shape, length or content.
    pub fn mismatches(&self, engine: &Engine) -> Vec<String> {
        let SecondInput { source, pairing, turning, .. } = self.b();
        let frames = engine.showing().and_then(|a| Some(turning.apply([&a.frame, &a.partner()?.frame])));
        let sizes =
            frames.filter(|[a, b]| a.shown_size() != b.shown_size()).map(|[a, b]| match require_same_shape(&a, &b) {
                Ok(()) => format!("B is scaled from {}", b.shown_size()),
                Err(_) => format!("The sizes differ: A is {} and B is {}", a.shown_size(), b.shown_size()),
            });
        let (mut missing, mut extra) = (FrameRuns::default(), FrameRuns::default());
        missing.extend(pairing.gaps.iter().map(|gap| gap.missing.clone()));
        extra.extend(pairing.gaps.iter().map(|gap| gap.extra.clone()));
        let is_unrelated = self.with_scores(|boards| boards[self.current].is_unrelated) == Some(true);
        let (a, b) = (engine.source().timeline(), source.timeline());
        let is_unequal = a.is_complete() && b.is_complete() && !pairing.ends_together(&a, &b);
        let lengths = match (a.len(), b.len()) {
            _ if !is_unequal => None,
            (1, 1) => None,
            (_, 1) => Some("B is one picture, and goes with every frame of A".into()),
            (a, b) if a == b && !pairing.is_by_time => None,
            (a, b) => Some(format!("The lengths differ: A has {a} frame(s) and B has {b}")),
        };
        let unrelated = is_unrelated.then(|| "A and B seem unrelated".into());
        [unrelated, describe_unpaired(&missing, &extra), sizes, lengths].into_iter().flatten().collect()
    }

    /// What someone who reads the scores should know about how they were taken.
    pub fn caveats(&self, engine: &Engine, color_of_a: &ColorSettings) -> Vec<String> {
        let Some((a, b)) = engine.showing().and_then(|a| Some((a, a.partner()?))) else { return Vec::new() };
        let ([a, b], against) = (self.b().turning.apply([&a.frame, &b.frame]), &self.b().against);
        caveats((&a, color_of_a), (&b, &against.source.color), against.matching)
    }

    /// Keeps alignment, scoring, diagnosis and the searches in step with what is on screen. Call it after each tick.
    pub fn follow(&mut self, engine: &mut Engine, surroundings: Surroundings<'_>) -> Option<Finding> {
        let Surroundings { color_of_a, device, wake, .. } = surroundings;
        let settings: Vec<_> = self.inputs.iter().map(|input| input.settings(color_of_a)).collect();
        let mut analysis =
            self.analysis.take().filter(|analysis| analysis.settings == settings).unwrap_or_else(|| Analysis {
                scorer: Scorer::start(engine.source(), &self.inputs, &settings, device, wake),
                diagnoser: Diagnoser::new(color_of_a, device, wake),
                settings,
                revision: 0,
            });
        self.adopt_alignment(&analysis.scorer, engine, surroundings);
        self.follow_screen(&mut analysis, engine, surroundings.is_untimed);
        let finding = self.follow_searches(&analysis.scorer, engine);
        let is_worthwhile = self.inputs.len() > 1 || !matches!(self.reading, Some((PairScore::Failed(_), _)));
        let fills_plot = self.scores_all && is_worthwhile && (engine.player().is_paused() || self.is_attended);
        analysis.scorer.demand(Demand {
            playhead: engine.playhead().unwrap_or(0),
            is_idle: engine.is_ahead(),
            wants_scores: fills_plot || self.search.is_some() || self.worst.awaits_scores(),
        });
        self.analysis = Some(analysis);
        finding.inspect(|_| wake())
    }

    fn adopt_alignment(&mut self, scorer: &Scorer, engine: &mut Engine, surroundings: Surroundings<'_>) {
        // What a script measures must not depend on how far the search has got.
        let may_wait = !surroundings.is_interactive && (surroundings.is_untimed || engine.player().is_paused());
        if let Some(playhead) = engine.playhead().filter(|_| may_wait) {
            scorer.await_alignment(self.current, playhead + 1);
        }
        let before = self.b().pairing.clone();
        scorer.with_scores(|boards| {
            self.inputs.iter_mut().zip(boards).for_each(|(input, board)| input.pairing = board.pairing.clone());
        });
        if self.b().pairing != before {
            engine.set_pairing(Instant::now(), INPUT_B, self.b().pairing.clone());
            (surroundings.wake)();
        }
    }

    fn follow_screen(&mut self, analysis: &mut Analysis, engine: &Engine, scores_every_frame: bool) {
        let (is_paused, b) = (engine.player().is_paused(), &self.inputs[self.current]);
        // Until a seek lands, the pair on screen may be one of other files, or of another offset.
        let settled = engine.showing().filter(|_| engine.player().goal().is_none());
        if let Some(showing) = settled {
            let wants_map = self.shows_heat_map || self.worst.awaits_map();
            analysis.scorer.offer(self.current, showing, &b.pairing, wants_map, scores_every_frame);
            self.has_news |= analysis.diagnoser.follow(showing, [engine.source(), &b.source], b.turning, is_paused);
        }
        let number = settled.map(|showing| showing.number);
        let (current, latest) = analysis.scorer.with_scores(|boards| {
            let board = &boards[self.current];
            (number.and_then(|number| board.get(number)).cloned(), board.last_shown.clone())
        });
        let revision = analysis.scorer.revision();
        // While playing, the next picture brings the news with it.
        self.has_news |= std::mem::replace(&mut analysis.revision, revision) != revision && is_paused;
        let is_current = current.is_some();
        self.reading = current.or(latest).map(|score| (score, is_current));
        let map = analysis.scorer.error_map(self.current).filter(|(frame, _)| !is_paused || Some(*frame) == number);
        self.error_map = map.map(|(_, map)| map);
    }

    fn follow_searches(&mut self, scorer: &Scorer, engine: &mut Engine) -> Option<Finding> {
        let was_waiting = self.search.is_some() || self.worst.awaits_scores();
        let resting = engine.playhead().filter(|_| engine.player().is_paused());
        self.search.take_if(|search| resting != Some(search.origin()));
        let progress = self.search.as_mut().map(|search| search.advance(scorer, self.current, engine.source()));
        self.search.take_if(|_| progress != Some(Progress::Waiting));
        let region = self.error_map.as_deref().and_then(|map| self.worst.take_region(resting, map));
        let length =
            Some(engine.source().timeline()).filter(|timeline| timeline.is_complete()).map(|timeline| timeline.len());
        let progress = progress
            .or_else(|| scorer.with_scores(|boards| self.worst.advance(resting, &boards[self.current], length)));
        self.has_news |= was_waiting && self.search.is_none() && !self.worst.awaits_scores();
        match progress {
            Some(Progress::Found(frame, message)) => {
                engine.handle(Instant::now(), Input::Seek(Goal::Frame(frame)));
                Some(Finding::Message(message))
            }
            Some(Progress::Ended(why)) => Some(Finding::Message(why)),
            Some(Progress::Waiting) | None => region.map(Finding::Region),
        }
    }
}
