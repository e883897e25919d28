//! A state knows its database and its files, and never damages what it did not write.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::process::{Process, wait_until};
use crate::support::reading::Reading;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::Tap;
use crate::support::{assert_contains, files_under, overlay};
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    let both = [Engine::Postgres, Engine::Mysql];
    itertools::concat([
        on_servers!(
            both,
            [
                a_state_refuses_another_database_but_not_another_address,
                a_merged_file_outlasts_a_narrowed_run,
                a_table_that_is_made_again_is_read_whole,
                a_table_that_becomes_unreadable_fails,
            ]
        ),
        on_own_servers!(both, [a_state_refuses_a_database_of_the_same_name_elsewhere]),
        on_any_postgres![
            a_file_that_has_changed_is_refused,
            a_state_refuses_another_output,
            a_folder_can_be_moved,
            no_other_command_replaces_a_states_files,
            a_file_in_place_of_a_killed_runs_is_kept,
            a_line_that_is_added_after_a_kill_is_kept,
            a_time_cursor_starts_afresh_in_a_new_table,
            an_outsider_cannot_join_by_being_alone,
            a_history_is_never_emptied,
            a_second_run_cannot_share_the_output,
            a_link_in_the_folder_is_refused,
            a_killed_runs_drafts_are_removed,
            a_cursor_that_no_table_has_is_an_error,
            the_control_functions_may_be_refused,
        ],
    ])
}

const TABLE: &str = "CREATE TABLE t (id int NOT NULL PRIMARY KEY); INSERT INTO t VALUES (1), (2)";
const FILE: &str = "rows/public.t.jsonl";

impl Reading {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs it once with more flags.
    fn run_with(&self, flags: &str) -> Run {
        Run::of(self.command().args(flags.split(' ')), b"")
    }

    fn reconfigure(&self, settings: Value) {
        let config = overlay(self.file("config.json").parse().unwrap(), settings);
        self.write("config.json", &config.to_string());
    }

    /// Also checks that the run touches no file.
    #[track_caller]
    fn assert_refuses(&self, flags: &str, advice: &[&str]) {
        let before = files_under(self.folder.path());
        assert_contains(self.run_with(flags).error(), advice);
        assert_eq!(files_under(self.folder.path()), before);
    }

    fn ids_in(&self, name: &str) -> Vec<i64> {
        let id = |line: &str| line.parse::<Value>().unwrap()["id"].as_i64().unwrap();
        self.file(name).lines().map(id).collect()
    }
}

fn a_state_refuses_another_database_but_not_another_address(db: &Database) {
    let other = Database::create(&db.server, &format!("other than {}", db.name));
    db.run(TABLE);
    other.run(TABLE);
    let reading = Reading::of(db, "--cursor id");
    assert_eq!(reading.ids(), [1, 2]);

    db.run("INSERT INTO t VALUES (3)");
    reading.reconfigure(Tap::watching(db.port()).settings("1m"));
    assert_eq!(reading.ids(), [3]);

    reading.reconfigure(other.config(json!({})));
    reading.assert_refuses("-q", &[&db.name, &other.name, "--adopt database"]);
    reading.run_with("--adopt database").succeeded();
    reading.run().succeeded();
}

fn a_state_refuses_a_database_of_the_same_name_elsewhere(programs: &Programs) {
    let servers = [(); 2].map(|()| OwnServer::start(programs, &[]));
    let [first, second] = servers.each_ref().map(|it| Database::create(&it.server, "twin"));
    first.run(TABLE);
    second.run(TABLE);
    let reading = Reading::of(&first, "--cursor id");
    assert_eq!(reading.ids(), [1, 2]);
    reading.reconfigure(second.config(json!({})));
    reading.assert_refuses("-q", &["another server", "--adopt database"]);
}

