//! The writer's end of the connection to one reader.
#![allow(unsafe_code)]

use std::path::Path;
use std::sync::Arc;

use super::ring::{Message, PICTURE_OFFSET, Ring, SLOTS, completion_mark};
use crate::base::{Error, Result};
use crate::frame::{AnyView, DeviceView};
use crate::sys::cuda::{Event, SharedDeviceMemory, uuid_of};
use crate::sys::ipc::{Connection, SharedMemory};

/// A buffer that waits in a stopped reader's socket cannot be freed, so no more than this many are sent ahead.
const MOST_UNOPENED_BUFFERS: u64 = 4 * SLOTS as u64;

enum Memory {
    Host(SharedMemory),
    Device(SharedDeviceMemory),
}

struct Buffer {
    memory: Memory,
    serial: u64,
    /// The last copy into it, until that is known to be made.
    copied: Option<Event>,
}

impl Buffer {
    fn is_complete(&self) -> bool {
        self.copied.as_ref().is_none_or(Event::has_happened)
    }

    fn suits(&mut self, picture: AnyView<'_>, bytes: usize) -> bool {
        match (&mut self.memory, picture) {
            (Memory::Host(memory), AnyView::Host(_)) => bytes <= memory.bytes().len(),
            (Memory::Device(memory), AnyView::Device(_, stream)) => {
                Arc::ptr_eq(memory.context(), stream.context()) && PICTURE_OFFSET + bytes <= memory.len()
            }
            _ => false,
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(copied) = &self.copied {
            copied.wait().ok();
        }
    }
}

pub struct Link {
    connection: Connection,
    ring: Ring,
    buffers: [Option<Buffer>; SLOTS],
    shared_buffers: u64,
}

impl Link {
    pub fn connect(socket_name: &str, call: u64) -> Option<Self> {
        let connection = Connection::connect(socket_name)?;
        let (ring, handle) = Ring::create(call).ok()?;
        connection.send(bytemuck::bytes_of(&Message::default()), Some(&handle)).ok()?;
        Some(Self { connection, ring, buffers: Default::default(), shared_buffers: 0 })
    }

    /// A reader sends nothing, so there is news only when it has gone.
    pub fn is_closed(&self) -> bool {
        self.connection.is_readable()
    }

    /// Whether the GPU has made every copy that was queued.
    pub fn is_complete(&self) -> bool {
        self.buffers.iter().flatten().all(Buffer::is_complete)
    }

    pub fn send(&mut self, call: u64, picture: AnyView<'_>, description: &[u8]) -> Result<()> {
        for buffer in self.buffers.iter_mut().flatten() {
            buffer.copied.take_if(|copied| copied.has_happened());
        }
        // The reader can take a slot between its choice and its claim, but it holds only one at a time.
        let Some(index) =
            (0..SLOTS).find_map(|_| self.choose_slot().filter(|&index| self.ring.slot(index).begin_writing()))
        else {
            return Ok(());
        };
        let layout = picture.tight_layout();
        if !self.buffers[index].as_mut().is_some_and(|buffer| buffer.suits(picture, layout.frame_bytes())) {
            // A buffer that is replaced gets room to spare, so that a picture that keeps growing needs few.
            let is_first = self.buffers[index].take().is_none();
            let bytes = if is_first { layout.frame_bytes() } else { layout.frame_bytes().next_power_of_two() };
            self.buffers[index] = self.share_buffer(index, call, picture, bytes)?;
        }
        let Some(buffer) = &mut self.buffers[index] else { return Ok(()) };
        match (&mut buffer.memory, picture) {
            (Memory::Host(memory), AnyView::Host(view)) => view.copy_into(&layout, memory.bytes()),
            (Memory::Device(memory), AnyView::Device(view, stream)) => {
                if let Some(earlier) = &buffer.copied {
                    stream.after(earlier)?;
                }
                // SAFETY: the buffer holds the mark and the picture, and is not dropped before `copied`.
                let queued = unsafe {
                    (view.copy_to(stream, DeviceView::at(&layout, memory.address() + PICTURE_OFFSET as u64)))
                        .and_then(|()| stream.set_word(memory.address(), completion_mark(call)))
                };
                buffer.copied = Some(stream.record()?);
                queued?;
            }
            _ => unreachable!("the buffer suits the picture"),
        }
        self.ring.slot(index).finish_writing(call, buffer.serial, description);
        if self.ring.take_doorbell_request() {
            self.connection.send(bytemuck::bytes_of(&Message::default()), None).ok();
        }
        Ok(())
    }

    /// Takes the oldest complete slot, but never the only one. A GPU that lags far behind its host would otherwise never
    /// finish a picture before its slot was taken again, so then the newest unfinished picture gives way.
    fn choose_slot(&self) -> Option<usize> {
        let free = (0..SLOTS).filter(|&index| !self.ring.slot(index).is_being_read());
        let (complete, unfinished): (Vec<_>, Vec<_>) =
            free.partition(|&index| self.buffers[index].as_ref().is_none_or(|buffer| buffer.copied.is_none()));
        let call = |index: &usize| self.ring.slot(*index).call();
        if complete.len() > 1 { complete.into_iter().min_by_key(call) } else { unfinished.into_iter().max_by_key(call) }
    }

    /// Returns `None` if the reader cannot be told, because it has gone or has long been stopped.
    fn share_buffer(&mut self, slot: usize, serial: u64, picture: AnyView<'_>, bytes: usize) -> Result<Option<Buffer>> {
        if self.shared_buffers.saturating_sub(self.ring.opened_buffers()) >= MOST_UNOPENED_BUFFERS {
            return Ok(None);
        }
        let (bytes, gpu, memory, handle) = match picture {
            AnyView::Host(_) => {
                let (memory, handle) = SharedMemory::create(bytes).map_err(Error::io(Path::new("shared memory")))?;
                (bytes, [0; 16], Memory::Host(memory), handle)
            }
            AnyView::Device(_, stream) => {
                let (memory, handle) = SharedDeviceMemory::create(stream.context(), PICTURE_OFFSET + bytes)?;
                (memory.len(), uuid_of(stream.context().ordinal()?)?, Memory::Device(memory), handle)
            }
        };
        let message = Message { slot: slot as u64, serial, bytes: bytes as u64, gpu };
        let sent = self.connection.send(bytemuck::bytes_of(&message), Some(&handle));
        self.shared_buffers += u64::from(sent.is_ok());
        Ok(sent.is_ok().then(|| Buffer { memory, serial, copied: None }))
    }
}
