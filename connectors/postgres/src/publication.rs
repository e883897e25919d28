//! Which tables the publication covers.

use std::collections::HashSet;

use anyhow::ensure;
use discovery_core::Replication;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use crate::list::ListOptions;
use crate::session::{Parameter, Session};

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
    pub async fn fetch(session: &Session, options: &ListOptions) -> anyhow::Result<Self> {
        let name = options.publication.as_deref().unwrap_or(DEFAULT_PUBLICATION);
        let decode = |row: &Row| Ok((row.try_get::<_, u32>(0)?, row.try_get::<_, bool>(1)?));
        let found: Vec<_> = session
            .query(include_str!("../sql/publication.sql"), &[(&name, Type::TEXT)], decode)
            .await?;
        // Forms fill in the default name, so spelling it out does not make it required.
        ensure!(
            !found.is_empty() || name == DEFAULT_PUBLICATION,
            "advanced.publicationName: this database has no publication {name:?}; create it, or remove the setting"
        );
        match found[..] {
            [(id, false)] if !options.discover_unpublished => Self::members(session, id).await,
            _ => Ok(Self::Unrestricted),
        }
    }

    async fn members(session: &Session, id: u32) -> anyhow::Result<Self> {
        let oid = |row: &Row| Ok(row.try_get::<_, u32>(0)?);
        let mut schemas = Vec::new();
        if session.major_version >= 15 {
            let sql = include_str!("../sql/published_schemas.sql");
            schemas = session.query(sql, &[(&id, Type::OID)], oid).await?;
        }
        let parameters: [Parameter; 2] = [(&id, Type::OID), (&schemas, Type::OID_ARRAY)];
        let tables =
            session.query(include_str!("../sql/published_tables.sql"), &parameters, oid).await?;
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
