//! One connection, and the way to interrupt it.

use connector_common::{Address, Route, Server, SslMode, Stream, Watchdog};
use futures::FutureExt;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tracing::debug;

use crate::errors;

pub(crate) struct Link {
    pub client: Client,
    pub server: Server,
    pub watchdog: Watchdog,
    route: Route,
}

impl Link {
    pub async fn open(server: &Server, database: &str) -> anyhow::Result<Self> {
        let route = server.route().await?;
        let watchdog = server.watchdog();
        let client = server.log_in(log_in(server, &route, database, watchdog.clone())).await?;
        Ok(Self { client, server: server.clone(), watchdog, route })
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
) -> anyhow::Result<Client> {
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
        if let Err(error) = watchdog.observe(connection).await {
            debug!("the connection ended: {:#}", anyhow::Error::from(error));
        }
    });
    Ok(client)
}
