//! Playing with no window: to the end, or under the control of a socket.

use std::path::Path;

use super::command::{Frontend, UiCommand};
use super::remote::Remote;
use crate::base::{Error, Result};
use crate::player::{Offscreen, PlayOptions, Reply, Snapshot, Summary};

impl Frontend for Offscreen {
    fn execute(&mut self, command: UiCommand) -> Result<Reply> {
        match command {
            UiCommand::Player(command) => Offscreen::execute(self, command),
            _ => Err(Error::Invalid("that needs a window, and --headless has none".into())),
        }
    }

    fn show_reply(&mut self, _: Reply) {}

    fn snapshot(&self) -> Snapshot<'_> {
        self.session.snapshot()
    }
}

/// Plays to the end. If it is paused, it ends once the frame is drawn, unless a client on `socket` could go on.
pub fn play_headless(options: PlayOptions, socket: Option<&Path>) -> Result<Summary> {
    let mut remote = socket.map(|path| Remote::listen(path, Offscreen::wake())).transpose()?;
    let mut player = Offscreen::start(options)?;
    loop {
        let deadline = player.update()?;
        let events = player.session.take_events();
        if let Some(remote) = &mut remote {
            remote.serve(&mut player, &events);
        }
        let snapshot = player.snapshot();
        if snapshot.has_finished || snapshot.has_quit || (snapshot.is_at_rest() && remote.is_none()) {
            break;
        }
        Offscreen::sleep_until(deadline);
    }
    player.finish_drawing();
    if let Some(remote) = remote {
        remote.close(&player.session.take_events());
    }
    Ok(player.session.finish())
}
