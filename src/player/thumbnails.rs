//! Small pictures for the seek bar, from a software decoder of their own.

use std::iter;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::render::{AspectOverride, Rect, Shape};
use crate::base::Result;
use crate::decode::{Choices, Device, FrameReader};
use crate::media::color::ColorSettings;
use crate::media::format::Orientation;
use crate::media::time::Time;
use crate::process::convert::{Converter, TensorOptions, TensorPlan};
use crate::source::Source;

/// If more pixels than these lie between a frame and its keyframe, the keyframe stands in for it.
const MOST_DECODED_PIXELS: usize = 60_000_000;
/// A thumbnail waits this long for the scan, which may itself be waiting for the player.
const LONGEST_SCAN: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub struct ThumbnailRequest {
    pub time: Time,
    /// The picture is fitted into this many pixels.
    pub room: [u32; 2],
    pub color: ColorSettings,
    pub aspect: AspectOverride,
    pub rotates: bool,
}

pub struct Thumbnail {
    pub sides: [usize; 2],
    pub rgb: Vec<u8>,
}

/// Its thread ends when it is dropped, and is not waited for.
pub struct Thumbnailer {
    requests: Sender<ThumbnailRequest>,
    results: Receiver<(ThumbnailRequest, Option<Thumbnail>)>,
    asked: Option<ThumbnailRequest>,
    answered: Option<ThumbnailRequest>,
}

impl Thumbnailer {
    pub fn start(source: &Source) -> Self {
        let ((requests, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        let source = source.whole().clone();
        let work = move || {
            crate::sys::process::lower_thread_priority();
            let device = Device::for_one_frame(Choices { cache_bytes: Some(1), ..Choices::default() });
            let mut reader = FrameReader::new(&source, &device);
            while let Some(request) =
                inbox.recv().ok().and_then(|first| iter::once(first).chain(inbox.try_iter()).last())
            {
                let made = make(&mut reader, &device, request);
                outbox.send((request, made.ok().flatten())).ok();
            }
        };
        thread::Builder::new().name("thumbnails".into()).spawn(work).ok();
        Self { requests, results, asked: None, answered: None }
    }

    /// Asks for a picture in place of any that has not been begun, and returns the newest answer since the last call.
    /// That is `Some(None)` for a time that has no picture yet.
    pub fn ask(&mut self, request: ThumbnailRequest) -> Option<Option<Thumbnail>> {
        if self.asked.replace(request) != Some(request) && self.requests.send(request).is_err() {
            self.answered = self.asked;
        }
        let (answered, thumbnail) = self.results.try_iter().last()?;
        self.answered = Some(answered);
        Some(thumbnail)
    }

    pub fn is_busy(&self) -> bool {
        self.asked != self.answered
    }
}

fn make(reader: &mut FrameReader, device: &Device, request: ThumbnailRequest) -> Result<Option<Thumbnail>> {
    let ThumbnailRequest { time, room, color, aspect, rotates } = request;
    let mut of_excerpt = None;
    let reader = match reader.source().is_near(time) {
        true => reader,
        false => match reader.source().excerpt(time) {
            Some(excerpt) => of_excerpt.insert(FrameReader::new(&excerpt, device)),
            None => return Ok(None),
        },
    };
    if !reader.source().reaches_within(time, LONGEST_SCAN) {
        return Ok(None);
    }
    let pixels = reader.source().declared_shape().map_or(1, |(size, _)| size.pixels());
    let timeline = reader.source().timeline();
    let (own, keyframe) = (timeline.frame_at(time), timeline.group_of(timeline.frame_at(time)).start);
    drop(timeline);
    let frame = reader.frame(if (own - keyframe) * pixels > MOST_DECODED_PIXELS { keyframe } else { own })?;

    let orientation = if rotates { frame.info.orientation } else { Orientation::default() };
    let shape = Shape { size: frame.size(), aspect: aspect.pixel_aspect(frame.size(), frame.info.aspect), orientation };
    let scale = shape.fitting_scale(Rect::of_size(room[0], room[1]));
    let [width, height] = shape.natural_sides().map(|side| (side * scale).round().max(1.0) as u32);
    let plan = TensorPlan::for_frame(&frame, &color, &TensorOptions::default().size(width, height).rotate(rotates))?;
    let mut rgb = vec![0; plan.output().frame_bytes()];
    Converter::cpu().to_host_tensor(&plan, &frame, &mut rgb)?;
    Ok(Some(Thumbnail { sides: [width as usize, height as usize], rgb }))
}
