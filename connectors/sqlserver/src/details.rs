//! Fetches the details of one chunk of tables, in one round trip, and one more if it has views.
//!
//! The catalog can change between two statements, so each table's version is read before and after its details, and
//! a table that changed in between is fetched again.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use discovery_core::backend::reread::{self, Reading};
use discovery_core::{
    Column, KeyFlaw, KeyOrigin, KeyPart, ListedTable, TableDetails, TableKind, TableName, UniqueKey,
};
use itertools::Itertools;

use crate::batch::Batch;
use crate::columns::{self, Columns};
use crate::link::{Link, Row};
use crate::types::Types;
use crate::views;

static BATCH: LazyLock<Batch<Draft>> = LazyLock::new(|| {
    Batch::<Draft>::new(&[
        (include_str!("../sql/versions.sql"), |draft, row, _| {
            version(row).map(|it| draft.before = Some(it))
        }),
        (columns::COLUMNS, |draft, row, types| draft.columns.add(row, types)),
        (columns::MASKS, |draft, row, _| draft.columns.add_mask(row)),
        (columns::UNREADABLE, |draft, row, _| draft.columns.add_unreadable(row)),
        (include_str!("../sql/unique_indexes.sql"), Draft::add_key_part),
        (include_str!("../sql/descriptions.sql"), Draft::add_description),
        (include_str!("../sql/versions.sql"), |draft, row, _| {
            version(row).map(|it| draft.after = Some(it))
        }),
    ])
});

pub(crate) async fn chunk<'t>(
    link: &Link,
    types: &Types,
    tables: &'t [ListedTable],
) -> anyhow::Result<Vec<Option<TableDetails>>> {
    let read = |tables: Vec<&'t ListedTable>, _| async move {
        let mut drafts = BATCH.run(link, &tables, types).await?;
        let views =
            tables.iter().zip(&mut drafts).filter(|(table, _)| table.kind == TableKind::View);
        let views = views.map(|(view, draft)| (&view.name, &mut draft.columns)).collect();
        views::refresh(link, types, views).await?;
        Ok(tables.iter().zip(drafts).map(|(table, draft)| draft.settle(&table.name)).collect())
    };
    reread::until_settled(tables, read).await
}

/// A table's name, and when it was last modified.
type Version = (TableName, Option<String>);

fn version(row: &Row) -> anyhow::Result<Version> {
    let name = TableName::new(row.get::<&str>(1)?, row.get::<&str>(2)?);
    Ok((name, row.optional::<&str>(3)?.map(Into::into)))
}

/// The catalog's rows about one table. Indexes and descriptions are keyed by ids.
#[derive(Default)]
struct Draft {
    before: Option<Version>,
    after: Option<Version>,
    columns: Columns,
    indexes: BTreeMap<i32, Index>,
    descriptions: HashMap<i32, String>,
}

struct Index {
    origin: KeyOrigin,
    flaw: Option<KeyFlaw>,
    column_ids_by_ordinal: BTreeMap<i32, i32>,
}

impl Draft {
    fn add_key_part(&mut self, row: &Row, _: &Types) -> anyhow::Result<()> {
        let origin = if row.flag(5)? {
            KeyOrigin::Primary
        } else {
            KeyOrigin::Index(row.get::<&str>(4)?.into())
        };
        let flaw = match (row.flag(6)?, row.flag(7)?) {
            (_, false) => Some(KeyFlaw::NotEnforced),
            (true, true) => Some(KeyFlaw::Partial),
            (false, true) => None,
        };
        let index = self.indexes.entry(row.get(1)?).or_insert(Index {
            origin,
            flaw,
            column_ids_by_ordinal: BTreeMap::new(),
        });
        index.column_ids_by_ordinal.insert(row.get(2)?, row.get(3)?);
        Ok(())
    }

    fn add_description(&mut self, row: &Row, _: &Types) -> anyhow::Result<()> {
        if let Some(text) = row.optional::<&str>(2)?.filter(|text| !text.is_empty()) {
            self.descriptions.insert(row.get(1)?, text.into());
        }
        Ok(())
    }

    fn settle(self, name: &TableName) -> Reading {
        if self.after.as_ref().is_none_or(|(current, _)| current != name) {
            Reading::Vanished
        } else if self.before != self.after || self.columns.is_empty() {
            Reading::Changing
        } else {
            Reading::Whole(self.finish())
        }
    }

    fn finish(mut self) -> TableDetails {
        let denial = self.columns.denial();
        let columns = self.columns.finish();
        let column_ids = columns.keys().copied().collect_vec();
        let part = |id| column_ids.binary_search(&id).map_or(KeyPart::Opaque, KeyPart::Column);
        let unique_keys = self.indexes.into_values().map(|index| UniqueKey {
            origin: index.origin,
            parts: index.column_ids_by_ordinal.into_values().map(part).collect(),
            flaw: index.flaw,
        });

        let comment = self.descriptions.remove(&0);
        let columns = columns
            .into_iter()
            .map(|(id, entry)| Column { comment: self.descriptions.remove(&id), ..entry.column });
        TableDetails {
            hidden_cursor: None,
            comment,
            columns: columns.collect(),
            unique_keys: unique_keys.collect(),
            denial,
            ..TableDetails::default()
        }
    }
}
