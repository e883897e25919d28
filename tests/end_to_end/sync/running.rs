//! The job as a process: failures, the log, repetition and signals.

use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use super::project::Project;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::process::{Process, send_signal, wait_until};
use crate::support::run::Run;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![
        a_check_fails_until_the_catalog_is_in_step,
        one_failure_stops_no_other_capture_and_is_logged,
        a_hangup_runs_it_now_and_a_second_job_is_refused,
        it_repeats_and_outlives_a_failure
    ]
}

fn log(project: &Project) -> Vec<Value> {
    let text = std::fs::read_to_string(project.path("log")).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn start(project: &Project, every: &str) -> Process {
    let mut command = project.command(&["--every", every, "--log", "log"]);
    Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

fn wait_for(project: &Project, words: &str) {
    wait_until(words, || {
        log(project).iter().any(|line| line["detail"].as_str().unwrap().contains(words))
    });
}

fn a_check_fails_until_the_catalog_is_in_step(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    let (before, run) =
        (project.read("flow.yaml"), |flags: &[&str]| Run::of(&mut project.command(flags), b""));
    assert_contains(run(&["--check"]).findings(), &["t000", "none of it was written"]);
    assert_eq!(project.read("flow.yaml"), before);
    run(&[]).succeeded();
    run(&["--check"]).succeeded();
    db.run("ALTER TABLE t000 ADD more int");
    run(&["--check"]).findings();
    project.write("config.json", "{}");
    run(&["--check"]).failure();
}

fn one_failure_stops_no_other_capture_and_is_logged(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    let endpoint = json!({"connector": {"image": "sql-discover-postgres", "config": db.config(json!({"password": "hunter2"}))}});
    project.edit(
        "captures:\n",
        &format!(
            "captures:\n  acme/broken: {}\n",
            json!({"endpoint": endpoint, "autoDiscover": {}})
        ),
    );
    project.write("log", "{\"cut\":");

    let run = project.run(&["--log", "log"]);
    assert_contains(&run.failure(), &["acme/broken", "check the user and password"]);
    assert_contains(&project.read("flow.yaml"), &["target: acme/public/t000"]);
    project.run(&["--log", "log", "--dry-run"]).failure();

    let mut lines = log(&project);
    let actions = lines.iter().map(|line| line["action"].as_str().unwrap()).join(" ");
    assert_eq!(actions, "failed binding_added collection_added binding_added failed unchanged");
    humantime::parse_rfc3339(lines[5]["ts"].take().as_str().unwrap()).unwrap();
    let detail = "no file was touched";
    assert_eq!(
        lines[5],
        json!({"formatVersion": 1, "ts": null, "dryRun": true, "action": "unchanged", "subject": "flow.yaml", "detail": detail})
    );
    assert!(!project.read("log").contains("hunter2") && !run.stderr.contains("hunter2"));

    db.run("CREATE TABLE later (id int)");
    assert_contains(
        project.untouched(&["--log", "no/such/folder"]).error(),
        &["cannot write to no/such/folder"],
    );
}

fn a_hangup_runs_it_now_and_a_second_job_is_refused(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    let mut job = start(&project, "2h");
    wait_for(&project, "public.t000");

    db.run("CREATE TABLE later (id int)");
    assert_contains(project.untouched(&[]).error(), &["another sync is running"]);
    assert_contains(project.untouched(&["--dry-run"]).text(), &["public.later"]);
    send_signal(&job.0, "HUP");
    wait_for(&project, "public.later");

    send_signal(&job.0, "TERM");
    assert_eq!(job.0.wait().unwrap().code(), Some(143));
    project.untouched(&[]).succeeded();
}

fn it_repeats_and_outlives_a_failure(db: &Database) {
    let project = Project::new(db);
    let good = project.read("flow.yaml");
    project.write("flow.yaml", "captures: [");
    let _job = start(&project, "200ms");
    wait_for(&project, "not valid JSON or YAML");
    project.write("flow.yaml", &good);
    wait_for(&project, "no changes");
    db.create_tables(1);
    wait_for(&project, "public.t000");
}
