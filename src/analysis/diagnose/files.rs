//! Finds how the file of their picture is to be read, and diagnoses it.

use std::path::Path;

use super::stride::widest_stride;
use super::{Diagnosis, Subject, Theirs, Verdict};
use crate::base::{Error, Result};
use crate::decode::{Choices, Device, FrameReader};
use crate::frame::Frame;
use crate::live;
use crate::media::color::Origin;
use crate::media::format::{Layout, Model, Orientation, PixelFormat, Size};
use crate::source::numbered::NumberedName;
use crate::source::raw::{Hints, RawOptions};
use crate::source::{Source, SourceOptions, lookalike, raw};

/// The channels are tried in every order, and both interleaved and planar.
const USUAL_FORMATS: [&str; 10] =
    ["rgb24", "rgba", "rgb48le", "rgb48be", "rgba64le", "rgbf32le", "rgbf16le", "rgbaf32le", "rgbaf16le", "rgbf64le"];
/// A reading whose picture is this like the source is the right one, or has the right size of sample at least.
const CLEAR_LIKENESS: f32 = 0.4;
/// Where no reading is clearly like the source, as with a wrong stride, this many are diagnosed.
const MOST_READINGS: usize = 2;
/// A later reading must be liker by this, so that a near tie goes to the likelier format.
const LIKENESS_MARGIN: f32 = 0.01;

/// The file that holds their picture.
pub struct TheirFile<'a> {
    pub path: &'a Path,
    pub options: SourceOptions,
    /// It is already open if it is a live input that is read in step with the source.
    pub live: Option<Source>,
    /// Which of its frames. Without this, it is the one that has the source's number, or the only one.
    pub frame: Option<usize>,
    pub source_frame: usize,
    /// About how many frames the source has.
    pub source_frames: usize,
}

/// One way to read their file.
pub struct Reading {
    pub source: Source,
    pub frame: Frame,
    /// Neither an option, a header nor the name says whether it is planar.
    is_unlabelled: bool,
}

impl Reading {
    pub fn theirs(&self) -> Theirs<'_> {
        match self.source.raw() {
            _ if self.is_unlabelled => Theirs::Unlabelled(&self.frame),
            None if !self.source.is_live() => Theirs::Decoded(&self.frame),
            _ => Theirs::Raw(&self.frame),
        }
    }
}

