//! Tests with the real thread, cpal and ALSA. Each test reruns itself in a child process with its own ALSA
//! configuration.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::rig::{Folder, point};
use crate::base::polling::poll_until;
use crate::player::audio::Sound;
use crate::player::playback::AudioClock;

const CHILD: &str = "LUMAPLAY_TEST_SOUND";

/// In the child, runs `play` on the test's file and returns nothing. In the parent, returns the child's folder.
fn in_child(configuration: &str, play: impl FnOnce(&Path)) -> Option<Folder> {
    if let Some(path) = env::var_os(CHILD) {
        play(path.as_ref());
        return None;
    }
    let folder = Folder::new();
    let path = folder.make("a.wav", "-f lavfi -i aevalsrc=t/4|-t/4:s=48000:d=3 -c:a pcm_f32le");
    fs::write(folder.path("alsa.conf"), configuration).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).current_dir(folder.path(""));
    let output = command.env(CHILD, path).env("ALSA_CONFIG_PATH", folder.path("alsa.conf")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"));
    Some(folder)
}

/// Returns the count of voluntary context switches of each audio thread.
fn sleeps() -> Vec<String> {
    let threads = fs::read_dir("/proc/self/task").unwrap();
    let statuses = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("status")).ok());
    let ours = statuses.filter(|status| status.starts_with("Name:\tsound") || status.starts_with("Name:\tcpal"));
    ours.map(|status| status.lines().filter(|line| line.starts_with("voluntary")).collect()).collect()
}

#[test]
fn alsa_is_given_the_samples_in_real_time() {
    let play = |path: &Path| {
        let mut sound = Sound::open(path, None);
        let started = Instant::now();
        sound.set_volume(0.5);
        sound.play(point(path, 0.1), 1.0);
        let mut heard = Vec::new();
        poll_until(|| {
            let status = sound.status(Instant::now());
            if let AudioClock::Heard(time) = status {
                heard.push(time.seconds());
            }
            status == AudioClock::Silent && !heard.is_empty() && sleeps().len() == 1
        });
        assert!(heard.is_sorted() && heard[0] >= 0.1 && heard[heard.len() - 1] <= 3.0, "{heard:?}");
        assert!(started.elapsed() > Duration::from_millis(2900));
        assert_eq!(sound.take_note(), None);

        // The sleep outlasts a refill interval, so that it would catch a thread that polls.
        poll_until(|| {
            let before = sleeps();
            thread::sleep(Duration::from_millis(250));
            before == sleeps()
        });
        drop(sound);
        poll_until(|| sleeps().is_empty());
    };
    let Some(folder) = in_child("pcm.default { type file; file heard; format raw; slave.pcm { type null } }", play)
    else {
        return;
    };
    // Each sample's value is a quarter of its time, halved by the volume. An overloaded machine may drop samples but
    // never moves one.
    let samples: Vec<[f32; 2]> = bytemuck::pod_collect_to_vec(&fs::read(folder.path("heard")).unwrap());
    let sounding: Vec<_> = samples.iter().filter(|sample| sample[0] != 0.0).collect();
    assert!(sounding.iter().all(|[left, right]| *left == -right && (0.01249..0.375).contains(left)));
    let unbroken = sounding.windows(2).filter(|pair| ((pair[1][0] - pair[0][0]) * 384_000.0 - 1.0).abs() < 0.1).count();
    assert!(unbroken > 4800 && unbroken + 10 > sounding.len(), "{unbroken} of {}", sounding.len());
}

fn expect_note(path: &Path, start: &str) {
    let mut sound = Sound::open(path, None);
    sound.play(point(path, 0.0), 0.5);
    let mut note = None;
    poll_until(|| {
        note = sound.take_note();
        note.is_some()
    });
    assert!(note.as_ref().unwrap().starts_with(start), "{note:?}");
    poll_until(|| sound.status(Instant::now()) == AudioClock::Silent && sleeps().len() == 1);
}

#[test]
fn no_device_means_a_note_and_nothing_printed() {
    for configuration in ["pcm.other { type null }", "pcm.default {{"] {
        in_child(configuration, |path| expect_note(path, "no sound: there is no usable sound device"));
    }
}

#[test]
fn a_device_is_given_up_only_when_its_errors_last() {
    in_child(r#"pcm.default { type file; file "/dev/full"; format raw; slave.pcm { type null } }"#, |path| {
        let started = Instant::now();
        expect_note(path, "no sound: the sound device has gone");
        assert!(started.elapsed() > Duration::from_secs(1));
    });
}
