//! Each way of failing to connect gets one plain message, with the likely fix.

use std::io::Write;

use serde_json::{Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::database::Database;
use crate::support::process::free_port;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::{assert_contains, proxy};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [a_wrong_password, an_unknown_database, the_wrong_engine_on_the_port]
        ),
        on_servers!([Engine::Postgres, Engine::Mysql], [a_missing_privilege]),
        on_stand_in![a_wrong_password_or_engine_for_sql_server],
        offline![a_refused_port, a_server_that_says_nothing, a_server_that_talks_nonsense],
    ])
}

#[track_caller]
fn assert_one_message(run: &Run, parts: &[&str]) {
    assert_contains(run.error(), parts);
    assert!(run.stderr.starts_with("error: ") && run.stderr.lines().count() == 1, "{}", run.stderr);
}

fn at_port(engine: Engine, port: u16) -> Run {
    let config: Value = json!({"address": format!("127.0.0.1:{port}"), "user": "me", "password": "x", "advanced": {"connect_timeout": "1s"}});
    Run::with_config(engine, config.to_string().as_bytes(), &["tables"])
}

fn a_wrong_password(db: &Database) {
    assert_one_message(
        &db.configured(json!({"password": "wrong"}), &["tables"]),
        &["check the user and password"],
    );
}

fn an_unknown_database(db: &Database) {
    assert_one_message(
        &db.configured(json!({"database": "absent"}), &["tables"]),
        &["check the database's name"],
    );
}

fn a_missing_privilege(db: &Database) {
    let login = db.create_login();
    let as_login = || db.configured(json!({"user": login, "password": login}), &["discover"]);
    if db.server.engine == Engine::Mysql {
        return assert_one_message(&as_login(), &["grant SELECT on it"]);
    }
    db.create_tables(250);
    db.run("REVOKE SELECT ON pg_index FROM PUBLIC");
    let run = as_login();
    assert_eq!((run.code, run.stderr.lines().count()), (Some(2), 1));
    assert_contains(&run.stderr, &["pg_index", "needs SELECT on the tables of pg_catalog"]);

    db.run(&format!("REVOKE CONNECT ON DATABASE {} FROM PUBLIC", db.name));
    assert_one_message(&as_login(), &["grant CONNECT"]);
}

fn assert_only(engine: Engine, port: u16) {
    for other in Engine::ALL.into_iter().filter(|&other| other != engine) {
        assert_one_message(&at_port(other, port), &["this kind of server listens there"]);
    }
}

fn the_wrong_engine_on_the_port(db: &Database) {
    assert_only(db.server.engine, db.port());
}

fn a_wrong_password_or_engine_for_sql_server() {
    let server = StandIn::start(&[]);
    assert_one_message(
        &server.configured(json!({"password": "wrong"}), &["tables"]),
        &["Login failed"],
    );
    assert_only(Engine::SqlServer, server.server_port);
}

fn a_refused_port() {
    for engine in Engine::ALL {
        assert_one_message(
            &at_port(engine, free_port()),
            &["127.0.0.1:", "check that the server is running"],
        );
    }
}

fn a_server_that_says_nothing() {
    let silent = proxy::listen("127.0.0.1:0", |client| {
        std::io::copy(&mut &client, &mut std::io::sink()).map(drop)
    });
    for engine in Engine::ALL {
        assert_one_message(
            &at_port(engine, silent.port()),
            &["no answer within 1s", "advanced.connect_timeout"],
        );
    }
}

fn a_server_that_talks_nonsense() {
    for greeting in [
        &b"HTTP/1.1 400 Bad Request\r\n\r\n"[..],
        b"SSH-2.0-OpenSSH_9.2\r\n",
        &[0; 64],
        &[0xFF; 64],
        b"\x01\0\0\0\x0A",
        b"",
    ] {
        let stranger = proxy::listen("127.0.0.1:0", move |mut client| client.write_all(greeting));
        for engine in Engine::ALL {
            assert_one_message(
                &at_port(engine, stranger.port()),
                &["this kind of server listens there"],
            );
        }
    }
}
