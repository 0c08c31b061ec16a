//! A picture in the caller's memory, on the host or on a GPU.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range as Span;
use std::{fmt, slice};

use super::DevicePlane;
use super::shared::CallerGpu;
use crate::base::{Error, Result};
use crate::frame::{AnyView, DeviceView, Frame, FrameInfo, HostView, Scan, Strided};
use crate::media::color::{ColorSettings, Matrix, Origin, Range};
use crate::media::format::{Layout, PixelFormat, Size};
use crate::media::names::switch;
use crate::sys::cuda::{Place, Rows, Stream, StreamBuffer};

/// What the caller has said about where the memory is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Host,
    Gpu,
    Either,
}

/// Describes a picture that the caller owns, for [`show`](crate::show), [`diagnose`](crate::diagnose) and
/// [`to_tensor`](Self::to_tensor). Its colour is guessed as for untagged video unless it is set.
///
/// ```
/// use lumaplay::{Image, Matrix, PixelFormat, Size, TensorOptions};
///
/// # fn main() -> lumaplay::Result<()> {
/// let (luma, chroma) = ([235; 16], [128; 8]);
/// let white = Image::new(PixelFormat::NV12, Size::new(4, 4)?, &[(&luma, 4), (&chroma, 4)])?.matrix(Matrix::Bt709);
/// let tensor = white.to_tensor(&TensorOptions::default().size(2, 1))?;
/// assert_eq!((tensor.shape(), tensor.to_vec()?), (&[1, 2, 3][..], vec![255; 6]));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Image<'a> {
    pub(super) format: PixelFormat,
    pub(super) size: Size,
    pub(super) planes: Vec<Rows>,
    /// These arrays must be gathered first. The addresses of their planes count from the start of the copy.
    pub(super) scattered: Vec<(Strided, Span<usize>)>,
    claim: Claim,
    stream: usize,
    pub(super) settings: ColorSettings,
    /// A diagnosis expects tone mapping only if it was asked for.
    pub(super) asks_for_tone_mapping: bool,
    scan: Scan,
    memory: PhantomData<&'a [u8]>,
}

