//! The overlay's look.

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Stroke, TextStyle, Ui, vec2};

pub const ACCENT: Color32 = Color32::from_rgb(255, 184, 48);
pub const WARNING: Color32 = Color32::from_rgb(255, 140, 110);
pub const BACKDROP: Color32 = Color32::from_rgba_premultiplied(15, 16, 19, 238);
pub const DOCK: Color32 = Color32::from_rgb(22, 23, 27);
/// Panels keep this many points from the window's edge.
pub const MARGIN: f32 = 10.0;

pub fn apply(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.style_mut(|style| {
        // An animation would keep a paused player drawing.
        style.animation_time = 0.0;
        style.interaction.selectable_labels = false;
        style.text_styles.insert(TextStyle::Heading, FontId::proportional(15.0));
        style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.0));
        let visuals = &mut style.visuals;
        visuals.window_fill = DOCK;
        visuals.panel_fill = DOCK;
        visuals.window_shadow = egui::Shadow::NONE;
        visuals.popup_shadow = egui::Shadow::NONE;
        visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(215);
        visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(225);
        visuals.weak_text_color = Some(Color32::from_gray(155));
        visuals.selection.bg_fill = Color32::from_rgb(150, 104, 16);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.text_cursor.blink = false;
    });
}

/// The frame of a panel that takes its room from the picture.
pub fn dock() -> egui::Frame {
    egui::Frame::NONE.fill(DOCK).inner_margin(egui::Margin::symmetric(MARGIN as i8, 8))
}

/// Returns whether the button was clicked.
pub fn close_button(ui: &Ui, rect: Rect) -> bool {
    let response = ui.interact(rect, ui.id().with("close"), Sense::CLICK);
    let (cross, stroke) = (rect.shrink(4.0), Stroke::new(1.3, if response.hovered() { ACCENT } else { Color32::GRAY }));
    ui.painter().line_segment([cross.left_top(), cross.right_bottom()], stroke);
    ui.painter().line_segment([cross.right_top(), cross.left_bottom()], stroke);
    response.clicked()
}

/// Shows a titled section of the side column. Returns false once it is closed.
pub fn section(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) -> bool {
    let section = |ui: &mut Ui| {
        let row = ui.label(RichText::new(title).heading().color(ACCENT)).rect.with_max_x(ui.max_rect().right() - 8.0);
        let is_closed = close_button(ui, Align2::RIGHT_CENTER.align_size_within_rect(vec2(16.0, 16.0), row));
        contents(ui);
        ui.add(egui::Separator::default().spacing(12.0));
        !is_closed
    };
    ui.push_id(title, section).inner
}

/// Shows a movable panel that starts in a corner and scrolls in a small window. Returns false once it is closed.
pub fn panel(context: &egui::Context, title: &str, corner: Align2, contents: impl FnOnce(&mut egui::Ui)) -> bool {
    let (room, mut is_open) = (context.content_rect().shrink(MARGIN), true);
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
