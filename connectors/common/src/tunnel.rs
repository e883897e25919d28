//! An SSH tunnel, run in this process.

use std::fmt;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use russh::ChannelStream;
use russh::client::{self, Handle};
use russh::keys::ssh_key::Fingerprint;
use russh::keys::{
    Algorithm, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey, PublicKeyOrCertificate,
};
use secrecy::ExposeSecret;
use tracing::info;

use crate::settings::SshSettings;
use crate::{Address, socket};

const SETTINGS: &str = "networkTunnel.sshForwarding";

/// An SSH server, and the means to log in to it.
#[derive(Clone)]
pub(crate) struct Bastion {
    user: String,
    address: Address,
    key: Arc<PrivateKey>,
    pin: Option<Pin>,
}

#[derive(Clone)]
struct Pin {
    fingerprint: Fingerprint,
    /// Servers have a key of each kind, so the pinned kind must be asked for where it is known.
    algorithm: Option<Algorithm>,
}

impl Bastion {
    /// `None` for a section that a form left blank.
    pub fn new(settings: &SshSettings) -> anyhow::Result<Option<Self>> {
        let (endpoint, key) = match (&settings.ssh_endpoint, &settings.private_key) {
            (None, None) => return Ok(None),
            (None, Some(_)) => bail!("{SETTINGS}.sshEndpoint is required"),
            (Some(_), None) => bail!("{SETTINGS}.privateKey is required"),
            (Some(endpoint), Some(key)) => (endpoint, key),
        };
        let (user, address) = parse_endpoint(endpoint).with_context(|| {
            format!("{SETTINGS}.sshEndpoint must be ssh://user@host or ssh://user@host:port")
        })?;
        let key = russh::keys::decode_secret_key(key.expose_secret().trim(), None).map_err(|_| {
            anyhow!("{SETTINGS}.privateKey must be the whole text of an unencrypted private key, with its line breaks")
        })?;
        let pin = settings.host_key.as_ref().map(|text| {
            Pin::parse(text).with_context(|| {
                format!("{SETTINGS}.hostKey must be a public key (ssh-ed25519 AAAA…) or a fingerprint (SHA256:…)")
            })
        });
        Ok(Some(Self { user, address, key: Arc::new(key), pin: pin.transpose()? }))
    }

    pub async fn connect(&self) -> anyhow::Result<Tunnel> {
        let mut config = client::Config {
            keepalive_interval: Some(Duration::from_secs(30)),
            ..client::Config::default()
        };
        if let Some(pinned) = self.pin.as_ref().and_then(|pin| pin.algorithm.as_ref()) {
            let is_pinned = |kind: &Algorithm| {
                kind == pinned || kind.clone().is_rsa() && pinned.clone().is_rsa()
            };
            config.preferred.key.to_mut().sort_by_key(|kind| !is_pinned(kind));
        }
        let stream = socket::open(&self.address).await?;
        let check = HostKeyCheck(self.pin.as_ref().map(|pin| pin.fingerprint));
        let mut session = client::connect_stream(Arc::new(config), stream, check).await?;

        let rsa_hash = session.best_supported_rsa_hash().await?.flatten();
        let key = PrivateKeyWithHashAlg::new(self.key.clone(), rsa_hash);
        ensure!(
            session.authenticate_publickey(self.user.clone(), key).await?.success(),
            "the SSH server refused the key; check the user, and that its authorized_keys has the key {}",
            self.key.fingerprint(HashAlg::Sha256)
        );
        Ok(Tunnel(session))
    }
}

impl fmt::Display for Bastion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.user, self.address)
    }
}

fn parse_endpoint(endpoint: &str) -> Option<(String, Address)> {
    let (user, host) = endpoint.trim().strip_prefix("ssh://")?.rsplit_once('@')?;
    let address = Address::parse(host.trim_end_matches('/'), 22).ok()?;
    // A colon would start a password, which must not reach a log as part of the user.
    let is_valid =
        !user.is_empty() && !user.contains(':') && matches!(address, Address::Tcp { .. });
    is_valid.then(|| (user.to_owned(), address))
}

impl Pin {
    /// Reads a fingerprint, a `.pub` file or a line of `known_hosts`.
    fn parse(text: &str) -> Option<Self> {
        text.split_whitespace().find_map(|word| match russh::keys::parse_public_key_base64(word) {
            Ok(key) => Some(Self {
                fingerprint: key.fingerprint(HashAlg::Sha256),
                algorithm: Some(key.algorithm()),
            }),
            Err(_) => Some(Self { fingerprint: word.parse().ok()?, algorithm: None }),
        })
    }
}

struct HostKeyCheck(Option<Fingerprint>);

impl client::Handler for HostKeyCheck {
    type Error = anyhow::Error;

    async fn check_server_key(&mut self, offered: &PublicKeyOrCertificate) -> anyhow::Result<bool> {
        let key = match offered {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.clone(),
            PublicKeyOrCertificate::Certificate(certificate) => {
                PublicKey::from(certificate.public_key().clone())
            }
        };
        let (kind, fingerprint) = (key.algorithm(), key.fingerprint(HashAlg::Sha256));
        match self.0 {
            None => info!(
                "the SSH server's {kind} key is {fingerprint}; set {SETTINGS}.hostKey to pin it"
            ),
            Some(pinned) => ensure!(
                pinned == fingerprint,
                "the SSH server's {kind} key is {fingerprint}, but {SETTINGS}.hostKey is {pinned}; \
                 change hostKey only if you know that this key is the server's"
            ),
        }
        Ok(true)
    }
}

pub(crate) struct Tunnel(Handle<HostKeyCheck>);

impl Tunnel {
    pub async fn open(&self, host: &str, port: u16) -> anyhow::Result<ChannelStream<client::Msg>> {
        let channel = self
            .0
            .channel_open_direct_tcpip(
                host.to_owned(),
                port.into(),
                Ipv4Addr::LOCALHOST.to_string(),
                0,
            )
            .await;
        let channel = channel.map_err(|error| {
            anyhow!(
                "the SSH server could not reach it ({error}); check the address as seen from there, \
                 and that the SSH server allows TCP forwarding"
            )
        })?;
        Ok(channel.into_stream())
    }
}
