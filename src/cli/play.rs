//! `lumaplay [FILE...]`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::Outcome;
use super::compare::{PairArguments, check_inputs};
use super::input::{InputArguments, SecondInputArguments, one_of};
use super::report::{Report, table};
use super::route::DeviceArguments;
use crate::base::{Error, Result};
use crate::decode::{Backend, Choices};
use crate::live;
use crate::media::time::Time;
use crate::player::compare::{Against, CompareLayout, Mode};
use crate::player::render::{AspectOverride, Route, Scaling};
use crate::player::subtitles::{Codepage, SubtitleChoice, SubtitleOptions};
use crate::player::{Goal, LONGEST_DELAY, PlayOptions, SPEEDS};
use crate::process::deinterlace::Deinterlace;
use crate::ui::{Config, play_headless, play_in_window};

const DEMO: &[u8] = include_bytes!("../../assets/demo.mpg");

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum RouteChoice {
    Auto,
    /// The kernel writes into OpenGL's pixel buffer
    Interop,
    /// The kernel's output is read back into it
    Readback,
    /// The CPU converts into it
    Upload,
}

/// The options that only a running player has use for.
#[derive(clap::Args)]
pub struct PipelineArguments {
    /// How RGB reaches OpenGL
    #[arg(long, value_name = "NAME", default_value = "auto", help_heading = "Route")]
    route: RouteChoice,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    input: InputArguments,
}

impl PipelineArguments {
    /// Returns the options that play `files` from the start with default settings.
    pub fn options(&self, files: Vec<PathBuf>, config: &Config, launched: Instant) -> Result<PlayOptions> {
        let (defaults, given) = (&config.defaults, self.device.choices()?);
        let (route, implied) = match self.route {
            RouteChoice::Auto => (None, None),
            RouteChoice::Interop => (Some(Route::Interop), Some(Backend::Cuda)),
            RouteChoice::Readback => (Some(Route::Readback), Some(Backend::Cuda)),
            RouteChoice::Upload => (Some(Route::Upload), Some(Backend::Cpu)),
        };
        if let Some((route, implied)) =
            route.zip(implied).filter(|&(_, implied)| ![Backend::Auto, implied].contains(&given.backend))
        {
            return Err(Error::Invalid(format!("--route {route} needs --backend {}", <&str>::from(implied))));
        }
        Ok(PlayOptions {
            files,
            against: Vec::new(),
            compare_layout: CompareLayout::new(Mode::default()),
            demo: None,
            source: self.input.options(),
            choices: Choices {
                decoder: self.device.decoder.or(defaults.decoder).unwrap_or_default(),
                backend: implied.or(self.device.backend).or(defaults.backend).unwrap_or_default(),
                gpu: given.gpu.or(defaults.gpu),
                threads: given.threads,
                decoders: given.decoders.or(defaults.decoders.map(|count| count.get().into())),
                cache_bytes: given.cache_bytes.or(defaults.cache.map(|size| size.as_u64() as usize)),
            },
            route,
            start: Goal::Frame(0),
            resumes: false,
            speed: 1.0,
            is_paused: defaults.paused,
            is_untimed: false,
            loops: defaults.loops,
            quits_at_end: defaults.quit_at_end,
            is_fullscreen: defaults.fullscreen,
            shows_scopes: false,
            is_interactive: false,
            rotates: !defaults.no_rotate,
            deinterlace: defaults.deinterlace.unwrap_or_default(),
            scaling: defaults.scale.unwrap_or_default(),
            aspect: AspectOverride::Off,
            subtitles: SubtitleOptions { choice: SubtitleChoice::Off, ..SubtitleOptions::default() },
            subtitle_delay: None,
            audio_delay: None,
            plays_sound: !defaults.no_audio,
            audio_track: None,
            volume: defaults.volume.unwrap_or(100),
            is_volume_given: false,
            is_muted: defaults.mute,
            save_folder: defaults.save_folder.clone().unwrap_or_default(),
            launched,
        })
    }
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders to play one after another, - for standard input, live:NAME or pattern:NAME [default: a demo]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Start at this time: 90, 1:30 or 1:02:03.5
    #[arg(long, value_name = "TIME", help_heading = "Playing")]
    start: Option<Time>,
    /// Start at this frame, from 0
    #[arg(long, value_name = "N", conflicts_with = "start", help_heading = "Playing")]
    frame: Option<usize>,
    /// Start at the beginning, also of a file whose place was remembered with Q
    #[arg(long, help_heading = "Playing")]
    no_resume_playback: bool,
    /// Start paused
    #[arg(long, help_heading = "Playing")]
    paused: bool,
    /// Start again at the end
    #[arg(long = "loop", help_heading = "Playing")]
    loops: bool,
    /// From 0.0625 to 16; negative plays backward
    #[arg(long, value_name = "X", default_value = "1", allow_negative_numbers = true, help_heading = "Playing")]
    #[arg(value_parser = speed)]
    speed: f64,
    /// Fill the screen
    #[arg(long, help_heading = "Playing")]
    fullscreen: bool,
    /// Open the histogram, waveform and vectorscope; with --headless, compute them
    #[arg(long, help_heading = "Playing")]
    scopes: bool,
    /// Play no sound
    #[arg(long, help_heading = "Playing")]
    no_audio: bool,
    /// The container's index of the sound
    #[arg(long, value_name = "N", help_heading = "Playing")]
    audio_stream: Option<usize>,
    /// Play the sound this many seconds later, or if negative earlier
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, help_heading = "Playing")]
    #[arg(value_parser = delay)]
    audio_delay: Option<f64>,
    /// From 0 to 100
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=100), help_heading = "Playing")]
    volume: Option<u8>,
    /// Quit instead of staying on the last frame
    #[arg(long, help_heading = "Playing")]
    quit_at_end: bool,
    /// Draw offscreen at the video's size, and quit at the end
    #[arg(long, help_heading = "Playing")]
    headless: bool,
    /// Show every frame, as fast as possible
    #[arg(long, help_heading = "Playing")]
    untimed: bool,
    /// Leave the picture as it is stored, not turned as the container says
    #[arg(long, help_heading = "Playing")]
    no_rotate: bool,
    /// How the picture is enlarged; auto is smooth, but in blocks while pixels are inspected [default: auto]
    #[arg(long, value_name = "HOW", value_parser = one_of::<Scaling>(), help_heading = "Playing")]
    scale: Option<Scaling>,
    /// Show the picture in this shape, such as 16:9 or 1.85; 0 makes its pixels square
    #[arg(long, value_name = "RATIO", default_value = "no", allow_negative_numbers = true, help_heading = "Playing")]
    video_aspect_override: AspectOverride,
    /// Show each field as a picture, and film as its whole frames [default: auto]
    #[arg(long, value_name = "WHEN", value_parser = one_of::<Deinterlace>(), help_heading = "Playing")]
    deinterlace: Option<Deinterlace>,
    /// Read this config file, not lumaplay/config.toml in the XDG config folder
    #[arg(long, value_name = "FILE", help_heading = "Playing")]
    config: Option<PathBuf>,
    /// Take commands in mpv's JSON IPC on a Unix socket at this path
    #[arg(long, value_name = "PATH", help_heading = "Playing")]
    input_ipc_server: Option<PathBuf>,
    /// List the actions and their keys
    #[arg(long, help_heading = "Playing")]
    list_keys: bool,
    #[command(flatten)]
    subtitles: SubtitleArguments,
    #[command(flatten)]
    pipeline: PipelineArguments,
    #[command(flatten)]
    comparing: AgainstArguments,
}

