//! Paging loses and repeats no row, whatever the key.

use itertools::Itertools;
use serde_json::json;

use crate::support::admin::Admin;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{Codec, failure};
use crate::support::server::{Engine, Server};
use crate::support::{assert_contains, on_servers};

/// More than a first page.
const ROWS: u64 = 1500;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [a_capture_resumes_after_any_page_on_any_key]),
        on_servers(
            &name_of!(rows_that_only_an_index_tells_apart_share_a_page),
            &[Engine::Postgres],
            has_icu,
            rows_that_only_an_index_tells_apart_share_a_page,
        ),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [a_key_that_cannot_be_written_exactly_is_an_error]
        ),
    ])
}

fn has_icu(server: &Server) -> bool {
    !Admin::connect(server.engine, &server.url)
        .run("SELECT 1 FROM pg_collation WHERE collname = 'und-x-icu'")
        .is_empty()
}

/// The definition of a key's columns, and their values for row `n`.
fn keys(db: &Database) -> Vec<(&'static str, &'static str)> {
    match db.server.engine {
        Engine::Postgres => vec![
            ("a int, b text", r"n % 3, 'it''s \' || n"),
            ("a text COLLATE \"C\"", "CASE n % 2 WHEN 0 THEN 'a' ELSE 'B' END || n"),
            (
                "a text COLLATE \"und-x-icu\"",
                "CASE n % 3 WHEN 0 THEN 'é' WHEN 1 THEN 'E' ELSE '😀' END || n",
            ),
            ("a citext", "CASE n % 2 WHEN 0 THEN 'a' ELSE 'B' END || n"),
            ("a boolean, b citext", "n % 5 = 0, CASE n % 2 WHEN 0 THEN 'a' ELSE 'B' END || n"),
            ("a bytea", "decode(md5(n::text), 'hex')"),
            ("a uuid", "md5(n::text)::uuid"),
            ("a timestamptz", "'2024-01-01'::timestamptz + n * interval '1 microsecond'"),
            ("a real", "n / 7.0"),
            ("a numeric", "1e40 + n / 1000.0"),
            ("a char(9), b interval", "n % 2, n * interval '1.5 hours'"),
            ("a size, b sized, c int", "'small', (ARRAY['small', 'large'])[n % 2 + 1]::size, n"),
        ],
        Engine::Mysql => {
            let mut keys = vec![
                ("a int, b varchar(20)", r"n % 3, CONCAT('it''s \\', n)"),
                (
                    "a varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci",
                    "CONCAT(ELT(n % 3 + 1, 'é', 'B', '😀'), n)",
                ),
                (
                    "a varchar(9) CHARACTER SET latin1 COLLATE latin1_german2_ci",
                    "CONCAT(ELT(n % 3 + 1, 'ö', 'A', 'z'), n)",
                ),
                (
                    "a varchar(9) CHARACTER SET utf16 COLLATE utf16_general_ci",
                    "CONCAT(ELT(n % 2 + 1, 'a', 'B'), n)",
                ),
                ("a binary(16)", "UNHEX(LEFT(SHA2(n, 256), 32))"),
                ("a datetime(6)", "'2024-01-01' + INTERVAL n MICROSECOND"),
                ("a timestamp(3)", "'2024-01-01' + INTERVAL n * 1000 MICROSECOND"),
                ("a time", "SEC_TO_TIME(n * 600 - 500000)"),
                ("a float", "16777216 - n"),
                ("a double", "n / 7e0"),
                ("a bigint unsigned", "18446744073709551615 - CAST(n AS UNSIGNED)"),
                (
                    "a decimal(65,30)",
                    "10000000000000000000000000000000000 + n * 0.000000000000000000000000000001",
                ),
                ("a enum('z','m','a'), b bit(16)", "n % 3 + 1, n"),
                ("a set('z','a'), b year, c int", "n % 4, 0, n"),
            ];
            keys.extend(
                (db.server.product == "mariadb")
                    .then_some(("a uuid", "LEFT(CONCAT(LEFT(MD5(n), 12), '4aaa8', MD5(-n)), 32)")),
            );
            keys
        }
        Engine::SqlServer => vec![
            ("a int, b nvarchar(20)", "n % 3, CONCAT(N'it''s ', n)"),
            (
                "a varchar(9) COLLATE SQL_Latin1_General_CP1_CS_AS",
                "CONCAT(CASE n % 3 WHEN 0 THEN 'a-' WHEN 1 THEN 'a' ELSE 'B' END, n)",
            ),
            ("a varbinary(9)", "CAST(n * 70001 AS varbinary(4))"),
            ("a uniqueidentifier", "NEWID()"),
            ("a datetime", "DATEADD(millisecond, n * 10 + 3, CAST('2024-01-01' AS datetime))"),
            ("a datetime2(6)", "DATEADD(millisecond, n, CAST('2024-01-01' AS datetime2))"),
            ("a bit, b date", "n % 2, DATEADD(day, n, CAST('2024-01-01' AS date))"),
            ("a real", "n / 7.0"),
            ("a money", "n / 100.0"),
            ("a decimal(38,10)", "n + 0.0000000001"),
        ],
    }
}

