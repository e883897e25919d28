//! One connection, held in one read-only snapshot.

use std::pin::pin;

use anyhow::ensure;
use connector_network::{Address, Route, Server, SslMode, Stream};
use futures::{FutureExt, TryStreamExt};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row, config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tracing::debug;

use crate::errors;

const OLDEST_MAJOR_VERSION: i32 = 13;

/// A bound parameter. With its type given, a query takes one round trip and no named statement,
/// which transaction poolers would lose.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(crate) struct Session {
    client: Client,
    _route: Route,
    pub major_version: i32,
    /// The roles whose grants apply to the login, or `None` if it may read everything.
    pub roles: Option<Vec<u32>>,
}

impl Session {
    pub async fn open(server: &Server, database: &str) -> anyhow::Result<Self> {
        let route = server.route().await?;
        server.in_time(Self::begin(server, route, database)).await
    }

    async fn begin(server: &Server, route: Route, database: &str) -> anyhow::Result<Self> {
        let client = log_in(server, &route, database).await?;
        let timeout = server.statement_timeout.as_millis().to_string();
        let parameters: [Parameter; 1] = [(&timeout, Type::TEXT)];
        let ((), row) = futures::try_join!(
            client.batch_execute(include_str!("../sql/begin.sql")),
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
        Ok(Self { client, _route: route, major_version, roles })
    }

    /// Runs a query and decodes its rows as they arrive. Queries awaited together are pipelined.
    pub async fn query<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
        mut decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        let explain = |error| errors::of_query(&error);
        let rows =
            self.client.query_typed_raw(sql, parameters.iter().cloned()).await.map_err(explain)?;
        let mut rows = pin!(rows);
        let mut decoded = C::default();
        while let Some(row) = rows.try_next().await.map_err(explain)? {
            decoded.extend([decode(&row)?]);
        }
        Ok(decoded)
    }

    /// A pooler can reuse a connection only if its transaction has ended.
    pub async fn close(&self) {
        if let Err(error) = self.client.batch_execute("ROLLBACK").await {
            debug!("the transaction did not end cleanly: {error}");
        }
    }
}

async fn log_in(server: &Server, route: &Route, database: &str) -> anyhow::Result<Client> {
    let ssl_mode = match (&server.address, server.tls.mode) {
        (_, SslMode::Disable) | (Address::Unix(_), SslMode::Allow | SslMode::Prefer) => {
            config::SslMode::Disable
        }
        (_, SslMode::Allow | SslMode::Prefer) => config::SslMode::Prefer,
        (_, SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull) => config::SslMode::Require,
    };
    let mut config = config::Config::new();
    config.user(&server.user).dbname(database).application_name("sql-discover").ssl_mode(ssl_mode);
    if let Some(password) = server.password() {
        config.password(password);
    }

    let mut connector = MakeRustlsConnect::new(server.tls.client_config()?);
    let tls =
        MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut connector, server.address.host())?;
    let stream = route.connect(&server.address).await?;
    // Boxing lets the compiler prove that the future is `Send`.
    let (client, connection) =
        config.connect_raw(stream, tls).boxed().await.map_err(|error| errors::of_login(&error))?;
    tokio::spawn(async move {
        // Each query that this interrupts fails with an error of its own.
        if let Err(error) = connection.await {
            debug!("the connection ended: {:#}", anyhow::Error::from(error));
        }
    });
    Ok(client)
}
