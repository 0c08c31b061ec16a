//! Times two passes over a file's frames in GPU memory. The first includes starting the decoders.
//!
//!     cargo run --release --example time_device_frames FILE

use std::env;
use std::error::Error;
use std::time::Instant;

use lumaplay::{RgbFormat, Video};

fn frames_a_second(video: &mut Video) -> lumaplay::Result<f64> {
    let started = Instant::now();
    let frames = video.device_frames().try_fold(0, |count, frame| frame.map(|_| count + 1))?;
    Ok(f64::from(frames) / started.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("name a video file")?;
    let mut video = Video::builder(RgbFormat::Rgba).open(path)?;
    let (first, second) = (frames_a_second(&mut video)?, frames_a_second(&mut video)?);
    println!(r#"{{"first_fps": {first:.1}, "second_fps": {second:.1}}}"#);
    Ok(())
}
