//! Tests of which frames are shown as time passes.

use proptest::prelude::*;

use super::rig::{Rig, Setup, SimulatedSound};
use super::{ample_setup, any_setup, any_speed, repeatable};
use crate::player::playback::{Goal, Input, Player};

/// What the decoders of an ample setup may add, in seconds.
const SLACK: f64 = 0.003;

fn in_direction(frames: impl DoubleEndedIterator<Item = usize>, speed: f64) -> Vec<usize> {
    if speed < 0.0 { frames.rev().collect() } else { frames.collect() }
}

fn mark_loop(rig: &mut Rig, marks: [usize; 2]) {
    for frame in marks {
        rig.send(Input::Seek(Goal::Frame(frame)));
        rig.send(Input::MarkLoop);
    }
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn each_frame_is_shown_once_and_for_its_own_time(setup in ample_setup(), speed in any_speed()) {
        let mut rig = Rig::playing(setup, speed);
        rig.wait_until(|rig| rig.player.has_ended());
        prop_assert_eq!(rig.frames_seen(), in_direction(0..setup.frames, speed));
        prop_assert_eq!((rig.player.frames_shown(), rig.player.frames_dropped()), (setup.frames as u64, 0));
        let ends = rig.presentations[1..].iter().map(|next| next.seconds).chain([rig.seconds()]);
        for (presentation, end) in rig.presentations.iter().zip(ends) {
            let own = (setup.time_of(presentation.frame + 1) - setup.time_of(presentation.frame)) / speed.abs();
            prop_assert!((end - presentation.seconds - own).abs() < SLACK, "{presentation:?} lasted until {end}");
        }
    }

    #[test]
    fn each_field_is_shown_however_small_the_cache(cache in 4..20_usize, decoders in 1..3_usize, is_backward: bool) {
        let setup = Setup { cache, decoders, frame_millis: 0.005, is_interlaced: true, ..Setup::EASY };
        let speed = if is_backward { -1.0 } else { 1.0 };
        let mut rig = Rig::playing(setup, speed);
        rig.settle();
        let fields: Vec<_> =
            rig.presentations.iter().map(|seen| 2 * seen.frame + usize::from(seen.is_second_field)).collect();
        // Reverse playback also starts on a first field.
        prop_assert_eq!(fields, in_direction(0..2 * setup.frames - usize::from(is_backward), speed));
    }

    #[test]
    fn late_frames_are_dropped_and_counted_and_the_picture_never_freezes(setup in any_setup(), speed in any_speed()) {
        let mut rig = Rig::playing(setup, speed);
        rig.wait_until(|rig| rig.player.segment().is_some());
        let began = rig.seconds();
        rig.wait_until(|rig| rig.player.has_ended());
        prop_assert_eq!(rig.player.frames_shown(), rig.presentations.len() as u64);
        prop_assert_eq!(rig.player.frames_shown() + rig.player.frames_dropped(), setup.frames as u64);
        let longest_frame = (setup.time_of(7) - setup.time_of(6)) / speed.abs();
        let patience = 2.0 * setup.longest_fetch() + longest_frame + SLACK;
        for pair in rig.presentations.windows(2) {
            prop_assert_eq!(pair[1].frame < pair[0].frame, speed < 0.0);
            prop_assert!(pair[1].seconds - pair[0].seconds.max(began) <= patience, "{pair:?}");
        }
        let lateness = rig.seconds() - began - setup.time_of(setup.frames) / speed.abs();
        prop_assert!((-SLACK..2.0 * patience).contains(&lateness), "it ended {lateness} s late");
    }

    #[test]
    fn reverse_keeps_its_rate_with_a_decoder_only_twice_as_fast(
        group in 1..=250_usize,
        decoders in 1..5_usize,
        frames in 500..900_usize,
    ) {
        // With very short GOPs, almost every frame also pays for a decoder restart.
        let frame_millis = if group < 4 { 10.0 } else { 20.0 };
        let mut rig = Rig::playing(Setup { frames, group, decoders, frame_millis, ..Setup::EASY }, -1.0);
        rig.settle();
        prop_assert_eq!(rig.player.frames_dropped(), 0);
        // Only the first group is decoded twice: once for the seek, and once to be played.
prop_assert!(rig.decoded <= frames + group, "{} frames were decoded", rig.decoded);
    }

    #[test]
    fn untimed_shows_every_frame_whatever_the_cache(setup in any_setup(), is_backward: bool) {
        let (start, speed) = if is_backward { (Goal::LAST, -1.0) } else { (Goal::Frame(0), 1.0) };
        let mut rig = Rig::new(setup, Player::new(start, speed, false, true));
        rig.settle();
        prop_assert_eq!(rig.frames_seen(), in_direction(0..setup.frames, speed));
    }

    #[test]
    fn untimed_keeps_every_decoder_busy(group in 20..100_usize, decoders in 1..8_usize) {
        let setup = Setup { frames: group * decoders * 6, group, decoders, ..Setup::EASY };
        let mut rig = Rig::new(setup, Player::new(Goal::Frame(0), 1.0, false, true));
        rig.wait_until(|rig| rig.player.has_ended());
        let ideal = setup.frames as f64 * setup.frame_millis / 1000.0 / decoders as f64;
        prop_assert!(rig.seconds() < 1.35 * ideal, "{} s where {ideal} s is the least", rig.seconds());
        prop_assert_eq!(rig.decoded, setup.frames);
    }

    #[test]
    fn a_looping_file_goes_round_whole(setup in ample_setup(), speed in any_speed()) {
        let setup = Setup { frames: setup.frames + 1, ..setup };
        let mut rig = Rig::playing(setup, speed);
        rig.send(Input::LoopFile(true));
        rig.wait_until(|rig| rig.presentations.len() >= 3 * setup.frames);
        prop_assert_eq!(&rig.frames_seen()[..3 * setup.frames], in_direction(0..setup.frames, speed).repeat(3));
    }

    #[test]
    fn a_marked_loop_is_never_left_or_jumped_over(
        setup in any_setup(),
        speed in any_speed(),
        (first, length) in (1..50_usize, 1..40_usize),
    ) {
        let (setup, last) = (Setup { frames: 100, ..setup }, first + length);
        let mut rig = Rig::paused_at(setup, 0);
        mark_loop(&mut rig, [last, first]);
        rig.send(Input::SetSpeed(speed));
        rig.send(Input::Seek(if speed < 0.0 { Goal::LAST } else { Goal::Frame(0) }));
        rig.settle();
        rig.presentations.clear();
        rig.send(Input::SetPaused(false));
        let exit = if speed < 0.0 { first } else { last };
        rig.wait_until(|rig| rig.presentations.iter().filter(|seen| seen.frame == exit).count() == 3);
        let mut within = rig.frames_seen().into_iter().skip_while(|frame| !(first..=last).contains(frame));
        prop_assert!(within.all(|frame| (first..=last).contains(&frame)), "{:?}", rig.frames_seen());
    }

    #[test]
    fn input_slower_than_the_clock_is_waited_for(setup in ample_setup(), scan_millis in 41.0..200.0) {
        let mut rig = Rig::playing(Setup { scan_millis, ..setup }, 1.0);
        rig.settle();
        prop_assert_eq!(rig.frames_seen(), in_direction(0..setup.frames, 1.0));
    }

    #[test]
    fn the_picture_follows_what_is_heard(delay in 0.0..0.4, pace in 0.98..1.02, speed in 0.5..=2.0) {
        let sound = Some(SimulatedSound { delay, pace, seconds: 1000.0 });
        let setup = Setup { frames: 1500, sound, ..Setup::EASY };
        let mut rig = Rig::playing(setup, speed);
        rig.wait_until(|rig| rig.player.segment().is_some());
        let began = rig.seconds();
        rig.wait_until(|rig| rig.frame() == setup.frames - 1);
        prop_assert_eq!(rig.player.frames_dropped(), 0);
        for seen in &rig.presentations[1..] {
            let heard = (seen.seconds - began - delay) * pace * speed;
            prop_assert!((heard - setup.time_of(seen.frame)).abs() < SLACK, "{seen:?} at {heard} s of the sound");
        }
    }
}

