//! What the actions on playback, sound and files do, and the short answer that each gets on screen.

use std::time::Instant;

use super::actions::{Action, Group};
use super::session::Session;
use super::{compare, interpretation};
use crate::base::Result;
use crate::decode::extract::Deinterlace;
use crate::media::time::Time;
use crate::player::playback::{Goal, Input};
use crate::source::SourceOptions;
use crate::sys::ffmpeg::{Track, TrackKind};

/// The steps of slower and faster.
const SPEED_STEPS: [f64; 13] = [0.0625, 0.125, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0];
const VOLUME_STEP: i8 = 5;

/// Does `action` if it is one of these, and otherwise nothing.
pub fn perform(session: &mut Session, action: Action) -> Result<()> {
    if action.group() == Group::Compare {
        return compare::controls::perform(session, action);
    }
    let player = session.engine.player();
    let (speed, is_paused, loops_file) = (player.speed(), player.is_paused(), player.loops_file());
    let answer = match action {
        Action::Pause => {
            session.handle(Input::SetPaused(!is_paused));
            if is_paused { "Playing" } else { "Paused" }.into()
        }
        Action::Slower => set_speed(session, SPEED_STEPS.into_iter().rfind(|&step| step < speed.abs()), speed),
        Action::Faster => set_speed(session, SPEED_STEPS.into_iter().find(|&step| step > speed.abs()), speed),
        Action::NormalSpeed => set_speed(session, Some(1.0), 1.0),
        Action::Reverse => set_speed(session, None, -speed),
        Action::LoopPoints => {
            session.handle(Input::MarkLoop);
            match session.engine.player().loop_marks() {
                [Some(first), Some(last)] => format!("Looping frames {first} to {last}"),
                [Some(first), None] => format!("Loop from frame {first}"),
                _ => "Loop cleared".into(),
            }
        }
        Action::LoopFile => {
            session.handle(Input::LoopFile(!loops_file));
            format!("Loop the file: {}", on_or_off(!loops_file))
        }
        Action::StepBack => go(session, Input::Step(-1)),
        Action::StepForward => go(session, Input::Step(1)),
        Action::BackShort => seek_by(session, -1.0),
        Action::ForwardShort => seek_by(session, 1.0),
        Action::Back => seek_by(session, -5.0),
        Action::Forward => seek_by(session, 5.0),
        Action::BackLong => seek_by(session, -60.0),
        Action::ForwardLong => seek_by(session, 60.0),
        Action::FirstFrame => go(session, Input::Seek(Goal::Frame(0))),
        Action::LastFrame => go(session, Input::Seek(Goal::LAST)),
        Action::VolumeDown => set_volume(session, -VOLUME_STEP, false),
        Action::VolumeUp => set_volume(session, VOLUME_STEP, false),
        Action::Mute => set_volume(session, 0, !session.options.is_muted),
        Action::NextAudioTrack => next_audio_track(session),
        Action::NextVideoStream => next_video_stream(session)?,
        Action::Deinterlace => {
            let mode = match session.options.deinterlace {
                Deinterlace::Auto => Deinterlace::Off,
                Deinterlace::Off => Deinterlace::On,
                Deinterlace::On => Deinterlace::Auto,
            };
            (session.options.deinterlace, session.engine.deinterlace) = (mode, mode);
            format!("Deinterlace: {mode}")
        }
        Action::Nvdec => match session.processors.toggle_nvdec() {
            Some(is_on) => session.restart_decoding().map(|()| format!("NVDEC: {}", on_or_off(is_on)))?,
            None => "NVDEC needs an NVIDIA GPU, and none is in use".into(),
        },
        Action::PreviousFile if !session.step_file(false)? => "There is no previous file".into(),
        Action::NextFile if !session.step_file(true)? => "There is no next file".into(),
        _ => match interpretation::perform(session, action) {
            Some(answer) => answer,
            None => return Ok(()),
        },
    };
    session.say(answer);
    Ok(())
}

fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

/// To `pace`, or with `None` the pace of `direction`, in the direction of its sign.
fn set_speed(session: &mut Session, pace: Option<f64>, direction: f64) -> String {
    let speed = pace.unwrap_or(direction).copysign(direction);
    session.handle(Input::SetSpeed(speed));
    format!("Speed {}×{}", speed.abs(), if speed < 0.0 { " in reverse" } else { "" })
}

fn seek_by(session: &mut Session, seconds: f64) -> String {
    go(session, Input::SeekBy(Time::from_seconds(seconds).nanos()))
}

/// Moves the playhead, and says where to.
pub fn go(session: &mut Session, input: Input) -> String {
    session.handle(input);
    let timeline = session.engine.source().timeline();
    match session.engine.player().playhead(&timeline) {
        Some(frame) => format!("Frame {frame}  {}", timeline.time_of(frame)),
        None => "Waiting for the index to get there".into(),
    }
}

fn set_volume(session: &mut Session, change: i8, is_muted: bool) -> String {
    (session.options.volume, session.options.is_muted) =
        (session.options.volume.saturating_add_signed(change).min(100), is_muted);
    session.apply_volume();
    if is_muted { "Muted".into() } else { format!("Volume {}%", session.options.volume) }
}

/// The track of this kind after `current`, wrapping round. `None` if there is no other.
fn track_after(session: &Session, kind: TrackKind, current: Option<usize>) -> Option<Track> {
    let tracks = || session.engine.source().tracks().iter().filter(|track| track.kind == kind);
    tracks()
        .find(|track| Some(track.index) > current)
        .or(tracks().next())
        .filter(|track| Some(track.index) != current)
        .cloned()
}

fn next_audio_track(session: &mut Session) -> String {
    let current = session.engine.sound().and_then(|sound| sound.track());
    let Some(track) = track_after(session, TrackKind::Audio, current).filter(|_| current.is_some()) else {
        return "There is no other audio track".into();
    };
    session.engine.sound().into_iter().for_each(|sound| sound.select(track.index));
    // A new run starts the new track.
    session.handle(Input::SetSpeed(session.engine.player().speed()));
    format!("Stream {}: {track}", track.index)
}

fn next_video_stream(session: &mut Session) -> Result<String> {
    let source = session.engine.source();
    let Some(track) = track_after(session, TrackKind::Video, source.track().map(|track| track.index)) else {
        return Ok("There is no other video stream".into());
    };
    let time = session.engine.player().position(Instant::now(), &source.timeline());
    session.reopen(SourceOptions { stream: Some(track.index), ..session.options.source.clone() }, Goal::Time(time))?;
    Ok(format!("Stream {}: {track}", track.index))
}
