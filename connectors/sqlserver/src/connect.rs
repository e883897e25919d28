//! Finds the server, by instance name or redirect, logs in and sets the session up.

use anyhow::{anyhow, bail, ensure};
use connector_common::{Address, Route, Server, SslMode, Stream};
use tiberius::error::Error;
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};
use tracing::debug;

use crate::errors;

/// Azure's gateway redirects once, and an availability group's listener can once more.
const MAX_REDIRECTS: usize = 3;

pub(crate) type Client = tiberius::Client<Compat<Box<dyn Stream>>>;

pub(crate) struct Target {
    pub server: Server,
    /// With an instance, the server's address is that of the SQL Server Browser.
    pub instance: Option<String>,
    pub database: Option<String>,
}

impl Target {
    pub async fn log_in(&self, route: &Route) -> anyhow::Result<Client> {
        let (mut address, mut instance) = (self.server.address.clone(), self.instance.as_deref());
        let mut encrypts = self.server.tls.mode != SslMode::Disable;
        let mut redirects = 0;
        loop {
            let config = self.config(&address, instance, encrypts);
            let stream = match instance {
                None => route.connect(&address).await?,
                Some(instance) => browse(route, &config, instance).await?,
            };
            match Box::pin(Client::connect(config, stream.compat_write())).await {
                Ok(client) => return self.set_up(client).await,
                Err(Error::Routing { .. }) if redirects == MAX_REDIRECTS => {
                    bail!(
                        "the server redirected the login more than {MAX_REDIRECTS} times; check its routing"
                    )
                }
                Err(Error::Routing { host, port }) => {
                    debug!("redirected to {host}:{port}");
                    // The name can carry an instance, which the port makes needless.
                    let host = host.split('\\').next().unwrap_or_default().into();
                    (address, instance) = (Address::Tcp { host, port }, None);
                    redirects += 1;
                }
                Err(error)
                    if encrypts
                        && self.server.tls.mode == SslMode::Prefer
                        && errors::is_lack_of_tls(&error) =>
                {
                    encrypts = false;
                }
                Err(error) => return Err(errors::of_login(error, &self.server)),
            }
        }
    }

    async fn set_up(&self, mut client: Client) -> anyhow::Result<Client> {
        let milliseconds = self.server.statement_timeout.as_millis().to_string();
        let sql = include_str!("../sql/session.sql").replace("{milliseconds}", &milliseconds);
        let outcome = async { client.simple_query(sql).await?.into_results().await }.await;
        outcome.map_err(|error| errors::of_session(&error))?;
        Ok(client)
    }

    fn config(&self, address: &Address, instance: Option<&str>, encrypts: bool) -> Config {
        let Server { user, tls, .. } = &self.server;
        let mut config = Config::new();
        config.host(address.host());
        if let Address::Tcp { port, .. } = address {
            config.port(*port);
        }
        if let Some(instance) = instance {
            config.instance_name(instance);
        }
        if let Some(database) = &self.database {
            config.database(database);
        }
        config.application_name("sql-discover");
        config.authentication(AuthMethod::sql_server(
            user,
            self.server.password().unwrap_or_default(),
        ));
        // A column can hold half of a surrogate pair, which JSON cannot.
        config.lossy_utf16_decoding(true);
        // The driver's own limits would cut in before ours.
        config.handshake_timeout(None);
        config.command_timeout(None);

        config.encryption(if encrypts {
            EncryptionLevel::Required
        } else {
            EncryptionLevel::NotSupported
        });
        // The driver cannot check a chain without also checking the name, so `verify-ca` checks both.
        match &tls.root_cert {
            _ if tls.mode < SslMode::VerifyCa => config.trust_cert(),
            Some(pem) => config.trust_cert_ca_bundle(pem.as_bytes()),
            None => {}
        }
        config
    }
}

async fn browse(route: &Route, config: &Config, instance: &str) -> anyhow::Result<Box<dyn Stream>> {
    ensure!(
        !route.is_tunnel(),
        "an instance's name cannot be looked up through an SSH tunnel; give its port instead"
    );
    let stream = TcpStream::connect_named(config).await.map_err(|error| {
        anyhow!(
            "cannot find the instance {instance:?} ({error}); check its name and that \
             SQL Server Browser is running, or give the instance's port instead"
        )
    })?;
    stream.set_nodelay(true)?;
    Ok(Box::new(stream))
}
