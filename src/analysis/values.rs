//! The range of the floats in a frame.

use std::fmt;

use crate::frame::HostView;
use crate::media::color::Levels;

/// `min` and `max` leave NaN and the infinities out. They are `None` if there is nothing else.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct ValueRange {
    min: Option<f32>,
    max: Option<f32>,
    nan: u64,
    infinite: u64,
}

impl ValueRange {
    /// Returns `None` unless the samples are floats.
    pub fn of(view: HostView<'_>) -> Option<Self> {
        let (format, size) = (Some(view.format()).filter(|format| format.is_float())?, view.size());
        let mut range = Self::default();
        for component in 0..format.component_count() {
            for y in 0..size.height() as usize {
                for x in 0..size.width() as usize {
                    range.include(view.value(component, x, y));
                }
            }
        }
        Some(range)
    }

    fn include(&mut self, value: f32) {
        self.nan += u64::from(value.is_nan());
        self.infinite += u64::from(value.is_infinite());
        if value.is_finite() {
            self.min = Some(self.min.map_or(value, |min| min.min(value)));
            self.max = Some(self.max.map_or(value, |max| max.max(value)));
        }
    }

    /// Names the options that would show the values that `levels` clip.
    pub fn advice(self, levels: Levels) -> Option<String> {
        let (black, white) = (levels.black.unwrap_or(0.0), levels.white.unwrap_or(1.0));
        let (min, max) = (self.min?.min(black), self.max?.max(white));
        ((min, max) != (black, white)).then(|| {
            format!("clipped to {black}..{white}; --black-level {min:?} --white-level {max:?} shows every value")
        })
    }
}

impl fmt::Display for ValueRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.min.zip(self.max).map(|(min, max)| format!("{min:?} to {max:?}")),
            (self.nan > 0).then(|| format!("{} NaN, shown in magenta", self.nan)),
            (self.infinite > 0).then(|| format!("{} infinite", self.infinite)),
        ];
        f.pad(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
