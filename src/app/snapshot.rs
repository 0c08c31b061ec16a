//! Saving the frame or the window as a PNG, under a name that is free.

use std::path::{Path, PathBuf};

use glium::Texture2d;

use super::screen::Screen;
use super::session::Session;
use crate::convert::{Conversion, RgbFormat};
use crate::error::{Error, Result};
use crate::format::{Orientation, PixelFormat, Size};
use crate::output::{Destination, Inputs, free_name, write_png};
use crate::render::read_texture;

/// The picture on screen at its own size.
pub fn save_frame(session: &mut Session, screen: &Screen) -> Result<PathBuf> {
    let (frame, orientation) = screen.picture().ok_or_else(|| Error::Invalid("there is no picture yet".into()))?;
    let plan = Conversion::for_frame(frame, &session.options.source.color, RgbFormat::Rgb24);
    let pixels = session.processors.setup.converter.to_vec(&plan, frame)?;
    save(session, "frame", orientation.shown_size(frame.size()), &orientation.apply(pixels, frame.size()))
}

/// `window` holds what was drawn, bottom row first.
pub fn save_window(session: &Session, window: &Texture2d) -> Result<PathBuf> {
    let size = Size::new(window.width(), window.height())?;
    let upright = Orientation { swaps_axes: false, flips: [false, true] }.apply(read_texture(window), size);
    let pixels: Vec<u8> = upright.chunks(4).flat_map(|rgba| &rgba[..3]).copied().collect();
    save(session, "window", size, &pixels)
}

fn save(session: &Session, kind: &str, size: Size, rgb: &[u8]) -> Result<PathBuf> {
    let number = session.engine.showing().map_or(0, |showing| showing.number);
    let mut name = session.engine.source().path().file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{kind}{number:06}.png"));
    let path = free_name(&session.options.snapshot_folder.join(Path::new(&name)));
    let mut file = Destination::create(&path, false, &Inputs::default())?;
    write_png(&mut file, size, PixelFormat::RGB24, rgb).map_err(Error::io(&path))?;
    file.commit().map(|()| path)
}
