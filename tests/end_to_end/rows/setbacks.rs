//! One table that cannot be read costs only itself.

use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{Codec, failure};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [the_tables_after_a_failed_one_are_read, a_locked_table_costs_only_itself]
        ),
        on_servers!(
            [Engine::Mysql],
            [
                a_view_whose_definer_is_gone_is_skipped,
                a_view_that_fails_on_its_data_is_an_error,
                a_value_that_the_server_cuts_fails_its_table
            ]
        ),
    ])
}

fn the_tables_after_a_failed_one_are_read(db: &Database) {
    db.run(
        "CREATE TABLE a (n int PRIMARY KEY); CREATE TABLE c (n int PRIMARY KEY);
         INSERT INTO a VALUES (1), (2); INSERT INTO c VALUES (3);
         CREATE VIEW b AS SELECT (SELECT n FROM a WHERE n >= c.n - 2) AS n FROM c",
    );
    let numbers = |run: &Run| -> Vec<Value> {
        let rows = serde_json::Deserializer::from_slice(&run.stdout).into_iter::<Value>();
        rows.map(|row| row.unwrap()["n"].take()).collect()
    };
    let expected = ["1 table failed", "cannot read the rows of ", ".b: "];
    let read = db.command(&["read", "--include-views"]);
    assert_contains(&read.failure(), &expected);
    assert_eq!(numbers(&read), [1, 2, 3]);

    let verify = db.command(&["verify", "--include-views"]).failure();
    assert_contains(&verify, &["checked 3 rows of 2 tables", "1 table failed"]);

    let bindings = db.discover(&["--include-views"]).0;
    let mut capture = Capture::new(db.server.engine, db.config(json!({})), &bindings);
    let run = capture.open();
    assert_contains(&failure(&run), &expected);
    capture.commit(Codec::Json.decode(&run.stdout), usize::MAX);
    assert!(capture.documents.iter().map(Vec::len).eq([2, 0, 1]));
}

fn a_locked_table_costs_only_itself(db: &Database) {
    db.create_tables(3);
    db.run("INSERT INTO t000 VALUES (0, ''); INSERT INTO t002 VALUES (2, '')");
    db.run(if db.server.engine == Engine::Postgres {
        "BEGIN; LOCK t001"
    } else {
        "LOCK TABLES t001 WRITE"
    });
    let read = db.configured(json!({"advanced": {"statement_timeout": "2s"}}), &["read"]);
    assert_contains(&read.failure(), &["1 table failed, and the others were read", ".t001: "]);
    assert_eq!(String::from_utf8_lossy(&read.stdout).lines().count(), 2);
}

fn a_view_whose_definer_is_gone_is_skipped(db: &Database) {
    db.create_numbers(1);
    let login = db.create_login();
    db.run(&format!(
        "CREATE DEFINER = nobody_at_all VIEW a AS SELECT n FROM numbers;
         CREATE VIEW b AS SELECT n FROM numbers; GRANT SELECT ON * TO {login}"
    ));
    for url in [db.url.clone(), db.url_as(&login)] {
        let run =
            |command| Run::of(sql_discover().args([command, "--include-views", url.as_str()]), b"");
        let read = run("read");
        assert_eq!(read.json_lines().len(), 2);
        assert_contains(&read.stderr, &[".a is skipped", "definer"]);
        assert_eq!(run("discover").bindings().get(&db.name, "a")["disable"], true);
    }
}

fn a_view_that_fails_on_its_data_is_an_error(db: &Database) {
    db.create_numbers(2);
    db.run("CREATE VIEW v AS SELECT (SELECT n FROM numbers) AS n");
    assert_contains(
        &db.command(&["read", "--include-views"]).failure(),
        &["cannot read the rows of ", ".v: "],
    );
}

fn a_value_that_the_server_cuts_fails_its_table(db: &Database) {
    db.create_numbers(2000);
    db.run("CREATE VIEW v AS SELECT GROUP_CONCAT(REPEAT('x', 600)) AS list FROM numbers");
    let read = db.command(&["read", "--include-views", "--table-pattern", "v"]);
    assert_contains(&read.failure(), &[".v: the server has cut or dropped a value"]);
    assert_contains(&db.command(&["read", "--include-views"]).failure(), &["has cut or dropped"]);
}
