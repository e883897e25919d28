//! Without flags, a gate stops what it should, and one that compared nothing has not passed.

use itertools::Itertools;
use serde_json::{Value, json};

use super::gate::{Gate, summarize};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::sync::project::Project;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                two_databases_are_compared_strictly,
                comparing_nothing_is_an_error,
                flows_policy_has_one_answer
            ]
        ),
        on_any_postgres![
            a_check_of_no_table_is_an_error,
            flows_publication_hides_nothing,
            a_file_must_hold_what_its_name_says
        ],
    ])
}

fn two_databases_are_compared_strictly(db: &Database) {
    let other = Database::create(&db.server, &format!("other than {}", db.name));
    db.create_tables(2);
    other.create_tables(1);
    let diff = ["diff", "--fail-on", "breaking", db.url.as_str(), other.url.as_str()];
    assert_contains(Run::of(sql_discover().args(diff), b"").findings(), &["t001"]);
}

fn comparing_nothing_is_an_error(db: &Database) {
    db.create_tables(1);
    let folder = tempfile::tempdir().unwrap();
    let bindings = folder.path().join("bindings.json");
    let bindings = bindings.to_str().unwrap();
    db.command(&["discover", "-o", bindings]).succeeded();
    for command in [
        &["diff", bindings][..],
        &["diff", db.url.as_str()],
        &["diff", db.url.as_str(), "--policy", "flow"],
        &["verify"],
        &["verify", "--against", bindings],
    ] {
        for filter in ["--include-schema", "--table-pattern"] {
            let run = db.command(&[command, &[filter, "typo"]].concat());
            assert_contains(run.error(), &["check the filters"]);
        }
    }
    let tenants = db.command(&["tenants", "--include-schema", db.schema()]);
    assert_contains(tenants.error(), &["nothing to compare"]);
}

fn flows_publication_hides_nothing(db: &Database) {
    db.create_tables(2);
    db.run(
        "CREATE PUBLICATION flow_publication FOR TABLE t000; INSERT INTO t001 VALUES (1);
         CREATE SCHEMA other; CREATE TABLE other.t000 (LIKE t000 INCLUDING ALL);
         CREATE TABLE other.t001 (LIKE t001 INCLUDING ALL)",
    );
    let gate = Gate::save(&[], |args| db.command(args));
    db.command(&["tenants"]).succeeded();
    db.run("ALTER TABLE t001 DROP note");
    let changes = gate.diff(&[db.url.as_str(), "--format", "json", "--fail-on", "never"]);
    assert_eq!(summarize(&changes), ["t001 column_removed!"]);
    db.command(&["tenants"]).findings();
    assert_eq!(db.command(&["read", "--plain"]).text(), "{\"id\":1}\n");
    assert_contains(&db.command(&["verify"]).succeeded().stderr, &["4 tables"]);
    assert_eq!(db.command(&["tables"]).text(), "public.t000\n");
}

fn a_file_must_hold_what_its_name_says(db: &Database) {
    db.create_tables(1);
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        Run::of(sql_discover().args(line.split(' ')).arg(db.url.as_str()).current_dir(&folder), b"")
    };
    for line in [
        "read -o x.parquet",
        "read -o x.CSV",
        "read -o x.jsonl.gz",
        "read --output-dir x.parquet",
        "discover -o x.csv",
        "describe -o x.json",
        "describe --format json -o x.md",
    ] {
        assert_contains(run(line).error(), &["would hold"]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    for line in ["read -o x.ndjson", "read -o x.2026", "describe --format dbt -o x.yml"] {
        run(line).succeeded();
    }
}

fn a_check_of_no_table_is_an_error(db: &Database) {
    db.create_tables(1);
    let project = Project::new(db);
    let config = db.config(json!({"discoveryFilters": {"include_schemas": ["typo"]}}));
    project.write("config.json", &config.to_string());
    let run = project.run(&["--check"]);
    let said = run.failure() + str::from_utf8(&run.stdout).unwrap();
    assert_contains(&said, &["nothing was checked"]);
}

/// Each type becomes each other, and a baseline must give the same verdicts as bindings.
fn flows_policy_has_one_answer(db: &Database) {
    let own = if db.server.engine == Engine::Postgres {
        db.run(
            "CREATE EXTENSION hstore; CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN code AS int",
        );
        "oid;real;bytea;uuid;jsonb;hstore;mood;mood[];code;interval;inet;tstzrange;tid;bool"
    } else {
        "year;bit(3);float(7,2);blob;json;enum('a');set('a');geometry;datetime"
    };
    let types = ["int", "decimal(9,2)", "text", "date", "time"].into_iter().chain(own.split(';'));
    let pairs = types.permutations(2).collect_vec();
    let create = |side: usize| {
        for (table, pairs) in pairs.chunks(50).enumerate() {
            let columns =
                pairs.iter().enumerate().map(|(at, pair)| format!("c{at} {}", pair[side]));
            db.run(&format!(
                "DROP TABLE IF EXISTS t{table}; CREATE TABLE t{table} ({})",
                columns.format(", ")
            ));
        }
    };
    let folder = tempfile::tempdir().unwrap();
    let [bindings, baseline] =
        ["a.json", "b.json"].map(|it| folder.path().join(it).display().to_string());
    create(0);
    db.command(&["discover", "-o", &bindings]).succeeded();
    db.command(&["describe", "--format", "json", "-o", &baseline]).succeeded();
    create(1);
    let verdicts = |saved: &str| {
        let run = db.command(&["diff", saved, "--policy", "flow", "--format", "json"]);
        let report: Value = run.findings().parse().unwrap();
        let changes = report["changes"].as_array().unwrap().iter();
        changes
            .map(|it| {
                ["table", "column", "change", "breaking"].map(|name| &it[name]).iter().join(" ")
            })
            .collect_vec()
    };
    let (by_bindings, by_baseline) = (verdicts(&bindings), verdicts(&baseline));
    assert!(by_bindings.len() >= pairs.len());
    assert_eq!(by_bindings.iter().find(|it| !by_baseline.contains(it)), None);
    assert_eq!(by_bindings.len(), by_baseline.len());
}
