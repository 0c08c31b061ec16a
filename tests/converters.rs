//! `diagnose` on what other people's libraries make of decoded video, and on tensors as NumPy saves them.

use serde_json::{Value, json};

use crate::common::{Folder, corpus, sampled};

const RANGE: &str = "limited range read as full";

/// Each has the matrix of its source, and the faults that it must be found to have. A question mark is before one that
/// only strong colours take beyond the tolerance.
const CONVERTERS: [(&str, &str, &[&str]); 21] = [
    ("opencv_i420", "bt601", &[]),
    ("opencv_nv12", "bt601", &[]),
    ("opencv_reversed", "bt601", &["BGR order"]),
    ("opencv_yv12", "bt601", &["U and V swapped"]),
    ("opencv_analogue", "bt601", &["analogue YUV coefficients", RANGE]),
    ("opencv_ycrcb", "bt601", &[RANGE]),
    ("libyuv_601", "bt601", &[]),
    ("libyuv_709", "bt709", &["?blue gain capped at 2"]),
    ("libyuv_jpeg", "bt601", &[RANGE]),
    ("libyuv_bilinear", "bt601", &[]),
    ("pillow_nearest", "bt601", &[RANGE]),
    ("pillow_bilinear", "bt601", &[RANGE]),
    ("pillow_lanczos", "bt601", &[RANGE]),
    ("swscale_601", "bt601", &[]),
    ("swscale_709", "bt709", &[]),
    ("swscale_accurate", "bt601", &[]),
    ("swscale_spline", "bt601", &[]),
    ("swscale_gauss", "bt601", &[]),
    ("gstreamer_601", "bt601", &["imprecise by up to"]),
    ("gstreamer_709", "bt709", &["imprecise by up to"]),
    ("gstreamer_bgra", "bt601", &["imprecise by up to"]),
];

fn faults(result: &Value) -> Vec<&str> {
    let findings = result["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["fault"] == true).map(|finding| finding["label"].as_str().unwrap()).collect()
}

fn check_converters(folder: &Folder, clip: &str) {
    let written = folder.json(&format!("convert {clip} --frames 20 -o a.yuv --force"));
    let (width, height) = (&written["width"], &written["height"]);
    folder.python(include_str!("converters.py"), &format!("a.yuv {width} {height}"));
    let mut failures = Vec::new();
    for (name, matrix, expected) in sampled(CONVERTERS) {
        let source = format!("a.yuv --size {width}x{height} --format i420 --matrix {matrix} --range limited");
        let result = folder.run(&format!("diagnose {source} {name}.rgb --json")).json();
        let named = faults(&result);
        let is_expected = |label: &&str| expected.iter().any(|it| label.starts_with(it.trim_start_matches('?')));
        let is_named = |it: &&str| it.starts_with('?') || named.iter().any(|label| label.starts_with(it));
        let verdict = if named.is_empty() { "correct" } else { "wrong" };
        if !named.iter().all(is_expected)
            || !expected.iter().all(is_named)
            || result["verdict"] != verdict
            || result["best"]["matrix"] != matrix
        {
            failures.push(format!("{name} on {clip}: {}", result["headline"]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn real_converters_get_true_verdicts_on_an_encoded_clip() {
    let folder = Folder::new();
    folder.make("mandelbrot=s=320x180,trim=end_frame=21,noise=c0s=5:c0f=t", "-c:v libx264 -pix_fmt yuv420p clip.mp4");
    check_converters(&folder, "clip.mp4");
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_real_converters_get_true_verdicts_on_footage() {
    for clip in ["bear.h265", "nasa_13013.mp4", "BA_MW_D.264", "bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4"] {
        check_converters(&Folder::new(), corpus::path(clip).to_str().unwrap());
    }
}

const TENSORS: &str = r#"
import cv2, numpy as np
rgb = cv2.cvtColor(np.fromfile("a.yuv", np.uint8).reshape(-1, 192)[:240], cv2.COLOR_YUV2RGB_I420)
unit, planes = rgb / 255, lambda it: np.ascontiguousarray(it.transpose(2, 0, 1))
imagenet = (unit - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
planes(rgb).tofile("planes.bin")
unit.astype("f4").tofile("unit.rgb")
planes(rgb).astype("f2").tofile("codes.raw")
planes(imagenet).astype("f4").tofile("imagenet.bin")
np.save("batch.npy", planes(imagenet)[None].astype("f2"))
np.save("own.npy", (unit[..., ::-1] - (0.4, 0.5, 0.3)) / (0.2, 0.3, 0.25))
unit[5, 5:8] = np.nan
np.save("holes.npy", unit.astype("f4"))
"#;

#[test]
fn tensors_are_read_as_models_take_them() {
    let folder = Folder::new();
    // With four frames, a tensor of floats is exactly as long as the clip in RGB24.
    folder.make("mandelbrot=s=192x160,noise=c0s=5", "-frames:v 4 -pix_fmt yuv420p a.yuv");
    folder.python(TENSORS, "");
    let diagnose = |name: &str, matrix: &str| {
        folder
            .run(&format!(
                "diagnose a.yuv {name} --size 192x160 --format i420 --matrix {matrix} --range limited --json"
            ))
            .json()
    };
    let rounded = |values: &Value| {
        Value::from_iter((0..3).map(|at| (values[at].as_f64().unwrap_or(0.0) * 1000.0).round() / 1000.0))
    };
    for (name, format, is_planar, std, labels) in sampled([
        ("planes.bin", "rgb24", true, [0.0; 3], &[][..]),
        ("unit.rgb", "rgbf32le", false, [1.0; 3], &[]),
        ("codes.raw", "rgbf16le", true, [0.004; 3], &[]),
        ("imagenet.bin", "rgbf32le", true, [0.229, 0.224, 0.225], &[]),
        ("batch.npy", "rgbpf16le", true, [0.229, 0.224, 0.225], &[]),
        ("own.npy", "rgbf64le", false, [0.2, 0.3, 0.25], &["BGR order"]),
        ("holes.npy", "rgbf32le", false, [1.0; 3], &["3 pixel(s) not a number"]),
    ]) {
        let result = diagnose(name, "bt601");
        let found =
            json!([result["read_as"], result["best"]["planar"], rounded(&result["best"]["std"]), faults(&result)]);
        assert_eq!(found, json!([format, is_planar, std, labels]), "{name}: {}", result["headline"]);
        assert!(faults(&diagnose(name, "bt709")).contains(&"BT.601 for BT.709"), "{name}");
    }
    assert_eq!(rounded(&diagnose("own.npy", "bt601")["best"]["mean"]), json!([0.4, 0.5, 0.3]));
}
