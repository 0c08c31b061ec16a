//! Compares each converter's output with the reference and with the CPU's output, and checks its guard bytes.

use rayon::prelude::*;

use super::Check;
use super::guarded::{Case, GUARD};
use crate::base::Result;
use crate::frame::DeviceFrames;
use crate::process::convert::{Converter, error_bound};

/// A tone-mapped result may be this many 8-bit codes off. The tables are accurate to a millionth of white, but where a
/// channel crosses zero at the edge of the gamut, the output's gamma is infinitely steep and magnifies that error to as
/// much as a whole code.
pub const TONE_BOUND: f64 = 1.5;

/// Runs cases on a set of converters and collects the checks.
pub struct Examiner<'a> {
    converters: Vec<(&'a mut Converter, DeviceFrames)>,
    against_reference: Vec<Check>,
    exact: Vec<Check>,
}

impl<'a> Examiner<'a> {
    pub fn new(converters: &'a mut [Converter]) -> Self {
        let converters = converters.iter_mut().map(|converter| (converter, DeviceFrames::default())).collect();
        Self { converters, against_reference: Vec::new(), exact: Vec::new() }
    }

    pub fn finish(self) -> Vec<Check> {
        self.against_reference.into_iter().chain(self.exact).filter(|check| check.values > 0).collect()
    }

    pub fn examine(&mut self, name: &str, case: &Case) -> Result<()> {
        let view = case.frame.require_host()?;
        let reference = case.plan.reference();
        self.examine_against(name, case, |x, y| reference.pixel(view, x, y))
    }

    /// `expected` gives a pixel's unrounded colour in 0..1.
    pub fn examine_against(
        &mut self,
        name: &str,
        case: &Case,
        expected: impl Fn(usize, usize) -> [f64; 3] + Sync,
    ) -> Result<()> {
        let size = case.plan.size();
        let format = case.plan.output();
        let max_code = f64::from(format.max_code());
        let bound = if case.plan.is_tone_mapped() { TONE_BOUND * max_code / 255.0 } else { error_bound(format) };
        let name = format!("{name}, to {} bits", format.max_code().count_ones());
        // The four byte offsets add up to 6.
        let alpha = (format.bytes_per_pixel() == 4).then(|| 6 - format.offsets().iter().sum::<usize>());
        let worse = |a: (f64, usize, usize), b: (f64, usize, usize)| if b.0 > a.0 || b.0.is_nan() { b } else { a };
        let mut judged: Option<(Vec<u8>, _)> = None;
        for (converter, buffer) in self.run(case)? {
            let worst_in_row = |y| {
                let row = case.row(&buffer, y);
                let mut worst = (0.0, 0, y);
                for x in 0..size.width() as usize {
                    let (codes, expected) = (format.read(row, x), expected(x, y));
                    for channel in 0..3 {
                        worst = worse(worst, ((f64::from(codes[channel]) - expected[channel] * max_code).abs(), x, y));
                    }
                    if let Some(alpha) = alpha {
                        worst = worse(worst, ((255 - row[4 * x + alpha]).into(), x, y));
                    }
                }
                worst
            };
            // The reference is the slow part, and equal bytes have equal errors.
            let (error, x, y) = match &judged {
                Some((earlier, worst)) if *earlier == buffer => *worst,
                _ => (0..size.height() as usize).into_par_iter().map(worst_in_row).reduce(|| (0.0, 0, 0), worse),
            };
            let place = || {
                let (got, expected) =
                    (format.read(case.row(&buffer, y), x), expected(x, y).map(|value| value * max_code));
                format!("pixel {x},{y} is {got:?}, not {expected:.3?}, in {}", case.describe())
            };
            Check::new(&name, converter, 3 * size.pixels() as u64, error, bound, place)
                .add_to(&mut self.against_reference);
            judged = Some((buffer, (error, x, y)));
        }
        Ok(())
    }

    /// Runs the checks that need no reference, and returns each converter's name and output buffer.
    pub fn run(&mut self, case: &Case) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let run = |(converter, frames): &mut (&mut Converter, _)| Ok((converter.name(), case.run(converter, frames)?));
        let buffers = self.converters.iter_mut().map(run).collect::<Result<Vec<_>>>()?;
        let cpu = buffers.iter().find(|(converter, _)| *converter == "cpu");
        for (converter, buffer) in &buffers {
            let count = case.guards(buffer).count() as u64;
            let change = case.guards(buffer).map(|byte| byte.abs_diff(GUARD)).max().unwrap_or(0);
            Check::new("guard bytes", converter, count, change.into(), 0.0, || case.describe()).add_to(&mut self.exact);

            let Some((_, cpu)) = cpu.filter(|_| *converter != "cpu") else { continue };
            let differences = || buffer.iter().zip(cpu).map(|(ours, theirs)| ours.abs_diff(*theirs));
            let worst = if buffer == cpu { 0 } else { differences().max().unwrap_or(0) };
            let place = || {
                let first = differences().position(|difference| difference > 0).unwrap_or(0);
                format!("byte {first} is {}, not {}, in {}", buffer[first], cpu[first], case.describe())
            };
            Check::new("same bytes as the CPU", converter, cpu.len() as u64, worst.into(), 0.0, place)
                .add_to(&mut self.exact);
        }
        Ok(buffers)
    }
}
