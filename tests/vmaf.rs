//! libvmaf's metrics, against the FFmpeg of `imageio-ffmpeg`, which has a libvmaf of its own.

use serde_json::Value;

use crate::common::clips::{X265, moving};
use crate::common::{Folder, Run};

const MODELS: [&str; 4] = ["vmaf_v0.6.1", "vmaf_v0.6.1neg", "vmaf_4k_v0.6.1", "vmaf_4k_v0.6.1neg"];

/// The log of FFmpeg's `libvmaf` filter. `of_a` filters the reference first.
fn oracle(folder: &Folder, [a, b]: [&str; 2], of_a: &str, options: &str) -> Value {
    let program = folder.python("import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe())", "");
    let graph = format!(
        "[0]{of_a},settb=1,setpts=N[a];[1]settb=1,setpts=N[b];[b][a]libvmaf=log_fmt=json:log_path=log.json:{options}"
    );
    Run::of(&mut folder.program(program.trim(), &format!("-nostdin -i {a} -i {b} -lavfi {graph} -f null -")))
        .succeeded();
    serde_json::from_slice(&folder.read("log.json")).unwrap()
}

fn scores(folder: &Folder, arguments: &str) -> Value {
    folder.run(&format!("compare {arguments} --per-frame --json")).ended_with(1).json()
}

