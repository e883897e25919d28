//! The `sql-discover` binary: arguments, terminal output and exit codes.
//!
//! ```text
//! Cli ─▶ a command ─▶ SourceArgs ─▶ Session ─▶ tables, bindings or rows ─▶ Output
//! ```
//!
//! Each module under `commands` is a small outlet over the pipeline in `discovery_core`. `source`
//! turns a URL, a file and flags into an open session, with an engine from `engines`. Results go to
//! an `Output`, and messages through `logging`.

mod cli;
mod commands;
mod emptying;
mod engines;
mod exit;
mod flag_names;
mod help;
mod ignore;
mod interrupt;
mod logging;
mod memory;
mod redact;
mod source;
mod terminal;

use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};
use discovery_core::backend::panics;
use outlet_files::output;
use tracing::error;

use crate::cli::{Cli, Command};
use crate::exit::{Ending, FAILURE};

fn main() -> ExitCode {
    memory::limit_buffers();
    let arguments = cli::arguments();
    let matches = help::grouped(Cli::command()).try_get_matches_from(&arguments);
    let cli = match matches.and_then(|it| Cli::from_arg_matches(&it)) {
        Ok(cli) => cli,
        Err(usage) => return cli::explain(usage),
    };
    terminal::init();
    if cli.command.has_filter_flags() {
        flag_names::init(&arguments);
    }
    match cli.command {
        Command::Connector(_) => logging::init_for_flow(),
        Command::Airbyte(_) => logging::init_for_airbyte(cli.verbosity.level()),
        _ => logging::init_for_people(cli.verbosity.level()),
    }
    panics::silence();
    match run(cli.command) {
        Ok(ending) => ending.into(),
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            error!("{error:#}");
            ExitCode::from(FAILURE)
        }
    }
}

fn run(command: Command) -> anyhow::Result<Ending> {
    // The worker talks to the server, so this thread is free to render, and to block on its reader.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    // PyAirbyte sends SIGTERM as soon as it has its reply, and then takes our code 143 for a failure.
    let grace = Duration::from_secs(matches!(command, Command::Airbyte(_)).into());
    let outcome = runtime.block_on(async {
        interrupt::listen(grace)?;
        let outcome = panics::contain(Box::pin(dispatch(command))).await.flatten();
        discovery_core::wait_for_closing().await;
        interrupt::yield_to_signal().await;
        outcome
    });
    // A name lookup that timed out would otherwise hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(command: Command) -> anyhow::Result<Ending> {
    match command {
        Command::Discover(args) => commands::discover::run(args).await?,
        Command::Tables(args) => commands::tables::run(args).await?,
        Command::Describe(args) => commands::describe::run(args).await?,
        Command::Search(args) => commands::search::run(args).await?,
        Command::Joins(args) => return commands::joins::run(args).await,
        Command::Mcp(args) => commands::mcp::run(args).await?,
        Command::Diff(args) => return Box::pin(commands::diff::run(args)).await,
        Command::Tenants(args) => return commands::tenants::run(args).await,
        Command::Read(args) => Box::pin(commands::read::run(args)).await?,
        Command::Mirror(args) => return Box::pin(commands::mirror::run(args)).await,
        Command::Verify(args) => return commands::verify::run(args).await,
        Command::Infer(args) => commands::infer::run(args)?,
        Command::Sync(args) => return commands::sync::run(args).await,
        Command::MigrateConfig(args) => commands::migrate::run(&args)?,
        Command::Completions(args) => commands::completions::run(&args, Cli::command())?,
        Command::Connector(args) => commands::connector::run(args).await?,
        Command::Airbyte(args) => commands::airbyte::run(args).await?,
        Command::Singer(args) => commands::singer::run(args).await?,
    }
    Ok(Ending::Success)
}
