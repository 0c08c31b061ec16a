//! The other names that pixel formats go by.

use super::{PixelFormat, table};

/// Each entry lists a format's fourccs and other common names.
const ALIASES: &[(&str, &[&str])] = &[
    ("yuv420p", &["i420", "iyuv", "yu12", "yuv420"]),
    ("yuv422p", &["i422", "y42b", "422p", "yuv422"]),
    ("yuv444p", &["i444", "y444", "yuv444"]),
    ("yuv440p", &["i440"]),
    ("yuv411p", &["i411", "y41b"]),
    ("yuv410p", &["i410", "yuv9"]),
    ("yuv420p10le", &["i010"]),
    ("yuv422p10le", &["i210"]),
    ("gray", &["grey", "gray8", "y8", "y800", "i400", "yuv400p", "mono"]),
    ("gray10le", &["y10"]),
    ("gray12le", &["y12"]),
    ("gray16le", &["y16"]),
    ("yuyv422", &["yuyv", "yuy2", "yunv"]),
    ("yvyu422", &["yvyu"]),
    ("uyvy422", &["uyvy", "2vuy", "hdyc", "y422"]),
    ("vyuy422", &["vyuy"]),
    ("vuya", &["ayuv"]),
    ("xv30le", &["y410"]),
    ("xv36le", &["y412"]),
    ("xv48le", &["y416"]),
    ("uyva", &["v408"]),
    ("gray10p", &["y10p"]),
    ("gray12p", &["y12p"]),
    ("rgb24", &["rgb", "rgb888", "rgb3"]),
    ("bgr24", &["bgr", "bgr888", "bgr3"]),
    ("rgb565be", &["rgb565x"]),
    ("rgb555le", &["xrgb1555", "argb1555", "xrgb555", "argb555"]),
    ("rgb444le", &["xrgb4444", "argb4444", "xrgb444", "argb444"]),
    ("rgb0", &["rgbx"]),
    ("bgr0", &["bgrx"]),
    ("0rgb", &["xrgb"]),
    ("0bgr", &["xbgr"]),
];

/// V4L2's fourccs of the mosaics, for the orders in [`MOSAIC_ORDERS`]. Some differ only in case.
const MOSAIC_FOURCCS: [(&str, [&str; 4]); 8] = [
    ("8", ["RGGB", "BA81", "GRBG", "GBRG"]),
    ("10", ["RG10", "BG10", "BA10", "GB10"]),
    ("12", ["RG12", "BG12", "BA12", "GB12"]),
    ("14", ["RG14", "BG14", "GR14", "GB14"]),
    ("16", ["RG16", "BYR2", "GR16", "GB16"]),
    ("10p", ["pRAA", "pBAA", "pgAA", "pGAA"]),
    ("12p", ["pRCC", "pBCC", "pgCC", "pGCC"]),
    ("14p", ["pREE", "pBEE", "pgEE", "pGEE"]),
];
const MOSAIC_ORDERS: [&str; 4] = ["rggb", "bggr", "grbg", "gbrg"];

pub(super) fn find(given: &str) -> Option<PixelFormat> {
    let lower = given.to_ascii_lowercase();
    let name = lower.strip_prefix("v4l2_pix_fmt_").unwrap_or(&lower);
    let name = ALIASES.iter().find(|(_, others)| others.contains(&name)).map_or(name, |(row, _)| row);
    row_named(name).or_else(|| mosaic_by_fourcc(given)).or_else(|| {
        // V4L2 writes SRGGB10P, and libcamera SRGGB10_CSI2P.
        row_named(&format!("bayer_{}", name.strip_prefix('s').unwrap_or(name).replace("_csi2p", "p")))
    })
}

fn row_named(name: &str) -> Option<PixelFormat> {
    table::rows().find(|format| format.name == name || format.name.strip_suffix("le") == Some(name))
}

fn mosaic_by_fourcc(given: &str) -> Option<PixelFormat> {
    let is_given =
        |fourcc: &&str| if fourcc.starts_with('p') { *fourcc == given } else { fourcc.eq_ignore_ascii_case(given) };
    MOSAIC_FOURCCS.iter().find_map(|(depth, fourccs)| {
        row_named(&format!("bayer_{}{depth}", MOSAIC_ORDERS[fourccs.iter().position(is_given)?]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_row() {
        for format in table::rows() {
            assert_eq!(find(&format.name.to_uppercase()), Some(format));
        }
        for (row, others) in ALIASES {
            assert!(others.iter().all(|other| find(other).unwrap().name == *row), "{row}");
        }
        assert_eq!(find("P010"), Some(PixelFormat::P010));
    }

    #[test]
    fn mosaics_go_by_v4l2s_names_too() {
        for (name, row) in [
            ("SRGGB10P", "bayer_rggb10p"),
            ("V4L2_PIX_FMT_SBGGR8", "bayer_bggr8"),
            ("SGRBG12", "bayer_grbg12le"),
            ("SGBRG12_CSI2P", "bayer_gbrg12p"),
            ("ba10", "bayer_grbg10le"),
            ("pgAA", "bayer_grbg10p"),
            ("pGAA", "bayer_gbrg10p"),
        ] {
            assert_eq!(find(name).map(PixelFormat::name), Some(row));
        }
        assert_eq!(find("pgaa"), None);
    }
}
