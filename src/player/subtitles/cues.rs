//! The lines and pictures of one track that have been read so far.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Duration;

use super::sprites;
use crate::media::time::Time;
use crate::player::render::Sprite;
use crate::sys::ass::{Page, Typesetter};
use crate::sys::ffmpeg::subtitles::Subtitle;

/// A track inside a video is read in chunks of this length.
const CHUNK: Duration = Duration::from_secs(4);
/// A line of text that has no end stays this long.
const USUAL_LENGTH: Duration = Duration::from_secs(4);
/// An event has this many fields before its text.
const FIELDS_BEFORE_TEXT: usize = 8;

pub fn chunk_of(time: Time) -> i64 {
    time.nanos().div_euclid(CHUNK.as_nanos() as i64)
}

pub fn start_of(chunk: i64) -> Time {
    Time::from_nanos(chunk.saturating_mul(CHUNK.as_nanos() as i64))
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Line {
    /// The start and the end, in milliseconds as libass has them.
    span: [i64; 2],
    /// The event without its first field, which counts the lines since the last seek.
    event: String,
}

/// What was last drawn.
pub struct Drawn {
    page: Page,
    /// It is set for bitmaps.
    start: Option<Time>,
    pub sprites: Rc<[Sprite]>,
}

#[derive(Default)]
pub struct Cues {
    pub typesetter: Option<Typesetter>,
    /// The track has no styles of its own, so its letters are not stretched with the picture.
    pub is_plain: bool,
    pub read_chunks: BTreeSet<i64>,
    lines: Vec<Line>,
    known_lines: HashSet<Line>,
    /// Each replaces the one before. One with no bitmap clears the screen.
    pictures: BTreeMap<Time, Subtitle>,
}

/// A frame's time may fall a little short of the millisecond that a line is timed to.
fn millis(time: Time) -> i64 {
    time.nanos().saturating_add(500_000).div_euclid(1_000_000)
}

impl Cues {
    pub fn add_picture(&mut self, subtitle: Subtitle) {
        self.pictures.insert(subtitle.start, subtitle);
    }

    pub fn add_lines(&mut self, subtitle: &Subtitle) {
        let span @ [start, end] = [subtitle.start, subtitle.end.unwrap_or(subtitle.start + USUAL_LENGTH)].map(millis);
        for event in &subtitle.events {
            let line = Line { span, event: event.split_once(',').unwrap_or_default().1.to_owned() };
            if self.known_lines.insert(line.clone()) {
                self.lines.push(line);
                if let Some(typesetter) = &mut self.typesetter {
                    typesetter.add(event, start, end - start);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.pictures.is_empty()
    }

    pub fn picture_bytes(&self) -> usize {
        self.pictures.values().flat_map(|picture| &picture.bitmaps).map(|bitmap| bitmap.indices.len()).sum()
    }

    /// Forgets the pictures that are more than `reach` chunks from `chunk`.
    pub fn forget_pictures_far_from(&mut self, chunk: i64, reach: i64) {
        self.pictures.retain(|&start, _| (chunk_of(start) - chunk).abs() <= reach);
        self.read_chunks.retain(|read| (read - chunk).abs() <= reach);
    }

    pub fn text_at(&self, time: Time) -> String {
        let mut lines: Vec<_> =
            self.lines.iter().filter(|line| (line.span[0]..line.span[1]).contains(&millis(time))).collect();
        lines.sort_by_key(|line| line.span[0]);
        let texts = lines.iter().filter_map(|line| line.event.splitn(FIELDS_BEFORE_TEXT, ',').last()).map(plain);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// A picture before a chunk that has not been read may have been cleared there.
    fn picture_at(&self, time: Time) -> Option<&Subtitle> {
        let time = time.offset(500_000);
        let (&start, picture) = self.pictures.range(..=time).next_back()?;
        let is_unbroken = (chunk_of(start) + 1..chunk_of(time)).all(|chunk| self.read_chunks.contains(&chunk));
        (is_unbroken && picture.end.is_none_or(|end| time < end)).then_some(picture)
    }

    /// Returns `last` if that still holds.
    pub fn draw(&mut self, time: Time, page: Page, last: Option<Drawn>) -> Option<Drawn> {
        let last = last.filter(|last| last.page == page);
        if let Some(typesetter) = &mut self.typesetter {
            let (glyphs, has_changed) = typesetter
                .render(if self.is_plain { Page { stored_sides: page.sides, ..page } } else { page }, millis(time));
            let draw = || Drawn { page, start: None, sprites: sprites::of_glyphs(&glyphs).into() };
            return Some(last.filter(|_| !has_changed).unwrap_or_else(draw));
        }
        let picture = self.picture_at(time)?;
        let draw = || Drawn { page, start: Some(picture.start), sprites: sprites::of_bitmaps(picture, page).into() };
        Some(last.filter(|last| last.start == Some(picture.start)).unwrap_or_else(draw))
    }
}

/// Takes the override tags and the drawings out of an event's text.
fn plain(text: &str) -> String {
    let (mut words, mut rest, mut is_drawing) = (String::new(), text, false);
    while let Some((before, tagged)) = rest.split_once('{')
        && let Some((tags, after)) = tagged.split_once('}')
    {
        words += if is_drawing { "" } else { before };
        let mut scales = tags.split('\\').filter_map(|tag| tag.strip_prefix('p')?.trim().parse::<u32>().ok());
        is_drawing = scales.next_back().map_or(is_drawing, |scale| scale > 0);
        rest = after;
    }
    words += if is_drawing { "" } else { rest };
    words.replace("\\N", "\n").replace("\\n", "\n").replace("\\h", " ").trim().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_text_has_no_tags_and_no_drawings() {
        assert_eq!(
            super::plain(r"{\pos(1,2)\i1}One, {\i0}two\Nthree{\p1}m 0 0 l 9 9{\p0} {four"),
            "One, two\nthree {four"
        );
    }
}
