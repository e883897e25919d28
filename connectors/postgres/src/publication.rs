//! Which tables the publication covers.

use std::collections::{HashMap, HashSet};

use discovery_core::{Exposure, FailureKind, Replication, TableDetails};
use tokio_postgres::types::Type;

use crate::link::Parameter;
use crate::list::ListOptions;
use crate::row::Row;
use crate::transaction::Transaction;

pub(crate) enum Publication {
    /// It covers all tables, does not exist, or is to be ignored.
    Unrestricted,
    Of {
        tables: HashSet<u32>,
        schemas: HashSet<u32>,
    },
}

impl Publication {
    pub async fn fetch(transaction: &Transaction, options: &ListOptions) -> anyhow::Result<Self> {
        let Some(name) = &options.publication else { return Ok(Self::Unrestricted) };
        let decode = |row: &Row| Ok((row.get::<u32>(0)?, row.get::<bool>(1)?));
        let found: Vec<_> = transaction
            .query(
                include_str!("../sql/publication.sql"),
                &[(&transaction.link.charset.encode(name), Type::TEXT)],
                decode,
            )
            .await?;
        if found.is_empty() && !options.is_publication_optional {
            return Err(FailureKind::Configuration.with_fix(
                format!("advanced.publicationName: this database has no publication {name:?}"),
                "create it, or remove the setting",
            ));
        }
        match found[..] {
            [(id, false)] if !options.discover_unpublished => Self::members(transaction, id).await,
            _ => Ok(Self::Unrestricted),
        }
    }

    async fn members(transaction: &Transaction, id: u32) -> anyhow::Result<Self> {
        let oid = |row: &Row| row.get::<u32>(0);
        let mut schemas = Vec::new();
        if transaction.major_version >= 15 {
            let sql = include_str!("../sql/published_schemas.sql");
            schemas = transaction.query(sql, &[(&id, Type::OID)], oid).await?;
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

/// What a publication keeps back of one of its tables. Whoever wrote that expects us to keep it back too.
pub(crate) struct PartlyPublished {
    has_row_filter: bool,
    unlisted_columns: Vec<String>,
}

impl PartlyPublished {
    /// By the table's OID.
    pub async fn fetch(
        transaction: &Transaction,
        options: &ListOptions,
    ) -> anyhow::Result<HashMap<u32, Self>> {
        let applies = options.withholds_unpublished_parts && !options.discover_unpublished;
        let Some(name) =
            options.publication.as_ref().filter(|_| applies && transaction.major_version >= 15)
        else {
            return Ok(HashMap::new());
        };
        let decode = |row: &Row| {
            Ok((row.get(0)?, Self { has_row_filter: row.get(1)?, unlisted_columns: row.texts(2)? }))
        };
        let (sql, name) =
            (include_str!("../sql/published_in_part.sql"), transaction.link.charset.encode(name));
        transaction.query(sql, &[(&name, Type::TEXT)], decode).await
    }

    pub fn apply(&self, details: &mut TableDetails) {
        for column in
            details.columns.iter_mut().filter(|it| self.unlisted_columns.contains(&it.name))
        {
            column.exposure = Exposure::Excluded;
        }
        if self.has_row_filter {
            details.denial.get_or_insert(
                "its publication has a row filter, which only replication can apply; read a view of \
                 those rows, or set discover_unpublished_tables to read them all".into(),
            );
        }
    }
}
