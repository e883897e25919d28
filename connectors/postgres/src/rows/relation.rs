//! A table or view as it is while one page is read.

use std::collections::HashSet;

use anyhow::ensure;
use discovery_core::TableName;
use discovery_core::backend::{ColumnDefinition, Definition, Extent, IndexOrder};
use futures::future::try_join_all;
use itertools::{Itertools, izip};
use tokio_postgres::types::Type;

use super::spelling;
use super::transaction::ReadTransaction;
use crate::link::Parameter;
use crate::row::Row;

const SMALL_BYTES: i64 = 256 << 10;
const OVERLOOKED_CHILDREN: &str =
    "has foreign or unlogged tables that inherit from it, and their rows are not read with its own";

pub(super) struct Relation {
    pub id: u32,
    pub inheritance: Inheritance,
    pub definition: Definition,
    /// The columns whose operators are in a schema that the login may not use.
    pub without_operators: HashSet<String>,
}

/// The tables that inherit from one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inheritance {
    /// There are none, or each is a table in its own right. A parent's key does not cover them.
    Separate,
    /// Tables inherit from it, and some are of a kind that is discovered only on request.
    Overlooked,
    /// They are its partitions, or a hypertable's chunks, and hold all its rows.
    Parts,
}

impl Relation {
    /// In the order of the names.
    pub async fn fetch(
        transaction: &ReadTransaction<'_>,
        tables: &[&TableName],
    ) -> anyhow::Result<Vec<Self>> {
        let names = tables.iter().map(|name| spelling::table(name)).collect_vec();
        let names = transaction.charset().encode_all(names.iter().map(String::as_str));
        let names: &[Parameter] = &[(&names, Type::TEXT_ARRAY)];
        let kept = |row: &Row| Ok(row.clone());
        let (sources, columns, indexes): (anyhow::Result<Vec<_>>, _, _) = futures::join!(
            transaction.ask(include_str!("../../sql/row_source.sql"), names, Source::decode),
            transaction.ask(include_str!("../../sql/definition.sql"), names, kept),
            transaction.ask(include_str!("../../sql/index_orders.sql"), names, kept),
        );
        let (sources, columns, indexes): (_, Vec<Row>, Vec<Row>) = (sources?, columns?, indexes?);
        ensure!(sources.len() == tables.len(), "the table is not in the catalog");
        let inheritance =
            try_join_all(sources.iter().map(|source| source.inheritance(transaction))).await?;

        let mut relations = sources.iter().zip(inheritance).map(Self::new).collect_vec();
        for row in &columns {
            let table: u32 = row.get(10)?;
            relations
                .iter_mut()
                .filter(|it| it.id == table)
                .try_for_each(|it| it.add_column(row))?;
        }
        for row in &indexes {
            let table: u32 = row.get(4)?;
            relations
                .iter_mut()
                .filter(|it| it.id == table)
                .try_for_each(|it| it.add_index(row))?;
        }
        Ok(relations)
    }

    fn new((source, inheritance): (&Source, Inheritance)) -> Self {
        let caveats = [
            source.has_row_security.then_some(Definition::ROW_SECURITY),
            (inheritance == Inheritance::Overlooked).then_some(OVERLOOKED_CHILDREN),
        ];
        let definition = Definition {
            caveats: caveats.into_iter().flatten().collect(),
            extent: if inheritance == Inheritance::Parts { Extent::Derived } else { source.extent },
            storage: source.storage.clone(),
            ..Definition::default()
        };
        Self { id: source.id, inheritance, definition, without_operators: HashSet::new() }
    }

    fn add_column(&mut self, row: &Row) -> anyhow::Result<()> {
        let name = row.text(0)?.into_owned();
        self.without_operators.extend(row.get::<bool>(6)?.then(|| name.clone()));
        self.definition.columns.insert(name, column_definition(row)?);
        Ok(())
    }

    fn add_index(&mut self, row: &Row) -> anyhow::Result<()> {
        let (is_unique, names): (bool, _) = (row.get(0)?, row.optional_texts(1)?);
        let key = names.iter().cloned().collect::<Option<_>>().filter(|_| is_unique);
        let parts = izip!(names, row.get::<Vec<bool>>(2)?, row.get::<Vec<bool>>(3)?);
        let parts = parts.map(|(name, is_usual, is_descending)| {
            Some((name.filter(|_| is_usual)?, is_descending))
        });
        self.definition.unique_keys.extend(key);
        self.definition.indexes.push(IndexOrder::new(parts, is_unique));
        Ok(())
    }
}

/// Where a relation's rows come from.
struct Source {
    id: u32,
    /// `None` if that takes more queries.
    inheritance: Option<Inheritance>,
    has_row_security: bool,
    extent: Extent,
    storage: String,
}

impl Source {
    fn decode(row: &Row) -> anyhow::Result<Self> {
        let (is_partitioned, is_inherited, is_stored) = (row.get(1)?, row.get(2)?, row.get(4)?);
        let inheritance = match (is_partitioned, is_inherited) {
            (true, _) => Some(Inheritance::Parts),
            (false, true) => None,
            (false, false) => Some(Inheritance::Separate),
        };
        let extent = match (is_stored, row.get(5)?) {
            (false, _) => Extent::Derived,
            (true, ..=SMALL_BYTES) => Extent::Small,
            (true, _) => Extent::Stored,
        };
        Ok(Self {
            id: row.get(0)?,
            inheritance,
            has_row_security: row.get(3)?,
            extent,
            storage: row.text(6)?.into(),
        })
    }

    async fn inheritance(&self, transaction: &ReadTransaction<'_>) -> anyhow::Result<Inheritance> {
        match self.inheritance {
            Some(inheritance) => Ok(inheritance),
            None => Inheritance::fetch(transaction, self.id).await,
        }
    }
}

fn column_definition(row: &Row) -> anyhow::Result<ColumnDefinition> {
    Ok(ColumnDefinition {
        spelling: row.text(1)?.into(),
        type_id: Some(row.get(7)?),
        number: Some(row.get(9)?),
        meaning: row.text(8)?.into(),
        nullable: row.get(2)?,
        collation: row.text(3)?.into(),
        labels: row.texts(4)?,
        may_tie: row.get(5)?,
        counts_writes: false,
    })
}

impl Inheritance {
    async fn fetch(transaction: &ReadTransaction<'_>, parent: u32) -> anyhow::Result<Self> {
        let parent: &[Parameter] = &[(&parent, Type::OID)];
        let has_any = async |sql, parameters| {
            let rows: Vec<()> = transaction.ask(sql, parameters, |_| Ok(())).await?;
            anyhow::Ok(!rows.is_empty())
        };
        let traits = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        let mut found: Vec<(bool, bool)> =
            transaction.ask(include_str!("../../sql/inheritance.sql"), parent, traits).await?;
        let (are_in_timescales_schema, are_never_listed) = found.pop().unwrap_or_default();
        let are_chunks = are_in_timescales_schema
            || (has_any(include_str!("../../sql/hypertable_catalog.sql"), &[]).await?
                && has_any(include_str!("../../sql/hypertable_chunks.sql"), parent).await?);
        Ok(match (are_chunks, are_never_listed) {
            (true, _) => Self::Parts,
            (false, true) => Self::Overlooked,
            (false, false) => Self::Separate,
        })
    }
}
