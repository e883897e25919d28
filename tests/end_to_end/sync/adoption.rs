//! `sync --adopt`, on catalogs as `flowctl raw discover` leaves them.

use serde_json::{Value, json};

use super::project::Project;
use crate::support::assert_contains;
use crate::support::database::Database;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![
        a_discovered_schema_is_taken_over,
        what_estuary_would_write_otherwise_is_refused
    ]
}

/// In the form of Estuary's connectors.
fn estuarys_schema() -> Value {
    let meta = json!({"type": "object", "properties": {"before": {"$ref": "#PublicT000"}, "source": {"type": "object"}}});
    json!({
        "$defs": {"PublicT000": {
            "$anchor": "PublicT000",
            "type": "object",
            "required": ["id"],
            "properties": {"id": {"type": "integer"}, "note": {"type": ["string", "null"], "maxLength": 9}},
        }},
        "allOf": [{"required": ["_meta"], "properties": {"_meta": meta}}, {"$ref": "#PublicT000"}],
        "x-infer-schema": true,
    })
}

fn project_with(db: &Database, schema: &Value) -> Project {
    let project = Project::new(db);
    project.edit(
        "local:\n        command: [sql-discover, connector, postgres]",
        "connector:\n        image: estuary/source-postgres:v3",
    );
    project.edit(
        "bindings: []  # kept by sync",
        "bindings: [{target: acme/public/t000, resource: t000.resource.json}]
collections:
  acme/public/t000: {schema: t000.schema.json, key: [/id]}",
    );
    project.write("t000.resource.json", r#"{"namespace": "public", "stream": "t000"}"#);
    project.write("t000.schema.json", &schema.to_string());
    project
}

fn a_discovered_schema_is_taken_over(db: &Database) {
    db.create_tables(1);
    let mut ours = db.discover(&[]).0.remove(0)["documentSchema"].take();
    let projects = [&estuarys_schema(), &ours].map(|schema| project_with(db, schema));
    ours["$id"] = "flow://connector-schema".into();
    for project in projects {
        let report = project.sync(&["--adopt"]);
        assert!(report.contains("schema adopted") && !report.contains("backfill"), "{report}");
        assert_eq!(
            project.value("t000.schema.json")["$defs"],
            json!({"flow://connector-schema": ours})
        );
        assert_eq!(project.value("t000.resource.json")["_meta"]["path"], json!(["public", "t000"]));
        let collection = project.catalog()["collections"]["acme/public/t000"].take();
        assert!(
            collection["writeSchema"] == "t000.schema.json" && collection["readSchema"].is_object()
        );
    }

    let mut edited = estuarys_schema();
    edited["$defs"]["PublicT000"]["properties"]["note"]["redact"] = json!({"strategy": "block"});
    assert_contains(&project_with(db, &edited).untouched(&["--adopt"]).failure(), &["\"redact\""]);
}

fn what_estuary_would_write_otherwise_is_refused(db: &Database) {
    db.create_tables(1);
    let project = project_with(db, &estuarys_schema());
    let configure = |advanced| {
        project.write("config.json", &db.config(json!({"advanced": advanced})).to_string())
    };
    configure(json!({"feature_flags": "no_flatten_arrays"}));
    assert_contains(&project.untouched(&["--adopt"]).failure(), &["no_flatten_arrays"]);

    // Estuary's connector honours these itself, and inference reads no row that they withhold.
    db.run("ALTER TABLE t000 ADD body json; INSERT INTO t000 VALUES (1, '', '[]')");
    configure(json!({"skip_backfills": "*.*", "min_backfill_xid": "7"}));
    assert!(!project.sync(&["--adopt", "--infer"]).contains("widened"));
}
