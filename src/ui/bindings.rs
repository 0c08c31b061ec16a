//! The bindings of keys and of the mouse, which the window, the menu and the help all use.

use std::fmt;
use std::str::FromStr;

use strum::VariantArray;
use winit::keyboard::{Key, ModifiersState, NamedKey};

use super::actions::Action;

#[rustfmt::skip]
const NAMED_KEYS: [(&str, NamedKey); 27] = {
    use NamedKey::*;
    [
        ("Space", Space), ("Left", ArrowLeft), ("Right", ArrowRight), ("Up", ArrowUp), ("Down", ArrowDown),
        ("Home", Home), ("End", End), ("PageUp", PageUp), ("PageDown", PageDown), ("Backspace", Backspace),
        ("Delete", Delete), ("Insert", Insert), ("Enter", Enter), ("Tab", Tab), ("Esc", Escape),
        ("F1", F1), ("F2", F2), ("F3", F3), ("F4", F4), ("F5", F5), ("F6", F6),
        ("F7", F7), ("F8", F8), ("F9", F9), ("F10", F10), ("F11", F11), ("F12", F12),
    ]
};

#[rustfmt::skip]
const MEDIA_KEYS: [(&str, NamedKey); 11] = {
    use NamedKey::*;
    [
        ("MediaPlay", MediaPlay), ("MediaPause", MediaPause), ("MediaPlayPause", MediaPlayPause), ("MediaStop", MediaStop),
        ("MediaPrevious", MediaTrackPrevious), ("MediaNext", MediaTrackNext), ("MediaRewind", MediaRewind),
        ("MediaFastForward", MediaFastForward), ("VolumeDown", AudioVolumeDown), ("VolumeUp", AudioVolumeUp),
        ("VolumeMute", AudioVolumeMute),
    ]
};

/// What the mouse can do on the picture. Dragging always pans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Gesture {
    MouseLeft,
    MouseMiddle,
    MouseRight,
    MouseBack,
    MouseForward,
    DoubleClick,
    WheelUp,
    WheelDown,
    WheelLeft,
    WheelRight,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Trigger {
    Key(Key),
    Mouse(Gesture),
}

const MODIFIERS: [(&str, ModifiersState); 4] = [
    ("Ctrl", ModifiersState::CONTROL),
    ("Alt", ModifiersState::ALT),
    ("Super", ModifiersState::SUPER),
    ("Shift", ModifiersState::SHIFT),
];

/// A key or a gesture of the mouse, with its modifiers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chord {
    trigger: Trigger,
    modifiers: ModifiersState,
}

impl Chord {
    /// Shift is already part of a character, and which characters need it differs between keyboards.
    pub fn new(key: Key, mut modifiers: ModifiersState) -> Self {
        if matches!(key, Key::Character(_)) {
            modifiers.remove(ModifiersState::SHIFT);
        }
        Self { trigger: Trigger::Key(key), modifiers }
    }

    /// Whether it is on every keyboard.
    fn is_typed(&self) -> bool {
        matches!(&self.trigger, Trigger::Key(key) if MEDIA_KEYS.iter().all(|(_, media)| key != media))
    }
}

