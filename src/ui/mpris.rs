//! Takes the media keys from a desktop that keeps them to itself, through freedesktop.org's MPRIS.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{process, thread};

use zbus::blocking::connection::Builder;
use zbus::zvariant::Value;

use crate::decode::Wake;
use crate::player::{Change, Command, Snapshot};

const OBJECT: &str = "/org/mpris/MediaPlayer2";

#[derive(Clone, Default, PartialEq)]
struct Status {
    title: String,
    is_playing: bool,
}

/// Its thread ends when it is dropped, and is not waited for.
pub struct Mpris {
    statuses: Sender<Status>,
    commands: Receiver<Command>,
    status: Status,
}

impl Mpris {
    pub fn start(wake: Wake) -> Self {
        let ((statuses, inbox), (outbox, commands)) = (mpsc::channel(), mpsc::channel());
        let player = PlayerInterface { outbox, wake, status: Status::default() };
        // The desktop can be slow to answer.
        thread::spawn(move || serve(player, &inbox).inspect_err(|error| log::debug!("no media keys: {error}")));
        Self { statuses, commands, status: Status::default() }
    }

    /// Tells the desktop what has changed, and returns what it has asked for.
    pub fn exchange(&mut self, snapshot: &Snapshot<'_>) -> Vec<Command> {
        let status =
            Status { title: snapshot.engine.source().name(), is_playing: !snapshot.engine.player().is_paused() };
        if status != self.status {
            self.statuses.send(status.clone()).ok();
            self.status = status;
        }
        self.commands.try_iter().collect()
    }
}

fn serve(player: PlayerInterface, statuses: &Receiver<Status>) -> zbus::Result<()> {
    let name = format!("org.mpris.MediaPlayer2.lumaplay.instance{}", process::id());
    let connection =
        Builder::session()?.serve_at(OBJECT, RootInterface)?.serve_at(OBJECT, player)?.name(name)?.build()?;
    let player = connection.object_server().interface::<_, PlayerInterface>(OBJECT)?;
    for status in statuses {
        player.get_mut().status = status;
        zbus::block_on(player.get().playback_status_changed(player.signal_emitter()))?;
        zbus::block_on(player.get().metadata_changed(player.signal_emitter()))?;
    }
    Ok(())
}

struct RootInterface;

#[zbus::interface(name = "org.mpris.MediaPlayer2")]
impl RootInterface {
    #[zbus(property)]
    fn identity(&self) -> &str {
        "lumaplay"
    }

    #[zbus(property)]
    fn desktop_entry(&self) -> &str {
        "lumaplay"
    }
}

struct PlayerInterface {
    outbox: Sender<Command>,
    wake: Wake,
    status: Status,
}

impl PlayerInterface {
    fn send(&self, command: Command) {
        self.outbox.send(command).ok();
        (self.wake)();
    }
}

#[zbus::interface(name = "org.mpris.MediaPlayer2.Player")]
impl PlayerInterface {
    fn play_pause(&self) {
        self.send(Command::Pause(Change::TOGGLE));
    }

    fn play(&self) {
        self.send(Command::Pause(Change::To(false)));
    }

    fn pause(&self) {
        self.send(Command::Pause(Change::To(true)));
    }

    fn stop(&self) {
        self.pause();
    }

    fn next(&self) {
        self.send(Command::PlayNeighbour { is_forward: true });
    }

    fn previous(&self) {
        self.send(Command::PlayNeighbour { is_forward: false });
    }

    fn seek(&self, microseconds: i64) {
        self.send(Command::SeekBy(microseconds as f64 / 1e6));
    }

    #[zbus(property)]
    fn playback_status(&self) -> &str {
        if self.status.is_playing { "Playing" } else { "Paused" }
    }

    #[zbus(property)]
    fn metadata(&self) -> HashMap<&'static str, Value<'static>> {
        HashMap::from([("xesam:title", self.status.title.clone().into())])
    }

    #[zbus(property)]
    fn can_control(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_play(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_pause(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_seek(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_go_next(&self) -> bool {
        true
    }

    #[zbus(property)]
    fn can_go_previous(&self) -> bool {
        true
    }
}
