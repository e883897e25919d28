//! `sql-discover connector`

use std::{env, io};

use anyhow::Context;
use discovery_core::Engine;
use flow_binding::Connector;
use outlet_files::output::{Output, for_host};

use crate::engines;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of database to serve
    #[arg(value_parser = engines::parser())]
    engine: &'static Engine,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let codec = env::var("FLOW_RUNTIME_CODEC").ok().filter(|name| !name.is_empty());
    let codec = codec.map(|name| name.parse()).transpose().context("FLOW_RUNTIME_CODEC")?;
    let (connector, mut output) = (Connector::of(args.engine)?, Output::stdout()?);
    for_host(flow_connector::serve(&connector, codec, io::stdin().lock(), output.writer()).await)
}
