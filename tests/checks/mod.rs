//! Checks that hold on every route. `gpu.rs` runs them on an NVIDIA GPU, and the other tests on the CPU.

pub mod exactness;
pub mod field_pictures;
pub mod hard_clips;
pub mod matrix;
pub mod pitfalls;
pub mod playing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use crate::common::Folder;

/// What the program is allowed to find. It is never told what to use, so the defaults are what is tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    Cpu,
    Gpu,
}

impl Machine {
    pub fn folder(self) -> Folder {
        self.pick(Folder::new as fn() -> _, Folder::with_gpu)()
    }

    fn pick<T>(self, on_cpu: T, on_gpu: T) -> T {
        if self == Self::Cpu { on_cpu } else { on_gpu }
    }

    /// For a stream that NVDEC takes.
    fn decoder(self) -> &'static str {
        self.pick("software", "nvdec")
    }

    fn converter(self) -> &'static str {
        self.pick("cpu", "cuda")
    }

    fn route(self) -> &'static str {
        self.pick("upload", "interop")
    }
}

/// Checks every item, on all cores, and only then fails with the names of those that did.
pub fn check_each<T: Sync>(items: &[T], name: fn(&T) -> &str, check: impl Fn(&T) + Sync) {
    // Dozens of processes that each start CUDA and NVDEC queue in the driver for minutes.
    static ONE_SWEEP_AT_A_TIME: Mutex<()> = Mutex::new(());
    assert!(!items.is_empty(), "there is nothing to check");
    let turn = ONE_SWEEP_AT_A_TIME.lock().unwrap();
    let (left, failed) = (Mutex::new(items.iter()), Mutex::new(Vec::new()));
    let next = || left.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(item) = next() {
                    if catch_unwind(AssertUnwindSafe(|| check(item))).is_err() {
                        eprintln!("^ that was {}", name(item));
                        failed.lock().unwrap().push(name(item));
                    }
                }
            });
        }
    });
    drop(turn);
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "{} of {} failed: {failed:?}", failed.len(), items.len());
}