fn a_capture_resumes_after_any_page_on_any_key(db: &Database) {
    db.run(match db.server.engine {
        Engine::Postgres => "CREATE EXTENSION citext; CREATE TYPE size AS ENUM ('small', 'large'); CREATE DOMAIN sized AS size",
        Engine::Mysql => "SET NAMES utf8mb4",
        Engine::SqlServer => "SET NOCOUNT ON",
    });
    db.create_numbers(ROWS);
    let wide_set = format!("a set('{}')", (0..64).map(|n| format!("m{n}")).format("','"));
    let mut keys = keys(db)
        .into_iter()
        .map(|(columns, values)| (columns, values, names(columns)))
        .collect_vec();
    if db.server.engine == Engine::Postgres && !has_icu(&db.server) {
        keys.retain(|(columns, ..)| !columns.contains("icu"));
    }
    if db.server.engine == Engine::Mysql {
        keys.push((
            "a text CHARACTER SET latin1",
            "CONCAT(REPEAT('x', 2000), n)",
            "a(2010)".into(),
        ));
        keys.push((&wide_set, "9223372036854775808 + CAST(n AS UNSIGNED)", "a".into()));
    }
    if db.server.product == "mariadb" {
        let by_case = "CONCAT(n DIV 3, ELT(n % 3 + 1, 'ab', 'Ab', 'aB'))";
        // The first page ends on `b` or on `b` and a tab, which the index has the other way round.
        let padded = r"CASE n WHEN 1000 THEN 'b' WHEN 1001 THEN 'b\t' ELSE CONCAT(IF(n < 1000, 'a', 'c'), n) END";
        keys.push(("a char(8) COLLATE utf8mb4_nopad_bin", padded, "a".into()));
        keys.push(("a text COLLATE utf8mb4_uca1400_as_cs", by_case, "a(20)".into()));
        keys.push(("a varchar(3000) COLLATE utf8mb4_uca1400_as_cs", by_case, "a(20)".into()));
    }
    for (table, (columns, values, key)) in keys.iter().enumerate() {
        db.run(&format!("CREATE TABLE t{table:02} (n int, {columns}, PRIMARY KEY ({key}))"));
        db.run(&format!("INSERT INTO t{table:02} SELECT n, {values} FROM numbers"));
    }

    let bindings = db.discover(&["--table-pattern", r"t\d+"]).0;
    for (binding, (columns, ..)) in bindings.chunks(1).zip_eq(keys) {
        let mut capture =
            Capture::new(db.server.engine, db.config(json!({"timezone": "UTC"})), binding);
        capture.codec = Codec::Protobuf;
        let runs =
            std::iter::repeat_with(|| capture.run(1)).take(9).take_while(|&kept| kept > 0).count();
        let numbers = capture.documents[0].iter().map(|document| document["n"].as_u64().unwrap());
        assert!(
            runs == 2 && numbers.sorted().eq(1..=ROWS),
            "{columns}: {} rows in {runs} runs",
            capture.documents[0].len()
        );
    }
}

fn names(columns: &str) -> String {
    columns.split(", ").map(|column| &column[..1]).join(", ")
}

fn rows_that_only_an_index_tells_apart_share_a_page(db: &Database) {
    db.run(
        "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
         CREATE TABLE t (a text COLLATE blind NOT NULL); CREATE UNIQUE INDEX ON t (a COLLATE \"C\");
         INSERT INTO t SELECT n || letter FROM generate_series(1, 400) n, unnest('{a,A,á}'::text[]) letter",
    );
    assert_eq!(
        db.command(&["read"]).json_lines().iter().map(|row| &row["a"]).unique().count(),
        1200
    );
}

fn a_key_that_cannot_be_written_exactly_is_an_error(db: &Database) {
    let cases: &[_] = match db.server.engine {
        Engine::Postgres => &[
            ("date", "'infinity'"),
            ("timestamp", "'0001-01-01 BC'"),
            ("time", "'24:00'"),
            ("tsquery", "'a & (b & c)'"),
        ],
        _ => &[
            ("date", "'2024-00-00'"),
            ("datetime", "'2024-03-31 02:30:00'"),
            ("enum('', 'a')", "'invalid'"),
            ("enum('a', 'a')", "2"),
            ("set('', 'a')", "1"),
            // The same character as 0xFA5C.
            ("varchar(9) CHARACTER SET cp932", "_cp932 X'ED40'"),
        ],
    };
    db.try_run("SET sql_mode = ''").ok();
    let settings = json!({"timezone": "Europe/Paris"});
    for (ty, value) in cases {
        db.run(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t (at {ty} PRIMARY KEY); INSERT INTO t VALUES ({value})"));
        let expected = [".t", "key column \"at\"", "share a key"];
        assert_contains(db.configured(settings.clone(), &["read"]).error(), &expected);
        let capture =
            Capture::new(db.server.engine, db.config(settings.clone()), &db.discover(&[]).0);
        assert_contains(&failure(&capture.open()), &expected);
        let verified = db.configured(settings.clone(), &["verify"]);
        assert_contains(verified.findings(), &["at: exactKey"]);
    }
}
