//! The tables of many schemas as one stream.

use itertools::Itertools;
use serde_json::{Value, json};

use super::singer::choose;
use super::{Connector, column_of};
use crate::sqlserver::stand_in::StandIn;
use crate::support::database::Database;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::{assert_contains, on_two_versions, overlay};
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_two_versions(on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [airbyte_keeps_a_position_for_each_tenant, singer_keeps_a_position_for_each_tenant]
        )),
        on_any_postgres![
            a_whole_read_resumes_in_the_middle_of_a_tenant,
            a_tenant_that_drifts_is_never_dropped_in_silence,
            a_failed_tenant_fails_the_stream_after_the_others_are_read
        ],
        on_stand_in![sql_servers_tenants_are_one_stream],
    ])
}

const TABLE: &str = "CREATE TABLE $s.t (id int NOT NULL PRIMARY KEY, v int NOT NULL);
                     INSERT INTO $s.t VALUES (1, 1), (2, 2)";

fn connector(tenants: &Tenants<'_>) -> Connector {
    let mut connector = Connector::of(tenants.db);
    connector.config = overlay(connector.config, tenants.merged());
    connector
}

/// As `t1:2`, the tenant and the `id`.
fn rows(tenants: &Tenants<'_>, run: &Run, pointer: &str) -> String {
    let show = |it: &Value| format!("{}:{}", it["_source_schema"].as_str().unwrap(), it["id"]);
    tenants.short(&column_of(run, "RECORD", pointer).iter().map(show).join(" "))
}

/// `read` takes a state, and gives the rows and the next state.
fn follow_changes(tenants: &Tenants<'_>, read: impl Fn(&Value) -> (String, Value)) {
    tenants.run(1, "UPDATE $s.t SET v = 100 WHERE id = 2");
    let (first, state) = read(&Value::Null);
    assert_eq!(first, "t1:1 t1:2 t2:1 t2:2");
    // One position for all would be at 100, and miss both of these.
    tenants.run(2, "INSERT INTO $s.t VALUES (3, 3)");
    tenants.add(3, TABLE);
    let (second, state) = read(&state);
    assert_contains(&second, &["t2:3 t3:1 t3:2"]);
    assert!(!second.contains("t1:1") && !read(&state).0.contains("t3:1"), "{second}");
}

fn airbyte_keeps_a_position_for_each_tenant(db: &Database) {
    let tenants = Tenants::create(db, 2, TABLE);
    let source = connector(&tenants);
    let streams = source.airbyte_streams();
    let stream = streams.iter().exactly_one().unwrap();
    assert_eq!([&stream["namespace"], &stream["name"]], ["all", "t"]);
    assert_eq!(stream["source_defined_primary_key"], json!([["_source_schema"], ["id"]]));
    let choices = json!({"sync_mode": "incremental", "cursor_field": ["v"]});
    follow_changes(&tenants, |state| {
        let run = source.airbyte_read(&streams, &choices, state);
        let state = json!([column_of(run.succeeded(), "STATE", "/state").pop()]);
        (rows(&tenants, &run, "/record/data"), state)
    });
}

fn singer_keeps_a_position_for_each_tenant(db: &Database) {
    let tenants = Tenants::create(db, 2, TABLE);
    let tap = connector(&tenants);
    let mut catalog = tap.singer_catalog();
    assert_eq!(catalog["streams"].as_array().unwrap().len(), 1);
    choose(
        &mut catalog,
        0,
        0,
        json!({"replication-method": "INCREMENTAL", "replication-key": "v"}),
    );
    follow_changes(&tenants, |state| {
        let run = tap.singer(&catalog, state);
        let keys = column_of(run.succeeded(), "SCHEMA", "/key_properties");
        assert_eq!(keys, [json!(["_source_schema", "id"])]);
        (rows(&tenants, &run, "/record"), column_of(&run, "STATE", "/value").pop().unwrap())
    });
}

