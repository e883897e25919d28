//! Names a database in the ways that `psql` and the drivers do.

mod environment;
mod keywords;
mod pgpass;
mod service;
mod vocabulary;

use anyhow::{Context, ensure};
use connector_common::SslMode;
use connector_common::client::{
    Parameters, fill_password, is_socket, key, read_url, sslmode_of, variable,
};
use discovery_core::backend::{Client, Locator};
use discovery_core::settings::{RawSettings, is_given};
use itertools::Itertools;
use serde_json::Value;
use tracing::warn;

use self::vocabulary::{HOSTADDR, OPTIONS, PASSFILE, SERVICE, SESSION_KIND, VOCABULARY};
use crate::config::{DEFAULT_DATABASE, DEFAULT_PORT};

const PASSWORD_VARIABLE: &str = "PGPASSWORD";
const SERVER_VARIABLES: &[&str] = &["PGHOST", "PGHOSTADDR", "PGSERVICE"];

pub(crate) const CLIENT: Client = Client {
    framework_schemes: &["pgsql", "psql", "postgis", "pdo-pgsql", "pgx", "pgx5"],
    recognises,
    server_variables: SERVER_VARIABLES,
    names_a_database: || {
        SERVER_VARIABLES.iter().chain(&["PGDATABASE"]).any(|it| variable(it).is_some())
    },
    password_variable: PASSWORD_VARIABLE,
    complete,
};

/// Microsoft's strings can start with the same words, but have semicolons between them.
fn recognises(text: &str) -> bool {
    let first = text.split_once('=').map(|(name, _)| name.trim()).unwrap_or_default();
    let before_password = text.split("password").next().unwrap_or_default();
    let has_own_word = ["host=", "dbname=", "service="].iter().any(|word| text.contains(word));
    VOCABULARY.knows(first)
        && !before_password.contains(';')
        && (has_own_word || !text.contains(';'))
}

fn complete(locator: Locator<'_>, file: RawSettings) -> anyhow::Result<RawSettings> {
    let mut given = Parameters::default();
    match locator {
        Locator::File => return supplement(file, None, ambient_service()?),
        Locator::ClientSettings => {}
        Locator::ConnectionString(text) => given.add_all(VOCABULARY, keywords::split(text)?)?,
        Locator::Url(text) => {
            given = from_url(text)?;
            if !given.has(SERVICE) {
                let service = ambient_service()?;
                warn_of_what_is_passed_over(&given, &service);
                let passfile = given.take(PASSFILE);
                return supplement(into_config(given, file)?, passfile, service);
            }
        }
    }
    as_libpq(given, file)
}

fn from_url(text: &str) -> anyhow::Result<Parameters> {
    let (mut given, _) = read_url(text, VOCABULARY)?;
    // The JDBC driver verifies in full under `ssl=true`, unless it is told otherwise.
    if text.starts_with("jdbc:")
        && given.was_asked_by("ssl")
        && !given.was_asked_by("sslmode")
        && !given.was_asked_by("sslfactory")
    {
        given.ask_for(SslMode::VerifyFull);
    }
    Ok(given)
}

/// Whatever is not given comes from a service, then from the variables, and then from libpq's defaults.
fn as_libpq(mut given: Parameters, file: RawSettings) -> anyhow::Result<RawSettings> {
    let mut service = Parameters::default();
    if let Some(name) = given.take(SERVICE).or_else(|| variable("PGSERVICE")) {
        service = service::find(&name)?.with_context(|| service::not_found(&name))?;
    }
    let chosen = given.sslmode().or(service.sslmode());
    let mut variables = environment::variables(chosen)?;
    // A file's own user and database come before the variables.
    let (user, database) = (variables.take(key::USER), variables.take(key::DATABASE));
    variables.set_default(key::USUAL_USER, user);
    let mut fallback = service.or(variables);
    let beneath_file = sslmode_of(&file).map(|_| fallback.take_tls());

    let mut all = given.or(fallback);
    if !all.has(HOSTADDR) {
        all.set_default(key::HOST, environment::socket_folder(all.get(key::PORT)));
    }
    if all.get(key::HOST).is_some_and(|hosts| hosts.split(',').all(is_socket)) {
        drop(all.take_tls());
    } else if beneath_file.is_none() {
        environment::add_usual_files(&mut all);
        // To libpq, an authority alone does not ask for the name to be checked.
        if all.has(key::ROOT_CERT) && all.sslmode().is_none() {
            all.ask_for(SslMode::VerifyCa);
        }
    }

    let passfile = all.take(PASSFILE);
    let mut config = into_config(all, file)?;
    if let Some(tls) = beneath_file {
        tls.add_tls_to(&mut config)?;
    }
    if !is_given(config.get(key::DATABASE)) {
        let database = database.map(Value::from).or(config.get(key::USER).cloned());
        config.insert(key::DATABASE.into(), database.unwrap_or_default());
    }
    add_stored_password(&mut config, passfile);
    Ok(config)
}

