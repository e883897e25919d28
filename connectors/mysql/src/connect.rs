//! Opens connections and prepares them for queries.

use std::net::SocketAddr;

use anyhow::Context;
use connector_common::{Address, Route, Secret, Server, SslMode, Tls, race_addresses};
use discovery_core::backend::panics;
use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, Error, OptsBuilder, SslOpts};
use secrecy::ExposeSecret;
use tracing::debug;

use crate::dialect::{self, Dialect};
use crate::errors::{self, QueryError};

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
        let secret = self.server.fresh_secret().await?;
        let attempt = async {
            let connection =
                match panics::contain(self.log_in(secret.as_ref().map(Secret::expose))).await {
                    // The driver panics if MariaDB's `parsec` asks for a password and it has none. With
                    // a wrong one, the server's refusal shows that one is needed.
                    Err(_) if secret.is_none() => self.log_in(Some("none was given")).await?,
                    outcome => outcome??,
                };
            self.prepare(connection).await
        };
        self.server.log_in(secret.as_ref(), attempt).await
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

    async fn log_in(&self, password: Option<&str>) -> anyhow::Result<Conn> {
        let options = OptsBuilder::default()
            .user(Some(&self.server.user))
            .pass(password)
            .db_name(self.database.as_ref())
            // Left on, the driver would move to a local socket without TLS, even for a remote host.
            .prefer_socket(false)
            .max_allowed_packet(Some(MAX_PACKET_BYTES))
            .wait_timeout(Some(WAIT_TIMEOUT_SECONDS))
            .connect_attribute("program_name", "sql-discover");
        match &self.server.address {
            Address::Unix(path) => {
                let options = options.socket(Some(path.to_string_lossy()));
                self.attempt(options, None).await?.map_err(|it| errors::of_login(it, &self.server))
            }
            Address::Tcp { .. } if self.route.is_tunnel() => self.over_tcp(options, None).await,
            // The driver opens its own socket, so it is whole logins that race.
            Address::Tcp { host, port } => {
                race_addresses(host, *port, |it| self.over_tcp(options.clone(), Some(it))).await
            }
        }
    }

    /// Without an address, through the tunnel.
    async fn over_tcp(&self, options: OptsBuilder, to: Option<SocketAddr>) -> anyhow::Result<Conn> {
        let tls = &self.server.tls;
        // The host is the name to expect in the certificate.
        let plain = options.ip_or_hostname(self.server.name());
        // Tokens and PAM passwords are sent as they are, which the driver would do without TLS too.
        let first = match tls.mode {
            SslMode::Disable => plain.clone(),
            _ => plain.clone().ssl_opts(ssl_options(tls)).enable_cleartext_plugin(true),
        };
        let mut outcome = self.attempt(first, to).await?;
        if tls.mode == SslMode::Prefer
            && matches!(outcome, Err(Error::Driver(DriverError::NoClientSslFlagFromServer)))
        {
            outcome = self.attempt(plain, to).await?;
        }
        outcome.map_err(|error| errors::of_login(error, &self.server))
    }

    async fn attempt(
        &self,
        mut options: OptsBuilder,
        mut to: Option<SocketAddr>,
    ) -> anyhow::Result<Result<Conn, Error>> {
        if self.route.is_tunnel() {
            to = Some(self.route.relay(&self.server.address).await?);
        }
        if let Some(to) = to {
            options = options.resolved_ips(Some([to.ip()])).tcp_port(to.port());
        }
        Ok(Conn::new(options).await)
    }

    async fn prepare(&self, mut connection: Conn) -> anyhow::Result<(Conn, Dialect)> {
        let facts = self.set_up(&mut connection).await;
        // Look-alikes refuse some of the settings, and then their name is the better explanation.
        if let Err(QueryError::Refused(_)) = facts
            && let Ok(Some(version)) = connection.query_first::<String, _>("SELECT version()").await
        {
            dialect::refuse_look_alike(&version)?;
        }
        let (version, lower_case_table_names) = facts?;
        Ok((connection, Dialect::detect(&version, lower_case_table_names)?))
    }

    async fn set_up(&self, connection: &mut Conn) -> Result<(String, u32), QueryError> {
        let sql = self.with_timeout(include_str!("../sql/session.sql"));
        let mut results = connection.query_iter(sql).await.map_err(errors::of_query)?;
        let mut facts = None;
        while !results.is_empty() {
            facts = results.try_collect().await.map_err(errors::of_query)?.pop();
        }
        // An error that waits to be read also makes the results look empty.
        results.drop_result().await.map_err(errors::of_query)?;
        Ok(facts.and_then(Result::ok).context("the server did not give its version")?)
    }
}

/// The driver cannot check a chain without also checking the name, so `verify-ca` checks both.
fn ssl_options(tls: &Tls) -> SslOpts {
    let pem = |text: &str| text.as_bytes().to_vec().into();
    let identity = tls
        .identity
        .as_ref()
        .map(|(cert, key)| ClientIdentity::new(pem(cert), pem(key.expose_secret())));
    let verifies = tls.mode >= SslMode::VerifyCa;
    let roots = match &tls.root_cert {
        Some(own) => vec![pem(own)],
        None if verifies => Tls::system_roots().iter().map(|root| root.to_vec().into()).collect(),
        None => Vec::new(),
    };
    SslOpts::default()
        .with_danger_accept_invalid_certs(!verifies)
        .with_disable_built_in_roots(tls.root_cert.is_some())
        .with_root_certs(roots)
        .with_client_identity(identity)
}
