//! Converts an NV12 frame that is already on the GPU to RGB24 on the GPU.
//!
//! cudarc stands in for the program's own CUDA code: lumaplay only sees its addresses, context and stream.
#![allow(unsafe_code)]

use std::error::Error;

use cudarc::driver::{CudaContext, DevicePtr, DevicePtrMut};
use lumaplay::{DeviceConverter, DevicePlane, Matrix, PixelFormat, RgbFormat, Size};

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;
const PITCH: usize = 2048;

fn main() -> Result<(), Box<dyn Error>> {
    // SAFETY: loading NVIDIA's own library runs only its initialisers.
    if !unsafe { cudarc::driver::sys::is_culib_present() } {
        return Err("this example needs an NVIDIA GPU and its driver".into());
    }
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let nv12 = stream.clone_htod(&[vec![120u8; PITCH * HEIGHT], [90, 170].repeat(PITCH * HEIGHT / 4)].concat())?;
    let mut rgb = stream.alloc_zeros::<u8>(WIDTH * 3 * HEIGHT)?;
    let (luma, output) = (nv12.device_ptr(&stream).0, rgb.device_ptr_mut(&stream).0);

    let size = Size::new(WIDTH as u32, HEIGHT as u32)?;
    let builder = DeviceConverter::builder(PixelFormat::NV12, size, RgbFormat::Rgb24).matrix(Matrix::Bt709);
    // SAFETY: the context outlives the converter.
    let converter = unsafe { builder.build(context.cu_ctx().cast())? };
    let planes = [DevicePlane::new(luma, PITCH), DevicePlane::new(luma + (PITCH * HEIGHT) as u64, PITCH)];
    // SAFETY: both buffers hold a whole picture, and live until the stream has been waited for.
    unsafe { converter.convert(&planes, DevicePlane::new(output, WIDTH * 3), stream.cu_stream().cast())? };

    let pixel = stream.clone_dtoh(&rgb.slice(..3))?;
    stream.synchronize()?;
    println!("Y, U, V of 120, 90, 170 became R, G, B of {pixel:?}");
    Ok(())
}
