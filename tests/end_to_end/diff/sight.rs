//! A login that can see less than before.

use serde_json::json;

use super::gate::{Gate, summarize};
use crate::sqlserver::stand_in::StandIn;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres, Engine::Mysql], [a_revoked_table_is_not_a_dropped_one]),
        on_stand_in![sql_server_hides_tables_and_definitions],
    ])
}

fn a_revoked_table_is_not_a_dropped_one(db: &Database) {
    db.create_tables(4);
    let login = db.create_login();
    let url = db.url_as(&login);
    (0..4).for_each(|n| drop(db.run(&format!("GRANT SELECT ON t00{n} TO {login}"))));
    let gate = Gate::save(&[], |args| Run::of(sql_discover().args(args).arg(url.as_str()), b""));
    db.run(&format!(
        "DROP TABLE t000; REVOKE SELECT ON t001 FROM {login}; REVOKE SELECT ON t002 FROM {login}; GRANT SELECT (id) ON t002 TO {login}"
    ));
    assert_eq!(
        gate.changes(&[url.as_str(), "--ignore=grants"]),
        ["t000 table_removed!", "t001 access_lost!", "t002 access_lost!"]
    );
    let reversed =
        ["diff", "--format=json", "--fail-on=never", "--ignore=grants", url.as_str(), &gate.path];
    assert_eq!(
        summarize(&Run::of(sql_discover().args(reversed), b"")),
        ["t000 table_added", "t001 access_gained", "t002 access_gained"]
    );
}

fn sql_server_hides_tables_and_definitions() {
    let table = |name| json!({"name": name, "columns": [{"name": "id"}]});
    let server = StandIn::with_objects(["a", "b", "c"].map(table));
    server.connect().run("INSERT INTO sim.check_constraints VALUES (1000002, 'CK__b__id__0123ABCD', '([id]>(0))', 0, 0)");
    let run = |args: &[&str]| server.configured(json!({}), args);
    let gate = Gate::save(&[], run);
    server.connect().run(
        "DELETE FROM sim.objects WHERE name = 'a'; UPDATE sim.columns SET is_masked = 1 WHERE object_id = 1000003;
         UPDATE sim.check_constraints SET definition = NULL, name = 'CK__b__id__4567CDEF'",
    );
    server.refuse("FROM [dbo].[a]", 229, "The SELECT permission was denied");
    assert_eq!(
        summarize(&run(&["diff", &gate.path, "--format=json", "--fail-on=never"])),
        ["a access_lost!", "b access_lost!", "c protection_changed"]
    );
}
