//! Falls back on the system's fonts for characters that the built-in ones lack. None is looked for until it is needed.

use std::collections::HashSet;
use std::process::Command;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Sender};
use std::{fs, mem};

use ab_glyph::{Font, FontRef};
use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::{Context, FontData, FontFamily, FontId, FullOutput, Plugin, Shape};

use crate::base::{OwnedThread, Result};

/// Collects the characters that are drawn, so that no widget has to.
#[derive(Default)]
struct Characters {
    seen: HashSet<char>,
    new: Vec<char>,
}

impl Plugin for Characters {
    fn debug_name(&self) -> &'static str {
        "characters"
    }

    fn output_hook(&mut self, output: &mut FullOutput) {
        for clipped in &output.shapes {
            let Shape::Text(text) = &clipped.shape else { continue };
            let characters = text.galley.text().chars();
            self.new.extend(characters.filter(|&character| !character.is_ascii() && self.seen.insert(character)));
        }
    }
}

pub struct FallbackFonts {
    /// It comes first, because the thread ends only once this is dropped.
    missing: Sender<char>,
    _thread: OwnedThread,
}

impl FallbackFonts {
    pub fn new(context: &Context) -> Result<Self> {
        context.add_plugin(Characters::default());
        let ((missing, wanted), context) = (mpsc::channel(), context.clone());
        let thread = OwnedThread::spawn("fonts", move |should_stop| {
            let mut covered = HashSet::new();
            for character in wanted.iter().take_while(|_| !should_stop.load(Ordering::Relaxed)) {
                if !covered.contains(&character)
                    && let Some((font, characters)) = font_with(character)
                {
                    covered.extend(characters);
                    context.add_font(font);
                    context.request_repaint();
                }
            }
        })?;
        Ok(Self { missing, _thread: thread })
    }

    /// Has a font found for each character that the last pass drew as a box.
    pub fn request_missing(&self, context: &Context) {
        for character in context.with_plugin(|drawn: &mut Characters| mem::take(&mut drawn.new)).unwrap_or_default() {
            if !context.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), character)) {
                self.missing.send(character).ok();
            }
        }
    }
}

/// The font that Fontconfig prefers for the character in the user's locale, and all the characters that it has.
fn font_with(character: char) -> Option<(FontInsert, Vec<char>)> {
    let pattern = format!("sans-serif:outline=true:color=false:charset={:x}", u32::from(character));
    let answer = Command::new("fc-match").args(["--format", "%{index} %{file}", &pattern]).output().ok()?.stdout;
    let answer = str::from_utf8(&answer).ok()?;
    let (index, file) = answer.split_once(' ')?;
    // The high half of the index names an instance of a variable font.
    let index = index.parse::<u32>().ok()? & 0xffff;
    let bytes = fs::read(file).ok()?;
    // egui panics on a font that does not parse, and Fontconfig answers even if no font has the character.
    let font = FontRef::try_from_slice_and_index(&bytes, index).ok().filter(|font| font.glyph_id(character).0 != 0)?;
    let characters = font.codepoint_ids().map(|(_, character)| character).collect();
    let families = [FontFamily::Proportional, FontFamily::Monospace]
        .map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
    let data = FontData { index, ..FontData::from_owned(bytes) };
    Some((FontInsert::new(answer, data, families.into()), characters))
}
