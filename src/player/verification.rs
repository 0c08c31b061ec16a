//! Checks every converter and display route of this machine against the reference.

use super::RoundTrip;
use super::render::Route;
use crate::analysis::verify::{self, Check};
use crate::base::{Error, Result};
use crate::decode::{Device, FrameList, FrameReader};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{PixelFormat, Size};
use crate::process::convert::Converter;
use crate::source::Source;
use crate::sys::gl::Gl;

/// The display path is tried at odd sizes, and at one that the fast kernels take.
const DISPLAY_SIZES: [(u32, u32); 4] = [(1, 1), (33, 17), (321, 241), (1920, 1080)];

#[derive(Default)]
pub struct Verification {
    pub checks: Vec<Check>,
    /// What this machine cannot do, and so was not checked.
    pub skipped: Vec<String>,
    /// Each route has the index of its converter.
    displays: Vec<(Route, usize, RoundTrip)>,
    /// The CPU's comes first.
    converters: Vec<Converter>,
    gl: Option<Gl>,
}

impl Verification {
    pub fn new(gpu: u32) -> Self {
        match Gl::headless(gpu) {
            Ok(gl) => Self { gl: Some(gl), ..Self::default() },
            Err(error) => Self { skipped: vec![format!("the display path: {error}")], ..Self::default() },
        }
    }

    fn use_device(&mut self, device: &Device) -> Result<()> {
        self.displays.clear();
        self.converters = vec![Converter::cpu()];
        let mut routes = vec![(Route::Upload, 0)];
        if device.converts_on_gpu() {
            self.converters.push(device.converter()?);
            routes.extend([(Route::Readback, 1), (Route::Interop, 1)]);
        } else if let Some(reason) = device.fallback() {
            self.skipped.insert(0, format!("CUDA: {reason}"));
        }
        if let Some(gl) = &self.gl {
            for (route, index) in routes {
                self.displays.push((route, index, RoundTrip::new(gl, route)));
            }
        }
        Ok(())
    }

    pub fn check_built_in_cases(&mut self, device: &Device) -> Result<()> {
        self.use_device(device)?;
        self.checks = verify::run(&mut self.converters, |part| log::info!("checking {part}"))?;
        log::info!("checking the display path");
        let mut random = fastrand::Rng::with_seed(1);
        for (width, height) in DISPLAY_SIZES {
            for format in [PixelFormat::NV12, PixelFormat::P010] {
                let frame = Frame::from_fn(format, Size::new(width, height)?, |_, _, _| random.u16(..));
                self.check_frame(&frame, &ColorSettings::default())?;
            }
        }
        Ok(())
    }

    /// `on_frame` is called after each frame.
    pub fn check_file(
        &mut self,
        device: &mut Device,
        source: &Source,
        list: &FrameList,
        settings: &ColorSettings,
        on_frame: impl Fn(),
    ) -> Result<()> {
        device.run(list, |device, remaining| {
            self.use_device(device)?;
            let mut reader = FrameReader::new(source, device);
            for listed in remaining.frames_of(source) {
                let (number, after) = listed?;
                let frame = reader.read(number, after.upcoming())?.frame;
                frame.color(settings).require_supported().map_err(|error| error.about(source.path()))?;
                self.check_frame(&frame, settings)?;
                *remaining = after;
                on_frame();
            }
            Ok(())
        })
    }

    fn check_frame(&mut self, frame: &Frame, settings: &ColorSettings) -> Result<()> {
        let mut checks = verify::frame(&mut self.converters, frame, settings)?;
        let on_host = frame.on_host(self.converters.iter().find_map(Converter::stream))?;
        for (route, index, display) in &mut self.displays {
            let frame = if *route == Route::Upload { &on_host } else { frame };
            match display.check(&mut self.converters[*index], frame, settings) {
                Ok(pair) => checks.extend(pair),
                // Interop comes last, and a hybrid laptop may well lack it.
                Err(error @ Error::Gpu(_)) if *route == Route::Interop && !error.is_gpu_memory_full() => {
                    self.skipped.push(format!("interop: {error}"));
                    self.displays.pop();
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        for check in checks {
            check.add_to(&mut self.checks);
        }
        Ok(())
    }
}
