//! Diagnoses an RGB second input on another thread: the first pair, and then each pair that playback pauses on.
//! A live input has its newest pair diagnosed again and again.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::background;
use crate::analysis::diagnose::{Diagnosis, Subject, Theirs};
use crate::analysis::pairing::Turning;
use crate::base::Result;
use crate::decode::{Device, Wake};
use crate::frame::Frame;
use crate::media::color::{ColorSettings, Levels};
use crate::media::format::Model;
use crate::player::engine::Showing;
use crate::source::Source;

/// A diagnosis takes every core and brings two frames to the host, so those of a live input start no more often than this.
const LIVE_INTERVAL: Duration = Duration::from_secs(1);

pub struct Diagnoser {
    settings: ColorSettings,
    device: Device,
    wake: Wake,
    /// This frame of A was the last to be submitted.
    examined: Option<usize>,
    started: Instant,
    pending: Option<Receiver<Result<Diagnosis>>>,
    finding: Option<(usize, Diagnosis)>,
}

impl Diagnoser {
    /// `settings` are A's.
    pub fn new(settings: ColorSettings, device: &Device, wake: &Wake) -> Self {
        // As in `lumaplay diagnose`, the converter under test is not expected to tone map.
        let settings = ColorSettings { tone_map: false, levels: Levels::default(), ..settings };
        Self {
            settings,
            device: device.clone(),
            wake: wake.clone(),
            examined: None,
            started: Instant::now(),
            pending: None,
            finding: None,
        }
    }

    /// Call when B is another input.
    pub fn forget(&mut self) {
        *self = Self::new(self.settings, &self.device, &self.wake);
    }

    pub fn finding(&self) -> Option<&(usize, Diagnosis)> {
        self.finding.as_ref()
    }

    /// Says whether the finding has changed. `sources` are where `showing` and its partner come from.
    pub fn follow(&mut self, showing: &Showing, sources: [&Source; 2], turning: Turning, is_paused: bool) -> bool {
        let answer = match self.pending.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => return false,
            answer => answer.and_then(|answer| answer.ok()),
        };
        let has_news = self.pending.take().is_some();
        if let Some(answer) = answer {
            let last = self.finding.as_ref().filter(|_| !is_paused).map(|(_, found)| found.headline());
            self.finding = self.examined.zip(answer.inspect_err(|error| log::warn!("no diagnosis: {error}")).ok());
            if let Some((frame, found)) = self.finding.as_ref().filter(|(_, found)| Some(found.headline()) != last) {
                log::info!("frame {frame}: {}", found.headline());
            }
        }
        let is_rgb = |frame: &Frame| frame.info.source_format.model == Model::Rgb;
        let is_due = is_paused || (sources[0].is_live() && self.started.elapsed() > LIVE_INTERVAL);
        if let Some(partner) = showing.partner()
            && self.examined.is_none_or(|examined| is_due && examined != showing.number)
            && !is_rgb(&showing.frame)
            && is_rgb(&partner.frame)
            && let frames = turning.apply([&showing.frame, &partner.frame])
            && frames[0].shown_size() == frames[1].shown_size()
        {
            self.examined = Some(showing.number);
            self.started = Instant::now();
            self.start(frames, sources);
        }
        has_news
    }

    fn start(&mut self, frames: [Frame; 2], [first, second]: [&Source; 2]) {
        let (swapped_twin, is_raw) =
            (first.raw().and_then(|raw| raw.swapped_twin), second.raw().is_some() || second.is_live());
        let (sender, receiver) = mpsc::channel();
        let (settings, device, wake) = (self.settings, self.device.clone(), self.wake.clone());
        let examine = move || {
            let stream = device.stream()?;
            let [yuv, rgb] = frames.map(|frame| frame.on_host(stream.as_ref()));
            let yuv = yuv?;
            let rgb = rgb?.stored_like(yuv.info.orientation);
            let color = yuv.color(&settings);
            color.require_supported()?;
            Subject { swapped_twin, ..Subject::new(&yuv, &color) }.diagnose(if is_raw {
                Theirs::Raw(&rgb)
            } else {
                Theirs::Decoded(&rgb)
            })
        };
        background::spawn(move || {
            sender.send(examine()).ok();
            wake();
        });
        self.pending = Some(receiver);
    }
}
