//! How large the window opens.

use winit::dpi::LogicalSize;
use winit::event_loop::ActiveEventLoop;

use super::overlay::COMPARING_HEIGHT;
use crate::media::format::Orientation;
use crate::player::Snapshot;
use crate::player::render::Shape;

/// A portrait video gets a window that is as wide as this is high.
const SMALLEST_AT_START: [f64; 2] = [640.0, 360.0];
/// A video that is larger than the monitor gets this share of it.
const LARGEST_SHARE: f64 = 0.9;

/// One pixel of the screen for each of the video, if that is neither tiny nor larger than the monitor.
/// It is in logical units, since on Wayland a window learns its scale factor only once it is open.
pub fn starting_size(events: &ActiveEventLoop, snapshot: &Snapshot<'_>) -> LogicalSize<f64> {
    let source = snapshot.engine.source();
    let orientation = if snapshot.options.rotates { source.orientation() } else { Orientation::default() };
    let monitor = events.primary_monitor().or_else(|| events.available_monitors().next());
    let density = monitor.as_ref().map_or(1.0, |monitor| monitor.scale_factor());
    let room: [f64; 2] = monitor.map_or([f64::INFINITY; 2], |monitor| monitor.size().to_logical::<f64>(density).into());
    let natural = source.declared_shape().map_or([0.0; 2], |(size, aspect)| {
        let aspect = snapshot.settings.aspect.pixel_aspect(size, aspect);
        Shape { size, aspect, orientation }.natural_sides().map(|side| side / density)
    });
    let bars = [0.0, if snapshot.comparison.is_some() { COMPARING_HEIGHT.into() } else { 0.0 }];
    let fit = |share: f64| [0, 1].map(|axis| (room[axis] * share - bars[axis]).max(1.0) / natural[axis]);
    let is_too_large = fit(1.0).iter().any(|&scale| scale < 1.0);
    let scale = if is_too_large { fit(LARGEST_SHARE).into_iter().fold(1.0, f64::min) } else { 1.0 };
    let smallest = match natural[1] > natural[0] && snapshot.comparison.is_none() {
        true => [SMALLEST_AT_START[1], SMALLEST_AT_START[1] * natural[1] / natural[0]],
        false => SMALLEST_AT_START,
    };
    let side = |axis: usize| {
        let least = (smallest[axis] + bars[axis]).min(room[axis] * LARGEST_SHARE);
        (natural[axis] * scale + bars[axis]).max(least)
    };
    LogicalSize::new(side(0), side(1))
}
