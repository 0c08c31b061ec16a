//! The overlay's look.

use egui::{Align2, Color32, FontId, TextStyle, vec2};

pub const ACCENT: Color32 = Color32::from_rgb(255, 184, 48);
pub const WARNING: Color32 = Color32::from_rgb(255, 140, 110);
pub const BACKDROP: Color32 = Color32::from_rgba_premultiplied(15, 16, 19, 238);
/// From the window's edge, in points.
pub const MARGIN: f32 = 10.0;

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.style_mut(|style| {
        // An animation would keep a paused player drawing.
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.text_styles.insert(TextStyle::Heading, FontId::proportional(15.0));
        let visuals = &mut style.visuals;
        (visuals.window_fill, visuals.panel_fill) = (BACKDROP, BACKDROP);
        (visuals.window_shadow, visuals.popup_shadow) = (egui::Shadow::NONE, egui::Shadow::NONE);
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(215);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(225);
        visuals.text_cursor.blink = false;
    });
}

/// A panel that starts in a corner, can be moved, and scrolls if the window is small. False once it is closed.
pub fn panel(context: &egui::Context, title: &str, corner: Align2, contents: impl FnOnce(&mut egui::Ui)) -> bool {
    let (room, mut is_open) = (context.available_rect().shrink(MARGIN), true);
    let title_bar = vec2(2.0 * MARGIN, 46.0);
    egui::Window::new(title)
        .open(&mut is_open)
        .pivot(corner)
        .default_pos(corner.pos_in_rect(&room))
        .constrain_to(room)
        .collapsible(false)
        .auto_sized()
        .show(context, |ui| {
            let most = room.size() - title_bar;
            egui::ScrollArea::both().max_width(most.x).max_height(most.y).show(ui, contents);
        });
    is_open
}
