//! The top level of the command line. Each command declares its own arguments.

use std::process::ExitCode;

use clap::{ArgAction, Args, Parser, Subcommand};
use tracing::Level;

use crate::commands::{connector, discover, tables};
use crate::redact::redact;

/// Turns the tables of a database into bindings: a name, a key and a closed JSON Schema for each.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print a binding for each table
    Discover(discover::Args),
    /// List the tables that a discovery would cover, without fetching their details
    Tables(tables::Args),
    /// Serve Estuary Flow's capture protocol on standard input and output
    Connector(connector::Args),
}

#[derive(Args)]
#[command(next_help_heading = "Messages")]
pub struct Verbosity {
    /// Print only errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,

    /// Also print the verdict on each table
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

impl Verbosity {
    pub fn level(&self) -> Level {
        match (self.quiet, self.verbose) {
            (true, _) => Level::ERROR,
            (false, 0) => Level::INFO,
            (false, _) => Level::DEBUG,
        }
    }
}

/// Prints the help, or what is wrong with the arguments, which may quote one that holds a password.
pub fn explain(usage: &clap::Error) -> ExitCode {
    let text = usage.to_string();
    let redacted = redact(&text);
    if redacted == text {
        usage.exit();
    }
    eprint!("{redacted}");
    crate::FAILURE.into()
}