#[derive(clap::Args)]
struct SubtitleArguments {
    /// Subtitles for the first file; may be given several times
    #[arg(long, value_name = "FILE", help_heading = "Subtitles")]
    sub_file: Vec<PathBuf>,
    /// The track to show: a number from 1, auto or no
    #[arg(long, value_name = "ID", default_value = "auto", help_heading = "Subtitles")]
    sid: SubtitleChoice,
    /// Show them this many seconds later, or if negative earlier
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, help_heading = "Subtitles")]
    #[arg(value_parser = delay)]
    sub_delay: Option<f64>,
    /// The encoding of files that are not UTF-8 or UTF-16, such as cp1252, cp1251, gbk or shift_jis
    #[arg(long, value_name = "NAME", help_heading = "Subtitles")]
    sub_codepage: Option<Codepage>,
}

#[derive(clap::Args)]
struct AgainstArguments {
    /// Play a second input in step with the first; give it several times to switch among encodes
    #[arg(long, value_name = "B", help_heading = "Comparing")]
    against: Vec<PathBuf>,
    /// How the two are shown at first [default: wipe]
    #[arg(long, value_name = "NAME", value_parser = one_of::<Mode>(), help_heading = "Comparing")]
    compare_mode: Option<Mode>,
    #[command(flatten)]
    pairs: PairArguments,
    #[command(flatten)]
    second: SecondInputArguments,
}

