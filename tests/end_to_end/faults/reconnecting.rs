//! A read that needs no snapshot goes on after a cut or a restart, with no gap and no repeat.

use itertools::Itertools;
use serde_json::{Value, json};

use super::network::failing_after;
use crate::sqlserver::stand_in::StandIn;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::run::{Paused, Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [a_keyed_read_goes_on_after_a_cut]),
        on_stand_in![a_read_of_sql_server_goes_on_after_a_cut],
        on_any_postgres![a_keyless_read_fails_once_it_has_given_rows],
        on_own_servers!([Engine::Postgres], [a_read_outlasts_a_restart]),
    ])
}

fn check_cuts(engine: Engine, port: u16, config: &dyn Fn(Value) -> Value) {
    // The stand-in for SQL Server has no snapshot to lose.
    let args: &[_] =
        if engine == Engine::SqlServer { &["read"] } else { &["read", "--snapshot=page"] };
    let read = |tap: &Tap, timeout| {
        Run::with_config(engine, config(tap.settings(timeout)).to_string().as_bytes(), args)
    };
    let watched = Tap::watching(port);
    let whole = read(&watched, "1m");
    let total = watched.traffic().replies.len();
    let cuts = (2..8).map(|eighth| (eighth, (|| Then::Cut) as fn() -> Then, "1m"));
    for (eighth, fault, timeout) in cuts.chain([(5, (|| Then::Stall) as fn() -> Then, "2s")]) {
        let run = read(&failing_after(port, total * eighth / 8, fault), timeout);
        assert!(run.text() == whole.text(), "after {eighth} eighths");
        assert_contains(&run.stderr, &["trying again"]);
    }
}

fn a_keyed_read_goes_on_after_a_cut(db: &Database) {
    // Enough for every cut to fall among the rows, and none in the discovery before them.
    db.create_numbers(6000);
    check_cuts(db.server.engine, db.port(), &|extra| db.config(extra));
}

fn a_read_of_sql_server_goes_on_after_a_cut() {
    let columns = json!([{"name": "id", "nullable": false}, {"name": "v", "type": "nvarchar", "max_length": 400}]);
    let server =
        StandIn::with_objects([json!({"name": "t", "columns": columns, "primary_key": ["id"]})]);
    let rows = (0..200).map(|id| format!("({id}, N'{id:x<200}')")).join(", ");
    server.connect().run(&format!(
        "CREATE TABLE dbo.t (id int, v nvarchar(200)); INSERT INTO dbo.t VALUES {rows}"
    ));
    check_cuts(Engine::SqlServer, server.address.port(), &|extra| server.config(extra));
}

fn a_keyless_read_fails_once_it_has_given_rows(db: &Database) {
    db.run("CREATE TABLE loose AS SELECT generate_series(1, 20000) AS n");
    let tap = failing_after(db.port(), 150_000, || Then::Cut);
    let messages = db.configured(tap.settings("1m"), &["read", "--snapshot=page"]).failure();
    assert!(
        messages.contains("connection to the server was lost")
            && !messages.contains("trying again"),
        "{messages}"
    );
}

fn a_read_outlasts_a_restart(programs: &Programs) {
    let mut own = OwnServer::start(programs, &[]);
    let db = Database::create(&own.server, "restart");
    db.create_numbers(20_000);
    let whole = db.command(&["read"]);
    let paused = Paused::start(sql_discover().args(["read", "--snapshot=page", db.url.as_str()]));
    own.restart();
    let run = paused.finish();
    assert!(run.text() == whole.text());
    assert_contains(&run.stderr, &["trying again"]);
}
