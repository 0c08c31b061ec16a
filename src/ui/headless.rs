//! The whole pipeline with no window: each frame is drawn offscreen, at its own size.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use glium::Texture2d;

use super::pane::Pane;
use super::screen::Screen;
use super::session::Session;
use super::{PlayOptions, Summary};
use crate::base::Result;
use crate::player::render::{Rect, plain_texture};
use crate::sys::gl::Gl;

pub struct Headless {
    pub session: Session,
    screen: Screen,
    target: Option<Texture2d>,
}

impl Headless {
    /// It must stay on this thread.
    pub fn start(options: PlayOptions) -> Result<Self> {
        let (this_thread, gpu, route) = (thread::current(), options.choices.gpu.unwrap_or(0), options.route);
        let session = Session::start(options, Arc::new(move || this_thread.unpark()))?;
        Ok(Self { session, screen: Screen::new(Gl::headless(gpu)?, route)?, target: None })
    }

    /// Plays until `is_done`, or at the latest until `limit`, and then waits for the GPU to finish drawing.
    pub fn run_until(&mut self, limit: Option<Instant>, is_done: impl Fn(&Session) -> bool) -> Result<()> {
        loop {
            let tick = self.session.update(Instant::now(), &mut self.screen)?;
            self.session.notes.clear();
            if tick.has_changed {
                self.draw()?;
            }
            let now = Instant::now();
            if is_done(&self.session) || limit.is_some_and(|limit| now >= limit) {
                self.screen.gl.finish();
                return Ok(());
            }
            match tick.deadline.into_iter().chain(limit).min() {
                Some(deadline) => thread::park_timeout(deadline.saturating_duration_since(now)),
                None => thread::park(),
            }
        }
    }

    fn draw(&mut self) -> Result<()> {
        let Some((frame, orientation)) = self.screen.picture() else { return Ok(()) };
        let (size, started) = (orientation.shown_size(frame.size()), Instant::now());
        let target = match &mut self.target {
            Some(target) if target.dimensions() == (size.width(), size.height()) => target,
            outdated => outdated.insert(plain_texture(&self.screen.gl, size)?),
        };
        if self.session.comparison.is_some() {
            let panes = Pane::arrange(&self.screen, Rect::of_size(size.width(), size.height()), &self.session);
            panes.iter().try_for_each(|pane| pane.draw(&mut target.as_surface(), self.session.viewport))?;
        } else {
            self.screen.draw_unscaled(&mut target.as_surface())?;
        }
        self.screen.gl.flush();
        self.session.note_drawn(&self.screen, started.elapsed());
        Ok(())
    }
}

/// Plays to the end, or if paused, until the frame is drawn.
pub fn play_headless(options: PlayOptions) -> Result<Summary> {
    let mut headless = Headless::start(options)?;
    headless.run_until(None, |session| session.has_finished() || session.is_at_rest())?;
    Ok(headless.session.summary())
}
