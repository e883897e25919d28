//! Turns a database URL into an endpoint configuration. No error quotes the URL.

use std::{env, fs};

use anyhow::{Context, anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::Config;
use crate::engines::EngineName;

const ENCODING_ADVICE: &str =
    "percent-encode any of @ : / ? # % in the user, password and database";

/// What a URL says, wherever in it that is.
#[derive(Default)]
struct Parts {
    host: String,
    port: Option<String>,
    user: String,
    password: String,
    database: String,
    timezone: String,
    advanced: Config,
}

pub fn parse(text: &str) -> anyhow::Result<(EngineName, Config)> {
    let text = text.trim();
    let engine = text.split_once("://").and_then(|(scheme, _)| EngineName::from_scheme(scheme));
    let engine = engine.context("it must start with postgres://, mysql://, mariadb:// or sqlserver://; for a file, use --config")?;

    // SQL Server's users write host\instance, and libpq's leave out the host before ?host=/tmp.
    let text = text.replace('\\', "%5C");
    let url = Url::parse(&text)
        .or_else(|_| Url::parse(&text.replacen("@/", "@localhost/", 1)))
        .map_err(|error| anyhow!("{error}; {ENCODING_ADVICE}"))?;
    // Otherwise the start of a password could pass for the host or port, and be printed.
    let after_host = &url[url::Position::BeforePath..];
    ensure!(!after_host.contains(['@', '#']), "it has an @ or # after the host; {ENCODING_ADVICE}");

    let mut parts = Parts {
        host: decode(url.host_str().unwrap_or("localhost"))?,
        port: url.port().map(|port| port.to_string()),
        user: decode(url.username())?,
        password: decode(url.password().unwrap_or_default())?,
        database: decode(url.path().trim_start_matches('/'))?,
        ..Parts::default()
    };
    let path = parts.database.clone();
    // A plus sign is not a space here, as it would be in a form's query.
    for parameter in url.query().unwrap_or_default().split('&').filter(|text| !text.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        parts.set(name, decode(value)?)?;
    }
    // Go's driver, which Estuary's connector uses, reads sqlserver://host/instance?database=shop.
    if engine == EngineName::Sqlserver && !path.is_empty() && path != parts.database {
        parts.host = format!("{}\\{path}", parts.host);
    }
    Ok((engine, parts.into_config(engine)))
}

impl Parts {
    fn set(&mut self, name: &str, value: String) -> anyhow::Result<()> {
        let pem = || {
            fs::read_to_string(&value)
                .with_context(|| format!("cannot read the file that {name} names"))
        };
        match name {
            "host" => self.host = value,
            "port" => self.port = Some(value),
            "user" => self.user = value,
            "password" => self.password = value,
            "dbname" | "database" => self.database = value,
            "timezone" => self.timezone = value,
            "sslrootcert" => self.set_advanced("ssl_root_cert", pem()?),
            "sslcert" => self.set_advanced("ssl_cert", pem()?),
            "sslkey" => self.set_advanced("ssl_key", pem()?),
            // libpq counts this one in seconds.
            "connect_timeout" if value.parse::<u32>().is_ok() => {
                self.set_advanced(name, value + "s")
            }
            "sslmode" | "connect_timeout" | "statement_timeout" => self.set_advanced(name, value),
            "application_name" => {}
            // Ignoring a misspelt one could weaken the connection.
            _ => bail!(
                "it has an unknown parameter; the known ones are sslmode, sslrootcert, sslcert, sslkey, \
                 connect_timeout, statement_timeout, timezone, host, port, user, password and database"
            ),
        }
        Ok(())
    }

    fn set_advanced(&mut self, setting: &str, value: String) {
        self.advanced.insert(setting.into(), value.into());
    }

    fn into_config(self, engine: EngineName) -> Config {
        let Self { host, port, user, password, database, timezone, advanced } = self;
        let address = match (port, engine) {
            (None, _) => host,
            (Some(port), EngineName::Postgres) if host.starts_with('/') => {
                format!("{host}/.s.PGSQL.{port}")
            }
            (Some(port), _) => format!("{host}:{port}"),
        };
        let user = if user.is_empty() { env::var("USER").unwrap_or_default() } else { user };
        let fields: [(&str, Value); 6] = [
            ("address", address.into()),
            ("user", user.into()),
            ("password", password.into()),
            ("database", database.into()),
            ("timezone", timezone.into()),
            ("advanced", advanced.into()),
        ];
        fields
            .into_iter()
            .filter(|(_, value)| value != "")
            .map(|(name, value)| (name.into(), value))
            .collect()
    }
}

fn decode(text: &str) -> anyhow::Result<String> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded
        .map(Into::into)
        .map_err(|_| anyhow!("it has a % escape that is not UTF-8; {ENCODING_ADVICE}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn config(url: &str) -> Value {
        parse(url).unwrap().1.into()
    }

    #[test]
    fn every_part_is_decoded() {
        assert_eq!(
            config("postgresql://m%40e:p%2F+@ss@[::1]:6/my%20db?sslmode=require&connect_timeout=3"),
            json!({
                "address": "[::1]:6", "user": "m@e", "password": "p/+@ss", "database": "my db",
                "advanced": {"sslmode": "require", "connect_timeout": "3s"},
            })
        );
    }

    #[test]
    fn sockets_are_named_as_in_libpq() {
        assert_eq!(
            config("postgres://me@/db?host=/run/pg&port=6")["address"],
            "/run/pg/.s.PGSQL.6"
        );
        assert_eq!(config("postgres://me@%2Frun%2Fpg/db")["address"], "/run/pg");
    }

    #[test]
    fn an_instance_can_follow_the_host_or_be_the_path() {
        for url in [r"mssql://sa@db\dev/shop", "sqlserver://sa@db/dev?database=shop"] {
            let config = config(url);
            assert_eq!([&config["address"], &config["database"]], [r"db\dev", "shop"]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn any_encoded_password_survives(password in "(?s:.){1,12}") {
            let encoded = percent_encoding::utf8_percent_encode(&password, percent_encoding::NON_ALPHANUMERIC);
            let url = format!("mysql://me:{encoded}@db/shop");
            prop_assert_eq!(&config(&url)["password"], &password);
        }

        /// Every other field can end up in a message.
        #[test]
        fn a_password_that_was_not_encoded_lands_nowhere_else(
            before in r"[1:/?#@%&=\[\]\\ ]{0,3}",
            after in r"[1:/?#@%&=\[\]\\ ]{0,3}",
            cut: Index,
        ) {
            let (start, end) = (format!("postgres://me:{before}secret{after}@"), "db:5/shop?sslmode=require");
            for end in [end, &end[..cut.index(end.len())]] {
                let shown = match parse(&format!("{start}{end}")) {
                    Ok((_, mut config)) => {
                        config.remove("password");
                        format!("{config:?}")
                    }
                    Err(error) => format!("{error:#}"),
                };
                prop_assert!(!shown.contains("secret"), "{}", shown);
            }
        }
    }

    #[test]
    fn errors_never_quote_a_password() {
        for url in [
            "postgres://me:secret/x@host/db",
            "postgres://me:1/secret@host/db",
            "postgres://me:1?secret@host/db",
            "postgres://me:1#secret@host/db",
            "postgres://me:secret%FF@host/db",
            "postgres://me@host/db?password=a&secret",
            "me:secret@host://",
        ] {
            let error = format!("{:#}", parse(url).unwrap_err());
            assert!(!error.contains("secret"), "{error}");
        }
    }
}
