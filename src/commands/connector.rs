//! `sql-discover connector`

use std::{env, io};

use anyhow::Context;

use crate::engines::EngineName;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of database to serve
    engine: EngineName,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let codec = env::var("FLOW_RUNTIME_CODEC").ok().filter(|name| !name.is_empty());
    let codec = codec.map(|name| name.parse()).transpose().context("FLOW_RUNTIME_CODEC")?;
    let mut output = Output::stdout()?;
    connector_protocol::serve(&args.engine.engine(), codec, io::stdin().lock(), output.writer())
        .await
}
