//! Filters, table rules and merged tenants, in a mirror.

use std::fs;

use itertools::Itertools;
use serde_json::json;

use super::{Mirror, create_hundred};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::server::Engine;
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                rules_are_followed_and_leak_nothing,
                tenants_share_files,
                a_narrower_float_keeps_its_digits,
                only_a_dropped_table_loses_its_copy,
                a_lost_column_grant_keeps_the_copy
            ]
        ),
        on_any_postgres![
            names_that_differ_in_case_keep_their_folders,
            a_login_with_some_columns_needs_no_more,
            hidden_rows_are_not_taken_for_deleted,
            a_policy_counts_beneath_a_function_or_a_condition,
            a_table_can_become_a_partition,
            a_foreign_server_that_is_down_fails_only_its_table,
            a_failed_tenant_leaves_no_rows_with_the_next
        ],
    ])
}

fn rules_are_followed_and_leak_nothing(db: &Database) {
    const MARKER: &str = "zq7marker";
    db.run("CREATE TABLE t (k varchar(20) PRIMARY KEY, n int, ssn varchar(20)); CREATE TABLE clock (n int); INSERT INTO clock VALUES (3)");
    db.run(&format!(
        "INSERT INTO t VALUES {}",
        (1..=6).map(|n| format!("('{MARKER}{n}', {n}, '{MARKER}')")).format(", ")
    ));
    let mut mirror = Mirror::new(db, 2);
    mirror.update();
    let mut assert_finds = |condition: &str, key: &str, numbers: &str| {
        let rules = json!([{"tables": "t", "where": condition, "exclude": ["ssn"], "hash": ["k"]}]);
        mirror.set(json!({"tableRules": rules, "hashKey": key}));
        let run = mirror.run(&["-v"]);
        assert_eq!(mirror.rows()[&format!("{}.t", db.schema())].join(""), numbers);
        let files = mirror
            .files()
            .into_keys()
            .map(|path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned());
        for text in files.chain([run.succeeded().stderr.clone()]) {
            // MySQL's positions are hexadecimal.
            assert!(
                ![MARKER, "7A71376D", key].iter().any(|secret| text.contains(secret)),
                "{text}"
            );
        }
        assert_eq!(mirror.update(), 0);
    };
    // As with the time, rows come and go although none is written.
    let window = format!("n - (SELECT n FROM {}.clock) IN (0, 1)", db.schema());
    assert_finds(&window, "sixteen bytes ok", "34");
    db.run("UPDATE clock SET n = 4");
    assert_finds(&window, "sixteen bytes ok", "45");
    assert_finds("n < 6", "sixteen bytes ok", "12345");
    assert_finds("n < 6", "another long secret", "12345");
}

fn a_narrower_float_keeps_its_digits(db: &Database) {
    let tenants =
        Tenants::create(db, 1, "CREATE TABLE $s.t (v float(24)); INSERT INTO $s.t VALUES (19.99)");
    tenants.add(2, "CREATE TABLE $s.t (v float(53)); INSERT INTO $s.t VALUES (0.1)");
    let mut mirror = Mirror::new(db, 100);
    mirror.set(tenants.merged());
    mirror.update();
    assert_eq!(
        mirror.rows()["all.t"].join(" ").replace(&format!("{}_t", db.name), ""),
        "1|19.99 2|0.1"
    );
}

