//! An empty database for one test.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use serde_json::{Value, json};
use url::Url;

use super::admin::Admin;
use super::bindings::Bindings;
use super::run::{Run, sql_discover};
use super::server::{Engine, Server};

pub struct Database {
    pub server: Server,
    pub name: String,
    pub url: Url,
    admin: RefCell<Admin>,
}

impl Database {
    /// The name follows from the test's, so each run replaces what an earlier one left.
    pub fn create(server: &Server, test: &str) -> Self {
        Self::create_with(server, test, "")
    }

    /// `options` follow the name in `CREATE DATABASE`.
    pub fn create_with(server: &Server, test: &str, options: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        test.hash(&mut hasher);
        let name = format!("test_{:x}", hasher.finish());

        let mut admin = Admin::connect(server.engine, &server.url);
        admin.run(&format!("DROP DATABASE IF EXISTS {name}"));
        admin.run(&format!("CREATE DATABASE {name} {options}"));
        let mut url = server.url.clone();
        url.set_path(&name);
        let admin = Admin::connect(server.engine, &url).into();
        Self { server: server.clone(), name, url, admin }
    }

    /// Where a table lands when no schema is named.
    pub fn schema(&self) -> &str {
        match self.server.engine {
            Engine::Postgres => "public",
            Engine::Mysql => &self.name,
            Engine::SqlServer => "dbo",
        }
    }

    #[track_caller]
    pub fn run(&self, sql: &str) -> Vec<String> {
        self.admin.borrow_mut().run(sql)
    }

    pub fn try_run(&self, sql: &str) -> anyhow::Result<Vec<String>> {
        self.admin.borrow_mut().try_run(sql)
    }

    pub fn port(&self) -> u16 {
        self.url.port().unwrap()
    }

    /// Creates `t000` and so on, each with a primary key.
    pub fn create_tables(&self, count: usize) {
        let create =
            |n| format!("CREATE TABLE t{n:03} (id int NOT NULL PRIMARY KEY, note varchar(9));");
        self.run(&(0..count).map(create).collect::<String>());
        self.let_tables_age();
    }

    /// For over a hundred tables, or those of a condition. In MySQL's catalog, one that was made in the second of a snapshot
    /// could be the very one that another test is altering.
    pub fn let_tables_age(&self) {
        if self.server.engine == Engine::Mysql {
            self.run("DO SLEEP(1.01 - MICROSECOND(NOW(6)) / 1e6)");
        }
    }

    /// Creates the table `numbers`, whose key `n` counts from 1.
    pub fn create_numbers(&self, count: u64) {
        self.run("CREATE TABLE numbers (n int NOT NULL PRIMARY KEY)");
        for batch in &(1..=count).chunks(1000) {
            self.run(&format!("INSERT INTO numbers VALUES ({})", batch.format("), (")));
        }
    }

    /// Logins belong to the server, so one can be left from an earlier run.
    pub fn drop_login(&self, name: &str) {
        self.run(&match self.server.engine {
Engine::Postgres | Engine::Mysql => format!("DROP USER IF EXISTS {name}"),
Engine::SqlServer => format!("IF EXISTS (SELECT 1 FROM sys.server_principals WHERE name = '{name}') DROP LOGIN {name}"),
});
    }

    /// Creates a login with no privileges, whose password is its name.
    pub fn create_login(&self) -> String {
        let name = format!("{}_u", self.name);
        self.drop_login(&name);
        self.run(&match self.server.engine {
            Engine::Postgres => format!("CREATE USER {name} PASSWORD '{name}'"),
            Engine::Mysql => format!("CREATE USER {name} IDENTIFIED BY '{name}'"),
            Engine::SqlServer => format!(
                "CREATE LOGIN {name} WITH PASSWORD = '{name}', CHECK_POLICY = OFF;
                 CREATE USER {name} FOR LOGIN {name}"
            ),
        });
        name
    }

    /// Creates the usual SQL Server login for reading, which is in `db_datareader` and has nothing else.
    pub fn create_data_reader(&self) -> String {
        let login = self.create_login();
        self.run(&format!("ALTER ROLE db_datareader ADD MEMBER {login}"));
        login
    }

    /// Replaces `<USER>`, `<PASSWORD>`, `<PORT>` and `<DB>` with this database's.
    pub fn fill(&self, template: &str) -> String {
        (template.replace("<USER>", self.url.username()))
            .replace("<PASSWORD>", self.url.password().unwrap())
            .replace("<PORT>", &self.port().to_string())
            .replace("<DB>", &self.name)
    }

    /// Checks that a run of `tables` reached this database, after `create_tables(1)`.
    #[track_caller]
    pub fn assert_reached(&self, run: &Run) {
        assert_eq!(run.text(), format!("{}.t000\n", self.schema()), "{}", run.stderr);
    }

    pub fn url_as(&self, login: &str) -> Url {
        let mut url = self.url.clone();
        url.set_username(login).unwrap();
        url.set_password(Some(login)).unwrap();
        url
    }

    /// An endpoint configuration, with the top-level settings of `extra` laid over it.
    pub fn config(&self, extra: Value) -> Value {
        let config = json!({
            "address": format!("{}:{}", self.url.host_str().unwrap(), self.port()),
            "user": self.url.username(),
            "password": self.url.password(),
            "database": self.name,
        });
        super::overlay(config, extra)
    }

    /// Runs a command, with this database's URL as its source.
    pub fn command(&self, args: &[&str]) -> Run {
        Run::of(sql_discover().args(args).arg(self.url.as_str()), b"")
    }

    /// Runs a command, with a configuration file as its source.
    pub fn configured(&self, extra: Value, args: &[&str]) -> Run {
        Run::with_config(self.server.engine, self.config(extra).to_string().as_bytes(), args)
    }

    #[track_caller]
    pub fn discover(&self, flags: &[&str]) -> Bindings {
        self.command(&[&["discover"], flags].concat()).bindings()
    }
}
