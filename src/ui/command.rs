//! What can be asked of the window. Every key, menu item, panel and remote message ends up as one of these.

use std::path::PathBuf;

use crate::base::Result;
use crate::player::{Command, Reply, Snapshot};
use crate::source::raw::RawOptions;

#[derive(Clone, Debug, PartialEq)]
pub enum UiCommand {
    Player(Command),
    TogglePanel(PanelKind),
    Zoom(ZoomStep),
    NextBlockGrid,
    NextPlotHeight,
    CopyProbe,
    /// Reads a raw file with another layout. If that fails, the raw panel says why.
    TryRawLayout(RawOptions),
    /// Saves the window as a PNG, at this path or else under a free name.
    SaveWindow(Option<PathBuf>),
    ToggleFullscreen,
    /// Opens the menu at the pointer.
    OpenMenu,
    /// Opens the help, with the keyboard in its search field.
    SearchHelp,
    /// Closes the latest menu or panel, or else leaves full screen.
    Close,
}

impl From<Command> for UiCommand {
    fn from(command: Command) -> Self {
        Self::Player(command)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PanelKind {
    Probe,
    Color,
    Compare,
    Raw,
    Information,
    Playlist,
    Chapters,
    Tracks,
    Help,
    GoTo,
    Open,
    ChooseB,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ZoomStep {
    In,
    Out,
    ActualSize,
    Fit,
    /// Moves the picture by this many key steps, across and down.
    Pan([f64; 2]),
    /// Moves the picture by this many pixels.
    Drag([f64; 2]),
}

/// Whatever runs a session: the window, or the offscreen loop.
pub trait Frontend {
    fn execute(&mut self, command: UiCommand) -> Result<Reply>;

    /// Puts a command's answer on screen, if there is one.
    fn show_reply(&mut self, reply: Reply);

    fn snapshot(&self) -> Snapshot<'_>;
}
