//! The read-only transaction in which the catalog is read, so that all queries see one state of it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::ensure;
use discovery_core::{Failure, TableName};
use itertools::Itertools;
use tokio::sync::OnceCell;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use crate::errors;
use crate::link::{END_OF_PAGE, Link, MAY_EXPORT, Parameter, begin_snapshot};
use crate::prepared::Prepared;
use crate::row::Row;

const OLDEST_MAJOR_VERSION: i32 = 13;
/// Most DDL is done within that time.
const BEFORE_LOCKS: &str = "SAVEPOINT locks; SET LOCAL lock_timeout = '5s'";
/// After a failure the first statement fails too, so that no later query waits for the same lock.
const AFTER_LOCKS: &str = "SELECT; ROLLBACK TO locks; RELEASE locks";
/// What newer servers have: a placeholder, its first version, its SQL there, and its SQL before.
const NEWER: [(&str, i32, &str, &str); 6] = [
    ("{attcompression}", 14, "attcompression", "''::\"char\""),
    ("{inhdetachpending}", 14, "inhdetachpending", "false"),
    ("{sql_body}", 14, "pg_get_function_sqlbody(p.oid)", "NULL"),
    ("{indnullsnotdistinct}", 15, "indnullsnotdistinct", "false"),
    ("{confdelsetcols}", 15, "k.confdelsetcols", "'{}'"),
    ("{conenforced}", 18, "conenforced", "true"),
];

#[derive(Debug, thiserror::Error)]
#[error("a catalog query failed, because an earlier one had; try again")]
struct KnockOn;

pub(crate) struct Transaction {
    pub link: Arc<Link>,
    /// The statement that ends it.
    ending: &'static str,
    /// The explanation of the error that ended the transaction.
    failure: OnceLock<Failure>,
    has_met_a_lock: AtomicBool,
    /// The tables that were locked then.
    locked: OnceCell<Vec<TableName>>,
    prepared: Prepared,
    pub major_version: i32,
    /// The roles whose grants apply to the login, or `None` if it may read everything.
    pub roles: Option<Vec<u32>>,
}

impl Transaction {
    pub async fn begin(link: Link) -> anyhow::Result<Self> {
        Self::open(link.into(), &begin_snapshot(None), "ROLLBACK").await
    }

    /// Takes the answer of another's [`Self::export`].
    pub async fn join(link: Link, snapshot: &str) -> anyhow::Result<Self> {
        let link = Arc::new(link);
        let joined = Self::open(link.clone(), &begin_snapshot(Some(snapshot)), "ROLLBACK").await;
        if joined.is_err() {
            // A pooler can keep us waiting until the snapshot is gone.
            link.client.batch_execute("ROLLBACK").await?;
        }
        joined
    }

    /// `None` if it is within a savepoint, or the login may not. To try would end the transaction.
    pub async fn export(&self) -> anyhow::Result<Option<String>> {
        if self.ending == END_OF_PAGE
            || self.query::<_, Vec<()>>(MAY_EXPORT, &[], |_| Ok(())).await?.is_empty()
        {
            return Ok(None);
        }
        let name = |row: &Row| Ok(row.text(0)?.into());
        Ok(self.query::<_, Vec<_>>("SELECT pg_export_snapshot()", &[], name).await?.pop())
    }

    /// Takes the place of one page in a snapshot for rows.
    pub async fn within_snapshot(link: Arc<Link>) -> anyhow::Result<Self> {
        Self::open(link, END_OF_PAGE, END_OF_PAGE).await
    }

    async fn open(link: Arc<Link>, begin: &str, ending: &'static str) -> anyhow::Result<Self> {
        let Link { client, charset, server, .. } = &*link;
        let settings = include_str!("../sql/begin.sql")
            .replace("{client_encoding}", charset.client_encoding());
        let opening = format!("{begin};\n{settings}");
        let timeout = server.statement_timeout.as_millis().to_string();
        let parameters: [Parameter; 1] = [(&timeout, Type::TEXT)];
        let ((), row) = futures::try_join!(
            client.batch_execute(&opening),
            client.query_typed_one(include_str!("../sql/session.sql"), &parameters),
        )
        .map_err(|error| errors::of_query(&error))?;

        let major_version = row.try_get::<_, i32>(0)? / 10_000;
        ensure!(
            major_version >= OLDEST_MAJOR_VERSION,
            "the server is version {major_version}, and only {OLDEST_MAJOR_VERSION} and later are supported"
        );
        let reads_everything: bool = row.try_get(1)?;
        let roles = if reads_everything { None } else { Some(row.try_get(2)?) };
        let (failure, has_met_a_lock, locked, prepared) = Default::default();
        Ok(Self { link, ending, failure, has_met_a_lock, locked, prepared, major_version, roles })
    }

