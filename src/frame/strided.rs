//! Arrays with any strides, such as a transposed or reversed view of a tensor.
#![allow(unsafe_code)]

use crate::base::{Error, Result};
use crate::media::format::shape_text;
use crate::sys::cuda::{Module, Rows, Stream};

const THREADS: u32 = 256;

/// An array of up to three axes, in host or GPU memory. It mirrors `Gather` in `kernels/gather.cu`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Strided {
    address: u64,
    /// Where the kernel writes.
    destination: u64,
    /// In bytes.
    strides: [i64; 3],
    shape: [u32; 3],
    item_bytes: u32,
}

impl Strided {
    pub const PTX: &str = include_str!("../../kernels/gather.ptx");

    /// Axes of length one are left out.
    pub fn new(address: u64, shape: &[usize], strides: &[isize], item_bytes: usize) -> Result<Self> {
        let axes: Vec<_> = shape.iter().zip(strides).filter(|&(&length, _)| length != 1).collect();
        let items = shape.iter().try_fold(1u32, |items, &length| items.checked_mul(length.try_into().ok()?));
        if axes.len() > 3 || shape.len() != strides.len() || items.is_none_or(|items| items == 0) {
            return Err(Error::Invalid(format!("an array of {} is not one picture", shape_text(shape))));
        }
        let mut array = Self { address, destination: 0, strides: [0; 3], shape: [1; 3], item_bytes: item_bytes as u32 };
        for (place, (&length, &stride)) in (3 - axes.len()..).zip(axes) {
            (array.shape[place], array.strides[place]) = (length as u32, stride as i64);
        }
        Ok(array)
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> usize {
        self.shape.iter().map(|&length| length as usize).product::<usize>() * self.item_bytes as usize
    }

    /// The address of the byte that a contiguous copy would have at `offset`.
    fn locate(&self, offset: usize) -> u64 {
        let [_, rows, columns] = self.shape.map(|length| length as usize);
        let (item, byte) = (offset / self.item_bytes as usize, offset % self.item_bytes as usize);
        let indices = [item / columns / rows, item / columns % rows, item % columns];
        let distance: i64 = indices.iter().zip(self.strides).map(|(&index, stride)| index as i64 * stride).sum();
        self.address.wrapping_add_signed(distance) + byte as u64
    }

    /// Finds the rows that a contiguous copy would have from `offset` on, if they lie a fixed pitch apart.
    pub fn rows(&self, offset: usize, row_bytes: usize, rows: usize) -> Option<Rows> {
        // Each run of `contiguous` bytes is unbroken, and `runs` of them follow at the same `pitch`.
        let (mut contiguous, mut runs, mut pitch) = (self.item_bytes as usize, 1, 0);
        for (&length, &stride) in self.shape.iter().zip(&self.strides).rev().filter(|&(&length, _)| length > 1) {
            if stride != contiguous as i64 {
                (runs, pitch) = (length as usize, stride);
                break;
            }
            contiguous *= length as usize;
        }
        let is_within = |bytes: usize| offset / bytes == (offset + row_bytes * rows - 1) / bytes;
        let is_row_by_row = contiguous == row_bytes && offset.is_multiple_of(row_bytes) && pitch >= row_bytes as i64;
        let pitch = match is_within(contiguous) {
            true => row_bytes,
            false => (is_row_by_row && is_within(contiguous * runs)).then_some(pitch as usize)?,
        };
        Some(Rows { address: self.locate(offset), pitch })
    }

    /// Returns a contiguous copy.
    ///
    /// # Safety
    /// The array must lie in host memory.
    pub unsafe fn gather_on_host(&self) -> Vec<u8> {
        let (item_bytes, mut copy) = (self.item_bytes as usize, vec![0; self.bytes()]);
        let row_bytes = self.shape[2] as usize * item_bytes;
        for (index, row) in copy.chunks_mut(row_bytes).enumerate() {
            let start = self.locate(index * row_bytes);
            for (column, item) in (0..).zip(row.chunks_mut(item_bytes)) {
                let address = start.wrapping_add_signed(column * self.strides[2]) as *const u8;
                // SAFETY: the item is within the array's shape.
                item.copy_from_slice(unsafe { std::slice::from_raw_parts(address, item_bytes) });
            }
        }
        copy
    }

    /// Queues a contiguous copy to `destination`. `module` holds [`Self::PTX`].
    ///
    /// # Safety
    /// Both must lie in GPU memory until the stream has run the copy.
    pub unsafe fn gather_on_device(&self, module: &Module, stream: &Stream, destination: u64) -> Result<()> {
        let blocks = self.shape.iter().product::<u32>().div_ceil(THREADS);
        // SAFETY: the struct matches the kernel's, and the caller promises the memory.
        unsafe { module.kernel("gather")?.launch(stream, [blocks, 1, 1], [THREADS, 1], &Self { destination, ..*self }) }
    }
}
