//! Connection settings, checked and ready to use.

use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use discovery_core::FailureKind;
use secrecy::{ExposeSecret, SecretString};

use crate::settings::{LoginSettings, TransportSettings, TunnelSettings};
use crate::tunnel::Bastion;
use crate::{Address, Route, Tls, Watchdog};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const DEFAULT_STATEMENT_TIMEOUT: Duration = Duration::from_mins(2);
/// Servers count timeouts in 32 bits of milliseconds.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 24);

#[derive(Clone)]
pub struct Server {
    pub address: Address,
    pub user: String,
    password: Option<SecretString>,
    pub tls: Tls,
    pub statement_timeout: Duration,
    connect_timeout: Duration,
    bastion: Option<Bastion>,
}

impl Server {
    pub(crate) fn new(
        login: &LoginSettings,
        transport: &TransportSettings,
        tunnel: &TunnelSettings,
        default_port: u16,
    ) -> anyhow::Result<Self> {
        let address = Address::parse(&login.address, default_port).context("address")?;
        let bastion = tunnel.ssh_forwarding.as_ref().map(Bastion::new).transpose()?.flatten();
        ensure!(
            bastion.is_none() || matches!(address, Address::Tcp { .. }),
            "address: a Unix socket cannot be reached through networkTunnel; give host:port"
        );
        let in_credentials = login.credentials.as_ref().and_then(|it| it.password.as_ref());
        Ok(Self {
            address,
            user: login.user.clone(),
            password: in_credentials.or(login.password.as_ref()).cloned(),
            tls: Tls::new(transport)?,
            statement_timeout: timeout(
                transport.statement_timeout.as_deref(),
                DEFAULT_STATEMENT_TIMEOUT,
            )
            .context("advanced.statement_timeout")?,
            connect_timeout: timeout(transport.connect_timeout.as_deref(), DEFAULT_CONNECT_TIMEOUT)
                .context("advanced.connect_timeout")?,
            bastion,
        })
    }

    pub fn password(&self) -> Option<&str> {
        self.password.as_ref().map(ExposeSecret::expose_secret)
    }

    /// Logs in to the SSH server, if there is one.
    pub async fn route(&self) -> anyhow::Result<Route> {
        let Some(bastion) = &self.bastion else { return Ok(Route::direct()) };
        let tunnel = self.in_time(bastion.connect()).await;
        tunnel
            .map(Route::through)
            .with_context(|| format!("cannot open the SSH tunnel to {bastion}"))
    }

    pub fn watchdog(&self) -> Watchdog {
        Watchdog::new(self.statement_timeout)
    }

    /// Gives logging in its time limit, and keeps a password that was taken for part of the user
    /// out of the server's refusal.
    pub async fn log_in<T>(
        &self,
        attempt: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        self.in_time(attempt).await.map_err(|error| match self.user.split_once(':') {
            Some((name, _)) if format!("{error:#}").contains(&format!("{name}:")) => {
                FailureKind::Login.with_fix(
                    format!("the server refused the user \"{name}:***\""),
                    "if the colon is meant to start a password, do not percent-encode it",
                )
            }
            _ => error,
        })
    }

    /// Gives a step of connecting its time limit.
    pub async fn in_time<T>(
        &self,
        step: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        tokio::time::timeout(self.connect_timeout, step).await.map_err(|_| {
            FailureKind::Transient.with_fix(
                format!("no answer within {}", humantime::format_duration(self.connect_timeout)),
                "check the address, that this kind of server listens there and that no firewall is \
                 in the way, or raise advanced.connect_timeout",
            )
        })?
    }
}

fn timeout(text: Option<&str>, default: Duration) -> anyhow::Result<Duration> {
    let Some(text) = text else { return Ok(default) };
    let duration = humantime::parse_duration(text)
        .map_err(|_| anyhow!("give a number and a unit, such as 30s or 5m, or 0 for no limit"))?;
    Ok(if duration.is_zero() {
        LONGEST_TIMEOUT
    } else {
        duration.clamp(Duration::from_millis(1), LONGEST_TIMEOUT)
    })
}
