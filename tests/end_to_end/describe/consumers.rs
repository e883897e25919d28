//! Ajv, datamodel-code-generator and dbt themselves, on what `describe` writes for them.

use std::fs;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::schemas::export_samples;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::tools::{self, needing};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/consumers");

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        needing(&["node-with-ajv"], on_any_postgres![ajv_takes_the_schemas_in_strict_mode]),
        needing(&["datamodel-codegen"], on_any_postgres![generated_models_take_the_rows]),
        needing(&["dbt"], on_any_postgres![dbt_parses_the_sources_and_their_tests_pass]),
    ])
}

#[track_caller]
fn run(tool: &str, args: &[&str], folder: &Path) -> String {
    let mut command = Command::new(tools::folder().join(tool));
    let run = Run::of(command.args(args).current_dir(folder).env("DO_NOT_TRACK", "1"), b"");
    let output = String::from_utf8_lossy(&run.stdout);
    assert_eq!(run.code, Some(0), "{output}{}", run.stderr);
    output.into()
}

fn describe_to(db: &Database, format: &str, path: &Path) {
    db.command(&["describe", "--format", format, "-o", path.to_str().unwrap()]).succeeded();
}

fn ajv_takes_the_schemas_in_strict_mode(db: &Database) {
    let folder = tempfile::tempdir().unwrap();
    export_samples(db, folder.path());
    describe_to(db, "jsonschema", &folder.path().join("all.json"));
    for (schema, rows) in [
        ("public.samples.schema.json", "public.samples.jsonl"),
        ("all.json", "public.floats.jsonl"),
    ] {
        let count = fs::read_to_string(folder.path().join(rows)).unwrap().lines().count();
        let output =
            run("node-with-ajv", &[&format!("{SCRIPTS}/validate.js"), schema, rows], folder.path());
        assert_eq!(output, format!("{count} valid\n").repeat(2));
    }
}

fn generated_models_take_the_rows(db: &Database) {
    let folder = tempfile::tempdir().unwrap();
    export_samples(db, folder.path());
    describe_to(db, "jsonschema", &folder.path().join("all.json"));
    for (schema, module) in [("all.json", "all.py"), ("public.samples.schema.json", "one.py")] {
        let flags =
            "--input-file-type jsonschema --output-model-type pydantic_v2.BaseModel --output";
        let args = ["--input", schema].into_iter().chain(flags.split(' ')).chain([module]);
        run("datamodel-codegen", &args.collect_vec(), folder.path());
    }
    let script = "import all, one; print(len([module.PublicSamples.model_validate_json(line) \
                  for module in (all, one) for line in open('public.samples.jsonl')]))";
    let rows = fs::read_to_string(folder.path().join("public.samples.jsonl")).unwrap();
    assert_eq!(
        run("codegen-python", &["-c", script], folder.path()).trim(),
        (2 * rows.lines().count()).to_string()
    );
}

fn dbt_parses_the_sources_and_their_tests_pass(db: &Database) {
    let comment = "{{ 1 / 0 }} {{{% raw %} {# \"no\": \\ \u{85}\n- é";
    db.run(&format!(
        r#"CREATE SCHEMA "No"; CREATE TABLE "No"."on" ("Id" int PRIMARY KEY, "select" text UNIQUE);
           CREATE TABLE "my lines" (a int REFERENCES "No"."on", b int, loose int, PRIMARY KEY (a, b));
           CREATE TABLE "{{{{ x }}}}""; --" ("a""b" int PRIMARY KEY); CREATE TABLE bare ();
           INSERT INTO "No"."on" VALUES (1, NULL), (2, NULL); INSERT INTO "my lines" VALUES (1, 1, 9), (1, 2, 9);
           ALTER TABLE "my lines" ADD FOREIGN KEY (loose) REFERENCES "No"."on" NOT VALID;
           CREATE UNIQUE INDEX ON "my lines" (loose) WHERE b > 1;
           COMMENT ON TABLE "No"."on" IS '{comment}'; COMMENT ON COLUMN "No"."on"."Id" IS '{comment}'"#
    ));
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let target = json!({
        "type": "postgres", "host": "127.0.0.1", "port": db.port(), "user": db.url.username(),
        "password": db.url.password(), "dbname": db.name, "schema": "public",
    });
    fs::write(
        path("profiles.yml"),
        json!({"p": {"target": "t", "outputs": {"t": target}}}).to_string(),
    )
    .unwrap();
    let project =
        json!({"name": "p", "profile": "p", "flags": {"send_anonymous_usage_stats": false}});
    fs::write(path("dbt_project.yml"), project.to_string()).unwrap();
    fs::create_dir(path("models")).unwrap();
    describe_to(db, "dbt", &path("models/sources.yml"));
    run("dbt", &["--warn-error", "parse"], folder.path());
    let manifest: Value =
        serde_json::from_slice(&fs::read(path("target/manifest.json")).unwrap()).unwrap();
    let source = &manifest["sources"]["source.p.No.on"];
    assert_eq!([&source["description"], &source["columns"]["Id"]["description"]], [comment; 2]);
    assert_eq!(manifest["sources"].as_object().unwrap().len(), 4);

    fs::remove_file(path("models/sources.yml")).unwrap();
    db.command(&["describe", "--format", "dbt", "--output-dir", path("models").to_str().unwrap()])
        .succeeded();
    assert_contains(
        &run("dbt", &["--warn-error", "test"], folder.path()),
        &["PASS=6 WARN=0 ERROR=0"],
    );
}
