//! `describe --format jsonschema`, against the rows that it describes.

use std::path::Path;
use std::{fs, iter};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::server::Engine;
use crate::support::{overlay, samples};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [every_value_fits_its_schema]),
        on_any_postgres![a_wrong_row_does_not_fit],
    ])
}

/// Makes a table of every type with all its sample values, and writes their schemas and rows to a folder.
pub(super) fn export_samples(db: &Database, folder: &Path) {
    let mut samples = samples::prepare(db, samples::Spelling::Plain);
    // Some JSON that a server accepts is beyond other parsers.
    for (_, values) in &mut samples {
        values.retain(|(_, json)| {
            json.starts_with("LENGTH") || serde_json::from_str::<Value>(json).is_ok()
        });
    }
    let columns = samples.iter().enumerate().map(|(n, (ty, _))| format!("c{n} {ty} NULL"));
    db.run(&format!("CREATE TABLE samples ({})", columns.format(", ")));
    for (n, (_, values)) in samples.iter().enumerate() {
        let insert =
            |(sql, _): &(&str, &str)| format!("INSERT INTO samples (c{n}) VALUES ({sql});");
        db.run(&values.iter().map(insert).join(""));
    }
    db.run("CREATE TABLE floats (f float NOT NULL PRIMARY KEY); INSERT INTO floats VALUES (1.5), (-1e30), (1e-30)");
    for command in [["describe", "--format=jsonschema"], ["read", "--plain"]] {
        let args = [command[0], command[1], "--output-dir", folder.to_str().unwrap()];
        db.configured(json!({"timezone": "Asia/Kolkata"}), &args).succeeded();
    }
}

fn every_value_fits_its_schema(db: &Database) {
    let folder = tempfile::tempdir().unwrap();
    export_samples(db, folder.path());
    let of_any = validator(
        &serde_json::from_str(db.command(&["describe", "--format", "jsonschema"]).text()).unwrap(),
    );
    for table in ["floats", "samples"] {
        let read = |extension| {
            fs::read_to_string(folder.path().join(format!("{}.{table}.{extension}", db.schema())))
                .unwrap()
        };
        let own = validator(&serde_json::from_str(&read("schema.json")).unwrap());
        let rows = read("jsonl");
        assert!(rows.lines().count() >= 3);
        for row in rows.lines().map(|line| serde_json::from_str(line).unwrap()) {
            own.validate(&row).unwrap();
            assert!(of_any.is_valid(&row));
        }
    }
    assert!(!of_any.is_valid(&json!({"f": "abc"})));
}

fn a_wrong_row_does_not_fit(db: &Database) {
    db.run(
        "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE unlabelled AS ENUM (); CREATE DOMAIN feeling AS mood;
         CREATE TABLE t (price numeric(5, 2) NOT NULL, mood feeling, moods mood[], nothing unlabelled, secret int)",
    );
    let run =
        db.command(&["describe", "--format", "jsonschema", "--exclude-column-pattern", "secret"]);
    let schema: Value = serde_json::from_str(run.text()).unwrap();
    assert_eq!(schema["title"], "public.t");
    let good = json!({"price": "1.50", "mood": null, "moods": ["ok", null], "nothing": null});
    let changes = [
        json!({"price": "abc"}),
        json!({"price": null}),
        json!({"mood": "glad"}),
        json!({"moods": ["glad"]}),
        json!({"secret": 1}),
    ];
    let rows = changes.into_iter().map(|it| overlay(good.clone(), it));
    let validator = validator(&schema);
    assert!(validator.is_valid(&good));
    for bad in rows.chain(iter::once(json!({"price": "1.50"}))) {
        assert!(!validator.is_valid(&bad), "{bad}");
    }
}
