//! Names a database in the ways that Microsoft's drivers do.

mod pairs;
mod vocabulary;

use anyhow::{bail, ensure};
use connector_common::client::{Parameters, fill_password, is_one_of, key, read_url, variable};
use connector_common::{Cloud, SslMode};
use discovery_core::backend::{Client, Locator};
use discovery_core::settings::RawSettings;

use self::vocabulary::{
    AUTH_TYPE, ENCRYPT, INSTANCE, ODBC_STRING, SERVER_NAMES, TRUSTS_ANY, VOCABULARY,
};

const PASSWORD_VARIABLE: &str = "SQLCMDPASSWORD";

pub(crate) const CLIENT: Client = Client {
    framework_schemes: &["sqlsrv", "pdo-sqlsrv"],
    recognises,
    server_variables: &[],
    names_a_database: || false,
    password_variable: PASSWORD_VARIABLE,
    complete,
};

fn recognises(text: &str) -> bool {
    has_name(text, SERVER_NAMES)
}

fn has_name(text: &str, spellings: &str) -> bool {
    let mut names = text.split(';').filter_map(|pair| Some(pair.split_once('=')?.0.trim()));
    names.any(|name| is_one_of(name, spellings))
}

fn complete(locator: Locator<'_>, file: RawSettings) -> anyhow::Result<RawSettings> {
    let mut config = match locator {
        Locator::File => file,
        Locator::Url(text) => into_config(from_url(text)?, file)?,
        Locator::ConnectionString(text) => {
            // .NET's drivers for the other engines have this one, and of Microsoft's only ODBC might.
            ensure!(
                !has_name(text, "Port") || has_name(text, "Driver"),
                "a string with Server= is taken for SQL Server's, where the port follows a comma, as \
                 in Server=db,1433; for PostgreSQL or MySQL, give a URL"
            );
            into_config(from_pairs(text, pairs::ADO_NET)?, file)?
        }
        Locator::ClientSettings => bail!("SQL Server needs a URL, a connection string or --config"),
    };
    fill_password(&mut config, PASSWORD_VARIABLE, |_| variable(PASSWORD_VARIABLE));
    Ok(config)
}

fn from_pairs(text: &str, quotes: pairs::Quotes) -> anyhow::Result<Parameters> {
    let mut given = Parameters::default();
    given.add_all(VOCABULARY, pairs::split(text, quotes)?)?;
    Ok(given)
}

fn from_url(text: &str) -> anyhow::Result<Parameters> {
    // JDBC and Prisma write `//host:1433;database=shop`. In other URLs, a password may have a `;`.
    let (_, rest) = text.split_once("://").unwrap_or_default();
    if let Some((server, properties)) = rest.split_once(';')
        && !server.contains(['@', '/', '?'])
        && (text.starts_with("jdbc:")
            || properties.split('=').next().is_some_and(|name| VOCABULARY.knows(name)))
    {
        let mut given = from_pairs(properties, pairs::JDBC)?;
        given.set_default(key::HOST, Some(server.into()));
        return Ok(given);
    }
    let (mut given, unused_path) = read_url(text, VOCABULARY)?;
    // Go's driver, which Estuary's connector uses, reads sqlserver://host/instance?database=shop.
    given.set_default(INSTANCE, unused_path);
    match given.take(ODBC_STRING) {
        Some(inner) => Ok(from_pairs(&inner, pairs::ADO_NET)?.or(given)),
        None => Ok(given),
    }
}

fn into_config(mut given: Parameters, file: RawSettings) -> anyhow::Result<RawSettings> {
    ensure!(!given.has(ODBC_STRING), "odbc_connect can only be a parameter of a URL");
    let mut host = given.take(key::HOST).unwrap_or_else(|| "localhost".into());
    // Azure prints `*.database.windows.net`, which stands for any name that a wildcard covers.
    if let Some(domain) = given.get(key::SERVER_NAME).and_then(|name| name.strip_prefix('*')) {
        let is_covered = host.split([':', ',', '\\']).any(|part| part.ends_with(domain));
        given
            .set(key::SERVER_NAME, if is_covered { String::new() } else { format!("any{domain}") });
    }
    if let Some(instance) = given.take(INSTANCE) {
        // As in Microsoft's clients, a port makes the instance's name needless.
        let has_port = host.contains(',') || host.contains(':') && !host.ends_with(']');
        host = if has_port { host } else { format!("{host}\\{instance}") };
    }
    // A comma starts the port here, and not a second host.
    given.set(key::HOST, host.replace(',', ":"));
    settle_encryption(&mut given);
    if given.get(AUTH_TYPE) == Some(Cloud::Azure.auth_type()) {
        // The token says who the user is.
        given.set_default(key::USER, Some("token".into()));
    }
    given.lay_over(file)
}

