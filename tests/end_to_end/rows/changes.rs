//! A table that is altered during a read without a snapshot, or between two runs, never gives wrong rows with exit code 0.

use serde_json::json;

use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::run::{Paused, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                a_column_that_changes_under_a_read_is_an_error,
                a_key_that_is_dropped_under_a_read_is_an_error,
                a_new_column_does_not_disturb_a_read,
                a_new_collation_restarts_the_table,
            ]
        ),
        on_servers!(
            [Engine::Postgres],
            [
                only_an_enum_in_another_order_restarts_the_table,
                a_name_that_gets_another_meaning_restarts_the_table,
                a_domain_that_is_replaced_under_a_read_is_an_error,
                row_security_that_begins_under_a_read_gets_a_warning,
            ]
        ),
        on_servers!(
            [Engine::Postgres, Engine::SqlServer],
            [a_replaced_key_column_restarts_the_table]
        ),
        on_servers!([Engine::Mysql], [labels_that_the_catalog_cannot_show_may_change_places]),
    ])
}

/// Its first page is more than a pipe holds, and less than a socket does, so it is soon unlocked.
fn pause_in_first_page(db: &Database) -> Paused {
    db.run(
        "DROP TABLE IF EXISTS t;
         CREATE TABLE t (id int PRIMARY KEY, code varchar(3) NOT NULL, pad varchar(40));
         INSERT INTO t SELECT n, 'abc', REPEAT('x', 40) FROM numbers",
    );
    Paused::start(sql_discover().args([
        "read",
        "--snapshot=page",
        "--table-pattern",
        "t",
        db.url.as_str(),
    ]))
}

fn a_column_that_changes_under_a_read_is_an_error(db: &Database) {
    db.create_numbers(1500);
    let changes = match db.server.engine {
        Engine::Postgres => {
            ["ALTER id TYPE varchar(20)", "ALTER code TYPE varchar(9)", "ALTER code DROP NOT NULL"]
        }
        _ => ["MODIFY id varchar(20)", "MODIFY code varchar(9) NOT NULL", "MODIFY code varchar(3)"],
    };
    let causes = ["\"id\" has another type", "\"code\" has another type", "\"code\" can hold null"];
    for (change, cause) in changes.into_iter().zip(causes).chain([("DROP pad", "\"pad\" is gone")])
    {
        let read = pause_in_first_page(db);
        db.run(&format!("ALTER TABLE t {change}"));
        let run = read.finish();
        assert_contains(&run.failure(), &[".t: ", cause, "try again"]);
        assert_eq!(run.stdout.split_inclusive(|&byte| byte == b'\n').count(), 1000, "{change}");
    }
}

fn a_key_that_is_dropped_under_a_read_is_an_error(db: &Database) {
    db.create_numbers(1500);
    let is_postgres = db.server.engine == Engine::Postgres;
    let drop = if is_postgres { "DROP CONSTRAINT t_pkey" } else { "DROP PRIMARY KEY" };
    let read = pause_in_first_page(db);
    db.run(&format!("ALTER TABLE t {drop}, ADD PRIMARY KEY (id, code)"));
    assert_contains(&read.finish().failure(), &[".t: its key is no longer unique"]);

    let read = pause_in_first_page(db);
    db.run(&format!("ALTER TABLE t {drop}, ADD UNIQUE (id)"));
    assert_eq!(read.finish().json_lines().len(), 1500);
}

fn a_new_column_does_not_disturb_a_read(db: &Database) {
    db.create_numbers(1500);
    let read = pause_in_first_page(db);
    db.run("ALTER TABLE t ADD extra int");
    assert_eq!(read.finish().json_lines().len(), 1500);
}

/// How many documents a capture of `t` gives in all, if `change` comes after its first 1,000.
fn captured_around(db: &Database, change: &str) -> usize {
    let bindings = db.discover(&["--table-pattern", "t"]).0;
    let mut capture = Capture::new(db.server.engine, db.config(json!({})), &bindings);
    capture.run(1);
    db.run(change);
    capture.run(usize::MAX);
    capture.documents[0].len()
}

fn a_new_collation_restarts_the_table(db: &Database) {
    db.create_numbers(1500);
    db.run("CREATE TABLE t (a varchar(9) PRIMARY KEY); INSERT INTO t SELECT CONCAT('k', n) FROM numbers");
    let change = match db.server.engine {
        Engine::Postgres => "ALTER TABLE t ALTER a TYPE varchar(9) COLLATE \"POSIX\"",
        _ => "ALTER TABLE t MODIFY a varchar(9) COLLATE utf16_bin NOT NULL",
    };
    assert_eq!(captured_around(db, change), 1000 + 1500);
}

