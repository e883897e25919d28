//! `diff` on bindings.

use std::fs;

use itertools::Itertools;
use serde_json::Value;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [every_kind_of_change_is_found_and_marked]),
        on_any_postgres![a_baseline_and_bindings_agree_on_a_range_type],
        offline![
            a_saved_file_opens_in_any_form,
            a_file_that_is_not_whole_is_refused,
            an_error_gives_its_line_in_every_form
        ],
    ])
}

fn diff(args: &[&str]) -> Run {
    Run::of(sql_discover().arg("diff").args(args), b"")
}

fn a_baseline_and_bindings_agree_on_a_range_type(db: &Database) {
    db.run("CREATE TYPE span AS RANGE (subtype = int); CREATE TABLE t (id int PRIMARY KEY, a span, b text)");
    let folder = tempfile::tempdir().unwrap();
    let files =
        ["bindings", "baseline"].map(|it| folder.path().join(it).to_str().unwrap().to_owned());
    db.command(&["discover", "-o", &files[0]]).succeeded();
    db.command(&["describe", "--format=json", "-o", &files[1]]).succeeded();
    db.run("ALTER TABLE t ALTER a TYPE int USING 0, ALTER b TYPE span USING NULL");
    let [by_bindings, by_baseline] = files.map(|file| {
        let run = db.command(&["diff", "--policy=flow", "--format=json", &file]);
        let document: Value = serde_json::from_slice(&run.stdout).unwrap();
        let breaking =
            document["changes"].as_array().unwrap().iter().filter(|it| it["breaking"] == true);
        breaking.map(|it| it["column"].to_string()).collect_vec()
    });
    assert_eq!(by_bindings, [r#""a""#]);
    assert_eq!(by_baseline, by_bindings);
}

fn every_kind_of_change_is_found_and_marked(db: &Database) {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] =
        ["old", "new"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    db.run(
        "CREATE TABLE gone (a int NULL); CREATE TABLE same (a int NULL);
         CREATE TABLE t (a int NOT NULL PRIMARY KEY, b int NOT NULL, wider int NULL, narrower varchar(9) NULL, c int NOT NULL, d int NULL)",
    );
    db.command(&["discover", "-o", &old]).succeeded();
    assert_eq!(db.command(&["diff", &old]).text(), "no differences\n");

    db.run("DROP TABLE gone; DROP TABLE t");
    db.run(
        "CREATE TABLE fresh (a int NULL);
         CREATE TABLE t (b int NOT NULL PRIMARY KEY, a int NOT NULL, wider decimal(9,2) NULL, narrower int NULL, c int NULL, e int NULL)",
    );
    let live = db.command(&["diff", "--format", "json", &old]);
    assert_eq!(live.code, Some(1), "{}", live.stderr);
    let document: Value = serde_json::from_slice(&live.stdout).unwrap();
    let summary = |it: &Value| {
        ["table", "change", "column", "breaking"]
            .map(|field| it[field].to_string().replace('"', ""))
            .join(" ")
    };
    assert_eq!(
        document["changes"].as_array().unwrap().iter().map(summary).collect_vec(),
        [
            "fresh table_added null false",
            "gone table_removed null false",
            "t key_changed null true",
            "t column_retyped wider false",
            "t column_retyped narrower true",
            "t nullability_changed c false",
            "t column_added e false",
            "t column_removed d false",
        ]
    );

    db.command(&["discover", "--format", "jsonl", "-o", &new]).succeeded();
    assert_eq!(diff(&["--format", "json", &old, &new]).stdout, live.stdout);
    let configured = db.configured(serde_json::json!({}), &["diff", &old]);
    let text = String::from_utf8(configured.stdout).unwrap();
    assert_contains(
        &text,
        &[
            "breaking    ",
            ".t: key changed from (/a) to (/b)",
            "8 changes, 2 breaking\n",
            "Flow's rules",
        ],
    );
    db.command(&["diff", &old, "--table-pattern", "same"]).succeeded();
    let mistyped = diff(&[&old, &new, "--table-pattern", "smae"]);
    assert_contains(mistyped.error(), &["nothing was compared"]);
    db.command(&["diff", db.url.as_str()]).succeeded();

    for strict in [
        diff(&["--policy", "strict", &old, &new]),
        db.command(&["diff", "--policy", "strict", &old]),
    ] {
        let breaking = strict.findings().lines().filter(|line| line.starts_with("breaking"));
        assert_eq!(
            breaking
                .map(|line| line.split_once('.').unwrap().1.split(" from ").next().unwrap())
                .collect_vec(),
            [
                "gone: table removed",
                "t: key changed",
                "t: column wider retyped",
                "t: column narrower retyped",
                "t: column d removed"
            ]
        );
        assert_contains(&strict.stderr, &["only columns and keys are compared"]);
    }
}

/// The example is format version 1, which every later release must go on reading.
fn saved() -> String {
    format!(
        r#"{{"formatVersion":1,"bindings":[{}]}}"#,
        include_str!("../../../examples/binding.json")
    )
}

fn against_the_example(file: &[u8]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] = [("old", saved().as_bytes()), ("new", file)].map(|(name, bytes)| {
        fs::write(folder.path().join(name), bytes).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    diff(&[&old, &new])
}

fn a_saved_file_opens_in_any_form() {
    let windows = format!("\u{FEFF}{}", saved().replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for file in [windows.as_bytes(), &utf16, include_bytes!("../../../examples/binding.json")] {
        assert_eq!(against_the_example(file).text(), "no differences\n");
    }
    assert_eq!(against_the_example(saved().replace("bigint", "integer").as_bytes()).code, Some(1));
}

fn a_file_that_is_not_whole_is_refused() {
    let whole = saved();
    for (file, expected) in [
        (&whole[..whole.len() - 2], "ends early"),
        ("", "it is empty"),
        (r#"{"formatVersion":2,"bindings":[]}"#, "upgrade sql-discover"),
        (r#"{"address":"db","key":"secret"}"#, "use --config"),
        (&whole.repeat(2), "is not what `sql-discover discover` writes"),
    ] {
        let run = against_the_example(file.as_bytes());
        assert_contains(run.error(), &["NEW: cannot read", expected]);
        assert!(!run.stderr.contains("secret"));
    }
}

fn an_error_gives_its_line_in_every_form() {
    let binding = |table: &str, key: &str, column: &str| {
        format!(
            r#"{{"resourcePath":["s","{table}"],{key}"documentSchema":{{"properties":{{"c":{column}}}}}}}"#
        )
    };
    let good = |table| binding(table, r#""key":[],"#, "{}");
    let many = |count| format!("[{}]", vec![r#""null""#; count].join(","));
    for bad in [
        good("a"),
        binding("b", "", "{}"),
        binding("b", r#""key":7,"#, "{}"),
        binding("b", r#""key":[],"#, "{oops}"),
        binding("b", &format!(r#""key":{},"#, many(100_001)), "{}"),
        binding("b", r#""key":[],"#, &format!(r#"{{"type":{}}}"#, many(8))),
    ] {
        let (first, last) = (good("a"), good("z"));
        let spread = first.replace(r#","key""#, ",\n\"key\"");
        for file in [
            format!("{first}\n\n{bad}\n{last}\n"),
            format!("{spread}\r\n{bad}\r\n"),
            format!("{{\"bindings\":[\n{first},\n{bad},\n{last}\n]}}\n"),
            format!("{{\"bindings\":[\n{first},\n{bad}\n]}}\n"),
        ] {
            assert_contains(against_the_example(file.as_bytes()).error(), &["line 3 is not"]);
        }
    }
    let cut = format!("{}\n{}", good("a"), &good("b")[..20]);
    assert_contains(against_the_example(cut.as_bytes()).error(), &["ends early, at line 2"]);
}
