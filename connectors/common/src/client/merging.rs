//! Turns [`Parameters`] into an endpoint configuration, together with one from a file.

use std::net::Ipv6Addr;

use anyhow::{Context, ensure};
use discovery_core::counted;
use discovery_core::settings::{RawSettings, has_password, section};
use itertools::Itertools;
use serde_json::{Value, json};
use tracing::debug;

use super::parameters::{Entry, Parameters};
use super::{files, key};
use crate::tls::SYSTEM_ROOTS;
use crate::{Address, SslMode};

const SSLMODE: &str = "advanced.sslmode";

impl Parameters {
    /// These parameters say where to connect, and the file says the rest.
    pub fn lay_over(mut self, mut file: RawSettings) -> anyhow::Result<RawSettings> {
        let address = address(&self.take(key::HOST).unwrap_or_default(), self.take(key::PORT))?;
        let is_another_server = text_at(&file, "address").is_some_and(|other| other != address);
        // A login that is meant for one server or user must not be sent to another.
        if is_another_server {
            file.retain(|name, _| {
                !["user", "password", "credentials", "database"].contains(&&**name)
            });
        }
        let is_another_user =
            self.get(key::USER).zip(text_at(&file, key::USER)).is_some_and(|(a, b)| a != b);
        if is_another_user || self.has(key::PASSWORD) {
            file.retain(|name, _| name != "password" && name != "credentials");
        }
        let usual_user = self.take(key::USUAL_USER).or_else(|| files::variable("USER"));
        if text_at(&file, key::USER).is_none() {
            self.set_default(key::USER, usual_user);
        }
        let required = sslmode_of(&file).filter(|&it| it >= SslMode::Require && !is_another_server);
        ensure!(
            self.sslmode().is_none_or(|mode| Some(mode) >= required),
            "it asks for less TLS than the configuration file does; remove the sslmode of one of them"
        );
        file.insert("address".into(), address.into());
        self.write(&mut file)?;
        Ok(file)
    }

    /// Adds the TLS settings that a configuration lacks. A socket never leaves this machine, and
    /// a configuration that turns TLS off has said all there is to say.
    pub fn add_tls_to(mut self, config: &mut RawSettings) -> anyhow::Result<()> {
        let written = sslmode_of(config);
        if written == Some(SslMode::Disable) || text_at(config, "address").is_some_and(is_socket) {
            return Ok(());
        }
        let mut tls = self.take_tls();
        tls.entries.retain(|key, _| text_at(config, key).is_none());
        if let Some(written) = written {
            // An authority from here must not change how far the configuration's own mode verifies.
            let mut own = Self::default();
            own.ask_for(written);
            tls = own.or(tls);
        }
        tls.write(config)
    }

    fn write(self, config: &mut RawSettings) -> anyhow::Result<()> {
        if let Some(mode) = self.sslmode() {
            put(config, SSLMODE, json!(mode));
        }
        for (key, Entry { name, value }) in self.entries {
            let value = match key {
                key::ROOT_CERT if value == SYSTEM_ROOTS => value,
                key::ROOT_CERT | key::CERT | key::CERT_KEY => files::read_text(value.as_ref())
                    .with_context(|| format!("cannot read the file that {name} names"))?,
                _ => value,
            };
            put(config, key, value.into());
        }
        Ok(())
    }
}

/// The mode that a configuration asks for, if it asks for any.
pub fn sslmode_of(config: &RawSettings) -> Option<SslMode> {
    match text_at(config, SSLMODE) {
        Some(mode) => serde_json::from_value(mode.into()).ok(),
        None => text_at(config, key::ROOT_CERT).map(|_| SslMode::VerifyFull),
    }
}

/// Calls `find` only if the configuration has no password. `place` names where that looks.
pub fn fill_password(
    config: &mut RawSettings,
    place: &str,
    find: impl FnOnce(&RawSettings) -> Option<String>,
) {
    if !has_password(config)
        && let Some(password) = find(config)
    {
        debug!("the password comes from {place}");
        config.insert(key::PASSWORD.into(), password.into());
    }
}

pub fn is_socket(host: &str) -> bool {
    host.starts_with('/')
}

/// Gives each host its port. One port serves all the hosts that have none of their own.
fn address(hosts: &str, ports: Option<String>) -> anyhow::Result<String> {
    let (hosts, ports) = (Address::split(hosts), ports.unwrap_or_default());
    let ports = ports.split(',').collect_vec();
    ensure!(
        ports.len() == 1 || ports.len() == hosts.len(),
        "it has {} ports for {}; give one port, or one for each host",
        ports.len(),
        counted(hosts.len(), "host")
    );
    let with_port = |(host, port): (&str, &&str)| {
        let host = if host.is_empty() { "localhost" } else { host };
        match *port {
            port if port.is_empty() || is_socket(host) => host.into(),
            port if host.parse::<Ipv6Addr>().is_ok() => format!("[{host}]:{port}"),
            _ if host.contains(':') && !host.ends_with(']') => host.into(),
            port => format!("{host}:{port}"),
        }
    };
    Ok(hosts.into_iter().zip(ports.iter().cycle()).map(with_port).join(","))
}

fn text_at<'c>(config: &'c RawSettings, path: &str) -> Option<&'c str> {
    let value = match path.split_once('.') {
        Some((section, name)) => config.get(section)?.get(name),
        None => config.get(path),
    };
    value?.as_str().filter(|text| !text.is_empty())
}

/// If something other than a section is in the way, the engine goes on to report that.
fn put(config: &mut RawSettings, path: &str, value: Value) {
    let (section, name) = match path.split_once('.') {
        Some((outer, name)) => (section(config, outer), name),
        None => (Some(config), path),
    };
    if let Some(section) = section {
        section.insert(name.into(), value);
    }
}
