//! Opens connections and prepares them for queries.

use anyhow::Context;
use connector_common::{Address, Route, Server, SslMode, Tls};
use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, Error, OptsBuilder, SslOpts};
use secrecy::ExposeSecret;
use tracing::debug;

use crate::dialect::Dialect;
use crate::errors;

/// The protocol's own limit. Stating it and a wait timeout saves the driver a query for them.
const MAX_PACKET_BYTES: usize = 1 << 30;
const WAIT_TIMEOUT_SECONDS: usize = 28_800;

pub(crate) struct Dialer {
    pub server: Server,
    database: Option<String>,
    route: Route,
}

impl Dialer {
    pub async fn new(server: Server, database: Option<String>) -> anyhow::Result<Self> {
        Ok(Self { route: server.route().await?, server, database })
    }

    pub async fn connect(&self) -> anyhow::Result<(Conn, Dialect)> {
        self.server.log_in(async { self.prepare(self.log_in().await?).await }).await
    }

    /// Stops what other connections are running.
    pub async fn interrupt(&self, connection_ids: &[u32]) -> anyhow::Result<()> {
        let (mut connection, _) = self.connect().await?;
        for id in connection_ids {
            // One that was idle has already left.
            if let Err(error) = connection.query_drop(format!("KILL QUERY {id}")).await {
                debug!("connection {id} was not interrupted: {error}");
            }
        }
        Ok(connection.disconnect().await?)
    }

    pub fn with_timeout(&self, sql: &str) -> String {
        sql.replace("{milliseconds}", &self.server.statement_timeout.as_millis().to_string())
    }

    async fn log_in(&self) -> anyhow::Result<Conn> {
        let Server { tls, address, .. } = &self.server;
        let encrypts = tls.mode != SslMode::Disable && matches!(address, Address::Tcp { .. });
        let mut attempt =
            Conn::new(self.options().await?.ssl_opts(encrypts.then(|| ssl_options(tls)))).await;
        if tls.mode == SslMode::Prefer
            && matches!(attempt, Err(Error::Driver(DriverError::NoClientSslFlagFromServer)))
        {
            attempt = Conn::new(self.options().await?).await;
        }
        attempt.map_err(|error| errors::of_login(error, &self.server))
    }

    async fn options(&self) -> anyhow::Result<OptsBuilder> {
        let options = OptsBuilder::default()
            .user(Some(&self.server.user))
            .pass(self.server.password())
            .db_name(self.database.as_ref())
            // Left on, the driver would move to a local socket without TLS, even for a remote host.
            .prefer_socket(false)
            .max_allowed_packet(Some(MAX_PACKET_BYTES))
            .wait_timeout(Some(WAIT_TIMEOUT_SECONDS))
            .connect_attribute("program_name", "sql-discover");
        Ok(match &self.server.address {
            Address::Unix(path) => options.socket(Some(path.to_string_lossy())),
            address @ Address::Tcp { host, .. } if self.route.is_tunnel() => {
                // The host stays the server's own, since that is the name in its certificate.
                let relay = self.route.relay(address).await?;
                options.ip_or_hostname(host).resolved_ips(Some([relay.ip()])).tcp_port(relay.port())
            }
            Address::Tcp { host, port } => options.ip_or_hostname(host).tcp_port(*port),
        })
    }

    async fn prepare(&self, mut connection: Conn) -> anyhow::Result<(Conn, Dialect)> {
        let sql = self.with_timeout(include_str!("../sql/session.sql"));
        let mut results = connection.query_iter(sql).await.map_err(errors::of_query)?;
        let mut facts = None;
        while !results.is_empty() {
            facts = results.try_collect::<(String, u32)>().await.map_err(errors::of_query)?.pop();
        }
        // An error that waits to be read also makes the results look empty.
        results.drop_result().await.map_err(errors::of_query)?;
        let (version, lower_case_table_names) =
            facts.context("the server did not give its version")??;
        Ok((connection, Dialect::detect(&version, lower_case_table_names)?))
    }
}

/// The driver cannot check a chain without also checking the name, so `verify-ca` checks both.
fn ssl_options(tls: &Tls) -> SslOpts {
    let pem = |text: &str| text.as_bytes().to_vec().into();
    let identity = tls
        .identity
        .as_ref()
        .map(|(cert, key)| ClientIdentity::new(pem(cert), pem(key.expose_secret())));
    SslOpts::default()
        .with_danger_accept_invalid_certs(tls.mode < SslMode::VerifyCa)
        .with_disable_built_in_roots(tls.root_cert.is_some())
        .with_root_certs(tls.root_cert.as_deref().map(pem).into_iter().collect())
        .with_client_identity(identity)
}
