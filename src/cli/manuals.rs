//! `lumaplay completions` and `lumaplay man-pages`, which packages are built with.

use std::path::{Path, PathBuf};

use super::Outcome;
use super::report::Report;
use crate::base::{Error, Result};
use crate::output::{Destination, Inputs};

#[derive(clap::Args)]
pub struct CompletionsArguments {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct ManPagesArguments {
    /// Where to write a page for each command
    folder: PathBuf,
}

pub fn completions(arguments: &CompletionsArguments, mut command: clap::Command, report: Report) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "lumaplay", &mut script);
    let script = String::from_utf8_lossy(&script);
    report.result(&script, &script).map(|()| Outcome::Fine)
}

pub fn man_pages(arguments: &ManPagesArguments, command: clap::Command) -> Result<Outcome> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    shown.chain([&command]).try_for_each(|command| write_page(command, &arguments.folder)).map(|()| Outcome::Fine)
}

fn write_page(command: &clap::Command, folder: &Path) -> Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    let path = folder.join(page.get_filename());
    let mut file = Destination::create(&path, false, &Inputs::default())?;
    page.render(&mut file).map_err(Error::io(&path))?;
    file.commit()
}
