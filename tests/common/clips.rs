//! Filter graphs for [`super::Folder::make`].

/// Options for a quick and quiet x265. More of its parameters may follow, each after a colon.
pub const X265: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none";

/// Y, U and V of one colour, and its RGB by the equations of H.273.
pub const ORANGE: [u8; 3] = [120, 90, 170];
pub const AS_BT601: [u8; 3] = [188, 102, 44];
pub const AS_BT709: [u8; 3] = [196, 107, 41];

/// 192x160 frames whose flat luma is `16 + 2 * (n mod 100)`, so that one pixel tells which frame it is.
pub fn count(frames: usize, rate: usize) -> String {
    // Computing a few pixels and enlarging them is much quicker than computing all.
    format!(
        "color=s=2x2:r={rate},trim=end_frame={frames},format=yuv420p,\
         geq=lum='16+2*mod(N,100)':cb=128:cr=128,scale=192:160:flags=neighbor,setsar=1"
    )
}

/// Which frame of [`count`] has this luma.
pub fn number_of_luma(luma: u8) -> usize {
    usize::from(luma.saturating_sub(16)).div_ceil(2)
}

/// Which frame of [`count`] has this colour.
pub fn number_of_rgb(rgb: [u8; 3]) -> usize {
    (f64::from(rgb[1]) * 219.0 / 255.0 / 2.0).round() as usize
}

/// Ten frames of one colour.
pub fn flat(size: &str, [y, u, v]: [u8; 3]) -> String {
    format!("color=s={size}:r=25:d=0.4,format=yuv420p,lutyuv=y={y}:u={u}:v={v}")
}

/// Detail and motion at 25 frames a second, so that no two frames are alike and a wrong reference shows.
pub fn moving(size: &str, frames: usize) -> String {
    format!("testsrc2=s={size}:r=25,trim=end_frame={frames}")
}
