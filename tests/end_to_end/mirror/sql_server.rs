//! The fingerprints of SQL Server's rows.

use itertools::Itertools;
use serde_json::json;

use super::{Mirror, rows_in, rows_read};
use crate::sqlserver::stand_in::StandIn;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_stand_in![only_changed_ranges_are_read, what_may_be_masked_is_always_read],
        on_servers!([Engine::SqlServer], [close_values_have_other_fingerprints]),
    ])
}

fn only_changed_ranges_are_read() {
    let column = |name| json!({"name": name, "type": "int", "nullable": name > "b"});
    let columns = ["a", "b", "x", "y"].map(column);
    let server = StandIn::with_objects([
        json!({"name": "t", "columns": columns, "primary_key": ["a", "b"]}),
    ]);
    let (mut admin, folder) = (server.connect(), tempfile::tempdir().unwrap());
    let rows = (0..40).map(|n| format!("({}, {n}, 1, NULL)", n / 7)).join(", ");
    admin.run(&format!(
        "CREATE TABLE dbo.t (a int, b int, x int, y int); INSERT INTO t VALUES {rows}"
    ));
    let settings = json!({"advanced": {"backfill_chunk_size": 10}});
    for (change, read) in [
        ("DELETE FROM t WHERE a < 0", 40),
        ("DELETE FROM t WHERE a < 0", 0),
        ("UPDATE t SET x = NULL, y = 1 WHERE b = 18", 10),
        ("DELETE FROM t WHERE b = 3; INSERT INTO t VALUES (0, -1, 1, NULL)", 10),
        ("DELETE FROM t WHERE a < 0", 0),
    ] {
        admin.run(change);
        let args = ["mirror", "--output-dir", folder.path().to_str().unwrap()];
        assert_eq!(rows_read(&server.configured(settings.clone(), &args)), read, "{change}");
        let expected = admin.run("SELECT CONCAT(a, '|', b, '|1') FROM t");
        assert_eq!(rows_in(folder.path())["dbo.t"], expected.into_iter().sorted().collect_vec());
    }
}

fn what_may_be_masked_is_always_read() {
    let column = |is_masked| [json!({"name": "n", "type": "int", "masked": is_masked})];
    let server = StandIn::with_objects([
        json!({"name": "masked", "columns": column(true)}),
        json!({"name": "plain", "columns": column(false)}),
    ]);
    let (mut admin, folder) = (server.connect(), tempfile::tempdir().unwrap());
    admin.run("CREATE TABLE dbo.masked (n int); INSERT INTO masked VALUES (0), (0)");
    admin.run("CREATE TABLE dbo.plain (n int); INSERT INTO plain VALUES (1)");
    let args = ["mirror", "--output-dir", folder.path().to_str().unwrap()];
    assert_eq!([(); 2].map(|()| rows_read(&server.configured(json!({}), &args))), [3, 2]);
}

fn close_values_have_other_fingerprints(db: &Database) {
    let pairs = [
        ("bit", "0", "1"),
        ("bigint", "9007199254740992", "9007199254740993"),
        ("decimal(38,10)", "1.0000000001", "1.0000000002"),
        ("money", "1.0001", "1.0002"),
        ("real", "1.0000001", "1.0000002"),
        ("float", "1.0000000000000002", "1.0000000000000004"),
        ("date", "'2020-01-01'", "'2020-01-02'"),
        ("time(6)", "'01:00:00.000001'", "'01:00:00.000002'"),
        ("datetime", "'2020-01-01T00:00:00.003'", "'2020-01-01T00:00:00.007'"),
        ("datetime2(6)", "'2020-01-01T00:00:00.000001'", "'2020-01-01T00:00:00.000002'"),
        ("datetimeoffset(0)", "'2020-01-01T01:00:00+01:00'", "'2020-01-01T02:00:00+02:00'"),
        ("uniqueidentifier", "NEWID()", "NEWID()"),
        ("varchar(9)", "'a'", "'A'"),
        ("varchar(9)", "'a'", "'a '"),
        ("varchar(9)", "NULL", "''"),
        ("nvarchar(9)", "N'表'", "N'袁'"),
        (
            "nvarchar(max)",
            "REPLICATE(CAST('a' AS nvarchar(max)), 9000) + 'b'",
            "REPLICATE(CAST('a' AS nvarchar(max)), 9000) + 'c'",
        ),
        ("varbinary(9)", "0x01", "0x0100"),
        ("xml", "'<a/>'", "'<b/>'"),
    ];
    let columns = pairs.iter().enumerate().map(|(at, it)| format!("c{at} {}", it.0)).join(", ");
    db.run(&format!("CREATE TABLE t (id int PRIMARY KEY, {columns})"));
    db.run(&format!("INSERT INTO t VALUES (1, {})", pairs.iter().map(|it| it.1).join(", ")));
    let mirror = Mirror::new(db, 10);
    assert_eq!([mirror.update(), mirror.update()], [1, 0]);
    for (at, (ty, _, other)) in pairs.iter().enumerate() {
        db.run(&format!("UPDATE t SET c{at} = {other}"));
        assert_ne!(mirror.update(), 0, "{ty}: {other}");
    }
}
