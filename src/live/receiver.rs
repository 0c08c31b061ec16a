//! The reader's end of one name. It trusts nothing that a writer says about sizes.
#![allow(unsafe_code)]

use std::io::ErrorKind;
use std::path::PathBuf;

use super::ring::{Message, PICTURE_OFFSET, Ring, SLOTS, completion_mark};
use super::{MOST_READERS, check_name, description, socket_name};
use crate::base::{Error, Result};
use crate::frame::{DeviceFrames, DeviceView, Frame};
use crate::sys::cuda::{Context, SharedDeviceMemory, Stream, Waiting, ordinal_of};
use crate::sys::ipc::{BorrowedFd, Connection, Handle, Listener, SharedMemory};

enum Memory {
    Host(SharedMemory),
    /// The stream comes first, so that its work is done before the memory goes.
    Device(Stream, SharedDeviceMemory),
}

/// Writers that wait for their turn beyond this many are dropped, and connect again.
const MOST_DISPLACED: usize = 64;

/// Its pictures can be taken after it has gone.
struct Writer {
    connection: Option<Connection>,
    ring: Option<Ring>,
    /// Each is stored with its serial number.
    buffers: [Option<(u64, Memory)>; SLOTS],
    /// Earlier calls have been taken or skipped.
    next_call: u64,
}

pub struct Receiver {
    path: PathBuf,
    listener: Listener,
    writer: Option<Writer>,
    /// Earlier writers that still run stay connected, or else they would connect again and the writers would take turns.
    displaced: Vec<Writer>,
    frames: DeviceFrames,
}

/// A picture, in the same kind of memory as the writer had it.
pub struct Taken {
    pub frame: Frame,
    pub call: u64,
    /// The calls between the last picture and this one.
    pub skipped: u64,
}

impl Receiver {
    pub fn listen(name: &str) -> Result<Self> {
        check_name(name)?;
        let path = PathBuf::from(format!("live:{name}"));
        let mut attempts = (0..MOST_READERS).map(|reader| Listener::bind(&socket_name(name, reader)));
        let bound = attempts.find(|bound| !bound.as_ref().is_err_and(|error| error.kind() == ErrorKind::AddrInUse));
        let is_full = || Error::input(&path, format!("{MOST_READERS} programs are reading it already; close one"));
        let listener = bound.ok_or_else(is_full)?.map_err(Error::io(&path))?;
        Ok(Self { path, listener, writer: None, displaced: Vec::new(), frames: DeviceFrames::default() })
    }

    /// There is news when any of these is readable.
    pub fn handles(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let connection = self.writer.as_ref().and_then(|writer| writer.connection.as_ref());
        connection.map(Connection::handle).into_iter().chain([self.listener.handle()])
    }

    /// Turns to the latest writer that runs or has a picture left, and opens the buffers that have been sent.
    pub fn receive(&mut self) -> Result<()> {
        while let Some(connection) = self.listener.accept() {
            let latest = Writer { connection: Some(connection), ring: None, buffers: Default::default(), next_call: 0 };
            self.displaced.extend(self.writer.replace(latest).filter(|_| self.displaced.len() < MOST_DISPLACED));
        }
        self.displaced.retain_mut(|writer| writer.receive().is_ok() && writer.connection.is_some());
        let received = self.writer.as_mut().map_or(Ok(()), Writer::receive);
        self.refuse_if_invalid(received)?;
        if (self.writer.is_none() || self.is_deserted() && self.waiting().is_empty()) && !self.displaced.is_empty() {
            self.writer = self.displaced.pop();
        }
        Ok(())
    }

