//! What Flow's runtime needs of a capture, beyond its rows.

use itertools::Itertools;
use serde_json::{Value, json};

use super::capture::capture;
use crate::support::assert_contains;
use crate::support::bindings::validator;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{CODECS, failure, logs};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [
                every_open_sends_every_schema,
                skip_backfills_withholds_rows,
                a_table_that_was_gone_is_read_whole,
                a_revoked_column_is_not_left_out_silently
            ]
        ),
        on_any_postgres![
            only_declared_types_are_sourced,
            a_bookmark_holds_for_one_generation,
            the_state_of_old_bindings_is_cleared,
            settings_that_cannot_be_honoured_are_refused,
            json_that_flow_refuses_is_mended,
            a_document_that_is_too_large_names_its_column,
        ],
    ])
}

fn warnings(capture: &Capture) -> String {
    let logs = logs(capture.open().succeeded());
    logs.into_iter().filter(|(level, _)| level == "warn").map(|(_, message)| message).join("\n")
}

fn counts(capture: &Capture) -> Vec<usize> {
    capture.documents.iter().map(Vec::len).collect()
}

fn every_open_sends_every_schema(db: &Database) {
    db.create_tables(3);
    db.run("INSERT INTO t000 VALUES (1, '02134')");
    for codec in CODECS {
        let mut capture = Capture { codec, ..capture(db) };
        capture.bindings[1]["resourceConfig"]["mode"] = "Only Changes".into();
        for _ in 0..2 {
            capture.schemas.fill(Value::Null);
            capture.run(usize::MAX);
            for schema in &capture.schemas {
                assert_eq!(
                    schema["properties"]["note"],
                    json!({"type": ["string", "null"], "maxLength": 9})
                );
            }
        }
        assert!(validator(&capture.schemas[0]).is_valid(&capture.documents[0][0]));
    }

    let mut finished = capture(db);
    finished.run(usize::MAX);
    db.run("DROP TABLE t002");
    assert_contains(&warnings(&finished), &["not told the schema", ".t002 does not exist"]);
}

fn a_table_that_was_gone_is_read_whole(db: &Database) {
    let create =
        |rows| db.run(&format!("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES {rows}"));
    create("(1), (2)");
    let mut capture = capture(db);
    capture.config = db.config(json!({"advanced": {"cursors": ["id"]}}));
    capture.run(usize::MAX);
    db.run("DROP TABLE t");
    let failed = capture.open();
    assert_contains(&failure(&failed), &["does not exist"]);
    capture.commit(capture.codec.decode(&failed.stdout), usize::MAX);
    create("(0), (9)");
    capture.run(usize::MAX);
    assert_eq!(capture.documents[0].iter().map(|it| &it["id"]).collect_vec(), [1, 2, 0, 9]);
}

fn a_revoked_column_is_not_left_out_silently(db: &Database) {
    db.create_tables(1);
    let (mut capture, login) = (capture(db), db.create_login());
    capture.config = db.config(json!({"user": login, "password": login}));
    db.run(&format!("GRANT SELECT (note) ON t000 TO {login}"));
    assert_contains(&failure(&capture.open()), &["/id", "grant SELECT"]);

    db.run(&format!(
        "REVOKE SELECT (note) ON t000 FROM {login}; GRANT SELECT (id) ON t000 TO {login}"
    ));
    assert_contains(
        &warnings(&capture),
        &[".t000 has columns that this login cannot", "grant SELECT"],
    );

    db.run("ALTER TABLE t000 DROP COLUMN note");
    assert_eq!(warnings(&capture), "");
}

fn only_declared_types_are_sourced(db: &Database) {
    db.run("CREATE TABLE t (id real PRIMARY KEY, days date[], body jsonb, bodies json[], secret varchar(3), nested int)");
    let mut capture = capture(db);
    capture.bindings[0]["resourceConfig"]["fields"] = json!({"nested": "/a/b"});
    let schema = &mut capture.bindings[0]["collection"]["writeSchema"];
    schema["properties"]["a"] = json!({});
    *schema =
        json!({"allOf": [schema], "properties": {"secret": {"redact": {"strategy": "sha256"}}}});
    capture.run(usize::MAX);

    let sourced = &capture.schemas[0]["properties"];
    assert_eq!(
        sourced.as_object().unwrap().keys().collect_vec(),
        ["id", "days", "secret", "a", "_meta"]
    );
    assert_eq!(sourced["id"], json!({"type": "string", "format": "number"}));
    assert_eq!(sourced["days"]["items"], json!({"type": ["string", "null"], "format": "date"}));
    assert_eq!(sourced["a"]["properties"], json!({"b": {"type": ["integer", "null"]}}));
    assert_eq!(sourced["secret"]["allOf"], json!([false]));
    assert_eq!(sourced["secret"]["anyOf"].as_array().unwrap().len(), 2);
}

fn a_bookmark_holds_for_one_generation(db: &Database) {
    db.create_numbers(1);
    for codec in CODECS {
        let mut capture = Capture { codec, ..capture(db) };
        let released = json!({"version": 1, "rows": 1, "key": [["n", "integer"]], "collations": [], "after": ["1"], "done": true});
        capture.state = json!({"bindings": {"numbers": released}});
        for (generation, rows) in [("a/1", 0), ("a/1", 0), ("a/2", 1), ("a/2", 1), ("a_v2/2", 2)] {
            capture.bindings[0]["collection"]["partitionTemplate"] = json!({"name": generation});
            capture.run(usize::MAX);
            assert_eq!(counts(&capture), [rows], "{generation}");
        }
    }
}