fn a_merged_file_outlasts_a_narrowed_run(db: &Database) {
    let ddl = "CREATE TABLE $s.t (id int NOT NULL PRIMARY KEY); INSERT INTO $s.t VALUES (1)";
    let tenants = Tenants::create(db, 3, ddl);
    let reading = Reading::with(db.server.engine, db.config(tenants.merged()), "--output-dir rows");
    reading.run().succeeded();
    tenants.add(4, ddl);
    reading.reconfigure(json!({"discoveryFilters": {"include_schemas": [tenants.name(4)]}}));
    reading.run().succeeded();
    reading.reconfigure(tenants.merged());
    reading.run().succeeded();
    let row = |n| format!("{{\"_source_schema\":\"t{n}\",\"id\":1}}\n");
    assert_eq!(tenants.short(&reading.file("rows/all.t.jsonl")), (1..=4).map(row).join(""));
}

fn a_table_that_is_made_again_is_read_whole(db: &Database) {
    db.run(TABLE);
    db.create_numbers(1);
    let reading = Reading::of(db, "--cursor id --table-pattern t");
    assert_eq!(reading.ids(), [1, 2]);
    db.run("DROP TABLE t");
    assert_contains(&reading.run().succeeded().stderr, &[".t is gone"]);
    db.run(&format!("{TABLE}, (3)"));
    assert_eq!(reading.ids(), [1, 2, 3]);

    // No run sees these happen.
    db.run("TRUNCATE t; INSERT INTO t VALUES (1)");
    assert_eq!(reading.ids(), [1]);
    if db.server.engine == Engine::Postgres {
        db.run(&format!("DROP TABLE t; {TABLE}"));
        assert_eq!(reading.ids(), [1, 2]);
    }
}

fn a_table_that_becomes_unreadable_fails(db: &Database) {
    db.run(TABLE);
    db.create_numbers(1);
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON t TO {login}; GRANT SELECT ON numbers TO {login}"));
    let config = db.config(json!({"user": login, "password": login}));
    let reading =
        Reading::with(db.server.engine, config, "--cursor id --cursor n --output-dir rows");
    reading.run().succeeded();

    db.run(&format!("REVOKE SELECT ON t FROM {login}"));
    db.run("INSERT INTO t VALUES (3); INSERT INTO numbers VALUES (2)");
    assert_contains(reading.run().error(), &[".t was read before, and now cannot be"]);
    assert_eq!(reading.file(&format!("rows/{}.numbers.jsonl", db.schema())).lines().count(), 2);
    reading.run_with("--exclude-table-pattern t").succeeded();

    db.run(&format!("GRANT SELECT ON t TO {login}"));
    reading.run().succeeded();
    assert_eq!(reading.ids_in(&format!("rows/{}.t.jsonl", db.schema())), [1, 2, 3]);
}

fn a_file_that_has_changed_is_refused(db: &Database) {
    db.run(TABLE);
    for (flags, file) in [("--output-dir rows", FILE), ("-o rows.jsonl", "rows.jsonl")] {
        db.run("DELETE FROM t WHERE id = 3");
        let reading = Reading::of(db, &format!("--cursor id {flags}"));
        reading.run().succeeded();
        db.run("INSERT INTO t VALUES (3)");
        let whole = reading.file(file);
        for changed in [&whole[..12], "", &whole.replace('2', "7"), &whole.repeat(2), &whole[..9]] {
            reading.write(file, changed);
            reading.assert_refuses("-q", &["is not as the last run left it", "--adopt output"]);
        }
        reading.run_with("--adopt output").succeeded();
        reading.run().succeeded();
        assert_eq!(reading.ids_in(file), [1, 3]);
    }
}

fn a_state_refuses_another_output(db: &Database) {
    db.run(TABLE);
    let outputs = ["-q", "--output-dir rows", "--output-dir other", "-o a/t.jsonl", "-o b/t.jsonl"];
    for own in outputs {
        let reading = Reading::of(db, "--cursor id --limit 1");
        for folder in ["a", "b"] {
            fs::create_dir(reading.path(folder)).unwrap();
        }
        reading.run_with(own).succeeded();
        for other in outputs.into_iter().filter(|&it| it != own) {
            reading.assert_refuses(other, &["belongs to", "--adopt output"]);
        }
    }
    let reading = Reading::of(db, "--cursor id --limit 1");
    assert_eq!(reading.ids(), [1]);
    reading.run_with("--output-dir rows --adopt output").succeeded();
    assert_eq!(reading.ids_in(FILE), [2]);
}

