//! How long a seek and a step back take, from the key until the picture is drawn.

use std::time::{Duration, Instant};

use super::median;
use crate::base::Result;
use crate::media::time::Time;
use crate::player::{Command, Goal, Offscreen, PlayOptions, Snapshot};

const SEEKS: usize = 15;
const STEPS: usize = 60;
/// A held key usually repeats 30 times a second.
const STEP_INTERVAL: Duration = Duration::from_nanos(33_333_333);

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Seeking {
    pub exact_seek_ms: f64,
    pub back_step_ms: f64,
    pub back_step_worst_ms: f64,
}

pub fn time_seeking(options: PlayOptions) -> Result<Seeking> {
    let mut player = Offscreen::start(PlayOptions { is_paused: true, plays_sound: false, ..options })?;
    player.session.snapshot().engine.source().frame_count()?;
    player.run_until(None, |snapshot| snapshot.is_at_rest())?;
    // The targets are evenly spaced, and are visited out of order.
    let shares = (0..SEEKS).map(|seek| ((seek * 7 % SEEKS) as f64 + 0.5) / SEEKS as f64);
    let seeks = shares.map(|share| time_cold_seek(&mut player, share)).collect::<Result<Vec<_>>>()?;
    time_cold_seek(&mut player, 0.5)?;
    let steps = time_steps_back(&mut player)?;
    let back_step_worst_ms = steps.iter().copied().fold(0.0, f64::max);
    Ok(Seeking { exact_seek_ms: median(seeks), back_step_ms: median(steps), back_step_worst_ms })
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

fn time_cold_seek(player: &mut Offscreen, share: f64) -> Result<f64> {
    let time = Time::from_seconds(player.session.snapshot().engine.source().timeline().end().seconds() * share);
    player.session.empty_cache();
    let started = Instant::now();
    player.execute(Command::Seek(Goal::Time(time)))?;
    player.run_until(None, |snapshot| snapshot.is_at_rest())?;
    Ok(millis_since(started))
}

/// Presses keys on schedule even if the picture lags. A step ends when its frame or an earlier one is drawn.
fn time_steps_back(player: &mut Offscreen) -> Result<Vec<f64>> {
    let first = player.session.snapshot().engine.showing().map_or(0, |showing| showing.number);
    let (began, count) = (Instant::now(), STEPS.min(first).max(1));
    let pressed_at = |step: usize| began + STEP_INTERVAL * step as u32;
    let (mut pressed, mut waits) = (0, Vec::new());
    while waits.len() < count {
        if pressed < count && Instant::now() >= pressed_at(pressed) {
            player.execute(Command::Step(-1))?;
            pressed += 1;
        }
        let awaited = (waits.len() < pressed).then(|| first.saturating_sub(waits.len() + 1));
        let has_come = |snapshot: &Snapshot<'_>| {
            snapshot.engine.showing().zip(awaited).is_some_and(|(showing, frame)| showing.number <= frame)
        };
        player.run_until((pressed < count).then(|| pressed_at(pressed)), has_come)?;
        if has_come(&player.session.snapshot()) {
            waits.push(millis_since(pressed_at(waits.len())));
        }
    }
    Ok(waits)
}
