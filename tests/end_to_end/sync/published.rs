//! What becomes of a synced catalog in Flow.

use serde_json::json;

use super::project::Project;
use super::runtime::{Runtime, assert_publishable};
use crate::support::assert_contains;
use crate::support::bindings::strings;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, discovered};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [old_documents_outlive_any_change_of_columns, a_table_that_returns_is_read_again]
        ),
        on_any_postgres![
            no_column_blocks_a_catalog,
            tables_that_share_a_collection_keep_their_rows_apart
        ],
    ])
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

fn no_column_blocks_a_catalog(db: &Database) {
    let (project, mut flow) = (Project::new(db), Runtime::new(db));
    db.run(
        r#"CREATE TABLE t (flow_document int PRIMARY KEY, flow_published_at int, flow_published_at_ int, "<<" int, body json);
           INSERT INTO t VALUES (1, 2, 3, 4, '{"a": [{"<<": 5}]}');
           CREATE TABLE plain (id int PRIMARY KEY, flow_document int); INSERT INTO plain VALUES (1, 6)"#,
    );
    project.sync(&[]);
    flow.publish(&project);
    let names = ["flow_document_", "flow_published_at__", "flow_published_at_", "<<_"];
    assert_eq!(names.map(|name| &flow.documents("acme/public/t")[0][name]), [1, 2, 3, 4]);
    assert_eq!(flow.documents("acme/public/plain")[0]["flow_document"], 6);
    project.sync(&["--infer"]);
    assert_publishable(&project.catalog());

    let run = Codec::Json.converse(Engine::Postgres, &[Request::Discover(db.config(json!({})))]);
    let binding = discovered(&run.json_lines()[0]).0.remove(1);
    assert_eq!([&binding["key"], &binding["disable"]], [&json!(["/flow_document_"]), &json!(null)]);
    let row = db.command(&["read", "--table-pattern", "t"]).json_lines().remove(0);
    assert_eq!(["flow_document", "flow_published_at", "<<"].map(|name| &row[name]), [1, 2, 4]);
}

fn tables_that_share_a_collection_keep_their_rows_apart(db: &Database) {
    let (project, mut flow) = (Project::new(db), Runtime::new(db));
    for schema in ["a", "b"] {
        db.run(&format!(
            "CREATE SCHEMA {schema}; CREATE TABLE {schema}.users (id int PRIMARY KEY); INSERT INTO {schema}.users VALUES (1)"
        ));
    }
    project.edit(
        "bindings: []  # kept by sync",
        "bindings:
      - {target: acme/users, resource: {namespace: a, stream: users}}
      - {target: acme/users, resource: {namespace: b, stream: users}}",
    );
    project.sync(&[]);
    flow.publish(&project);
    let key = project.catalog()["collections"]["acme/users"]["key"].take();
    let keys = flow.documents("acme/users").iter().map(|document| {
        strings(&key).iter().map(|pointer| document.pointer(pointer).unwrap().clone()).collect()
    });
    assert_eq!(
        keys.collect::<Vec<serde_json::Value>>(),
        [json!(["a", "users", 1]), json!(["b", "users", 1])]
    );

    project.edit("/_meta/source/schema, ", "");
    assert_contains(
        project.untouched(&[]).text(),
        &["acme/users: several tables feed it (a.users, b.users)"],
    );
}