fn tenants_share_files(db: &Database) {
    let ddl = "CREATE TABLE $s.t (id int PRIMARY KEY); INSERT INTO $s.t VALUES (1), (2)";
    let tenants = Tenants::create(db, 6, ddl);
    let mut mirror = Mirror::new(db, 100);
    mirror.set(tenants.merged());
    let rows = |mirror: &Mirror<'_>| {
        assert_eq!(mirror.parts().len(), 1);
        mirror.rows()["all.t"].join(" ").replace(&format!("{}_t", db.name), "")
    };
    assert_eq!([mirror.update(), mirror.update()], [12, 0]);
    tenants.run(2, "DELETE FROM $s.t WHERE id = 1");
    tenants.run(3, "DELETE FROM $s.t");
    tenants.run(4, "DROP TABLE $s.t; DROP SCHEMA $s");
    assert_eq!(mirror.update(), 1);
    tenants.add(7, ddl);
    assert_eq!(mirror.update(), 2);
    let all = "1|1 1|2 2|2 5|1 5|2 6|1 6|2 7|1 7|2";
    assert_eq!(rows(&mirror), all);

    let whole = mirror.settings.clone();
    mirror
        .set(json!({"discoveryFilters": {"include_schemas": [tenants.name(1), tenants.name(2)]}}));
    assert_contains(&mirror.run(&[]).failure(), &["all.t is left as it was", "does not select"]);
    assert_eq!(rows(&mirror), all);
    mirror.set(whole);
    tenants.run(2, "ALTER TABLE $s.t ADD v int DEFAULT 9");
    mirror.run(&["--exclude-schema", &tenants.name(7)]).succeeded();
    assert_eq!(rows(&mirror), "1|1 1|2 2|2|9 5|1 5|2 6|1 6|2");
}

fn only_a_dropped_table_loses_its_copy(db: &Database) {
    db.create_tables(3);
    db.run("INSERT INTO t000 (id) VALUES (1); INSERT INTO t001 (id) VALUES (1)");
    let mut mirror = Mirror::new(db, 10);
    mirror.update();
    let rows = mirror.rows();
    assert_contains(
        &mirror.run(&["--table=t000"]).succeeded().stderr,
        &["not kept up to date", "t001"],
    );
    assert_contains(&mirror.run(&["--table-pattern=typo"]).failure(), &["no table is left"]);

    let (login, as_admin) =
        (db.create_login(), json!({"user": db.url.username(), "password": db.url.password()}));
    db.run(&format!(
        "GRANT SELECT ON t000 TO {login}; GRANT SELECT ON t002 TO {login}; DELETE FROM t001"
    ));
    mirror.set(json!({"user": login, "password": login}));
    assert_contains(&mirror.run(&[]).failure(), &["t001 is left as it was"]);
    assert_eq!(mirror.rows(), rows);

    mirror.set(as_admin);
    let notes = mirror.folder_of("t002").join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    db.run("DROP TABLE t001, t002");
    assert_contains(&mirror.run(&[]).succeeded().stderr, &["2 removed"]);
    mirror.assert_equals(&["t000"]);
    assert!(notes.exists() && !mirror.folder_of("t001").exists());
}

