//! `lumaplay doctor`.

use std::sync::Arc;

use bytesize::ByteSize;
use serde::Serialize;
use strum::VariantArray;

use super::Outcome;
use super::report::{Report, table};
use crate::base::{Error, Result};
use crate::frame::Frame;
use crate::media::color::ColorSettings;
use crate::media::format::{PixelFormat, Size};
use crate::player::RoundTrip;
use crate::player::render::Route;
use crate::process::convert::Converter;
use crate::sys::cuda::{self, Context, DeviceInfo, Nvcuvid, NvdecCodec, Waiting};
use crate::sys::ffmpeg;
use crate::sys::gl::Gl;

#[derive(clap::Args)]
pub struct Arguments {
    /// Which NVIDIA GPU to try, from 0
    #[arg(long, value_name = "N", default_value = "0")]
    gpu: u32,
    /// Try OpenGL as --headless gets it, even though there is a display
    #[arg(long)]
    headless: bool,
}

#[derive(Serialize)]
struct Decodable {
    codec: String,
    /// Such as `4:2:0 to 12 bits`.
    formats: Vec<String>,
    max_size: [u32; 2],
}

/// Each missing capability has a line in `problems` that gives its cause and its fix.
#[derive(Default, Serialize)]
struct DoctorReport {
    ffmpeg: String,
    cuda_version: Option<String>,
    gpus: Vec<DeviceInfo>,
    free_memory_bytes: Option<usize>,
    nvdec_engines: usize,
    nvdec: Vec<Decodable>,
    /// Whether OpenGL was tried in a window, not as `--headless` gets it.
    window: bool,
    renderer: Option<String>,
    interop: bool,
    problems: Vec<String>,
}

pub fn run(arguments: &Arguments, report: Report) -> Result<Outcome> {
    let mut findings = DoctorReport { ffmpeg: ffmpeg::version(), ..DoctorReport::default() };
    let context = findings.examine_cuda(arguments.gpu);
    let context = findings.note("CUDA is not used, so the CPU decodes and converts", context);
    if let Some(context) = &context {
        let nvdec = findings.examine_nvdec(context);
        findings.note("NVDEC is not used, so the CPU decodes", nvdec);
    }

    let examine = |gl: &Gl| (gl.renderer().to_owned(), context.as_ref().map(|context| try_interop(gl, context)));
    // Only one is tried, as CUDA shares buffers with the first kind of GL context that it meets in a process.
    let in_window = (!arguments.headless).then(|| Gl::in_hidden_window(examine));
    let in_window = in_window.and_then(|result| findings.note("A window does not work", result));
    findings.window = in_window.is_some();
    let offscreen = || findings.note("--headless does not work", Gl::headless(arguments.gpu).map(|gl| examine(&gl)));
    if let Some((renderer, interop)) = in_window.or_else(offscreen) {
        findings.renderer = Some(renderer);
        findings.interop =
            interop.and_then(|trial| findings.note("Interop fails, so RGB is read back", trial)).is_some();
    }
    report.result(&findings, findings.text())?;
    Ok(Outcome::Fine)
}

/// Sends a picture through CUDA-OpenGL interop, and checks the pixels that arrive.
fn try_interop(gl: &Gl, context: &Arc<Context>) -> Result<()> {
    let frame =
        Frame::from_fn(PixelFormat::NV12, Size::new(64, 64)?, |component, x, y| (component * 80 + x + y) as u16);
    let checks =
        RoundTrip::new(gl, Route::Interop).check(&mut Converter::cuda(context)?, &frame, &ColorSettings::default())?;
    match checks.iter().find(|check| !check.passed) {
        Some(check) => Err(Error::Gpu(format!(
            "the {} holds wrong pixels; update the driver, or pass --route readback",
            check.name
        ))),
        None => Ok(()),
    }
}

impl DoctorReport {
    fn note<T>(&mut self, consequence: &str, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.push(format!("{consequence}: {error}"))).ok()
    }

    fn examine_cuda(&mut self, gpu: u32) -> Result<Arc<Context>> {
        let cure = |error| Error::Gpu(format!("{error}; if there is an NVIDIA GPU, install driver 520 or later"));
        let version = cuda::driver_version().map_err(cure)?;
        self.cuda_version = Some(format!("{}.{}", version / 1000, version % 1000 / 10));
        self.gpus = cuda::devices()?;
        let context = Context::open(gpu, Waiting::Sleep)?;
        self.free_memory_bytes = Some(context.free_memory()?);
        Converter::cuda(&context).map(|_| context)
    }

    fn examine_nvdec(&mut self, context: &Context) -> Result<()> {
        let nvcuvid = Nvcuvid::load()?;
        for &codec in NvdecCodec::VARIANTS {
            let Some(ability) = nvcuvid.ability(context, codec, 1, 8) else { continue };
            let formats = [(1, "4:2:0"), (2, "4:2:2"), (3, "4:4:4")].into_iter().filter_map(|(chroma, name)| {
                let deepest =
                    [12, 10, 8].into_iter().find(|&depth| nvcuvid.ability(context, codec, chroma, depth).is_some())?;
                Some(format!("{name} to {deepest} bits"))
            });
            self.nvdec_engines = self.nvdec_engines.max(ability.engines);
            self.nvdec.push(Decodable {
                codec: codec.to_string(),
                formats: formats.collect(),
                max_size: ability.max_size,
            });
        }
        match (self.nvdec.is_empty(), ffmpeg::has_nvdec()) {
            (true, _) => Err(Error::Gpu("this GPU has no NVDEC, or this driver does not offer it".into())),
            (_, false) => {
                Err(Error::Gpu("this FFmpeg was built without it; install one built with --enable-nvdec".into()))
            }
            _ => Ok(()),
        }
    }

    fn text(&self) -> String {
        let mut rows = vec![["FFmpeg".to_owned(), self.ffmpeg.clone()]];
        rows.push([
            "Driver".into(),
            self.cuda_version.as_ref().map_or("none".into(), |version| format!("CUDA {version}")),
        ]);
        for (index, DeviceInfo { name, memory_bytes, compute_capability, .. }) in self.gpus.iter().enumerate() {
            let memory = ByteSize(*memory_bytes as u64);
            rows.push([format!("GPU {index}"), format!("{name}, {memory}, compute capability {compute_capability}")]);
        }
        rows.extend(self.free_memory_bytes.map(|bytes| ["Free memory".into(), ByteSize(bytes as u64).to_string()]));
        rows.push([
            "NVDEC".into(),
            if self.nvdec.is_empty() { "none".into() } else { format!("{} engine(s)", self.nvdec_engines) },
        ]);
        for Decodable { codec, formats, max_size: [width, height] } in &self.nvdec {
            rows.push([format!("  {codec}"), format!("{}, up to {width}x{height}", formats.join(", "))]);
        }
        let place = if self.window { "in a window" } else { "offscreen" };
        rows.push(["OpenGL".into(), self.renderer.as_ref().map_or("none".into(), |name| format!("{name}, {place}"))]);
        rows.push(["Interop".into(), if self.interop { "works" } else { "none" }.into()]);
        let verdict = if self.problems.is_empty() { "The main path works.".into() } else { self.problems.join("\n") };
        format!("{}\n{verdict}", table(&rows))
    }
}
