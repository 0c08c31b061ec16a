//! Borrowed views of a picture's planes. Their bounds are checked on construction, so loops and kernels can rely on
//! them.

use std::marker::PhantomData;

use crate::base::{Error, Result};
use crate::media::format::{Layout, MAX_PLANES, PixelFormat, Size};
use crate::sys::cuda::{DeviceBuffer, Rows, Stream};

/// Checks that there is one pitch for each plane, and that each leaves room for a row.
fn check_pitches(format: PixelFormat, size: Size, pitches: impl ExactSizeIterator<Item = usize>) -> Result<()> {
    if pitches.len() != format.plane_count() {
        let (needed, given) = (format.plane_count(), pitches.len());
        return Err(Error::Invalid(format!("{format} has {needed} plane(s), but {given} were given")));
    }
    Layout::padded(format, size, &pitches.collect::<Vec<_>>(), None).map(drop)
}

/// A picture in host memory.
#[derive(Clone, Copy)]
pub struct HostView<'a> {
    format: PixelFormat,
    size: Size,
    planes: [(&'a [u8], usize); MAX_PLANES],
    row_bytes: [usize; MAX_PLANES],
}

impl<'a> HostView<'a> {
    /// Creates a view from each plane's bytes and pitch. The last row need not be padded.
    pub fn new(format: PixelFormat, size: Size, given: &[(&'a [u8], usize)]) -> Result<Self> {
        check_pitches(format, size, given.iter().map(|plane| plane.1))?;
        let mut view = Self { format, size, planes: [(&[], 0); MAX_PLANES], row_bytes: [0; MAX_PLANES] };
        for (plane, &(bytes, pitch)) in given.iter().enumerate() {
            view.planes[plane] = (bytes, pitch);
            view.row_bytes[plane] = format.row_bytes(plane, size);
            let (needed, given) = ((format.rows(plane, size) - 1) * pitch + view.row_bytes[plane], bytes.len());
            if given < needed {
                return Err(Error::Invalid(format!(
                    "plane {plane} of {size} {format} needs {needed} bytes, but has {given}"
                )));
            }
        }
        Ok(view)
    }

    pub fn contiguous(layout: &Layout, bytes: &'a [u8]) -> Result<Self> {
        let rest = |plane| bytes.get(layout.plane(plane)).unwrap_or_default();
        let planes: Vec<_> = layout.pitches().iter().enumerate().map(|(plane, &pitch)| (rest(plane), pitch)).collect();
        Self::new(layout.format(), layout.size(), &planes)
    }

    pub fn format(&self) -> PixelFormat {
        self.format
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn bytes(&self) -> usize {
        self.planes.iter().map(|plane| plane.0.len()).sum()
    }

    /// The bytes of one plane with whatever padding the view holds, and their pitch.
    pub fn plane(&self, plane: usize) -> (&'a [u8], usize) {
        self.planes[plane]
    }

    /// One row of one plane, without padding.
    #[inline]
    pub fn row(&self, plane: usize, y: usize) -> &'a [u8] {
        let (bytes, pitch) = self.planes[plane];
        &bytes[y * pitch..][..self.row_bytes[plane]]
    }

    /// Reads one sample of component `index` as a code. For subsampled chroma, `x` and `y` count chroma samples.
    #[inline]
    pub fn sample(&self, index: usize, x: usize, y: usize) -> u16 {
        self.format.read(self.row(self.format.plane_of(index), y), index, x)
    }

    /// Like [`Self::sample`], but gives the value as it is stored.
    #[inline]
    pub fn value(&self, index: usize, x: usize, y: usize) -> f32 {
        self.format.value(self.row(self.format.plane_of(index), y), index, x)
    }

    /// Copies every row into `bytes`. `layout` describes `bytes`, and must have this view's format and size.
    pub fn copy_into(&self, layout: &Layout, bytes: &mut [u8]) {
        for plane in 0..self.format.plane_count() {
            for y in 0..self.format.rows(plane, self.size) {
                bytes[layout.row(plane, y)].copy_from_slice(self.row(plane, y));
            }
        }
    }
}

/// A picture in GPU memory. Neither addresses nor pitches need be aligned.
#[derive(Clone, Copy, Debug)]
pub struct DeviceView<'a> {
    format: PixelFormat,
    size: Size,
    planes: [Rows; MAX_PLANES],
    memory: PhantomData<&'a DeviceBuffer>,
}

impl<'a> DeviceView<'a> {
    /// Creates a view of memory that the caller owns.
    ///
    /// # Safety
    /// Each plane must hold its rows until the work queued on them is done.
    pub unsafe fn new(format: PixelFormat, size: Size, given: &[Rows]) -> Result<Self> {
        check_pitches(format, size, given.iter().map(|plane| plane.pitch))?;
        let planes = std::array::from_fn(|plane| given.get(plane).copied().unwrap_or_default());
        Ok(Self { format, size, planes, memory: PhantomData })
    }

    pub fn contiguous(layout: &Layout, buffer: &'a DeviceBuffer) -> Self {
        assert!(layout.frame_bytes() <= buffer.len());
        // SAFETY: the buffer is long enough, and is borrowed.
        unsafe { Self::at(layout, buffer.address()) }
    }

    /// # Safety
    /// A frame of `layout` must lie at `address` until the work queued on it is done.
    pub unsafe fn at(layout: &Layout, address: u64) -> Self {
        let planes = std::array::from_fn(|plane| Rows {
            address: address + layout.plane(plane).start as u64,
            pitch: layout.pitches().get(plane).copied().unwrap_or(0),
        });
        Self { format: layout.format(), size: layout.size(), planes, memory: PhantomData }
    }

    pub fn format(&self) -> PixelFormat {
        self.format
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn plane(&self, plane: usize) -> Rows {
        self.planes[plane]
    }

    /// Queues a copy of every row into `to`, which must have the same format and size.
    pub fn copy_to(&self, stream: &Stream, to: DeviceView<'_>) -> Result<()> {
        let Self { format, size, .. } = *self;
        assert_eq!((format, size), (to.format, to.size));
        (0..format.plane_count()).try_for_each(|plane| {
            let (row_bytes, rows) = (format.row_bytes(plane, size), format.rows(plane, size));
            // SAFETY: both views have this format and size.
            unsafe { stream.copy_rows(self.plane(plane), to.plane(plane), row_bytes, rows) }
        })
    }

    /// Copies the picture to the host with no padding, after the work that is queued on `stream`.
    pub fn download(&self, stream: &Stream) -> Result<Vec<u8>> {
        let layout = Layout::tight(self.format, self.size);
        let mut bytes = vec![0; layout.frame_bytes()];
        for (plane, &pitch) in layout.pitches().iter().enumerate() {
            let (to, rows) = (&mut bytes[layout.plane(plane)], self.format.rows(plane, self.size));
            // SAFETY: the view has this format and size, and a tight pitch is a row's length.
            unsafe { stream.download_pixels(self.plane(plane), to, pitch, pitch, rows)? };
        }
        Ok(bytes)
    }
}

/// A caller's picture. In GPU memory it comes with the stream that orders the work on it.
#[derive(Clone, Copy)]
pub enum AnyView<'a> {
    Host(HostView<'a>),
    Device(DeviceView<'a>, &'a Stream),
}

impl AnyView<'_> {
    /// The picture's layout if it had no padding.
    pub fn tight_layout(&self) -> Layout {
        match self {
            Self::Host(view) => Layout::tight(view.format, view.size),
            Self::Device(view, _) => Layout::tight(view.format, view.size),
        }
    }

    /// Its layout as it lies in memory. Planes that lie far apart are taken to follow one another.
    pub fn layout(&self) -> Layout {
        let tight = self.tight_layout();
        let plane = |plane: usize| match self {
            Self::Host(view) => (view.planes[plane].0.as_ptr().addr(), view.planes[plane].1),
            Self::Device(view, _) => (view.planes[plane].address as usize, view.planes[plane].pitch),
        };
        let (addresses, pitches): (Vec<_>, Vec<_>) = (0..tight.pitches().len()).map(plane).unzip();
        let first = *addresses.iter().min().expect("there is a plane");
        let offsets: Vec<_> = addresses.iter().map(|address| address - first).collect();
        let stacked = Layout::padded(tight.format(), tight.size(), &pitches, None).expect("the view has checked them");
        stacked.with_offsets(&offsets).unwrap_or(stacked)
    }

    /// Returns a copy in [`Self::tight_layout`].
    pub fn to_vec(self) -> Result<Vec<u8>> {
        match self {
            Self::Host(view) => {
                let layout = self.tight_layout();
                let mut bytes = vec![0; layout.frame_bytes()];
                view.copy_into(&layout, &mut bytes);
                Ok(bytes)
            }
            Self::Device(view, stream) => view.download(stream),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_that_are_too_small_are_refused() {
        let (size, bytes) = (Size::new(5, 3).unwrap(), [0; 32]);
        let view = |planes: &[(&[u8], usize)]| HostView::new(PixelFormat::NV12, size, planes).map(drop);
        assert!(view(&[(&bytes[..21], 8), (&bytes[..12], 6)]).is_ok());
        assert!(view(&[(&bytes[..20], 8), (&bytes[..12], 6)]).is_err());
        assert!(view(&[(&bytes, 8), (&bytes, 5)]).is_err());
        assert!(view(&[(&bytes, 8)]).is_err());
    }
}
