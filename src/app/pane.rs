//! A picture in its part of the window.

use glium::Surface;

use super::screen::Screen;
use crate::error::Result;
use crate::render::{Framing, Rect, Viewport};

#[derive(Clone, Copy)]
pub struct Pane<'a> {
    /// Heads its values in the probe when there are several.
    pub name: &'static str,
    pub screen: &'a Screen,
    /// What the picture is fitted to.
    pub area: Rect,
    /// The part of `area` in which it shows. A hidden pane has an empty one, and is still probed.
    pub clip: Rect,
}

impl<'a> Pane<'a> {
    /// The pictures that share `area`. Drawing, the mouse, the grids and the probe all go by this.
    pub fn arrange(screen: &'a Screen, area: Rect) -> Vec<Self> {
        vec![Self { name: "", screen, area, clip: area }]
    }

    /// `None` before its first picture.
    pub fn framing(&self, viewport: Viewport) -> Option<Framing> {
        Some(viewport.framing(self.screen.shape()?, self.area))
    }

    pub fn draw(&self, target: &mut impl Surface, viewport: Viewport) -> Result<()> {
        self.framing(viewport).map_or(Ok(()), |framing| self.screen.draw(target, &framing, self.clip))
    }
}