/// A URL or a file says by itself which server it means, whatever is set where it is used. So it
/// takes only a missing password and a TLS requirement.
fn supplement(
    mut config: RawSettings,
    passfile: Option<String>,
    mut service: Parameters,
) -> anyhow::Result<RawSettings> {
    add_stored_password(&mut config, passfile);
    fill_password(&mut config, "PGSERVICE", |_| service.take(key::PASSWORD));
    let written = sslmode_of(&config);
    if written == Some(SslMode::Disable) {
        return Ok(config);
    }
    let variables = environment::variables(written.or(service.sslmode()))?;
    let mut tls = service.or(variables);
    tls.keep_only_a_requirement();
    if written.or(tls.sslmode()) < Some(SslMode::Require) {
        // A server may refuse a certificate that it did not need.
        tls.take(key::CERT);
        tls.take(key::CERT_KEY);
    } else if written.is_none() {
        environment::add_usual_files(&mut tls);
    }
    tls.add_tls_to(&mut config)?;
    Ok(config)
}

/// The service that `PGSERVICE` names, for a source that can do without it.
fn ambient_service() -> anyhow::Result<Parameters> {
    let Some(name) = variable("PGSERVICE") else { return Ok(Parameters::default()) };
    Ok(service::find(&name)?.unwrap_or_else(|| {
        warn!("PGSERVICE is ignored: {}", service::not_found(&name));
        Parameters::default()
    }))
}

fn add_stored_password(config: &mut RawSettings, passfile: Option<String>) {
    fill_password(config, PASSWORD_VARIABLE, |_| variable(PASSWORD_VARIABLE));
    fill_password(config, "the password file", |config| pgpass::find(config, passfile));
}

/// `psql` would fill these gaps in a URL, and so reach another database than we do.
fn warn_of_what_is_passed_over(url: &Parameters, service: &Parameters) {
    let has_port = url.get(key::HOST).is_some_and(|it| it.contains(',') && it.contains(':'));
    for (name, key, part, used) in [
        ("PGHOST", key::HOST, "host", "localhost".into()),
        ("PGPORT", key::PORT, "port", DEFAULT_PORT.to_string()),
        ("PGDATABASE", key::DATABASE, "database", DEFAULT_DATABASE.into()),
        ("PGUSER", key::USER, "user", variable("USER").unwrap_or_default()),
        ("PGOPTIONS", OPTIONS, "value of options", String::new()),
        ("PGTARGETSESSIONATTRS", SESSION_KIND, "value of target_session_attrs", "any".into()),
    ] {
        let (name, offered) = match service.get(key) {
            Some(value) => ("PGSERVICE", Some(value.into())),
            None => (name, variable(name)),
        };
        let is_in_url = url.has(key) || key == key::PORT && has_port;
        if !is_in_url && offered.is_some_and(|offered| offered != used) {
            warn!(
                "{name} is not used beside a URL, so the {part} is {used:?}; to change that, put \
                 the {part} in the URL"
            );
        }
    }
}

fn into_config(mut parameters: Parameters, file: RawSettings) -> anyhow::Result<RawSettings> {
    // The host is then only the name that the certificate must bear.
    if let Some(address) = parameters.take(HOSTADDR) {
        let name = parameters.take(key::HOST);
        ensure!(
            name.as_ref().is_none_or(|name| !name.contains(',')),
            "hostaddr cannot be used with several hosts; give only one of the two"
        );
        parameters.set_default(key::SERVER_NAME, name.filter(|name| !is_socket(name)));
        parameters.set(key::HOST, address);
    }
    // The port is part of a socket's file name.
    if let Some((hosts, ports)) = parameters.get(key::HOST).zip(parameters.get(key::PORT)) {
        let with_port = |(host, port): (&str, &str)| match host {
            folder if is_socket(folder) && !port.is_empty() => format!("{folder}/.s.PGSQL.{port}"),
            host => host.into(),
        };
        let hosts = hosts.split(',').zip(ports.split(',').cycle()).map(with_port).join(",");
        parameters.set(key::HOST, hosts);
    }
    parameters.lay_over(file)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn config(url: &str) -> RawSettings {
        into_config(from_url(url).unwrap(), RawSettings::new()).unwrap()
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
    fn ssl_means_what_it_does_to_the_urls_own_driver() {
        for (url, mode) in [
            ("postgres://db?ssl=true", "require"),
            ("jdbc:postgresql://db?ssl=true", "verify-full"),
            ("jdbc:postgresql://db?ssl=true&sslmode=require", "require"),
            (
                "jdbc:postgresql://db?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory",
                "require",
            ),
            ("postgres://db?sslmode=require&sslmode=disable", "disable"),
            ("postgres://db?sslaccept=strict&sslmode=prefer", "verify-full"),
        ] {
            assert_eq!(config(url)["advanced"]["sslmode"], mode, "{url}");
        }
    }

    #[test]
    fn keywords_are_told_from_other_text() {
        let ours = ["host=db", "user = me", "password=a;b host=db", "host=db password=a;b=c"];
        assert!(ours.into_iter().all(recognises));
        let others = ["old.json", "Server=db", "user=me;server=db", "password=a;server=db", "a=b"];
        assert!(!others.into_iter().any(recognises));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn a_password_that_was_not_quoted_lands_nowhere_else(before in r"[a' \\=;]{0,3}", after in r"[a' \\=;]{0,3}") {
            let mut given = Parameters::default();
            let shown = keywords::split(&format!("host=db password={before}secret{after} user=me"))
                .and_then(|pairs| given.add_all(VOCABULARY, pairs))
                .and_then(|()| into_config(given, RawSettings::new()))
                .map(|config| config.into_iter().filter(|(name, _)| name != "password").collect_vec());
            prop_assert!(!format!("{shown:?}").contains("secret"), "{:?}", shown);
        }
    }
}
