//! An empty database for one test.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use url::Url;

use super::bindings::Bindings;
use super::run::{Run, sql_discover};
use super::server::{Admin, Engine, Server};

pub struct Database {
    pub server: Server,
    pub name: String,
    pub url: Url,
    admin: RefCell<Admin>,
}

impl Database {
    /// The name follows from the test's, so each run replaces what an earlier one left.
    pub fn create(server: &Server, test: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        test.hash(&mut hasher);
        let name = format!("test_{:x}", hasher.finish());

        let mut admin = Admin::connect(server.engine, &server.url);
        admin.run(&format!("DROP DATABASE IF EXISTS {name}"));
        admin.run(&format!("CREATE DATABASE {name}"));
        let mut url = server.url.clone();
        url.set_path(&name);
        let admin = Admin::connect(server.engine, &url).into();
        Self { server: server.clone(), name, url, admin }
    }

    /// Where a table lands when no schema is named.
    pub fn schema(&self) -> &str {
        match self.server.engine {
            Engine::Postgres => "public",
        }
    }

    #[track_caller]
    pub fn run(&self, sql: &str) -> Vec<String> {
        self.admin.borrow_mut().run(sql)
    }

    pub fn try_run(&self, sql: &str) -> anyhow::Result<Vec<String>> {
        self.admin.borrow_mut().try_run(sql)
    }

    /// Logins belong to the server, so one can be left from an earlier run.
    pub fn drop_login(&self, name: &str) {
        self.run(&format!("DROP ROLE IF EXISTS {name}"));
    }

    /// Creates a login with no privileges, whose password is its name.
    pub fn create_login(&self) -> String {
        let name = format!("{}_u", self.name);
        self.drop_login(&name);
        self.run(&format!("CREATE ROLE {name} LOGIN PASSWORD '{name}'"));
        name
    }

    pub fn url_as(&self, login: &str) -> Url {
        let mut url = self.url.clone();
        url.set_username(login).unwrap();
        url.set_password(Some(login)).unwrap();
        url
    }

    /// An endpoint configuration, with the top-level settings of `extra` laid over it.
    pub fn config(&self, extra: Value) -> Value {
        let mut config = json!({
            "address": format!("{}:{}", self.url.host_str().unwrap(), self.url.port().unwrap()),
            "user": self.url.username(),
            "password": self.url.password(),
            "database": self.name,
        });
        let Value::Object(extra) = extra else { panic!("settings must be an object") };
        config.as_object_mut().unwrap().extend(extra);
        config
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
