//! Configuration files as people save them.

use itertools::Itertools;
use libtest_mimic::Trial;
use serde_json::json;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, failure};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tools::{self, Workshop, needing};

pub fn trials() -> Vec<Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres],
            [every_way_of_saving_gives_the_same_bindings, misplaced_filters_are_refused]
        ),
        offline![no_output_replaces_the_configuration],
        needing(&["sops", "age-keygen"], on_servers!([Engine::Postgres], [sops_decrypts_a_file])),
        offline![unreadable_files_name_their_cause, an_encrypted_file_is_named_as_such],
    ])
}

fn no_output_replaces_the_configuration() {
    let (workshop, config) = (Workshop::new(), r#"{"address": "127.0.0.1:1", "user": "me"}"#);
    workshop.write("source", config);
    let [path, other_spelling] = ["source", "./source"].map(|name| workshop.path(name));
    for command in ["discover", "describe", "read"] {
        let args = [command, "--engine", "postgres", "--config", &path, "-o", &other_spelling];
        assert_contains(Run::of(sql_discover().args(args), b"").error(), &["the file of --config"]);
    }
    assert_eq!(workshop.read("source"), config);
}

fn every_way_of_saving_gives_the_same_bindings(db: &Database) {
    let login = db.create_login();
    db.run(&format!("ALTER USER {login} PASSWORD '0123.50'; CREATE SCHEMA no; CREATE TABLE no.é (); CREATE TABLE t ()"));
    let filters = json!({"include_schemas": ["no"], "table_patterns": ["é"]});
    let config =
        db.config(json!({"user": login, "password": "0123.50", "discoveryFilters": filters}));
    let expected = db.configured(config.clone(), &["discover"]).bindings();
    assert_eq!(expected.tables(), ["no.é"]);

    let yaml = format!(
        "---\n# A comment.\naddress: 127.0.0.1:{}\nuser: {login}\npassword: 0123.50\ndatabase: {}\nadvanced:\n\
         discoveryFilters:\n  include_schemas: no\n  table_patterns:\n  - é\n  include_views: No\n",
        db.port(),
        db.name
    );
    for text in [yaml, serde_json::to_string_pretty(&config).unwrap().replace("  ", "\t")] {
        let windows = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect_vec();
        for file in [
            text.into_bytes(),
            windows.clone().into_bytes(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(
                Run::with_config(Engine::Postgres, &file, &["discover"]).bindings(),
                expected
            );
        }
    }
}

fn misplaced_filters_are_refused(db: &Database) {
    let run = db.configured(
        json!({"discovery_filters": {"a": 1}, "include_schemas": ["a"], "timezone": "UTC"}),
        &["tables"],
    );
    assert_contains(
        run.error(),
        &["did you mean discoveryFilters?", "did you mean discoveryFilters.include_schemas?"],
    );
    assert!(!run.stderr.contains("timezone"));

    let renamed = db.configured(json!({"filters": {"include_schemas": ["a"]}}), &["tables"]);
    assert_contains(renamed.error(), &["filters is not a setting", "discoveryFilters"]);
}

fn unreadable_files_name_their_cause() {
    for (file, expected) in [
        (&b""[..], "must hold a mapping"),
        (br#"{"user": "me", /* ours */ "discoveryFilters": {}}"#, "JSON cannot hold comments"),
        (b"- address", "must hold a mapping"),
        (b"user: caf\xE9", "save it as UTF-8"),
        (b"u\0s\0e\0r\0", "save it as UTF-8"),
        (b"address: db\nuser: a\nuser: b", "line 3, column 1: a setting is given twice"),
        (b"address: db\n---\nuser: b", "a second document"),
        (b"address: db\npassword: !abc\n", "line 2"),
        (b"{\"address\": \"db\",", "not valid JSON or YAML"),
    ] {
        assert_contains(
            Run::with_config(Engine::Postgres, file, &["tables"]).error(),
            &["cannot read", expected],
        );
    }
}

fn an_encrypted_file_is_named_as_such() {
    let config = json!({"address": "db", "user": "me", "password": "ENC[AES256_GCM,data:AA==]", "sops": {"version": "3"}});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config.to_string()).unwrap();
    let mut command = sql_discover();
    command
        .env("PATH", "/nonexistent")
        .args(["tables", "--engine", "mysql", "--config"])
        .arg(file.path());
    assert_contains(
        Run::of(&mut command, b"").error(),
        &["encrypted with sops, which is not installed"],
    );
    assert_contains(
        &failure(&Codec::Json.converse(Engine::Mysql, &[Request::Discover(config)])),
        &["still encrypted"],
    );
}

fn sops_decrypts_a_file(db: &Database) {
    db.create_tables(1);
    let workshop = Workshop::new();
    workshop.run("age-keygen", "-o key");
    let recipient = workshop.run("age-keygen", "-y key");
    let config =
        db.config(json!({"password": null, "credentials": {"password_sops": db.url.password()}}));
    workshop.write("plain.json", &config.to_string());

    for format in ["json", "yaml"] {
        let options = format!(
            "--encrypt --age {recipient} --encrypted-suffix _sops --output-type {format} plain.json"
        );
        let encrypted = workshop.run("sops", &options);
        assert!(!encrypted.contains(db.url.password().unwrap()));
        workshop.write("config", &encrypted);
        let with_key = |key| {
            let mut command = sql_discover();
            command.env("PATH", tools::folder()).env("SOPS_AGE_KEY_FILE", workshop.path(key));
            Run::of(
                command.args([
                    "discover",
                    "--engine",
                    "postgres",
                    "--config",
                    &workshop.path("config"),
                ]),
                b"",
            )
        };
        assert_eq!(with_key("key").bindings(), db.discover(&[]));
        assert_contains(with_key("no-key").error(), &["sops could not decrypt it"]);
    }
}
