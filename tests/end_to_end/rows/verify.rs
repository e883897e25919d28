//! `sql-discover verify`

use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres, Engine::Mysql],
        [violations_name_the_table_column_and_rule_but_no_value, only_the_first_rows_are_checked]
    )
}

fn save(db: &Database, format: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, db.command(&["discover", "--format", format]).text()).unwrap();
    file
}

fn violations_name_the_table_column_and_rule_but_no_value(db: &Database) {
    db.run("CREATE TABLE gone (id int); CREATE TABLE t (id int PRIMARY KEY, code varchar(2), n int NOT NULL, day date)");
    let saved = [save(db, "json"), save(db, "jsonl")];
    db.run(
        "DROP TABLE gone, t; CREATE TABLE fresh (id int);
         CREATE TABLE t (id int, code text, n int, day text, extra text);
         INSERT INTO t VALUES (4242, 'hunter2', NULL, 'hunter2', 'hunter2'), (4242, 'ok', 1, '2024-01-01', NULL)",
    );
    assert_eq!(db.command(&["verify"]).text(), "");

    for file in &saved {
        let against = file.path().to_str().unwrap();
        let run = db.command(&["verify", "--against", against]);
        assert_eq!(
            run.findings().replace(&format!("{}.", db.schema()), ""),
            "t: code: maxLength, in 1 row\n\
             t: day: format, in 1 row\n\
             t: extra: additionalProperties, in 2 rows\n\
             t: id: uniqueKey, in 1 row\n\
             t: n: type, in 1 row\n\
             gone: readableTable: it has a saved binding, but is gone or cannot be read\n"
        );
        assert_contains(&run.stderr, &["fresh is not checked", "2 rows of 1 table: 6 violations"]);
        assert!(!run.stderr.contains("hunter2"));

        let narrowed = db.command(&[
            "verify",
            "--against",
            against,
            "--format",
            "jsonl",
            "--table-pattern",
            "t",
        ]);
        let last: Value =
            serde_json::from_str(narrowed.findings().lines().last().unwrap()).unwrap();
        assert_eq!(
            last,
            json!({"schema": db.schema(), "table": "t", "column": "n", "rule": "type", "rows": 1})
        );
    }
    let mistyped = db.command(&["verify", "--table-pattern", "tt"]);
    assert_contains(&mistyped.failure(), &["error: no table was checked"]);
    assert_contains(db.command(&["verify", "--against", "/dev/null"]).error(), &["it is empty"]);
}

fn only_the_first_rows_are_checked(db: &Database) {
    db.create_numbers(1001);
    db.run("CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL)");
    let saved = save(db, "json");
    db.run("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, NULLIF(n, 1001) FROM numbers");
    let against = saved.path().to_str().unwrap();
    assert_eq!(db.command(&["verify", "--against", against]).text(), "");
    assert_contains(
        db.command(&["verify", "--against", against, "--limit", "1001"]).findings(),
        &["v: type"],
    );
}
