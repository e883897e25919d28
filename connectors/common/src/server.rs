//! Connection settings, checked and ready to use.

use std::iter;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use discovery_core::backend::panics;
use discovery_core::{Failure, FailureKind};

use crate::login::{Credential, LoginSettings};
use crate::settings::TransportSettings;
use crate::tunnel::Bastion;
use crate::{Address, Route, Secret, SecretKind, SslMode, Tls, Watchdog};

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const DEFAULT_STATEMENT_TIMEOUT: Duration = Duration::from_mins(2);
/// Servers count timeouts in 32 bits of milliseconds.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 24);
const LONGEST_PATIENCE: Duration = Duration::from_mins(10);
/// Anything shorter is no token, and hiding it could blot out ordinary words.
const SHORTEST_TOKEN: usize = 16;

#[derive(Clone)]
pub struct Server {
    pub address: Address,
    /// The addresses that [`Self::reach`] tries next.
    pub fallbacks: Vec<Address>,
    pub user: String,
    credential: Credential,
    pub tls: Tls,
    pub statement_timeout: Duration,
    pub connect_timeout: Duration,
    bastion: Option<Bastion>,
}

impl Server {
    pub(crate) fn new(
        login: &LoginSettings,
        credential: Credential,
        transport: &TransportSettings,
        bastion: Option<Bastion>,
        default_port: u16,
    ) -> anyhow::Result<Self> {
        let mut addresses = Address::parse_list(&login.address, default_port).context("address")?;
        let mut server = Self {
            address: addresses.remove(0),
            fallbacks: addresses,
            user: login.user.clone(),
            credential,
            bastion,
            tls: Tls::new(transport)?,
            statement_timeout: timeout(
                transport.statement_timeout.as_deref(),
                DEFAULT_STATEMENT_TIMEOUT,
            )
            .context("advanced.statement_timeout")?,
            connect_timeout: timeout(transport.connect_timeout.as_deref(), DEFAULT_CONNECT_TIMEOUT)
                .context("advanced.connect_timeout")?,
        };
        ensure!(
            server.bastion.is_none() || !server.has_socket(),
            "address: a Unix socket cannot be reached through networkTunnel; give host:port"
        );
        if server.secret_kind() == Some(SecretKind::Token) {
            server.insist_on_tls()?;
        }
        Ok(server)
    }

    pub fn has_socket(&self) -> bool {
        self.addresses().any(|address| matches!(address, Address::Unix(_)))
    }

    fn addresses(&self) -> impl Iterator<Item = &Address> {
        iter::once(&self.address).chain(&self.fallbacks)
    }

    /// `None` if there is no password or token.
    pub fn secret_kind(&self) -> Option<SecretKind> {
        self.credential.kind()
    }

    /// Requires TLS, for a secret that may be a token.
    pub fn insist_on_tls(&mut self) -> anyhow::Result<()> {
        ensure!(
            self.tls.mode != SslMode::Disable && !self.has_socket(),
            "{}; connect to host:port, with advanced.sslmode set to require or stricter",
            self.why_tls()
        );
        self.tls.mode = self.tls.mode.max(SslMode::Require);
        Ok(())
    }

