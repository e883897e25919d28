//! The Singer tap.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Connector, column_of, create_t, messages};
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, on_two_versions, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        offline![it_tells_about_itself],
        on_two_versions(on_servers!(
            Engine::ALL,
            [a_full_table_resumes_under_its_version, an_incremental_stream_gives_changes]
        )),
        on_any_postgres![
            metadata_selects_streams_and_columns,
            names_survive_splitting,
            a_failed_stream_is_not_activated,
            states_stay_a_small_part_of_the_output,
            wrong_choices_name_their_cause,
        ],
        on_stand_in![sql_server_is_a_tap],
    ])
}

impl Connector {
    pub fn singer_catalog(&self) -> Value {
        // Meltano gives a state here too.
        self.run("singer", Some("--discover"), &[("state", &json!({}))]).text().parse().unwrap()
    }

    pub fn singer(&self, catalog: &Value, state: &Value) -> Run {
        self.run("singer", None, &[("catalog", catalog), ("state", state)])
    }
}

/// Adds to the metadata of a stream, which is entry 0, or of one of its columns.
pub fn choose(catalog: &mut Value, stream: usize, entry: usize, choices: Value) {
    let metadata = &mut catalog["streams"][stream]["metadata"][entry]["metadata"];
    *metadata = overlay(metadata.take(), choices);
}

fn ids(run: &Run) -> Vec<Value> {
    column_of(run.succeeded(), "RECORD", "/record/id")
}

fn last_state(run: &Run) -> Value {
    column_of(run, "STATE", "/value").pop().unwrap()
}

fn it_tells_about_itself() {
    let run = Run::of(sql_discover().args(["singer", "mysql", "--about", "--format", "json"]), b"");
    let about: Value = run.text().parse().unwrap();
    assert_eq!(about["name"], "tap-sql-discover-mysql");
    assert_eq!(about["settings"]["properties"]["password"]["secret"], true);
}

fn a_full_table_resumes_under_its_version(db: &Database) {
    create_t(db, 40);
    let tap = Connector::of(db);
    let catalog = tap.singer_catalog();
    let version = |run: &Run| {
        let versions =
            [column_of(run, "RECORD", "/version"), column_of(run, "ACTIVATE_VERSION", "/version")];
        assert_eq!(versions[1].len(), 1);
        versions.concat().iter().dedup().exactly_one().unwrap().as_i64().unwrap()
    };
    let first = tap.singer(&catalog, &Value::Null);
    assert_eq!(ids(&first), (1..=40).collect_vec());
    assert_eq!(
        last_state(&first)["bookmarks"][format!("{}-t", db.schema())]["position"],
        json!([])
    );

    let midway = column_of(&first, "STATE", "/value").remove(1);
    let resumed = tap.singer(&catalog, &midway);
    assert_eq!((ids(&resumed), version(&resumed)), (ids(&first).split_off(3), version(&first)));
    let next = tap.singer(&catalog, &last_state(&first));
    assert!(ids(&next) == ids(&first) && version(&next) > version(&first));

    let mut unversioned = midway;
    for bookmark in unversioned["bookmarks"].as_object_mut().unwrap().values_mut() {
        bookmark["version"].take();
    }
    assert_eq!(ids(&tap.singer(&catalog, &unversioned)), ids(&first));
}

fn an_incremental_stream_gives_changes(db: &Database) {
    create_t(db, 4);
    let tap = Connector::of(db);
    let mut catalog = tap.singer_catalog();
    choose(
        &mut catalog,
        0,
        0,
        json!({"replication-method": "INCREMENTAL", "replication-key": "v"}),
    );
    let foreign = json!({"replication_key": "v", "replication_key_value": 3});
    let state =
        json!({"bookmarks": {format!("{}-t", db.schema()): foreign, "unselected": foreign}});
    let first = tap.singer(&catalog, &state);
    assert_eq!(ids(&first), [1, 2, 3, 4]);
    assert_contains(&first.stderr, &["its bookmark is not one of this tap's"]);
    assert_eq!(column_of(&first, "SCHEMA", "/bookmark_properties"), [json!(["v"])]);
    assert_eq!(last_state(&first)["bookmarks"]["unselected"], foreign);

    db.run("UPDATE t SET v = 9 WHERE id = 2");
    let second = tap.singer(&catalog, &last_state(&first));
    assert_eq!(ids(&second), [2, 4]);
    assert!(messages(&second, "ACTIVATE_VERSION").is_empty());
}

