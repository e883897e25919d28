//! The keys by which an SSH server is known: the one in its settings, or those in `known_hosts`.

use std::path::Path;

use anyhow::{Context, bail};
use russh::client;
use russh::keys::known_hosts::known_host_keys_path;
use russh::keys::ssh_key::Fingerprint;
use russh::keys::{Algorithm, HashAlg, PublicKey, PublicKeyOrCertificate};
use tracing::info;

const SETTING: &str = "networkTunnel.sshForwarding.hostKey";

#[derive(Clone, Default)]
pub(crate) struct HostKeys {
    /// Empty if any server will do.
    pins: Vec<Pin>,
    /// The file that they are from, unless that is the configuration.
    file: Option<String>,
}

#[derive(Clone)]
struct Pin {
    fingerprint: Fingerprint,
    algorithm: Option<Algorithm>,
}

impl From<PublicKey> for Pin {
    fn from(key: PublicKey) -> Self {
        Self { fingerprint: key.fingerprint(HashAlg::Sha256), algorithm: Some(key.algorithm()) }
    }
}

impl HostKeys {
    /// Reads a fingerprint, a `.pub` file or a line of `known_hosts`.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let parse = |word: &str| match russh::keys::parse_public_key_base64(word) {
            Ok(key) => Some(key.into()),
            Err(_) => Some(Pin { fingerprint: word.parse().ok()?, algorithm: None }),
        };
        let pin = text.split_whitespace().find_map(parse).with_context(|| {
            format!(
                "{SETTING} must be a public key (ssh-ed25519 AAAA…) or a fingerprint (SHA256:…)"
            )
        })?;
        Ok(Self { pins: vec![pin], file: None })
    }

    pub fn in_known_hosts(path: &Path, host: &str, port: u16) -> anyhow::Result<Self> {
        let file = path.display().to_string();
        // OpenSSH writes names in lower case.
        let keys =
            known_host_keys_path(&host.to_lowercase(), port, path).ok().with_context(|| {
                format!(
                    "cannot read the SSH server's key in {file}; repair that line, or set {SETTING}"
                )
            })?;
        Ok(Self { pins: keys.into_iter().map(|(_, key)| key.into()).collect(), file: Some(file) })
    }

    /// Servers have a key of each kind, so a kind that is known must be asked for.
    pub fn has_kind(&self, kind: &Algorithm) -> bool {
        let mut known = self.pins.iter().filter_map(|pin| pin.algorithm.clone());
        known.any(|known| *kind == known || kind.clone().is_rsa() && known.is_rsa())
    }
}

impl client::Handler for HostKeys {
    type Error = anyhow::Error;

    async fn check_server_key(&mut self, offered: &PublicKeyOrCertificate) -> anyhow::Result<bool> {
        let key = match offered {
            PublicKeyOrCertificate::PublicKey { key, .. } => key.clone(),
            PublicKeyOrCertificate::Certificate(certificate) => {
                PublicKey::from(certificate.public_key().clone())
            }
        };
        let fingerprint = key.fingerprint(HashAlg::Sha256);
        let offer = format!("the SSH server's {} key is {fingerprint}", key.algorithm());
        match (&self.pins[..], &self.file) {
            ([], _) => info!("{offer}; set {SETTING} to pin it"),
            (pins, _) if pins.iter().any(|pin| pin.fingerprint == fingerprint) => {}
            (_, Some(file)) => bail!(
                "{offer}, but {file} has another for it; only if you know that this key is the \
                 server's, remove the old one with ssh-keygen -R, or set {SETTING}"
            ),
            ([pin, ..], None) => bail!(
                "{offer}, but {SETTING} is {}; change hostKey only if you know that this key is the server's",
                pin.fingerprint
            ),
        }
        Ok(true)
    }
}
