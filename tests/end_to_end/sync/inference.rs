//! `sync --infer`

use serde_json::{Value, json};

use super::project::Project;
use crate::support::assert_contains;
use crate::support::bindings::validator;
use crate::support::database::Database;

const POSITIONS: &str = "flow.yaml.positions.json";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![
        rows_widen_the_read_schema,
        a_large_table_is_read_over_several_runs,
        one_unreadable_table_costs_only_itself,
        nothing_is_learnt_of_what_is_redacted,
    ]
}

fn read_schema(project: &Project, name: &str) -> Value {
    project.catalog()["collections"][name]["readSchema"].take()
}

fn body(project: &Project, name: &str) -> Value {
    read_schema(project, name)["$defs"]["flow://inferred-schema"]["properties"]["body"].take()
}

fn rows_widen_the_read_schema(db: &Database) {
    let (project, name) = (Project::new(db), "acme/public/events");
    db.run("CREATE TABLE events (id int PRIMARY KEY, body jsonb)");
    project.sync(&["--infer"]);
    assert_eq!(read_schema(&project, name)["$defs"], Value::Null);

    db.run(r#"INSERT INTO events VALUES (1, '{"a": 1e30}')"#);
    project.untouched(&[]).succeeded();
    project.sync(&["--infer"]);
    let (validator, mut document) =
        (validator(&read_schema(&project, name)), db.command(&["read"]).json_lines().remove(0));
    document["_meta"]["uuid"] = "added by Flow".into();
    assert!(validator.is_valid(&document));
    document["body"]["b"] = true.into();
    assert!(!validator.is_valid(&document));

    db.run(r#"INSERT INTO events VALUES (2, '{"a": 2e30}')"#);
    project.untouched(&["--infer"]).succeeded();
    db.run(r#"UPDATE events SET body = '{"b": true}'"#);
    project.sync(&["--infer"]);
    assert_eq!(body(&project, name)["properties"].as_object().unwrap().len(), 2);

    project.edit("    writeSchema:\n", "    writeSchema:\n      title: Mine\n");
    project.sync(&["--infer"]);
    assert_eq!(
        read_schema(&project, name)["$defs"]["flow://relaxed-write-schema"]["title"],
        "Mine"
    );

    db.run("ALTER TABLE events ALTER id TYPE text");
    project.sync(&["--infer"]);
    assert_eq!(
        body(&project, "acme/public/events_v2")["properties"],
        json!({"b": {"type": "boolean"}})
    );

    project.write(
        "flow.yaml",
        &project.read("flow.yaml").replace("- {$ref: \"flow://inferred-schema\"}", ""),
    );
    db.run("UPDATE events SET body = '7'");
    project.untouched(&["--infer"]).succeeded();
}

fn a_large_table_is_read_over_several_runs(db: &Database) {
    let project = Project::new(db);
    db.run(
        "CREATE TABLE keyed (id int PRIMARY KEY, body jsonb);
         INSERT INTO keyed SELECT n, CASE WHEN n > 50000 THEN 'true' ELSE 'null' END::jsonb FROM generate_series(1, 50001) n;
         CREATE TABLE loose AS SELECT body FROM keyed ORDER BY id",
    );
    let types = || {
        ["keyed", "loose"]
            .map(|table| body(&project, &format!("acme/public/{table}"))["type"].take())
    };
    project.run(&["--infer"]).succeeded();
    assert_eq!(types(), ["null"; 2]);
    let storage =
        db.run("SELECT concat(oid, ' ', relfilenode) FROM pg_class WHERE relname = 'keyed'");
    let bookmark = json!({"storage": storage[0], "columns": "a9ab742a", "version": 1, "rows": 50_000, "key": [["id", "integer"]], "collations": [], "numbers": [1], "after": ["50000"], "done": false});
    assert_eq!(
        project.value(POSITIONS)["collections"]["acme/public/keyed"],
        json!({"acme/source public.keyed 0": bookmark})
    );

    assert_contains(&project.sync(&["--infer"]), &["widened by 1 row\n"]);
    assert_eq!(types(), [json!(["boolean", "null"]), json!(["boolean", "null"])]);

    project.write(POSITIONS, r#"{"formatVersion": 2}"#);
    assert_contains(&project.untouched(&["--infer"]).failure(), &[POSITIONS, "upgrade"]);
}

fn one_unreadable_table_costs_only_itself(db: &Database) {
    let project = Project::new(db);
    db.run(
        "CREATE TABLE a (id int PRIMARY KEY, body jsonb); CREATE TABLE b (LIKE a INCLUDING ALL);
         INSERT INTO b VALUES (1, 'true')",
    );
    project.sync(&[]);
    db.run("DROP TABLE a; CREATE VIEW a AS SELECT 1 / (id - 1) AS id, body FROM b");
    assert_contains(&project.run(&["--infer"]).failure(), &["public.a", "22012"]);
    assert_eq!(body(&project, "acme/public/b")["type"], "boolean");
}

fn nothing_is_learnt_of_what_is_redacted(db: &Database) {
    let (project, name) = (Project::new(db), "acme/public/t");
    db.run(
        r#"CREATE TABLE t (id int PRIMARY KEY, body jsonb, whole jsonb, part jsonb);
           INSERT INTO t VALUES (1, 'true', '{"marker": 1}', '{"inner": {"marker": 1}}')"#,
    );
    project.sync(&[]);
    let block = json!({"redact": {"strategy": "block"}});
    let redacted = json!({"whole": block, "part": {"properties": {"inner": block}}});
    project
        .edit("    writeSchema:\n", &format!("    writeSchema:\n      properties: {redacted}\n"));
    project.sync(&["--infer"]);

    assert!(!project.read("flow.yaml").contains("marker"));
    assert_eq!(body(&project, name)["type"], "boolean");
    let left = json!({"id": 1, "body": true, "part": {}, "_meta": {}});
    assert!(validator(&read_schema(&project, name)).is_valid(&left));
}