    /// A writer that breaks the protocol is dropped, and the next one gets its chance.
    fn refuse_if_invalid<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Invalid(cause)) => {
                log::warn!("{}: a picture was refused: {cause}", self.path.display());
                self.writer = None;
                Ok(None)
            }
            Err(Error::Gpu(cause)) => Err(Error::input(&self.path, format!("its pictures are on a GPU, but {cause}"))),
            other => other.map(Some),
        }
    }

    /// Whether there has been a writer, and it has gone.
    pub fn is_deserted(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.connection.is_none())
    }

    /// The slots with pictures that have been announced and not taken, each with its call.
    pub fn waiting(&self) -> Vec<(u64, usize)> {
        let Some(Writer { ring: Some(ring), next_call, .. }) = &self.writer else { return Vec::new() };
        (0..SLOTS)
            .filter_map(|index| Some((ring.slot(index).call().filter(|call| call >= next_call)?, index)))
            .collect()
    }

    /// Makes the writer's next call wake whoever waits on [`Self::handles`].
    pub fn ask_for_doorbell(&self) {
        if let Some(ring) = self.ring() {
            ring.ask_for_doorbell();
        }
    }

    fn ring(&self) -> Option<&Ring> {
        self.writer.as_ref()?.ring.as_ref()
    }

    /// Whether the slot's buffer has arrived, and the writer's GPU has filled it.
    fn is_complete(&self, call: u64, index: usize) -> Result<bool> {
        let Some(Writer { ring: Some(ring), buffers, .. }) = &self.writer else { return Ok(false) };
        match buffers[index].as_ref().filter(|(serial, _)| *serial == ring.slot(index).serial()) {
            None => Ok(false),
            Some((_, Memory::Host(_))) => Ok(true),
            Some((_, Memory::Device(stream, memory))) => {
                let mut mark = [0];
                // SAFETY: mapped memory has at least a page.
                unsafe { stream.read_at(memory.address(), &mut mark)? };
                Ok(mark == [completion_mark(call)])
            }
        }
    }

    /// Copies the picture out of a slot that is held for reading, and frees the slot.
    fn take(&mut self, call: u64, index: usize) -> Result<Option<Taken>> {
        let Some(Writer { ring: Some(ring), buffers, next_call, .. }) = &mut self.writer else { return Ok(None) };
        let json = ring.slot(index).description();
        let frame = match &mut buffers[index].as_mut().expect("it is complete").1 {
            Memory::Host(memory) => description::decode(&json, memory.bytes().len()).and_then(|(layout, info)| {
                Frame::from_bytes(layout, memory.bytes()[..layout.frame_bytes()].to_vec(), info)
            }),
            Memory::Device(stream, memory) => {
                description::decode(&json, memory.len().saturating_sub(PICTURE_OFFSET)).and_then(|(layout, info)| {
                    // SAFETY: the picture fits, and the copy is waited for.
                    let picture = unsafe { DeviceView::at(&layout, memory.address() + PICTURE_OFFSET as u64) };
                    let frame = self.frames.copy(stream, picture, info);
                    stream.synchronize().and(frame)
                })
            }
        };
        ring.slot(index).finish_reading(true);
        let skipped = call - std::mem::replace(next_call, call + 1);
        Ok(self.refuse_if_invalid(frame)?.map(|frame| Taken { frame, call, skipped }))
    }
}

impl Writer {
    fn receive(&mut self) -> Result<()> {
        while let Some(connection) = &self.connection {
            let mut message = Message::default();
            match connection.receive(bytemuck::bytes_of_mut(&mut message)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(_) | Ok((0, _)) => self.connection = None,
                Ok((_, None)) => {}
                Ok((_, Some(handle))) => self.open(&message, &handle)?,
            }
        }
        Ok(())
    }

    fn open(&mut self, message: &Message, handle: &Handle) -> Result<()> {
        let invalid = |error: std::io::Error| Error::Invalid(error.to_string());
        let Some(ring) = &self.ring else {
            self.next_call = self.ring.insert(Ring::open(handle).map_err(invalid)?).first_call();
            return Ok(());
        };
        ring.count_opened_buffer();
        let buffer =
            self.buffers.get_mut(message.slot as usize).ok_or_else(|| Error::Invalid("it has no such slot".into()))?;
        let memory = if message.gpu == [0; 16] {
            Memory::Host(SharedMemory::open(handle, message.bytes as usize).map_err(invalid)?)
        } else {
            let context = Context::open(ordinal_of(message.gpu)?, Waiting::Unchanged)?;
            let memory = SharedDeviceMemory::open(&context, handle, message.bytes as usize);
            Memory::Device(Stream::new(&context)?, memory.map_err(|error| Error::Invalid(error.to_string()))?)
        };
        *buffer = Some((message.serial, memory));
        Ok(())
    }
}

/// Takes the newest call that every receiver has complete.
pub fn take_newest(receivers: &mut [Receiver]) -> Result<Option<Vec<Taken>>> {
    let waiting: Vec<_> = receivers.iter().map(Receiver::waiting).collect();
    let mut calls: Vec<u64> = waiting[0].iter().map(|&(call, _)| call).collect();
    calls.sort_unstable();
    for call in calls.into_iter().rev() {
        let slot_in = |waiting: &Vec<(u64, usize)>| Some(waiting.iter().find(|slot| slot.0 == call)?.1);
        let Some(slots) = waiting.iter().map(slot_in).collect::<Option<Vec<_>>>() else { continue };
        if claim(receivers, call, &slots)? {
            let taken = receivers.iter_mut().zip(slots).map(|(receiver, index)| receiver.take(call, index));
            return Ok(taken.collect::<Result<Vec<_>>>()?.into_iter().collect());
        }
    }
    Ok(None)
}

/// Holds all of `slots` for reading, or none.
fn claim(receivers: &[Receiver], call: u64, slots: &[usize]) -> Result<bool> {
    for (receiver, &index) in receivers.iter().zip(slots) {
        if !receiver.is_complete(call, index)? {
            return Ok(false);
        }
    }
    let slots = receivers.iter().filter_map(Receiver::ring).zip(slots).map(|(ring, &index)| ring.slot(index));
    let held: Vec<_> = slots.filter(|slot| slot.begin_reading(call)).collect();
    if held.len() < receivers.len() {
        held.iter().for_each(|slot| slot.finish_reading(false));
    }
    Ok(held.len() == receivers.len())
}
