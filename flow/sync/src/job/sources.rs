//! From a capture's endpoint to its database, and what is in that.

use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use discovery_core::{Coverage, Retries, Session, Source};
use flow_binding::{CaptureSettings, Connector, Discovery};
use itertools::Itertools;

use super::{ConfigSource, Host, Options};
use crate::catalog::{Capture, Catalog, Model, Program, is_set};
use crate::plan::{Found, is_merged_key, suspects};

/// A capture's database.
pub(super) struct Configured {
    pub source: Arc<Source>,
    pub settings: CaptureSettings,
    /// Whether Estuary's connector runs the capture.
    pub is_adopted: bool,
    /// Whether the job looks for changes in its tables, and does not just read their rows.
    pub is_discovered: bool,
}

pub(super) enum Unusable {
    /// The capture is not for this job, for the reason given.
    Skipped(&'static str),
    Failed(anyhow::Error),
}

impl Configured {
    pub fn new(
        model: &Model<'_>,
        capture: &Capture<'_>,
        options: &Options,
        host: &Host,
    ) -> Result<Self, Unusable> {
        let skip = |reason| Err(Unusable::Skipped(reason));
        let (connector, is_adopted) = match Program::of(&capture.spec["endpoint"], &host.connectors)
        {
            _ if is_set(&capture.spec["delete"]) => return skip("it is marked for deletion"),
            Program::Other => return skip("its connector is not one of sql-discover's"),
            Program::Estuarys(_) if !options.adopt => {
                return skip(
                    "it runs Estuary's connector, which would stop at each new column, because our \
                     schemas allow no unknown columns; give --adopt to accept that",
                );
            }
            Program::OursWithUnknownEngine => {
                let names = host.connectors.iter().map(|it| it.engine.name).format(", ");
                return Err(Unusable::Failed(anyhow!(
                    "its command's engine must be one of {names}"
                )));
            }
            Program::Ours(connector) => (connector, false),
            Program::Estuarys(connector) => (connector, true),
        };
        // Flow's own auto-discover cannot keep a merged capture, so that one needs no `autoDiscover` here.
        let configured = Self::configure(model.catalog, capture, connector, is_adopted, host);
        let mut targets = capture.targets().filter_map(|name| model.collections.get(name));
        let is_merged = match &configured {
            Ok(configured) => !configured.source.merges.is_empty(),
            Err(_) => targets.any(|collection| is_merged_key(&collection.key())),
        };
        let is_discovered = options.discovers(capture) || is_merged;
        if !is_discovered && !options.infer {
            return skip("it has no autoDiscover; to discover it anyway, name it with --capture");
        }
        Ok(Self { is_discovered, ..configured.map_err(Unusable::Failed)? })
    }

    fn configure(
        catalog: &Catalog,
        capture: &Capture<'_>,
        connector: &Connector,
        is_adopted: bool,
        host: &Host,
    ) -> anyhow::Result<Self> {
        let place = capture.config_place();
        let source = || {
            let inline =
                catalog.inline_config(&place)?.as_object().cloned().map(ConfigSource::Inline);
            let config = catalog.file_named_at(&place)?.map(ConfigSource::File).or(inline);
            let config =
                config.context("it must be a mapping of settings, or the name of a file")?;
            (host.configure)(connector, config)
        };
        let (source, settings) = source()
            .with_context(|| format!("{}: invalid configuration", catalog.locate(&place)))?;
        settings.rules.check_encoding()?;
        ensure!(
            !(is_adopted && source.filter.has_column_patterns()),
            "Estuary's connector would not honour exclude_column_patterns; remove them, or use the sql-discover connector"
        );
        ensure!(
            !is_adopted || source.filter.rules.is_empty(),
            "Estuary's connector would not honour tableRules; remove them, or use the sql-discover connector"
        );
        ensure!(
            !is_adopted || source.merges.is_empty(),
            "Estuary's connector does not know {}; remove it, or use the sql-discover connector",
            source.merges.tenancy.setting()
        );
        ensure!(
            !is_adopted || !source.filter.databases.is_set(),
            "Estuary's connector reads only one database; remove the patterns of databases, or use the sql-discover connector"
        );
        Ok(Self { settings, source: source.into(), is_adopted, is_discovered: true })
    }

    pub async fn discover(
        &self,
        model: &Model<'_>,
        capture: &Capture<'_>,
    ) -> anyhow::Result<Found> {
        let session = Session::new(self.source.clone());
        Retries::retry(&session, async || self.discover_once(&session, model, capture).await).await
    }

    async fn discover_once(
        &self,
        session: &Session,
        model: &Model<'_>,
        capture: &Capture<'_>,
    ) -> anyhow::Result<Found> {
        let mut listing = session.list(Coverage::ForDiscovery).await?;
        let bound = capture.bindings.iter().filter_map(|binding| binding.table.as_ref());
        let filtered = session.confirm(&mut listing, bound).await?;
        let mut discovery =
            Discovery::of(session, listing, self.settings.envelope.clone()).await?.for_catalog();
        let mut found = Found {
            filtered,
            is_empty_by_mistake: discovery.tally().is_empty_by_mistake(),
            is_adopted: self.is_adopted,
            ..Found::default()
        };
        while let Some(named) = discovery.next_without_warning().await? {
            found.tables.insert(named.binding.name().clone(), named);
        }
        found.obscured = session.obscured(suspects(model, capture, &found)).await?;
        session.close().await;
        Ok(found)
    }
}