#[test]
fn the_last_frame_stays_while_the_sound_plays_out() {
    let sound = Some(SimulatedSound { delay: 0.0, pace: 1.0, seconds: 4.0 });
    let mut rig = Rig::playing(Setup { frames: 25, sound, ..Setup::EASY }, 1.0);
    rig.wait(3.0);
    assert_eq!((rig.frame(), rig.player.has_ended()), (24, false));
    rig.send(Input::Step(-1));
    rig.settle();
    assert_eq!(rig.frame(), 23);
    rig.send(Input::SetPaused(false));
    rig.wait(3.0);
    assert!(!rig.player.has_ended());
    rig.wait(0.2);
    assert!(rig.player.has_ended());
}

#[test]
fn sound_that_never_starts_does_not_hold_the_picture() {
    let sound = Some(SimulatedSound { delay: 1e6, pace: 1.0, seconds: 4.0 });
    let mut rig = Rig::playing(Setup { sound, ..Setup::EASY }, 1.0);
    rig.wait(4.6);
    assert_eq!((rig.player.has_ended(), rig.player.frames_dropped()), (true, 0));
}

#[test]
fn turning_round_goes_back_from_the_frame_on_screen() {
    let mut rig = Rig::playing(Setup::EASY, 1.0);
    rig.wait(1.23);
    rig.send(Input::SetSpeed(-2.0));
    rig.settle();
    assert_eq!(rig.frames_seen(), (0..30).chain((0..=30).rev()).collect::<Vec<_>>());
    rig.send(Input::SetSpeed(1.0));
    rig.wait(0.1);
    assert_eq!(rig.frame(), 2);
}
