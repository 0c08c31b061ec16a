//! Tests of A/V sync: each beep must be heard when the clock shows its time.

use std::time::Duration;

use super::rig::{AudioRig, BEEPS, Folder, PICTURE, peak, pitch, point};
use crate::media::time::Time;
use crate::player::audio::StartPoint;
use crate::player::playback::AudioClock;

const MILLISECOND: f64 = 0.001;

#[test]
fn sound_resumes_in_step_after_frame_steps() {
    let folder = Folder::new();
    let mut rig = AudioRig::new(&folder.make("a.mp4", &format!("{PICTURE} {BEEPS} -c:v libx264 -g 50 -c:a aac")));
    rig.play(0.0, 1.0).run(1.3).expect_beeps(&[0.0, 1.0], MILLISECOND);
    rig.sound.stop();
    rig.run(2.0).play(1.64, 1.0).run(3.0).expect_beeps(&[2.0, 3.0], MILLISECOND);
    rig.play(0.0, 1.0).run(1.3).expect_beeps(&[0.0, 1.0], MILLISECOND);
}

#[test]
fn a_cut_by_edit_list_starts_at_once() {
    let folder = Folder::new();
    folder.make("a.mp4", &format!("{PICTURE} {BEEPS} -c:v libx264 -g 50 -sc_threshold 0 -c:a aac"));
    let mut rig = AudioRig::new(&folder.make("cut.mp4", "-ss 1.4 -i a.mp4 -c copy"));
    rig.play(0.0, 1.0).run(3.0).expect_beeps(&[15.0 / 25.0, 40.0 / 25.0], MILLISECOND);
    rig.play(1.0, 1.0).run(3.0).expect_beeps(&[40.0 / 25.0], MILLISECOND);
}

#[test]
fn a_hole_plays_as_silence() {
    let folder = Folder::new();
    let path =
        folder.make("a.mkv", &format!(r"{PICTURE} {BEEPS} -af aselect=not(between(t\,1.3\,1.8)) -c:a pcm_s16le"));
    let mut rig = AudioRig::new(&path);
    rig.play(0.0, 1.0).run(4.0).expect_beeps(&[0.0, 1.0, 2.0, 3.0], MILLISECOND);
    rig.play(1.5, 1.0).run(3.0).expect_beeps(&[2.0, 3.0], MILLISECOND);
}

#[test]
fn an_overlap_is_dropped() {
    let folder = Folder::new();
    let back = r"-af asetnsamples=4800,asetpts=PTS-gte(T\,1.45)*0.08/TB";
    let mut rig = AudioRig::new(&folder.make("a.mkv", &format!("{PICTURE} {BEEPS} {back} -c:a pcm_s16le")));
    rig.play(0.0, 1.0).run(4.0).expect_beeps(&[0.0, 1.0, 1.92, 2.92], MILLISECOND);
}

#[test]
fn late_sound_follows_silence() {
    let folder = Folder::new();
    for name in ["a.mkv", "a.ts"] {
        let mut rig = AudioRig::new(&folder.make(name, &format!("{PICTURE} -itsoffset 2.5 {BEEPS} -c:a ac3")));
        rig.play(0.0, 1.0).run(4.0).expect_beeps(&[2.5, 3.5], 7.0 * MILLISECOND);
        assert_eq!(peak(&rig.left(0.0, 2.45)), 0.0);
    }
}

#[test]
fn sound_that_outlasts_the_picture_is_heard_to_its_end() {
    let folder = Folder::new();
    let mut rig =
        AudioRig::new(&folder.make("a.mkv", "-f lavfi -i testsrc2=s=64x48:d=1 -f lavfi -i sine=d=4 -c:a flac"));
    for (from, speed) in [(0.0, 1.0), (3.0, 1.0), (3.0, 2.0)] {
        rig.play(from, speed).run(4.5);
        let last = rig.statuses.iter().rev().find(|&&status| status != AudioClock::Silent).copied();
        assert!(matches!(last, Some(AudioClock::Heard(time)) if (3.94..4.001).contains(&time.seconds())), "{last:?}");
        assert!(rig.status() == AudioClock::Silent && rig.device.borrow().callback.is_none());
    }
    assert_eq!(rig.play(5.0, 1.0).run(0.025).status(), AudioClock::Silent);
}

