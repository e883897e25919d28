//! Runs the cases in `tests/cases`, whose README explains them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::bindings::{Bindings, columns, strings, validator};
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::{Engine, Server};
use crate::support::{assert_contains, on_servers};

pub fn trials() -> Vec<Trial> {
    let trials = |engine, case: Case| {
        let case = Arc::new(case);
        let name = format!("cases::{}", case.id);
        on_servers(&name, &[engine], |server| case.suits(server), {
            let case = case.clone();
            move |db| case.run(db)
        })
    };
    Engine::ALL
        .into_iter()
        .flat_map(|engine| load(engine).into_iter().flat_map(move |case| trials(engine, case)))
        .collect()
}

pub fn load(engine: Engine) -> Vec<Case> {
    let text = match engine {
        Engine::Postgres => include_str!("../cases/postgres.yaml"),
        Engine::Mysql => include_str!("../cases/mysql.yaml"),
        Engine::SqlServer => include_str!("../cases/sqlserver.yaml"),
    };
    serde_saphyr::from_str(text).unwrap()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub id: String,
    why: String,
    source: String,
    only_on: Option<String>,
    min_version: Vec<u32>,
    as_user: Option<String>,
    sql: Vec<String>,
    tables: BTreeMap<String, BTreeMap<String, Table>>,
    absent_tables: Vec<(String, String)>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    key: Option<Value>,
    fallback: Option<bool>,
    disabled: Option<bool>,
    columns: BTreeMap<String, BTreeMap<String, Value>>,
    absent_columns: Vec<String>,
}

impl Case {
    fn suits(&self, server: &Server) -> bool {
        server.is_at_least(&self.min_version)
            && self.only_on.as_ref().is_none_or(|it| it == server.product)
    }

    fn run(&self, db: &Database) {
        let engine = db.server.engine;
        self.clear_leftovers(db);
        for statement in &self.sql {
            db.run(statement);
        }

        let mut url =
            self.as_user.as_ref().map_or_else(|| db.url.clone(), |login| db.url_as(login));
        let mut command = sql_discover();
        command.arg("discover");
        match engine {
            Engine::Postgres => {}
            // The other tests' databases are on the same server.
            Engine::Mysql => {
                url.set_path("");
                command.args(self.tables.keys().flat_map(|schema| ["--include-schema", schema]));
            }
            // A case may have moved to a database of its own.
            Engine::SqlServer => url.set_path(&db.run("SELECT DB_NAME()")[0]),
        }
        self.check(engine, &Run::of(command.arg(url.as_str()), b"").bindings());
    }

    /// Removes what an earlier run made outside the test's own database.
    fn clear_leftovers(&self, db: &Database) {
        for schema in self.tables.keys() {
            match db.server.engine {
                Engine::Postgres => break,
                Engine::Mysql => db.run(&format!("DROP DATABASE IF EXISTS `{schema}`")),
                Engine::SqlServer => db.run(&format!("DROP DATABASE IF EXISTS {schema}")),
            };
        }
        if let Some(login) = &self.as_user {
            db.drop_login(login);
        }
    }

    pub fn check(&self, engine: Engine, bindings: &Bindings) {
        bindings.assert_lawful();
        for (schema, tables) in &self.tables {
            for (name, table) in tables {
                let context = format!("{schema}.{name}: {} {}", self.why, self.source);
                table.check(engine, bindings.get(schema, name), &context);
            }
        }
        for (schema, table) in &self.absent_tables {
            assert_eq!(bindings.find(schema, table), None, "{}", self.why);
        }
    }
}

impl Table {
    fn check(&self, engine: Engine, binding: &Value, context: &str) {
        match &self.key {
            Some(key) if key == "keyless" => {
                assert_eq!(binding["key"], position_key(engine), "{context}");
                assert_eq!(binding["isFallbackKey"], true, "{context}");
                assert_eq!(binding["resourceConfig"]["mode"], "Without Primary Key", "{context}");
            }
            Some(key) => {
                assert_eq!(binding["key"], *key, "{context}");
                assert_eq!(binding["resourceConfig"].get("mode"), None, "{context}");
            }
            None => {}
        }
        for (flag, expected) in [("isFallbackKey", self.fallback), ("disable", self.disabled)] {
            assert!(
                expected.is_none_or(|expected| expected == (binding[flag] == true)),
                "{flag} of {context}"
            );
        }
        for (name, expectations) in &self.columns {
            assert!(columns(binding).contains(&name.as_str()), "no {name} in {context}");
            let schema = &binding["documentSchema"]["properties"][name];
            for (keyword, expected) in expectations {
                check_column(
                    schema,
                    keyword,
                    expected,
                    &format!("{keyword} of {name} in {context}"),
                );
            }
        }
        for name in &self.absent_columns {
            assert!(!columns(binding).contains(&name.as_str()), "{name} in {context}");
        }
    }
}

fn check_column(schema: &Value, keyword: &str, expected: &Value, context: &str) {
    let types = |value| BTreeSet::from_iter(strings(value));
    let members = |list: &Value| {
        list.as_array().map(|items| items.iter().map(Value::to_string).collect::<BTreeSet<_>>())
    };
    match keyword {
        "type" => assert_eq!(types(&schema["type"]), types(expected), "{context}"),
        "items_type" => assert_eq!(types(&schema["items"]["type"]), types(expected), "{context}"),
        "enum" => assert_eq!(members(&schema["enum"]), members(expected), "{context}"),
        "description_contains" => {
            assert_contains(schema["description"].as_str().unwrap(), &strings(expected))
        }
        "accepts" => {
            for value in expected.as_array().unwrap() {
                assert!(validator(schema).is_valid(value), "{value}: {context}");
            }
        }
        _ => assert_eq!(schema[keyword], *expected, "{context}"),
    }
}

fn position_key(engine: Engine) -> Value {
    match engine {
        Engine::Mysql => json!(["/_meta/source/cursor"]),
        Engine::SqlServer => json!(["/_meta/source/lsn", "/_meta/source/seqval"]),
        Engine::Postgres => {
            json!(["/_meta/source/loc/0", "/_meta/source/loc/1", "/_meta/source/loc/2"])
        }
    }
}
