//! `sql-discover airbyte`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use discovery_core::Engine;
use outlet_airbyte::Messages;
use outlet_files::output::BUFFER_BYTES;

use super::host_files;
use crate::engines;
use crate::redact::redact;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of database to serve
    #[arg(value_parser = engines::parser())]
    engine: &'static Engine,

    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the form of the settings
    Spec,
    /// Say whether the settings work
    Check(Config),
    /// Print a stream for each table
    Discover(Config),
    /// Print the records of the configured streams
    Read {
        #[command(flatten)]
        config: Config,

        /// The configured catalog
        #[arg(long, value_name = "FILE")]
        catalog: PathBuf,

        /// The states of an earlier run, as a JSON array
        #[arg(long, value_name = "FILE")]
        state: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
struct Config {
    /// The endpoint configuration
    #[arg(long = "config", value_name = "FILE")]
    path: PathBuf,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    // The log goes there too, and the standard handle's lock keeps their lines apart.
    let output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
    let mut messages = Messages::new(output, redact);
    let outcome = act(args.engine, args.action, &mut messages).await;
    if let Err(error) = &outcome {
        crate::interrupt::yield_to_signal().await;
        // If this cannot be sent, the exit code still tells.
        let _ = messages.fail(error);
    }
    outcome
}

async fn act(
    engine: &Engine,
    action: Action,
    messages: &mut Messages<impl Write + Send>,
) -> anyhow::Result<()> {
    match action {
        Action::Spec => outlet_airbyte::spec(engine, messages),
        Action::Check(Config { path }) => {
            outlet_airbyte::check(engine, host_files::config(&path), messages).await
        }
        Action::Discover(Config { path }) => {
            outlet_airbyte::discover(engine, host_files::config(&path)?, messages).await
        }
        Action::Read { config, catalog, state } => {
            let config = host_files::config(&config.path)?;
            let (catalog, state) = (
                host_files::catalog(&catalog)?,
                host_files::state(state.as_deref(), "an array of each stream's last state")?,
            );
            outlet_airbyte::read(engine, config, &catalog, &state, messages).await
        }
    }
}
