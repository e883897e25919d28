//! One connection, and the way to interrupt it.

use std::pin::pin;

use connector_common::{Address, Route, Server, SslMode, Stream, Watchdog};
use futures::{FutureExt, TryStreamExt};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tracing::debug;

use crate::charset::Charset;
use crate::errors;
use crate::row::Row;

/// A bound parameter. With its type given, a query takes one round trip and no named statement,
/// which transaction poolers would lose.
pub(crate) type Parameter<'a> = (&'a (dyn ToSql + Sync), Type);

pub(crate) struct Link {
    pub client: Client,
    pub charset: Charset,
    pub server: Server,
    pub watchdog: Watchdog,
    route: Route,
}

impl Link {
    pub async fn open(server: &Server, database: &str) -> anyhow::Result<Self> {
        let route = server.route().await?;
        let watchdog = server.watchdog();
        let (client, charset) =
            server.log_in(log_in(server, &route, database, watchdog.clone())).await?;
        Ok(Self { client, charset, server: server.clone(), watchdog, route })
    }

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
        let (stream, tls) = (self.route.connect(&self.server.address).await?, tls(&self.server)?);
        let token = self.client.cancel_token();
        token.cancel_query_raw(stream, tls).boxed().await?;
        // The request may still be in a tunnel. An answer shows that the queries have ended.
        Ok(self.client.batch_execute("ROLLBACK").await?)
    }
}

fn tls(
    server: &Server,
) -> anyhow::Result<<MakeRustlsConnect as MakeTlsConnect<Box<dyn Stream>>>::TlsConnect> {
    let mut connector = MakeRustlsConnect::new(server.tls.client_config()?);
    Ok(MakeTlsConnect::<Box<dyn Stream>>::make_tls_connect(&mut connector, server.address.host())?)
}

async fn log_in(
    server: &Server,
    route: &Route,
    database: &str,
    watchdog: Watchdog,
) -> anyhow::Result<(Client, Charset)> {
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
    let charset = Charset::of(connection.parameter("server_encoding").unwrap_or_default());
    tokio::spawn(async move {
        // Each query that this interrupts fails with an error of its own.
        if let Err(error) = watchdog.observe(connection).await {
            debug!("the connection ended: {:#}", anyhow::Error::from(error));
        }
    });
    Ok((client, charset))
}
