//! Tests of seeking and stepping, and of the frames that they prefetch.

use proptest::collection::vec;
use proptest::prelude::*;

use super::rig::{Rig, Setup};
use super::{any_setup, any_speed, repeatable};
use crate::media::time::Time;
use crate::player::playback::{Goal, Input, Player};

/// How often a held key repeats, in seconds.
const KEY_REPEAT: f64 = 1.0 / 30.0;

fn seek_by(seconds: f64) -> Input {
    Input::SeekBy(Time::from_seconds(seconds).nanos())
}

fn any_input() -> impl Strategy<Value = Input> {
    prop_oneof![
        any::<bool>().prop_map(Input::SetPaused),
        any::<bool>().prop_map(Input::SetScrubbing),
        (0..350_usize).prop_map(|frame| Input::Seek(Goal::Frame(frame))),
        (0.0..20.0).prop_map(|seconds| Input::Seek(Goal::Time(Time::from_seconds(seconds)))),
        Just(Input::Seek(Goal::LAST)),
        (-6.0..6.0).prop_map(seek_by),
        prop_oneof![Just(-1), Just(1)].prop_map(Input::Step),
        any_speed().prop_map(Input::SetSpeed),
        any::<bool>().prop_map(Input::LoopFile),
        Just(Input::MarkLoop),
    ]
}

/// Seconds between two keys: none, less than a decode, or plenty.
fn any_pause() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), 0.0..0.05, 0.0..3.0]
}

proptest! {
    #![proptest_config(repeatable())]

    #[test]
    fn after_any_keys_it_comes_to_rest_and_can_play_to_the_end(
        setup in any_setup(),
        scan_millis in prop_oneof![Just(0.0), 0.0..80.0],
        is_interlaced: bool,
        keys in vec((any_input(), any_pause()), 0..30),
    ) {
        let mut rig = Rig::playing(Setup { scan_millis, is_interlaced, ..setup }, 1.0);
        for (input, pause) in keys {
            rig.send(input);
            rig.wait(pause);
        }
        rig.send(Input::SetPaused(true));
        rig.settle();
        prop_assert_eq!((rig.player.goal(), rig.player.playhead(&rig.timeline)), (None, Some(rig.frame())));

        while rig.player.loop_marks()[0].is_some() {
            rig.send(Input::MarkLoop);
        }
        rig.send(Input::LoopFile(false));
        rig.send(Input::SetScrubbing(false));
        rig.send(Input::SetPaused(false));
        rig.settle();
        prop_assert!(rig.player.has_ended());
        prop_assert_eq!(rig.frame(), if rig.player.speed() < 0.0 { 0 } else { setup.frames - 1 });
    }

    #[test]
    fn seeks_add_up_however_quickly_they_come(
        setup in any_setup(),
        seeks in vec((-300..500, any_pause()), 1..12),
    ) {
        let (mut rig, mut seconds) = (Rig::paused_at(setup, 0), 0.0);
        for (hundredths, pause) in seeks {
            let by = f64::from(hundredths) / 100.0;
            seconds = (seconds + by).clamp(0.0, setup.time_of(setup.frames - 1));
            rig.send(seek_by(by));
            rig.wait(pause);
        }
        rig.settle();
        prop_assert_eq!(rig.frame(), setup.frame_at(seconds));
        prop_assert!(rig.player.is_paused());
    }

    #[test]
    fn steps_add_up_even_ahead_of_the_scan(
        setup in any_setup(),
        scan_millis in prop_oneof![Just(0.0), 0.0..80.0],
        start in 0..300_usize,
        steps in vec((prop_oneof![Just(-1), Just(1)], any_pause()), 1..40),
    ) {
        let (setup, mut frame) = (Setup { frames: 340, scan_millis, ..setup }, start);
        let mut rig = Rig::new(setup, Player::new(Goal::Frame(start), 1.0, true, false));
        for (step, pause) in steps {
            frame = frame.saturating_add_signed(step);
            rig.send(Input::Step(step));
            rig.wait(pause);
        }
        rig.settle();
        prop_assert_eq!(rig.frame(), frame);
    }

    #[test]
    fn the_newest_seek_waits_for_one_other_at_most(setup in any_setup(), seeks in vec((0..300_usize, 0.0..0.02), 1..40)) {
        let mut rig = Rig::paused_at(setup, 0);
        for &(frame, pause) in &seeks {
            rig.wait(pause);
            rig.send(Input::Seek(Goal::Frame(frame)));
        }
        let (asked, wanted) = (rig.seconds(), seeks[seeks.len() - 1].0.min(setup.frames - 1));
        rig.wait_until(|rig| rig.player.goal().is_none());
        prop_assert!(rig.seconds() - asked <= 2.0 * setup.longest_fetch(), "it took {} s", rig.seconds() - asked);
        let seen = rig.presentations.len();
        rig.settle();
        prop_assert_eq!((rig.frame(), rig.presentations.len()), (wanted, seen));
    }

    #[test]
    fn a_held_key_shows_pictures_all_the_way(
        setup in any_setup(),
        key in prop::sample::select(vec![Input::Step(1), Input::Step(-1), seek_by(1.0), seek_by(-1.0), seek_by(5.0)]),
        is_playing: bool,
    ) {
        let setup = Setup { frames: 30_000, frame_millis: setup.frame_millis.min(8.0), ..setup };
        let mut rig = Rig::paused_at(setup, 6000);
        rig.send(Input::SetPaused(!is_playing));
        let pressed = rig.seconds();
        for _ in 0..150 {
            rig.send(key);
            rig.wait(KEY_REPEAT);
            let stillness = rig.seconds() - rig.presentations.last().unwrap().seconds.max(pressed);
            prop_assert!(stillness <= 2.0 * (setup.longest_fetch() + KEY_REPEAT), "nothing new for {stillness} s");
        }
    }

    #[test]
    fn steps_back_visit_every_frame_whatever_the_cache(setup in any_setup()) {
        let mut rig = Rig::paused_at(setup, setup.frames - 1);
        for _ in 1..setup.frames {
            rig.send(Input::Step(-1));
            rig.wait_until(|rig| rig.player.goal().is_none());
        }
        prop_assert_eq!(rig.frames_seen(), (0..setup.frames).rev().collect::<Vec<_>>());
    }

    #[test]
    fn held_steps_never_wait_for_a_decoder_in_either_direction(
        group in 1..=250_usize,
        decoders in 1..5_usize,
        start in 600..900_usize,
        step in prop_oneof![Just(-1), Just(1)],
    ) {
        let mut rig = Rig::paused_at(Setup { frames: 1500, group, decoders, frame_millis: 1.5, ..Setup::EASY }, start);
        for count in 1..=550 {
            rig.send(Input::Step(step));
            prop_assert_eq!(rig.frame() as isize, start as isize + count * step);
            rig.wait(KEY_REPEAT);
        }
    }
}

