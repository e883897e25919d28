//! From a capture's endpoint to its database, and what is in that.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use discovery_core::{Discovery, Source, look_up};
use serde_json::{Map, Value};

use crate::catalog::{Capture, Catalog, is_set};
use crate::endpoint::Connector;
use crate::plan::Found;

/// An endpoint configuration, which may be encrypted.
pub enum Config {
    Inline(Map<String, Value>),
    File(PathBuf),
}

/// Takes an engine's name, as `sql-discover connector` does.
pub type Configure = fn(&str, Config) -> anyhow::Result<Source>;

pub(super) struct Configured {
    pub source: Source,
    pub is_adopted: bool,
}

/// The capture's engine and whether its connector is Estuary's, or why it is skipped.
pub(super) fn recognise<'c>(
    capture: &Capture<'c>,
    adopts: bool,
) -> Result<(&'c str, bool), &'static str> {
    match Connector::of(&capture.spec["endpoint"]) {
        _ if is_set(&capture.spec["delete"]) => Err("it is marked for deletion"),
        Connector::Ours(engine) => Ok((engine, false)),
        Connector::Estuarys(engine) if adopts => Ok((engine, true)),
        Connector::Estuarys(_) => Err(
            "it runs Estuary's connector, which closed schemas will stop whenever a column is added; \
             give --adopt to accept that",
        ),
        Connector::Other => Err("its connector is not one of sql-discover's"),
    }
}

impl Configured {
    pub fn new(
        catalog: &Catalog,
        capture: &Capture<'_>,
        (engine, is_adopted): (&str, bool),
        configure: Configure,
    ) -> anyhow::Result<Self> {
        let kind =
            if capture.spec["endpoint"]["local"].is_object() { "local" } else { "connector" };
        let place = capture.place.join("endpoint").join(kind).join("config");
        let source = || {
            let inline = || catalog.get(&place).as_object().cloned().map(Config::Inline);
            let config = catalog.file_named_at(&place)?.map(Config::File).or_else(inline);
            configure(
                engine,
                config.context("it must be a mapping of settings, or the name of a file")?,
            )
        };
        let source = source()
            .with_context(|| format!("{}: invalid configuration", catalog.locate(&place)))?;
        ensure!(
            !(is_adopted && source.filter.excludes_any_column()),
            "Estuary's connector would not honour exclude_column_patterns; remove them, or use the sql-discover connector"
        );
        Ok(Self { source, is_adopted })
    }

    pub async fn discover(&self, capture: &Capture<'_>) -> anyhow::Result<Found<'_>> {
        let Source { endpoint, filter, envelope } = &self.source;
        let catalog = endpoint.connect().await?;
        let mut discovery = Discovery::start(catalog.clone(), filter, envelope).await?;
        let mut found = Found { is_adopted: self.is_adopted, ..Found::default() };
        while let Some(binding) = discovery.next().await? {
            found.tables.insert(binding.table().clone(), binding);
        }

        let bound = capture.bindings.iter().filter_map(|binding| binding.table.as_ref());
        let absent = bound.filter(|table| !found.tables.contains_key(table)).cloned();
        found.filtered =
            look_up(catalog.clone(), filter, envelope, absent).await?.into_keys().collect();
        catalog.close().await;
        Ok(found)
    }
}
