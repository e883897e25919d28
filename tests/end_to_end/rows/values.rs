//! The files in `tests/values`, on real servers.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::server::{Engine, Server};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(Engine::ALL, [every_type_is_encoded_exactly_and_fits_its_schema])
}

/// A column type, and pairs of SQL and JSON.
type Sample = (&'static str, Vec<(&'static str, &'static str)>);

fn samples(server: &Server) -> Vec<Sample> {
    let text = match server.engine {
        Engine::Postgres => include_str!("../../values/postgres.txt"),
        Engine::Mysql => include_str!("../../values/mysql.txt"),
        Engine::SqlServer => include_str!("../../values/sqlserver.txt"),
    };
    let lines = text.lines().collect_vec();
    let sample = |lines: &[&'static str]| {
        let values = lines[1..].iter().map(|line| line.trim_start().split_once(" => ").unwrap());
        Some((server.if_it_has(lines[0])?, values.chain([("NULL", "null")]).collect()))
    };
    lines.chunk_by(|_, next| next.starts_with(' ')).filter_map(sample).collect()
}

fn every_type_is_encoded_exactly_and_fits_its_schema(db: &Database) {
    // Every setting of the server's that shapes a value's text is set against us.
    db.run(&match db.server.engine {
        Engine::Postgres => format!(
            r#"CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('so "so"'); CREATE TYPE pair AS (n numeric, s text);
               CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN words AS text[];
               ALTER DATABASE {0} SET TimeZone = 'Asia/Kolkata'; ALTER DATABASE {0} SET DateStyle = 'German';
               ALTER DATABASE {0} SET IntervalStyle = iso_8601; ALTER DATABASE {0} SET bytea_output = escape;
               ALTER DATABASE {0} SET extra_float_digits = -5; ALTER DATABASE {0} SET lc_monetary = 'C'"#,
            db.name
        ),
        Engine::Mysql => "SET NAMES utf8mb4, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+02:00'".into(),
        Engine::SqlServer => "SET NOCOUNT ON".into(),
    });
    let samples = samples(&db.server);
    for (table, (ty, values)) in samples.iter().enumerate() {
        db.run(&format!("CREATE TABLE t{table:03} (id int NOT NULL PRIMARY KEY, v {ty} NULL)"));
        for (id, (sql, _)) in values.iter().enumerate() {
            db.run(&format!("INSERT INTO t{table:03} VALUES ({id}, {sql})"));
        }
    }

    let zone = json!({"timezone": "Asia/Kolkata"});
    let run = db.configured(zone.clone(), &["read"]);
    let mut lines = run.text().lines();
    let mut wrong = Vec::new();
    for ((ty, values), binding) in samples.iter().zip_eq(db.discover(&[]).0) {
        let validator = validator(&binding["documentSchema"]);
        for (sql, expected) in values {
            let line = lines.next().unwrap();
            let document: BTreeMap<String, &RawValue> = serde_json::from_str(line).unwrap();
            let found = document["v"].get();
            let is_right = match expected.strip_prefix("LENGTH ") {
                Some(length) => (found.chars().count() - 2).to_string() == length,
                None => found == *expected,
            };
            // Some JSON that a server accepts is beyond this parser. Its column admits anything.
            let is_valid = serde_json::from_str::<Value>(line)
                .map_or(*ty == "json", |it| validator.is_valid(&it));
            if !(is_right && is_valid) {
                wrong.push(format!("{ty}: {sql} gave {found:.200}, valid: {is_valid}"));
            }
        }
    }
    assert!(wrong.is_empty() && lines.next().is_none(), "{}", wrong.join("\n"));
    assert_eq!(db.configured(zone, &["verify"]).text(), "");
}
