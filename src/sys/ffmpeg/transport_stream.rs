//! Parses the 188-byte packets of an MPEG transport stream (H.222.0, section 2.4.3). FFmpeg's demuxer reports neither
//! the exact position of lost data nor, in time, the last picture before the video moves to another PID.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{Loss, Packet};

const SYNC_BYTE: u8 = 0x47;
const PACKET_BYTES: usize = 188;
/// The packet sizes in a file: plain, with Blu-ray's timestamps, and with DVB's parity bytes.
const PACKET_SIZES: [usize; 3] = [188, 192, 204];
/// A packet size is accepted once this many further sync bytes match it.
const SYNC_CHECKS: usize = 3;

/// The demuxer flags a picture up to two before the one that lost data.
const PICTURES_SEARCHED: usize = 3;
/// The search ends after this many bytes, which hold three pictures of any multiplex.
const BYTES_SEARCHED: u64 = 32 << 20;

/// The header and payload of one transport packet.
struct TransportPacket([u8; PACKET_BYTES]);

impl TransportPacket {
    fn pid(&self) -> u16 {
        u16::from_be_bytes([self.0[1], self.0[2]]) & 0x1FFF
    }

    fn has_error(&self) -> bool {
        self.0[1] & 0x80 != 0
    }

    fn starts_pes(&self) -> bool {
        self.0[1] & 0x40 != 0
    }

    fn counter(&self) -> u8 {
        self.0[3] & 0x0F
    }

    /// The last transport packet of a PES packet is stuffed with an adaptation field, unless it happens to be full.
    fn has_adaptation_field(&self) -> bool {
        self.0[3] & 0x20 != 0
    }

    fn payload(&self) -> &[u8] {
        let start = if self.has_adaptation_field() { 5 + usize::from(self.0[4]) } else { 4 };
        self.0.get(start..).filter(|_| self.0[3] & 0x10 != 0).unwrap_or_default()
    }
}

pub(super) struct TransportStream {
    file: File,
    /// The position and PID of the last packet from the demuxer.
    last: Option<(u64, u16)>,
}

impl TransportStream {
    pub fn open(path: &Path) -> Option<Self> {
        Some(Self { file: File::open(path).ok()?, last: None })
    }

    /// Forgets the last packet. Call it after a seek.
    pub fn reset_position(&mut self) {
        self.last = None;
    }

    /// Iterates over the transport packets and their positions, from the demuxer's `position` until sync is lost.
    fn packets_from(&self, position: u64) -> impl Iterator<Item = (u64, TransportPacket)> {
        let mut start = [SYNC_BYTE; (SYNC_CHECKS + 1) * PACKET_SIZES[2]];
        let is_read = self.file.read_at(&mut start, position).is_ok();
        // The demuxer's position can point at the extra bytes between two packets.
        let grids = PACKET_SIZES.into_iter().flat_map(|spacing| [(0, spacing), (spacing - PACKET_BYTES, spacing)]);
        let is_in_sync = |&(lead, spacing): &(usize, usize)| {
            is_read && (0..=SYNC_CHECKS).all(|count| start[lead + count * spacing] == SYNC_BYTE)
        };
        let (lead, spacing) = { grids }.find(is_in_sync).unwrap_or((0, PACKET_BYTES));
        (position..position + BYTES_SEARCHED).step_by(spacing).map_while(move |at| {
            let mut bytes = [0; PACKET_BYTES];
            self.file.read_exact_at(&mut bytes, at + lead as u64).ok()?;
            (bytes[0] == SYNC_BYTE).then_some((at, TransportPacket(bytes)))
        })
    }

    /// Finds the first break in the continuity counter, starting with the picture at `position`.
    pub fn find_loss(&self, position: u64) -> Loss {
        let mut packets = self.packets_from(position);
        let Some((_, mut previous)) = packets.next() else { return Loss::Within(position) };
        let pid = previous.pid();
        let mut picture = position;
        let mut pictures = 1;
        for (at, packet) in packets.filter(|(_, packet)| packet.pid() == pid && !packet.payload().is_empty()) {
            let follows = packet.counter() == (previous.counter() + 1) % 16;
            if !follows && packet.starts_pes() && previous.has_adaptation_field() {
                return Loss::Before(at);
            } else if !follows || previous.has_error() {
                return Loss::Within(picture);
            } else if packet.starts_pes() && pictures == PICTURES_SEARCHED {
                return Loss::Within(position);
            } else if packet.starts_pes() {
                picture = at;
                pictures += 1;
            }
            previous = packet;
        }
        Loss::Within(picture)
    }

    /// Returns the packets to output in place of `packet`, the demuxer's next picture.
    ///
    /// A video PES packet ends only where the next one on its PID starts. When the video moves to another PID, FFmpeg
    /// therefore holds the last picture back until the end of the file. This method reads that picture at its proper
    /// position, and drops FFmpeg's late copy.
    pub fn put_in_order(&mut self, packet: Packet) -> Vec<Packet> {
        let Some((position, pid)) = packet.position().and_then(|at| Some((at, self.packets_from(at).next()?.1.pid())))
        else {
            return vec![packet];
        };
        let mut ordered = match self.last {
            Some((last, _)) if position < last => return Vec::new(),
            Some((last, old_pid)) if pid != old_pid => self.pictures_between(last, position, old_pid),
            _ => Vec::new(),
        };
        self.last = Some((position, pid));
        ordered.push(packet);
        ordered
    }

    /// Reads the PES packets on `pid` that start between the byte offsets `after` and `before`.
    fn pictures_between(&self, after: u64, before: u64, pid: u16) -> Vec<Packet> {
        let mut found: Vec<(u64, Vec<u8>)> = Vec::new();
        let packets = self.packets_from(after).skip(1).take_while(|(at, _)| *at < before);
        for (at, packet) in packets.filter(|(_, packet)| packet.pid() == pid) {
            if packet.starts_pes() {
                found.push((at, Vec::new()));
            }
            if let Some((_, bytes)) = found.last_mut() {
                bytes.extend(packet.payload());
            }
        }
        found.iter().filter_map(|(at, bytes)| parse_pes(*at, bytes)).collect()
    }
}

/// Parses a PES packet (H.222.0, section 2.4.3.6).
fn parse_pes(position: u64, pes: &[u8]) -> Option<Packet> {
    let [0, 0, 1, _, _, _, _, flags, header_bytes, ref rest @ ..] = *pes else { return None };
    let (header, payload) = rest.split_at_checked(header_bytes.into())?;
    let stamp = |field: usize| {
        let [a, b, c, d, e] = header.as_chunks::<5>().0.get(field)?.map(i64::from);
        Some((a >> 1 & 7) << 30 | b << 22 | (c >> 1) << 15 | d << 7 | e >> 1)
    };
    let presentation = stamp(0).filter(|_| flags & 0x80 != 0);
    let mut packet = Packet::from_bytes(payload);
    packet.0.set_position(position as isize);
    packet.0.set_pts(presentation);
    packet.0.set_dts(stamp(1).filter(|_| flags & 0x40 != 0).or(presentation));
    Some(packet).filter(|_| !payload.is_empty())
}
