//! Creates OpenGL 3.3 contexts, either in a window or headless.

use std::ffi::{CString, c_void};
use std::num::NonZeroU32;
use std::rc::Rc;

use glium::backend::{Backend, Context, Facade};
use glium::debug::DebugCallbackBehavior;
use glutin::api::egl;
use glutin::config::{ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, Version};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{SwapInterval, WindowSurface};
use glutin_winit::{ApiPreference, DisplayBuilder, GlWindow};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowAttributes, WindowId};

use crate::base::{Error, Result};

const API: ContextApi = ContextApi::OpenGl(Some(Version::new(3, 3)));

/// A context that is current on this thread.
#[derive(Clone)]
pub struct Gl {
    context: Rc<Context>,
    get_error: unsafe extern "system" fn() -> u32,
}

impl Facade for Gl {
    fn get_context(&self) -> &Rc<Context> {
        &self.context
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Display(format!("OpenGL 3.3 would not start ({error}); install the GPU's driver, or Mesa"))
}

pub fn no_display() -> Error {
    Error::Display("there is no display to open a window on; set DISPLAY or WAYLAND_DISPLAY, or pass --headless".into())
}

impl Gl {
    fn new(context: Rc<Context>, display: &impl GlDisplay) -> Self {
        log::debug!("OpenGL has started");
        // SAFETY: every OpenGL has this function, with this type.
        let get_error = unsafe {
            std::mem::transmute::<*const c_void, unsafe extern "system" fn() -> u32>(
                display.get_proc_address(c"glGetError"),
            )
        };
        Self { context, get_error }
    }

    /// Opens a window. If `waits_for_vsync` is set, swapping buffers waits for the vertical blank.
    pub fn in_window(
        events: &ActiveEventLoop,
        attributes: WindowAttributes,
        waits_for_vsync: bool,
    ) -> Result<(Self, Window, glium::Display<WindowSurface>)> {
        let template = ConfigTemplateBuilder::new().with_depth_size(0).with_stencil_size(0).with_alpha_size(0);
        // GLX is tried first: NVIDIA's EGL cannot draw on every X server.
        let builder =
            DisplayBuilder::new().with_preference(ApiPreference::FallbackEgl).with_window_attributes(Some(attributes));
        let (window, config) = builder
            .build(events, template, |configs| {
                // The simplest configuration is best: 8 bits per channel, and no alpha for a compositor to blend.
                let rank = |config: &glutin::config::Config| {
                    let rgb8 = Some(glutin::config::ColorBufferType::Rgb { r_size: 8, g_size: 8, b_size: 8 });
                    (config.color_buffer_type() != rgb8, config.num_samples(), config.alpha_size(), config.depth_size())
                };
                configs.min_by_key(rank).expect("glutin fails rather than offer none")
            })
            .map_err(failed)?;
        let (window, display) = (window.expect("one was asked for"), config.display());
        let handle = window.window_handle().map_err(failed)?.as_raw();
        let surface = window.build_surface_attributes(Default::default()).map_err(failed)?;
        // SAFETY: the handle is that of a live window, which the caller keeps for as long as the display.
        let (context, surface) = unsafe {
            let context = ContextAttributesBuilder::new().with_context_api(API).build(Some(handle));
            (display.create_context(&config, &context), display.create_window_surface(&config, &surface))
        };
        let surface = surface.map_err(failed)?;
        let context = context.and_then(|context| context.make_current(&surface)).map_err(failed)?;
        let interval = if waits_for_vsync { SwapInterval::Wait(NonZeroU32::MIN) } else { SwapInterval::DontWait };
        if let Err(error) = surface.set_swap_interval(&context, interval) {
            log::debug!("vsync cannot be set: {error}");
        }
        // SAFETY: no other context is ever made current on this thread.
        let target = unsafe { glium::Display::unchecked_with_debug(context, surface, DebugCallbackBehavior::Ignore) };
        let target = target.map_err(failed)?;
        Ok((Self::new(target.get_context().clone(), &display), window, target))
    }

    /// Runs `work` with the context of a hidden window. A process can call this only once, as winit allows one event
    /// loop.
    pub fn in_hidden_window<T>(work: impl FnOnce(&Self) -> T) -> Result<T> {
        let mut app = HiddenWindowApp { work: Some(work), result: Err(no_display()) };
        EventLoop::new().and_then(|events| events.run_app(&mut app)).map_err(|_| no_display())?;
        app.result
    }

