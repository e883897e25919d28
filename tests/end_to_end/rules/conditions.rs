//! Conditions on rows.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{create_orders, read, with_rules};
use crate::hosts::Connector;
use crate::rows::snapshots::between_pages;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::reading::{Reading, ids};
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::{assert_contains, overlay};
use crate::tenants::Tenants;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [conditions_choose_rows_in_pages, a_changed_condition_reads_the_table_again]
        ),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                a_condition_cannot_write,
                a_condition_is_of_the_snapshots_instant,
                each_condition_is_tried_before_any_row,
                a_rule_for_a_logical_table_covers_its_members,
            ]
        ),
        on_servers!([Engine::Mysql], [text_that_is_no_date_lets_no_row_through]),
        on_any_postgres![
            xmin_follows_the_rows_of_a_condition,
            estuarys_backfill_filter_is_a_condition,
            a_condition_may_use_the_logins_functions,
        ],
        on_stand_in![sql_server_takes_a_condition],
        offline![a_condition_is_one_expression],
    ])
}

fn conditions_choose_rows_in_pages(db: &Database) {
    create_orders(db);
    db.run(
        "CREATE TABLE paid (order_id int); INSERT INTO paid VALUES (2), (3), (5), (6), (8), (9)",
    );
    db.let_tables_age();
    let rules = json!([
        {"tables": "orders", "where": "id = 2 OR total > 30 OR note = 'it''s; -- (odd'"},
        {"tables": "*.ord*", "where": "EXISTS (SELECT 1 FROM paid t WHERE t.order_id = orders.id)"},
    ]);
    let mut reading = Reading::with(db.server.engine, db.config(with_rules(&rules)), "");
    reading.set_flags("--table orders --limit 4");
    assert_eq!([reading.ids(), reading.ids(), reading.ids()], [vec![2, 5, 6, 8], vec![9], vec![]]);
}

fn a_changed_condition_reads_the_table_again(db: &Database) {
    create_orders(db);
    for cursor in ["", "--cursor id"] {
        let mut reading = Reading::of(db, "");
        for (flags, expected) in [
            ("--where orders:id>7", &[8, 9][..]),
            ("--where orders:id>7", &[]),
            ("--where orders:id>6 --where orders:id<9", &[7, 8]),
            ("--where orders:id<9 --where orders:id>6", &[]),
            ("", &[1, 2, 3, 4, 5, 6, 7, 8, 9]),
            ("", &[]),
        ] {
            reading.set_flags(&format!("{cursor} {flags}"));
            assert_eq!(reading.ids(), expected, "{cursor} {flags}");
        }
    }
}

fn xmin_follows_the_rows_of_a_condition(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY HASH (id);
         CREATE TABLE p PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO t VALUES (1, 1), (2, 0)",
    );
    let reading = Reading::of(db, "--cursor xmin --where t:v>0");
    assert_eq!(reading.ids(), [1]);
    db.run("UPDATE t SET v = 1 - v");
    assert_eq!(reading.ids(), [2]);
}

fn a_condition_is_one_expression() {
    let everywhere = [
        "1 = 1) OR (1 = 1",
        "(1 = 1",
        "1 = 1; DELETE FROM t",
        "1 = 1 -- ",
        "1 = 1 /* */",
        "note = 'open",
        "note = \"open",
        "note = '\0'",
    ];
    let own: [&[_]; _] = [
        &[
            "note = $$'$$); DELETE FROM t; SELECT ($$'$$",
            r"note = E'\''); SELECT ('\''",
            "\"dblink_exec\" ('a', 'b') = ''",
            "lo_create(0) > 0",
        ],
        &[
            "1 = 1 # ",
            r"note = '\''); SELECT (1 = '",
            "(@a := 1)",
            "id IN (SELECT 1 INTO OUTFILE 'x')",
            "`a = 1",
        ],
        &[
            "1 = 1 DELETE t",
            "[a = 1",
            "id = @P1",
            "EXISTS (SELECT 1 FROM OPENQUERY(x, 'a'))",
            "id = NEXT VALUE FOR s",
        ],
    ];
    for (engine, own) in Engine::ALL.into_iter().zip(own) {
        for condition in everywhere.iter().chain(own) {
            let rules = json!([{"tables": "t", "where": condition}]);
            let config = json!({"address": "127.0.0.1:1", "user": "u", "tableRules": rules});
            let run = Run::with_config(engine, config.to_string().as_bytes(), &["read"]);
            assert_contains(run.error(), &["tableRules for `t`: its condition has"]);
        }
    }
}

fn a_condition_cannot_write(db: &Database) {
    create_orders(db);
    db.run(match db.server.engine {
        Engine::Postgres => "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM public.orders; SELECT 1'",
        _ => "CREATE TABLE log (n int) ENGINE = MyISAM; INSERT INTO log VALUES (1);
              CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM log; RETURN 1; END",
    });
    for scope in ["run", "page"] {
        read(db, &["--table=orders", "--where=orders: wipe() = 1", "--snapshot", scope]).error();
    }
    let witness = if db.server.engine == Engine::Postgres { "orders" } else { "log" };
    assert_ne!(db.run(&format!("SELECT count(*) FROM {witness}")), ["0"]);
}