fn the_state_of_old_bindings_is_cleared(db: &Database) {
    db.create_tables(2);
    let mut capture =
        Capture { state: json!({"bindingStateV1": "another connector's"}), ..capture(db) };
    capture.run(usize::MAX);
    for left in [&["t000"][..], &[]] {
        capture.bindings.pop();
        capture.run(usize::MAX);
        assert_eq!(capture.state["bindings"].as_object().unwrap().keys().collect_vec(), left);
    }
    assert_eq!(capture.state["bindingStateV1"], "another connector's");
}

fn json_that_flow_refuses_is_mended(db: &Database) {
    let deep = "[".repeat(1100) + &"]".repeat(1100);
    db.run(&format!(
        r#"CREATE TABLE t (id int PRIMARY KEY, sound json, huge jsonb, halves json[], deep json);
           INSERT INTO t SELECT n, '[1e308, "\ud83d\ude00"]', '1e400', ARRAY['"a\ud800"'::json], '{deep}' FROM generate_series(1, 2) n"#
    ));
    let mut capture = capture(db);
    let said = warnings(&capture);
    assert_eq!(said.lines().count(), 3, "{said}");
    assert_contains(&said, &["\"huge\" of public.t", "\"halves\"", "\"deep\""]);

    capture.run(usize::MAX);
    let document = &capture.documents[0][1];
    assert_eq!(document["sound"][1], "😀");
    assert_eq!(document["huge"], format!("1{}", "0".repeat(400)));
    assert_eq!(document["halves"], json!(["a\u{FFFD}"]));
    assert_eq!(document["deep"].to_string().replace('"', ""), deep);
    assert_contains(db.command(&["read"]).text(), &[r#"["a\ud800"]"#, &deep, r#""huge":10000"#]);
}

fn a_document_that_is_too_large_names_its_column(db: &Database) {
    db.run(
        "CREATE TABLE big (id int PRIMARY KEY, scan bytea, note text); CREATE TABLE small AS SELECT 1 AS n;
         INSERT INTO big VALUES (1, repeat('x', 48 << 20)::bytea, 'a')",
    );
    let mut capture = capture(db);
    let run = capture.open();
    assert_contains(
        &failure(&run),
        &["public.big", "column \"scan\"", "64 MiB", "exclude_column_patterns"],
    );
    capture.commit(capture.codec.decode(&run.stdout), usize::MAX);
    assert_eq!(counts(&capture), [0, 1]);
}

fn skip_backfills_withholds_rows(db: &Database) {
    db.create_tables(2);
    db.run("INSERT INTO t000 (id) VALUES (1); INSERT INTO t001 (id) VALUES (1)");
    let mut capture = capture(db);
    let named = format!("other.t000, {}.T001", db.schema());
    for (skipped, rows) in [("*.*", [0, 0]), (&named, [1, 0]), ("", [1, 1])] {
        capture.config["advanced"] = json!({"skip_backfills": skipped});
        assert_eq!(warnings(&capture).contains("t001 is skipped"), rows[1] == 0);
        capture.run(usize::MAX);
        assert_eq!(counts(&capture), rows);
    }
    capture.config["advanced"] = json!({"skip_backfills": "*.*, shop.*"});
    assert_eq!(warnings(&capture).matches("names no bound table").count(), 1);
    for slip in ["$.t00", "$.t*", "\"$\".\"t001\""] {
        capture.config["advanced"] = json!({"skip_backfills": slip.replace('$', db.schema())});
        assert_contains(&failure(&capture.open()), &["would be sent", "allow_unmatched"]);
    }
    capture.config["advanced"] = json!({"skip_backfills": "t000"});
    assert_contains(&failure(&capture.open()), &["skip_backfills", "schema.table"]);

    let read = db.configured(json!({"advanced": {"skip_backfills": "*.*"}}), &["read"]);
    assert_eq!(read.json_lines().len(), 2);
    assert_contains(&read.stderr, &["warning: skip_backfills"]);
}

fn settings_that_cannot_be_honoured_are_refused(db: &Database) {
    db.create_numbers(1);
    let open = |advanced: Value, of_resource: Value| {
        let mut capture = capture(db);
        capture.config["advanced"] = advanced;
        capture.bindings[0]["resourceConfig"]["advanced"] = of_resource;
        capture.open()
    };
    let flags = [
        "no_flatten_arrays",
        "multidimensional_arrays",
        "no_date_as_date",
        "no_time_as_time",
        "tinyint1_as_bool",
    ];
    for flag in flags {
        let run = open(json!({"feature_flags": format!("other,{flag}")}), Value::Null);
        assert_contains(&failure(&run), &[&format!("{flag} in advanced.feature_flags")]);
    }
    assert_contains(
        &failure(&open(json!({"min_backfill_xid": "7"}), Value::Null)),
        &["min_backfill_xid"],
    );

    let harmless = json!({"feature_flags": "tinyint1_as_bool,no_tinyint1_as_bool,flatten_arrays", "min_backfill_xid": ""});
    open(harmless, json!({"additional_backfill_filter": ""})).succeeded();
}
