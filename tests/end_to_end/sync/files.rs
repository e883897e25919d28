//! What `sync` does, and does not do, to users' files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::project::Project;

use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::tap::{Tap, Then};
use crate::support::tools::{self, Workshop};
use crate::support::{assert_contains, only_if};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        offline![faults_are_reported_by_file_and_line, other_connectors_are_skipped_and_never_run],
        on_any_postgres![
            each_change_goes_to_the_file_that_holds_it,
            a_json_catalog_stays_json,
            an_inline_configuration_is_read_as_a_file_is,
            a_file_edited_during_the_run_is_not_overwritten,
            a_full_disk_changes_nothing,
            a_journal_of_version_1_is_completed,
            estuarys_connector_needs_adopting,
        ],
        acting_as_others(on_any_postgres![a_member_of_a_files_group_keeps_it]),
        tools::needing(
            &["sops", "age-keygen"],
            on_any_postgres![encrypted_values_stay_as_they_are],
        ),
    ])
}

/// Unlike the standard library, it can give a process a second group.
const SETPRIV: &str = "/usr/bin/setpriv";

/// Marks trials as skipped unless we can run a program as another user.
fn acting_as_others(trials: Vec<libtest_mimic::Trial>) -> Vec<libtest_mimic::Trial> {
    let is_root = tempfile::tempfile().unwrap().metadata().unwrap().uid() == 0;
    only_if(is_root && Path::new(SETPRIV).is_file(), trials)
}

fn a_member_of_a_files_group_keeps_it(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    // The member may have no access to the build's folder.
    // If we wrote the copy, a process that another test starts meanwhile would hold it open, and
    // it could not be run.
    let mut copy = Command::new("cp");
    Run::of(copy.arg(sql_discover().get_program()).arg(project.path("program")), b"").succeeded();
    for (name, mode) in
        [(".", 0o770), ("flow.yaml", 0o660), ("config.json", 0o660), ("program", 0o770)]
    {
        chown(project.path(name), Some(4000), Some(4321)).unwrap();
        fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
    }
    let mut member = Command::new(SETPRIV);
    member.args([
        "--reuid=4001",
        "--regid=4001",
        "--groups=4321",
        "./program",
        "sync",
        "flow.yaml",
    ]);
    assert_contains(
        Run::of(member.env_clear().current_dir(project.path(".")), b"").text(),
        &["binding added"],
    );

    let file = project.path("flow.yaml").metadata().unwrap();
    assert_eq!((file.uid(), file.gid(), file.mode() & 0o777), (4001, 4321, 0o660));
}

fn faults_are_reported_by_file_and_line() {
    let project = Project::empty();
    project.write("flow.yaml", "collections: {acme/a: {}}\nimport:\n  - sub/a.yaml\n");
    for (text, expected) in [
        ("\nimport: [../flow.yaml]", "sub/a.yaml, line 2: the imports form a cycle"),
        ("\n\nimport: [gone.yaml]", "sub/a.yaml, line 3: cannot read sub/gone.yaml"),
        (
            "import: ['https://hunter2@example.invalid/a.yaml']",
            "sub/a.yaml, line 1: only local files",
        ),
        (
            "a: 1\npassword: hunter2: x\n",
            "sub/a.yaml, line 2, column 18: it is not valid JSON or YAML",
        ),
        ("captures:\n  acme/c:\n    bindings: 7\n", "sub/a.yaml, line 3: bindings must be a list"),
        (
            "collections:\n  acme/a: {}\n",
            "sub/a.yaml, line 2: acme/a is already defined in flow.yaml, line 1",
        ),
        ("collections:\n  acme/b:\n    schema: gone.json\n", "sub/a.yaml, line 3: cannot read"),
    ] {
        project.write("sub/a.yaml", text);
        let run = project.untouched(&[]);
        assert_contains(run.error(), &[expected]);
        assert!(!run.stderr.contains("hunter2"));
    }
}

fn other_connectors_are_skipped_and_never_run() {
    let project = Project::empty();
    let command = json!(["/bin/sh", "-c", "echo > ran"]);
    let capture = json!({"endpoint": {"local": {"command": command, "config": {}}}, "autoDiscover": {}, "bindings": []});
    project.write("flow.yaml", &json!({"captures": {"acme/\u{1b}[2J": capture}}).to_string());
    assert_contains(project.untouched(&[]).text(), &["acme/\\u{1b}[2J: skipped", "no changes"]);
}

