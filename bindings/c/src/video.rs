//! `lumaplay_video_*`.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use lumaplay::{Error, RgbFormat, TensorOptions, Video};

use crate::image::CImage;
use crate::status::{guarded, require_zeros, required, text};

struct CVideo {
    video: Video,
    rotates: bool,
}

#[repr(C)]
struct CVideoInfo {
    sides: [c_int; 2],
    frames: i64,
    fps: f64,
    duration: f64,
    reserved: [u64; 8],
}

#[repr(C)]
struct CFrameInfo {
    time: f64,
    damaged: c_int,
    reserved: [u64; 8],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_video_open(
    path: *const c_char,
    mut options: *const *const c_char,
    out: *mut *mut CVideo,
) -> c_int {
    // SAFETY: the caller's promises.
    guarded(|| unsafe {
        required("the place for the video", ptr::NonNull::new(out))?.write(ptr::null_mut());
        let path = OsStr::from_bytes(CStr::from_ptr(required("the path", path.as_ref().and(Some(path)))?).to_bytes());
        let (mut builder, mut rotates) = (Video::builder(RgbFormat::Rgb24), true);
        while let Some(name) = options.as_ref().map_or(Ok(None), |&name| text(name))? {
            match (name, required("an option's value", text(*options.add(1))?)?) {
                ("rotate", value) => {
                    rotates = TensorOptions::default().option(name, value)? == TensorOptions::default()
                }
                (_, value) => builder = builder.option(name, value)?,
            }
            options = options.add(2);
        }
        out.write(Box::into_raw(Box::new(CVideo { video: builder.open(path)?, rotates })));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_video_close(video: Option<Box<CVideo>>) {
    guarded(|| {
        drop(video);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn lumaplay_video_get_info(video: Option<&mut CVideo>, info: Option<&mut CVideoInfo>) -> c_int {
    guarded(|| {
        let (CVideo { video, rotates }, info) = (required("the video", video)?, required("the info", info)?);
        require_zeros(&info.reserved)?;
        let size = video.tensor_size(&TensorOptions::default().rotate(*rotates))?;
        info.sides = [size.width() as c_int, size.height() as c_int];
        info.frames = video.frame_count()? as i64;
        info.fps = video.frame_rate();
        info.duration = video.duration()?.as_secs_f64();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lumaplay_video_read(
    video: Option<&mut CVideo>,
    number: i64,
    output: Option<&CImage>,
    stream: *mut c_void,
    info: Option<&mut CFrameInfo>,
) -> c_int {
    guarded(|| {
        let (CVideo { video, rotates }, output) = (required("the video", video)?, required("the output", output)?);
        info.as_ref().map_or(Ok(()), |info| require_zeros(&info.reserved))?;
        let numbers = [usize::try_from(number).map_err(|_| Error::Invalid("frames are numbered from 0".into()))?];
        // SAFETY: the caller's promises.
        let (target, options) = unsafe { (output.image(stream)?, output.output_options()?) };
        let options = target.as_output(&options.rotate(*rotates))?;
        let tensor = match target.is_on_gpu()?.then(|| video.device_tensor(&numbers, &options)) {
            // A frame that the CPU has had to make is uploaded.
            None | Some(Err(Error::Gpu(_))) => video.tensor(&numbers, &options)?,
            Some(tensor) => tensor?,
        };
        if let Some(info) = info {
            info.time = tensor.frames()[0].time.as_secs_f64();
            info.damaged = tensor.frames()[0].is_damaged.into();
        }
        // SAFETY: the caller's promises.
        unsafe { tensor.copy_into(&target) }
    })
}
