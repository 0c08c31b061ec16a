//! The whole pipeline with no window: each frame is drawn offscreen, at its own size.

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use glium::Texture2d;

use super::render::{Look, Rect, plain_texture};
use super::{Command, PlayOptions, Reply, Screen, Session, Snapshot};
use crate::base::Result;
use crate::decode::Wake;
use crate::sys::gl::Gl;

/// It must stay on the thread that started it.
pub struct Offscreen {
    pub session: Session,
    screen: Screen,
    target: Option<Texture2d>,
}

impl Offscreen {
    /// Ends [`Self::sleep_until`] on this thread.
    pub fn wake() -> Wake {
        let this_thread = thread::current();
        Arc::new(move || this_thread.unpark())
    }

    pub fn start(options: PlayOptions) -> Result<Self> {
        let (gpu, route) = (options.choices.gpu.unwrap_or(0), options.route);
        let session = Session::start(options, Self::wake())?;
        Ok(Self { session, screen: Screen::new(Gl::headless(gpu)?, route), target: None })
    }

    pub fn execute(&mut self, command: Command) -> Result<Reply> {
        self.session.execute(command, &self.screen)
    }

    /// Moves playing on and draws, and says when to do so again.
    pub fn update(&mut self) -> Result<Option<Instant>> {
        let tick = self.session.update(Instant::now(), &mut self.screen)?;
        // Warnings have been logged, and there is nowhere to show the rest.
        self.session.take_notes();
        if tick.has_changed {
            self.draw()?;
        }
        Ok(tick.deadline)
    }

    pub fn sleep_until(deadline: Option<Instant>) {
        match deadline {
            Some(deadline) => thread::park_timeout(deadline.saturating_duration_since(Instant::now())),
            None => thread::park(),
        }
    }

    /// Plays until `is_done`, or at the latest until `limit`, and then waits for the GPU to finish drawing.
    pub fn run_until(&mut self, limit: Option<Instant>, is_done: impl Fn(&Snapshot<'_>) -> bool) -> Result<()> {
        loop {
            let deadline = self.update()?;
            self.session.take_events();
            if is_done(&self.session.snapshot()) || limit.is_some_and(|limit| Instant::now() >= limit) {
                self.finish_drawing();
                return Ok(());
            }
            Self::sleep_until(deadline.into_iter().chain(limit).min());
        }
    }

    pub fn finish_drawing(&self) {
        self.screen.gl.finish();
    }

    fn draw(&mut self) -> Result<()> {
        let Some((frame, orientation)) = self.screen.picture() else { return Ok(()) };
        let (size, started) = (orientation.shown_size(frame.size()), Instant::now());
        let target = match &mut self.target {
            Some(target) if target.dimensions() == (size.width(), size.height()) => target,
            outdated => outdated.insert(plain_texture(&self.screen.gl, size)?),
        };
        self.screen.area = Rect::of_size(size.width(), size.height());
        let snapshot = self.session.snapshot();
        if snapshot.comparison.is_some() {
            for pane in snapshot.panes(&self.screen, self.screen.area) {
                pane.draw(&mut target.as_surface(), snapshot.settings.viewport, Look::EXACT)?;
            }
        } else {
            self.screen.draw_unscaled(&mut target.as_surface())?;
        }
        self.screen.gl.flush();
        self.session.note_drawn(&self.screen, started.elapsed());
        Ok(())
    }
}