fn a_condition_is_of_the_snapshots_instant(db: &Database) {
    create_orders(db);
    let rules = json!({"tableRules": [{"tables": "orders", "where": "total >= 20"}]});
    let config =
        overlay(between_pages(db, "orders", "UPDATE orders SET total = 100 - total * 2"), rules);
    let run = Run::with_config(db.server.engine, config.to_string().as_bytes(), &["read"]);
    assert_eq!(ids(&run), (2..=9).collect_vec());
}

fn each_condition_is_tried_before_any_row(db: &Database) {
    // More than a discovery tries.
    db.create_tables(230);
    db.run("INSERT INTO t000 VALUES (1, 'a'); ALTER TABLE t229 DROP COLUMN note");
    let run = read(db, &["--where", "t*: note = 'a'", "--allow-unmatched"]);
    assert_contains(run.error(), &["--where for `t*`", "`note = 'a'` does not fit", ".t229"]);
}

fn text_that_is_no_date_lets_no_row_through(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, at datetime); INSERT INTO t VALUES (1, '2020-01-01')",
    );
    assert_contains(read(db, &["--where", "t: at >= 'last year'"]).error(), &["no date"]);
    db.run("INSERT INTO t VALUES (2, '2020-01-01')");
    assert_contains(
        &read(db, &["--where", "t: id > 1 AND at >= 'last year'"]).failure(),
        &["no date"],
    );
}

fn a_condition_may_use_the_logins_functions(db: &Database) {
    create_orders(db);
    db.run("CREATE FUNCTION is_big(int) RETURNS bool LANGUAGE sql AS 'SELECT $1 > 70'");
    assert_eq!(
        ids(&read(db, &["--where", r"orders: is_big(total) AND note ~ '\d' AND note <> 'é'"])),
        [8, 9]
    );
}

fn a_rule_for_a_logical_table_covers_its_members(db: &Database) {
    let ddl =
        "CREATE TABLE $s.t (id int PRIMARY KEY, v int); INSERT INTO $s.t VALUES (1, 1), (2, 2)";
    let tenants = Tenants::create(db, 2, ddl);
    let flags =
        ["read", "--plain", "--table=all.t", "--where=all.t: id > 1", "--exclude-column=all.t.v"];
    let row = |number| json!({"_source_schema": tenants.name(number), "id": 2});
    assert_eq!(db.configured(tenants.merged(), &flags).json_lines(), [row(1), row(2)]);
}

fn estuarys_backfill_filter_is_a_condition(db: &Database) {
    create_orders(db);
    let mut capture = Capture::new(Engine::Postgres, db.config(json!({})), &db.discover(&[]).0);
    for (condition, expected) in [
        ("id > 7", &[8, 9][..]),
        ("id > 7", &[]),
        ("id < 2", &[1]),
        ("", &[1, 2, 3, 4, 5, 6, 7, 8, 9]),
        ("", &[]),
    ] {
        capture.bindings[0]["resourceConfig"]["advanced"] =
            json!({"additional_backfill_filter": condition});
        capture.run(usize::MAX);
        let ids = capture.documents[0].drain(..).map(|it| it["id"].as_i64().unwrap()).collect_vec();
        assert_eq!(ids, expected, "{condition}");
    }
    for (advanced, cause) in [
        (json!({"additional_backfill_filter": "nothing > 1"}), "does not fit public.orders"),
        (json!({"additional_backfill_filter": "true); SELECT (1"}), "its condition has"),
        (json!({"additional_backfil_filters": "id > 1"}), "additional_backfill_filter"),
    ] {
        capture.bindings[0]["resourceConfig"]["advanced"] = advanced;
        let run = capture.open();
        assert_contains(&run.failure(), &["additional_backfill_filter", cause]);
        assert!(!String::from_utf8_lossy(&run.stdout).contains("captured"));
    }
}

fn sql_server_takes_a_condition() {
    let (server, _) = Connector::on_stand_in();
    let read = |condition: &str| {
        let rules =
            json!([{"tables": "dbo.t", "where": condition, "only": ["id"], "hash": ["id"]}]);
        let settings = overlay(with_rules(&rules), json!({"advanced": {"backfill_chunk_size": 1}}));
        server.configured(settings, &["read", "--plain"])
    };
    let expected: Vec<Value> = ["3", "4"].map(|id| json!({"id": super::hash(id)})).into();
    assert_eq!(read("[id] > 2").json_lines(), expected);
    server.refuse("nothing", 207, "Invalid column name 'nothing'.");
    assert_contains(read("nothing > 2").error(), &["does not fit dbo.t (Invalid column name"]);
}