impl<'a> Image<'a> {
    /// A picture in host memory, from the bytes and the pitch of each plane.
    ///
    /// # Errors
    /// [`Error::Invalid`] for the wrong number of planes, or a plane or a pitch that is too short.
    pub fn new(format: PixelFormat, size: Size, planes: &[(&'a [u8], usize)]) -> Result<Self> {
        HostView::new(format, size, planes)?;
        let planes = planes.iter().map(|&(bytes, pitch)| Rows { address: bytes.as_ptr() as u64, pitch }).collect();
        Ok(Self::unchecked(format, size, planes, Claim::Host, std::ptr::null_mut()))
    }

    /// A picture in host or GPU memory, which lumaplay tells apart. A pitch of zero means no padding. Work on GPU memory
    /// is queued on `stream`, a `CUstream` or `cudaStream_t`, or null for the default stream.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a null address, the wrong number of planes, or a pitch that is shorter than a row.
    ///
    /// # Safety
    /// Each plane must hold all its rows until the work on it is done. The stream must belong to the memory's context.
    pub unsafe fn from_raw(
        format: PixelFormat,
        size: Size,
        planes: &[DevicePlane],
        stream: *mut c_void,
    ) -> Result<Self> {
        let or_tight = |(index, &DevicePlane(rows)): (usize, _)| match rows {
            Rows { address: 0, .. } => Err(Error::Invalid(format!("the address of plane {index} of {format} is null"))),
            Rows { pitch: 0, address } => Ok(Rows { address, pitch: format.row_bytes(index, size) }),
            rows => Ok(rows),
        };
        let planes = planes.iter().enumerate().map(or_tight).collect::<Result<Vec<_>>>()?;
        // SAFETY: the view only checks the pitches, and is not used.
        unsafe { DeviceView::new(format, size, &planes)? };
        Ok(Self::unchecked(format, size, planes, Claim::Either, stream))
    }

    pub(super) fn unchecked(
        format: PixelFormat,
        size: Size,
        planes: Vec<Rows>,
        claim: Claim,
        stream: *mut c_void,
    ) -> Self {
        Self {
            format,
            size,
            planes,
            scattered: Vec::new(),
            claim,
            stream: stream as usize,
            settings: ColorSettings::default(),
            asks_for_tone_mapping: false,
            scan: Scan::Progressive,
            memory: PhantomData,
        }
    }

    /// How Y, U and V mix into R, G and B.
    pub fn matrix(mut self, matrix: Matrix) -> Self {
        self.settings.overrides.matrix = Some(Origin::Option.says(matrix));
        self
    }

    /// Which codes are black and white.
    pub fn range(mut self, range: Range) -> Self {
        self.settings.overrides.range = Some(Origin::Option.says(range));
        self
    }

    /// Sets `interlaced`, or a colour option of the command line with `_` for `-`, such as `siting` or `black_level`.
    ///
    /// # Errors
    /// [`Error::Invalid`] for another name, or a value that the option does not take.
    pub fn option(mut self, name: &str, value: &str) -> Result<Self> {
        if name == "interlaced" {
            self.scan = if switch(name, value)? { Scan::TopFieldFirst } else { Scan::Progressive };
        } else {
            self.settings.set(name, value)?;
            self.asks_for_tone_mapping |= name == "tonemap";
        }
        Ok(self)
    }

    /// Its width and height.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Waits for the work that has been queued on its stream. There is none for host memory.
    ///
    /// # Errors
    /// [`Error::Gpu`] if that work has failed.
    pub fn wait(&self) -> Result<()> {
        self.stream_on_gpu()?.map_or(Ok(()), |stream| stream.synchronize())
    }

    pub(super) fn info(&self) -> FrameInfo {
        FrameInfo { tags: self.settings.overrides, scan: self.scan, ..FrameInfo::plain(self.format) }
    }

    fn plane_bytes(&self, index: usize) -> usize {
        (self.format.rows(index, self.size) - 1) * self.planes[index].pitch + self.format.row_bytes(index, self.size)
    }

    /// Returns the caller's stream if the picture is on a GPU. For host memory, it returns once that can be read.
    pub(super) fn stream_on_gpu(&self) -> Result<Option<Stream>> {
        if self.claim == Claim::Host {
            return Ok(None);
        }
        let is_in_place = |index: &usize| self.scattered.iter().all(|(_, planes)| !planes.contains(index));
        let ends = |index: usize| {
            [0, self.plane_bytes(index) as u64 - 1].map(|at| self.planes[index].address.wrapping_add(at))
        };
        let of_arrays = self.scattered.iter().map(|(array, _)| array.address());
        let mut addresses = (0..self.planes.len()).filter(is_in_place).flat_map(ends).chain(of_arrays);
        let place = Place::of(addresses.next().expect("there is a plane"))?;
        for address in addresses {
            if Place::of(address)?.device_context().map(|it| it.raw()) != place.device_context().map(|it| it.raw()) {
                let Self { size, format, .. } = self;
                return Err(Error::Invalid(format!(
                    "{size} {format} runs past its memory, or lies in two kinds of memory"
                )));
            }
        }
        // SAFETY: the promise that the image was made with.
        let stream_in = |context| unsafe { Stream::borrowed(context, self.stream as _) };
        match &place {
            Place::Device(context) => Ok(Some(stream_in(context))),
            _ if self.claim == Claim::Gpu => {
                Err(Error::Gpu("the array is not in this process's GPU memory; CUDA does not survive a fork".into()))
            }
            Place::Pinned(context) => stream_in(context).synchronize().map(|()| None),
            Place::Host => Ok(None),
        }
    }

    pub(super) fn with_view<T>(&self, work: impl FnOnce(AnyView<'_>) -> Result<T>) -> Result<T> {
        let mut planes = self.planes.clone();
        let mut rebase =
            |moved: &Span<usize>, copy: u64| planes[moved.clone()].iter_mut().for_each(|it| it.address += copy);
        let Some(stream) = &self.stream_on_gpu()? else {
            // SAFETY: the promise that the image was made with.
            let copies: Vec<_> = self.scattered.iter().map(|(array, _)| unsafe { array.gather_on_host() }).collect();
            self.scattered.iter().zip(&copies).for_each(|((_, moved), copy)| rebase(moved, copy.as_ptr() as u64));
            // SAFETY: as above, and the copies outlive the view.
            let bytes = |index: usize| unsafe {
                slice::from_raw_parts(planes[index].address as *const u8, self.plane_bytes(index))
            };
            let planes: Vec<_> = (0..planes.len()).map(|index| (bytes(index), planes[index].pitch)).collect();
            return work(AnyView::Host(HostView::new(self.format, self.size, &planes)?));
        };
        let mut copies = Vec::new();
        for (array, moved) in &self.scattered {
            let copy = StreamBuffer::new(stream, array.bytes())?;
            // SAFETY: as above, and the copy is freed in the stream's order.
            unsafe {
                array.gather_on_device(CallerGpu::of(stream.context()).gather_module()?, stream, copy.address())?
            };
            rebase(moved, copy.address());
            copies.push(copy);
        }
        // SAFETY: as above.
        work(AnyView::Device(unsafe { DeviceView::new(self.format, self.size, &planes)? }, stream))
    }

    /// Copies the picture to the host.
    pub(super) fn to_frame(&self) -> Result<Frame> {
        self.with_view(|view| {
            let info = FrameInfo { user_layout: Some(view.layout()), ..self.info() };
            Frame::from_bytes(view.tight_layout(), view.to_vec()?, info)
        })
    }

    /// Overwrites the picture with one of the same format and size, which has no padding.
    ///
    /// # Safety
    /// The memory must be writable. If `stream` is set, it must be what [`Self::stream_on_gpu`] gave.
    pub(super) unsafe fn overwrite(&self, stream: Option<&Stream>, bytes: &[u8]) -> Result<()> {
        let layout = Layout::tight(self.format, self.size);
        let from = HostView::contiguous(&layout, bytes)?;
        if let Some(stream) = stream {
            let staged = StreamBuffer::new(stream, bytes.len())?;
            // SAFETY: the buffer has as many bytes, and the caller promises the planes.
            return unsafe {
                stream.write_at(bytes, staged.address())?;
                DeviceView::at(&layout, staged.address())
                    .copy_to(stream, DeviceView::new(self.format, self.size, &self.planes)?)
            };
        }
        for (index, plane) in self.planes.iter().enumerate() {
            for y in 0..self.format.rows(index, self.size) {
                let (row, to) = (from.row(index, y), (plane.address as usize + y * plane.pitch) as *mut u8);
                // SAFETY: the row is within the plane.
                unsafe { to.copy_from_nonoverlapping(row.as_ptr(), row.len()) };
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} {})", self.size, self.format)
    }
}
