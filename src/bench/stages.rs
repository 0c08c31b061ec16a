//! The stages that a frame passes through, each timed alone beside a plain copy of as many bytes.

use std::time::Instant;

use super::median;
use crate::base::Result;
use crate::frame::{DeviceFrames, Frame};
use crate::media::color::{ColorSettings, Origin, Range};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::player::render::{Framing, Look, Quad, Rect, Route, VideoTexture, plain_texture};
use crate::process::convert::{Conversion, Converter, RgbFormat};
use crate::sys::gl::Gl;

const ROUNDS: usize = 5;
/// Different frames take turns, so that no cache holds the one in use.
const FRAMES: usize = 8;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Stage {
    pub name: String,
    pub bytes: usize,
    pub us: f64,
    /// This is the hardware's limit, where it can be measured separately.
    pub limit_us: Option<f64>,
}

/// Returns the microseconds per frame of `round`, which processes [`FRAMES`] frames.
fn time(mut round: impl FnMut() -> Result<()>) -> Result<f64> {
    round()?;
    let mut timed = || {
        let started = Instant::now();
        round().map(|()| started.elapsed().as_secs_f64() * 1e6 / FRAMES as f64)
    };
    Ok(median((0..ROUNDS).map(|_| timed()).collect::<Result<_>>()?))
}

pub fn time_stages(
    converter: &mut Converter,
    gl: Option<&Gl>,
    route: Option<Route>,
    format: PixelFormat,
    size: Size,
) -> Result<Vec<Stage>> {
    let (layout, mut random) = (Layout::tight(format, size), fastrand::Rng::with_seed(1));
    let mut noise = || {
        let mut bytes = vec![0; layout.frame_bytes()];
        random.fill(&mut bytes);
        Frame::from_bytes(layout, bytes, crate::frame::FrameInfo::plain(format))
    };
    let mut frames = (0..FRAMES).map(|_| noise()).collect::<Result<Vec<_>>>()?;
    let plan = Conversion::for_frame(&frames[0], &ColorSettings::default(), RgbFormat::Rgba);
    let mut stages = vec![on_cpu(&plan, &frames)?];

    if let Some(stream) = converter.stream() {
        let pool = DeviceFrames::default();
        let upload = |_| pool.upload_with(stream, layout, frames[0].info, |_| Ok(())).map(drop);
        let us = time(|| (0..FRAMES).try_for_each(upload).and_then(|()| stream.synchronize()))?;
        stages.push(Stage { name: "pinned copy to the GPU".into(), bytes: layout.frame_bytes(), us, limit_us: None });
        frames = frames.iter().map(|frame| pool.upload(stream, frame)).collect::<Result<_>>()?;
    }
    if let Some(gl) = gl {
        stages.extend(to_screen(converter, gl, route, &plan, &frames)?);
    }
    Ok(stages)
}

fn on_cpu(plan: &Conversion, frames: &[Frame]) -> Result<Stage> {
    let (mut converter, rgb_bytes) = (Converter::cpu(), plan.row_bytes() * plan.size().height() as usize);
    let mut outputs = vec![vec![0; rgb_bytes]; FRAMES];
    let us = time(|| {
        frames
            .iter()
            .zip(&mut outputs)
            .try_for_each(|(frame, out)| converter.to_host(plan, frame, out, plan.row_bytes()))
    })?;

    let (bytes, inputs) = (frames[0].bytes() + rgb_bytes, outputs.clone());
    let half = (bytes / 2).min(rgb_bytes);
    let limit_us = time(|| {
        use rayon::prelude::*;
        outputs.par_iter_mut().zip(&inputs).for_each(|(to, from)| to[..half].copy_from_slice(&from[..half]));
        Ok(())
    })?;
    Ok(Stage {
        name: format!("CPU converter, {} thread(s)", rayon::current_num_threads()),
        bytes,
        us,
        limit_us: Some(limit_us),
    })
}

fn to_screen(
    converter: &mut Converter,
    gl: &Gl,
    route: Option<Route>,
    plan: &Conversion,
    frames: &[Frame],
) -> Result<[Stage; 3]> {
    let (size, mut video) = (plan.size(), VideoTexture::new(gl, route));
    let alone_us =
        time(|| frames.iter().try_for_each(|frame| video.load(converter, plan, frame)).map(|()| gl.finish()))?;
    // Plans alternate too, or the frames would still be in the pixel buffer from the previous round.
    let mut other = ColorSettings::default();
    other.overrides.range = Some(Origin::Option.says(Range::Full));
    let mut plans = [Conversion::for_frame(&frames[0], &other, RgbFormat::Rgba), plan.clone()].into_iter().cycle();
    let ahead_us = time(|| {
        let plan = plans.next().expect("a cycle has no end");
        (0..FRAMES)
            .try_for_each(|at| video.load_ahead(converter, &plan, &frames[at], &frames[at + 1..]))
            .map(|()| gl.finish())
    })?;
    let (texture, route) = video.texture().zip(video.route()).expect("frames were loaded");

    let (quad, target, rect) = (Quad::new(gl), plain_texture(gl, size)?, Rect::of_size(size.width(), size.height()));
    let framing = Framing { size, orientation: Default::default(), rect };
    let draw = |_| quad.draw(&mut target.as_surface(), texture, &framing, rect, Look::EXACT);
    let draw_us = time(|| (0..FRAMES).try_for_each(draw).map(|()| gl.finish()))?;

    let bytes = size.pixels() * 4;
    Ok([
        Stage { name: format!("to the texture by {route}, one frame"), bytes, us: alone_us, limit_us: None },
        Stage { name: format!("to the texture by {route}, playing"), bytes, us: ahead_us, limit_us: None },
        Stage { name: "draw the quad".into(), bytes, us: draw_us, limit_us: None },
    ])
}
