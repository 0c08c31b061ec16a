//! `lumaplay verify`.

use std::path::PathBuf;

use serde_json::json;

use super::Outcome;
use super::input::{self, InputArguments};
use super::report::{Report, table};
use super::route::RouteArguments;
use crate::analysis::verify::{self, Check};
use crate::base::{Error, Result};
use crate::decode::FrameList;
use crate::decode::extract::Extractor;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{PixelFormat, Size};
use crate::player::render::{RoundTrip, Route};
use crate::process::convert::Converter;
use crate::sys::gl::Gl;

/// Odd ones, and one that the fast kernels take.
const DISPLAY_SIZES: [(u32, u32); 4] = [(1, 1), (33, 17), (321, 241), (1920, 1080)];

#[derive(clap::Args)]
pub struct Arguments {
    /// Check the frames of this file, not the built-in cases
    file: Option<PathBuf>,
    /// Which of its frames, such as 7,3,10-20 [default: all]
    #[arg(long, value_name = "LIST", requires = "file")]
    frames: Option<FrameList>,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    route: RouteArguments,
}

/// The converters and display routes of this machine, and how they have done so far.
struct Examination {
    /// The CPU's comes first.
    converters: Vec<Converter>,
    /// Each with the index of its converter.
    displays: Vec<(Route, usize, RoundTrip)>,
    checks: Vec<Check>,
    /// What this machine cannot do, and so was not checked.
    skipped: Vec<String>,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let options = arguments.input.options();
    let source = arguments.file.as_deref().map(|path| input::open(path, &options)).transpose()?;
    let setup = arguments.route.set_up()?;
    let mut examination = Examination::new(setup.converter, setup.fallback, arguments.route.gpu.unwrap_or(0))?;
    match source {
        Some(source) => {
            let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
            examination.of_file(Extractor::new(source, &setup.decoding)?, &list, &options.color, report)?;
        }
        None => examination.of_built_in_cases()?,
    }

    let Examination { checks, skipped, .. } = examination;
    let passed = checks.iter().all(|check| check.passed);
    report.result(&json!({ "passed": passed, "checks": checks, "skipped": skipped }), text(&checks, &skipped))?;
    Ok(Outcome::fine_if(passed))
}

impl Examination {
    fn new(best: Converter, fallback: Option<String>, gpu: u32) -> Result<Self> {
        let mut skipped = Vec::from_iter(fallback.map(|reason| format!("CUDA: {reason}")));
        let (mut converters, mut routes) = (vec![Converter::cpu()], vec![(Route::Upload, 0)]);
        if best.stream().is_some() {
            converters.push(best);
            routes.extend([(Route::Readback, 1), (Route::Interop, 1)]);
        }
        let displays = match Gl::headless(gpu) {
            Ok(gl) => {
                routes.into_iter().map(|(route, index)| Ok((route, index, RoundTrip::new(&gl, route)?))).collect()
            }
            Err(error) => {
                skipped.push(format!("the display path: {error}"));
                Result::Ok(Vec::new())
            }
        }?;
        Ok(Self { converters, displays, checks: Vec::new(), skipped })
    }

    fn of_built_in_cases(&mut self) -> Result<()> {
        self.checks = verify::run(&mut self.converters, |part| log::info!("checking {part}"))?;
        log::info!("checking the display path");
        let mut random = fastrand::Rng::with_seed(1);
        for ((width, height), format) in
            DISPLAY_SIZES.into_iter().flat_map(|size| [(size, PixelFormat::NV12), (size, PixelFormat::P010)])
        {
            let frame = Frame::from_fn(format, Size::new(width, height)?, |_, _, _| random.u16(..));
            self.of_frame(&frame, &ColorSettings::default())?;
        }
        Ok(())
    }

    fn of_file(
        &mut self,
        mut extractor: Extractor,
        list: &FrameList,
        settings: &ColorSettings,
        report: Report,
    ) -> Result<()> {
        let source = extractor.source().clone();
        let progress = report.progress(input::count_listed(list, &source)?);
        for number in list.frames(|number| source.has_frame(number)) {
            let frame = extractor.frame(number?)?;
            frame.color(settings).require_supported().map_err(|error| error.about(source.path()))?;
            self.of_frame(&frame, settings)?;
            progress.inc(1);
        }
        Ok(())
    }

    fn of_frame(&mut self, frame: &Frame, settings: &ColorSettings) -> Result<()> {
        let mut checks = verify::frame(&mut self.converters, frame, settings)?;
        let on_host = self
            .converters
            .iter()
            .find_map(Converter::stream)
            .map_or(Ok(frame.clone()), |stream| frame.download(stream))?;
        for (route, index, display) in &mut self.displays {
            let frame = if *route == Route::Upload { &on_host } else { frame };
            match display.check(&mut self.converters[*index], frame, settings) {
                Ok(pair) => checks.extend(pair),
                // Interop comes last, and a hybrid laptop may well lack it.
                Err(Error::Gpu(reason)) if *route == Route::Interop => {
                    self.skipped.push(format!("interop: {reason}"));
                    self.displays.pop();
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        checks.into_iter().for_each(|check| check.add_to(&mut self.checks));
        Ok(())
    }
}

fn text(checks: &[Check], skipped: &[String]) -> String {
    let heading = ["Check", "Converter", "Values", "Worst error", "Bound", "Result"].map(String::from);
    let row = |check: &Check| {
        let result = check.miss.as_ref().map_or("ok".into(), |place| format!("MISS at {place}"));
        let (worst, bound) = (format!("{:.4}", check.worst_error), format!("{:.3}", check.bound));
        [check.name.clone(), check.converter.into(), check.values.to_string(), worst, bound, result]
    };
    let rows: Vec<_> = [heading].into_iter().chain(checks.iter().map(row)).collect();
    let skipped: String = skipped.iter().map(|what| format!("Skipped {what}\n")).collect();
    let misses = checks.iter().filter(|check| !check.passed).count();
    format!("{}{skipped}{} of {} checks passed", table(&rows), checks.len() - misses, checks.len())
}