fn metadata_selects_streams_and_columns(db: &Database) {
    create_t(db, 1);
    db.run("CREATE TABLE u AS SELECT 1 AS id");
    let tap = Connector::of(db);
    let mut catalog = tap.singer_catalog();
    for (stream, entry) in [(1, 0), (0, 1), (0, 3)] {
        choose(&mut catalog, stream, entry, json!({"selected": false}));
    }
    db.run("ALTER TABLE t ADD extra int");
    let run = tap.singer(&catalog, &Value::Null);
    assert_eq!(column_of(run.succeeded(), "RECORD", "/record"), [json!({"id": 1, "v": 1})]);
    let properties = json!({"id": {"type": "integer"}, "v": {"type": "integer"}});
    assert_eq!(column_of(&run, "SCHEMA", "/schema/properties"), [properties]);
}

fn names_survive_splitting(db: &Database) {
    for (id, table) in ["my-table", "my_table", "My_Table", "my.table"].iter().enumerate() {
        db.run(&format!(r#"CREATE TABLE "{table}" AS SELECT {id} AS id"#));
    }
    db.run("CREATE SCHEMA other; CREATE TABLE other.my_table AS SELECT 4 AS id");
    let mut tap = Connector::of(db);
    for (has_schema, distinct) in [(false, 4), (true, 5)] {
        tap.config["schemaInStreamName"] = has_schema.into();
        let run = tap.singer(&tap.singer_catalog(), &Value::Null);
        assert_eq!(ids(&run), [4, 2, 0, 3, 1]);
        let names = column_of(&run, "RECORD", "/stream");
        let tables = names.iter().map(|it| it.as_str().unwrap().rsplit('-').next().unwrap());
        assert_eq!(tables.map(str::to_lowercase).unique().count(), distinct);
        assert_eq!(run.stderr.contains("set schemaInStreamName"), !has_schema);
        assert_eq!(column_of(&tap.singer(&Value::Null, &Value::Null), "RECORD", "/stream"), names);
    }
}

fn a_failed_stream_is_not_activated(db: &Database) {
    db.run("CREATE TABLE a (d date PRIMARY KEY); INSERT INTO a VALUES ('2000-01-01'), ('infinity'); CREATE TABLE b (id int)");
    let tap = Connector::of(db);
    let run = tap.singer(&Value::Null, &Value::Null);
    assert_contains(&run.failure(), &["1 table failed", "public.a"]);
    assert_eq!(column_of(&run, "ACTIVATE_VERSION", "/stream"), ["public-b"]);
    let turn = tap.singer(&Value::Null, &json!({"currently_syncing": "public-b"}));
    assert_eq!(column_of(&turn, "SCHEMA", "/stream"), ["public-b", "public-a"]);
}

fn states_stay_a_small_part_of_the_output(db: &Database) {
    db.create_tables(300);
    let mut tap = Connector::of(db);
    tap.config["advanced"]["cursors"] = json!(["id"]);
    let run = tap.singer(&Value::Null, &Value::Null);
    assert_eq!(last_state(run.succeeded())["bookmarks"].as_object().unwrap().len(), 300);
    let bytes = messages(&run, "STATE").iter().map(|it| it.to_string().len()).collect_vec();
    assert!(bytes.iter().sum::<usize>() < 2 * bytes.last().unwrap(), "{bytes:?}");
}

fn wrong_choices_name_their_cause(db: &Database) {
    create_t(db, 1);
    let tap = Connector::of(db);
    for (choices, cause) in [
        (json!({"replication-method": "LOG_BASED"}), "must be FULL_TABLE or INCREMENTAL"),
        (json!({"replication-method": "INCREMENTAL"}), "has no cursor"),
        (json!({"replication-key": "V"}), r#"no column "V""#),
        (json!({"key-properties": ["absent"]}), r#"no column "absent""#),
    ] {
        let mut catalog = tap.singer_catalog();
        choose(&mut catalog, 0, 0, choices);
        assert_contains(&tap.singer(&catalog, &Value::Null).failure(), &[cause]);
    }
}

fn sql_server_is_a_tap() {
    let (_server, tap) = Connector::on_stand_in();
    assert_eq!(ids(&tap.singer(&tap.singer_catalog(), &Value::Null)), [1, 2, 3, 4]);
}
