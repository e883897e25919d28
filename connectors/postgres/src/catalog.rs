//! Joins this crate's parts into the core's [`Endpoint`] and [`SystemCatalog`].

use std::iter;
use std::sync::Arc;

use async_trait::async_trait;
use discovery_core::backend::{
    Connection, Endpoint, ObjectScope, Reader, Scope, SqlDialect, SystemCatalog,
};
use discovery_core::structure::{Categories, Object, Reference, Size, Structure};
use discovery_core::{
    DatabaseId, ListedDatabase, ListedObject, ListedTable, TableDetails, TableName,
};
use futures::future::try_join_all;
use tokio::sync::OnceCell;

use crate::connect::Target;
use crate::list::{self, ListOptions};
use crate::partner::Partner;
use crate::row::Row;
use crate::rows::{CatalogIn, PostgresReader};
use crate::special_relations::SpecialRelations;
use crate::sql_dialect::SQL_DIALECT;
use crate::structure::Printer;
use crate::transaction::Transaction;
use crate::type_cache::TypeCache;
use crate::{details, identity, objects, structure, trial};

/// Queries are pipelined on one connection, so this many chunks share a round trip.
const CHUNKS_IN_FLIGHT: usize = 24;

pub(crate) struct PostgresEndpoint {
    pub target: Arc<Target>,
    pub options: ListOptions,
}

impl PostgresEndpoint {
    fn target(&self, database: Option<&str>) -> Arc<Target> {
        database.map_or(self.target.clone(), |name| self.target.sibling(name).into())
    }

    fn catalog_in(&self, target: &Arc<Target>) -> CatalogIn {
        let (target, options) = (target.clone(), self.options.clone());
        Box::new(move |transaction| {
            Arc::new(PostgresCatalog {
                transaction,
                partner: Partner::new(target.clone()),
                options: options.clone(),
                types: TypeCache::default(),
                special_relations: OnceCell::new(),
                printer: Printer::default(),
            })
        })
    }
}

#[async_trait]
impl Endpoint for PostgresEndpoint {
    async fn open_catalog(&self, database: Option<&str>) -> anyhow::Result<Arc<dyn SystemCatalog>> {
        let target = self.target(database);
        target.open(Transaction::begin).await.map(self.catalog_in(&target))
    }

    async fn open_reader(&self, database: Option<&str>) -> anyhow::Result<Arc<dyn Reader>> {
        let target = self.target(database);
        let prepare = |link| PostgresReader::prepare(link, self.catalog_in(&target));
        Ok(Arc::new(target.open(prepare).await?))
    }
}

struct PostgresCatalog {
    transaction: Transaction,
    partner: Partner,
    options: ListOptions,
    types: TypeCache,
    special_relations: OnceCell<SpecialRelations>,
    printer: Printer,
}

impl PostgresCatalog {
    fn transactions(&self) -> impl Iterator<Item = &Transaction> {
        iter::once(&self.transaction).chain(self.partner.transaction())
    }

    async fn text_of(&self, sql: &str) -> anyhow::Result<Option<String>> {
        let mut rows: Vec<_> =
            self.transaction.query(sql, &[], |row| Ok(row.text(0)?.into())).await?;
        Ok(rows.pop())
    }
}

#[async_trait]
impl SystemCatalog for PostgresCatalog {
    async fn databases(&self) -> anyhow::Result<Vec<ListedDatabase>> {
        let decode = |row: &Row| {
            Ok(ListedDatabase {
                name: row.text(0)?.into(),
                is_system: row.get(1)?,
                is_closed: row.get(2)?,
            })
        };
        self.transaction.query(include_str!("../sql/databases.sql"), &[], decode).await
    }

    async fn list(&self, scope: Scope<'_>) -> anyhow::Result<Vec<ListedTable>> {
        let tables = list::all(&self.transaction, &self.options, scope.schemas).await?;
        self.partner.note_listing(tables.len());
        Ok(tables)
    }

    async fn find(&self, names: &[TableName]) -> anyhow::Result<Vec<ListedTable>> {
        list::named(&self.transaction, &self.options, names).await
    }

