//! `sql-discover completions`

use std::io::Write;

use clap::CommandFactory;

use crate::cli::Cli;
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(sql-discover completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // The generator panics if its writer fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    let mut output = Output::stdout()?;
    output.writer().write_all(&script)?;
    Ok(output.finish()?)
}
