//! Widens the inferred schemas of collections with their tables' rows.

use anyhow::{Context, ensure};
use discovery_core::counted;
use flow_binding::{MERGE_KEY, META, Pointer, redacts_within};
use flow_schemas::Inference;
use row_reader::Bookmark;
use serde_json::{Value, json};
use text_edit::packed::unpack_all;

use super::databases::Databases;
use super::positions::Bookmarks;
use crate::catalog::{CollectionDef, Edit, Model, Place};
use crate::plan::schemas::{self, INFERRED};
use crate::{Action, Event};

/// A collection whose read schema refers to the inferred one, and whose rows have something to teach it.
pub(super) struct Inferring<'m> {
    pub name: &'m str,
    collection: &'m CollectionDef<'m>,
    read_place: &'m Place,
}

impl<'m> Inferring<'m> {
    pub fn all(model: &'m Model<'m>) -> impl Iterator<Item = Self> {
        model.collections.iter().filter_map(|(name, collection)| {
            let read_place = collection.read_place.as_ref()?;
            let read_schema = model.catalog.get(read_place);
            let is_worth_reading = Inference::wrote(&read_schema["$defs"][INFERRED])
                || schemas::connector_schema(collection.write_schema)
                    .is_none_or(|it| has_untyped(&it));
            let is_wanted = is_worth_reading && schemas::refers_to(read_schema, INFERRED);
            is_wanted.then_some(Self { name, collection, read_place })
        })
    }

    /// Reads on from `bookmarks`, and moves them. Returns nothing if the catalog need not change.
    pub async fn widen(
        &self,
        model: &Model<'_>,
        databases: &mut Databases<'_>,
        bookmarks: &mut Bookmarks,
    ) -> anyhow::Result<Option<(Vec<Edit>, Event)>> {
        let read_schema = &*unpack_all(model.catalog.get(self.read_place));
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
                .context("cannot resume from its saved position")?;
            if let Some(database) = databases.open(capture.name).await? {
                rows +=
                    database.sample(spec, self.collection, &mut bookmark, &mut inference).await?;
            }
            moved.extend(bookmark.map(|bookmark| (id, json!(bookmark))));
        }
        // Flow adds properties to `_meta` later, and the write schema already says what it may hold.
        inference.admit_anything_at(META);
        inference.forget_name(MERGE_KEY);
        // Names and bounds would give away what Flow is to hide, and not fit what it leaves.
        let write_schema = &self.collection.whole_write_schema();
        inference.withhold(|name| redacts_within(write_schema, &Pointer::to_property(name)));

        let is_wider = inference != before;
        let mut definitions = schemas::write_definitions(read_schema, write_schema);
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
            Action::SchemaInferred
                .on(self.name, format!("inferred schema widened by {}", counted(rows, "row")))
        } else if !definitions.is_empty() {
            Action::CollectionUpdated
                .on(self.name, "read schema updated: the write schema has changed")
        } else if moved != *bookmarks {
            Action::PositionSaved.on(
                self.name,
                format!("position saved: the inferred schema fits {}", counted(rows, "more row")),
            )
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

fn has_untyped(schema: &Value) -> bool {
    match (schema["properties"].as_object(), schema.get("items")) {
        (Some(properties), _) => {
            properties.iter().any(|(name, it)| name != META && has_untyped(it))
        }
        (None, Some(items)) => has_untyped(items),
        (None, None) => schema["type"].is_null(),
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