fn a_replaced_key_column_restarts_the_table(db: &Database) {
    db.create_numbers(1500);
    db.run(
        "CREATE TABLE t (id int NOT NULL CONSTRAINT old_key PRIMARY KEY, new_id int NOT NULL);
         INSERT INTO t SELECT n, -n FROM numbers",
    );
    let rename = match db.server.engine {
        Engine::Postgres => "ALTER TABLE t RENAME new_id TO id",
        _ => "EXEC sp_rename 't.new_id', 'id', 'COLUMN'",
    };
    let change = format!(
        "ALTER TABLE t DROP CONSTRAINT old_key; ALTER TABLE t DROP COLUMN id;
         ALTER TABLE t ADD PRIMARY KEY (new_id); {rename}"
    );
    assert_eq!(captured_around(db, &change), 1000 + 1500);
}

fn only_an_enum_in_another_order_restarts_the_table(db: &Database) {
    db.create_numbers(1500);
    db.run(
        "CREATE TYPE size AS ENUM ('s', 'm', 'l'); CREATE DOMAIN sized AS size;
         CREATE TABLE t (a sized, n int, PRIMARY KEY (a, n));
         INSERT INTO t SELECT (enum_range(NULL::size))[n % 3 + 1], n FROM numbers",
    );
    assert_eq!(captured_around(db, "ALTER TYPE size ADD VALUE 'xs' BEFORE 's'"), 1500);
    let reorder = "
        ALTER TABLE t ALTER a TYPE text; DROP TYPE size CASCADE;
        CREATE TYPE size AS ENUM ('l', 'm', 's', 'xs'); CREATE DOMAIN sized AS size;
        ALTER TABLE t ALTER a TYPE sized USING a::size";
    assert_eq!(captured_around(db, reorder), 1000 + 1500);
}

fn a_name_that_gets_another_meaning_restarts_the_table(db: &Database) {
    db.create_numbers(1500);
    db.run(
        r#"CREATE DOMAIN code AS int; CREATE COLLATION mine FROM "C";
           CREATE TABLE t (a code, b text COLLATE mine DEFAULT '', PRIMARY KEY (a, b));
           INSERT INTO t SELECT n FROM numbers"#,
    );
    let new_domain = "ALTER DOMAIN code RENAME TO old; CREATE DOMAIN code AS numeric; ALTER TABLE t ALTER a TYPE code";
    assert_eq!(captured_around(db, new_domain), 1000 + 1500);
    let new_collation = r#"ALTER COLLATION mine RENAME TO old; CREATE COLLATION mine FROM "POSIX";
                           ALTER TABLE t ALTER b TYPE text COLLATE mine"#;
    assert_eq!(captured_around(db, new_collation), 1000 + 1500);
}

fn a_domain_that_is_replaced_under_a_read_is_an_error(db: &Database) {
    db.create_numbers(1500);
    db.run(
        "CREATE DOMAIN code AS varchar(50); ALTER TABLE numbers ADD c code DEFAULT repeat('x', 50)",
    );
    let read = Paused::start(sql_discover().args(["read", db.url.as_str()]));
    db.run("ALTER DOMAIN code RENAME TO old; CREATE DOMAIN code AS text; ALTER TABLE numbers ALTER c TYPE code");
    assert_contains(&read.finish().failure(), &["\"c\" has another type"]);
}

fn row_security_that_begins_under_a_read_gets_a_warning(db: &Database) {
    db.create_numbers(1500);
    let login = db.create_login();
    db.run(&format!(
        "ALTER TABLE numbers ADD c text DEFAULT repeat('x', 50); GRANT SELECT ON numbers TO {login}"
    ));
    let read =
        Paused::start(sql_discover().args(["read", "--snapshot=page", db.url_as(&login).as_str()]));
    db.run("ALTER TABLE numbers ENABLE ROW LEVEL SECURITY");
    assert_contains(&read.finish().succeeded().stderr, &["public.numbers has row-level security"]);
}

fn labels_that_the_catalog_cannot_show_may_change_places(db: &Database) {
    db.create_numbers(1500);
    db.run(
        "SET NAMES utf8mb4;
         CREATE TABLE t (e enum('😀','😁') COLLATE utf8mb4_bin, n int, PRIMARY KEY (e, n));
         INSERT INTO t SELECT n % 2 + 1, n FROM numbers",
    );
    let swap =
        "ALTER TABLE t MODIFY e enum('😁','😀') COLLATE utf8mb4_bin NOT NULL, ALGORITHM = COPY";
    assert_eq!(captured_around(db, swap), 1000 + 1500);
}
