//! Shows a caller's picture in another process.

use super::Image;
use super::convert::blaming_no_one;
use crate::base::{Error, Result};
use crate::live;
use crate::media::color::{ColorSettings, ColorTags};
use crate::media::format::PixelFormat;

/// Gives the picture to whatever reads `live:NAME`, and opens a viewer at the first call if nothing does.
///
/// A picture on a GPU is copied on its stream into memory that the viewer shares, and never touches the host. Only the
/// call that opens a viewer waits for it. A slow, paused or dead viewer costs nothing: the newest picture wins.
/// `LUMAPLAY_SHOW=quiet` opens no viewer, and `LUMAPLAY_SHOW=off` makes the call do nothing.
///
/// ```no_run
/// # fn main() -> lumaplay::Result<()> {
/// let pixels = vec![128; 640 * 360];
/// lumaplay::show("mask", &lumaplay::Image::new("gray".parse()?, "640x360".parse()?, &[(&pixels, 640)])?)
/// # }
/// ```
///
/// # Errors
/// [`Error::Invalid`] for a name that is not one line of 1 to 80 bytes, or an option that only the viewer can set;
/// [`Error::Display`] if the viewer does not start; [`Error::Gpu`] if the copy cannot be queued.
pub fn show(name: &str, image: &Image<'_>) -> Result<()> {
    if (ColorSettings { overrides: ColorTags::default(), ..image.settings }) != ColorSettings::default() {
        let cause =
            "a live picture carries its matrix, range, siting, transfer and primaries; set the rest in the viewer";
        return Err(Error::Invalid(cause.into()));
    } else if image.format.name().parse::<PixelFormat>().is_err() {
        return Err(Error::Invalid("a live picture cannot have its channels in this order; put alpha last".into()));
    }
    live::with_readers(name, |sender| image.with_view(|view| sender.send(view, &image.info()))).map_err(blaming_no_one)
}
