//! libass, which typesets subtitles. It is opened at run time, so the program starts on a server that lacks it.

use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;
use std::{ptr, slice};

use libloading::Library;

const LIBRARY: &str = "libass.so.9";
const AUTODETECT_FONTS: c_int = 1;
/// The cache of drawn glyphs takes this many megabytes at most.
const BITMAP_CACHE: c_int = 64;

type Handle = *mut c_void;

/// `ASS_Image`, as far as we read it.
#[repr(C)]
struct RawImage {
    width: c_int,
    height: c_int,
    stride: c_int,
    bitmap: *const u8,
    color: u32,
    x: c_int,
    y: c_int,
    next: *const RawImage,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Functions {
            fn load() -> Option<Self> {
                // SAFETY: the library's initialisers do no harm, and the types are those of `ass.h`.
                unsafe {
                    let library = Library::new(LIBRARY).ok()?;
                    Some(Self { $($name: *library.get(stringify!($name)).ok()?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    ass_library_init() -> Handle;
    ass_library_done(Handle);
    ass_set_message_cb(Handle, extern "C" fn(c_int, *const c_char, Handle, Handle), Handle);
    ass_set_extract_fonts(Handle, c_int);
    ass_add_font(Handle, *const c_char, *const u8, c_int);
    ass_new_track(Handle) -> Handle;
    ass_free_track(Handle);
    ass_set_check_readorder(Handle, c_int);
    ass_process_codec_private(Handle, *const u8, c_int);
    ass_process_chunk(Handle, *const u8, c_int, i64, i64);
    ass_renderer_init(Handle) -> Handle;
    ass_renderer_done(Handle);
    ass_set_fonts(Handle, *const c_char, *const c_char, c_int, *const c_char, c_int);
    ass_set_cache_limits(Handle, c_int, c_int);
    ass_set_frame_size(Handle, c_int, c_int);
    ass_set_storage_size(Handle, c_int, c_int);
    ass_set_line_position(Handle, f64);
    ass_render_frame(Handle, Handle, i64, *mut c_int) -> *const RawImage;
}

/// One colour, and how much of each pixel it covers.
pub struct Glyphs<'a> {
    pub corner: [usize; 2],
    pub sides: [usize; 2],
    /// R, G, B and alpha.
    pub color: [u8; 4],
    coverage: &'a [u8],
    stride: usize,
}

impl Glyphs<'_> {
    pub fn row(&self, y: usize) -> &[u8] {
        &self.coverage[y * self.stride..][..self.sides[0]]
    }
}

/// Where subtitles are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    /// The video's width and height on screen, in pixels.
    pub sides: [u32; 2],
    /// The video's width and height as it is stored. Styles are made for those.
    pub stored_sides: [u32; 2],
    /// This many rows at the bottom are hidden, so lines with no position of their own move up.
    pub covered_rows: u32,
}

/// One track of subtitles, with its fonts.
pub struct Typesetter {
    api: &'static Functions,
    library: Handle,
    track: Handle,
    renderer: Handle,
}

// SAFETY: libass ties no object to a thread.
unsafe impl Send for Typesetter {}

impl Typesetter {
    /// Returns `None` if libass is not installed. It can take seconds, while Fontconfig builds its cache.
    pub fn new<'a>(header: &[u8], fonts: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        extern "C" fn ignore(_: c_int, _: *const c_char, _: Handle, _: Handle) {}
        static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();
        let api = FUNCTIONS.get_or_init(Functions::load).as_ref()?;
        let created = |handle: Handle| (!handle.is_null()).then_some(handle);
        // SAFETY: each handle is checked before it is used, libass copies what it is given, and `Drop` frees the handles.
        unsafe {
            let library = created((api.ass_library_init)())?;
            let mut this = Self { api, library, track: ptr::null_mut(), renderer: ptr::null_mut() };
            (api.ass_set_message_cb)(library, ignore, ptr::null_mut());
            (api.ass_set_extract_fonts)(library, 1);
            for font in fonts {
                (api.ass_add_font)(library, c"attachment".as_ptr(), font.as_ptr(), font.len().try_into().ok()?);
            }
            this.track = created((api.ass_new_track)(library))?;
            // FFmpeg numbers converted lines anew after each seek, so the caller leaves out repeats itself.
            (api.ass_set_check_readorder)(this.track, 0);
            (api.ass_process_codec_private)(this.track, header.as_ptr(), header.len().try_into().ok()?);
            this.renderer = created((api.ass_renderer_init)(library))?;
            (api.ass_set_cache_limits)(this.renderer, 0, BITMAP_CACHE);
            (api.ass_set_fonts)(this.renderer, ptr::null(), c"sans-serif".as_ptr(), AUTODETECT_FONTS, ptr::null(), 1);
            Some(this)
        }
    }

    /// `event` is as Matroska stores it, and the times are in milliseconds.
    pub fn add(&mut self, event: &str, start: i64, duration: i64) {
        // SAFETY: libass copies this many bytes.
        unsafe { (self.api.ass_process_chunk)(self.track, event.as_ptr(), event.len() as c_int, start, duration) };
    }

    /// Returns the layers to draw, the lowest first, and whether they differ from those of the last call.
    pub fn render(&mut self, page: Page, millis: i64) -> (Vec<Glyphs<'_>>, bool) {
        let (&Self { api, track, renderer, .. }, mut change) = (&*self, 0);
        let ([width, height], [stored_width, stored_height]) = (page.sides, page.stored_sides);
        // SAFETY: the handles are alive, and so are the images until the next call, which the borrow rules out.
        unsafe {
            (api.ass_set_frame_size)(renderer, width as c_int, height as c_int);
            (api.ass_set_storage_size)(renderer, stored_width as c_int, stored_height as c_int);
            (api.ass_set_line_position)(renderer, 100.0 * f64::from(page.covered_rows) / f64::from(height));
            let first = (api.ass_render_frame)(renderer, track, millis, &mut change).as_ref();
            let images = std::iter::successors(first, |image| image.next.as_ref());
            let glyphs = images.filter(|image| image.width > 0 && image.height > 0).map(|image| {
                let [width, height, stride] = [image.width, image.height, image.stride].map(|count| count as usize);
                Glyphs {
                    corner: [image.x, image.y].map(|at| at.max(0) as usize),
                    sides: [width, height],
                    // The last byte is the transparency.
                    color: (image.color ^ 0xFF).to_be_bytes(),
                    coverage: slice::from_raw_parts(image.bitmap, (height - 1) * stride + width),
                    stride,
                }
            });
            (glyphs.collect(), change != 0)
        }
    }
}

impl Drop for Typesetter {
    fn drop(&mut self) {
        // SAFETY: the handles are ours, and each function takes null.
        unsafe {
            (self.api.ass_renderer_done)(self.renderer);
            (self.api.ass_free_track)(self.track);
            (self.api.ass_library_done)(self.library);
        }
    }
}