#[test]
fn rounded_timestamps_change_no_sample() {
    let folder = Folder::new();
    let tone = "-f lavfi -i sine=r=48000:d=2 -ac 2 -c:a pcm_f32le";
    let expected = std::fs::read(folder.make("a.raw", &format!("{tone} -f f32le"))).unwrap();
    let mut rig = AudioRig::new(&folder.make("a.mkv", tone));
    assert!(bytemuck::cast_slice::<_, u8>(&rig.play(0.0, 1.0).run(2.0).samples) == expected);
}

#[test]
fn drifting_timestamps_are_followed_without_a_click() {
    let folder = Folder::new();
    let tone = "-f lavfi -i aevalsrc=0.5*sin(2*PI*100*t):s=48000:d=20 -af asetpts=PTS*1.002 -c:a pcm_f32le";
    let mut rig = AudioRig::new(&folder.make("a.mkv", tone));
    let samples = rig.play(0.0, 1.0).run(20.1).left(0.0, 20.02);
    let steps: Vec<f32> = samples.windows(2).map(|pair| pair[1] - pair[0]).collect();
    // The tone's own steepest step is 0.5 × 2π × 100 / 48000.
    assert!(peak(&steps) < 0.0066, "{}", peak(&steps));
    assert!(peak(&rig.left(20.02, 20.03)) > 0.3);
}

#[test]
fn an_hour_passes_without_drift() {
    // The rates are a twentieth of 44.1 and 48 kHz. The file's samples and the device both run fast.
    let folder = Folder::new();
    folder.make("ten.wav", r"-f lavfi -i aevalsrc=if(lt(t\,0.04)\,0.8*cos(1500*t)\,0):s=2205:d=10 -c:a pcm_s16le");
    let path =
        folder.make("a.mkv", "-stream_loop 360 -i ten.wav -af asetnsamples=256,asetpts=N/SR/TB*0.9999 -c:a pcm_u8");
    let mut rig = AudioRig::with(&path, None, 2400);
    rig.crystal = 1.0003;
    rig.jitter = Duration::from_millis(5);
    rig.play(5.0, 1.0).run(3600.0);
    let expected: Vec<f64> = (1..=360).map(|beep| f64::from(beep) * 9.999).collect();
    rig.expect_beeps(&expected, 6.0 * MILLISECOND);
}

#[test]
fn other_speeds_keep_time_and_pitch() {
    let folder = Folder::new();
    let mut beeps = AudioRig::new(&folder.make("a.mkv", &format!("{PICTURE} {BEEPS} -c:a flac")));
    let mut tone = AudioRig::new(&folder.make("tone.wav", "-f lavfi -i sine=440:d=3"));
    for speed in [0.5, 0.8, 1.1, 2.0] {
        // Time stretching blurs the edges of a beep.
        beeps.play(0.6, speed).run(3.0 / speed).expect_beeps(&[1.0, 2.0, 3.0], 15.0 * MILLISECOND);
        let heard = pitch(&tone.play(0.0, speed).run(1.1).left(0.1, 1.1));
        assert!((heard - 440.0).abs() <= 2.0, "{heard} Hz at {speed}");
    }
}

