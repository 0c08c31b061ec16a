//! `lumaplay info`.

use std::fmt::Display;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::Outcome;
use super::input::InputArguments;
use super::report::{Report, table};
use crate::analysis::coding::{FrameCoding, describe_frames};
use crate::analysis::values::ValueRange;
use crate::base::Result;
use crate::decode::{Choices, Device, FrameReader};
use crate::frame::Frame;
use crate::media::color::{Color, Origin, Sourced};
use crate::source::Source;
use crate::sys::ffmpeg::Track;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, - for standard input, or pattern:NAME
    file: PathBuf,
    /// Add each frame's time, type, size and QP
    #[arg(long)]
    per_frame: bool,
    #[command(flatten)]
    input: InputArguments,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let options = arguments.input.options();
    let source = Source::open(&arguments.file, &options)?;
    let first = FrameReader::new(&source, &Device::for_one_frame(Choices::default())).frame(0)?;
    let facts = FileFacts {
        frames: if source.is_live() { source.timeline().len() } else { source.frame_count()? },
        color: first.color(&options.color),
        values: first.host().and_then(ValueRange::of),
        sequence_rate_from: if options.raw.rate.is_some() { Origin::Option } else { Origin::Default },
        source,
        first,
    };
    let (mut json, mut text) = (facts.json(), facts.text());
    if arguments.per_frame {
        let frames = list_frames(&facts, report)?;
        text = format!("{text}\n{}", frame_table(&frames));
        if let Some(track) = facts.source.track().filter(|track| !track.exports_qp()) {
            text += &format!("Note: FFmpeg's {} decoder exports no QP\n", track.codec);
        }
        json["per_frame"] = json!(frames);
    }
    report.result(&json, text)?;
    Ok(Outcome::Fine)
}

#[derive(serde::Serialize)]
struct ListedFrame {
    frame: usize,
    time: f64,
    #[serde(flatten)]
    coding: FrameCoding,
}

fn list_frames(FileFacts { source, frames, .. }: &FileFacts, report: Report) -> Result<Vec<ListedFrame>> {
    let progress = report.progress(*frames);
    let codings = describe_frames(source, &(0..*frames).collect::<Vec<_>>(), || progress.inc(1))?;
    let timeline = source.timeline();
    let list = |(frame, coding)| ListedFrame { frame, time: timeline.time_of(frame).seconds(), coding };
    Ok(codings.into_iter().enumerate().map(list).collect())
}

fn frame_table(frames: &[ListedFrame]) -> String {
    let mut rows = vec![["frame", "time", "type", "key", "bytes", "qp"].map(String::from)];
    rows.extend(frames.iter().map(|ListedFrame { frame, time, coding }| {
        let [kind, key, bytes, qp] = coding_cells(coding);
        [frame.to_string(), format!("{time:.6}"), kind, key, bytes, qp]
    }));
    table(&rows)
}

/// A frame's type, whether it is a keyframe, its bytes and its QP. What is not known is left empty.
pub fn coding_cells(&FrameCoding { picture_type, key, bytes, qp }: &FrameCoding) -> [String; 4] {
    let (kind, bytes) = (picture_type.map(|kind| kind.to_string()), bytes.map(|bytes| bytes.to_string()));
    [kind, Some(u8::from(key).to_string()), bytes, qp.map(|qp| format!("{qp:.2}"))].map(Option::unwrap_or_default)
}

/// Size, format and colour are those of the first frame.
struct FileFacts {
    source: Source,
    first: Frame,
    color: Color,
    frames: usize,
    values: Option<ValueRange>,
    /// Numbered and live pictures have no rate of their own.
    sequence_rate_from: Origin,
}

