//! Rows from iridium's own tables, which the stand-in catalog describes.

use itertools::Itertools;
use serde_json::json;

use super::stand_in::StandIn;
use crate::support::capture::Capture;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_stand_in![values_are_decoded, a_capture_resumes_on_a_composite_key]
}

/// Dates and times are left to unit tests, because iridium encodes them wrongly.
fn values_are_decoded() {
    let samples = [
        ("bit", "1", json!(true)),
        ("tinyint", "255", json!(255)),
        ("bigint", "-5000000000", json!(-5_000_000_000_i64)),
        ("float", "0.5", json!(0.5)),
        ("money", "3148.29", json!("3148.2900")),
        ("varchar", "'a'", json!("a")),
        ("nvarchar", "N'é'", json!("é")),
        ("varbinary", "0xFF", json!("/w==")),
        (
            "uniqueidentifier",
            "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'",
            json!("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ),
        ("int", "NULL", json!(null)),
    ];
    let table = |(ty, ..): &(&str, _, _)| json!({"name": ty, "columns": [{"name": "v", "type": ty, "max_length": 8}]});
    let server = StandIn::from_json(
        json!([{"name": "dbo", "objects": samples.iter().map(table).collect_vec()}]),
    );
    let mut admin = server.connect();
    for (ty, sql, expected) in samples {
        let length = if ty.contains("var") { "(4)" } else { "" };
        admin.run(&format!(
            "CREATE TABLE dbo.[{ty}] (v {ty}{length}); INSERT INTO dbo.[{ty}] VALUES ({sql})"
        ));
        let run = server.configured(json!({}), &["read", "--table-pattern", ty]);
        assert_eq!(run.json_lines()[0]["v"], expected, "{ty}");
    }
}

fn a_capture_resumes_on_a_composite_key() {
    let columns = json!([{"name": "a", "type": "int", "nullable": false}, {"name": "b", "type": "nvarchar", "max_length": 18, "nullable": false}]);
    let server = StandIn::from_json(
        json!([{"name": "dbo", "objects": [{"name": "t", "columns": columns, "primary_key": ["a", "b"]}]}]),
    );
    let mut admin = server.connect();
    admin.run("CREATE TABLE dbo.t (a int NOT NULL, b nvarchar(9) NOT NULL)");
    for batch in &(0..1100).chunks(550) {
        admin.run(&format!(
            "INSERT INTO dbo.t VALUES {}",
            batch.map(|n| format!("({}, N'k{n}')", n % 3)).format(", ")
        ));
    }

    let bindings = server.configured(json!({}), &["discover"]).bindings().0;
    let mut capture = Capture::new(Engine::SqlServer, server.config(json!({})), &bindings);
    assert_eq!([capture.run(1), capture.run(1), capture.run(1)], [1, 1, 0]);
    assert_eq!(capture.documents[0].len(), 1100);
    assert!(capture.documents[0].iter().map(|document| &document["b"]).all_unique());
}