fn a_folder_can_be_moved(db: &Database) {
    db.run(TABLE);
    let reading = Reading::of(db, "--cursor id --limit 1");
    reading.run_with("--output-dir old").succeeded();
    fs::rename(reading.path("old"), reading.path("rows")).unwrap();
    assert_eq!(reading.run_with("--output-dir ./rows/").succeeded().stderr, "");
    assert_eq!(reading.ids_in(FILE), [1, 2]);
}

fn a_history_is_never_emptied(db: &Database) {
    db.run(TABLE);
    for flags in ["--output-dir rows", "-o rows.jsonl"] {
        let reading = Reading::of(db, "--cursor id");
        reading.run_with(flags).succeeded();
        fs::rename(reading.path("state"), reading.path("the right state")).unwrap();
        reading.assert_refuses(flags, &["did not write", "delete the file to start afresh"]);

        let mut stateless = sql_discover();
        stateless.args(["read", db.url.as_str()]).args(flags.split(' '));
        let run = Run::of(stateless.current_dir(&reading.folder), b"");
        assert_contains(run.error(), &["holds the rows of runs with --state"]);
    }
}

/// Starts a read that cannot get past the table `t` until both results are dropped.
fn stalled(db: &Database, command: &mut std::process::Command) -> (Process, Admin) {
    let mut locker = Admin::connect(Engine::Postgres, &db.url);
    locker.run("BEGIN; LOCK TABLE t");
    let run = Process(command.spawn().unwrap());
    let waiting = "SELECT 1 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted";
    wait_until("the read waits for the lock", || !db.run(waiting).is_empty());
    (run, locker)
}

fn a_second_run_cannot_share_the_output(db: &Database) {
    db.run(TABLE);
    for flags in ["--output-dir", "-o"] {
        let (first, second) = (Reading::of(db, flags), Reading::of(db, flags));
        let output = first.path("rows");
        let _stalled = stalled(db, first.command().arg(&output));
        let run = Run::of(second.command().arg(&output), b"");
        assert_contains(run.error(), &["another read is writing to"]);
    }
}

fn a_link_in_the_folder_is_refused(db: &Database) {
    db.run(TABLE);
    let reading = Reading::of(db, "");
    fs::create_dir(reading.path("rows")).unwrap();
    reading.write("elsewhere", "");
    symlink(reading.path("elsewhere"), reading.path(FILE)).unwrap();
    reading.assert_refuses("--output-dir rows", &["is a link"]);
    let stateless = db.command(&["read", "--output-dir", reading.path("rows").to_str().unwrap()]);
    assert_contains(stateless.error(), &["is a link"]);
    assert_eq!(reading.file("elsewhere"), "");
}

fn a_killed_runs_drafts_are_removed(db: &Database) {
    db.run(TABLE);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(".sql-discover-backup"), "mine").unwrap();
    let writing = |command: &str| {
        let mut program = sql_discover();
        program.args([command, db.url.as_str(), "-o", command]).current_dir(&folder);
        program
    };
    let count = || files_under(folder.path()).len();
    let stalled = stalled(db, &mut writing("read"));
    Run::of(&mut writing("discover"), b"").succeeded();
    assert_eq!(count(), 3, "the draft of a run that is alive stays");
    drop(stalled);
    Run::of(&mut writing("discover"), b"").succeeded();
    assert_eq!(
        files_under(folder.path()).keys().collect_vec(),
        [".sql-discover-backup", "discover"]
    );
}

fn a_cursor_that_no_table_has_is_an_error(db: &Database) {
    db.run(TABLE);
    let reading = Reading::of(db, "--cursor ID");
    assert_eq!(reading.ids(), [1, 2]);
    assert_contains(reading.run().error(), &["no cursor was found in 1 table"]);
}

