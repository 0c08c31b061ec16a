//! The table of the wrong coefficients that people really use.

use std::fmt;

/// The rows are R, G and B, and the columns Y, U and V, before the range is expanded.
type Rows = [[f32; 3]; 3];

/// This lies between the chroma gains of full range, 1, and of limited range, 255/224.
const EXPANDED_CHROMA_GAIN: f32 = 1.1;

pub struct Mistake {
    /// The name is for the JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub what: &'static str,
    pub fix: &'static str,
    /// Changes a standard's matrix. The second argument is the gain that the range gives each column at 8 bits.
    pub apply: fn(&mut Rows, [f32; 3]),
}

impl PartialEq for Mistake {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

const CHECK_SIGNS: &str = "Check the signs against the right formula below.";
const TRANSPOSED: &str = "applies the matrix transposed, so greys turn red";
const CHECK_ORDER: &str = "Multiply in the other order, or transpose it: GLSL's mat3 takes columns, and C arrays rows.";

fn scale_columns(rows: &mut Rows, [u, v]: [f32; 2]) {
    for row in rows {
        row[1] *= u;
        row[2] *= v;
    }
}

pub static MISTAKES: [Mistake; 11] = [
    Mistake {
        name: "capped_gain",
        label: "blue gain capped at 2",
        what: "has the gain of U in blue capped at 2.0, as libyuv does, so strong blues and yellows are pale",
        fix: "Use the whole gain below. libyuv does when it is built with LIBYUV_UNLIMITED_DATA.",
        apply: |rows, scales| rows[2][1] = rows[2][1].min(2.0 / scales[1]),
    },
    Mistake {
        name: "analogue_yuv",
        label: "analogue YUV coefficients",
        what: "uses the gains of analogue YUV (1.140 and 2.032 for BT.601), so reds are weak and blues too strong",
        fix: "Digital video holds Cb and Cr: use the gains below. OpenCV's COLOR_YUV2RGB is the analogue one.",
        // Analogue U runs to 0.436 and V to 0.615, where Cb and Cr both run to 0.5.
        apply: |rows, _| scale_columns(rows, [0.5 / 0.436, 0.5 / 0.615]),
    },
    Mistake {
        name: "chroma_scaled_as_luma",
        label: "chroma scaled by 255/219",
        what: "scales chroma by 255/219, as luma is scaled, so colours are 2% too strong",
        fix: "Limited-range chroma spans 224 codes: scale it by 255/224.",
        apply: |rows, scales| {
            scale_columns(rows, [if scales[1] > EXPANDED_CHROMA_GAIN { 224.0 / 219.0 } else { 1.0 }; 2])
        },
    },
    Mistake {
        name: "sign_of_v_in_red",
        label: "wrong sign of V in red",
        what: "subtracts the term of V from red instead of adding it",
        fix: CHECK_SIGNS,
        apply: |rows, _| rows[0][2] *= -1.0,
    },
    Mistake {
        name: "sign_of_u_in_green",
        label: "wrong sign of U in green",
        what: "adds the term of U to green instead of subtracting it",
        fix: CHECK_SIGNS,
        apply: |rows, _| rows[1][1] *= -1.0,
    },
    Mistake {
        name: "sign_of_v_in_green",
        label: "wrong sign of V in green",
        what: "adds the term of V to green instead of subtracting it",
        fix: CHECK_SIGNS,
        apply: |rows, _| rows[1][2] *= -1.0,
    },
    Mistake {
        name: "sign_of_u_in_blue",
        label: "wrong sign of U in blue",
        what: "subtracts the term of U from blue instead of adding it",
        fix: CHECK_SIGNS,
        apply: |rows, _| rows[2][1] *= -1.0,
    },
    Mistake {
        name: "signs_in_green",
        label: "wrong signs in green",
        what: "adds the terms of U and V to green instead of subtracting them",
        fix: CHECK_SIGNS,
        apply: |rows, _| rows[1] = [rows[1][0], -rows[1][1], -rows[1][2]],
    },
    Mistake {
        name: "green_gains_exchanged",
        label: "gains of U and V exchanged in green",
        what: "gives U the gain of V in green, and V that of U",
        fix: "Exchange them, as in the right formula below.",
        apply: |rows, _| rows[1].swap(1, 2),
    },
    Mistake {
        name: "transposed",
        label: "transposed matrix",
        what: TRANSPOSED,
        fix: CHECK_ORDER,
        apply: |rows, _| *rows = std::array::from_fn(|row| rows.map(|other| other[row])),
    },
    // Here the gains of the range were folded into the matrix before it was transposed.
    Mistake {
        name: "transposed",
        label: "transposed matrix",
        what: TRANSPOSED,
        fix: CHECK_ORDER,
        apply: |rows, scales| {
            *rows = std::array::from_fn(|i| std::array::from_fn(|j| rows[j][i] * scales[i] / scales[j]))
        },
    },
];
