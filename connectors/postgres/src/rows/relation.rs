//! A table or view as it is while one page is read.

use std::collections::HashSet;

use anyhow::Context;
use discovery_core::TableName;
use discovery_core::backend::{ColumnDefinition, Definition};
use tokio_postgres::types::Type;
use tracing::warn;

use super::query;
use super::transaction::PageTransaction;
use crate::link::Parameter;
use crate::row::Row;

pub(super) struct Relation {
    pub id: u32,
    pub heirs: Heirs,
    has_row_security: bool,
    /// The columns whose operators are in a schema that the login may not use.
    pub without_operators: HashSet<String>,
}

/// The tables that inherit from one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heirs {
    /// There are none, or each is a table in its own right. A parent's key does not cover them.
    Separate,
    /// The same, but some are of a kind that is never discovered.
    Overlooked,
    /// They are its partitions, or a hypertable's chunks, and hold all its rows.
    Parts,
}

impl Relation {
    pub async fn fetch(
        transaction: &PageTransaction<'_>,
        table: &TableName,
    ) -> anyhow::Result<(Definition, Self)> {
        let name = query::table(table);
        let name: &[Parameter] = &[(&transaction.charset().encode(&name), Type::TEXT)];
        let mut without_operators = HashSet::new();
        let source = |row: &Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?));
        let column = |row: &Row| {
            let name = row.text(0)?.into_owned();
            without_operators.extend(row.get::<bool>(6)?.then(|| name.clone()));
            Ok((name, column_definition(row)?))
        };
        let (sources, definition): (anyhow::Result<Vec<_>>, _) = futures::join!(
            transaction.ask(include_str!("../../sql/row_source.sql"), name, source),
            transaction.ask(include_str!("../../sql/definition.sql"), name, column),
        );
        let (id, is_partitioned, is_inherited, has_row_security) =
            sources?.pop().context("the table is not in the catalog")?;
        let definition = definition?;
        let heirs = match (is_partitioned, is_inherited) {
            (true, _) => Heirs::Parts,
            (false, true) => Heirs::fetch(transaction, id).await?,
            (false, false) => Heirs::Separate,
        };
        Ok((definition, Self { id, heirs, has_row_security, without_operators }))
    }

    pub fn warn_of_missing_rows(&self, table: &TableName) {
        if self.has_row_security {
            warn!(
                "{table} has row-level security, so only the rows that this login may see are read"
            );
        }
        if self.heirs == Heirs::Overlooked {
            warn!("foreign or unlogged tables inherit from {table}, and their rows are not read");
        }
    }
}

fn column_definition(row: &Row) -> anyhow::Result<ColumnDefinition> {
    Ok(ColumnDefinition {
        spelling: row.text(1)?.into(),
        nullable: row.get(2)?,
        collation: row.text(3)?.into(),
        labels: row.texts(4)?,
        may_tie: row.get(5)?,
    })
}

impl Heirs {
    async fn fetch(transaction: &PageTransaction<'_>, parent: u32) -> anyhow::Result<Self> {
        let parent: &[Parameter] = &[(&parent, Type::OID)];
        let has_any = async |sql, parameters| {
            let rows: Vec<()> = transaction.ask(sql, parameters, |_| Ok(())).await?;
            anyhow::Ok(!rows.is_empty())
        };
        let traits = |row: &Row| Ok((row.get(0)?, row.get(1)?));
        let mut found: Vec<(bool, bool)> =
            transaction.ask(include_str!("../../sql/heirs.sql"), parent, traits).await?;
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
