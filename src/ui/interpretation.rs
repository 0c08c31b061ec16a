//! Changing, while it plays, how the samples are read and which view of them is shown.

use std::fmt::Display;

use strum::VariantArray;

use super::actions::Action;
use super::session::Session;
use crate::media::color::{
    Color, ColorSettings, ColorTags, Matrix, Origin, Primaries, Range, Siting, Sourced, Transfer,
};
use crate::process::convert::View;

pub const VIEWS: [(Action, View); 10] = [
    (Action::ViewNormal, View::Normal),
    (Action::ViewY, View::Y),
    (Action::ViewU, View::U),
    (Action::ViewV, View::V),
    (Action::ViewR, View::R),
    (Action::ViewG, View::G),
    (Action::ViewB, View::B),
    (Action::ViewOutOfRange, View::OutOfRange),
    (Action::ViewOutOfGamut, View::OutOfGamut),
    (Action::ViewError, View::Error),
];

/// Something that a file says about its colour, and the user can overrule.
pub struct Tag<T> {
    pub name: &'static str,
    pub used: fn(&Color) -> Sourced<T>,
    said: fn(&mut ColorTags) -> &mut Option<Sourced<T>>,
}

macro_rules! tag {
    ($name:literal, $field:ident) => {
        Tag { name: $name, used: |color| color.$field, said: |tags| &mut tags.$field }
    };
}

pub const MATRIX: Tag<Matrix> = tag!("Matrix", matrix);
pub const RANGE: Tag<Range> = tag!("Range", range);
pub const SITING: Tag<Siting> = tag!("Siting", siting);
pub const TRANSFER: Tag<Transfer> = tag!("Transfer", transfer);
pub const PRIMARIES: Tag<Primaries> = tag!("Primaries", primaries);

impl<T: Copy + PartialEq + Display + VariantArray> Tag<T> {
    /// Choosing what would be used anyway gives the say back to the file.
    pub fn set(&self, session: &mut Session, value: T) {
        *(self.said)(&mut session.options.source.color.overrides) = None;
        if color_of(session).is_some_and(|color| (self.used)(&color).value != value) {
            *(self.said)(&mut session.options.source.color.overrides) = Some(Origin::Option.says(value));
        }
        session.reconvert();
    }

    fn cycle(&self, session: &mut Session) -> Option<String> {
        self.set(session, after((self.used)(&color_of(session)?).value, 1));
        let Sourced { value, from } = (self.used)(&color_of(session)?);
        Some(format!("{}: {value} ({})", self.name, from.phrase()))
    }
}

/// That of the frame on screen.
pub fn color_of(session: &Session) -> Option<Color> {
    session.engine.showing().map(|showing| showing.frame.color(&session.options.source.color))
}

/// What the setting for tone mapping comes to for this colour.
pub fn tone_mapping(color: &Color) -> &'static str {
    match (color.tone_map, color.is_tone_mapped()) {
        (false, _) => "off",
        (true, false) => "not needed",
        (true, true) => "to BT.709 SDR",
    }
}

/// The variant `steps` further on, wrapping round.
fn after<T: Copy + PartialEq + VariantArray>(value: T, steps: isize) -> T {
    let at = T::VARIANTS.iter().position(|&variant| variant == value).expect("it is one of them");
    T::VARIANTS[(at as isize + steps).rem_euclid(T::VARIANTS.len() as isize) as usize]
}

/// Does `action` if it is one of these, and returns the answer to show, if it needs one.
pub fn perform(session: &mut Session, action: Action) -> Option<String> {
    let settings = &mut session.options.source.color;
    let answer = match action {
        Action::NextMatrix => MATRIX.cycle(session),
        Action::NextRange => RANGE.cycle(session),
        Action::NextSiting => SITING.cycle(session),
        Action::NextChromaFilter => {
            settings.chroma = after(settings.chroma, 1);
            Some(format!("Chroma filter: {}", settings.chroma))
        }
        Action::ToneMapping => {
            settings.tone_map ^= true;
            color_of(session).map(|color| format!("Tone mapping: {}", tone_mapping(&color)))
        }
        Action::ResetColor => {
            *settings = ColorSettings::default();
            Some("Colour as the file says".into())
        }
        // A view has its legend on screen for as long as it is shown.
        _ => {
            session.view = match action {
                Action::NextView => after(session.view, 1),
                Action::PreviousView => after(session.view, -1),
                _ => Some(VIEWS.iter().find(|(bound, _)| *bound == action)?.1)
                    .filter(|&view| view != session.view)
                    .unwrap_or_default(),
            };
            None
        }
    };
    session.reconvert();
    answer
}
