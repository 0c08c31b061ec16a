//! From a frame to the screen: into a pixel buffer, from there into a texture, and onto a quad.

mod aspect;
mod difference;
mod framing;
mod pixel_buffer;
mod quad;
mod resampling;
mod sprites;
mod texture;
mod viewport;

pub use aspect::AspectOverride;
pub use difference::Difference;
pub use framing::{Framing, Rect, Shape};
pub use quad::Quad;
pub use resampling::{Look, Scaling};
pub use sprites::{Sprite, SpriteLayer};
pub use texture::{Route, VideoTexture};
pub use viewport::Viewport;

use crate::base::{Error, Result};
use crate::media::format::Size;
use crate::sys::gl::Gl;

/// Makes a `map_err` closure for an OpenGL failure to do `action`.
fn refused<E: std::fmt::Display>(action: &'static str) -> impl FnOnce(E) -> Error {
    move |error| Error::Display(format!("OpenGL could not {action} ({error})"))
}

/// An RGBA texture with no mipmaps, whose values pass through unchanged.
pub fn plain_texture(gl: &Gl, size: Size) -> Result<glium::Texture2d> {
    use glium::texture::{MipmapsOption, UncompressedFloatFormat};
    let (format, mipmaps) = (UncompressedFloatFormat::U8U8U8U8, MipmapsOption::NoMipmap);
    glium::Texture2d::empty_with_format(gl, format, mipmaps, size.width(), size.height()).map_err(|error| {
        Error::Display(format!(
            "{} has no room for a picture of {size} ({error}); convert can still read it",
            gl.renderer()
        ))
    })
}

/// A texture's RGBA bytes, row 0 first.
pub fn read_texture(texture: &glium::Texture2d) -> Vec<u8> {
    texture.read::<glium::texture::RawImage2d<'_, u8>>().data.into_owned()
}

/// The R, G and B bytes of a region (x, y, width, height) within a texture, row by row.
pub fn read_region(texture: &glium::Texture2d, (left, bottom, width, height): (u32, u32, u32, u32)) -> Vec<[u8; 3]> {
    let image = texture.main_level().first_layer().into_image(None).expect("it is no cube map");
    // glium cuts what it read into rows as long as the whole texture's.
    let rows: Vec<Vec<(u8, u8, u8, u8)>> = image.raw_read(&glium::Rect { left, bottom, width, height });
    rows.into_iter().flatten().map(|(red, green, blue, _)| [red, green, blue]).collect()
}
