//! The servers that the environment names, and an administrator's connection to them.

use std::env;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use tokio::runtime::Runtime;
use url::Url;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Postgres,
}

impl Engine {
    pub const ALL: [Self; 1] = [Self::Postgres];

    /// As the command line spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
        }
    }

    pub fn variable(self) -> &'static str {
        match self {
            Self::Postgres => "TEST_POSTGRES_URLS",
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
    pub version: Vec<u32>,
}

impl Server {
    pub fn at(engine: Engine, url: Url) -> Self {
        let text = Admin::connect(engine, &url).value("SHOW server_version");
        let digits = text.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap();
        Self { engine, url, version: digits.split('.').map(|part| part.parse().unwrap()).collect() }
    }

    pub fn label(&self) -> String {
        format!("{}-{}", self.engine.name(), self.version.iter().take(2).join("."))
    }

    pub fn is_at_least(&self, version: &[u32]) -> bool {
        self.version[..] >= *version
    }
}

pub enum Admin {
    Postgres(tokio_postgres::Client),
}

impl Admin {
    pub fn connect(engine: Engine, url: &Url) -> Self {
        RUNTIME.block_on(async {
            match engine {
                Engine::Postgres => {
                    let (client, connection) =
                        tokio_postgres::connect(url.as_str(), tokio_postgres::NoTls).await.unwrap();
                    tokio::spawn(connection);
                    Self::Postgres(client)
                }
            }
        })
    }

    /// Runs statements, and returns the first column of their rows as text.
    pub fn try_run(&mut self, sql: &str) -> anyhow::Result<Vec<String>> {
        RUNTIME.block_on(async {
            match self {
                Self::Postgres(client) => {
                    let first_value = |message| match message {
                        tokio_postgres::SimpleQueryMessage::Row(row) => {
                            row.get(0).map(String::from)
                        }
                        _ => None,
                    };
                    Ok(client
                        .simple_query(sql)
                        .await?
                        .into_iter()
                        .filter_map(first_value)
                        .collect())
                }
            }
        })
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Vec<String> {
        self.try_run(sql).unwrap_or_else(|error| panic!("{error:#}, in: {sql:.500}"))
    }

    #[track_caller]
    pub fn value(&mut self, sql: &str) -> String {
        self.run(sql).remove(0)
    }
}
