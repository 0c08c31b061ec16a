//! Short answers and warnings, in the top left corner.

use std::time::{Duration, Instant};

use super::style::{BACKDROP, MARGIN, WARNING};
use crate::player::Note;

const SHORTEST_STAY: Duration = Duration::from_millis(800);
const STAY_PER_CHARACTER: Duration = Duration::from_millis(50);
const MOST_SHOWN: usize = 3;
/// If the picture is narrower than this, warnings extend over the panels, and answers are left out.
const NARROWEST: f32 = 200.0;

#[derive(Default)]
pub struct Messages {
    shown: Vec<(Note, Instant)>,
}

impl Messages {
    pub fn add(&mut self, note: Note) {
        // An answer replaces the one before; a warning stays until it has been read.
        self.shown.retain(|(old, _)| *old != note && (old.is_warning || note.is_warning));
        let stay = SHORTEST_STAY + STAY_PER_CHARACTER * note.text.len() as u32;
        self.shown.push((note, Instant::now() + stay));
    }

    pub fn clear_answer(&mut self) {
        self.shown.retain(|(note, _)| note.is_warning);
    }

    /// `lasting` comes first, and stays.
    pub fn show(&mut self, context: &egui::Context, area: egui::Rect, lasting: Option<String>) {
        let now = Instant::now();
        self.shown.retain(|(_, until)| *until > now);
        self.shown.drain(..self.shown.len().saturating_sub(MOST_SHOWN));

        // Dialogs and menus lie above this layer.
        let painter = context.layer_painter(egui::LayerId::new(egui::Order::Background, "messages".into()));
        let (padding, mut corner) = (egui::vec2(8.0, 4.0), area.min + egui::Vec2::splat(MARGIN));
        let widest = area.width().max(NARROWEST) - 2.0 * (MARGIN + padding.x);
        let lasting = lasting.map(|text| Note { text, is_warning: false });
        let notes = lasting.iter().chain(self.shown.iter().map(|(note, _)| note));
        for note in notes.filter(|note| note.is_warning || area.width() >= NARROWEST) {
            let color = if note.is_warning { WARNING } else { egui::Color32::WHITE };
            let text = painter.layout(note.text.clone(), egui::FontId::proportional(15.0), color, widest);
            let frame = egui::Rect::from_min_size(corner, text.size() + 2.0 * padding);
            painter.rect_filled(frame, 4.0, BACKDROP);
            painter.galley(corner + padding, text, color);
            corner.y = frame.bottom() + 4.0;
        }
        if let Some(until) = self.shown.iter().map(|(_, until)| *until).min() {
            context.request_repaint_after(until - now);
        }
    }
}
