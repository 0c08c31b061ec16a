//! Holds the screensaver off while a video plays.

use std::sync::mpsc::{self, Sender};
use std::thread;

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
            // The desktop is asked over D-Bus, which can be slow to answer.
            thread::spawn(move || {
                match keepawake::Builder::default()
                    .display(true)
                    .reason("Playing a video")
                    .app_name("lumaplay")
                    .create()
                {
                    Ok(_held) => released.iter().for_each(drop),
                    Err(error) => log::debug!("the screensaver cannot be held off: {error}"),
                }
            });
            holder
        });
    }
}
