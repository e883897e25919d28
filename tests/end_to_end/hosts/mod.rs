//! Airbyte and Singer: their protocols, and the real programs that speak them.

mod airbyte;
mod merged;
mod real;
mod sequences;
pub mod singer;

use std::fs;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        airbyte::trials(),
        singer::trials(),
        merged::trials(),
        sequences::trials(),
        real::trials(),
    ])
}

/// A configured connector. Its pages are of three rows.
pub struct Connector {
    pub engine: Engine,
    pub config: Value,
}

impl Connector {
    pub fn of(db: &Database) -> Self {
        let config = db.config(json!({"timezone": "UTC", "advanced": {"backfill_chunk_size": 3}}));
        Self { engine: db.server.engine, config }
    }

    /// It has the table `dbo.t`, with four rows.
    pub fn on_stand_in() -> (StandIn, Self) {
        let columns = json!([{"name": "id", "type": "int", "nullable": false}, {"name": "price", "type": "money"}]);
        let server = StandIn::with_objects([
            json!({"name": "t", "columns": columns, "primary_key": ["id"]}),
        ]);
        server.connect().run(
            "CREATE TABLE dbo.t (id int PRIMARY KEY, price money);
             INSERT INTO dbo.t VALUES (1, 1.5), (2, NULL), (3, NULL), (4, NULL)",
        );
        let config = server.config(json!({}));
        (server, Self { engine: Engine::SqlServer, config })
    }

    /// Each of `files` that is not null is given as `--NAME FILE`, indented as Meltano does it.
    pub fn run(&self, command: &str, action: Option<&str>, files: &[(&str, &Value)]) -> Run {
        let (folder, mut program) = (tempfile::tempdir().unwrap(), sql_discover());
        program.args([command, self.engine.name()]).args(action).current_dir(&folder);
        for (name, content) in files.iter().chain([&("config", &self.config)]) {
            if !content.is_null() {
                fs::write(folder.path().join(name), format!("{content:#}")).unwrap();
                program.args([&format!("--{name}"), *name]);
            }
        }
        Run::of(&mut program, b"")
    }
}

/// The messages of one type, whether the run succeeded or not.
fn messages(run: &Run, kind: &str) -> Vec<Value> {
    let lines = str::from_utf8(&run.stdout).unwrap().lines();
    lines.map(|line| line.parse::<Value>().unwrap()).filter(|it| it["type"] == kind).collect()
}

/// What a pointer finds in each message of one type.
pub fn column_of(run: &Run, kind: &str, pointer: &str) -> Vec<Value> {
    messages(run, kind).iter().filter_map(|it| it.pointer(pointer).cloned()).collect_vec()
}

/// The table `t`, whose `id` counts from 1, with a `v` that equals it and a `secret`.
fn create_t(db: &Database, rows: u32) {
    let values = (1..=rows).map(|id| format!("({id}, {id}, 'x')")).format(", ");
    db.run("CREATE TABLE t (id int NOT NULL PRIMARY KEY, v int NOT NULL, secret varchar(9))");
    db.run(&format!("INSERT INTO t VALUES {values}"));
}
