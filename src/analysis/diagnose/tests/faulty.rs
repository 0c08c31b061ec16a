//! A converter written the way people write them, with a switch for each mistake. It shares nothing with the search.

use crate::frame::{Frame, FrameInfo};
use crate::media::format::{Layout, PixelFormat, Size};

pub const BT601: (f64, f64) = (0.299, 0.114);
pub const BT709: (f64, f64) = (0.2126, 0.0722);
pub const BT2020: (f64, f64) = (0.2627, 0.0593);

/// Converts 8-bit 4:2:0.
#[derive(Clone, Debug)]
pub struct Faulty {
    pub weights: (f64, f64),
    /// These gains replace those that follow from the weights and range: V in red, U and V in green, and U in blue.
    pub own_gains: Option<[f64; 4]>,
    pub black: f64,
    pub luma_span: f64,
    pub chroma_span: f64,
    /// The chroma sample's place in its block, or `None` to repeat it.
    pub site: Option<(f64, f64)>,
    pub truncates: bool,
    pub order: &'static str,
    pub writes_planes: bool,
    pub swaps_uv: bool,
    pub reads_pairs: bool,
    pub flips: bool,
    pub stride: Option<usize>,
    pub output_padding: usize,
    pub wraps: bool,
    pub encodes_srgb: bool,
}

impl Default for Faulty {
    /// The default is correct for planar, limited-range, left-sited BT.709.
    fn default() -> Self {
        Self {
            weights: BT709,
            own_gains: None,
            black: 16.0,
            luma_span: 219.0,
            chroma_span: 224.0,
            site: Some((0.0, 0.5)),
            truncates: false,
            order: "rgb",
            writes_planes: false,
            swaps_uv: false,
            reads_pairs: false,
            flips: false,
            stride: None,
            output_padding: 0,
            wraps: false,
            encodes_srgb: false,
        }
    }
}

impl Faulty {
    /// Converts a frame. The result is tagged RGB24 or RGBA, as it is for a user who states no format.
    pub fn convert(&self, yuv: &[u8], size: Size) -> Frame {
        let (width, height) = (size.width() as usize, size.height() as usize);
        let channels = self.order.len();
        let pitch = width * channels + self.output_padding;
        let mut bytes = vec![0; pitch * height];
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let rgb = self.pixel(self.fetch(yuv, width, height, x, y));
            let row = if self.flips { height - 1 - y } else { y };
            for (slot, letter) in self.order.chars().enumerate() {
                let at = if self.writes_planes {
                    (slot * height + row) * width + x
                } else {
                    row * pitch + x * channels + slot
                };
                bytes[at] = "rgb".find(letter).map_or(255, |channel| rgb[channel]);
            }
        }
        let format: PixelFormat = if channels == 3 { "rgb24" } else { "rgba" }.parse().unwrap();
        Frame::from_bytes(Layout::tight(format, size), bytes, FrameInfo::plain(format)).unwrap()
    }

    fn fetch(&self, yuv: &[u8], width: usize, height: usize, x: usize, y: usize) -> [f64; 3] {
        let stride = self.stride.unwrap_or(width);
        let byte = |at: usize| f64::from(yuv.get(at).copied().unwrap_or(0xcd));
        let chroma = |which: usize, column: f64, row: f64| {
            let (half, rows) = (stride.div_ceil(2), height.div_ceil(2));
            let (column, row) = ((column as usize).min(width.div_ceil(2) - 1), (row as usize).min(rows - 1));
            let at =
                if self.reads_pairs { (row * half + column) * 2 + which } else { (which * rows + row) * half + column };
            byte(stride * height + at)
        };
        let [u, v] = [0, 1].map(|which| match self.site {
            None => chroma(which, (x / 2) as f64, (y / 2) as f64),
            Some((across, down)) => {
                let (column, row) = ((x as f64 - across) / 2.0, (y as f64 - down) / 2.0);
                let (left, top) = (column.floor(), row.floor());
                let along = |row| {
                    chroma(which, left, row) * (1.0 - column + left) + chroma(which, left + 1.0, row) * (column - left)
                };
                along(top) * (1.0 - row + top) + along(top + 1.0) * (row - top)
            }
        });
        if self.swaps_uv { [byte(y * stride + x), v, u] } else { [byte(y * stride + x), u, v] }
    }

    fn pixel(&self, [y, u, v]: [f64; 3]) -> [u8; 3] {
        let (luma, u, v) = ((y - self.black) * 255.0 / self.luma_span, u - 128.0, v - 128.0);
        let (kr, kb) = self.weights;
        let red = luma + v * 255.0 / self.chroma_span * 2.0 * (1.0 - kr);
        let blue = luma + u * 255.0 / self.chroma_span * 2.0 * (1.0 - kb);
        let rgb = match self.own_gains {
            Some([rv, gu, gv, bu]) => [luma + rv * v, luma - gu * u - gv * v, luma + bu * u],
            None => [red, (luma - kr * red - kb * blue) / (1.0 - kr - kb), blue],
        };
        rgb.map(|value| {
            let whole = if self.truncates { value as i32 } else { value.round() as i32 };
            let code = if self.wraps { whole as u8 } else { whole.clamp(0, 255) as u8 };
            let light = f64::from(code) / 255.0;
            let encoded = if light < 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 };
            if self.encodes_srgb { (encoded * 255.0).round() as u8 } else { code }
        })
    }
}
