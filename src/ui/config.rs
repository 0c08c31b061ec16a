//! The config file: defaults for the player's options, and keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use super::bindings::{Bindings, Chord};
use crate::base::{Error, Result};
use crate::decode::{Backend, DecoderChoice};
use crate::player::render::Scaling;
use crate::player::subtitles::Codepage;
use crate::process::deinterlace::Deinterlace;

/// The newest layout of the file. A file that names none has the first.
const FORMAT_VERSION: u32 = 1;

/// Each default applies when the option of the same name is not given.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Defaults {
    pub decoder: Option<DecoderChoice>,
    pub backend: Option<Backend>,
    pub gpu: Option<u32>,
    pub decoders: Option<std::num::NonZeroU8>,
    #[serde(deserialize_with = "byte_size")]
    pub cache: Option<ByteSize>,
    pub deinterlace: Option<Deinterlace>,
    pub scale: Option<Scaling>,
    #[serde(deserialize_with = "codepage")]
    pub sub_codepage: Option<Codepage>,
    pub no_resume_playback: bool,
    #[serde(deserialize_with = "percentage")]
    pub volume: Option<u8>,
    pub mute: bool,
    pub no_audio: bool,
    pub no_rotate: bool,
    pub paused: bool,
    #[serde(rename = "loop")]
    pub loops: bool,
    pub fullscreen: bool,
    pub quit_at_end: bool,
    pub save_folder: Option<PathBuf>,
}

fn byte_size<'de, D: Deserializer<'de>>(value: D) -> Result<Option<ByteSize>, D::Error> {
    String::deserialize(value)?
        .parse()
        .map(Some)
        .map_err(|_| de::Error::custom("expected a size such as \"512MiB\" or \"2GiB\""))
}

fn codepage<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Codepage>, D::Error> {
    String::deserialize(value)?.parse().map(Some).map_err(de::Error::custom)
}

fn percentage<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u8>, D::Error> {
    u8::deserialize(value)
        .ok()
        .filter(|&value| value <= 100)
        .map(Some)
        .ok_or_else(|| de::Error::custom("expected 0 to 100"))
}

/// The version is parsed alone first, because a newer file may hold unknown fields.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConfigFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    defaults: Defaults,
    #[serde(default)]
    keys: BTreeMap<Spanned<String>, Spanned<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub defaults: Defaults,
    pub bindings: Bindings,
}

impl Config {
    /// Reads `path`, or else `lumaplay/config.toml` in the XDG config folder if that is there.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let usual = dirs::config_dir().map(|folder| folder.join("lumaplay/config.toml")).filter(|path| path.exists());
        let Some(path) = path.or(usual.as_deref()) else { return Ok(Self::default()) };
        let text = fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => Error::input(path, "it is not UTF-8 text; save it as UTF-8"),
            _ => Error::io(path)(error),
        })?;
        Self::parse(&text).map_err(|(byte, mistake)| {
            let line = 1 + text.as_bytes()[..byte].iter().filter(|&&byte| byte == b'\n').count();
            Error::input(path, format!("line {line}: {mistake}"))
        })
    }

    /// An error holds the byte offset of the mistake and its description.
    fn parse(text: &str) -> Result<Self, (usize, String)> {
        let located =
            |error: toml::de::Error| (error.span().map_or(0, |span| span.start), error.message().replace('\n', "; "));
        let Versioned { version } = toml::from_str(text).map_err(located)?;
        if let Some(version) = version.filter(|version| *version.get_ref() > FORMAT_VERSION) {
            return Err((
                version.span().start,
                format!("version {version} needs a newer lumaplay", version = version.get_ref()),
            ));
        }
        let ConfigFile { mut defaults, keys, .. } = toml::from_str(text).map_err(located)?;
        if let Some(inside_home) = defaults.save_folder.as_deref().and_then(|folder| folder.strip_prefix("~").ok()) {
            defaults.save_folder = dirs::home_dir().map(|home| home.join(inside_home));
        }

        let (mut bindings, mut seen) = (Bindings::default(), Vec::new());
        for (key, name) in keys {
            let chord: Chord = key.get_ref().parse().map_err(|mistake| (key.span().start, mistake))?;
            if seen.contains(&chord) {
                return Err((key.span().start, format!("{chord} is bound twice")));
            }
            let action = Some(name.get_ref()).filter(|name| *name != "none").map(|name| name.parse()).transpose();
            let unknown = |_| {
                (name.span().start, format!("'{}' is not an action; lumaplay --list-keys lists them", name.get_ref()))
            };
            bindings.bind(chord.clone(), action.map_err(unknown)?);
            seen.push(chord);
        }
        Ok(Self { defaults, bindings })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::actions::Action;

    fn load(bytes: impl AsRef<[u8]>) -> Result<Config> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        Config::load(Some(file.path()))
    }

    const SAMPLE: &str = "version = 1\n[defaults]\nvolume = 40\ncache = \"2GiB\"\n[keys]\nx = \"quit\"\nq = \"none\"\n";

    #[test]
    fn defaults_and_keys_are_read_however_the_editor_saved_them() {
        for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
            let Config { defaults, bindings } = load(text).unwrap();
            assert_eq!((defaults.volume, defaults.cache), (Some(40), Some(ByteSize::gib(2))));
            assert_eq!(bindings.keys(Action::Quit), "x");
            assert_eq!(bindings.keys(Action::Pause), "Space  p");
        }
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (right, wrong, expected) in [
            ("40", "140", "line 3: expected 0 to 100"),
            ("volume", "volum", "line 3: unknown field `volum`"),
            ("2GiB", "lots", "line 4: expected a size"),
            ("\"quit\"", "\"leave\"", "line 6: 'leave' is not an action"),
            ("\nq =", "\nqq =", "line 7: 'qq' is not a key"),
            ("[keys]", "[keys", "line 5:"),
            ("version = 1", "version = 2\nnew = 1", "line 1: version 2 needs a newer lumaplay"),
        ] {
            let message = load(SAMPLE.replace(right, wrong)).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        assert!(load(b"\xff\xfev\0").unwrap_err().to_string().contains("save it as UTF-8"));
    }
}