/// A character, or the name of a key or a gesture, after any of `Ctrl+`, `Alt+`, `Super+` and `Shift+`.
impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut rest, mut modifiers) = (text, ModifiersState::empty());
        while let Some((word, after)) = rest.split_once('+')
            && let Some((_, modifier)) = MODIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))
        {
            rest = after;
            modifiers |= *modifier;
        }
        if let Ok(gesture) = rest.parse() {
            return Ok(Self { trigger: Trigger::Mouse(gesture), modifiers });
        }
        let key = match NAMED_KEYS.iter().chain(&MEDIA_KEYS).find(|(name, _)| name.eq_ignore_ascii_case(rest)) {
            Some(&(_, named)) => Key::Named(named),
            None if rest.chars().count() != 1 || rest.trim().is_empty() => {
                let names = NAMED_KEYS[..15].iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
                return Err(format!(
                    "'{text}' is not a key; write one character, or one of {names}, F1 to F12, or a name such as MediaPlay, MouseMiddle or WheelUp"
                ));
            }
            None if !modifiers.shift_key() => Key::Character(rest.into()),
            None if rest.chars().all(char::is_alphabetic) => Key::Character(rest.to_uppercase().into()),
            None => return Err(format!("'{text}' depends on the keyboard; write the character that it types")),
        };
        Ok(Self::new(key, modifiers))
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        MODIFIERS
            .iter()
            .filter(|(_, held)| self.modifiers.contains(*held))
            .try_for_each(|(name, _)| write!(f, "{name}+"))?;
        match &self.trigger {
            Trigger::Mouse(gesture) => gesture.fmt(f),
            Trigger::Key(key) => {
                let name = NAMED_KEYS.iter().chain(&MEDIA_KEYS).find(|(_, named)| key == named).map(|(name, _)| *name);
                f.write_str(name.or(key.to_text()).unwrap_or_default())
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Bindings(Vec<(Chord, Action)>);

impl Default for Bindings {
    fn default() -> Self {
        let bound =
            |&action: &Action| action.default_keys().iter().map(move |key| (key.parse().expect("a valid key"), action));
        Self(Action::VARIANTS.iter().flat_map(bound).collect())
    }
}

impl Bindings {
    /// Replaces the binding of `chord`. `None` unbinds it.
    pub fn bind(&mut self, chord: Chord, action: Option<Action>) {
        self.0.retain(|(bound, _)| *bound != chord);
        self.0.extend(action.map(|action| (chord, action)));
    }

    pub fn action(&self, chord: &Chord) -> Option<Action> {
        self.0.iter().find(|(bound, _)| bound == chord).map(|(_, action)| *action)
    }

    /// Modifiers that are not bound with a gesture make no difference to it.
    pub fn action_of_gesture(&self, gesture: Gesture, modifiers: ModifiersState) -> Option<Action> {
        let with = |modifiers| self.action(&Chord { trigger: Trigger::Mouse(gesture), modifiers });
        with(modifiers).or_else(|| with(ModifiersState::empty()))
    }

    /// For each action: its name in the config file, all that is bound to it, and what it does.
    pub fn listing(&self) -> Vec<[String; 3]> {
        let row = |&action: &Action| [action.to_string(), self.print(action, |_| true), action.help().into()];
        Action::VARIANTS.iter().map(row).collect()
    }

    /// The keys for `action` as they are printed, without media keys.
    pub fn keys(&self, action: Action) -> String {
        self.print(action, Chord::is_typed)
    }

    /// Each gesture of the mouse that is bound, as it is printed.
    pub fn gestures(&self) -> impl Iterator<Item = (String, Action)> {
        let of_mouse = self.0.iter().filter(|(chord, _)| matches!(chord.trigger, Trigger::Mouse(_)));
        of_mouse.map(|(chord, action)| (chord.to_string(), *action))
    }

    fn print(&self, action: Action, is_wanted: fn(&Chord) -> bool) -> String {
        let chords = self.0.iter().filter(|(chord, bound)| *bound == action && is_wanted(chord));
        chords.map(|(chord, _)| chord.to_string()).collect::<Vec<_>>().join("  ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_default_key_is_bound_twice() {
        let bindings = Bindings::default();
        for (chord, action) in &bindings.0 {
            assert_eq!(bindings.action(chord), Some(*action), "{chord}");
        }
    }

    #[test]
    fn keys_are_written_as_people_write_them() {
        let printed = |text: &str| text.parse::<Chord>().map(|chord| chord.to_string());
        assert_eq!(printed("shift+CTRL+left").unwrap(), "Ctrl+Shift+Left");
        assert_eq!(printed("Shift+s").unwrap(), "S");
        assert_eq!(printed("Ctrl++").unwrap(), "Ctrl++");
        assert!(printed("Shift+1").is_err() && printed("Hyper+x").is_err() && printed("").is_err());
    }
}
