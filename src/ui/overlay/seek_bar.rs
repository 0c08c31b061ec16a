//! The seek bar, with its marks for chapters and loops, and a thumbnail where the pointer is.

use std::path::PathBuf;
use std::time::Duration;

use egui::{Align2, Color32, ColorImage, FontId, Rangef, Rect, Sense, Stroke, TextureHandle, Ui, Vec2, pos2, vec2};

use super::lists::chapter_name;
use super::style::{ACCENT, DOCK};
use crate::media::time::Time;
use crate::media::timeline::Timeline;
use crate::player::thumbnails::{ThumbnailRequest, Thumbnailer};
use crate::player::{Command, Snapshot};
use crate::ui::command::UiCommand;

const HEIGHT: f32 = 14.0;
const KNOB_RADIUS: f32 = 6.0;
const THUMBNAIL_ROOM: Vec2 = vec2(192.0, 108.0);
const PADDING: f32 = 4.0;
/// A thumbnail that is being made is looked for this often.
const THUMBNAIL_POLL: Duration = Duration::from_millis(30);

/// Maps between times and x positions on the bar.
pub struct TimeAxis {
    pub span: Rangef,
    seconds: f64,
}

impl TimeAxis {
    pub fn new(rect: Rect, timeline: &Timeline) -> Self {
        Self { span: rect.x_range().shrink(KNOB_RADIUS), seconds: timeline.estimated_end().seconds() }
    }

    pub fn x_of(&self, time: Time) -> f32 {
        egui::remap_clamp((time.seconds() / self.seconds) as f32, 0.0..=1.0, self.span)
    }

    pub fn time_at(&self, x: f32) -> Time {
        Time::from_seconds(f64::from(egui::remap_clamp(x, self.span, 0.0..=1.0)) * self.seconds)
    }

    /// Seeks to a click or a drag along it, and says whether it is still held.
    pub fn scrub(&self, response: &egui::Response, commands: &mut Vec<UiCommand>) -> bool {
        let has_moved =
            response.ctx.input(|input| input.pointer.any_pressed() || input.pointer.delta() != egui::Vec2::ZERO);
        let pointer =
            response.interact_pointer_pos().filter(|_| has_moved || response.clicked() || response.drag_stopped());
        if let Some(pointer) = pointer {
            commands.push(Command::ScrubTo(self.time_at(pointer.x)).into());
        }
        response.is_pointer_button_down_on()
    }
}

/// Dropping it frees the thumbnails' decoder.
#[derive(Default)]
pub struct SeekBar {
    /// It is kept with the path of its file.
    thumbnailer: Option<(PathBuf, Thumbnailer)>,
    thumbnail: Option<TextureHandle>,
    is_hovered: bool,
}

impl SeekBar {
    pub fn is_hovered(&self) -> bool {
        self.is_hovered
    }

    /// Returns whether the knob is held.
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot<'_>, commands: &mut Vec<UiCommand>) -> bool {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::CLICK | Sense::DRAG);
        let (position, source) = (snapshot.engine.position(), snapshot.engine.source());
        let marks = snapshot.engine.player().loop_marks().map(|mark| Some(source.timeline().time_of(mark?)));
        let timeline = source.whole().timeline();
        let axis = TimeAxis::new(rect, &timeline);

        let (painter, y, knob) = (ui.painter(), rect.center().y, axis.x_of(position));
        let scanned = axis.x_of(timeline.end());
        for (end, color) in
            [(axis.span.max, Color32::from_gray(60)), (scanned, Color32::from_gray(110)), (knob, ACCENT)]
        {
            painter.rect_filled(Rect::from_x_y_ranges(axis.span.min..=end, Rangef::point(y).expand(2.0)), 2.0, color);
        }
        for chapter in snapshot.chapters.iter().filter(|chapter| chapter.time > Time::ZERO) {
            painter.vline(
                axis.x_of(chapter.time),
                Rangef::point(y).expand(4.0),
                Stroke::new(2.0, Color32::from_gray(230)),
            );
        }
        for mark in marks.into_iter().flatten() {
            painter.vline(axis.x_of(mark), rect.y_range(), Stroke::new(2.0, Color32::LIGHT_BLUE));
        }
        painter.circle_filled(pos2(knob, y), KNOB_RADIUS, Color32::WHITE);

        let pointer = response.hover_pos().filter(|_| !response.is_pointer_button_down_on());
        self.is_hovered = pointer.is_some();
        if let Some(pointer) = pointer {
            let time = axis.time_at(pointer.x);
            let frame =
                if time <= timeline.end() { format!("  frame {}", timeline.frame_at(time)) } else { String::new() };
            drop(timeline);
            let chapter = snapshot.chapters.iter().rposition(|chapter| chapter.time <= time);
            let chapter = chapter.map(|at| format!("\n{}", chapter_name(snapshot, at))).unwrap_or_default();
            self.update_thumbnail(ui.ctx(), snapshot, time);
            self.preview(ui.ctx(), pos2(pointer.x, rect.top() - PADDING), format!("{time}{frame}{chapter}"));
        } else {
            self.thumbnail = None;
            self.thumbnailer = None;
        }
        axis.scrub(&response, commands)
    }

    fn update_thumbnail(&mut self, context: &egui::Context, snapshot: &Snapshot<'_>, time: Time) {
        let source = snapshot.engine.source();
        if self.thumbnailer.as_ref().is_none_or(|(path, _)| path != source.path()) {
            self.thumbnail = None;
            self.thumbnailer = source.is_file().then(|| (source.path().to_owned(), Thumbnailer::start(source)));
        }
        let Some((_, thumbnailer)) = &mut self.thumbnailer else { return };
        let room = [THUMBNAIL_ROOM.x, THUMBNAIL_ROOM.y].map(|side| (side * context.pixels_per_point()) as u32);
        let (color, aspect, rotates) =
            (snapshot.settings.source.color, snapshot.settings.aspect, snapshot.options.rotates);
        if let Some(made) = thumbnailer.ask(ThumbnailRequest { time, room, color, aspect, rotates }) {
            let image = made.map(|made| ColorImage::from_rgb(made.sides, &made.rgb));
            self.thumbnail = image.map(|image| context.load_texture("thumbnail", image, egui::TextureOptions::LINEAR));
        }
        if thumbnailer.is_busy() {
            context.request_repaint_after(THUMBNAIL_POLL);
        }
    }

    /// Draws the thumbnail with `caption` under it, standing on `foot`.
    fn preview(&self, context: &egui::Context, foot: egui::Pos2, caption: String) {
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Tooltip, "preview".into()));
        let text = painter.layout(caption, FontId::proportional(13.0), Color32::WHITE, THUMBNAIL_ROOM.x);
        let picture = self.thumbnail.as_ref().map_or(Vec2::ZERO, |it| it.size_vec2() / context.pixels_per_point());
        let size = vec2(picture.x.max(text.size().x), picture.y + text.size().y + PADDING) + Vec2::splat(2.0 * PADDING);
        let left = (foot.x - size.x / 2.0).min(context.content_rect().right() - size.x).max(0.0);
        let frame = Rect::from_min_size(pos2(left, foot.y - size.y).round(), size);
        painter.rect_filled(frame, 4.0, DOCK);
        if let Some(thumbnail) = &self.thumbnail {
            let place = Align2::CENTER_TOP.align_size_within_rect(picture, frame.shrink(PADDING));
            painter.image(thumbnail.id(), place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        }
        let place = Align2::CENTER_BOTTOM.align_size_within_rect(text.size(), frame.shrink(PADDING));
        painter.galley(place.min, text, Color32::WHITE);
    }
}
