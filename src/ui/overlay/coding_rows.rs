//! The information panel's rows on how the frames on screen were coded.

use bytesize::ByteSize;
use egui::{Color32, Rect, Sense, Stroke, Ui, vec2};

use super::information::{heading, row};
use super::style::ACCENT;
use crate::analysis::coding::{FrameCoding, exports_qp};
use crate::media::coding::Coding;
use crate::player::Snapshot;
use crate::source::Source;

/// The bars show this many frames, each this many points wide.
const BARS: usize = 69;
const BAR_WIDTH: f32 = 3.0;
const BARS_HEIGHT: f32 = 26.0;

pub fn show(ui: &mut Ui, snapshot: &Snapshot<'_>) {
    let sides = snapshot.sides().zip(snapshot.codings).filter(|((_, source, _), _)| source.track().is_some());
    for ((side, source, showing), inspected) in sides {
        // Just after a switch, the picture on screen may still be another input's.
        let Some(showing) = showing.filter(|showing| showing.number < source.timeline().len()) else { continue };
        let FrameCoding { picture_type, key, bytes, .. } = FrameCoding::new(source, showing.number, &showing.coding);
        let parts = [
            picture_type.map(|kind| format!("type {kind}")),
            key.then(|| "keyframe".into()),
            bytes.map(|bytes| ByteSize(bytes.into()).display().si().to_string()),
        ];
        heading(ui, format!("Coding {side}").trim());
        row(ui, "Frame", parts.into_iter().flatten().collect::<Vec<_>>().join(", "));
        let qp = match inspected.map(Coding::qp) {
            _ if !exports_qp(source) => "not exported by this decoder".into(),
            Some(qp) => qp.map_or("none".into(), |qp| format!("{qp:.1}")),
            None => if snapshot.engine.player().is_paused() { "…" } else { "pause to see it" }.into(),
        };
        row(ui, "Mean QP", qp);
        ui.weak("Sizes");
        size_bars(ui, source, showing.number);
        ui.end_row();
    }
}

/// A bar for each frame round `frame`, with keyframes in colour.
fn size_bars(ui: &mut Ui, source: &Source, frame: usize) {
    let available = source.timeline().available();
    let first = frame.saturating_sub(BARS / 2).min(available.end.saturating_sub(BARS)).max(available.start);
    let sizes = source.coded_bytes(first..available.end.min(first + BARS)).unwrap_or_default();
    let (rect, response) = ui.allocate_exact_size(vec2(BARS as f32 * BAR_WIDTH, BARS_HEIGHT), Sense::hover());
    let (largest, timeline) = (sizes.iter().copied().max().unwrap_or(1), source.timeline());
    for (number, bytes) in (first..).zip(sizes) {
        let left = rect.left() + (number - first) as f32 * BAR_WIDTH;
        let top = rect.bottom() - (BARS_HEIGHT * bytes as f32 / largest as f32).max(1.0);
        let color = if timeline.is_keyframe(number) { ACCENT } else { Color32::from_gray(150) };
        if number == frame {
            ui.painter().vline(left + 1.0, rect.y_range(), Stroke::new(BAR_WIDTH + 1.0, Color32::from_white_alpha(40)));
        }
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=left + BAR_WIDTH - 1.0, top..=rect.bottom()), 0.0, color);
    }
    response.on_hover_text(format!(
        "The frames round this one. The largest has {}.",
        ByteSize(largest.into()).display().si()
    ));
}