fn each_frame(frames: &Value, score: impl Fn(&Value) -> &Value) -> Vec<f64> {
    frames.as_array().unwrap().iter().map(|frame| score(frame).as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_near(ours: &[f64], theirs: &[f64], tolerance: f64, what: &str) {
    let largest = ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f64::max);
    println!("{what}: {largest:.5} off at most");
    assert!(ours.len() == theirs.len() && largest < tolerance, "{what}: {ours:?}, not {theirs:?}");
}

#[test]
fn vmaf_is_libvmafs_on_the_true_pairs() {
    let (folder, dropped) = (Folder::new(), "select='gt(n,1)*not(eq(n,15))'");
    folder.make(&moving("320x180", 30), "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg(&format!("-i a.y4m -vf {dropped},setpts=N/25/TB -r 25 -crf 32 b.mp4"));
    folder.ffmpeg(&format!("-i a.y4m -pix_fmt yuv420p10le {X265} -crf 32 deep.mkv"));
    let cases =
        [("b.mp4", dropped, MODELS[0]), ("b.mp4", dropped, MODELS[1]), ("deep.mkv", "format=yuv420p10le", MODELS[2])];
    for (b, of_a, model) in cases {
        let ours = scores(&folder, &format!("a.y4m {b} --vmaf-model {model}"));
        let theirs = oracle(&folder, ["a.y4m", b], of_a, &format!("model=version={model}"));
        let expected = each_frame(&theirs["frames"], |frame| &frame["metrics"]["vmaf"]);
        assert_near(&each_frame(&ours["per_frame"], |frame| &frame["vmaf"]), &expected, 0.05, model);
        let pooled = |of: &Value| ["mean", "harmonic_mean", "min"].map(|field| of[field].as_f64().unwrap());
        assert_near(&pooled(&ours["vmaf"]), &pooled(&theirs["pooled_metrics"]["vmaf"]), 0.05, "pooled");
        assert_eq!(ours["vmaf"]["model"], model);
    }
    folder.run("compare a.y4m deep.mkv --min-vmaf 10").succeeded().says("Passed --min-vmaf 10");
    folder.run("compare a.y4m deep.mkv --min-vmaf 99").ended_with(1).says("Failed --min-vmaf 99: VMAF is ");
}

/// VMAF treats rows and columns alike, so the transposed pair shows a fault that depends on the width.
#[test]
fn vmaf_is_right_at_widths_that_libvmafs_simd_gets_wrong() {
    let folder = Folder::new();
    folder.make("testsrc=s=194x108:d=0.12", "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg("-i a.y4m -crf 35 b.mp4");
    folder.ffmpeg("-i a.y4m -i b.mp4 -map 0 -vf transpose=0 turned-a.y4m -map 1 -vf transpose=0 turned-b.y4m");
    let theirs = oracle(&folder, ["turned-a.y4m", "turned-b.y4m"], "null", "n_threads=0");
    let ours = each_frame(&scores(&folder, "a.y4m b.mp4 --metrics vmaf")["per_frame"], |frame| &frame["vmaf"]);
    assert_near(&ours, &each_frame(&theirs["frames"], |frame| &frame["metrics"]["vmaf"]), 0.1, "transposed");
}

#[test]
fn the_other_metrics_are_libvmafs() {
    let folder = Folder::new();
    folder.make("gradients=s=320x240:seed=1:d=0.2,noise=alls=2", "-pix_fmt yuv420p a.y4m");
    folder.ffmpeg("-i a.y4m -crf 35 b.mp4");
    let ours = scores(&folder, "a.y4m b.mp4 --metrics ms-ssim,psnr-hvs,ciede2000,cambi");
    let theirs =
        oracle(&folder, ["a.y4m", "b.mp4"], "null", "feature=name=float_ms_ssim|name=psnr_hvs|name=ciede|name=cambi");
    for (own, other) in
        [("ms_ssim", "float_ms_ssim"), ("psnr_hvs", "psnr_hvs"), ("ciede2000", "ciede2000"), ("cambi", "cambi")]
    {
        let expected = each_frame(&theirs["frames"], |frame| &frame["metrics"][other]);
        assert_near(&each_frame(&ours["per_frame"], |frame| &frame[own]), &expected, 0.001, own);
    }
    assert!(ours.get("psnr").is_none() && ours.get("vmaf").is_none(), "{ours}");
}

#[test]
fn what_libvmaf_cannot_score_gets_a_message() {
    let folder = Folder::new();
    folder.make(&moving("64x32", 3), "-pix_fmt yuv420p tiny.y4m");
    folder.make(&moving("64x64", 3), "-pix_fmt yuv420p a.y4m");
    folder.write("broken.json", "{\"model_dict\": [1, 2");
    folder.run("compare tiny.y4m tiny.y4m --metrics vmaf").refused("64x32 is too small for VMAF");
    folder.run("compare a.y4m a.y4m --metrics ms-ssim").refused("too small for MS-SSIM");
    folder.run("compare a.y4m a.y4m --metrics vmaf --rgb").refused("defined on YUV");
    folder.run("compare a.y4m a.y4m --vmaf-model vmaf_v1.0.16_3d0h").refused("pictures of this size");
    for model in ["vmaf_v9", "broken.json", "a.y4m"] {
        folder.run(&format!("compare a.y4m a.y4m --vmaf-model {model}")).refused("is no VMAF model");
    }
}

/// The CPU's scores are libvmaf's own.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn gpu_vmaf_is_within_a_tenth_of_libvmaf_on_every_frame() {
    let folder = Folder::with_gpu();
    let sources = [
        ("testsrc2=s=1280x720", "yuv420p", "-crf 30"),
        ("mandelbrot=s=854x480,noise=alls=9:allf=t", "yuv420p", "-vf unsharp=7:7:2 -crf 24"),
        ("testsrc2=s=1920x1080,gblur=1.5", "yuv420p10le", &format!("-s 960x540 {X265} -crf 30")),
        ("gradients=s=322x242:seed=1,noise=alls=3", "yuv420p10le", &format!("{X265} -crf 36")),
        ("smptehdbars=s=640x360,fade=in:2:6", "yuv420p", "-crf 42"),
        ("testsrc=s=97x65", "yuv444p", "-crf 35"),
    ];
    for (source, format, encoding) in sources {
        folder.make(source, &format!("-frames:v 12 -pix_fmt {format} -strict -1 a.y4m"));
        folder.ffmpeg(&format!("-i a.y4m {encoding} b.mkv"));
        for model in MODELS {
            let [ours, theirs] = ["cuda", "cpu"].map(|backend| {
                let result = scores(&folder, &format!("a.y4m b.mkv --vmaf-model {model} --backend {backend}"));
                each_frame(&result["per_frame"], |frame| &frame["vmaf"])
            });
            assert_near(&ours, &theirs, 0.1, &format!("{source} {model}"));
        }
    }
}
