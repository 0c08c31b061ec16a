//! Changing, while it plays, how an input's samples are read.

use std::fmt::Display;

use strum::VariantArray;

use crate::frame::Frame;
use crate::media::color::{Color, ColorSettings, ColorTags, Origin, Sourced};
use crate::player::{Change, ColorCommand, Reply};

/// Changes `settings`, for the input that `frame` is on screen from.
pub fn apply(command: ColorCommand, settings: &mut ColorSettings, frame: &Frame) -> Reply {
    let mut edit = TagEdit { settings, frame };
    Some(match command {
        ColorCommand::Matrix(change) => edit.apply("Matrix", change, |color| color.matrix, |tags| &mut tags.matrix),
        ColorCommand::Range(change) => edit.apply("Range", change, |color| color.range, |tags| &mut tags.range),
        ColorCommand::Siting(change) => edit.apply("Siting", change, |color| color.siting, |tags| &mut tags.siting),
        ColorCommand::Transfer(change) => {
            edit.apply("Transfer", change, |color| color.transfer, |tags| &mut tags.transfer)
        }
        ColorCommand::Primaries(change) => {
            edit.apply("Primaries", change, |color| color.primaries, |tags| &mut tags.primaries)
        }
        ColorCommand::ChromaFilter(change) => {
            settings.chroma = change.cycle(settings.chroma);
            format!("Chroma filter: {}", settings.chroma)
        }
        ColorCommand::ToggleToneMapping => {
            settings.tone_map = !settings.tone_map;
            format!("Tone mapping: {}", tone_mapping_effect(&frame.color(settings)))
        }
        ColorCommand::Levels(levels) => {
            settings.levels = levels;
            return None;
        }
        ColorCommand::Reset => {
            *settings = ColorSettings::default();
            "Colour as the file says".into()
        }
    })
}

/// What the setting for tone mapping comes to for this colour.
pub fn tone_mapping_effect(color: &Color) -> &'static str {
    match (color.tone_map, color.is_tone_mapped()) {
        (false, _) => "off",
        (true, false) => "not needed",
        (true, true) => "to BT.709 SDR",
    }
}

struct TagEdit<'a> {
    settings: &'a mut ColorSettings,
    frame: &'a Frame,
}

impl TagEdit<'_> {
    /// Choosing what would be used anyway removes the override, so that the file has the say again.
    fn apply<T: Copy + PartialEq + Display + VariantArray>(
        &mut self,
        name: &str,
        change: Change<T>,
        used: fn(Color) -> Sourced<T>,
        slot: fn(&mut ColorTags) -> &mut Option<Sourced<T>>,
    ) -> String {
        let value = change.cycle(used(self.frame.color(self.settings)).value);
        *slot(&mut self.settings.overrides) = None;
        if used(self.frame.color(self.settings)).value != value {
            *slot(&mut self.settings.overrides) = Some(Origin::Option.says(value));
        }
        format!("{name}: {value} ({})", used(self.frame.color(self.settings)).from.phrase())
    }
}
