//! mpv's messages, and what each asks for.

use std::path::PathBuf;

use serde_json::{Value, json};
use strum::VariantNames;

use super::properties::Property;
use crate::media::time::Time;
use crate::player::{Change, Command, Goal, Snapshot};
use crate::ui::actions::Action;
use crate::ui::command::UiCommand;

/// Clients compare these texts, so they are mpv's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Failure {
    #[strum(to_string = "invalid parameter")]
    Parameter,
    #[strum(to_string = "property not found")]
    NoSuchProperty,
    #[strum(to_string = "property unavailable")]
    Unavailable,
    #[strum(to_string = "unsupported format for accessing property")]
    Format,
    #[strum(to_string = "error accessing property")]
    ReadOnly,
    #[strum(to_string = "error running command")]
    Command,
}

/// The commands of mpv's input system, which `command-list` names.
#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
enum Verb {
    Action,
    Add,
    Cycle,
    FrameBackStep,
    FrameStep,
    Loadfile,
    PlaylistNext,
    PlaylistPrev,
    Quit,
    QuitWatchLater,
    ScreenshotToFile,
    Seek,
    Set,
    SubAdd,
}

/// One line from a client.
pub struct RemoteMessage {
    /// The command's name and its arguments. A line that cannot be understood has none.
    pub words: Vec<Value>,
    /// A line of plain text, as in mpv's `input.conf`, has none and gets no reply.
    request_id: Option<Value>,
}

impl RemoteMessage {
    /// `line` is `None` if it was too long.
    pub fn parse(line: Option<&[u8]>) -> Self {
        let line = line.map(<[u8]>::trim_ascii);
        if let Some(text) = line.filter(|line| !line.starts_with(b"{")) {
            let words = shlex::split(&String::from_utf8_lossy(text)).unwrap_or_default();
            return Self { words: words.into_iter().map(Value::from).collect(), request_id: None };
        }
        let object: Value = line.and_then(|line| serde_json::from_slice(line).ok()).unwrap_or_default();
        let words = object["command"].as_array().cloned().unwrap_or_default();
        Self { words, request_id: Some(object.get("request_id").cloned().unwrap_or(0.into())) }
    }

    pub fn reply(&self, outcome: Result<Value, Failure>) -> Option<Value> {
        let request_id = self.request_id.as_ref()?;
        Some(match outcome {
            Ok(data) => json!({ "data": data, "request_id": request_id, "error": "success" }),
            Err(failure) => json!({ "request_id": request_id, "error": failure.to_string() }),
        })
    }
}

pub enum Call {
    Answer(Value),
    Execute(UiCommand),
    /// Does what the action's key does, with its answer on screen.
    Press(Action),
    Observe(i64, String),
    Unobserve(i64),
}

impl Call {
    pub fn parse(words: &[Value], snapshot: &Snapshot<'_>) -> Result<Self, Failure> {
        // These prefixes say how mpv shows a command's answer.
        let is_prefix = |word: &Value| word.as_str().is_some_and(|word| word == "no-osd" || word.starts_with("osd-"));
        let words = &words[words.iter().take_while(|word| is_prefix(word)).count()..];
        let (name, arguments) = words.split_first().ok_or(Failure::Parameter)?;
        let id = |id: &Value| id.as_i64().ok_or(Failure::Parameter);
        Ok(match (text(name)?, arguments) {
            ("get_property", [name]) => Self::Answer(get(name, snapshot)?),
            ("get_property_string", [name]) => Self::Answer(match get(name, snapshot)? {
                Value::Bool(flag) => if flag { "yes" } else { "no" }.into(),
                text @ Value::String(_) => text,
                other => other.to_string().into(),
            }),
            ("set_property" | "set_property_string", [name, value]) => {
                Self::Execute(property(name)?.set(value, snapshot)?.into())
            }
            ("observe_property", [number, name]) => Self::Observe(id(number)?, text(name)?.into()),
            ("unobserve_property", [number]) => Self::Unobserve(id(number)?),
            ("client_name", []) => Self::Answer("ipc".into()),
            (name, _) => Self::of_verb(name.parse().map_err(|_| Failure::Parameter)?, arguments, snapshot)?,
        })
    }

