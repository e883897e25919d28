//! Merged schemas, which each host must load as one table.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Project;
use crate::support::database::Database;
use crate::support::overlay;
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![pyairbyte_loads_tenants_as_one_table, meltano_loads_tenants_as_one_table]
}

const TABLE: &str = "CREATE TABLE $s.orders (id int PRIMARY KEY, edition int NOT NULL);
                     INSERT INTO $s.orders VALUES (1, 1), (2, 2)";
const LOADED: &str = "SELECT concat(_source_schema, ':', id, '=', edition) FROM orders ORDER BY 1";

fn config(tenants: &Tenants<'_>) -> Value {
    tenants.db.config(overlay(tenants.merged(), json!({"advanced": {"cursors": ["edition"]}})))
}

/// `load` runs the host once, and gives what [`LOADED`] then finds in its destination.
fn follow_changes(tenants: &Tenants<'_>, load: impl Fn() -> String) {
    let load = || tenants.short(&load()).split_whitespace().join(" ");
    tenants.run(1, "UPDATE $s.orders SET edition = 100 WHERE id = 2");
    assert_eq!(load(), "t1:1=1 t1:2=100 t2:1=1 t2:2=2");
    tenants.run(2, "UPDATE $s.orders SET edition = 3 WHERE id = 1");
    tenants.add(3, TABLE);
    assert_eq!(load(), "t1:1=1 t1:2=100 t2:1=3 t2:2=2 t3:1=1 t3:2=2");
}

fn pyairbyte_loads_tenants_as_one_table(db: &Database) {
    let (tenants, project) =
        (Tenants::create(db, 2, TABLE), Project::new(db, "source-sql-discover"));
    project.write("config.json", &config(&tenants));
    let dump = format!(
        "import duckdb; print(*(it for it, in duckdb.connect('cache/rows.duckdb').execute({LOADED:?}).fetchall()))"
    );
    follow_changes(&tenants, || {
        project.load_with_pyairbyte("orders", "").succeeded();
        project.run("pyairbyte", &["-c", &dump], b"").text().into()
    });
}

fn meltano_loads_tenants_as_one_table(db: &Database) {
    let (tenants, project) = (Tenants::create(db, 2, TABLE), Project::new(db, "tap-sql-discover"));
    let metadata =
        json!({"*": {"replication-method": "INCREMENTAL", "replication-key": "edition"}});
    let (target, _) = project.set_up_meltano(&config(&tenants), &metadata);
    follow_changes(&tenants, || {
        project.load_with_meltano().succeeded();
        target.run(LOADED).join(" ")
    });
}
