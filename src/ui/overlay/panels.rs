//! Which panels are open: in the column beside the picture, or floating over it.

use egui_file_dialog::FileDialog;

use super::go_to::GoTo;
use super::help::Help;
use super::open::OpenDialog;
use super::probe::ProbePanel;
use super::raw_panel::RawPanel;
use super::{color_panel, compare_panel, information, lists, style};
use crate::base::Error;
use crate::player::{Command, Pane, Reply, Snapshot};
use crate::ui::bindings::Bindings;
use crate::ui::command::{PanelKind, UiCommand};

pub const COLUMN_WIDTH: f32 = 320.0;

enum Panel {
    Probe,
    Color,
    Compare,
    Raw(RawPanel),
    Information,
    Playlist,
    Chapters,
    Tracks,
    Help(Help),
    GoTo(GoTo),
    Open(OpenDialog),
    ChooseB(OpenDialog),
}

impl Panel {
    /// Only a panel that goes in the column has a title.
    fn kind(&self) -> (PanelKind, Option<&'static str>) {
        match self {
            Self::Probe => (PanelKind::Probe, Some("Probe")),
            Self::Color => (PanelKind::Color, Some("Colour")),
            Self::Compare => (PanelKind::Compare, Some("Compare")),
            Self::Raw(_) => (PanelKind::Raw, Some("Raw file")),
            Self::Information => (PanelKind::Information, Some("Information")),
            Self::Playlist => (PanelKind::Playlist, Some("Files")),
            Self::Chapters => (PanelKind::Chapters, Some("Chapters")),
            Self::Tracks => (PanelKind::Tracks, Some("Tracks")),
            Self::Help(_) => (PanelKind::Help, None),
            Self::GoTo(_) => (PanelKind::GoTo, None),
            Self::Open(_) => (PanelKind::Open, None),
            Self::ChooseB(_) => (PanelKind::ChooseB, None),
        }
    }
}

/// The open panels, in the order in which they were opened.
#[derive(Default)]
pub struct Panels(Vec<Panel>);

impl Panels {
    pub fn open(&self) -> impl Iterator<Item = PanelKind> {
        self.0.iter().map(|panel| panel.kind().0)
    }

    pub fn has_column(&self) -> bool {
        self.0.iter().any(|panel| panel.kind().1.is_some())
    }

    /// Returns false if none was open.
    pub fn close_latest(&mut self) -> bool {
        self.0.pop().is_some()
    }

    pub fn search_help(&mut self) {
        self.0.retain(|panel| !matches!(panel, Panel::Help(_)));
        self.0.push(Panel::Help(Help::searching()));
    }

    pub fn is_searching(&self) -> bool {
        self.0.iter().any(|panel| matches!(panel, Panel::Help(help) if help.takes_focus))
    }

    pub fn set_raw_problem(&mut self, problem: Option<Error>) {
        if let Some(Panel::Raw(panel)) = self.0.iter_mut().find(|panel| panel.kind().0 == PanelKind::Raw) {
            panel.set_problem(problem);
        }
    }

    pub fn toggle(&mut self, kind: PanelKind, snapshot: &Snapshot<'_>) -> Reply {
        if let Some(at) = self.0.iter().position(|open| open.kind().0 == kind) {
            self.0.remove(at);
            return None;
        }
        self.0.push(match kind {
            PanelKind::Probe => Panel::Probe,
            PanelKind::Color => Panel::Color,
            PanelKind::Help => Panel::Help(Help::default()),
            PanelKind::Playlist => Panel::Playlist,
            PanelKind::Chapters => Panel::Chapters,
            PanelKind::Tracks => Panel::Tracks,
            PanelKind::Information => Panel::Information,
            PanelKind::GoTo => Panel::GoTo(GoTo::default()),
            PanelKind::Raw => match RawPanel::of(snapshot.engine.source()) {
                Some(panel) => Panel::Raw(panel),
                None => return Some("Only a raw file's size and format can be changed".into()),
            },
            PanelKind::Open => Panel::Open(OpenDialog::new(snapshot, "Open", FileDialog::pick_multiple)),
            PanelKind::ChooseB => Panel::ChooseB(OpenDialog::new(snapshot, "Choose B", FileDialog::pick_file)),
            PanelKind::Compare => Panel::Compare,
        });
        None
    }

    pub fn show_column(
        &mut self,
        context: &egui::Context,
        snapshot: &Snapshot<'_>,
        panes: &[Pane<'_>],
        probe: &ProbePanel,
        commands: &mut Vec<UiCommand>,
    ) {
        let column = egui::SidePanel::right("column").frame(style::dock()).resizable(false).exact_width(COLUMN_WIDTH);
        column.show(context, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                // The latest goes on top, where it is in sight however small the window.
                for panel in self.0.iter_mut().rev() {
                    let (kind, Some(title)) = panel.kind() else { continue };
                    let is_open = style::section(ui, title, |ui| match panel {
                        Panel::Probe => probe.show(ui, panes, snapshot, commands),
                        Panel::Color => color_panel::show(ui, snapshot, commands),
                        Panel::Compare => compare_panel::show(ui, snapshot, commands),
                        Panel::Raw(panel) => panel.show(ui, snapshot, commands),
                        Panel::Playlist => lists::playlist(ui, snapshot, commands),
                        Panel::Chapters => lists::chapters(ui, snapshot, commands),
                        Panel::Tracks => lists::tracks(ui, snapshot, commands),
                        Panel::Information => information::show(ui, snapshot, panes[0].screen),
                        Panel::Help(_) | Panel::GoTo(_) | Panel::Open(_) | Panel::ChooseB(_) => {}
                    });
                    if !is_open {
                        commands.push(UiCommand::TogglePanel(kind));
                    }
                }
            });
        });
    }

    pub fn show_floating(
        &mut self,
        context: &egui::Context,
        snapshot: &Snapshot<'_>,
        bindings: &Bindings,
        commands: &mut Vec<UiCommand>,
    ) {
        let open = self.0.len();
        self.0.retain_mut(|panel| match panel {
            Panel::Help(help) => help.show(context, bindings),
            Panel::GoTo(dialog) => dialog.show(context, commands),
            Panel::Open(dialog) => dialog.show(context, Command::Open, commands),
            Panel::ChooseB(dialog) => dialog.show(context, |mut files| Command::CompareWith(files.pop()), commands),
            Panel::Raw(panel) => panel.follow(snapshot.engine.source()),
            _ => true,
        });
        if self.0.len() != open {
            context.request_repaint();
        }
    }
}
