//! `--input-ipc-server`: mpv's JSON IPC on a Unix socket. Its messages become the commands that keys give.

mod connection;
mod properties;
mod protocol;
mod tracks;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::connection::Connection;
use self::properties::Property;
use self::protocol::{Call, Failure, RemoteMessage};
use super::command::{Frontend, UiCommand};
use crate::base::{Error, OwnedThread, Result};
use crate::decode::Wake;
use crate::player::{Command, EndReason, PlayerEvent, Snapshot};
use crate::sys::socket::{Listener, Socket};

const MOST_CLIENTS: usize = 64;
const MOST_OBSERVED: usize = 256;
/// Clients get this long between two updates of the picture, or one message each if that takes longer.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// When the player ends, clients have this long to take their last messages.
const FAREWELL: Duration = Duration::from_secs(2);
/// Accepting fails while the process has no descriptor to spare.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

pub struct Remote {
    listener: Arc<Listener>,
    arrivals: Receiver<Socket>,
    clients: Vec<Client>,
    wake: Wake,
    _acceptor: OwnedThread,
}

struct Client {
    connection: Connection,
    observed: Vec<Observation>,
    /// A screenshot waits here for a seek to land, and the client's later messages wait behind it.
    deferred: Option<RemoteMessage>,
}

struct Observation {
    id: i64,
    name: String,
    /// It is `None` until the first event has been sent.
    sent: Option<Option<Value>>,
}

impl Remote {
    pub fn listen(path: &Path, wake: Wake) -> Result<Self> {
        let listener = Arc::new(Listener::bind(path).map_err(Error::io(path))?);
        let (sender, arrivals) = mpsc::sync_channel(MOST_CLIENTS);
        let (accepting, wake_player) = (listener.clone(), wake.clone());
        let acceptor = OwnedThread::spawn("remote", move |should_stop| {
            while !should_stop.load(Ordering::Relaxed) {
                match accepting.accept().map(|socket| sender.send(socket)) {
                    Ok(_) => wake_player(),
                    Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => break,
                    Err(_) => thread::sleep(ACCEPT_RETRY),
                }
            }
        })?;
        Ok(Self { listener, arrivals, clients: Vec::new(), wake, _acceptor: acceptor })
    }

    /// Passes `events` on, answers the messages that have come, and reports changed properties. It never waits.
    pub fn serve(&mut self, frontend: &mut impl Frontend, events: &[PlayerEvent]) {
        // One that comes while all places are taken waits until one is free.
        while self.clients.len() < MOST_CLIENTS
            && let Ok(socket) = self.arrivals.try_recv()
        {
            match Connection::start(socket, &self.wake) {
                Ok(connection) => self.clients.push(Client { connection, observed: Vec::new(), deferred: None }),
                Err(error) => log::warn!("a remote client was turned away: {error}"),
            }
        }
        self.announce(events);
        let started = Instant::now();
        let mut has_answered = false;
        loop {
            let answered = self.clients.iter_mut().filter_map(|client| client.answer_one(frontend)).count();
            has_answered |= answered > 0;
            if answered == 0 || started.elapsed() > TIME_SLICE {
                break;
            }
        }
        for client in &mut self.clients {
            client.report_changes(&frontend.snapshot());
        }
        let count = self.clients.len();
        self.clients.retain(|client| !client.is_done());
        if has_answered || self.clients.len() < count {
            (self.wake)();
        }
    }

    fn announce(&self, events: &[PlayerEvent]) {
        let end = |reason: &str| json!({ "event": "end-file", "reason": reason });
        for event in events {
            let message = match event {
                PlayerEvent::FileLoaded => json!({ "event": "file-loaded" }),
                PlayerEvent::PlaybackRestarted => json!({ "event": "playback-restart" }),
                PlayerEvent::FileEnded(EndReason::PlayedToEnd) => end("eof"),
                PlayerEvent::FileEnded(EndReason::Replaced) => end("stop"),
                PlayerEvent::FileEnded(EndReason::Quit) => end("quit"),
            };
            for client in &self.clients {
                client.connection.send(&message);
            }
        }
    }

    /// Passes the last `events` on, and hangs up.
    pub fn close(self, events: &[PlayerEvent]) {
        self.announce(events);
        let started = Instant::now();
        while started.elapsed() < FAREWELL && !self.clients.iter().all(|client| client.connection.has_sent_all()) {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.listener.close();
    }
}

impl Client {
    /// Returns `None` if there was nothing that could be answered now.
    fn answer_one(&mut self, frontend: &mut impl Frontend) -> Option<()> {
        let message = match self.deferred.take() {
            Some(message) => message,
            None => RemoteMessage::parse(self.connection.take_line()?.as_deref()),
        };
        let snapshot = frontend.snapshot();
        let call = Call::parse(&message.words, &snapshot);
        if matches!(call, Ok(Call::Execute(UiCommand::Player(Command::SaveFrame { .. }) | UiCommand::SaveWindow(_))))
            && !snapshot.is_settled
        {
            self.deferred = Some(message);
            return None;
        }
        let outcome = call.and_then(|call| self.make(call, frontend));
        if let Some(reply) = message.reply(outcome) {
            self.connection.send(&reply);
        }
        Some(())
    }

    fn make(&mut self, call: Call, frontend: &mut impl Frontend) -> Result<Value, Failure> {
        let failed = |error| {
            log::warn!("{error}");
            Failure::Command
        };
        match call {
            Call::Answer(value) => return Ok(value),
            Call::Execute(command) => drop(frontend.execute(command).map_err(failed)?),
            Call::Press(action) => {
                let reply = frontend.execute(action.command()).map_err(failed)?;
                frontend.show_reply(reply);
            }
            Call::Observe(..) if self.observed.len() == MOST_OBSERVED => return Err(Failure::Command),
            Call::Observe(id, name) => self.observed.push(Observation { id, name, sent: None }),
            Call::Unobserve(id) => self.observed.retain(|observation| observation.id != id),
        }
        Ok(Value::Null)
    }

    /// As in mpv, a property that does not exist can be observed, and has no data.
    fn report_changes(&mut self, snapshot: &Snapshot<'_>) {
        for Observation { id, name, sent } in &mut self.observed {
            let value = name.parse().ok().and_then(|property: Property| property.get(snapshot));
            if sent.as_ref() != Some(&value) {
                let mut event = json!({ "event": "property-change", "id": id, "name": name });
                if let Some(value) = &value {
                    event["data"] = value.clone();
                }
                if self.connection.send(&event) {
                    *sent = Some(value);
                }
            }
        }
    }

    fn is_done(&self) -> bool {
        self.deferred.is_none() && self.connection.has_received_all() && self.connection.has_sent_all()
    }
}
