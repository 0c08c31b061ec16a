//! One step of the session: the engine moves on, and the screen and the instruments follow it.

use std::time::Instant;

use super::{EndReason, PlayerEvent, Session, Settings};
use crate::analysis::pairing::Turning;
use crate::base::Result;
use crate::player::engine::{Showing, Tick};
use crate::player::monitor::Coverage;
use crate::player::playlist::Playlist;
use crate::player::screen::Screen;
use crate::player::startup::Startup;

impl Session {
    /// Moves on to `now` and brings the screen's texture up to date.
    pub fn update(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        if self.options.is_interactive {
            self.update_and_reload(now, screen)
        } else {
            self.advance_or_retreat(now, screen)
        }
    }

    pub(super) fn advance_or_retreat(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        self.advance(now, screen).or_else(|error| {
            self.retreat(error)?;
            Ok(Tick { has_changed: false, deadline: Some(now) })
        })
    }

    pub(super) fn tick(&mut self, now: Instant) -> Result<Tick> {
        self.choose_part_of_file(now);
        let player = self.engine.player();
        let (was_seeking, had_ended) = (player.goal().is_some(), player.has_ended());
        let tick = self.engine.tick(now, self.settings.deinterlace, self.startup.is_some())?;
        if was_seeking && self.engine.player().goal().is_none() {
            self.events.push(PlayerEvent::PlaybackRestarted);
        }
        if !had_ended && self.engine.player().has_ended() {
            self.events.push(PlayerEvent::FileEnded(EndReason::PlayedToEnd));
            self.forget_place();
        }
        self.pace_scans();
        Ok(tick)
    }

    fn advance(&mut self, now: Instant, screen: &mut Screen) -> Result<Tick> {
        if let Some(started) = self.startup.as_ref().map(Startup::poll).transpose()?.flatten() {
            (self.device, self.converter) = started;
            self.startup = None;
            self.restart_decoding();
            // This tick only sets the decoders going, as their cache is empty.
            self.tick(now)?;
            screen.video.prepare_for(&self.converter);
            if let Some(gpu) = self.device.context().filter(|_| self.options.is_interactive) {
                self.monitor.load_kernels(gpu)?;
            }
        }
        if !self.may_work() {
            return Ok(Tick::default());
        }
        if self.engine.player().has_ended() && self.playlist.len() > 1 && !self.is_over {
            self.is_over = !self.step_file(self.engine.player().speed() > 0.0, Playlist::step);
        }
        let mut tick = self.tick(now)?;
        if let Some(note) = self.engine.sound().and_then(|sound| sound.take_note()) {
            log::info!("{note}");
            self.say(note);
        }
        self.is_over &= self.engine.player().has_ended();
        if self.engine.player().has_ended() && !self.snapshot().has_finished {
            tick.deadline = Some(now);
        }
        tick.has_changed |= std::mem::take(&mut self.needs_loading);
        if let Some(showing) = self.engine.showing().filter(|_| tick.has_changed).cloned() {
            self.load(screen, &showing)?;
            self.note_loaded(screen, &showing);
        }
        self.follow_subtitles();
        self.follow_comparison(screen);
        self.inspect();
        self.measure()?;
        Ok(tick)
    }

    fn inspect(&mut self) {
        let (&Settings { shows_qp, shows_vectors, wants_qp, .. }, player) = (&self.settings, self.engine.player());
        let is_wanted = shows_qp || shows_vectors || (wants_qp && player.is_paused());
        // Until a seek lands, the picture on screen may be one of another input.
        if is_wanted && player.goal().is_some() {
            return;
        }
        let a = self.engine.showing().filter(|_| is_wanted);
        let b = self.comparison.as_ref().map(|comparison| &comparison.b().source).zip(a.and_then(Showing::partner));
        for (inspector, shown) in self.inspectors.iter_mut().zip([a.map(|a| (self.engine.source(), a)), b]) {
            let wanted = shown.map(|(source, showing)| (source, showing.number));
            self.has_news |= inspector.follow(wanted, !player.is_paused(), &self.wake);
        }
    }

    fn measure(&mut self) -> Result<()> {
        let Some(showing) = self.engine.showing() else { return Ok(()) };
        let coverage = match (self.settings.shows_scopes, self.options.is_untimed) {
            (true, true) => Coverage::Every,
            (true, false) => Coverage::Newest,
            (false, false) if self.options.is_interactive => Coverage::SpotChecks,
            (false, _) => Coverage::None,
        };
        if self.monitor.follow(&showing.frame, self.device.context(), coverage)?
            && let Some(doubt) = self.monitor.latest.as_ref().and_then(|it| it.contradiction(&self.settings.source.color))
            // Its figure changes from frame to frame, so it is not the text that is remembered.
            && self.warned.insert(format!("{}: range", self.engine.source().name()))
        {
            self.warn(doubt);
        }
        Ok(())
    }

    /// Converts the picture and its partner into the screen's textures.
    fn load(&mut self, screen: &mut Screen, showing: &Showing) -> Result<()> {
        let alone = if self.options.rotates { Turning::Own } else { Turning::Off };
        let turning = self.comparison.as_ref().map_or(alone, |comparison| comparison.b().turning);
        let of_partner = showing.partner().map(|partner| partner.frame.info.orientation).unwrap_or_default();
        let [own, of_partner] = turning.orientations([showing.frame.info.orientation, of_partner]);
        let (Settings { source, view, aspect, .. }, may_dither) = (&self.settings, self.options.is_interactive);
        screen.aspect = *aspect;
        screen.load(&mut self.converter, showing, &source.color, *view, own, may_dither)?;
        let Some((comparison, partner)) = self.comparison.as_ref().zip(showing.partner()) else {
            screen.unload_second();
            return Ok(());
        };
        let second = screen.second_mut(self.options.route);
        second.aspect = *aspect;
        second.load(
            &mut self.converter,
            partner,
            &comparison.b().against.source.color,
            *view,
            of_partner,
            may_dither,
        )?;
        screen.show_difference(comparison.layout.difference_gain())
    }
}
