//! A resource's `fields`, and a collection's own projections.

use serde_json::{Value, json};

use super::read::without_meta;
use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{CODECS, Codec, Request, failure};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![tables_with_different_names_feed_one_shape, validate_refuses_bad_fields]
}

fn tables_with_different_names_feed_one_shape(db: &Database) {
    db.run(
        r#"CREATE TABLE new (id int PRIMARY KEY, "start station id" int, label text, note text);
           CREATE TABLE old (ride int PRIMARY KEY, origin int, label text, note text);
           INSERT INTO new VALUES (1, 10, 'a', 'x'); INSERT INTO old VALUES (2, 20, 'b', 'y')"#,
    );
    let closed =
        |properties: Value| json!({"properties": properties, "additionalProperties": false});
    let start = closed(json!({"station_id": {}, "name": {}}));
    let explicit = |field, ptr| json!({"field": field, "ptr": ptr, "explicit": true});
    let collection = json!({
        "name": "acme/rides",
        "key": ["/id"],
        "writeSchema": closed(json!({"id": {}, "start": start, "note": {}, "_meta": {}})),
        "projections": [
            explicit("start station id", "/start/station_id"),
            explicit("label", "/start/name"),
            explicit("origin", "/overridden"),
            explicit("note", "/has/a/place/of/its/own"),
        ],
    });
    for codec in CODECS {
        let mut capture = Capture {
            codec,
            ..Capture::new(Engine::Postgres, db.config(json!({})), &db.discover(&[]).0)
        };
        for binding in &mut capture.bindings {
            binding["collection"] = collection.clone();
        }
        capture.bindings[1]["resourceConfig"]["fields"] =
            json!({"ride": "/id", "origin": "/start/station_id"});
        capture.run(usize::MAX);
        assert_eq!(
            without_meta(capture.documents.concat()),
            [
                json!({"id": 1, "start": {"station_id": 10, "name": "a"}, "note": "x"}),
                json!({"id": 2, "start": {"station_id": 20, "name": "b"}, "note": "y"}),
            ]
        );

        capture.state = json!({});
        capture.bindings[1]["resourceConfig"]["fields"]["origin"] = "/start/elsewhere".into();
        assert_contains(&failure(&capture.open()), &["public.old", "\"origin\"", "discover again"]);
    }
}

fn validate_refuses_bad_fields(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY, a int, b int, hidden int)");
    let config = db.config(json!({"discoveryFilters": {"exclude_column_patterns": ["hidden"]}}));
    let validate = |fields: &Value| {
        let resource = json!({"namespace": "public", "stream": "t", "fields": fields});
        Codec::Json.converse(Engine::Postgres, &[Request::Validate(config.clone(), vec![resource])])
    };
    validate(&json!({"a": "/b", "b": "/x/~1y", "id": "/hidden"})).succeeded();
    for (fields, expected) in [
        (json!({"A": "/x"}), "no such column"),
        (json!({"hidden": "/x"}), "exclude_column_patterns"),
        (json!({"a": "x"}), "starts with a slash"),
        (json!({"a": ""}), "starts with a slash"),
        (json!({"a": "/x~2"}), "tilde"),
        (json!({"a": null}), "must be text"),
        (json!({"a": "/_meta/op"}), "reserved"),
        (json!({"a": "/b"}), "overlap"),
        (json!({"a": "/x", "b": "/x/y"}), "overlap"),
        (json!({"a": "/id/part"}), "overlap"),
    ] {
        assert_contains(&failure(&validate(&fields)), &[expected]);
    }
}
