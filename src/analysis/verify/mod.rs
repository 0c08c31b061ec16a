//! Proof, on this machine, that the converters give what the reference says.

mod cases;
mod check;
mod examiner;
mod guarded;
pub mod speed;
mod tensors;
#[cfg(test)]
mod tests;

pub use check::Check;

use crate::base::Result;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::process::convert::{Conversion, Converter, RgbFormat};
use examiner::Examiner;

/// Runs every check on every converter. `progress` hears the name of each part as it starts.
/// CUDA is also held to the CPU's bytes, if a CPU converter is among them.
pub fn run(converters: &mut [Converter], mut progress: impl FnMut(&str)) -> Result<Vec<Check>> {
    let mut examiner = Examiner::new(converters);
    cases::triples(&mut examiner, &mut progress)?;
    for (name, part) in cases::RANDOM_PARTS {
        progress(name);
        part(&mut examiner, name)?;
    }
    let checks = examiner.finish();
    progress("tensors");
    Ok([checks, tensors::run(converters)?].concat())
}

/// Checks the conversion of one frame to 8 and to 16 bits. A frame in GPU memory needs a CUDA converter.
pub fn frame(converters: &mut [Converter], frame: &Frame, settings: &ColorSettings) -> Result<Vec<Check>> {
    let frame = frame.on_host(converters.iter().find_map(Converter::stream))?;
    let mut examiner = Examiner::new(converters);
    for output in [RgbFormat::Rgba, RgbFormat::Rgb48Le] {
        let plan = Conversion::for_frame(&frame, settings, output);
        let name = if plan.is_tone_mapped() { "tone-mapped frames" } else { "frames" };
        examiner.examine(name, &guarded::Case::plain(frame.clone(), plan))?;
    }
    Ok(examiner.finish())
}
