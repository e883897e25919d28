//! The `sql-discover` binary: arguments, terminal output and exit codes.

mod cli;
mod commands;
mod engines;
mod grid;
mod logging;
mod output;
mod source;

use std::process::ExitCode;

use clap::Parser;
use tracing::error;

use crate::cli::{Cli, Command};

/// Exit code 1 is kept for commands that find something wrong with the database.
const FAILURE: u8 = 2;

fn main() -> ExitCode {
    let cli = Cli::parse();
    match cli.command {
        Command::Connector(_) => logging::init_for_flow(),
        _ => logging::init_for_people(cli.verbosity.level()),
    }
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            error!("{error:#}");
            ExitCode::from(FAILURE)
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    // The worker talks to the server, so this thread is free to render, and to block on its reader.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Discover(args) => commands::discover::run(args).await,
            Command::Tables(args) => commands::tables::run(args).await,
            Command::Connector(args) => commands::connector::run(args).await,
        }
    });
    // A name lookup that timed out would otherwise hold up the exit.
    runtime.shutdown_background();
    outcome
}
