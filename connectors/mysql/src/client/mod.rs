//! Names a database in the ways that `mysql` and the drivers do.

mod go;
mod option_file;
mod vocabulary;

use std::path::Path;

use anyhow::Context;
use connector_common::SslMode;
use connector_common::client::{
    Parameters, fill_password, is_one_of, key, read_url, sslmode_of, variable,
};
use discovery_core::backend::{Client, Locator};
use discovery_core::settings::{RawSettings, has_password};

use self::vocabulary::{PROTOCOL, SOCKET, VOCABULARY};

const PASSWORD_VARIABLE: &str = "MYSQL_PWD";
/// Debian's, Red Hat's, and the makers' own.
const USUAL_SOCKETS: [&str; 3] =
    ["/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"];

pub(crate) const CLIENT: Client = Client {
    framework_schemes: &["mysql2", "trilogy", "mysqlgis", "mysql-connector", "mysqli", "pdo-mysql"],
    recognises: |text| go::as_url(text).is_some(),
    server_variables: &[],
    // A file that cannot be read is reported when it is used.
    names_a_database: || !matches!(option_file::read(), Ok(None)),
    password_variable: PASSWORD_VARIABLE,
    complete,
};

fn complete(locator: Locator<'_>, file: RawSettings) -> anyhow::Result<RawSettings> {
    match locator {
        Locator::File => supplement(file),
        Locator::Url(text) | Locator::ConnectionString(text) => {
            supplement(from_url(text)?.lay_over(file)?)
        }
        Locator::ClientSettings => as_the_client(file),
    }
}

fn from_url(text: &str) -> anyhow::Result<Parameters> {
    let (mut given, _) = read_url(go::as_url(text).as_deref().unwrap_or(text), VOCABULARY)?;
    let is_tcp = given.take(PROTOCOL).is_some_and(|protocol| protocol == "tcp");
    if let Some(socket) = given.take(SOCKET).filter(|_| !is_tcp) {
        given.set(key::HOST, socket);
    }
    // In the JDBC driver, this names the server's own zone, which is our default.
    if given.get(key::TIMEZONE).is_some_and(|zone| is_one_of(zone, "SERVER")) {
        given.take(key::TIMEZONE);
    }
    Ok(given)
}

fn as_the_client(file: RawSettings) -> anyhow::Result<RawSettings> {
    let mut options = option_file::read()?
        .context("~/.my.cnf has no [client] section; write one, or give a URL")?;
    options.set_default(key::HOST, variable("MYSQL_HOST"));
    options.set_default(key::PORT, variable("MYSQL_TCP_PORT"));
    options.set_default(SOCKET, variable("MYSQL_UNIX_PORT"));

    // To the clients, `localhost` means a socket. Where none is named but a port is, they would
    // ignore the port and reach some other server, so there we use the port.
    let (socket, protocol) = (options.take(SOCKET), options.take(PROTOCOL));
    if options.get(key::HOST).is_none_or(|host| host == "localhost")
        && protocol.is_none_or(|protocol| protocol != "tcp")
    {
        let usual = USUAL_SOCKETS.into_iter().find(|path| Path::new(path).exists());
        let usual = usual.filter(|_| !options.has(key::PORT)).map(String::from);
        options.set(key::HOST, socket.or(usual).unwrap_or_default());
    }

    let tls = options.take_tls();
    let mut config = options.lay_over(file)?;
    tls.add_tls_to(&mut config)?;
    fill_password(&mut config, PASSWORD_VARIABLE, |_| variable(PASSWORD_VARIABLE));
    Ok(config)
}

/// A URL or a file says by itself which server it means, whatever is set where it is used. So it
/// takes only a missing password and a TLS requirement.
fn supplement(mut config: RawSettings) -> anyhow::Result<RawSettings> {
    let written = sslmode_of(&config);
    if written == Some(SslMode::Disable) && has_password(&config) {
        return Ok(config);
    }
    let mut options = option_file::read()?.unwrap_or_default();
    fill_password(&mut config, PASSWORD_VARIABLE, |_| variable(PASSWORD_VARIABLE));
    fill_password(&mut config, "~/.my.cnf", |_| options.take(key::PASSWORD));
    let is_turned_off = options.sslmode() == Some(SslMode::Disable);
    options.keep_only_a_requirement();
    let is_required = match written {
        Some(written) => written >= SslMode::Require,
        None => options.sslmode().is_some() || options.has(key::ROOT_CERT),
    };
    if is_required && !is_turned_off {
        options.add_tls_to(&mut config)?;
    }
    Ok(config)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_drivers_parameters_mean_what_they_do_to_it() {
        for (query, advanced) in [
            ("ssl-mode=REQUIRED", json!({"sslmode": "require"})),
            ("sslMode=VERIFY_IDENTITY", json!({"sslmode": "verify-full"})),
            (r#"ssl={"rejectUnauthorized":true}"#, json!({"sslmode": "verify-full"})),
            ("useSSL=true&requireSSL=false", json!({"sslmode": "require"})),
            ("verifyServerCertificate=true&useSSL=true", json!({"sslmode": "verify-ca"})),
            ("useSSL=false&allowPublicKeyRetrieval=true", json!({"sslmode": "disable"})),
            ("connectTimeout=3000", json!({"connect_timeout": "3000ms"})),
            ("connect_timeout=3", json!({"connect_timeout": "3s"})),
            ("connect-timeout=3", json!({"connect_timeout": "3s"})),
        ] {
            let given = from_url(&format!("mysql://me@db/shop?{query}")).unwrap();
            assert_eq!(
                given.lay_over(RawSettings::new()).unwrap()["advanced"],
                advanced,
                "{query}"
            );
        }
    }
}
