//! Messages, descriptors and memory between the processes of one user.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
pub use std::os::fd::{BorrowedFd, OwnedFd as Handle};
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec};
use rustix::fs::{MemfdFlags, SealFlags};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketAddrUnix, SocketFlags, SocketType,
};

const FLAGS: SocketFlags = SocketFlags::CLOEXEC.union(SocketFlags::NONBLOCK);
const BACKLOG: i32 = 16;

fn socket() -> io::Result<Handle> {
    Ok(net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, FLAGS, None)?)
}

/// The address is in Linux's abstract namespace: it is no path, and it vanishes with its owner.
fn address(name: &str) -> io::Result<SocketAddrUnix> {
    Ok(SocketAddrUnix::new_abstract_name(
        format!("lumaplay:{}:{name}", rustix::process::geteuid().as_raw()).as_bytes(),
    )?)
}

pub struct Listener(Handle);

impl Listener {
    /// Fails with `AddrInUse` if another has the name.
    pub fn bind(name: &str) -> io::Result<Self> {
        let socket = socket()?;
        net::bind(&socket, &address(name)?)?;
        net::listen(&socket, BACKLOG)?;
        Ok(Self(socket))
    }

    /// Takes the next connection that is waiting. Those of other users are closed.
    pub fn accept(&self) -> Option<Connection> {
        std::iter::from_fn(|| net::accept_with(&self.0, FLAGS).ok()).find_map(Connection::of_this_user)
    }

    pub fn handle(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// It carries whole messages, and never blocks.
pub struct Connection(Handle);

impl Connection {
    pub fn connect(name: &str) -> Option<Self> {
        let socket = socket().ok()?;
        net::connect(&socket, &address(name).ok()?).ok()?;
        Self::of_this_user(socket)
    }

    /// An abstract address has no permissions, so each end asks the kernel who the other is.
    fn of_this_user(socket: Handle) -> Option<Self> {
        (net::sockopt::socket_peercred(&socket).ok()?.uid == rustix::process::geteuid()).then_some(Self(socket))
    }

    pub fn send(&self, message: &[u8], attachment: Option<&Handle>) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let (mut control, handles) = (SendAncillaryBuffer::new(&mut space), attachment.map(AsFd::as_fd));
        if handles.is_some() {
            control.push(SendAncillaryMessage::ScmRights(handles.as_slice()));
        }
        Ok(net::sendmsg(&self.0, &[IoSlice::new(message)], &mut control, SendFlags::NOSIGNAL).map(drop)?)
    }

    /// Returns the message's length, which is 0 once the other end has closed, and its attachment.
    pub fn receive(&self, message: &mut [u8]) -> io::Result<(usize, Option<Handle>)> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received = net::recvmsg(&self.0, &mut [IoSliceMut::new(message)], &mut control, RecvFlags::CMSG_CLOEXEC)?;
        let attachment = control.drain().find_map(|part| match part {
            RecvAncillaryMessage::ScmRights(mut handles) => handles.next(),
            _ => None,
        });
        Ok((received.bytes, attachment))
    }

    /// Whether there is something to receive, if only the news that the other end has closed.
    pub fn is_readable(&self) -> bool {
        wait_for_any([self.handle()], Some(Duration::ZERO))
    }

    pub fn handle(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Lets another thread end a [`wait_for_any`].
pub struct Waker(Handle);

impl Waker {
    pub fn new() -> io::Result<Self> {
        Ok(Self(rustix::event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?))
    }

    pub fn wake(&self) {
        rustix::io::write(&self.0, &1u64.to_ne_bytes()).ok();
    }

    pub fn reset(&self) {
        rustix::io::read(&self.0, &mut [0; 8]).ok();
    }

    pub fn handle(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Returns whether any is readable. A signal ends the wait early.
pub fn wait_for_any<'a>(handles: impl IntoIterator<Item = BorrowedFd<'a>>, timeout: Option<Duration>) -> bool {
    let mut watched: Vec<_> =
        handles.into_iter().map(|handle| PollFd::from_borrowed_fd(handle, PollFlags::IN)).collect();
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    rustix::event::poll(&mut watched, timeout.as_ref()).is_ok_and(|ready| ready > 0)
}

/// Memory with no name, which lasts for as long as any process has it.
pub struct SharedMemory(MmapRaw);

impl SharedMemory {
    /// Returns zeroed memory, and the handle that opens it in another process.
    pub fn create(bytes: usize) -> io::Result<(Self, Handle)> {
        let handle = rustix::fs::memfd_create("lumaplay", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        // Taking the pages now makes a lack of memory an error, and not a signal at the first write.
        rustix::fs::fallocate(&handle, rustix::fs::FallocateFlags::empty(), 0, bytes as u64)?;
        rustix::fs::fcntl_add_seals(&handle, SealFlags::SHRINK)?;
        Ok((Self::open(&handle, bytes)?, handle))
    }

    /// Fails unless the memory has `bytes` and can never have fewer.
    pub fn open(handle: &Handle, bytes: usize) -> io::Result<Self> {
        let is_sealed = rustix::fs::fcntl_get_seals(handle)?.contains(SealFlags::SHRINK);
        if !is_sealed || (rustix::fs::fstat(handle)?.st_size as u64) < bytes as u64 {
            return Err(io::Error::other("its memory is smaller than it says"));
        }
        Ok(Self(MmapOptions::new().len(bytes).map_raw(handle)?))
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is aligned to a page, and atomics may be written by others.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() / 8) }
    }

    /// The processes must agree whose turn it is, or the bytes may change while they are read.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping has this length and cannot shrink, and any bytes are valid.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr(), self.0.len()) }
    }
}
