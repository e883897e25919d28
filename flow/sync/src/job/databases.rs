//! Reads the rows that inference needs.

use std::collections::BTreeMap;

use anyhow::Context;
use discovery_core::{Depth, Failure, Session, Table, TableName};
use flow_binding::{Binding, backfill_filter};
use flow_schemas::{Inference, parse_document};
use itertools::Itertools;
use row_reader::{Bookmark, Scan, Selection};

use super::sources::Configured;
use crate::catalog::{CaptureBinding, CollectionDef, Model};
use crate::plan::project;

/// The most rows that one run reads of each table.
const ROWS_A_RUN: u64 = 50_000;

/// Connects to each capture's database once, when it is first needed.
pub(super) struct Databases<'a> {
    wanted: BTreeMap<&'a str, (&'a Configured, Vec<TableName>)>,
    opened: BTreeMap<&'a str, Result<Database<'a>, Failure>>,
}

pub(super) struct Database<'a> {
    configured: &'a Configured,
    session: Session,
    tables: BTreeMap<TableName, Table>,
}

impl<'a> Databases<'a> {
    pub fn new<'c>(
        model: &Model<'_>,
        collections: impl Iterator<Item = &'c str>,
        sources: &'a BTreeMap<String, Configured>,
    ) -> Self {
        let writers = collections.flat_map(|name| model.writers(name));
        let mut tables = writers
            .filter_map(|(capture, spec)| Some((capture.name, spec.table.clone()?)))
            .into_group_map();
        let wanted = sources.iter().filter_map(|(name, source)| {
            Some((name.as_str(), (source, tables.remove(name.as_str())?)))
        });
        Self { wanted: wanted.collect(), opened: BTreeMap::new() }
    }

    /// `None` for a capture that this run does not handle.
    pub async fn open(&mut self, capture: &str) -> anyhow::Result<Option<&Database<'a>>> {
        if let Some((name, (configured, tables))) = self.wanted.remove_entry(capture) {
            self.opened.insert(
                name,
                Database::open(configured, tables)
                    .await
                    .map_err(|error| Failure::copy_of(&error.context(name.to_owned()))),
            );
        }
        self.opened
            .get(capture)
            .map(|opened| opened.as_ref().map_err(|failure| failure.clone().into()))
            .transpose()
    }

    pub async fn close(self) {
        for database in self.opened.into_values().flatten() {
            database.session.close().await;
        }
    }
}

impl<'a> Database<'a> {
    async fn open(configured: &'a Configured, tables: Vec<TableName>) -> anyhow::Result<Self> {
        let session = Session::new(configured.source.clone());
        session.check_exclusions().await?;
        let tables = session.look_up(tables, Depth::Details).await?;
        // Connecting now makes a failure count once for the capture, and not once for each table.
        session.reader().await?;
        Ok(Self { configured, session, tables })
    }

    /// Returns how many rows it read. A table that fits in one run keeps no bookmark, and is read
    /// whole each time. A larger one is read once, and from then on only past its last row.
    pub async fn sample(
        &self,
        spec: &CaptureBinding<'_>,
        collection: &CollectionDef<'_>,
        bookmark: &mut Option<Bookmark>,
        inference: &mut Inference,
    ) -> anyhow::Result<u64> {
        let table = spec.table.as_ref().context("a binding names no table")?;
        if self.configured.settings.rules.skips(table) {
            return Ok(0);
        }
        let current = (self.tables.get(table))
            .with_context(|| format!("{table} is gone; discover again, or disable its binding"))?;
        let (mut current, filter) =
            (current.clone(), &spec.resource["advanced"]["additional_backfill_filter"]);
        if let Some(rule) = backfill_filter(table, filter.as_str()) {
            current.rules.add(rule);
        }
        self.session.try_conditions(vec![(table.clone(), current.rules.clone())]).await?;
        let mut binding = Binding::new(current, self.configured.settings.envelope.clone());
        let target = collection.as_target();
        project(&mut binding, spec, &target, self.configured.is_adopted)
            .with_context(|| table.to_string())?;
        binding.impose_key(&target.key);

        let page_size = self.session.source().page_size;
        let mut scan =
            Scan::new(binding.table(), binding.layout(), page_size).with_limit(Some(ROWS_A_RUN));
        if let Some(saved) = bookmark.take() {
            scan.resume(saved);
        }
        let widen = |document: &[u8]| {
            inference.widen(&parse_document(document)?);
            Ok(())
        };
        scan.read(&self.session, widen).await?;
        let mut reached = scan.bookmark()?;
        // The table may have grown by the next run.
        reached.done = false;
        *bookmark = (reached.rows >= ROWS_A_RUN).then_some(reached);
        Ok(scan.delivered())
    }
}
