//! Sources, formats and output files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [
                all_formats_show_the_same_bindings,
                all_sources_give_the_same_bindings,
                a_password_can_come_from_the_environment,
                an_output_file_is_replaced_only_on_success,
            ]
        ),
        on_servers!([Engine::Postgres], [a_password_can_come_from_pgpass]),
        offline![a_source_is_needed, configuration_errors_name_their_field_before_connecting],
    ])
}

const TABLES: &str = "CREATE TABLE keyed (id int PRIMARY KEY, v int); CREATE TABLE loose (v int)";

fn all_formats_show_the_same_bindings(db: &Database) {
    db.run(TABLES);
    let bindings = db.discover(&[]);
    assert_eq!(bindings.0.len(), 2);
    assert_eq!(db.command(&["discover", "--format", "jsonl"]).json_lines(), bindings.0);

    let table = db.command(&["discover", "--format", "table"]);
    let rows: Vec<Vec<_>> =
        table.text().lines().map(|line| line.split_whitespace().skip(2).collect()).collect();
    assert_eq!(rows, [vec!["COLUMNS", "KEY", "NOTES"], vec!["2", "id"], vec!["1", "keyless"]]);
}

fn all_sources_give_the_same_bindings(db: &Database) {
    db.run(TABLES);
    let expected = db.discover(&[]);
    let from_variable =
        Run::of(sql_discover().arg("discover").env("DATABASE_URL", db.url.as_str()), b"");
    assert_eq!(from_variable.bindings(), expected);
    assert_eq!(db.configured(json!({}), &["discover"]).bindings(), expected);

    let credentials = json!({"auth_type": "UserPassword", "password": db.url.password()});
    let config =
        db.config(json!({"password": null, "credentials": credentials, "timezone": "UTC"}));
    let yaml = serde_saphyr::to_string(&config).unwrap();
    assert_eq!(
        Run::with_config(db.server.engine, yaml.as_bytes(), &["discover"]).bindings(),
        expected
    );
}

fn without_password(db: &Database) -> std::process::Command {
    let mut url = db.url.clone();
    url.set_password(None).unwrap();
    let mut command = sql_discover();
    command.args(["discover", url.as_str()]);
    command
}

fn a_password_can_come_from_the_environment(db: &Database) {
    let variable = match db.server.engine {
        Engine::Postgres => "PGPASSWORD",
        Engine::Mysql => "MYSQL_PWD",
        Engine::SqlServer => "SQLCMDPASSWORD",
    };
    assert_contains(
        Run::of(&mut without_password(db), b"").error(),
        &["asks for a password", variable],
    );
    Run::of(without_password(db).env(variable, db.url.password().unwrap()), b"").succeeded();
}

fn a_password_can_come_from_pgpass(db: &Database) {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join(".pgpass");
    let (port, password) = (db.port(), db.url.password().unwrap());
    fs::write(&file, format!("*:1:*:*:wrong\n*:{port}:{}:*:{password}\n", db.name)).unwrap();
    let run_with_mode = |mode| {
        fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
        Run::of(without_password(db).env("HOME", home.path()), b"")
    };
    run_with_mode(0o600).succeeded();
    assert_contains(run_with_mode(0o644).error(), &["chmod 600"]);
}

fn an_output_file_is_replaced_only_on_success(db: &Database) {
    db.run(TABLES);
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("bindings.json"), folder.path().join("link"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    db.command(&["discover", "-o", link.to_str().unwrap(), "--table-pattern", "ke*"]).error();
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");

    assert_eq!(db.command(&["discover", "-o", link.to_str().unwrap()]).text(), "");
    assert_eq!(fs::read_to_string(&file).unwrap(), db.command(&["discover"]).text());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "a draft was left behind");
}

fn a_source_is_needed() {
    assert_contains(
        Run::of(sql_discover().arg("discover"), b"").error(),
        &["--config", "DATABASE_URL"],
    );
    assert_contains(
        Run::of(sql_discover().args(["tables", "oracle://x"]), b"").error(),
        &["postgres://"],
    );
}

fn configuration_errors_name_their_field_before_connecting() {
    for engine in Engine::ALL {
        for (settings, expected) in [
            (
                "discoveryFilters: {include_schema: [a]}",
                "discoveryFilters.include_schema is not a setting (did you mean discoveryFilters.include_schemas?)",
            ),
            (
                "discoveryFilters: {table_patterns: ['(']}",
                "table_patterns: `(` is not a valid regular expression",
            ),
            (
                "discoveryFilters: {table_globs: [a.b.c]}",
                "table_globs: `a.b.c` is not a valid glob",
            ),
            (
                "discoveryFilters: {include_views: maybe}",
                "discoveryFilters.include_views must be true or false",
            ),
            ("discoveryFilters: [a]", "discoveryFilters must be a mapping"),
            (
                "credentials: {auth_type: AWS_IAM}",
                r#"credentials.auth_type: "AWS_IAM" is not supported"#,
            ),
            ("advanced: {sslmode: verify}", r#"advanced.sslmode: "verify" is not supported"#),
            (
                "advanced: {statement_timeout: soon}",
                "advanced.statement_timeout: give a number and a unit",
            ),
        ] {
            let config = format!("address: 127.0.0.1:1\nuser: me\ndatabase: db\n{settings}\n");
            assert_contains(
                Run::with_config(engine, config.as_bytes(), &["discover"]).error(),
                &[expected],
            );
        }
        assert_contains(
            Run::with_config(engine, b"{}", &["tables"]).error(),
            &["address is required; user is required"],
        );
    }
}
