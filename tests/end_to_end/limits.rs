//! Large inputs work up to the stated limits, and are refused past them.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::support::bindings::columns;
use crate::support::database::Database;
use crate::support::flow::{CODECS, Request, failure};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres, Engine::Mysql], [the_widest_table_and_a_huge_enum_work]),
        on_servers!(
            [Engine::Postgres],
            [a_megabyte_comment_arrives_whole, ten_thousand_patterns_work]
        ),
        offline![filters_past_their_limits_are_refused, huge_and_deep_inputs_are_refused],
    ])
}

fn the_widest_table_and_a_huge_enum_work(db: &Database) {
    let names = (0..1600).rev().map(|n| format!("c{n}")).collect_vec();
    let wide = names.iter().map(|name| format!("{name} int")).join(",");
    let labels = (0..10_000).map(|n| format!("'{n:x}'")).join(",");
    db.run(&match db.server.engine {
        Engine::Postgres => format!("CREATE TABLE a ({wide}); CREATE TYPE e AS ENUM ({labels}); CREATE TABLE b (c e NOT NULL)"),
        _ => format!("CREATE TABLE a ({wide}) ENGINE = MyISAM; CREATE TABLE b (c enum({labels}) NOT NULL)"),
    });

    let bindings = db.discover(&[]);
    assert_eq!(columns(&bindings.0[0]), names);
    let column = &bindings.0[1]["documentSchema"]["properties"]["c"];
    assert_eq!(column["type"], "string");
    assert_eq!(
        column["enum"].as_array().map(Vec::len),
        (db.server.engine == Engine::Mysql).then_some(10_001)
    );
}

fn a_megabyte_comment_arrives_whole(db: &Database) {
    let comment = "é\"\n".repeat(1 << 18);
    db.run(&format!("CREATE TABLE t (c int); COMMENT ON COLUMN t.c IS '{comment}'"));
    assert!(db.discover(&[]).0[0]["documentSchema"]["properties"]["c"]["description"] == comment);
}

fn ten_thousand_patterns_work(db: &Database) {
    db.create_tables(2);
    let patterns = (1..=10_000).map(|n| format!("t{n:03}")).collect_vec();
    let run =
        db.configured(json!({"discoveryFilters": {"table_patterns": patterns}}), &["tables", "-q"]);
    assert_eq!(run.text(), "public.t001\n");
}

fn filters_past_their_limits_are_refused() {
    for (patterns, expected) in [
        ((0..10_001).map(|n| format!("t{n}")).collect_vec(), "more than 10000 entries"),
        (vec!["a".repeat(2 << 20)], "too large to compile"),
        (vec![r"\w".repeat(100_000)], "too large to compile"),
        (vec!["((a{999}){999}){999}".into()], "too large to compile"),
        (vec![format!("{}a{}", "(".repeat(5000), ")".repeat(5000))], "nested"),
    ] {
        let config = json!({"address": "/nonexistent.sock", "user": "me", "discoveryFilters": {"table_patterns": patterns}});
        let run = Run::with_config(Engine::Postgres, config.to_string().as_bytes(), &["tables"]);
        assert_contains(run.error(), &["table_patterns: ", expected]);
    }
}

fn huge_and_deep_inputs_are_refused() {
    let file = |text: &str| Run::with_config(Engine::Postgres, text.as_bytes(), &["tables"]);
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_contains(file(&deep).error(), &["line 1"]);
    assert_contains(file(&"#".repeat(17 << 20)).error(), &["larger than 16 MiB"]);
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, vec![format!("*a{n}"); 9].join(","));
    assert_contains(
        file(&format!("a0: &a0 x\n{}", (0..12).map(level).join(""))).error(),
        &["cannot read"],
    );

    let connector =
        |input: &[u8]| failure(&Run::of(sql_discover().args(["connector", "postgres"]), input));
    assert_contains(
        &connector(format!(r#"{{"discover":{{"config":{deep}}}}}"#).as_bytes()),
        &["recursion limit"],
    );
    assert_contains(&connector(&vec![b'x'; 129 << 20]), &["larger than 128 MiB"]);
    assert_contains(&connector(&[0xFF, 0xFF, 0xFF, 0x07, 1]), &["ends after 1 of"]);

    let nested = (0..200).fold(Value::Null, |inner, _| json!([inner]));
    for codec in CODECS {
        assert_contains(
            &failure(&codec.converse(Engine::Postgres, &[Request::Discover(nested.clone())])),
            &["recursion limit"],
        );
    }
}
