//! Starting the decoders again, after a change of inputs or a failure of the GPU.

use std::time::Instant;

use super::Session;
use crate::base::{Error, OwnedThread, Result};
use crate::decode::FrameReader;
use crate::player::compare::Comparison;
use crate::process::convert::Converter;

impl Session {
    /// Goes on from the same frame, with new decoders for the present device and inputs.
    pub(super) fn restart_decoding(&mut self) {
        self.monitor.forget();
        self.comparison.iter_mut().for_each(Comparison::forget_results);
        self.restart_engine();
    }

    pub(super) fn restart_engine(&mut self) {
        self.needs_loading = false;
        let others = self.comparison.iter().map(Comparison::engine_input).collect();
        let old = self.engine.restart(Instant::now(), &self.device, others);
        self.dispose_of(old);
    }

    /// NVDEC takes up to half a second to shut down, and the picture must not wait for that.
    pub(super) fn dispose_of(&mut self, readers: Vec<FrameReader>) {
        self.disposals.retain(|thread| !thread.is_finished());
        self.disposals.extend(OwnedThread::spawn("dispose", move |_| drop(readers)).ok());
    }

    pub(super) fn retreat(&mut self, error: Error) -> Result<()> {
        self.note_traffic();
        // Decoders that are on their way out may be all that stands in the way.
        let may_pass = error.is_gpu_memory_full() && self.disposals.iter().any(|thread| !thread.is_finished());
        if !may_pass && let Some(notice) = self.device.retreat(error, self.engine.playhead().unwrap_or(0))? {
            self.warn(notice);
        }
        if !self.device.converts_on_gpu() {
            self.converter = Converter::cpu();
        }
        self.restart_decoding();
        // The new decoders need the memory of the old ones.
        self.disposals.clear();
        Ok(())
    }
}
