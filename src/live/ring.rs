//! What a writer and one reader share: the slots, and the messages on their socket.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use bytemuck::{Pod, Zeroable};

use crate::sys::ipc::{Handle, SharedMemory};

/// One is being read and one written. The others let two names be paired although one is a call ahead.
pub const SLOTS: usize = 4;
/// A buffer on the GPU starts with the word that marks it complete, and its picture starts this far in.
pub const PICTURE_OFFSET: usize = 256;

const HEADER_WORDS: usize = 3;
const SLOT_WORDS: usize = 64;
const RING_BYTES: usize = 8 * (HEADER_WORDS + SLOTS * SLOT_WORDS);

/// A slot's state is this while it holds nothing or is being written. Otherwise it is twice its call's number plus two.
const EMPTY: u64 = 0;
/// The reader adds this to the state while it copies the picture.
const BEING_READ: u64 = 1;

/// The first message carries the ring. A later one carries a slot's new buffer, or nothing and is then the doorbell.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Message {
    pub slot: u64,
    /// It tells the buffer from the slot's earlier ones.
    pub serial: u64,
    pub bytes: u64,
    /// The UUID of the GPU that holds the buffer, or zeros for the host.
    pub gpu: [u8; 16],
}

/// The word that the writer's stream sets once it has copied the picture of this call.
pub fn completion_mark(call: u64) -> u32 {
    call as u32 ^ 0x6c75_6d61
}

pub struct Ring(SharedMemory);

impl Ring {
    pub fn create(first_call: u64) -> io::Result<(Self, Handle)> {
        let (memory, handle) = SharedMemory::create(RING_BYTES)?;
        memory.words()[0].store(first_call, SeqCst);
        Ok((Self(memory), handle))
    }

    pub fn open(handle: &Handle) -> io::Result<Self> {
        SharedMemory::open(handle, RING_BYTES).map(Self)
    }

    /// The writer's first call after it had connected.
    pub fn first_call(&self) -> u64 {
        self.0.words()[0].load(SeqCst)
    }

    /// The doorbell rings only when it is asked for, so that a stopped reader's socket never fills.
    pub fn ask_for_doorbell(&self) {
        self.0.words()[1].store(1, SeqCst);
    }

    pub fn take_doorbell_request(&self) -> bool {
        self.0.words()[1].swap(0, SeqCst) != 0
    }

    /// How many buffers the reader has opened.
    pub fn opened_buffers(&self) -> u64 {
        self.0.words()[2].load(SeqCst)
    }

    pub fn count_opened_buffer(&self) {
        self.0.words()[2].fetch_add(1, SeqCst);
    }

    pub fn slot(&self, index: usize) -> Slot<'_> {
        let [state, serial, length, description @ ..] =
            &self.0.words()[HEADER_WORDS + index * SLOT_WORDS..][..SLOT_WORDS]
        else {
            unreachable!("a slot has more words")
        };
        Slot { state, serial, length, description }
    }
}

pub struct Slot<'a> {
    state: &'a AtomicU64,
    serial: &'a AtomicU64,
    length: &'a AtomicU64,
    description: &'a [AtomicU64],
}

fn holding(call: u64) -> u64 {
    2 * call + 2
}

impl Slot<'_> {
    /// The call whose picture it holds.
    pub fn call(&self) -> Option<u64> {
        (self.state.load(SeqCst) / 2).checked_sub(1)
    }

    pub fn is_being_read(&self) -> bool {
        self.state.load(SeqCst) & BEING_READ != 0
    }

    /// Empties the slot for the writer, unless the reader has it.
    pub fn begin_writing(&self) -> bool {
        self.state.fetch_update(SeqCst, SeqCst, |state| (state & BEING_READ == 0).then_some(EMPTY)).is_ok()
    }

    pub fn finish_writing(&self, call: u64, serial: u64, description: &[u8]) {
        assert!(description.len() <= size_of_val(self.description));
        for (word, bytes) in self.description.iter().zip(description.chunks(8)) {
            word.store(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), SeqCst);
        }
        self.length.store(description.len() as u64, SeqCst);
        self.serial.store(serial, SeqCst);
        self.state.store(holding(call), SeqCst);
    }

    /// Takes the slot for the reader, if it still holds this call.
    pub fn begin_reading(&self, call: u64) -> bool {
        self.state.compare_exchange(holding(call), holding(call) | BEING_READ, SeqCst, SeqCst).is_ok()
    }

    pub fn finish_reading(&self, is_taken: bool) {
        self.state.fetch_and(if is_taken { EMPTY } else { !BEING_READ }, SeqCst);
    }

    pub fn serial(&self) -> u64 {
        self.serial.load(SeqCst)
    }

    pub fn description(&self) -> Vec<u8> {
        let bytes = self.description.iter().flat_map(|word| word.load(SeqCst).to_le_bytes());
        bytes.take(self.length.load(SeqCst) as usize).collect()
    }
}
