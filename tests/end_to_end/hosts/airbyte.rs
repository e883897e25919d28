//! Airbyte's source protocol.

use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Connector, column_of, create_t, messages};
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, on_two_versions, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        offline![the_form_marks_secrets_and_has_nothing_of_flows],
        on_two_versions(on_servers!(
            Engine::ALL,
            [
                a_full_refresh_resumes_within_its_job,
                a_cursor_gives_changes_and_none_gives_everything,
                only_selected_columns_are_read,
                a_failed_stream_fails_the_run_but_not_the_others,
            ]
        )),
        on_servers!([Engine::Mysql], [a_datetime_needs_no_zone_and_a_wide_integer_is_a_number]),
        on_any_postgres![
            a_check_answers_without_the_password,
            xmin_is_a_cursor_that_the_source_defines,
            a_keyless_table_is_read_whole_rather_than_by_xmin,
            values_that_cannot_be_carried_are_reported,
            a_key_is_never_altered,
            flows_conventions_do_not_apply,
            names_can_hold_their_schema,
            a_large_catalog_gets_warnings,
            bad_files_are_configuration_errors,
        ],
        on_stand_in![sql_server_is_a_source],
    ])
}

impl Connector {
    pub fn airbyte(&self, action: &str) -> Run {
        self.run("airbyte", Some(action), &[])
    }

    pub fn airbyte_streams(&self) -> Vec<Value> {
        let catalog =
            column_of(self.airbyte("discover").succeeded(), "CATALOG", "/catalog/streams");
        serde_json::from_value(catalog.into_iter().exactly_one().unwrap()).unwrap()
    }

    pub fn airbyte_read(&self, streams: &[Value], choices: &Value, state: &Value) -> Run {
        let configure = |stream| {
            let usual = json!({"stream": stream, "sync_mode": "full_refresh", "destination_sync_mode": "append"});
            overlay(usual, choices.clone())
        };
        let catalog = json!({"streams": streams.iter().map(configure).collect_vec()});
        self.run("airbyte", Some("read"), &[("catalog", &catalog), ("state", state)])
    }

    fn airbyte_read_all(&self) -> Run {
        self.airbyte_read(&self.airbyte_streams(), &json!({}), &Value::Null)
    }
}

fn ids(run: &Run) -> Vec<Value> {
    column_of(run.succeeded(), "RECORD", "/record/data/id")
}

fn statuses(run: &Run) -> String {
    let statuses = column_of(run, "TRACE", "/trace/stream_status");
    let show = |it: &Value| format!("{}:{}", it["stream_descriptor"]["name"], it["status"]);
    statuses.iter().map(show).join(" ").replace('"', "")
}

fn last_state(run: &Run) -> Value {
    json!([column_of(run, "STATE", "/state").pop()])
}

fn warnings(run: &Run) -> String {
    let logs = column_of(run, "LOG", "/log");
    logs.iter()
        .filter(|it| it["level"] == "WARN")
        .map(|it| it["message"].as_str().unwrap())
        .join("\n")
}

fn the_form_marks_secrets_and_has_nothing_of_flows() {
    let folder = tempfile::tempdir().unwrap();
    for engine in Engine::ALL {
        let launcher = folder.path().join(format!("source-sql-discover-{}", engine.name()));
        std::os::unix::fs::symlink(sql_discover().get_program(), &launcher).unwrap();
        let run = Run::of(Command::new(launcher).arg("spec"), b"");
        let settings = &run.json_lines()[0]["spec"]["connectionSpecification"]["properties"];
        let tunnel = &settings["networkTunnel"]["properties"]["sshForwarding"]["properties"];
        for secret in [
            &settings["password"],
            &settings["advanced"]["properties"]["ssl_key"],
            &tunnel["privateKey"],
        ] {
            assert_eq!(secret["airbyte_secret"], true);
        }
        assert_eq!(settings["discoveryFilters"]["properties"]["table_patterns"]["type"], "array");
        assert!(!run.text().to_lowercase().contains("flow"), "{}", run.text());
    }
}

