//! A testing aid: `LUMAPLAY_FAULT=NAME[:N]` lets one kind of GPU call work N times, and fail from then on.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

const VARIABLE: &str = "LUMAPLAY_FAULT";

/// Each fault is injected where the driver or FFmpeg would report it, so that callers see a real failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    NoDriver,
    OldDriver,
    /// This fault counts allocations, of which the context is the first.
    GpuMemory,
    /// This fault counts packets.
    Nvdec,
    InteropRegister,
    InteropMap,
}

impl Fault {
    /// Counts one call, and says whether it is to fail.
    pub fn strikes(self) -> bool {
        static CHOSEN: LazyLock<Option<(Fault, u64)>> = LazyLock::new(from_environment);
        static CALLS: AtomicU64 = AtomicU64::new(0);
        CHOSEN.is_some_and(|(fault, spared)| fault == self && CALLS.fetch_add(1, Ordering::Relaxed) >= spared)
    }
}

fn from_environment() -> Option<(Fault, u64)> {
    let text = std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())?;
    let (name, spared) = text.split_once(':').unwrap_or((&text, "0"));
    let chosen = name.parse().ok().zip(spared.parse().ok());
    let names = <Fault as strum::VariantNames>::VARIANTS.join(", ");
    match chosen {
        Some(_) => log::warn!("{VARIABLE}={text} is set, so the GPU will seem to fail"),
        None => log::warn!("{VARIABLE}={text} is ignored; write NAME or NAME:N, with one of {names}"),
    }
    chosen
}
