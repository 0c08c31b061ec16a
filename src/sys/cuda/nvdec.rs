//! Queries NVDEC's capabilities. The decoding itself goes through FFmpeg.

use cudarc::driver::sys::CUresult;
use libloading::Library;

use super::Context;
use crate::base::{Error, Result};

/// `cudaVideoCodec`, with FFmpeg's names.
#[derive(Clone, Copy, Debug, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Codec {
    Mpeg1video = 0,
    Mpeg2video = 1,
    Mpeg4 = 2,
    Vc1 = 3,
    H264 = 4,
    Mjpeg = 5,
    Hevc = 8,
    Vp8 = 9,
    Vp9 = 10,
    Av1 = 11,
}

/// `CUVIDDECODECAPS`.
#[repr(C)]
#[derive(Default)]
struct Capabilities {
    codec: u32,
    chroma_format: u32,
    depth_minus_8: u32,
    reserved: [u32; 3],
    is_supported: u8,
    engines: u8,
    output_formats: u16,
    max_size: [u32; 2],
    max_macroblocks: u32,
    min_size: [u16; 2],
    unused: [u32; 11],
}

/// NVDEC's limits for one codec, chroma format and bit depth.
#[derive(Clone, Copy, Debug)]
pub struct Ability {
    /// The number of decoder engines. Older drivers do not report it, and are taken to have one.
    pub engines: usize,
    pub max_size: [u32; 2],
}

/// NVIDIA's decoding library, which comes with the driver.
pub struct Nvcuvid(Library);

impl Nvcuvid {
    pub fn load() -> Result<Self> {
        // SAFETY: loading NVIDIA's own library runs only its initialisers.
        unsafe { Library::new("libnvcuvid.so.1") }.map(Self).map_err(|_| {
            let cure =
                "install the driver's decode package, or in a container add 'video' to NVIDIA_DRIVER_CAPABILITIES";
            Error::Gpu(format!("NVDEC's library, libnvcuvid.so.1, was not found; {cure}"))
        })
    }

    /// Returns `None` if NVDEC cannot decode such a stream. `chroma_format` is 1 for 4:2:0, 2 for 4:2:2 and 3 for
    /// 4:4:4.
    pub fn ability(&self, context: &Context, codec: Codec, chroma_format: u32, depth: u32) -> Option<Ability> {
        let mut answer =
            Capabilities { codec: codec as u32, chroma_format, depth_minus_8: depth - 8, ..Default::default() };
        // SAFETY: the type is that of cuviddec.h.
        let ask = unsafe { self.0.get::<unsafe extern "C" fn(*mut Capabilities) -> CUresult>(b"cuvidGetDecoderCaps") }
            .ok()?;
        // SAFETY: the function only fills in the struct, and the context is current.
        context.call("ask NVDEC", || unsafe { ask(&mut answer) }).ok()?;
        (answer.is_supported != 0)
            .then_some(Ability { engines: answer.engines.max(1).into(), max_size: answer.max_size })
    }
}
