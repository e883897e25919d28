//! Databases that are not in UTF-8, some of which can hold bytes with no form in Unicode.

use serde_json::json;

use crate::rows::read::without_meta;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres],
        [
            a_stray_byte_costs_one_character,
            a_stray_byte_in_a_key_or_a_name_is_an_error,
            a_key_with_a_twin_in_unicode_is_an_error,
            names_and_keys_need_not_be_ascii,
        ]
    )
}

/// Each with a byte that is no character in it.
const LAX_ENCODINGS: [(&str, &str); 2] = [("SQL_ASCII", r"\xe9"), ("WIN1252", r"\x81")];

fn database_in(encoding: &str, beside: &Database) -> Database {
    let options = format!("ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0");
    Database::create_with(&beside.server, &format!("{}{encoding}", beside.name), &options)
}

/// A query must be valid text, so the server itself puts the byte in place of each `?`.
fn run_with(byte: &str, db: &Database, sql: &str) {
    db.run(&format!("DO $$ BEGIN EXECUTE replace($sql${sql}$sql$, '?', E'{byte}'); END $$"));
}

fn a_stray_byte_costs_one_character(db: &Database) {
    for (encoding, byte) in LAX_ENCODINGS {
        let db = database_in(encoding, db);
        run_with(
            byte,
            &db,
            r#"CREATE TYPE pair AS (a text, b int); CREATE TYPE mood AS ENUM ('so?');
               CREATE TABLE "unwanted?" (id int);
               CREATE TABLE t (id int PRIMARY KEY, v varchar(4), list text[], pair pair, doc json, mood mood, "gone?" int);
               COMMENT ON TABLE t IS 'caf?';
               INSERT INTO t VALUES (1, 'caf?', '{é,?}', '(?,)', '{"?": 1}', 'so?'), (2, NULL, NULL, NULL, NULL, NULL)"#,
        );
        let run = |command| {
            db.command(&[command, "--table-pattern", "t", "--exclude-column-pattern", "gone."])
        };
        assert_contains(run("discover").text(), &["caf\u{fffd}"]);
        let plain =
            db.command(&["read", "--plain", "--table-pattern=t", "--exclude-column-pattern=gone."]);
        let stand_in = if encoding == "SQL_ASCII" { '\u{10FEE9}' } else { '\u{10FE81}' };
        assert_eq!(plain.json_lines()[0]["v"], format!("caf{stand_in}"));
        assert_contains(run("describe").text(), &["caf\u{fffd}"]);
        assert_eq!(
            without_meta(run("read").json_lines()),
            [
                json!({
                    "id": 1, "v": "caf\u{fffd}", "list": ["é", "\u{fffd}"], "mood": "so\u{fffd}",
                    "pair": {"a": "\u{fffd}", "b": null}, "doc": {"\u{fffd}": 1},
                }),
                json!({"id": 2, "v": null, "list": null, "mood": null, "pair": null, "doc": null}),
            ]
        );
        assert_eq!(run("verify").text(), "");
    }
}

fn a_stray_byte_in_a_key_or_a_name_is_an_error(db: &Database) {
    for (encoding, byte) in LAX_ENCODINGS {
        let db = database_in(encoding, db);
        run_with(
            byte,
            &db,
            r#"CREATE TABLE keyed (id text PRIMARY KEY); INSERT INTO keyed VALUES ('caf?');
               CREATE TABLE "named?" (id int); CREATE TABLE holder ("column?" int)"#,
        );
        let error = |command, table| db.command(&[command, "--table-pattern", table]).failure();
        assert_contains(&error("read", "keyed"), &["public.keyed", "key column \"id\""]);
        assert_contains(&error("discover", "named."), &["named\u{fffd}"]);
        assert_contains(&error("discover", "holder"), &["public.holder", "column\u{fffd}"]);
    }
}

fn a_key_with_a_twin_in_unicode_is_an_error(db: &Database) {
    let db = database_in("EUC_JP", db);
    db.run("CREATE TABLE t (k text PRIMARY KEY); INSERT INTO t VALUES ('≒')");
    assert_eq!(db.command(&["read"]).json_lines()[0]["k"], "≒");
    db.run(r"INSERT INTO t SELECT convert_from(k, 'EUC_JP') FROM unnest('{\\xa2e2,\\xadf0}'::bytea[]) k ON CONFLICT DO NOTHING");
    assert_contains(&db.command(&["read"]).failure(), &["public.t", "key column \"k\""]);
}

fn names_and_keys_need_not_be_ascii(db: &Database) {
    for encoding in ["SQL_ASCII", "WIN1252", "LATIN1"] {
        let db = database_in(encoding, db);
        db.run(
            "CREATE SCHEMA été; CREATE TABLE été.café (clé text PRIMARY KEY);
             INSERT INTO été.café VALUES ('à'), ('é'), ('ÿ')",
        );
        let pages_of_one = json!({"advanced": {"backfill_chunk_size": 1}});
        let rows = db.configured(pages_of_one, &["read", "--include-schema", "été"]).json_lines();
        assert_eq!(rows[0]["_meta"]["source"]["table"], "café");
        assert_eq!(without_meta(rows), ["à", "é", "ÿ"].map(|key| json!({"clé": key})));
    }
}
