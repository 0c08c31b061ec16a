//! The legends of the colours of a view and of the overlays, in the picture's top right corner.

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Rect, TextFormat, vec2};

use super::style::{ACCENT, BACKDROP, MARGIN};
use crate::media::format::{Model, PixelFormat};
use crate::player::Snapshot;
use crate::process::convert::View;

const RED: Color32 = Color32::from_rgb(255, 90, 90);
const BLUE: Color32 = Color32::from_rgb(110, 150, 255);
const MAGENTA: Color32 = Color32::from_rgb(255, 110, 255);
const HIGHLIGHTS: [(&str, Color32); 3] = [("above", RED), ("below", BLUE), ("both", MAGENTA)];
const FLOAT_HIGHLIGHTS: [(&str, Color32); 3] = [("above", RED), ("below", BLUE), ("NaN, or both", MAGENTA)];
const ERRORS: [(&str, Color32); 3] =
    [("black: exact", Color32::GRAY), ("grey: half a code", Color32::LIGHT_GRAY), ("red: wrong", RED)];

pub struct Legend {
    pub title: String,
    /// Each meaning is written in its colour.
    pub key: Vec<(String, Color32)>,
}

/// Shows the view's legend, and `others` below it. Returns the height that they take from the top of `area`.
pub fn show(context: &egui::Context, area: Rect, snapshot: &Snapshot<'_>, others: Vec<Legend>) -> f32 {
    let legends = of_view(snapshot).into_iter().chain(others);
    legends.fold(0.0, |taken, legend| taken + paint(context, area.with_min_y(area.top() + taken), &legend))
}

fn of_view(snapshot: &Snapshot<'_>) -> Option<Legend> {
    let format = snapshot.engine.showing().map(|showing| showing.frame.info.source_format);
    let is_rgb = format.is_some_and(|format| matches!(format.model, Model::Rgb | Model::Bayer));
    let is_float = format.is_some_and(PixelFormat::is_float);
    let (title, key): (String, &[_]) = match snapshot.settings.view {
        View::Normal => return None,
        View::Y if is_rgb => ("Stored G alone".into(), &[]),
        View::U if is_rgb => ("Stored B alone".into(), &[]),
        View::V if is_rgb => ("Stored R alone".into(), &[]),
        View::OutOfRange if is_float => ("Outside black to white".into(), &FLOAT_HIGHLIGHTS),
        View::OutOfRange => ("Outside the legal range".into(), &HIGHLIGHTS),
        View::OutOfGamut => ("Outside the gamut".into(), &HIGHLIGHTS),
        View::Error => ("Error against the reference".into(), &ERRORS),
        alone => (format!("{} alone", alone.to_string().to_uppercase()), &[]),
    };
    Some(Legend { title, key: key.iter().map(|&(meaning, color)| (meaning.into(), color)).collect() })
}

fn paint(context: &egui::Context, area: Rect, Legend { title, key }: &Legend) -> f32 {
    let (mut job, format) = (LayoutJob::default(), |color| TextFormat::simple(FontId::proportional(13.0), color));
    job.append(title, 0.0, format(ACCENT));
    for (meaning, color) in key {
        job.append(meaning, 12.0, format(*color));
    }
    job.wrap.max_width = area.width() - 4.0 * MARGIN;

    let (painter, padding) = (context.layer_painter(egui::LayerId::background()), vec2(8.0, 4.0));
    let text = painter.layout_job(job);
    let frame = Align2::RIGHT_TOP.align_size_within_rect(text.size() + 2.0 * padding, area.shrink(MARGIN));
    painter.rect_filled(frame, 4.0, BACKDROP);
    painter.galley(frame.min + padding, text, ACCENT);
    frame.height() + 4.0
}
