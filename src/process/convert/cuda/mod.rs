//! Runs a plan on the GPU.
#![allow(unsafe_code)]

mod choice;
mod parameters;
mod tables;
mod tensor;

use std::collections::HashMap;
use std::sync::Arc;

use super::Conversion;
use super::tensor::Resampling;
use super::tone::{Curve, Tables};
use crate::base::Result;
use crate::frame::DeviceView;
use crate::sys::cuda::{Context, Module, Rows, Stream};
use choice::{BLOCK, Ptx};
use parameters::{ConversionParameters, PixelParameters};
use tables::TableCache;

/// The kernels and tables of one context, each loaded when a plan first needs it.
pub struct Kernels {
    context: Arc<Context>,
    modules: HashMap<Ptx, Module>,
    tone_tables: TableCache<Curve>,
    filter_tables: TableCache<[Resampling; 2]>,
}

impl Kernels {
    pub fn new(context: &Arc<Context>) -> Self {
        Self {
            context: context.clone(),
            modules: HashMap::new(),
            tone_tables: TableCache::new(),
            filter_tables: TableCache::new(),
        }
    }

    /// Loads what ordinary video needs, which also shows that the driver can run our PTX.
    pub(super) fn warm_up(&mut self) -> Result<()> {
        self.load(Ptx::Common)
    }

    /// Loads all that `plan` can need at any address.
    pub fn prepare(&mut self, plan: &Conversion) -> Result<()> {
        for choice in choice::candidates(plan) {
            self.load(choice.ptx)?;
        }
        self.prepare_tone_tables(plan).map(drop)
    }

    /// Loads only what this launch needs.
    pub(super) fn prepare_for(&mut self, plan: &Conversion, source: DeviceView<'_>, to: Rows) -> Result<()> {
        self.load(choice::choose(plan, source, to).ptx)?;
        self.prepare_tone_tables(plan).map(drop)
    }

    fn load(&mut self, ptx: Ptx) -> Result<()> {
        if !self.modules.contains_key(&ptx) {
            self.modules.insert(ptx, Module::load(&self.context, ptx.text())?);
            log::debug!("the {ptx:?} kernels are loaded");
        }
        Ok(())
    }

    /// Returns their address, or zero if the plan needs none.
    fn prepare_tone_tables(&mut self, plan: &Conversion) -> Result<u64> {
        let Some(tone) = plan.tone else { return Ok(0) };
        self.tone_tables.prepare(&self.context, &tone.curve, || Tables::new(tone.curve).entries().to_vec())
    }

    /// Queues one kernel and does nothing else. `plan` must be the one last prepared.
    ///
    /// # Safety
    /// `to` must hold the output's rows until the stream has run the kernel.
    pub unsafe fn launch(&self, stream: &Stream, plan: &Conversion, source: DeviceView<'_>, to: Rows) -> Result<()> {
        plan.check_source(source.format(), source.size())?;
        plan.output.span(plan.size, to.pitch)?;
        let tables = plan.tone.map_or(0, |tone| self.tone_tables.address(&tone.curve).expect("the plan was prepared"));
        let parameters = ConversionParameters::new(plan, source, to, tables);
        let choice = choice::choose(plan, source, to);
        let kernel = self.modules[&choice.ptx].kernel(choice.name)?;
        let blocks = |pixels: u32, axis: usize| pixels.div_ceil(BLOCK[axis] * choice.tile[axis]);
        let grid = [blocks(plan.size.width(), 0), blocks(plan.size.height(), 1), 1];
        // SAFETY: the structs match the kernels', the view proves the source's bounds, and the caller the output's.
        unsafe {
            match choice.ptx {
                Ptx::Pixels => kernel.launch(stream, grid, BLOCK, &PixelParameters::new(plan, parameters, source)),
                _ => kernel.launch(stream, grid, BLOCK, &parameters),
            }
        }
    }
}
