//! No setting of the server changes a row, or ends a read.

use serde_json::{Value, json};

use crate::rows::read::without_meta;
use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::server::Engine;

const MOMENT: &str = "2023-11-14T22:13:20Z";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_own_servers!([Engine::Mysql], [no_server_setting_changes_a_row])
}

/// One test, because setting a server up is slow.
fn no_server_setting_changes_a_row(programs: &Programs) {
    let own = OwnServer::start(programs, &[]);
    let db = Database::create(&own.server, "sessions");
    db.create_numbers(3000);
    computed_times_are_in_the_zone_of_the_others(&db);
    an_hour_that_occurs_twice_keeps_its_rows_apart(&db);
    only_committed_rows_are_read_and_the_connection_is_kept(&db);
}

fn read(db: &Database, settings: Value, table: &str) -> (Vec<Value>, String) {
    let run = db.configured(settings, &["read", "--include-views", "--table-pattern", table]);
    (without_meta(run.json_lines()), run.stderr)
}

fn computed_times_are_in_the_zone_of_the_others(db: &Database) {
    db.run(
        "SET GLOBAL time_zone = '+09:00'; SET time_zone = '+09:00';
         CREATE TABLE events (id int PRIMARY KEY, kept datetime, stamp timestamp NULL,
                              computed datetime AS (FROM_UNIXTIME(id)) VIRTUAL);
         INSERT INTO events (id, kept, stamp) VALUES (1700000000, '2023-11-15 07:13:20', '2023-11-15 07:13:20');
         CREATE VIEW shown AS SELECT id, kept, stamp, FROM_UNIXTIME(id) AS computed FROM events",
    );
    let row = json!({"id": 1_700_000_000, "kept": MOMENT, "stamp": MOMENT, "computed": MOMENT});
    for settings in [json!({}), json!({"timezone": "Asia/Tokyo"})] {
        assert_eq!(read(db, settings, "events|shown"), (vec![row.clone(); 2], String::new()));
    }
    let (rows, _) = read(db, json!({"timezone": "-03:30"}), "shown");
    assert_eq!([&rows[0]["stamp"], &rows[0]["computed"]], [MOMENT; 2]);
    let (_, warning) = read(db, json!({"timezone": "Europe/Paris"}), "shown");
    assert_contains(&warning, &[".shown computes a local time", "time zone tables"]);
}

/// The pages end within the two hours that both begin at 02:00 in Paris on 29 October 2023.
fn an_hour_that_occurs_twice_keeps_its_rows_apart(db: &Database) {
    db.run(
        "INSERT INTO mysql.time_zone VALUES (1, 'N');
         INSERT INTO mysql.time_zone_name VALUES ('Europe/Paris', 1);
         INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 7200, 1, 'CEST'), (1, 1, 3600, 0, 'CET');
         INSERT INTO mysql.time_zone_transition VALUES (1, 1679792400, 0), (1, 1698541200, 1);
         SET GLOBAL time_zone = 'Europe/Paris'; SET time_zone = '+00:00'",
    );
    for start in ["00:00", "00:30"] {
        db.run(&format!(
            "DROP TABLE IF EXISTS ticks;
             CREATE TABLE ticks (at timestamp(1) DEFAULT '2000-01-01' PRIMARY KEY, n int);
             INSERT INTO ticks SELECT TIMESTAMP'2023-10-29 {start}:00' + INTERVAL n * 2.5 SECOND, n FROM numbers"
        ));
        let (mut expected, _) = read(db, json!({}), "ticks");
        db.run("ALTER TABLE ticks ADD one int AS (1) VIRTUAL");
        for row in &mut expected {
            row["one"] = 1.into();
        }
        assert!(expected.len() == 3000 && read(db, json!({}), "ticks").0 == expected);
    }
}

fn only_committed_rows_are_read_and_the_connection_is_kept(db: &Database) {
    let mut writer = Admin::connect(Engine::Mysql, &db.url);
    writer.run("START TRANSACTION; INSERT INTO numbers VALUES (0)");
    db.run("SET GLOBAL completion_type = 'RELEASE'");
    for level in ["READ UNCOMMITTED", "SERIALIZABLE"] {
        db.run(&format!("SET GLOBAL TRANSACTION ISOLATION LEVEL {level}"));
        assert_eq!(read(db, json!({}), "numbers").0.len(), 3000, "{level}");
    }
}
