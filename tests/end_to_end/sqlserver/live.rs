//! What only a real SQL Server can show.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::SqlServer],
        [
            a_data_reader_gets_every_column_that_is_not_denied,
            masked_keys_give_every_row_with_its_own_mask,
            encrypted_columns_are_neither_sorted_nor_cast,
            an_open_transaction_is_named_as_the_cause,
            a_memory_optimized_table_is_read,
            views_are_read_as_they_are_now,
            row_level_security_is_a_warning_if_the_policy_is_visible,
            a_logins_language_changes_no_value,
            text_without_an_exact_form_is_no_key,
            a_composite_key_is_sought_and_not_scanned,
        ]
    )
}

fn run_as(db: &Database, login: &str, args: &[&str]) -> Run {
    Run::of(sql_discover().args(args).arg(db.url_as(login).as_str()), b"")
}

fn read_as(db: &Database, login: &str, table: &str) -> Run {
    run_as(db, login, &["read", "--include-views", "--table-pattern", table])
}

#[track_caller]
fn values(run: &Run, column: &str) -> Vec<Value> {
    run.json_lines().iter().map(|row| row[column].clone()).collect()
}

fn a_data_reader_gets_every_column_that_is_not_denied(db: &Database) {
    let login = db.create_data_reader();
    db.create_numbers(1500);
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, secret int); INSERT INTO t SELECT n, n FROM numbers",
    );
    db.run("CREATE VIEW v AS SELECT id, secret FROM t");
    for table in ["t", "v"] {
        db.run(&format!("DENY SELECT (secret) ON {table} TO {login}"));
        let run = read_as(db, &login, table);
        assert_eq!(values(&run, "secret"), vec![Value::Null; 1500]);
        assert_contains(&run.stderr, &[r#"cannot read ("secret")"#]);
    }
    assert_contains(run_as(db, &login, &["describe"]).text(), &["id (the primary key)"]);
}

fn masked_keys_give_every_row_with_its_own_mask(db: &Database) {
    let login = db.create_data_reader();
    db.create_numbers(1500);
    db.run(
        "CREATE TABLE by_text (email varchar(40) MASKED WITH (FUNCTION = 'email()') NOT NULL PRIMARY KEY);
         CREATE TABLE by_number (id int MASKED WITH (FUNCTION = 'default()') NOT NULL PRIMARY KEY);
         INSERT INTO by_text SELECT CONCAT('a', n, '@example.org') FROM numbers;
         INSERT INTO by_number SELECT n FROM numbers",
    );
    db.run("CREATE VIEW v AS SELECT email FROM by_text");
    let run = read_as(db, &login, "by_number");
    assert_eq!(values(&run, "id"), vec![0; 1500]);
    assert_contains(&run.stderr, &["masked for this login"]);
    for table in ["by_text", "v"] {
        assert_eq!(values(&read_as(db, &login, table), "email"), vec!["aXXX@XXXX.com"; 1500]);
    }
    assert_eq!(run_as(db, &login, &["verify"]).text(), "");

    db.run(&format!("GRANT UNMASK TO {login}"));
    let run = read_as(db, &login, "by_text");
    assert_eq!(values(&run, "email").iter().unique().count(), 1500);
    assert!(!run.stderr.contains("masked for this login"));
}

/// Only a client with the keys can write ciphertext, but the server refuses a sort or a cast even without rows.
fn encrypted_columns_are_neither_sorted_nor_cast(db: &Database) {
    let encrypted = "ENCRYPTED WITH (ENCRYPTION_TYPE = DETERMINISTIC, \
                     ALGORITHM = 'AEAD_AES_256_CBC_HMAC_SHA_256', COLUMN_ENCRYPTION_KEY = column_key)";
    db.run("CREATE COLUMN MASTER KEY master_key WITH (KEY_STORE_PROVIDER_NAME = 'NO_STORE', KEY_PATH = 'nowhere')");
    db.run(
        "CREATE COLUMN ENCRYPTION KEY column_key
         WITH VALUES (COLUMN_MASTER_KEY = master_key, ALGORITHM = 'RSA_OAEP', ENCRYPTED_VALUE = 0x01)",
    );
    db.run(&format!(
        "CREATE TABLE t (ssn char(11) COLLATE Latin1_General_BIN2 {encrypted} NOT NULL PRIMARY KEY, pay money {encrypted})"
    ));
    db.run("CREATE VIEW v AS SELECT ssn, pay FROM t");
    let run = run_as(db, &db.create_data_reader(), &["read", "--include-views"]);
    assert_eq!(run.text(), "");
    assert_contains(&run.stderr, &[r#"dbo.t has columns that are encrypted ("ssn", "pay")"#]);
    assert!(!run.stderr.contains("skipped"), "{}", run.stderr);
}

fn an_open_transaction_is_named_as_the_cause(db: &Database) {
    let mut other = Admin::connect(Engine::SqlServer, &db.url);
    other.run("BEGIN TRANSACTION; CREATE TABLE pending (id int)");
    let run = db.configured(json!({"advanced": {"statement_timeout": "4s"}}), &["discover"]);
    assert_contains(run.error(), &["the catalog is locked", "open transaction"]);
    other.run("COMMIT");
    assert_eq!(db.discover(&[]).tables(), ["dbo.pending"]);
}

fn a_memory_optimized_table_is_read(db: &Database) {
    let Database { name, .. } = db;
    let folder =
        &db.run("SELECT CAST(SERVERPROPERTY('InstanceDefaultDataPath') AS nvarchar(260))")[0];
    db.run(&format!(
        "ALTER DATABASE {name} ADD FILEGROUP in_memory CONTAINS MEMORY_OPTIMIZED_DATA"
    ));
    db.run(&format!(
        "ALTER DATABASE {name} ADD FILE (NAME = 'in_memory', FILENAME = '{folder}{name}_in_memory') TO FILEGROUP in_memory"
    ));
    db.run(
        "CREATE TABLE t (id int NOT NULL PRIMARY KEY NONCLUSTERED) WITH (MEMORY_OPTIMIZED = ON)",
    );
    db.run("INSERT INTO t VALUES (1)");
    assert_eq!(values(&read_as(db, &db.create_data_reader(), "t"), "id"), [1]);
}

fn views_are_read_as_they_are_now(db: &Database) {
    db.run("CREATE TABLE t (note varchar(3), code int); CREATE TABLE gone (id int)");
    db.run("CREATE VIEW broken AS SELECT id FROM gone");
    db.run("CREATE VIEW v AS SELECT note, code FROM t");
    db.run("DROP TABLE gone; ALTER TABLE t ALTER COLUMN note varchar(8000); ALTER TABLE t ALTER COLUMN code nvarchar(2)");
    db.run("INSERT INTO t VALUES (REPLICATE('a', 8000), N'b')");
    // It has no right on the tables beneath.
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON v TO {login}; GRANT SELECT ON broken TO {login}"));

    let run = read_as(db, &login, "*");
    assert_eq!(values(&run, "note"), ["a".repeat(8000)]);
    assert_contains(&run.stderr, &["dbo.broken is skipped", "repair the view"]);
    assert_eq!(run_as(db, &login, &["verify", "--include-views"]).text(), "");
}

fn row_level_security_is_a_warning_if_the_policy_is_visible(db: &Database) {
    let login = db.create_data_reader();
    db.create_numbers(3);
    db.run("CREATE FUNCTION is_odd(@n int) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS yes WHERE @n % 2 = 1");
    db.run("CREATE SECURITY POLICY odd_only ADD FILTER PREDICATE dbo.is_odd(n) ON dbo.numbers WITH (STATE = ON)");
    db.run(&format!("GRANT VIEW DEFINITION TO {login}"));
    let run = read_as(db, &login, "numbers");
    assert_eq!(values(&run, "n"), [1, 3]);
    assert_contains(&run.stderr, &["dbo.numbers has row-level security"]);

    db.run(&format!("REVOKE VIEW DEFINITION FROM {login}"));
    assert_eq!(values(&read_as(db, &login, "numbers"), "n"), [1, 3]);
}

fn a_logins_language_changes_no_value(db: &Database) {
    let login = db.create_data_reader();
    db.run(&format!("ALTER LOGIN {login} WITH DEFAULT_LANGUAGE = Deutsch"));
    db.run(
        "CREATE VIEW v AS SELECT CONCAT(DATENAME(month, d), ' ', DATEPART(weekday, d)) AS said
         FROM (SELECT CAST('01/07/2024' AS datetime) AS d) AS one",
    );
    assert_eq!(values(&read_as(db, &login, "v"), "said"), ["January 1"]);
}

fn text_without_an_exact_form_is_no_key(db: &Database) {
    // Half of a surrogate pair, and one of the two ways in which code page 932 writes U+2235.
    db.run(
        "CREATE TABLE half (k nvarchar(2) COLLATE Latin1_General_BIN2 PRIMARY KEY);
         CREATE TABLE twice (k varchar(2) COLLATE Japanese_BIN2 PRIMARY KEY)",
    );
    db.run("INSERT INTO half VALUES (0x3DD8); INSERT INTO twice VALUES (0x81E6), (0x879A)");
    for table in ["half", "twice"] {
        let run = db.command(&["read", "--table-pattern", table]);
        assert_contains(&run.failure(), &["cannot be written exactly"]);
    }
}

fn a_composite_key_is_sought_and_not_scanned(db: &Database) {
    db.create_numbers(25_000);
    db.run(
        "CREATE TABLE t (at datetime2(3), code varchar(9), PRIMARY KEY (at, code));
         INSERT INTO t SELECT '2024-01-01', n FROM numbers",
    );
    assert_eq!(db.command(&["read", "--table-pattern", "t"]).json_lines().len(), 25_000);
    let scans = db.run(
        "SELECT CAST(user_scans AS nvarchar(20)) FROM sys.dm_db_index_usage_stats
         WHERE database_id = DB_ID() AND object_id = OBJECT_ID('t')",
    );
    // Only the first page starts at the beginning.
    assert_eq!(scans, ["1"]);
}
