//! Holds the screensaver off while a video plays, through freedesktop.org's Idle Inhibition service.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use zbus::blocking::{Connection, Proxy};

const SERVICE: &str = "org.freedesktop.ScreenSaver";
const OBJECT: &str = "/org/freedesktop/ScreenSaver";

#[derive(Default)]
pub struct Awake {
    /// Dropping it lets the screen sleep again.
    holder: Option<Sender<()>>,
}

impl Awake {
    pub fn set(&mut self, is_playing: bool) {
        if is_playing == self.holder.is_some() {
            return;
        }
        self.holder = is_playing.then(|| {
            let (holder, released) = mpsc::channel();
            // The desktop can be slow to answer.
            thread::spawn(move || {
                if let Err(error) = inhibit_until(&released) {
                    log::debug!("the screensaver service does not answer: {error}");
                }
            });
            holder
        });
    }
}

/// Returns once the sender of `released` has been dropped.
fn inhibit_until(released: &Receiver<()>) -> zbus::Result<()> {
    let screensaver = Proxy::new(&Connection::session()?, SERVICE, OBJECT, SERVICE)?;
    let cookie: u32 = screensaver.call("Inhibit", &("lumaplay", "Playing a video"))?;
    released.recv().ok();
    screensaver.call("UnInhibit", &cookie)
}
