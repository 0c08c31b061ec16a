//! How fast a whole file becomes RGB, with no display in the way. It times the library's own iterators.

use std::time::Instant;

use crate::api::{RgbFormat, Video};
use crate::base::Result;
use crate::decode::Device;
use crate::source::{Source, SourceOptions};

/// Returns the frames a second over the first `count`, once `warm_up` frames have started the decoders.
pub fn decode_convert_fps(
    source: &Source,
    options: &SourceOptions,
    device: &Device,
    warm_up: usize,
    count: usize,
) -> Result<f64> {
    let mut builder = Video::builder(RgbFormat::Rgba);
    builder.source = options.clone();
    let mut video = Video::new(source.clone(), device.clone(), builder);
    let read = |video: &mut Video, count| match device.converts_on_gpu() {
        true => video.device_frames().take(count).try_for_each(|frame| frame.map(drop)),
        false => video.frames().take(count).try_for_each(|frame| frame.map(drop)),
    };
    read(&mut video, warm_up)?;
    video.empty_cache();
    let started = Instant::now();
    read(&mut video, count)?;
    Ok(count as f64 / started.elapsed().as_secs_f64())
}
