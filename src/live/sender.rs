//! The writer's side of every name in this process: it counts the calls, and finds the readers.

use std::collections::HashMap;
use std::process::Child;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::link::Link;
use super::{MOST_READERS, check_name, description, socket_name, viewer};
use crate::base::{Error, Result, Watched};
use crate::frame::{AnyView, FrameInfo};
use crate::media::names::bad_value;
use crate::sys::ProcessLocal;
use crate::sys::process::at_exit;

/// New readers are looked for no more often than this, which keeps a call with no reader nearly free.
const SEARCH_INTERVAL: Duration = Duration::from_millis(10);
/// With one reader found, others are looked for this often. It is longer than a frame, so most calls are spared it.
const LATER_SEARCH_INTERVAL: Duration = Duration::from_millis(100);
/// The call that starts a viewer waits this long for it at most.
const LONGEST_START: Duration = Duration::from_secs(10);
/// A process that ends waits this long at most for its GPU to make the last copies.
const LONGEST_EXIT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(1);

static SENDERS: ProcessLocal<Watched<HashMap<String, Arc<Watched<Sender>>>>> = ProcessLocal::new();

#[derive(Default)]
pub struct Sender {
    /// The number of the present call, from 0.
    call: u64,
    links: [Option<Link>; MOST_READERS],
    /// Their readers have gone. Freeing a buffer would wait for the copy into it, so they are kept until that is made.
    closed: Vec<Link>,
    last_search: Option<Instant>,
    /// It is kept until it has ended, so that it leaves no zombie.
    viewer: Option<Child>,
}

/// Counts a call of `show`, and runs `send` if the name has a reader.
pub fn with_readers(name: &str, send: impl FnOnce(&mut Sender) -> Result<()>) -> Result<()> {
    let mode = env::var("LUMAPLAY_SHOW").unwrap_or_default();
    let may_open_viewer = match &*mode {
        "off" => return Ok(()),
        "quiet" => false,
        "" => true,
        other => return Err(bad_value("LUMAPLAY_SHOW", other, "quiet or off, or leave it unset")),
    };
    check_name(name)?;
    let sender = SENDERS.get().lock().entry(name.into()).or_default().clone();
    let mut sender = sender.lock();
    let found = sender.find_readers(name, may_open_viewer);
    let sent = found.and_then(|()| if sender.has_readers() { send(&mut sender) } else { Ok(()) });
    sender.call += 1;
    sent
}

impl Sender {
    pub fn send(&mut self, picture: AnyView<'_>, info: &FrameInfo) -> Result<()> {
        if let AnyView::Device(..) = picture {
            static EXIT_HANDLER: Once = Once::new();
            EXIT_HANDLER.call_once(|| at_exit(finish_copies));
        }
        let description = description::encode(&picture.layout(), info);
        self.links.iter_mut().flatten().try_for_each(|link| link.send(self.call, picture, &description))
    }

    fn has_readers(&self) -> bool {
        self.links.iter().any(Option::is_some)
    }

    fn find_readers(&mut self, name: &str, may_open_viewer: bool) -> Result<()> {
        self.closed.extend(self.links.iter_mut().filter_map(|link| link.take_if(|link| link.is_closed())));
        self.closed.retain(|link| !link.is_complete());
        let interval = if self.has_readers() { LATER_SEARCH_INTERVAL } else { SEARCH_INTERVAL };
        if self.last_search.is_none_or(|last| last.elapsed() >= interval) {
            self.search(name);
        }
        // A window that the user has closed stays closed.
        if self.call > 0 || self.has_readers() || !may_open_viewer || !viewer::has_display() {
            return Ok(());
        }
        self.viewer = Some(viewer::start(name)?);
        let started = Instant::now();
        while !self.has_readers() && self.viewer.is_some() && started.elapsed() < LONGEST_START {
            thread::sleep(POLL_INTERVAL);
            self.search(name);
        }
        let failure = || Error::Display(format!("the viewer did not start; run 'lumaplay live:{name}' to see why"));
        self.has_readers().then_some(()).ok_or_else(failure)
    }

    fn search(&mut self, name: &str) {
        for (reader, link) in self.links.iter_mut().enumerate().filter(|(_, link)| link.is_none()) {
            *link = Link::connect(&socket_name(name, reader), self.call);
        }
        self.viewer.take_if(|viewer| !matches!(viewer.try_wait(), Ok(None)));
        self.last_search = Some(Instant::now());
    }
}

/// A process that ends takes its queued GPU work with it, and with that its last picture.
extern "C" fn finish_copies() {
    let started = Instant::now();
    let senders: Vec<_> = SENDERS.get().lock().values().cloned().collect();
    for sender in senders {
        while !sender.lock().links.iter().flatten().all(Link::is_complete) && started.elapsed() < LONGEST_EXIT {
            thread::sleep(POLL_INTERVAL);
        }
    }
}
