//! A session as panels and remote clients see it.

use glium::Surface;

use super::{Session, Settings};
use crate::base::Result;
use crate::media::coding::Coding;
use crate::media::color::Color;
use crate::player::compare::Comparison;
use crate::player::engine::{Engine, Showing};
use crate::player::inspector::Inspector;
use crate::player::monitor::Measurement;
use crate::player::playlist::Playlist;
use crate::player::render::{Rect, Viewport};
use crate::player::statistics::Statistics;
use crate::player::subtitles::Subtitles;
use crate::player::{Pane, PlayOptions, Screen};
use crate::process::convert::Converter;
use crate::source::Source;
use crate::sys::ass::Page;
use crate::sys::ffmpeg::Chapter;

/// Nothing can be changed through it.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub options: &'a PlayOptions,
    pub settings: &'a Settings,
    pub engine: &'a Engine,
    pub playlist: &'a Playlist,
    pub subtitles: &'a Subtitles,
    pub chapters: &'a [Chapter],
    pub comparison: Option<&'a Comparison>,
    /// These are the quantisers and motion vectors of A and of B, if they are wanted and known.
    pub codings: [Option<&'a Coding>; 2],
    pub measurement: Option<&'a Measurement>,
    pub statistics: &'a Statistics,
    /// The probe asks it how a pixel came about.
    pub converter: &'a Converter,
    /// The last file has played to its end.
    pub has_finished: bool,
    /// The picture on screen is the one that was asked for, drawn by the final route.
    pub is_settled: bool,
    pub has_quit: bool,
}

impl Session {
    pub fn snapshot(&self) -> Snapshot<'_> {
        let player = self.engine.player();
        let is_loaded = player.goal().is_none() && self.startup.is_none() && !self.needs_loading;
        Snapshot {
            options: &self.options,
            settings: &self.settings,
            engine: &self.engine,
            playlist: &self.playlist,
            subtitles: &self.subtitles,
            chapters: &self.chapters,
            comparison: self.comparison.as_ref(),
            codings: self.inspectors.each_ref().map(Inspector::coding),
            measurement: self.monitor.latest.as_ref(),
            statistics: &self.statistics,
            converter: &self.converter,
            has_finished: player.has_ended() && (self.is_over || self.playlist.len() == 1),
            is_settled: is_loaded
                && !self.engine.awaits_neighbours()
                && (!player.is_paused() || self.subtitles.is_ready()),
            has_quit: self.has_quit,
        }
    }
}

impl Snapshot<'_> {
    /// Whether it is paused on the frame that was asked for.
    pub fn is_at_rest(&self) -> bool {
        self.is_settled && self.engine.player().is_paused() && !self.engine.player().has_ended()
    }

    /// How the frame on screen is read.
    pub fn color(&self) -> Option<Color> {
        self.engine.showing().map(|showing| showing.frame.color(&self.settings.source.color))
    }

    /// A and B, each with its frame on screen if it has one.
    pub fn sides(&self) -> impl Iterator<Item = (&'static str, &Source, Option<&Showing>)> {
        let showing = self.engine.showing();
        let b = self.comparison.map(|comparison| ("B", &comparison.b().source, showing.and_then(Showing::partner)));
        [(if b.is_some() { "A" } else { "" }, self.engine.source(), showing)].into_iter().chain(b)
    }

    /// The chapter that the playhead is in.
    pub fn chapter(&self) -> Option<usize> {
        let position = self.engine.position();
        self.chapters.partition_point(|chapter| chapter.time <= position).checked_sub(1)
    }

    /// Draws them where the picture is when it is fitted to `area`, so that zooming leaves them readable. The rows from
    /// `first_covered_row` on are hidden.
    pub fn draw_subtitles(
        &self,
        screen: &Screen,
        target: &mut impl Surface,
        area: Rect,
        first_covered_row: f64,
    ) -> Result<()> {
        let Some(shape) = screen.shape() else { return Ok(()) };
        let (over, stored) = (Viewport::default().framing(shape, area).rect, shape.orientation.shown_size(shape.size));
        let page = Page {
            sides: over.sides.map(|side| side as u32),
            stored_sides: [stored.width(), stored.height()],
            covered_rows: (over.far_corner()[1] - first_covered_row).clamp(0.0, over.sides[1]) as u32,
        };
        self.subtitles.sprites(page).map_or(Ok(()), |sprites| screen.draw_sprites(target, &sprites, over))
    }

    /// The pictures of `screen` in their parts of `area`.
    pub fn panes<'s>(&self, screen: &'s Screen, area: Rect) -> Vec<Pane<'s>> {
        Pane::arrange(screen, area, self.comparison.map(|comparison| comparison.layout))
    }
}
