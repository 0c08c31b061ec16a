//! Times one pass over a file's frames in GPU memory, from the open file to its last frame.
//!
//!     cargo run --release --example time_device_frames FILE

use std::env;
use std::error::Error;
use std::time::Instant;

use lumaplay::{RgbFormat, Video};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("name a video file")?;
    let mut video = Video::builder(RgbFormat::Rgba).open(path)?;
    let started = Instant::now();
    let frames = video.device_frames().try_fold(0, |count, frame| frame.map(|_| count + 1))?;
    println!(r#"{{"frames": {frames}, "fps": {:.1}}}"#, f64::from(frames) / started.elapsed().as_secs_f64());
    Ok(())
}
