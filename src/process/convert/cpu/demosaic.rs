//! Bilinear demosaicing, a row at a time. The sums are exact, so `kernels/convert_pixels.cu` gives the same.

use crate::frame::HostView;
use crate::process::convert::samples::unpack;

#[derive(Default)]
pub struct Demosaicer {
    /// The rows above, at and below the pixels, each with a mirrored sample at both ends.
    rows: [Vec<u16>; 3],
}

impl Demosaicer {
    /// Fills the start of each of `out` with the G, B and R of row `y`.
    #[inline(always)]
    pub fn row(&mut self, source: HostView<'_>, y: usize, [green, blue, red]: &mut [Vec<f32>; 3]) {
        let format = source.format();
        let (width, height) = (source.size().width() as usize, source.size().height() as usize);
        let (above, below) = (y.abs_diff(1).min(height - 1), if y + 1 < height { y + 1 } else { y.saturating_sub(1) });
        for (row, y) in self.rows.iter_mut().zip([above, y, below]) {
            row.resize(width + 2, 0);
            unpack(format, source.row(0, y), 0, &mut row[1..=width]);
            row[0] = row[width.min(2)];
            row[width + 1] = row[(width - 1).max(1)];
        }
        // A row has green and one other colour.
        let (own, other) = if y % 2 == usize::from(format.red_site[1]) { (red, blue) } else { (blue, red) };
        let green_parity = usize::from(format.color_at(0, y) != 0);
        let [above, middle, below] = self.rows.each_ref().map(|row| row.windows(3));
        let outputs = green.iter_mut().zip(own).zip(other);
        for (x, (((above, middle), below), ((green, own), other))) in
            above.zip(middle).zip(below).zip(outputs).enumerate()
        {
            let ends = |three: &[u16]| f32::from(three[0]) + f32::from(three[2]);
            let (across, down) = (ends(middle) * 0.5, (f32::from(above[1]) + f32::from(below[1])) * 0.5);
            [*green, *own, *other] = match x % 2 == green_parity {
                true => [middle[1].into(), across, down],
                false => [(across + down) * 0.5, middle[1].into(), (ends(above) + ends(below)) * 0.25],
            };
        }
    }
}
