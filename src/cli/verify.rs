//! `lumaplay verify`.

use std::path::PathBuf;

use serde_json::json;

use super::Outcome;
use super::input::{self, InputArguments};
use super::report::{Report, table};
use super::route::DeviceArguments;
use crate::analysis::verify::Check;
use crate::base::Result;
use crate::decode::FrameList;
use crate::player::Verification;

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
    route: DeviceArguments,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let options = arguments.input.options();
    let source = arguments.file.as_deref().map(|path| input::open(path, &options)).transpose()?;
    let mut device = arguments.route.open_device()?;
    let mut verification = Verification::new(arguments.route.gpu.unwrap_or(0));
    match source {
        Some(source) => {
            let list = arguments.frames.clone().unwrap_or_else(FrameList::all);
            let progress = report.progress(input::count_listed(&list, &source)?);
            verification.check_file(&mut device, &source, &list, &options.color, || progress.inc(1))?;
        }
        None => verification.check_built_in_cases(&device)?,
    }

    let Verification { checks, skipped, .. } = &verification;
    let passed = checks.iter().all(|check| check.passed);
    report.result(&json!({ "passed": passed, "checks": checks, "skipped": skipped }), text(checks, skipped))?;
    Ok(Outcome::fine_if(passed))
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