    /// Creates a context without a window. It prefers NVIDIA GPU `gpu`, then other hardware, then a software renderer.
    pub fn headless(gpu: u32) -> Result<Self> {
        let mut devices: Vec<_> = egl::device::Device::query_devices().map_err(failed)?.collect();
        let has = |device: &egl::device::Device, extension| device.extensions().contains(extension);
        devices.sort_by_key(|device| (!has(device, "EGL_NV_device_cuda"), has(device, "EGL_MESA_device_software")));
        if devices.get(gpu as usize).is_some_and(|device| has(device, "EGL_NV_device_cuda")) {
            devices.swap(0, gpu as usize);
        }
        let mut result = Err(failed("EGL has no device"));
        for device in &devices {
            result = result.or_else(|_| Self::on_device(device));
        }
        result
    }

    fn on_device(device: &egl::device::Device) -> Result<Self> {
        let template = ConfigTemplateBuilder::new().with_surface_type(ConfigSurfaceTypes::empty()).build();
        // SAFETY: there are no native handles to get wrong, and the context is made current on this thread alone.
        unsafe {
            let display = egl::display::Display::with_device(device, None).map_err(failed)?;
            let config =
                display.find_configs(template).map_err(failed)?.next().ok_or_else(|| failed("no configuration"))?;
            let attributes = ContextAttributesBuilder::new().with_context_api(API).build(None);
            let context =
                display.create_context(&config, &attributes).and_then(|context| context.make_current_surfaceless());
            let backend = Surfaceless { context: context.map_err(failed)? };
            Ok(Self::new(Context::new(backend, true, DebugCallbackBehavior::Ignore).map_err(failed)?, &display))
        }
    }

    /// Returns the `GL_RENDERER` string.
    pub fn renderer(&self) -> &str {
        self.context.get_opengl_renderer_string()
    }

    /// Whether it is Mesa's, drawing on the CPU.
    pub fn is_software(&self) -> bool {
        ["llvmpipe", "softpipe"].iter().any(|name| self.renderer().contains(name))
    }

    /// Submits the queued commands to the GPU.
    pub fn flush(&self) {
        self.context.flush();
    }

    /// Waits until the queued commands have finished.
    pub fn finish(&self) {
        self.context.finish();
    }

    /// Returns the number of errors that OpenGL has flagged since the last call.
    pub fn take_errors(&self) -> u64 {
        // SAFETY: the context is current, and the call changes no state that glium tracks.
        let next = || Some(unsafe { (self.get_error)() }).filter(|&code| code != 0);
        // The count is capped, because a lost context reports errors forever.
        std::iter::from_fn(next).take(8).inspect(|code| log::warn!("OpenGL error {code:#06x}")).count() as u64
    }
}

struct HiddenWindowApp<Work, T> {
    work: Option<Work>,
    result: Result<T>,
}

impl<Work: FnOnce(&Gl) -> T, T> ApplicationHandler for HiddenWindowApp<Work, T> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(work) = self.work.take() {
            self.result = Gl::in_window(events, Window::default_attributes().with_visible(false), false).map(
                |(gl, window, display)| {
                    let result = work(&gl);
                    drop((gl, display, window));
                    result
                },
            );
        }
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}

struct Surfaceless {
    context: egl::context::PossiblyCurrentContext,
}

// SAFETY: the functions come from the context's own display, and `is_current` asks the context itself.
unsafe impl Backend for Surfaceless {
    fn swap_buffers(&self) -> Result<(), glium::SwapBuffersError> {
        Ok(())
    }

    unsafe fn get_proc_address(&self, symbol: &str) -> *const c_void {
        self.context.display().get_proc_address(&CString::new(symbol).expect("a name has no zero byte"))
    }

    fn get_framebuffer_dimensions(&self) -> (u32, u32) {
        (1, 1)
    }

    fn resize(&self, _: (u32, u32)) {}

    fn is_current(&self) -> bool {
        self.context.is_current()
    }

    unsafe fn make_current(&self) {
        self.context.make_current_surfaceless().expect("it was current before");
    }
}