fn the_control_functions_may_be_refused(db: &Database) {
    let login = db.create_login();
    db.run(&format!(
        "{TABLE}; GRANT SELECT ON t TO {login};
         REVOKE ALL ON FUNCTION pg_control_system, pg_control_checkpoint, pg_control_recovery FROM PUBLIC"
    ));
    let config = db.config(json!({"user": login, "password": login}));
    let reading = Reading::with(Engine::Postgres, config, "--cursor xmin");
    assert_eq!(reading.ids(), [1, 2]);
    db.run("INSERT INTO t VALUES (3)");
    assert!(reading.ids().contains(&3));

    // On Neon, only this tells that the database was taken back to an earlier time.
    let on_timeline = |id: &str| {
        db.run(&format!("ALTER DATABASE {} SET neon.timeline_id = '{id}'", db.name));
        reading.run().succeeded().stderr.contains("from its beginning")
    };
    assert_eq!(["a", "a", "b"].map(on_timeline), [false, false, true]);
}

fn no_other_command_replaces_a_states_files(db: &Database) {
    db.run(TABLE);
    let reading = Reading::of(db, "-o rows.jsonl");
    reading.run().succeeded();
    for name in ["rows.jsonl", "state"] {
        let (path, before) = (reading.path(name), reading.file(name));
        for command in [&["read"][..], &["discover", "--format", "jsonl"]] {
            let run = db.command(&[command, &["-o", path.to_str().unwrap()]].concat());
            assert_contains(run.error(), &["would be lost"]);
        }
        assert_eq!(reading.file(name), before);
    }
}

fn a_file_in_place_of_a_killed_runs_is_kept(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY)");
    let reading = Reading::of(db, "-o rows.jsonl");
    reading.run().succeeded();
    reading.write(
        "state",
        &reading.file("state").replace(r#""finished":true"#, r#""finished":false"#),
    );
    fs::remove_file(reading.path("rows.jsonl")).unwrap();
    reading.write("rows.jsonl", "mine\n");
    assert_contains(reading.run().error(), &["is not as the last run left it"]);
    assert_eq!(reading.file("rows.jsonl"), "mine\n");
}

fn a_line_that_is_added_after_a_kill_is_kept(db: &Database) {
    db.create_numbers(50_000);
    let reading = Reading::of(db, "-o rows.jsonl");
    let mut child = Process(reading.command().spawn().unwrap());
    let length = || fs::metadata(reading.path("rows.jsonl")).map_or(0, |it| it.len());
    wait_until("some rows are written", || length() > 1000);
    child.0.kill().and_then(|()| child.0.wait()).unwrap();
    // The kill may have come just before a write, so this is longer than any of those.
    let edited = reading.file("rows.jsonl") + &"{\"mine\":1}\n".repeat(10_000);
    reading.write("rows.jsonl", &edited);
    assert_contains(reading.run().error(), &["is not as the last run left it"]);
    assert_eq!(reading.file("rows.jsonl"), edited);
}

fn a_time_cursor_starts_afresh_in_a_new_table(db: &Database) {
    let create = |rows| {
        db.run(&format!(
            "CREATE TABLE t (id int PRIMARY KEY, at date); INSERT INTO t VALUES {rows}"
        ))
    };
    create("(1, '2024-06-01')");
    let reading = Reading::of(db, "--cursor at");
    assert_eq!(reading.ids(), [1]);
    db.run("DROP TABLE t");
    create("(7, '2023-01-01'), (8, '2024-07-01')");
    assert_eq!(reading.ids(), [7, 8]);
}

fn an_outsider_cannot_join_by_being_alone(db: &Database) {
    let tenants =
        Tenants::create(db, 3, "CREATE TABLE $s.t (v text); INSERT INTO $s.t VALUES ('1')");
    tenants.run(3, "ALTER TABLE $s.t ALTER v TYPE int USING 7");
    let rule = format!("{}.=all", tenants.name(1).trim_end_matches('1'));
    let reading = Reading::of(db, &format!("--output-dir rows --merge-schemas {rule}"));
    reading.run().succeeded();
    let narrowed = reading.run_with(&format!("--include-schema {}", tenants.name(3)));
    assert_contains(&narrowed.failure(), &["select one of the other schemas too"]);
    assert_eq!(reading.file("rows/all.t.jsonl").lines().count(), 2);
}