impl FileFacts {
    fn json(&self) -> Value {
        let Self { source, first, color, frames, values, .. } = self;
        let (rate, duration, raw) = {
            let timeline = source.timeline();
            (timeline.rate(), timeline.end(), source.raw())
        };
        let (chapters, chapter_warning) = source.chapters();
        let stream = |track: &Track| json!({ "index": track.index, "kind": track.kind, "codec": track.codec, "language": track.language, "title": track.title });
        json!({
            "container": source.container(),
            "codec": source.model().track().map_or("rawvideo", |track| &track.codec),
            "stream": source.track().map(|track| track.index),
            "width": first.size().width(),
            "height": first.size().height(),
            "format": first.info.source_format.name(),
            "frames": frames,
            "fps": rate.value(),
            "duration": duration.seconds(),
            "pixel_aspect": first.info.aspect.value(),
            "scan": first.info.scan,
            "orientation": source.orientation().to_string(),
            "matrix": color.matrix,
            "unsupported_matrix": color.unsupported_matrix,
            "range": color.range,
            "siting": color.siting,
            "transfer": color.transfer,
            "primaries": color.primaries,
            "tone_mapped": color.is_tone_mapped(),
            "mastering_peak": color.light.mastering_peak,
            "content_peak": color.light.content_peak,
            "values": values,
            "ambiguous": raw.is_some_and(|raw| raw.is_ambiguous),
            "raw": raw.map(|raw| json!({
                "size_from": raw.size_from,
                "format_from": raw.format_from,
                "fps_from": raw.rate.from,
                "strides": raw.layout.pitches(),
                "plane_offsets": raw.layout.offsets(),
                "frame_bytes": raw.layout.frame_bytes(),
                "frame_stride": raw.frame_stride(),
                "options": raw.options.to_string(),
                "runners_up": raw.runners_up.iter().map(ToString::to_string).collect::<Vec<_>>(),
            })),
            "warnings": source.warnings().into_iter().chain(&chapter_warning).collect::<Vec<_>>(),
            "chapters": chapters.iter().map(|it| json!({ "title": it.title, "time": it.time.seconds() })).collect::<Vec<_>>(),
            "streams": source.tracks().iter().map(stream).collect::<Vec<_>>(),
        })
    }

    fn text(&self) -> String {
        let Self { source, first, color, frames, values, .. } = self;
        let (rate, duration, raw) = {
            let timeline = source.timeline();
            (timeline.rate(), timeline.end(), source.raw())
        };
        let stated_rate = if source.has_own_rate() { Origin::Stream } else { self.sequence_rate_from };
        let (size_from, format_from, rate_from) = raw.map_or((Origin::Stream, Origin::Stream, stated_rate), |raw| {
            (raw.size_from, raw.format_from, raw.rate.from)
        });
        let codec = source.model().track().map_or(String::new(), |track| format!(", {}", track.codec));
        let mut rows = vec![
            plain("File", source.name()),
            plain("Kind", format!("{}{codec}", source.container())),
            sourced("Size", size_from.says(first.size())),
            sourced("Format", format_from.says(first.info.source_format)),
            sourced("Rate", rate_from.says(format!("{rate} fps"))),
            plain("Frames", format!("{frames} in {duration}")),
            plain(
                "Picture",
                format!("{}, {}, pixel aspect {}", first.info.scan, source.orientation(), first.info.aspect),
            ),
            sourced("Matrix", color.matrix),
            sourced("Range", color.range),
            sourced("Siting", color.siting),
            sourced("Transfer", color.transfer),
            sourced("Primaries", color.primaries),
        ];
        let peaks = [("Mastering peak", color.light.mastering_peak), ("Content peak", color.light.content_peak)];
        rows.extend(peaks.into_iter().filter_map(|(name, peak)| Some(plain(name, format!("{} cd/m²", peak?)))));
        rows.extend(values.map(|values| plain("Values", values)));
        rows.extend(values.and_then(|values| values.advice(color.levels)).map(|advice| plain("Shown", advice)));
        if color.is_tone_mapped() {
            rows.push(plain("Shown", "mapped to BT.709 SDR; --tonemap off stops that"));
        }
        rows.extend(color.unsupported_warning().map(|warning| plain("Warning", warning)));
        if let Some(raw) = raw.filter(|raw| !raw.is_y4m()) {
            rows.push(plain(if raw.is_ambiguous { "Best reading" } else { "Read as" }, &raw.options));
            rows.extend(raw.runners_up.iter().map(|options| plain("Or else", options)));
        }
        let (chapters, chapter_warning) = source.chapters();
        rows.extend(source.warnings().into_iter().chain(&chapter_warning).map(|warning| plain("Warning", warning)));
        if source.tracks().len() > 1 {
            rows.extend(source.tracks().iter().map(|track| plain(&format!("Stream {}", track.index), track)));
        }
        for (number, chapter) in (1..).zip(chapters) {
            rows.push(plain(
                &format!("Chapter {number}"),
                format!("{}  {}", chapter.time, chapter.title.unwrap_or_default()),
            ));
        }
        table(&rows)
    }
}

fn plain(name: &str, value: impl Display) -> Vec<String> {
    vec![name.to_owned(), value.to_string()]
}

fn sourced(name: &str, fact: Sourced<impl Display>) -> Vec<String> {
    vec![name.to_owned(), fact.value.to_string(), fact.from.phrase().to_owned()]
}
