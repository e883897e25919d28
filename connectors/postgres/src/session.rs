//! One connection, held in one read-only snapshot.

use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use connector_network::{Address, Route, Server, SslMode, Stream, Watchdog};
use futures::{FutureExt, TryStreamExt};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row, config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tracing::debug;

use crate::errors;

const OLDEST_MAJOR_VERSION: i32 = 13;
const TIME_TO_CLOSE: Duration = Duration::from_secs(1);

/// A bound parameter. With its type given, a query takes one round trip and no named statement,
/// which transaction poolers would lose.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(crate) struct Session {
    client: Client,
    server: Server,
    route: Route,
    watchdog: Watchdog,
    /// The explanation of the error that ended the transaction.
    failure: OnceLock<String>,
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
        Ok(Self {
            client,
            server: server.clone(),
            route,
            watchdog: server.watchdog(),
            failure: OnceLock::new(),
            major_version,
            roles,
        })
    }

    /// Runs a query and decodes its rows as they arrive. Queries awaited together are pipelined.
    pub async fn query<T, C: Default + Extend<T>>(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
        mut decode: impl FnMut(&Row) -> anyhow::Result<T>,
    ) -> anyhow::Result<C> {
        let exchange = async {
            let explain = |error| self.explain(&error);
            let rows = self
                .client
                .query_typed_raw(sql, parameters.iter().cloned())
                .await
                .map_err(explain)?;
            let mut rows = pin!(rows);
            let mut decoded = C::default();
            while let Some(row) = rows.try_next().await.map_err(explain)? {
                self.watchdog.feed();
                decoded.extend([decode(&row)?]);
            }
            Ok(decoded)
        };
        self.watchdog.guard(exchange).await?
    }

    /// One failure fails every query after it, and any of them may be the one to be reported.
    fn explain(&self, error: &tokio_postgres::Error) -> anyhow::Error {
        let explanation = errors::of_query(error);
        if errors::is_knock_on(error) {
            return self.failure.get().map_or(explanation, |first| anyhow!("{first}"));
        }
        self.failure.get_or_init(|| explanation.to_string());
        explanation
    }

    /// Cancelling one query ends the transaction, and so the queries behind it.
    pub async fn cancel(&self) -> anyhow::Result<()> {
        let (stream, tls) = (self.route.connect(&self.server.address).await?, tls(&self.server)?);
        let token = self.client.cancel_token();
        token.cancel_query_raw(stream, tls).boxed().await?;
        // The request may still be in a tunnel. An answer shows that the queries have ended.
        Ok(self.client.batch_execute("ROLLBACK").await?)
    }

    /// A pooler can reuse a connection only if its transaction has ended.
    pub async fn close(&self) {
        let ended =
            tokio::time::timeout(TIME_TO_CLOSE, self.client.batch_execute("ROLLBACK")).await;
        if !matches!(ended, Ok(Ok(()))) {
            debug!("the transaction did not end cleanly");
        }
    }
}

fn tls(
    server: &Server,
) -> anyhow::Result<<MakeRustlsConnect as MakeTlsConnect<Box<dyn Stream>>>::TlsConnect> {
    let mut connector = MakeRustlsConnect::new(server.tls.client_config()?);
    Ok(MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut connector, server.address.host())?)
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

    let tls = tls(server)?;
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