    pub async fn query<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
        decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        let explain = |error: &_| self.explain(error, errors::of_query(error));
        self.with_cause(self.link.query(sql, parameters, decode, explain).await).await
    }

    /// For a query whose one parameter is a list of OIDs.
    pub async fn query_chunk<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        ids: &[u32],
        decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        match self.call(sql, ids).await? {
            Some(call) => self.query(&call, &[], decode).await,
            None => self.query(sql, &[(&ids, Type::OID_ARRAY)], decode).await,
        }
    }

    async fn call(&self, sql: &str, ids: &[u32]) -> anyhow::Result<Option<String>> {
        let list = format!("'{{{}}}'", ids.iter().format(","));
        self.prepared
            .call(sql, ("oid[]", &list), async |statement| self.execute(&statement).await)
            .await
    }

    /// The same, for a query that has to open tables. Their locks are freed at once, or they would
    /// fill the server's table of locks, and keep migrations waiting. It names columns as they are
    /// today, and under another name an excluded one would go unrecognised.
    pub async fn query_locking<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        ids: &[u32],
        decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        if self.has_met_a_lock.load(Ordering::Relaxed) {
            return Err(Box::pin(self.locked_out()).await);
        }
        let (call, chunk) = (self.call(sql, ids).await?, [(&ids as _, Type::OID_ARRAY)]);
        let (sql, parameters) = call.as_deref().map_or((sql, &chunk[..]), |call| (call, &[]));
        let explain = |error: &tokio_postgres::Error| {
            let is_lock = error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE);
            self.has_met_a_lock.fetch_or(is_lock, Ordering::Relaxed);
            self.explain(error, errors::of_opening(error))
        };
        // In this order, since each is sent when it is first polled.
        let (before, rows, after, changed) = futures::join!(
            self.execute(BEFORE_LOCKS),
            self.link.query(sql, parameters, decode, explain),
            self.execute(AFTER_LOCKS),
            self.query_chunk::<_, Vec<()>>(
                include_str!("../sql/changed_columns.sql"),
                ids,
                |_| Ok(())
            ),
        );
        let rows = self.with_cause(before.and(rows)).await?;
        if after.and(changed)?.is_empty() { Ok(rows) } else { Err(errors::dropped_meanwhile()) }
    }

    async fn execute(&self, sql: &str) -> anyhow::Result<()> {
        let outcome = self.link.watchdog.guard(self.link.client.batch_execute(sql)).await?;
        self.with_cause(outcome.map_err(|it| self.explain(&it, errors::of_query(&it)))).await
    }

    /// After one query fails, all later ones do too. Each of them reports the first failure.
    async fn with_cause<T>(&self, outcome: anyhow::Result<T>) -> anyhow::Result<T> {
        match outcome {
            Ok(value) => Ok(value),
            Err(error) => Err(Box::pin(self.cause_of(error)).await),
        }
    }

    async fn cause_of(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<KnockOn>() && self.failure.get().is_none() {
            // The first failure has arrived, and this gives its task the time to look at it.
            let _ = self.link.watchdog.guard(self.link.client.batch_execute("")).await;
        }
        match self.failure.get() {
            _ if self.has_met_a_lock.load(Ordering::Relaxed) => self.locked_out().await,
            Some(first) if error.is::<KnockOn>() => first.clone().into(),
            _ => error,
        }
    }

    /// The server does not say which table it waited for.
    async fn locked_out(&self) -> anyhow::Error {
        let name = |row: &Row| Ok(TableName::new(row.text(0)?, row.text(1)?));
        let ask = async || {
            let sql = include_str!("../sql/locked_tables.sql");
            let (_, tables) = futures::join!(
                self.link.watchdog.guard(self.link.client.batch_execute("ROLLBACK TO locks")),
                self.link.query(sql, &[], name, errors::of_query),
            );
            tables.unwrap_or_default()
        };
        errors::locked_out(self.locked.get_or_init(ask).await)
    }

    pub fn for_this_version(&self, sql: &str) -> String {
        NEWER.iter().fold(sql.into(), |sql, &(placeholder, since, new, old)| {
            sql.replace(placeholder, if self.major_version >= since { new } else { old })
        })
    }

    fn explain(&self, error: &tokio_postgres::Error, explanation: anyhow::Error) -> anyhow::Error {
        if errors::is_knock_on(error) {
            return KnockOn.into();
        }
        self.failure.get_or_init(|| Failure::copy_of(&explanation));
        explanation
    }

    /// A pooler can reuse a connection only if its transaction has ended.
    pub async fn close(&self) {
        let _ = self.link.client.batch_execute(&self.prepared.drop_all_after(self.ending)).await;
    }
}
