//! Fetches the details of one chunk of tables, in one round trip.
//!
//! The catalog can change between two statements, so each table's version is read before and after its details, and
//! a table that changed in between is fetched again.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use discovery_core::backend::reread::{self, Reading};
use discovery_core::{
    Column, Exposure, KeyFlaw, KeyOrigin, KeyPart, ListedTable, TableDetails, TableName, UniqueKey,
};
use itertools::Itertools;

use crate::batch::Batch;
use crate::link::{Link, Row};
use crate::type_map::TypeUse;
use crate::types::Types;

static BATCH: LazyLock<Batch<Draft>> = LazyLock::new(|| {
    Batch::<Draft>::new(&[
        (include_str!("../sql/versions.sql"), |draft, row, _| {
            version(row).map(|it| draft.before = Some(it))
        }),
        (include_str!("../sql/columns.sql"), Draft::add_column),
        (include_str!("../sql/unique_indexes.sql"), Draft::add_key_part),
        (include_str!("../sql/descriptions.sql"), Draft::add_description),
        (include_str!("../sql/unreadable_columns.sql"), Draft::add_unreadable_column),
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
        let drafts = BATCH.run(link, &tables, types).await?;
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

pub(crate) fn column(row: &Row, types: &Types) -> anyhow::Result<Column> {
    let type_use = TypeUse {
        user_type_id: row.get(3)?,
        system_type_id: row.get(4)?,
        max_length: row.get(5)?,
        precision: row.get(6)?,
        scale: row.get(7)?,
    };
    Ok(Column {
        name: row.get::<&str>(2)?.into(),
        ty: Arc::new(types.resolve(&type_use)),
        nullable: row.flag(8)?,
        exposure: Exposure::Readable,
        comment: None,
    })
}

/// The catalog's rows about one table. Columns and indexes are keyed by their ids.
#[derive(Default)]
struct Draft {
    before: Option<Version>,
    after: Option<Version>,
    columns: BTreeMap<i32, Column>,
    indexes: BTreeMap<i32, Index>,
    descriptions: HashMap<i32, String>,
    unreadable: HashSet<i32>,
}

struct Index {
    origin: KeyOrigin,
    flaw: Option<KeyFlaw>,
    column_ids_by_ordinal: BTreeMap<i32, i32>,
}

impl Draft {
    fn add_column(&mut self, row: &Row, types: &Types) -> anyhow::Result<()> {
        self.columns.insert(row.get(1)?, column(row, types)?);
        Ok(())
    }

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

    fn add_unreadable_column(&mut self, row: &Row, _: &Types) -> anyhow::Result<()> {
        self.unreadable.insert(row.get(1)?);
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
        let column_ids = self.columns.keys().copied().collect_vec();
        let part = |id| column_ids.binary_search(&id).map_or(KeyPart::Opaque, KeyPart::Column);
        let unique_keys = self.indexes.into_values().map(|index| UniqueKey {
            origin: index.origin,
            parts: index.column_ids_by_ordinal.into_values().map(part).collect(),
            flaw: index.flaw,
        });

        let is_denied = column_ids.iter().all(|id| self.unreadable.contains(id));
        for (id, column) in &mut self.columns {
            column.comment = self.descriptions.remove(id);
            // A table that cannot be read at all is described as it would be after a grant.
            if !is_denied && self.unreadable.contains(id) {
                column.exposure = Exposure::Unreadable;
            }
        }
        TableDetails {
            comment: self.descriptions.remove(&0),
            columns: self.columns.into_values().collect(),
            unique_keys: unique_keys.collect(),
            denial: is_denied.then(|| "the login needs SELECT on it".into()),
            ..TableDetails::default()
        }
    }
}
