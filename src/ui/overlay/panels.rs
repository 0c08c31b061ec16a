//! Which panels are open: in the column beside the picture, or floating over it.

use std::mem::discriminant;

use egui_file_dialog::FileDialog;

use super::go_to::GoTo;
use super::open::OpenDialog;
use super::probe::ProbePanel;
use super::raw_panel::RawPanel;
use super::{color_panel, compare_panel, help, information, style};
use crate::ui::actions::Action;
use crate::ui::bindings::Bindings;
use crate::ui::compare::controls::choose;
use crate::ui::pane::Pane;
use crate::ui::session::Session;

pub const COLUMN_WIDTH: f32 = 320.0;

enum Panel {
    Probe,
    Color,
    Compare,
    Raw(RawPanel),
    Information,
    Help,
    GoTo(GoTo),
    Open(OpenDialog),
    ChooseB(OpenDialog),
}

impl Panel {
    /// The action that opens and closes it, and its title if it goes in the column.
    fn kind(&self) -> (Action, Option<&'static str>) {
        match self {
            Self::Probe => (Action::Probe, Some("Probe")),
            Self::Color => (Action::ColorPanel, Some("Colour")),
            Self::Compare => (Action::ComparePanel, Some("Compare")),
            Self::Raw(_) => (Action::RawPanel, Some("Raw file")),
            Self::Information => (Action::Information, Some("Information")),
            Self::Help => (Action::Help, None),
            Self::GoTo(_) => (Action::GoTo, None),
            Self::Open(_) => (Action::Open, None),
            Self::ChooseB(_) => (Action::ChooseB, None),
        }
    }
}

/// The latest is last.
#[derive(Default)]
pub struct Panels(Vec<Panel>);

impl Panels {
    /// The actions of those that are open.
    pub fn open(&self) -> impl Iterator<Item = Action> {
        self.0.iter().map(|panel| panel.kind().0)
    }

    pub fn has_column(&self) -> bool {
        self.0.iter().any(|panel| panel.kind().1.is_some())
    }

    /// False if none was open.
    pub fn close_latest(&mut self) -> bool {
        self.0.pop().is_some()
    }

    /// Opens or closes the panel that `action` is for, if any.
    pub fn toggle(&mut self, action: Action, session: &mut Session) {
        let panel = match action {
            Action::Probe => Panel::Probe,
            Action::ColorPanel => Panel::Color,
            Action::Help => Panel::Help,
            Action::Information => Panel::Information,
            Action::GoTo => Panel::GoTo(GoTo::default()),
            Action::RawPanel => match RawPanel::of(session.engine.source()) {
                Some(panel) => Panel::Raw(panel),
                None => return session.say("Only a raw file's size and format can be changed"),
            },
            Action::Open => Panel::Open(OpenDialog::new(session, "Open", FileDialog::pick_multiple)),
            Action::ChooseB => Panel::ChooseB(OpenDialog::new(session, "Choose B", FileDialog::pick_file)),
            Action::ComparePanel => Panel::Compare,
            _ => return,
        };
        match self.0.iter().position(|open| discriminant(open) == discriminant(&panel)) {
            Some(at) => drop(self.0.remove(at)),
            None => self.0.push(panel),
        }
    }

    pub fn show_column(
        &mut self,
        context: &egui::Context,
        session: &mut Session,
        panes: &[Pane<'_>],
        probe: &ProbePanel,
        actions: &mut Vec<Action>,
    ) {
        let column = egui::SidePanel::right("column").frame(style::dock()).resizable(false).exact_width(COLUMN_WIDTH);
        column.show(context, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                // The latest goes on top, where it is in sight however small the window.
                for panel in self.0.iter_mut().rev() {
                    let (action, Some(title)) = panel.kind() else { continue };
                    let is_open = style::section(ui, title, |ui| match panel {
                        Panel::Probe => probe.show(ui, panes, session, actions),
                        Panel::Color => color_panel::show(ui, session, actions),
                        Panel::Compare => compare_panel::show(ui, session, actions),
                        Panel::Raw(panel) => panel.show(ui, session),
                        _ => information::show(ui, session, panes[0].screen),
                    });
                    actions.extend((!is_open).then_some(action));
                }
            });
        });
    }

    pub fn show_floating(&mut self, context: &egui::Context, session: &mut Session, bindings: &Bindings) {
        let open = self.0.len();
        self.0.retain_mut(|panel| match panel {
            Panel::Help => help::show(context, bindings),
            Panel::GoTo(dialog) => dialog.show(context, session),
            Panel::Open(dialog) => dialog.show(context, session, Session::open),
            Panel::ChooseB(dialog) => {
                dialog.show(context, session, |session, mut files| choose(session, files.remove(0), Default::default()))
            }
            Panel::Raw(panel) => panel.follow(session.engine.source()),
            _ => true,
        });
        if self.0.len() != open {
            context.request_repaint();
        }
    }
}
