//! libvmaf: its feature extractors, its models and their prediction.

use std::ffi::{CString, c_int};
use std::path::Path;
use std::{io, mem, ptr, slice};

use vmaf_head_sys as ffi;

use crate::base::{Error, Result, printable};
use crate::media::format::Size;

/// At some widths, libvmaf's AVX2 and AVX-512 wavelets get the last column wrong, and VMAF is then up to 6 points from
/// that of its plain C. From this width on, the column lies in the margin that ADM leaves out.
const LEAST_SIMD_WIDTH: u32 = 576;

/// The scores of one run of frames, which count from 0.
pub struct Libvmaf {
    context: *mut ffi::VmafContext,
    /// It is null until a model is loaded.
    model: *mut ffi::VmafModel,
}

// SAFETY: a context may be used from any thread, by one at a time.
unsafe impl Send for Libvmaf {}

fn check(doing: &str, status: c_int) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(Error::Invalid(format!("libvmaf could not {doing} ({})", io::Error::from_raw_os_error(status.abs())))),
    }
}

fn c_text(text: &str) -> CString {
    CString::new(text).expect("a name has no zero byte")
}

impl Libvmaf {
    /// With no `threads`, the caller's does the work. The pictures will be `width` wide.
    pub fn new(threads: usize, width: u32) -> Result<Self> {
        let (log_level, cpumask) =
            (ffi::VmafLogLevel_VMAF_LOG_LEVEL_NONE, if width < LEAST_SIMD_WIDTH { u64::MAX } else { 0 });
        let settings =
            ffi::VmafConfiguration { log_level, n_threads: threads as u32, n_subsample: 1, cpumask, gpumask: 0 };
        let mut context = ptr::null_mut();
        // SAFETY: writes one pointer.
        check("start", unsafe { ffi::vmaf_init(&mut context, settings) })?;
        Ok(Self { context, model: ptr::null_mut() })
    }

    /// Loads the built-in model of this name, or else the JSON file at this path. Call it once.
    pub fn load_model(&mut self, name: &Path) -> Result<()> {
        let text = CString::new(name.as_os_str().as_encoded_bytes()).expect("an argument has no zero byte");
        let (mut settings, mut model) = (ffi::VmafModelConfig { name: c"vmaf".as_ptr(), flags: 0 }, ptr::null_mut());
        // SAFETY: the texts are terminated, and each call writes one pointer.
        let is_loaded = unsafe {
            ffi::vmaf_model_load(&mut model, &mut settings, text.as_ptr()) == 0
                || ffi::vmaf_model_load_from_path(&mut model, &mut settings, text.as_ptr()) == 0
        };
        if !is_loaded {
            let name = printable(&name.to_string_lossy());
            return Err(Error::Invalid(format!(
                "'{name}' is no VMAF model; name a JSON file with one model, or one that libvmaf has, such as vmaf_v0.6.1, \
                 vmaf_v0.6.1neg, vmaf_4k_v0.6.1 or vmaf_v1.0.16_3d0h"
            )));
        }
        self.model = model;
        Ok(())
    }

    /// Has the loaded model's features taken from the pictures to come.
    pub fn extract_for_model(&mut self) -> Result<()> {
        // SAFETY: the context is alive, and libvmaf refuses a null model.
        check("use the model", unsafe { ffi::vmaf_use_features_from_model(self.context, self.model) })
    }

    pub fn extract(&mut self, extractor: &str) -> Result<()> {
        // SAFETY: the context is alive, and the name is terminated.
        check("use a metric", unsafe {
            ffi::vmaf_use_feature(self.context, c_text(extractor).as_ptr(), ptr::null_mut())
        })
    }

    /// Makes the only `count` pictures that there will be. Chroma is halved across, or across and down, or absent.
    pub fn allocate(&mut self, size: Size, depth: u8, chroma_shift: Option<[u8; 2]>, count: usize) -> Result<()> {
        let pix_fmt = match chroma_shift {
            None => ffi::VmafPixelFormat_VMAF_PIX_FMT_YUV400P,
            Some([0, _]) => ffi::VmafPixelFormat_VMAF_PIX_FMT_YUV444P,
            Some([_, 0]) => ffi::VmafPixelFormat_VMAF_PIX_FMT_YUV422P,
            Some(_) => ffi::VmafPixelFormat_VMAF_PIX_FMT_YUV420P,
        };
        let pic_params = ffi::VmafPictureConfiguration__bindgen_ty_1 {
            w: size.width(),
            h: size.height(),
            bpc: depth.into(),
            pix_fmt,
        };
        let pictures = ffi::VmafPictureConfiguration { pic_params, pic_cnt: count as u32 };
        // SAFETY: the context is alive.
        check("allocate pictures", unsafe { ffi::vmaf_preallocate_pictures(self.context, pictures) })
    }

