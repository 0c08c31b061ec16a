//! One client's socket. Two threads of its own do all the waiting, so that no client can hold the player up.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::sync::Arc;

use serde_json::Value;

use crate::base::{OwnedThread, Result, Watched};
use crate::decode::Wake;
use crate::sys::socket::Socket;

/// A message is at most this long. The longest path is a sixteenth of it.
const LONGEST_LINE: u64 = 64 << 10;
/// Reading pauses while this many messages wait for the player.
const MOST_WAITING: usize = 64;
/// While this much is unsent, the client's messages wait too. Events are dropped past twice as much.
const MOST_UNSENT_BYTES: usize = 1 << 20;

#[derive(Default)]
struct Queues {
    /// A line that was too long is `None`.
    received: VecDeque<Option<Vec<u8>>>,
    unsent: Vec<u8>,
    is_sending: bool,
    has_input_ended: bool,
    is_closed: bool,
}

pub struct Connection {
    socket: Arc<Socket>,
    queues: Arc<Watched<Queues>>,
    threads: Vec<OwnedThread>,
}

impl Connection {
    pub fn start(socket: Socket, wake: &Wake) -> Result<Self> {
        let mut this = Self { socket: Arc::new(socket), queues: Arc::default(), threads: Vec::new() };
        for work in [receive, send] {
            let (socket, queues, wake) = (this.socket.clone(), this.queues.clone(), wake.clone());
            this.threads.push(OwnedThread::spawn("remote", move |_| work(&socket, &queues, &wake))?);
        }
        Ok(this)
    }

    /// The next line, unless the client must first read what it has been sent.
    pub fn take_line(&self) -> Option<Option<Vec<u8>>> {
        self.queues.update(|queues| (queues.unsent.len() < MOST_UNSENT_BYTES).then(|| queues.received.pop_front())?)
    }

    /// Returns false if the message was dropped, because the client does not read.
    pub fn send(&self, message: &Value) -> bool {
        self.queues.update(|queues| {
            queues.unsent.len() < 2 * MOST_UNSENT_BYTES && writeln!(queues.unsent, "{message}").is_ok()
        })
    }

    pub fn has_sent_all(&self) -> bool {
        let queues = self.queues.lock();
        queues.unsent.is_empty() && !queues.is_sending
    }

    pub fn has_received_all(&self) -> bool {
        let queues = self.queues.lock();
        queues.has_input_ended && queues.received.is_empty()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.queues.update(|queues| queues.is_closed = true);
        self.socket.shutdown(Shutdown::Both).ok();
    }
}

fn receive(socket: &Socket, queues: &Watched<Queues>, wake: &Wake) {
    let mut reader = BufReader::new(socket);
    while !queues.wait_until(|queues| queues.is_closed || queues.received.len() < MOST_WAITING).is_closed {
        let mut line = Vec::new();
        if !matches!(reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line), Ok(1..)) {
            break;
        }
        let is_too_long = line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n");
        queues.lock().received.push_back((!is_too_long).then_some(line));
        wake();
        if is_too_long && reader.skip_until(b'\n').is_err() {
            break;
        }
    }
    queues.lock().has_input_ended = true;
    wake();
}

fn send(mut socket: &Socket, queues: &Watched<Queues>, wake: &Wake) {
    loop {
        let mut state = queues.wait_until(|queues| queues.is_closed || !queues.unsent.is_empty());
        if state.is_closed {
            return;
        }
        let bytes = std::mem::take(&mut state.unsent);
        state.is_sending = true;
        drop(state);
        // A client may close its end without reading. The commands that it has sent still count.
        socket.write_all(&bytes).ok();
        let mut state = queues.lock();
        state.is_sending = false;
        if state.has_input_ended || bytes.len() >= MOST_UNSENT_BYTES {
            wake();
        }
    }
}
