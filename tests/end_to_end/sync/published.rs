//! What becomes of a synced catalog in Flow.

use serde_json::json;

use super::project::Project;
use super::runtime::Runtime;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres, Engine::Mysql],
        [old_documents_outlive_any_change_of_columns, a_table_that_returns_is_read_again]
    )
}

fn old_documents_outlive_any_change_of_columns(db: &Database) {
    let (project, mut flow) = (Project::new(db), Runtime::new(db));
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, dropped text, retyped varchar(9), tightened int, body json);
         INSERT INTO t VALUES (1, 'a', '02134', NULL, '[true]')",
    );
    let changes = match db.server.engine {
        Engine::Postgres => ["ALTER retyped TYPE int USING 7", "ALTER tightened SET NOT NULL"],
        _ => ["MODIFY retyped int", "MODIFY tightened int NOT NULL"],
    };
    for change in ["ADD added int", "DROP dropped"].into_iter().chain(changes) {
        db.run(&format!("ALTER TABLE t {change}"));
        project.sync(&[]);
        flow.publish(&project);
        db.run("UPDATE t SET tightened = 1");
    }
    let [first] = flow.documents(&format!("acme/{}/t", db.schema())) else { panic!("one row") };
    assert_eq!(
        [&first["dropped"], &first["retyped"], &first["tightened"]],
        [&json!("a"), &json!("02134"), &json!(null)]
    );
}

fn a_table_that_returns_is_read_again(db: &Database) {
    let (project, mut flow) = (Project::new(db), Runtime::new(db));
    let create = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)";
    db.create_tables(1);
    for statement in [create, "DROP TABLE t", create] {
        db.run(statement);
        project.sync(&[]);
        flow.publish(&project);
    }
    assert_eq!(flow.documents(&format!("acme/{}/t", db.schema())).len(), 2);
}