    fn why_tls(&self) -> &'static str {
        match self.secret_kind() {
            Some(SecretKind::Unknown) => "what --password-command prints is never sent without TLS",
            _ => "a token is never sent without TLS",
        }
    }

    /// The error for a server that does not offer TLS.
    pub fn lacks_tls(&self) -> anyhow::Error {
        let fix = match self.secret_kind() {
            Some(SecretKind::Token | SecretKind::Unknown) => {
                format!("turn it on there, since {}", self.why_tls())
            }
            _ => "turn it on there, or remove what asks for it: advanced.sslmode, a root certificate, a \
                  parameter such as sslmode or Encrypt, PGSSLMODE, or ~/.my.cnf".into(),
        };
        FailureKind::Configuration.with_fix("the server does not offer TLS", fix)
    }

    /// The name that the server's certificate should bear.
    pub fn name(&self) -> &str {
        self.tls.server_name.as_deref().unwrap_or(self.address.host())
    }

    /// Calls `open` for each address in turn, with a copy of this server that has that address. As
    /// in libpq, a server that answers and refuses the login ends the search.
    pub async fn reach<T, F>(&self, title: &str, open: impl Fn(Self) -> F) -> anyhow::Result<T>
    where
        F: Future<Output = anyhow::Result<T>>,
    {
        let (mut kind, mut failures) = (FailureKind::Transient, Vec::new());
        for address in self.addresses() {
            let error = match open(Self { address: address.clone(), ..self.clone() }).await {
                Ok(opened) => return Ok(opened),
                Err(error) => error,
            };
            failures.push(format!("cannot connect to {title} at {address}: {error:#}"));
            kind = FailureKind::of(&error);
            if kind != FailureKind::Transient {
                break;
            }
        }
        Err(Failure::new(kind, failures.join("\n")).into())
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

    /// The password or token for one connection.
    pub async fn fresh_secret(&self) -> anyhow::Result<Option<Secret>> {
        self.credential.fresh(&self.address, &self.user, self.connect_timeout).await
    }

    /// Gives logging in its time limit, and keeps secrets out of the server's refusal.
    pub async fn log_in<T>(
        &self,
        secret: Option<&Secret>,
        attempt: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        self.in_time(attempt).await.map_err(|error| {
            let (kind, message) = (FailureKind::of(&error), format!("{error:#}"));
            // A password was taken for part of the user, in a URL or by a slip of indentation.
            let run_on = [":", " password"]
                .iter()
                .find_map(|mark| Some(&self.user[..self.user.find(mark)? + mark.len()]));
            match (run_on, secret) {
                (Some(start), _) if message.contains(start) => FailureKind::Login.with_fix(
                    format!("the server refused the user \"{start}***\""),
                    "if a password starts there, give it a setting of its own; in a URL, do not \
                     percent-encode the colon before it",
                ),
                (_, Some(secret)) => Failure::new(kind, about(secret, kind, message)).into(),
                (_, None) => error,
            }
        })
    }

    /// Gives a step of connecting its time limit.
    pub async fn in_time<T>(
        &self,
        step: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<T> {
        let step = Box::pin(panics::contain(step));
        tokio::time::timeout(self.connect_timeout, step).await.map_err(|_| {
            FailureKind::Transient.with_fix(
                format!("no answer within {}", humantime::format_duration(self.connect_timeout)),
                "check the address, that this kind of server listens there and that no firewall is \
                 in the way, or raise advanced.connect_timeout",
            )
        })??
    }
}

/// Adds to a failure's message what we can tell from the secret, and hides any token that it quotes.
fn about(secret: &Secret, failure: FailureKind, mut message: String) -> String {
    let text = secret.expose();
    if secret.kind != SecretKind::Password && text.len() >= SHORTEST_TOKEN {
        message = message.replace(text, "***");
    }
    let hint = match secret.kind {
        _ if failure != FailureKind::Login => return message,
        SecretKind::Password if text.starts_with("${") && text.ends_with('}') => {
            "the password has the form ${NAME}, and was not expanded: it is sent as it is written"
        }
        SecretKind::Password => return message,
        SecretKind::Token => {
            "a token was sent, so check that it has not expired, and that the user is set up for it"
        }
        SecretKind::Unknown => "the password came from --password-command",
    };
    format!("{message} ({hint})")
}

/// How long to keep trying after a connection has failed. Twice the default covers a server's restart.
pub(crate) fn retry_timeout(transport: &TransportSettings) -> anyhow::Result<Duration> {
    let limit = timeout(transport.connect_timeout.as_deref(), DEFAULT_CONNECT_TIMEOUT)?;
    Ok(LONGEST_PATIENCE.min(limit * 2))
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
