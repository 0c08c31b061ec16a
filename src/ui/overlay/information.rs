//! The information panel: format, colour, sound, route, dropped frames and the time of each stage.

use std::fmt::Display;

use bytesize::ByteSize;
use egui::{RichText, Ui};

use super::coding_rows;
use super::style::WARNING;
use crate::media::color::Sourced;
use crate::player::Screen;
use crate::player::Showing;
use crate::player::Snapshot;

const STAGES: [&str; 4] = ["Decode", "Convert", "To texture", "Draw"];
const WIDEST_VALUE: f32 = 215.0;

pub fn show(ui: &mut Ui, snapshot: &Snapshot<'_>, screen: &Screen) {
    egui::Grid::new("information").min_row_height(16.0).spacing([10.0, 1.0]).max_col_width(WIDEST_VALUE).show(
        ui,
        |ui| {
            if let Some(showing) = snapshot.engine.showing() {
                picture(ui, snapshot, showing, screen);
            }
            coding_rows::show(ui, snapshot);
            sound(ui, snapshot);
            route(ui, snapshot, screen);
        },
    );
}

pub fn heading(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).strong());
    ui.end_row();
}

pub fn row(ui: &mut Ui, name: &str, value: impl Into<egui::WidgetText>) {
    ui.weak(name);
    ui.add(egui::Label::new(value).wrap());
    ui.end_row();
}

fn sourced(ui: &mut Ui, name: &str, fact: Sourced<impl Display>) {
    row(ui, name, format!("{} ({})", fact.value, fact.from.phrase()));
}

fn picture(ui: &mut Ui, snapshot: &Snapshot<'_>, showing: &Showing, screen: &Screen) {
    let (source, frame) = (snapshot.engine.source(), &showing.frame);
    heading(ui, "Picture");
    row(ui, "File", source.name());
    row(
        ui,
        "Kind",
        format!("{}, {}", source.container(), source.model().track().map_or("uncompressed", |track| &track.codec)),
    );
    row(
        ui,
        "Format",
        format!("{} {}, {:.3} fps", frame.size(), frame.info.source_format, source.timeline().rate().value()),
    );
    if let Some(guess) = source.guess() {
        row(ui, "", RichText::new(guess).color(WARNING));
    }
    let treatment =
        showing.field.map_or("", |_| if screen.shows_film() { "; film, field matched" } else { "; deinterlaced" });
    row(ui, "Scan", format!("{}{treatment}", frame.info.scan));
    row(ui, "Shape", format!("pixel aspect {}, {}", frame.info.aspect, frame.info.orientation));

    let color = frame.color(&snapshot.settings.source.color);
    heading(ui, "Colour");
    sourced(ui, "Matrix", color.matrix);
    if let Some(warning) = color.unsupported_warning() {
        row(ui, "", RichText::new(warning).color(WARNING));
    }
    sourced(ui, "Range", color.range);
    sourced(ui, "Siting", color.siting);
    sourced(ui, "Transfer", color.transfer);
    sourced(ui, "Primaries", color.primaries);
    row(
        ui,
        "Conversion",
        format!("{} chroma{}", color.chroma, if color.is_tone_mapped() { ", mapped to BT.709 SDR" } else { "" }),
    );
}

fn sound(ui: &mut Ui, snapshot: &Snapshot<'_>) {
    let delay = |ui: &mut Ui, seconds: f64| {
        if seconds != 0.0 {
            row(ui, "Delay", format!("{:+.0} ms", 1000.0 * seconds));
        }
    };
    if let Some((track, played_channels)) = snapshot.engine.audio_track() {
        let (channels, rate) = track.channels_and_rate();
        heading(ui, "Sound");
        row(ui, "Track", track.label());
        row(ui, "Format", format!("{}, {channels} channel(s), {rate} Hz", track.codec));
        row(ui, "Output", played_channels.map_or("not started".into(), |channels| format!("{channels} channels")));
        delay(ui, snapshot.settings.audio_delay);
    }
    if let Some(place) = snapshot.subtitles.selected() {
        heading(ui, "Subtitles");
        row(ui, "Track", snapshot.subtitles.tracks()[place].label());
        delay(ui, snapshot.settings.subtitle_delay);
    }
}

fn route(ui: &mut Ui, snapshot: &Snapshot<'_>, screen: &Screen) {
    let (summary, load) = (&snapshot.statistics.summary, snapshot.engine.load());
    let plural = if load.cached_frames == 1 { "" } else { "s" };
    heading(ui, "Route");
    if let (Some(decoder), Some(converter), Some(route)) = (summary.decoder, summary.converter, summary.route) {
        row(ui, "Path", format!("{decoder} > {converter} > {route}"));
    }
    for reason in &summary.fallbacks {
        row(ui, "Because", RichText::new(reason).color(WARNING));
    }
    row(ui, "OpenGL", screen.gl.renderer());
    row(
        ui,
        "Copied",
        format!(
            "{} to the GPU, {} back",
            ByteSize(summary.pixel_bytes_to_device),
            ByteSize(summary.pixel_bytes_to_host)
        ),
    );
    row(ui, "Cache", format!("{} frame{plural} in {}", load.cached_frames, ByteSize(load.cached_bytes as u64)));
    row(ui, "Decoders", load.decoders.to_string());
    row(ui, "Frames", format!("{} shown, {} dropped", summary.frames_shown, summary.frames_dropped));
    heading(ui, "Times");
    for (stage, time) in STAGES.into_iter().zip(snapshot.statistics.stage_times) {
        row(ui, stage, RichText::new(format!("{:6.2} ms", time.as_secs_f64() * 1000.0)).monospace());
    }
}
