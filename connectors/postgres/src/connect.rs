//! Finds a server that suits, and logs in. Doc comments on settings are the titles and help texts of forms.

use connector_common::{Address, Route, Secret, SecretKind, Server, SslMode, Watchdog, advice};
use discovery_core::FailureKind;
use discovery_core::backend::panics;
use futures::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_postgres::{Client, config};
use tokio_postgres_rustls::MakeRustlsConnect;
use tracing::debug;

use crate::charset::Charset;
use crate::errors;
use crate::link::{Link, tls_for};
use crate::plain_text::Withholding;
use crate::wire::{Sliced, SlicedTls};

/// Each announces itself with a parameter of its own.
const LOOK_ALIKES: [(&str, &str); 2] =
    [("crdb_version", "CockroachDB"), ("padb_version", "Amazon Redshift")];

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub(crate) struct SessionSettings {
    /// # Channel Binding
    /// With require, the login fails unless the server proves, by SCRAM, that it is the other end of the TLS connection.
    channel_binding: Option<ChannelBinding>,

    /// # SSL Negotiation
    /// With direct, TLS starts at once, which saves a round trip. It needs version 17 or later.
    pub sslnegotiation: Option<Negotiation>,

    /// # Kind of Server
    /// Which of the servers in the address will do.
    target_session_attrs: Option<Role>,

    /// # Server Options
    /// Options for the session, such as -c role=reader.
    options: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ChannelBinding {
    Disable,
    Prefer,
    Require,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Negotiation {
    Postgres,
    Direct,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Role {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

pub(crate) struct Target {
    pub server: Server,
    pub database: String,
    pub session: SessionSettings,
    /// Whether the database was found on the server, which has therefore accepted the login before.
    pub is_sibling: bool,
}

impl Target {
    pub fn sibling(&self, database: &str) -> Self {
        let (server, session) = (self.server.clone(), self.session.clone());
        Self { server, database: database.into(), session, is_sibling: true }
    }

    /// Connects, and gives the connection to `prepare`.
    pub async fn open<T, F>(&self, prepare: impl Fn(Link) -> F) -> anyhow::Result<T>
    where
        F: Future<Output = anyhow::Result<T>>,
    {
        let prepare = &prepare;
        let seek = |role| {
            self.server.reach("PostgreSQL", move |server| async move {
                let link = self.link_to(&server).await?;
                server.in_time(check_role(&link.client, role)).await?;
                server.in_time(prepare(link)).await
            })
        };
        let role = self.session.target_session_attrs.unwrap_or(Role::Any);
        match seek(role).await {
            Err(error)
                if role == Role::PreferStandby
                    && FailureKind::of(&error) == FailureKind::Transient =>
            {
                seek(Role::Any).await
            }
            outcome => outcome,
        }
    }

    async fn link_to(&self, server: &Server) -> anyhow::Result<Link> {
        let (route, watchdog, tls) = (server.route().await?, server.watchdog(), self.tls(server)?);
        let secret = server.fresh_secret().await?;
        let attempt = self.log_in(server, secret.as_ref(), &route, &tls, watchdog.clone());
        let (client, charset) = server.log_in(secret.as_ref(), attempt).await?;
        Ok(Link { client, charset, server: server.clone(), watchdog, route, tls })
    }

    async fn log_in(
        &self,
        server: &Server,
        secret: Option<&Secret>,
        route: &Route,
        tls: &MakeRustlsConnect,
        watchdog: Watchdog,
    ) -> anyhow::Result<(Client, Charset)> {
        let mut config = self.config(server);
        let mut stream = route.connect(&server.address).await?;
        if let Some(secret) = secret {
            config.password(secret.expose());
            if secret.kind != SecretKind::Password {
                stream = Box::new(Withholding::new(stream, secret)?);
            }
        }
        let stream = Sliced::new(stream, config.get_ssl_mode() != config::SslMode::Disable);
        // Boxing lets the compiler prove that the future is `Send`.
        let connecting = config.connect_raw(stream, SlicedTls(tls_for(server, tls)?)).boxed();
        let (client, connection) =
            connecting.await.map_err(|it| errors::of_login(&it, server, self.is_sibling))?;
        if let Some((_, product)) =
            LOOK_ALIKES.iter().find(|it| connection.parameter(it.0).is_some())
        {
            return Err(advice::look_alike(product, "PostgreSQL"));
        }
        let charset = Charset::of(connection.parameter("server_encoding").unwrap_or_default());
        let connection = watchdog.observe(connection);
        tokio::spawn(async move {
            // Each query that this interrupts fails with an error of its own.
            if let Err(error) = async { anyhow::Ok(panics::contain(connection).await??) }.await {
                debug!("the connection ended: {error:#}");
            }
        });
        Ok((client, charset))
    }

    fn config(&self, server: &Server) -> config::Config {
        let mut config = config::Config::new();
        config.user(&server.user).dbname(&self.database).application_name("sql-discover");
        config.ssl_mode(match (&server.address, server.tls.mode) {
            (_, SslMode::Disable) | (Address::Unix(_), SslMode::Allow | SslMode::Prefer) => {
                config::SslMode::Disable
            }
            (_, SslMode::Allow | SslMode::Prefer) => config::SslMode::Prefer,
            (_, SslMode::Require | SslMode::VerifyCa | SslMode::VerifyFull) => {
                config::SslMode::Require
            }
        });
        config.channel_binding(match self.session.channel_binding {
            Some(ChannelBinding::Disable) => config::ChannelBinding::Disable,
            Some(ChannelBinding::Prefer) | None => config::ChannelBinding::Prefer,
            Some(ChannelBinding::Require) => config::ChannelBinding::Require,
        });
        if self.session.sslnegotiation == Some(Negotiation::Direct) {
            config.ssl_negotiation(config::SslNegotiation::Direct);
        }
        if let Some(options) = &self.session.options {
            config.options(options);
        }
        config
    }

    fn tls(&self, server: &Server) -> anyhow::Result<MakeRustlsConnect> {
        let mut config = server.tls.client_config()?;
        if self.session.sslnegotiation == Some(Negotiation::Direct) {
            config.alpn_protocols = vec![b"postgresql".into()];
        }
        Ok(MakeRustlsConnect::new(config))
    }
}

/// Another server may suit, so a mismatch is transient.
async fn check_role(client: &Client, role: Role) -> anyhow::Result<()> {
    const IS_STANDBY: &str = "SELECT pg_catalog.pg_is_in_recovery()";
    const IS_READ_ONLY: &str = "SELECT pg_catalog.current_setting('transaction_read_only')::bool";
    let (question, wanted, mismatch) = match role {
        Role::Any => return Ok(()),
        Role::ReadWrite => (IS_READ_ONLY, false, "the session is read-only"),
        Role::ReadOnly => (IS_READ_ONLY, true, "the session is not read-only"),
        Role::Primary => (IS_STANDBY, false, "the server is a standby"),
        Role::Standby | Role::PreferStandby => (IS_STANDBY, true, "the server is not a standby"),
    };
    let row = client.query_typed_one(question, &[]).await.map_err(|it| errors::of_query(&it))?;
    if row.try_get::<_, bool>(0)? == wanted {
        return Ok(());
    }
    Err(FailureKind::Transient.with_fix(mismatch, "check the hosts, and target_session_attrs"))
}