#[test]
fn splices_keep_sound_with_the_picture() {
    let folder = Folder::new();
    for (extension, format) in [("ts", "mpegts"), ("mpg", "vob")] {
        // The parts' audio and video differ in length, so simply concatenating the audio would lose sync.
        let part = |name: &str, sound_length: f64, offset: u32| {
            let sound = format!("-af apad,atrim=0:{sound_length} -c:a mp2");
            folder.make(
                name,
                &format!("{PICTURE} {BEEPS} {sound} -c:v mpeg2video -bf 2 -output_ts_offset {offset} -f {format}"),
            )
        };
        let parts = [part("a", 3.8, 0), part("b", 3.7, 0), part("c", 3.9, 500), part("d", 4.0, 2)];
        let mut rig = AudioRig::new(&folder.join(&format!("all.{extension}"), &parts.each_ref().map(|part| &**part)));
        let seconds: Vec<f64> = (0..16).map(f64::from).collect();
        rig.play_from(point(&parts[0], 0.0), 1.0).run(16.0).expect_beeps(&seconds, MILLISECOND);

        for (index, within) in [(1, 0.0), (3, 1.5), (0, 3.96), (2, 2.2), (1, 2.5)] {
            let local = point(&parts[index], within);
            let bytes_before: u64 = parts[..index].iter().map(|part| part.metadata().unwrap().len()).sum();
            let time = index as f64 * 4.0 + within;
            let byte = local.byte.map(|byte| byte + bytes_before);
            rig.play_from(StartPoint { time: Time::from_seconds(time), byte, ..local }, 1.0)
                .run(time.ceil() - time + 1.5);
            rig.expect_beeps(&[time.ceil(), time.ceil() + 1.0], MILLISECOND);
        }
    }
}

#[test]
fn sound_alone_is_spliced_without_a_gap() {
    let folder = Folder::new();
    let part = folder.make("a.ts", "-f lavfi -i sine=r=48000:d=1.2 -c:a mp2 -muxdelay 0");
    let mut rig = AudioRig::new(&folder.join("all.ts", &[&part, &part]));
    let samples = rig.play(0.0, 1.0).run(2.4).left(0.02, 2.38);
    // The encoder starts each part with 10 ms of silence.
    assert!(samples.chunks(720).all(|chunk| peak(chunk) > 0.03));
}

#[test]
fn a_long_hole_under_an_unbroken_picture_is_no_splice() {
    let folder = Folder::new();
    let sound = r"-af asetpts=PTS+gte(T\,1.5)*12/TB -c:a mp2";
    let mut rig = AudioRig::new(&folder.make("a.ts", &format!("-f lavfi -i testsrc2=s=64x48:d=16 {BEEPS} {sound}")));
    rig.play(0.0, 1.0).run(16.0).expect_beeps(&[0.0, 1.0, 14.0, 15.0], MILLISECOND);
    rig.play(2.5, 1.0).run(13.0).expect_beeps(&[14.0, 15.0], MILLISECOND);
}

#[test]
fn timestamps_wrap_at_33_bits() {
    let folder = Folder::new();
    let wrap = (1u64 << 33) as f64 / 90_000.0;
    let path = folder.make("a.ts", &format!("{PICTURE} {BEEPS} -c:a mp2 -output_ts_offset {}", wrap - 3.0));
    let mut rig = AudioRig::new(&path);
    rig.play(0.0, 1.0).run(4.0).expect_beeps(&[0.0, 1.0, 2.0, 3.0], MILLISECOND);
    // It makes no difference on which side of the wrap the point is counted.
    for turns in [-1.0, 0.0, 1.0] {
        let point = point(&path, 1.9);
        let stamp = point.stamp.offset(Time::from_seconds(turns * wrap).nanos());
        rig.play_from(StartPoint { stamp, ..point }, 1.0).run(2.0).expect_beeps(&[2.0, 3.0], MILLISECOND);
    }
}

#[test]
fn the_demo_beeps_on_its_flashes() {
    let mut rig = AudioRig::new(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/demo.mpg").as_ref());
    let samples = rig.play(0.0, 1.0).run(6.0).left(0.0, 6.0);
    for (frame, samples) in samples.chunks(1920).enumerate() {
        assert_eq!(peak(samples) > 0.05, frame % 25 < 2, "frame {frame}");
    }
}