    fn of_verb(verb: Verb, arguments: &[Value], snapshot: &Snapshot<'_>) -> Result<Self, Failure> {
        let option = |at: usize, default| arguments.get(at).map_or(Ok(default), text);
        let path = |name: &Value| text(name).map(PathBuf::from);
        let command = match (verb, arguments) {
            (Verb::Action, [name]) => return text(name)?.parse().map(Self::Press).map_err(|_| Failure::Parameter),
            (Verb::Set, [name, value]) => property(name)?.set(value, snapshot)?,
            (Verb::Add, [name, rest @ ..]) => {
                let step = rest.first().map_or(Some(1.0), number).ok_or(Failure::Parameter)?;
                property(name)?.set(&(get(name, snapshot)?.as_f64().ok_or(Failure::Format)? + step).into(), snapshot)?
            }
            (Verb::Cycle, [name, ..]) => property(name)?.cycle(option(1, "up")? != "down")?,
            (Verb::FrameStep, []) => Command::Step(1),
            (Verb::FrameBackStep, []) => Command::Step(-1),
            (Verb::Seek, [target, ..]) => {
                seek(number(target).ok_or(Failure::Parameter)?, option(1, "relative")?, snapshot)?
            }
            (Verb::Loadfile, [name, ..]) => match option(1, "replace")? {
                "replace" => Command::Open(vec![path(name)?]),
                "append" | "append-play" => Command::Append(path(name)?),
                _ => return Err(Failure::Parameter),
            },
            (Verb::PlaylistNext, _) => Command::PlayFile(Change::Next),
            (Verb::PlaylistPrev, _) => Command::PlayFile(Change::Previous),
            (Verb::ScreenshotToFile, [name, ..]) => match option(1, "subtitles")? {
                kind @ ("video" | "subtitles") => {
                    Command::SaveFrame { path: Some(path(name)?), with_subtitles: kind != "video" }
                }
                "window" => return Ok(Self::Execute(UiCommand::SaveWindow(Some(path(name)?)))),
                _ => return Err(Failure::Parameter),
            },
            (Verb::SubAdd, [name, ..]) => Command::AddSubtitles(path(name)?),
            (Verb::Quit, _) => Command::Quit,
            (Verb::QuitWatchLater, _) => Command::QuitAndRemember,
            _ => return Err(Failure::Parameter),
        };
        Ok(Self::Execute(command.into()))
    }
}

/// Every seek is exact, so the flags for precision change nothing.
fn seek(target: f64, flags: &str, snapshot: &Snapshot<'_>) -> Result<Command, Failure> {
    let duration = snapshot.engine.source().timeline().estimated_end().seconds();
    let to = |seconds: f64| Command::Seek(Goal::Time(Time::from_seconds(seconds.max(0.0))));
    let modes: Vec<&str> = flags.split('+').filter(|flag| !["exact", "keyframes"].contains(flag)).collect();
    Ok(match modes[..] {
        [] | ["relative"] => Command::SeekBy(target),
        ["relative-percent"] => Command::SeekBy(target / 100.0 * duration),
        ["absolute"] => to(if target < 0.0 { duration + target } else { target }),
        ["absolute-percent"] => to(target / 100.0 * duration),
        _ => return Err(Failure::Parameter),
    })
}

fn get(name: &Value, snapshot: &Snapshot<'_>) -> Result<Value, Failure> {
    if name == "command-list" {
        return Ok(Verb::VARIANTS.iter().map(|name| json!({ "name": name })).collect());
    }
    property(name)?.get(snapshot).ok_or(Failure::Unavailable)
}

fn property(name: &Value) -> Result<Property, Failure> {
    text(name)?.parse().map_err(|_| Failure::NoSuchProperty)
}

fn text(word: &Value) -> Result<&str, Failure> {
    word.as_str().ok_or(Failure::Parameter)
}

/// mpv takes a number as text too.
pub fn number(word: &Value) -> Option<f64> {
    word.as_f64().or_else(|| word.as_str()?.parse().ok()).filter(|number: &f64| number.is_finite())
}
