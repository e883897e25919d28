//! `sql-discover singer`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use discovery_core::Engine;
use outlet_files::output::{Output, for_host};

use super::host_files;
use crate::engines;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of database to serve
    #[arg(value_parser = engines::parser())]
    engine: &'static Engine,

    /// The endpoint configuration
    #[arg(short, long, value_name = "FILE", required_unless_present = "about")]
    config: Option<PathBuf>,

    /// Print the catalog, rather than records
    #[arg(short, long)]
    discover: bool,

    /// The streams and columns to read [default: all that the filters select]
    #[arg(long, value_name = "FILE", alias = "properties", short_alias = 'p')]
    catalog: Option<PathBuf>,

    /// The value of an earlier run's last STATE
    #[arg(short, long, value_name = "FILE")]
    state: Option<PathBuf>,

    /// Print the tap's capabilities and settings
    #[arg(long)]
    about: bool,

    /// The format of --about
    #[arg(long = "format", value_name = "FORMAT", value_parser = ["json"], requires = "about")]
    _format: Option<String>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (engine, mut output) = (args.engine, Output::stdout()?);
    if args.about {
        writeln!(output.writer(), "{:#}", outlet_singer::about(engine))?;
        return Ok(output.finish()?);
    }
    let config = host_files::config(&args.config.context("--config is required")?)?;
    // Meltano may give a state to a discovery too.
    if args.discover {
        return for_host(outlet_singer::discover(engine, config, output.writer()).await);
    }
    let catalog = args.catalog.as_deref().map(host_files::catalog).transpose()?;
    let state = host_files::state(args.state.as_deref(), "the value of the last STATE")?;
    for_host(outlet_singer::sync(engine, config, catalog, state, output.writer()).await)
}
