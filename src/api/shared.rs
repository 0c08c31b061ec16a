//! What the functions on a caller's pictures keep between calls, since they have no object to keep it in.

use std::sync::{Arc, OnceLock};

use super::results::ResultPool;
use crate::base::{OwnedPool, Result, Watched};
use crate::frame::Strided;
use crate::process::convert::Kernels;
use crate::sys::ProcessLocal;
use crate::sys::cuda::{Context, Module};

static GPUS: ProcessLocal<Watched<Vec<Arc<CallerGpu>>>> = ProcessLocal::new();
static THREADS: ProcessLocal<OnceLock<OwnedPool>> = ProcessLocal::new();

/// Our kernels and memory in one of the caller's contexts.
pub struct CallerGpu {
    context: Arc<Context>,
    pub kernels: Watched<Kernels>,
    gather: OnceLock<Module>,
    pub results: ResultPool,
}

impl CallerGpu {
    pub fn of(context: &Arc<Context>) -> Arc<Self> {
        let mut known = GPUS.get().lock();
        if let Some(gpu) = known.iter().find(|gpu| Arc::ptr_eq(&gpu.context, context)) {
            return gpu.clone();
        }
        known.retain(|gpu| gpu.context.is_alive());
        let (kernels, results) = (Watched::new(Kernels::new(context)), ResultPool::default());
        known.push(Arc::new(Self { context: context.clone(), kernels, gather: OnceLock::new(), results }));
        known[known.len() - 1].clone()
    }

    pub fn gather_module(&self) -> Result<&Module> {
        get_or_make(&self.gather, || Module::load(&self.context, Strided::PTX))
    }
}

/// Runs `work` with its parallel loops on our own threads, because rayon's global pool is the program's.
pub fn on_own_threads<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    get_or_make(THREADS.get(), || OwnedPool::new(0))?.install(work)
}

fn get_or_make<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}