fn each_change_goes_to_the_file_that_holds_it(db: &Database) {
    let project = Project::new(db);
    db.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
    let capture = "\u{FEFF}captures:\r\n    acme/source:\r\n        unknown: &x 1\r\n        autoDiscover: {}\r\n        \
         endpoint: {connector: {image: sql-discover-postgres, config: ../config.json}}\r\n        \
         bindings:\r\n        -   resource: a.resource.yaml   # external\r\n            target: acme/a\r\n";
    let schema = "# Mine.\n$ref: flow://connector-schema\n$defs:\n  flow://connector-schema: {}\nallOf: [{$ref: common.yaml}]\n";
    project.write(
        "flow.yaml",
        "import: [in/capture.yaml, my%20collections.yaml, ./in/../in/capture.yaml]\n",
    );
    project.write("real/capture.yaml", capture);
    project.write("in/a.resource.yaml", "{namespace: public, stream: a}");
    project.write(
        "my collections.yaml",
        "collections:\n  acme/a: {key: [/id], schema: in/a.schema.yaml}\n",
    );
    project.write("in/a.schema.yaml", schema);
    symlink("../real/capture.yaml", project.path("in/capture.yaml")).unwrap();
    fs::set_permissions(project.path("real/capture.yaml"), Permissions::from_mode(0o640)).unwrap();

    let before = project.files();
    project.sync(&[]);
    let changed = project
        .files()
        .into_iter()
        .filter(|(path, file)| before.get(path) != Some(file))
        .map(|(path, _)| path);
    assert!(
        changed.eq([
            "in/a.resource.yaml",
            "in/a.schema.yaml",
            "in/capture.yaml",
            "my collections.yaml",
            "real/capture.yaml"
        ]
        .map(|name| project.path(name)))
    );

    let edited = project.read("real/capture.yaml");
    assert!(edited.starts_with(capture) && !edited.replace("\r\n", "").contains('\n'), "{edited}");
    assert_contains(&edited, &["        - resource:\r\n", "{path: [public, b]}\r\n"]);
    assert_eq!(
        project.path("real/capture.yaml").metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(project.path("in/capture.yaml").is_symlink());
    assert_contains(
        &project.read("in/a.schema.yaml"),
        &["# Mine.\n$ref: flow", "x-source-type: integer", "\nallOf: [{$ref: common.yaml}]\n"],
    );

    project.write(
        "real/capture.yaml",
        &edited.replace("Discover: {}", "Discover: {evolveIncompatibleCollections: true}"),
    );
    db.run("ALTER TABLE a ALTER id TYPE text");
    project.sync(&[]);
    let successor = project.value("my collections.yaml")["collections"]["acme/a_v2"].take();
    assert_eq!(successor["writeSchema"]["allOf"], json!([{"$ref": "in/common.yaml"}]));
}

fn a_json_catalog_stays_json(db: &Database) {
    let (yaml, json) = (Project::new(db), Project::new(db));
    json.write("flow.yaml", &format!("{:#}\n", yaml.catalog()));
    for statement in [
        "CREATE TABLE a (id int); CREATE TABLE b (id int)",
        "DROP TABLE a; ALTER TABLE b ADD c json",
    ] {
        db.run(statement);
        assert_eq!(json.sync(&[]), yaml.sync(&[]));
        assert_eq!(serde_json::from_str::<Value>(&json.read("flow.yaml")).unwrap(), yaml.catalog());
    }
}

fn a_file_edited_during_the_run_is_not_overwritten(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    project.edit("captures:", "import: [other.yaml]\ncaptures:");
    project.write("other.yaml", "");
    for name in ["flow.yaml", "other.yaml"] {
        let (path, edited) = (project.path(name), project.read(name) + "# mine\n");
        let saved = edited.clone();
        let tap = Tap::new(db.port(), move |_, piece, _| {
            if piece.windows(8).any(|window| window == b"pg_index") {
                fs::write(&path, &saved).unwrap();
            }
            Then::GoOn
        });
        project.write("config.json", &db.config(tap.settings("1m")).to_string());
        assert_contains(project.run(&[]).error(), &[name, "changed during the run"]);
        assert_eq!((project.read(name), project.files().len()), (edited, 3));
    }
}

fn a_full_disk_changes_nothing(db: &Database) {
    let project = Project::new(db);
    db.create_tables(9);
    let before = project.files();
    let mut shell = Command::new("/bin/sh");
    shell.args([
        "-c",
        r#"trap '' XFSZ; ulimit -f 4; exec "$0" sync "$1""#,
        env!("CARGO_BIN_EXE_sql-discover"),
    ]);
    assert_contains(
        Run::of(shell.arg(project.path("flow.yaml")), b"").error(),
        &["nothing was changed"],
    );
    assert!(project.files() == before);
}

fn a_journal_of_version_1_is_completed(db: &Database) {
    let project = Project::new(db);
    project.edit("captures:", "import: [sub/other.yaml]\ncaptures:");
    project.write("sub/other.yaml", "");
    project.write("sub/.other.yaml.sql-discover-draft", "{}");
    let pending = json!({
        "path": "sub/other.yaml",
        "before": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "after": "44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a",
    });
    project.write(
        ".flow.yaml.sql-discover-journal",
        &json!({"formatVersion": 1, "files": [pending]}).to_string(),
    );

    assert_contains(project.untouched(&["--dry-run"]).error(), &["partly written"]);
    assert_contains(project.run(&[]).text(), &["interrupted"]);
    assert_eq!((project.read("sub/other.yaml"), project.files().len()), ("{}".into(), 3));
}

fn estuarys_connector_needs_adopting(db: &Database) {
    let project = Project::new(db);
    db.create_tables(1);
    project.edit(
        "local:\n        command: [sql-discover, connector, postgres]",
        "connector:\n        image: estuary/source-postgres:v3",
    );
    assert_contains(project.untouched(&[]).text(), &["skipped", "--adopt"]);
    assert_contains(&project.sync(&["--adopt"]), &["binding added"]);

    project.write(
        "config.json",
        &db.config(json!({"discoveryFilters": {"exclude_column_patterns": ["note"]}})).to_string(),
    );
    assert_contains(
        &project.untouched(&["--adopt"]).failure(),
        &["would not honour exclude_column_patterns"],
    );
}

fn encrypted_values_stay_as_they_are(db: &Database) {
    let (project, workshop) = (Project::new(db), Workshop::new());
    db.create_tables(1);
    workshop.run("age-keygen", "-o key");
    let recipient = workshop.run("age-keygen", "-y key");
    workshop.write(
        "plain.json",
        &db.config(json!({"historyMode": true}))
            .to_string()
            .replace("\"password\"", "\"password_sops\""),
    );
    let encrypted = workshop.run(
        "sops",
        &format!(
            "--encrypt --age {recipient} --encrypted-suffix _sops --output-type yaml plain.json"
        ),
    );
    let inline = format!("config:\n{encrypted}").replace('\n', "\n          ");
    project.edit("config: config.json", &inline);

    let mut command = project.command(&["--log", "log"]);
    let run = Run::of(
        command.env("PATH", tools::folder()).env("SOPS_AGE_KEY_FILE", workshop.path("key")),
        b"",
    );
    assert_contains(run.text(), &["binding added"]);
    let written = project.read("flow.yaml") + &project.read("log");
    assert!(written.contains(&inline) && !written.contains(db.url.password().unwrap()));
}

fn an_inline_configuration_is_read_as_a_file_is(db: &Database) {
    let login = db.create_login();
    for (password, code) in [("1.50", 0), ("true", 0), ("007", 0), ("!abc", 2)] {
        db.run(&format!("ALTER USER {login} PASSWORD '{password}'"));
        let settings = format!(
            "{{address: '127.0.0.1:{}', user: {login}, database: {}, password: {password} }}",
            db.port(),
            db.name
        );
        let project = Project::new(db);
        project.write("config.json", &settings);
        let from_file = project.run(&[]);
        project.edit("config.json", &settings);
        for run in [from_file, project.run(&[])] {
            assert_eq!(run.code, Some(code), "{password}: {}", run.stderr);
            assert_eq!(run.stderr.contains("put quotes around it"), code == 2, "{}", run.stderr);
        }
    }
}
