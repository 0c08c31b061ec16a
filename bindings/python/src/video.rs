//! The open file behind a `lumaplay.Video`.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use lumaplay::{DecoderPool, Error, Result, RgbFormat, TensorOptions};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::Options;
use crate::errors::exception;
use crate::image::tensor_options;
use crate::tensor::Tensor;

/// Looking for a signal takes the GIL, so it is done no more often than this.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// A value that a forked child does not drop, because that would wait for threads that it does not have.
struct OfProcess<T>(Option<T>, u32);

impl<T> OfProcess<T> {
    fn new(value: T) -> Self {
        Self(Some(value), std::process::id())
    }
}

impl<T> Drop for OfProcess<T> {
    fn drop(&mut self) {
        if self.1 != std::process::id() {
            mem::forget(self.0.take());
        }
    }
}

#[pyclass(frozen, module = "lumaplay._native")]
pub struct Pool(OfProcess<DecoderPool>);

#[pymethods]
impl Pool {
    #[new]
    fn new() -> Self {
        Self(OfProcess::new(DecoderPool::default()))
    }
}

/// When Python was last asked for signals, and what their handler has raised.
type Signals = Mutex<(Instant, Option<PyErr>)>;

thread_local! {
    /// A signal handler runs in the middle of a read, so it must not wait for that read's video.
    static IS_IN_HANDLER: Cell<bool> = const { Cell::new(false) };
}

fn is_interrupted(signals: &Signals) -> bool {
    let (asked, raised) = &mut *signals.lock().unwrap_or_else(PoisonError::into_inner);
    if asked.elapsed() >= SIGNAL_INTERVAL {
        let was_in_handler = IS_IN_HANDLER.replace(true);
        *raised = Python::try_attach(|python| python.check_signals().err()).flatten();
        IS_IN_HANDLER.set(was_in_handler);
        *asked = Instant::now();
    }
    raised.is_some()
}

#[pyclass(frozen, module = "lumaplay._native")]
pub struct Video {
    /// It is locked only without the GIL.
    video: Mutex<OfProcess<lumaplay::Video>>,
    options: TensorOptions,
    is_on_gpu: bool,
    signals: Arc<Signals>,
}

impl Video {
    fn lock(&self) -> PyResult<MutexGuard<'_, OfProcess<lumaplay::Video>>> {
        match self.video.try_lock() {
            Ok(video) => Ok(video),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) if IS_IN_HANDLER.get() => {
                Err(PyRuntimeError::new_err("a signal handler cannot use a video that is being read"))
            }
            Err(TryLockError::WouldBlock) => Ok(self.video.lock().unwrap_or_else(PoisonError::into_inner)),
        }
    }

    fn with<T: Send>(
        &self,
        python: Python<'_>,
        work: impl FnOnce(&mut lumaplay::Video) -> Result<T> + Send,
    ) -> PyResult<T> {
        python.detach(|| {
            let mut video = self.lock()?;
            let result = video.0.as_mut().map_or_else(|| Err(Error::Invalid("the video is closed".into())), work);
            let raised = self.signals.lock().unwrap_or_else(PoisonError::into_inner).1.take();
            raised.map_or_else(|| result.map_err(exception), Err)
        })
    }
}

#[pymethods]
impl Video {
    #[new]
    fn new(
        python: Python<'_>,
        path: PathBuf,
        input: Options,
        output: Options,
        is_on_gpu: bool,
        pool: &Pool,
    ) -> PyResult<Self> {
        let builder = lumaplay::Video::builder(RgbFormat::Rgb24)
            .pool(pool.0.0.as_ref().expect("it is there until it is dropped"));
        let builder =
            input.iter().try_fold(builder, |builder, (name, value)| builder.option(name, value)).map_err(exception)?;
        let (options, signals) =
            (tensor_options(&output).map_err(exception)?, Arc::new(Mutex::new((Instant::now(), None))));
        // A pipe can keep the opening waiting for ever, so it has a thread that Ctrl+C can leave behind.
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new().spawn(move || drop(sender.send(builder.open(path))))?;
        let mut video = python.detach(move || {
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(opened) => return opened.map_err(exception),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|python| python.check_signals())?,
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(exception(Error::Internal("opening panicked".into())));
                    }
                }
            }
        })?;
        let shared = signals.clone();
        video.interrupt_when(move || is_interrupted(&shared));
        Ok(Self { video: Mutex::new(OfProcess::new(video)), options, is_on_gpu, signals })
    }

    fn close(&self, python: Python<'_>) -> PyResult<()> {
        python.detach(|| self.lock().map(|mut video| drop(video.0.take())))
    }

    fn frame_count(&self, python: Python<'_>) -> PyResult<usize> {
        self.with(python, |video| video.frame_count())
    }

    fn has_frame(&self, python: Python<'_>, number: usize) -> PyResult<bool> {
        self.with(python, |video| video.has_frame(number))
    }

    fn fps(&self, python: Python<'_>) -> PyResult<f64> {
        self.with(python, |video| Ok(video.frame_rate()))
    }

    fn duration(&self, python: Python<'_>) -> PyResult<f64> {
        self.with(python, |video| Ok(video.duration()?.as_secs_f64()))
    }

    fn size(&self, python: Python<'_>) -> PyResult<(u32, u32)> {
        self.with(python, |video| video.tensor_size(&self.options).map(|size| (size.width(), size.height())))
    }

    fn number_at(&self, python: Python<'_>, seconds: f64) -> PyResult<Option<usize>> {
        self.with(python, |video| Duration::try_from_secs_f64(seconds).map_or(Ok(None), |time| video.number_at(time)))
    }

    fn read(&self, python: Python<'_>, numbers: Vec<usize>, is_single: bool) -> PyResult<Tensor> {
        let read = if self.is_on_gpu { lumaplay::Video::device_tensor } else { lumaplay::Video::tensor };
        Ok(Tensor::new(self.with(python, |video| read(video, &numbers, &self.options))?, is_single))
    }
}
