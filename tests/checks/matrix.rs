//! Short clips of every codec, GOP shape and length. The containers take turns, so that each meets most of them.
//!
//! Faults hide at the last frame and at the frame before a keyframe, so the lengths end at every place in a GOP.

use super::exactness::Nvdec::{self, Close, CloseOrRefuse, Exact, MayRefuse};
use super::hard_clips::{Clip, Recipe, clip};
use crate::common::clips::X265;
use crate::common::sampled;

/// For GOPs of four frames.
const LENGTHS: [usize; 6] = [1, 4, 5, 10, 11, 13];

/// `shapes` are the names and options of GOP shapes. Each set of options follows `encoder` with no space between.
fn matrix(nvdec: Nvdec, encoder: &str, shapes: &[(&str, &str)], containers: &[&str]) -> Vec<Clip> {
    let mut clips = Vec::new();
    for (row, (shape, options)) in shapes.iter().enumerate() {
        for (column, frames) in LENGTHS.into_iter().enumerate() {
            let name = format!("{shape}-{frames}.{}", containers[(row + column) % containers.len()]);
            clips.push(clip(&name, nvdec, Recipe::Short(frames, format!("{encoder}{options}"))));
        }
    }
    sampled(clips)
}

pub fn h264() -> Vec<Clip> {
    let encoder = "-c:v libx264 -preset veryfast -x264-params keyint=4:min-keyint=4:scenecut=0:b-adapt=0";
    let shapes = [
        ("intra", ":keyint=1"),
        ("p-only", ":bframes=0"),
        ("closed", ":bframes=2"),
        ("open", ":bframes=3:open-gop=1"),
        ("open-flat", ":bframes=3:open-gop=1:b-pyramid=none"),
        ("open-interlaced", ":bframes=1:open-gop=1:tff=1"),
        ("refresh", ":bframes=0:intra-refresh=1"),
    ];
    matrix(Exact, encoder, &shapes, &["mp4", "mkv", "ts", "h264", "flv", "avi"])
}

pub fn hevc() -> Vec<Clip> {
    let encoder = format!("{X265}:pools=none:keyint=4:min-keyint=4:scenecut=0:b-adapt=0");
    let shapes = [
        ("p-only", ":bframes=0"),
        ("closed", ":bframes=2:open-gop=0"),
        ("open", ":bframes=3"),
        ("decodable-leading", ":bframes=3:open-gop=0:radl=2"),
        ("layers", ":bframes=3:temporal-layers=1"),
    ];
    matrix(Exact, &encoder, &shapes, &["mp4", "mkv", "ts", "h265"])
}

pub fn mpeg2() -> Vec<Clip> {
    let shapes = [
        ("p-only", " -bf 0"),
        ("closed", " -bf 2 -flags +cgop"),
        ("open", " -bf 3"),
        ("mpeg1", " -bf 2 -c:v mpeg1video"),
    ];
    matrix(Close, "-c:v mpeg2video -q:v 3 -g 4 -sc_threshold 1000000000", &shapes, &["mpg", "ts", "mkv", "mov", "avi"])
}

pub fn mpeg4() -> Vec<Clip> {
    let shapes = [("p-only", " -bf 0"), ("closed", " -bf 2 -flags +cgop"), ("open", " -bf 3")];
    let mut clips =
        matrix(MayRefuse, "-c:v mpeg4 -q:v 3 -g 4 -sc_threshold 1000000000", &shapes, &["avi", "mp4", "mkv", "ts"]);
    let xvid = [("xvid", " -bf 0"), ("packed-1", " -bf 1"), ("packed-2", " -bf 2")];
    clips.extend(matrix(MayRefuse, "-c:v libxvid -q:v 3 -g 4", &xvid, &["avi"]));
    clips
}

pub fn vpx() -> Vec<Clip> {
    let shapes = [("vp8", "libvpx"), ("vp9", "libvpx-vp9"), ("vp9-layers", "libvpx-vp9 -error-resilient 1 -aq-mode 3")];
    matrix(Exact, "-g 4 -keyint_min 4 -cpu-used 5 -c:v ", &shapes, &["webm", "ivf", "avi"])
}

pub fn av1() -> Vec<Clip> {
    let shapes = [("low-delay", " -lag-in-frames 0"), ("hidden-pictures", " -g 8")];
    matrix(MayRefuse, "-c:v libaom-av1 -cpu-used 8 -g 4", &shapes, &["obu", "mkv", "mp4", "ivf"])
}

pub fn other_codecs() -> Vec<Clip> {
    let shapes = [("ffv1", "ffv1"), ("wmv2", "wmv2"), ("msmpeg4", "msmpeg4"), ("spark", "flv1"), ("jpeg", "mjpeg")];
    matrix(CloseOrRefuse, "-g 4 -c:v ", &shapes, &["avi", "mkv", "nut"])
}
