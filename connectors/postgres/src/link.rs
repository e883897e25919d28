//! One connection, and the way to interrupt it.

use std::pin::pin;

use connector_common::{Route, Server, Stream, Watchdog};
use futures::{FutureExt, TryStreamExt};
use postgres_protocol::escape::escape_literal;
use tokio_postgres::Client;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::charset::Charset;
use crate::row::Row;

/// A bound parameter. With its type given, a query takes one round trip and no named statement,
/// which transaction poolers would lose.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

/// Gives a row unless a provider keeps the login from sharing a snapshot.
pub(crate) const MAY_EXPORT: &str = "SELECT 1 WHERE pg_catalog.has_function_privilege('pg_catalog.pg_export_snapshot()', 'EXECUTE')";
/// Frees the locks and undoes the settings of some work, and keeps the snapshot for the next.
pub(crate) const END_OF_PAGE: &str = "ROLLBACK TO page";

/// Begins one snapshot, so that all queries agree whatever runs meanwhile.
pub(crate) fn begin_snapshot(exported: Option<&str>) -> String {
    let import =
        exported.map(|name| format!("; SET TRANSACTION SNAPSHOT {}", escape_literal(name)));
    format!("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY{}", import.unwrap_or_default())
}

pub(crate) struct Link {
    pub client: Client,
    pub charset: Charset,
    pub server: Server,
    pub watchdog: Watchdog,
    pub route: Route,
    pub tls: MakeRustlsConnect,
}

impl Link {
    /// Runs a catalog query and decodes its rows as they arrive. Queries awaited together are pipelined.
    pub async fn query<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
        mut decode: impl FnMut(&Row) -> anyhow::Result<T>,
        explain: impl Fn(&tokio_postgres::Error) -> anyhow::Error,
    ) -> anyhow::Result<C> {
        let exchange = async {
            let explain = |error| explain(&error);
            let rows = self.client.query_typed_raw(sql, parameters.iter().cloned()).await;
            let mut rows = pin!(rows.map_err(explain)?);
            let mut decoded = C::default();
            while let Some(fields) = rows.try_next().await.map_err(explain)? {
                decoded.extend([decode(&Row { fields, charset: self.charset })?]);
            }
            Ok(decoded)
        };
        self.watchdog.guard(exchange).await?
    }

    /// Cancelling one query ends the transaction, and so the queries behind it.
    pub async fn cancel(&self) -> anyhow::Result<()> {
        let stream = self.route.connect(&self.server.address).await?;
        let token = self.client.cancel_token();
        token.cancel_query_raw(stream, tls_for(&self.server, &self.tls)?).boxed().await?;
        // The request may still be in a tunnel. An answer shows that the queries have ended.
        Ok(self.client.batch_execute("ROLLBACK").await?)
    }
}

pub(crate) fn tls_for(
    server: &Server,
    tls: &MakeRustlsConnect,
) -> anyhow::Result<<MakeRustlsConnect as MakeTlsConnect<Box<dyn Stream>>>::TlsConnect> {
    Ok(MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut tls.clone(), server.name())?)
}