impl AgainstArguments {
    fn options(&self, files: &[PathBuf]) -> Result<Vec<Against>> {
        let (pairs, source) = (&self.pairs, self.second.options());
        let usual = Against {
            source,
            pair_by: pairs.pair_by,
            offset: pairs.offset(),
            matching: pairs.matching(),
            ..Against::default()
        };
        if self.against.is_empty() && (usual != Against::default() || self.compare_mode.is_some()) {
            return Err(Error::Invalid("the options for a second input need one; name it with --against".into()));
        }
        let first = files.iter().find(|&file| file == Path::new("-")).unwrap_or(&files[0]);
        check_inputs(&[first].into_iter().chain(&self.against).map(PathBuf::as_path).collect::<Vec<_>>())?;
        Ok(self.against.iter().map(|path| Against { path: path.clone(), ..usual.clone() }).collect())
    }
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|speed: &f64| SPEEDS.contains(&speed.abs()))
        .ok_or("it runs from 0.0625 to 16, either sign")
}

fn delay(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds: &f64| seconds.abs() <= LONGEST_DELAY)
        .ok_or("write seconds, up to 3600 either way")
}

/// Writes the demo to a temporary file, which lasts as long as the returned folder.
pub fn unpack_demo() -> Result<(tempfile::TempDir, PathBuf)> {
    let folder = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let path = folder.path().join("demo.mpg");
    fs::write(&path, DEMO).map_err(Error::io(&path))?;
    Ok((folder, path))
}

pub fn run(arguments: &Arguments, report: Report, launched: Instant) -> Result<Outcome> {
    let mut config = Config::load(arguments.config.as_deref())?;
    if arguments.list_keys {
        let rows = config.bindings.listing();
        return report.result(&rows, table(&rows)).map(|()| Outcome::Fine);
    }
    if arguments.headless {
        // These defaults suit a window. A headless run would show one frame with them, or never end.
        config.defaults.paused = false;
        config.defaults.loops = false;
    }
    if arguments.files.len() > 1 && arguments.files.iter().any(|file| live::name_in(file).is_some()) {
        return Err(Error::Invalid("a live input never ends, so name it alone; a second goes after --against".into()));
    }
    let demo = arguments.files.is_empty().then(unpack_demo).transpose()?;
    let files = demo.as_ref().map_or_else(|| arguments.files.clone(), |(_, path)| vec![path.clone()]);
    let usual = arguments.pipeline.options(files, &config, launched)?;
    let beginning = if arguments.speed < 0.0 { Goal::LAST } else { usual.start };
    let start = arguments.frame.map(Goal::Frame).or(arguments.start.map(Goal::Time));
    // What a script measures must not depend on what was watched earlier.
    let is_watched = (!arguments.headless || arguments.input_ipc_server.is_some()) && !arguments.untimed;
    let is_at_own_place = start.is_some() || !arguments.comparing.against.is_empty();
    let SubtitleArguments { sub_file, sid, sub_delay, sub_codepage } = &arguments.subtitles;
    let options = PlayOptions {
        start: start.unwrap_or(beginning),
        resumes: is_watched && !is_at_own_place && !arguments.no_resume_playback && !config.defaults.no_resume_playback,
        scaling: arguments.scale.unwrap_or(usual.scaling),
        aspect: arguments.video_aspect_override,
        subtitles: SubtitleOptions {
            files: sub_file.clone(),
            choice: *sid,
            codepage: sub_codepage.or(config.defaults.sub_codepage),
        },
        subtitle_delay: *sub_delay,
        audio_delay: arguments.audio_delay,
        is_volume_given: arguments.volume.is_some(),
        against: arguments.comparing.options(&usual.files)?,
        compare_layout: CompareLayout::new(arguments.comparing.compare_mode.unwrap_or_default()),
        demo: demo.as_ref().map(|(_, path)| path.clone()),
        speed: arguments.speed,
        is_paused: usual.is_paused || arguments.paused,
        is_untimed: arguments.untimed,
        loops: usual.loops || arguments.loops,
        quits_at_end: usual.quits_at_end || arguments.quit_at_end,
        is_fullscreen: usual.is_fullscreen || arguments.fullscreen,
        shows_scopes: arguments.scopes,
        is_interactive: !arguments.headless,
        rotates: usual.rotates && !arguments.no_rotate,
        deinterlace: arguments.deinterlace.unwrap_or(usual.deinterlace),
        plays_sound: usual.plays_sound && !arguments.no_audio,
        audio_track: arguments.audio_stream,
        volume: arguments.volume.unwrap_or(usual.volume),
        ..usual
    };

    let socket = arguments.input_ipc_server.as_deref();
    let summary = match arguments.headless {
        true => play_headless(options, socket)?,
        false => play_in_window(options, config.bindings, socket)?,
    };
    report
        .result(&summary, if arguments.headless && !report.is_quiet { summary.to_string() } else { String::new() })?;
    match summary.files_skipped {
        0 => Ok(Outcome::Fine),
        count => Err(Error::Invalid(format!("{count} file(s) could not be played"))),
    }
}
