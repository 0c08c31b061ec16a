//! Reads a video's frames as RGB: one by its number into host memory, then all of them on the GPU if there is one.

use std::env;
use std::error::Error;

use lumaplay::{RgbFormat, Video};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: read_frames FILE")?;
    let mut video = Video::builder(RgbFormat::Rgb24).open(path)?;
    let count = video.frame_count()?;
    println!("{count} frames at {} a second", video.frame_rate());

    let middle = video.frame(count / 2)?;
    let pixel = &middle.pixels[..3];
    println!("frame {} is {}, comes at {:?} and starts with {pixel:?}", middle.number, middle.size, middle.time);

    for frame in video.device_frames() {
        match frame {
            // A kernel of yours would read `frame.pixels.address()` here.
            Ok(frame) => println!("frame {} is at {:#x} on the GPU", frame.number, frame.pixels.address()),
            Err(lumaplay::Error::Gpu(reason)) => println!("{reason}"),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