#[test]
fn playing_goes_on_from_where_steps_have_led() {
    let mut rig = Rig::paused_at(Setup::EASY, 0);
    for _ in 0..40 {
        rig.send(Input::Step(1));
    }
    rig.wait(7.0);
    rig.presentations.drain(..rig.presentations.len() - 1);
    rig.send(Input::SetPaused(false));
    rig.wait(0.1);
    assert_eq!(rig.frames_seen(), [40, 41, 42]);
}

#[test]
fn playing_waits_while_the_knob_is_held_and_goes_on_from_there() {
    let mut rig = Rig::playing(Setup::EASY, 1.0);
    rig.wait(1.0);
    rig.send(Input::SetScrubbing(true));
    for frame in [Setup::EASY.frames - 1, 40] {
        rig.send(Input::Seek(Goal::Frame(frame)));
        rig.wait(3.0);
        assert_eq!((rig.frame(), rig.player.has_ended(), rig.player.segment()), (frame, false, None));
    }
    rig.presentations.drain(..rig.presentations.len() - 1);
    rig.send(Input::SetScrubbing(false));
    rig.wait(0.1);
    assert_eq!(rig.frames_seen(), [40, 41, 42]);
}

#[test]
fn a_seek_beyond_the_scan_waits_for_it_with_the_total_estimated() {
    let mut rig = Rig::playing(Setup { frames: 1000, scan_millis: 10.0, ..Setup::EASY }, 1.0);
    rig.wait(1.0);
    assert_eq!((rig.frame(), rig.timeline.len(), rig.timeline.estimated_len()), (24, 101, 1000));
    rig.send(Input::SetPaused(true));
    rig.send(Input::Seek(Goal::Time(Time::from_seconds(20.0))));
    rig.send(seek_by(5.0));
    rig.wait(5.0);
    assert_eq!(rig.frame(), 24);
    rig.wait(0.5);
    assert_eq!((rig.frame(), rig.timeline.is_complete()), (625, false));
}