    async fn details(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Option<TableDetails>>> {
        let (transaction, _busy) = self.partner.or(&self.transaction);
        let (special_relations, mut details) = futures::try_join!(
            self.special_relations
                .get_or_try_init(|| SpecialRelations::fetch(&self.transaction, &self.options)),
            details::chunk(transaction, &self.types, chunk),
        )?;
        for (table, details) in chunk.iter().zip(&mut details) {
            special_relations.apply(table, details);
        }
        // The transaction still sees a table that was dropped after it began.
        Ok(details.into_iter().map(Some).collect())
    }

    async fn structure(
        &self,
        chunk: &[ListedTable],
        wanted: Categories,
    ) -> anyhow::Result<Vec<Structure>> {
        if wanted.is_more_than_basic() {
            self.partner.count_chunk(&self.transaction).await?;
        }
        let (transaction, _busy) = self.partner.or(&self.transaction);
        structure::chunk(transaction, &self.printer, chunk, wanted).await
    }

    async fn digest(&self) -> anyhow::Result<Option<String>> {
        self.text_of(include_str!("../sql/digest.sql")).await
    }

    async fn last_write(&self) -> anyhow::Result<Option<String>> {
        self.text_of("SELECT pg_current_snapshot()::text").await
    }

    async fn list_objects(&self, scope: ObjectScope<'_>) -> anyhow::Result<Vec<ListedObject>> {
        objects::list(&self.transaction, scope).await
    }

    async fn objects(
        &self,
        chunk: &[ListedObject],
        _: Categories,
    ) -> anyhow::Result<Vec<Option<Object>>> {
        let (transaction, _busy) = self.partner.or(&self.transaction);
        objects::chunk(transaction, chunk).await
    }

    async fn sizes(&self, chunk: &[ListedTable]) -> anyhow::Result<Vec<Size>> {
        structure::sizes(&self.transaction, chunk).await
    }

    async fn references(
        &self,
        targets: &[ListedTable],
    ) -> anyhow::Result<Vec<(TableName, Reference)>> {
        structure::references(&self.transaction, targets, self.options.capture_as_partitions).await
    }

    async fn schemas(&self) -> anyhow::Result<Vec<String>> {
        list::schema_names(&self.transaction).await
    }

    async fn schemas_resembling(&self, names: &[&str]) -> anyhow::Result<Vec<String>> {
        list::schemas_resembling(&self.transaction, names).await
    }

    async fn partitions(&self) -> anyhow::Result<Vec<(TableName, TableName)>> {
        self.transaction.query(include_str!("../sql/partitions.sql"), &[], pair_of_names).await
    }

    async fn heirs(&self) -> anyhow::Result<Vec<(TableName, TableName)>> {
        self.transaction.query(include_str!("../sql/heirs.sql"), &[], pair_of_names).await
    }

    async fn refusal_of(&self, trials: &[(&TableName, &str)]) -> anyhow::Result<Option<String>> {
        trial::refusal_of(&self.transaction.link, trials).await
    }

    async fn whereabouts(&self, _: &[String]) -> anyhow::Result<String> {
        Ok(format!(
            "the database {:?} at {}",
            self.partner.target.database, self.transaction.link.server.address
        ))
    }

    async fn database_id(&self) -> anyhow::Result<DatabaseId> {
        identity::of_database(&self.transaction.link).await
    }

    fn product(&self) -> &'static str {
        "PostgreSQL"
    }

    fn dialect(&self) -> &'static SqlDialect {
        &SQL_DIALECT
    }

    fn chunks_in_flight(&self) -> usize {
        CHUNKS_IN_FLIGHT
    }
}

#[async_trait]
impl Connection for PostgresCatalog {
    async fn cancel(&self) -> anyhow::Result<()> {
        try_join_all(self.transactions().map(|it| it.link.cancel())).await.map(drop)
    }

    async fn close(&self) {
        futures::join!(self.transaction.close(), self.partner.close());
    }
}

fn pair_of_names(row: &Row) -> anyhow::Result<(TableName, TableName)> {
    let name = |at| anyhow::Ok(TableName::new(row.text(at)?, row.text(at + 1)?));
    Ok((name(0)?, name(2)?))
}
