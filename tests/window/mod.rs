//! The real window under Xvfb and Mesa, with real key events and the pixels on screen.

mod controls;
mod desktop;
mod finish;
mod picture;
mod scaling;

use crate::common::Folder;
use crate::common::clips::count;

/// A folder with `count.mp4`: 100 frames at `rate`, each of which tells its number.
fn with_count(rate: usize) -> Folder {
    let folder = Folder::new();
    folder.make(&count(100, rate), "-c:v libx264 -preset veryfast -qp 4 -g 30 count.mp4");
    folder
}
