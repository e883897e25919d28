//! The files in `tests/values`, on real servers.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::samples;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [every_type_is_encoded_exactly_and_fits_its_schema]),
        on_servers!([Engine::Postgres], [plain_intervals_are_the_servers_own_iso_8601]),
    ])
}

fn plain_intervals_are_the_servers_own_iso_8601(db: &Database) {
    db.run(
        "CREATE TABLE t AS SELECT make_interval(months => m, days => d, secs => s) AS v
         FROM unnest('{0,1,-14,24,2147483647}'::int[]) m, unnest('{0,3,-1}'::int[]) d,
              unnest('{0,0.000001,-0.5,10,60,-3600,360061.25,-59}'::float8[]) s;
         SET IntervalStyle = iso_8601",
    );
    let run = db.command(&["read", "--plain"]);
    let expected = db.run(r#"SELECT '{"v":"' || v || '"}' FROM t"#);
    assert_eq!(run.text().lines().collect_vec(), expected);
}

fn every_type_is_encoded_exactly_and_fits_its_schema(db: &Database) {
    let samples = samples::prepare(db);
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
