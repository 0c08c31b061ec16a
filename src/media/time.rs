//! Positions in a video, and exact ratios such as frame rates.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use crate::base::{Error, Result};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A position on a video's clock, in nanoseconds from its first picture. Audio may start before zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    pub const ZERO: Self = Self(0);

    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * NANOS_PER_SECOND as f64).round() as i64)
    }

    /// Converts `ticks` of `unit` seconds each, rounding to the nearest nanosecond.
    pub fn from_ticks(ticks: i64, unit: Ratio) -> Self {
        let scaled = i128::from(ticks) * i128::from(unit.numerator) * i128::from(NANOS_PER_SECOND);
        let denominator = i128::from(unit.denominator);
        Self(saturate((scaled + denominator / 2).div_euclid(denominator)))
    }

    /// Converts to ticks of `unit` seconds each, rounding to the nearest tick.
    pub fn to_ticks(self, unit: Ratio) -> i64 {
        let tick = i128::from(unit.numerator) * i128::from(NANOS_PER_SECOND);
        saturate((i128::from(self.0) * i128::from(unit.denominator) + tick / 2).div_euclid(tick))
    }

    pub const fn nanos(self) -> i64 {
        self.0
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / NANOS_PER_SECOND as f64
    }

    /// Adds a signed number of nanoseconds, saturating on overflow.
    pub fn offset(self, nanos: i64) -> Self {
        Self(self.0.saturating_add(nanos))
    }

    /// Returns the time elapsed since `earlier`, or zero if that is negative.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}

fn saturate(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        self.offset(saturate(span.as_nanos() as i128))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        self.offset(-saturate(span.as_nanos() as i128))
    }
}

/// Formats as `1:02:03.450`, or as `02:03.450` in the first hour.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let millis = (self.0.unsigned_abs() + 500_000) / 1_000_000;
        let (hours, minutes, seconds) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        let hours = if hours > 0 { format!("{hours}:") } else { String::new() };
        write!(f, "{sign}{hours}{minutes:02}:{seconds:02}.{:03}", millis % 1000)
    }
}

/// Parses seconds (`90`, `1.5s`), `M:S` or `H:M:S`.
impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fields: Option<Vec<f64>> = (text.trim().trim_end_matches('s').split(':'))
            .map(|field| field.parse().ok().filter(|value: &f64| value.is_finite() && value.is_sign_positive()))
            .collect();
        match fields {
            Some(fields) if fields.len() <= 3 => {
                Ok(Self::from_seconds(fields.iter().fold(0.0, |total, field| total * 60.0 + field)))
            }
            _ => Err(Error::Invalid(format!("'{text}' is not a time; write 90, 1:30 or 1:02:03.5"))),
        }
    }
}

/// A positive fraction in lowest terms: a frame rate, a time base or a pixel aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ratio {
    numerator: u32,
    denominator: u32,
}

impl Ratio {
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };
    /// The frame rate of a file that states none.
    pub const DEFAULT_RATE: Self = Self { numerator: 25, denominator: 1 };

    /// Returns `None` unless both parts are positive, because files write an unknown ratio with a zero.
    pub fn new(numerator: impl TryInto<u32>, denominator: impl TryInto<u32>) -> Option<Self> {
        let (numerator, denominator) = (numerator.try_into().ok()?, denominator.try_into().ok()?);
        let (mut divisor, mut rest) = (numerator, denominator);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        (numerator > 0 && denominator > 0)
            .then(|| Self { numerator: numerator / divisor, denominator: denominator / divisor })
    }

    /// Converts a decimal frame rate. Values such as 29.97 and 23.98 become the exact NTSC rates.
    pub fn from_rate(rate: f64) -> Option<Self> {
        let nominal = (rate * 1.001).round();
        if [24.0, 30.0, 48.0, 60.0, 120.0, 240.0].contains(&nominal) && (rate - nominal / 1.001).abs() < 0.005 {
            return Self::new(nominal as u32 * 1000, 1001);
        }
        Self::new((rate * 1000.0).round() as i64, 1000)
    }

    pub const fn numerator(self) -> u32 {
        self.numerator
    }

    pub const fn denominator(self) -> u32 {
        self.denominator
    }

    pub const fn inverse(self) -> Self {
        Self { numerator: self.denominator, denominator: self.numerator }
    }

    pub fn value(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.denominator {
            1 => write!(f, "{}", self.numerator),
            denominator => write!(f, "{}/{denominator}", self.numerator),
        }
    }
}

/// Parses `25`, `29.97`, `30000/1001` or `30000:1001`.
impl FromStr for Ratio {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let ratio = match text.split_once(['/', ':']) {
            Some((above, below)) => {
                above.parse::<u32>().ok().zip(below.parse::<u32>().ok()).and_then(|(n, d)| Self::new(n, d))
            }
            None => text.parse().ok().and_then(Self::from_rate),
        };
        ratio.ok_or_else(|| Error::Invalid(format!("'{text}' is not a rate; write 25, 29.97 or 30000/1001")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_parse_and_print() {
        assert_eq!("1:02:03.45".parse::<Time>().unwrap().to_string(), "1:02:03.450");
        assert_eq!("90s".parse::<Time>().unwrap().to_string(), "01:30.000");
        for bad in ["", "-1", "1:2:3:4", "nan", "inf", "x"] {
            assert!(bad.parse::<Time>().is_err(), "{bad}");
        }
    }

    #[test]
    fn ntsc_rates_are_exact() {
        assert_eq!("29.97".parse::<Ratio>().unwrap().to_string(), "30000/1001");
        assert_eq!("23.98".parse::<Ratio>().unwrap().to_string(), "24000/1001");
        assert_eq!("12.5".parse::<Ratio>().unwrap().to_string(), "25/2");
        assert_eq!("30".parse::<Ratio>().unwrap().to_string(), "30");
        assert!("0".parse::<Ratio>().is_err() && "1/0".parse::<Ratio>().is_err());
    }

    #[test]
    fn ticks_survive_the_round_trip() {
        let unit = Ratio::new(1001, 30000).unwrap();
        for ticks in [-7, 0, 1, 107_892, 1 << 30] {
            assert_eq!(Time::from_ticks(ticks, unit).to_ticks(unit), ticks);
        }
    }
}
