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

fn load(engine: Engine) -> Vec<Case> {
    let text = match engine {
        Engine::Postgres => include_str!("../cases/postgres.yaml"),
    };
    serde_saphyr::from_str(text).unwrap()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    id: String,
    why: String,
    source: String,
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
    }

    fn run(&self, db: &Database) {
        if let Some(login) = &self.as_user {
            db.drop_login(login);
        }
        for statement in &self.sql {
            db.run(statement);
        }
        let url = self.as_user.as_ref().map_or_else(|| db.url.clone(), |login| db.url_as(login));
        self.check(
            db.server.engine,
            &Run::of(sql_discover().args(["discover", url.as_str()]), b"").bindings(),
        );
    }

    fn check(&self, engine: Engine, bindings: &Bindings) {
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
        Engine::Postgres => {
            json!(["/_meta/source/loc/0", "/_meta/source/loc/1", "/_meta/source/loc/2"])
        }
    }
}