fn names_that_differ_in_case_keep_their_folders(db: &Database) {
    db.run(r#"CREATE TABLE "T" AS SELECT 1 AS n; CREATE TABLE "../up" AS SELECT 3 AS n"#);
    let mirror = Mirror::new(db, 10);
    mirror.update();
    db.run("CREATE TABLE t AS SELECT 2 AS n");
    mirror.update();
    let rows = mirror.rows();
    assert_eq!(rows["public.T"], ["1"]);
    assert_eq!(rows.keys().map(|name| name.to_lowercase()).unique().count(), 3);
}

fn a_login_with_some_columns_needs_no_more(db: &Database) {
    create_hundred(db);
    let login = db.create_login();
    db.run(&format!("GRANT SELECT (id, a) ON t TO {login}"));
    let mut mirror = Mirror::new(db, 10);
    mirror.set(json!({"user": login, "password": login}));
    assert_eq!([mirror.update(), mirror.update()], [100, 0]);
    db.run("UPDATE t SET a = 'b' WHERE id = 350");
    assert_eq!(mirror.update(), 10);
    mirror.assert_equals(&["t"]);
}

fn a_lost_column_grant_keeps_the_copy(db: &Database) {
    create_hundred(db);
    let (login, mut mirror) = (db.create_login(), Mirror::new(db, 100));
    db.run(&format!("GRANT SELECT ON t TO {login}"));
    mirror.set(json!({"user": login, "password": login}));
    mirror.update();
    db.run("ALTER TABLE t DROP b");
    mirror.update();
    db.run(&format!("REVOKE SELECT ON t FROM {login}; GRANT SELECT (id) ON t TO {login}"));
    assert_contains(&mirror.run(&[]).failure(), &["left as it was", "its column \"a\""]);
    mirror.assert_equals(&["t"]);
    fs::remove_dir_all(mirror.folder_of("t")).unwrap();
    mirror.update();
    assert_eq!(mirror.rows().into_values().concat()[0], "10");
}

fn hidden_rows_are_not_taken_for_deleted(db: &Database) {
    create_hundred(db);
    let (login, mut mirror) = (db.create_login(), Mirror::new(db, 100));
    db.run(&format!("GRANT SELECT ON t TO {login}; CREATE POLICY few ON t USING (id < 50)"));
    mirror.set(json!({"user": login, "password": login}));
    mirror.update();
    db.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    assert_contains(&mirror.run(&[]).failure(), &["would look deleted"]);
    mirror.assert_equals(&["t"]);
    fs::remove_dir_all(mirror.folder_of("t")).unwrap();
    assert_eq!([mirror.update(), mirror.update()], [4, 0]);

    db.run("CREATE POLICY of_others ON t AS RESTRICTIVE TO pg_monitor USING (false)");
    assert_eq!(mirror.update(), 0);
    let admits = |most| {
        format!(
            "CREATE OR REPLACE FUNCTION admits(int) RETURNS bool LANGUAGE sql AS 'SELECT $1 < {most}'"
        )
    };
    db.run(&format!(
        "{}; CREATE TABLE acl AS SELECT id FROM t; GRANT SELECT ON acl TO {login}",
        admits(40)
    ));
    for stricter in [
        "ALTER POLICY few ON t USING (id IN (TABLE acl))",
        "ALTER TABLE acl ENABLE ROW LEVEL SECURITY",
        "CREATE POLICY part ON acl USING (admits(id))",
        &admits(30),
        "CREATE VIEW listed AS TABLE acl; GRANT SELECT ON listed TO PUBLIC; ALTER POLICY few ON t USING (id IN (TABLE listed))",
        "CREATE OR REPLACE VIEW listed AS SELECT id FROM acl WHERE id < 20",
        // The catalog does not say what these bodies use.
        "CREATE FUNCTION \"Is listed\"(int) RETURNS bool LANGUAGE sql AS 'SELECT $1 IN (TABLE LISTED)';
         CREATE FUNCTION outermost(n int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN public.\"Is listed\"(n); END';
         ALTER POLICY few ON t USING (outermost(id))",
        "CREATE OR REPLACE VIEW listed AS SELECT id FROM acl WHERE id < 10",
        "ALTER POLICY few ON t USING (outermost(id) AND id::text = current_setting('app.id', true) OR pg_has_role('pg_monitor', 'MEMBER'))",
        &format!("ALTER ROLE {login} SET app.id = '5'"),
        &format!("GRANT pg_monitor TO {login}"),
    ] {
        db.run(stricter);
        assert_contains(&mirror.run(&["--table=t"]).failure(), &["would look deleted"]);
        fs::remove_dir_all(mirror.folder_of("t")).unwrap();
        mirror.run(&["--table=t"]).succeeded();
    }
    db.run("CREATE SCHEMA unrelated; CREATE VIEW unrelated.listed AS SELECT 1");
    mirror.run(&["--table=t"]).succeeded();
    db.run("DROP TABLE acl CASCADE");
    db.run("ALTER TABLE t DISABLE ROW LEVEL SECURITY");
    mirror.update();
    mirror.assert_equals(&["t"]);

    // A policy applies beneath a view only if the view's owner is subject to it.
    db.run(&format!(
        "CREATE VIEW v AS TABLE t; CREATE VIEW above AS TABLE v; ALTER VIEW v OWNER TO {login};
         CREATE VIEW bypassing AS TABLE t; GRANT SELECT ON above, bypassing TO {login}"
    ));
    mirror.run(&["--include-views"]).succeeded();
    db.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    assert_contains(&mirror.run(&["--table=above"]).failure(), &["would look deleted"]);
    mirror.run(&["--table=bypassing"]).succeeded();
    assert!(mirror.rows().values().all(|rows| rows.len() == 100));
}

fn a_policy_counts_beneath_a_function_or_a_condition(db: &Database) {
    create_hundred(db);
    let (login, owner, mut mirror) = (db.create_login(), db.create_login(), Mirror::new(db, 100));
    db.run(&format!(
        "CREATE TABLE acl AS SELECT id FROM t; CREATE VIEW listed AS TABLE acl; ALTER VIEW listed OWNER TO {owner};
         CREATE FUNCTION ids() RETURNS SETOF acl LANGUAGE sql AS 'TABLE acl'; CREATE VIEW v AS SELECT * FROM ids();
         CREATE VIEW bypassing AS TABLE acl; CREATE TABLE u AS TABLE t; CREATE TABLE w AS TABLE t;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC"
    ));
    let rules = [("t", "acl"), ("u", "listed"), ("w", "bypassing")].map(
        |(table, source)| json!({"tables": table, "where": format!("id IN (TABLE {source})")}),
    );
    mirror.set(json!({"user": login, "password": login, "tableRules": rules}));
    let flags = ["--include-views", "--table-pattern=t|u|v|w"];
    assert!(!mirror.run(&flags).succeeded().stderr.contains("security"));
    db.run("ALTER TABLE acl ENABLE ROW LEVEL SECURITY");
    assert_contains(
        &mirror.run(&flags).failure(),
        &[
            "3 tables failed",
            "public.t: its row-level",
            "public.u: its row-level",
            "public.v: its row-level",
        ],
    );
    assert!(mirror.rows().values().all(|rows| rows.len() == 100));
}

fn a_table_can_become_a_partition(db: &Database) {
    create_hundred(db);
    db.run("CREATE TABLE whole (LIKE t) PARTITION BY RANGE (id)");
    let mirror = Mirror::new(db, 100);
    mirror.update();
    db.run("ALTER TABLE whole ATTACH PARTITION t DEFAULT");
    assert_contains(&mirror.run(&[]).succeeded().stderr, &["part of another table: public.t;"]);
    mirror.assert_equals(&["t", "whole"]);
}

fn a_failed_tenant_leaves_no_rows_with_the_next(db: &Database) {
    let ddl =
        "CREATE TABLE $s.t (id int, k int); INSERT INTO $s.t SELECT generate_series(1, 2000), 1";
    let (tenants, mut mirror) = (Tenants::create(db, 2, ddl), Mirror::new(db, 2000));
    mirror.set(tenants.merged());
    mirror.set(json!({"tableRules": [{"tables": "t", "where": "1 / k > 0"}]}));
    tenants.run(1, "UPDATE $s.t SET k = 0 WHERE id = 2000");
    assert_contains(&mirror.run(&[]).failure(), &["failed under the condition"]);
    tenants.run(1, "UPDATE $s.t SET k = 1");
    mirror.update();
    assert_eq!(mirror.rows()["all.t"].len(), 4000);
}

fn a_foreign_server_that_is_down_fails_only_its_table(db: &Database) {
    create_hundred(db);
    db.run(
        "CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '/missing');
         CREATE USER MAPPING FOR CURRENT_USER SERVER far; CREATE FOREIGN TABLE f (id int) SERVER far",
    );
    let mirror = Mirror::new(db, 10);
    assert_contains(
        &mirror.run(&["--include-foreign"]).failure(),
        &["1 table failed", "check the foreign server"],
    );
    mirror.assert_equals(&["t"]);
}
