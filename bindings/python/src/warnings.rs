//! Keeps the library's warnings until Python asks, because the threads that log them must not wait for the GIL.

use std::sync::Mutex;

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;

const MOST_KEPT: usize = 100;

/// It is only ever tried, since a fork can leave it locked.
struct Warnings(Mutex<Vec<String>>);

static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));

impl Log for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record<'_>) {
        if let Some(mut kept) = self.0.try_lock().ok().filter(|kept| kept.len() < MOST_KEPT) {
            kept.push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

/// The module has its own copy of the `log` crate, so this takes nothing from the process.
pub fn collect() {
    log::set_logger(&WARNINGS).ok();
    log::set_max_level(LevelFilter::Warn);
}

#[pyfunction]
pub fn take_warnings() -> Vec<String> {
    WARNINGS.0.try_lock().map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default()
}