impl TheirFile<'_> {
    /// Their converter may or may not have applied the source's orientation, so both are tried.
    pub fn diagnose(&self, subject: &Subject<'_>) -> Result<(Diagnosis, Reading)> {
        // Later errors are put down to their file.
        subject.require_supported()?;
        let as_stored = self.diagnose_turned(subject, Orientation::default());
        let orientation = subject.source.info.orientation;
        if orientation == Orientation::default() {
            return as_stored;
        }
        // Without the turn, a picture that has it is explained too, as a half turn or a mirror.
        let rank = |found: &Result<(Diagnosis, _)>| {
            let faults = |it: &Diagnosis| it.findings.iter().filter(|finding| finding.fault).count();
            found.as_ref().map_or((true, Verdict::Unexplained, 0), |(it, _)| (false, it.verdict, faults(it)))
        };
        std::cmp::min_by_key(as_stored, self.diagnose_turned(subject, orientation), rank)
    }

    fn diagnose_turned(&self, subject: &Subject<'_>, orientation: Orientation) -> Result<(Diagnosis, Reading)> {
        let mut readings = Vec::new();
        for (source, is_unlabelled) in self.sources(subject.source, orientation.shown_size(subject.source.size()))? {
            let number = match self.frame {
                Some(number) => number,
                None if self.live.is_some() => self.source_frame,
                None if source.is_live() => 0,
                None if self.source_frame > 0 && source.has_frame(1)? => self.source_frame,
                None => 0,
            };
            match FrameReader::new(&source, &Device::for_one_frame(Choices::default())).frame(number) {
                Ok(frame) => readings.push(Reading { source, frame: frame.stored_like(orientation), is_unlabelled }),
                // Only the likeliest reading is worth an error.
                Err(error) if readings.is_empty() => return Err(error),
                Err(_) => {}
            }
        }
        if readings.len() > 1 {
            let likeness = |reading: &Reading| subject.likeness(reading.theirs()).unwrap_or(0.0);
            let padded = |reading| self.with_padded_rows(reading, orientation).map_or(0.0, |it| likeness(&it));
            let likenesses = readings.iter().map(|reading| likeness(reading).max(padded(reading)));
            let likest =
                likenesses.enumerate().reduce(|best, next| if next.1 > best.1 + LIKENESS_MARGIN { next } else { best });
            if let Some((index, _)) = likest.filter(|&(_, likeness)| likeness > CLEAR_LIKENESS) {
                readings = vec![readings.swap_remove(index)];
            }
        }
        let mut likeliest = None;
        for reading in readings.into_iter().take(MOST_READINGS) {
            let diagnosis = subject.diagnose(reading.theirs()).map_err(|error| error.about(reading.source.path()))?;
            if diagnosis.verdict != Verdict::Unexplained {
                return Ok((diagnosis, reading));
            }
            likeliest.get_or_insert((diagnosis, reading));
        }
        Ok(likeliest.expect("there is at least one reading"))
    }

    /// Reads the whole file as one picture. Padding can give a row the length that it has in another format, and only
    /// this reading then shows which format it is.
    fn with_padded_rows(&self, reading: &Reading, orientation: Orientation) -> Option<Reading> {
        let layout = &reading.source.raw()?.layout;
        let (row, height) = (layout.pitches()[0], layout.size().height() as usize);
        let length = self.path.metadata().ok()?.len() as usize;
        if !length.is_multiple_of(height) || !(row + 1..=widest_stride(row)).contains(&(length / height)) {
            return None;
        }
        let mut options = self.options.clone();
        options.raw.size = Some(layout.size());
        options.raw.format = Some(layout.format());
        options.raw.strides = vec![length / height];
        let source = Source::open(self.path, &options).ok()?;
        let frame = FrameReader::new(&source, &Device::for_one_frame(Choices::default())).frame(0).ok()?;
        Some(Reading { source, frame: frame.stored_like(orientation), is_unlabelled: reading.is_unlabelled })
    }

    /// Returns the ways to open the file, likeliest first, each with whether its arrangement is unlabelled. Only a raw
    /// file of unstated format has several. `size` is the one to expect.
    fn sources(&self, frame: &Frame, size: Size) -> Result<Vec<(Source, bool)>> {
        if live::name_in(self.path).is_some() {
            return Ok(vec![(self.live.clone().map_or_else(|| Source::open(self.path, &self.options), Ok)?, false)]);
        }
        let mut options = self.options.clone();
        options.raw.size_hint = Some(size);
        let member = NumberedName::of_input(self.path).and_then(|name| name.files().ok()?.into_iter().next());
        let file = member.as_ref().map_or(self.path, |(_, path)| path);
        // A pipe has neither a name nor a length to tell its format by.
        if !file.is_file() && file.extension().is_none() {
            options.raw.format.get_or_insert(PixelFormat::RGB24);
        }
        if raw::has_raw_extension(file) || raw::might_be_raw(file) {
            options.raw = options.raw.with_named_padding(&Hints::of_file_name(file));
        }
        let opened = Source::open(self.path, &options);
        let is_raw = match &opened {
            Ok(opened) => opened.is_headerless(),
            Err(_) => (raw::claims(file, &options.raw) || raw::might_be_raw(file)) && !raw::has_header(file),
        };
        // With the inputs in the wrong order, the file must stay YUV for the error to say so.
        let is_open_to_guess =
            is_raw && options.raw.format.is_none() && frame.format().model != Model::Rgb && file.is_file();
        // The readings below state size and format, which would overrule the refusal of an archive or of text.
        if !is_open_to_guess || (opened.is_err() && lookalike::objection(file, &options.raw)?.is_some()) {
            return Ok(vec![(opened?, false)]);
        }
        let described = opened.as_ref().ok().and_then(Source::raw);
        let named_size = described.filter(|raw| raw.size_from == Origin::Name).map(|raw| raw.layout.size());
        let size = *options.raw.size.insert(options.raw.size.or(named_size).unwrap_or(size));
        let named = described.filter(|raw| raw.format_from == Origin::Name).map(|raw| raw.layout.format());
        let named = named.filter(|format| format.model == Model::Rgb);
        let layouts = self.layouts(file, &options.raw, size, named)?;
        let open = |layout: Layout| {
            options.raw.format = Some(layout.format());
            Ok((Source::open(self.path, &options)?, named != Some(layout.format())))
        };
        layouts.into_iter().map(open).collect()
    }

    /// The layouts of which `file` holds a frame, likeliest first.
    fn layouts(
        &self,
        file: &Path,
        options: &RawOptions,
        size: Size,
        named: Option<PixelFormat>,
    ) -> Result<Vec<Layout>> {
        let length = file.metadata().map_err(Error::io(file))?.len().saturating_sub(options.offset.unwrap_or(0));
        // The name says which order is meant.
        let is_like_named = |format: &PixelFormat| {
            let bytes = |format| Layout::tight(format, size).frame_bytes();
            named.is_some_and(|named| named.word == format.word && bytes(named) == bytes(*format))
        };
        let usual = USUAL_FORMATS.into_iter().map(|name| name.parse().expect("it is in the table"));
        let formats = named.into_iter().chain(usual.filter(|format| !is_like_named(format)));
        let mut layouts: Vec<_> = formats.filter_map(|format| options.layout(format, size).ok()).collect();
        layouts.retain(|layout| layout.frame_bytes() as u64 <= length);
        if layouts.is_empty() {
            let needed = Layout::tight(PixelFormat::RGB24, size).frame_bytes();
            let cause = format!(
                "it has {length} bytes, and one {size} frame of RGB takes at least {needed}; check both files' size"
            );
            return Err(Error::input(file, cause));
        }
        // Floats come first if the content has them. Then come one frame or the source's count, any whole number, and
        // padded rows.
        let float = raw::float_word(file)?;
        layouts.sort_by_key(|layout| {
            let (frames, left) = (length / layout.frame_bytes() as u64, length % layout.frame_bytes() as u64);
            let is_unlike_content = float.map_or(layout.format().is_float(), |word| layout.format().word != word);
            (is_unlike_content, left > 0, left == 0 && frames != 1 && frames != self.source_frames as u64)
        });
        Ok(layouts)
    }
}
