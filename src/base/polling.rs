//! Lets a unit test wait for a state that nothing announces.

use std::thread;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine. Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

#[track_caller]
pub fn poll_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting");
        thread::sleep(Duration::from_millis(5));
    }
}
