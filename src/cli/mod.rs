//! Arguments and all printing, a file for each command.

mod compare;
mod convert;
mod diagnose;
mod info;
mod input;
mod report;
mod route;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use log::{Level, LevelFilter};

use self::report::Report;
use crate::error::{Error, Result, printable};
use crate::output::discard_unfinished;
use crate::sys::ffmpeg;

/// What a shell reports for a program that Ctrl+C ended.
const INTERRUPTED: i32 = 130;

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
#[command(name = "lumaplay", version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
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
enum Command {
    /// Say what a file is, and where each fact came from
    Info(info::Arguments),
    /// Write frames as PNG, raw RGB, raw YUV or Y4M
    Convert(convert::Arguments),
    /// Measure PSNR and SSIM between two inputs, and find the first difference
    Compare(Box<compare::Arguments>),
    /// Say how someone's RGB was made from this YUV, and what is wrong with it
    Diagnose(Box<diagnose::Arguments>),
}

/// Runs the `lumaplay` command with the process's arguments.
pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    start_logging(&arguments);
    let report = Report { as_json: arguments.json, is_quiet: arguments.quiet };
    let interrupted = ctrlc::set_handler(|| {
        discard_unfinished();
        std::process::exit(INTERRUPTED);
    });
    if let Err(error) = interrupted {
        log::debug!("Ctrl+C will not clean up: {error}");
    }

    let outcome = match arguments.command {
        Some(Command::Info(arguments)) => info::run(&arguments, report),
        Some(Command::Convert(arguments)) => convert::run(&arguments, report),
        Some(Command::Compare(arguments)) => compare::run(&arguments, report),
        Some(Command::Diagnose(arguments)) => diagnose::run(&arguments, report),
        None => Ok(Outcome::Fine),
    };
    match outcome {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Different) => ExitCode::from(1),
        // Whoever was reading has seen enough.
        Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            log::error!("{error}");
            ExitCode::from(2)
        }
    }
}

fn start_logging(arguments: &Arguments) {
    let level = match arguments.verbose {
        _ if arguments.quiet => LevelFilter::Error,
        0 => LevelFilter::Info,
        _ => LevelFilter::Debug,
    };
    ffmpeg::set_verbose(arguments.verbose > 1);
    env_logger::Builder::new()
        .filter_level(if arguments.verbose > 1 { LevelFilter::Info } else { LevelFilter::Off })
        .filter_module("lumaplay", level)
        .format(|out, record| {
            let kind = if record.level() == Level::Warn { "warning: " } else { "" };
            writeln!(out, "lumaplay: {kind}{}", printable(&record.args().to_string()))
        })
        .init();
}
