//! The matrix that takes linear light from one set of primaries to BT.709's.

use std::array::from_fn;

use crate::media::color::Primaries;
use crate::process::convert::vector::Matrix3;

type Matrix3F64 = [[f64; 3]; 3];

const D65: [f64; 2] = [0.3127, 0.3290];

/// The Bradford matrix takes XYZ to the cone responses in which one white point is scaled to another.
const BRADFORD: Matrix3F64 = [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]];

/// Returns the CIE x and y of red, green, blue and white (H.273 table 2).
pub const fn chromaticities(primaries: Primaries) -> [[f64; 2]; 4] {
    match primaries {
        Primaries::Bt709 => [[0.640, 0.330], [0.300, 0.600], [0.150, 0.060], D65],
        Primaries::Bt470bg => [[0.640, 0.330], [0.290, 0.600], [0.150, 0.060], D65],
        Primaries::Smpte170m => [[0.630, 0.340], [0.310, 0.595], [0.155, 0.070], D65],
        Primaries::Bt470m => [[0.670, 0.330], [0.210, 0.710], [0.140, 0.080], [0.310, 0.316]],
        Primaries::Bt2020 => [[0.708, 0.292], [0.170, 0.797], [0.131, 0.046], D65],
        Primaries::P3 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], D65],
        Primaries::DciP3 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060], [0.314, 0.351]],
    }
}

pub fn to_bt709(primaries: Primaries) -> Matrix3 {
    let matrix = product(inverse(to_cones(Primaries::Bt709)), to_cones(primaries));
    matrix.map(|row| row.map(|value| value as f32))
}

/// Returns the matrix from R, G and B to cone responses, scaled so that white is (1, 1, 1) on both sides.
fn to_cones(primaries: Primaries) -> Matrix3F64 {
    let [red, green, blue, white] = chromaticities(primaries).map(|[x, y]| apply(BRADFORD, [x, y, 1.0 - x - y]));
    let unscaled: Matrix3F64 = from_fn(|row| [red[row], green[row], blue[row]].map(|value| value / white[row]));
    let scales = apply(inverse(unscaled), [1.0; 3]);
    unscaled.map(|row| from_fn(|column| row[column] * scales[column]))
}

fn apply(matrix: Matrix3F64, vector: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row.iter().zip(vector).map(|(a, b)| a * b).sum())
}

fn product(left: Matrix3F64, right: Matrix3F64) -> Matrix3F64 {
    left.map(|row| from_fn(|column| (0..3).map(|index| row[index] * right[index][column]).sum()))
}

fn inverse(matrix: Matrix3F64) -> Matrix3F64 {
    let at = |row: usize, column: usize| matrix[row % 3][column % 3];
    let cofactor = |row, column| {
        at(row + 1, column + 1) * at(row + 2, column + 2) - at(row + 1, column + 2) * at(row + 2, column + 1)
    };
    let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
    from_fn(|row| from_fn(|column| cofactor(column, row) / determinant))
}
