//! The scores of one pair of frames, and of many.

/// How one component differs between two frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlaneScore {
    /// The name is `y`, `u`, `v`, `r`, `g`, `b` or, for a mosaic, `raw`.
    pub name: &'static str,
    /// Errors are counted in code values of this bit depth.
    pub depth: u8,
    pub samples: u64,
    pub squared_error: u64,
    pub max_difference: u32,
    /// SSIM is `None` for a plane smaller than its 8x8 window.
    pub ssim: Option<f64>,
}

impl PlaneScore {
    pub fn mean_squared_error(&self) -> f64 {
        self.squared_error as f64 / self.samples as f64
    }

    /// Returns the mean squared error divided by the square of the peak code value.
    fn noise(&self) -> f64 {
        self.mean_squared_error() / f64::from((1u32 << self.depth) - 1).powi(2)
    }

    /// Returns the PSNR in dB, which is infinite for equal planes.
    pub fn psnr(&self) -> f64 {
        decibels(self.noise())
    }
}

fn decibels(noise: f64) -> f64 {
    10.0 * noise.recip().log10()
}

/// How two frames differ: Y, U and V, or Y alone, or R, G and B.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameScore {
    pub planes: Vec<PlaneScore>,
}

impl FrameScore {
    pub fn is_identical(&self) -> bool {
        self.planes.iter().all(|plane| plane.squared_error == 0)
    }

    /// Returns the PSNR of all samples together, which FFmpeg calls the average. Frames are ranked by it.
    pub fn psnr(&self) -> f64 {
        let sum = |of: fn(&PlaneScore) -> f64| self.planes.iter().map(of).sum::<f64>();
        decibels(sum(|plane| plane.noise() * plane.samples as f64) / sum(|plane| plane.samples as f64))
    }
}

/// The lowest or highest score of many frames, and the first frame that has it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Extreme {
    pub value: f64,
    pub frame: usize,
}

impl Extreme {
    fn lower(known: &mut Option<Self>, value: f64, frame: usize) {
        let new = Self { value, frame };
        if value.is_finite() && known.is_none_or(|known| new < known) {
            *known = Some(new);
        }
    }
}

/// One component over many frames.
#[derive(Clone, Debug, Default)]
pub struct PlaneTotals {
    pub name: &'static str,
    pub max_difference: u32,
    /// It is `None` while no frame differs.
    pub lowest_psnr: Option<Extreme>,
    pub lowest_ssim: Option<Extreme>,
    noise: Mean,
    ssim: Mean,
}

impl PlaneTotals {
    /// Returns the PSNR of the mean error. One identical frame would make the mean of per-frame PSNRs infinite.
    pub fn psnr(&self) -> f64 {
        decibels(self.noise.value().unwrap_or(0.0))
    }

    pub fn ssim(&self) -> Option<f64> {
        self.ssim.value()
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    fn add(&mut self, value: f64) {
        self.sum += value;
        self.count += 1;
    }

    fn value(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// Scores added up over frames, given in any order.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub frames: usize,
    pub differing_frames: usize,
    pub first_difference: Option<usize>,
    pub planes: Vec<PlaneTotals>,
}

impl Totals {
    pub fn add(&mut self, frame: usize, score: &FrameScore) {
        self.frames += 1;
        if !score.is_identical() {
            self.differing_frames += 1;
            self.first_difference = Some(self.first_difference.map_or(frame, |first| first.min(frame)));
        }
        for plane in &score.planes {
            // A stream may change its format part way.
            let index = self.planes.iter().position(|total| total.name == plane.name).unwrap_or_else(|| {
                self.planes.push(PlaneTotals { name: plane.name, ..PlaneTotals::default() });
                self.planes.len() - 1
            });
            let total = &mut self.planes[index];
            total.max_difference = total.max_difference.max(plane.max_difference);
            total.noise.add(plane.noise());
            if let Some(ssim) = plane.ssim {
                total.ssim.add(ssim);
                Extreme::lower(&mut total.lowest_ssim, ssim, frame);
            }
            Extreme::lower(&mut total.lowest_psnr, plane.psnr(), frame);
        }
    }
}
