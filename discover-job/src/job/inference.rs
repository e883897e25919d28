//! Widens the inferred schemas of collections with their tables' rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use discovery_core::rows::{Bookmark, Reader, Scan};
use discovery_core::{Binding, META, TableName};
use itertools::Itertools;
use serde_json::{Value, json};

use super::positions::Bookmarks;
use super::sources::Configured;
use crate::catalog::{CaptureBinding, CollectionDef, Edit, Model, Place};
use crate::plan::project;
use crate::plan::schemas::{self, INFERRED};
use crate::{Action, Event, Inference, parse_document};

/// For each table.
const ROWS_A_RUN: u64 = 50_000;

/// A collection whose read schema refers to the inferred one.
pub(super) struct Inferring<'m> {
    pub name: &'m str,
    collection: &'m CollectionDef<'m>,
    read_place: &'m Place,
}

impl<'m> Inferring<'m> {
    pub fn all(model: &'m Model<'m>) -> impl Iterator<Item = Self> {
        model.collections.iter().filter_map(|(name, collection)| {
            let read_place = collection.read_place.as_ref()?;
            schemas::refers_to(model.catalog.get(read_place), INFERRED).then_some(Self {
                name,
                collection,
                read_place,
            })
        })
    }

    /// Reads on from `bookmarks`, and moves them. Returns nothing if the catalog need not change.
    pub async fn widen(
        &self,
        model: &Model<'_>,
        databases: &mut Databases<'_>,
        bookmarks: &mut Bookmarks,
    ) -> anyhow::Result<Option<(Vec<Edit>, Event)>> {
        let read_schema = model.catalog.get(self.read_place);
        let before = stored(read_schema)?;
        let (mut inference, mut rows) = (before.clone(), 0);
        let saved =
            if before == Inference::default() { Bookmarks::new() } else { bookmarks.clone() };
        let mut moved = Bookmarks::new();
        for (capture, spec) in model.writers(self.name).filter(|(_, spec)| spec.is_enabled) {
            let Some(table) = &spec.table else { continue };
            // A backfill captures the table afresh, so it is read afresh here too.
            let id = format!(
                "{} {table} {}",
                capture.name,
                spec.spec["backfill"].as_u64().unwrap_or_default()
            );
            let mut bookmark = saved
                .get(&id)
                .map(Bookmark::parse)
                .transpose()
                .context("cannot go on from its saved position")?;
            if let Some(database) = databases.open(capture.name).await? {
                rows +=
                    database.sample(spec, self.collection, &mut bookmark, &mut inference).await?;
            }
            moved.extend(bookmark.map(|bookmark| (id, json!(bookmark))));
        }
        // Flow and change capture add to it, and the write schema already says what it may hold.
        inference.admit_anything_at(META);

        let is_wider = inference != before;
        let mut definitions = schemas::write_definitions(read_schema, self.collection.write_schema);
        definitions
            .retain(|(id, copy)| read_schema["$defs"].get(id).map_or(is_wider, |old| old != copy));
        definitions.extend(
            is_wider.then(|| (INFERRED, schemas::identified(INFERRED, inference.to_schema()))),
        );
        ensure!(
            definitions.is_empty() || !self.shares_read_schema(model),
            "another collection uses the file of its read schema; give each its own"
        );

        let event = if is_wider {
            Action::SchemaInferred.on(self.name, format!("inferred schema widened by {rows} rows"))
        } else if !definitions.is_empty() {
            Action::CollectionUpdated
                .on(self.name, "read schema updated: the write schema has changed")
        } else if moved != *bookmarks {
            Action::PositionSaved
                .on(self.name, format!("position saved: {rows} more rows fit the inferred schema"))
        } else {
            return Ok(None);
        };
        let edits = definitions
            .into_iter()
            .map(|(id, schema)| Edit::Set(self.read_place.join("$defs").join(id), schema));
        *bookmarks = moved;
        Ok(Some((edits.collect(), event)))
    }

    fn shares_read_schema(&self, model: &Model<'_>) -> bool {
        let users = model
            .collections
            .values()
            .filter(|other| other.read_place.as_ref() == Some(self.read_place));
        self.collection.spec["readSchema"].is_string() && users.count() > 1
    }
}

