//! Measures whether a candidate's planes begin and end where the content does.
//!
//! At each side of a plane lies padding, another plane or the other end of a row, so the samples jump there. A plane
//! that is looked for in the wrong place has a side in the middle of the picture or of the padding, where they do not.

use std::collections::HashMap;
use std::io;

use super::candidate::{Candidate, CandidateView, period, spread};
use super::content_sample::Content;
use super::roughness::{bits, mean};
use super::storage::SampleStorage;
use crate::media::format::Size;

/// The left and the right side are looked at in this many rows.
const ROWS: u32 = 12;
/// Of the top and the bottom, at most this many bytes are looked at.
const LONGEST_SIDE: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PlaneRectangle {
    start: u64,
    pitch: u64,
    row_bytes: usize,
    rows: u32,
    /// Samples this many bytes and rows apart are of the same component.
    steps: [usize; 2],
}

/// Many candidates share a plane, so each is measured once.
pub struct Borders<'a> {
    content: Content<'a>,
    known: HashMap<PlaneRectangle, f32>,
}

impl<'a> Borders<'a> {
    pub fn new(content: Content<'a>) -> Self {
        Self { content, known: HashMap::new() }
    }

    /// Scores from 0 to 1 how many of the sides show, in the first, the second and the last frame.
    pub fn of(&mut self, candidate: Candidate) -> io::Result<f32> {
        let last = candidate.frames(self.content).saturating_sub(1);
        let mut frames = vec![0, last.min(1), last];
        frames.dedup();
        Ok(mean(frames.into_iter().map(|frame| self.of_frame(candidate, frame)).collect::<io::Result<Vec<_>>>()?))
    }

    pub fn of_frame(&mut self, candidate: Candidate, frame: u64) -> io::Result<f32> {
        let (format, layout, mut scores) = (candidate.format(), candidate.layout, Vec::new());
        for (plane, &pitch) in layout.pitches().iter().enumerate() {
            let rectangle = PlaneRectangle {
                start: CandidateView { content: self.content, candidate }.position(frame, plane, 0),
                pitch: pitch as u64,
                row_bytes: layout.row(plane, 0).len(),
                rows: format.rows(plane, layout.size()) as u32,
                steps: [format.row_bytes(plane, Size::new(4, 1).expect("within the limits")), period(format)],
            };
            if !self.known.contains_key(&rectangle) {
                let score = self.measure(rectangle, SampleStorage::of(format))?;
                self.known.insert(rectangle, score);
            }
            scores.push(self.known[&rectangle]);
        }
        // Chroma counts as much as luma, however many planes it has.
        Ok(if scores.len() > 1 { scores[0].midpoint(mean(scores[1..].iter().copied())) } else { scores[0] })
    }

    fn measure(&self, plane: PlaneRectangle, storage: SampleStorage) -> io::Result<f32> {
        let PlaneRectangle { start, pitch, row_bytes, rows, steps: [across, down] } = plane;
        let row = |y: u32| (start + u64::from(y) * pitch) as i64;
        // Returns how much more the bytes at `edge` differ from those outside than from those further in.
        let jump = |edge: i64, inward: i64, length: usize| -> io::Result<Option<f32>> {
            let read =
                |at: i64| self.content.read(at.try_into().unwrap_or(u64::MAX), length).map(|it| storage.to_8_bit(&it));
            let (outside, own, inside) = (read(edge - inward)?, read(edge)?, read(edge + inward)?);
            Ok((outside.len() >= own.len()).then(|| bits(&own, &outside) - bits(&own, &inside)))
        };
        // The ends of the file are borders too.
        let clarity = |jump: Option<f32>| jump.map_or(1.0, |jump| ((jump - 0.2) / 0.6).clamp(0.0, 1.0));
        let upright = |x: usize, inward: i64| -> io::Result<f32> {
            let jumps = spread(rows, ROWS).map(|y| jump(row(y) + x as i64, inward, across));
            Ok(clarity(Some(mean(jumps.collect::<io::Result<Vec<_>>>()?.into_iter().flatten()))))
        };
        let (length, downward) = (row_bytes.min(LONGEST_SIDE), (pitch * down as u64) as i64);
        Ok(mean([
            clarity(jump(row(0), downward, length)?),
            clarity(jump(row(rows - 1), -downward, length)?),
            upright(0, across as i64)?,
            upright(row_bytes.saturating_sub(across), -(across as i64))?,
        ]))
    }
}
