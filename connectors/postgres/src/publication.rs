//! Which tables the publication covers.

use std::collections::HashSet;

use discovery_core::{FailureKind, Replication, TableName};
use tokio_postgres::types::Type;
use tracing::warn;

use crate::link::Parameter;
use crate::row::Row;
use crate::transaction::Transaction;

pub(crate) const DEFAULT_PUBLICATION: &str = "flow_publication";

pub(crate) enum Publication {
    /// It covers all tables, does not exist, or is to be ignored.
    Unrestricted,
    Of {
        tables: HashSet<u32>,
        schemas: HashSet<u32>,
    },
}

impl Publication {
    pub async fn fetch(
        transaction: &Transaction,
        name: Option<&str>,
        is_ignored: bool,
    ) -> anyhow::Result<Self> {
        let name = name.unwrap_or(DEFAULT_PUBLICATION);
        let decode = |row: &Row| Ok((row.get::<u32>(0)?, row.get::<bool>(1)?));
        let found: Vec<_> = transaction
            .query(
                include_str!("../sql/publication.sql"),
                &[(&transaction.link.charset.encode(name), Type::TEXT)],
                decode,
            )
            .await?;
        // Forms fill in the default name, so spelling it out does not make it required.
        if found.is_empty() && name != DEFAULT_PUBLICATION {
            return Err(FailureKind::Configuration.with_fix(
                format!("advanced.publicationName: this database has no publication {name:?}"),
                "create it, or remove the setting",
            ));
        }
        match found[..] {
            [(id, false)] if !is_ignored => Self::members(transaction, id).await,
            _ => Ok(Self::Unrestricted),
        }
    }

    async fn members(transaction: &Transaction, id: u32) -> anyhow::Result<Self> {
        let oid = |row: &Row| row.get::<u32>(0);
        let mut schemas = Vec::new();
        if transaction.major_version >= 15 {
            let sql = include_str!("../sql/published_schemas.sql");
            schemas = transaction.query(sql, &[(&id, Type::OID)], oid).await?;
            warn_of_restrictions(transaction, id).await?;
        }
        let parameters: [Parameter; 2] = [(&id, Type::OID), (&schemas, Type::OID_ARRAY)];
        let tables = transaction
            .query(include_str!("../sql/published_tables.sql"), &parameters, oid)
            .await?;
        Ok(Self::Of { tables, schemas: schemas.into_iter().collect() })
    }

    pub fn status(&self, table: u32, schema: u32) -> Replication {
        match self {
            Self::Of { tables, schemas }
                if !tables.contains(&table) && !schemas.contains(&schema) =>
            {
                Replication::Unpublished
            }
            _ => Replication::Ready,
        }
    }
}

/// Someone who kept rows or columns out of a publication may believe that we leave them out too.
async fn warn_of_restrictions(transaction: &Transaction, id: u32) -> anyhow::Result<()> {
    let decode = |row: &Row| {
        let table = TableName::new(row.text(0)?, row.text(1)?);
        Ok((table, row.get::<bool>(2)?, row.get::<bool>(3)?))
    };
    let sql = include_str!("../sql/published_in_part.sql");
    let restricted: Vec<_> = transaction.query(sql, &[(&id, Type::OID)], decode).await?;
    for (table, has_row_filter, has_column_list) in restricted {
        if has_row_filter {
            warn!(
                "the publication's row filter on {table} is not applied, so a read gives all its rows"
            );
        }
        if has_column_list {
            warn!(
                "the publication's column list for {table} is not applied; to leave columns out, use \
                 exclude_column_patterns"
            );
        }
    }
    Ok(())
}
