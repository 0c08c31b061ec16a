//! Packed 8-bit RGB, from the screen or from a file.

use super::{require, worst_difference};

#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub rgb: Vec<u8>,
}

impl Image {
    #[track_caller]
    pub fn new(width: usize, height: usize, rgb: Vec<u8>) -> Self {
        assert_eq!(rgb.len(), width * height * 3, "bytes in one {width}x{height} picture");
        Self { width, height, rgb }
    }

    #[track_caller]
    pub fn from_ppm(file: &[u8]) -> Self {
        let parts: Vec<&[u8]> = file.splitn(5, u8::is_ascii_whitespace).collect();
        let number = |part: &[u8]| String::from_utf8_lossy(part).parse().unwrap();
        Self::new(number(parts[1]), number(parts[2]), parts[4].to_vec())
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.height)
    }

    pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        self.rgb[(y * self.width + x) * 3..][..3].try_into().unwrap()
    }

    pub fn centre(&self) -> [u8; 3] {
        self.pixel(self.width / 2, self.height / 2)
    }

    pub fn crop(&self, x: usize, y: usize, width: usize, height: usize) -> Self {
        let rows = self.rgb.chunks(self.width * 3).skip(y).take(height);
        Self::new(width, height, rows.flat_map(|row| &row[x * 3..][..width * 3]).copied().collect())
    }

    /// Without the rows at the top and the bottom, where the window has its messages and its bar.
    pub fn middle(&self) -> Self {
        self.crop(0, 110, self.width, self.height - 170)
    }

    /// Whether every pixel is within `tolerance` of `color`.
    pub fn is_all(&self, color: [u8; 3], tolerance: u8) -> Result<(), String> {
        let Some(at) = self.rgb.chunks(3).position(|pixel| worst_difference(pixel, &color) > tolerance) else {
            return Ok(());
        };
        let (x, y) = (at % self.width, at / self.width);
        Err(format!("pixel ({x}, {y}) is {:?}, not {color:?}", self.pixel(x, y)))
    }

    #[track_caller]
    pub fn psnr(&self, other: &Self) -> f64 {
        assert_eq!(self.size(), other.size());
        let error: f64 = self.rgb.iter().zip(&other.rgb).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum();
        10.0 * (255.0 * 255.0 * self.rgb.len() as f64 / error).log10()
    }

    /// The left, top, right and bottom of the pixels within 40 codes of `color`, the last two exclusive.
    pub fn extent_of(&self, color: [u8; 3]) -> Option<[usize; 4]> {
        let found = self.rgb.chunks(3).enumerate().filter(|(_, pixel)| worst_difference(pixel, &color) <= 40);
        let boxes = found.map(|(at, _)| [at % self.width, at / self.width, at % self.width + 1, at / self.width + 1]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
    }

    pub fn equals(&self, other: &Self) -> Result<(), String> {
        require(self.size() == other.size(), format!("the size is {:?}, not {:?}", self.size(), other.size()))?;
        let places = (0..self.height).flat_map(|y| (0..self.width).map(move |x| (x, y)));
        let wrong: Vec<_> = places.filter(|&(x, y)| self.pixel(x, y) != other.pixel(x, y)).collect();
        let Some((&(x, y), last)) = wrong.first().zip(wrong.last()) else { return Ok(()) };
        let (count, all, worst) = (wrong.len(), self.width * self.height, worst_difference(&self.rgb, &other.rgb));
        let first = format!("({x}, {y}), which is {:?}, not {:?}", self.pixel(x, y), other.pixel(x, y));
        Err(format!("{count} of {all} pixels differ, by up to {worst}, from {first}, to {last:?}"))
    }
}
