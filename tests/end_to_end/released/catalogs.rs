//! What `sync` stores: a catalog, its positions file, the journal and the log.

use std::process::Command;

use serde_json::json;

use super::recording::{Recordings, assert_holds, is_recording};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::sync::project::Project;

const CATALOG: &str = "flow.yaml";
const POSITIONS: &str = "flow.yaml.positions.json";
const LOG: &str = "log.jsonl";
/// A run that was killed after it had replaced the positions file, and before the catalog.
const INTERRUPTED: [&str; 4] =
    [CATALOG, POSITIONS, ".flow.yaml.sql-discover-draft", ".flow.yaml.sql-discover-journal"];

/// Inference reads 50,000 rows in a run, so only a second run sees the last.
const TABLES: &str = "
    CREATE TABLE events (id int PRIMARY KEY, body jsonb);
    INSERT INTO events SELECT n, CASE WHEN n > 50000 THEN 'true' ELSE 'null' END::jsonb FROM generate_series(1, 50001) n;
    CREATE TABLE orders (id int PRIMARY KEY, note text); CREATE TABLE visits (page text)";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![a_synced_catalog_holds_and_goes_on, a_journal_is_completed]
}

/// A project for each release, with the files that it left in `folder`.
fn restored(db: &Database, folder: &str, names: &[&str]) -> Vec<Project> {
    let files = names.iter().map(|name| Recordings::of("sync").read(&format!("{folder}/{name}")));
    let files: Vec<_> = files.collect();
    let project = |release: usize| {
        let project = Project::empty();
        project.write("config.json", &db.config(json!({})).to_string());
        for (name, versions) in names.iter().zip(&files) {
            project.write(name, &versions[release]);
        }
        project
    };
    (0..files[0].len()).map(project).collect()
}

fn a_synced_catalog_holds_and_goes_on(db: &Database) {
    db.run(TABLES);
    let (recordings, names) = (Recordings::of("sync"), [CATALOG, POSITIONS, LOG]);
    let hold = |folder: &str, project: &Project| {
        for name in names {
            recordings.hold(&format!("{folder}/{name}"), &project.read(name));
        }
    };
    let fresh = Project::new(db);
    fresh.run(&["--infer", "--log", LOG]).succeeded();
    hold("first", &fresh);

    let projects = restored(db, "first", &names);
    for project in &projects {
        let before = project.catalog();
        let report = project.sync(&[]);
        assert!(!report.contains("backfill") && !report.contains("re-created"), "{report}");
        assert_eq!(project.catalog()["materializations"], before["materializations"]);
        let collections = project.catalog()["collections"].take();
        assert!(collections.as_object().unwrap().values().all(|it| it["readSchema"].is_object()));
    }
    db.run("ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (id, note); DROP TABLE visits");
    for project in &projects {
        let old_log = project.read(LOG);
        assert_contains(project.run(&["--infer", "--log", LOG]).text(), &["widened by 1 row"]);
        assert!(project.read(LOG).starts_with(&old_log));
        assert_contains(&project.read(CATALOG), &["# The shop.", "# kept by sync"]);
        hold("second", project);
        project.untouched(&["--capture", "nowhere"]).failure();
    }
}

fn a_journal_is_completed(db: &Database) {
    db.run(TABLES);
    if is_recording() {
        let (project, mut strace) = (Project::new(db), Command::new("strace"));
        strace.args(["-f", "-e", "trace=/^rename", "-e", "inject=/^rename:signal=KILL:when=3"]);
        strace.arg(sql_discover().get_program()).args(["sync", CATALOG, "--infer"]);
        Run::of(strace.current_dir(project.path(".")), b"");
        for name in INTERRUPTED {
            Recordings::of("sync").record(&format!("interrupted/{name}"), || project.read(name));
        }
    }
    for project in restored(db, "interrupted", &INTERRUPTED) {
        let draft = project.value(INTERRUPTED[2]);
        assert_ne!(project.catalog(), draft);
        assert_contains(project.run(&[]).text(), &["completed a run"]);
        assert_holds(&draft, &project.catalog());
        assert!(INTERRUPTED[2..].iter().all(|name| !project.path(name).exists()));
    }
}