    /// Hands over pair `index`, once two pictures are free. `read` fills a row, given its side, component and number.
    pub fn add_pair(&mut self, index: usize, read: impl Fn(usize, usize, usize, &mut [u16])) -> Result<()> {
        // SAFETY: a picture is plain data, and one of zeros is empty.
        let mut pictures: [ffi::VmafPicture; 2] = unsafe { mem::zeroed() };
        for (side, picture) in pictures.iter_mut().enumerate() {
            // SAFETY: the context is alive, and one picture is written.
            check("get a picture", unsafe { ffi::vmaf_fetch_preallocated_picture(self.context, picture) })?;
            for component in 0..3 {
                let mut row = vec![0; picture.w[component] as usize];
                for y in 0..picture.h[component] as usize {
                    read(side, component, y, &mut row);
                    // SAFETY: the picture is ours, and has this row, of aligned words if it is deeper than 8 bits.
                    unsafe {
                        let start = picture.data[component].byte_offset(y as isize * picture.stride[component]);
                        if picture.bpc > 8 {
                            slice::from_raw_parts_mut(start.cast(), row.len()).copy_from_slice(&row);
                        } else {
                            let bytes = slice::from_raw_parts_mut(start.cast::<u8>(), row.len());
                            bytes.iter_mut().zip(&row).for_each(|(byte, &sample)| *byte = sample as u8);
                        }
                    }
                }
            }
        }
        let [reference, distorted] = &mut pictures;
        // SAFETY: libvmaf takes both pictures over, unless it fails. Closing it would then wait for them for ever.
        unsafe {
            check("score these pictures", ffi::vmaf_read_pictures(self.context, reference, distorted, index as u32))
                .inspect_err(|_| pictures.iter_mut().for_each(|picture| _ = ffi::vmaf_picture_unref(picture)))
        }
    }

    /// Waits for the features of all pairs.
    pub fn flush(&mut self) -> Result<()> {
        // SAFETY: the context is alive, and no pictures mark the end.
        check("finish", unsafe { ffi::vmaf_read_pictures(self.context, ptr::null_mut(), ptr::null_mut(), 0) })
    }

    /// Gives libvmaf a feature that was measured elsewhere.
    pub fn import(&mut self, feature: &str, index: usize, value: f64) -> Result<()> {
        // SAFETY: the context is alive, and the name is terminated.
        let status =
            unsafe { ffi::vmaf_import_feature_score(self.context, c_text(feature).as_ptr(), value, index as u32) };
        check("take a feature", status)
    }

    pub fn feature(&mut self, feature: &str, index: usize) -> Result<f64> {
        let (name, mut value) = (c_text(feature), 0.0);
        // SAFETY: the context is alive, the name is terminated, and one number is written.
        let status = unsafe { ffi::vmaf_feature_score_at_index(self.context, name.as_ptr(), &mut value, index as u32) };
        check(&format!("measure {feature} on pictures of this size and format"), status).map(|()| value)
    }

    /// The loaded model's prediction.
    pub fn predict(&mut self, index: usize) -> Result<f64> {
        let mut value = 0.0;
        // SAFETY: the context is alive, libvmaf refuses a null model, and one number is written.
        let status = unsafe { ffi::vmaf_score_at_index(self.context, self.model, &mut value, index as u32) };
        check("apply this model to pictures of this size and format", status).map(|()| value)
    }
}

impl Drop for Libvmaf {
    fn drop(&mut self) {
        // SAFETY: both are ours, the model outlives the context that refers to it, and a null model is ignored.
        unsafe {
            ffi::vmaf_close(self.context);
            ffi::vmaf_model_destroy(self.model);
        }
    }
}
