//! Tests of codecs, containers, sample rates and channel layouts.

use std::path::Path;
use std::time::Duration;

use super::rig::{AudioRig, BEEPS, Folder, PICTURE, RATE, peak, pitch, point};
use crate::player::audio::StartPoint;
use crate::player::playback::AudioClock;

/// The sweep rises in pitch, so that no two positions have the same samples.
const SWEEP: &str = "-f lavfi -i aevalsrc=0.5*sin(400*t*t+900*t):s=48000:d=4 -ac 2";

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    peak(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
}

#[test]
fn a_seek_gives_the_samples_of_a_straight_decode() {
    let folder = Folder::new();
    for (name, codec) in [
        ("aac.mp4", "aac -aac_pns 0"),
        ("opus.mp4", "libopus"),
        ("mp3.mov", "libmp3lame -b:a 32k"),
        ("pcm.avi", "pcm_s16le"),
        ("mp2.ts", "mp2"),
        ("mp2.mpg", "mp2"),
        ("flac.mkv", "flac -frame_size 4800"),
    ] {
        let path = folder.make(name, &format!("{PICTURE} {SWEEP} -c:v mpeg2video -g 25 -c:a {codec}"));
        let bytes = std::fs::read(folder.make("a.raw", &format!("-i {name} -af pan=mono|c0=c0 -f f32le"))).unwrap();
        let straight: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
        // These containers do not trim MP2's encoder delay.
        let padding = if codec == "mp2" { 481 } else { 0 };
        let mut rig = AudioRig::new(&path);
        for seconds in [0.0, 3.04, 0.2, 2.0, 0.6, 1.2345] {
            let heard = rig.play(seconds, 1.0).run(0.3).left(0.0, 0.3);
            let expected = &straight[(seconds * f64::from(RATE)).round() as usize + padding..];
            // A slip of one sample makes a difference of 0.009 or more.
            let difference = largest_difference(&heard, expected);
            assert!(difference < 0.002, "{name} at {seconds}: {difference}");
        }
    }
}

#[test]
fn every_kind_of_sound_is_in_step() {
    let folder = Folder::new();
    for (name, options, tolerance) in [
        ("opus.mkv", "-c:a libopus", 0.008),
        ("vorbis.mkv", "-c:a libvorbis -ar 44100", 0.008),
        ("vorbis.ogv", "-c:a libvorbis", 0.008),
        ("eac3.mp4", "-c:a eac3 -ac 6", 0.001),
        ("aac.ts", "-c:a aac -ar 22050", 0.001),
        ("mulaw.mov", "-c:a pcm_mulaw -ar 8000", 0.001),
        ("pcm24.mov", "-c:a pcm_s24be -ar 192000", 0.001),
    ] {
        let path = folder.make(name, &format!("{PICTURE} {BEEPS} {options}"));
        let mut rig = AudioRig::new(&path);
        rig.play(0.0, 1.0).run(1.5).expect_beeps(&[0.0, 1.0], tolerance);
        rig.play(1.9, 1.0).run(1.5).expect_beeps(&[2.0, 3.0], tolerance);
        rig.play_from(StartPoint { byte: None, ..point(&path, 0.9) }, 1.0)
            .run(1.5)
            .expect_beeps(&[1.0, 2.0], tolerance);
    }
}

#[test]
fn any_layout_becomes_stereo() {
    let folder = Folder::new();
    let play = |name: &str, channels: &str| {
        let path = folder.make(name, &format!("-f lavfi -i aevalsrc={channels}:s=48000:d=0.2 -c:a pcm_f32le"));
        AudioRig::new(&path).play(0.0, 1.0).run(0.1).samples[1000]
    };
    let [left, right] = play("all.wav", "1|1|1|1|1|1:c=5.1");
    assert!((left - 1.0).abs() < 1e-6 && left == right);
    // ITU-R BS.775 puts the centre and a surround channel 3 dB down.
    let [left, right] = play("centre.wav", "0|0|0.5|0|0|0:c=5.1");
    assert!((left - 0.5 * 0.5f32.sqrt() / (1.0 + 2f32.sqrt())).abs() < 1e-4 && left == right, "{left}");
    assert_eq!(play("lopsided.wav", "0.25|0.5|1:c=FL+BL+TC"), [0.25, 0.5]);
    assert_eq!(play("unnamed.mkv", "0.25|0.5|1|1|1|1|1|1|1|1|1"), [0.25, 0.5]);
}

