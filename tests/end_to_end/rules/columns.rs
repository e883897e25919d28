//! Rules that leave columns out, and tables that are selected by name.

use serde_json::json;

use super::{create_orders, read};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::reading::ids;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [a_rule_shapes_only_its_own_tables, a_named_table_is_read_or_missed]
        ),
        on_any_postgres![
            the_server_is_never_asked_for_a_withheld_column,
            a_lost_key_is_named,
            the_rules_of_a_table_are_shown,
            a_baseline_remembers_its_rules,
        ],
    ])
}

fn a_rule_shapes_only_its_own_tables(db: &Database) {
    for table in ["a", "b", "c"] {
        db.run(&format!("CREATE TABLE {table} (id int NOT NULL PRIMARY KEY, x int, y int); INSERT INTO {table} VALUES (1, 2, 3)"));
    }
    let flags = ["--exclude-column=a.x", "--only-column=b.id", "--only-column=*.b.x"];
    db.run("ALTER TABLE b ADD pwd_reset_token int");
    let expected =
        [json!({"id": 1, "y": 3}), json!({"id": 1, "x": 2}), json!({"id": 1, "x": 2, "y": 3})];
    assert_eq!(read(db, &flags).json_lines(), expected);
    let bindings = db.discover(&flags);
    let schema = &bindings.get(db.schema(), "b")["documentSchema"];
    assert_eq!(
        schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["id", "x", "_meta"]
    );

    let limits =
        json!([{"tables": "b", "only": ["id", "x"]}, {"tables": "*", "only": ["id", "y"]}]);
    let run = db.configured(json!({"tableRules": limits}), &["read", "--plain", "--table=b"]);
    assert_eq!(run.json_lines(), [json!({"id": 1})]);
}

fn the_server_is_never_asked_for_a_withheld_column(db: &Database) {
    create_orders(db);
    let tap = Tap::new(db.port(), |direction, piece, _| {
        let is_asked =
            direction == Direction::Request && !occurrences(piece, "\"note\"").is_empty();
        if is_asked { Then::Cut } else { Then::GoOn }
    });
    let flags = ["read", "--exclude-column=orders.note", "--where=orders: id < 3"];
    assert_eq!(ids(&db.configured(tap.settings("1m"), &flags)), [1, 2]);
}

fn a_lost_key_is_named(db: &Database) {
    db.run("CREATE TABLE a (id int PRIMARY KEY, code int NOT NULL UNIQUE); CREATE TABLE b (id int PRIMARY KEY, v int)");
    let run = db.command(&["discover", "--exclude-column=*.id"]);
    assert_contains(
        &run.stderr,
        &["key of public.a, so its key is now (code)", "public.b, so it now has no key"],
    );
    assert_eq!(run.bindings().get("public", "a")["key"], json!(["/code"]));
}

fn the_rules_of_a_table_are_shown(db: &Database) {
    create_orders(db);
    db.create_numbers(1);
    let settings =
        super::with_rules(&json!([{"tables": "ord*", "where": "id > 1", "hash": ["note"]}]));
    let rule = "ord*: where id > 1; hash note";
    for command in [&["tables", "--explain"][..], &["describe"]] {
        assert_eq!(db.configured(settings.clone(), command).text().matches(rule).count(), 1);
        let lines =
            db.configured(settings.clone(), &[command, &["--format=jsonl"]].concat()).json_lines();
        let ruled: Vec<_> = lines.iter().filter(|it| it["rules"] == json!([rule])).collect();
        assert_eq!((ruled.len(), &ruled[0]["table"]), (1, &json!("orders")));
    }
}

fn a_baseline_remembers_its_rules(db: &Database) {
    create_orders(db);
    db.run("CREATE INDEX o ON orders (note); CREATE TABLE spare (id int)");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("baseline.json");
    let path = path.to_str().unwrap();
    let rules = json!([{"tables": "orders", "where": "id > 12345", "only": ["id", "total"], "hash": ["total"]}]);
    let save = ["describe", "--format=json", "--table=orders", "--table=spare", "-o", path];
    db.configured(super::with_rules(&rules), &save).succeeded();
    let text = std::fs::read_to_string(path).unwrap();
    assert!(!["note", "12345", "char(64)"].iter().any(|it| text.contains(it)), "{text}");

    let diff = |flags: &[&str]| {
        Run::of(sql_discover().args(["diff", path, db.url.as_str()]).args(flags), b"")
    };
    db.run("ALTER TABLE orders ADD token text");
    assert_contains(diff(&[]).text(), &["no differences"]);
    db.run("ALTER TABLE orders DROP total; DROP TABLE spare");
    assert_contains(diff(&[]).findings(), &["total", "public.spare"]);
    assert_contains(diff(&["--table=orders", "--table=typo"]).error(), &["\"typo\""]);
}

fn a_named_table_is_read_or_missed(db: &Database) {
    create_orders(db);
    db.run("CREATE TABLE orders_old (id int)");
    db.run("CREATE VIEW cheap AS SELECT id FROM orders WHERE id < 3");
    let qualified = format!("{}.orders", db.schema());
    for name in ["orders", &qualified] {
        assert_eq!(db.command(&["tables", "--table", name]).text(), format!("{qualified}\n"));
    }
    assert_eq!(ids(&read(db, &["--table=cheap"])), [1, 2]);
    for (flags, advice) in [
        (["--table=orders", "--table=ORDERS_OLD"], "differs only in case"),
        (["--table=order*", "--allow-unmatched"], "give its exact name"),
        (["--table=orders", "--exclude-table-pattern=orders"], "is left out"),
    ] {
        assert_contains(read(db, &flags).error(), &["--table", advice]);
    }
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON orders_old TO {login}"));
    let flags = ["read", "--table=orders", "--table=orders_old"];
    let run = db.configured(json!({"user": login, "password": login}), &flags);
    assert_contains(run.error(), &["--table", "orders"]);
}
