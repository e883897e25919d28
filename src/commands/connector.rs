//! `sql-discover connector`

use std::{env, io};

use anyhow::{Context, bail};
use discovery_core::binding::Connector;

use crate::engines;
use crate::output::{Output, is_closed_pipe};

#[derive(clap::Args)]
pub struct Args {
    /// The kind of database to serve
    #[arg(value_parser = engines::parser())]
    engine: &'static Connector,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let codec = env::var("FLOW_RUNTIME_CODEC").ok().filter(|name| !name.is_empty());
    let codec = codec.map(|name| name.parse()).transpose().context("FLOW_RUNTIME_CODEC")?;
    let mut output = Output::stdout()?;
    match protocol_flow::serve(args.engine, codec, io::stdin().lock(), output.writer()).await {
        // A person leaves when they have seen enough, but a host takes exit code 0 for a whole reply.
        Err(error) if is_closed_pipe(&error) => {
            bail!("the host stopped reading before the reply was complete; see the host's log")
        }
        outcome => outcome,
    }
}
