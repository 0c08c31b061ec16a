//! Measures the frames that are shown, on threads and a CUDA stream of its own, so that playing never waits for it.

mod traces;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
pub use traces::{Traces, component_color};

use crate::analysis::scopes::{Scope, Scopes, contradiction, float_excess};
use crate::base::Result;
use crate::decode::Wake;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::Model;
use crate::sys::cuda::{Context, Stream};

/// While the scopes are closed, a frame's samples are checked against its colour tags at this interval.
const SPOT_CHECK: Duration = Duration::from_secs(2);
/// On the CPU there is a task for each component, and one for the vectorscope.
const THREADS: usize = 4;

/// Which frames are measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    None,
    /// A few frames are measured, and no traces are drawn.
    SpotChecks,
    /// The newest frame is measured whenever the last job is done.
    Newest,
    /// Every frame is measured, even if playback must wait.
    Every,
}

pub struct Measurement {
    pub frame: Frame,
    pub scopes: Scopes,
}

impl Measurement {
    /// Returns a warning if the samples contradict the colour range that they are read with.
    pub fn contradiction(&self, settings: &ColorSettings) -> Option<String> {
        let format = self.frame.info.source_format;
        match format.model {
            _ if settings.levels.black.or(settings.levels.white).is_some() => None,
            _ if format.is_float() => float_excess(&self.scopes),
            Model::Yuv | Model::Gray => contradiction(&self.scopes, self.frame.color(settings).range.value),
            Model::Rgb | Model::Bayer => None,
        }
    }
}

/// This state moves to the worker with each job, and returns with the result.
#[derive(Default)]
struct WorkerState {
    stream: Option<Stream>,
    scope: Scope,
}

type Answer = (WorkerState, Result<(Measurement, Option<Traces>)>);

pub struct Monitor {
    pub latest: Option<Measurement>,
    /// These belong to `latest`, and stay until the window takes them.
    pub traces: Option<Traces>,
    /// This counts the frames whose traces were drawn.
    pub count: u64,
    /// This is `None` while a job is running.
    worker: Option<WorkerState>,
    /// The frame of the last job, when that began, and whether it was traced.
    last_job: Option<(Frame, Instant, bool)>,
    pool: Option<ThreadPool>,
    answers: (Sender<Answer>, Receiver<Answer>),
    wake: Wake,
}

impl Monitor {
    pub fn new(wake: Wake) -> Self {
        let (worker, answers) = (Some(WorkerState::default()), mpsc::channel());
        Self { latest: None, traces: None, count: 0, worker, last_job: None, pool: None, answers, wake }
    }

    /// Call this before playback starts. The driver compiles kernels that it has not cached, and that stalls every
    /// thread of the context for several frames.
    pub fn load_kernels(&mut self, gpu: &Arc<Context>) -> Result<()> {
        self.forget();
        self.worker.as_mut().map_or(Ok(()), |worker| worker.scope.prepare(gpu))
    }

    /// Call this on every tick with the frame on screen. Returns whether `latest` is new.
    pub fn follow(&mut self, frame: &Frame, gpu: Option<&Arc<Context>>, coverage: Coverage) -> Result<bool> {
        let traces = matches!(coverage, Coverage::Newest | Coverage::Every);
        let is_due = coverage != Coverage::None
            && self.last_job.as_ref().is_none_or(|(last, began, was_traced)| match last.shares_samples_with(frame) {
                true => traces && !was_traced,
                false => traces || began.elapsed() >= SPOT_CHECK,
            });
        let is_new = self.collect(is_due && coverage == Coverage::Every)?;
        if let Some(mut worker) = self.worker.take_if(|_| is_due) {
            self.last_job = Some((frame.clone(), Instant::now(), traces));
            let (frame, gpu) = (frame.clone(), gpu.cloned());
            let (answers, wake) = (self.answers.0.clone(), self.wake.clone());
            // The monitor has its own pool, because in the converter's a picture would queue behind these long tasks.
            let threads = || ThreadPoolBuilder::new().num_threads(THREADS).build().expect("threads can be started");
            self.pool.get_or_insert_with(threads).spawn(move || {
                let result = worker.measure(frame, gpu, traces);
                answers.send((worker, result)).ok();
                wake();
            });
        }
        Ok(is_new)
    }

    /// Waits for the running job, and returns whether there was one.
    pub fn finish(&mut self) -> Result<bool> {
        self.collect(true)
    }

    /// Discards the last measurement, when it no longer applies to the coming frames.
    pub fn forget(&mut self) {
        self.finish().ok();
        self.latest = None;
        self.last_job = None;
    }

    fn collect(&mut self, waits: bool) -> Result<bool> {
        let answers = &self.answers.1;
        let answer = if waits && self.worker.is_none() { answers.recv().ok() } else { answers.try_recv().ok() };
        let Some((worker, result)) = answer else { return Ok(false) };
        self.worker = Some(worker);
        let (measurement, traces) = result?;
        self.count += u64::from(traces.is_some());
        self.latest = Some(measurement);
        self.traces = traces;
        Ok(true)
    }
}

/// CUDA must not be in use on another thread when the process ends.
impl Drop for Monitor {
    fn drop(&mut self) {
        self.forget();
    }
}

impl WorkerState {
    fn measure(
        &mut self,
        frame: Frame,
        gpu: Option<Arc<Context>>,
        traces: bool,
    ) -> Result<(Measurement, Option<Traces>)> {
        if self.stream.is_none() {
            self.stream = gpu.as_ref().map(Stream::new).transpose()?;
        }
        let scopes = self.scope.measure(self.stream.as_ref(), &frame)?;
        let traces = traces.then(|| Traces::of(&scopes));
        Ok((Measurement { frame, scopes }, traces))
    }
}
