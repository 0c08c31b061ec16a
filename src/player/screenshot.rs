//! Saving what was drawn as a PNG.

use std::path::Path;

use glium::{Surface, Texture2d};

use super::Pane;
use super::render::{Framing, Look, Rect, Viewport, plain_texture, read_texture};
use crate::base::{Error, Result};
use crate::media::format::{Orientation, PixelFormat, Size};
use crate::output::{Container, Destination, Inputs, write_png};

/// Draws what the panes show: whole, at its natural size, and without the overlay.
pub fn draw_what_is_shown(mut panes: Vec<Pane<'_>>, viewport: Viewport, look: Look) -> Result<Texture2d> {
    let look = Look { dithers: false, ..look };
    let no_picture = || Error::Invalid("there is no picture yet".into());
    panes.retain(|pane| pane.clip.sides[0] > 0.0);
    let first = panes.first().ok_or_else(no_picture)?;
    let shape = first.screen.shape().ok_or_else(no_picture)?;
    let [width, height] = shape.natural_sides().map(|side| side.round() as u32);
    let framing = Framing { size: shape.size, orientation: shape.orientation, rect: Rect::of_size(width, height) };

    let second = panes.get(1).and_then(|pane| Some((pane, pane.screen.shape()?)));
    let is_side_by_side = second.is_some_and(|(pane, _)| pane.area != first.area);
    let size = Size::new(if is_side_by_side { 2 * width } else { width }, height)?;
    let canvas = plain_texture(&first.screen.gl, size)?;
    let target = &mut canvas.as_surface();
    target.clear_color_srgb(0.0, 0.0, 0.0, 1.0);
    let right_of = |x: f64| Rect { corner: [x, 0.0], ..framing.rect };
    let divider = match (second, first.framing(viewport)) {
        // A wipe divides the window, so the same column of the picture has to be found.
        (Some((pane, _)), Some(Framing { rect, .. })) if !is_side_by_side => {
            ((pane.clip.corner[0] - rect.corner[0]) / rect.sides[0]).clamp(0.0, 1.0) * f64::from(width)
        }
        _ => width.into(),
    };
    first.screen.draw(target, &framing, right_of(divider - f64::from(width)), look)?;
    if let Some((pane, shape)) = second {
        let rect = if is_side_by_side { right_of(divider) } else { framing.rect };
        pane.screen.draw(target, &Framing { rect, ..framing }.for_companion(shape), right_of(divider), look)?;
    }
    Ok(canvas)
}

/// `drawn` has its bottom row first, as OpenGL draws. With `protected`, any other file may be replaced.
pub fn save_texture(drawn: &Texture2d, path: &Path, protected: Option<&Inputs>) -> Result<()> {
    if Container::of(path) != Container::Png {
        return Err(Error::input(path, "a picture is saved as PNG, so its name must end in .png"));
    }
    let size = Size::new(drawn.width(), drawn.height())?;
    let upright = Orientation { swaps_axes: false, flips: [false, true] }.apply(read_texture(drawn), size);
    let rgb: Vec<u8> = upright.chunks(4).flat_map(|rgba| &rgba[..3]).copied().collect();
    let mut file = Destination::create(path, protected.is_some(), protected.unwrap_or(&Inputs::default()))?;
    write_png(&mut file, size, PixelFormat::RGB24, &rgb).map_err(Error::io(path))?;
    file.commit()
}
