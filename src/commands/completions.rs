//! `sql-discover completions`

use std::io::Write;

use outlet_files::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(sql-discover completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> anyhow::Result<()> {
    // The generator panics if its writer fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, env!("CARGO_BIN_NAME"), &mut script);
    let mut output = Output::stdout()?;
    output.writer().write_all(&script)?;
    Ok(output.finish()?)
}