fn stored(read_schema: &Value) -> anyhow::Result<Inference> {
    let schema = &read_schema["$defs"][INFERRED];
    let is_flows_placeholder =
        schema["properties"][META]["properties"].get("inferredSchemaIsNotAvailable").is_some();
    if !schema.is_object() || is_flows_placeholder {
        return Ok(Inference::default());
    }
    Inference::from_schema(schema)
        .context("its inferred schema cannot be widened; delete it to start afresh")
}

/// Connects to each capture's database once, when it is first needed.
pub(super) struct Databases<'a> {
    wanted: BTreeMap<&'a str, (&'a Configured, Vec<TableName>)>,
    opened: BTreeMap<&'a str, Result<Database<'a>, String>>,
}

struct Database<'a> {
    reader: Arc<dyn Reader>,
    tables: BTreeMap<TableName, Binding<'a>>,
    is_adopted: bool,
}

impl<'a> Databases<'a> {
    pub fn new(
        model: &Model<'_>,
        collections: &[Inferring<'_>],
        sources: &'a BTreeMap<String, Configured>,
    ) -> Self {
        let writers = collections.iter().flat_map(|collection| model.writers(collection.name));
        let mut tables = writers
            .filter_map(|(capture, spec)| Some((capture.name, spec.table.clone()?)))
            .into_group_map();
        let wanted = sources.iter().filter_map(|(name, source)| {
            Some((name.as_str(), (source, tables.remove(name.as_str())?)))
        });
        Self { wanted: wanted.collect(), opened: BTreeMap::new() }
    }

    /// `None` for a capture that this run does not handle.
    async fn open(&mut self, capture: &str) -> anyhow::Result<Option<&Database<'a>>> {
        if let Some((name, (configured, tables))) = self.wanted.remove_entry(capture) {
            self.opened.insert(
                name,
                Database::open(configured, tables)
                    .await
                    .map_err(|error| format!("{name}: {error:#}")),
            );
        }
        self.opened
            .get(capture)
            .map(|opened| opened.as_ref().map_err(|error| anyhow!("{error}")))
            .transpose()
    }

    pub async fn close(self) {
        for database in self.opened.into_values().flatten() {
            database.reader.close().await;
        }
    }
}

impl<'a> Database<'a> {
    async fn open(
        Configured { source, is_adopted }: &'a Configured,
        tables: Vec<TableName>,
    ) -> anyhow::Result<Self> {
        let tables = source.look_up(tables).await?;
        Ok(Self { reader: source.endpoint.reader().await?, tables, is_adopted: *is_adopted })
    }

    /// Returns how many rows it read. A table that fits in one run keeps no bookmark, and is read
    /// whole each time. A larger one is read once, and from then on only past its last row.
    async fn sample(
        &self,
        spec: &CaptureBinding<'_>,
        collection: &CollectionDef<'_>,
        bookmark: &mut Option<Bookmark>,
        inference: &mut Inference,
    ) -> anyhow::Result<u64> {
        let table = spec.table.as_ref().context("a binding names no table")?;
        let mut binding = self
            .tables
            .get(table)
            .with_context(|| format!("{table} is gone; discover again, or disable its binding"))?
            .clone();
        let target = collection.as_target();
        project(&mut binding, spec, &target, self.is_adopted).with_context(|| table.to_string())?;
        binding.impose_key(&target.key);

        let (mut scan, mut rows) = (Scan::new(&binding), 0);
        if let Some(saved) = bookmark.take() {
            scan.resume(saved);
        }
        let widen = |document: &[u8]| {
            rows += 1;
            inference.widen(&parse_document(document)?);
            Ok(())
        };
        scan.read(&*self.reader, Some(ROWS_A_RUN), widen).await?;
        let mut reached = scan.bookmark().clone();
        // The table may have grown by the next run.
        reached.done = false;
        *bookmark = (reached.rows >= ROWS_A_RUN).then_some(reached);
        Ok(rows)
    }
}
