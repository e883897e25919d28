//! Tests that need a server set up in a way of its own.

use itertools::Itertools;
use serde_json::json;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, failure};
use crate::support::own_server::{OwnServer, Programs};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_own_servers!([Engine::Mysql], [no_server_setting_changes_the_result])
}

/// One test, because setting a server up is slow.
fn no_server_setting_changes_the_result(programs: &Programs) {
    let mut own = OwnServer::start(programs, &["--lower-case-table-names=1"]);
    let db = Database::create(&own.server, "settings");
    db.run(r"CREATE TABLE Mixed (Id int PRIMARY KEY, e enum('a\\b','it''s'), j json); CREATE TABLE `q'\` (id int)");
    db.run(&(0..5).map(|n| format!("CREATE TABLE t{n} (id int PRIMARY KEY);")).join(""));
    let expected = db.discover(&[]);
    assert_eq!(expected.get(&db.name, "mixed")["key"], json!(["/Id"]));

    db.run(
        "SET GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH', GLOBAL sql_select_limit = 2,
             GLOBAL max_join_size = 1, GLOBAL sql_quote_show_create = 0, GLOBAL autocommit = 0",
    );
    assert_eq!(db.discover(&[]), expected);

    names_match_exactly_although_the_server_ignores_case(&db);
    the_connection_stays_on_tcp(&db);
    let socket = db.run("SELECT @@socket").remove(0);
    assert_eq!(db.configured(json!({"address": socket}), &["discover"]).bindings(), expected);
    a_restarted_server_takes_the_password(&mut own, &db);
}

fn names_match_exactly_although_the_server_ignores_case(db: &Database) {
    let shouted = db.name.to_uppercase();
    assert_eq!(db.discover(&["--include-schema", &shouted]).tables(), [""; 0]);
    assert_eq!(
        db.discover(&["--include-schema", &shouted, "--include-schema", &db.name]).0.len(),
        7
    );

    let resources = ["mixed", "Mixed"].map(|table| json!({"namespace": db.name, "stream": table}));
    let run = Codec::Json
        .converse(Engine::Mysql, &[Request::Validate(db.config(json!({})), resources.into())]);
    assert_contains(&failure(&run), &["1 of 2", ".Mixed does not exist"]);
}

/// A restart empties the cache of `caching_sha2_password`, so the whole exchange has to be made.
fn a_restarted_server_takes_the_password(own: &mut OwnServer, db: &Database) {
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON * TO {login}"));
    for sslmode in ["disable", "prefer"] {
        own.restart();
        let settings = json!({"user": login, "password": login, "advanced": {"sslmode": sslmode}});
        assert_eq!(db.configured(settings, &["discover"]).bindings().0.len(), 7);
    }
}

/// The server's socket is on this machine, and the driver would move to it if it were let.
fn the_connection_stays_on_tcp(db: &Database) {
    db.run("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1");
    db.discover(&[]);
    let logins = db.run("SELECT argument FROM mysql.general_log WHERE command_type = 'Connect'");
    assert!(matches!(&logins[..], [login] if login.contains("@127.0.0.1")), "{logins:?}");
}