fn a_check_answers_without_the_password(db: &Database) {
    let mut source = Connector::of(db);
    let status = |source: &Connector| {
        column_of(source.airbyte("check").succeeded(), "CONNECTION_STATUS", "/connectionStatus")
            .remove(0)
    };
    assert_contains(&status(&source).to_string(), &["FAILED", "no table is selected"]);
    create_t(db, 1);
    assert_eq!(status(&source)["status"], "SUCCEEDED");
    for (setting, value, cause) in [
        ("password", "hunter2", "check the user and password"),
        ("address", "postgres://me:hunter2@127.0.0.1", "address"),
    ] {
        source.config[setting] = value.into();
        let refusal = status(&source).to_string();
        assert_contains(&refusal, &["FAILED", cause]);
        let discovery = source.airbyte("discover");
        discovery.failure();
        assert_eq!(column_of(&discovery, "TRACE", "/trace/error/failure_type"), ["config_error"]);
        assert!(!(refusal + str::from_utf8(&discovery.stdout).unwrap()).contains("hunter2"));
    }
}

fn a_full_refresh_resumes_within_its_job(db: &Database) {
    create_t(db, 7);
    let source = Connector::of(db);
    let streams = source.airbyte_streams();
    assert_eq!(streams[0]["source_defined_primary_key"], json!([["id"]]));
    assert_eq!(streams[0]["is_resumable"], true);
    let read = |job, state: &Value| source.airbyte_read(&streams, &json!({"sync_id": job}), state);

    let first = read(1, &json!([]));
    assert_eq!(ids(&first), [1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(statuses(&first), "t:STARTED t:RUNNING t:COMPLETE");
    assert_eq!(column_of(&first, "STATE", "/state/sourceStats/recordCount"), [3.0, 3.0, 1.0]);
    let states = column_of(&first, "STATE", "/state");
    assert_eq!(ids(&read(1, &json!([states[0]]))), [4, 5, 6, 7]);
    assert_eq!(statuses(&read(1, &last_state(&first))), "t:STARTED t:COMPLETE");
    assert_eq!(ids(&read(2, &last_state(&first))).len(), 7);
}

fn a_cursor_gives_changes_and_none_gives_everything(db: &Database) {
    create_t(db, 4);
    let source = Connector::of(db);
    let streams = source.airbyte_streams();
    for (cursor, again) in [(json!(["v"]), vec![2, 4]), (Value::Null, vec![1, 2, 3, 4])] {
        let choices = json!({"sync_mode": "incremental", "cursor_field": cursor});
        let first = source.airbyte_read(&streams, &choices, &Value::Null);
        assert_eq!(ids(&first), [1, 2, 3, 4]);
        db.run("UPDATE t SET v = 9 WHERE id = 2");
        assert_eq!(ids(&source.airbyte_read(&streams, &choices, &last_state(&first))), again);
    }
}

fn xmin_is_a_cursor_that_the_source_defines(db: &Database) {
    create_t(db, 4);
    db.run("ANALYZE t");
    let mut source = Connector::of(db);
    source.config["advanced"]["cursors"] = json!(["xmin"]);
    let (streams, choices) =
        (source.airbyte_streams(), json!({"sync_mode": "incremental", "cursor_field": []}));
    assert_eq!(streams[0]["source_defined_cursor"], true);
    let first = source.airbyte_read(&streams, &choices, &Value::Null);
    assert_eq!(column_of(&first, "TRACE", "/trace/estimate/row_estimate"), [4]);
    assert_eq!(last_state(&first)[0]["stream"]["stream_state"]["cursor"]["column"][0], "xmin");
    db.run("UPDATE t SET secret = 'y' WHERE id = 2");
    // Other tests' open transactions can make rows come again.
    let second = source.airbyte_read(&streams, &choices, &last_state(&first));
    assert!(column_of(&second, "RECORD", "/record/data/secret").contains(&json!("y")));
    assert!(column_of(&second, "TRACE", "/trace/estimate").is_empty());
}

fn a_keyless_table_is_read_whole_rather_than_by_xmin(db: &Database) {
    db.run("CREATE TABLE t AS SELECT 1 AS id");
    let mut source = Connector::of(db);
    source.config["advanced"]["cursors"] = json!(["xmin"]);
    let (streams, choices) = (source.airbyte_streams(), json!({"sync_mode": "incremental"}));
    assert_eq!(streams[0]["source_defined_cursor"], false);
    let first = source.airbyte_read(&streams, &choices, &Value::Null);
    assert_contains(&warnings(&first), &["no cursor was found in 1 table"]);
    db.run("INSERT INTO t VALUES (2)");
    assert_eq!(ids(&source.airbyte_read(&streams, &choices, &last_state(&first))), [1, 2]);
}

fn only_selected_columns_are_read(db: &Database) {
    create_t(db, 1);
    let source = Connector::of(db);
    let mut streams = source.airbyte_streams();
    streams[0]["json_schema"]["properties"].as_object_mut().unwrap().retain(|name, _| name == "v");
    db.run("ALTER TABLE t ADD extra int");
    let read = || source.airbyte_read(&streams, &json!({}), &Value::Null);
    assert_eq!(column_of(read().succeeded(), "RECORD", "/record/data"), [json!({"v": 1})]);
    db.run("ALTER TABLE t DROP COLUMN v");
    assert_contains(
        &column_of(&read(), "TRACE", "/trace/error")[0].to_string(),
        &["no column", "refresh"],
    );
}

fn a_failed_stream_fails_the_run_but_not_the_others(db: &Database) {
    db.create_tables(3);
    let source = Connector::of(db);
    let streams = source.airbyte_streams();
    db.run("DROP TABLE t001");
    let run = source.airbyte_read(&streams, &json!({}), &Value::Null);
    run.failure();
    assert_eq!(
        statuses(&run),
        "t000:STARTED t000:COMPLETE t001:STARTED t001:INCOMPLETE t002:STARTED t002:COMPLETE"
    );
    let error = &column_of(&run, "TRACE", "/trace/error")[0];
    assert_eq!(
        (&error["failure_type"], &error["stream_descriptor"]["name"]),
        (&json!("config_error"), &json!("t001"))
    );
}

fn values_that_cannot_be_carried_are_reported(db: &Database) {
    db.run(
        "CREATE TABLE t (id float8 PRIMARY KEY, n numeric NOT NULL, at timestamp, j json, a float8[]);
         INSERT INTO t VALUES (1, '12345678901234567890.1234567890', '2024-01-01 10:00', '{}', '{1}'),
                              (2, 'NaN', 'infinity', '[1e400]', '{NaN}'), (3, 1e400, NULL, NULL, NULL)",
    );
    let source = Connector::of(db);
    let properties = source.airbyte_streams()[0]["json_schema"]["properties"].take();
    assert_eq!(
        (&properties["id"]["type"], &properties["n"]["type"]),
        (&json!("number"), &json!(["number", "null"]))
    );
    assert_eq!(properties["at"]["airbyte_type"], "timestamp_without_timezone");
    let run = source.airbyte_read_all();
    assert_contains(
        run.text(),
        &[
            r#"{"id":1,"n":12345678901234567890.1234567890,"at":"2024-01-01T10:00:00","j":{},"a":[1]}}}"#,
            r#"{"id":2,"n":null,"at":"9999-12-31T23:59:59","j":["1e400"],"a":[null]}"#,
        ],
    );
    let changes = column_of(&run, "RECORD", "/record/meta/changes");
    let changes = changes.iter().flat_map(|it| it.as_array().unwrap());
    let shown = changes.map(|it| format!("{}:{}", it["field"], it["change"])).join(" ");
    assert_eq!(shown.replace('"', ""), "n:NULLED at:TRUNCATED j:TRUNCATED a:TRUNCATED n:NULLED");
    assert_eq!(warnings(&run).lines().count(), 4);
}

fn a_key_is_never_altered(db: &Database) {
    db.run("CREATE TABLE t (id numeric PRIMARY KEY); INSERT INTO t VALUES ('NaN')");
    let run = Connector::of(db).airbyte_read_all();
    run.failure();
    assert!(messages(&run, "RECORD").is_empty());
    assert_eq!(statuses(&run), "t:STARTED t:INCOMPLETE");
}

fn a_datetime_needs_no_zone_and_a_wide_integer_is_a_number(db: &Database) {
    db.run("CREATE TABLE t (at datetime NOT NULL, n bigint unsigned NOT NULL); INSERT INTO t VALUES ('2024-03-31 02:30', ~0)");
    let mut source = Connector::of(db);
    source.config["timezone"] = "Europe/Paris".into();
    assert_eq!(source.airbyte_streams()[0]["json_schema"]["properties"]["n"]["type"], "number");
    assert_contains(
        source.airbyte_read_all().text(),
        &[r#"{"at":"2024-03-31T02:30:00","n":18446744073709551615}}}"#],
    );
}

fn flows_conventions_do_not_apply(db: &Database) {
    db.run(
        "CREATE TABLE flow_watermarks (_meta int, flow_published_at int); CREATE TABLE published ();
         INSERT INTO flow_watermarks VALUES (1, 2); CREATE PUBLICATION flow_publication FOR TABLE published",
    );
    let mut source = Connector::of(db);
    let rows = column_of(source.airbyte_read_all().succeeded(), "RECORD", "/record/data");
    assert_eq!(rows, [json!({"_meta": 1, "flow_published_at": 2})]);
    source.config["advanced"]["publicationName"] = "flow_publication".into();
    assert_eq!(source.airbyte_streams().iter().map(|it| &it["name"]).collect_vec(), ["published"]);
    source.config["advanced"]["skip_backfills"] = "*.*".into();
    assert_contains(
        &column_of(&source.airbyte("discover"), "TRACE", "/trace/error")[0].to_string(),
        &["skip_backfills"],
    );
}

fn names_can_hold_their_schema(db: &Database) {
    db.run(r#"CREATE SCHEMA a; CREATE TABLE a.t AS SELECT 1 id; CREATE TABLE a."t t" AS SELECT 2 id; CREATE TABLE t AS SELECT 3 id"#);
    let mut source = Connector::of(db);
    assert_contains(&warnings(&source.airbyte("discover")), &["public.t has the same name"]);
    source.config["schema_in_stream_name"] = true.into();
    let refusal = source.airbyte("discover");
    refusal.failure();
    let error = column_of(&refusal, "TRACE", "/trace/error/message").remove(0).to_string();
    assert_contains(&error, &["did you mean schemaInStreamName"]);
    source = Connector::of(db);
    source.config["schemaInStreamName"] = true.into();
    let run = source.airbyte_read_all();
    assert_eq!(ids(&run), [1, 2, 3]);
    assert_eq!(
        column_of(&run, "RECORD", "/record/stream"),
        ["a__t", "a__t_t__a83e808f", "public__t"]
    );
}

fn a_large_catalog_gets_warnings(db: &Database) {
    let columns = (0..1001).map(|n| format!("c{n} int")).join(", ");
    db.run(&(0..20).map(|n| format!("CREATE TABLE t{n} ({columns});")).join(""));
    db.run(&format!("COMMENT ON TABLE t0 IS '{}'", "x".repeat(10 << 20)));
    let run = Connector::of(db).airbyte("discover");
    assert_contains(&warnings(run.succeeded()), &["20020 fields", "11 MiB", "table_patterns"]);
}

fn bad_files_are_configuration_errors(db: &Database) {
    create_t(db, 1);
    let source = Connector::of(db);
    let streams = source.airbyte_streams();
    let foreign = json!({"stream_descriptor": {"name": "t", "namespace": "public"}, "stream_state": {"cursor": "5"}});
    for (choices, state, cause) in [
        (json!({"sync_mode": "cdc"}), Value::Null, "cannot read the catalog"),
        (
            json!({"sync_mode": "incremental", "cursor_field": ["w"]}),
            Value::Null,
            "to use as its cursor",
        ),
        (json!({}), json!([{"type": "GLOBAL", "global": {}}]), "cannot read the state"),
        (
            json!({"sync_mode": "incremental", "cursor_field": ["id"]}),
            json!([{"type": "STREAM", "stream": foreign}]),
            "clear the stream",
        ),
    ] {
        let run = source.airbyte_read(&streams, &choices, &state);
        run.failure();
        assert_contains(
            &column_of(&run, "TRACE", "/trace/error")[0].to_string(),
            &[cause, "config_error"],
        );
    }
}

fn sql_server_is_a_source() {
    let (_server, source) = Connector::on_stand_in();
    let run = source.airbyte_read_all();
    assert_eq!(ids(&run), [1, 2, 3, 4]);
    assert_contains(run.text(), &[r#"{"id":1,"price":1.5000}"#]);
}
