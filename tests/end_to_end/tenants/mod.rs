//! A schema for each customer: selecting them, comparing them and merging them.

mod comparing;
mod merging;
mod selecting;
mod sync;

use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([comparing::trials(), merging::trials(), selecting::trials(), sync::trials()])
}

/// Numbered schemas. On MySQL they belong to the whole server, so their names start with the database's.
pub struct Tenants<'d> {
    pub db: &'d Database,
}

impl<'d> Tenants<'d> {
    /// Each gets the `ddl`, in which `$s` is the schema.
    pub fn create(db: &'d Database, count: usize, ddl: &str) -> Self {
        let tenants = Self { db };
        if db.server.engine == Engine::Mysql {
            let sql = format!(
                "SELECT schema_name FROM information_schema.schemata WHERE schema_name LIKE '{}_t%'",
                db.name
            );
            db.run("SET foreign_key_checks = 0");
            db.run(&sql).iter().for_each(|old| drop(db.run(&format!("DROP SCHEMA {old}"))));
        }
        (1..=count).for_each(|number| tenants.add(number, ddl));
        tenants
    }

    pub fn add(&self, number: usize, ddl: &str) {
        self.run(number, "CREATE SCHEMA $s");
        self.run(number, ddl);
    }

    #[track_caller]
    pub fn run(&self, number: usize, sql: &str) {
        self.db.run(&sql.replace("$s", &self.name(number)));
    }

    pub fn name(&self, number: usize) -> String {
        format!("{}_t{number}", self.db.name)
    }

    pub fn pattern(&self) -> String {
        format!(r"{}_t\d+", self.db.name)
    }

    /// Settings that select them, and merge them into `all`.
    pub fn merged(&self) -> Value {
        json!({
            "discoveryFilters": {"include_schema_patterns": [self.pattern()]},
            "mergeSchemas": [{"pattern": self.pattern(), "into": "all"}],
        })
    }

    /// Gives `t1` for the name of the first, wherever it is in the text.
    pub fn short(&self, text: &str) -> String {
        text.replace(&format!("{}_", self.db.name), "")
    }
}
