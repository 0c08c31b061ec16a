//! The parts of a file that a guess looks at. Their amount does not grow with the file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Bytes in a probe: whole pixels of every format, and enough of them for an average.
pub const PROBE_BYTES: usize = 96;
/// Few, because each costs a seek on a cold disk.
const WINDOWS: u64 = 128;
const PROBES_PER_WINDOW: u64 = 12;
/// The longest row that can be found, and the most that a window's probes are spread over.
const MAX_REACH: u64 = 1 << 16;
/// A longer file gets half of its windows within this many bytes, in case the rest is blank.
const OPENING: u64 = 32 << 20;

/// The samples of a file: all that follows its header.
#[derive(Clone, Copy)]
pub struct Content<'a> {
    pub file: &'a File,
    pub start: u64,
    pub length: u64,
}

impl Content<'_> {
    /// Up to `count` bytes, fewer at the end.
    pub fn read(&self, position: u64, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.length.saturating_sub(position).min(count as u64) as usize];
        self.file.read_exact_at(&mut bytes, self.start.saturating_add(position))?;
        Ok(bytes)
    }
}

/// A run of the file, with probes near its start and room for a row after each.
pub struct Window {
    pub position: u64,
    pub bytes: Vec<u8>,
    /// Where each probe starts in `bytes`.
    pub probes: Vec<usize>,
}

/// Windows all over the file. Every reading is judged on the same probes, so that chance favours none.
pub struct Excerpt {
    pub windows: Vec<Window>,
    /// The longest row worth looking for, in bytes.
    pub reach: usize,
}

impl Excerpt {
    pub fn read(content: Content<'_>) -> io::Result<Self> {
        // One frame of 4-byte pixels, eight times as wide as high, has rows this long.
        let reach = (content.length.saturating_mul(32).isqrt()).min(MAX_REACH) as usize;
        // The very start may be a header.
        let first = (content.length / 32).min(4096);
        let stretches = match content.length {
            length if length > 2 * OPENING => vec![(first, OPENING), (OPENING, length)],
            length => vec![(first, length)],
        };
        let count = WINDOWS / stretches.len() as u64;
        // Even spacing would fall on the same place in every frame.
        let mut random = fastrand::Rng::with_seed(0);
        let (unit, mut windows) = (PROBE_BYTES as u64, Vec::new());
        for (start, end) in stretches {
            let spacing = (end - start) / count;
            let span = spacing.min(MAX_REACH);
            for index in 0..count {
                let position = (start + index * spacing + random.u64(0..=spacing - span)) / unit * unit;
                let bytes = content.read(position, span as usize + reach + PROBE_BYTES)?;
                let mut probes: Vec<_> = (0..PROBES_PER_WINDOW)
                    .map(|probe| ((probe * span + random.u64(0..=span)) / PROBES_PER_WINDOW / unit * unit) as usize)
                    .filter(|probe| probe + PROBE_BYTES <= bytes.len())
                    .collect();
                probes.dedup();
                // Holes in a sparse file would only water down what the rest says.
                if bytes.iter().any(|&byte| byte != 0) {
                    windows.push(Window { position, bytes, probes });
                }
            }
        }
        Ok(Self { windows, reach })
    }

    pub fn probes(&self) -> impl Iterator<Item = &[u8]> {
        self.windows.iter().flat_map(|window| window.probes.iter().map(|&at| &window.bytes[at..][..PROBE_BYTES]))
    }
}
