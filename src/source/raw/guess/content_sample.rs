//! Reads the parts of a file that the guess looks at. The amount read does not grow with the file.

use std::fs::File;
use std::io;

use crate::sys::files::read_exact_at;

/// A probe is a run of this many bytes. It holds whole pixels in every format, and enough of them for an average.
pub const PROBE_BYTES: usize = 96;
/// There are few windows, because each costs a seek on a cold disk.
const WINDOWS: u64 = 128;
const PROBES_PER_WINDOW: u64 = 12;
/// No longer pitch can be found. A window's probes are also spread over at most this many bytes.
const MAX_PITCH: u64 = 1 << 16;
/// A file of more than twice this length gets half of its windows in this many leading bytes, in case the rest is
/// blank.
const HEAD_BYTES: u64 = 32 << 20;

/// The content of a file is everything after its header.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub file: &'a File,
    pub start: u64,
    pub length: u64,
}

impl Content<'_> {
    /// Reads `count` bytes, or fewer at the end of the content.
    pub fn read(&self, position: u64, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length.saturating_sub(position).min(count as u64) as usize];
        read_exact_at(self.file, &mut bytes, self.start.saturating_add(position))?;
        Ok(bytes)
    }
}

/// A window is a contiguous part of the file. Its probes lie near its start, so that a whole row follows each.
pub struct Window {
    pub position: u64,
    pub bytes: Vec<u8>,
    /// The offset of each probe in `bytes`.
    pub probes: Vec<usize>,
}

/// The windows are spread over the whole file. Every candidate is scored on the same probes, so that sampling noise
/// favours none.
pub struct ContentSample {
    pub windows: Vec<Window>,
    /// The longest pitch worth searching for, in bytes.
    pub max_pitch: usize,
}

impl ContentSample {
    pub fn read(content: Content<'_>) -> io::Result<Self> {
        // One frame of 4-byte pixels, eight times as wide as high, has rows this long.
        let max_pitch = (content.length.saturating_mul(32).isqrt()).min(MAX_PITCH) as usize;
        // The very start may be a header.
        let first = (content.length / 32).min(4096);
        let regions = match content.length {
            length if length > 2 * HEAD_BYTES => vec![(first, HEAD_BYTES), (HEAD_BYTES, length)],
            length => vec![(first, length)],
        };
        let count = WINDOWS / regions.len() as u64;
        // Even spacing would fall on the same place in every frame.
        let mut random = fastrand::Rng::with_seed(0);
        let unit = PROBE_BYTES as u64;
        let mut windows = Vec::new();
        for (start, end) in regions {
            let spacing = (end - start) / count;
            let span = spacing.min(MAX_PITCH);
            for index in 0..count {
                let position = (start + index * spacing + random.u64(0..=spacing - span)) / unit * unit;
                let bytes = content.read(position, span as usize + max_pitch + PROBE_BYTES)?;
                let mut probes: Vec<_> = (0..PROBES_PER_WINDOW)
                    .map(|probe| ((probe * span + random.u64(0..=span)) / PROBES_PER_WINDOW / unit * unit) as usize)
                    .filter(|probe| probe + PROBE_BYTES <= bytes.len())
                    .collect();
                probes.dedup();
                // Holes in a sparse file would only dilute the statistics.
                if bytes.iter().any(|&byte| byte != 0) {
                    windows.push(Window { position, bytes, probes });
                }
            }
        }
        Ok(Self { windows, max_pitch })
    }

    pub fn probes(&self) -> impl Iterator<Item = &[u8]> {
        self.windows.iter().flat_map(|window| window.probes.iter().map(|&at| &window.bytes[at..][..PROBE_BYTES]))
    }
}