fn sql_servers_tenants_are_one_stream() {
    let columns = json!([{"name": "id", "type": "int", "nullable": false}]);
    let objects = json!([{"name": "a", "columns": columns, "primary_key": ["id"]}]);
    let schemas = ["t1", "t2"];
    let server =
        StandIn::from_json(schemas.map(|it| json!({"name": it, "objects": objects})).into());
    for schema in schemas {
        server.connect().run(&format!("CREATE SCHEMA {schema}"));
        server.connect().run(&format!(
            "CREATE TABLE {schema}.a (id int PRIMARY KEY); INSERT INTO {schema}.a VALUES (1)"
        ));
    }
    let config = server.config(json!({"mergeSchemas": [{"pattern": "t.", "into": "all"}]}));
    let run = Connector { engine: Engine::SqlServer, config }.singer(&Value::Null, &Value::Null);
    assert_eq!(column_of(run.succeeded(), "RECORD", "/stream"), ["all-a"; 2]);
    assert_eq!(
        column_of(&run, "RECORD", "/record"),
        schemas.map(|it| json!({"_source_schema": it, "id": 1}))
    );
}

fn a_whole_read_resumes_in_the_middle_of_a_tenant(db: &Database) {
    let tenants = Tenants::create(
        db,
        3,
        "CREATE TABLE $s.t (id int PRIMARY KEY); INSERT INTO $s.t SELECT generate_series(1, 50)",
    );
    let tap = connector(&tenants);
    let catalog = tap.singer_catalog();
    let whole = tap.singer(&catalog, &Value::Null);
    let messages = whole.json_lines();
    let is_in_second =
        |it: &Value| it["type"] == "STATE" && it.to_string().contains(&tenants.name(2));
    let (before, after) = messages.split_at(messages.iter().position(is_in_second).unwrap());
    let records = |messages: &[Value]| {
        messages
            .iter()
            .filter(|it| it["type"] == "RECORD")
            .map(|it| json!([it["record"], it["version"]]))
            .collect_vec()
    };
    assert!((51..100).contains(&records(before).len()));
    assert_eq!(records(&tap.singer(&catalog, &after[0]["value"]).json_lines()), records(after));

    let next = tap.singer(&catalog, &column_of(&whole, "STATE", "/value").pop().unwrap());
    assert_eq!(rows(&tenants, &next, "/record"), rows(&tenants, &whole, "/record"));
}

fn a_tenant_that_drifts_is_never_dropped_in_silence(db: &Database) {
    let tenants = Tenants::create(db, 3, TABLE);
    let mut tap = connector(&tenants);
    let catalog = tap.singer_catalog();
    assert_eq!(
        catalog["streams"][0]["schema"]["properties"]["v"]["type"],
        json!(["integer", "null"])
    );
    let fails = |run: Run, cause| {
        assert_contains(&tenants.short(&run.failure()), &[cause]);
        assert_eq!(rows(&tenants, &run, "/record"), "t1:1 t1:2 t3:1 t3:2");
        assert_eq!(column_of(&run, "ACTIVATE_VERSION", "/version"), [Value::Null; 0]);
    };
    tenants.run(2, "ALTER TABLE $s.t ALTER v TYPE text");
    fails(tap.singer(&catalog, &Value::Null), "all.t lacks the rows of t2.t");
    let refreshed = tap.singer(&tap.singer_catalog(), &Value::Null);
    assert_eq!(column_of(refreshed.succeeded(), "RECORD", "/record").len(), 6);

    tenants.run(2, "ALTER TABLE $s.t DROP v");
    tap.config["advanced"]["cursors"] = json!(["v"]);
    fails(tap.singer(&Value::Null, &Value::Null), "t2.t has no column \"v\"");
}

fn a_failed_tenant_fails_the_stream_after_the_others_are_read(db: &Database) {
    let tenants = Tenants::create(
        db,
        3,
        "CREATE TABLE $s.t (id int, day date DEFAULT '2020-01-01', PRIMARY KEY (id, day)); INSERT INTO $s.t VALUES (1)",
    );
    tenants.run(2, "UPDATE $s.t SET day = 'infinity'");
    let tap = connector(&tenants);
    let run = tap.singer(&tap.singer_catalog(), &Value::Null);
    assert_ne!(run.code, Some(0));
    assert_contains(&tenants.short(&run.stderr), &["t2.t"]);
    assert_eq!(rows(&tenants, &run, "/record"), "t1:1 t3:1");
    assert_eq!(column_of(&run, "ACTIVATE_VERSION", "/version"), [Value::Null; 0]);
}
