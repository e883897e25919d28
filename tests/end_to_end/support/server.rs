//! The servers that the environment names.

use std::env;
use std::sync::OnceLock;

use itertools::Itertools;
use url::Url;

use super::admin::Admin;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
    Mysql,
    SqlServer,
}

impl Engine {
    pub const ALL: [Self; 3] = [Self::Postgres, Self::Mysql, Self::SqlServer];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::SqlServer => "sqlserver",
        }
    }

    pub fn variable(self) -> &'static str {
        match self {
            Self::Postgres => "TEST_POSTGRES_URLS",
            Self::Mysql => "TEST_MYSQL_URLS",
            Self::SqlServer => "TEST_SQLSERVER_URLS",
        }
    }

    pub fn servers(self) -> &'static [Server] {
        static SERVERS: [OnceLock<Vec<Server>>; Engine::ALL.len()] = [const { OnceLock::new() }; _];
        SERVERS[self as usize].get_or_init(|| {
            let urls = env::var(self.variable()).unwrap_or_default();
            urls.split_whitespace().map(|url| Server::at(self, url.parse().unwrap())).collect()
        })
    }
}

#[derive(Clone)]
pub struct Server {
    pub engine: Engine,
    /// Logs in as an administrator.
    pub url: Url,
    /// The engine's name, or `mariadb`.
    pub product: &'static str,
    pub version: Vec<u32>,
}

impl Server {
    pub fn at(engine: Engine, url: Url) -> Self {
        let text = Admin::connect(engine, &url).value(match engine {
            Engine::Postgres => "SHOW server_version",
            Engine::Mysql => "SELECT version()",
            Engine::SqlServer => "SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(30))",
        });
        let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap();
        let version = digits.split('.').map(|part| part.parse().unwrap()).collect();
        let product = if text.contains("MariaDB") { "mariadb" } else { engine.name() };
        Self { engine, url, product, version }
    }

    pub fn label(&self) -> String {
        format!("{}-{}", self.product, self.version.iter().take(2).join("."))
    }

    /// Takes a type that may be followed by a mark such as `@mariadb 10`, and returns it without.
    pub fn if_it_has<'t>(&self, marked: &'t str) -> Option<&'t str> {
        let Some((ty, since)) = marked.split_once(" @") else { return Some(marked) };
        let (product, version) = since.split_once(' ').unwrap();
        (product == self.product && self.is_at_least(&[version.parse().unwrap()])).then_some(ty)
    }

    pub fn is_at_least(&self, version: &[u32]) -> bool {
        self.version[..] >= *version
    }
}
