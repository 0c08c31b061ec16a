//! `lumaplay compare`.

use std::path::PathBuf;

use super::Outcome;
use super::input::{InputArguments, SecondInputArguments};
use super::report::Report;
use super::route::RouteArguments;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Arguments {
    a: PathBuf,
    b: PathBuf,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    second: SecondInputArguments,
    #[command(flatten)]
    route: RouteArguments,
}

pub fn run(_: &Arguments, _: Report) -> Result<Outcome> {
    Err(Error::Invalid("compare is not built yet".into()))
}
