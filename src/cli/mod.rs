//! Arguments and all printing, a file for each command.

mod bench;
mod compare;
mod convert;
mod diagnose;
mod doctor;
mod exit;
mod info;
mod input;
mod manuals;
mod play;
mod report;
mod route;
mod tensor;
mod verify;

use std::io::Write;
use std::time::Instant;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use log::{Level, LevelFilter};

use self::exit::TROUBLE;
pub use self::exit::out_of_memory;
use self::report::{Report, is_closed_pipe};
use crate::base::printable;
use crate::sys::{self, ffmpeg};

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Fine,
    /// A check found a difference.
    Different,
}

impl Outcome {
    fn fine_if(has_passed: bool) -> Self {
        if has_passed { Self::Fine } else { Self::Different }
    }
}

/// A real-time GPU video player and YUV inspector.
///
/// Exit status: 0 fine, 1 a check found a difference, 2 trouble.
#[derive(Parser)]
// Without colour, clap also strips terminal escapes from the file names that it quotes.
#[command(name = "lumaplay", version, max_term_width = 110, color = clap::ColorChoice::Never)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Subcommands>,
    #[command(flatten)]
    play: play::Arguments,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Printing")]
    json: bool,
    /// Log more; twice for FFmpeg's own messages
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Printing")]
    verbose: u8,
    /// Log errors only, and show no progress
    #[arg(short, long, global = true, conflicts_with = "verbose", help_heading = "Printing")]
    quiet: bool,
}

#[derive(Subcommand)]
enum Subcommands {
    /// Say what a file is, and where each fact came from
    Info(info::Arguments),
    /// Write frames as PNG, raw RGB, raw YUV or Y4M
    Convert(Box<convert::Arguments>),
    /// Measure PSNR and SSIM between two inputs, and find the first difference
    Compare(Box<compare::Arguments>),
    /// Say how someone's RGB was made from this YUV, and what is wrong with it
    Diagnose(Box<diagnose::Arguments>),
    /// Check this machine's converters and display path against the reference
    Verify(verify::Arguments),
    /// Say what this machine can do, and how to cure what it cannot
    Doctor(doctor::Arguments),
    /// Time each stage beside its physical limit
    Bench(bench::Arguments),
    /// Print a script that completes lumaplay's options in a shell
    Completions(manuals::CompletionsArguments),
    /// Write the man pages
    #[command(hide = true)]
    ManPages(manuals::ManPagesArguments),
}

/// Runs the `lumaplay` command with the process's arguments.
pub fn run() -> ! {
    let launched = sys::process::process_start();
    let arguments = parse_arguments();
    if matches!(arguments.command, None | Some(Subcommands::Compare(_))) {
        sys::cuda::prefer_quick_start();
    }
    start_logging(&arguments, launched);
    let report = Report { as_json: arguments.json, is_quiet: arguments.quiet };
    exit::install_handlers();
    let is_check =
        matches!(arguments.command, Some(Subcommands::Compare(_) | Subcommands::Diagnose(_) | Subcommands::Verify(_)));

    let outcome = match arguments.command {
        Some(Subcommands::Info(arguments)) => info::run(&arguments, report),
        Some(Subcommands::Convert(arguments)) => convert::run(&arguments, report),
        Some(Subcommands::Compare(arguments)) => compare::run(&arguments, report),
        Some(Subcommands::Diagnose(arguments)) => diagnose::run(&arguments, report),
        Some(Subcommands::Verify(arguments)) => verify::run(&arguments, report),
        Some(Subcommands::Doctor(arguments)) => doctor::run(&arguments, report),
        Some(Subcommands::Bench(arguments)) => bench::run(&arguments, report, launched),
        Some(Subcommands::Completions(arguments)) => manuals::completions(&arguments, CommandLine::command(), report),
        Some(Subcommands::ManPages(arguments)) => manuals::man_pages(&arguments, CommandLine::command()),
        None => play::run(&arguments.play, report, launched),
    };
    sys::process::exit_without_teardown(match outcome {
        Ok(Outcome::Fine) => 0,
        Ok(Outcome::Different) => 1,
        // The reader closed the pipe, which is no error. An interrupted check has no verdict, so it must not pass.
        Err(error) if is_closed_pipe(&error) && !is_check => 0,
        Err(error) => {
            log::error!("{error}");
            TROUBLE
        }
    })
}

fn parse_arguments() -> CommandLine {
    let mut command = CommandLine::command();
    let matches = command.get_matches_mut();
    // clap would take a player's option before a command, and it would have no effect.
    let is_given = |option: &&Arg| matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine);
    let stray = command.get_arguments().filter(|option| !option.is_global_set()).find(is_given).map(Arg::to_string);
    if let Some((stray, name)) = stray.zip(matches.subcommand_name()) {
        command.error(ErrorKind::ArgumentConflict, format!("put {stray} after '{name}'")).exit();
    }
    CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

fn start_logging(arguments: &CommandLine, launched: Instant) {
    let level = match arguments.verbose {
        _ if arguments.quiet => LevelFilter::Error,
        0 => LevelFilter::Info,
        _ => LevelFilter::Debug,
    };
    ffmpeg::watch_log(arguments.verbose > 1);
    ffmpeg::raise_log_level();
    env_logger::Builder::new()
        .filter_level(if arguments.verbose > 1 { LevelFilter::Info } else { LevelFilter::Off })
        .filter_module("lumaplay", level)
        .format(move |out, record| {
            let kind = match record.level() {
                Level::Warn => "warning: ".into(),
                Level::Debug => format!("{} ms: ", launched.elapsed().as_millis()),
                _ => String::new(),
            };
            writeln!(out, "lumaplay: {kind}{}", printable(&record.args().to_string()))
        })
        .init();
}
