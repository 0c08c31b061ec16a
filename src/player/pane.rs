//! A picture in its part of the window.

use glium::Surface;

use super::compare::CompareLayout;
use super::screen::Screen;
use crate::base::Result;
use crate::player::render::{Framing, Look, Rect, Viewport};

#[derive(Clone, Copy)]
pub struct Pane<'a> {
    /// The name heads its values in the probe when there are several.
    pub name: &'static str,
    pub screen: &'a Screen,
    /// Zoom and pan are relative to this screen, which is the first pane's.
    pub guide: &'a Screen,
    /// The picture is fitted to this area.
    pub area: Rect,
    /// The part of `area` in which it shows. A hidden pane has an empty one, and is still probed.
    pub clip: Rect,
}

impl<'a> Pane<'a> {
    /// Lays out the pictures that share `area`. Drawing, the mouse, the grids and the probe all use this layout.
    pub fn arrange(screen: &'a Screen, area: Rect, layout: Option<CompareLayout>) -> Vec<Self> {
        let Some(layout) = layout else {
            return vec![Self { name: "", screen, guide: screen, area, clip: area }];
        };
        let places = layout.places(area, screen.second().is_some());
        let pane = |((name, own), (area, clip)): ((_, Option<_>), _)| {
            Some(Self { name, screen: own?, guide: screen, area, clip })
        };
        [("A", Some(screen)), ("B", screen.second())].into_iter().zip(places).filter_map(pane).collect()
    }

    /// Returns `None` until a picture is loaded.
    pub fn framing(&self, viewport: Viewport) -> Option<Framing> {
        Some(viewport.framing(self.guide.shape()?, self.area).for_companion(self.screen.shape()?))
    }

    pub fn draw(&self, target: &mut impl Surface, viewport: Viewport, look: Look) -> Result<()> {
        self.framing(viewport).map_or(Ok(()), |framing| self.screen.draw(target, &framing, self.clip, look))
    }
}
