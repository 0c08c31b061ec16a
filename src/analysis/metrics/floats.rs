//! The error between two frames of floats. Their codes would hide what is outside 0 to 1, or finer than 16 bits.

use rayon::prelude::*;

use crate::frame::Frame;

/// Returns the squared error and the largest difference of a component. Both frames are in host memory.
pub fn errors(a: &Frame, b: &Frame, component: usize) -> (u64, u32) {
    let size = a.shown_size();
    let [first, second] = [a, b].map(|frame| {
        let (view, orientation) = (frame.host().expect("it is measured on the CPU"), frame.info.orientation);
        move |place| {
            let [x, y] = orientation.stored_pixel(place, size);
            view.value(component, x, y)
        }
    });
    let add = |(sum, largest): (u64, u32), (square, difference)| (sum + square, largest.max(difference));
    let row = |y| {
        let differences = (0..size.width() as usize).map(|x| difference(first([x, y]), second([x, y])));
        differences.map(|difference| (u64::from(difference).pow(2), difference)).fold((0, 0), add)
    };
    (0..size.height() as usize).into_par_iter().map(row).reduce(|| (0, 0), add)
}

/// The unit is a 16-bit code. Unequal values are at least one apart and at most full scale, as NaN is from a number.
fn difference(a: f32, b: f32) -> u32 {
    if a == b || (a.is_nan() && b.is_nan()) { 0 } else { (((a - b).abs().min(1.0) * 65535.0 + 0.5) as u32).max(1) }
}
