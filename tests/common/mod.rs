//! What the tests of the program share: a folder to run it in, clips, the corpus, and its window.

pub mod clips;
pub mod corpus;
mod folder;
mod image;
mod process;
mod remote;
mod window;

use std::thread;
use std::time::{Duration, Instant};

pub use folder::Folder;
pub use image::Image;
pub use process::{Process, Run};
pub use remote::Client;
pub use window::Window;

/// Long enough for a loaded machine. Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Tries until `attempt` succeeds. If it never does, the test fails with its last complaint.
#[track_caller]
pub fn wait_for<T>(attempt: impl FnMut() -> Result<T, String>) -> T {
    wait_within(PATIENCE, attempt)
}

#[track_caller]
fn wait_within<T>(patience: Duration, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        let attempted = Instant::now();
        match attempt() {
            Ok(value) => return value,
            Err(complaint) => assert!(started.elapsed() < patience, "gave up waiting: {complaint}"),
        }
        // Costly attempts would take the processor from the program that is waited for.
        let pause = (started.elapsed() / 10).max(2 * attempted.elapsed());
        thread::sleep(pause.clamp(Duration::from_millis(2), Duration::from_millis(500)));
    }
}

/// A quarter of the cases of a long sweep, or all of them if `LUMAPLAY_ALL_CASES` is set, as it is in CI.
pub fn sampled<T>(cases: impl IntoIterator<Item = T>) -> Vec<T> {
    let takes_all = std::env::var_os("LUMAPLAY_ALL_CASES").is_some();
    // The pick moves on by one in each four, or a matrix with four columns would lose three of them.
    cases
        .into_iter()
        .enumerate()
        .filter(move |(at, _)| takes_all || at % 4 == at / 4 % 4)
        .map(|(_, case)| case)
        .collect()
}

/// For [`wait_for`]: the complaint, unless `is_met`.
pub fn require(is_met: bool, complaint: impl ToString) -> Result<(), String> {
    if is_met { Ok(()) } else { Err(complaint.to_string()) }
}

/// The largest difference between bytes in the same place.
#[track_caller]
pub fn worst_difference(a: &[u8], b: &[u8]) -> u8 {
    assert_eq!(a.len(), b.len(), "the lengths differ");
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)
}
