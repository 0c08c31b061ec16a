//! Tests of volume, track selection and failures.

use std::time::Duration;

use super::rig::{AudioRig, BEEPS, Folder, PICTURE, peak, pitch};
use crate::media::time::Time;
use crate::player::playback::AudioClock;

fn beeps(folder: &Folder) -> AudioRig {
    AudioRig::new(&folder.make("a.mkv", &format!("{PICTURE} {BEEPS} -c:a flac")))
}

fn heard_times(rig: &AudioRig) -> Vec<f64> {
    let time = |status: &AudioClock| if let AudioClock::Heard(time) = status { Some(time.seconds()) } else { None };
    rig.statuses.iter().filter_map(time).collect()
}

#[test]
fn the_clock_starts_when_the_first_sample_is_heard() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    assert_eq!(rig.status(), AudioClock::Silent);
    assert_eq!(rig.play(1.0, 2.0).status(), AudioClock::Starting);
    assert_eq!(rig.run(0.05).status(), AudioClock::Starting);
    assert_eq!(rig.run(0.05).status(), AudioClock::Heard(Time::from_seconds(1.08)));
    assert_eq!(rig.sound.status(rig.now + Duration::from_millis(1)), AudioClock::Heard(Time::from_seconds(1.082)));
}

#[test]
fn the_clock_is_smooth_and_never_goes_back() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    rig.jitter = Duration::from_millis(10);
    let times = heard_times(rig.play(0.1, 1.0).run(1.5));
    assert!(times.windows(2).all(|pair| (pair[1] - pair[0] - 0.025).abs() < 0.0015), "{times:?}");
    // The latency rises, as when output switches to headphones.
    rig.latency = Duration::from_millis(200);
    rig.jitter = Duration::ZERO;
    rig.beeps.clear();
    rig.run(2.0).expect_beeps(&[2.0, 3.0], 0.001);
    assert!(heard_times(&rig).is_sorted());
}

#[test]
fn volume_and_stop_act_on_the_next_buffer() {
    let folder = Folder::new();
    let mut rig = AudioRig::new(&folder.make("a.wav", "-f lavfi -i aevalsrc=0.5|0.5:s=48000:d=3"));
    rig.play(0.0, 1.0).run(0.1).sound.set_volume(0.5);
    rig.run(0.1);
    rig.is_worker_stuck = true;
    rig.sound.stop();
    assert_eq!(rig.status(), AudioClock::Silent);
    rig.run(0.1);
    assert_eq!([0.05, 0.105, 0.205].map(|from| peak(&rig.left(from, from + 0.05))), [0.5, 0.25, 0.0]);
    assert!(rig.left(0.0, 0.3).windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.003));
    rig.is_worker_stuck = false;
    assert!(rig.run(0.1).device.borrow().callback.is_none());
}

#[test]
fn of_many_seeks_only_the_last_is_played() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    rig.play(0.5, 1.0).play(3.5, 1.0).play(1.5, 1.0).run(1.0).expect_beeps(&[2.0], 0.001);
    assert_eq!(rig.device.borrow().starts, 1);
}

#[test]
fn tracks_can_be_chosen() {
    let folder = Folder::new();
    let tones = "-f lavfi -i sine=300:d=2 -f lavfi -i sine=700:d=2 -map 0 -map 1 -map 2 -c:a flac";
    let path = folder.make("a.mkv", &format!("{PICTURE} {tones} -disposition:a:0 0 -disposition:a:1 default"));
    let heard = |rig: &mut AudioRig| (pitch(&rig.play(0.8, 1.0).run(0.5).left(0.0, 0.5)) / 100.0).round();
    let mut rig = AudioRig::new(&path);
    assert_eq!((rig.sound.track(), heard(&mut rig)), (Some(2), 7.0));
    rig.sound.select(1);
    assert_eq!((rig.sound.track(), heard(&mut rig)), (Some(1), 3.0));
    assert_eq!(heard(&mut AudioRig::with(&path, Some(1), 48_000)), 3.0);

    let mut rig = AudioRig::with(&path, Some(0), 48_000);
    assert_eq!(rig.sound.take_note().unwrap(), "stream 0 is not sound; choose from 1, 2");
    assert_eq!(rig.sound.track(), Some(2));
}

#[test]
fn a_file_without_sound_opens_no_device() {
    let folder = Folder::new();
    let mut rig = AudioRig::new(&folder.make("a.mkv", PICTURE));
    assert_eq!(rig.play(0.0, 1.0).status(), AudioClock::Silent);
    assert_eq!((rig.sound.track(), rig.sound.take_note()), (None, None));
    assert_eq!(rig.run(0.2).device.borrow().starts, 0);
}

#[test]
fn a_missing_codec_is_named() {
    let folder = Folder::new();
    let path = folder.make("a.mov", &format!("{PICTURE} {BEEPS} -c:a pcm_mulaw"));
    let mut bytes = std::fs::read(&path).unwrap();
    let tag = bytes.windows(4).rposition(|tag| tag == b"ulaw").unwrap();
    bytes[tag..tag + 4].copy_from_slice(b"what");
    std::fs::write(&path, bytes).unwrap();
    let mut rig = AudioRig::new(&path);
    assert_eq!(rig.play(0.0, 1.0).run(0.025).status(), AudioClock::Silent);
    assert!(rig.sound.take_note().unwrap().contains("cannot decode 'what'"));
}

#[test]
fn a_device_can_go_and_come_back() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    rig.play(0.0, 1.0).run(0.5).device.borrow_mut().is_unplugged = true;
    assert_eq!(rig.run(0.1).status(), AudioClock::Silent);
    assert_eq!(rig.sound.take_note().unwrap(), "no sound: unplugged");
    assert_eq!(rig.play(1.0, 1.0).run(0.025).status(), AudioClock::Silent);
    assert_eq!(rig.sound.take_note(), None);
    rig.device.borrow_mut().is_unplugged = false;
    rig.play(1.5, 1.0).run(1.0).expect_beeps(&[2.0], 0.001);
}

#[test]
fn after_a_stall_sound_rejoins_the_picture() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    rig.play(0.0, 1.0).run(0.5).is_device_stuck = true;
    assert_eq!(rig.run(1.0).status(), AudioClock::Silent);
    rig.is_device_stuck = false;
    assert_eq!(rig.run(2.0).status(), AudioClock::Heard(Time::from_seconds(3.44)));
    rig.expect_beeps(&[0.0, 2.0, 3.0], 0.001);

    rig.play(0.0, 1.0).run(0.2).is_worker_stuck = true;
    rig.run(2.2).is_worker_stuck = false;
    rig.run(1.5).expect_beeps(&[0.0, 1.0, 3.0], 0.001);
}

#[test]
fn a_device_that_never_plays_is_given_up() {
    let folder = Folder::new();
    let mut rig = beeps(&folder);
    rig.is_device_stuck = true;
    assert_eq!(rig.play(0.0, 1.0).run(0.6).status(), AudioClock::Silent);
    rig.run(4.0);
    assert!(rig.sound.take_note().unwrap().contains("does not respond"));
    assert!(rig.device.borrow().callback.is_none());
}
