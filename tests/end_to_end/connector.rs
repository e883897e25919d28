//! The connector against a database, in both codecs.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::flow::{CODECS, Codec, Request, discovered, failure, logs};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [
                a_conversation_gives_the_bindings_of_the_command_line,
                validate_ignores_filters_and_keeps_the_order,
                validate_reports_every_problem_at_once,
                validate_refuses_bad_resources,
            ]
        ),
        on_any_postgres![a_slow_discovery_logs_its_progress, only_json_carries_a_reply_past_64_mib],
    ])
}

fn resource(db: &Database, table: &str) -> Value {
    json!({"namespace": db.schema(), "stream": table})
}

fn a_conversation_gives_the_bindings_of_the_command_line(db: &Database) {
    db.run(
        "CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE loose (v int);
         CREATE TABLE renamed (id int PRIMARY KEY, _meta date)",
    );
    let expected = db.discover(&[]);
    let resources = expected.0.iter().map(|binding| binding["resourceConfig"].clone()).collect();
    let config = db.config(json!({}));
    let requests = [
        Request::Spec,
        Request::Discover(config.clone()),
        Request::Validate(config, resources),
        Request::Apply,
    ];

    for codec in CODECS {
        let run = codec.converse(db.server.engine, &requests);
        let [spec, discovery, validation, applied] = &codec.decode(&run.succeeded().stdout)[..]
        else {
            panic!("there must be four replies");
        };
        assert!(spec.get("spec").is_some() && applied.get("applied").is_some());
        assert_eq!(discovered(discovery), expected);
        assert_eq!(validation["validated"]["bindings"].as_array().unwrap().len(), 3);
        assert_eq!(logs(&run).into_iter().map(|(level, _)| level).unique().collect_vec(), ["info"]);
    }

    let mut quiet = sql_discover();
    quiet.args(["connector", db.server.engine.name()]).env("LOG_LEVEL", "error");
    assert_eq!(Run::of(&mut quiet, &Codec::Json.encode(&requests)).succeeded().stderr, "");
}

fn validate_ignores_filters_and_keeps_the_order(db: &Database) {
    let names = (0..230).rev().map(|n| format!("t{n}")).collect_vec();
    db.run(&names.iter().map(|name| format!("CREATE TABLE {name} (id int);")).join(""));
    let config = db.config(json!({"discoveryFilters": {"include_schemas": ["elsewhere"], "exclude_table_patterns": [".*"]}}));
    let request =
        [Request::Validate(config, names.iter().map(|name| resource(db, name)).collect())];

    let paths = names.iter().map(|name| json!({"resourcePath": [db.schema(), name]})).collect_vec();
    for codec in CODECS {
        let run = codec.converse(db.server.engine, &request);
        assert_eq!(
            codec.decode(&run.succeeded().stdout),
            [json!({"validated": {"bindings": paths}})]
        );
    }
}

fn validate_reports_every_problem_at_once(db: &Database) {
    let login = db.create_login();
    let longest = "x".repeat(63);
    db.run(&format!(
        "CREATE TABLE fine (id int); CREATE TABLE locked (id int); CREATE TABLE {longest} (id int)"
    ));
    db.run(&format!("GRANT SELECT ON fine TO {login}; GRANT SELECT ON {longest} TO {login}"));
    db.run(&format!("GRANT INSERT ON locked TO {login}"));

    let too_long = format!("{longest}yz");
    let resources =
        ["fine", "locked", "gone", "FINE", "nul\0'", &too_long].map(|name| resource(db, name));
    let request =
        [Request::Validate(db.config(json!({"user": login, "password": login})), resources.into())];
    for codec in CODECS {
        let run = codec.converse(db.server.engine, &request);
        let message = failure(&run);
        assert_contains(
            &message,
            &["5 of 6", ".locked cannot be read", "SELECT", ".gone does not exist", ".FINE", "yz"],
        );
        assert!(!message.contains(".fine") && run.stdout.is_empty(), "{message}");
    }
}

fn validate_refuses_bad_resources(db: &Database) {
    for (resources, expected) in [
        (vec![resource(db, "t"), json!({"stream": "t"})], "bindings[1]: namespace is required"),
        (vec![resource(db, "t"), resource(db, "t")], "only one binding"),
    ] {
        let run = Codec::Json
            .converse(db.server.engine, &[Request::Validate(db.config(json!({})), resources)]);
        assert_contains(&failure(&run), &[expected]);
    }
}

fn a_slow_discovery_logs_its_progress(db: &Database) {
    db.create_tables(2);
    let tap = Tap::new(db.port(), |_, piece, _| {
        if !occurrences(piece, "FROM pg_index").is_empty() {
            std::thread::sleep(std::time::Duration::from_secs(4));
        }
        Then::GoOn
    });
    let run = Codec::Protobuf
        .converse(Engine::Postgres, &[Request::Discover(db.config(tap.settings("1m")))]);
    assert_eq!(logs(run.succeeded())[1], ("info".into(), "discovered 1 of 2 tables".into()));
}

fn only_json_carries_a_reply_past_64_mib(db: &Database) {
    db.run(
        "DO $$ BEGIN FOR n IN 1..65 LOOP
             EXECUTE format('CREATE TABLE t%s (); COMMENT ON TABLE t%1$s IS %L', n, repeat('x', 1 << 20));
         END LOOP; END $$",
    );
    let request = [Request::Discover(db.config(json!({})))];

    let refused = Codec::Protobuf.converse(db.server.engine, &request);
    assert_contains(&failure(&refused), &["64 MiB", r#""public" (65 tables)"#, "include_schemas"]);
    assert_eq!(refused.stdout, b"");

    let spooled = Codec::Json.converse(db.server.engine, &request);
    assert_eq!(spooled.text().matches("recommendedName").count(), 65);
    assert!(spooled.text().ends_with("}]}}\n"));

    let mut command = sql_discover();
    command.args(["connector", "postgres"]).env("TMPDIR", "/nonexistent");
    let without_room = Run::of(&mut command, &Codec::Json.encode(&request));
    assert_contains(&failure(&without_room), &["writable /tmp"]);
    assert_eq!(without_room.stdout, b"");
}
