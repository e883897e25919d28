//! The request loop.

use std::collections::BTreeSet;
use std::io::{BufRead, Write};

use anyhow::{Context, anyhow, bail, ensure};
use discovery_core::{Discovery, Engine, Source, TableName, check_readable, settings};
use itertools::Itertools;
use serde_json::Value;
use tracing::{info, warn};

use crate::codec::Codec;
use crate::discovered::Discovered;
use crate::messages::{
    PROTOCOL, Request, Response, Spec, Unread, Validate, Validated, ValidatedBinding,
};
use crate::resource::{PATH_POINTERS, ResourceConfig};

/// The most bindings that Flow allows in a task, disabled ones included.
const MAX_BINDINGS: usize = 10_000;
const DOCUMENTATION_URL: &str = "https://docs.estuary.dev/concepts/captures/";

/// Answers requests until the input ends or one fails. Without a codec, the first request shows it.
pub async fn serve(
    engine: &dyn Engine,
    codec: Option<Codec>,
    input: impl BufRead,
    mut output: impl Write,
) -> anyhow::Result<()> {
    let (detected, mut input) = Codec::detect(input)?;
    let codec = codec.unwrap_or(detected);
    while let Some(request) = codec.read(&mut input)? {
        let mut response = Response::default();
        match request {
            Request { discover: Some(request), .. } => {
                discover(engine, &request.config, codec).await?.send(&mut output)?;
                output.flush()?;
                continue;
            }
            Request { spec: Some(_), .. } => response.spec = Some(spec(engine)),
            Request { validate: Some(request), .. } => {
                response.validated = Some(validate(engine, request).await?);
            }
            // There is nothing to set up: the connector never writes to the database.
            Request { apply: Some(_), .. } => response.applied = Some(Unread {}),
            Request { open: Some(_), .. } => bail!(
                "this connector discovers and validates tables, but cannot capture their rows; \
                 disable the capture's shards, or run it with a change-capture connector"
            ),
            _ => bail!("the request is none of spec, discover, validate, apply and open"),
        }
        codec.write(&mut output, &response)?;
        output.flush()?;
    }
    Ok(())
}

fn spec(engine: &dyn Engine) -> Spec {
    Spec {
        protocol: PROTOCOL,
        config_schema: engine.config_schema().to_string().into(),
        resource_config_schema: settings::schema_for::<ResourceConfig>().to_string().into(),
        documentation_url: DOCUMENTATION_URL.into(),
        resource_path_pointers: PATH_POINTERS.map(String::from).into(),
    }
}

async fn discover(engine: &dyn Engine, config: &[u8], codec: Codec) -> anyhow::Result<Discovered> {
    let source = configure(engine, config)?;
    let catalog = source.endpoint.connect().await?;
    let mut discovery = Discovery::start(catalog.clone(), &source.filter, &source.envelope).await?;
    let tables = discovery.tally().included();
    info!("discovering {tables} tables ({})", discovery.tally());
    if tables > MAX_BINDINGS {
        warn!(
            "{tables} tables are selected, but Flow allows {MAX_BINDINGS} bindings in a task; \
             split them between captures with discoveryFilters"
        );
    }
    let reply = Discovered::collect(codec, &mut discovery).await?;
    catalog.close().await;
    Ok(reply)
}

async fn validate(engine: &dyn Engine, request: Validate) -> anyhow::Result<Validated> {
    let source = configure(engine, &request.config)?;
    let schema = settings::schema_for::<ResourceConfig>();
    let mut names = Vec::new();
    for (index, binding) in request.bindings.iter().enumerate() {
        let resource: ResourceConfig = parse_json(&binding.resource_config)
            .and_then(|resource| Ok(settings::parse_with(&schema, resource)?))
            .with_context(|| format!("invalid resource in bindings[{index}]"))?;
        names.push(TableName::new(resource.namespace, resource.stream));
    }
    let repeated = names.iter().duplicates().join(", ");
    ensure!(
        repeated.is_empty(),
        "a table can have only one binding, and these have more: {repeated}"
    );

    let catalog = source.endpoint.connect().await?;
    check_readable(catalog.clone(), &names.iter().cloned().collect::<BTreeSet<_>>()).await?;
    catalog.close().await;

    let validated = |name: TableName| ValidatedBinding {
        resource_path: vec![name.schema.to_string(), name.table.into()],
    };
    Ok(Validated { bindings: names.into_iter().map(validated).collect() })
}

fn configure(engine: &dyn Engine, config: &[u8]) -> anyhow::Result<Source> {
    let configure = |config: Value| {
        ensure!(
            !(config["sops"].is_object() && config.to_string().contains("ENC[")),
            "it is still encrypted with sops; Flow decrypts it first, and any other caller must too"
        );
        engine.configure(config)
    };
    parse_json(config).and_then(configure).context("invalid configuration")
}

fn parse_json(json: &[u8]) -> anyhow::Result<Value> {
    ensure!(!json.is_empty(), "the request does not have one");
    // Into a value, any JSON is of the right type, so the message quotes none of it.
    serde_json::from_slice(json).map_err(|error| anyhow!("it is not valid JSON: {error}"))
}
