//! Every withheld row and column has a marker, which no output, log or file may have.

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{KEY, hash};
use crate::hosts::singer::choose;
use crate::hosts::{Connector, column_of};
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request};
use crate::support::run::{Paused, Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{files_under, overlay};
use crate::sync::project::Project;
use crate::tenants::Tenants;
use crate::withholding::output;

const MARKER: &str = "zq7marker";
/// Its rows fill a pipe, so that a run can be killed among them.
const ROWS: usize = 600;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!([Engine::Postgres, Engine::Mysql], [nothing_that_is_withheld_gets_out])
}

/// Returns the settings that withhold all markers. In `people`, the key and the cursor are hashed.
fn prepare(db: &Database) -> Value {
    let person = |n| {
        format!(
            "('{MARKER}{n}', '{MARKER}{n}', '{MARKER}', {}, '{{\"{}\": 1}}')",
            n % 2,
            ["a", MARKER][n % 2]
        )
    };
    let ddl = format!(
        "CREATE TABLE $s.people (email varchar(30) PRIMARY KEY, code varchar(30) NOT NULL UNIQUE, ssn varchar(30), is_private int, extra json,
             loud varchar(30) GENERATED ALWAYS AS (upper(code)) STORED);
         INSERT INTO $s.people (email, code, ssn, is_private, extra) VALUES {};
         CREATE TABLE $s.staff (code varchar(30) PRIMARY KEY, is_private int, token varchar(30));
         INSERT INTO $s.staff VALUES ('a', 0, '{MARKER}'), ('{MARKER}', 1, '{MARKER}')",
        (0..ROWS).map(person).format(", ")
    );
    let rules = json!([
        {"tables": "all.people", "exclude": ["ssn"], "hash": ["email", "code"]},
        {"tables": "staff", "only": ["code"]},
        {"tables": "*", "where": "is_private = 0"},
    ]);
    let advanced = json!({"cursors": ["code"], "backfill_chunk_size": 100});
    let settings = json!({"tableRules": rules, "hashKey": KEY, "advanced": advanced});
    overlay(Tenants::create(db, 2, &ddl).merged(), settings)
}

#[track_caller]
fn assert_clean(text: &str) {
    let text = text.to_lowercase();
    assert_eq!([MARKER, KEY].map(|secret| text.lines().find(|it| it.contains(secret))), [None; 2]);
}

/// It also makes sure that the rows which are not withheld did come.
#[track_caller]
fn assert_hashed(run: &Run) {
    assert_clean(&output(run));
    assert!(run.text().contains(&hash(&format!("{MARKER}0"))));
}

fn nothing_that_is_withheld_gets_out(db: &Database) {
    let host = Connector { engine: db.server.engine, config: db.config(prepare(db)) };
    run_commands(&host);
    run_hosts(&host);

    let project = Project::new(db);
    project.write("config.json", &host.config.to_string());
    assert_clean(&output(project.run(&["--infer", "-v"]).succeeded()));
    fs::remove_file(project.path("config.json")).unwrap();
    project.files().values().for_each(|(_, bytes)| assert_clean(&String::from_utf8_lossy(bytes)));
}

fn run_commands(host: &Connector) {
    let (folder, config) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&config, host.config.to_string()).unwrap();
    let command = |args: &str| {
        let mut command = sql_discover();
        command.args(args.split(' ')).args(["-v", "--engine", host.engine.name(), "--config"]);
        command.arg(config.path()).current_dir(&folder);
        command
    };
    let mut killed = Paused::start(&mut command("read --state printed"));
    killed.take(20_000);
    killed.kill();
    assert_hashed(&Run { code: Some(0), ..killed.finish() });
    assert_clean(&files_under(folder.path()).values().join("\n"));
    for args in [
        "read --state printed",
        "read --plain --state state --output-dir rows --limit 120",
        "read --plain --state state --output-dir rows",
        "read --snapshot page -o all.jsonl",
        "verify",
        "discover -o bindings.json",
        "verify --against bindings.json",
        "tables --explain",
        "tenants",
        "describe",
        "describe --format jsonschema",
        "describe --format markdown --output-dir pages",
        "describe --format json -o baseline.json",
        "diff baseline.json",
    ] {
        assert_clean(&output(Run::of(&mut command(args), b"").succeeded()));
        assert_clean(&files_under(folder.path()).values().join("\n"));
    }
    assert_eq!(files_under(folder.path())["rows/all.people.jsonl"].lines().count(), ROWS);
}

/// Each is cut off at an early state, and goes on from there.
fn run_hosts(host: &Connector) {
    let (streams, choices) = (host.airbyte_streams(), json!({"sync_mode": "incremental"}));
    let first = host.airbyte_read(&streams, &choices, &Value::Null);
    assert_hashed(&first);
    let state = json!([column_of(&first, "STATE", "/state")[1]]);
    assert_clean(&output(host.airbyte_read(&streams, &choices, &state).succeeded()));

    let mut catalog = host.singer_catalog();
    choose(&mut catalog, 0, 0, json!({"replication-key": "code"}));
    let first = host.singer(&catalog, &Value::Null);
    assert_hashed(&first);
    assert_clean(&output(
        host.singer(&catalog, &column_of(&first, "STATE", "/value")[1]).succeeded(),
    ));

    let discovery = Codec::Json.converse(host.engine, &[Request::Discover(host.config.clone())]);
    assert_clean(&output(&discovery));
    let bindings = Codec::Json.decode(&discovery.stdout)[0]["discovered"]["bindings"].take();
    let mut capture = Capture::new(host.engine, host.config.clone(), bindings.as_array().unwrap());
    for (number, binding) in capture.bindings.iter_mut().enumerate() {
        binding["stateKey"] = number.to_string().into();
    }
    assert_hashed(&capture.open());
    capture.run(2);
    assert_clean(&output(&capture.open()));
    capture.run(usize::MAX);
    assert_eq!(capture.documents.iter().map(Vec::len).sum::<usize>(), ROWS + 2);
}