/// In Microsoft's drivers, asking for encryption also asks for verification, unless any certificate is trusted.
fn settle_encryption(given: &mut Parameters) {
    let (encrypt, trusts_any) = (given.take(ENCRYPT), given.take(TRUSTS_ANY));
    match (encrypt.as_deref(), trusts_any.as_deref()) {
        (Some("strict"), _) => {
            given.set("advanced.strict_encryption", "true");
            given.ask_for(SslMode::VerifyFull);
        }
        (Some("true"), Some("true")) => given.ask_for(SslMode::Require),
        (Some("true"), _) | (None, Some("false")) => given.ask_for(SslMode::VerifyFull),
        (Some("disable"), _) => given.ask_for(SslMode::Disable),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str) -> anyhow::Result<RawSettings> {
        let given =
            if recognises(text) { from_pairs(text, pairs::ADO_NET) } else { from_url(text) };
        into_config(given?, RawSettings::new())
    }

    #[test]
    fn an_instance_can_follow_the_host_or_be_the_path() {
        for source in [
            r"mssql://sa@db\dev/shop",
            "sqlserver://sa@db/dev?database=shop",
            "jdbc:sqlserver://db;instanceName=dev;databaseName=shop",
            r"Data Source=db\dev;Initial Catalog=shop",
            "mssql+pyodbc:///?odbc_connect=Server%3Ddb%5Cdev%3BDatabase%3Dshop",
        ] {
            let config = read(source).unwrap();
            assert_eq!([&config["address"], &config["database"]], [r"db\dev", "shop"], "{source}");
        }
    }

    #[test]
    fn a_semicolon_in_a_urls_password_starts_no_properties() {
        assert_eq!(read("sqlserver://sa:a;b=c@db/shop").unwrap()["password"], "a;b=c");
        assert_eq!(read("sqlserver://db:1;password=a@b").unwrap()["password"], "a@b");
    }

    #[test]
    fn encryption_means_what_it_does_to_microsofts_drivers() {
        for (settings, advanced) in [
            ("Encrypt=True", json!({"sslmode": "verify-full"})),
            ("Encrypt=yes;TrustServerCertificate=yes", json!({"sslmode": "require"})),
            ("TrustServerCertificate=False", json!({"sslmode": "verify-full"})),
            ("Encrypt=False;Trust Server Certificate=False", Value::Null),
            (
                "Encrypt=Strict;TrustServerCertificate=True",
                json!({"sslmode": "verify-full", "strict_encryption": "true"}),
            ),
            ("hostNameInCertificate=*.example.com", Value::Null),
            ("hostNameInCertificate=*.example.org", json!({"ssl_server_name": "any.example.org"})),
        ] {
            let config =
                Value::from(read(&format!("Server=tcp:db.example.com,1433;{settings}")).unwrap());
            assert_eq!(config["advanced"], advanced, "{settings}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn a_password_that_was_not_quoted_lands_nowhere_else(
            start in "Server=db;Pwd=|jdbc:sqlserver://db;password=|sqlserver://db:1;password=|sqlserver://me:",
            before in r#"[a'"{} =;@/]{0,3}"#,
            after in r#"[a'"{} =;@/]{0,3}"#,
        ) {
            let end = if start.ends_with(':') { "@db/shop" } else { ";User=me" };
            let shown = read(&format!("{start}{before}secret{after}{end}"))
                .map(|config| config.into_iter().filter(|(name, _)| name != "password").collect::<Vec<_>>());
            prop_assert!(!format!("{shown:?}").contains("secret"), "{:?}", shown);
        }
    }
}
