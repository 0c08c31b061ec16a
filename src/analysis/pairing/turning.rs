//! How two inputs are turned before they are compared.
//!
//! Raw and Y4M files cannot say how they are turned. A dump of a rotated clip holds its frames as they are stored if
//! a decoder wrote it, and upright if the `ffmpeg` program did, so its size or its content has to tell.

use std::path::Path;

use super::Comparer;
use crate::base::{Error, Result};
use crate::decode::{Choices, Device, FrameReader};
use crate::frame::Frame;
use crate::live;
use crate::media::color::{ColorSettings, Origin};
use crate::media::format::{Orientation, Size};
use crate::source::{Source, SourceOptions};
use crate::sys::ffmpeg::Demuxer;

/// Several frames are probed, because a clip may start with a picture that looks the same either way up.
const PROBED_FRAMES: [usize; 4] = [0, 15, 60, 240];
/// The lead in PSNR, in dB, that settles which way up a dump is.
const CLEAR_LEAD: f64 = 3.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Turning {
    /// Each input is rotated by its own orientation.
    #[default]
    Own,
    /// One input is a dump of the other's stored frames, so both take the first input's orientation.
    Together,
    Off,
}

impl Turning {
    /// Neither input is rotated if `rotates` is false.
    pub fn suited_to(a: &Source, b: &Source, rotates: bool) -> Self {
        let is_dump_of =
            |dump: &Source, clip: &Source| dump.raw().is_some() && clip.orientation() != Orientation::default();
        if !rotates {
            Self::Off
        } else if (is_dump_of(a, b) || is_dump_of(b, a)) && !is_upright_dump(a, b, b) {
            Self::Together
        } else {
            Self::Own
        }
    }

    /// Returns the orientations in which a pair of frames is compared, given their own.
    pub fn orientations(self, [a, b]: [Orientation; 2]) -> [Orientation; 2] {
        match self {
            Self::Own => [a, b],
            Self::Together => [a; 2],
            Self::Off => Default::default(),
        }
    }

    /// The same frames, marked with the orientations that they are compared in.
    pub fn apply(self, frames: [&Frame; 2]) -> [Frame; 2] {
        let orientations = self.orientations(frames.map(|frame| frame.info.orientation));
        let mut frames = frames.map(Frame::clone);
        for (frame, orientation) in frames.iter_mut().zip(orientations) {
            frame.info.orientation = orientation;
        }
        frames
    }
}

/// Opens the second input. A raw file that states no size takes `stored`, the size of A's frames, or that size turned
/// if it holds them upright. `options` is left with the one that was taken.
pub fn open_second(
    a: &Source,
    stored: impl FnOnce() -> Result<Option<Size>>,
    path: &Path,
    options: &mut SourceOptions,
    rotates: bool,
) -> Result<Source> {
    if live::name_in(path).is_some() {
        let cure = "a live input can be the second only if the first is live too, and both are named at the start";
        return a.live_partner(path).ok_or_else(|| Error::input(path, cure));
    }
    // Finding the size may need a decoder, so it is skipped for a container, which states its own size.
    let stored = if path.is_file() && Demuxer::is_sure_of(path) { None } else { stored()? };
    options.raw.size_hint = stored;
    let as_stored = Source::open(path, options)?;
    let has_taken_size = as_stored.is_file() && as_stored.raw().is_some_and(|raw| raw.size_from == Origin::Default);
    if rotates && has_taken_size && a.orientation().swaps_axes {
        let mut turned = options.clone();
        turned.raw.size_hint = stored.map(|size| a.orientation().shown_size(size));
        if let Ok(upright) = Source::open(path, &turned)
            && is_upright_dump(a, &as_stored, &upright)
        {
            *options = turned;
            return Ok(upright);
        }
    }
    Ok(as_stored)
}

/// Returns whether `a` matches `upright`, with both rotated, better than it matches `as_stored`, with neither.
fn is_upright_dump(a: &Source, as_stored: &Source, upright: &Source) -> bool {
    let device = Device::for_one_frame(Choices::default());
    let mut inputs = [a, as_stored, upright].map(|source| FrameReader::new(source, &device));
    let (mut comparer, settings) = (Comparer::default(), ColorSettings::default());
    // A pipe may not keep its first frame while later ones are read.
    let probed = if a.is_pipe() || upright.is_pipe() { &PROBED_FRAMES[..1] } else { &PROBED_FRAMES };
    for &number in probed {
        let [Some(a), Some(as_stored), Some(upright)] = inputs.each_mut().map(|input| input.frame(number).ok()) else {
            break;
        };
        let mut psnr = |turning: Turning, b: &Frame| {
            let [a, b] = turning.apply([&a, b]);
            let score = comparer.score(None, (&a, &settings), (&b, &settings));
            score.map_or(f64::NEG_INFINITY, |score| score.planes[0].psnr())
        };
        let lead = psnr(Turning::Own, &upright) - psnr(Turning::Off, &as_stored);
        if lead.abs() > CLEAR_LEAD {
            return lead > 0.0;
        }
    }
    false
}
