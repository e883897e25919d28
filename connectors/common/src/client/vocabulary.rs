//! The names that drivers and providers give to connection parameters, and what each one means.

use anyhow::Context;
use itertools::Itertools;

use super::key;
use crate::SslMode::{self, Allow, Disable, Prefer, Require, VerifyCa, VerifyFull};

pub const YES: &str = "true yes on 1";
pub const NO: &str = "false no off 0";

/// Some names, with spaces between them, and what they do.
pub type Term = (&'static str, Effect);

#[derive(Clone, Copy)]
pub enum Effect {
    /// Gives its value to this key.
    Sets(&'static str),
    /// Each group of spellings gives the key the value that is beside it.
    Chooses(&'static str, &'static [(&'static str, &'static str)]),
    /// Gives the key a duration, in this unit if the value is a bare number.
    Lasts(&'static str, &'static str),
    /// Each group of spellings asks for at least this mode, or for nothing.
    AsksForTls(&'static [(&'static str, Option<SslMode>)]),
    /// It would make the connection safer in a way that we cannot, unless it has one of these
    /// values. The second text is the fix.
    Refused(&'static str, &'static str),
    /// It names the schema for an application's queries, which is no filter.
    NamesSchema,
    /// It changes nothing about which server is reached, or how safely.
    Ignored,
}

impl Effect {
    pub const SSL_MODE: Self = Self::AsksForTls(&[
        ("disable disabled", Some(Disable)),
        ("allow", Some(Allow)),
        ("prefer preferred", Some(Prefer)),
        ("require required no-verify trust", Some(Require)),
        ("verify-ca", Some(VerifyCa)),
        ("verify-full verify-identity", Some(VerifyFull)),
    ]);
    pub const NO_KEY_STORES: Self =
        Self::Refused("", "give PEM files, in sslrootcert, sslcert and sslkey");
    pub const NO_REVOCATION_LISTS: Self =
        Self::Refused("", "revocation lists are not checked, so remove it if you accept that");
}

/// The parameters that every engine accepts.
const COMMON: &[Term] = &[
    ("host", Effect::Sets(key::HOST)),
    ("port", Effect::Sets(key::PORT)),
    ("user username", Effect::Sets(key::USER)),
    ("password", Effect::Sets(key::PASSWORD)),
    ("database dbname", Effect::Sets(key::DATABASE)),
    ("sslmode", Effect::SSL_MODE),
    ("sslrootcert", Effect::Sets(key::ROOT_CERT)),
    ("sslcert", Effect::Sets(key::CERT)),
    ("sslkey", Effect::Sets(key::CERT_KEY)),
    ("ssl_server_name", Effect::Sets(key::SERVER_NAME)),
    ("sslpassword", Effect::Refused("", "give a key that is not encrypted")),
    ("connect_timeout", Effect::Lasts(key::CONNECT_TIMEOUT, "s")),
    ("statement_timeout", Effect::Sets("advanced.statement_timeout")),
    ("application_name", Effect::Ignored),
    // Prisma's.
    (
        "sslaccept",
        Effect::AsksForTls(&[("strict", Some(VerifyFull)), ("accept_invalid_certs", None)]),
    ),
    ("sslidentity", Effect::NO_KEY_STORES),
    ("schema", Effect::NamesSchema),
    (
        "connection_limit pool_timeout socket_timeout statement_cache_size \
         max_connection_lifetime max_idle_connection_lifetime",
        Effect::Ignored,
    ),
    // Rails's, and a migration tool's.
    (
        "pool max_connections min_connections reconnect encoding prepared_statements timeout \
         checkout_timeout idle_timeout reaping_frequency variables x-migrations-table",
        Effect::Ignored,
    ),
    // Symfony's, Django's and Laravel's.
    (
        "serverVersion charset conn_max_age conn_health_checks atomic_requests prefix \
         prefix_indexes strict",
        Effect::Ignored,
    ),
];

/// An engine's own terms. They come before the common ones.
#[derive(Clone, Copy)]
pub struct Vocabulary(pub &'static [Term]);

impl Vocabulary {
    /// An exact spelling wins, because `connectTimeout` and `connect_timeout` can differ in unit.
    pub(super) fn find(self, name: &str) -> Option<Term> {
        // Rails sets an application's session with `variables[sql_mode]`.
        let name = if name.starts_with("variables[") { "variables" } else { name };
        let exact = self.terms().find(|(names, _)| names.split(' ').any(|it| it == name));
        exact.or_else(|| self.terms().find(|(names, _)| is_one_of(name, names)))
    }

    pub fn knows(self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The known name that this one is a slip for.
    pub(super) fn nearest(self, name: &str) -> Option<&'static str> {
        let name = folded(name);
        let names = self.terms().flat_map(|(names, _)| names.split(' '));
        let (distance, nearest) =
            names.map(|known| (strsim::osa_distance(&name, &folded(known)), known)).min()?;
        (distance <= 2 && distance < name.len() / 2).then_some(nearest)
    }

    fn terms(self) -> impl Iterator<Item = Term> {
        self.0.iter().chain(COMMON).copied()
    }
}

/// Drivers differ in case and punctuation, as in `ssl-mode`, `sslMode` and `SSL Mode`.
pub fn is_one_of(text: &str, spellings: &str) -> bool {
    let text = folded(text);
    spellings.split_whitespace().any(|spelling| folded(spelling) == text)
}

fn folded(text: &str) -> String {
    text.to_lowercase().replace(['_', '-', ' '], "")
}

pub(super) fn choose<T: Copy>(name: &str, value: &str, choices: &[(&str, T)]) -> anyhow::Result<T> {
    let chosen = choices.iter().find(|(spellings, _)| is_one_of(value, spellings));
    chosen.map(|&(_, meaning)| meaning).with_context(|| {
        let usual = choices.iter().filter_map(|(spellings, _)| spellings.split(' ').next());
        format!("{name} must be one of {}", usual.format(", "))
    })
}
