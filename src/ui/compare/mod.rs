//! Playing against a second input, B: how the two are laid out, scored and diagnosed.

mod background;
pub mod controls;
mod examiner;
mod layout;
mod scoreboard;
mod scorer;
mod search;

use std::path::PathBuf;
use std::time::Instant;

pub use layout::{Layout, Mode};
pub use scoreboard::{Measure, Outcome, Scoreboard};

use self::examiner::Examiner;
use self::scorer::{Scorer, Terms};
use self::search::{Progress, Search};
use super::screen::Screen;
use super::session::Session;
use crate::analysis::diagnose::Diagnosis;
use crate::analysis::pairing::{PairBy, Pairing, Turning, caveats, open_second};
use crate::base::Result;
use crate::media::format::Orientation;
use crate::player::engine::{Engine, Showing};
use crate::player::playback::{Goal, Input};
use crate::source::{Source, SourceOptions};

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
    pub layout: Layout,
}

/// The work in the background. It starts afresh whenever its results would no longer hold.
struct Analysis {
    terms: Terms,
    scorer: Scorer,
    examiner: Examiner,
    /// The scoreboard's revision when the window last heard of it.
    revision: u64,
}

pub struct Comparison {
    pub against: Against,
    pub source: Source,
    /// Whether frames that have not been shown are scored too.
    pub scores_all: bool,
    pub plotted: Measure,
    /// The user has just moved the pointer or sought, and so may be looking at the plot.
    pub is_attended: bool,
    /// The overlay is out of date.
    pub has_news: bool,
    /// The latest outcome, and whether it is that of the pair on screen.
    pub reading: Option<(Outcome, bool)>,
    pairing: Pairing,
    turning: Turning,
    analysis: Option<Analysis>,
    search: Option<Search>,
}

impl Comparison {
    /// Opens B and plays against it from here on, in place of any earlier B.
    pub fn begin(session: &mut Session, mut against: Against) -> Result<()> {
        let (first, options) = (session.engine.source(), &session.options.source);
        let shown = session.engine.showing().map(|showing| showing.frame.size());
        // Stored samples cannot differ between two readings of one file's colour.
        against.as_rgb |= against.path == first.path()
            && (&against.source.raw, against.source.stream) == (&options.raw, options.stream);
        let stored = shown.or(first.declared_shape().map(|(size, _)| size));
        let source = open_second(first, stored, &against.path, &mut against.source, session.options.rotates)?;
        session.mention_doubts(&source);
        session.comparison = Some(Self {
            pairing: pairing(&against, session.engine.source(), &source),
            turning: Turning::default(),
            against,
            source,
            scores_all: true,
            plotted: Measure::Psnr,
            is_attended: false,
            has_news: false,
            reading: None,
            analysis: None,
            search: None,
        });
        attach(session)
    }

    pub fn pairing(&self) -> Pairing {
        self.pairing
    }

    /// Drops all results, for when the frames that they came from may have changed.
    pub fn forget(&mut self) {
        self.analysis = None;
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
        self.analysis.as_ref()?.examiner.finding()
    }

    /// The frame that the search for a difference has got to, while there is one.
    pub fn searched(&self) -> Option<usize> {
        self.search.as_ref().map(Search::at)
    }

