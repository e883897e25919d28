//! An administrator's connection, which sets tests up.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use mysql_async::prelude::Queryable;
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_postgres::{NoTls, SimpleQueryMessage};
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};
use url::Url;

use super::server::Engine;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

type SqlServerClient = tiberius::Client<Compat<TcpStream>>;

pub enum Admin {
    Postgres(tokio_postgres::Client),
    Mysql(mysql_async::Conn),
    SqlServer(Box<SqlServerClient>),
}

impl Admin {
    #[track_caller]
    pub fn connect(engine: Engine, url: &Url) -> Self {
        Self::try_connect(engine, url).unwrap()
    }

    pub fn try_connect(engine: Engine, url: &Url) -> anyhow::Result<Self> {
        RUNTIME.block_on(async {
            Ok(match engine {
                Engine::Postgres => {
                    let (client, connection) = tokio_postgres::connect(url.as_str(), NoTls).await?;
                    tokio::spawn(connection);
                    Self::Postgres(client)
                }
                Engine::Mysql => {
                    let options =
                        mysql_async::OptsBuilder::from_opts(url.as_str()).prefer_socket(false);
                    Self::Mysql(mysql_async::Conn::new(options).await?)
                }
                Engine::SqlServer => Self::SqlServer(Box::new(connect_sqlserver(url).await?)),
            })
        })
    }

    /// Runs statements, and returns the first column of their rows, which must be text on SQL Server.
    pub fn try_run(&mut self, sql: &str) -> anyhow::Result<Vec<String>> {
        let mut values = Vec::new();
        RUNTIME.block_on(async {
            match self {
                Self::Postgres(client) => {
                    for message in client.simple_query(sql).await? {
                        if let SimpleQueryMessage::Row(row) = message {
                            values.extend(row.get(0).map(String::from));
                        }
                    }
                }
                Self::Mysql(connection) => {
                    let mut results = connection.query_iter(sql).await?;
                    while !results.is_empty() {
                        let rows: Vec<mysql_async::Row> = results.collect().await?;
                        values.extend(rows.iter().filter_map(|row| row.get::<String, _>(0)));
                    }
                    // The error of any statement but the first waits here.
                    results.drop_result().await?;
                }
                Self::SqlServer(client) => {
                    let rows = run_on_sqlserver(client, sql).await?;
                    values.extend(
                        rows.iter()
                            .flatten()
                            .filter_map(|row| row.get::<&str, _>(0))
                            .map(String::from),
                    );
                }
            }
            Ok(values)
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

async fn connect_sqlserver(url: &Url) -> anyhow::Result<SqlServerClient> {
    let mut config = tiberius::Config::new();
    config
        .authentication(tiberius::AuthMethod::sql_server(url.username(), url.password().unwrap()));
    config.encryption(tiberius::EncryptionLevel::NotSupported);
    if let Some(database) = url.path().strip_prefix('/').filter(|name| !name.is_empty()) {
        config.database(database);
    }
    let stream = TcpStream::connect((url.host_str().unwrap(), url.port().unwrap())).await?;
    stream.set_nodelay(true)?;
    Ok(Box::pin(tiberius::Client::connect(config, stream.compat_write())).await?)
}

/// `CREATE DATABASE` fails while another one has the `model` database locked, so it is tried again.
async fn run_on_sqlserver(
    client: &mut SqlServerClient,
    sql: &str,
) -> tiberius::Result<Vec<Vec<tiberius::Row>>> {
    const DATABASE_IS_LOCKED: u32 = 1807;
    let deadline = Instant::now() + Duration::from_mins(2);
    loop {
        match async { client.simple_query(sql).await?.into_results().await }.await {
            Err(error) if error.code() == Some(DATABASE_IS_LOCKED) && Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(100)).await
            }
            outcome => return outcome,
        }
    }
}
