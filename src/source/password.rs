//! Passwords from outside the configuration: the environment, `~/.pgpass` or the terminal.

use std::io::{self, IsTerminal};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;
use connector_network::Address;
use serde_json::Value;
use tracing::warn;

use super::Config;
use crate::engines::EngineName;
use crate::grid::printable;

pub fn fill_from_environment(engine: EngineName, config: &mut Config) {
    let is_set = |password: Option<&Value>| password.is_some_and(|it| !it.is_null() && it != "");
    if is_set(config.get("password"))
        || is_set(config.get("credentials").and_then(|it| it.get("password")))
    {
        return;
    }
    let from_variable = env::var(variable(engine)).ok().filter(|password| !password.is_empty());
    let from_file = || (engine == EngineName::Postgres).then(|| from_pgpass(config)).flatten();
    if let Some(password) = from_variable.or_else(from_file) {
        config.insert("password".into(), password.into());
    }
}

/// Asks for the password, and returns whether there was anyone to ask.
pub fn prompt(config: &mut Config) -> anyhow::Result<bool> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(false);
    }
    let question =
        format!("Password for {}: ", printable(text(config, "user").unwrap_or_default()));
    let password = rpassword::prompt_password(question).context("cannot read the password")?;
    config.insert("password".into(), password.into());
    Ok(true)
}

pub fn where_to_put_one(engine: EngineName) -> String {
    format!("put it in the URL or the configuration, or set {}", variable(engine))
}

fn variable(engine: EngineName) -> &'static str {
    match engine {
        EngineName::Postgres => "PGPASSWORD",
        EngineName::Mysql => "MYSQL_PWD",
        EngineName::Sqlserver => "SQLCMDPASSWORD",
    }
}

fn text<'c>(config: &'c Config, field: &str) -> Option<&'c str> {
    config.get(field)?.as_str()
}

fn from_pgpass(config: &Config) -> Option<String> {
    let path = env::var_os("PGPASSFILE")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".pgpass")))?;
    if fs::metadata(&path).ok()?.permissions().mode() & 0o077 != 0 {
        warn!(
            "{} is ignored, because others have access to it; run chmod 600 on it",
            path.display()
        );
        return None;
    }
    let address = Address::parse(text(config, "address")?, 5432).ok()?;
    let port = match &address {
        Address::Tcp { port, .. } => port.to_string(),
        Address::Unix(socket) => {
            socket.to_str()?.rsplit_once(".s.PGSQL.").map_or("5432", |it| it.1).into()
        }
    };
    let wanted = [
        address.host(),
        &port,
        text(config, "database").unwrap_or("postgres"),
        text(config, "user")?,
    ];
    find_in_pgpass(&fs::read_to_string(path).ok()?, wanted)
}

/// The password of the first `host:port:database:user:password` line that matches.
fn find_in_pgpass(file: &str, wanted: [&str; 4]) -> Option<String> {
    file.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let mut fields = pgpass_fields(line).into_iter();
        let matches = wanted
            .iter()
            .all(|wanted| fields.next().is_some_and(|field| field == "*" || field == *wanted));
        fields.next().filter(|_| matches)
    })
}

fn pgpass_fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_line_of_pgpass_wins() {
        let file = "#*:*:*:*:comment\nshort:line\ndb:5432:*:me:a\\:b\\\\\r\n\\:\\:1:*:*:*:v6\n*:*:*:me:other\n";
        let find = |host, user| find_in_pgpass(file, [host, "5432", "shop", user]);
        assert_eq!(find("db", "me").unwrap(), "a:b\\");
        assert_eq!(find("::1", "me").unwrap(), "v6");
        assert_eq!(find("elsewhere", "me").unwrap(), "other");
        assert_eq!(find("db", "you"), None);
    }
}
