//! Measures the frames that are shown, on threads and a CUDA stream of its own, so that playing never waits for it.

mod traces;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
pub use traces::{Traces, component_color};

use crate::analysis::scopes::{Scope, Scopes, contradiction};
use crate::base::Result;
use crate::decode::Wake;
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::Model;
use crate::sys::cuda::{Context, Stream};

/// How often a frame's samples are held against its tags while the scopes are closed.
const SPOT_CHECK: Duration = Duration::from_secs(2);
/// On the CPU there is a task for each component, and one for the vectorscope.
const THREADS: usize = 4;

/// Which frames are measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    None,
    /// A few, and no traces are drawn.
    SpotChecks,
    /// The newest, whenever the last one is done.
    Newest,
    /// All, even if that means waiting.
    Every,
}

pub struct Measurement {
    pub frame: Frame,
    pub scopes: Scopes,
}

impl Measurement {
    /// What the samples have against the range that they are read as.
    pub fn contradiction(&self, settings: &ColorSettings) -> Option<String> {
        let is_rgb = self.frame.info.source_format.model == Model::Rgb;
        contradiction(&self.scopes, self.frame.color(settings).range.value).filter(|_| !is_rgb)
    }
}

/// These go out with a job and come back with its answer.
#[derive(Default)]
struct Tools {
    stream: Option<Stream>,
    scope: Scope,
}

type Answer = (Tools, Result<(Measurement, Option<Traces>)>);

pub struct Monitor {
    pub latest: Option<Measurement>,
    /// These belong to `latest`, and stay until the window takes them.
    pub traces: Option<Traces>,
    /// Frames that were traced.
    pub count: u64,
    /// `None` while a job is out.
    tools: Option<Tools>,
    /// The frame of the last job, when that began, and whether it was traced.
    last_job: Option<(Frame, Instant, bool)>,
    pool: Option<ThreadPool>,
    answers: (Sender<Answer>, Receiver<Answer>),
    wake: Wake,
}

impl Monitor {
    pub fn new(wake: Wake) -> Self {
        let (tools, answers) = (Some(Tools::default()), mpsc::channel());
        Self { latest: None, traces: None, count: 0, tools, last_job: None, pool: None, answers, wake }
    }

    /// Call on every turn with the frame on screen. Says whether `latest` is new.
    pub fn follow(&mut self, frame: &Frame, gpu: Option<&Arc<Context>>, coverage: Coverage) -> Result<bool> {
        let traces = matches!(coverage, Coverage::Newest | Coverage::Every);
        let is_due = coverage != Coverage::None
            && self.last_job.as_ref().is_none_or(|(last, began, was_traced)| match last.shares_samples_with(frame) {
                true => traces && !was_traced,
                false => traces || began.elapsed() >= SPOT_CHECK,
            });
        let is_new = self.collect(is_due && coverage == Coverage::Every)?;
        if let Some(mut tools) = self.tools.take_if(|_| is_due) {
            self.last_job = Some((frame.clone(), Instant::now(), traces));
            let (frame, gpu) = (frame.clone(), gpu.cloned());
            let (answers, wake) = (self.answers.0.clone(), self.wake.clone());
            // Not the converter's pool, where a picture would queue behind these long tasks.
            let threads = || ThreadPoolBuilder::new().num_threads(THREADS).build().expect("threads can be started");
            self.pool.get_or_insert_with(threads).spawn(move || {
                let result = tools.measure(frame, gpu, traces);
                answers.send((tools, result)).ok();
                wake();
            });
        }
        Ok(is_new)
    }

    /// Waits for the job that is out. Says whether there was one.
    pub fn finish(&mut self) -> Result<bool> {
        self.collect(true)
    }

    /// For when what was measured says nothing about the frames to come.
    pub fn forget(&mut self) {
        self.finish().ok();
        (self.latest, self.last_job) = (None, None);
    }

    fn collect(&mut self, waits: bool) -> Result<bool> {
        let answers = &self.answers.1;
        let answer = if waits && self.tools.is_none() { answers.recv().ok() } else { answers.try_recv().ok() };
        let Some((tools, result)) = answer else { return Ok(false) };
        self.tools = Some(tools);
        let (measurement, traces) = result?;
        self.count += u64::from(traces.is_some());
        (self.latest, self.traces) = (Some(measurement), traces);
        Ok(true)
    }
}

/// CUDA must not be in use on another thread when the process ends.
impl Drop for Monitor {
    fn drop(&mut self) {
        self.forget();
    }
}

impl Tools {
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