    /// How the two inputs fail to match in size or length.
    pub fn mismatches(&self, engine: &Engine) -> Vec<String> {
        let sizes = engine.showing().and_then(|a| Some(self.turning.apply([&a.frame, &a.partner.as_ref()?.frame])));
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
    pub fn caveats(&self, session: &Session) -> Vec<String> {
        let Some((a, b)) = session.engine.showing().and_then(|a| Some((a, a.partner.as_ref()?))) else {
            return Vec::new();
        };
        let Against { source, as_rgb, .. } = &self.against;
        caveats((&a.frame, &session.options.source.color), (&b.frame, &source.color), *as_rgb)
    }
}

fn pairing(against: &Against, a: &Source, b: &Source) -> Pairing {
    let by = against.pair_by.unwrap_or_else(|| PairBy::suited_to(a, b));
    Pairing { by, offset: against.offset, repeats_still: true }
}

/// Tells the session's engine of its B, or that there is none.
pub fn attach(session: &mut Session) -> Result<()> {
    let second = session.comparison.as_mut().map(|comparison| {
        comparison.forget();
        comparison.pairing = pairing(&comparison.against, session.engine.source(), &comparison.source);
        comparison.turning = Turning::suited_to(session.engine.source(), &comparison.source, session.options.rotates);
        (comparison.source.clone(), comparison.pairing)
    });
    session.engine.set_second(Instant::now(), second, &session.processors.setup.decoding)
}

/// How the picture of `showing` is turned on screen, and how its partner is.
pub fn orientations(session: &Session, showing: &Showing) -> [Orientation; 2] {
    let alone = if session.options.rotates { Turning::Own } else { Turning::Off };
    let turning = session.comparison.as_ref().map_or(alone, |comparison| comparison.turning);
    let partner = showing.partner.as_ref().map(|partner| partner.frame.info.orientation);
    turning.orientations([showing.frame.info.orientation, partner.unwrap_or_default()])
}

/// Puts the partner of `showing` on the screen, which holds `showing` already.
pub fn load(session: &mut Session, screen: &mut Screen, showing: &Showing) -> Result<()> {
    let Some((comparison, partner)) = session.comparison.as_ref().zip(showing.partner.as_ref()) else {
        screen.unload_second();
        return Ok(());
    };
    let [_, orientation] = orientations(session, showing);
    let (second, color) = (screen.second_mut(session.options.route)?, comparison.against.source.color);
    second.load(&mut session.processors.setup.converter, partner, &color, session.view, orientation)?;
    screen.show_difference(comparison.against.layout.difference_gain())
}

/// Keeps scoring, diagnosis and the search in step with what is on screen. Call it after each tick.
pub fn follow(session: &mut Session) {
    let Session { comparison: Some(comparison), engine, options, processors, wake, .. } = session else { return };
    if processors.is_starting() {
        return;
    }
    let Comparison { against, source, pairing, turning, analysis, search, has_news, reading, .. } = comparison;
    let player = engine.player();
    let colors = [options.source.color, against.source.color];
    let terms = Terms { colors, pairing: *pairing, turning: *turning, as_rgb: against.as_rgb };
    analysis.take_if(|analysis| analysis.terms != terms);
    let analysis = analysis.get_or_insert_with(|| Analysis {
        scorer: Scorer::start([engine.source(), source], terms, &processors.setup.decoding, wake),
        examiner: Examiner::new(colors[0], &processors.setup.decoding, wake),
        terms,
        revision: 0,
    });

    // Until a seek lands, the pair on screen may be one of other files, or of another offset.
    let settled = engine.showing().filter(|_| player.goal().is_none());
    if let Some(showing) = settled {
        analysis.scorer.offer(showing, options.is_untimed);
        *has_news |= analysis.examiner.follow(showing, source, *turning, player.is_paused());
    }
    let (revision, current, latest) = analysis.scorer.with_scores(|scores| {
        (scores.revision(), settled.and_then(|showing| scores.get(showing.number)).cloned(), scores.last_shown.clone())
    });
    // While playing, the next picture brings the news with it.
    *has_news |= std::mem::replace(&mut analysis.revision, revision) != revision && player.is_paused();
    let is_current = current.is_some();
    *reading = current.or(latest).map(|outcome| (outcome, is_current));

    let playhead = player.playhead(&engine.source().timeline());
    let was_searching = search.is_some();
    search.take_if(|search| !player.is_paused() || playhead != Some(search.origin()));
    let progress = search.as_mut().map(|search| search.advance(&analysis.scorer, engine.source()));
    search.take_if(|_| progress != Some(Progress::Waiting));
    *has_news |= was_searching && search.is_none();
    let is_worthwhile = !matches!(reading, Some((Outcome::Failed(_), _)));
    let is_watched = player.is_paused() || comparison.is_attended;
    let fills_plot = comparison.scores_all && is_worthwhile && is_watched;
    analysis.scorer.allow_sweep(engine.is_ahead() && (fills_plot || search.is_some()));

    match progress {
        Some(Progress::Found(frame)) => {
            session.handle(Input::Seek(Goal::Frame(frame)));
            session.say(format!("Frame {frame} differs"));
            (session.wake)();
        }
        Some(Progress::Ended(why)) => session.say(why),
        Some(Progress::Waiting) | None => {}
    }
}