#[test]
fn rate_and_layout_can_change() {
    let folder = Folder::new();
    let part = |name: &str, start: u32, options: &str| {
        let inputs = "-f lavfi -i testsrc2=s=64x48:d=1 -f lavfi -i sine=1000:d=1";
        folder.make(name, &format!("{inputs} -c:a ac3 {options} -output_ts_offset {start}"))
    };
    let parts = [part("a.ts", 1, "-ar 48000 -ac 2"), part("b.ts", 2, "-ar 32000 -ac 6"), part("c.ts", 3, "-ar 44100")];
    let mut rig = AudioRig::new(&folder.join("all.ts", &parts.each_ref().map(|part| &**part)));
    rig.play(0.0, 1.0).run(3.0);
    for start in [0.1, 1.1, 2.1] {
        let heard = pitch(&rig.left(start, start + 0.8));
        assert!((heard - 1000.0).abs() < 5.0, "{heard} Hz at {start}");
    }
}

#[test]
fn a_change_of_rate_leaves_no_holes() {
    for rates in [[48000, 44100], [44100, 48000], [48000, 16000], [16000, 48000]] {
        let folder = Folder::new();
        let part = |name: &str, rate: u32, seconds: u32, options: &str| {
            let inputs = format!("-f lavfi -i color=s=64x48:d={seconds} -f lavfi -i sine=1000:r={rate}:d={seconds}");
            folder.make(name, &format!("{inputs} -c:v libx264 -g 25 -c:a aac {options}"))
        };
        let parts = [part("a.ts", rates[0], 1, ""), part("b.ts", rates[1], 4, "-output_ts_offset 1.08")];
        let mut rig = AudioRig::new(&folder.join("all.ts", &parts.each_ref().map(|part| &**part)));
        for (start, from) in [(0.0, 1.5), (2.5, 0.02)] {
            let heard = rig.play(start, 1.0).run(from + 2.0).left(from, from + 2.0);
            // A 1 kHz sine at any level satisfies x[n+1] = 2·cos(ω)·x[n] − x[n−1]. A gap or an overlap breaks that.
            let twice_cosine = 2.0 * (std::f32::consts::TAU * 1000.0 / RATE as f32).cos();
            let breaks = heard.windows(3).filter(|x| (x[2] - twice_cosine * x[1] + x[0]).abs() > 0.005).count();
            let holes = heard.chunks_exact(RATE as usize / 1000).filter(|cycle| peak(cycle) < 0.04).count();
            assert_eq!((holes, breaks), (0, 0), "from {start} s with {rates:?}");
        }
    }
}

#[test]
fn damage_is_played_past() {
    let folder = Folder::new();
    let path = folder.make("a.ts", &format!("{PICTURE} {BEEPS} -c:a ac3"));
    let start = point(&path, 0.0);
    let mut bytes = std::fs::read(&path).unwrap();
    let length = bytes.len();
    fastrand::Rng::with_seed(2).fill(&mut bytes[length * 36 / 100..length * 42 / 100]);
    std::fs::write(&path, &bytes[..length * 9 / 10]).unwrap();
    AudioRig::new(&path).play_from(start, 1.0).run(4.0).expect_beeps(&[0.0, 1.0, 2.0, 3.0], 0.001);
}

#[test]
#[ignore = "needs LUMAPLAY_CORPUS"]
fn corpus_seeks_give_the_sound_of_playing_through() {
    let mut played = 0;
    for entry in Path::new(&std::env::var_os("LUMAPLAY_CORPUS").unwrap()).read_dir().unwrap() {
        let path = entry.unwrap().path();
        let mut rig = AudioRig::new(&path);
        if rig.sound.track().is_none() {
            continue;
        }
        rig.latency = Duration::ZERO;
        rig.play(0.0, 1.0).run(2.5);
        assert!(rig.statuses.iter().any(|status| matches!(status, AudioClock::Heard(_))), "{path:?}");
        assert_eq!(rig.sound.take_note(), None, "{path:?}");
        let from = rig.samples.iter().rposition(|sample| sample[0] != 0.0).unwrap_or(0) as f64 / f64::from(RATE) / 2.0;
        let through = rig.left(from, from * 1.1);
        let sought = rig.play(from, 1.0).run(0.2).left(0.0, from * 0.1);
        // Decoders add random noise, and resampling starts at another phase, so only loudness is compared.
        let loudness = |samples: &[f32]| samples.iter().map(|sample| sample.abs()).sum::<f32>() / samples.len() as f32;
        for (a, b) in through.chunks_exact(960).map(loudness).zip(sought.chunks_exact(960).map(loudness)) {
            assert!((a - b).abs() <= 0.2 * a + 1e-4, "{path:?}: {a} and {b}");
        }
        played += 1;
    }
    assert!(played > 0);
}
